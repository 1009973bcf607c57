/* Kernels and launches on an isolated device. A kernel keeps its code, and so outlives any worker. */
#include "backends/isolated/image.h"
#include "backends/isolated/proxy.h"
#include "base/util.h"

#include <stdlib.h>

/* All that a back end looks at to refuse a kernel's launch. */
typedef struct demand {
    int64_t threads[3], shared_bytes, has_huge_grid;
} demand;

/* Guarded by the device's lock. */
struct backend_kernel {
    void *handle;
    uint64_t generation;
    demand accepted;
    command_kind how; /* to build it again */
    kernel_signature *declared;
    bytes code;
};

static void *copy_of(const void *data, size_t size) {
    void *copy = malloc(size + 1);
    return copy ? memcpy(copy, data, size) : NULL;
}

/* `binary` gets what the compiler made, which from then on stands in for the source. */
static kn_status build_in(backend_device *device, worker *w, backend_kernel *k, bytes *binary) {
    request r = {.command = {k->how, .is_awaited = true, .is_declared = k->declared, .size = k->code.size},
                 .attached = {{k->declared, k->declared ? sizeof *k->declared : 0}, k->code}};
    TRY(forward(device, w, &r));
    k->handle = r.handle, k->generation = w->generation, k->accepted = (demand){0};
    if (!r.binary.size) return KN_OK;
    free(k->code.data);
    k->code = r.binary, k->how = COMMAND_LOAD;
    if (binary && (binary->data = copy_of(k->code.data, k->code.size))) binary->size = k->code.size;
    return KN_OK;
}

static kn_status kernel_new(backend_device *device, command_kind how, const kernel_signature *declared,
                            bytes code, backend_kernel **kernel, bytes *binary) {
    backend_kernel *k = malloc(sizeof *k);
    if (!k) return FAIL_HOST_MEMORY();
    *k = (backend_kernel){.how = how,
                          .declared = declared ? copy_of(declared, sizeof *declared) : NULL,
                          .code = {copy_of(code.data, code.size), code.size}};
    worker *w = NULL;
    kn_status status =
        k->code.data && (k->declared || !declared) ? supervisor_worker(device, &w) : FAIL_HOST_MEMORY();
    if (status == KN_OK) status = build_in(device, w, k, binary), worker_release(w);
    if (status == KN_OK) *kernel = k;
    else isolated_unload(device, k);
    return status;
}

kn_status isolated_compile(backend_device *device, const kernel_signature *declared, bytes source,
                           backend_kernel **kernel, bytes *binary) {
    *binary = (bytes){0};
    return kernel_new(device, COMMAND_COMPILE, declared, source, kernel, binary);
}

kn_status isolated_load(backend_device *device, const kernel_signature *declared, bytes binary,
                        backend_kernel **kernel) {
    return kernel_new(device, COMMAND_LOAD, declared, binary, kernel, NULL);
}

void isolated_unload(backend_device *device, backend_kernel *kernel) {
    forward_disposal(device, kernel->generation, (command){COMMAND_UNLOAD, .handle = kernel->handle});
    free(kernel->declared), free(kernel->code.data);
    free(kernel);
}

static demand demand_of(const launch *l) {
    const launch_geometry *g = l->geometry;
    return g ? (demand){{g->threads[0], g->threads[1], g->threads[2]}, (int64_t)g->shared_bytes, false}
             : (demand){{l->threads, 1, 1}, 0, l->blocks > INT32_MAX};
}

/* `size` gets the bytes that are in use. */
static kn_status translate(backend_device *device, const worker *w, const launch *l, sent_launch *sent,
                           size_t *size) {
    memset(sent, 0, offsetof(sent_launch, arguments));
    sent->routine = image_place_of(l->routine), sent->static_kernel = image_place_of(l->kernel);
    sent->blocks = l->blocks, sent->threads = l->threads, sent->brief = l->brief;
    sent->may_overlap = l->may_overlap;
    sent->buffer_count = l->buffer_count, sent->word_count = l->word_count;
    if (l->geometry) sent->has_geometry = true, sent->geometry = *l->geometry;
    int64_t *at = sent->arguments;
    if (l->word_count) at = mempcpy(at, l->words, (size_t)l->word_count * sizeof *at);
    for (int i = 0; i < l->buffer_count; i++) {
        const remote *memory = l->buffers[i].data; /* NULL in a place that the kernel does not use */
        if (memory && memory->generation != w->generation) return forward_refuse_stale(device);
        at = mempcpy(at, &(bytes){memory ? memory->handle : NULL, l->buffers[i].size}, sizeof(bytes));
    }
    *size = (size_t)((char *)at - (char *)sent);
    return KN_OK;
}

/* A refusal must reach the caller, so a launch waits to hear that it was queued unless the worker has taken
 * one like it. A routine can fail for reasons of its own at any time. */
static kn_status launch_in(backend_device *device, worker *w, const launch *l) {
    sent_launch sent;
    request r = {.command = {COMMAND_LAUNCH, .is_awaited = true}, .attached = {{&sent, 0}}};
    TRY(translate(device, w, l, &sent, &r.command.size));
    r.attached[0].size = r.command.size;
    if (l->routine || sent.static_kernel) {
        r.command.is_awaited = l->routine;
        return forward(device, w, &r);
    }
    backend_kernel *k = l->kernel;
    if (k->generation != w->generation) TRY(build_in(device, w, k, NULL));
    const demand asked = demand_of(l);
    r.command.handle = k->handle;
    r.command.is_awaited = memcmp(&asked, &k->accepted, sizeof asked) != 0;
    TRY(forward(device, w, &r));
    k->accepted = asked;
    return KN_OK;
}

kn_status isolated_launch(backend_device *device, const launch *l) {
    worker *w = NULL;
    TRY(supervisor_worker(device, &w));
    const kn_status status = launch_in(device, w, l);
    worker_release(w);
    return status;
}
