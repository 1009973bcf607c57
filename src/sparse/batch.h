/* Batches, for the operations that take each matrix of one in turn. These follow the rules of ops/call.h. */
#ifndef KILN_SPARSE_BATCH_H
#define KILN_SPARSE_BATCH_H

#include "sparse/matrix.h"

/* Broadcasts all but the last `a_axes` and `b_axes` axes. */
static inline bool common_batch(call *c, const node *a, int a_axes, const node *b, int b_axes, shape *batch) {
    if (c->status != KN_OK) return false;
    shape left = a->shape, right = b->shape;
    left.ndim -= a_axes, right.ndim -= b_axes;
    if (!shape_broadcast(&left, &right, batch))
        call_record_failure(c, KN_ERROR_VALUE, "batches of shapes %s and %s do not broadcast",
                            SHAPE_TEXT(&left), SHAPE_TEXT(&right));
    else if (batch->ndim + b_axes > KN_MAX_DIMS)
        call_record_failure(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
    return c->status == KN_OK && call_check(c, shape_check(batch));
}

/* How far apart the values of two matrices lie; 0 for a lone one. */
static inline int64_t step_of(const node *values) {
    const int64_t entries = values->shape.extents[values->shape.ndim - 1];
    return values->size == entries ? 0 : entries;
}

/* A matrix's values in a type: for the whole batch, unless it is a lone one. */
static inline node *values_over(call *c, node *values, kn_dtype dtype, kn_device *device,
                                const shape *batch) {
    const shape whole = shape_with(batch, batch->ndim, step_of(values));
    return converted_on(c, step_of(values) ? broadcast(c, values, &whole) : values, dtype, device);
}

#endif
