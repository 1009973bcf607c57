/* Weighted means, covariances and correlations. */
#include "linalg/stack.h"
#include "ops/arithmetic.h"

#include <inttypes.h>
#include <kiln/statistics.h>

/* Weights that have the extents of the axes, in their order, at x's rank. */
static node *along_axes(call *c, node *weights, const node *x, const kn_reduce_options *o) {
    if (shape_equal(&weights->shape, &x->shape)) return weights;
    shape s = x->shape;
    view v = identity_view(weights->shape.ndim);
    bool fits = o->axes && o->axis_count == weights->shape.ndim;
    for (int d = 0; d < s.ndim; d++) s.extents[d] = 1;
    for (int i = 0, axis = 0; fits && i < o->axis_count && call_axis(c, o->axes[i], s.ndim, &axis); i++) {
        v.follows[i] = (int8_t)axis, s.extents[axis] = weights->shape.extents[i];
        fits = s.extents[axis] == x->shape.extents[axis];
    }
    return fits ? viewed(c, weights, &s, &v)
                : REFUSE(c, KN_ERROR_VALUE, "weights of shape %s fit neither shape %s nor the axes given",
                         SHAPE_TEXT(&weights->shape), SHAPE_TEXT(&x->shape));
}

static node *total_weight(call *c, node *weights, uint32_t axes, bool keepdims) {
    node *total = reduced(c, weights, OP_add, axes, keepdims);
    return required(c, total, IS(total, not_equal, WHOLE(0)), "average: the weights add up to 0");
}

static node *weighted_mean(call *c, node *x, node *weights, const kn_reduce_options *o, node **total) {
    uint32_t axes = 0;
    kn_dtype dtype = o->dtype, own = dtype_is_exact(x->dtype) ? KN_FLOAT64 : x->dtype;
    if (!call_axes(c, o->axis_count, o->axes, x->shape.ndim, &axes) ||
        !call_dtype(c, &dtype, weights ? kn_result_type(own, weights->dtype) : own))
        return NULL;
    if (dtype_is_exact(dtype))
        return REFUSE(c, KN_ERROR_TYPE, "it cannot be made in %s", kn_dtype_name(dtype));
    node *terms = converted(c, storable(c, x, dtype), dtype_worked_in(dtype));
    if (weights) {
        weights = converted_on(c, storable(c, along_axes(c, weights, x, o), dtype), dtype_worked_in(dtype),
                               x->device);
        terms = MULTIPLY(terms, weights), *total = total_weight(c, weights, axes, o->keepdims);
    } else {
        double count = 1;
        for (int d = 0; d < x->shape.ndim; d++) count *= axes >> d & 1 ? (double)x->shape.extents[d] : 1;
        *total = NUMBER(count);
    }
    node *mean = converted(c, DIVIDE(reduced(c, terms, OP_add, axes, o->keepdims), *total), dtype);
    *total = mean ? detached(c, broadcast(c, converted_on(c, *total, dtype, x->device), &mean->shape)) : NULL;
    return mean;
}

kn_array *kn_average(kn_scope *scope, kn_array *x, kn_array *weights, kn_array **total,
                     const kn_reduce_options *options) {
    BEGIN_CALL(scope, "average");
    node *n = call_array(c, x), *given = weights && n ? placed(c, call_operand(c, weights), n->device) : NULL,
         *sums = NULL;
    kn_reduce_options o;
    node *mean = call_options(c, options, &o, sizeof o) && n ? weighted_mean(c, n, given, &o, &sums) : NULL;
    if (total) *total = call_extra_result(c, sums);
    return call_result(c, mean);
}

/* With a row for each variable. */
static node *variables_of(call *c, kn_array *x, bool in_columns) {
    node *n = call_array(c, x);
    if (!n) return NULL;
    if (n->shape.ndim > 2)
        return REFUSE(c, KN_ERROR_VALUE, "shape %s has more than 2 dimensions", SHAPE_TEXT(&n->shape));
    return n->shape.ndim < 2 ? reshaped(c, n, &(shape){2, {1, n->size}})
           : in_columns      ? matrices_transposed(c, n)
                             : n;
}

/* NULL if there are none. */
static node *observations_weights(call *c, kn_array *given, const node *x, bool are_counts) {
    node *weights = given ? call_array(c, given) : NULL;
    if (!weights) return NULL;
    if (weights->shape.ndim != 1 || weights->size != column_count(x) || dtype_is_complex(weights->dtype))
        return REFUSE(c, KN_ERROR_VALUE, "%s of shape %s are not real weights for %" PRId64 " observations",
                      kn_dtype_name(weights->dtype), SHAPE_TEXT(&weights->shape), column_count(x));
    weights = converted_on(c, weights, dtype_part(x->dtype), x->device);
    node *is_valid = IS(weights, greater_equal, WHOLE(0));
    return are_counts ? required(c, weights, BOTH(is_valid, IS(weights, equal, OF(floor, weights))),
                                 "cov: frequencies must be whole numbers, and not negative")
                      : required(c, weights, is_valid, "cov: weights must not be negative");
}

static node *covariances(call *c, node *x, const kn_cov_options *o) {
    node *counts = observations_weights(c, o->frequencies, x, true),
         *trust = observations_weights(c, o->weights, x, false);
    node *weights = counts && trust ? MULTIPLY(counts, trust) : counts ? counts : trust;
    node *total = weights ? total_weight(c, weights, 1, false) : NUMBER((double)column_count(x));
    node *lost = NUMBER(o->correction ? *o->correction : 1);
    if (trust) lost = DIVIDE(MULTIPLY(lost, reduced(c, MULTIPLY(weights, trust), OP_add, 1, false)), total);
    node *centred =
        SUBTRACT(x, DIVIDE(reduced(c, weights ? MULTIPLY(x, weights) : x, OP_add, 2, true), total));
    node *sums = multiplied(c, centred, adjoint(c, weights ? MULTIPLY(centred, weights) : centred));
    return DIVIDE(sums, binary(c, OP_maximum, SUBTRACT(total, lost), WHOLE(0)));
}

/* Rounding may take a coefficient past 1. */
static node *within_one(call *c, node *x) {
    if (x && dtype_is_complex(x->dtype))
        return binary(c, OP_pair, within_one(c, OF(real, x)), within_one(c, OF(imag, x)));
    return choose(c, IS(OF(abs, x), greater, WHOLE(1)), OF(sign, x), x);
}

static node *correlations(call *c, node *matrix) {
    node *deviations = OF(sqrt, OF(real, diagonal_of(c, matrix, 0)));
    return within_one(c, DIVIDE(DIVIDE(matrix, as_column(c, deviations)), deviations));
}

static node *second_moments(call *c, kn_array *x, const kn_cov_options *options, bool are_scaled) {
    kn_cov_options o;
    call_options(c, options, &o, sizeof o);
    node *n = variables_of(c, x, o.in_columns),
         *other = o.other ? variables_of(c, o.other, o.in_columns) : NULL;
    if (other) n = concatenated(c, 2, (node *const[]){n, other}, 0);
    if (!n || !call_dtype(c, &o.dtype, kn_result_type(n->dtype, KN_FLOAT64))) return NULL;
    if (dtype_is_exact(o.dtype))
        return REFUSE(c, KN_ERROR_TYPE, "it cannot be made in %s", kn_dtype_name(o.dtype));
    n = converted(c, storable(c, n, o.dtype), dtype_worked_in(o.dtype));
    node *matrix = n ? covariances(c, n, &o) : NULL;
    matrix = converted(c, are_scaled ? correlations(c, matrix) : matrix, o.dtype);
    return matrix && matrix->size == 1 ? without_unit_axes(c, matrix, 3) : matrix;
}

kn_array *kn_cov(kn_scope *scope, kn_array *x, const kn_cov_options *options) {
    BEGIN_CALL(scope, "cov");
    return call_result(c, second_moments(c, x, options, false));
}

kn_array *kn_corrcoef(kn_scope *scope, kn_array *x, const kn_cov_options *options) {
    BEGIN_CALL(scope, "corrcoef");
    return call_result(c, second_moments(c, x, options, true));
}
