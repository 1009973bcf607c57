/* The continuous distributions. */
#include "random/draw.h"

#include "runtime/device.h"

#include <float.h>
#include <math.h>

static kn_dtype working_type(const draw *d) { return d->dtype == KN_FLOAT64 ? KN_FLOAT64 : KN_FLOAT32; }
static kn_dtype float_of(const node *bits) { return bits->dtype == KN_UINT64 ? KN_FLOAT64 : KN_FLOAT32; }
static node *words(call *c, const draw *d) {
    return random_bits(c, d, d->dtype == KN_FLOAT64 ? KN_UINT64 : KN_UINT32);
}
static node *times(call *c, node *x, double factor) {
    return binary(c, OP_multiply, x, weak_float(c, factor));
}

static double largest(kn_dtype dtype) { return dtype_table[dtype].largest; }

static bool is_weak(const node *x, double value) {
    return x && !x->device && (x->dtype == KN_FLOAT64 ? x->constant.f64 : (double)x->constant.i64) == value;
}

/* A parameter in the working type, provided that it is finite there and at least `least`. A weak one stays
 * so. */
static node *parameter(call *c, const draw *d, int position, double least, const char *message) {
    node *x = d->parameters[position];
    if (x->device) x = converted(c, x, working_type(d));
    return required(c, x, is_between(c, x, fmax(least, -largest(d->dtype)), largest(d->dtype)), message);
}

static node *scaled(call *c, node *standard, node *loc, node *scale) {
    if (!is_weak(scale, 1)) standard = binary(c, OP_multiply, standard, scale);
    return !loc || is_weak(loc, 0) ? standard : binary(c, OP_add, loc, standard);
}

node *unit_interval(call *c, node *bits, kn_dtype dtype) {
    if (!bits) return NULL;
    const int kept = dtype_table[dtype].digits;
    node *top = binary(c, OP_bitwise_right_shift, bits, weak_int(c, 8 * dtype_bytes(bits->dtype) - kept));
    /* As a signed integer, which every instruction set converts directly. */
    return times(
        c, converted(c, converted(c, top, bits->dtype == KN_UINT64 ? KN_INT64 : KN_INT32), float_of(bits)),
        ldexp(1, -kept));
}

/* The middle of each word's share of (0, 1), less 1 above a half: so both ends of the interval lie near 0,
 * where floats are dense enough to reach far into the tails. Then times a factor. */
static node *from_nearer_end(call *c, node *bits, double factor) {
    if (!bits) return NULL;
    node *whole =
        converted(c, converted(c, bits, bits->dtype == KN_UINT64 ? KN_INT64 : KN_INT32), float_of(bits));
    return times(c, binary(c, OP_add, whole, weak_float(c, 0.5)),
                 ldexp(factor, -8 * dtype_bytes(bits->dtype)));
}

node *normal_from_bits(call *c, node *bits) {
    node *tails = from_nearer_end(c, bits, -2), *size = unary(c, OP_abs, tails);
    if (!size) return NULL;
    const op logarithm = device_is_cpu(size->device) ? OP_log : OP_rough_log;
    node *w = unary(
        c, OP_negative,
        unary(c, logarithm, binary(c, OP_multiply, size, binary(c, OP_subtract, weak_int(c, 2), size))));
    return binary(c, OP_copysign,
                  binary(c, OP_multiply, binary(c, OP_subtract, weak_int(c, 1), size), normal_ratio(c, w)),
                  tails);
}

node *standard_exponential(call *c, const draw *d) {
    node *middle = binary(c, OP_add, converted(c, words(c, d), working_type(d)), weak_float(c, 0.5));
    return binary(c, OP_subtract, weak_int(c, 0),
                  unary(c, OP_log, times(c, middle, d->dtype == KN_FLOAT64 ? 0x1p-64 : 0x1p-32)));
}

/* So that each narrow value is drawn in proportion to the gap above it. */
static node *rounded_down(call *c, node *x, kn_dtype dtype) {
    node *nearest = converted(c, x, dtype);
    if (!dtype_is_narrow(dtype)) return nearest;
    return choose(c, binary(c, OP_greater, nearest, x),
                  binary(c, OP_nextafter, nearest, weak_float(c, -INFINITY)), nearest);
}

node *draw_uniform(call *c, const draw *d) {
    node *low = parameter(c, d, 0, -INFINITY, "uniform: low must be finite");
    node *high = parameter(c, d, 1, -INFINITY, "uniform: high must be finite");
    if (is_weak(low, 0) && is_weak(high, 1)) return unit_interval(c, words(c, d), d->dtype);
    node *unit = unit_interval(c, words(c, d), working_type(d));
    high = required(c, high, is_between(c, binary(c, OP_subtract, high, low), 0, largest(working_type(d))),
                    "uniform: high must be at least low, and high - low finite");
    low = converted_on(c, low, d->dtype, d->device), high = converted_on(c, high, d->dtype, d->device);
    node *width =
        binary(c, OP_subtract, converted(c, high, working_type(d)), converted(c, low, working_type(d)));
    /* Rounding can reach the upper bound. A minimum would share the derivative where the width is 0. */
    node *x = rounded_down(c, scaled(c, unit, low, width), d->dtype),
         *most = binary(c, OP_nextafter, high, low);
    return choose(c, binary(c, OP_greater, x, most), most, x);
}

node *draw_normal(call *c, const draw *d) {
    node *loc = parameter(c, d, 0, -INFINITY, "normal: loc must be finite");
    node *scale = parameter(c, d, 1, 0, "normal: scale must be finite and not negative");
    return scaled(c, normal_from_bits(c, words(c, d)), loc, scale);
}

node *draw_lognormal(call *c, const draw *d) {
    node *mean = parameter(c, d, 0, -INFINITY, "lognormal: mean must be finite");
    node *sigma = parameter(c, d, 1, 0, "lognormal: sigma must be finite and not negative");
    return unary(c, OP_exp, scaled(c, normal_from_bits(c, words(c, d)), mean, sigma));
}

node *draw_exponential(call *c, const draw *d) {
    node *scale = parameter(c, d, 0, 0, "exponential: scale must be finite and not negative");
    return scaled(c, standard_exponential(c, d), NULL, scale);
}

node *draw_cauchy(call *c, const draw *d) {
    node *loc = parameter(c, d, 0, -INFINITY, "cauchy: loc must be finite");
    node *scale = parameter(c, d, 1, 0, "cauchy: scale must be finite and not negative");
    node *slope = unary(c, OP_tan, from_nearer_end(c, words(c, d), -M_PI));
    return scaled(c, unary(c, OP_reciprocal, slope), loc, scale);
}

node *draw_gamma(call *c, const draw *d) {
    node *order = parameter(c, d, 0, 0, "gamma: shape must be finite and not negative");
    node *scale = parameter(c, d, 1, 0, "gamma: scale must be finite and not negative");
    return scaled(c, sampled(c, d, SAMPLER_GAMMA, d->dtype, order, order), NULL, scale);
}

static double least_positive(const draw *d) { return d->dtype == KN_FLOAT64 ? DBL_TRUE_MIN : FLT_TRUE_MIN; }

node *draw_beta(call *c, const draw *d) {
    node *a = parameter(c, d, 0, least_positive(d), "beta: a must be finite and positive");
    node *b = parameter(c, d, 1, least_positive(d), "beta: b must be finite and positive");
    return sampled(c, d, SAMPLER_BETA, d->dtype, a, b);
}

static node *clipped(call *c, node *x, node *low, node *high) {
    return binary(c, OP_minimum, binary(c, OP_maximum, x, low), high);
}

node *draw_truncated_normal(call *c, const draw *d) {
    node *loc = parameter(c, d, 2, -INFINITY, "truncated_normal: loc must be finite");
    node *scale =
        parameter(c, d, 3, least_positive(d), "truncated_normal: scale must be finite and positive");
    node *low = d->parameters[0]->device ? converted(c, d->parameters[0], d->dtype) : d->parameters[0];
    node *high = d->parameters[1]->device ? converted(c, d->parameters[1], d->dtype) : d->parameters[1];
    low = required(c, low, binary(c, OP_less, low, high), "truncated_normal: low must be less than high");
    /* Mirrored, if need be, so that the bound nearer to loc is the lower one. */
    node *is_mirrored =
        binary(c, OP_less, binary(c, OP_subtract, high, loc), binary(c, OP_subtract, loc, low));
    node *unit = choose(c, is_mirrored, unary(c, OP_negative, scale), scale),
         *peak = clipped(c, loc, low, high);
    node *near = binary(c, OP_divide, binary(c, OP_subtract, choose(c, is_mirrored, high, low), loc), unit);
    node *reach = binary(c, OP_divide, binary(c, OP_subtract, choose(c, is_mirrored, low, high), peak), unit);
    node *x = scaled(c, sampled(c, d, SAMPLER_TRUNCATED_NORMAL, d->dtype, near, reach), peak, unit);
    x = clipped(c, x, low, high); /* scaling back may round past a bound */
    return as_truncated_normal(c, x, (node *const[]){low, high, loc, scale});
}
