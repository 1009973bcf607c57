/* The default device's isolated twin, when its worker fails: what is lost, and what comes back. */
#include "support_workers.h"

#include <kiln/interop.h>
#include <kiln/kernel.h>
#include <stdatomic.h>

// clang-format off
KN_KERNEL(checked_increment, (KN_INOUT(int64_t, x), KN_VALUE(int64_t, limit)),
    KN_FOR_THREADS(i, 1) { KN_ASSERT(x[i] < limit); x[i]++; }
)
KN_KERNEL(scramble, (KN_INOUT(int64_t, x), KN_VALUE(int64_t, rounds)),
    KN_FOR_THREADS(i, 1) {
        uint64_t bits = (uint64_t)x[i];
        for (int64_t r = 0; r < rounds; r++) bits = (bits ^ bits >> 7) * 3 + 1;
        x[i] = (int64_t)bits;
    }
)
// clang-format on

#define ONE_THREAD KN_LAUNCH(.grid = {1}, .block = {1})

static kn_array *three_on(kn_scope *scope, kn_device *device) {
    return kn_from_host(scope, device, KN_INT64, KN_INTS(3), (int64_t[]){1, 2, 3});
}

static void assert_works(kn_device *device) {
    assert_values(kn_negative(s, three_on(s, device)), -1, -2, -3);
}

TEST(names_and_options_are_checked) {
    kn_device *device = twin(KN_ISOLATION()), *same = NULL;
    assert_true(strncmp(kn_device_name(device), "isolated:", 9) == 0);
    assert_ok(kn_device_open(kn_device_name(device), &same));
    assert_ptr_equal(same, device);
    assert_ok(kn_device_open("cpu", &same));
    assert_int_equal(kn_device_worker_pid(same) + (int64_t)kn_device_generation(same), 0);
    assert_fails(kn_add(s, three_on(s, device), three_on(s, same)), KN_ERROR_VALUE, "isolated:");
    assert_status(kn_device_open("isolated:isolated:cpu", &same), KN_ERROR_VALUE, "unknown device");
    assert_status(kn_device_open_isolated("cpu:1", NULL, &same), KN_ERROR_UNAVAILABLE, "the last is");
    assert_status(kn_device_open_isolated("cuda:99", NULL, &same), KN_ERROR_UNAVAILABLE,
                  "isolated:cuda:99: ");
    assert_status(kn_device_open_isolated(NULL, KN_ISOLATION(.deadline = NAN), &same), KN_ERROR_VALUE, "nan");
    assert_status(kn_device_open_isolated(NULL, NULL, NULL), KN_ERROR_VALUE, "NULL");
}

TEST(the_twin_is_the_same_device) {
    const char *own = kn_device_description(NULL);
    assert_non_null(strstr(kn_device_description(twin(KN_ISOLATION())), own));
}

TEST(raw_pointers_are_refused) {
    kn_device *device = twin(KN_ISOLATION());
    float memory[1];
    void *data = NULL;
    struct DLManagedTensorVersioned *tensor = NULL;
    const char *why = "raw pointers and streams cannot cross";
    assert_fails(kn_wrap(s, KN_FLOAT32, KN_INTS(1), memory, KN_WRAP(.device = device)), KN_ERROR_VALUE, why);
    assert_status(kn_data_pointer(three_on(s, device), &data), KN_ERROR_VALUE, why);
    assert_status(kn_to_dlpack(three_on(s, device), NULL, &tensor), KN_ERROR_VALUE, why);
    assert_status(kn_wait_for_stream(device, NULL), KN_ERROR_VALUE, why);
    assert_null(kn_device_stream(device));
}

TEST(copies_longer_than_the_shared_memory_arrive_whole) {
    enum { COUNT = (9 << 20) + 13 };
    uint8_t *sent = scratch(COUNT);
    for (int i = 0; i < COUNT; i++) sent[i] = (uint8_t)(i % 251);
    assert_memory_equal(bytes_of(kn_from_host(s, twin(KN_ISOLATION()), KN_UINT8, KN_INTS(COUNT), sent)), sent,
                        COUNT);
}

/* They are made from a table that the device keeps. */
static kn_array *sobol_points(kn_device *device) {
    return kn_sobol(s, device, KN_FLOAT32, 4, 2, kn_key_from_seed(1), NULL);
}

TEST(older_arrays_are_stale_and_newer_ones_are_right) {
    kn_device *device = twin(KN_ISOLATION());
    kn_array *x = three_on(s, device), *pending = kn_negative(s, x);
    assert_works(device);
    const double *points = doubles_of(sobol_points(device));
    kn_release(three_on(NULL, device)); /* which leaves a block in the pool */
    replace_worker(device);

    const char *why =
        "stale: its memory went with a worker that has failed (latest cause: it ended with signal 9";
    assert_status(kn_eval(KN_ARRAYS(x)), KN_ERROR_STALE, why);
    assert_fails(x, KN_ERROR_STALE, why);
    assert_fails(pending, KN_ERROR_STALE, why);
    assert_fails(kn_add(s, three_on(s, device), x), KN_ERROR_STALE, why);
    assert_fails(kn_sort(s, x, 0, NULL), KN_ERROR_STALE, why);
    assert_status(kn_assign(x, KN_INDEX(KN_AT(0)), kn_int(s, 5)), KN_ERROR_STALE, why);
    assert_works(device);
    assert_doubles(sobol_points(device), 0, 8, points);
}

TEST(a_sparse_matrix_and_its_analysis_are_stale_too) {
    if (runs_on("opencl")) skip_because("the CPU's run covers this");
    kn_device *device = twin(KN_ISOLATION());
    kn_sparse *matrix = kn_sparse_from_dense(s, kn_reshape(s, three_on(s, device), KN_INTS(1, 3)));
    assert_values(kn_spmv(s, matrix, three_on(s, device), NULL), 14);
    assert_values(kn_sparse_to_dense(s, kn_sparse_transpose(s, matrix)), 1, 2, 3);
    replace_worker(device);
    kn_sparse *refilled = kn_sparse_with_values(s, matrix, three_on(s, device));
    assert_fails(kn_spmv(s, refilled, three_on(s, device), NULL), KN_ERROR_STALE, "stale");
    assert_fails(kn_sparse_to_dense(s, kn_sparse_transpose(s, refilled)), KN_ERROR_STALE, "stale");
}

static kn_status negate(kn_scope *scope, kn_array *const *in, kn_key key, kn_array **out, void *context) {
    (void)key;
    out[0] = context ? kn_subtract(scope, in[0], context) : kn_negative(scope, in[0]);
    return KN_OK;
}

TEST(a_recording_is_stale_if_it_uses_a_stale_array) {
    if (!runs_on("cpu")) skip_because("the CPU's run covers this");
    kn_device *device = twin(KN_ISOLATION());
    kn_recording *recording = NULL, *with_outside = NULL;
    kn_array *result = NULL;
    const kn_key key = kn_key_from_seed(0);
    assert_ok(kn_record(negate, KN_ARRAYS(three_on(s, device)), 1, NULL, &recording));
    assert_ok(kn_record(negate, KN_ARRAYS(three_on(s, device)), 1, KN_RECORD(.context = three_on(s, device)),
                        &with_outside));
    assert_ok(kn_replay(s, recording, KN_ARRAYS(three_on(s, device)), key, 1, &result));
    assert_values(result, -1, -2, -3);
    replace_worker(device);
    assert_ok(kn_replay(s, recording, KN_ARRAYS(three_on(s, device)), key, 1, &result));
    assert_values(result, -1, -2, -3);
    assert_status(kn_replay(s, with_outside, KN_ARRAYS(three_on(s, device)), key, 1, &result), KN_ERROR_STALE,
                  "stale");
    kn_recording_free(recording), kn_recording_free(with_outside);
}

TEST(a_failed_assert_costs_one_worker_three_times_in_a_row) {
    if (runs_on_mesa()) skip_because("Mesa has no trap");
    kn_device *device = twin(KN_ISOLATION());
    assert_works(device);
    for (int round = 0; round < case_count(3, 3, 1); round++) {
        const uint64_t generation = kn_device_generation(device);
        kn_array *x = three_on(s, device);
        assert_ok(checked_increment_launch(ONE_THREAD, x, 2));
        assert_values(x, 2, 2, 3);
        const double start = seconds_now();
        assert_status(checked_increment_launch(ONE_THREAD, x, 2), KN_ERROR_DEVICE_LOST,
                      "the worker failed: ");
        assert_works(device);
        print_message("right again after %.3f s\n", seconds_now() - start);
        if (runs_on("cuda")) assert_true(seconds_now() - start < 1);
        assert_int_equal(kn_device_generation(device), generation + 1);
    }
}

TEST(a_refused_launch_is_an_error_and_costs_nothing) {
    if (runs_on("cpu")) skip_because("the CPU refuses nothing that the caller's process lets through");
    kn_device *device = twin(KN_ISOLATION());
    kn_kernel *kernel = NULL;
    assert_ok(kn_kernel_new("greedy", "KN_INOUT(int64_t, x)",
                            "KN_SHARED int64_t slots[512]; KN_FOR_THREADS(i, 512) slots[i] = i; KN_SYNC();"
                            "KN_FOR_THREADS(i, 3) x[i] += slots[x[i]];",
                            NULL, &kernel));
    const uint64_t generation = kn_device_generation(device);
    kn_array *x = three_on(s, device);
    for (int round = 0; round < 2; round++) {
        assert_ok(kn_kernel_launch(kernel, KN_LAUNCH(.grid = {1}), KN_ARRAYS(x)));
        assert_status(kn_kernel_launch(kernel,
                                       KN_LAUNCH(.grid = {1}, .shared_bytes = kn_shared_limit(device)),
                                       KN_ARRAYS(x)),
                      KN_ERROR_VALUE, "shared memory");
    }
    kn_kernel_free(kernel);
    assert_values(x, 4, 8, 12);
    assert_int_equal(kn_device_generation(device), generation);
}

TEST(work_that_was_lost_is_reported_once_even_after_the_restart) {
    kn_device *device = twin(KN_ISOLATION());
    kn_future *pending = scramble_launch_async(ONE_THREAD, three_on(s, device), INT64_MAX);
    assert_false(kn_future_ready(pending));
    replace_worker(device);
    assert_status(kn_synchronize(device), KN_ERROR_DEVICE_LOST, "signal 9");
    assert_ok(kn_synchronize(device));
    assert_status(kn_future_wait(pending), KN_ERROR_DEVICE_LOST, "signal 9");
    kn_future_release(pending);
}

TEST(the_deadline_ends_an_endless_kernel_or_a_stopped_worker) {
    if (strstr(kn_device_description(NULL), "rusticl, driver 22."))
        skip_because("no loop is endless on Mesa 22");
    kn_device *device = twin(KN_ISOLATION());
    kn_array *x = three_on(s, device);
    assert_ok(scramble_launch(ONE_THREAD, x, 1));
    const uint64_t generation = kn_device_generation(device);
    twin(KN_ISOLATION(.deadline = 0.2));
    const double start = seconds_now();
    assert_status(scramble_launch(ONE_THREAD, x, INT64_MAX), KN_ERROR_DEVICE_LOST, "deadline of 0.2 s");
    assert_true(seconds_now() - start >= 0.2);

    signal_worker(device, SIGSTOP);
    enum { COUNT = 8 << 20 };
    assert_fails(kn_from_host(s, device, KN_UINT8, KN_INTS(COUNT), scratch(COUNT)), KN_ERROR_DEVICE_LOST,
                 "deadline");
    assert_works(twin(KN_ISOLATION()));
    assert_int_equal(kn_device_generation(device), generation + 2);
}

TEST(the_deadline_spares_an_idle_worker_and_a_long_queue_of_short_kernels) {
    if (!runs_on("cpu")) skip_because("the supervisor is the same for every device");
    kn_device *device = twin(KN_ISOLATION(.deadline = 0.4));
    const uint64_t generation = kn_device_generation(device);
    kn_array *x = three_on(s, device);
    pause_for(0.5);
    for (const double start = seconds_now(); seconds_now() - start < 0.5;)
        kn_future_release(scramble_launch_async(ONE_THREAD, x, 200000));
    assert_ok(kn_synchronize(device));
    assert_int_equal(kn_device_generation(device), generation);
}

TEST(a_spent_budget_loses_the_device_until_it_is_renewed) {
    kn_device *device = twin(KN_ISOLATION(.failure_limit = 2));
    replace_worker(device);
    assert_works(device);
    replace_worker(device);
    assert_int_equal(kn_device_worker_pid(device), 0);
    assert_fails(three_on(s, device), KN_ERROR_DEVICE_LOST, "budget is spent: the worker failed 2 times");
    assert_status(kn_synchronize(device), KN_ERROR_DEVICE_LOST, "budget is spent");
    assert_works(twin(KN_ISOLATION()));
}

typedef struct service {
    kn_array *data;
    atomic_int calls, reloads;
} service;

/* The first call kills the worker that it is told of, and so leads to a second. */
static void reload(kn_device *device, const char *cause, void *context) {
    service *state = context;
    if (state->calls++ == 0) replace_worker(device);
    else if (strstr(cause, "signal 9")) state->data = three_on(NULL, device), state->reloads++;
}

TEST(the_callback_reloads_data_even_if_the_worker_fails_under_it) {
    static service served;
    kn_device *device = twin(KN_ISOLATION(.on_restart = reload, .context = &served));
    three_on(s, device); /* whose loss must not taint a later future */
    replace_worker(device);
    for (const double start = seconds_now(); !served.reloads && seconds_now() - start < 60;) pause_for(1e-3);
    twin(KN_ISOLATION());
    assert_int_equal(served.calls, 2);
    kn_future *future = kn_eval_async(KN_ARRAYS(served.data));
    assert_ok(kn_future_wait(future));
    kn_future_release(future);
    assert_values(served.data, 1, 2, 3);
    kn_release(served.data);
}
