/* The rules of the elementwise ops. A row that is added to the op table must be added here to compile. */
#include "transform/rules.h"

#include "ops/arithmetic.h"

#include <math.h>

#define INVERSE(x) OF(reciprocal, x)
#define SCALED(t, factor) scaled_by(c, t, factor)

static node *one_less_square(call *c, node *x) { return MULTIPLY(SUBTRACT(NUMBER(1), x), ADD(NUMBER(1), x)); }

static node *bell(call *c, node *x, double height) {
    return MULTIPLY(NUMBER(height), OF(exp, OF(negative, OF(square, x))));
}

/* An exponent that is known keeps the cheap forms of small powers. */
static node *slope_of_power(call *c, node *base, node *exponent) {
    double number = 0;
    if (!is_known_number(exponent, &number))
        return SCALED(exponent, binary(c, OP_pow, base, SUBTRACT(exponent, NUMBER(1))));
    if (number == 0 || number == 1) return NUMBER(number);
    return MULTIPLY(NUMBER(number), number == 2 ? base : binary(c, OP_pow, base, NUMBER(number - 1)));
}

/* A narrow float may lack the exponent less 1, and its neighbour would give the other sign. */
static node *slope_of_any_power(call *c, node *base, node *exponent) {
    if (!dtype_is_narrow(base->dtype)) return slope_of_power(c, base, exponent);
    double number = 0;
    node *wide = is_known_number(exponent, &number) ? exponent : converted(c, exponent, KN_FLOAT32);
    return wide ? converted(c, slope_of_power(c, converted(c, base, KN_FLOAT32), wide), base->dtype) : NULL;
}

static node *share_of_logaddexp(call *c, node *own, node *other) {
    node *are_one_infinity = binary(c, OP_logical_and, OF(isinf, own), binary(c, OP_equal, own, other));
    return INVERSE(ADD(NUMBER(1), OF(exp, choose(c, are_one_infinity, NUMBER(0), SUBTRACT(other, own)))));
}

static node *share_of_extreme(call *c, op wins, node *own, node *other, node *t) {
    node *if_equal = choose(c, binary(c, OP_equal, own, other), MULTIPLY(t, NUMBER(0.5)), NUMBER(0));
    return choose(c, binary(c, wins, own, other), t, if_equal);
}

/* The slope of a Bessel function is the mean of its neighbours in order, the upper one negated for J. */
static node *slope_of_bessel(call *c, op family, node *order, node *x) {
    node *below = binary(c, family, OF(abs, SUBTRACT(order, NUMBER(1))), x),
         *above = binary(c, family, ADD(order, NUMBER(1)), x);
    if (family == OP_bessel_i) return ADD(MULTIPLY(below, NUMBER(0.5)), MULTIPLY(above, NUMBER(0.5)));
    return choose(c, order, MULTIPLY(SUBTRACT(below, above), NUMBER(0.5)), OF(negative, above));
}

/* t times the partial derivative in one input. For a real or holomorphic op, that serves in both directions.
 */
static node *chained(call *c, node *r, int input, node *t) {
    node *a = r->inputs[0], *b = r->inputs[r->input_count > 1], *own = r->inputs[input],
         *other = input ? a : b;
    switch (r->op) {
    case OP_abs: return SCALED(t, OF(sign, a));
    case OP_acos: return SCALED(t, OF(negative, INVERSE(OF(sqrt, one_less_square(c, a)))));
    case OP_acosh:
        return SCALED(t, INVERSE(MULTIPLY(OF(sqrt, SUBTRACT(a, NUMBER(1))), OF(sqrt, ADD(a, NUMBER(1))))));
    case OP_asin: return SCALED(t, INVERSE(OF(sqrt, one_less_square(c, a))));
    case OP_asinh:
        return SCALED(t, INVERSE(dtype_is_complex(a->dtype) ? OF(sqrt, ADD(NUMBER(1), OF(square, a)))
                                                            : binary(c, OP_hypot, a, NUMBER(1))));
    case OP_atan: return SCALED(t, INVERSE(ADD(NUMBER(1), OF(square, a))));
    case OP_atan2: {
        node *inverse = INVERSE(binary(c, OP_hypot, a, b));
        return SCALED(t, SCALED(SCALED(input ? OF(negative, a) : b, inverse), inverse));
    }
    case OP_atanh: return SCALED(t, INVERSE(one_less_square(c, a)));
    case OP_bessel_i:
    case OP_bessel_j: return input ? SCALED(t, slope_of_bessel(c, r->op, a, b)) : NULL;
    case OP_copysign: return input ? NULL : SCALED(t, MULTIPLY(OF(sign, a), OF(sign, r)));
    case OP_cos: return SCALED(t, OF(negative, OF(sin, a)));
    case OP_cosh: return SCALED(t, OF(sinh, a));
    case OP_digamma: return SCALED(t, binary(c, OP_polygamma, NUMBER(1), a));
    case OP_divide: return input ? SCALED(SCALED(t, r), OF(negative, INVERSE(b))) : SCALED(t, INVERSE(b));
    case OP_erf: return SCALED(t, bell(c, a, M_2_SQRTPI));
    case OP_erfc: return SCALED(t, bell(c, a, -M_2_SQRTPI));
    case OP_exp: return SCALED(t, r);
    case OP_expm1: return SCALED(t, OF(exp, a));
    case OP_hypot: return SCALED(t, SCALED(own, INVERSE(r)));
    case OP_i0: return SCALED(t, binary(c, OP_bessel_i, NUMBER(1), a));
    case OP_j0: return SCALED(t, OF(negative, binary(c, OP_bessel_j, NUMBER(1), a)));
    case OP_lgamma: return SCALED(t, OF(digamma, a));
    case OP_log: return SCALED(t, INVERSE(a));
    case OP_log10: return SCALED(t, binary(c, OP_divide, NUMBER(M_LOG10E), a));
    case OP_log1p: return SCALED(t, INVERSE(ADD(a, NUMBER(1))));
    case OP_log2: return SCALED(t, binary(c, OP_divide, NUMBER(M_LOG2E), a));
    case OP_logaddexp: return SCALED(t, share_of_logaddexp(c, own, other));
    case OP_maximum: return share_of_extreme(c, OP_greater, own, other, t);
    case OP_minimum: return share_of_extreme(c, OP_less, own, other, t);
    case OP_multiply:
    case OP_absorbing_multiply: return SCALED(t, other);
    case OP_negative: return OF(negative, t);
    case OP_nextafter: return input ? NULL : t;
    case OP_polygamma: return input ? SCALED(t, binary(c, OP_polygamma, ADD(a, NUMBER(1)), b)) : NULL;
    case OP_pow: return SCALED(t, input ? SCALED(r, OF(log, a)) : slope_of_any_power(c, a, b));
    case OP_reciprocal: return SCALED(t, OF(negative, OF(square, r)));
    case OP_remainder: return input ? SCALED(t, OF(negative, binary(c, OP_floor_divide, a, b))) : t;
    case OP_sin: return SCALED(t, OF(cos, a));
    case OP_sinh: return SCALED(t, OF(cosh, a));
    case OP_sqrt: return SCALED(t, MULTIPLY(NUMBER(0.5), INVERSE(r))); /* which a quotient by r shares */
    case OP_square: return SCALED(t, ADD(a, a));
    case OP_subtract: return input ? OF(negative, t) : t;
    case OP_tan: return SCALED(t, ADD(NUMBER(1), OF(square, r)));
    case OP_tanh: return SCALED(t, one_less_square(c, r));
    case OP_where: return input == 1 ? choose(c, a, t, NUMBER(0)) : choose(c, a, NUMBER(0), t);
    case OP_conj: return OF(conj, t);
    /* Giving t the type that is due takes its real part, or makes it one. */
    case OP_add:
    case OP_cast:
    case OP_positive:
    case OP_real: return t;
    /* These are flat, or have exact results. */
    case OP_ceil:
    case OP_floor:
    case OP_floor_divide:
    case OP_imag:
    case OP_round:
    case OP_sign:
    case OP_trunc:
    case OP_bitwise_and:
    case OP_bitwise_invert:
    case OP_bitwise_left_shift:
    case OP_bitwise_or:
    case OP_bitwise_right_shift:
    case OP_bitwise_xor:
    case OP_equal:
    case OP_greater:
    case OP_greater_equal:
    case OP_isfinite:
    case OP_isinf:
    case OP_isnan:
    case OP_less:
    case OP_less_equal:
    case OP_logical_and:
    case OP_logical_not:
    case OP_logical_or:
    case OP_logical_xor:
    case OP_not_equal:
    case OP_signbit:
    case OP_to_bits:
    case OP_from_bits:
    case OP_from_coarse_bits:
    case OP_beats_max:
    case OP_beats_min: return NULL;
    /* These are composed of others, or occur only within operations that have rules of their own. */
    case OP_erfinv:
    case OP_expit:
    case OP_ndtr:
    case OP_ndtri:
    case OP_scan_add:
    case OP_scaled_square:
    case OP_fraction:
    case OP_exponent:
    case OP_ldexp:
    case OP_pair:
    case OP_normal_centre:
    case OP_normal_ratio:
    case OP_rough_log:
    case OP_LIMIT: break;
    }
    return REFUSE(c, KN_ERROR_VALUE, "%s has no derivative", op_table[r->op].name);
}

static node *times_i(call *c, node *x) {
    return x ? binary(c, OP_pair, converted_on(c, NUMBER(0), x->dtype, x->device), x) : NULL;
}

static bool is_not_holomorphic(const node *r) {
    return r->op == OP_pair || (dtype_is_complex(r->inputs[0]->dtype) &&
                                (r->op == OP_abs || r->op == OP_imag || r->op == OP_sign));
}

/* A unit number z / |z| moves only along the circle, so both directions have this form. */
static node *turned(call *c, node *z, node *t, node *into_frame, node *out_of_frame) {
    return SCALED(times_i(c, SCALED(OF(imag, SCALED(t, into_frame)), INVERSE(OF(abs, z)))), out_of_frame);
}

static node *complex_forward(call *c, node *r, int input, node *t) {
    node *z = r->inputs[0];
    if (r->op == OP_pair) return input ? times_i(c, t) : t;
    if (r->op == OP_imag) return OF(imag, t);
    return r->op == OP_abs ? SCALED(t, OF(conj, OF(sign, z))) : turned(c, z, t, OF(conj, r), r);
}

static node *complex_backward(call *c, node *r, int input, node *t) {
    node *z = r->inputs[0];
    if (r->op == OP_pair) return input ? OF(negative, OF(imag, t)) : t;
    if (r->op == OP_imag) return times_i(c, OF(negative, t));
    return r->op == OP_abs ? SCALED(t, OF(conj, OF(sign, z))) : turned(c, z, t, r, OF(conj, r));
}

static node *forward(call *c, node *n, node *const *tangents) {
    node *sum = NULL;
    for (int i = 0; i < n->input_count; i++)
        if (tangents[i])
            sum = plus(c, sum, (is_not_holomorphic(n) ? complex_forward : chained)(c, n, i, tangents[i]));
    return sum;
}

static node *backward(call *c, node *n, int input, node *cotangent, node *sum) {
    node *share = (is_not_holomorphic(n) ? complex_backward : chained)(c, n, input, cotangent);
    const node *x = n->inputs[input];
    return plus(c, sum, summed_into(c, x->size == n->size ? share : broadcast(c, share, &n->shape), x));
}

static node *batch(call *c, node *n, node *const *batched, int64_t size) {
    node *inputs[3] = {0}, *result = with_batch_axis(c, n, NULL, size);
    for (int i = 0; i < n->input_count; i++)
        inputs[i] = batched[i] ? with_batch_rank(c, batched[i], n->shape.ndim) : n->inputs[i];
    return c->status == KN_OK ? call_hold(c, node_apply(n->op, n->dtype, &result->shape, inputs)) : NULL;
}

const primitive_rules apply_rules = {forward, backward, batch};
