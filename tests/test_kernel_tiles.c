/* Tiles and accumulators. */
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
