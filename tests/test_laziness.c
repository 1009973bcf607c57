/* Nobody has to place eval: long loops take linear work, flat memory and few compiles. */
#include "support.h"

#include <malloc.h>

static uint64_t kernels_since(kn_stats before) {
    return RISE(before, compiles) + RISE(before, disk_cache_hits);
}

static void add_one(kn_array **x) {
    kn_set(x, kn_add(s, *x, kn_int(s, 1)));
    kn_scope_clear(s);
}

TEST(a_long_loop_runs_in_flat_memory) {
    enum { STEPS = 200000 };
    for (int is_read = 0; is_read < 2; is_read++) {
        kn_array *x = kn_zeros(NULL, NULL, KN_FLOAT32, KN_INTS(4));
        assert_ok(kn_reset_peak(NULL));
        const kn_stats before = stats_now();
        size_t heap_at_half = 0;
        for (int i = 0; i < STEPS; i++) {
            add_one(&x);
            if (i == STEPS / 2) heap_at_half = mallinfo2().uordblks;
        }
        if (getenv("NV_SANITIZER_INJECTION_PORT_BASE"))
            print_message("heap not checked: compute-sanitizer keeps its records there\n");
        else assert_in_range(mallinfo2().uordblks, 0, heap_at_half + (4 << 20));
        if (is_read) assert_values(x, STEPS, STEPS, STEPS, STEPS);
        kn_release(x);
        assert_in_range(RISE(before, peak_bytes), 0, 1024);
        assert_in_range(kernels_since(before), 0, 8);
    }
}

TEST(reading_a_sum_at_each_step_takes_linear_work) {
    enum { STEPS = 2000, COUNT = 1000 };
    kn_array *x = kn_zeros(NULL, NULL, KN_FLOAT32, KN_INTS(COUNT));
    const kn_stats before = stats_now();
    for (int i = 1; i <= STEPS; i++) {
        add_one(&x);
        assert_values(kn_sum(s, x, NULL), i * COUNT);
    }
    kn_release(x);
    /* If each read went back to the start, each would need a longer plan than the last. */
    assert_in_range(RISE(before, plans), 0, 16);
    assert_in_range(kernels_since(before), 0, 16);
    assert_in_range(RISE(before, launches), STEPS, 3 * STEPS);
}

TEST(thousands_of_stored_arrays_add_up) {
    enum { COUNT = 5000 };
    static kn_array *terms[COUNT];
    for (int i = 0; i < COUNT; i++) terms[i] = VECTOR(KN_FLOAT32, i, i);
    const kn_stats before = stats_now();
    kn_array *chain = terms[0];
    for (int i = 1; i < COUNT; i++) chain = kn_add(s, chain, terms[i]);
    assert_values(chain, 12497500, 12497500);
    for (int gap = 1; gap < COUNT; gap *= 2)
        for (int i = 0; i + gap < COUNT; i += 2 * gap) terms[i] = kn_add(s, terms[i], terms[i + gap]);
    assert_values(terms[0], 12497500, 12497500);
    assert_in_range(kernels_since(before), 0, 32);
}

TEST(a_shared_operand_is_not_expanded_into_a_tree) {
    kn_array *x = VECTOR(KN_FLOAT64, 1, 3);
    for (int i = 0; i < 200; i++) x = kn_add(s, x, i % 2 ? x : kn_flip(s, x, 0, NULL));
    assert_values(x, 0x1p201, 0x1p201);
}

TEST(new_scalars_and_new_lengths_do_not_recompile) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(3));
    const kn_stats before = stats_now();
    for (int i = 0; i < 1000; i++) assert_values(kn_multiply(s, x, kn_float(s, i)), 0, i, 2 * i);
    assert_in_range(kernels_since(before), 0, 1);
    for (int length = 1; length <= 1000; length++) {
        kn_array *doubled = kn_multiply(s, counting(KN_FLOAT32, KN_INTS(length)), kn_float(s, 2));
        assert_int_equal(doubles_of(doubled)[length - 1], 2 * (length - 1));
    }
    assert_in_range(kernels_since(before), 0, 5);
}

TEST(nor_do_new_lengths_of_a_sum) {
    const kn_stats before = stats_now();
    for (int length = 1; length <= 1000; length++)
        assert_values(kn_sum(s, counting(KN_FLOAT32, KN_INTS(length)), NULL), length * (length - 1) / 2.0);
    assert_in_range(kernels_since(before), 0, 8);
}

TEST(a_history_of_sums_does_not_hold_every_state) {
    enum { LENGTH = 50000, STEPS = 2000 };
    kn_scope *history = kn_scope_new();
    kn_array *x = kn_retain(counting(KN_FLOAT64, KN_INTS(LENGTH))), *first = NULL;
    assert_ok(kn_reset_peak(NULL));
    for (int i = 0; i < STEPS; i++) {
        kn_array *sum = kn_sum(history, x, NULL);
        if (!first) first = sum;
        if (i % 2) add_one(&x);
        else assert_ok(kn_assign(x, KN_INDEX(KN_AT(i)), kn_int(s, 0)));
    }
    assert_in_range(stats_now().peak_bytes, 0, 160 << 20); /* all would take 400 MB */
    assert_values(first, LENGTH * (LENGTH - 1.0) / 2);
    kn_release(x);
    kn_scope_free(history);
}

TEST(a_grid_made_by_broadcasting_steps_like_any_other) {
    kn_array *side = counting(KN_FLOAT32, KN_INTS(100));
    kn_array *x = kn_multiply(NULL, kn_reshape(s, side, KN_INTS(100, 1)), side);
    const kn_stats before = stats_now();
    for (int i = 1; i <= 60; i++) {
        add_one(&x);
        assert_values(kn_min(s, x, NULL), i);
    }
    assert_in_range(kernels_since(before), 0, 12);
    kn_release(x);
}

TEST(an_array_too_large_to_store_stays_readable_in_parts) {
    kn_array *x = kn_arange_i64(NULL, NULL, KN_INT64, 0, INT64_C(1) << 44, 1);
    for (int i = 0; i < 400; i++) add_one(&x);
    assert_values(kn_index(s, x, KN_INDEX(KN_AT(5))), 405);
    kn_release(x);
}
