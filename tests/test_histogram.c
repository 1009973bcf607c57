/* bincount and histogram. */
#include "support.h"

static void assert_bincount(kn_dtype dtype, int64_t n, int bins, bool has_weights) {
    describe_case("%lld of %s in %d bins", (long long)n, kn_dtype_name(dtype), bins);
    kn_array *x = random_array(dtype, KN_INTS(n), 0, bins - 1),
             *weights = has_weights ? random_array(KN_FLOAT32, KN_INTS(n), -1, 1) : NULL;
    double *at = doubles_of(x), *each = weights ? doubles_of(weights) : NULL,
           *expected = scratch((size_t)bins * sizeof(double));
    for (int64_t i = 0; i < n; i++) expected[(int)at[i]] += each ? each[i] : 1;
    assert_doubles(kn_bincount(s, x, KN_BINCOUNT(.weights = weights, .minlength = bins)), 1e-12, bins,
                   expected);
}

TEST(counts_are_right_in_few_bins_and_in_many) {
    assert_bincount(KN_UINT8, 200003, 256, false);
    assert_bincount(KN_INT32, 200003, 3, false);
    assert_bincount(KN_INT32, 70001, 3000, false);
    assert_bincount(KN_INT32, 70001, 9000, false);
    assert_bincount(KN_INT32, 70001, 128, true);
    if (case_count(1, 1, 0)) assert_bincount(KN_INT32, 5001, 129, true);
}

TEST(the_length_is_one_past_the_largest_element) {
    assert_values(kn_bincount(s, VECTOR(KN_UINT8, 3, 1, 3), NULL), 0, 1, 0, 2);
    assert_values(kn_bincount(s, VECTOR(KN_INT32, 2), KN_BINCOUNT(.minlength = 2)), 0, 0, 1);
    assert_values(kn_bincount(s, counting(KN_INT32, KN_INTS(0)), KN_BINCOUNT(.minlength = 2)), 0, 0);
    if (runs_on("opencl")) return;
    assert_values(kn_bincount(s, VECTOR(KN_BOOL, 1, 1, 0), NULL), 1, 2);
    assert_values(kn_sum(s, kn_bincount(s, VECTOR(KN_UINT8, 255), KN_BINCOUNT(.minlength = 300)), NULL), 1);
}

TEST(bins_hold_their_left_edge_and_the_last_both) {
    kn_array *x = VECTOR(KN_FLOAT64, 0, 0.1, 0.2, 0.3, 0.7, 1, -0.01, 1.01, NAN, INFINITY), *edges = NULL;
    kn_array *counts =
        kn_histogram(s, x, KN_HISTOGRAM(.range = KN_ITEMS(double, 0, 1), .edges_used = &edges));
    assert_values(counts, 1, 1, 2, 0, 0, 0, 1, 0, 0,
                  1); /* 0.3 and 0.7 lie just under their edges, as in NumPy */
    if (runs_on("opencl")) return;
    assert_same(kn_histogram(s, x, KN_HISTOGRAM(.edges = edges)), counts);
    assert_values(kn_histogram(s, VECTOR(KN_INT8, 5, 5), KN_HISTOGRAM(.bins = 2)), 0, 2);
    assert_values(kn_histogram(s, VECTOR(KN_INT8, 0, 1, 4),
                               KN_HISTOGRAM(.edges = VECTOR(KN_INT8, 0, 2, 6),
                                            .weights = VECTOR(KN_INT8, 1, 2, 5), .density = true)),
                  3.0 / 16, 5.0 / 32);
    kn_array *pixels = random_array(KN_UINT8, KN_INTS(50, 100), 3, 250);
    assert_same(kn_histogram(s, pixels, NULL), kn_histogram(s, kn_astype(s, pixels, KN_INT32), NULL));
}

TEST(bins_may_be_as_narrow_or_as_wide_as_floats_allow) {
    if (runs_on("opencl")) skip_because("it would compile many kernels");
    kn_array *samples[] = {VECTOR(KN_FLOAT32, 16777216, 16777218, 16777220),
                           VECTOR(KN_FLOAT32, -3e38, 1, 3e38), VECTOR(KN_FLOAT64, -1e308, 1, 1e308),
                           VECTOR(KN_FLOAT32, 1e9, 1e9)};
    for (int i = 0; i < COUNT_OF(samples); i++) {
        describe_case("sample %d", i);
        kn_array *edges = NULL,
                 *counts = kn_histogram(s, samples[i], KN_HISTOGRAM(.bins = 21, .edges_used = &edges));
        assert_same(counts, kn_histogram(s, samples[i], KN_HISTOGRAM(.edges = edges)));
    }
}

TEST(bad_input_is_explained) {
    kn_array *x = VECTOR(KN_INT32, 1, -2);
    assert_fails(kn_bincount(s, x, NULL), KN_ERROR_VALUE, "bincount: an element is negative: -2");
    assert_fails(kn_bincount(s, VECTOR(KN_FLOAT32, 1), NULL), KN_ERROR_TYPE, "not an integer type");
    assert_fails(kn_bincount(s, x, KN_BINCOUNT(.weights = VECTOR(KN_INT32, 1))), KN_ERROR_VALUE,
                 "the weights have shape (1,), not (2,)");
    assert_fails(kn_histogram(s, x, KN_HISTOGRAM(.bins = -1)), KN_ERROR_VALUE, "-1 bins");
    assert_fails(kn_histogram(s, x, KN_HISTOGRAM(.range = KN_ITEMS(double, 0, NAN))), KN_ERROR_VALUE,
                 "not finite");
    assert_fails(kn_histogram(s, x, KN_HISTOGRAM(.edges = x)), KN_ERROR_VALUE, "do not ascend");
}

TEST(counting_launches_nothing_until_it_is_read) {
    kn_array *x = VECTOR(KN_FLOAT32, 0.5, 1.5, 1.5), *bytes = VECTOR(KN_UINT8, 1, 1, 255);
    const double range[] = {0, 2};
    const kn_stats before = stats_now();
    kn_array *counts = kn_histogram(s, x, KN_HISTOGRAM(.bins = 2, .range = range));
    kn_array *sums = kn_histogram(s, x, KN_HISTOGRAM(.bins = 2, .range = range, .weights = x));
    kn_array *of_bytes = kn_bincount(s, bytes, KN_BINCOUNT(.minlength = 256));
    assert_int_equal(RISE(before, launches), 0);
    assert_values(counts, 1, 2);
    assert_values(sums, 0.5, 3);
    assert_true(doubles_of(of_bytes)[1] == 2);
}

TEST(equal_counts_are_merged) {
    kn_array *bytes = VECTOR(KN_UINT8, 1, 1, 255), *counts[3];
    for (int i = 0; i < 3; i++) counts[i] = kn_bincount(s, bytes, KN_BINCOUNT(.minlength = 256));
    kn_stats before = stats_now();
    assert_true(doubles_of(kn_negative(s, counts[0]))[1] == -2);
    const uint64_t alone = RISE(before, launches);
    before = stats_now();
    assert_true(doubles_of(kn_add(s, counts[1], counts[2]))[1] == 4);
    assert_int_equal(RISE(before, launches), alone);
}
