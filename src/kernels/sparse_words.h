/* What the host and the sparse kernels, the CPU's too, agree on. */
#ifndef KILN_KERNELS_SPARSE_WORDS_H
#define KILN_KERNELS_SPARSE_WORDS_H

/* The products. Macros, since device source is chosen by them. */
#define SPARSE_DOTS 0      /* for each entry, left[row] . right[column] */
#define SPARSE_SUM 1       /* for each row, the sum of weight * x[column] */
#define SPARSE_MAX 2       /* the greatest of those */
#define SPARSE_ATTENTION 3 /* their sum, where the weights are the softmax of the dots */

/* Where a batch of matrices lies in its buffer, in elements. The elements of a row are adjacent. */
typedef struct {
    int64_t offset, row_stride, batch_stride;
} sparse_layout;

typedef struct {
    int64_t form, dtype, index_dtype;
    int64_t rows, entries, batch;
    int64_t depth, width; /* of left and right; of x and the result */
    sparse_layout weights, left, right, x;
    int64_t scale; /* of the dots if there are any, else of the result: the bits of a float or a double */
    int64_t is_mean;
    int64_t tiles, tile_length; /* see sparse/tiling.c */
    int64_t slabs;              /* that a GPU cuts the width into, a block for each */
    int64_t joiners;            /* groups of a GPU's threads that share one split row */
} sparse_words;

/* A launch's buffers. One that a product does not use is any of the others. A split row leaves a partial
 * result in each of its tiles: in the second of the tile's two places where it begins, and then in the first.
 */
enum {
    SPARSE_ROW_STARTS,
    SPARSE_ROW_INDICES,
    SPARSE_COLUMN_INDICES,
    SPARSE_BOUNDS,
    SPARSE_WEIGHTS,
    SPARSE_LEFT,
    SPARSE_RIGHT,
    SPARSE_X,
    SPARSE_RESULT,
    SPARSE_PARTIALS,
    SPARSE_BUFFER_COUNT
};

#endif
