/* Powers are multiplied out, and divisions by powers of two become shifts and masks. */
#include "ops/shortcuts.h"

#include "ops/arithmetic.h"

#include <math.h>

enum { MOST_ROUNDINGS = 4 /* each of which may cost a unit in the last place */ };

double weak_number(const node *x) {
    return x->device                ? NAN
           : x->dtype == KN_INT64   ? (double)x->constant.i64
           : x->dtype == KN_FLOAT64 ? x->constant.f64
                                    : NAN;
}

static bool is_whole(double number) { return number == trunc(number); }

static bool is_rounded_once(double exponent) { return exponent == 2 || exponent == 0.5 || exponent == -1; }

bool power_has_shortcut(kn_dtype dtype, node *const *operands) {
    const double exponent = weak_number(operands[1]), size = fabs(exponent);
    if (exponent == 2 || (dtype_kind_of(dtype) == KIND_REAL && is_rounded_once(exponent))) return true;
    if (!operands[0]->device || operands[0]->is_weak || dtype_is_complex(dtype)) return false;
    if (size == 0 || exponent == 1 || !is_whole(2 * size) || (dtype_is_exact(dtype) && exponent < 0))
        return false;
    return (is_whole(size) ? size - 1 : size + 0.5) + (exponent < 0) <= MOST_ROUNDINGS;
}

/* To pow, the root of -0 is 0, and that of -inf is inf. */
static node *root(call *c, node *x) {
    node *is_lowest = binary(c, OP_equal, x, weak_float(c, -INFINITY));
    return choose(c, is_lowest, weak_float(c, INFINITY),
                  unary(c, OP_sqrt, binary(c, OP_add, x, weak_int(c, 0))));
}

/* No partial result leaves the range unless the whole does. */
static node *multiplied_out(call *c, node *x, double exponent) {
    if (exponent == 1) return x;
    if (exponent == 0.5) return root(c, x);
    if (exponent == -1 || exponent == -0.5) return unary(c, OP_reciprocal, multiplied_out(c, x, -exponent));
    const double size = fabs(exponent), part = is_whole(size) ? floor(size / 2) : floor(size);
    node *first = multiplied_out(c, is_whole(size) ? x : unary(c, OP_abs, x), part);
    if (exponent == 2 * part) return unary(c, OP_square, first);
    node *second = size == 2 * part ? first : multiplied_out(c, x, size - part);
    return exponent > 0 ? binary(c, OP_multiply, first, second)
                        : binary(c, OP_divide, unary(c, OP_reciprocal, first), second);
}

static double exponent_of(const application *a) { return *(const double *)a->attributes; }

static void build(call *c, const application *a, node **results) {
    node *x = a->operands[0];
    *results = converted(c, multiplied_out(c, widened(c, x), exponent_of(a)), x->dtype);
}

/* The factors' own derivatives would leave the range before the power's does. */
static void forward(call *c, const application *a, node *const *tangents, node **of_results) {
    const double exponent = exponent_of(a);
    node *lower = binary(c, OP_pow, widened(c, a->operands[0]), NUMBER(exponent - 1));
    *of_results = scaled_by(c, *tangents, MULTIPLY(lower, NUMBER(exponent)));
}

static node *raised(call *c, kn_dtype dtype, node *base, double exponent) {
    static const operation whole = {"pow", build, .forward = forward, .batch = batch_as_stack};
    node *x = converted(c, base, dtype);
    return is_rounded_once(exponent) || dtype_is_exact(dtype)
               ? multiplied_out(c, x, exponent)
               : performed(c, &whole, &exponent, sizeof exponent, 1, &x);
}

static bool is_power_of_two(const node *divisor, kn_dtype dtype) {
    const int64_t n = divisor->constant.i64;
    return !divisor->device && divisor->dtype == KN_INT64 && n > 0 && !(n & (n - 1)) &&
           (uint64_t)n <= dtype_highest(dtype);
}

node *shortcut(call *c, op o, kn_dtype dtype, node *const *operands) {
    node *x = operands[0];
    if (o == OP_pow && power_has_shortcut(dtype, operands))
        return raised(c, dtype, x, weak_number(operands[1]));
    const bool divides = (o == OP_floor_divide || o == OP_remainder) && dtype_is_exact(dtype);
    if (!divides || x->dtype != dtype || !is_power_of_two(operands[1], dtype)) return NULL;
    const int64_t divisor = operands[1]->constant.i64;
    return o == OP_remainder
               ? binary(c, OP_bitwise_and, x, weak_int(c, divisor - 1))
               : binary(c, OP_bitwise_right_shift, x, weak_int(c, __builtin_ctzll((uint64_t)divisor)));
}
