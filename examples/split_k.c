/* A small product with a long inner axis has too few tiles to keep a block's warps busy. So each warp takes a
 * share of that axis, and their sums meet in an accumulator. */
#include <kiln/kernel.h>
#include <stdio.h>

KN_CONSTANT(SIDE, 16)
KN_CONSTANT(WARPS, 8)
KN_CONSTANT(DEPTH, 32 * WARPS)

// clang-format off
KN_KERNEL(split_k, (KN_IN(kn_float16, a), KN_IN(kn_float16, b), KN_OUT(kn_float16, c),
                    KN_VALUE(int64_t, m), KN_VALUE(int64_t, n), KN_VALUE(int64_t, k)),
    KN_TILE(kn_float16, a_tile, SIDE, DEPTH);
    KN_TILE(kn_float16, b_tile, DEPTH, SIDE);
    KN_TILE(kn_float16, c_tile, SIDE, SIDE);
    KN_SPLIT_PRODUCT(float, shares, SIDE, SIDE, WARPS);
    KN_ACCUMULATOR(float, total, c_tile);
    const int64_t top = KN_BLOCK_Y * SIDE, left = KN_BLOCK_X * SIDE;

    for (int64_t done = 0; done < k; done += DEPTH) {
        KN_LOAD(a_tile, a, kn_row_major(m, k), top, done);
        KN_LOAD(b_tile, b, kn_row_major(k, n), done, left);
        KN_SYNC();
        KN_MULTIPLY_ADD(shares, a_tile, b_tile);
        KN_SYNC();
    }
    KN_FOR_PRODUCT(shares, row, column) KN_SINK(total, row, column, KN_SUM(shares));
    KN_SYNC();
    KN_FOR_TILE(c_tile, row, column) KN_SET(c_tile, row, column, KN_SOURCE(total, row, column));
    KN_SYNC();
    KN_STORE(c_tile, c, kn_row_major(m, n), top, left);
)
// clang-format on

int main(void) {
    const int64_t m = 37, n = 24, k = 5000;
    kn_scope *s = kn_scope_new();
    /* Small whole numbers, whose sums do not depend on their order. */
    kn_array *a = KN_FORMULA(s, "astype(reshape(arange(37 * 5000) ** 2 % 7 - 2, [37, 5000]), float16)");
    kn_array *b = KN_FORMULA(s, "astype(reshape(arange(5000 * 24) ** 2 % 11 - 4, [5000, 24]), float16)");
    kn_array *c = kn_zeros(s, NULL, KN_FLOAT16, KN_INTS(m, n));
    kn_status status = split_k_launch(
        KN_LAUNCH(.grid = {(n + SIDE - 1) / SIDE, (m + SIDE - 1) / SIDE}, .block = {32 * WARPS}), a, b, c, m,
        n, k);
    double difference = 1;
    if (status == KN_OK)
        status = kn_item_f64(
            KN_FORMULA(s, "max(abs(c - astype(astype(a, int32) @ astype(b, int32), float16)))", a, b, c),
            &difference);
    if (status == KN_OK) printf("largest difference %g\n", difference);
    else fprintf(stderr, "%s\n", kn_last_error());
    kn_scope_free(s);
    return difference != 0;
}
