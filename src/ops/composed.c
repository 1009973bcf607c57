/* The elementwise functions that are composed of others, so that they use the vector libraries. */
#include "ops/arithmetic.h"

#include <math.h>

/* erfc magnifies the rounding of its argument t by 2 t^2, so that rounding is found, and taken out again. The
 * leading parts of x and of the constant multiply exactly. */
static node *distribution_function(call *c, node *x, bool rounds_coarsely) {
    const double factor = -0.70710678118654752, factor_high = -0x1.6a09e6p-1,
                 factor_low = -0x1.9fcef32422cbfp-27;
    node *t = binary(c, OP_multiply, x, weak_float(c, factor));
    if (rounds_coarsely) return binary(c, OP_multiply, weak_float(c, 0.5), unary(c, OP_erfc, t));
    node *split = binary(c, OP_multiply, x, weak_float(c, 0x1p27 + 1));
    node *high = binary(c, OP_subtract, split, binary(c, OP_subtract, split, x));
    node *lost = binary(c, OP_subtract, binary(c, OP_multiply, high, weak_float(c, factor_high)), t);
    lost = binary(c, OP_add, lost,
                  binary(c, OP_multiply, binary(c, OP_subtract, x, high), weak_float(c, factor_high)));
    lost = binary(c, OP_add, lost, binary(c, OP_multiply, x, weak_float(c, factor_low)));
    node *in_tail =
        binary(c, OP_less, unary(c, OP_abs, binary(c, OP_subtract, t, weak_int(c, 16))), weak_int(c, 16));
    node *half = binary(c, OP_subtract, weak_float(c, 0.5),
                        choose(c, in_tail, binary(c, OP_multiply, t, lost), weak_int(c, 0)));
    return binary(c, OP_multiply, half, unary(c, OP_erfc, t));
}

node *normal_ratio(call *c, node *w) { return binary(c, OP_normal_ratio, w, unary(c, OP_normal_centre, w)); }

static node *quantile_function(call *c, node *p) {
    node *twice = binary(c, OP_add, p, p), *rest = binary(c, OP_subtract, weak_int(c, 2), twice);
    node *w = unary(c, OP_negative, unary(c, OP_log, binary(c, OP_multiply, twice, rest)));
    return binary(c, OP_multiply, binary(c, OP_subtract, twice, weak_int(c, 1)), normal_ratio(c, w));
}

static bool is_quantile(const application *a) { return *(const int64_t *)a->attributes == OP_ndtri; }

static void build(call *c, const application *a, node **results) {
    node *x = a->operands[0];
    node *wide = converted(c, x, !is_quantile(a) || x->dtype == KN_FLOAT64 ? KN_FLOAT64 : KN_FLOAT32);
    *results = converted(c,
                         is_quantile(a) ? quantile_function(c, wide)
                                        : distribution_function(c, wide, x->dtype != KN_FLOAT64),
                         x->dtype);
}

/* The slope is the density, or one over that. */
static void forward(call *c, const application *a, node *const *tangents, node **of_results) {
    const double log_of_root_two_pi = 0.91893853320467274, sign = is_quantile(a) ? 1 : -1;
    node *z = is_quantile(a) ? a->results[0] : a->operands[0];
    node *half_square = binary(c, OP_multiply, unary(c, OP_square, widened(c, z)), weak_float(c, sign / 2));
    *of_results =
        scaled_by(c, *tangents,
                  unary(c, OP_exp, binary(c, OP_add, half_square, weak_float(c, sign * log_of_root_two_pi))));
}

static void build_erfinv(call *c, const application *a, node **results) {
    node *x = widened(c, a->operands[0]);
    node *w = OF(negative, OF(log, MULTIPLY(SUBTRACT(WHOLE(1), x), ADD(WHOLE(1), x))));
    *results =
        converted(c, MULTIPLY(x, MULTIPLY(normal_ratio(c, w), NUMBER(M_SQRT1_2))), a->operands[0]->dtype);
}

static void forward_of_erfinv(call *c, const application *a, node *const *tangents, node **of_results) {
    node *z = widened(c, a->results[0]);
    *of_results = scaled_by(c, *tangents, MULTIPLY(OF(exp, OF(square, z)), NUMBER(1 / M_2_SQRTPI)));
}

/* The function, or else its slope. Their exponential never overflows, and neither cancels in a tail. */
static bool is_slope(const application *a) { return *(const int64_t *)a->attributes; }

static void build_logistic(call *c, const application *a, node **results) {
    node *x = widened(c, a->operands[0]), *small = OF(exp, OF(negative, OF(abs, x))),
         *sum = ADD(WHOLE(1), small);
    node *y = is_slope(a) ? DIVIDE(small, OF(square, sum))
                          : DIVIDE(choose(c, IS(x, less, WHOLE(0)), small, WHOLE(1)), sum);
    *results = converted(c, y, a->operands[0]->dtype);
}

static void forward_of_logistic(call *c, const application *a, node *const *tangents, node **of_results) {
    node *x = widened(c, a->operands[0]);
    *of_results =
        scaled_by(c, *tangents,
                  is_slope(a) ? MULTIPLY(a->results[0], OF(tanh, MULTIPLY(x, NUMBER(-0.5))))
                              : performed(c, a->operation, &(int64_t){true}, sizeof(int64_t), 1, &x));
}

node *composed_function(call *c, op o, node *x) {
    static const operation erfinv = {"erfinv", build_erfinv, .forward = forward_of_erfinv,
                                     .batch = batch_as_stack};
    static const operation normal = {"ndtr or ndtri", build, .forward = forward, .batch = batch_as_stack};
    static const operation logistic = {"expit", build_logistic, .forward = forward_of_logistic,
                                       .batch = batch_as_stack};
    if (o == OP_expit) return performed(c, &logistic, &(int64_t){false}, sizeof(int64_t), 1, &x);
    return performed(c, o == OP_erfinv ? &erfinv : &normal, &(int64_t){o}, sizeof(int64_t), 1, &x);
}
