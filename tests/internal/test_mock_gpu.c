/* The CUDA back end over a mock driver: missing libraries, a lost device, and work that ends out of order. */
#include "mocks/gpu.h"
#include "support.h"

#include "ops/direct.h"

#include <kiln/queue.h>
#include <poll.h>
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

SCENARIO(open_a_gpu_that_cannot_work) {
    mock_gpu.missing = getenv("MISSING");
    if (getenv("ARCHITECTURE")) mock_gpu.architecture = (int)strtol(getenv("ARCHITECTURE"), NULL, 10);
    if (getenv("OLD_DRIVER")) mock_gpu.driver = 12040;
    s = kn_scope_new();
    kn_device *gpu = NULL;
    REQUIRE(strcmp(kn_device_name(NULL), "cpu") == 0 && cpu_works(NULL));
    REQUIRE(kn_device_open("cuda:0", &gpu) == KN_ERROR_UNAVAILABLE);
    return fputs(kn_last_error(), stdout) < 0;
}

TEST(without_a_usable_gpu_the_cpu_works_and_the_error_says_what_to_do) {
    const char *const cases[][3] = {
        {"MISSING=libcuda", "cannot load the CUDA driver", "Tried libcuda.so.1"},
        {"MISSING=libnvrtc", "cannot load NVRTC", "/usr/local/cuda/lib64/libnvrtc.so.12"},
        {"ARCHITECTURE=61", "NVRTC 13.0 cannot compile for sm_61", "an older toolkit"},
        {"ARCHITECTURE=130", "NVRTC 13.0 cannot compile for sm_130", "a newer toolkit"},
        {"OLD_DRIVER=1", "CUDA 12.4 driver cannot load", "update the driver"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *message = outcome_of("open_a_gpu_that_cannot_work", cases[i][0]);
        if (!strstr(message, cases[i][1]) || !strstr(message, cases[i][2]))
            fail_because("with %s: %s", cases[i][0], message);
    }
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
    BEGIN_CALL(NULL, "test");
    device_lock(device);
    launch_writing(c, device, (launch){.routine = &failing}, NULL, 0);
    device_unlock(device);
    return call_end(c);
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
