/* exp, tanh, log, sin and cos of a vector of float32, for AVX2, AVX-512 and NEON, which give the same bits.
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

KN_FUNCTION floats choose(signed_words condition, floats if_true, floats if_false) {
    return (floats)((condition & (signed_words)if_true) | (~condition & (signed_words)if_false));
}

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

KN_FUNCTION floats power_of_two(signed_words n) { return (floats)((words)(n + 127) << 23); }

#ifdef __AVX512F__

KN_FUNCTION floats vector_exp(floats x) {
    floats n = exp_rounded_exponent(x) - ROUNDER, r = exp_remainder(x, n), y;
    /* Where x is huge, infinite or NaN, r is meaningless. Once it is bounded, n alone decides the result. */
    __asm__("vrangeps $2, %1, %0, %0" : "+v"(r) : "v"(spread(1))); /* the smaller magnitude, with r's sign */
    __asm__("vscalefps %2, %1, %0" : "=v"(y) : "v"(exp_near_zero(r)), "v"(n));
    return y;
}

#else

KN_FUNCTION floats vector_exp(floats x) {
    x = within(x, 150);
    floats rounded = exp_rounded_exponent(x);
    floats power = exp_near_zero(exp_remainder(x, rounded - ROUNDER));
    /* 2^n may not be a float, but its two halves are. */
    signed_words n = (signed_words)((words)rounded - (words)spread(ROUNDER));
    return power * power_of_two(n >> 1) * power_of_two(n - (n >> 1));
}

#endif

/* tanh(|x|) = m / (m + 2), where m = exp(2 |x|) - 1 = 2^n (exp(r) - 1) + (2^n - 1). It is 1 before 10. */
KN_FUNCTION floats vector_tanh(floats x) {
    floats doubled = 2 * magnitude(within(x, 10)), rounded = exp_rounded_exponent(doubled);
    floats r = exp_remainder(doubled, rounded - ROUNDER);
    floats sum = horner_step(spread(0.00138825097f), r, 0.00836658012f);
    sum = horner_step(sum, r, 0.0416672006f);
    sum = horner_step(sum, r, 0.166665435f);
    sum = horner_step(sum, r, 0.49999997f);
    floats power = power_of_two((signed_words)((words)rounded - (words)spread(ROUNDER)));
    floats m = multiply_add(multiply_add(r * r, sum, r), power, power - 1);
    signed_words is_large = m > 2; /* then 1 - 2 / (m + 2) rounds better */
    floats y = choose(is_large, spread(1), spread(0)) + choose(is_large, spread(-2), m) / (m + 2);
    return (floats)((words)y | ((words)x & 0x80000000U));
}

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

#ifdef __AVX512F__

/* The two instructions take care of subnormals, zeros, negatives, infinities and NaN. */
KN_FUNCTION floats vector_log(floats x) {
    floats m, n;
    __asm__("vgetmantps $11, %1, %0" : "=v"(m) : "v"(x)); /* from 0.75 to 1.5, or NaN if x is negative */
    __asm__("vgetexpps %1, %0" : "=v"(n) : "v"(x));
    return log_of_parts(m, n + (floats)((magnitude(m) < 1) & (signed_words)spread(1)));
}

#else

/* log(x 2^shift), for a positive normal x. */
KN_FUNCTION floats log_of_normal(floats x, signed_words shift) {
    signed_words n = (signed_words)((words)x - (words)spread(0.75f)) >> 23;
    return log_of_parts((floats)((words)x - ((words)n << 23)), __builtin_convertvector(n + shift, floats));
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
