/* Distributions that round differently on each device agree with the CPU as closely as docs/random.md says.
 */
#include "support_random.h"

enum { COUNT = 100000, MOST_FLIPS = COUNT / 10000 };

/* The error is relative to |x| + 1, so parameters keep the scale near 1. */
static void check_agreement(int count, const scalar_draw *draws) {
    if (runs_on("cpu")) skip_because("the CPU is what the other devices are compared with");
    kn_array **results = scratch((size_t)count * sizeof(kn_array *));
    for (int i = 0; i < count; i++) results[i] = drawn_on(NULL, draws[i], KN_INTS(COUNT), KEY);
    if (runs_on("opencl")) assert_ok(kn_eval(count, results)); /* fewer kernels to compile */
    for (const scalar_draw *d = draws; d < draws + count; d++) {
        describe_case("%s", name_of(*d));
        const double allowed = d->dtype == KN_FLOAT32 ? 1e-5 : d->dtype == KN_FLOAT64 ? 1e-13 : 0;
        const bool rejects = d->kind >= KN_GAMMA;
        const double *got = doubles_of(results[d - draws]);
        const double *expected = doubles_of(drawn_on(the_cpu(), *d, KN_INTS(COUNT), KEY));
        double worst = 0;
        int flips = 0;
        for (int i = 0; i < COUNT; i++) {
            const double error = fabs(got[i] - expected[i]) / (fabs(expected[i]) + 1);
            if (error <= allowed) worst = fmax(worst, error);
            else flips++;
        }
        print_message("%s: error %.2g, and %d of %d beyond %g\n", name_of(*d), worst, flips, COUNT, allowed);
        assert_in_range(flips, 0, rejects ? MOST_FLIPS : 0);
    }
}

TEST(continuous_distributions) {
    for (kn_dtype t = KN_FLOAT32; t <= KN_FLOAT64; t++) {
        const scalar_draw draws[] = {{KN_NORMAL, t, {0, 1}},
                                     {KN_LOGNORMAL, t, {0, 1}},
                                     {KN_EXPONENTIAL, t, {1}},
                                     {KN_CAUCHY, t, {0, 1}},
                                     {KN_GAMMA, t, {0.3, 1}},
                                     {KN_GAMMA, t, {2.5, 1}},
                                     {KN_GAMMA, t, {1e6, 1}},
                                     {KN_BETA, t, {2, 5}},
                                     {KN_BETA, t, {0.5, 0.3}},
                                     {KN_TRUNCATED_NORMAL, t, {-1, 3, 0, 1}},
                                     {KN_TRUNCATED_NORMAL, t, {0.5, 0.7, 0, 1}},
                                     {KN_TRUNCATED_NORMAL, t, {6, INFINITY, 0, 1}}};
        check_agreement(COUNT_OF(draws), draws);
    }
}

TEST(counts_without_a_table) {
    static const scalar_draw draws[] = {{KN_POISSON, KN_INT64, {5000}},
                                        {KN_POISSON, KN_INT64, {1e10}},
                                        {KN_BINOMIAL, KN_INT64, {1e5, 0.3}},
                                        {KN_BINOMIAL, KN_INT64, {1e12, 0.9}}};
    check_agreement(COUNT_OF(draws), draws);
}
