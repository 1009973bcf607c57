/* What the host and the kernel of a contraction agree on. */
#ifndef KILN_KERNELS_CONTRACTION_WORDS_H
#define KILN_KERNELS_CONTRACTION_WORDS_H

/* A block has a square of sums. Two blocks fit on a multiprocessor, so one multiplies while the other
 * consumes. */
enum { CONTRACTION_SIDE = 128, CONTRACTION_BLOCKS_AT_ONCE = 2 };
/* The arrays and the scalars that a consumer may read. */
enum { CONTRACTION_MOST_SIDES = 4, CONTRACTION_MOST_SCALARS = 12 };

/* Of a stack of matrices, in elements. */
typedef struct {
    int64_t offset, batch_stride, row_stride, column_stride;
} contraction_layout;

typedef struct {
    int64_t m, n, k;
    int64_t span, spans; /* the columns that one block takes, and how many blocks share a row */
    contraction_layout a, b, sides[CONTRACTION_MOST_SIDES];
    int64_t at[CONTRACTION_MOST_SCALARS];
} contraction_words;

#endif
