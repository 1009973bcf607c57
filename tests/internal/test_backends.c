/* Drives the CUDA and OpenCL back ends directly. What ends or ruins a process runs in a fresh copy of this
 * program, as `test_backends <kind> <scenario>`. */
#include "backends/cuda/driver.h"
#include "backends/cuda/nvrtc.h"
#include "backends/opencl/device.h"
#include "base/error.h"
#include "base/util.h"

#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { THREADS = 64, BLOCKS = 4, ITEMS = THREADS * BLOCKS, HANG_SECONDS = 120 };

static const char cuda_prelude[] = "#define KERNEL extern \"C\" __global__ void " KERNEL_ENTRY "\n"
                                   "#define GLOBAL\n"
                                   "#define SHARED __shared__\n"
                                   "#define SYNC __syncthreads()\n"
                                   "#define ITEM (blockIdx.x * blockDim.x + threadIdx.x)\n";
static const char opencl_prelude[] = "#pragma OPENCL FP_CONTRACT OFF\n"
                                     "#define KERNEL __kernel void " KERNEL_ENTRY "\n"
                                     "#define GLOBAL __global\n"
                                     "#define SHARED __local\n"
                                     "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n"
                                     "#define ITEM get_global_id(0)\n";
/* Runs x = x * word 0 + word 1 on every item, word 2 times over. */
static const char affine[] = "typedef struct { long at[3]; } words;\n"
                             "KERNEL(GLOBAL unsigned *x, words w) {\n"
                             "    volatile unsigned value = x[ITEM];\n"
                             "    for (long i = 0; i < w.at[2]; i++) value = value * w.at[0] + w.at[1];\n"
                             "    x[ITEM] = value;\n"
                             "}\n";

static const backend *subject;
static backend_device *device;
static device_facts facts;
static char absence[ERROR_MESSAGE_BYTES];
static backend_kernel *affine_kernel;
static bytes items = {.size = ITEMS * sizeof(uint32_t)};

#define OK(call)                                                         \
    do {                                                                 \
        if ((call) != KN_OK) fail_msg("%s: %s", #call, kn_last_error()); \
    } while (0)

#define FAILS(call, status, words)                                                                     \
    do {                                                                                               \
        assert_int_equal((call), (status));                                                            \
        if (!strstr(kn_last_error(), (words))) fail_msg("no \"%s\" in: %s", (words), kn_last_error()); \
    } while (0)

static void skip_because(const char *reason) {
    print_message("skipped: %s\n", reason);
    skip();
}

static kn_status compile(const char *body, backend_kernel **kernel, bytes *kept) {
    char source[8192];
    snprintf(source, sizeof source, "%s%s", subject == &cuda_backend ? cuda_prelude : opencl_prelude, body);
    bytes binary = {0};
    TRY(subject->compile(device, NULL, (bytes){source, strlen(source) + 1}, kernel, &binary));
    if (kept) *kept = binary;
    else free(binary.data);
    return KN_OK;
}

static launch launch_on_items(backend_kernel *kernel) {
    return (launch){
        .kernel = kernel, .blocks = BLOCKS, .threads = THREADS, .buffer_count = 1, .buffers = &items};
}

static kn_status run_affine(backend_kernel *kernel, int64_t factor, int64_t term, int64_t times) {
    launch work = launch_on_items(kernel);
    work.word_count = 3;
    work.words = (const int64_t[]){factor, term, times};
    return subject->launch(device, &work);
}

static kn_status open_subject(void) {
    TRY(subject->open(0, &device, &facts));
    return subject->allocate(device, items.size, &items.data);
}

static int set_up_group(void **state) {
    (void)state;
    device = NULL;
    absence[0] = '\0';
    kn_status status = open_subject();
    if (status == KN_ERROR_UNAVAILABLE) {
        snprintf(absence, sizeof absence, "%s", kn_last_error());
        return 0;
    }
    if (status == KN_OK) status = compile(affine, &affine_kernel, NULL);
    print_message("%s\n", status == KN_OK ? facts.description : kn_last_error());
    return status != KN_OK;
}

static int tear_down_group(void **state) {
    (void)state;
    if (!device || !affine_kernel) return 0;
    subject->unload(device, affine_kernel);
    subject->release(device, items);
    affine_kernel = NULL;
    return 0;
}

/* Skips the test if there is no device, and otherwise sets item i to i. */
static void start(void **state) {
    (void)state;
    if (absence[0]) skip_because(absence);
    uint32_t values[ITEMS];
    for (uint32_t i = 0; i < ITEMS; i++) values[i] = i;
    OK(subject->upload(device, items.data, 0, values, sizeof values));
}

static void expect_items(uint32_t factor, uint32_t term) {
    uint32_t values[ITEMS];
    OK(subject->download(device, items.data, 0, values, sizeof values));
    for (uint32_t i = 0; i < ITEMS; i++) assert_int_equal(values[i], i * factor + term);
}

static void expect_clean_exit(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void describes_itself(void **state) {
    start(state);
    int count;
    OK(subject->count(&count));
    FAILS(subject->open(count, &(backend_device *){NULL}, &(device_facts){0}), KN_ERROR_UNAVAILABLE,
          "there is no");
    assert_true(facts.identity[0] && facts.memory_bytes && facts.processors && facts.max_shared_bytes);
    assert_true(facts.max_block_threads >= THREADS);
    assert_non_null(subject->native_queue(device));
}

static void launches_run_in_order(void **state) {
    start(state);
    OK(run_affine(affine_kernel, 2, 1, 1));
    OK(run_affine(affine_kernel, 3, 5, 1));
    expect_items(6, 8);
}

/* Pieces on both sides of CUDA's threshold for staging, and enough of them to wrap its ring. */
static void copies_keep_offsets_and_free_the_hosts_bytes(void **state) {
    start(state);
    enum { SIZE = 6 << 20 };
    static const size_t pieces[] = {1, 0, 65536, 4099, 65537, 60001, 300000, 50000};
    static unsigned char host[SIZE];
    bytes memory = {.size = SIZE};
    OK(subject->allocate(device, SIZE, &memory.data));
    OK(run_affine(affine_kernel, 1, 0, 100000));
    size_t end = 0;
    for (int i = 0; i < 10 * LENGTH(pieces); i++) {
        const size_t size = pieces[i % LENGTH(pieces)];
        for (size_t at = 0; at < size; at++) host[at] = (unsigned char)((end + at) % 251);
        OK(subject->upload(device, memory.data, end, host, size));
        end += size;
    }
    OK(subject->download(device, memory.data, 0, host, end));
    for (size_t at = 0; at < end; at++) assert_int_equal(host[at], at % 251);
    OK(subject->download(device, memory.data, 1000, host, 1));
    assert_int_equal(host[0], 1000 % 251);
    subject->release(device, memory);
}

static void takes_the_most_arguments(void **state) {
    start(state);
    enum { WORDS = LAUNCH_MAX_ARGUMENTS - LAUNCH_MAX_BUFFERS };
    char body[32 * LAUNCH_MAX_BUFFERS];
    char *at = body + sprintf(body, "typedef struct { long at[%d]; } words;\nKERNEL(", WORDS);
    bytes buffers[LAUNCH_MAX_BUFFERS];
    for (int i = 0; i < LAUNCH_MAX_BUFFERS; i++) {
        at += sprintf(at, "GLOBAL unsigned *b%d, ", i);
        buffers[i] = items;
    }
    sprintf(at, "words w) { b%d[ITEM] = b0[ITEM] + (w.at[%d] >> 40); }", LAUNCH_MAX_BUFFERS - 1, WORDS - 1);
    launch work = launch_on_items(NULL);
    work.buffer_count = LAUNCH_MAX_BUFFERS;
    work.buffers = buffers;
    work.word_count = WORDS;
    work.words = (const int64_t[WORDS]){[WORDS - 1] = (int64_t)7 << 40};
    OK(compile(body, &work.kernel, NULL));
    OK(subject->launch(device, &work));
    expect_items(1, 7);
    subject->unload(device, work.kernel);
}

static void arithmetic_rounds_as_on_the_host(void **state) {
    start(state);
    float before[ITEMS], after[ITEMS];
    for (int i = 0; i < ITEMS; i++) before[i] = 4097.0f + (float)i;
    OK(subject->upload(device, items.data, 0, before, sizeof before));
    launch work = launch_on_items(NULL);
    OK(compile("KERNEL(GLOBAL float *x) { float v = x[ITEM]; x[ITEM] = (v * v - 16785408.0f) / sqrt(v); }",
               &work.kernel, NULL));
    OK(subject->launch(device, &work));
    OK(subject->download(device, items.data, 0, after, sizeof after));
    for (int i = 0; i < ITEMS; i++) {
        const volatile float square = before[i] * before[i];
        assert_true(after[i] == (square - 16785408.0f) / sqrtf(before[i]));
    }
    subject->unload(device, work.kernel);
}

static void a_binary_loads_again(void **state) {
    start(state);
    if (subject == &opencl_backend) device->keeps_binaries = true; /* even where it does not pay */
    backend_kernel *kernel;
    bytes binary = {0};
    OK(compile(affine, &kernel, &binary));
    subject->unload(device, kernel);
    OK(subject->load(device, NULL, binary, &kernel));
    free(binary.data);
    OK(run_affine(kernel, 3, 4, 1));
    expect_items(3, 4);
    subject->unload(device, kernel);
}

static void failures_leave_the_device_working(void **state) {
    start(state);
    backend_kernel *kernel;
    FAILS(compile("KERNEL(GLOBAL int *x) { x[0] = misspelt; }", &kernel, NULL), KN_ERROR_COMPILE, "misspelt");
    char garbage[256] = "not a binary";
    if (!strstr(facts.description, "rusticl, driver 22.")) /* which aborts; the cache has checksums */
        assert_int_not_equal(subject->load(device, NULL, (bytes){garbage, sizeof garbage}, &kernel), KN_OK);
    FAILS(subject->allocate(device, 16 * facts.memory_bytes, &(void *){NULL}), KN_ERROR_MEMORY, "bytes");
    launch work = launch_on_items(affine_kernel);
    work.threads = facts.max_block_threads + 1;
    FAILS(subject->launch(device, &work), KN_ERROR_VALUE, "limits");
    work.threads = 1;
    work.blocks = ((int64_t)1 << 32) + 1;
    FAILS(subject->launch(device, &work), KN_ERROR_VALUE, "limits");
    OK(run_affine(affine_kernel, 1, 1, 1));
    expect_items(1, 1);
}

static kn_status run_with_shared_memory(size_t size) {
    char body[256];
    snprintf(body, sizeof body,
             "KERNEL(GLOBAL int *x) { SHARED char s[%zu]; s[x[ITEM]] = ITEM; SYNC; x[ITEM] = s[ITEM]; }",
             size);
    launch work = launch_on_items(NULL);
    kn_status status = compile(body, &work.kernel, NULL);
    if (status == KN_OK) {
        status = subject->launch(device, &work);
        subject->unload(device, work.kernel);
    }
    return status;
}

static void most_of_the_shared_memory_can_be_used(void **state) {
    start(state);
    OK(run_with_shared_memory(facts.max_shared_bytes / 4 * 3));
    uint32_t values[ITEMS];
    OK(subject->download(device, items.data, 0, values, sizeof values));
    for (uint32_t i = 0; i < ITEMS; i++) assert_int_equal(values[i] % 256, i);
}

static void too_much_shared_memory_is_an_error(void **state) {
    start(state);
    assert_int_not_equal(run_with_shared_memory(facts.max_shared_bytes + 1), KN_OK);
    assert_non_null(strstr(kn_last_error(), "shared"));
}

static void waits_time_out_and_then_succeed(void **state) {
    start(state);
    kn_status status = KN_OK;
    backend_event *event = NULL;
    /* No fixed amount of work is both slow on every device and bearable on all. */
    for (int64_t times = 1 << 14; status == KN_OK && times < 1 << 30; times *= 4) {
        if (event) subject->forget(device, event);
        OK(run_affine(affine_kernel, 1, 0, times));
        OK(subject->record(device, &event));
        status = subject->wait(device, event, 0.002);
    }
    assert_int_equal(status, KN_ERROR_TIMEOUT);
    OK(subject->wait(device, event, HANG_SECONDS));
    OK(subject->wait(device, event, 0));
    OK(subject->wait(device, event, INFINITY));
    subject->forget(device, event);
    OK(subject->wait(device, NULL, INFINITY));
}

enum { HOST_THREADS = 4, LAUNCHES_EACH = 1000 };

static void *add_own_number(void *number) {
    for (int i = 0; i < LAUNCHES_EACH; i++)
        if (run_affine(affine_kernel, 1, (intptr_t)number, 1) != KN_OK) break;
    return NULL;
}

static void threads_share_a_kernel(void **state) {
    start(state);
    pthread_t threads[HOST_THREADS];
    for (intptr_t i = 0; i < HOST_THREADS; i++)
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        assert_false(pthread_create(&threads[i], NULL, add_own_number, (void *)(i + 1)));
    for (int i = 0; i < HOST_THREADS; i++) pthread_join(threads[i], NULL);
    expect_items(1, LAUNCHES_EACH * HOST_THREADS * (HOST_THREADS + 1) / 2);
}

static void a_forked_child_is_refused(void **state) {
    start(state);
    OK(run_affine(affine_kernel, 1, 1, 1));
    const pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        const bool refused = run_affine(affine_kernel, 1, 1, 1) == KN_ERROR_DEVICE_LOST &&
                             strstr(kn_last_error(), "fork") &&
                             subject->wait(device, NULL, INFINITY) == KN_ERROR_DEVICE_LOST &&
                             subject->count(&(int){0}) == KN_ERROR_UNAVAILABLE;
        tear_down_group(NULL);
        _exit(!refused);
    }
    expect_clean_exit(child);
    expect_items(1, 1);
}

static void run_scenario(const char *scenario) {
    char *const arguments[] = {"test_backends", (char *)subject->kind, (char *)scenario, NULL};
    pid_t child;
    const char *emulated = getenv("KILN_TEST_EMULATED");
    assert_int_equal(
        posix_spawn(&child, emulated ? emulated : "/proc/self/exe", NULL, NULL, arguments, environ), 0);
    expect_clean_exit(child);
}

/* These may fail, but must return. */
static void use_during_exit(void) {
    if (!affine_kernel) return;
    backend_kernel *late;
    if (compile(affine, &late, NULL) == KN_OK) subject->unload(device, late);
    run_affine(affine_kernel, 1, 1, 1);
    subject->download(device, items.data, 0, &(uint32_t){0}, sizeof(uint32_t));
    subject->wait(device, NULL, INFINITY);
    tear_down_group(NULL);
}

static kn_status exit_scenario(void) {
    atexit(use_during_exit);
    TRY(open_subject());
    /* A kernel that no cache has seen, since PoCL generates its code in the background, at the first launch.
     */
    char body[512];
    snprintf(body, sizeof body, "void unused_%d_%ld(void);\n%s", (int)getpid(), (long)time(NULL), affine);
    TRY(compile(subject == &cuda_backend ? affine : body, &affine_kernel, NULL));
    for (int i = 0; i < 20; i++) TRY(run_affine(affine_kernel, 3, 1, 10000));
    return KN_OK;
}

static void exit_is_clean_with_work_pending(void **state) {
    start(state);
    run_scenario("exit");
}

static kn_status signals_scenario(void) {
    struct sigaction before[SIGSYS + 1], after;
    stack_t stack_before, stack_after;
    for (int number = 1; number <= SIGSYS; number++) sigaction(number, NULL, &before[number]);
    sigaltstack(NULL, &stack_before);
    TRY(open_subject());
    TRY(compile(affine, &affine_kernel, NULL));
    TRY(run_affine(affine_kernel, 1, 1, 1));
    TRY(subject->wait(device, NULL, INFINITY));
    for (int number = 1; number <= SIGSYS; number++)
        if (!sigaction(number, NULL, &after) && after.sa_handler != before[number].sa_handler)
            return FAIL(KN_ERROR_VALUE, "the handler of signal %d changed", number);
    sigaltstack(NULL, &stack_after);
    return stack_after.ss_sp == stack_before.ss_sp ? KN_OK : FAIL(KN_ERROR_VALUE, "the signal stack changed");
}

static void signal_handlers_stay_as_they_were(void **state) {
    start(state);
    run_scenario("signals");
}

static kn_status trap_scenario(void) {
    TRY(open_subject());
    launch work = launch_on_items(NULL);
    TRY(compile("KERNEL(GLOBAL int *x) { __trap(); }", &work.kernel, NULL));
    TRY(subject->launch(device, &work));
    const bool lost = subject->wait(device, NULL, INFINITY) == KN_ERROR_DEVICE_LOST &&
                      subject->launch(device, &work) == KN_ERROR_DEVICE_LOST &&
                      subject->allocate(device, 1, &(void *){NULL}) == KN_ERROR_DEVICE_LOST;
    subject->unload(device, work.kernel);
    subject->release(device, items);
    return lost ? KN_OK : FAIL(KN_ERROR_VALUE, "the device was not lost: %s", kn_last_error());
}

static void a_trap_loses_the_device(void **state) {
    start(state);
    run_scenario("trap");
}

static void streams_can_be_ordered(void **state) {
    start(state);
    cuda_stream other;
    assert_false(cuda.cuStreamCreate(&other, CUDA_STREAM_NON_BLOCKING));
    OK(run_affine(affine_kernel, 1, 1, 1000000));
    OK(subject->order_queues(device, subject->native_queue(device), other));
    uint32_t first = 0;
    assert_false(cuda.cuMemcpyDtoHAsync_v2(&first, (uintptr_t)items.data, sizeof first, other));
    assert_false(cuda.cuStreamSynchronize(other));
    assert_int_equal(first, 1000000);
    assert_false(cuda.cuStreamDestroy_v2(other));
}

/* One GPU stands for both peers. */
static void a_peer_copy_starts_at_its_offset(void **state) {
    start(state);
    const uint32_t given[] = {5, 6, 7};
    uint32_t copied[2] = {0};
    bytes other = {.size = sizeof copied};
    OK(subject->allocate(device, other.size, &other.data));
    OK(subject->upload(device, items.data, 0, given, sizeof given));
    OK(subject->copy_from_peer(device, other.data, device, items.data, sizeof *given, other.size));
    OK(subject->download(device, other.data, 0, copied, sizeof copied));
    assert_memory_equal(copied, given + 1, sizeof copied);
    subject->release(device, other);
}

static void the_callers_context_stays_current(void **state) {
    start(state);
    static cuda_result (*create)(cuda_context *, unsigned flags, int gpu), (*destroy)(cuda_context);
    static const library_symbol symbols[] = {
        {"cuCtxCreate_v2", &create}, {"cuCtxDestroy_v2", &destroy}, {NULL, NULL}};
    library driver = {
        .name = "CUDA", .package = "a driver", .candidates = cuda_library.candidates, .symbols = symbols};
    OK(library_load(&driver));
    cuda_context own, current;
    assert_false(create(&own, 0, 0));
    OK(run_affine(affine_kernel, 2, 1, 1));
    expect_items(2, 1);
    assert_false(cuda.cuCtxGetCurrent(&current));
    assert_ptr_equal(current, own);
    assert_false(destroy(own));
}

static void nvrtc_needs_no_gpu(void **state) {
    (void)state;
    nvrtc_version version;
    if (nvrtc_start(90, NVRTC_ANY, &version) != KN_OK) skip_because(kn_last_error());
    const char *source = "extern \"C\" __global__ void kiln_kernel(float *x) { x[0] = expf(x[1]); }";
    bytes cubin;
    OK(nvrtc_compile(source, 90, &cubin));
    assert_memory_equal(cubin.data, "\177ELF", 4);
    free(cubin.data);
    FAILS(nvrtc_compile("int x = misspelt;", 90, &cubin), KN_ERROR_COMPILE, "misspelt");
    FAILS(nvrtc_compile(source, 20, &cubin), KN_ERROR_UNAVAILABLE, "older");
    FAILS(nvrtc_compile(source, 990, &cubin), KN_ERROR_UNAVAILABLE, "newer");
}

static void a_library_is_bound_or_its_absence_explained(void **state) {
    (void)state;
    double (*cube_root)(double) = NULL;
    setenv("KILN_TEST_FOLDER", "/nowhere", 1);
    library wanted = {
        .name = "the example",
        .package = "libexample1",
        .candidates =
            (const char *const[]){"$KILN_TEST_UNSET/a.so", "$KILN_TEST_FOLDER/b.so", "libm.so.6", NULL},
        .symbols = (const library_symbol[]){{"no_such_function", &cube_root}, {NULL, NULL}},
    };
    FAILS(library_load(&wanted), KN_ERROR_UNAVAILABLE,
          "cannot load the example: install libexample1. Tried /nowhere/b.so, libm.so.6 (has no "
          "no_such_function)");
    wanted.symbols = (const library_symbol[]){{"cbrt", &cube_root}, {NULL, NULL}};
    OK(library_load(&wanted));
    assert_true(cube_root(8) == 2);
}

static int play(const char *kind, const char *scenario) {
    alarm(HANG_SECONDS);
    subject = strcmp(kind, "cuda") ? &opencl_backend : &cuda_backend;
    const kn_status status = !strcmp(scenario, "exit")      ? exit_scenario()
                             : !strcmp(scenario, "signals") ? signals_scenario()
                                                            : trap_scenario();
    if (status != KN_OK) fprintf(stderr, "%s\n", kn_last_error());
    return status != KN_OK;
}

int main(int argc, char **argv) {
    if (argc == 3) return play(argv[1], argv[2]);
    const struct CMUnitTest without_device[] = {
        cmocka_unit_test(a_library_is_bound_or_its_absence_explained),
        cmocka_unit_test(nvrtc_needs_no_gpu),
    };
    const struct CMUnitTest on_each[] = {
        cmocka_unit_test(describes_itself),
        cmocka_unit_test(launches_run_in_order),
        cmocka_unit_test(copies_keep_offsets_and_free_the_hosts_bytes),
        cmocka_unit_test(takes_the_most_arguments),
        cmocka_unit_test(arithmetic_rounds_as_on_the_host),
        cmocka_unit_test(failures_leave_the_device_working),
        cmocka_unit_test(most_of_the_shared_memory_can_be_used),
        cmocka_unit_test(too_much_shared_memory_is_an_error),
        cmocka_unit_test(waits_time_out_and_then_succeed),
        cmocka_unit_test(threads_share_a_kernel),
        cmocka_unit_test(a_binary_loads_again),
        cmocka_unit_test(a_forked_child_is_refused),
        cmocka_unit_test(exit_is_clean_with_work_pending),
        cmocka_unit_test(signal_handlers_stay_as_they_were),
    };
    const struct CMUnitTest on_cuda[] = {
        cmocka_unit_test(streams_can_be_ordered),
        cmocka_unit_test(a_peer_copy_starts_at_its_offset),
        cmocka_unit_test(the_callers_context_stays_current),
        cmocka_unit_test(a_trap_loses_the_device),
    };
    int failures = cmocka_run_group_tests(without_device, NULL, NULL);
    subject = &cuda_backend;
    failures += cmocka_run_group_tests_name("cuda", on_each, set_up_group, tear_down_group);
    failures += cmocka_run_group_tests_name("cuda only", on_cuda, set_up_group, tear_down_group);
    subject = &opencl_backend;
    failures += cmocka_run_group_tests_name("opencl", on_each, set_up_group, tear_down_group);
    return failures != 0;
}
