/* A loop gives what calling its step would, to the bit. */
#include "support_steps.h"

static const kn_key seed = {7, 0};

/* The states, and then `fixed` more arguments. */
static void check_loop(const char *text, int64_t steps, int count, kn_array *const *arguments, int fixed) {
    describe_case("%s, %d steps", text, (int)steps);
    text_step step = {text, count, count - fixed, 0};
    kn_array *looped[6], *plain[6], *next[6];
    assert_ok(kn_loop(s, run_text, steps, count, arguments, step.outputs, looped,
                      KN_LOOP(.context = &step, .key = seed)));
    assert_in_range(step.calls, 0, 4);
    memcpy(plain, arguments, (size_t)count * sizeof(kn_array *));
    for (int64_t i = 0; i < steps; i++) {
        assert_ok(run_text(s, plain, kn_key_fold_in(seed, (uint64_t)i), next, &step));
        memcpy(plain, next, (size_t)step.outputs * sizeof(kn_array *));
    }
    for (int i = 0; i < step.outputs; i++) assert_same(looped[i], plain[i]);
}

TEST(any_number_of_steps_gives_the_plain_loops_bits) {
    kn_array *x = random_array(KN_FLOAT32, KN_INTS(40), 0, 1),
             *y = random_array(KN_FLOAT32, KN_INTS(40), 0, 1);
    static const int64_t counts[] = {0, 1, 2, 3, 16, 43};
    for (int i = 0; i < COUNT_OF(counts); i++)
        check_loop("b + 0.1 * roll(a, 1) / sum(a), a", counts[i], KN_ARRAYS(x, y), 0);
}

TEST(states_may_be_equal_unused_constant_or_swapped) {
    kn_array *x = counting(KN_INT32, KN_INTS(5)), *y = random_array(KN_INT32, KN_INTS(5), 0, 9);
    check_loop("a + b, a + b", 24, KN_ARRAYS(x, y), 0);
    check_loop("b, a", 25, KN_ARRAYS(x, y), 0);
    check_loop("a + b, c", 24, KN_ARRAYS(x, x, y), 1);
    check_loop("a[::-1], zeros_like(b)", 25, KN_ARRAYS(x, y), 0);
    assert_values(x, 0, 1, 2, 3, 4);
}

TEST(a_weak_scalar_may_stay_one_or_become_an_array) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(3)), *results[3];
    text_step step = {"a + 1, b + a * c, c", 3, 3, 0};
    assert_ok(kn_loop(s, run_text, 100, KN_ARRAYS(kn_int(s, 0), kn_float(s, 0), x), 3, results,
                      KN_LOOP(.context = &step)));
    assert_values(results[0], 100);
    assert_dtype(results[1], KN_FLOAT32);
    assert_values(results[1], 0, 4950, 9900);
    assert_in_range(step.calls, 2, 4);
}

TEST(each_step_has_new_draws) {
    check_loop("a + uniform(size=8)", 35, KN_ARRAYS(counting(KN_FLOAT64, KN_INTS(8))), 0);
}

TEST(a_step_that_needs_values_runs_all_the_same) {
    kn_array *matrix = array_of(KN_FLOAT64, KN_INTS(2, 2), VALUES(2, 1, 1, 3)), *results[1];
    text_step step = {"solve(b, a) * 2", 2, 1, 0};
    kn_array *x = VECTOR(KN_FLOAT64, 1, 2), *plain = x;
    assert_ok(kn_loop(s, run_text, 20, KN_ARRAYS(x, matrix), 1, results, KN_LOOP(.context = &step)));
    for (int i = 0; i < 20; i++) plain = KN_FORMULA(s, "solve(matrix, plain) * 2", matrix, plain);
    assert_same(results[0], plain);
}

static kn_status draw_from_generator(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                     void *generator) {
    (void)key;
    outputs[0] = kn_add(scope, inputs[0],
                        kn_random(scope, NULL, KN_FLOAT32, KN_INTS(4), KN_DISTRIBUTION(KN_UNIFORM),
                                  kn_generator_next(generator)));
    return kn_scope_status(scope);
}

static kn_status halve_if_large(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                void *unused) {
    (void)key, (void)unused;
    int64_t n = 0;
    const kn_status status = kn_item_i64(inputs[0], &n);
    outputs[0] = n > 5 ? kn_floor_divide(scope, inputs[0], kn_int(scope, 2))
                       : kn_add(scope, inputs[0], kn_int(scope, 1));
    return status;
}

static kn_status tally(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                       void *total) {
    (void)key;
    outputs[0] = kn_add(scope, inputs[0], kn_int(scope, 1));
    return kn_assign(total, 0, NULL, kn_add(scope, total, inputs[0]));
}

TEST(a_step_with_state_branches_or_effects_is_called_each_time) {
    kn_generator *first = NULL, *second = NULL;
    assert_ok(kn_generator_new(seed, &first));
    assert_ok(kn_generator_new(seed, &second));
    kn_array *plain = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(4)), *result = NULL;
    assert_ok(kn_loop(s, draw_from_generator, 20, KN_ARRAYS(plain), 1, &result, KN_LOOP(.context = first)));
    for (int i = 0; i < 20; i++)
        assert_ok(draw_from_generator(s, KN_ITEMS(kn_array *, plain), seed, &plain, second));
    assert_same(result, plain);
    kn_generator_free(first), kn_generator_free(second);

    assert_ok(kn_loop(s, halve_if_large, 20, KN_ARRAYS(VECTOR(KN_INT64, 0)), 1, &result, NULL));
    assert_values(result, 4);
    kn_array *total = VECTOR(KN_INT64, 0);
    assert_ok(kn_loop(s, tally, 20, KN_ARRAYS(VECTOR(KN_INT64, 0)), 1, &result, KN_LOOP(.context = total)));
    assert_values(total, 190);
}

TEST(a_state_that_changes_is_named) {
    text_step step = {"a, b[1:]", 2, 2, 0};
    kn_array *x = counting(KN_FLOAT32, KN_INTS(5)), *results[2];
    assert_status(kn_loop(s, run_text, 9, KN_ARRAYS(x, x), 2, results,
                          KN_LOOP(.context = &step, .names = KN_ITEMS(const char *, "p", "q"))),
                  KN_ERROR_VALUE,
                  "state q is float32 of shape (5,), but the step makes it float32 of shape (4,)");
    assert_fails(results[0], KN_ERROR_VALUE, "state q");
    step.text = "a > 0, b";
    assert_status(kn_loop(s, run_text, 1, KN_ARRAYS(x, x), 2, results, KN_LOOP(.context = &step)),
                  KN_ERROR_TYPE, "state 0 is float32");
}

TEST(scan_takes_rows_and_stacks_outputs_either_way) {
    static const int64_t lengths[] = {0, 1, 5, 37};
    for (int i = 0; i < 2 * COUNT_OF(lengths); i++) {
        const bool reverse = i % 2;
        describe_case("%d rows, reverse %d", (int)lengths[i / 2], reverse);
        text_step step = {"a + b, a + b, sum(b)", 2, 3, 0};
        kn_array *x = counting(KN_INT64, KN_INTS(lengths[i / 2], 3)), *results[3];
        assert_ok(kn_scan(s, run_text, KN_ARRAYS(kn_zeros(s, NULL, KN_INT64, KN_INTS(3)), x), 1, 2, results,
                          KN_LOOP(.context = &step, .reverse = reverse)));
        assert_same(results[0], KN_FORMULA(s, "sum(x, axis=0)", x));
        assert_same(
            results[1],
            KN_FORMULA(s, reverse ? "cumulative_sum(x[::-1], axis=0)[::-1]" : "cumulative_sum(x, axis=0)",
                       x));
        assert_same(results[2], KN_FORMULA(s, "sum(x, axis=1)", x));
    }
}

static kn_status is_above_one(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                              void *unused) {
    (void)key, (void)unused;
    outputs[0] = kn_greater(scope, inputs[0], kn_int(scope, 1));
    return kn_scope_status(scope);
}

static kn_status count_collatz_steps(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                     void *unused) {
    (void)key, (void)unused;
    text_step step = {"where(a % 2 == 0, a // 2, 3 * a + 1), b + 1", 2, 2, 0};
    kn_array *results[2];
    const kn_status status =
        kn_loop_while(scope, is_above_one, run_text, KN_ARRAYS(inputs[0], kn_int(scope, 0)), 2, results,
                      KN_LOOP(.context = &step));
    outputs[0] = results[1];
    return status;
}

TEST(loop_while_stops_when_the_condition_fails_also_in_a_batch) {
    kn_array *starts = VECTOR(KN_INT64, 27, 1, 2, 6), *result = NULL;
    static const double expected[] = {111, 0, 1, 8};
    for (int i = 0; i < 4; i++) {
        assert_ok(count_collatz_steps(s, KN_ITEMS(kn_array *, kn_index(s, starts, KN_INDEX(KN_AT(i)))), seed,
                                      &result, NULL));
        assert_values(result, expected[i]);
    }
    assert_ok(kn_vmap(s, count_collatz_steps, KN_ARRAYS(starts), NULL, 1, &result, NULL));
    assert_doubles(result, 0, 4, expected);
}

static kn_status inner_loop(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                            void *steps) {
    text_step step = {"a + uniform(size=8)", 1, 1, 0};
    return kn_loop(scope, run_text, *(const int64_t *)steps, 1, inputs, 1, outputs,
                   KN_LOOP(.context = &step, .key = key));
}

TEST(loops_nest_and_can_be_recorded) {
    kn_array *x = counting(KN_FLOAT64, KN_INTS(8)), *result = NULL;
    for (int64_t steps = 3; steps < 1000; steps *= 300) {
        kn_array *plain = x;
        assert_ok(
            kn_loop(s, inner_loop, 19, KN_ARRAYS(x), 1, &result, KN_LOOP(.context = &steps, .key = seed)));
        for (uint64_t i = 0; i < 19; i++)
            assert_ok(inner_loop(s, KN_ITEMS(kn_array *, plain), kn_key_fold_in(seed, i), &plain, &steps));
        assert_same(result, plain);
    }
    kn_recording *recording = NULL;
    kn_array *called = NULL;
    assert_ok(kn_record(inner_loop, KN_ARRAYS(x), 1, KN_RECORD(.context = &(int64_t){20}), &recording));
    assert_ok(kn_replay(s, recording, KN_ARRAYS(x), seed, 1, &result));
    assert_ok(inner_loop(s, &x, seed, &called, &(int64_t){20}));
    assert_same(result, called);
    kn_recording_free(recording);
}

TEST(plans_and_memory_do_not_grow_with_the_steps) {
    text_step step = {"a * 0.5 + take(b, astype(a, int64) % 3)", 2, 1, 0};
    kn_array *x = counting(KN_FLOAT32, KN_INTS(1000)), *result = NULL;
    const kn_stats before = stats_now();
    assert_ok(kn_loop(s, run_text, case_count(20000, 20000, 2000), KN_ARRAYS(x, VECTOR(KN_FLOAT32, 2, 2, 2)),
                      1, &result, KN_LOOP(.context = &step)));
    assert_values(kn_max(s, result, NULL), 4);
    assert_in_range(RISE(before, plans), 1, 6);
    assert_in_range(RISE(before, live_bytes), 0, 1 << 20);
}

static int checks_left;
static bool is_interrupted(void) { return --checks_left < 0; }

TEST(a_long_loop_can_be_interrupted) {
    text_step step = {"a + 1", 1, 1, 0};
    kn_array *result = NULL;
    checks_left = 6, kn_set_interrupt_check(is_interrupted);
    const kn_status status = kn_loop(s, run_text, INT64_C(1) << 50, KN_ARRAYS(VECTOR(KN_INT64, 0)), 1,
                                     &result, KN_LOOP(.context = &step));
    kn_set_interrupt_check(NULL);
    assert_status(status, KN_ERROR_INTERRUPTED, "loop: interrupted");
}
