/* A nest's iteration space: which axes are rows, and how one row's columns are visited. */
#ifndef KILN_LOWER_SPACE_H
#define KILN_LOWER_SPACE_H

#include "lower/cost.h"

typedef enum column_mode {
    COLUMNS_NONE,
    COLUMNS_UNROLLED, /* a few, which share some reduction */
    COLUMNS_LOOP      /* in a loop, cooperative if there are lanes */
} column_mode;

typedef struct space {
    shape shape;
    int row_axes[KN_MAX_DIMS], column_axes[KN_MAX_DIMS];
    int row_axis_count, column_axis_count;
    int64_t rows, columns;
    column_mode mode;
    reduction_order order; /* with a chunk, a scan cuts the one column axis, and each chunk is a row */
    int64_t tile_width;    /* if not 0, some input lies across the last two row axes */
    int64_t period;        /* if not 0, a serial loop's limit changes every so many rows */
} space;

/* The roots have one shape, of which `s` is that of all or of a box. */
space space_choose(notes *all, const costs *prices, const shape *s, node *const *roots, int count,
                   bool may_unroll);

#endif
