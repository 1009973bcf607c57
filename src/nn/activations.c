/* Activations: x times a gate between 0 and 1, which keeps its digits where it is nearly shut. */
#include "nn/operands.h"

#include <kiln/nn.h>
#include <math.h>

static node *logistic_gate(call *c, node *x) { return OF(expit, x); }
static node *normal_gate(call *c, node *x) { return OF(ndtr, x); }

/* (1 + tanh(u)) / 2 is expit(2 u). */
static node *tanh_gate(call *c, node *x) {
    const double slope = M_2_SQRTPI * M_SQRT2;
    return OF(expit, MULTIPLY(x, ADD(MULTIPLY(OF(square, x), NUMBER(0.044715 * slope)), NUMBER(slope))));
}

static kn_array *gated(call *c, kn_array *operand, node *(*gate)(call *, node *)) {
    node *x = call_operand(c, operand);
    if (!as_common_floats(c, 1, &x)) return call_result(c, NULL);
    node *wide = widened(c, x);
    return call_result(c, converted(c, MULTIPLY(wide, gate(c, wide)), x->dtype));
}

kn_array *kn_gelu(kn_scope *scope, kn_array *x, bool approximate) {
    BEGIN_CALL(scope, "gelu");
    return gated(c, x, approximate ? tanh_gate : normal_gate);
}

kn_array *kn_silu(kn_scope *scope, kn_array *x) {
    BEGIN_CALL(scope, "silu");
    return gated(c, x, logistic_gate);
}
