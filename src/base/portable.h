/* What the portable source in src/kernels needs in order to be host C, as the dialects do for the GPUs. */
#ifndef KILN_BASE_PORTABLE_H
#define KILN_BASE_PORTABLE_H

#include <kiln/dialect/cpu_half.h>
#include <math.h>
#include <stdint.h>

#define KN_FUNCTION static inline
#define KN_INLINED static inline __attribute__((always_inline)) /* or its caller would not vectorise */
#define KN_RARELY_CALLED KN_INLINED
#define KN_HAS_FLOAT64 1
#define KN_UNROLL _Pragma("GCC unroll 16")
#define KN_NO_UNROLL
#define KN_INFINITY ((double)INFINITY)
#define KN_NAN ((double)NAN)
#define KN_FLOAT_FROM_BITS(pattern) \
    (((union {                      \
         uint32_t bits;             \
         float value;               \
     }){pattern})                   \
         .value)

#define BY_TYPE(name, x) _Generic((x), float : name##f, default : name)
#define KN_MATHS(name, x) BY_TYPE(name, x)(x)
#define IS_FINITE(x) (KN_MATHS(fabs, x) < INFINITY)
#define IS_INFINITE(x) (KN_MATHS(fabs, x) == INFINITY)
#define KN_WIDE_PRODUCT(a, b) ((uint64_t)(a) * (b))
#define KN_MULHI_64(a, b) ((uint64_t)(__extension__(unsigned __int128)(a) * (b) >> 64))

/* Fused only where that is one instruction. */
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
#define KN_MADD_FLOAT fmaf
#define KN_MADD_DOUBLE fma
#else
#define KN_MADD_FLOAT(a, b, c) ((a) * (b) + (c))
#define KN_MADD_DOUBLE KN_MADD_FLOAT
#endif

#define rough_log_float logf
#define rough_log_double log
#define rough_rsqrt_float(x) (1 / sqrtf(x))
#define rough_rsqrt_double(x) (1 / sqrt(x))

#include <kiln/dialect/philox.h>

#endif
