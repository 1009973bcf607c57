/* Constants that are chosen at launch, and the choice of the fastest launch. */
#include "support.h"

#include <kiln/kernel.h>

KN_CONSTANT(STEP, (1 + 1))
KN_CONSTANT(TWO_STEPS, 2 * STEP)
KN_CONSTANT(DELAY, 0)

// clang-format off
/* The delay changes no result, but no compiler can tell. */
KN_KERNEL(advance, (KN_INOUT(int32_t, x)),
    KN_FOR_THREADS(i, 2) {
        uint32_t noise = 2 * (uint32_t)x[i] + 1;
        for (int turn = 0; turn < DELAY; turn++) noise = noise * noise + 2 * (uint32_t)turn;
        x[i] += (i ? TWO_STEPS : STEP) + (noise == 2);
    }
)

KN_KERNEL(tell_threads, (KN_OUT(int32_t, x), KN_VALUE(bool, tells)),
    KN_FOR_THREADS(i, 1) {
        uint32_t noise = 2 * (uint32_t)x[0] + 1;
        for (int turn = 0; turn < (KN_THREADS == 64 ? 0 : 1000000); turn++) noise = noise * noise + 2 * (uint32_t)turn;
        x[0] = (tells ? KN_THREADS : 0) + (noise == 2);
    }
)
// clang-format on

#define WITH(text) KN_LAUNCH(.grid = {1}, .constants = (text))
#define ON(threads) KN_LAUNCH(.grid = {1}, .block = {threads})

TEST(a_constant_is_replaced_and_so_are_those_made_from_it) {
    kn_array *x = VECTOR(KN_INT32, 0, 0);
    assert_ok(advance_launch(WITH(" STEP = -5,DELAY=3, "), x));
    assert_values(x, -5, -10);
    assert_ok(advance_launch(WITH(""), x));
    assert_values(x, -3, -6);
}

TEST(only_a_number_for_a_known_constant_is_taken) {
    kn_array *x = VECTOR(KN_INT32, 0, 0);
    const char *const wrong[] = {"STEP", "STEP=",         "STEP=1.5", "STEP=1) x[0] = (1", "STEP=4294967296",
                                 "=3",   "STEP=1 DELAY=2"};
    for (int i = 0; i < COUNT_OF(wrong); i++)
        assert_status(advance_launch(WITH(wrong[i]), x), KN_ERROR_VALUE, "NAME=integer");
    assert_status(advance_launch(WITH("STEPS=3"), x), KN_ERROR_VALUE, "no KN_CONSTANT named STEPS");
    assert_values(x, 0, 0);
}

TEST(the_fastest_is_found_once_and_remembered) {
    kn_array *x = VECTOR(KN_INT32, 7);
    assert_ok(tell_threads_launch(KN_FASTEST(ON(2000), ON(32), ON(64), ON(96)), x, false));
    const kn_stats before = stats_now();
    assert_ok(tell_threads_launch(KN_FASTEST(ON(2000), ON(32), ON(64), ON(96)), x, true));
    assert_int_equal(RISE(before, launches), 1);
    assert_values(x, 64);
}

TEST(trials_leave_no_trace_and_other_results_cannot_win) {
    kn_array *x = VECTOR(KN_INT32, 0, 0);
    assert_ok(advance_launch(KN_FASTEST(WITH("DELAY=1000000"), WITH("STEP=9")), x));
    assert_values(x, 2, 4);
    assert_status(advance_launch(KN_FASTEST(ON(2000), WITH("NONE=1")), x), KN_ERROR_VALUE, "threads");
    assert_status(advance_launch(KN_FASTEST(KN_FASTEST(ON(32))), x), KN_ERROR_VALUE, "candidates of its own");
    assert_values(x, 2, 4);
}
