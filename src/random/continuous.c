/* The continuous distributions. */
#include "random/draw.h"

#include "ops/arithmetic.h"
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

node *standard_normal(call *c, const draw *d) { return normal_from_bits(c, words(c, d)); }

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

/* By inversion. */

/* Unlike the standard one, it reaches as far towards 0 as floats do, and never to 0 itself. */
static node *fine_exponential(call *c, const draw *d) {
    node *t = from_nearer_end(c, words(c, d), 1);
    return OF(negative, choose(c, IS(t, less, WHOLE(0)), OF(log1p, t), OF(log, OF(abs, t))));
}

node *draw_laplace(call *c, const draw *d) {
    node *loc = parameter(c, d, 0, -INFINITY, "laplace: loc must be finite");
    node *scale = parameter(c, d, 1, 0, "laplace: scale must be finite and not negative");
    node *tails = from_nearer_end(c, words(c, d), -2);
    return scaled(c, binary(c, OP_copysign, OF(log, OF(abs, tails)), tails), loc, scale);
}

node *draw_logistic(call *c, const draw *d) {
    node *loc = parameter(c, d, 0, -INFINITY, "logistic: loc must be finite");
    node *scale = parameter(c, d, 1, 0, "logistic: scale must be finite and not negative");
    node *tail = from_nearer_end(c, words(c, d), -1), *size = OF(abs, tail);
    return scaled(c, binary(c, OP_copysign, OF(log, DIVIDE(SUBTRACT(WHOLE(1), size), size)), tail), loc,
                  scale);
}

node *draw_gumbel(call *c, const draw *d) {
    node *loc = parameter(c, d, 0, -INFINITY, "gumbel: loc must be finite");
    node *scale = parameter(c, d, 1, 0, "gumbel: scale must be finite and not negative");
    return scaled(c, OF(negative, OF(log, fine_exponential(c, d))), loc, scale);
}

node *draw_pareto(call *c, const draw *d) {
    node *a = parameter(c, d, 0, least_positive(d), "pareto: a must be finite and positive");
    return OF(expm1, DIVIDE(fine_exponential(c, d), a));
}

node *draw_power_function(call *c, const draw *d) {
    node *a = parameter(c, d, 0, least_positive(d), "power_function: a must be finite and positive");
    return OF(exp, OF(negative, DIVIDE(standard_exponential(c, d), a)));
}

node *draw_rayleigh(call *c, const draw *d) {
    node *scale = parameter(c, d, 0, 0, "rayleigh: scale must be finite and not negative");
    return scaled(c, OF(sqrt, times(c, fine_exponential(c, d), 2)), NULL, scale);
}

node *draw_weibull(call *c, const draw *d) {
    node *a = parameter(c, d, 0, 0, "weibull: a must be finite and not negative");
    return choose(c, a, binary(c, OP_pow, fine_exponential(c, d), OF(reciprocal, a)), WHOLE(0));
}

node *draw_triangular(call *c, const draw *d) {
    node *left = parameter(c, d, 0, -INFINITY, "triangular: left must be finite");
    node *mode = parameter(c, d, 1, -INFINITY, "triangular: mode must be finite");
    node *right = parameter(c, d, 2, -INFINITY, "triangular: right must be finite"),
         *width = SUBTRACT(right, left);
    node *is_between_ends = BOTH(IS(left, less_equal, mode), IS(mode, less_equal, right));
    width =
        required(c, width, BOTH(is_between_ends, is_between(c, width, least_positive(d), largest(d->dtype))),
                 "triangular: right must exceed left by a finite amount, and mode must lie between them");
    node *u = unit_interval(c, words(c, d), d->dtype), *before = DIVIDE(SUBTRACT(mode, left), width);
    node *rising = ADD(left, MULTIPLY(width, OF(sqrt, MULTIPLY(u, before))));
    node *beyond = MULTIPLY(SUBTRACT(WHOLE(1), u), DIVIDE(SUBTRACT(right, mode), width));
    node *falling = SUBTRACT(right, MULTIPLY(width, OF(sqrt, beyond)));
    return clipped(c, choose(c, IS(u, less, before), rising, falling), left, right);
}

/* From several draws. */

node *log_of_gamma(call *c, const draw *d, node *order, node *divisor) {
    node *next = ADD(order, WHOLE(1)), *gamma = sampled(c, d, SAMPLER_GAMMA, d->dtype, next, next);
    return SUBTRACT(OF(log, DIVIDE(gamma, divisor)), DIVIDE(fine_exponential(c, d), order));
}

static node *half_of_positive(call *c, const draw *d, int position, const char *message) {
    return times(c, parameter(c, d, position, least_positive(d), message), 0.5);
}

/* A noncentral chi-squared is a central one with twice a Poisson count more degrees of freedom. */
static node *with_poisson_count(call *c, const draw *d, node *half_df, int position, const char *message) {
    node *nonc = d->parameters[position];
    node *mean = times(c, required(c, nonc, is_between(c, nonc, 0, 0x1p53), message), 0.5);
    const draw part = independent_part(d, 0);
    return ADD(half_df, converted(c, sampled(c, &part, SAMPLER_POISSON, KN_FLOAT64, mean, mean), d->dtype));
}

static node *twice_gamma(call *c, const draw *d, node *order) {
    return times(c, sampled(c, d, SAMPLER_GAMMA, d->dtype, order, order), 2);
}

node *draw_chisquare(call *c, const draw *d) {
    return twice_gamma(c, d, half_of_positive(c, d, 0, "chisquare: df must be finite and positive"));
}

node *draw_noncentral_chisquare(call *c, const draw *d) {
    node *half = half_of_positive(c, d, 0, "noncentral_chisquare: df must be finite and positive");
    return twice_gamma(
        c, d, with_poisson_count(c, d, half, 1, "noncentral_chisquare: nonc must be between 0 and 2^53"));
}

/* The logarithm of a chi-squared over its degrees of freedom, from a stream that no numerator uses. */
static node *log_of_denominator(call *c, const draw *d, int position, const char *message) {
    node *half = half_of_positive(c, d, position, message);
    const draw part = independent_part(d, 1);
    return log_of_gamma(c, &part, half, half);
}

node *draw_fisher_f(call *c, const draw *d) {
    node *half = half_of_positive(c, d, 0, "fisher_f: dfnum must be finite and positive");
    node *below = log_of_denominator(c, d, 1, "fisher_f: dfden must be finite and positive");
    return OF(exp, SUBTRACT(log_of_gamma(c, d, half, half), below));
}

node *draw_noncentral_f(call *c, const draw *d) {
    node *half = half_of_positive(c, d, 0, "noncentral_f: dfnum must be finite and positive");
    node *below = log_of_denominator(c, d, 1, "noncentral_f: dfden must be finite and positive");
    node *order = with_poisson_count(c, d, half, 2, "noncentral_f: nonc must be between 0 and 2^53");
    return OF(exp, SUBTRACT(log_of_gamma(c, d, order, half), below));
}

node *draw_standard_t(call *c, const draw *d) {
    node *below = log_of_denominator(c, d, 0, "standard_t: df must be finite and positive");
    return MULTIPLY(standard_normal(c, d), OF(exp, times(c, below, -0.5)));
}

static void build_same(call *c, const application *a, node **results) { (void)c, *results = a->operands[0]; }

/* Michael, Schucany and Haas choose between two roots. That is not smooth, so a derivative is refused. */
node *draw_wald(call *c, const draw *d) {
    static const operation choice_of_root = {"a draw from wald", build_same, .batch = batch_as_stack};
    node *mean = parameter(c, d, 0, least_positive(d), "wald: mean must be finite and positive");
    node *scale = parameter(c, d, 1, least_positive(d), "wald: scale must be finite and positive");
    node *y = MULTIPLY(times(c, DIVIDE(mean, scale), 0.5), OF(square, standard_normal(c, d)));
    node *ratio = ADD(ADD(WHOLE(1), y), MULTIPLY(OF(sqrt, y), OF(sqrt, ADD(y, WHOLE(2)))));
    const draw part = independent_part(d, 0);
    node *takes_greater =
        IS(MULTIPLY(unit_interval(c, words(c, &part), d->dtype), ADD(ratio, WHOLE(1))), less, WHOLE(1));
    node *x = choose(c, takes_greater, MULTIPLY(mean, ratio), DIVIDE(mean, ratio));
    return performed(c, &choice_of_root, NULL, 0, 1, &x);
}

node *draw_vonmises(call *c, const draw *d) {
    node *mu = parameter(c, d, 0, -INFINITY, "vonmises: mu must be finite");
    node *kappa = parameter(c, d, 1, 0, "vonmises: kappa must be finite and not negative");
    node *angle = ADD(mu, sampled(c, d, SAMPLER_VONMISES, KN_FLOAT64, kappa, kappa));
    node *wrapped =
        SUBTRACT(binary(c, OP_remainder, ADD(angle, NUMBER(M_PI)), NUMBER(2 * M_PI)), NUMBER(M_PI));
    return choose(c, IS(OF(abs, angle), less_equal, NUMBER(M_PI)), angle, wrapped);
}
