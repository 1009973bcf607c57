/* Types and conversions for every generated kernel, after its dialect. */
#define KN_UNROLL _Pragma("unroll")
#define KN_NO_UNROLL _Pragma("nounroll") /* for OpenCL: NVRTC heeds only "unroll 1" */
#define EACH_OF(i, count) KN_UNROLL for (int i = 0; i < (count); i++)
#define IS_FINITE(x) (isfinite(x) != 0)
#define IS_INFINITE(x) (isinf(x) != 0)
#define KN_INLINE KN_FUNCTION
#define KN_INLINED KN_FUNCTION
#define KN_MATHS(name, x) name(x)
#define KN_MADD_FLOAT fma
#define KN_MADD_DOUBLE fma
#define rough_rsqrt_double rsqrt
#define rough_rsqrt_float rsqrt
#define PAIR(x, y) (pair.re = (x), pair.im = (y), pair)
#define SAME_BITS(x) (both.from = (x), both.to)

typedef struct __attribute__((aligned(8))) {
    float re, im;
} complex64;

KN_FUNCTION float float_from_bfloat16(uint16_t bits) { return KN_FLOAT_FROM_BITS((uint32_t)bits << 16); }

KN_FUNCTION uint16_t bfloat16_from_float(float x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    uint32_t pair; /* which converts at four times the rate of a single number */
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(x), "f"(0.0f));
    return (uint16_t)(pair >> 16);
#else
    const uint32_t bits = KN_BITS_OF_FLOAT(x);
    return (uint16_t)((x != x ? bits | 0x400000u : bits + 0x7fffu + (bits >> 16 & 1u)) >> 16);
#endif
}

KN_FUNCTION complex64 complex64_from_bits(int64_t bits) {
    complex64 pair;
    return PAIR(KN_FLOAT_FROM_BITS((uint32_t)bits), KN_FLOAT_FROM_BITS((uint32_t)(bits >> 32)));
}

#if KN_HAS_FLOAT64
#define KN_INFINITY KN_DOUBLE_FROM_BITS((int64_t)0x7ff << 52)
#define KN_NAN KN_DOUBLE_FROM_BITS((int64_t)0xfff << 51)

typedef struct __attribute__((aligned(16))) {
    double re, im;
} complex128;

KN_FUNCTION complex128 complex128_from_bits(int64_t re, int64_t im) {
    complex128 pair;
    return PAIR(KN_DOUBLE_FROM_BITS(re), KN_DOUBLE_FROM_BITS(im));
}

/* Rounds to the neighbour whose last bit is odd, after which a second rounding to 16 bits gives what a single
 * one would. */
KN_FUNCTION float round_to_odd(double x) {
    const float nearest = (float)x;
    return KN_FLOAT_FROM_BITS((KN_BITS_OF_FLOAT(nearest) - (fabs((double)nearest) > fabs(x))) |
                              (nearest != x));
}
#endif
