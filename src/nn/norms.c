/* Layer and root-mean-square normalisation. */
#include "nn/operands.h"

#include <float.h>
#include <kiln/nn.h>

static node *mean_over(call *c, node *x, uint32_t axes, int64_t count) {
    return DIVIDE(reduced(c, x, OP_add, axes, true), NUMBER((double)count));
}

/* How many last axes are normalised. */
static int normalised_axes(call *c, const kn_norm_options *o, const node *x, const node *weight) {
    shape wanted = weight && weight->shape.ndim ? weight->shape : (shape){0};
    if (o->ndim) call_shape(c, o->ndim, o->shape, &wanted);
    const int ndim = wanted.ndim ? wanted.ndim : 1, first = x->shape.ndim - ndim;
    if (first < 0 ||
        (o->ndim && memcmp(wanted.extents, x->shape.extents + first, sizeof(int64_t) * (size_t)ndim) != 0))
        call_record_failure(c, KN_ERROR_VALUE, "shape %s does not end in %s", SHAPE_TEXT(&x->shape),
                            wanted.ndim ? SHAPE_TEXT(&wanted) : "an axis");
    return ndim;
}

static node *normalised(call *c, node **operands, bool centres, const kn_norm_options *options) {
    kn_norm_options o;
    if (!call_options(c, options, &o, sizeof o) || !as_common_floats(c, 3, operands)) return NULL;
    const shape *whole = &operands[0]->shape;
    const int first = whole->ndim - normalised_axes(c, &o, operands[0], operands[1]);
    node *x = widened(c, operands[0]), *weight = widened(c, fitting(c, operands[1], "weight", whole)),
         *bias = widened(c, fitting(c, operands[2], "bias", whole));
    if (!x || c->status != KN_OK) return NULL;
    const double eps = o.eps ? *o.eps : centres ? 1e-5 : x->dtype == KN_FLOAT64 ? DBL_EPSILON : FLT_EPSILON;
    if (!(eps >= 0)) return REFUSE(c, KN_ERROR_VALUE, "eps is at least 0, not %g", eps);
    const uint32_t axes = (1U << whole->ndim) - (1U << first);
    const int64_t count = shape_span(whole, first, whole->ndim);
    if (centres) x = SUBTRACT(x, mean_over(c, x, axes, count));
    x = MULTIPLY(x, OF(reciprocal, OF(sqrt, ADD(mean_over(c, OF(square, x), axes, count), NUMBER(eps)))));
    if (weight) x = MULTIPLY(x, weight);
    return converted(c, bias ? ADD(x, bias) : x, operands[0]->dtype);
}

kn_array *kn_layer_norm(kn_scope *scope, kn_array *x, kn_array *weight, kn_array *bias,
                        const kn_norm_options *options) {
    BEGIN_CALL(scope, "layer_norm");
    node *operands[] = {call_operand(c, x), optional_operand(c, weight), optional_operand(c, bias)};
    return call_result(c, normalised(c, operands, true, options));
}

kn_array *kn_rms_norm(kn_scope *scope, kn_array *x, kn_array *weight, const kn_norm_options *options) {
    BEGIN_CALL(scope, "rms_norm");
    node *operands[] = {call_operand(c, x), optional_operand(c, weight), NULL};
    return call_result(c, normalised(c, operands, false, options));
}
