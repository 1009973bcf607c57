/* Polygamma and Bessel functions of a small whole order, for the CPU, CUDA and OpenCL. Each family is closed
 * under differentiation. They are summed from their series, so they need no tables. */
#ifndef KILN_KERNELS_SPECIAL_H
#define KILN_KERNELS_SPECIAL_H

#define SPECIAL_PI 3.14159265358979323846

KN_FUNCTION double special_power(double x, int n) {
    double power = 1;
    KN_NO_UNROLL for (int i = 0; i < n; i++) power *= x;
    return power;
}

/* The sum of (x + k)^-(n + 1) over k >= 0, for a positive x. For n = 0, which diverges, it is -digamma(x).
 * After the first terms, Euler and Maclaurin's formula gives the rest. */
KN_FUNCTION double special_zeta(int n, double x) {
    double first = 0;
    KN_NO_UNROLL while (x < 12 + 2 * n) first += special_power(1 / x, n + 1), x += 1;
    const double r = 1 / (x * x), m = n;
    double series = 7.0 / 6 / 87178291200;
    series = -691.0 / 2730 / 479001600 + series * r * ((m + 12) * (m + 13));
    series = 5.0 / 66 / 3628800 + series * r * ((m + 10) * (m + 11));
    series = -1.0 / 30 / 40320 + series * r * ((m + 8) * (m + 9));
    series = 1.0 / 42 / 720 + series * r * ((m + 6) * (m + 7));
    series = -1.0 / 30 / 24 + series * r * ((m + 4) * (m + 5));
    series = 1.0 / 6 / 2 + series * r * ((m + 2) * (m + 3));
    const double rest = 0.5 / x + series * r * (m + 1);
    return first + (n ? special_power(1 / x, n) * (1 / m + rest) : rest - log(x));
}

/* The sum of (f + k)^-(n + 1) over all whole k, for f within a half of 0. */
KN_FUNCTION double special_periodic_zeta(int n, double f) {
    const double size = fabs(f);
    const int is_far = size > 0.25;
    if (n == 0) {
        const double slope = tan(SPECIAL_PI * (is_far ? 0.5 - size : size));
        return copysign(is_far ? SPECIAL_PI * slope : SPECIAL_PI / slope, f);
    }
    double sum = 0;
    KN_NO_UNROLL for (int side = 0; side < 2; side++) sum =
        special_zeta(n, side ? size : 1 - size) + (n % 2 ? sum : -sum);
    return f < 0 && n % 2 == 0 ? -sum : sum;
}

/* Derivative number `order` of digamma. */
KN_FUNCTION double special_polygamma(double order, double x) {
    const int n = order > 0 && order < 64 ? (int)order : 0;
    if (x <= 0 && x == rint(x))
        return x == 0 ? -special_power(-1, n) * special_power(1 / x, n + 1) : (x - x) / 0.0;
    double factor = -1;
    KN_NO_UNROLL for (int i = 1; i <= n; i++) factor *= -i;
    const double sum = special_zeta(n, x < 0 ? 1 - x : x);
    return factor * (x < 0 ? special_periodic_zeta(n, x - rint(x)) + (n % 2 ? -sum : sum) : sum);
}

/* The power series of I, or with a sign of -1 that of J. */
KN_FUNCTION double special_bessel_series(int n, double x, double sign) {
    double term = 1;
    KN_NO_UNROLL for (int k = 1; k <= n; k++) term *= x / (2 * k);
    double sum = term;
    KN_NO_UNROLL for (int k = 1; fabs(term) > 0x1p-56 * fabs(sum); k++) sum += term *=
        sign * (x / (2 * k)) * (x / (2 * (k + n)));
    return sum;
}

/* The even terms of Hankel's expansion, or the odd ones. With a sign of -1 they alternate, as J's do. */
KN_FUNCTION double special_hankel(int n, double x, double sign, int is_odd) {
    const double four_squares = 4.0 * n * n, step = 0.125 / x;
    double term = is_odd ? (four_squares - 1) * step : 1, sum = term;
    KN_NO_UNROLL for (int k = is_odd + 1; k < 40 && fabs(term) > 0x1p-58; k += 2) sum += term *=
        sign * (four_squares - (2 * k - 1) * (2 * k - 1)) * (four_squares - (2 * k + 1) * (2 * k + 1)) /
        (k * (k + 1)) * step * step;
    return sum;
}

KN_FUNCTION double special_bessel_i(double order, double x) {
    const int n = order > 0 && order < 64 ? (int)order : 0;
    const double size = fabs(x);
    if (!(size >= 20 + n)) return x != x ? x : special_bessel_series(n, x, 1);
    const double root = exp(size / 2), /* exp(size) overflows before the result does */
        sum = special_hankel(n, size, 1, 0) - special_hankel(n, size, 1, 1);
    const double value = size > 1000 ? root * root : root * (sum / sqrt(2 * SPECIAL_PI * size)) * root;
    return x < 0 && n % 2 ? -value : value;
}

/* Miller's recurrence downwards, scaled so that J0 + 2 J2 + 2 J4 + ... is 1. */
KN_FUNCTION double special_bessel_recurrence(int n, double x) {
    double above = 0, here = 1, sum = 0, wanted = 0;
    KN_NO_UNROLL for (int k = 2 * (int)(0.8 * fabs(x) + 12 + n); k > 0; k--) {
        const double below = 2 * k / x * here - above;
        if (k % 2 == 0) sum += 2 * here;
        above = here, here = below;
        if (k - 1 == n) wanted = here;
    }
    return wanted / (sum + here);
}

KN_FUNCTION double special_bessel_j(double order, double x) {
    const int n = order > 0 && order < 64 ? (int)order : 0;
    const double size = fabs(x);
    if (!IS_FINITE(x)) return x != x ? x : 0;
    if (size < 20 + n) return size < 2 ? special_bessel_series(n, x, -1) : special_bessel_recurrence(n, x);
    /* The phase is turned by identities, since subtracting from a large x would round it. */
    const double p = special_hankel(n, size, -1, 0), q = special_hankel(n, size, -1, 1), sine = sin(size),
                 cosine = cos(size), along = cosine + sine, across = sine - cosine;
    const double value =
        (n % 2 ? p * across + q * along : p * along - q * across) / sqrt(size) / sqrt(SPECIAL_PI);
    return (n % 4 >= 2) != (x < 0 && n % 2) ? -value : value;
}

#endif
