/* The CPU as a back end. */
#include "backends/backend.h"

#include "backends/cpu/blocks.h"
#include "backends/cpu/compiler.h"
#include "backends/cpu/loops.h"
#include "backends/cpu/queue.h"
#include "backends/cpu/trial.h"
#include "base/error.h"
#include "base/processors.h"
#include "base/util.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

static kn_status count(int *devices) {
    *devices = 1;
    return KN_OK;
}

static kn_status open_cpu(int number, backend_device **device, device_facts *facts) {
    (void)number;
    *device = NULL;
    int threads = 0;
    TRY(threads_by_default(&threads));
    facts->processors = threads;
    facts->memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    facts->has_float64 = true;
    facts->max_block_threads = BLOCK_MAX_THREADS;
    facts->max_user_shared_bytes = KN_SHARED_LIMIT;
    compiler_identity(facts->identity, sizeof facts->identity);
    snprintf(facts->description, sizeof facts->description, "%d thread%s, %s loops, %zu MiB", threads,
             threads == 1 ? "" : "s", cpu_loops_chosen()->name, facts->memory_bytes >> 20);
    return cpu_queue_open(threads);
}

/* Faulting in small pages costs more than most kernels do, so large blocks ask for huge ones. They begin at
 * different places in those, or else a kernel's arrays would all compete for the same sets of the caches. */
static kn_status allocate(backend_device *device, size_t size, void **memory) {
    enum { PLACES = 16, STAGGER = 4096 + 256 };
    static atomic_uint allocations;
    (void)device;
    const size_t offset = size < HUGE_PAGE ? 0 : allocations++ % PLACES * (size_t)STAGGER;
    if (posix_memalign(memory, size < HUGE_PAGE ? 64 : HUGE_PAGE, size + offset) != 0)
        return FAIL_HOST_MEMORY();
    if (size >= HUGE_PAGE) madvise(*memory, size, MADV_HUGEPAGE);
    *memory = (char *)*memory + offset;
    return KN_OK;
}

static void release(backend_device *device, bytes memory) {
    (void)device;
    free((char *)memory.data - (memory.size < HUGE_PAGE ? 0 : (uintptr_t)memory.data % HUGE_PAGE));
}

/* An event is a position in the queue, plus one so as never to be NULL. */
static kn_status record(backend_device *device, backend_event **event) {
    (void)device;
    *event = (backend_event *)(uintptr_t)(cpu_queue_position() + 1); // NOLINT(performance-no-int-to-ptr)
    return KN_OK;
}

static kn_status wait_for(backend_device *device, backend_event *event, double seconds) {
    (void)device;
    return cpu_queue_wait(event ? (uintptr_t)event - 1 : cpu_queue_position(), seconds);
}

static void forget(backend_device *device, backend_event *event) { (void)device, (void)event; }

static kn_status upload(backend_device *device, void *memory, size_t offset, const void *host, size_t size) {
    TRY(wait_for(device, NULL, INFINITY));
    memcpy((char *)memory + offset, host, size);
    return KN_OK;
}

static kn_status download(backend_device *device, void *memory, size_t offset, void *host, size_t size) {
    TRY(wait_for(device, NULL, INFINITY));
    memmove(host, (char *)memory + offset, size); /* the caller may read wrapped memory into itself */
    return KN_OK;
}

static kn_status peek(backend_device *device, void *memory, void *host, size_t size) {
    (void)device;
    memcpy(host, memory, size);
    return KN_OK;
}

static kn_status load(backend_device *device, const kernel_signature *declared, bytes binary,
                      backend_kernel **kernel) {
    (void)device;
    return declared ? blocks_load(declared, binary, kernel) : trial_load(binary, kernel);
}

static kn_status compile(backend_device *device, const kernel_signature *declared, bytes source,
                         backend_kernel **kernel, bytes *binary) {
    if (!declared) return program_new(source.data, kernel);
    TRY(compiler_build(source.data, BUILD_USERS_KERNEL, binary));
    const kn_status status = load(device, declared, *binary, kernel);
    if (status != KN_OK) free(binary->data);
    return status;
}

static void unload(backend_device *device, backend_kernel *kernel) {
    (void)device;
    blocks_close(kernel);
    free(kernel);
}

static kn_status launch_kernel(backend_device *device, const launch *l) {
    if (l->routine) return l->routine->run(device, l);
    launch own = *l;
    own.kernel = trial_next(l->kernel);
    own.brief = l->brief && (!l->geometry || blocks_fit_caller(l->kernel));
    return cpu_queue_launch(&own);
}

static void *native_queue(backend_device *device) {
    (void)device;
    return NULL;
}

const backend cpu_backend = {.kind = "cpu",
                             .language = LANGUAGE_NEST,
                             .count = count,
                             .open = open_cpu,
                             .allocate = allocate,
                             .release = release,
                             .upload = upload,
                             .download = download,
                             .peek = peek,
                             .compile = compile,
                             .load = load,
                             .unload = unload,
                             .launch = launch_kernel,
                             .record = record,
                             .wait = wait_for,
                             .forget = forget,
                             .stamp = cpu_queue_stamp,
                             .read_stamp = cpu_queue_read_stamp,
                             .native_queue = native_queue};
