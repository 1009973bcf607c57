/* The checked mode names each kind of breach, and leaves the outputs as they were. */
#include "support.h"

#include <kiln/kernel.h>

// clang-format off
KN_KERNEL(faulty, (KN_INOUT(float, out), KN_VALUE(int, fault)),
    KN_TILE(float, tile, 4, 4);
    KN_ACCUMULATOR(float, sums, tile);
    KN_SLOTTED_ACCUMULATOR(float, slots, tile, 2);
    float outer = 0;
    KN_LOAD(tile, out, kn_row_major(fault == 1 ? 5 : 4, 4), 1, 0);
    if (fault != 2) KN_SYNC();
    KN_FOR_TILE(tile, r, c) KN_SINK(sums, 0, 0, KN_GET(tile, r, c + (fault == 3)) / 3);
    KN_FOR_THREADS(i, 2) KN_SINK_AS(slots, fault == 4 ? 0 : i, 0, 0, 1);
    if (fault != 5) KN_SYNC();
    KN_FOR_THREADS(i, 16) {
        if (fault == 6) outer += 1;
        if (fault == 7) KN_SYNC();
        if (fault == 8) break;
        out[i] = KN_SOURCE(sums, 0, 0) + outer;
    }
    if (fault == 9) kn_atomic_add_f32(out, 1);
    if (fault == 10) KN_SET(tile, 0, 0, 1);
    if (fault == 11) KN_FOR_THREADS(i, 4) out[0] = (float)i;
    if (fault == 12) KN_FOR_TILE(tile, r, c) if (c == 2) break;
    KN_PRIVATE(float, own, 4);
    KN_FOR_THREADS(i, fault == 13 ? 5 : 4) KN_SLOT(own, fault == 14 ? 3 - i : i) = 0;
    KN_FOR_THREADS(i, 4) out[i] += KN_SLOT(own, i);
)

/* The sum lies just over a tie between two bfloat16 values, or on it, as the order has it. */
KN_KERNEL(rounds, (KN_OUT(float, out), KN_OUT(kn_bfloat16, narrow), KN_VALUE(float, other), KN_VALUE(bool, races)),
    KN_TILE(float, tile, 1, 1);
    KN_ACCUMULATOR(float, sum, tile);
    KN_FOR_THREADS(i, 4) KN_SINK(sum, 0, 0, i == 0 ? 1 : i == 1 ? 0x1p-8F : 0x1p-24F);
    KN_SYNC();
    KN_FOR_THREADS(i, 1) out[0] = KN_SOURCE(sum, 0, 0), out[1] = other, narrow[0] = kn_bf16_from_f32(out[0]);
    KN_FOR_THREADS(i, races ? 2 : 0) out[2] = (float)i;
)
// clang-format on

static kn_status launch_checked(kn_array *out, int fault) {
    return faulty_launch(KN_LAUNCH(.grid = {1}, .checked = true), out, fault);
}

TEST(each_breach_is_reported) {
    kn_array *out = counting(KN_FLOAT32, KN_INTS(4, 4));
    if (!runs_on("cpu")) {
        assert_status(launch_checked(out, 0), KN_ERROR_VALUE, "needs arrays on the CPU");
        return;
    }
    const char *const reports[] = {
        "tile is loaded or stored with reaches out of bounds",
        "of tile is read with no barrier since",
        "faulty: at line 14, in block (0, 0, 0), element (0, 4) is out of bounds for tile, which is 4 by 4",
        "of slots is written by two threads",
        "of sums is read from the source before the barrier",
        "faulty: what it writes to out depends on the order",
        "a barrier lies inside a thread loop",
        "left early",
        "an atomic lies outside any thread loop",
        "tile is written outside any thread loop",
        "depends on the order",
        "left early",
        "slot 4 is out of bounds for own, which has 4",
        "turn 0 uses slot 3 of own"};
    for (int i = 0; i < COUNT_OF(reports); i++) {
        describe_case("fault %d", i + 1);
        assert_status(launch_checked(out, i + 1), KN_ERROR_VALUE, reports[i]);
    }
    assert_same(out, counting(KN_FLOAT32, KN_INTS(4, 4)));
    assert_ok(launch_checked(out, 0));
    assert_close(kn_max(s, out, NULL), 1e-6, 38);
}

TEST(rounding_is_told_from_a_race_beside_nan_and_infinity) {
    kn_array *out = counting(KN_FLOAT32, KN_INTS(3)), *narrow = counting(KN_BFLOAT16, KN_INTS(1));
    if (!runs_on("cpu")) skip_because("the checked mode is the CPU's");
    assert_ok(rounds_launch(KN_LAUNCH(.grid = {1}, .checked = true), out, narrow, NAN, false));
    assert_status(rounds_launch(KN_LAUNCH(.grid = {1}, .checked = true), out, narrow, INFINITY, true),
                  KN_ERROR_VALUE, "depends on the order");
}
