/* One value for all elements. */
#include "primitives/primitives.h"

#include "lower/lower.h"

static const int64_t *parameters(const node *n, int *count) {
    *count = n->dtype == KN_COMPLEX128 ? 2 : 1;
    return n->constant.words;
}

/* The only constant that a pass makes, and so the only one that is no parameter, is 0. */
static value_id lower(lowering *l, const node *n, const position *at) {
    (void)at;
    const value constant = {.kind = STEP_SCALAR, .dtype = n->dtype, .x = use_parameters(l, n)};
    return builder_add(&l->builder, constant, NO_STEP, NO_STEP, NO_STEP);
}

const primitive constant_primitive = {
    .name = "constant", .fuses_as = CLASS_GENERATED, .parameters = parameters, .lower = lower};

node *node_constant(kn_device *device, kn_dtype dtype, const shape *s, scalar element) {
    node *n = node_new(&constant_primitive, device, dtype, s, 0, NULL);
    if (n) n->constant = element;
    return n;
}

node *node_scalar(kn_device *device, kn_dtype dtype, scalar element) {
    static const shape no_axes = {0};
    return node_constant(device, dtype, &no_axes, element);
}
