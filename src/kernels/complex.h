/* The elementary functions of complex128, in the C that the CPU, CUDA and OpenCL all compile. Special values
 * follow the Array API standard, and Annex G of C where that is silent.
 *
 * This text is also compiled at run time, so it includes nothing. Its includer defines complex128,
 * KN_FUNCTION (a function's qualifiers), IS_FINITE, IS_INFINITE, KN_INFINITY, KN_NAN and the C library's
 * double functions. Those are overloaded on devices, so a literal passed to one must be a double. */
#ifndef KILN_KERNELS_COMPLEX_H
#define KILN_KERNELS_COMPLEX_H

#define KN_HALF_PI 1.5707963267948966
#define KN_LN_2 0.6931471805599453
#define KN_LN_10 2.302585092994046
#define KN_LEAST_NORMAL 0x1p-1022

KN_FUNCTION complex128 complex_make(double re, double im) {
    complex128 z;
    z.re = re;
    z.im = im;
    return z;
}

KN_FUNCTION complex128 complex_scale(complex128 z, double by) { return complex_make(z.re * by, z.im * by); }
KN_FUNCTION int complex_has_nan(complex128 z) { return z.re != z.re || z.im != z.im; }
KN_FUNCTION int complex_has_infinity(complex128 z) { return IS_INFINITE(z.re) || IS_INFINITE(z.im); }
KN_FUNCTION int complex_is_finite(complex128 z) { return IS_FINITE(z.re) && IS_FINITE(z.im); }
KN_FUNCTION double complex_larger_part(complex128 z) { return fmax(fabs(z.re), fabs(z.im)); }

/* i conj(z). On both sides of an odd function, it turns the circular form into the hyperbolic one and back.
 */
KN_FUNCTION complex128 complex_swap(complex128 z) { return complex_make(z.im, z.re); }

/* Where an infinite z points. */
KN_FUNCTION complex128 complex_direction(complex128 z) {
    return complex_make(copysign(IS_INFINITE(z.re) ? 1.0 : 0.0, z.re),
                        copysign(IS_INFINITE(z.im) ? 1.0 : 0.0, z.im));
}

/* A power of four that moves z clear of overflow and of the subnormals. */
KN_FUNCTION double complex_safe_scale(complex128 z) {
    double larger = complex_larger_part(z);
    return larger > 0x1p1021 ? 0.25 : larger < 0x1p-960 ? 0x1p108 : 1.0;
}

/* Arithmetic */

KN_FUNCTION complex128 complex_multiply(complex128 a, complex128 b) {
    return complex_make(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* Smith's method, which never squares b. Needs |b.re| >= |b.im|. */
KN_FUNCTION complex128 complex_divide_by_ratio(complex128 a, complex128 b) {
    double ratio = b.im / b.re, divisor = b.re + b.im * ratio;
    complex128 cross = complex_scale(a, ratio);
    if (b.im != 0 && fabs(ratio) < KN_LEAST_NORMAL && fabs(b.re) > 1) /* the ratio has lost its digits */
        cross = complex_scale(complex_make(a.re / b.re, a.im / b.re), b.im);
    return complex_make((a.re + cross.im) / divisor, (a.im - cross.re) / divisor);
}

KN_FUNCTION complex128 complex_divide(complex128 a, complex128 b) {
    if (b.re == 0 && b.im == 0) return complex_scale(a, copysign(KN_INFINITY, b.re));
    double a_scale = complex_safe_scale(a), b_scale = complex_safe_scale(b);
    complex128 top = complex_scale(a, a_scale), bottom = complex_scale(b, b_scale);
    if (fabs(b.re) < fabs(b.im)) {
        top = complex_make(top.im, -top.re);
        bottom = complex_make(bottom.im, -bottom.re);
    }
    complex128 quotient = complex_scale(complex_divide_by_ratio(top, bottom), b_scale / a_scale);
    if (quotient.re == quotient.re || quotient.im == quotient.im) return quotient;

    complex128 conjugate = complex_make(b.re, -b.im);
    if (complex_has_infinity(a) && complex_is_finite(b))
        return complex_scale(complex_multiply(complex_direction(a), conjugate), KN_INFINITY);
    if (complex_has_infinity(b) && complex_is_finite(a))
        return complex_scale(complex_multiply(complex_scale(a, a_scale), complex_direction(conjugate)), 0.0);
    return quotient;
}

KN_FUNCTION complex128 complex_sign(complex128 z) {
    if (complex_has_nan(z) || (IS_INFINITE(z.re) && IS_INFINITE(z.im))) return complex_make(KN_NAN, KN_NAN);
    if (complex_has_infinity(z)) return complex_direction(z);
    if (z.re == 0 && z.im == 0) return complex_make(0.0, 0.0);
    z = complex_scale(z, complex_safe_scale(z));
    double modulus = hypot(z.re, z.im);
    return complex_make(z.re / modulus, z.im / modulus);
}

KN_FUNCTION complex128 complex_sqrt(complex128 z) {
    if (IS_INFINITE(z.im)) return complex_make(KN_INFINITY, z.im);
    if (z.re == 0 && z.im == 0) return complex_make(0.0, z.im);
    double scale = complex_safe_scale(z);
    double x = fabs(z.re) * scale;
    double larger = sqrt(0.5 * (x + hypot(x, z.im * scale))) * (scale < 1 ? 2.0 : scale > 1 ? 0x1p-54 : 1.0);
    double smaller = fabs(z.im) / (2 * larger);
    if (z.re < 0) return complex_make(smaller, copysign(larger, z.im));
    return complex_make(larger, copysign(smaller, z.im));
}

/* Exponentials */

/* factor cosh(x), which a small factor keeps finite long after cosh(x) has overflowed. */
KN_FUNCTION double real_times_cosh(double factor, double x) {
    x = fabs(x);
    if (!(x > 700)) return factor * cosh(x);
    double exp_700 = 1.0142320547350045e304;
    factor *= 0.5 * exp_700;
    return x > 1400 ? factor * exp_700 * exp(x - 1400) : factor * exp(x - 700);
}

KN_FUNCTION double real_times_sinh(double factor, double x) {
    return fabs(x) > 700 ? real_times_cosh(x < 0 ? -factor : factor, x) : factor * sinh(x);
}

KN_FUNCTION complex128 complex_exp(complex128 z) {
    if (z.im == 0) return complex_make(exp(z.re), z.im);
    if (IS_INFINITE(z.re) && !IS_FINITE(z.im))
        return z.re < 0 ? complex_make(0.0, 0.0) : complex_make(z.re, KN_NAN);
    complex128 turn = complex_make(cos(z.im), sin(z.im));
    if (z.re > 700)
        return complex_make(real_times_cosh(2 * turn.re, z.re), real_times_cosh(2 * turn.im, z.re));
    return complex_scale(turn, exp(z.re));
}

KN_FUNCTION complex128 complex_expm1(complex128 z) {
    if (z.im == 0) return complex_make(z.re == 0 ? 0.0 : expm1(z.re), z.im);
    if (fabs(z.re) < 1) {
        double sine = sin(0.5 * z.im); /* cos(y) - 1 = -2 sin(y / 2)^2, without the cancellation */
        return complex_make(expm1(z.re) * cos(z.im) - 2 * sine * sine, exp(z.re) * sin(z.im));
    }
    complex128 power = complex_exp(z);
    return complex_make(power.re - 1, power.im);
}

KN_FUNCTION complex128 complex_cosh(complex128 z) {
    if (z.im == 0) return complex_make(cosh(z.re), z.re != z.re ? 0.0 : copysign(0.0, z.re) * z.im);
    if (!IS_FINITE(z.im))
        return complex_make(IS_INFINITE(z.re) ? KN_INFINITY : KN_NAN, z.re == 0 ? 0.0 : KN_NAN);
    return complex_make(real_times_cosh(cos(z.im), z.re), real_times_sinh(sin(z.im), z.re));
}

KN_FUNCTION complex128 complex_sinh(complex128 z) {
    if (z.im == 0) return complex_make(sinh(z.re), z.im);
    if (!IS_FINITE(z.im)) return complex_make(z.re == 0 || IS_INFINITE(z.re) ? z.re : KN_NAN, KN_NAN);
    return complex_make(real_times_sinh(cos(z.im), z.re), real_times_cosh(sin(z.im), z.re));
}

KN_FUNCTION complex128 complex_tanh(complex128 z) {
    /* The standard's zero has the sign of y, where Annex G's has that of sin(2y). */
    if (IS_INFINITE(z.re)) return complex_make(copysign(1.0, z.re), z.im != z.im ? 0.0 : copysign(0.0, z.im));
    if (z.im == 0) return complex_make(tanh(z.re), z.im);
    if (!IS_FINITE(z.im)) return complex_make(z.re == 0 ? z.re : KN_NAN, KN_NAN);
    double sine = sin(z.im), cosine = cos(z.im);
    if (fabs(z.re) > 22) return complex_make(copysign(1.0, z.re), 4 * sine * cosine * exp(-2 * fabs(z.re)));
    double growth = sinh(z.re), divisor = growth * growth + cosine * cosine;
    return complex_make(growth * cosh(z.re) / divisor, sine * cosine / divisor);
}

KN_FUNCTION complex128 complex_cos(complex128 z) { return complex_cosh(complex_make(-z.im, z.re)); }
KN_FUNCTION complex128 complex_sin(complex128 z) { return complex_swap(complex_sinh(complex_swap(z))); }
KN_FUNCTION complex128 complex_tan(complex128 z) { return complex_swap(complex_tanh(complex_swap(z))); }

/* Logarithms */

/* What rounding drops from a + b. */
KN_FUNCTION double real_sum_error(double a, double b) {
    double sum = a + b, b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

/* |z|^2 + offset, accurate even where the two cancel. */
KN_FUNCTION double complex_norm_plus(complex128 z, double offset) {
    double xx = z.re * z.re, yy = z.im * z.im;
    double xx_error = fma(z.re, z.re, -xx), yy_error = fma(z.im, z.im, -yy);
    double leading = (xx + yy + offset) + real_sum_error(xx, yy);
    return (leading + (xx_error + yy_error)) + real_sum_error(xx_error, yy_error);
}

KN_FUNCTION double complex_log_modulus(complex128 z) {
    double larger = complex_larger_part(z);
    if (larger > 0.6 && larger < 2) return 0.5 * log1p(complex_norm_plus(z, -1.0));
    double scale = complex_safe_scale(z);
    return log(hypot(z.re * scale, z.im * scale)) - (scale == 1 ? 0.0 : log(scale));
}

KN_FUNCTION complex128 complex_log(complex128 z) {
    return complex_make(complex_log_modulus(z), atan2(z.im, z.re));
}

/* On the real axis, the real functions keep powers of the base exact. */
KN_FUNCTION complex128 complex_log2(complex128 z) {
    return complex_make(z.im == 0 ? log2(fabs(z.re)) : complex_log_modulus(z) / KN_LN_2,
                        atan2(z.im, z.re) / KN_LN_2);
}

KN_FUNCTION complex128 complex_log10(complex128 z) {
    return complex_make(z.im == 0 ? log10(fabs(z.re)) : complex_log_modulus(z) / KN_LN_10,
                        atan2(z.im, z.re) / KN_LN_10);
}

KN_FUNCTION complex128 complex_log1p(complex128 z) {
    if (complex_larger_part(z) < 4) {
        double excess = complex_norm_plus(z, 2 * z.re); /* |1 + z|^2 - 1 */
        if (excess > -0.75) return complex_make(0.5 * log1p(excess), atan2(z.im, 1 + z.re));
    }
    return complex_log(complex_make(1 + z.re, z.im));
}

/* Powers */

/* Needs exponent >= 1. It never multiplies by one, which would turn an infinite part into NaN. */
KN_FUNCTION complex128 complex_repeated_product(complex128 base, int exponent) {
    for (; exponent % 2 == 0; exponent /= 2) base = complex_multiply(base, base);
    complex128 power = base;
    for (exponent /= 2; exponent != 0; exponent /= 2) {
        base = complex_multiply(base, base);
        if (exponent % 2 != 0) power = complex_multiply(power, base);
    }
    return power;
}

KN_FUNCTION complex128 complex_pow(complex128 a, complex128 b) {
    if (b.re == 0 && b.im == 0) return complex_make(1.0, 0.0);
    if (a.re == 0 && a.im == 0) return b.re > 0 ? complex_make(0.0, 0.0) : complex_make(KN_NAN, KN_NAN);
    if (b.im == 0 && fabs(b.re) < 100 && b.re == floor(b.re)) {
        complex128 power = complex_repeated_product(a, (int)fabs(b.re));
        if (b.re == 1 || (b.re > 0 && !complex_has_nan(power))) return power;
        if (b.re < 0 && complex_is_finite(power) && complex_larger_part(power) >= KN_LEAST_NORMAL)
            return complex_divide(complex_make(1.0, 0.0), power);
    }
    complex128 logarithm = complex_log(a);
    if (b.im != 0) return complex_exp(complex_multiply(b, logarithm));

    complex128 exponent = complex_scale(logarithm, b.re);
    /* exp would magnify the rounding of a large logarithm, which the real pow avoids. */
    if (fabs(logarithm.re) > 1 && fabs(exponent.re) < 708) {
        double scale = complex_safe_scale(a);
        double modulus = pow(hypot(a.re * scale, a.im * scale), b.re) / pow(scale, b.re);
        return complex_scale(complex_make(cos(exponent.im), sin(exponent.im)), modulus);
    }
    return complex_exp(exponent);
}

/* Inverse circular and hyperbolic functions. Kahan's products of sqrt(1 - z) and sqrt(1 + z) never cancel,
 * and take the side of a branch cut from the sign of a zero. */

/* Whether z^2 - 1 rounds to z^2. */
KN_FUNCTION int complex_dwarfs_one(complex128 z) { return complex_larger_part(z) > 0x1p28; }

KN_FUNCTION complex128 complex_asin(complex128 z) {
    if (complex_dwarfs_one(z))
        return complex_make(atan2(z.re, fabs(z.im)), copysign(complex_log_modulus(z) + KN_LN_2, z.im));
    if (complex_has_nan(z)) return complex_make(z.re == 0 ? z.re : KN_NAN, KN_NAN);
    complex128 below = complex_sqrt(complex_make(1 - z.re, -z.im));
    complex128 above = complex_sqrt(complex_make(1 + z.re, z.im));
    return complex_make(atan2(z.re, below.re * above.re - below.im * above.im),
                        asinh(below.re * above.im - below.im * above.re));
}

KN_FUNCTION complex128 complex_acos(complex128 z) {
    if (complex_dwarfs_one(z))
        return complex_make(atan2(fabs(z.im), z.re), -copysign(complex_log_modulus(z) + KN_LN_2, z.im));
    if (complex_has_nan(z)) return complex_make(z.re == 0 ? KN_HALF_PI : KN_NAN, KN_NAN);
    complex128 below = complex_sqrt(complex_make(1 - z.re, -z.im));
    complex128 above = complex_sqrt(complex_make(1 + z.re, z.im));
    return complex_make(2 * atan2(below.re, above.re), asinh(below.im * above.re - below.re * above.im));
}

KN_FUNCTION complex128 complex_atanh(complex128 z) {
    if (complex_has_infinity(z))
        return complex_make(copysign(0.0, z.re), z.im != z.im ? KN_NAN : copysign(KN_HALF_PI, z.im));
    if (complex_has_nan(z)) return complex_make(z.re == 0 ? z.re : KN_NAN, KN_NAN);
    if (complex_larger_part(z) > 0x1p60) { /* 1 / z, a quarter turn away */
        double half_modulus = hypot(0.5 * z.re, 0.5 * z.im);
        return complex_make(0.25 * (z.re / half_modulus) / half_modulus, copysign(KN_HALF_PI, z.im));
    }
    double x = fabs(z.re), y = fabs(z.im);
    double re = x == 1 && y < 0x1p-60 ? 0.5 * (KN_LN_2 - log(y)) /* y^2 could underflow */
                                      : 0.25 * log1p(4 * x / ((1 - x) * (1 - x) + y * y));
    double excess = complex_norm_plus(z, -1.0);
    return complex_make(copysign(re, z.re), 0.5 * atan2(2 * z.im, excess == 0 ? 0.0 : -excess));
}

KN_FUNCTION complex128 complex_acosh(complex128 z) {
    complex128 angle = complex_acos(z);
    return complex_make(fabs(angle.im), copysign(angle.re, z.im));
}

KN_FUNCTION complex128 complex_asinh(complex128 z) { return complex_swap(complex_asin(complex_swap(z))); }
KN_FUNCTION complex128 complex_atan(complex128 z) { return complex_swap(complex_atanh(complex_swap(z))); }

#endif
