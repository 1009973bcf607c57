/* The heart of the normal quantile function, for the CPU, CUDA and OpenCL. With x = 2 p - 1 and
 * w = -log(1 - x^2), the quantile of p is x * normal_ratio(w, normal_centre(w)). The ratio is smooth in w
 * near the centre, and its quotient by sqrt(w) is smooth in 1 / sqrt(w) in the tails; the polynomials are
 * Chebyshev fits. The change of variable is that of M. Giles, "Approximating the erfinv function". The centre
 * is apart from the branch to the tails, so that a GPU's thread can interleave several and share their
 * constants. */
#define FOUR_TERMS(madd, a, b, c, d) madd(madd(madd(madd(p, t, a), t, b), t, c), t, d)

KN_INLINED float normal_centre_float(float w) {
    const float t = w - 3.125f;
    float p = 9.876416e-10f;
    p = KN_MADD_FLOAT(p, t, -6.516196e-09f);
    p = KN_MADD_FLOAT(p, t, -3.6278646e-08f);
    p = FOUR_TERMS(KN_MADD_FLOAT, 6.019781e-07f, -1.9515783e-06f, -1.9639212e-05f, 0.00026411767f);
    p = FOUR_TERMS(KN_MADD_FLOAT, -0.0010475061f, -0.008532916f, 0.33963495f, 2.3386207f);
    return p;
}

KN_RARELY_CALLED float normal_tail_float(float w) {
    const float root = KN_MATHS(sqrt, w), t = 1 / root - 0.25f;
    float p = 72883.48f;
    p = KN_MADD_FLOAT(p, t, 9137.617f);
    p = KN_MADD_FLOAT(p, t, -5828.602f);
    p = KN_MADD_FLOAT(p, t, -1119.4955f);
    p = FOUR_TERMS(KN_MADD_FLOAT, 134.77869f, 51.134457f, 7.91087f, -0.80078745f);
    p = FOUR_TERMS(KN_MADD_FLOAT, 0.80169517f, 0.11401775f, -0.2802817f, 1.3575686f);
    return w > 200 ? w : p * root; /* only infinity is that large */
}

KN_INLINED float normal_ratio_float(float w, float centre) {
    return w < 6.25f ? centre : normal_tail_float(w);
}

#if KN_HAS_FLOAT64
KN_INLINED double normal_centre_double(double w) {
    const double t = w - 3.125;
    double p = 4.583048198098026e-21;
    p = KN_MADD_DOUBLE(p, t, -1.5747038487797289e-21);
    p = KN_MADD_DOUBLE(p, t, -4.949188055590375e-19);
    p = KN_MADD_DOUBLE(p, t, 1.626377065902945e-18);
    p = FOUR_TERMS(KN_MADD_DOUBLE, 2.2025414916964945e-17, -1.8408716141787847e-16, -5.69675689717853e-17,
                   9.328729249848027e-15);
    p = FOUR_TERMS(KN_MADD_DOUBLE, -5.6586046712459645e-14, -1.148115059715793e-13, 3.720065404608353e-12,
                   -1.8352087508984784e-11);
    p = FOUR_TERMS(KN_MADD_DOUBLE, -7.65695838611443e-11, 1.4866469703719082e-09, -5.816180709117321e-09,
                   -4.111172885960201e-08);
    p = FOUR_TERMS(KN_MADD_DOUBLE, 5.988894869140176e-07, -1.931065040514895e-06, -1.9632852864329775e-05,
                   0.0002640820495474566);
    p = FOUR_TERMS(KN_MADD_DOUBLE, -0.001047511569485382, -0.008532899177268757, 0.3396349587011389,
                   2.338620710026593);
    return p;
}

KN_RARELY_CALLED double normal_tail_double(double w) {
    const double root = sqrt(w);
    if (w < 36) {
        const double t = 1 / root - 0.28125;
        double p = 6.541630764551176e+16;
        p = KN_MADD_DOUBLE(p, t, -6877425471877233.0);
        p = KN_MADD_DOUBLE(p, t, -7466410466172796.0);
        p = KN_MADD_DOUBLE(p, t, 1057888694218922.0);
        p = FOUR_TERMS(KN_MADD_DOUBLE, 354139638094563.75, -74021857166632.73, -7024353485263.513,
                       3051915178236.6016);
        p = FOUR_TERMS(KN_MADD_DOUBLE, -114341943765.73193, -76089162829.38857, 13184279249.569258,
                       721478780.4605939);
        p = FOUR_TERMS(KN_MADD_DOUBLE, -520379258.61122066, 32585288.451119844, 14241251.224180311,
                       -2162603.4887344018);
        p = FOUR_TERMS(KN_MADD_DOUBLE, -336723.9504164151, 81570.52229840659, 9430.639375886298,
                       -2411.508579578422);
        p = FOUR_TERMS(KN_MADD_DOUBLE, -387.1674609125304, 38.924712316620756, 18.240719751468273,
                       1.238470218763568);
        p = FOUR_TERMS(KN_MADD_DOUBLE, 0.8112351416395394, 0.187661540635012, -0.2708566225526876,
                       1.348945122354502);
        return p * root;
    }
    const double t = 1 / root - 0.1015625;
    double p = -8.546620839158842e+18;
    p = FOUR_TERMS(KN_MADD_DOUBLE, 9.862602766373828e+17, 1.1361259241014523e+17, -1.3195822704342918e+16,
                   -1138533215825525.8);
    p = FOUR_TERMS(KN_MADD_DOUBLE, 133995790816805.23, 2363067535400.6123, -273511793342.1307,
                   -47902869874.01176);
    p = FOUR_TERMS(KN_MADD_DOUBLE, 5923538248.231552, -510113522.73869693, 66140979.5949182,
                   -9225316.542113528);
    p = FOUR_TERMS(KN_MADD_DOUBLE, 1249184.0548892485, -173816.74100331584, 25228.47471788029,
                   -3846.296684987899);
    p = FOUR_TERMS(KN_MADD_DOUBLE, 625.3962638306718, -110.54490212778805, 21.974709347744838,
                   -5.768560677000226);
    p = FOUR_TERMS(KN_MADD_DOUBLE, 2.279906001429557, -0.48393152901210523, -0.24065423533782593,
                   1.398368525499548);
    return w > 1000 ? w : p * root;
}

KN_INLINED double normal_ratio_double(double w, double centre) {
    return w < 6.25 ? centre : normal_tail_double(w);
}
#endif
