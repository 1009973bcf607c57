/* Finding elements. */
#include "support.h"

TEST(nonzero_lists_each_axis) {
    enum { ROWS = 301, COLUMNS = 250 };
    kn_array *x = random_array(KN_INT32, KN_INTS(ROWS, COLUMNS), -1, 1);
    const double *data = doubles_of(x);
    double *expected = scratch(sizeof(double[2][ROWS][COLUMNS]));
    int64_t count = 0;
    for (int axis = 0; axis < 2; axis++)
        for (int i = 0; i < ROWS * COLUMNS; i++)
            if (data[i] != 0) expected[count++] = axis ? i % COLUMNS : i / COLUMNS;
    kn_array *found = kn_nonzero(s, x);
    assert_dtype(found, KN_INT64);
    assert_shape(found, 2, count / 2);
    assert_doubles(found, 0, count, expected);
}

TEST(nonzero_of_special_values_and_of_nothing) {
    assert_values(kn_nonzero(s, VECTOR(KN_FLOAT32, 0.0, NAN, -0.0, 1)), 1, 3);
    assert_shape(kn_nonzero(s, VECTOR(KN_FLOAT32, 0, 0, 0, 0)), 1, 0);
    assert_shape(kn_nonzero(s, kn_zeros(s, NULL, KN_BOOL, KN_INTS(3, 0))), 2, 0);
    assert_fails(kn_nonzero(s, kn_zeros(s, NULL, KN_BOOL, 0, NULL)), KN_ERROR_VALUE, "scalar");
}

TEST(searchsorted_on_both_sides_of_equal_elements) {
    const int64_t lengths[] = {0, 1, 7, 8, 70001};
    kn_array *values = random_array(KN_INT32, KN_INTS(3, 50), -1, 40);
    const double *wanted = doubles_of(values);
    for (int k = 0; k < 2 * COUNT_OF(lengths); k++) {
        const int64_t length = lengths[k / 2];
        const bool right = k % 2;
        describe_case("length %lld, right %d", (long long)length, right);
        int32_t *sorted = scratch((size_t)(length + 1) * sizeof *sorted);
        for (int64_t i = 0; i < length; i++) sorted[i] = (int32_t)(i * 39 / length / 3 * 3);
        double expected[150] = {0};
        for (int i = 0; i < COUNT_OF(expected); i++)
            for (int64_t j = 0; j < length; j++)
                expected[i] += right ? sorted[j] <= wanted[i] : sorted[j] < wanted[i];
        kn_array *found = kn_searchsorted(s, kn_from_host(s, NULL, KN_INT32, KN_INTS(length), sorted), values,
                                          KN_SEARCHSORTED(.right = right));
        assert_shape(found, 3, 50);
        assert_doubles(found, 0, COUNT_OF(expected), expected);
    }
}

TEST(searchsorted_orders_as_sort_does) {
    const kn_dtype dtypes[] = {KN_FLOAT16, KN_FLOAT64, KN_COMPLEX64};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        describe_case("%s", kn_dtype_name(dtypes[i]));
        kn_array *sorted = VECTOR(dtypes[i], -1, 0.0, -0.0, INFINITY, NAN, NAN),
                 *values = VECTOR(dtypes[i], NAN, -0.0, INFINITY);
        assert_values(kn_searchsorted(s, sorted, values, NULL), 4, 1, 3);
        assert_values(kn_searchsorted(s, sorted, values, KN_SEARCHSORTED(.right = true)), 6, 3, 4);
    }
}

TEST(searchsorted_with_a_sorter_or_a_scalar) {
    kn_array *x = VECTOR(KN_INT8, 30, 10, 20), *sorted = VECTOR(KN_INT8, 10, 20, 30);
    assert_values(
        kn_searchsorted(s, x, VECTOR(KN_INT8, 25, 5), KN_SEARCHSORTED(.sorter = VECTOR(KN_INT64, 1, 2, 0))),
        2, 0);
    assert_values(kn_searchsorted(s, sorted, kn_float(s, 10.5), NULL), 1);
    assert_values(kn_searchsorted(s, sorted, kn_int(s, 1000), NULL), 3);
    assert_fails(kn_searchsorted(s, x, x, KN_SEARCHSORTED(.sorter = VECTOR(KN_INT64, 1, 2, 3))),
                 KN_ERROR_INDEX, "out of range");
    assert_fails(kn_searchsorted(s, x, x, KN_SEARCHSORTED(.sorter = VECTOR(KN_INT64, 0))), KN_ERROR_VALUE,
                 "sorter");
    assert_fails(kn_searchsorted(s, counting(KN_INT8, KN_INTS(2, 2)), x, NULL), KN_ERROR_VALUE, "vector");
}

static void check_isin(kn_array *x, kn_array *candidates) {
    describe_case("%s among %lld of %s", kn_dtype_name(kn_array_dtype(x)),
                  (long long)kn_array_size(candidates), kn_dtype_name(kn_array_dtype(candidates)));
    const number *elements = numbers_of(x), *set = numbers_of(candidates);
    const int64_t count = kn_array_size(x), set_size = kn_array_size(candidates);
    double *expected = scratch((size_t)count * sizeof *expected);
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < set_size; j++)
            if (elements[i] == set[j]) expected[i] = 1;
    kn_array *found = kn_isin(s, x, candidates);
    assert_dtype(found, KN_BOOL);
    assert_int_equal(kn_array_ndim(found), kn_array_ndim(x));
    assert_doubles(found, 0, count, expected);
}

TEST(isin_among_few_and_many) {
    const int64_t sizes[] = {0, 64, 65};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        check_isin(random_array(KN_INT32, KN_INTS(20, 30), -200, 200),
                   random_array(KN_INT32, KN_INTS(sizes[i]), -150, 150));
}

TEST(isin_compares_exact_values) {
    kn_array *zeros_and_nan = kn_tile(s, VECTOR(KN_FLOAT32, NAN, -0.0, 2), KN_INTS(30));
    check_isin(VECTOR(KN_FLOAT32, NAN, 0.0, 1, 2, INFINITY), zeros_and_nan);
    const int64_t large = ((int64_t)1 << 60) + 1;
    kn_array *x = kn_from_host(s, NULL, KN_INT64, KN_INTS(3), (int64_t[]){-1, large, large + 1});
    kn_array *set = kn_from_host(s, NULL, KN_UINT64, KN_INTS(2), (uint64_t[]){UINT64_MAX, large});
    check_isin(x, set);
    check_isin(x, kn_tile(s, set, KN_INTS(40)));
    assert_values(kn_isin(s, x, kn_int(s, -1)), 1, 0, 0);
    assert_values(kn_isin(s, kn_int(s, -1), x), 1);
}

TEST(any_nonzero_byte_is_true) {
    kn_array *mask = kn_from_host(s, NULL, KN_BOOL, KN_INTS(4), (const uint8_t[]){255, 0, 2, 1});
    assert_values(kn_nonzero(s, mask), 0, 2, 3);
    assert_values(kn_sum(s, mask, NULL), 3);
    assert_values(kn_argsort(s, mask, 0, NULL), 1, 0, 2, 3);
}
