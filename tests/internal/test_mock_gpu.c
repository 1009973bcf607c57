/* The CUDA back end over a mock driver: a lost device, and several queues at once. */
#include "mocks/gpu.h"
#include "support.h"

#include "backends/cuda/driver.h"
#include "runtime/kernel.h"

#include <kiln/queue.h>
#include <kiln/replay.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#define REQUIRE(condition) \
    if (!(condition)) return printf("line %d: %s", __LINE__, kn_last_error()) < 0

enum { FAILED_ASSERT = 710, OPENCL_OUT_OF_RESOURCES = -5, PATIENCE_MS = 60000 };

/* The mock's kernels must stay out of any real cache. */
static const char *outcome_of(const char *scenario, const char *settings) {
    return run_scenario(
        scenario,
        scratch_text("KILN_DEVICE= CUDA_HOME= CUDA_PATH= KILN_CACHE_DIR=/dev/null/none %s", settings));
}

static bool cpu_works(kn_device *cpu) {
    kn_array *x = kn_arange(s, cpu, KN_FLOAT32, 0, 4, 1);
    double total = 0;
    return kn_item_f64(kn_sum(s, x, NULL), &total) == KN_OK && total == 6;
}

static kn_array *uploaded(kn_device *device) {
    return kn_from_host(s, device, KN_INT64, KN_INTS(2), (int64_t[]){0, 1});
}
static kn_future *started(kn_array *x) { return kn_eval_async(KN_ARRAYS(x)); }

static bool signals_within(kn_future *future, int milliseconds) {
    struct pollfd wanted = {-1, POLLIN, 0};
    const bool is_readable =
        kn_future_open_fd(future, &wanted.fd) == KN_OK && poll(&wanted, 1, milliseconds) == 1;
    close(wanted.fd);
    return is_readable;
}

static kn_status fail_as_a_library_would(backend_device *device, const launch *l) {
    (void)device, (void)l;
    return FAIL(KN_ERROR_DEVICE, "the library failed with status 13");
}

static kn_status run_failing_routine(kn_device *device) {
    static const routine failing = {"failing", fail_as_a_library_would};
    device_lock(device);
    const kn_status status = kernel_launch(device, (launch){.routine = &failing}, NULL, 0);
    device_unlock(device);
    return status;
}

static bool refuses_everything(kn_device *device, kn_array *stored) {
    int64_t host[2];
    kn_future *later = started(kn_negative(s, stored)), *copy = kn_to_host_async(stored, host, sizeof host);
    const kn_status statuses[] = {kn_future_wait(later),
                                  kn_future_wait(copy),
                                  kn_to_host(stored, host, sizeof host),
                                  kn_array_status(uploaded(device)),
                                  kn_eval(KN_ARRAYS(kn_square(s, stored))),
                                  kn_eval(KN_ARRAYS(kn_sort(s, stored, 0, NULL))),
                                  run_failing_routine(device),
                                  kn_synchronize(device)};
    kn_future_release(later), kn_future_release(copy);
    for (int i = 0; i < COUNT_OF(statuses); i++)
        if (statuses[i] != KN_ERROR_DEVICE_LOST)
            return printf("call %d gave %s; ", i, kn_status_name(statuses[i])), false;
    return true;
}

static atomic_int calls, losses;

static void count_call(kn_future *future, kn_status status, void *context) {
    (void)future, (void)context;
    losses += status == KN_ERROR_DEVICE_LOST;
    calls++;
}

SCENARIO(lose_the_gpu_with_work_pending) {
    s = kn_scope_new();
    kn_device *gpu = NULL, *cpu = NULL;
    REQUIRE(kn_device_open("cuda:0", &gpu) == KN_OK && kn_device_open("cpu", &cpu) == KN_OK);
    REQUIRE(kn_trace_start("/dev/null") == KN_OK);
    kn_array *x = uploaded(gpu);
    kn_future *earlier = started(kn_negative(s, x)), *pending[10];
    REQUIRE(kn_future_wait(earlier) == KN_OK && run_failing_routine(gpu) == KN_ERROR_DEVICE);
    mock_gpu.is_stalled = true;
    for (int i = 0; i < COUNT_OF(pending); i++)
        REQUIRE(kn_future_then(pending[i] = started(kn_negative(s, x)), count_call, NULL) == KN_OK);
    REQUIRE(!signals_within(pending[0], 10) && calls == 0);

    mock_gpu.fault = FAILED_ASSERT;
    for (int i = 0; i < COUNT_OF(pending); i++) {
        REQUIRE(signals_within(pending[i], PATIENCE_MS) &&
                kn_future_wait_for(pending[i], 0) == KN_ERROR_DEVICE_LOST);
        kn_future_release(pending[i]);
    }
    while (calls < COUNT_OF(pending)) usleep(100);
    REQUIRE(refuses_everything(gpu, x) && kn_future_wait(earlier) == KN_OK && cpu_works(cpu));
    REQUIRE(kn_trace_stop() == KN_OK && calls == COUNT_OF(pending) && losses == calls);
    kn_future_release(earlier), kn_scope_free(s);
    return 0;
}

TEST(a_lost_gpu_fails_pending_and_later_work_once_each) {
    assert_string_equal(outcome_of("lose_the_gpu_with_work_pending", ""), "");
}

SCENARIO(have_a_library_meet_the_fault_first) {
    s = kn_scope_new();
    kn_device *device = NULL;
    if (kn_device_open(getenv("DEVICE"), &device) != KN_OK) return fputs("absent", stdout) < 0;
    kn_array *x = uploaded(device);
    kn_queue *second = NULL;
    REQUIRE(kn_queue_new(device, &second) == KN_OK && run_failing_routine(device) == KN_ERROR_DEVICE);
    mock_gpu.fault = FAILED_ASSERT;
    mock_gpu.opencl_fault = OPENCL_OUT_OF_RESOURCES;
    REQUIRE(run_failing_routine(device) == KN_ERROR_DEVICE_LOST);
    mock_gpu.opencl_fault = 0; /* OpenCL does not promise that a fault lasts */
    REQUIRE(refuses_everything(device, x));
    kn_queue_use(second);
    REQUIRE(refuses_everything(device, x));
    fflush(stdout);
    _exit(0); /* what a lost device holds is never freed */
}

TEST(a_librarys_failure_on_a_lost_gpu_is_reported_as_the_loss) {
    assert_string_equal(outcome_of("have_a_library_meet_the_fault_first", "DEVICE=cuda:0"), "");
    const char *on_opencl = outcome_of("have_a_library_meet_the_fault_first", "DEVICE=opencl:0");
    if (strcmp(on_opencl, "absent") == 0) skip_because("CUDA was right, but there is no OpenCL device");
    assert_string_equal(on_opencl, "");
}

SCENARIO(start_opencl) {
    kn_device *device = NULL;
    if (kn_device_open("opencl:0", &device) != KN_OK && strstr(kn_last_error(), "cannot load"))
        return fputs("absent", stdout) < 0;
    return printf("%s %s", getenv("OCL_ICD_FILENAMES"), getenv("OPENCL_LAYERS")) < 0;
}

TEST(a_child_inherits_every_opencl_driver) {
    const char *lists =
        outcome_of("start_opencl", "OCL_ICD_FILENAMES=/no/a:/no/b:/no/c OPENCL_LAYERS=/no/d:/no/e");
    if (strcmp(lists, "absent") == 0) skip_because("there is no OpenCL loader");
    assert_string_equal(lists, "/no/a:/no/b:/no/c /no/d:/no/e");
}

SCENARIO(overtake_a_stalled_queue) {
    s = kn_scope_new();
    kn_queue *slow = NULL;
    REQUIRE(kn_queue_new(NULL, &slow) == KN_OK && kn_trace_start("/dev/null") == KN_OK);
    kn_array *x = uploaded(NULL);
    kn_queue_use(slow);
    kn_future *checked = started(kn_take(s, x, x, 0));
    mock_gpu.is_stalled = true;
    kn_future *stalled = started(kn_negative(s, x));
    kn_queue_use(NULL);
    kn_future *later = started(x);
    REQUIRE(!signals_within(stalled, 10) && signals_within(later, PATIENCE_MS) &&
            signals_within(checked, PATIENCE_MS));
    mock_gpu.is_stalled = false;
    REQUIRE(signals_within(stalled, PATIENCE_MS));
    kn_future_release(checked), kn_future_release(stalled), kn_future_release(later);

    const int events = mock_gpu.live_events;
    for (int i = 0; i < 1000; i++) REQUIRE(kn_eval(KN_ARRAYS(kn_negative(s, x))) == KN_OK);
    REQUIRE(mock_gpu.live_events < events + 50 && kn_trace_stop() == KN_OK);
    kn_queue_free(slow), kn_scope_free(s);
    return 0;
}

TEST(a_stalled_queue_holds_up_no_descriptor_and_a_trace_keeps_few_events) {
    assert_string_equal(outcome_of("overtake_a_stalled_queue", ""), "");
}

enum { CLIENTS = 4, ROUNDS = 150 };

static kn_array *shared_input;
static kn_recording *shared_step;

static kn_status gather_thrice(kn_scope *scope, kn_array *const *in, kn_key key, kn_array **out,
                               void *context) {
    (void)key, (void)context;
    *out = *in;
    for (int i = 0; i < 3; i++) {
        *out = kn_take(scope, *out, *in, 0);
        TRY(kn_eval(1, out));
    }
    return KN_OK;
}

static kn_status use_some_queue(int round, kn_queue **queue) {
    cuda_stream stream = NULL;
    if (round % 3 == 1) TRY(kn_queue_new(NULL, queue));
    if (round % 3 == 2 && !cuda.cuStreamCreate(&stream, 0)) TRY(kn_queue_adopt(NULL, stream, queue));
    kn_queue_use(*queue);
    return KN_OK;
}

static bool serve_request(kn_scope *scope, int round) {
    kn_queue *queue = NULL;
    int64_t *host = NULL;
    if (use_some_queue(round, &queue) != KN_OK ||
        kn_host_allocate(NULL, 4 * sizeof *host, (void **)&host) != KN_OK)
        return false;
    host[0] = host[1] = round;
    kn_future *up = NULL;
    kn_array *x = kn_from_host_async(scope, NULL, KN_INT64, KN_INTS(2), host, &up), *y = NULL;
    kn_replay(scope, shared_step, KN_ARRAYS(kn_add(scope, x, shared_input)), kn_key_from_seed(0), 1, &y);
    kn_future *down = kn_to_host_async(x, host + 2, 2 * sizeof *host), *computed = started(y);
    const bool is_right = kn_future_then(computed, count_call, NULL) == KN_OK &&
                          signals_within(computed, PATIENCE_MS) && kn_future_wait(computed) == KN_OK &&
                          kn_future_wait(down) == KN_OK && host[3] == round &&
                          (round % 16 || kn_trim_memory(NULL) == KN_OK);
    kn_future_release(up), kn_future_release(down), kn_future_release(computed);
    kn_queue_free(queue), kn_host_free(NULL, host);
    return is_right;
}

static void *serve_requests(void *is_right) {
    kn_scope *scope = kn_scope_new();
    for (int round = 0; round < ROUNDS; round++, kn_scope_clear(scope))
        if (!serve_request(scope, round)) *(bool *)is_right = printf("%s; ", kn_last_error()) < 0;
    kn_scope_free(scope);
    return NULL;
}

SCENARIO(serve_on_many_threads) {
    s = kn_scope_new();
    shared_input = uploaded(NULL);
    REQUIRE(kn_record(gather_thrice, KN_ARRAYS(shared_input), 1, NULL, &shared_step) == KN_OK);
    pthread_t threads[CLIENTS];
    bool is_right[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        is_right[i] = true, pthread_create(&threads[i], NULL, serve_requests, &is_right[i]);
    for (int i = 0; i < 20; i++)
        REQUIRE(kn_trace_start("/dev/null") == KN_OK && !usleep(2000) && kn_synchronize(NULL) == KN_OK &&
                kn_trace_stop() == KN_OK);
    for (int i = 0; i < CLIENTS; i++) REQUIRE(pthread_join(threads[i], NULL) == 0 && is_right[i]);
    while (calls < CLIENTS * ROUNDS) usleep(100);
    kn_recording_free(shared_step), kn_scope_free(s);
    return 0;
}

/* The CPU has one queue, so this is where ThreadSanitizer sees several. */
TEST(threads_share_queues_copies_a_recording_and_a_trace) {
    assert_string_equal(outcome_of("serve_on_many_threads", ""), "");
}
