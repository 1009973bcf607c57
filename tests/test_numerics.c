/* Accuracy, and the same bits however a value is reached. Many cases are faults that other libraries had. */
#include "support.h"

#include <inttypes.h>
#include <locale.h>

TEST(long_float32_sums_do_not_stall) {
    enum { COUNT = 17825792 }; /* past 2^24, where adding 1 does nothing */
    kn_array *ones = kn_ones(s, NULL, KN_FLOAT32, KN_INTS(COUNT, 2));
    assert_ok(kn_eval(KN_ARRAYS(ones)));
    assert_values(
        kn_sum(s, kn_index(s, kn_reshape(s, ones, KN_INTS(-1)), KN_INDEX(KN_RANGE(0, COUNT))), NULL), COUNT);
    assert_values(kn_sum(s, ones, KN_REDUCE(KN_AXES(0))), COUNT, COUNT);
}

TEST(sums_down_columns_are_as_accurate_as_along_rows) {
    enum { ROWS = 200000, COLUMNS = 32 };
    kn_array *tenths = kn_full(s, NULL, KN_FLOAT32, KN_INTS(ROWS, COLUMNS), kn_float(s, 0.1));
    assert_ok(kn_eval(KN_ARRAYS(tenths)));
    assert_close(kn_max(s, kn_sum(s, tenths, KN_REDUCE(KN_AXES(0))), NULL), 2e-5, 0.1 * ROWS);
    assert_close(kn_sum(s, tenths, NULL), 2e-5, 0.1 * ROWS * COLUMNS);
}

TEST(sixteen_bit_floats_accumulate_in_float32) {
    kn_array *mean = kn_mean(s, kn_ones(s, NULL, KN_FLOAT16, KN_INTS(70000)), NULL);
    assert_dtype(mean, KN_FLOAT16);
    assert_values(mean, 1);
    assert_values(kn_sum(s, kn_ones(s, NULL, KN_BFLOAT16, KN_INTS(1 << 17)), NULL), 1 << 17);
}

TEST(sizes_pass_32_bits) {
    assert_values(kn_sum(s, kn_ones(s, NULL, KN_UINT8, KN_INTS((1LL << 31) + 5)), NULL), 2147483653);
    assert_fails(kn_zeros(s, NULL, KN_UINT8, KN_INTS(1LL << 32, 1LL << 32)), KN_ERROR_VALUE,
                 "too many elements");
}

TEST(integer_edge_cases_are_defined) {
    kn_array *a = VECTOR(KN_INT32, INT32_MIN, -7, 5), *b = VECTOR(KN_INT32, -1, 2, 0);
    assert_values(kn_floor_divide(s, a, b), INT32_MIN, -4, 0);
    assert_values(kn_remainder(s, a, b), 0, 1, 0);
    assert_values(kn_bitwise_left_shift(s, VECTOR(KN_INT32, 5), kn_int(s, 32)), 0);
    assert_values(kn_bitwise_right_shift(s, VECTOR(KN_INT32, -9, 9), kn_int(s, 40)), -1, 0);
}

TEST(arithmetic_is_neither_contracted_nor_fast) {
    enum { COUNT = 4097 };
    kn_array *a = random_array(KN_FLOAT32, KN_INTS(COUNT), 1, 2),
             *b = random_array(KN_FLOAT32, KN_INTS(COUNT), 1, 2);
    kn_array *c = array_of(KN_FLOAT32, KN_INTS(COUNT), COUNT, doubles_of(a)),
             *d = array_of(KN_FLOAT32, KN_INTS(COUNT), COUNT, doubles_of(b));
    kn_array *difference = kn_subtract(s, kn_multiply(s, a, b), kn_multiply(s, c, d));
    assert_values(kn_all(s, kn_isnan(s, kn_divide(s, difference, difference)), NULL), 1);
    assert_doubles(difference, 0, COUNT, scratch(COUNT * sizeof(double)));

    assert_values(kn_multiply(s, VECTOR(KN_FLOAT32, 1e-38), kn_float(s, 0.25)), 2.5e-39);
    volatile float tiny = 1e-38F;
    assert_true((double)(tiny * 0.25F) > 2.4e-39);
}

static void check_constants(void) {
    kn_array *thirds = kn_multiply(s, kn_ones(s, NULL, KN_FLOAT32, KN_INTS(2)), kn_float(s, 1.0 / 3));
    assert_int_equal(((uint32_t *)bytes_of(thirds))[1], 0x3eaaaaab);
    kn_array *is_positive = kn_greater(s, VECTOR(KN_FLOAT32, 2, -2), kn_int(s, 0));
    assert_values(kn_where(s, is_positive, kn_int(s, 2), kn_float(s, NAN)), 2, NAN);
}

/* First, so that its kernels are generated under that locale. */
TEST(constants_survive_a_decimal_comma) {
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) skip_because("the locale de_DE.UTF-8 is not installed");
    assert_string_equal(scratch_text("%.1f", 0.5), "0,5");
    check_constants();
    assert_string_equal(setlocale(LC_ALL, NULL), "de_DE.UTF-8");
    setlocale(LC_ALL, "C");
}

TEST(constants_keep_every_bit) { check_constants(); }

static kn_array *sums_of(kn_array *x, int axis) {
    return kn_sum(s, kn_multiply(s, x, x), KN_REDUCE(KN_AXES(axis), .keepdims = true));
}

TEST(an_array_has_one_value) {
    static const int64_t shapes[][2] = {{300, 1001}, {40000, 7}, {3, 70001}, {9, 33}, {2000, 40}, {64, 4096}};
    for (int i = 0; i < case_count(2 * COUNT_OF(shapes), 2 * COUNT_OF(shapes), 2); i++) {
        const int axis = i % 2;
        const int64_t *shape = shapes[i / 2 % COUNT_OF(shapes)];
        describe_case("axis %d of %" PRId64 " by %" PRId64, axis, shape[0], shape[1]);
        kn_array *x = random_array(KN_FLOAT32, 2, shape, -1, 1), *stored = sums_of(x, axis);
        assert_ok(kn_eval(KN_ARRAYS(stored)));

        /* Pending sums, each used in another way. */
        kn_array *sums = sums_of(x, axis);
        assert_values(kn_any(s, kn_equal(s, sums, kn_max(s, sums, NULL)), NULL), 1);
        assert_same(kn_subtract(s, x, sums_of(x, axis)), kn_subtract(s, x, stored));
        assert_same(kn_index(s, sums_of(x, axis), KN_INDEX(KN_AT(-1), KN_AT(-1))),
                    kn_index(s, stored, KN_INDEX(KN_AT(-1), KN_AT(-1))));
        assert_same(kn_flip(s, sums_of(x, axis), 0, NULL), kn_flip(s, stored, 0, NULL));
        assert_same(kn_max(s, sums_of(x, axis), NULL), kn_max(s, stored, NULL));
    }
}

TEST(a_sum_does_not_depend_on_whether_its_terms_were_stored) {
    kn_array *x = random_array(KN_FLOAT32, KN_INTS(300, 1001), -1, 1),
             *terms = kn_exp(s, kn_matrix_transpose(s, x));
    kn_array *fused = kn_sum(s, terms, KN_REDUCE(KN_AXES(0))),
             *later = kn_sum(s, terms, KN_REDUCE(KN_AXES(0)));
    assert_ok(kn_eval(KN_ARRAYS(fused)));
    assert_ok(kn_eval(KN_ARRAYS(terms)));
    assert_same(later, fused);
}

static void print_digest(kn_array *x) {
    const uint32_t *bits = bytes_of(x);
    uint64_t digest = 0;
    for (int64_t i = 0; i < kn_array_size(x); i++) digest = digest * 1000003 + bits[i];
    printf("%" PRIx64 "\n", digest);
}

SCENARIO(print_digest_of_sums) {
    static const int64_t shapes[][2] = {{1, 2000003}, {1201, 1301}, {200000, 7}, {40, 30001}};
    s = kn_scope_new();
    for (int i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const int64_t *shape = shapes[i / 2];
        kn_array *x = kn_reshape(
            s, kn_sin(s, kn_arange(s, NULL, KN_FLOAT32, 0, (double)(shape[0] * shape[1]), 1)), 2, shape);
        kn_array *spread = kn_var(s, x, KN_REDUCE(KN_AXES(i % 2)));
        print_digest(spread);
    }
    kn_array *terms = kn_sin(s, kn_arange(s, NULL, KN_FLOAT32, 0, 700001, 1)),
             *bins = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(100));
    kn_scatter(bins, KN_SCATTER_ADD,
               KN_INDEX(KN_BY(kn_astype(s, kn_multiply(s, terms, kn_int(s, 99)), KN_INT64))), terms);
    print_digest(bins);
    kn_scope_free(s);
    return 0;
}

TEST(the_thread_count_changes_no_bit) {
    if (!runs_on("cpu")) skip_because("KILN_THREADS concerns only the CPU");
    const char *alone = run_scenario("print_digest_of_sums", "KILN_THREADS=1");
    assert_true(strlen(alone) > 64);
    assert_string_equal(run_scenario("print_digest_of_sums", "KILN_THREADS=2"), alone);
    assert_string_equal(run_scenario("print_digest_of_sums", "KILN_THREADS=7"), alone);
}
