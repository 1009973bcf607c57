/* The hypergeometric, Zipf and von Mises samplers, in double precision. They follow counts.h. */

/* But for a constant. Four independent Poisson counts, given the sums of their table's rows and columns, are
 * hypergeometric; with these means no term is large. */
KN_FUNCTION double hypergeometric_log_mass(double k, double good, double bad, double taken) {
    const double share = taken / (good + bad);
    double sum = 0;
    KN_NO_UNROLL for (int cell = 0; cell < 4; cell++) {
        const double all = cell < 2 ? good : bad, count = cell < 2 ? k : taken - k;
        sum += poisson_log_mass(cell % 2 ? all - count : count, cell % 2 ? all - all * share : all * share);
    }
    return sum;
}

/* E. Stadlober's ratio of uniforms, for at most half of the items, of which at most half are good. */
KN_FUNCTION double rare_hypergeometric(draw_source source, double good, double bad, double taken) {
    const double all = good + bad, mean = taken * good / all, most = good < taken ? good : taken;
    if (most == 0) return 0;
    const double variance = mean * (bad / all) * ((all - taken) / (all - 1));
    const double width = 1.7155277699214135 * sqrt(variance + 0.5) + 0.8989161620588988;
    const double peak =
        hypergeometric_log_mass(floor((taken + 1) * (good + 1) / (all + 2)), good, bad, taken);
    for (;; draw_again(&source)) {
        const double u = unit_of_double(source.block, 0), v = unit_of_double(source.block, 1);
        const double k = floor(mean + 0.5 + width * (v - 0.5) / u);
        if (k >= 0 && k <= most && 2 * log(u) <= hypergeometric_log_mass(k, good, bad, taken) - peak)
            return k;
    }
}

/* A sampler has two operands, so their fractions carry the low and the high 16 bits of the number taken. */
KN_FUNCTION double sample_hypergeometric_double(draw_source source, double a, double b) {
    const double good = floor(a), bad = floor(b),
                 taken = floor((a - good) * 0x1p16) + floor((b - bad) * 0x1p16) * 0x1p16,
                 left = good + bad - taken;
    if (!(good >= 0 && bad >= 0 && left >= 0 && good + bad <= 0x1p31)) return 0;
    const double fewer = left < taken ? left : taken;
    const double rarer = rare_hypergeometric(source, good < bad ? good : bad, good < bad ? bad : good, fewer);
    const double count = good < bad ? rarer : fewer - rarer;
    return left < taken ? good - count : count;
}

/* L. Devroye's rejection, from a Pareto variable that is cut off where int64 ends. */
KN_FUNCTION double sample_zipf_double(draw_source source, double a, double unused) {
    (void)unused;
    if (!(a > 1 && a < 1024)) return 1;
    const double s = a - 1, reach = expm1(-s * 43.668272375276551), bound = -expm1(-s * 0.69314718055994531);
    for (;; draw_again(&source)) {
        const double k = floor(exp(-log1p(unit_of_double(source.block, 0) * reach) / s));
        if (k < 0x1p63 && unit_of_double(source.block, 1) * k * -expm1(-s * log1p(1 / k)) <= bound) return k;
    }
}

/* Best and Fisher's rejection from a wrapped Cauchy, written in the tangent of half the angle, in which
 * nothing cancels at any concentration. */
KN_FUNCTION double sample_vonmises_double(draw_source source, double kappa, double unused) {
    (void)unused;
    if (!(kappa >= 0) || !IS_FINITE(kappa)) return 0;
    const double least = 0.5 + 0.25 / (hypot(0.5, kappa) + kappa),
                 spread = sqrt(least / 2) / sqrt(least / 2 + kappa);
    for (;; draw_again(&source)) {
        const double t = spread * tan(1.5707963267948966 * centred_of_double(source.block));
        const double height = least + kappa * (2 * t * t / (1 + t * t));
        if (log(height / unit_of_double(source.block, 1)) + 1 >= height) return 2 * atan(t);
    }
}
