/* Elementwise functions. Operands broadcast and promote as in NumPy, and integers wrap around. */
#ifndef KILN_ELEMENTWISE_H
#define KILN_ELEMENTWISE_H

#include <kiln/base.h>

/* |x|; real for a complex x. */
KN_API kn_array *kn_abs(kn_scope *scope, kn_array *x);
/* The inverse cosine. */
KN_API kn_array *kn_acos(kn_scope *scope, kn_array *x);
/* The inverse hyperbolic cosine. */
KN_API kn_array *kn_acosh(kn_scope *scope, kn_array *x);
/* a + b. */
KN_API kn_array *kn_add(kn_scope *scope, kn_array *a, kn_array *b);
/* The inverse sine. */
KN_API kn_array *kn_asin(kn_scope *scope, kn_array *x);
/* The inverse hyperbolic sine. */
KN_API kn_array *kn_asinh(kn_scope *scope, kn_array *x);
/* The inverse tangent. */
KN_API kn_array *kn_atan(kn_scope *scope, kn_array *x);
/* The angle of the point (b, a). */
KN_API kn_array *kn_atan2(kn_scope *scope, kn_array *a, kn_array *b);
/* The inverse hyperbolic tangent. */
KN_API kn_array *kn_atanh(kn_scope *scope, kn_array *x);
/* a & b. */
KN_API kn_array *kn_bitwise_and(kn_scope *scope, kn_array *a, kn_array *b);
/* ~x. */
KN_API kn_array *kn_bitwise_invert(kn_scope *scope, kn_array *x);
/* a << b; 0 if b is negative or at least the width. */
KN_API kn_array *kn_bitwise_left_shift(kn_scope *scope, kn_array *a, kn_array *b);
/* a | b. */
KN_API kn_array *kn_bitwise_or(kn_scope *scope, kn_array *a, kn_array *b);
/* a >> b, keeping the sign; every bit is shifted out if b is negative or at least the width. */
KN_API kn_array *kn_bitwise_right_shift(kn_scope *scope, kn_array *a, kn_array *b);
/* a ^ b. */
KN_API kn_array *kn_bitwise_xor(kn_scope *scope, kn_array *a, kn_array *b);
/* Rounds up. */
KN_API kn_array *kn_ceil(kn_scope *scope, kn_array *x);
/* The complex conjugate. */
KN_API kn_array *kn_conj(kn_scope *scope, kn_array *x);
/* The magnitude of a with the sign of b. */
KN_API kn_array *kn_copysign(kn_scope *scope, kn_array *a, kn_array *b);
/* The cosine. */
KN_API kn_array *kn_cos(kn_scope *scope, kn_array *x);
/* The hyperbolic cosine. */
KN_API kn_array *kn_cosh(kn_scope *scope, kn_array *x);
/* The derivative of lgamma; NaN at negative integers. Like i0 and j0, it is computed in float64. */
KN_API kn_array *kn_digamma(kn_scope *scope, kn_array *x);
/* a / b; integers divide as float64. */
KN_API kn_array *kn_divide(kn_scope *scope, kn_array *a, kn_array *b);
/* a == b. */
KN_API kn_array *kn_equal(kn_scope *scope, kn_array *a, kn_array *b);
/* The error function. */
KN_API kn_array *kn_erf(kn_scope *scope, kn_array *x);
/* 1 - erf(x), accurate for large x. */
KN_API kn_array *kn_erfc(kn_scope *scope, kn_array *x);
/* The inverse of erf: infinite at -1 and 1, and NaN beyond them. */
KN_API kn_array *kn_erfinv(kn_scope *scope, kn_array *x);
/* e to the power x. */
KN_API kn_array *kn_exp(kn_scope *scope, kn_array *x);
/* 1 / (1 + exp(-x)), the logistic function. */
KN_API kn_array *kn_expit(kn_scope *scope, kn_array *x);
/* exp(x) - 1, accurate for small x. */
KN_API kn_array *kn_expm1(kn_scope *scope, kn_array *x);
/* Rounds down. */
KN_API kn_array *kn_floor(kn_scope *scope, kn_array *x);
/* a / b rounded down; for integers, 0 if b is 0. */
KN_API kn_array *kn_floor_divide(kn_scope *scope, kn_array *a, kn_array *b);
/* a > b. */
KN_API kn_array *kn_greater(kn_scope *scope, kn_array *a, kn_array *b);
/* a >= b. */
KN_API kn_array *kn_greater_equal(kn_scope *scope, kn_array *a, kn_array *b);
/* sqrt(a * a + b * b), without overflow. */
KN_API kn_array *kn_hypot(kn_scope *scope, kn_array *a, kn_array *b);
/* The modified Bessel function of the first kind, of order 0. */
KN_API kn_array *kn_i0(kn_scope *scope, kn_array *x);
/* The imaginary part. */
KN_API kn_array *kn_imag(kn_scope *scope, kn_array *x);
/* Whether x is neither infinite nor NaN. */
KN_API kn_array *kn_isfinite(kn_scope *scope, kn_array *x);
/* Whether x is infinite. */
KN_API kn_array *kn_isinf(kn_scope *scope, kn_array *x);
/* Whether x is NaN. */
KN_API kn_array *kn_isnan(kn_scope *scope, kn_array *x);
/* The Bessel function of the first kind, of order 0. Near its zeros the error is absolute. */
KN_API kn_array *kn_j0(kn_scope *scope, kn_array *x);
/* a < b. */
KN_API kn_array *kn_less(kn_scope *scope, kn_array *a, kn_array *b);
/* a <= b. */
KN_API kn_array *kn_less_equal(kn_scope *scope, kn_array *a, kn_array *b);
/* The logarithm of the magnitude of the gamma function. */
KN_API kn_array *kn_lgamma(kn_scope *scope, kn_array *x);
/* The natural logarithm. */
KN_API kn_array *kn_log(kn_scope *scope, kn_array *x);
/* The logarithm to base 10. */
KN_API kn_array *kn_log10(kn_scope *scope, kn_array *x);
/* log(1 + x), accurate for small x. */
KN_API kn_array *kn_log1p(kn_scope *scope, kn_array *x);
/* The logarithm to base 2. */
KN_API kn_array *kn_log2(kn_scope *scope, kn_array *x);
/* log(exp(a) + exp(b)), without overflow. */
KN_API kn_array *kn_logaddexp(kn_scope *scope, kn_array *a, kn_array *b);
/* Whether both are nonzero. */
KN_API kn_array *kn_logical_and(kn_scope *scope, kn_array *a, kn_array *b);
/* Whether x is zero. */
KN_API kn_array *kn_logical_not(kn_scope *scope, kn_array *x);
/* Whether either is nonzero. */
KN_API kn_array *kn_logical_or(kn_scope *scope, kn_array *a, kn_array *b);
/* Whether just one is nonzero. */
KN_API kn_array *kn_logical_xor(kn_scope *scope, kn_array *a, kn_array *b);
/* The greater; NaN if either is. */
KN_API kn_array *kn_maximum(kn_scope *scope, kn_array *a, kn_array *b);
/* The lesser; NaN if either is. */
KN_API kn_array *kn_minimum(kn_scope *scope, kn_array *a, kn_array *b);
/* a * b. */
KN_API kn_array *kn_multiply(kn_scope *scope, kn_array *a, kn_array *b);
/* The standard normal distribution function. */
KN_API kn_array *kn_ndtr(kn_scope *scope, kn_array *x);
/* Its inverse: infinite at 0 and 1, and NaN beyond them. */
KN_API kn_array *kn_ndtri(kn_scope *scope, kn_array *x);
/* -x. */
KN_API kn_array *kn_negative(kn_scope *scope, kn_array *x);
/* The next representable value after a, towards b. */
KN_API kn_array *kn_nextafter(kn_scope *scope, kn_array *a, kn_array *b);
/* a != b. */
KN_API kn_array *kn_not_equal(kn_scope *scope, kn_array *a, kn_array *b);
/* +x. */
KN_API kn_array *kn_positive(kn_scope *scope, kn_array *x);
/* a to the power b. An integer to a negative integer power is KN_ERROR_VALUE: at the call for a weak b, and
 * otherwise at the read. */
KN_API kn_array *kn_pow(kn_scope *scope, kn_array *a, kn_array *b);
/* The real part. */
KN_API kn_array *kn_real(kn_scope *scope, kn_array *x);
/* 1 / x. */
KN_API kn_array *kn_reciprocal(kn_scope *scope, kn_array *x);
/* a modulo b, with the sign of b; for integers, 0 if b is 0. */
KN_API kn_array *kn_remainder(kn_scope *scope, kn_array *a, kn_array *b);
/* Rounds to the nearest integer, ties to even. */
KN_API kn_array *kn_round(kn_scope *scope, kn_array *x);
/* -1, 0, 1 or NaN; x / |x| for a complex x. */
KN_API kn_array *kn_sign(kn_scope *scope, kn_array *x);
/* Whether the sign bit is set. */
KN_API kn_array *kn_signbit(kn_scope *scope, kn_array *x);
/* The sine. */
KN_API kn_array *kn_sin(kn_scope *scope, kn_array *x);
/* The hyperbolic sine. */
KN_API kn_array *kn_sinh(kn_scope *scope, kn_array *x);
/* The square root. */
KN_API kn_array *kn_sqrt(kn_scope *scope, kn_array *x);
/* x * x. */
KN_API kn_array *kn_square(kn_scope *scope, kn_array *x);
/* a - b. */
KN_API kn_array *kn_subtract(kn_scope *scope, kn_array *a, kn_array *b);
/* The tangent. */
KN_API kn_array *kn_tan(kn_scope *scope, kn_array *x);
/* The hyperbolic tangent. */
KN_API kn_array *kn_tanh(kn_scope *scope, kn_array *x);
/* Rounds towards zero. */
KN_API kn_array *kn_trunc(kn_scope *scope, kn_array *x);

/* a where the condition is nonzero, b elsewhere. */
KN_API kn_array *kn_where(kn_scope *scope, kn_array *condition, kn_array *a, kn_array *b);

/* The functions above by position, for parsers and bindings: the name without "kn_", or NULL past the last.
 * `arity`, unless NULL, gets the number of operands. */
KN_API const char *kn_elementwise_name(int position, int *arity);

/* Calls the function at that position. Positions may change between releases; names do not. */
KN_API kn_array *kn_elementwise(kn_scope *scope, int position, int count, kn_array *const *operands);

/* Rounds to so many digits after the point, or before it if that is negative; ties to even. The type stays,
 * and so does a number that has no digits beyond those. */
KN_API kn_array *kn_round_decimals(kn_scope *scope, kn_array *x, int64_t decimals);

/* x held between two bounds, in x's type unless a bound is of a higher kind. Either bound may be NULL. */
KN_API kn_array *kn_clip(kn_scope *scope, kn_array *x, kn_array *low, kn_array *high);

/* Converts. A float becomes an integer by truncation, saturating at the type's limits, and NaN becomes 0. A
 * complex number loses its imaginary part, except towards bool. A weak scalar lands on the default device. */
KN_API kn_array *kn_astype(kn_scope *scope, kn_array *x, kn_dtype dtype);

/* The same bytes as elements of another type, the low bytes first. If its size differs, the last axis grows
 * or shrinks to match. A byte that is not 0 becomes true. A derivative passes only between a complex type and
 * its parts. */
KN_API kn_array *kn_bitcast(kn_scope *scope, kn_array *x, kn_dtype dtype);

#endif
