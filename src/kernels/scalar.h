/* Integer and real functions that the C library lacks, in the C that the CPU, CUDA and OpenCL all compile.
 *
 * This text is also compiled at run time, so it includes nothing. Its includer defines KN_FUNCTION (a
 * function's qualifiers), KN_HAS_FLOAT64, IS_FINITE, the stdint types and the C library's double functions.
 */
#ifndef KILN_KERNELS_SCALAR_H
#define KILN_KERNELS_SCALAR_H

#ifndef integer_quotient
#define integer_quotient(a, b) ((a) / (b))
#define integer_rest(a, b) ((a) % (b))
#endif

/* Modulo 2^64, so the low bits are right for narrower and for signed types too. */
KN_FUNCTION uint64_t integer_pow(uint64_t base, uint64_t exponent) {
    uint64_t power = 1;
    for (; exponent != 0; exponent >>= 1) {
        if (exponent & 1) power *= base;
        base *= base;
    }
    return power;
}

/* On the bits of a float of 1 or 2 bytes. A greater magnitude than top_bits is a NaN. */
KN_FUNCTION uint16_t narrow_nextafter(uint16_t a, uint16_t b, int bytes, uint16_t top_bits) {
    int sign = 1 << (8 * bytes - 1), a_size = a & (sign - 1), b_size = b & (sign - 1);
    if (a_size > top_bits) return a;
    if (b_size > top_bits || a == b || (a_size | b_size) == 0) return b;
    if (a_size == 0) return (uint16_t)((b & sign) | 1);
    int toward_zero = ((a ^ b) & sign) != 0 || b_size < a_size;
    return (uint16_t)(toward_zero ? a - 1 : a + 1);
}

/* The exponent is frexp's, except that zeros, infinities and NaN have some exponent other than 0. Unlike the
 * C library's functions, these vectorise. ldexp multiplies by two powers, so it reaches twice the type's
 * range. */
#define DEFINE_EXPONENTS(T, Bits, fraction_bits, bias, least_normal)                        \
    typedef union {                                                                         \
        T value;                                                                            \
        Bits bits;                                                                          \
    } bits_of_##T;                                                                          \
    KN_FUNCTION T real_exponent_##T(T a) {                                                  \
        const int is_subnormal = (a < (least_normal)) & (a > -(least_normal));              \
        bits_of_##T normal;                                                                 \
        normal.value = a * (is_subnormal ? (T)0x1p60f : 1);                                 \
        const int32_t field = (int32_t)(normal.bits >> (fraction_bits)) & (2 * (bias) + 1); \
        return (T)(field - (bias) + 1) - (is_subnormal ? (T)60 : 0);                        \
    }                                                                                       \
    KN_FUNCTION T real_fraction_##T(T a) {                                                  \
        const int is_subnormal = (a < (least_normal)) & (a > -(least_normal));              \
        bits_of_##T normal;                                                                 \
        normal.value = a * (is_subnormal ? (T)0x1p60f : 1);                                 \
        normal.bits &= ~((Bits)(2 * (bias) + 1) << (fraction_bits));                        \
        normal.bits |= (Bits)((bias)-1) << (fraction_bits);                                 \
        return (a != 0) & IS_FINITE(a) ? normal.value : a;                                  \
    }                                                                                       \
    KN_FUNCTION T real_ldexp_##T(T a, T exponent) {                                         \
        const T most = 2 * ((bias)-1), below = exponent < most ? exponent : most;           \
        const int32_t whole = (int32_t)(below > -most ? below : -most), part = whole / 2;   \
        bits_of_##T first, second;                                                          \
        first.bits = (Bits)(part + (bias)) << (fraction_bits);                              \
        second.bits = (Bits)(whole - part + (bias)) << (fraction_bits);                     \
        return a * first.value * second.value;                                              \
    }

DEFINE_EXPONENTS(float, uint32_t, 23, 127, 0x1p-126f)

#if KN_HAS_FLOAT64

DEFINE_EXPONENTS(double, uint64_t, 52, 1023, 0x1p-1022)

/* Then floor(a / b) is exact, or one too high where the division rounds up to an integer. What it leaves of a
 * tells which, at a tenth of the cost of fmod. */
KN_FUNCTION int real_quotient_is_small(double a, double b) { return fabs(a / b) < 0x1p52 && IS_FINITE(b); }

KN_FUNCTION double real_floor_divide(double a, double b) {
    if (real_quotient_is_small(a, b)) {
        double whole = floor(a / b), left = fma(-whole, b, a);
        return left != 0 && (left < 0) != (b < 0) ? whole - 1 : whole;
    }
    if (a == 0 || b == 0 || !IS_FINITE(a) || !IS_FINITE(b)) return a / b;
    double rest = fmod(a, b);
    double quotient = (a - rest) / b;
    if (rest != 0 && (rest < 0) != (b < 0)) quotient -= 1;
    double below = floor(quotient); /* the quotient is an integer but for rounding */
    return quotient - below > 0.5 ? below + 1 : below;
}

/* Takes the sign of b, as in Python. */
KN_FUNCTION double real_remainder(double a, double b) {
    double rest = real_quotient_is_small(a, b) ? fma(-floor(a / b), b, a) : fmod(a, b);
    if (rest == 0) return copysign(0.0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

KN_FUNCTION double real_logaddexp(double a, double b) {
    double gap = a == b ? 0.0 : fabs(a - b); /* equal infinities have no difference */
    return (a > b ? a : b) + log1p(exp(-gap));
}

#endif
#endif
