/* The Kronecker product. */
#include "ops/build.h"

#include <kiln/matmul.h>

static int64_t extent_from_last(const node *x, int from_last) {
    return from_last < x->shape.ndim ? x->shape.extents[x->shape.ndim - 1 - from_last] : 1;
}

/* The factors' axes are interleaved, leaving out those of one element, and then merge in pairs. */
static node *kronecker_product(call *c, node *const factors[2]) {
    const int ndim = factors[factors[0]->shape.ndim < factors[1]->shape.ndim]->shape.ndim;
    shape spread[2] = {{0}};
    for (int i = 0; i < 2 * ndim; i++) {
        const int64_t extent = extent_from_last(factors[i % 2], ndim - 1 - i / 2);
        if (extent == 1) continue;
        if (spread->ndim == KN_MAX_DIMS)
            return REFUSE(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
        for (int f = 0; f < 2; f++) spread[f].extents[spread[f].ndim++] = f == i % 2 ? extent : 1;
    }
    node *product =
        binary(c, OP_multiply, factors[0]->device ? reshaped(c, factors[0], &spread[0]) : factors[0],
               factors[1]->device ? reshaped(c, factors[1], &spread[1]) : factors[1]);
    shape s = {ndim, {0}};
    for (int d = 0; product && d < ndim; d++)
        s.extents[d] =
            extent_from_last(factors[0], ndim - 1 - d) * extent_from_last(factors[1], ndim - 1 - d);
    return reshaped(c, product, &s);
}

kn_array *kn_kron(kn_scope *scope, kn_array *a, kn_array *b) {
    BEGIN_CALL(scope, "kron");
    node *const factors[] = {call_operand(c, a), call_operand(c, b)};
    return call_result(c, factors[0] && factors[1] ? kronecker_product(c, factors) : NULL);
}
