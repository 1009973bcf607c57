/* A sparse matrix: a shared pattern, and values. These follow the rules of ops/call.h. */
#ifndef KILN_SPARSE_MATRIX_H
#define KILN_SPARSE_MATRIX_H

#include "ops/build.h"

#include <kiln/sparse.h>

enum { TILE_LENGTHS = 13 };

/* Where the entries are: by row, then by rising column, each once and in range. */
typedef struct pattern pattern;
struct pattern {
    attachment counted;
    kn_device *device;
    int64_t rows, columns, entries, longest_row;
    int64_t serial; /* no other pattern of this process has it, so a library may keep a plan under it */
    kn_dtype
        index_dtype; /* of the three vectors, which are stored densely in memory that no one else writes */
    node *row_starts, *row_indices, *column_indices;

    /* Worked out on first use, and set once, under the device's lock. */
    _Atomic(pattern *) transposed;
    node *transposed_order;                    /* for each entry of the transpose, which one it is here */
    _Atomic(node *) tile_bounds[TILE_LENGTHS]; /* by the logarithm of the length; see tiling.c */
};

/* The pattern is NULL once the call has failed. */
typedef struct sparse {
    pattern *pattern;
    node *values; /* of shape (..., entries) */
} sparse;

/* matrix.c */
/* The pattern lasts as long as the caller's handle. */
sparse sparse_operand(call *c, kn_sparse *matrix);
/* Ends the call with a handle, which takes a reference of its own to the pattern. */
kn_sparse *sparse_result(call *c, pattern *p, node *values);
/* Gives a reference to release, or NULL. The vectors, of any integer type, must be canonical already. One of
 * `row_starts` and `row_indices` may be NULL. It waits for the length of the longest row. */
pattern *pattern_new(call *c, int64_t rows, int64_t columns, node *row_starts, node *row_indices,
                     node *column_indices);
void pattern_release(pattern *p);
node *line_of_each_entry(call *c, node *starts, int64_t entries);
node *row_lengths(call *c, node *row_starts);
static inline kn_dtype index_dtype_for(int64_t most) { return most <= INT32_MAX ? KN_INT32 : KN_INT64; }

/* construct.c */
bool call_extents(call *c, int64_t rows, int64_t columns);
/* Checks where each line starts, and gives each entry's line. */
node *lines_from_starts(call *c, node *starts, int64_t lines, const node *indices, const char *name);
/* Ends the call, as kn_sparse_from_coo would. */
kn_sparse *sparse_from_entries(call *c, int64_t rows, int64_t columns, node *row_indices,
                               node *column_indices, node *values, const kn_sparse_options *options);

/* rearrange.c. Its pattern lasts as long as the operand's. */
sparse sparse_transposed(call *c, sparse s);

/* x's elements along an axis, at a vector of positions that are in range. Here an axis may count from the
 * end. */
node *taken(call *c, node *x, node *positions, int axis);
/* Combines the terms along an axis into `count` groups, as the vector `groups` says, for any type. A group
 * begins as the fold's identity. */
node *grouped(call *c, node *terms, node *groups, int axis, int64_t count, op fold);

#endif
