/* Quantised weights. tests/python/test_quantized.py compares every format with the gguf package. */
#include "support.h"

static void assert_weights_fail(kn_quantized *w, kn_status status, const char *fragment) {
    assert_int_equal(kn_quantized_status(w), status);
    assert_int_equal(kn_quantized_format(w), KN_NOT_QUANTIZED);
    assert_fails(kn_dequantize(s, w), status, fragment);
}

/* Whole numbers, with `first` at the start of each block, so that it sets a scale of 1. */
static kn_array *exact_weights(int64_t rows, int64_t columns, double first) {
    double *values = scratch((size_t)(rows * columns) * sizeof *values);
    for (int64_t i = 0; i < rows * columns; i++) values[i] = i % 32 ? (double)(random_below(15) - 7) : first;
    return array_of(KN_FLOAT32, KN_INTS(rows, columns), rows * columns, values);
}

TEST(blocks_have_ggufs_layout) {
    kn_array *x = exact_weights(2, 32, -8);
    kn_quantized *w = kn_quantize(s, x, KN_Q4_0);
    assert_int_equal(kn_quantized_format(w), kn_quantization_from_name("Q4_0"));
    assert_string_equal(kn_quantization_name(KN_Q4_0), "q4_0");
    assert_true(kn_quantized_ndim(w) == 2 && kn_quantized_shape(w)[1] == 32);
    assert_shape(kn_quantized_bytes(s, w), 2, 18);
    const uint8_t *block = (uint8_t *)bytes_of(kn_quantized_bytes(s, w)) + 18;
    const double *values = doubles_of(x) + 32;
    assert_true(block[0] == 0 && block[1] == 0x3c);
    for (int i = 0; i < 16; i++) assert_int_equal(block[2 + i], values[i] + 8 + 16 * (values[16 + i] + 8));
    assert_same(kn_dequantize(s, w), x);
}

TEST(products_and_rows_are_those_of_the_values) {
    kn_array *values = exact_weights(5, 96, 127), *ids = VECTOR(KN_INT32, 4, -1, 0);
    kn_quantized *w = kn_quantize(s, values, KN_Q8_0);
    assert_same(kn_quantized_take(s, w, ids), kn_take(s, values, ids, 0));
    assert_fails(kn_quantized_take(s, w, VECTOR(KN_INT32, 5)), KN_ERROR_INDEX, "out of range");
    for (int rows = 1; rows < 50; rows += 20) {
        kn_array *x = counting(KN_INT8, KN_INTS(rows, 96)), *y = counting(KN_INT8, KN_INTS(rows, 5));
        assert_same(kn_quantized_matmul(s, x, w, true),
                    kn_matmul(s, x, kn_matrix_transpose(s, values), NULL));
        assert_same(kn_quantized_matmul(s, y, w, false), kn_matmul(s, y, values, NULL));
    }
}

TEST(a_few_rows_store_no_unpacked_copy) {
    kn_quantized *w = kn_quantized_from_bytes(s, counting(KN_UINT8, KN_INTS(256, 4 * 144)), KN_Q4_K);
    kn_array *x = counting(KN_FLOAT32, KN_INTS(2, 1024));
    const kn_stats before = stats_now();
    assert_ok(kn_eval(KN_ARRAYS(kn_quantized_matmul(s, x, w, true), kn_quantized_take(s, w, kn_int(s, 3)),
                                kn_quantized_matmul(s, kn_negative(s, x), w, true))));
    assert_true(RISE(before, allocated_bytes) < sizeof(float) * 256 * 1024 / 4);
}

TEST(weights_never_change) {
    kn_array *given = counting(KN_UINT8, KN_INTS(34));
    kn_quantized *w = kn_quantized_from_bytes(s, given, KN_Q8_0);
    assert_ok(kn_assign(given, KN_INDEX(KN_AT(3)), kn_int(s, 0)));
    assert_ok(kn_assign(kn_quantized_bytes(s, w), KN_INDEX(KN_AT(4)), kn_int(s, 0)));
    assert_same(kn_quantized_bytes(s, w), counting(KN_UINT8, KN_INTS(34)));
}

TEST(wrong_operands_fail) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(2, 32));
    assert_weights_fail(kn_quantize(s, counting(KN_FLOAT32, KN_INTS(32, 2)), KN_Q8_0), KN_ERROR_VALUE,
                        "multiple of 32");
    assert_weights_fail(kn_quantize(s, kn_float(s, 1), KN_Q8_0), KN_ERROR_VALUE, "no dimensions");
    assert_weights_fail(kn_quantize(s, x, KN_Q4_K), KN_ERROR_VALUE, "can only be read");
    assert_weights_fail(kn_quantize(s, x, KN_NOT_QUANTIZED), KN_ERROR_VALUE, "not a quantised format");
    assert_weights_fail(kn_quantize(s, counting(KN_COMPLEX64, KN_INTS(32)), KN_Q8_0), KN_ERROR_TYPE,
                        "complex64");
    assert_weights_fail(kn_quantized_from_bytes(s, x, KN_Q8_0), KN_ERROR_TYPE, "uint8");
    assert_weights_fail(kn_quantized_from_bytes(s, counting(KN_UINT8, KN_INTS(35)), KN_Q8_0), KN_ERROR_VALUE,
                        "34 bytes");
    assert_fails(kn_dequantize(s, NULL), KN_ERROR_VALUE, "NULL");
    assert_fails(kn_quantized_matmul(s, x, kn_quantize(s, x, KN_Q8_0), false), KN_ERROR_VALUE,
                 "inner extents");
}
