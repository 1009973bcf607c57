/* What the rules of differentiation are written in. Here NULL is a zero, unless the call has failed. */
#include "ops/build.h"

#include "backends/cpu/loops.h"

#include <math.h>

node *plus(call *c, node *a, node *b) { return a && b ? binary(c, OP_add, a, b) : a ? a : b; }

node *zeros_like(call *c, const node *x) {
    return x ? filled(c, x->device, x->dtype, &x->shape, weak_int(c, 0)) : NULL;
}

node *or_zeros(call *c, node *t, const node *x) { return t ? t : zeros_like(c, x); }

static void build_same(call *c, const application *a, node **results) { (void)c, *results = a->operands[0]; }

node *without_derivative(call *c, node *x) {
    static const operation stop_gradient = {"stop_gradient", build_same, .batch = batch_as_stack};
    return performed_again(c, &(application){&stop_gradient, 1, 1, .constant_count = 1}, &x);
}

/* The constant that a weak scalar becomes has no handle, so nothing evaluates it, and it needs no lock. */
bool is_known_number(const node *x, double *number) {
    if (x->handles || x->primitive != &constant_primitive || dtype_is_complex(x->dtype)) return false;
    *number = cpu_convert(x->constant, x->dtype, KN_FLOAT64).f64;
    return true;
}

static bool is_harmless_factor(const node *x) {
    double number = 0;
    return is_known_number(x, &number) && isfinite(number) && number != 0;
}

node *scaled_by(call *c, node *t, node *factor) {
    if (!t || !factor) return NULL;
    const bool is_plain = is_harmless_factor(t) || is_harmless_factor(factor);
    return binary(c, is_plain ? OP_multiply : OP_absorbing_multiply, t, factor);
}

node *summed_into(call *c, node *t, const node *x) {
    if (!t) return NULL;
    if (dtype_is_complex(t->dtype) && !dtype_is_complex(x->dtype)) t = unary(c, OP_real, t);
    uint32_t axes = 0;
    const int extra = t ? t->shape.ndim - x->shape.ndim : 0;
    for (int d = 0; t && d < t->shape.ndim; d++)
        axes |= (uint32_t)(t->shape.extents[d] != 1 && (d < extra || x->shape.extents[d - extra] == 1)) << d;
    if (axes) t = reduced(c, t, OP_add, axes, true);
    if (extra > 0) t = without_unit_axes(c, t, (1U << extra) - 1);
    return converted_on(c, t, x->dtype, x->device);
}

node *summed_like(call *c, node *t, const node *x) {
    return t ? broadcast(c, summed_into(c, t, x), &x->shape) : NULL;
}
