/* The accuracy of ndtr and ndtri, out to the ends of their ranges. */
#include "reference/functions.h"
#include "support.h"

enum { COUNT = 30000 };

static void check_accuracy(function f, kn_array *result, kn_array *x) {
    const char *name = function_name(f);
    const double allowed =
        runs_on("cpu") ? 6 : 16; /* each is an elementary function, and a few more roundings */
    const kn_dtype t = kn_array_dtype(x);
    const double *given = doubles_of(x), *got = doubles_of(result);
    assert_dtype(result, t);
    long double worst = 0;
    for (int i = 0; i < COUNT; i++) {
        const long double expected = real_of(function_value(f, KN_FLOAT64, given[i], 0));
        const long double error = got[i] == expected ? 0 : fabsl(got[i] - expected) / spacing_at(t, expected);
        if (!(error <= allowed))
            fail_because("%s(%.17g) in %s is off by %.3Lg ULP", name, given[i], kn_dtype_name(t), error);
        worst = fmaxl(worst, error);
    }
    print_message("%s in %s: %.2Lf ULP\n", name, kn_dtype_name(t), worst);
}

TEST(ndtr_is_accurate_far_into_the_tail) {
    double *values = scratch(COUNT * sizeof *values);
    for (kn_dtype t = KN_FLOAT32; t <= KN_FLOAT64; t++) {
        for (int i = 0; i < COUNT; i++)
            values[i] =
                i % 2 ? 12 * random_fraction() - 6 : (t == KN_FLOAT32 ? -15 : -39) * random_fraction();
        kn_array *x = array_of(t, KN_INTS(COUNT), COUNT, values);
        check_accuracy(NDTR, kn_ndtr(s, x), x);
    }
}

TEST(ndtri_is_accurate_near_0_a_half_and_1) {
    double *values = scratch(COUNT * sizeof *values);
    for (kn_dtype t = KN_FLOAT32; t <= KN_FLOAT64; t++) {
        const double digits = t == KN_FLOAT32 ? 24 : 53, least = t == KN_FLOAT32 ? 149 : 1074;
        for (int i = 0; i < COUNT; i++) {
            const double u = random_fraction();
            const double choices[] = {u, exp2(-least * u), 1 - exp2(-digits * u),
                                      0.5 - exp2(-1 - digits * u)};
            values[i] = choices[i % 4];
        }
        kn_array *p = array_of(t, KN_INTS(COUNT), COUNT, values);
        check_accuracy(NDTRI, kn_ndtri(s, p), p);
    }
}

TEST(special_values) {
    for (kn_dtype t = KN_FLOAT32; t <= KN_FLOAT64; t++) {
        assert_values(kn_ndtr(s, VECTOR(t, -INFINITY, -1e30, 0, 1e30, INFINITY, NAN)), 0, 0, 0.5, 1, 1, NAN);
        assert_values(kn_ndtri(s, VECTOR(t, 0, 0.5, 1, -0.1, 1.1, NAN)), -INFINITY, 0, INFINITY, NAN, NAN,
                      NAN);
    }
}
