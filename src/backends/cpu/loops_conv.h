/* Blocks of a convolution's products, for one thread. */
#ifndef KILN_BACKENDS_CPU_LOOPS_CONV_H
#define KILN_BACKENDS_CPU_LOOPS_CONV_H

#include <stdbool.h>
#include <stdint.h>

enum { PATCH_AXES = 4 };

/* Positions in the padded input, in row-major order. */
typedef struct patch_axes {
    int64_t extents[PATCH_AXES], strides[PATCH_AXES];
} patch_axes;

/* A group's patches are a matrix, whose entries lie at the sum of a row's position and a column's. The result
 * is a matrix of `outputs` rows times that, or for the filter's gradient times its transpose. */
typedef struct conv_problem {
    patch_axes rows;    /* the input channels and the taps */
    patch_axes columns; /* the batch and the windows */
    int64_t groups, group_stride, outputs, is_transposed;
} conv_problem;

static inline int64_t count_positions(const patch_axes *a) {
    return a->extents[0] * a->extents[1] * a->extents[2] * a->extents[3];
}

/* Of one group, and of some of its outputs. */
typedef struct conv_block {
    const conv_problem *problem;
    const float *input, *input_end, *left;
    float *out;
    int64_t outputs, first, end; /* the last two are columns of the result */
} conv_block;

/* Along one axis of a tile of vectors: so many windows and taps, and how far apart they lie in the input. */
typedef struct tile_axis {
    int64_t windows, window_step, taps, tap_step;
} tile_axis;

enum { CONV_STRIP = 4 };

/* A convolution in each lane, apart from the others. The windows across are whole strips. */
typedef struct conv_tile {
    const float *input, *taps;
    float *sums;
    tile_axis down, across;
    bool adds; /* to the sums that are there */
} conv_tile;

/* An entry's bits do not depend on the block that it is in. */
typedef struct conv_loop {
    void (*run)(const conv_block *block, void *scratch); /* NULL as in product_loop */
    void (*run_tile)(const conv_tile *tile);
} conv_loop;

#endif
