/* Exact samplers of counts, in double precision, for the CPU, CUDA and OpenCL. They follow samplers.h. Small
 * means walk up the distribution function; others use W. Hoermann's transformed rejection, PTRS and BTRS. */

/* log(k!) less Stirling's formula for it, for k >= 1. */
KN_FUNCTION double stirling_error(double k) {
    if (k < 16) {
        double factorial = 1;
        KN_NO_UNROLL for (int i = 2; i <= (int)k; i++) factorial *= i;
        return log(factorial) - (k + 0.5) * log(k) + k - 0.91893853320467274;
    }
    const double r = 1 / (k * k);
    return (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680 - r * (1.0 / 1188))))) / k;
}

/* The logarithm of a Poisson probability, without the huge terms that would cancel for a large mean. */
KN_RARELY_CALLED double poisson_log_mass(double k, double mean) {
    if (k == 0) return -mean;
    return k - mean - k * log1p((k - mean) / mean) - 0.5 * log(6.2831853071795865 * k) - stirling_error(k);
}

/* Two independent Poisson counts, given their sum, are binomial. */
KN_FUNCTION double binomial_log_mass(double k, double n, double p) {
    return poisson_log_mass(k, n * p) + poisson_log_mass(n - k, n - n * p) - poisson_log_mass(n, n);
}

/* Each mass is the one before times (a - b k) / k. Should rounding leave u unspent, it is drawn again. */
KN_FUNCTION double count_by_inversion(draw_source source, double first_mass, double a, double b) {
    for (;; draw_again(&source)) {
        double u = unit_of_double(source.block, 0), mass = first_mass;
        KN_NO_UNROLL for (int k = 1; mass > 0 && k < 200; k++) {
            if (u <= mass) return k - 1;
            u -= mass;
            mass *= (a - b * k) / k;
        }
    }
}

KN_FUNCTION double sample_poisson_double(draw_source source, double mean, double unused) {
    (void)unused;
    if (!(mean > 0 && mean <= 0x1p52)) return 0;
    if (mean < 10) return count_by_inversion(source, exp(-mean), mean, 0);
    const double b = 0.931 + 2.53 * sqrt(mean), a = -0.059 + 0.02483 * b, whole = floor(mean);
    for (;; draw_again(&source)) {
        const double u = unit_of_double(source.block, 0) - 0.5, v = unit_of_double(source.block, 1),
                     edge = 0.5 - fabs(u);
        const double k = whole + floor((2 * a / edge + b) * u + (mean - whole) + 0.43);
        if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
        if (k < 0 || (edge < 0.013 && v > edge)) continue;
        if (log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b)) <= poisson_log_mass(k, mean))
            return k;
    }
}

/* For p up to a half. */
KN_FUNCTION double rare_binomial(draw_source source, double n, double p) {
    const double mean = n * p, odds = p / (1 - p);
    if (mean < 10) return count_by_inversion(source, exp(n * log1p(-p)), (n + 1) * odds, odds);
    const double spread = sqrt(mean * (1 - p)), b = 1.15 + 2.53 * spread, a = -0.0873 + 0.0248 * b + 0.01 * p;
    const double whole = floor(mean);
    for (;; draw_again(&source)) {
        const double u = unit_of_double(source.block, 0) - 0.5, v = unit_of_double(source.block, 1),
                     edge = 0.5 - fabs(u);
        const double k = whole + floor((2 * a / edge + b) * u + (mean - whole) + 0.5);
        if (k < 0 || k > n) continue;
        if (edge >= 0.07 && v <= 0.92 - 4.2 / b) return k;
        const double bound = binomial_log_mass(k, n, p) - binomial_log_mass(floor((n + 1) * p), n, p);
        if (log(v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b)) <= bound) return k;
    }
}

KN_FUNCTION double sample_binomial_double(draw_source source, double n, double p) {
    if (!(n > 0 && n <= 0x1p53 && p >= 0 && p <= 1)) return 0;
    const double rarer = rare_binomial(source, floor(n), p <= 0.5 ? p : 1 - p);
    return p <= 0.5 ? rarer : floor(n) - rarer;
}
