/* The direct conversions of cast_next_type. */
#include "backends/cpu/loops_parts.h"

#include "base/half.h"

#include <math.h>

#define LOOP(From, To, ...)                                            \
    {                                                                  \
        const From *from = in.data;                                    \
        for (To *to = out, *end = to + count; to < end; to += STRIP) { \
            EACH_LANE(lane) {                                          \
                const From a = from[lane];                             \
                to[lane] = (__VA_ARGS__);                              \
            }                                                          \
            from += in.step;                                           \
        }                                                              \
        return;                                                        \
    }

/* An integer type's lowest value, and one more than its highest, are exact as floats. */
#define HIGHEST(To) ((To)(UINT64_MAX >> (64 - 8 * sizeof(To) + ((To)-1 < 1))))
#define LOWEST(To) ((To)~HIGHEST(To))
#define SATURATE(To, From, a)                                \
    ((a) >= 2 * (From)((HIGHEST(To) >> 1) + 1) ? HIGHEST(To) \
     : (a) > (From)LOWEST(To)                  ? (To)(a)     \
     : (a) == (a)                              ? LOWEST(To)  \
                                               : 0)
// clang-format off
#define PLAIN(dtype, To, Unused, From) case dtype: LOOP(From, To, (To)a)
#define SATURATED(dtype, To, Unused, From) case dtype: LOOP(From, To, SATURATE(To, From, a))
// clang-format on

#define FROM(name, From, to_integer)                                               \
    static void from_##name(kn_dtype dtype, void *out, operand in, size_t count) { \
        switch (dtype) {                                                           \
            EACH_INTEGER(to_integer, From)                                         \
            EACH_REAL(PLAIN, From)                                                 \
        case KN_COMPLEX64: LOOP(From, complex64, (complex64){(float)a, 0})         \
        case KN_COMPLEX128: LOOP(From, complex128, (complex128){(double)a, 0})     \
        default: LOOP(From, uint8_t, a != 0)                                       \
        }                                                                          \
    }

FROM(int8, int8_t, PLAIN)
FROM(int16, int16_t, PLAIN)
FROM(int32, int32_t, PLAIN)
FROM(int64, int64_t, PLAIN)
FROM(uint8, uint8_t, PLAIN)
FROM(uint16, uint16_t, PLAIN)
FROM(uint32, uint32_t, PLAIN)
FROM(uint64, uint64_t, PLAIN)
FROM(float32, float, SATURATED)
FROM(float64, double, SATURATED)

static void narrow_to_float32(kn_dtype narrow, void *out, operand in, size_t count) {
    if (narrow == KN_FLOAT8_E4M3FN) LOOP(uint8_t, float, float_from_float8_e4m3fn(a))
    if (narrow == KN_FLOAT8_E5M2) LOOP(uint8_t, float, float_from_float8_e5m2(a))
    if (narrow == KN_BFLOAT16) LOOP(uint16_t, float, float_from_bfloat16(a))
    FOR_THIS_ISA(widen_float16)(out, in, count);
}

static void float32_to_narrow(kn_dtype narrow, void *out, operand in, size_t count) {
    if (narrow == KN_FLOAT8_E4M3FN) LOOP(float, uint8_t, float8_e4m3fn_from_float(a))
    if (narrow == KN_FLOAT8_E5M2) LOOP(float, uint8_t, float8_e5m2_from_float(a))
    if (narrow == KN_BFLOAT16) LOOP(float, uint16_t, bfloat16_from_float(a))
    FOR_THIS_ISA(narrow_to_float16)(out, in, count);
}

/* Rounds to the neighbour whose last bit is odd, after which a second rounding to fewer bits gives what a
 * single one would. */
static float round_to_odd(double x) {
    const float nearest = (float)x;
    uint32_t bits = 0;
    __builtin_memcpy(&bits, &nearest, sizeof bits);
    bits = (bits - (fabs((double)nearest) > fabs(x))) | (nearest != x);
    float odd = 0;
    __builtin_memcpy(&odd, &bits, sizeof odd);
    return odd;
}

static void float64_to_odd_float32(void *out, operand in, size_t count) LOOP(double, float, round_to_odd(a))

    static void from_complex(kn_dtype dtype, void *out, kn_dtype source, operand in, size_t count) {
    if (source == KN_COMPLEX64) {
        if (dtype == KN_BOOL) LOOP(complex64, uint8_t, (a.re != 0) | (a.im != 0))
        if (dtype == KN_FLOAT32) LOOP(complex64, float, a.re)
        LOOP(complex64, complex128, (complex128){a.re, a.im})
    }
    if (dtype == KN_BOOL) LOOP(complex128, uint8_t, (a.re != 0) | (a.im != 0))
    if (dtype == KN_FLOAT64) LOOP(complex128, double, a.re)
    LOOP(complex128, complex64, (complex64){(float)a.re, (float)a.im})
}

static bool is_bfloat16_tie(float x) {
    uint32_t bits = 0;
    __builtin_memcpy(&bits, &x, sizeof bits);
    return (bits & 0xffff) == 0x8000;
}

/* Rounding to float32 first matters only if that makes a tie, which is then broken towards the integer. */
#define WIDE_INTEGER(name, From)                                                                          \
    static uint16_t bfloat16_from_##name(From a) {                                                        \
        const float nearest = (float)a;                                                                   \
        const From tie = is_bfloat16_tie(nearest) ? (From)nearest : a;                                    \
        return bfloat16_from_float(nearest + fabsf(nearest) * 0x1p-16f * (float)((a > tie) - (a < tie))); \
    }

WIDE_INTEGER(int32, int32_t)
WIDE_INTEGER(int64, int64_t)
WIDE_INTEGER(uint32, uint32_t)
WIDE_INTEGER(uint64, uint64_t)

static void integer_to_bfloat16(kn_dtype source, void *out, operand in, size_t count) {
    if (source == KN_INT32) LOOP(int32_t, uint16_t, bfloat16_from_int32(a))
    if (source == KN_INT64) LOOP(int64_t, uint16_t, bfloat16_from_int64(a))
    if (source == KN_UINT32) LOOP(uint32_t, uint16_t, bfloat16_from_uint32(a))
    LOOP(uint64_t, uint16_t, bfloat16_from_uint64(a))
}

void FOR_THIS_ISA(cast)(kn_dtype to, void *out, kn_dtype from, operand in, size_t count) {
    static void (*const from_plain[DTYPE_LIMIT])(kn_dtype, void *, operand, size_t) = {
        [KN_BOOL] = from_uint8,      [KN_INT8] = from_int8,      [KN_INT16] = from_int16,
        [KN_INT32] = from_int32,     [KN_INT64] = from_int64,    [KN_UINT8] = from_uint8,
        [KN_UINT16] = from_uint16,   [KN_UINT32] = from_uint32,  [KN_UINT64] = from_uint64,
        [KN_FLOAT32] = from_float32, [KN_FLOAT64] = from_float64};
    if (from == KN_FLOAT64 && dtype_is_narrow(to)) {
        for (size_t done = 0; done < count; done += STRIP) {
            float odd[STRIP];
            float64_to_odd_float32(odd, (operand){(const double *)in.data + done / STRIP * in.step, 0}, 1);
            float32_to_narrow(to, (char *)out + done * (size_t)dtype_bytes(to), (operand){odd, 0}, 1);
        }
    } else if (to == KN_BFLOAT16 && dtype_is_exact(from)) integer_to_bfloat16(from, out, in, count);
    else if (dtype_is_narrow(to)) float32_to_narrow(to, out, in, count);
    else if (dtype_is_narrow(from)) narrow_to_float32(from, out, in, count);
    else if (dtype_is_complex(from)) from_complex(to, out, from, in, count);
    else from_plain[from](to, out, in, count);
}
