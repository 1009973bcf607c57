/* Elements of every type on the host, in code that shares nothing with Kiln. */
#include "reference/element.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every 64-bit integer");

/* A float's significant bits, and the exponent of its greatest binade; e4m3 has most of another. */
static const struct {
    int bits, precision, top;
} formats[] = {
    [KN_BOOL] = {8, 0, 0},          [KN_INT8] = {8, 0, 0},          [KN_INT16] = {16, 0, 0},
    [KN_INT32] = {32, 0, 0},        [KN_INT64] = {64, 0, 0},        [KN_UINT8] = {8, 0, 0},
    [KN_UINT16] = {16, 0, 0},       [KN_UINT32] = {32, 0, 0},       [KN_UINT64] = {64, 0, 0},
    [KN_FLOAT16] = {16, 11, 15},    [KN_BFLOAT16] = {16, 8, 127},   [KN_FLOAT32] = {32, 24, 127},
    [KN_FLOAT64] = {64, 53, 1023},  [KN_COMPLEX64] = {64, 24, 127}, [KN_COMPLEX128] = {128, 53, 1023},
    [KN_FLOAT8_E4M3FN] = {8, 4, 7}, [KN_FLOAT8_E5M2] = {8, 3, 15},
};

int bits_of(kn_dtype t) { return formats[t].bits; }

kn_dtype part_type(kn_dtype t) {
    return t == KN_COMPLEX64 ? KN_FLOAT32 : t == KN_COMPLEX128 ? KN_FLOAT64 : t;
}

long double highest_of(kn_dtype t) {
    if (t == KN_BOOL) return 1;
    if (t == KN_FLOAT8_E4M3FN) return 448;
    if (is_integer(t)) return (long double)(UINT64_MAX >> (64 - bits_of(t)) >> is_signed(t));
    return ldexpl(2 - ldexpl(1, 1 - formats[t].precision), formats[t].top);
}

long double lowest_of(kn_dtype t) {
    return is_signed(t) ? -highest_of(t) - 1 : is_exact(t) ? 0 : -highest_of(t);
}

long double spacing_at(kn_dtype t, long double x) {
    const int bottom = 1 - formats[t].top, exponent = x == 0 || !isfinite(x) ? bottom : ilogbl(x);
    return ldexpl(1, (exponent > bottom ? exponent : bottom) + 1 - formats[t].precision);
}

static long double rounded_float(kn_dtype t, long double x) {
    if (t == KN_FLOAT32) return (float)x;
    if (t == KN_FLOAT64) return (double)x;
    const long double beyond = copysignl(t == KN_FLOAT8_E4M3FN ? NAN : INFINITY, x);
    if (!isfinite(x)) return isnan(x) ? x : beyond;
    const long double spacing = spacing_at(t, x), nearest = rintl(x / spacing) * spacing;
    return fabsl(nearest) > highest_of(t) ? beyond : nearest;
}

number rounded_to(kn_dtype t, number x) {
    const long double real = real_of(x);
    if (t == KN_BOOL) return x != 0;
    if (is_complex(t))
        return number_of(rounded_float(part_type(t), real), rounded_float(part_type(t), imaginary_of(x)));
    if (is_real_float(t)) return rounded_float(t, real);
    if (isnan(real) || fabsl(real) < 1) return 0;
    return real < lowest_of(t) ? lowest_of(t) : real > highest_of(t) ? highest_of(t) : truncl(real);
}

number wrapped_to(kn_dtype t, uint64_t bits) {
    const int unused = 64 - bits_of(t);
    if (is_signed(t)) return (long double)((int64_t)(bits << unused) >> unused);
    return (long double)(bits << unused >> unused);
}

uint64_t low_bits(number x) { return real_of(x) < 0 ? (uint64_t)(int64_t)real_of(x) : (uint64_t)real_of(x); }

number cast_to(kn_dtype to, kn_dtype from, number x) {
    return is_integer(to) && is_integer(from) ? wrapped_to(to, low_bits(x)) : rounded_to(to, x);
}

static long double narrow_value(kn_dtype t, uint16_t bits) {
    const int fraction_bits = formats[t].precision - 1, top = formats[t].top;
    const int sign = 1 << (bits_of(t) - 1);
    const int field = (bits & (sign - 1)) >> fraction_bits, fraction = bits & ((1 << fraction_bits) - 1);
    long double size = ldexpl(fraction, 1 - top - fraction_bits);
    if ((bits | sign) == 2 * sign - 1) size = NAN;
    else if (field > 2 * top && t != KN_FLOAT8_E4M3FN) size = fraction ? NAN : INFINITY;
    else if (field) size = ldexpl(fraction + (1 << fraction_bits), field - top - fraction_bits);
    return bits & sign ? -size : size;
}

/* x is a value of the type. */
static uint16_t narrow_bits(kn_dtype t, long double x) {
    const int fraction_bits = formats[t].precision - 1, sign = signbit(x) ? 1 << (bits_of(t) - 1) : 0;
    if (isnan(x)) return (uint16_t)(sign | ((1 << (bits_of(t) - 1)) - 1));
    if (isinf(x)) return (uint16_t)(sign | (2 * formats[t].top + 1) << fraction_bits);
    const int binades_above_subnormals = ilogbl(spacing_at(t, x) / spacing_at(t, 0));
    return (uint16_t)(sign |
                      ((binades_above_subnormals << fraction_bits) + (int)(fabsl(x) / spacing_at(t, x))));
}

number element_get(kn_dtype t, const void *data, int64_t position) {
    if (is_complex(t))
        return number_of(real_of(element_get(part_type(t), data, 2 * position)),
                         real_of(element_get(part_type(t), data, 2 * position + 1)));
    if (t == KN_FLOAT32) return ((const float *)data)[position];
    if (t == KN_FLOAT64) return ((const double *)data)[position];
    if (is_half(t)) return narrow_value(t, ((const uint16_t *)data)[position]);
    if (is_float8(t)) return narrow_value(t, ((const uint8_t *)data)[position]);
    switch (bits_of(t)) {
    case 8: return wrapped_to(t, ((const uint8_t *)data)[position]);
    case 16: return wrapped_to(t, ((const uint16_t *)data)[position]);
    case 32: return wrapped_to(t, ((const uint32_t *)data)[position]);
    default: return wrapped_to(t, ((const uint64_t *)data)[position]);
    }
}

void element_set(kn_dtype t, void *data, int64_t position, number x) {
    x = rounded_to(t, x);
    if (is_complex(t)) {
        element_set(part_type(t), data, 2 * position, real_of(x));
        element_set(part_type(t), data, 2 * position + 1, imaginary_of(x));
    } else if (t == KN_FLOAT32) ((float *)data)[position] = (float)real_of(x);
    else if (t == KN_FLOAT64) ((double *)data)[position] = (double)real_of(x);
    else if (is_half(t)) ((uint16_t *)data)[position] = narrow_bits(t, real_of(x));
    else if (is_float8(t)) ((uint8_t *)data)[position] = (uint8_t)narrow_bits(t, real_of(x));
    else if (bits_of(t) == 8) ((uint8_t *)data)[position] = (uint8_t)low_bits(x);
    else if (bits_of(t) == 16) ((uint16_t *)data)[position] = (uint16_t)low_bits(x);
    else if (bits_of(t) == 32) ((uint32_t *)data)[position] = (uint32_t)low_bits(x);
    else ((uint64_t *)data)[position] = low_bits(x);
}

static bool same_part(long double a, long double b) { return a == b || (isnan(a) && isnan(b)); }

bool same_number(number a, number b) {
    return same_part(real_of(a), real_of(b)) && same_part(imaginary_of(a), imaginary_of(b));
}
