/* The special functions that the C library lacks, in long double, and by other methods than Kiln's. */
#ifndef KILN_TESTS_REFERENCE_SPECIAL_H
#define KILN_TESTS_REFERENCE_SPECIAL_H

#include <math.h>

/* From so far up that two terms of its expansion are enough. */
static inline long double digamma(long double x) {
    enum { FAR = 2000 };
    if (x <= 0 && x == rintl(x)) return x == 0 ? -1 / x : NAN;
    if (x < 0) return digamma(1 - x) - M_PIl / tanl(M_PIl * (x - rintl(x)));
    const long double far = x + FAR, r = 1 / (far * far);
    long double sum = logl(far) - 0.5L / far - r / 12 + r * r / 120;
    for (int k = FAR - 1; k >= 0; k--) sum -= 1 / (x + k);
    return sum;
}

/* By Newton's method, which from 0 never overshoots. */
static inline long double inverse_erf(long double y) {
    const long double size = fabsl(y);
    if (!(size < 1)) return size == 1 ? y * INFINITY : NAN;
    long double x = 0;
    for (int i = 0; i < 64; i++)
        x += (size < 0.5 ? size - erfl(x) : erfcl(x) - (1 - size)) * expl(x * x) / M_2_SQRTPIl;
    return copysignl(x, y);
}

static inline long double logistic(long double x) { return 1 / (1 + expl(-x)); }

/* The mean of exp(x cos(t)) round the circle. */
static inline long double bessel_i0(long double x) {
    enum { POINTS = 256 };
    if (fabsl(x) > 1000) return INFINITY;
    long double sum = 0;
    for (int k = 0; k < POINTS; k++) sum += expl(x * cosl(M_PIl * (k + 0.5L) / POINTS));
    return sum / POINTS;
}

#endif
