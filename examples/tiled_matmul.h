/* c = a @ b in bfloat16, with float32 sums: on tensor cores under CUDA, and with SIMD on a CPU. */
#include <kiln/kernel.h>

KN_CONSTANT(TILE_ROWS, 128)
KN_CONSTANT(TILE_COLUMNS, 128)
/* As deep as the device has room for two tiles of each factor. */
KN_CONSTANT(TILE_DEPTH, KN_SHARED_LIMIT >= 64 * 1024 ? 64 : 16)

// clang-format off
KN_KERNEL(tiled_matmul, (KN_IN(kn_bfloat16, a), KN_IN(kn_bfloat16, b), KN_OUT(kn_bfloat16, c),
                         KN_VALUE(int64_t, m), KN_VALUE(int64_t, n), KN_VALUE(int64_t, k)),
    KN_TILE(kn_bfloat16, a_even, TILE_ROWS, TILE_DEPTH);
    KN_TILE(kn_bfloat16, a_odd, TILE_ROWS, TILE_DEPTH);
    KN_TILE(kn_bfloat16, b_even, TILE_DEPTH, TILE_COLUMNS);
    KN_TILE(kn_bfloat16, b_odd, TILE_DEPTH, TILE_COLUMNS);
    KN_PRODUCT(float, sums, TILE_ROWS, TILE_COLUMNS);
    const kn_layout a_layout = kn_row_major(m, k), b_layout = kn_row_major(k, n);
    const int64_t top = KN_BLOCK_Y * TILE_ROWS, left = KN_BLOCK_X * TILE_COLUMNS;

    KN_LOAD(a_even, a, a_layout, top, 0);
    KN_LOAD(b_even, b, b_layout, 0, left);
    KN_SYNC();
    /* One pair of tiles is multiplied while the other loads. What lies past an edge loads as zeros. */
    for (int64_t done = 0; done < k; done += 2 * TILE_DEPTH) {
        KN_MULTIPLY_ADD(sums, a_even, b_even);
        KN_LOAD(a_odd, a, a_layout, top, done + TILE_DEPTH);
        KN_LOAD(b_odd, b, b_layout, done + TILE_DEPTH, left);
        KN_SYNC();
        KN_MULTIPLY_ADD(sums, a_odd, b_odd);
        KN_LOAD(a_even, a, a_layout, top, done + 2 * TILE_DEPTH);
        KN_LOAD(b_even, b, b_layout, done + 2 * TILE_DEPTH, left);
        KN_SYNC();
    }
    KN_STORE_PRODUCT(kn_bfloat16, sums, c, kn_row_major(m, n), top, left);
)
// clang-format on

static inline kn_future *multiply_tiled(kn_array *a, kn_array *b, kn_array *c) {
    const int64_t m = kn_array_shape(a)[0], k = kn_array_shape(a)[1], n = kn_array_shape(b)[1];
    const int64_t across = (n + TILE_COLUMNS - 1) / TILE_COLUMNS, down = (m + TILE_ROWS - 1) / TILE_ROWS;
    return tiled_matmul_launch_async(KN_LAUNCH(.grid = {across, down}, .block = {256}), a, b, c, m, n, k);
}
