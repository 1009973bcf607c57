/* exp, log, sin and cos of a vector of float32, for AVX2 and AVX-512, which give the same bits.
 *
 * Each reduces its argument to a short interval and evaluates a minimax polynomial there. */
#ifndef KILN_BACKENDS_CPU_POLYNOMIALS_H
#define KILN_BACKENDS_CPU_POLYNOMIALS_H

#include <float.h>
#include <immintrin.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __AVX512F__
typedef __m512 floats;
typedef __m512d doubles;
static inline floats spread(float x) { return _mm512_set1_ps(x); }
static inline floats multiply_add(floats a, floats b, floats c) { return _mm512_fmadd_ps(a, b, c); }
static inline bool any_above(floats x, float limit) {
    return _mm512_cmp_ps_mask(x, spread(limit), _CMP_GT_OQ);
}
#else
typedef __m256 floats;
typedef __m256d doubles;
static inline floats spread(float x) { return _mm256_set1_ps(x); }
static inline floats multiply_add(floats a, floats b, floats c) { return _mm256_fmadd_ps(a, b, c); }
static inline bool any_above(floats x, float limit) { return _mm256_movemask_ps((floats)(x > limit)); }
#endif

/* A cast between vectors keeps the bits. */
typedef uint32_t words __attribute__((vector_size(sizeof(floats))));
typedef int32_t signed_words __attribute__((vector_size(sizeof(floats))));

static inline floats horner_step(floats sum, floats x, float coefficient) {
    return multiply_add(sum, x, spread(coefficient));
}

static inline floats magnitude(floats x) { return (floats)((words)x & 0x7fffffffU); }

/* Adding this to a float below 2^22 rounds it to an integer, which the low bits of the sum then hold. */
#define ROUNDER 0x1.8p23f
#define LN_2 0.693147182f
#define LN_2_REST -1.90465421e-9f

/* exp(x) = 2^n exp(r), where x = n ln(2) + r. */

static inline floats exp_rounded_exponent(floats x) { return horner_step(x, spread(1.44269502f), ROUNDER); }

static inline floats exp_remainder(floats x, floats n) {
    return multiply_add(n, spread(-LN_2_REST), multiply_add(n, spread(-LN_2), x));
}

/* For |r| <= ln(2) / 2. */
static inline floats exp_near_zero(floats r) {
    floats sum = horner_step(spread(0.00826264266f), r, 0.0418985374f);
    sum = horner_step(sum, r, 0.166681737f);
    sum = horner_step(sum, r, 0.499991447f);
    sum = horner_step(sum, r, 0.999999464f);
    return horner_step(sum, r, 1);
}

#ifdef __AVX512F__

static inline floats vector_exp(floats x) {
    enum { SMALLER_MAGNITUDE_WITH_FIRST_SIGN = 2 };
    floats n = exp_rounded_exponent(x) - ROUNDER;
    /* Where x is huge, infinite or NaN, r is meaningless. Once it is bounded, n alone decides the result. */
    floats r = _mm512_range_ps(exp_remainder(x, n), spread(1), SMALLER_MAGNITUDE_WITH_FIRST_SIGN);
    return _mm512_scalef_ps(exp_near_zero(r), n);
}

#else

static inline floats power_of_two(signed_words n) { return (floats)((words)(n + 127) << 23); }

static inline floats vector_exp(floats x) {
    x = _mm256_min_ps(spread(150), _mm256_max_ps(spread(-150), x)); /* in this order, NaN passes through */
    floats rounded = exp_rounded_exponent(x);
    floats power = exp_near_zero(exp_remainder(x, rounded - ROUNDER));
    /* 2^n may not be a float, but its two halves are. */
    signed_words n = (signed_words)((words)rounded - (words)spread(ROUNDER));
    return power * power_of_two(n >> 1) * power_of_two(n - (n >> 1));
}

#endif

/* log(m 2^n), for 0.75 <= m < 1.5. */
static inline floats log_of_parts(floats m, floats n) {
    floats f = m - 1;
    floats sum = horner_step(spread(0.0543592945f), f, -0.120750658f);
    sum = horner_step(sum, f, 0.149704158f);
    sum = horner_step(sum, f, -0.168162823f);
    sum = horner_step(sum, f, 0.199777231f);
    sum = horner_step(sum, f, -0.249939844f);
    sum = horner_step(sum, f, 0.333335459f);
    sum = horner_step(sum, f, -0.500000477f);
    return multiply_add(n, spread(LN_2), multiply_add(f * f, sum, f));
}

#ifdef __AVX512F__

/* The two instructions take care of subnormals, zeros, negatives, infinities and NaN. */
static inline floats vector_log(floats x) {
    floats m = _mm512_getmant_ps(x, _MM_MANT_NORM_p75_1p5, _MM_MANT_SIGN_nan);
    floats n = _mm512_getexp_ps(x);
    return log_of_parts(
        m, _mm512_mask_add_ps(n, _mm512_cmp_ps_mask(magnitude(m), spread(1), _CMP_LT_OQ), n, spread(1)));
}

#else

/* log(x 2^shift), for a positive normal x. */
static inline floats log_of_normal(floats x, signed_words shift) {
    signed_words n = (signed_words)((words)x - (words)spread(0.75f)) >> 23;
    return log_of_parts((floats)((words)x - ((words)n << 23)), __builtin_convertvector(n + shift, floats));
}

static inline floats choose(signed_words condition, floats if_true, floats if_false) {
    return _mm256_blendv_ps(if_false, if_true, (floats)condition);
}

static inline floats vector_log(floats x) {
    signed_words positive_normal = (x >= FLT_MIN) & (x <= FLT_MAX);
    if (__builtin_expect(_mm256_movemask_ps((floats)positive_normal) == 0xff, true))
        return log_of_normal(x, (signed_words){0});
    signed_words tiny = x < FLT_MIN;
    floats y = log_of_normal(choose(tiny, x * 0x1p23f, x), tiny & -23);
    y = choose(x > 0, y, choose(x == 0, spread(-INFINITY), spread(NAN)));
    return choose(x == INFINITY, x, y);
}

#endif

/* Beyond this, three floats hold too few digits of pi, and vector_sin and vector_cos are wrong. */
#define LARGEST_ANGLE 0x1p20f

/* sin(x - n pi), negated where the top bit of `flip` is set. The coefficients reach 1 at pi / 2, and never
 * pass it. */
static inline floats sin_of_remainder(floats x, floats n, words flip) {
    floats r = multiply_add(n, spread(-3.14159274f), x);
    r = multiply_add(n, spread(8.74227766e-8f), r);
    r = multiply_add(n, spread(3.43024902e-15f), r);
    floats square = r * r;
    floats sum = horner_step(spread(2.59268359e-6f), square, -0.000198037305f);
    sum = horner_step(sum, square, 0.00833298825f);
    sum = horner_step(sum, square, -0.166666567f);
    return (floats)((words)multiply_add(square * r, sum, r) ^ (flip & 0x80000000U));
}

#define ONE_OVER_PI 0.318309873f

static inline floats vector_sin(floats x) {
    floats size = magnitude(x);
    floats rounded = horner_step(size, spread(ONE_OVER_PI), ROUNDER);
    return sin_of_remainder(size, rounded - ROUNDER, (words)x ^ (words)rounded << 31);
}

/* cos(x) = (-1)^n sin(x - (n - 1/2) pi). */
static inline floats vector_cos(floats x) {
    floats size = magnitude(x);
    floats rounded = horner_step(size, spread(ONE_OVER_PI), 0.5f) + ROUNDER;
    return sin_of_remainder(size, rounded - ROUNDER - 0.5f, (words)rounded << 31);
}

#endif
