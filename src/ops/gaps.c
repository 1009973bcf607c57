/* The reductions that leave NaNs out. */
#include "ops/arithmetic.h"
#include "ops/statistics.h"

#include <kiln/statistics.h>
#include <math.h>

node *with_gaps_as(call *c, node *x, double number) {
    return !x || dtype_is_exact(x->dtype) ? x : choose(c, OF(isnan, x), NUMBER(number), x);
}

static node *is_number(call *c, const reduction *r) {
    if (dtype_is_exact(r->x->dtype) && !dtype_is_exact(r->given->dtype))
        return REFUSE(c, KN_ERROR_TYPE, "%s has no NaN to leave out", kn_dtype_name(r->x->dtype));
    return IS(r->x, equal, r->x);
}

static node *count_of_numbers(call *c, const reduction *r, bool keepdims) {
    node *count = reduced(c, converted(c, is_number(c, r), KN_INT64), OP_add, r->axes, keepdims);
    return converted(c, count, dtype_worked_in(dtype_part(statistic_type(r))));
}

static node *sum(call *c, const reduction *r) {
    return over_axes(c, r, summable(c, with_gaps_as(c, r->given, 0), r->options.dtype), OP_add);
}

static node *product(call *c, const reduction *r) {
    if (dtype_is_exact(r->x->dtype))
        return over_axes(c, r, summable(c, with_gaps_as(c, r->given, 1), r->options.dtype), OP_multiply);
    return float_product(c, with_gaps_as(c, r->x, 1), r->axes, r->options.keepdims);
}

/* In a type that has infinities. */
static node *extreme_or_infinity(call *c, const reduction *r, op fold, bool keepdims) {
    node *x = dtype_is_exact(r->x->dtype) ? r->x : as_float(c, r);
    return reduced(c, with_gaps_as(c, x, fold == OP_maximum ? -INFINITY : INFINITY), fold, r->axes, keepdims);
}

static node *extreme(call *c, const reduction *r, op fold) {
    node *found = extreme_or_infinity(c, r, fold, r->options.keepdims);
    if (dtype_is_exact(r->given->dtype)) return found;
    return converted(c, choose(c, over_axes(c, r, is_number(c, r), OP_add), found, NUMBER(NAN)), r->x->dtype);
}

/* A search among the filled elements could find a gap, where the extreme is itself infinite. */
static node *position(call *c, const reduction *r, op fold, const char *complaint) {
    node *is_extreme = BOTH(is_number(c, r), IS(r->x, equal, extreme_or_infinity(c, r, fold, true)));
    return required(c, over_axes(c, r, is_extreme, OP_beats_max), over_axes(c, r, is_extreme, OP_add),
                    complaint);
}

static node *least(call *c, const reduction *r) { return extreme(c, r, OP_minimum); }
static node *greatest(call *c, const reduction *r) { return extreme(c, r, OP_maximum); }
static node *where_least(call *c, const reduction *r) {
    return position(c, r, OP_minimum, "nanargmin: a line holds only NaN");
}
static node *where_greatest(call *c, const reduction *r) {
    return position(c, r, OP_maximum, "nanargmax: a line holds only NaN");
}

static node *wide_mean(call *c, const reduction *r, bool keepdims) {
    return DIVIDE(reduced(c, with_gaps_as(c, as_float(c, r), 0), OP_add, r->axes, keepdims),
                  count_of_numbers(c, r, keepdims));
}

static node *mean(call *c, const reduction *r) {
    return converted(c, wide_mean(c, r, r->options.keepdims), statistic_type(r));
}

static node *distances_to_mean(call *c, const reduction *r) {
    return choose(c, is_number(c, r), SUBTRACT(as_float(c, r), wide_mean(c, r, true)), WHOLE(0));
}

static node *degrees_of_freedom(call *c, const reduction *r) {
    node *left = SUBTRACT(count_of_numbers(c, r, r->options.keepdims), NUMBER(r->options.correction));
    return choose(c, IS(left, greater, WHOLE(0)), left, NUMBER(NAN));
}

static node *variance(call *c, const reduction *r) {
    node *distance = distances_to_mean(c, r);
    node *total =
        over_axes(c, r, OF(square, dtype_is_complex(r->x->dtype) ? OF(abs, distance) : distance), OP_add);
    return converted(c, DIVIDE(total, degrees_of_freedom(c, r)), dtype_part(statistic_type(r)));
}

static node *deviation(call *c, const reduction *r) {
    node *root = root_of_squares(c, distances_to_mean(c, r), r->x->dtype, r->axes, r->options.keepdims, 1);
    return converted(c, DIVIDE(root, OF(sqrt, degrees_of_freedom(c, r))), dtype_part(statistic_type(r)));
}

#define DEFINE_REDUCTION(name, compute)                                                   \
    kn_array *kn_##name(kn_scope *scope, kn_array *x, const kn_reduce_options *options) { \
        return call_reduction(scope, #name, compute, x, options);                         \
    }
DEFINE_REDUCTION(nansum, sum)
DEFINE_REDUCTION(nanprod, product)
DEFINE_REDUCTION(nanmin, least)
DEFINE_REDUCTION(nanmax, greatest)
DEFINE_REDUCTION(nanmean, mean)
DEFINE_REDUCTION(nanvar, variance)
DEFINE_REDUCTION(nanstd, deviation)
DEFINE_REDUCTION(nanargmin, where_least)
DEFINE_REDUCTION(nanargmax, where_greatest)
