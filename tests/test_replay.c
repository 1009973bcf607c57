/* A replay gives what calling the step would. */
#include "support.h"

#include <kiln/interop.h>
#include <kiln/kernel.h>
#include <pthread.h>

// clang-format off
KN_KERNEL(nudge, (KN_INOUT(float, x), KN_VALUE(uint64_t, key)),
    KN_FOR_THREADS(i, 64) x[i] += kn_uniform_f32(kn_random_u32(key, i));
)
// clang-format on

static kn_status mixed_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                            void *weights) {
    kn_array *noise = kn_random(scope, NULL, KN_FLOAT32, KN_INTS(8, 8), KN_DISTRIBUTION(KN_UNIFORM),
                                kn_key_fold_in(kn_key_split(key, 1), 7));
    kn_array *x =
        kn_add(scope, kn_matmul(scope, kn_multiply(scope, inputs[0], inputs[1]), weights, NULL), noise);
    for (int i = 0; i < 4; i++)
        kn_future_release(nudge_launch_async(KN_LAUNCH(.grid = {1}), x, kn_key_split(key, i).bits));
    const float zeros[64] = {0};
    kn_array *uploaded = kn_from_host(scope, NULL, KN_FLOAT32, KN_INTS(64), zeros);
    kn_future_release(nudge_launch_async(KN_LAUNCH(.grid = {1}), uploaded, key.bits));
    outputs[0] = x, outputs[1] = uploaded, outputs[2] = inputs[1];
    return kn_scope_status(scope);
}

TEST(new_inputs_scalars_and_keys_take_effect) {
    kn_array *weights = counting(KN_FLOAT32, KN_INTS(8, 8)), *x = counting(KN_FLOAT32, KN_INTS(8, 8)),
             *first = NULL;
    kn_recording *recording = NULL;
    assert_ok(kn_record(mixed_step, KN_ARRAYS(x, kn_ones(s, NULL, KN_FLOAT32, 0, NULL)), 3,
                        KN_RECORD(.context = weights), &recording));
    assert_ok(kn_assign(weights, KN_INDEX(KN_AT(0)), kn_int(s, 99)));
    for (int turn = 0; turn < 3; turn++) {
        kn_array *replayed[3], *called[3], *scale = kn_float(s, 0.25 * turn + 0.5);
        const kn_key key = kn_key_from_seed((uint64_t)turn);
        assert_ok(kn_replay(s, recording, KN_ARRAYS(x, scale), key, 3, replayed));
        assert_ok(mixed_step(s, KN_ITEMS(kn_array *, x, kn_full(s, NULL, KN_FLOAT32, 0, NULL, scale)), key,
                             called, weights));
        for (int i = 0; i < 3; i++) assert_same(replayed[i], called[i]);
        x = replayed[0], first = first ? first : replayed[2];
    }
    kn_recording_free(recording);
    assert_values(first, 0.5);
}

static kn_status counting_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                               void *calls) {
    ++*(int *)calls;
    outputs[0] = kn_copy(scope, inputs[0]);
    for (int i = 0; i < 100; i++)
        kn_future_release(nudge_launch_async(KN_LAUNCH(.grid = {1}), outputs[0], key.bits));
    return KN_OK;
}

TEST(a_replay_launches_what_was_recorded_and_plans_nothing) {
    kn_array *x = counting(KN_FLOAT32, KN_INTS(64)), *out = NULL;
    kn_recording *recording = NULL;
    int calls = 0;
    assert_ok(kn_record(counting_step, 1, &x, 1, KN_RECORD(.context = &calls), &recording));
    assert_ok(kn_replay(s, recording, 1, &x, kn_key_from_seed(1), 1, &out));
    const kn_stats before = stats_now();
    assert_ok(kn_replay(s, recording, 1, &x, kn_key_from_seed(2), 1, &out));
    assert_in_range(RISE(before, launches), 100, 103);
    assert_int_equal(RISE(before, plans), 0);
    assert_int_equal(calls, 2);
    assert_same(x, counting(KN_FLOAT32, KN_INTS(64)));

    assert_status(
        kn_replay(s, recording, KN_ARRAYS(counting(KN_FLOAT32, KN_INTS(3))), kn_key_from_seed(1), 1, &out),
        KN_ERROR_VALUE, "input 0 is float32 of shape (3,), but was recorded as");
    assert_fails(out, KN_ERROR_VALUE, "was recorded as");
    assert_status(kn_replay(s, recording, 0, NULL, kn_key_from_seed(1), 1, &out), KN_ERROR_VALUE,
                  "has 1 inputs and 1 outputs");
    assert_status(kn_replay(s, recording, 1, &x, kn_key_skip(kn_key_from_seed(1), 1), 1, &out),
                  KN_ERROR_VALUE, "offset");
    kn_recording_free(recording);
}

static kn_status taking_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                             void *table) {
    (void)key;
    outputs[0] = kn_take(scope, table, inputs[0], 0);
    return KN_OK;
}

TEST(an_index_out_of_range_fails_that_replay_alone) {
    kn_array *table = VECTOR(KN_FLOAT32, 10, 20), *bad = NULL, *good = NULL;
    kn_recording *recording = NULL;
    assert_ok(
        kn_record(taking_step, KN_ARRAYS(VECTOR(KN_INT64, 0)), 1, KN_RECORD(.context = table), &recording));
    assert_ok(kn_replay(s, recording, KN_ARRAYS(VECTOR(KN_INT64, 5)), kn_key_from_seed(0), 1, &bad));
    assert_ok(kn_replay(s, recording, KN_ARRAYS(VECTOR(KN_INT64, 1)), kn_key_from_seed(0), 1, &good));
    kn_recording_free(recording);
    assert_fails(bad, KN_ERROR_INDEX, "index 5");
    assert_values(good, 20);
}

static kn_status passing_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                              void *outside) {
    (void)scope, (void)inputs, (void)key;
    outputs[0] = outside;
    return KN_OK;
}

TEST(a_constant_that_is_an_output_keeps_its_failure) {
    kn_array *bad = kn_take(s, VECTOR(KN_FLOAT32, 10, 20), VECTOR(KN_INT64, 5), 0), *out = NULL;
    kn_recording *recording = NULL;
    assert_ok(kn_record(passing_step, 0, NULL, 1, KN_RECORD(.context = bad), &recording));
    assert_ok(kn_replay(s, recording, 0, NULL, kn_key_from_seed(0), 1, &out));
    kn_recording_free(recording);
    assert_fails(out, KN_ERROR_INDEX, "index 5");
}

static kn_status loading_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                              void *path) {
    (void)key;
    outputs[0] = kn_load_npy(scope, NULL, path);
    return kn_scatter(outputs[0], KN_SCATTER_ADD, KN_INDEX(KN_AT(0)), inputs[0]);
}

TEST(each_replay_writes_to_a_fresh_copy_of_what_the_step_loaded) {
    const char *path = scratch_path("start.npy");
    assert_ok(kn_save_npy(path, VECTOR(KN_FLOAT32, 1, 2, 3)));
    kn_array *one = kn_ones(s, NULL, KN_FLOAT32, 0, NULL), *out = NULL;
    kn_recording *recording = NULL;
    assert_ok(kn_record(loading_step, 1, &one, 1, KN_RECORD(.context = (void *)path), &recording));
    assert_ok(kn_replay(s, recording, 1, &one, kn_key_from_seed(0), 1, &out));
    kn_recording_free(recording);
    assert_values(out, 2, 2, 3);
}

static void *sum_elsewhere(void *x) { return kn_sum(NULL, x, NULL); }

static kn_array *sum_on_another_thread(kn_array *x) {
    pthread_t other;
    void *sum = NULL;
    if (pthread_create(&other, NULL, sum_elsewhere, x) == 0) pthread_join(other, &sum);
    return sum;
}

typedef struct delegation {
    kn_array *summed; /* on another thread; NULL for the input */
    bool uses_sum;
    kn_array *sum, *kept;
} delegation;

static kn_status delegating_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                 void *context) {
    (void)key;
    delegation *d = context;
    kn_release(d->sum);
    d->sum = sum_on_another_thread(d->summed ? d->summed : inputs[0]);
    outputs[0] = kn_add(scope, inputs[0], d->uses_sum ? d->sum : inputs[0]);
    kn_set(&d->kept, outputs[0]);
    return KN_OK;
}

TEST(other_threads_may_work_beside_a_step_but_not_for_it) {
    kn_array *x = VECTOR(KN_FLOAT32, 1, 2);
    kn_recording *recording = NULL;
    delegation d = {0};
    assert_status(kn_record(delegating_step, 1, &x, 1, KN_RECORD(.context = &d), &recording), KN_ERROR_VALUE,
                  "to another thread");
    d.summed = VECTOR(KN_FLOAT32, 3, 4), d.uses_sum = true;
    assert_status(kn_record(delegating_step, 1, &x, 1, KN_RECORD(.context = &d), &recording), KN_ERROR_VALUE,
                  "reads other arrays");
    d.uses_sum = false;
    assert_ok(kn_record(delegating_step, 1, &x, 1, KN_RECORD(.context = &d), &recording));
    kn_recording_free(recording);
    assert_values(d.sum, 7);
    assert_fails(d.kept, KN_ERROR_VALUE, "has no value");
    kn_release(d.sum), kn_release(d.kept);
}

/* Inputs: a cache, a position, a row, and a weak scale. */
static kn_status caching_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                              void *unused) {
    (void)key, (void)unused;
    const kn_status status =
        kn_assign(inputs[0], KN_INDEX(KN_FROM(inputs[1], 1)), kn_multiply(scope, inputs[2], inputs[3]));
    outputs[0] = kn_index(scope, inputs[0], KN_INDEX(KN_FROM(inputs[1], 2), KN_AT(0)));
    outputs[1] = kn_multiply(scope, inputs[2], kn_add(scope, inputs[3], kn_int(scope, 1)));
    return status;
}

TEST(a_replay_writes_to_its_input_in_place_at_a_position_that_is_an_input) {
    enum { ROWS = 4096, WIDTH = 64 };
    kn_array *cache = kn_zeros(s, NULL, KN_FLOAT32, KN_INTS(ROWS, WIDTH)),
             *row = kn_ones(s, NULL, KN_FLOAT32, KN_INTS(WIDTH)), *out[2];
    kn_recording *recording = NULL;
    assert_ok(
        kn_record(caching_step, KN_ARRAYS(cache, kn_int(s, 0), row, kn_float(s, 1)), 2, NULL, &recording));
    assert_true(kn_recording_writes(recording, 0) && !kn_recording_writes(recording, 2));
    assert_ok(kn_eval(KN_ARRAYS(cache, row)));
    const kn_stats before = stats_now();
    for (int at = 5; at >= 0; at--) {
        assert_ok(kn_replay(s, recording, KN_ARRAYS(cache, kn_int(s, at), row, kn_float(s, at + 1)),
                            kn_key_from_seed(0), 2, out));
        assert_values(out[0], at + 1, at == 5 ? 0 : at + 2);
        assert_dtype(out[1], KN_FLOAT32);
    }
    assert_in_range(RISE(before, allocated_bytes), 0, sizeof(float) * ROWS * WIDTH / 16);

    kn_array *earlier = kn_copy(s, cache);
    assert_ok(kn_replay(s, recording, KN_ARRAYS(cache, kn_int(s, 0), row, kn_float(s, 9)),
                        kn_key_from_seed(0), 2, out));
    kn_recording_free(recording);
    assert_values(kn_index(s, earlier, KN_INDEX(KN_RANGE(0, 2), KN_AT(7))), 1, 2);
    assert_values(kn_index(s, cache, KN_INDEX(KN_RANGE(0, 2), KN_AT(7))), 9, 2);
}

static kn_status noisy_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                            void *generator) {
    static float counter;
    (void)key, counter++;
    outputs[0] = kn_add(scope, inputs[0],
                        generator ? kn_random(scope, NULL, KN_FLOAT32, KN_INTS(2), KN_DISTRIBUTION(KN_NORMAL),
                                              kn_generator_next(generator))
                                  : kn_from_host(scope, NULL, KN_FLOAT32, KN_INTS(1), &counter));
    return KN_OK;
}

TEST(a_step_that_draws_from_a_generator_or_uploads_a_counter_is_refused) {
    kn_generator *generator = NULL;
    kn_recording *recording = NULL;
    assert_ok(kn_generator_new(kn_key_from_seed(1), &generator));
    for (int draws = 0; draws < 2; draws++)
        assert_status(kn_record(noisy_step, KN_ARRAYS(VECTOR(KN_FLOAT32, 1, 2)), 1,
                                KN_RECORD(.context = draws ? generator : NULL), &recording),
                      KN_ERROR_VALUE, "other numbers each time");
    kn_generator_free(generator);
}

static kn_status peeking_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                              void *outside) {
    (void)key;
    double total = 0;
    const kn_status status = kn_item_f64(kn_sum(scope, outside, NULL), &total);
    outputs[0] = kn_multiply(scope, inputs[0], kn_float(scope, total));
    return status;
}

TEST(a_replay_fails_once_an_outside_array_that_the_step_looked_at_has_changed) {
    kn_array *outside = VECTOR(KN_FLOAT32, 1, 2), *x = VECTOR(KN_FLOAT32, 10), *out = NULL;
    kn_recording *recording = NULL;
    assert_ok(kn_record(peeking_step, 1, &x, 1, KN_RECORD(.context = outside), &recording));
    assert_ok(kn_replay(s, recording, 1, &x, kn_key_from_seed(0), 1, &out));
    assert_values(out, 30);
    assert_ok(kn_assign(outside, KN_INDEX(KN_AT(0)), kn_int(s, 5)));
    assert_status(kn_replay(s, recording, 1, &x, kn_key_from_seed(0), 1, &out), KN_ERROR_VALUE,
                  "has changed since");
    kn_recording_free(recording);
}

static int misdeed;

static kn_status wrong_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                            void *outside) {
    double ignored = 0;
    if (misdeed == 0) kn_item_f64(kn_index(scope, inputs[0], KN_INDEX(KN_AT(0))), &ignored);
    if (misdeed == 1) nudge_launch(KN_LAUNCH(.grid = {1}), outside, 0);
    if (misdeed == 2) kn_sobol(scope, NULL, KN_FLOAT32, 4, 1, key, NULL);
    if (misdeed == 4) kn_assign(outside, 0, NULL, inputs[0]);
    if (misdeed == 5 || misdeed == 6) kn_copy(scope, outside); /* so that the write is not in place */
    if (misdeed == 5) kn_assign(outside, KN_INDEX(KN_AT(0)), kn_int(scope, 1));
    if (misdeed == 6) nudge_launch(KN_LAUNCH(.grid = {1}), outside, 0);
    if (misdeed == 7) kn_data_pointer(inputs[0], &(void *){NULL});
    if (misdeed == 8) {
        struct DLManagedTensorVersioned *tensor = NULL;
        if (kn_to_dlpack(inputs[0], KN_DLPACK(.read_only = true), &tensor) == KN_OK)
            kn_from_dlpack(scope, tensor);
    }
    if (misdeed != 3) outputs[0] = inputs[0];
    return KN_OK;
}

TEST(a_step_that_could_not_be_replayed_is_refused) {
    const char *const reads = "may not read a value", *const writes = "write to an array from outside";
    const char *const reasons[] = {
        reads, writes, "worked out on the host", "did not set output 0", writes, writes, writes,
        reads, reads};
    const int raw_pointer_cases = runs_on("isolated") ? 2 : 0;
    kn_array *x = counting(KN_FLOAT32, KN_INTS(64)), *outside = counting(KN_FLOAT32, KN_INTS(64));
    kn_recording *recording = NULL;
    for (misdeed = 0; misdeed < COUNT_OF(reasons) - raw_pointer_cases; misdeed++) {
        describe_case("misdeed %d", misdeed);
        assert_status(kn_record(wrong_step, 1, &x, 1, KN_RECORD(.context = outside), &recording),
                      KN_ERROR_VALUE, reasons[misdeed]);
    }
    assert_null(recording);
}

static kn_status library_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                              void *graph) {
    (void)key;
    kn_array *x = inputs[0];
    outputs[0] = kn_sparse_attention(scope, graph, x, x, x, NULL);
    outputs[1] = KN_FORMULA(scope, "cumulative_sum(sort(abs(fft(x)), axis=0), axis=1)", x);
    return KN_OK;
}

TEST(sparse_products_sorts_and_transforms_replay) {
    if (runs_on("opencl")) skip_because("transforms run on the host there");
    kn_sparse *graph = kn_sparse_from_dense(s, random_array(KN_INT8, KN_INTS(300, 300), 0, 1));
    kn_array *x = random_array(KN_FLOAT32, KN_INTS(300, 16), -1, 1), *replayed[2], *called[2];
    kn_recording *recording = NULL;
    assert_ok(kn_record(library_step, KN_ARRAYS(kn_ones(s, NULL, KN_FLOAT32, KN_INTS(300, 16))), 2,
                        KN_RECORD(.context = graph), &recording));
    assert_ok(kn_replay(s, recording, 1, &x, kn_key_from_seed(0), 2, replayed));
    kn_recording_free(recording);
    assert_ok(library_step(s, &x, kn_key_from_seed(0), called, graph));
    for (int i = 0; i < 2; i++) assert_same(replayed[i], called[i]);
}
