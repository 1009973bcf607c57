/* The 8-bit floats, at every value that they have. */
#include "support.h"

#define FOR_EACH_FLOAT8(t) for (kn_dtype t = KN_FLOAT8_E4M3FN; (t) <= KN_FLOAT8_E5M2; (t)++)

enum { VALUE_COUNT = 256 };

static kn_array *every_value(kn_dtype t) {
    uint8_t bits[VALUE_COUNT];
    for (int i = 0; i < VALUE_COUNT; i++) bits[i] = (uint8_t)i;
    return kn_from_host(s, NULL, t, KN_INTS(VALUE_COUNT), bits);
}

static void assert_cast(kn_array *x, kn_dtype to) {
    describe_case("%s to %s", kn_dtype_name(kn_array_dtype(x)), kn_dtype_name(to));
    number *expected = numbers_of(x);
    for (int64_t i = 0; i < kn_array_size(x); i++) expected[i] = rounded_to(to, expected[i]);
    assert_numbers(kn_astype(s, x, to), 0, kn_array_size(x), expected);
}

TEST(they_widen_exactly) {
    static const kn_dtype others[] = {KN_FLOAT32,  KN_FLOAT8_E5M2, KN_FLOAT8_E4M3FN, KN_FLOAT64,
                                      KN_BFLOAT16, KN_INT8,        KN_BOOL,          KN_COMPLEX64};
    FOR_EACH_FLOAT8(t)
    for (int i = 0; i < case_count(8, 8, 3) && i < COUNT_OF(others); i++)
        assert_cast(every_value(t), others[i]);
}

TEST(they_are_rounded_once) {
    static const kn_dtype sources[] = {KN_FLOAT32, KN_FLOAT64, KN_INT64, KN_FLOAT16, KN_BFLOAT16, KN_UINT16};
    enum { NEAR_EACH = 6, COUNT = NEAR_EACH * VALUE_COUNT };
    FOR_EACH_FLOAT8(t) {
        const double *values = doubles_of(every_value(t));
        number near[COUNT];
        for (int i = 0; i < COUNT; i++) {
            const double x = values[i / NEAR_EACH], tie = x + copysign((double)spacing_at(t, x) / 2, x);
            const double each[] = {
                x, tie, nextafter(tie, 0), nextafter(tie, 2 * tie), tie * (1 - 0x1p-23), tie * (1 + 0x1p-23)};
            near[i] = each[i % NEAR_EACH];
        }
        near[0] = INFINITY, near[NEAR_EACH] = -1e300;
        for (int i = 0; i < case_count(6, 6, 3) && i < COUNT_OF(sources); i++)
            assert_cast(array_of_numbers(sources[i], KN_INTS(COUNT), near), t);
    }
}

TEST(signs_of_zero_and_nan_are_kept) {
    const uint32_t bits[] = {0x80000000, 0x80000001, 0x7fc00000, 0xffc00001, 0x7f800000, 0xff7fffff};
    kn_array *x = kn_from_host(s, NULL, KN_FLOAT32, KN_INTS(6), bits);
    assert_memory_equal(bytes_of(kn_astype(s, x, KN_FLOAT8_E4M3FN)), "\x80\x80\x7f\xff\x7f\xff", 6);
    assert_memory_equal(bytes_of(kn_astype(s, x, KN_FLOAT8_E5M2)), "\x80\x80\x7e\xfe\x7c\xfc", 6);
}

TEST(arithmetic_on_every_pair) {
    enum { PAIRS = VALUE_COUNT * VALUE_COUNT };
    double *products = scratch(PAIRS * sizeof *products), *sums = scratch(PAIRS * sizeof *sums);
    FOR_EACH_FLOAT8(t) {
        kn_array *row = every_value(t), *column = kn_reshape(s, row, KN_INTS(VALUE_COUNT, 1));
        const double *values = doubles_of(row);
        for (int i = 0; i < PAIRS; i++) {
            const double a = values[i / VALUE_COUNT], b = values[i % VALUE_COUNT];
            products[i] = a * b, sums[i] = a + b;
        }
        assert_doubles(kn_multiply(s, column, row), 0, PAIRS, products);
        assert_doubles(kn_add(s, column, row), 0, PAIRS, sums);
    }
}

TEST(products_read_every_value) {
    FOR_EACH_FLOAT8(t) {
        kn_array *x = every_value(t), *first = kn_eye(s, NULL, KN_FLOAT32, 1, 2, 0);
        kn_array *product = KN_FORMULA(s, "(first @ stack((x, zeros_like(x))))", first, x);
        assert_doubles(product, 0, VALUE_COUNT, doubles_of(x));
    }
}

TEST(promotion) {
    static const kn_dtype with[][2] = {{KN_INT8, KN_FLOAT16},        {KN_INT16, KN_FLOAT32},
                                       {KN_UINT32, KN_FLOAT64},      {KN_FLOAT16, KN_FLOAT16},
                                       {KN_BFLOAT16, KN_BFLOAT16},   {KN_FLOAT32, KN_FLOAT32},
                                       {KN_COMPLEX64, KN_COMPLEX64}, {KN_COMPLEX128, KN_COMPLEX128}};
    FOR_EACH_FLOAT8(t) {
        assert_int_equal(kn_dtype_from_name(kn_dtype_name(t)), t);
        assert_int_equal(kn_result_type(t, KN_BOOL), t);
        for (int i = 0; i < COUNT_OF(with); i++) {
            assert_int_equal(kn_result_type(t, with[i][0]), with[i][1]);
            assert_int_equal(kn_result_type(with[i][0], t), with[i][1]);
        }
        assert_dtype(kn_add(s, VECTOR(t, 1), kn_float(s, 0.5)), t);
    }
    assert_int_equal(kn_result_type(KN_FLOAT8_E4M3FN, KN_FLOAT8_E5M2), KN_FLOAT16);
}

TEST(a_number_beyond_the_range_is_no_nan) {
    kn_array *x = VECTOR(KN_FLOAT8_E4M3FN, -448, 1, 448);
    assert_values(KN_FORMULA(s, "x < 1000", x), 1, 1, 1);
    assert_values(KN_FORMULA(s, "x / 1024", x), -0.4375, 0, 0.4375);
    assert_values(KN_FORMULA(s, "clip(x, -inf, 2)", x), -448, 1, 2);
    assert_values(KN_FORMULA(s, "nextafter(x, inf)", x), -416, 1.125, 448);
    assert_values(KN_FORMULA(s, "searchsorted(x, -1000)", x), 0);
    assert_dtype(KN_FORMULA(s, "1000 - x", x), KN_FLOAT8_E4M3FN);
}

TEST(they_sort_with_nan_last) {
    FOR_EACH_FLOAT8(t) {
        kn_array *x = every_value(t);
        assert_same(kn_sort(s, x, 0, NULL),
                    kn_astype(s, kn_sort(s, kn_astype(s, x, KN_FLOAT32), 0, NULL), t));
    }
}

TEST(sums_are_taken_in_float32) {
    FOR_EACH_FLOAT8(t)
    assert_values(kn_sum(s, kn_full(s, NULL, t, KN_INTS(1024), kn_float(s, 0.25)), NULL), 256);
}
