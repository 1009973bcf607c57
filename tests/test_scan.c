/* Running sums and products, and differences. */
#include "support.h"

/* Most cases cost a compile, so OpenCL takes only the first few unless the tests are scaled up. */
#define FIRST_OF(cases, few) fmin(case_count(COUNT_OF(cases), COUNT_OF(cases), few), COUNT_OF(cases))

static void check_sums(kn_array *x, int axis, double tolerance) {
    const int64_t *shape = kn_array_shape(x), count = kn_array_size(x);
    int64_t inner = 1;
    for (int d = axis + 1; d < kn_array_ndim(x); d++) inner *= shape[d];
    describe_case("%s, %lld lines of %lld, %lld apart", kn_dtype_name(kn_array_dtype(x)),
                  (long long)(count / shape[axis]), (long long)shape[axis], (long long)inner);
    kn_array *sums = kn_cumulative_sum(s, x, axis, NULL);
    assert_ok(kn_eval(KN_ARRAYS(sums))); /* before reading x stores it, should it be a view */
    double *expected = doubles_of(x);
    for (int64_t i = 0; i < count; i++)
        if (i / inner % shape[axis]) expected[i] += expected[i - inner];
    assert_doubles(sums, tolerance, count, expected);
}

static kn_array *integers(int ndim, const int64_t *shape) {
    return random_array(KN_INT64, ndim, shape, -99, 99);
}

TEST(every_axis) {
    kn_array *x = integers(KN_INTS(5, 70, 19));
    for (int axis = 0; axis < 3; axis++) check_sums(x, axis, 0);
}

TEST(one_line_of_any_length) {
    const int64_t lengths[] = {1, 2, 16, 17, 512, 70001, 513, 16384, 16385, 1200007};
    for (int i = 0; i < FIRST_OF(lengths, 6); i++) check_sums(integers(KN_INTS(lengths[i])), 0, 0);
}

TEST(many_rows) {
    const int64_t shapes[][2] = {{4000, 33}, {100, 1001}, {3, 40001}, {30001, 3}, {1025, 260}, {33, 16390}};
    for (int i = 0; i < FIRST_OF(shapes, 3); i++) check_sums(integers(2, shapes[i]), 1, 0);
}

TEST(many_columns_in_ragged_chunks) {
    const int64_t shapes[][2] = {{63, 1100}, {4099, 260}, {3, 30001}, {129, 17}, {20001, 3}};
    for (int i = 0; i < FIRST_OF(shapes, 3); i++) check_sums(integers(2, shapes[i]), 0, 0);
}

TEST(views_and_broadcasts) {
    kn_array *x = integers(KN_INTS(300, 301));
    check_sums(kn_matrix_transpose(s, x), 0, 0);
    check_sums(kn_index(s, x, KN_INDEX(KN_ALL, KN_SLICE(KN_NONE, KN_NONE, -2))), 1, 0);
    check_sums(kn_add(s, integers(KN_INTS(150, 1)), integers(KN_INTS(500))), 0, 0);
}

TEST(a_scan_feeds_other_work) {
    enum { LENGTH = 40001 };
    kn_array *ones = kn_ones(s, NULL, KN_INT64, KN_INTS(LENGTH));
    assert_values(kn_sum(s, kn_cumulative_sum(s, ones, 0, NULL), NULL), (LENGTH + 1.0) * LENGTH / 2);
    assert_values(kn_index(s, kn_cumulative_sum(s, ones, 0, NULL), KN_INDEX(KN_SLICE(-1, 0, -20000))), LENGTH,
                  LENGTH - 20000);
}

TEST(a_long_scan_is_read_in_any_order) {
    const int64_t shapes[][2] = {{40001, 1}, {1031, 1100}, {40001, 2}};
    for (int i = 0; i < FIRST_OF(shapes, 2); i++) {
        kn_array *x = integers(2, shapes[i]), *sums = kn_cumulative_sum(s, x, 0, NULL);
        assert_ok(kn_eval(KN_ARRAYS(sums)));
        const char *uses[] = {"y * 2 + x",
                              "y[::-1] + x",
                              "y + y[::-1]",
                              "y[1:] - y[:-1]",
                              "y[:1000] + 1",
                              "y.T + 1",
                              "y - y[-1] + sum(x, axis=0)",
                              "y + cumsum(y, 0)",
                              "sum(y, axis=1)"};
        for (int j = 0; j < FIRST_OF(uses, 3); j++) {
            describe_case("%s, shape %d", uses[j], i);
            kn_array *y = kn_cumulative_sum(s, x, 0, NULL), *fused = KN_FORMULA(s, uses[j], x, y);
            y = sums;
            assert_same(fused, KN_FORMULA(s, uses[j], x, y));
        }
    }
}

TEST(long_float_sums_stay_accurate_and_repeat) {
    enum { LENGTH = 1000003 };
    kn_array *x = random_array(KN_FLOAT32, KN_INTS(LENGTH), 0, 1);
    check_sums(x, 0, 1e-5);
    assert_memory_equal(bytes_of(kn_cumulative_sum(s, x, 0, NULL)),
                        bytes_of(kn_cumulative_sum(s, x, 0, NULL)), LENGTH * sizeof(float));
    check_sums(random_array(KN_FLOAT16, KN_INTS(9000), 0, 1), 0, 1e-3);
}

TEST(types_widen_as_in_a_sum) {
    assert_same(kn_cumulative_sum(s, VECTOR(KN_BOOL, 1, 0, 1), 0, NULL), VECTOR(KN_INT64, 1, 1, 2));
    assert_same(kn_cumulative_sum(s, VECTOR(KN_UINT8, 200, 100), 0, NULL), VECTOR(KN_UINT64, 200, 300));
    assert_same(kn_cumulative_sum(s, VECTOR(KN_UINT8, 200, 100), 0, KN_SCAN(.dtype = KN_UINT8)),
                VECTOR(KN_UINT8, 200, 44));
    assert_values(kn_cumulative_sum(s, VECTOR(KN_FLOAT64, 1, INFINITY, -INFINITY, 1), 0, NULL), 1, INFINITY,
                  NAN, NAN);
}

TEST(products) {
    enum { LENGTH = 20011 };
    number *turns = scratch(LENGTH * sizeof *turns);
    for (int i = 0; i < LENGTH; i++) turns[i] = random_below(2) ? number_of(0, 1) : -1;
    kn_array *x = array_of_numbers(KN_COMPLEX64, KN_INTS(LENGTH), turns);
    for (int i = 1; i < LENGTH; i++) turns[i] *= turns[i - 1];
    assert_numbers(kn_cumulative_prod(s, x, 0, NULL), 0, LENGTH, turns);
    assert_values(kn_cumulative_prod(s, VECTOR(KN_INT32, 2, -3, 4, 0, 5), 0, NULL), 2, -6, -24, 0, 0);
}

TEST(the_initial_value_and_empty_axes) {
    kn_array *x = counting(KN_INT64, KN_INTS(2, 2)), *empty = kn_zeros(s, NULL, KN_INT64, KN_INTS(2, 0));
    assert_values(kn_cumulative_sum(s, x, 1, KN_SCAN(.include_initial = true)), 0, 0, 1, 0, 2, 5);
    assert_values(kn_cumulative_prod(s, empty, 1, KN_SCAN(.include_initial = true)), 1, 1);
    assert_shape(kn_cumulative_sum(s, empty, 0, NULL), 2, 0);
    assert_fails(kn_cumulative_sum(s, x, 2, NULL), KN_ERROR_VALUE, "axis");
}

TEST(differences) {
    kn_array *x = array_of(KN_INT32, KN_INTS(2, 4), VALUES(1, 4, 9, 16, 0, 1, 8, 27));
    assert_same(kn_diff(s, x, 1, 0), x);
    assert_values(kn_diff(s, x, -1, 1), 3, 5, 7, 1, 7, 19);
    assert_values(kn_diff(s, x, 1, 2), 2, 2, 6, 12);
    assert_values(kn_diff(s, x, 0, 1), -1, -3, -1, 11);
    assert_shape(kn_diff(s, x, 1, 4), 2, 0);
    assert_same(kn_diff(s, VECTOR(KN_BOOL, 0, 1, 1, 0), 0, 1), VECTOR(KN_BOOL, 1, 0, 1));
    assert_fails(kn_diff(s, x, 0, -1), KN_ERROR_VALUE, "order");
}

TEST(differences_of_a_high_order) {
    enum { LENGTH = 100, ORDER = 30 };
    kn_array *x = integers(KN_INTS(LENGTH));
    double *expected = doubles_of(x);
    for (int order = 1; order <= ORDER; order++)
        for (int i = 0; i < LENGTH - order; i++) expected[i] = expected[i + 1] - expected[i];
    assert_doubles(kn_diff(s, x, 0, ORDER), 0, LENGTH - ORDER, expected);
}

/* A kernel that walks the scan's chunks cannot be split where the written part begins. */
TEST(a_long_scan_takes_a_write_along_its_axis) {
    enum { ROWS = 30915, COLUMNS = 6 };
    kn_array *x = kn_cumulative_sum(s, counting(KN_FLOAT64, KN_INTS(ROWS, COLUMNS)), 0, NULL);
    assert_ok(kn_assign(x, KN_INDEX(KN_RANGE(2, ROWS)), kn_float(s, -1)));
    const double *values = doubles_of(x);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        assert_true(values[i] == (i < COLUMNS ? i : i < 2 * COLUMNS ? 2 * i - COLUMNS : -1));
}
