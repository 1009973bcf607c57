/* Monte Carlo estimates store none of their draws. */
#include "support_random.h"

enum { MEBIBYTE = 1 << 20 };

static double read_within(kn_array *estimate, uint64_t most_bytes) {
    assert_ok(kn_reset_peak(NULL));
    const kn_stats before = stats_now();
    const double value = *doubles_of(estimate);
    assert_in_range(RISE(before, peak_bytes), 0, most_bytes);
    return value;
}

static void assert_estimate(double got, double expected, double deviation, int64_t count, double bias) {
    if (!(fabs(got - expected) <= 4.5 * deviation / sqrt((double)count) + bias))
        fail_because("the estimate is %.7g, not %.7g", got, expected);
}

/* The mean is Black and Scholes's price, before discounting. */
static void check_european_call(int64_t count) {
    kn_array *z = DRAW(KN_FLOAT32, count, KN_NORMAL);
    kn_array *mean = KN_FORMULA(s, "mean(maximum(100 * exp(0.03 + 0.2 * z) - 100, 0))", z);
    assert_estimate(read_within(mean, 16 * MEBIBYTE - 1), 10.986396, 15.474, count, 1e-4);
}

TEST(monte_carlo_runs_in_under_16_mebibytes) { check_european_call(1 << (runs_on("cuda") ? 30 : 23)); }

TEST(two_to_the_36_draws) {
    if (!runs_on("cuda")) skip_because("so many draws take a GPU");
    check_european_call(INT64_C(1) << 36);
}

TEST(an_asian_option_stores_no_paths) {
    enum { STEPS = 252 };
    const int64_t paths = 1 << (runs_on("cuda") ? 24 : 14);
    kn_array *z = kn_random(s, NULL, KN_FLOAT32, KN_INTS(paths, STEPS), KN_DISTRIBUTION(KN_NORMAL), KEY);
    kn_array *price = KN_FORMULA(s,
                                 "growth = exp(cumulative_sum(0.03 / 252 + 0.2 / sqrt(252.0) * z, axis=1));"
                                 "exp(-0.05) * mean(maximum(100 * mean(growth, axis=1) - 100, 0))",
                                 z);
    /* A few numbers for each path may be kept. The price is NumPy's, with a control variate. */
    const uint64_t allowed = (uint64_t)paths * 4 * sizeof(float) + MEBIBYTE;
    assert_estimate(read_within(price, allowed), 5.7824, 8.0, paths, 2e-3);
}
