/* The public reductions, and the statistics that are made of them. */
#include "ops/statistics.h"

#include <math.h>

kn_array *call_reduction(kn_scope *scope, const char *name, statistic *compute, kn_array *x,
                         const kn_reduce_options *options) {
    BEGIN_CALL(scope, name);
    reduction r = {.x = call_array(c, x)};
    r.given = r.x;
    kn_dtype dtype = KN_DEFAULT_DTYPE;
    if (r.x && call_options(c, options, &r.options, sizeof r.options)) dtype = r.options.dtype;
    if (r.x && call_axes(c, r.options.axis_count, r.options.axes, r.x->shape.ndim, &r.axes) &&
        call_dtype(c, &dtype, r.x->dtype))
        r.x = converted(c, r.x, dtype);
    return call_result(c, r.x && c->status == KN_OK ? compute(c, &r) : NULL);
}

static double count_of(const reduction *r) {
    double count = 1;
    for (int d = 0; d < r->x->shape.ndim; d++) count *= r->axes >> d & 1 ? (double)r->x->shape.extents[d] : 1;
    return count;
}

/* Part by part, since a complex division would let one part's NaN spoil the other. */
static node *divided(call *c, node *x, double count) {
    if (!x || !dtype_is_complex(x->dtype)) return binary(c, OP_divide, x, weak_float(c, count));
    return binary(c, OP_pair, divided(c, unary(c, OP_real, x), count),
                  divided(c, unary(c, OP_imag, x), count));
}

static node *sum(call *c, const reduction *r) {
    return over_axes(c, r, summable(c, r->x, r->options.dtype), OP_add);
}
static node *product(call *c, const reduction *r) {
    if (!dtype_is_exact(r->x->dtype)) return float_product(c, r->x, r->axes, r->options.keepdims);
    return over_axes(c, r, summable(c, r->x, r->options.dtype), OP_multiply);
}
static node *least(call *c, const reduction *r) { return over_axes(c, r, r->x, OP_minimum); }
static node *greatest(call *c, const reduction *r) { return over_axes(c, r, r->x, OP_maximum); }
static node *where_least(call *c, const reduction *r) { return over_axes(c, r, r->x, OP_beats_min); }
static node *where_greatest(call *c, const reduction *r) { return over_axes(c, r, r->x, OP_beats_max); }
static node *all_nonzero(call *c, const reduction *r) {
    return over_axes(c, r, converted(c, r->x, KN_BOOL), OP_multiply);
}
static node *any_nonzero(call *c, const reduction *r) {
    return over_axes(c, r, converted(c, r->x, KN_BOOL), OP_add);
}

static node *count_nonzero(call *c, const reduction *r) {
    return over_axes(c, r, converted(c, converted(c, r->x, KN_BOOL), KN_INT64), OP_add);
}

static node *mean(call *c, const reduction *r) {
    return converted(c, divided(c, over_axes(c, r, as_float(c, r), OP_add), count_of(r)), statistic_type(r));
}

static node *distances_to_mean(call *c, const reduction *r) {
    node *x = as_float(c, r);
    return binary(c, OP_subtract, x, divided(c, reduced(c, x, OP_add, r->axes, true), count_of(r)));
}

static double degrees_of_freedom(const reduction *r) { return fmax(count_of(r) - r->options.correction, 0); }

static node *variance(call *c, const reduction *r) {
    node *distance = distances_to_mean(c, r);
    if (dtype_is_complex(r->x->dtype)) distance = unary(c, OP_abs, distance);
    node *total = over_axes(c, r, unary(c, OP_square, distance), OP_add);
    return converted(c, divided(c, total, degrees_of_freedom(r)), dtype_part(statistic_type(r)));
}

static node *deviation(call *c, const reduction *r) {
    node *root = root_of_squares(c, distances_to_mean(c, r), r->x->dtype, r->axes, r->options.keepdims,
                                 degrees_of_freedom(r));
    return converted(c, root, dtype_part(statistic_type(r)));
}

static node *logsumexp(call *c, const reduction *r) {
    return converted(c, logsumexp_along(c, as_float(c, r), r->axes, r->options.keepdims), statistic_type(r));
}

static node *softmax(call *c, const reduction *r) {
    return converted(c, softmax_along(c, as_float(c, r), r->axes), statistic_type(r));
}

kn_array *kn_sum(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "sum", sum, x, options);
}

kn_array *kn_prod(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "prod", product, x, options);
}

kn_array *kn_min(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "min", least, x, options);
}

kn_array *kn_max(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "max", greatest, x, options);
}

kn_array *kn_mean(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "mean", mean, x, options);
}

kn_array *kn_var(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "var", variance, x, options);
}

kn_array *kn_std(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "std", deviation, x, options);
}

kn_array *kn_argmin(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "argmin", where_least, x, options);
}

kn_array *kn_argmax(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "argmax", where_greatest, x, options);
}

kn_array *kn_all(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "all", all_nonzero, x, options);
}

kn_array *kn_any(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "any", any_nonzero, x, options);
}

kn_array *kn_count_nonzero(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "count_nonzero", count_nonzero, x, options);
}

kn_array *kn_logsumexp(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "logsumexp", logsumexp, x, options);
}

kn_array *kn_softmax(kn_scope *scope, kn_array *x, const kn_reduce_options *options) {
    return call_reduction(scope, "softmax", softmax, x, options);
}
