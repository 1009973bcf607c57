/* c = a @ b in bfloat16, with float32 sums: on tensor cores under CUDA, and with SIMD on a CPU. */
#include <kiln/kernel.h>

KN_CONSTANT(TILE_ROWS, 128)
KN_CONSTANT(TILE_COLUMNS, 256)
/* As deep as the device has room for. */
KN_CONSTANT(TILE_DEPTH, KN_SHARED_LIMIT >= 200 * 1024 ? 64 : 16)
KN_CONSTANT(TILE_STAGES, 4)

// clang-format off
KN_KERNEL(tiled_matmul, (KN_IN(kn_bfloat16, a), KN_IN(kn_bfloat16, b), KN_OUT(kn_bfloat16, c),
                         KN_VALUE(int64_t, m), KN_VALUE(int64_t, n), KN_VALUE(int64_t, k)),
    KN_PIPELINE(loads, TILE_STAGES);
    KN_STAGED_TILE(kn_bfloat16, a_tile, TILE_ROWS, TILE_DEPTH, loads);
    KN_STAGED_TILE(kn_bfloat16, b_tile, TILE_DEPTH, TILE_COLUMNS, loads);
    KN_PRODUCT(float, sums, TILE_ROWS, TILE_COLUMNS);
    const int64_t top = KN_BLOCK_X * TILE_ROWS, left = KN_BLOCK_Y * TILE_COLUMNS;

    /* The loads run some turns ahead of the body. What lies past an edge loads as zeros. */
    KN_FOR_STAGES(loads, turn, (k + TILE_DEPTH - 1) / TILE_DEPTH,
                  KN_LOAD(a_tile, a, kn_row_major(m, k), top, (int64_t)turn * TILE_DEPTH);
                  KN_LOAD(b_tile, b, kn_row_major(k, n), (int64_t)turn * TILE_DEPTH, left)) {
        KN_MULTIPLY_ADD(sums, a_tile, b_tile);
    }
    KN_STORE_PRODUCT(kn_bfloat16, sums, c, kn_row_major(m, n), top, left);
)
// clang-format on

static inline kn_future *multiply_tiled(kn_array *a, kn_array *b, kn_array *c) {
    const int64_t m = kn_array_shape(a)[0], k = kn_array_shape(a)[1], n = kn_array_shape(b)[1];
    const int64_t down = (m + TILE_ROWS - 1) / TILE_ROWS, across = (n + TILE_COLUMNS - 1) / TILE_COLUMNS;
    return tiled_matmul_launch_async(KN_LAUNCH(.grid = {down, across}, .block = {256}), a, b, c, m, n, k);
}
