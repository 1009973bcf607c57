/* The library sees copies of its back ends. In the one that KILN_DEVICE names, any call can fail. */
#include "faults/inject.h"

#include "backends/isolated/isolated.h"
#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const backend real_cpu __asm__("__real_cpu_backend"), real_cuda __asm__("__real_cuda_backend"),
    real_opencl __asm__("__real_opencl_backend"), real_isolated[3] __asm__("__real_isolated_backends");
backend seen_cpu __asm__("__wrap_cpu_backend"), seen_cuda __asm__("__wrap_cuda_backend"),
    seen_opencl __asm__("__wrap_opencl_backend"), seen_isolated[3] __asm__("__wrap_isolated_backends");

static backend real;

static kn_status chance(const char *function) {
    return strikes(FAULT_BACKEND, function) ? FAIL(KN_ERROR_DEVICE, "%s: injected fault", function) : KN_OK;
}

static kn_status counted(resource r, kn_status status) { return note_held(r, status == KN_OK), status; }

/* clang-format off */
#define PLAIN_FUNCTIONS(X) \
    X(open, (int number, backend_device **d, device_facts *facts), (number, d, facts)) \
    X(upload, (backend_device *d, void *to, size_t at, const void *host, size_t n), (d, to, at, host, n)) \
    X(download, (backend_device *d, void *from, size_t at, void *host, size_t n), (d, from, at, host, n)) \
    X(peek, (backend_device *d, void *from, void *host, size_t n), (d, from, host, n)) \
    X(compile, (backend_device *d, const kernel_signature *as, bytes text, backend_kernel **k, bytes *code), \
      (d, as, text, k, code)) \
    X(load, (backend_device *d, const kernel_signature *as, bytes code, backend_kernel **k), (d, as, code, k)) \
    X(launch, (backend_device *d, const launch *l), (d, l)) \
    X(order_queues, (backend_device *d, void *earlier, void *later), (d, earlier, later)) \
    X(open_queue, (backend_device *d, void *const *native, backend_device **made), (d, native, made)) \
    X(await, (backend_device *d, backend_event *event), (d, event)) \
    X(start_copy, (backend_device *d, void *memory, bytes host, bool is_upload), (d, memory, host, is_upload)) \
    X(allocate_host, (backend_device *d, size_t size, void **memory), (d, size, memory)) \
    X(make_graph, (backend_device *d, int n, const launch *const *all, backend_graph **g), (d, n, all, g)) \
    X(change_graph, (backend_device *d, backend_graph *g, int at, const launch *l), (d, g, at, l)) \
    X(launch_graph, (backend_device *d, backend_graph *g), (d, g))
/* clang-format on */

#define DEFINE(name, parameters, arguments)      \
    static kn_status failing_##name parameters { \
        TRY(chance(#name));                      \
        return real.name arguments;              \
    }
PLAIN_FUNCTIONS(DEFINE)

static kn_status allocate(backend_device *d, size_t size, void **memory) {
    TRY(chance("allocate"));
    return counted(DEVICE_BLOCKS, real.allocate(d, size, memory));
}

static void release(backend_device *d, bytes memory) {
    note_held(DEVICE_BLOCKS, -1), real.release(d, memory);
}

static kn_status record(backend_device *d, backend_event **event) {
    TRY(chance("record"));
    return counted(EVENTS, real.record(d, event));
}

static void forget(backend_device *d, backend_event *event) { note_held(EVENTS, -1), real.forget(d, event); }

/* A wait fails only on a device that has stopped, so the work is let end first. */
static kn_status wait_for(backend_device *d, backend_event *event, double seconds) {
    const kn_status status = chance("wait");
    TRY(real.wait(d, event, status == KN_OK ? seconds : INFINITY));
    return status;
}

static backend_stamp *stamp(backend_device *d) {
    return strikes(FAULT_BACKEND, "stamp") ? NULL : real.stamp(d);
}

static void make_fallible(backend *seen) {
    real = *seen;
#define REPLACE(name, parameters, arguments) seen->name = real.name ? failing_##name : NULL;
    PLAIN_FUNCTIONS(REPLACE)
    seen->allocate = allocate, seen->release = release, seen->stamp = stamp;
    seen->record = record, seen->wait = wait_for, seen->forget = forget;
}

__attribute__((constructor)) static void copy_backends(void) {
    seen_cpu = real_cpu, seen_cuda = real_cuda, seen_opencl = real_opencl;
    memcpy(seen_isolated, real_isolated, sizeof seen_isolated);
    setenv("KILN_DEVICE", "cpu", false);
    const char *name = getenv("KILN_DEVICE");
    backend *const all[] = {&seen_cpu,     &seen_cuda,        &seen_opencl,
                            seen_isolated, seen_isolated + 1, seen_isolated + 2};
    for (size_t i = 0; name && i < sizeof all / sizeof *all; i++)
        if (strncmp(name, all[i]->kind, strlen(all[i]->kind)) == 0) make_fallible(all[i]);
}
