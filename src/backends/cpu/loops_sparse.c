/* Sparse products in float32 and float64. They wait for memory rather than for arithmetic, so a tile first
 * lists where its dense rows lie, and each is fetched some entries before its turn. */
#include "backends/cpu/loops_parts.h"
#include "base/half.h"
#include "base/util.h"

#include <float.h>
#include <math.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

enum {
    CACHE_LINE = 64,
    SHORT_VECTOR_BYTES = 16,

    FETCHED_BYTES = 4096, /* how far fetches run ahead */
    MOST_AHEAD = 32,      /* the same in entries */
    DOTS_AT_ONCE = 4,
    STAGED = SPARSE_LONGEST_TILE + SPARSE_LONGEST_WHOLE_ROW + 2 * MOST_AHEAD
};

static inline int64_t index_at(const sparse_task *t, int buffer, int64_t at) {
    const void *indices = t->buffers[buffer].data;
    return t->words.index_dtype == KN_INT32 ? ((const int32_t *)indices)[at] : ((const int64_t *)indices)[at];
}

/* How far the rows that these entries name lie from row 0, in elements. The list goes on for fetches to run
 * into. */
static void list_rows(int64_t *restrict places, const sparse_task *t, int buffer, int64_t first,
                      int64_t count, int64_t stride) {
    const void *indices = t->buffers[buffer].data;
    const int64_t listed = min_i64(count + MOST_AHEAD, t->words.entries - first);
    if (t->words.index_dtype == KN_INT32)
        for (int64_t i = 0; i < listed; i++)
            places[i] = (int64_t)((uint64_t)((const uint32_t *)indices)[first + i] * (uint32_t)stride);
    else
        for (int64_t i = 0; i < listed; i++) places[i] = ((const int64_t *)indices)[first + i] * stride;
    for (int64_t i = listed; i < count + MOST_AHEAD; i++) places[i] = 0;
}

static inline int64_t entries_ahead(int64_t row_bytes) {
    return clamp_i64(FETCHED_BYTES / row_bytes, DOTS_AT_ONCE, MOST_AHEAD - DOTS_AT_ONCE);
}

typedef struct tile {
    int64_t first_row, last_row; /* of the last, only the beginning or nothing */
    int64_t first, count;
} tile;

static tile tile_of(const sparse_task *t) {
    const int64_t at = 2 * t->tile, first = index_at(t, SPARSE_BOUNDS, at + 1);
    return (tile){index_at(t, SPARSE_BOUNDS, at), index_at(t, SPARSE_BOUNDS, at + 2), first,
                  index_at(t, SPARSE_BOUNDS, at + 3) - first};
}

#define REAL float
#define REAL_BITS int32_t
#define LOWEST_REAL (-FLT_MAX)
#define FOR_THIS_REAL(name) name##_float32
#include "backends/cpu/loops_sparse_real.h"
#undef REAL
#undef REAL_BITS
#undef LOWEST_REAL
#undef FOR_THIS_REAL

#define REAL double
#define REAL_BITS int64_t
#define LOWEST_REAL (-DBL_MAX)
#define FOR_THIS_REAL(name) name##_float64
#include "backends/cpu/loops_sparse_real.h"

const sparse_loops FOR_THIS_ISA(sparse_loops_float32) = {dots_float32, fold_float32, join_float32};
const sparse_loops FOR_THIS_ISA(sparse_loops_float64) = {dots_float64, fold_float64, join_float64};
