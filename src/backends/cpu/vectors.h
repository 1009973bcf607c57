/* What kernels/polynomials.h is written in, for AVX2, AVX-512 and NEON. */
#ifndef KILN_BACKENDS_CPU_VECTORS_H
#define KILN_BACKENDS_CPU_VECTORS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __aarch64__
#include <arm_neon.h>
#else
#include <immintrin.h>
#endif

#if defined(__aarch64__)
typedef float32x4_t floats;
typedef float64x2_t doubles;
#elif defined(__AVX512F__)
typedef __m512 floats;
typedef __m512d doubles;
#else
typedef __m256 floats;
typedef __m256d doubles;
#endif

/* A cast between vectors keeps the bits. */
typedef uint32_t words __attribute__((vector_size(sizeof(floats))));
typedef int32_t signed_words __attribute__((vector_size(sizeof(floats))));

#if defined(__aarch64__)
static inline floats spread(float x) { return vdupq_n_f32(x); }
static inline floats multiply_add(floats a, floats b, floats c) { return vfmaq_f32(c, a, b); }
static inline bool is_any(signed_words mask) { return vmaxvq_u32((uint32x4_t)mask); }
static inline floats within(floats x, float limit) {
    return vminq_f32(spread(limit), vmaxq_f32(spread(-limit), x));
}
#elif defined(__AVX512F__)
static inline floats spread(float x) { return _mm512_set1_ps(x); }
static inline floats multiply_add(floats a, floats b, floats c) { return _mm512_fmadd_ps(a, b, c); }
static inline bool any_above(floats x, float limit) {
    return _mm512_cmp_ps_mask(x, spread(limit), _CMP_GT_OQ);
}

/* In this order, NaN passes through. */
static inline floats within(floats x, float limit) {
    return _mm512_min_ps(spread(limit), _mm512_max_ps(spread(-limit), x));
}
#else
static inline floats spread(float x) { return _mm256_set1_ps(x); }
static inline floats multiply_add(floats a, floats b, floats c) { return _mm256_fmadd_ps(a, b, c); }
static inline bool is_any(signed_words mask) { return _mm256_movemask_ps((floats)mask); }
static inline floats within(floats x, float limit) {
    return _mm256_min_ps(spread(limit), _mm256_max_ps(spread(-limit), x));
}
#endif

#ifndef __AVX512F__
static inline bool any_above(floats x, float limit) { return is_any(x > limit); }
#endif

#include "base/portable.h"

#include "kernels/polynomials.h"

#endif
