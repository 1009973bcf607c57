/* The Matrix Market format, in memory. Nothing here touches a file or a device. */
#ifndef KILN_IO_MTX_H
#define KILN_IO_MTX_H

#include "io/decimal.h"

#include <kiln/sparse_io.h>

typedef enum mtx_field { MTX_REAL, MTX_COMPLEX, MTX_INTEGER, MTX_UNSIGNED, MTX_PATTERN } mtx_field;

/* As a banner spells them. Each list ends with a NULL. */
extern const char *const mtx_field_names[], *const mtx_symmetry_names[];

typedef struct mtx_header {
    bool is_vector, is_array;
    mtx_field field;
    kn_mtx_symmetry symmetry;
    int64_t rows, columns, count; /* the count is of the entries that are written out */
    int64_t lines;                /* up to and with the sizes */
} mtx_header;

/* A value, or either part of a complex one. */
typedef union mtx_number {
    double real;
    int64_t integer;
    uint64_t bits;
} mtx_number;

typedef struct mtx_entry {
    int64_t row, column; /* from 0 */
    mtx_number value[];  /* a pattern's is 1.0 */
} mtx_entry;

typedef struct mtx_entries {
    int64_t count;
    size_t entry_bytes;
    char *memory;
} mtx_entries;

static inline mtx_entry *mtx_entry_at(const mtx_entries *all, int64_t i) {
    return (mtx_entry *)(all->memory + (size_t)i * all->entry_bytes);
}

static inline void mtx_entry_copy(const mtx_entries *all, mtx_entry *to, const mtx_entry *from) {
    *to = *from, to->value[0] = from->value[0];
    if (all->entry_bytes > sizeof *from + sizeof(mtx_number)) to->value[1] = from->value[1];
}

static inline int mtx_parts(mtx_field field) { return field == MTX_COMPLEX ? 2 : 1; }
static inline bool mtx_is_whole(mtx_field field) { return field == MTX_INTEGER || field == MTX_UNSIGNED; }

static inline kn_dtype mtx_dtype(mtx_field field) {
    return (const kn_dtype[]){KN_FLOAT64, KN_COMPLEX128, KN_INT64, KN_UINT64, KN_FLOAT64}[field];
}

static inline bool mtx_is_zero(mtx_field field, const mtx_number *value) {
    if (mtx_is_whole(field)) return !value->bits;
    return value->real == 0 && value[mtx_parts(field) - 1].real == 0;
}

/* What a load may use of the host. */
typedef struct mtx_means {
    int threads;
    size_t memory; /* for the text and the entries together */
} mtx_means;

/* Parses a whole file, which may hold any bytes; DECIMAL_PADDING zero bytes must follow them. The entries,
 * with those that the symmetry implies, come by row and then by column, and duplicates are added up. Memory
 * is in proportion to `size`, whatever the header says. A message begins with the line. The caller frees
 * out->memory, after a failure too. */
kn_status mtx_parse(const char *text, size_t size, mtx_means means, mtx_header *header, mtx_entries *out);

/* Its last step. */
kn_status mtx_put_in_order(const mtx_header *h, int threads, mtx_entries *entries);

/* The value across the diagonal. False if the field cannot hold it. */
static inline bool mtx_mirror(const mtx_header *h, const mtx_number *value, mtx_number *out) {
    const uint64_t sign = UINT64_C(1) << 63, flip = h->symmetry == KN_MTX_SKEW_SYMMETRIC ? sign : 0;
    if (h->field == MTX_COMPLEX)
        out[1].bits = value[1].bits ^ (h->symmetry == KN_MTX_HERMITIAN ? sign : flip);
    const bool is_whole = mtx_is_whole(h->field);
    out->bits = is_whole && flip ? 0 - value->bits : value->bits ^ flip;
    return !is_whole || !flip || (h->field == MTX_INTEGER ? value->bits != sign : !value->bits);
}

#endif
