/* exp, log, sin and cos of a vector of float32, for AVX2 and AVX-512, which give the same bits.
 *
 * Each reduces its argument to a short interval and evaluates a minimax polynomial there.
 *
 * This text is also compiled at run time, so it includes nothing. Its includer defines the vectors `floats`,
 * `words` and `signed_words`, and the functions spread, multiply_add, within and is_any. */
#ifndef KILN_KERNELS_POLYNOMIALS_H
#define KILN_KERNELS_POLYNOMIALS_H

KN_FUNCTION floats horner_step(floats sum, floats x, float coefficient) {
    return multiply_add(sum, x, spread(coefficient));
}

KN_FUNCTION floats magnitude(floats x) { return (floats)((words)x & 0x7fffffffU); }

/* Adding this to a float below 2^22 rounds it to an integer, which the low bits of the sum then hold. */
#define ROUNDER 0x1.8p23f
#define LN_2 0.693147182f
#define LN_2_REST -1.90465421e-9f

/* exp(x) = 2^n exp(r), where x = n ln(2) + r. */

KN_FUNCTION floats exp_rounded_exponent(floats x) { return horner_step(x, spread(1.44269502f), ROUNDER); }

KN_FUNCTION floats exp_remainder(floats x, floats n) {
    return multiply_add(n, spread(-LN_2_REST), multiply_add(n, spread(-LN_2), x));
}

/* For |r| <= ln(2) / 2. */
KN_FUNCTION floats exp_near_zero(floats r) {
    floats sum = horner_step(spread(0.00826264266f), r, 0.0418985374f);
    sum = horner_step(sum, r, 0.166681737f);
    sum = horner_step(sum, r, 0.499991447f);
    sum = horner_step(sum, r, 0.999999464f);
    return horner_step(sum, r, 1);
}

#ifdef HAS_AVX512_INTRINSICS

KN_FUNCTION floats vector_exp(floats x) {
    enum { SMALLER_MAGNITUDE_WITH_FIRST_SIGN = 2 };
    floats n = exp_rounded_exponent(x) - ROUNDER;
    /* Where x is huge, infinite or NaN, r is meaningless. Once it is bounded, n alone decides the result. */
    floats r = _mm512_range_ps(exp_remainder(x, n), spread(1), SMALLER_MAGNITUDE_WITH_FIRST_SIGN);
    return _mm512_scalef_ps(exp_near_zero(r), n);
}

#else

KN_FUNCTION floats power_of_two(signed_words n) { return (floats)((words)(n + 127) << 23); }

KN_FUNCTION floats vector_exp(floats x) {
    x = within(x, 150);
    floats rounded = exp_rounded_exponent(x);
    floats power = exp_near_zero(exp_remainder(x, rounded - ROUNDER));
    /* 2^n may not be a float, but its two halves are. */
    signed_words n = (signed_words)((words)rounded - (words)spread(ROUNDER));
    return power * power_of_two(n >> 1) * power_of_two(n - (n >> 1));
}

#endif

/* log(m 2^n), for 0.75 <= m < 1.5. */
KN_FUNCTION floats log_of_parts(floats m, floats n) {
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

#ifdef HAS_AVX512_INTRINSICS

/* The two instructions take care of subnormals, zeros, negatives, infinities and NaN. */
KN_FUNCTION floats vector_log(floats x) {
    floats m = _mm512_getmant_ps(x, _MM_MANT_NORM_p75_1p5, _MM_MANT_SIGN_nan);
    floats n = _mm512_getexp_ps(x);
    return log_of_parts(
        m, _mm512_mask_add_ps(n, _mm512_cmp_ps_mask(magnitude(m), spread(1), _CMP_LT_OQ), n, spread(1)));
}

#else

/* log(x 2^shift), for a positive normal x. */
KN_FUNCTION floats log_of_normal(floats x, signed_words shift) {
    signed_words n = (signed_words)((words)x - (words)spread(0.75f)) >> 23;
    return log_of_parts((floats)((words)x - ((words)n << 23)), __builtin_convertvector(n + shift, floats));
}

KN_FUNCTION floats choose(signed_words condition, floats if_true, floats if_false) {
    return (floats)((condition & (signed_words)if_true) | (~condition & (signed_words)if_false));
}

KN_FUNCTION floats vector_log(floats x) {
    if (__builtin_expect(!is_any(~((x >= __FLT_MIN__) & (x <= __FLT_MAX__))), 1))
        return log_of_normal(x, (signed_words){0});
    signed_words tiny = x < __FLT_MIN__;
    floats y = log_of_normal(choose(tiny, x * 0x1p23f, x), tiny & -23);
    y = choose(x > 0, y, choose(x == 0, spread(-__builtin_inff()), spread(__builtin_nanf(""))));
    return choose(x == __builtin_inff(), x, y);
}

#endif

/* Beyond this, three floats hold too few digits of pi, and vector_sin and vector_cos are wrong. */
#define LARGEST_ANGLE 0x1p20f

/* sin(x - n pi), negated where the top bit of `flip` is set. The coefficients reach 1 at pi / 2, and never
 * pass it. */
KN_FUNCTION floats sin_of_remainder(floats x, floats n, words flip) {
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

KN_FUNCTION floats vector_sin(floats x) {
    floats size = magnitude(x);
    floats rounded = horner_step(size, spread(ONE_OVER_PI), ROUNDER);
    return sin_of_remainder(size, rounded - ROUNDER, (words)x ^ (words)rounded << 31);
}

/* cos(x) = (-1)^n sin(x - (n - 1/2) pi). */
KN_FUNCTION floats vector_cos(floats x) {
    floats size = magnitude(x);
    floats rounded = horner_step(size, spread(ONE_OVER_PI), 0.5f) + ROUNDER;
    return sin_of_remainder(size, rounded - ROUNDER - 0.5f, (words)rounded << 31);
}

#endif
