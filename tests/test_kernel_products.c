/* Products: their types and transposed factors, work along their rows, and their use as factors. The numbers
 * are small integers, so that every device gives the same. Later cases are for the ways of tensor cores. */
#include "support_kernels.h"

typedef struct product_case {
    kn_dtype factor;
    int rows, columns, depth, parts, threads;
    bool flips_left, flips_right;
} product_case;

static const char *sizes_of(product_case p) {
    describe_case("%s, %d by %d by %d in %d parts on %d threads, transposed %d %d", kn_dtype_name(p.factor),
                  p.rows, p.columns, p.depth, p.parts, p.threads, p.flips_left, p.flips_right);
    return scratch_text("enum { M = %d, N = %d, K = %d, PARTS = %d };", p.rows, p.columns, p.depth, p.parts);
}

static kn_array *integers(kn_dtype dtype, int rows, int columns) {
    return kn_astype(s, random_array(KN_INT8, KN_INTS(rows, columns), dtype == KN_UINT8 ? 0 : -4, 4), dtype);
}

static kn_array *flipped_if(bool flips, kn_array *x) { return flips ? kn_matrix_transpose(s, x) : x; }

static void assert_product(product_case p) {
    const char *factor = dialect_name(p.factor), *left = p.flips_left ? "K, M" : "M, K",
               *right = p.flips_right ? "N, K" : "K, N";
    const char *body = scratch_text(
        "KN_TILE(%1$s, x, %3$s); KN_TILE(%1$s, y, %4$s); KN_SPLIT_PRODUCT(%2$s, sums, M, N, PARTS);"
        "KN_LOAD(x, a, kn_row_major(%3$s), 0, 0); KN_LOAD(y, b, kn_row_major(%4$s), 0, 0); KN_SYNC();"
        "for (int i = 0; i < 3; i++) { if (i == 1) KN_RESET(sums); KN_MULTIPLY_ADD(sums, %5$s, %6$s); }"
        "KN_FOR_PRODUCT(sums, r, c) out[(KN_PART * M + r) * N + c] += KN_SUM(sums) / 2;",
        factor,
        p.factor == KN_FLOAT64  ? "double"
        : strstr(factor, "int") ? "int32_t"
                                : "float",
        left, right, p.flips_left ? "KN_TRANSPOSED(x)" : "x", p.flips_right ? "KN_TRANSPOSED(y)" : "y");
    kn_array *a = integers(p.factor, p.rows, p.depth), *b = integers(p.factor, p.depth, p.columns);
    kn_array *out = kn_zeros(s, NULL, KN_FLOAT64, KN_INTS(p.parts, p.rows, p.columns));
    assert_ok(run_block(scratch_text("KN_IN(%1$s, a), KN_IN(%1$s, b), KN_INOUT(double, out)", factor),
                        sizes_of(p), body, p.threads,
                        KN_ARRAYS(flipped_if(p.flips_left, a), flipped_if(p.flips_right, b), out)));
    double *x = doubles_of(a), *y = doubles_of(b),
           *expected = scratch((size_t)kn_array_size(out) * sizeof(double));
    for (int r = 0; r < p.rows; r++)
        for (int k = 0; k < p.depth; k++)
            for (int c = 0; c < p.columns; c++)
                expected[(k / (p.depth / p.parts) * p.rows + r) * p.columns + c] +=
                    x[r * p.depth + k] * y[k * p.columns + c];
    assert_doubles(out, 0, kn_array_size(out), expected);
}

TEST(products_of_any_shape_and_type) {
    const product_case cases[] = {{KN_FLOAT32, 19, 37, 130, 1, 64, true, false},
                                  {KN_INT8, 5, 21, 12, 2, 256, false, true},
                                  {KN_FLOAT8_E4M3FN, 16, 24, 64, 1, 32, false, true},
                                  {KN_FLOAT16, 48, 24, 32, 1, 64, false, false},
                                  {KN_BFLOAT16, 32, 40, 48, 1, 64, true, true},
                                  {KN_FLOAT64, 16, 16, 16, 1, 32, false, false},
                                  {KN_BFLOAT16, 16, 64, 64, 2, 256, false, false},
                                  {KN_FLOAT16, 64, 64, 64, 1, 128, false, false},
                                  {KN_BFLOAT16, 128, 128, 64, 1, 128, false, false},
                                  {KN_FLOAT16, 64, 192, 64, 2, 256, false, false},
                                  {KN_BFLOAT16, 64, 128, 64, 1, 256, false, false},
                                  {KN_FLOAT16, 17, 9, 7, 1, 128, false, false},
                                  {KN_FLOAT32, 48, 24, 32, 1, 64, false, true},
                                  {KN_FLOAT32, 32, 64, 12, 1, 256, true, false},
                                  {KN_BFLOAT16, 128, 64, 32, 1, 256, true, false},
                                  {KN_FLOAT16, 64, 256, 64, 1, 128, false, true},
                                  {KN_FLOAT16, 64, 64, 128, 2, 256, true, true},
                                  {KN_INT8, 64, 64, 128, 1, 128, false, true},
                                  {KN_UINT8, 64, 128, 128, 1, 128, false, true},
                                  {KN_INT8, 32, 16, 64, 1, 64, true, false},
                                  {KN_FLOAT8_E4M3FN, 128, 128, 128, 1, 256, false, true},
                                  {KN_FLOAT8_E5M2, 64, 64, 256, 1, 128, false, true},
                                  {KN_FLOAT8_E5M2, 64, 128, 128, 1, 128, false, false}};
    for (int i = 0; i < COUNT_OF(cases) && i < case_count(5, COUNT_OF(cases), 3); i++)
        assert_product(cases[i]);
}

/* The sums are 300 times the elements, so that 16 bits round them. */
static void assert_rows(product_case p) {
    const char *body = scratch_text(
        "KN_TILE(%1$s, x, M, K); KN_TILE(%1$s, y, %2$s); KN_PRODUCT(float, held, M, K); KN_PRODUCT(float, "
        "sums, M, N);"
        "KN_ROWS(float, top, M, -1000); KN_ROWS(int, total, M, 7);"
        "KN_LOAD(x, a, kn_row_major(M, K), 0, 0); KN_LOAD(y, b, kn_row_major(%2$s), 0, 0); KN_SYNC();"
        "KN_FOR_PRODUCT(held, r, c) KN_SUM(held) = 301 * KN_GET(x, r, c) + (float)(c %% 5);"
        "KN_FOLD_ROWS(top, kn_max_f32, held); KN_FOLD_ROWS(total, KN_ADD, held);"
        "KN_SET_ROWS(total, r, KN_ROW(total) + r);"
        "KN_FOR_PRODUCT(held, r, c) KN_SUM(held) -= KN_ROW(top);"
        "KN_MULTIPLY_ADD(sums, held, %3$s);"
        "KN_FOR_ROWS(total, r) totals[r] += KN_ROW(total);"
        "KN_STORE_PRODUCT(float, sums, out, kn_row_major(M, N), 0, 0);",
        dialect_name(p.factor), p.flips_right ? "N, K" : "K, N", p.flips_right ? "KN_TRANSPOSED(y)" : "y");
    kn_array *a = integers(KN_FLOAT32, p.rows, p.depth), *b = integers(KN_FLOAT32, p.depth, p.columns);
    kn_array *out = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(p.rows, p.columns)),
             *totals = kn_zeros(s, NULL, KN_INT32, KN_INTS(p.rows));
    assert_ok(run_block("KN_IN(float, a), KN_IN(float, b), KN_OUT(float, out), KN_INOUT(int32_t, totals)",
                        sizes_of(p), body, p.threads,
                        KN_ARRAYS(a, flipped_if(p.flips_right, b), out, totals)));
    kn_array *held = KN_FORMULA(s, "301 * a + astype(arange(shape(a)[1]) % 5, float32)", a);
    kn_array *factor = kn_astype(s, KN_FORMULA(s, "held - max(held, axis=1, keepdims=true)", held), p.factor);
    assert_same(totals, KN_FORMULA(s, "astype(sum(held, axis=1) + 7 + arange(shape(held)[0]), int32)", held));
    assert_same(out, KN_FORMULA(s, "astype(factor, float32) @ b", factor, b));
}

TEST(rows_are_folded_and_a_product_is_the_next_factor) {
    const product_case cases[] = {
        {KN_BFLOAT16, 37, 11, 24, 1, 32, false, false},   {KN_FLOAT32, 16, 16, 16, 1, 128, false, true},
        {KN_FLOAT16, 32, 40, 48, 1, 256, false, false},   {KN_BFLOAT16, 96, 16, 32, 1, 64, false, true},
        {KN_BFLOAT16, 64, 128, 32, 1, 128, false, false}, {KN_FLOAT16, 128, 64, 64, 1, 128, false, true}};
    for (int i = 0; i < COUNT_OF(cases) && i < case_count(2, COUNT_OF(cases), 2); i++) assert_rows(cases[i]);
}

TEST(sums_are_stored_up_to_every_edge) {
    const struct {
        kn_dtype dtype;
        int rows, columns, top, left, threads;
    } cases[] = {{KN_BFLOAT16, 50, 72, -3, 8, 128}, {KN_FLOAT32, 70, 64, 9, 0, 256},
                 {KN_FLOAT16, 64, 64, 0, 0, 256},   {KN_FLOAT64, 64, 66, 1, 2, 64},
                 {KN_FLOAT16, 64, 61, 0, 0, 128},   {KN_BFLOAT16, 64, 80, 0, 3, 128}};
    for (int i = 0; i < COUNT_OF(cases) && i < case_count(2, COUNT_OF(cases), 1); i++) {
        describe_case("case %d", i);
        const int rows = cases[i].rows, columns = cases[i].columns, top = cases[i].top, left = cases[i].left;
        const char *type = dialect_name(cases[i].dtype);
        kn_array *out = kn_zeros(s, NULL, cases[i].dtype, KN_INTS(rows, columns));
        assert_ok(run_block(scratch_text("KN_OUT(%s, out)", type), "",
                            scratch_text("KN_PRODUCT(float, sums, 64, 64); KN_FOR_PRODUCT(sums, r, c) "
                                         "KN_SUM(sums) = (float)(1 + 2 * r + c);"
                                         "KN_STORE_PRODUCT(%s, sums, out, kn_row_major(%d, %d), %d, %d);",
                                         type, rows, columns, top, left),
                            cases[i].threads, KN_ARRAYS(out)));
        double *expected = scratch((size_t)(rows * columns) * sizeof(double));
        for (int r = KN_MAX(top, 0); r < KN_MIN(top + 64, rows); r++)
            for (int c = left; c < KN_MIN(left + 64, columns); c++)
                expected[r * columns + c] = 1 + 2 * (r - top) + c - left;
        assert_doubles(out, 0, rows * columns, expected);
    }
}
