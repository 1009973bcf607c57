/* Tiles, their products, and accumulators. */
#include "support.h"

#include <kiln/kernel.h>

// clang-format off
/* Moves a box, doubled, between two layouts, and sums its rows and finds its columns' largest. */
KN_KERNEL(move_box, (KN_IN(kn_float16, x), KN_OUT(kn_float16, y), KN_OUT(float, lines), KN_VALUE(int, rows),
                     KN_VALUE(int, columns), KN_VALUE(int, stride), KN_VALUE(int, top), KN_VALUE(int, left)),
    KN_TILE(kn_float16, box, 8, 64);
    KN_TILE(float, sums, 8, 1);
    KN_TILE(float, largest, 1, 64);
    KN_FILL(box, 99);
    KN_SYNC();
    KN_LOAD(box, x, kn_strided(rows, columns, stride, 1), top, left);
    KN_SYNC();
    KN_FOR_TILE(box, r, c) KN_SET(box, r, c, 2 * KN_GET(box, r, c));
    KN_SYNC();
    KN_REDUCE_TILE(sums, KN_ADD, box, 1);
    KN_REDUCE_TILE(largest, KN_MAX, box, 0);
    KN_STORE(box, y, kn_strided(rows, columns, 1, rows), top, left);
    KN_SYNC();
    KN_STORE(sums, lines, kn_row_major(8, 1), 0, 0);
    KN_STORE(largest, lines + 8, kn_row_major(1, 64), 0, 0);
)

KN_KERNEL(count_in_halves, (KN_OUT(kn_float16, out), KN_OUT(float, rounded)),
    KN_TILE(kn_float16, tile, 2, 3);
    KN_ACCUMULATOR(float, sums, tile);
    for (int round = 0; round < 3; round++) {
        KN_FOR_THREADS(i, 4096) KN_SINK(sums, 1, round, 1);
        KN_FOR_THREADS(i, 4097) KN_SINK(sums, 0, round, 1);
        KN_SYNC();
        KN_FOR_TILE(tile, r, c) KN_SET(tile, r, c, KN_SOURCE(sums, r, c));
        KN_FOR_THREADS(i, 1) rounded[round] = KN_SOURCE(sums, 0, round);
        KN_REOPEN(sums);
        KN_STORE(tile, out + 6 * round, kn_row_major(2, 3), 0, 0);
    }
)

KN_KERNEL(sum_in_slots, (KN_IN(float, x), KN_OUT(float, out), KN_VALUE(int, n)),
    KN_TILE(float, tile, 1, 2);
    KN_SLOTTED_ACCUMULATOR(float, sums, tile, 50);
    KN_FOR_THREADS(writer, 50) for (int i = writer; i < n; i += 50) KN_SINK_AS(sums, writer, 0, i % 3 == 0, x[i]);
    KN_SYNC();
    KN_FOR_THREADS(c, 2) out[c] = KN_SOURCE(sums, 0, c);
)
// clang-format on

#define ONE_BLOCK KN_LAUNCH(.grid = {1}, .checked = runs_on("cpu"))

TEST(a_box_is_masked_at_every_edge) {
    const int cases[][5] = {{20, 150, 152, 3, 8}, {20, 150, 152, 15, 96}, {20, 150, 152, -2, -8},
                            {20, 149, 149, 1, 5}, {5, 7, 152, -1, -1},    {5, 7, 8, 9, 0}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const int rows = cases[i][0], columns = cases[i][1], stride = cases[i][2], top = cases[i][3],
                  left = cases[i][4];
        describe_case("case %d", i);
        kn_array *x = kn_astype(s, random_array(KN_INT8, KN_INTS(rows, stride), 1, 9), KN_FLOAT16);
        kn_array *y = kn_zeros(s, NULL, KN_FLOAT16, KN_INTS(columns, rows)),
                 *lines = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(72));
        double *from = doubles_of(x), *moved = scratch((size_t)(rows * columns) * sizeof(double)),
               folded[72] = {0};
        for (int r = KN_MAX(top, 0); r < KN_MIN(top + 8, rows); r++) {
            for (int c = KN_MAX(left, 0); c < KN_MIN(left + 64, columns); c++) {
                folded[r - top] += moved[c * rows + r] = 2 * from[r * stride + c];
                folded[8 + c - left] = fmax(folded[8 + c - left], moved[c * rows + r]);
            }
        }
        assert_ok(move_box_launch(ONE_BLOCK, x, y, lines, rows, columns, stride, top, left));
        assert_doubles(y, 0, rows * columns, moved);
        assert_doubles(lines, 0, 72, folded);
    }
}

TEST(a_float16_tile_counts_past_2048_through_a_float32_accumulator) {
    kn_array *out = kn_zeros(s, NULL, KN_FLOAT16, KN_INTS(3, 2, 3)),
             *rounded = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(3));
    assert_ok(count_in_halves_launch(ONE_BLOCK, out, rounded));
    assert_values(out, 4096, 0, 0, 4096, 0, 0, 0, 4096, 0, 0, 4096, 0, 0, 0, 4096, 0, 0, 4096);
    assert_values(rounded, 4096, 4096, 4096);
}

TEST(slots_give_the_same_bits_on_every_device) {
    kn_array *x = random_array(KN_FLOAT32, KN_INTS(9999), -1, 1),
             *out = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(2));
    const float *terms = bytes_of(x);
    float expected[2] = {0};
    for (int writer = 0; writer < 50; writer++) {
        float slot[2] = {0};
        for (int i = writer; i < 9999; i += 50) slot[i % 3 == 0] += terms[i];
        expected[0] += slot[0], expected[1] += slot[1];
    }
    assert_ok(sum_in_slots_launch(ONE_BLOCK, x, out, 9999));
    assert_values(out, expected[0], expected[1]);
}

typedef struct product_case {
    const char *factor, *sum;
    int rows, columns, depth, parts, threads;
} product_case;

static void assert_product(product_case p) {
    describe_case("%s, %d by %d by %d in %d parts on %d threads", p.factor, p.rows, p.columns, p.depth,
                  p.parts, p.threads);
    const char *body = scratch_text(
        "KN_TILE(%1$s, x, M, K); KN_TILE(%1$s, y, K, N); KN_SPLIT_PRODUCT(%2$s, sums, M, N, PARTS);"
        "KN_LOAD(x, a, kn_row_major(M, K), 0, 0); KN_LOAD(y, b, kn_row_major(K, N), 0, 0); KN_SYNC();"
        "KN_MULTIPLY_ADD(sums, x, y); KN_MULTIPLY_ADD(sums, x, y);"
        "KN_FOR_PRODUCT(sums, r, c) out[(KN_PART * M + r) * N + c] += KN_SUM(sums) / 2;",
        p.factor, p.sum);
    const char *sizes =
        scratch_text("enum { M = %d, N = %d, K = %d, PARTS = %d };", p.rows, p.columns, p.depth, p.parts);
    kn_kernel *kernel = NULL;
    assert_ok(kn_kernel_new("product",
                            scratch_text("KN_IN(%1$s, a), KN_IN(%1$s, b), KN_INOUT(double, out)", p.factor),
                            body, KN_KERNEL_OPTIONS(.helpers = sizes), &kernel));
    const kn_dtype dtype = *p.factor == 'k'   ? kn_dtype_from_name(p.factor + 3)
                           : *p.factor == 'f' ? KN_FLOAT32
                           : *p.factor == 'd' ? KN_FLOAT64
                                              : KN_INT8;
    kn_array *a = kn_astype(s, random_array(KN_INT8, KN_INTS(p.rows, p.depth), -9, 9), dtype),
             *b = kn_astype(s, random_array(KN_INT8, KN_INTS(p.depth, p.columns), -9, 9), dtype);
    kn_array *out = kn_zeros(s, NULL, KN_FLOAT64, KN_INTS(p.parts, p.rows, p.columns));
    const kn_status status =
        kn_kernel_launch(kernel, KN_LAUNCH(.grid = {1}, .block = {p.threads}), KN_ARRAYS(a, b, out));
    kn_kernel_free(kernel);
    assert_ok(status);
    double *x = doubles_of(a), *y = doubles_of(b),
           *expected = scratch((size_t)kn_array_size(out) * sizeof(double));
    for (int r = 0; r < p.rows; r++)
        for (int k = 0; k < p.depth; k++)
            for (int c = 0; c < p.columns; c++)
                expected[(k / (p.depth / p.parts) * p.rows + r) * p.columns + c] +=
                    x[r * p.depth + k] * y[k * p.columns + c];
    assert_doubles(out, 0, kn_array_size(out), expected);
}

/* The later ones are for the ways of tensor cores. */
TEST(products_of_any_shape_and_type) {
    const product_case cases[] = {
        {"float", "float", 19, 37, 130, 1, 64},         {"int8_t", "int32_t", 5, 21, 12, 2, 256},
        {"kn_float16", "float", 48, 24, 32, 1, 64},     {"double", "double", 16, 16, 16, 1, 32},
        {"kn_bfloat16", "float", 16, 64, 64, 2, 256},   {"kn_float16", "float", 64, 64, 64, 1, 128},
        {"kn_bfloat16", "float", 128, 128, 64, 1, 128}, {"kn_float16", "float", 64, 192, 64, 2, 256},
        {"kn_bfloat16", "float", 64, 128, 64, 1, 256},  {"kn_float16", "float", 17, 9, 7, 1, 128}};
    for (int i = 0; i < COUNT_OF(cases) && i < case_count(3, COUNT_OF(cases), 2); i++)
        assert_product(cases[i]);
}
