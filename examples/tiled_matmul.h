/* c = a @ b in bfloat16, with float32 sums: on tensor cores under CUDA, and with SIMD on a CPU. */
#include <kiln/kernel.h>

KN_CONSTANT(TILE_ROWS, 128)
KN_CONSTANT(TILE_COLUMNS, 256)
/* As deep as the device has room for. */
KN_CONSTANT(TILE_DEPTH, KN_SHARED_LIMIT >= 200 * 1024 ? 64 : 16)
KN_CONSTANT(TILE_STAGES, 4)
/* Boxes of c are taken this many down before moving across, so that blocks share what they read. */
KN_CONSTANT(TILE_BAND, 16)

// clang-format off
KN_KERNEL(tiled_matmul, (KN_IN(kn_bfloat16, a), KN_IN(kn_bfloat16, b), KN_OUT(kn_bfloat16, c),
                         KN_VALUE(int64_t, m), KN_VALUE(int64_t, n), KN_VALUE(int64_t, k)),
    KN_PIPELINE(loads, TILE_STAGES);
    KN_STAGED_TILE(kn_bfloat16, a_tile, TILE_ROWS, TILE_DEPTH, loads);
    KN_STAGED_TILE(kn_bfloat16, b_tile, TILE_DEPTH, TILE_COLUMNS, loads);
    KN_PRODUCT(float, sums, TILE_ROWS, TILE_COLUMNS);
    const int down = (int)((m + TILE_ROWS - 1) / TILE_ROWS), across = (int)((n + TILE_COLUMNS - 1) / TILE_COLUMNS);

    for (int box = (int)KN_BLOCK_X; box < down * across; box += (int)KN_GRID_X) {
        const int band = box / (TILE_BAND * across) * TILE_BAND, height = KN_MIN(down - band, (int)TILE_BAND), within = box - band * across;
        const int64_t top = (int64_t)(band + within % height) * TILE_ROWS, left = (int64_t)(within / height) * TILE_COLUMNS;
        KN_RESET(sums);
        /* The loads run some turns ahead of the body. What lies past an edge loads as zeros. */
        KN_FOR_STAGES(loads, turn, (k + TILE_DEPTH - 1) / TILE_DEPTH,
                      KN_LOAD(a_tile, a, kn_row_major(m, k), top, (int64_t)turn * TILE_DEPTH);
                      KN_LOAD(b_tile, b, kn_row_major(k, n), (int64_t)turn * TILE_DEPTH, left)) {
            KN_MULTIPLY_ADD(sums, a_tile, b_tile);
        }
        KN_STORE_PRODUCT(kn_bfloat16, sums, c, kn_row_major(m, n), top, left);
    }
)
// clang-format on

/* A block that takes several boxes sets up its pipeline once, but fewer blocks share a device less evenly. */
static inline kn_future *multiply_tiled(kn_array *a, kn_array *b, kn_array *c) {
    const int64_t m = kn_array_shape(a)[0], k = kn_array_shape(a)[1], n = kn_array_shape(b)[1];
    const int64_t boxes = (m + TILE_ROWS - 1) / TILE_ROWS * ((n + TILE_COLUMNS - 1) / TILE_COLUMNS);
    return tiled_matmul_launch_async(KN_FASTEST(KN_LAUNCH(.grid = {boxes}),
                                                KN_LAUNCH(.grid = {(boxes + 1) / 2}),
                                                KN_LAUNCH(.grid = {(boxes + 3) / 4})),
                                     a, b, c, m, n, k);
}
