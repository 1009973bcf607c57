/* Sorting rows on one thread. */
#ifndef KILN_SORT_HOST_ROWS_H
#define KILN_SORT_HOST_ROWS_H

#include "backends/cpu/loops.h"

/* The results may be the inputs themselves. */
typedef struct host_rows {
    size_t rows, length;
    const void *elements;
    const int64_t *labels; /* the elements' positions, or NULL if they count from 0 in each row */
    void *sorted;          /* either result may be NULL */
    int64_t *positions;
} host_rows;

static inline size_t host_key_bytes(const key_coding *coding) { return coding->bytes == 8 ? 8 : 4; }

static inline const sort_loops *host_key_loops(const key_coding *coding) {
    return coding->bytes == 8 ? cpu_loops_chosen()->sort_64 : cpu_loops_chosen()->sort_32;
}

/* How much working memory each element takes. */
static inline size_t host_work_bytes(const key_coding *coding, bool has_positions) {
    return 2 * (has_positions ? sizeof(uint64_t) : host_key_bytes(coding));
}

/* There are SORT_COUNTERS counters. */
void host_sort_rows(const key_coding *coding, const host_rows *r, void *work, size_t *counters);

static inline uint64_t load_bits(const void *array, size_t at, uint64_t bytes) {
    switch (bytes) {
    case 1: return ((const uint8_t *)array)[at];
    case 2: return ((const uint16_t *)array)[at];
    case 4: return ((const uint32_t *)array)[at];
    default: return ((const uint64_t *)array)[at];
    }
}

static inline void store_bits(void *array, size_t at, uint64_t bytes, uint64_t bits) {
    switch (bytes) {
    case 1: ((uint8_t *)array)[at] = (uint8_t)bits; break;
    case 2: ((uint16_t *)array)[at] = (uint16_t)bits; break;
    case 4: ((uint32_t *)array)[at] = (uint32_t)bits; break;
    default: ((uint64_t *)array)[at] = bits;
    }
}

#endif
