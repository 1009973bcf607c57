/* Uses the kernel macros, in the language that C99 and C++17 share. Exits with 0 if each did its job. */
#include <kiln/kernel.h>
#include <stdio.h>

// clang-format off
KN_KERNEL(histogram, (KN_IN(uint8_t, pixels), KN_INOUT(uint32_t, bins), KN_VALUE(int64_t, n)),
    KN_SHARED uint32_t counts[256];
    KN_FOR_THREADS(i, 256) counts[i] = 0;
    KN_SYNC();
    KN_FOR_THREADS(i, 4096) {
        int64_t at = KN_BLOCK_X * 4096 + i;
        if (at < n) kn_shared_add_u32(&counts[pixels[at]], 1);
    }
    KN_SYNC();
    KN_FOR_THREADS(i, 256) kn_atomic_add_u32(&bins[i], counts[i]);
)

KN_CONSTANT(SIDE, 16)
KN_REAL_CONSTANT(float, SHIFT, 0.5F)
KN_HELPER(float, shifted, (float x), return x + SHIFT;)

KN_KERNEL(nothing, (), )

KN_KERNEL(everything, (KN_IN(kn_float16, x), KN_OUT(float, out)),
    KN_TILE(kn_float16, tile, SIDE, SIDE);
    KN_TILE(float, sums, SIDE, 1);
    KN_PRODUCT(float, square, SIDE, SIDE);
    KN_SLOTTED_ACCUMULATOR(float, slots, tile, 1);
    KN_ACCUMULATOR(double, total, sums);
    KN_SHARED float running[SIDE];
    KN_LOAD(tile, x, kn_row_major(3, 3), 0, 0);
    KN_SYNC();
    KN_MULTIPLY_ADD(square, tile, tile);
    KN_REDUCE_TILE(sums, KN_ADD, tile, 1);
    KN_FOR_PRODUCT(square, row, column) KN_SINK_AS(slots, KN_PART, row, column, KN_SUM(square));
    KN_SYNC();
    KN_FOR_TILE(tile, row, column) KN_SINK(total, row, 0, KN_SOURCE(slots, row, column));
    KN_SYNC();
    KN_FOR_THREADS(i, SIDE) running[i] = KN_SOURCE(total, i, 0) + KN_GET(sums, i, 0);
    KN_BLOCK_SCAN(float, running, KN_ADD, SIDE);
    KN_BLOCK_REDUCE(float, largest, KN_MAX, i, SIDE, running[i]);
    KN_FOR_THREADS_3D(i, j, k, 1, 1, 1) out[0] = shifted(largest);
)
// clang-format on

int main(void) {
    const int64_t n = 10001, blocks = (n + 4095) / 4096;
    kn_scope *s = kn_scope_new();
    kn_array *pixels = KN_FORMULA(s, "astype(arange(10001) % 100, uint8)"),
             *bins = kn_zeros(s, NULL, KN_UINT32, KN_INTS(256));
    kn_status status = histogram_launch(KN_LAUNCH(.grid = {blocks}, .block = {256}), pixels, bins, n);
    kn_future *done = histogram_launch_async(KN_LAUNCH(.grid = {blocks}, .block = {256}), pixels, bins, n);
    if (status == KN_OK) status = kn_future_wait(done);
    kn_future_release(done);

    kn_array *out = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(1));
    if (status == KN_OK) status = nothing_launch(KN_LAUNCH(.grid = {1}));
    if (status == KN_OK)
        status = everything_launch(KN_LAUNCH(.grid = {1}), kn_ones(s, NULL, KN_FLOAT16, KN_INTS(3, 3)), out);
    int64_t is_right = 0;
    if (status == KN_OK)
        status = kn_item_i64(
            KN_FORMULA(s, "i = arange(256); all(bins == 2 * (100 * (i < 100) + (i == 0))) & (out[0] == 36.5)",
                       bins, out),
            &is_right);
    if (!is_right) printf("%s\n", status == KN_OK ? "the values are wrong" : kn_last_error());
    kn_scope_free(s);
    return !is_right;
}
