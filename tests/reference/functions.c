/* The elementwise functions and their type rules, one element at a time and without any of Kiln's code. */
#include "reference/functions.h"

#include "reference/special.h"

#include <complex.h>
#include <math.h>
#include <string.h>

typedef enum typing { KEEPS, NUMERIC, FLOATING, RATIO, PREDICATE, LOGICAL, PART } typing;
enum { BOOLS = 1, INTEGERS = 2, REALS = 4, COMPLEXES = 8, BITS = 3, ORDERED = 7, NUMBERS = 14, ANY = 15 };

static const struct {
    const char *name;
    int arity;
    typing typing;
    int takes;
    /* For those that the C library or special.h has. */
    long double (*of_real)(long double);
    number (*of_complex)(number);
} functions[FUNCTION_COUNT] = {
    [ABS] = {"abs", 1, PART, ANY, NULL, NULL},
    [ACOS] = {"acos", 1, FLOATING, ANY, acosl, cacosl},
    [ACOSH] = {"acosh", 1, FLOATING, ANY, acoshl, cacoshl},
    [ADD] = {"add", 2, KEEPS, ANY, NULL, NULL},
    [ASIN] = {"asin", 1, FLOATING, ANY, asinl, casinl},
    [ASINH] = {"asinh", 1, FLOATING, ANY, asinhl, casinhl},
    [ATAN] = {"atan", 1, FLOATING, ANY, atanl, catanl},
    [ATAN2] = {"atan2", 2, FLOATING, ORDERED, NULL, NULL},
    [ATANH] = {"atanh", 1, FLOATING, ANY, atanhl, catanhl},
    [BITWISE_AND] = {"bitwise_and", 2, KEEPS, BITS, NULL, NULL},
    [BITWISE_INVERT] = {"bitwise_invert", 1, KEEPS, BITS, NULL, NULL},
    [BITWISE_LEFT_SHIFT] = {"bitwise_left_shift", 2, NUMERIC, BITS, NULL, NULL},
    [BITWISE_OR] = {"bitwise_or", 2, KEEPS, BITS, NULL, NULL},
    [BITWISE_RIGHT_SHIFT] = {"bitwise_right_shift", 2, NUMERIC, BITS, NULL, NULL},
    [BITWISE_XOR] = {"bitwise_xor", 2, KEEPS, BITS, NULL, NULL},
    [CEIL] = {"ceil", 1, KEEPS, ORDERED, NULL, NULL},
    [CONJ] = {"conj", 1, NUMERIC, ANY, NULL, NULL},
    [COPYSIGN] = {"copysign", 2, FLOATING, ORDERED, NULL, NULL},
    [COS] = {"cos", 1, FLOATING, ANY, cosl, ccosl},
    [COSH] = {"cosh", 1, FLOATING, ANY, coshl, ccoshl},
    [DIGAMMA] = {"digamma", 1, FLOATING, ORDERED, digamma, NULL},
    [DIVIDE] = {"divide", 2, RATIO, ANY, NULL, NULL},
    [EQUAL] = {"equal", 2, PREDICATE, ANY, NULL, NULL},
    [ERF] = {"erf", 1, FLOATING, ORDERED, erfl, NULL},
    [ERFC] = {"erfc", 1, FLOATING, ORDERED, erfcl, NULL},
    [ERFINV] = {"erfinv", 1, FLOATING, ORDERED, inverse_erf, NULL},
    [EXP] = {"exp", 1, FLOATING, ANY, expl, cexpl},
    [EXPIT] = {"expit", 1, FLOATING, ORDERED, logistic, NULL},
    [EXPM1] = {"expm1", 1, FLOATING, ANY, expm1l, NULL},
    [FLOOR] = {"floor", 1, KEEPS, ORDERED, NULL, NULL},
    [FLOOR_DIVIDE] = {"floor_divide", 2, NUMERIC, ORDERED, NULL, NULL},
    [GREATER] = {"greater", 2, PREDICATE, ORDERED, NULL, NULL},
    [GREATER_EQUAL] = {"greater_equal", 2, PREDICATE, ORDERED, NULL, NULL},
    [HYPOT] = {"hypot", 2, FLOATING, ORDERED, NULL, NULL},
    [I0] = {"i0", 1, FLOATING, ORDERED, bessel_i0, NULL},
    [IMAG] = {"imag", 1, PART, ANY, NULL, NULL},
    [ISFINITE] = {"isfinite", 1, PREDICATE, ANY, NULL, NULL},
    [ISINF] = {"isinf", 1, PREDICATE, ANY, NULL, NULL},
    [ISNAN] = {"isnan", 1, PREDICATE, ANY, NULL, NULL},
    [J0] = {"j0", 1, FLOATING, ORDERED, j0l, NULL},
    [LESS] = {"less", 2, PREDICATE, ORDERED, NULL, NULL},
    [LESS_EQUAL] = {"less_equal", 2, PREDICATE, ORDERED, NULL, NULL},
    [LGAMMA] = {"lgamma", 1, FLOATING, ORDERED, lgammal, NULL},
    [LOG] = {"log", 1, FLOATING, ANY, logl, clogl},
    [LOG10] = {"log10", 1, FLOATING, ANY, log10l, NULL},
    [LOG1P] = {"log1p", 1, FLOATING, ANY, log1pl, NULL},
    [LOG2] = {"log2", 1, FLOATING, ANY, log2l, NULL},
    [LOGADDEXP] = {"logaddexp", 2, FLOATING, ORDERED, NULL, NULL},
    [LOGICAL_AND] = {"logical_and", 2, LOGICAL, ANY, NULL, NULL},
    [LOGICAL_NOT] = {"logical_not", 1, LOGICAL, ANY, NULL, NULL},
    [LOGICAL_OR] = {"logical_or", 2, LOGICAL, ANY, NULL, NULL},
    [LOGICAL_XOR] = {"logical_xor", 2, LOGICAL, ANY, NULL, NULL},
    [MAXIMUM] = {"maximum", 2, KEEPS, ORDERED, NULL, NULL},
    [MINIMUM] = {"minimum", 2, KEEPS, ORDERED, NULL, NULL},
    [MULTIPLY] = {"multiply", 2, KEEPS, ANY, NULL, NULL},
    [NDTR] = {"ndtr", 1, FLOATING, ORDERED, NULL, NULL},
    [NDTRI] = {"ndtri", 1, FLOATING, ORDERED, NULL, NULL},
    [NEGATIVE] = {"negative", 1, KEEPS, NUMBERS, NULL, NULL},
    [NEXTAFTER] = {"nextafter", 2, FLOATING, ORDERED, NULL, NULL},
    [NOT_EQUAL] = {"not_equal", 2, PREDICATE, ANY, NULL, NULL},
    [POSITIVE] = {"positive", 1, KEEPS, NUMBERS, NULL, NULL},
    [POW] = {"pow", 2, NUMERIC, ANY, NULL, NULL},
    [REAL] = {"real", 1, PART, ANY, NULL, NULL},
    [RECIPROCAL] = {"reciprocal", 1, RATIO, ANY, NULL, NULL},
    [REMAINDER] = {"remainder", 2, NUMERIC, ORDERED, NULL, NULL},
    [ROUND] = {"round", 1, KEEPS, ANY, NULL, NULL},
    [SIGN] = {"sign", 1, KEEPS, NUMBERS, NULL, NULL},
    [SIGNBIT] = {"signbit", 1, PREDICATE, ORDERED, NULL, NULL},
    [SIN] = {"sin", 1, FLOATING, ANY, sinl, csinl},
    [SINH] = {"sinh", 1, FLOATING, ANY, sinhl, csinhl},
    [SQRT] = {"sqrt", 1, FLOATING, ANY, NULL, csqrtl},
    [SQUARE] = {"square", 1, NUMERIC, ANY, NULL, NULL},
    [SUBTRACT] = {"subtract", 2, KEEPS, NUMBERS, NULL, NULL},
    [TAN] = {"tan", 1, FLOATING, ANY, tanl, ctanl},
    [TANH] = {"tanh", 1, FLOATING, ANY, tanhl, ctanhl},
    [TRUNC] = {"trunc", 1, KEEPS, ORDERED, NULL, NULL},
};

const char *function_name(function f) { return functions[f].name; }
int function_arity(function f) { return functions[f].arity; }

kn_dtype promoted(kn_dtype a, kn_dtype b) {
    /* NumPy's letters for the types, and E for bfloat16. */
    static const char letters[] = "?bhilBHILeEfdFD";
    // clang-format off
    static const char *const table[] = {
        "?bhilBHILeEfdFD",
        "bbhilhildeEfdFD",
        "hhhilhildfffdFD",
        "iiiiliildddddDD",
        "lllllllldddddDD",
        "BhhilBHILeEfdFD",
        "HiiilHHILfffdFD",
        "IllllIIILddddDD",
        "LddddLLLLddddDD",
        "eefddefddeffdFD",
        "EEfddEfddfEfdFD",
        "fffddffddfffdFD",
        "dddddddddddddDD",
        "FFFDDFFDDFFFDFD",
        "DDDDDDDDDDDDDDD"};
    // clang-format on
    return (kn_dtype)(KN_BOOL + (strchr(letters, table[a - KN_BOOL][b - KN_BOOL]) - letters));
}

kn_dtype operand_type(function f, kn_dtype t) {
    const int kind = t == KN_BOOL ? BOOLS : is_integer(t) ? INTEGERS : is_complex(t) ? COMPLEXES : REALS;
    if (!(functions[f].takes & kind)) return KN_DEFAULT_DTYPE;
    switch (functions[f].typing) {
    case NUMERIC: return t == KN_BOOL ? KN_INT8 : t;
    case FLOATING: return is_exact(t) ? promoted(t, KN_FLOAT16) : t;
    case RATIO: return is_exact(t) ? KN_FLOAT64 : t;
    case LOGICAL: return KN_BOOL;
    default: return t;
    }
}

kn_dtype result_type(function f, kn_dtype operands) {
    const typing rule = functions[f].typing;
    return rule == PREDICATE || rule == LOGICAL ? KN_BOOL : rule == PART ? part_type(operands) : operands;
}

bool function_is_exact(function f, kn_dtype operands) {
    if (is_exact(operands)) return true;
    if (f == ABS || f == DIVIDE || f == RECIPROCAL || f == SIGN || f == SQRT) return !is_complex(operands);
    if (f == COPYSIGN || f == NEXTAFTER) return true;
    return functions[f].typing != FLOATING && f != POW && f != FLOOR_DIVIDE;
}

static bool truth_value(function f, number a, number b) {
    const long double x = real_of(a), y = real_of(b);
    switch (f) {
    case EQUAL: return a == b;
    case NOT_EQUAL: return a != b;
    case GREATER: return x > y;
    case GREATER_EQUAL: return x >= y;
    case LESS: return x < y;
    case LESS_EQUAL: return x <= y;
    case ISFINITE: return isfinite(x) && isfinite(imaginary_of(a));
    case ISINF: return isinf(x) || isinf(imaginary_of(a));
    case ISNAN: return isnan(x) || isnan(imaginary_of(a));
    case SIGNBIT: return signbit(x);
    case LOGICAL_AND: return x != 0 && y != 0;
    case LOGICAL_OR: return x != 0 || y != 0;
    case LOGICAL_XOR: return (x != 0) != (y != 0);
    default: return x == 0;
    }
}

static __int128 integer_power(__int128 base, __int128 exponent) {
    if (exponent < 0) return 1; /* Kiln refuses it, so kiln_apply passes 0 instead */
    uint64_t power = 1;
    for (int bit = 63; bit >= 0; bit--) power *= power * (exponent >> bit & 1 ? (uint64_t)base : 1);
    return power;
}

static __int128 floored_quotient(__int128 a, __int128 b) {
    if (b < 0) return floored_quotient(-a, -b);
    return b == 0 ? 0 : (a >= 0 ? a : a - b + 1) / b;
}

/* Right modulo 2^64. */
static __int128 integer_value(function f, kn_dtype t, __int128 a, __int128 b) {
    const bool shifts_all_out = b < 0 || b >= bits_of(t);
    switch (f) {
    case ABS: return a < 0 ? -a : a;
    case ADD: return a + b;
    case BITWISE_AND: return a & b;
    case BITWISE_INVERT: return t == KN_BOOL ? !a : ~a;
    case BITWISE_LEFT_SHIFT: return shifts_all_out ? 0 : (uint64_t)a << b;
    case BITWISE_OR: return a | b;
    case BITWISE_RIGHT_SHIFT: return a >> (shifts_all_out ? 127 : b);
    case BITWISE_XOR: return a ^ b;
    case FLOOR_DIVIDE: return floored_quotient(a, b);
    case IMAG: return 0;
    case MAXIMUM: return a > b ? a : b;
    case MINIMUM: return a < b ? a : b;
    case MULTIPLY: return (uint64_t)((uint64_t)a * (uint64_t)b);
    case NEGATIVE: return -a;
    case POW: return integer_power(a, b);
    case REMAINDER: return b == 0 ? 0 : a - b * floored_quotient(a, b);
    case SIGN: return (a > 0) - (a < 0);
    case SQUARE: return (uint64_t)((uint64_t)a * (uint64_t)a);
    case SUBTRACT: return a - b;
    default: return a;
    }
}

static long double next_after(kn_dtype t, long double a, long double b) {
    if (isnan(a) || isnan(b)) return NAN;
    if (a == b) return b;
    if (isinf(a)) return copysignl(highest_of(t), a);
    const long double gap = spacing_at(t, nextafterl(a, b)), next = b > a ? a + gap : a - gap;
    return next == 0 ? copysignl(0, a) : next;
}

static double floored_remainder(double a, double b) {
    const double rest = fmod(a, b);
    return rest == 0 ? copysign(0, b) : signbit(rest) != signbit(b) ? rest + b : rest;
}

static long double floored_ratio(long double a, long double b) {
    if (a == 0 || b == 0 || !isfinite(a) || !isfinite(b)) return a / b;
    const long double rest = fmodl(a, b), towards_zero = fabsl(rintl((a - rest) / b));
    return (a < 0) == (b < 0) ? towards_zero : -(towards_zero + (rest != 0));
}

/* By bisection, with erf near the middle, where erfc would cancel. */
static long double normal_quantile(long double p) {
    if (p > 0.5) return -normal_quantile(1 - p);
    if (!(p > 0) || p == 0.5) return p == 0 ? -INFINITY : p == 0.5 ? 0 : NAN;
    long double low = 0, high = 32;
    for (int i = 0; i < 128; i++) {
        const long double t = (low + high) / 2;
        *((p < 0.25 ? erfcl(t) > 2 * p : erfl(t) < 1 - 2 * p) ? &low : &high) = t;
    }
    return -M_SQRT2l * low;
}

/* Arithmetic is in double, since a long double would round twice. For narrower types that does no harm. */
static long double real_value(function f, kn_dtype t, double a, double b) {
    switch (f) {
    case ABS: return fabs(a);
    case ADD: return a + b;
    case ATAN2: return atan2l(a, b);
    case CEIL: return ceil(a);
    case COPYSIGN: return copysign(a, b);
    case DIVIDE: return a / b;
    case FLOOR: return floor(a);
    case FLOOR_DIVIDE: return floored_ratio(a, b);
    case HYPOT: return hypotl(a, b);
    case IMAG: return 0;
    case LOGADDEXP: return a == b ? a + M_LN2l : fmaxl(a, b) + log1pl(expl(-fabsl((long double)a - b)));
    case MAXIMUM: return isnan(a) || isnan(b) ? NAN : fmax(a, b);
    case MINIMUM: return isnan(a) || isnan(b) ? NAN : fmin(a, b);
    case MULTIPLY: return a * b;
    case NDTR: return erfcl(-a * M_SQRT1_2l) / 2;
    case NDTRI: return normal_quantile(a);
    case NEGATIVE: return -a;
    case NEXTAFTER: return next_after(t, a, b);
    case POW: return isinf(a) ? pow(a, b) : powl(a, b); /* glibc's powl(-inf, -2^63) is wrong */
    case RECIPROCAL: return 1 / a;
    case REMAINDER: return floored_remainder(a, b);
    case ROUND: return rint(a);
    case SIGN: return a > 0 ? 1 : a < 0 ? -1 : a;
    case SQRT: return sqrt(a);
    case SQUARE: return a * a;
    case SUBTRACT: return a - b;
    case TRUNC: return trunc(a);
    default: return functions[f].of_real ? functions[f].of_real(a) : a;
    }
}

static long double on_parts(function f, kn_dtype t, long double a, long double b) {
    return real_of(function_value(f, part_type(t), a, b));
}

static number complex_value(function f, kn_dtype t, number a, number b) {
    const long double x = real_of(a), y = imaginary_of(a), u = real_of(b), v = imaginary_of(b);
    switch (f) {
    case ABS: return hypotl(x, y);
    case ADD:
    case NEGATIVE:
    case POSITIVE:
    case ROUND:
    case SUBTRACT: return number_of(on_parts(f, t, x, u), on_parts(f, t, y, v));
    case CONJ: return number_of(x, -y);
    case DIVIDE: return a / b;
    case EXPM1: return number_of(expm1l(x) * cosl(y) - 2 * powl(sinl(y / 2), 2), expl(x) * sinl(y));
    case IMAG: return y;
    case LOG10: return clogl(a) / M_LN10l;
    case LOG1P:
        return number_of(x < -0.5 ? logl(hypotl(1 + x, y)) : log1pl(x * (2 + x) + y * y) / 2,
                         atan2l(y, 1 + x));
    case LOG2: return clogl(a) / M_LN2l;
    case MULTIPLY: /* the schoolbook product, with each step rounded, as in NumPy */
        return number_of(on_parts(SUBTRACT, t, on_parts(f, t, x, u), on_parts(f, t, y, v)),
                         on_parts(ADD, t, on_parts(f, t, x, v), on_parts(f, t, y, u)));
    case POW: return cpowl(a, b);
    case REAL: return x;
    case RECIPROCAL: return 1 / a;
    case SIGN: return a == 0 ? 0 : a / hypotl(x, y);
    case SQUARE: return complex_value(MULTIPLY, t, a, a);
    default: return functions[f].of_complex(a);
    }
}

static __int128 integer_of(number x) {
    return real_of(x) < 0 ? (__int128)(int64_t)low_bits(x) : (__int128)low_bits(x);
}

number function_value(function f, kn_dtype operands, number a, number b) {
    const kn_dtype t = result_type(f, operands);
    if (functions[f].typing == PREDICATE || functions[f].typing == LOGICAL) return truth_value(f, a, b);
    if (is_complex(operands)) return rounded_to(t, complex_value(f, operands, a, b));
    if (!is_exact(t)) {
        const long double value = real_value(f, t, (double)real_of(a), (double)real_of(b));
        return rounded_to(t, is_half(t) ? (float)value : value);
    }
    const uint64_t bits = (uint64_t)integer_value(f, t, integer_of(a), integer_of(b));
    return t == KN_BOOL ? bits != 0 : wrapped_to(t, bits);
}
