/* What is fused, seen in the counters: launches, and bytes allocated. Values are checked alongside. */
#include "support_workloads.h"

static kn_array *uniform(int ndim, const int64_t *shape) {
    return random_array(KN_FLOAT32, ndim, shape, 0.5, 2);
}

static void check_one_kernel(source_line at, int count, kn_array *const *outputs) {
    const kn_stats before = stats_now();
    check_status(at, kn_eval(count, outputs), KN_OK, "");
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += (size_t)kn_array_size(outputs[i]) * kn_dtype_size(kn_array_dtype(outputs[i]));
    const size_t launches = RISE(before, launches), allocated = RISE(before, allocated_bytes);
    if (launches != 1 || allocated != bytes)
        fail_at(at, "%zu launches allocated %zu bytes for outputs of %zu", launches, allocated, bytes);
}
/* The arrays take one launch together, which allocates nothing else. */
#define assert_one_kernel(...) check_one_kernel(HERE, KN_ARRAYS(__VA_ARGS__))

TEST(building_an_expression_runs_nothing) {
    kn_array *x = uniform(KN_INTS(300, 300));
    const kn_stats before = stats_now();
    assert_shape(layer_norm(softmax(axpby(x, kn_matrix_transpose(s, x))), x, x), 300, 300);
    assert_int_equal(RISE(before, launches), 0);
    assert_int_equal(RISE(before, allocated_bytes), 0);
}

TEST(an_evaluated_array_is_not_computed_again) {
    kn_array *x = uniform(KN_INTS(5000)), *y = axpby(x, x);
    assert_one_kernel(y);
    const kn_stats before = stats_now();
    assert_ok(kn_eval(KN_ARRAYS(y)));
    assert_close(kn_index(s, y, KN_INDEX(KN_AT(7))), 1e-6, 5 * doubles_of(x)[7] + 1);
    assert_int_equal(RISE(before, launches), 0);
}

static const int64_t row_shapes[][2] = {{64, 4096}, {300, 1001}, {20000, 10}, {5, 10}};

TEST(softmax_is_one_kernel) {
    for (int i = 0; i < COUNT_OF(row_shapes); i++) {
        const int64_t rows = row_shapes[i][0], width = row_shapes[i][1];
        describe_case("%d by %d", (int)rows, (int)width);
        kn_array *x = uniform(2, row_shapes[i]), *y = softmax(x);
        assert_one_kernel(y);
        double *expected = doubles_of(x);
        for (double *row = expected; row < expected + rows * width; row += width) {
            double total = 0;
            for (int64_t j = 0; j < width; j++) total += row[j] = exp(row[j]);
            for (int64_t j = 0; j < width; j++) row[j] /= total;
        }
        assert_doubles(y, 1e-5 / (double)width, rows * width, expected);
    }
}

TEST(layer_norm_is_one_kernel) {
    for (int i = 0; i < COUNT_OF(row_shapes); i++) {
        const int64_t rows = row_shapes[i][0], width = row_shapes[i][1];
        describe_case("%d by %d", (int)rows, (int)width);
        kn_array *x = uniform(2, row_shapes[i]), *gain = uniform(1, &width), *bias = uniform(1, &width);
        kn_array *y = layer_norm(x, gain, bias);
        assert_one_kernel(y);
        double *expected = doubles_of(x), *gains = doubles_of(gain), *biases = doubles_of(bias);
        for (double *row = expected; row < expected + rows * width; row += width) {
            double mean = 0, variance = 0;
            for (int64_t j = 0; j < width; j++) mean += row[j] / (double)width;
            for (int64_t j = 0; j < width; j++) variance += pow(row[j] - mean, 2) / (double)width;
            for (int64_t j = 0; j < width; j++)
                row[j] = (row[j] - mean) / sqrt(variance + 1e-5) * gains[j] + biases[j];
        }
        assert_doubles(y, 1e-5, rows * width, expected);
    }
}

TEST(nearest_centre_is_one_kernel) {
    enum { POINTS = 16384, CENTRES = 64, WIDTH = 16 };
    /* Whole coordinates make distances exact, and ties common. */
    kn_array *points = kn_astype(s, random_array(KN_INT8, KN_INTS(POINTS, WIDTH), 0, 3), KN_FLOAT32);
    kn_array *centres = kn_astype(s, random_array(KN_INT8, KN_INTS(CENTRES, WIDTH), 0, 3), KN_FLOAT32);
    assert_ok(kn_eval(KN_ARRAYS(points, centres)));
    kn_array *nearest = nearest_centre(points, centres);
    assert_one_kernel(nearest);
    const double *p = doubles_of(points), *c = doubles_of(centres);
    double *expected = scratch(POINTS * sizeof *expected);
    for (int i = 0; i < POINTS; i++) {
        double least = INFINITY;
        for (int j = 0; j < CENTRES; j++) {
            double distance = 0;
            for (int d = 0; d < WIDTH; d++) distance += pow(p[i * WIDTH + d] - c[j * WIDTH + d], 2);
            if (distance < least) least = distance, expected[i] = j;
        }
    }
    assert_doubles(nearest, 0, POINTS, expected);
}

TEST(black_scholes_is_one_kernel_with_two_outputs) {
    enum { OPTIONS = 150000 };
    kn_array *spot = uniform(KN_INTS(OPTIONS)), *strike = uniform(KN_INTS(OPTIONS)),
             *years = uniform(KN_INTS(OPTIONS)), *prices[2];
    black_scholes(spot, strike, years, prices);
    assert_one_kernel(prices[0], prices[1]);
    const double *x = doubles_of(spot), *k = doubles_of(strike), *t = doubles_of(years);
    double *call = scratch(OPTIONS * sizeof *call), *put = scratch(OPTIONS * sizeof *put);
    for (int i = 0; i < OPTIONS; i++) {
        const double vol = 0.3 * sqrt(t[i]), d1 = (log(x[i] / k[i]) + 0.065 * t[i]) / vol;
        const double discounted = k[i] * exp(-0.02 * t[i]);
        call[i] = (x[i] * erfc(-d1 * M_SQRT1_2) - discounted * erfc((vol - d1) * M_SQRT1_2)) / 2;
        put[i] = call[i] - x[i] + discounted;
    }
    assert_doubles(prices[0], 1e-5, OPTIONS, call);
    assert_doubles(prices[1], 1e-5, OPTIONS, put);
}

TEST(shifted_and_transposed_views_are_not_copied) {
    enum { SIDE = 402 };
    kn_array *u = counting(KN_FLOAT32, KN_INTS(SIDE, SIDE)), *smooth = stencil(u);
    assert_one_kernel(smooth);
    assert_same(smooth, kn_index(s, u, KN_INDEX(KN_RANGE(1, -1), KN_RANGE(1, -1))));

    kn_array *symmetric = kn_add(s, u, kn_matrix_transpose(s, u));
    assert_one_kernel(symmetric);
    double *expected = doubles_of(u);
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) expected[i * SIDE + j] += j * SIDE + i;
    assert_doubles(symmetric, 0, kn_array_size(u), expected);
}

TEST(pairwise_forces_are_summed_without_storing_the_pairs) {
    enum { BODIES = 600 };
    kn_array *p = uniform(KN_INTS(BODIES, 3)), *forces = nbody(p);
    const kn_stats before = stats_now();
    assert_ok(kn_eval(KN_ARRAYS(forces)));
    assert_in_range(RISE(before, allocated_bytes), 0, sizeof(float) * BODIES * BODIES / 4);
    const double(*at)[3] = (const double(*)[3])doubles_of(p);
    double expected[BODIES][3] = {{0}};
    for (int i = 0; i < BODIES; i++) {
        for (int j = 0; j < BODIES; j++) {
            const double d[] = {at[j][0] - at[i][0], at[j][1] - at[i][1], at[j][2] - at[i][2]};
            for (int k = 0; k < 3; k++)
                expected[i][k] += d[k] * pow(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01, -1.5);
        }
    }
    assert_doubles(forces, 1e-3, kn_array_size(p), expected[0]);
}

TEST(a_sum_does_not_store_its_terms) {
    kn_array *x = counting(KN_INT32, KN_INTS(1000000));
    const kn_stats before = stats_now();
    assert_values(kn_sum(s, kn_add(s, x, kn_flip(s, x, 0, NULL)), NULL), 999999e6);
    assert_in_range(RISE(before, launches), 1, 2);
    assert_in_range(RISE(before, allocated_bytes), 8, 8192);
}

TEST(a_slice_computes_only_itself) {
    /* The whole would take eight terabytes. */
    kn_array *x = counting(KN_FLOAT64, KN_INTS(1000000));
    kn_array *table = kn_multiply(s, kn_expand_dims(s, x, KN_INTS(1)), x);
    kn_array *corner = kn_index(s, table, KN_INDEX(KN_RANGE(2, 4), KN_SLICE(-1, -4, -2)));
    assert_one_kernel(corner);
    assert_values(corner, 2 * 999999, 2 * 999997, 3 * 999999, 3 * 999997);

    kn_array *squares = kn_diagonal(s, table, 0);
    assert_one_kernel(squares);
    assert_values(kn_index(s, squares, KN_INDEX(KN_AT(-1))), 999999.0 * 999999);
}

TEST(a_slice_of_a_reduction_computes_only_its_rows) {
    enum { ROWS = 500 };
    for (int width = 1000; width <= 1000000; width *= 1000) { /* one pass, and chunks */
        describe_case("rows of %d", width);
        kn_array *table =
            kn_multiply(s, counting(KN_INT32, KN_INTS(ROWS, 1)), counting(KN_INT32, KN_INTS(width)));
        const kn_stats before = stats_now();
        assert_values(kn_index(s, kn_max(s, table, KN_REDUCE(KN_AXES(1))), KN_INDEX(KN_AT(5))),
                      5 * (width - 1));
        assert_in_range(RISE(before, allocated_bytes), 0, ROWS * sizeof(int32_t) - 1);
    }
}

TEST(fusion_does_not_change_an_elementwise_result) {
    kn_array *x = random_array(KN_FLOAT32, KN_INTS(4097), -20, 20), *results[2];
    for (int stepwise = 0; stepwise < 2; stepwise++) {
        kn_array *y = x;
        for (int i = 0; i < 9; i++) {
            y = i % 3 == 0 ? kn_multiply(s, y, x) : i % 3 == 1 ? kn_add(s, y, x) : kn_sin(s, y);
            if (stepwise) assert_ok(kn_eval(KN_ARRAYS(y)));
        }
        results[stepwise] = y;
    }
    assert_one_kernel(results[0]);
    assert_same(results[0], results[1]);
}

TEST(a_repeated_step_plans_and_compiles_nothing) {
    kn_array *x = uniform(KN_INTS(20, 30));
    assert_ok(kn_eval(KN_ARRAYS(softmax(kn_multiply(s, x, kn_float(s, 0.5))))));
    const kn_stats before = stats_now();
    for (int i = 1; i <= 10; i++) assert_one_kernel(softmax(kn_multiply(s, x, kn_float(s, i + 0.25))));
    assert_int_equal(RISE(before, plans) + RISE(before, compiles) + RISE(before, disk_cache_hits), 0);
}
