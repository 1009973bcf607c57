/* Operators. Between two integer numbers they follow Python, where an array's arithmetic would wrap 2**70 to
 * 0 and refuse 10**-3. */
#include "formula/function.h"

/* Holds any int64 or uint64. */
__extension__ typedef __int128 wide;

static bool read_integer(value v, wide *out) {
    if (!value_is_number(v) || !value_is_integer(v)) return false;
    uint64_t bits = 0;
    kn_to_host(v.array, &bits, sizeof bits);
    *out = kn_array_dtype(v.array) == KN_UINT64 ? (wide)bits : (wide)(int64_t)bits;
    return true;
}

static bool fits(wide x) { return x >= INT64_MIN && x <= UINT64_MAX; }

static value integer_result(formula *f, wide x) {
    if (!fits(x))
        return formula_fail(f, f->at, KN_ERROR_OVERFLOW,
                            "the result does not fit in 64 bits; write an operand as a float");
    return formula_result(f, x < 0 ? kn_int(f->scope, (int64_t)x) : kn_uint(f->scope, (uint64_t)x));
}

/* Both are exact if the result fits, and otherwise give something that does not. */
static wide product(wide a, wide b) {
    const wide too_large = (wide)1 << 64;
    const wide size_a = a < 0 ? -a : a, size_b = b < 0 ? -b : b;
    return size_b && size_a > too_large / size_b ? too_large : a * b;
}

static wide power(wide base, wide exponent) {
    wide result = 1;
    for (; exponent; exponent /= 2, base = product(base, base))
        if (exponent % 2) result = product(result, base);
    return result;
}

value formula_unary(formula *f, const char *function_name, value x) {
    wide integer = 0;
    if (strcmp(function_name, "negative") == 0 && read_integer(x, &integer))
        return integer_result(f, -integer);
    return formula_call(f, span_of(function_name), 1, &x);
}

value formula_binary(formula *f, const char *function_name, value a, value b) {
    const span name = span_of(function_name);
    wide left = 0, right = 0;
    if (read_integer(a, &left) && read_integer(b, &right)) {
        if (span_is(name, "add")) return integer_result(f, left + right);
        if (span_is(name, "subtract")) return integer_result(f, left - right);
        if (span_is(name, "multiply")) return integer_result(f, product(left, right));
        if (span_is(name, "bitwise_left_shift") && right >= 0)
            return integer_result(f, product(left, power(2, right)));
        if (span_is(name, "pow") && right >= 0) return integer_result(f, power(left, right));
        if (span_is(name, "pow")) a = formula_result(f, kn_float(f->scope, (double)left));
    }
    return formula_call(f, name, 2, (value[]){a, b});
}
