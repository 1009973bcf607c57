/* The part of the kernel dialect that every device shares: types, maths, random numbers, atomics, and the
 * block-wide reduce and scan. Included by kernel.h, which documents the dialect. */
#ifndef KILN_DIALECT_COMMON_H
#define KILN_DIALECT_COMMON_H

#define KN_ADD(a, b) ((a) + (b))
#define KN_MULTIPLY(a, b) ((a) * (b))
#define KN_MIN(a, b) \
    ((a) < (b) || !((a) <= (a)) ? (a) : (b)) /* NOLINT(misc-redundant-expression): NaN wins */
#define KN_MAX(a, b) ((a) > (b) || !((a) <= (a)) ? (a) : (b)) /* NOLINT(misc-redundant-expression) */

#define KN_FOR_THREADS_3D(x, y, z, width, height, depth)                                       \
    KN_FOR_THREADS_2D(x, kn_line, width, (int)(height) > 0 ? (int)(height) * (int)(depth) : 0) \
    for (int y = kn_line % (int)(height), z = kn_line / (int)(height), kn_going = 1;           \
         (void)y, (void)z, kn_going; kn_going = 0)

/* Structs, so that arithmetic on their bits does not compile. */
typedef struct {
    uint16_t bits;
} kn_float16;
typedef struct {
    uint16_t bits;
} kn_bfloat16;
typedef struct {
    uint8_t bits;
} kn_float8_e4m3fn;
typedef struct {
    uint8_t bits;
} kn_float8_e5m2;
typedef struct {
    float re, im;
} kn_complex64;

#define KN_DEFINE_CONVERSIONS(type, name)                                                    \
    KN_INLINE float kn_f32_from_##name(type x) { return kn_f32_from_##name##_bits(x.bits); } \
    KN_INLINE type kn_##name##_from_f32(float x) {                                           \
        const type rounded = {kn_##name##_bits_from_f32(x)};                                 \
        return rounded;                                                                      \
    }
KN_DEFINE_CONVERSIONS(kn_float16, f16)
KN_DEFINE_CONVERSIONS(kn_bfloat16, bf16)
KN_DEFINE_CONVERSIONS(kn_float8_e4m3fn, e4m3)
KN_DEFINE_CONVERSIONS(kn_float8_e5m2, e5m2)

#define KN_INFINITY_F32 kn_f32_of_bits(0x7f800000U)
#define KN_NAN_F32 kn_f32_of_bits(0x7fc00000U)

/* clang-format off */
#define KN_MATHS_OF_ONE(X) \
    X(abs, fabs) X(sqrt, sqrt) X(cbrt, cbrt) X(exp, exp) X(exp2, exp2) X(expm1, expm1) X(log, log) X(log2, log2) \
    X(log10, log10) X(log1p, log1p) X(sin, sin) X(cos, cos) X(tan, tan) X(asin, asin) X(acos, acos) X(atan, atan) \
    X(sinh, sinh) X(cosh, cosh) X(tanh, tanh) X(asinh, asinh) X(acosh, acosh) X(atanh, atanh) X(erf, erf) \
    X(erfc, erfc) X(floor, floor) X(ceil, ceil) X(trunc, trunc) X(round, rint)
#define KN_MATHS_OF_TWO(X) X(pow) X(atan2) X(hypot) X(fmod) X(copysign)
/* clang-format on */

#define KN_DEFINE_F32(name, libm) \
    KN_INLINE float kn_##name##_f32(float x) { return KN_LIBM_F32(libm)(x); }
#define KN_DEFINE_F32_OF_TWO(name) \
    KN_INLINE float kn_##name##_f32(float x, float y) { return KN_LIBM_F32(name)(x, y); }
KN_MATHS_OF_ONE(KN_DEFINE_F32)
KN_MATHS_OF_TWO(KN_DEFINE_F32_OF_TWO)
KN_INLINE float kn_fma_f32(float a, float b, float c) { return KN_LIBM_F32(fma)(a, b, c); }
KN_INLINE float kn_min_f32(float a, float b) { return -kn_max_f32(-a, -b); }
KN_INLINE float kn_rsqrt_f32(float x) { return 1 / kn_sqrt_f32(x); }

/* The same as element `index` of a draw of uint32 bits, or of a uniform, from a key with these bits. */
KN_INLINE uint32_t kn_random_u32(uint64_t key, uint64_t index) {
    return kn_philox_word(kn_philox(key, index / 4, 0), (int)(index % 4));
}
KN_INLINE uint64_t kn_random_u64(uint64_t key, uint64_t index) {
    return kn_philox_pair(kn_philox(key, index / 2, 0), (int)(index % 2));
}
KN_INLINE float kn_uniform_f32(uint32_t word) { return (float)(word >> 8) * (1.0F / 16777216); }
KN_INLINE float kn_normal_f32(uint32_t word, uint32_t other) {
    return kn_sqrt_f32(-2 * kn_log_f32(1 - kn_uniform_f32(word))) *
           kn_cos_f32(6.28318531F * kn_uniform_f32(other));
}

#if KN_HAS_FLOAT64
typedef struct {
    double re, im;
} kn_complex128;
#define KN_DEFINE_F64(name, libm) \
    KN_INLINE double kn_##name##_f64(double x) { return libm(x); }
#define KN_DEFINE_F64_OF_TWO(name) \
    KN_INLINE double kn_##name##_f64(double x, double y) { return name(x, y); }
KN_MATHS_OF_ONE(KN_DEFINE_F64)
KN_MATHS_OF_TWO(KN_DEFINE_F64_OF_TWO)
KN_INLINE double kn_fma_f64(double a, double b, double c) { return fma(a, b, c); }
KN_INLINE double kn_rsqrt_f64(double x) { return 1 / sqrt(x); }
KN_INLINE double kn_uniform_f64(uint64_t word) { return (double)(word >> 11) * (1.0 / 9007199254740992.0); }
#endif

#define KN_BLOCK_REDUCE(type, name, op, i, n, ...)                              \
    type name = 0;                                                              \
    do {                                                                        \
        KN_SCRATCH(type, kn_parts);                                             \
        const int kn_terms = (int)(n), kn_used = KN_MIN(kn_terms, KN_THREADS);  \
        KN_SYNC();                                                              \
        KN_FOLD_BY_THREAD(type, kn_parts, op, i, kn_terms, __VA_ARGS__)         \
        KN_SYNC();                                                              \
        KN_FOR_THREADS(kn_lane, 32)                                             \
        for (int kn_next = kn_lane + 32; kn_next < kn_used; kn_next += 32)      \
            kn_parts[kn_lane] = (type)op(kn_parts[kn_lane], kn_parts[kn_next]); \
        KN_SYNC();                                                              \
        for (int kn_next = 0; kn_next < kn_used && kn_next < 32; kn_next++)     \
            name = kn_next ? (type)op(name, kn_parts[kn_next]) : kn_parts[0];   \
    } while (0)

/* In 32 runs, of odd length so that they start in different banks. */
#define KN_BLOCK_SCAN(type, array, op, n)                                                                   \
    do {                                                                                                    \
        KN_SCRATCH(type, kn_before);                                                                        \
        const int kn_terms = (int)(n), kn_run = (kn_terms + 31) / 32 | 1,                                   \
                  kn_runs = (kn_terms + kn_run - 1) / kn_run;                                               \
        KN_SYNC();                                                                                          \
        KN_FOR_THREADS(kn_lane, kn_runs)                                                                    \
        for (int kn_at = kn_lane * kn_run + 1; kn_at < (kn_lane + 1) * kn_run && kn_at < kn_terms; kn_at++) \
            (array)[kn_at] = (type)op((array)[kn_at - 1], (array)[kn_at]);                                  \
        KN_SYNC();                                                                                          \
        KN_FOR_THREADS(kn_lane, kn_runs - 1) {                                                              \
            type kn_total = (array)[kn_run - 1];                                                            \
            for (int kn_next = 2; kn_next <= kn_lane + 1; kn_next++)                                        \
                kn_total = (type)op(kn_total, (array)[kn_next * kn_run - 1]);                               \
            kn_before[kn_lane] = kn_total;                                                                  \
        }                                                                                                   \
        KN_SYNC();                                                                                          \
        KN_FOR_THREADS(kn_at, kn_terms - kn_run)                                                            \
        (array)[kn_run + kn_at] = (type)op(kn_before[kn_at / kn_run], (array)[kn_run + kn_at]);             \
        KN_SYNC();                                                                                          \
    } while (0)

#endif
