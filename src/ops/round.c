/* Rounding to decimal digits. */
#include "base/util.h"
#include "ops/build.h"

#include <float.h>
#include <kiln/elementwise.h>
#include <math.h>

/* By magnitude, in uint64, which holds every power of ten that an integer could round to. */
static node *rounded_integers(call *c, node *x, int64_t decimals) {
    enum { MOST_ZEROS = 19 };
    if (decimals >= 0) return detached(c, x);
    if (decimals < -MOST_ZEROS) return binary(c, OP_bitwise_xor, x, x);
    uint64_t power = 1;
    for (int64_t i = decimals; i < 0; i++) power *= 10;
    node *unit = call_hold(c, node_constant(x->device, KN_UINT64, &(shape){0}, (scalar){{(int64_t)power}}));
    node *is_negative = unary(c, OP_signbit, x), *bits = converted(c, x, KN_UINT64);
    node *size = choose(c, is_negative, unary(c, OP_negative, bits), bits);
    node *units = binary(c, OP_floor_divide, size, unit);
    node *rest = binary(c, OP_subtract, size, binary(c, OP_multiply, units, unit));
    node *odd = binary(c, OP_bitwise_and, units, weak_int(c, 1));
    node *goes_up = binary(c, OP_greater, binary(c, OP_add, rest, odd), weak_int(c, (int64_t)(power / 2)));
    size = binary(c, OP_multiply, binary(c, OP_add, units, goes_up), unit);
    return converted(c, choose(c, is_negative, unary(c, OP_negative, size), size), x->dtype);
}

/* Multiplies or divides by 10^digits, in two steps if no float64 is that large. */
static node *shifted(call *c, op o, node *x, int64_t digits) {
    if (digits > DBL_MAX_10_EXP) x = shifted(c, o, x, digits - DBL_MAX_10_EXP);
    return binary(c, o, x, weak_float(c, pow(10, (double)min_i64(digits, DBL_MAX_10_EXP))));
}

/* NumPy's formula, except where the shifted number has no fraction to round, and shifting back would spoil
 * it. */
static node *rounded_reals(call *c, node *x, int64_t decimals) {
    enum { EXACT_IN_FLOAT32 = 10, BEYOND_EVERY_DIGIT = 400 };
    if (!x) return NULL;
    const int64_t digits =
        decimals < 0 ? -max_i64(decimals, -BEYOND_EVERY_DIGIT) : min_i64(decimals, BEYOND_EVERY_DIGIT);
    const kn_dtype wide = digits > EXACT_IN_FLOAT32 ? KN_FLOAT64 : dtype_worked_in(x->dtype);
    const op there = decimals < 0 ? OP_divide : OP_multiply, back = decimals < 0 ? OP_multiply : OP_divide;
    node *moved_point = shifted(c, there, converted(c, x, wide), digits);
    node *result = converted(c, shifted(c, back, unary(c, OP_round, moved_point), digits), x->dtype);
    node *limit = weak_float(c, 2 / (wide == KN_FLOAT32 ? FLT_EPSILON : DBL_EPSILON));
    return choose(c, binary(c, OP_less, unary(c, OP_abs, moved_point), limit), result, x);
}

static node *rounded(call *c, node *x, int64_t decimals) {
    if (!x || !decimals) return unary(c, OP_round, x);
    if (dtype_is_exact(x->dtype)) return rounded_integers(c, x, decimals);
    if (!dtype_is_complex(x->dtype)) return rounded_reals(c, x, decimals);
    return binary(c, OP_pair, rounded_reals(c, unary(c, OP_real, x), decimals),
                  rounded_reals(c, unary(c, OP_imag, x), decimals));
}

kn_array *kn_round_decimals(kn_scope *scope, kn_array *x, int64_t decimals) {
    BEGIN_CALL(scope, "round");
    return call_result(c, rounded(c, decimals ? call_array(c, x) : call_operand(c, x), decimals));
}
