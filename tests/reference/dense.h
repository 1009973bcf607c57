/* Arrays on the host, with every operation done at once and by the plainest loop. */
#ifndef KILN_TESTS_REFERENCE_DENSE_H
#define KILN_TESTS_REFERENCE_DENSE_H

#include "reference/functions.h"

typedef struct extents {
    int ndim;
    int64_t of[KN_MAX_DIMS];
} extents;

int64_t extents_size(const extents *shape);
void row_major_strides(const extents *shape, int64_t *strides);
/* Whether the two broadcast together, and to what. */
bool extents_broadcast(const extents *a, const extents *b, extents *both);

/* Each function that returns one gives elements of its own, for dense_free. */
typedef struct dense {
    kn_dtype dtype;
    extents shape;
    int64_t size;
    number *at; /* row-major */
} dense;

/* Zeros. */
dense dense_new(kn_dtype dtype, const extents *shape);
void dense_free(dense *x);

/* Element (i, j, ...) is x's at the row-major position offset + i * strides[0] + j * strides[1] + ... */
dense dense_strided(const dense *x, const extents *shape, int64_t offset, const int64_t *strides);
dense dense_broadcast(const dense *x, const extents *shape);
dense dense_cast(const dense *x, kn_dtype dtype);

/* With broadcasting and promotion. For a unary function, pass a twice. */
dense dense_apply(function f, const dense *a, const dense *b);
dense dense_where(const dense *condition, const dense *a, const dense *b);

typedef enum reduction {
    SUM,
    PROD,
    MIN,
    MAX,
    MEAN,
    ARGMIN,
    ARGMAX,
    ALL,
    ANY,
    COUNT_NONZERO,
    REDUCTION_COUNT
} reduction;

/* Whether the type has that reduction. */
bool reduction_takes(reduction r, kn_dtype dtype);
/* Over the axes whose bits are set. Floats accumulate in long double, in row-major order. */
dense dense_reduce(reduction r, const dense *x, uint32_t axes, bool keepdims);

#endif
