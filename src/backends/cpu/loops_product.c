/* Matrix products in float32 and float64. A slab of the right factor is packed into panels, which the second
 * cache holds. Six rows of the left factor then run down each panel, with their sums in registers. */
#include "backends/cpu/loops_parts.h"

#ifdef HAS_FUSED_VECTORS
#include "base/dtype.h"
#include "base/portable.h"
#include "base/util.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#define UNROLL_DEPTH _Pragma("GCC unroll 1") /* or else some sums are spilled */
#else
#include <immintrin.h>
#define UNROLL_DEPTH _Pragma("GCC unroll 4")
#endif

enum {
    CACHE_LINE = 64,
    STRIP_ROWS = 6,
    SHORT_STRIP_ROWS = 4, /* for the last rows */
    LONGEST_DEPTH_BYTES = 2048,
    PACKED_PITCH_BYTES =
        LONGEST_DEPTH_BYTES + CACHE_LINE, /* so that rows fall in different sets of a cache */
    WIDEST_SLAB = 4096,
    PACKED_ROWS = 48, /* of the left factor at a time, where it cannot be read as it lies */
    ROWS_AHEAD = 12,  /* of a factor that is being packed */

    /* With few rows nothing is packed, and the sums lie in the first cache. */
    FEW_ROWS_WIDTH = 4096 + 32,
    FEW_ROWS_DEPTH = 1 << 14,
    LINES_AT_ONCE = 8
};

#if defined(__aarch64__)
/* The sums take 24 of the 32 registers. NEON's operations go by the names of AVX's. */
enum { VECTOR_BYTES = 16, PANEL_VECTORS = 4, SLAB_BYTES = 256 << 10 };
#define OF_VECTORS(name) neon_##name
#define OF_HALF_VECTORS(name) neon_##name
typedef uint16x4_t half_vector;
typedef uint8x8_t quarter_vector;

#define neon_set1_ps vdupq_n_f32
#define neon_set1_pd vdupq_n_f64
#define neon_storeu_ps vst1q_f32
#define neon_storeu_pd vst1q_f64
#define neon_fmadd_ps(a, b, c) vfmaq_f32(c, b, a)
#define neon_fmadd_pd(a, b, c) vfmaq_f64(c, b, a)
#define neon_cvtph_ps(x) vcvt_f32_f16(vreinterpret_f16_u16(x))
#define neon_cvtepi32_ps vcvtq_f32_s32
#define neon_slli_epi32 vshlq_n_u32
#define neon_cvtepu16_epi32 vmovl_u16
#define neon_cvtepi8_epi16(x) vget_low_s16(vmovl_s8(vreinterpret_s8_u8(x)))
#define neon_cvtepi8_epi32(x) vmovl_s16(neon_cvtepi8_epi16(x))
#define neon_cvtepu8_epi32(x) vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(vmovl_u8(x))))

#define ZIP(a, b, half, lanes, type, width) ((half) ? vzip2q_f##width(a, b) : vzip1q_f##width(a, b))
#elif defined(__AVX512F__)
enum { VECTOR_BYTES = 64, PANEL_VECTORS = 4, SLAB_BYTES = 512 << 10 };
#define OF_VECTORS(name) _mm512_##name
#define OF_HALF_VECTORS(name) _mm256_##name
typedef __m256i half_vector;
typedef __m128i quarter_vector;

/* Alternate elements of a and b, from their first halves or their second. */
#define ZIP(a, b, half, lanes, type, width)                                    \
    ({                                                                         \
        int##width##_t from[lanes];                                            \
        for (int lane = 0; lane < (lanes); lane++)                             \
            from[lane] = lane / 2 + lane % 2 * (lanes) + (half) * (lanes) / 2; \
        _mm512_permutex2var_##type(a, _mm512_loadu_si512(from), b);            \
    })
#else
enum { VECTOR_BYTES = 32, PANEL_VECTORS = 2, SLAB_BYTES = 256 << 10 };
#define OF_VECTORS(name) _mm256_##name
#define OF_HALF_VECTORS(name) _mm_##name
typedef __m128i half_vector;
typedef __m128i quarter_vector;

#define ZIP(a, b, half, lanes, type, width)                                                                \
    ((half) ? _mm256_permute2f128_##type(_mm256_unpacklo_##type(a, b), _mm256_unpackhi_##type(a, b), 0x31) \
            : _mm256_permute2f128_##type(_mm256_unpacklo_##type(a, b), _mm256_unpackhi_##type(a, b), 0x20))
#endif

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));

typedef uint16_t halves __attribute__((vector_size(VECTOR_BYTES / 2)));

/* By way of float16, whose upper byte an e5m2 is. An e4m3 goes one bit lower, where it has 1/256 of its
 * value; its NaN, which has every bit, carries into the one left free. Without a branch, both share one
 * loop's code. */
KN_INLINED floats widened_float8(quarter_vector bytes, kn_dtype dtype) {
    const int is_e4m3 = KN_FLOAT8_E5M2 - dtype;
    const uint16_t free_bit = (uint16_t)(is_e4m3 << 14);
    const halves placed =
        (halves)OF_HALF_VECTORS(cvtepi8_epi16)(bytes) * (uint16_t)(256 >> is_e4m3) & (uint16_t)~free_bit;
    return OF_VECTORS(cvtph_ps)((half_vector)(placed | ((placed + 0x80) & free_bit))) *
           (float)(1 << 8 * is_e4m3);
}

KN_INLINED floats loaded_float32(const char *from, kn_dtype dtype) {
    floats whole;
    half_vector half;
    quarter_vector quarter = {0};
    if (dtype == KN_FLOAT32) return memcpy(&whole, from, sizeof whole), whole;
    if (dtype_is_half(dtype)) {
        memcpy(&half, from, sizeof half);
        return dtype == KN_FLOAT16 ? (floats)OF_VECTORS(cvtph_ps)(half)
                                   : (floats)OF_VECTORS(slli_epi32)(OF_VECTORS(cvtepu16_epi32)(half), 16);
    }
    memcpy(&quarter, from, VECTOR_BYTES / 4);
    if (dtype_is_float8(dtype)) return widened_float8(quarter, dtype);
    return OF_VECTORS(cvtepi32_ps)(dtype == KN_INT8 ? OF_VECTORS(cvtepi8_epi32)(quarter)
                                                    : OF_VECTORS(cvtepu8_epi32)(quarter));
}

KN_INLINED doubles loaded_float64(const char *from, kn_dtype dtype) {
    (void)dtype;
    doubles whole;
    return memcpy(&whole, from, sizeof whole), whole;
}

static product_factor part_of(product_factor x, int64_t row, int64_t column) {
    x.first += (x.is_transposed ? column * x.leading + row : row * x.leading + column) * dtype_bytes(x.dtype);
    return x;
}

/* Calls an inlined function with the type of a factor, and its size, as constants. */
#define FOR_TYPE_OF(x, function, ...)                                \
    switch (REAL_DTYPE == KN_FLOAT32 ? (x).dtype : REAL_DTYPE) {     \
    case KN_FLOAT16: function(KN_FLOAT16, 2, __VA_ARGS__); break;    \
    case KN_BFLOAT16: function(KN_BFLOAT16, 2, __VA_ARGS__); break;  \
    case KN_FLOAT8_E4M3FN:                                           \
    case KN_FLOAT8_E5M2: function((x).dtype, 1, __VA_ARGS__); break; \
    case KN_INT8: function(KN_INT8, 1, __VA_ARGS__); break;          \
    case KN_UINT8: function(KN_UINT8, 1, __VA_ARGS__); break;        \
    default: function(REAL_DTYPE, sizeof(REAL), __VA_ARGS__);        \
    }

#define REAL float
#define REALS floats
#define REAL_DTYPE KN_FLOAT32
#define OF_REALS(name) OF_VECTORS(name##_ps)
#define ZIP_REALS(a, b, half) ZIP(a, b, half, VECTOR_BYTES / 4, ps, 32)
#define FOR_THIS_REAL(name) name##_float32
#include "backends/cpu/loops_product_real.h"
#undef REAL
#undef REALS
#undef REAL_DTYPE
#undef OF_REALS
#undef ZIP_REALS
#undef FOR_THIS_REAL

#define REAL double
#define REALS doubles
#define REAL_DTYPE KN_FLOAT64
#define OF_REALS(name) OF_VECTORS(name##_pd)
#define ZIP_REALS(a, b, half) ZIP(a, b, half, VECTOR_BYTES / 8, pd, 64)
#define FOR_THIS_REAL(name) name##_float64
#include "backends/cpu/loops_product_real.h"

const product_loop FOR_THIS_ISA(product_loop_float32) = {multiply_float32, multiply_few_rows_float32,
                                                         STRIP_ROWS, PANEL_VECTORS *VECTOR_BYTES / 4},
                   FOR_THIS_ISA(product_loop_float64) = {multiply_float64, multiply_few_rows_float64,
                                                         STRIP_ROWS, PANEL_VECTORS *VECTOR_BYTES / 8};
#else
const product_loop FOR_THIS_ISA(product_loop_float32), FOR_THIS_ISA(product_loop_float64);
#endif
