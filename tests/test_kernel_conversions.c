/* Tiles and products that are loaded from, and stored to, arrays of other types. */
#include "support.h"

#include <kiln/kernel.h>

// clang-format off
KN_KERNEL(through_halves, (KN_IN(float, x), KN_OUT(double, seen), KN_OUT(kn_bfloat16, y), KN_OUT(int8_t, sums)),
    KN_TILE(kn_float16, tile, 2, 2);
    KN_PRODUCT(float, square, 2, 2);
    const kn_layout whole = kn_row_major(2, 2);
    KN_LOAD(tile, x, whole, 0, 0);
    KN_SYNC();
    KN_FOR_TILE(tile, r, c) seen[2 * r + c] = KN_GET(tile, r, c);
    KN_STORE(tile, y, whole, 0, 0);
    KN_MULTIPLY_ADD(square, tile, tile);
    KN_SYNC();
    KN_STORE_PRODUCT(kn_float16, square, sums, whole, 0, 0);
)
// clang-format on

TEST(a_kernel_in_c_converts) {
    for (int checked = 0; checked <= runs_on("cpu"); checked++) {
        kn_array *seen = VECTOR(KN_FLOAT64, 0, 0, 0, 0), *y = VECTOR(KN_BFLOAT16, 0, 0, 0, 0),
                 *sums = VECTOR(KN_INT8, 0, 0, 0, 0);
        assert_ok(through_halves_launch(KN_LAUNCH(.grid = {1}, .checked = checked),
                                        VECTOR(KN_FLOAT32, 1, 2, 3, 4.0001), seen, y, sums));
        assert_values(seen, 1, 2, 3, 4);
        assert_values(y, 1, 2, 3, 4);
        assert_values(sums, 7, 10, 15, 22);
    }
}

static const struct {
    const char *name;
    kn_dtype dtype;
} types[] = {{"kn_float16", KN_FLOAT16}, {"kn_bfloat16", KN_BFLOAT16}, {"float", KN_FLOAT32},
             {"double", KN_FLOAT64},     {"int8_t", KN_INT8},          {"uint8_t", KN_UINT8},
             {"int16_t", KN_INT16},      {"uint16_t", KN_UINT16},      {"int32_t", KN_INT32},
             {"uint32_t", KN_UINT32},    {"int64_t", KN_INT64},        {"uint64_t", KN_UINT64},
             {"bool", KN_BOOL}};
enum { TILE_TYPES = COUNT_OF(types) - 1, WIDTH = 16 };

static kn_status run_text(const char *signature, const char *body, int count, kn_array *const *arrays) {
    kn_kernel *k = NULL;
    assert_ok(kn_kernel_new("convert", signature, body, NULL, &k));
    const kn_status status = kn_kernel_launch(k, KN_LAUNCH(.grid = {1}, .block = {32}), count, arrays);
    kn_kernel_free(k);
    return status;
}

/* One kernel has a tile of every type. Its rows are long enough for the quick copy that like types take. */
TEST(every_type_of_array_meets_every_type_of_tile) {
    const char *loads = "", *uses = "";
    for (int t = 0; t < TILE_TYPES; t++) {
        loads = scratch_text("%sKN_TILE(%s, t%d, 1, 16); KN_LOAD(t%d, x, kn_row_major(1, 16), 0, 0);\n",
                             loads, types[t].name, t, t);
        uses = scratch_text("%sKN_FOR_TILE(t%d, r, c) seen[%d + c] = (float)KN_GET(t%d, r, c);\n"
                            "KN_STORE(t%d, y + %d, kn_row_major(1, 16), 0, 0);\n",
                            uses, t, t * WIDTH, t, t, t * WIDTH);
    }
    for (int a = 0; a < COUNT_OF(types); a += runs_on("opencl") ? 4 : 1) {
        describe_case("arrays of %s", types[a].name);
        double expected[TILE_TYPES * WIDTH];
        for (int i = 0; i < COUNT_OF(expected); i++)
            expected[i] = types[a].dtype == KN_BOOL ? i % 2 : i % WIDTH * 7;
        kn_array *x = array_of(types[a].dtype, KN_INTS(WIDTH), WIDTH, expected),
                 *seen = counting(KN_FLOAT32, KN_INTS(COUNT_OF(expected))),
                 *y = counting(types[a].dtype, KN_INTS(COUNT_OF(expected)));
        assert_ok(run_text(
            scratch_text("KN_IN(%s, x), KN_OUT(float, seen), KN_OUT(%s, y)", types[a].name, types[a].name),
            scratch_text("%sKN_SYNC();\n%s", loads, uses), KN_ARRAYS(x, seen, y)));
        assert_doubles(seen, 0, COUNT_OF(expected), expected);
        assert_doubles(y, 0, COUNT_OF(expected), expected);
    }
}

TEST(what_cannot_be_converted_does_not_compile) {
    assert_status(run_text("KN_IN(kn_complex64, x)",
                           "KN_TILE(double, t, 1, 1); KN_LOAD(t, x, kn_row_major(1, 1), 0, 0);",
                           KN_ARRAYS(VECTOR(KN_COMPLEX64, 1))),
                  KN_ERROR_COMPILE, "");
    assert_status(run_text("KN_OUT(float, x)", "KN_FOR_THREADS(i, 1) kn_atomic_add_u32(x, 1);",
                           KN_ARRAYS(VECTOR(KN_FLOAT32, 1))),
                  KN_ERROR_COMPILE, "");
}
