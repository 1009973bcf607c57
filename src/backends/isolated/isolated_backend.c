/* The isolated back ends: memory, copies and events, each forwarded to the worker that it belongs to. */
#include "backends/isolated/proxy.h"

#include <math.h>
#include <stdlib.h>

enum { LARGEST_UNAWAITED_UPLOAD = 64 << 10 };

struct backend_event {
    worker *worker;
    uint64_t ticket;
};

static kn_status allocate(backend_device *device, size_t size, void **memory) {
    worker *w = NULL;
    TRY(supervisor_worker(device, &w));
    remote *made = aligned_alloc(_Alignof(remote), sizeof *made);
    request r = {.command = {COMMAND_ALLOCATE, .is_awaited = true, .size = size}};
    const kn_status status = made ? forward(device, w, &r) : FAIL_HOST_MEMORY();
    if (status == KN_OK) *made = (remote){r.handle, w->generation}, *memory = made;
    else free(made);
    worker_release(w);
    return status;
}

static void release(backend_device *device, bytes memory) {
    remote *block = memory.data;
    forward_disposal(device, block->generation,
                     (command){COMMAND_RELEASE, .handle = block->handle, .size = memory.size});
    free(block);
}

static kn_status check_memory(backend_device *device, const void *memory) {
    const remote *block = memory;
    if (block->generation != device->generation) return supervisor_refuse_stale(device);
    return ledger_note(&device->ledger, RELIES_ON_MEMORY, block->generation);
}

static kn_status copy(backend_device *device, const remote *memory, request r) {
    worker *w = supervisor_worker_of(device, memory->generation);
    if (!w) return forward_refuse_stale(device);
    r.command.handle = memory->handle;
    const kn_status status = forward(device, w, &r);
    worker_release(w);
    return status;
}

static kn_status upload(backend_device *device, void *memory, size_t offset, const void *host, size_t size) {
    const command c = {COMMAND_UPLOAD, .is_awaited = size > LARGEST_UNAWAITED_UPLOAD, .offset = offset,
                       .size = size};
    return copy(device, memory, (request){c, .attached = {{(void *)host, size}}});
}

static kn_status download(backend_device *device, void *memory, size_t offset, void *host, size_t size) {
    const command c = {COMMAND_DOWNLOAD, .is_awaited = true, .offset = offset, .size = size};
    return copy(device, memory, (request){c, .download = host});
}

static kn_status record(backend_device *device, backend_event **event) {
    worker *w = NULL;
    TRY(supervisor_worker(device, &w));
    backend_event *made = malloc(sizeof *made);
    const kn_status status = made ? forward_report_loss(device, w, RELIES_ON_MEMORY) : FAIL_HOST_MEMORY();
    if (status == KN_OK) *made = (backend_event){w, forward_ticket(w, false)}, *event = made;
    else free(made), worker_release(w);
    return status;
}

/* It waits even if it has an earlier loss to report, since its caller may go on to free memory. */
static kn_status finish(backend_device *device) {
    worker *w = NULL;
    TRY(supervisor_worker(device, &w));
    kn_status status = forward_await(device, w, forward_ticket(w, false), INFINITY);
    if (status == KN_OK) status = forward_report_loss(device, w, RELIES_ON_WORK);
    ledger_settle(&device->ledger, w->generation);
    worker_release(w);
    return status;
}

static kn_status wait_for(backend_device *device, backend_event *event, double seconds) {
    if (!event) return finish(device);
    TRY(supervisor_check_fork(device));
    return forward_await(device, event->worker, event->ticket, seconds);
}

static void forget(backend_device *device, backend_event *event) {
    if (!supervisor_is_inherited(device)) worker_release(event->worker);
    free(event);
}

/* A stamp is an event too. The worker notes the time on the clock that both processes read. */
static backend_stamp *stamp(backend_device *device) {
    backend_event *made = malloc(sizeof *made);
    worker *w = made ? supervisor_worker_of(device, device->generation) : NULL;
    if (w) *made = (backend_event){w, forward_ticket(w, true)};
    else free(made);
    return w ? (backend_stamp *)made : NULL;
}

static bool read_stamp(backend_device *device, backend_stamp *taken, double *seconds) {
    backend_event *event = (backend_event *)taken;
    if (!supervisor_is_inherited(device)) {
        const channel *c = event->worker->channel;
        const bool has_ended = c->finished.value >= event->ticket;
        if (!has_ended && !event->worker->is_gone) return false;
        const double time = c->finish_times[event->ticket % KEPT_TIMES];
        if (has_ended && c->finished.value - event->ticket < KEPT_TIMES - 1) *seconds = time;
    }
    forget(device, event);
    return true;
}

static void *native_queue(backend_device *device) {
    (void)device;
    return NULL;
}

static kn_status open_cpu(int number, backend_device **device, device_facts *facts) {
    return supervisor_open(&cpu_backend, number, device, facts);
}

static kn_status open_cuda(int number, backend_device **device, device_facts *facts) {
    return supervisor_open(&cuda_backend, number, device, facts);
}

static kn_status open_opencl(int number, backend_device **device, device_facts *facts) {
    return supervisor_open(&opencl_backend, number, device, facts);
}

#define ISOLATED(served, its_language, opener)        \
    [its_language] = {.kind = ISOLATED_PREFIX served, \
                      .language = its_language,       \
                      .open = opener,                 \
                      .allocate = allocate,           \
                      .release = release,             \
                      .check_memory = check_memory,   \
                      .upload = upload,               \
                      .download = download,           \
                      .compile = isolated_compile,    \
                      .load = isolated_load,          \
                      .unload = isolated_unload,      \
                      .launch = isolated_launch,      \
                      .record = record,               \
                      .wait = wait_for,               \
                      .forget = forget,               \
                      .stamp = stamp,                 \
                      .read_stamp = read_stamp,       \
                      .native_queue = native_queue}

const backend isolated_backends[3] = {ISOLATED("cpu", LANGUAGE_NEST, open_cpu),
                                      ISOLATED("cuda", LANGUAGE_CUDA, open_cuda),
                                      ISOLATED("opencl", LANGUAGE_OPENCL, open_opencl)};
