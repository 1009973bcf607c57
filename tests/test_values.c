/* Values that the plain formula gets wrong, by overflow, by rounding twice or by the order of its terms. */
#include "support.h"

#include <float.h>

typedef struct lines {
    int64_t rows, columns;
    int axis;
} lines;

/* One trip of a GPU's lanes, chunks of a row, chunks of columns, and lanes that interleave. */
static const lines layouts[] = {{1, 1000003, 1}, {4099, 260, 0}, {1, 3001, 1},    {70, 1001, 1},
                                {3, 40001, 1},   {4000, 36, 1},  {300001, 16, 0}, {20001, 3, 0}};

static int layout_count(void) {
    return (int)fmin(case_count(COUNT_OF(layouts), COUNT_OF(layouts), 4), COUNT_OF(layouts));
}

static void assert_relative(kn_array *x, double tolerance, double expected) {
    assert_close(kn_divide(s, kn_astype(s, x, KN_FLOAT64), kn_float(s, expected)), tolerance, 1);
}

static int sign_of(double x) { return (x > 0) - (x < 0); }

/* Half of the terms are 0, and many of the others too small to change the sum. */
static void check_steps(kn_dtype dtype, lines at, double share_of_negatives) {
    describe_case("%s, (%lld, %lld) along %d", kn_dtype_name(dtype), (long long)at.rows,
                  (long long)at.columns, at.axis);
    const int64_t count = at.rows * at.columns, apart = at.axis ? 1 : at.columns;
    double *terms = scratch((size_t)count * sizeof *terms);
    for (int64_t i = 0; i < count; i++) {
        const double size = random_below(2) ? 0 : ldexp(random_fraction(), random_below(2) ? 0 : -50);
        terms[i] = random_fraction() < share_of_negatives ? -size : size;
    }
    kn_array *x = array_of(dtype, KN_INTS(at.rows, at.columns), count, terms);
    const double *sums = doubles_of(kn_cumulative_sum(s, x, at.axis, NULL));
    for (int64_t i = 0; i < count; i++) {
        if ((at.axis ? i % at.columns : i / at.columns) == 0) continue;
        const int step = sign_of(sums[i] - sums[i - apart]);
        if (step && step != sign_of(terms[i]))
            fail_because("at %lld, %a takes the sum from %a to %a", (long long)i, terms[i], sums[i - apart],
                         sums[i]);
        terms[i] += terms[i - apart];
    }
    assert_doubles(kn_cumulative_sum(s, x, at.axis, NULL), dtype == KN_FLOAT32 ? 1e-3 : 1e-11, count, terms);
}

TEST(a_running_sum_never_moves_against_its_term) {
    for (int i = 0; i < layout_count(); i++) {
        check_steps(KN_FLOAT64, layouts[i], 0);
        check_steps(KN_FLOAT32, layouts[i], 0.3);
    }
}

TEST(a_long_running_sum_keeps_infinity_and_nan_in_place) {
    kn_array *x = kn_ones(s, NULL, KN_FLOAT64, KN_INTS(100000));
    assert_ok(kn_assign(x, KN_INDEX(KN_AT(30000)), kn_float(s, INFINITY)));
    assert_ok(kn_assign(x, KN_INDEX(KN_AT(70000)), kn_float(s, -INFINITY)));
    const double *sums = doubles_of(kn_cumulative_sum(s, x, 0, NULL));
    for (int i = 0; i < 100000; i++)
        assert_true(i < 30000 ? sums[i] == i + 1 : i < 70000 ? sums[i] == INFINITY : isnan(sums[i]));
}

TEST(a_product_is_zero_after_a_zero) {
    const kn_dtype types[] = {KN_FLOAT64, KN_FLOAT32, KN_COMPLEX64, KN_FLOAT16, KN_BFLOAT16, KN_COMPLEX128};
    for (int i = 0; i < fmin(case_count(6, 6, 3), 6); i++) {
        kn_array *x = counting(types[i], KN_INTS(1000));
        assert_values(kn_prod(s, x, NULL), 0);
        assert_values(kn_prod(s, kn_flip(s, x, 0, NULL), NULL), 0);
        assert_values(kn_any(s, kn_cumulative_prod(s, x, 0, NULL), NULL), 0);
    }
}

TEST(factors_that_cancel_do_so_in_any_layout) {
    for (int i = 0; i < layout_count(); i++) {
        const lines at = layouts[i];
        describe_case("(%lld, %lld) along %d", (long long)at.rows, (long long)at.columns, at.axis);
        const int64_t count = at.rows * at.columns, length = at.axis ? at.columns : at.rows;
        double *factors = scratch((size_t)count * sizeof(double)),
               *expected = scratch((size_t)count * sizeof(double));
        for (int64_t j = 0; j < count; j++) {
            const bool is_odd = (at.axis ? j % at.columns : j / at.columns) % 2;
            factors[j] = is_odd ? -0x1p-100 : -0x1p100, expected[j] = is_odd ? 1 : -0x1p100;
        }
        kn_array *x = array_of(i % 2 ? KN_FLOAT32 : KN_FLOAT64, KN_INTS(at.rows, at.columns), count, factors);
        assert_doubles(kn_cumulative_prod(s, x, at.axis, NULL), 0, count, expected);
        const double *products = doubles_of(kn_prod(s, x, KN_REDUCE(KN_AXES(at.axis))));
        for (int64_t j = 0; j < count / length; j++) assert_true(products[j] == (length % 2 ? -0x1p100 : 1));
    }
}

TEST(a_product_leaves_the_range_only_where_its_value_does) {
    assert_values(
        kn_cumulative_prod(
            s, VECTOR(KN_FLOAT64, 0x1p900, 0x1p900, 0x1p-1074, 0x1p-1000, 0x1p-1000, 0x1p200, -3), 0, NULL),
        0x1p900, INFINITY, 0x1p726, 0x1p-274, 0, 0x1p-1074, -0x3p-1074);
    assert_values(kn_cumulative_prod(s, VECTOR(KN_FLOAT64, DBL_MAX, 1, -INFINITY, 1e-300, 0, 1), 0, NULL),
                  DBL_MAX, DBL_MAX, -INFINITY, -INFINITY, NAN, NAN);
    kn_array *d = VECTOR(KN_FLOAT64, 0x1p-530, 0x1.00001p-530, 0x1p530, 0x3p530);
    assert_values(kn_det(s, kn_diagonal_matrix(s, d, 0)), 3 * 0x1.00001p0);
}

TEST(norms_leave_the_range_only_where_their_values_do) {
    const struct {
        kn_dtype dtype;
        double unit, tolerance;
    } cases[] = {{KN_FLOAT32, 1e20, 1e-6},       {KN_FLOAT32, 1e-30, 1e-6},    {KN_FLOAT64, 1e300, 1e-14},
                 {KN_FLOAT64, 0x1p-1074, 1e-14}, {KN_FLOAT64, 1e-160, 1e-14},  {KN_COMPLEX64, 1e-22, 1e-6},
                 {KN_BFLOAT16, 0x1p100, 1e-2},   {KN_COMPLEX128, 1e200, 1e-14}};
    for (int i = 0; i < fmin(case_count(8, 8, 5), 8); i++) {
        const double unit = cases[i].unit, tolerance = cases[i].tolerance;
        describe_case("%s, %g", kn_dtype_name(cases[i].dtype), unit);
        kn_array *x = VECTOR(cases[i].dtype, 3 * unit, -4 * unit);
        assert_relative(kn_vector_norm(s, x, 2, NULL), tolerance, 5 * unit);
        assert_relative(kn_matrix_norm(s, kn_reshape(s, x, KN_INTS(1, 2)), KN_NORM_FROBENIUS), tolerance,
                        5 * unit);
        assert_relative(kn_std(s, VECTOR(cases[i].dtype, 3 * unit, -5 * unit), NULL), tolerance, 4 * unit);
        assert_relative(kn_vector_norm(s, x, 3, NULL), tolerance, cbrt(91) * unit);
        assert_relative(kn_vector_norm(s, x, -2, NULL), tolerance, 2.4 * unit);
    }
    assert_values(kn_vector_norm(s, VECTOR(KN_FLOAT64, 3, -4), 5000, NULL), 4);
    assert_values(kn_vector_norm(s, VECTOR(KN_FLOAT64, 3, -INFINITY), 2, NULL), INFINITY);
    assert_values(kn_vector_norm(s, VECTOR(KN_FLOAT64, 1e300, NAN), 2, NULL), NAN);
    assert_values(kn_vector_norm(s, VECTOR(KN_FLOAT64, 0, 0), 3, NULL), 0);
}

TEST(a_norm_reads_its_operand_as_often_as_a_sum_does) {
    kn_array *x = random_array(KN_FLOAT64, KN_INTS(300000), 0, 1);
    kn_stats before = stats_now();
    assert_ok(kn_eval(KN_ARRAYS(kn_sum(s, x, NULL))));
    const int64_t for_sum = (int64_t)RISE(before, launches);
    before = stats_now();
    assert_ok(kn_eval(KN_ARRAYS(kn_vector_norm(s, x, 2, NULL))));
    assert_int_equal(RISE(before, launches), for_sum);
}

TEST(logsumexp_keeps_terms_far_below_the_greatest) {
    assert_relative(kn_logsumexp(s, VECTOR(KN_FLOAT64, -50, 0), NULL), 1e-14, exp(-50));
    assert_relative(kn_logsumexp(s, VECTOR(KN_FLOAT32, -50, 0, -50), NULL), 1e-6, 2 * exp(-50));
    assert_relative(kn_logaddexp(s, VECTOR(KN_FLOAT64, -50), kn_float(s, 0)), 1e-14, exp(-50));
    kn_array *rows =
        array_of(KN_FLOAT64, KN_INTS(4, 2), VALUES(7, 7, -INFINITY, -INFINITY, 0, INFINITY, 0, NAN));
    assert_close(kn_logsumexp(s, rows, KN_REDUCE(KN_AXES(1))), 1e-15, 7 + log(2), -INFINITY, INFINITY, NAN);
}

TEST(contractions_of_16_bit_floats_round_once) {
    kn_array *large = VECTOR(KN_FLOAT16, 60000, 60000), *small = VECTOR(KN_FLOAT16, 0x1p-17, 0x1p-17);
    assert_same(kn_einsum(s, "i,j->", KN_ARRAYS(large, VECTOR(KN_FLOAT16, 0.25)), NULL),
                kn_reshape(s, VECTOR(KN_FLOAT16, 30000), 0, NULL));
    assert_values(kn_einsum(s, "i,i,i->", KN_ARRAYS(large, large, small), NULL), 60000. * 60000 * 0x1p-16);
    assert_values(kn_cross(s, VECTOR(KN_FLOAT16, 300, 300, 0), VECTOR(KN_FLOAT16, 300, 301, 0), 0), 0, 0,
                  300);
    kn_array *nilpotent = array_of(KN_FLOAT16, KN_INTS(3, 3), VALUES(0, 300, 0, 0, 0, 300, 0, 0, 0));
    assert_values(kn_any(s, kn_matrix_power(s, nilpotent, 3), NULL), 0);
}

TEST(rounding_leaves_a_number_without_those_digits) {
    assert_same(kn_round_decimals(s, VECTOR(KN_FLOAT16, 700, 1.256), 2), VECTOR(KN_FLOAT16, 700, 1.26));
    assert_same(kn_round_decimals(s, VECTOR(KN_BFLOAT16, 11, 3e38), 2), VECTOR(KN_BFLOAT16, 11, 3e38));
    assert_values(kn_round_decimals(s, VECTOR(KN_FLOAT64, 1e305, 0.12345678, INFINITY, NAN), 6), 1e305,
                  0.123457, INFINITY, NAN);
    assert_values(kn_round_decimals(s, VECTOR(KN_FLOAT32, 0, 1.5), INT64_MAX), 0, 1.5);
    assert_values(kn_round_decimals(s, VECTOR(KN_FLOAT32, 1e30, 1.5), INT64_MIN), 0, 0);
    assert_same(kn_round_decimals(s, VECTOR(KN_INT8, 15, 25, -15, -26, 4), -1),
                VECTOR(KN_INT8, 20, 20, -20, -30, 0));
    kn_array *x = VECTOR(KN_INT64, 0x1p60);
    assert_values(KN_FORMULA(s, "round(x + 1, -1) - x", x), 4);
}

TEST(integers_round_once_to_bfloat16) {
    const kn_dtype types[] = {KN_INT32, KN_UINT32, KN_INT64, KN_UINT64};
    for (int i = 0; i < COUNT_OF(types); i++) {
        const double unit = i < 2 ? 0x1p16 : 0x1p54;
        kn_array *ties = VECTOR(types[i], 257 * unit, 257 * unit, 259 * unit, 259 * unit);
        kn_array *x =
            kn_subtract(s, kn_add(s, ties, VECTOR(types[i], 0, 1, 0, 0)), VECTOR(types[i], 0, 0, 0, 1));
        assert_values(kn_astype(s, x, KN_BFLOAT16), 256 * unit, 258 * unit, 260 * unit, 258 * unit);
        if (i % 2 == 0)
            assert_values(kn_astype(s, kn_negative(s, x), KN_BFLOAT16), -256 * unit, -258 * unit, -260 * unit,
                          -258 * unit);
    }
    assert_values(kn_add(s, VECTOR(KN_BFLOAT16, 0), kn_int(s, (1 << 24) + (1 << 16) + 1)), 16908288);
}

TEST(int64_meets_uint64_exactly) {
    kn_array *base = kn_int(s, INT64_C(1) << 60), *u = kn_add(s, VECTOR(KN_UINT64, 0, 1, 2), base);
    kn_array *i = kn_add(s, VECTOR(KN_INT64, 2, -0x1p61, 1), base);
    assert_values(kn_searchsorted(s, u, i, NULL), 2, 0, 1);
    assert_values(kn_searchsorted(s, kn_sort(s, i, 0, NULL), u, KN_SEARCHSORTED(.right = true)), 1, 2, 3);
    assert_values(kn_searchsorted(s, VECTOR(KN_INT64, 0, 0x1p63), kn_uint(s, UINT64_C(1) << 63), NULL), 2);
    assert_values(kn_subtract(s, kn_clip(s, u, i, NULL), base), 2, 1, 2);
    assert_values(kn_clip(s, VECTOR(KN_INT8, 1, 1), VECTOR(KN_INT64, 1000, -1000), NULL), 127, 1);
    assert_values(kn_histogram(s, i, KN_HISTOGRAM(.edges = u)), 0, 2);
    assert_values(kn_histogram(s, i, KN_HISTOGRAM(.edges = u, .density = true)), 0, 1);
    assert_fails(kn_histogram(s, u, NULL), KN_ERROR_VALUE, "integer edges");
    assert_values(kn_isin(s, i, kn_add(s, counting(KN_UINT64, KN_INTS(100)), kn_add(s, base, kn_int(s, 2)))),
                  1, 0, 0);
    assert_values(kn_less(s, VECTOR(KN_UINT8, 7), kn_uint(s, UINT64_MAX)), 1);
}

TEST(a_negative_power_of_an_integer_is_refused) {
    kn_array *n = VECTOR(KN_INT64, 0, 1, 2);
    assert_fails(kn_pow(s, n, kn_int(s, -1)), KN_ERROR_VALUE, "negative");
    assert_fails(kn_pow(s, kn_int(s, 10), kn_negative(s, n)), KN_ERROR_VALUE, "negative");
    assert_fails(KN_FORMULA(s, "10 ** -n", n), KN_ERROR_VALUE, "negative");
    assert_same(KN_FORMULA(s, "10 ** n + n ** 2", n), VECTOR(KN_INT64, 1, 11, 104));
    assert_close(KN_FORMULA(s, "10.0 ** -n", n), 1e-15, 1, 0.1, 0.01);
}

TEST(weights_add_up_as_in_a_sum) {
    kn_array *x = VECTOR(KN_INT32, 0, 0, 0), *weights = VECTOR(KN_UINT8, 200, 200, 200);
    assert_same(kn_histogram(s, x, KN_HISTOGRAM(.bins = 1, .weights = weights)), VECTOR(KN_UINT64, 600));
    assert_values(kn_bincount(s, x, KN_BINCOUNT(.weights = weights)), 600);
    weights = VECTOR(KN_FLOAT16, 6e4, 6e4, 6e4);
    assert_values(kn_histogram(s, x, KN_HISTOGRAM(.bins = 1, .weights = weights, .density = true)), 1);
}

TEST(unique_can_merge_nans) {
    kn_array *x = VECTOR(KN_FLOAT64, NAN, 2, NAN, 2, 1), *counts = NULL;
    assert_values(kn_unique(s, x, KN_UNIQUE(.counts = &counts, .equal_nan = true)), 1, 2, NAN);
    assert_values(counts, 1, 2, 2);
    assert_values(KN_FORMULA(s, "unique(x)", x), 1, 2, NAN);
    assert_values(KN_FORMULA(s, "unique_values(x)", x), 1, 2, NAN, NAN);
}

TEST(an_upper_triangle_is_not_taken_for_a_lower_one) {
    kn_array *a = array_of(KN_FLOAT64, KN_INTS(2, 2), VALUES(1, 1, 0, 1)), *b = VECTOR(KN_FLOAT64, 3, 1);
    assert_fails(kn_solve_triangular(s, a, b, NULL), KN_ERROR_LINALG, "upper");
    assert_fails(KN_FORMULA(s, "solve_triangular(a, b)", a, b), KN_ERROR_LINALG, "upper");
    assert_values(KN_FORMULA(s, "solve_triangular(a, b, upper=False)", a, b), 3, 1);
    assert_values(KN_FORMULA(s, "solve_triangular(a.T, b)", a, b), 3, -2);
}
