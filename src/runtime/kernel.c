/* The kernel cache in memory, over the one on disk; launches; and KILN_LOG. */
#include "runtime/kernel.h"

#include "backends/cpu/queue.h"
#include "base/error.h"
#include "base/util.h"
#include "runtime/batch.h"
#include "runtime/disk_cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_KERNELS = 4096 };

backend_kernel *kernel_find(kn_device *device, bytes key) {
    return cache_find(&device->kernels, key.data, key.size);
}

static void make_room(kn_device *device) {
    if (device->kernels.count < MOST_KERNELS || device->is_running_program) return;
    (void)device_finish(device); /* it fails only on a lost device, which runs nothing */
    for (int i = 0; i < MOST_KERNELS / 2; i++)
        device->backend->unload(device->state, cache_evict(&device->kernels));
    device->kernel_generation++;
}

static bool load_from_disk(kn_device *device, const kernel_signature *declared, bytes source,
                           backend_kernel **kernel) {
    bytes binary = {0};
    if (!disk_cache_find(device->facts.identity, source, &binary)) return false;
    const bool loaded = device->backend->load(device->state, declared, binary, kernel) == KN_OK;
    free(binary.data);
    device->disk_cache_hits += loaded;
    return loaded;
}

static kn_status compile(kn_device *device, const char *name, const kernel_signature *declared, bytes source,
                         backend_kernel **kernel) {
    const double start = clock_seconds();
    const bool is_text = declared || !device_is_cpu(device);
    if (device->logs && is_text) fputs(source.data, stderr);
    const bool was_on_disk = is_text && load_from_disk(device, declared, source, kernel);
    if (!was_on_disk) {
        bytes binary = {0};
        TRY(device->backend->compile(device->state, declared, source, kernel, &binary));
        device->compiles++;
        if (binary.size) disk_cache_store(device->facts.identity, source, binary);
        free(binary.data);
    }
    if (device->logs)
        fprintf(stderr, "kiln: %s: kernel [%s] %s in %.0f us\n", device->name, name,
                was_on_disk ? "read from disk" : "compiled", 1e6 * (clock_seconds() - start));
    return KN_OK;
}

kn_status kernel_build(kn_device *device, const char *name, bytes key, bytes source,
                       backend_kernel **kernel) {
    make_room(device);
    TRY(TRACED(device_track(device), SPAN_COMPILE, name, (int64_t)source.size,
               compile(device, name, NULL, source, kernel)));
    const kn_status status = cache_add(&device->kernels, key.data, key.size, *kernel);
    if (status != KN_OK) device->backend->unload(device->state, *kernel);
    return status;
}

kn_status kernel_build_text(kn_device *device, const char *name, bytes key, text source,
                            backend_kernel **kernel) {
    const kn_status status =
        source.failed ? FAIL_HOST_MEMORY()
                      : kernel_build(device, name, key, (bytes){source.chars, source.length}, kernel);
    free(source.chars);
    return status;
}

typedef struct order_book {
    kn_device *device;
    kernel_order *orders;
} order_book;

static void carry_out_order(void *context, int64_t which) {
    const order_book *book = context;
    kernel_order *order = &book->orders[which];
    kn_device *device = book->device;
    order->status =
        TRACED(device_track(device), SPAN_COMPILE, order->name, (int64_t)order->source.size,
               order->is_binary
                   ? device->backend->load(device->state, order->declared, order->source, &order->kernel)
                   : compile(device, order->name, order->declared, order->source, &order->kernel));
    if (order->status != KN_OK) snprintf(order->message, sizeof order->message, "%s", kn_last_error());
}

kn_status kernels_build(kn_device *device, kernel_order *orders, int count, bool may_unlock) {
    if (may_unlock) device_unlock(device);
    share_among_threads(device->logs ? 1 : cpu_queue_threads(), count, carry_out_order,
                        &(order_book){device, orders});
    if (may_unlock) device_lock(device);
    kn_status status = KN_OK;
    for (const kernel_order *order = orders; order < orders + count; order++) {
        if (order->status != KN_OK && status == KN_OK) status = FAIL(order->status, "%s", order->message);
        if (order->status != KN_OK) continue;
        /* Another thread may have built it meanwhile. */
        const bool is_wanted = status == KN_OK && !kernel_find(device, order->key);
        if (is_wanted)
            make_room(device),
                status = cache_add(&device->kernels, order->key.data, order->key.size, order->kernel);
        if (!is_wanted || status != KN_OK) device->backend->unload(device->state, order->kernel);
    }
    return status;
}

static const char *launch_name(const launch *l) {
    return l->routine ? l->routine->name : l->name ? l->name : "kernel";
}

static int64_t launch_blocks(const launch *l) {
    return l->geometry ? l->geometry->grid[0] * l->geometry->grid[1] * l->geometry->grid[2] : l->blocks;
}

kn_status kernel_submit(kn_device *device, const launch *l) {
    return TRACED(device_track(device), SPAN_KERNEL, launch_name(l), launch_blocks(l),
                  device->backend->launch(queue_state(device), l));
}

static kn_status launch_in_order(kn_device *device, const launch *l, buffer *const *buffers,
                                 buffer_set written) {
    kn_queue *q = queue_begin(device);
    kn_status status = l->routine ? queue_await(q, &device->queues.libraries, true) : KN_OK;
    for (int i = 0; q && i < l->buffer_count && status == KN_OK; i++)
        if (buffers[i]) status = queue_await(q, &buffers[i]->use, written >> i & 1);
    if (status == KN_OK) status = kernel_submit(device, l);
    queue_end(q);
    return status;
}

/* Logging waits for the device on both sides of a launch, so that the time is this kernel's alone. */
static kn_status launch_and_log(kn_device *device, const launch *l, buffer *const *buffers,
                                buffer_set written) {
    TRY(device_finish(device));
    const double start = clock_seconds();
    TRY(launch_in_order(device, l, buffers, written));
    TRY(device_finish(device));
    const double us = 1e6 * (clock_seconds() - start);
    if (l->routine) fprintf(stderr, "kiln: %s: %s ran in %.0f us\n", device->name, l->routine->name, us);
    else
        fprintf(stderr, "kiln: %s: kernel [%s] ran %" PRId64 " blocks in %.0f us\n", device->name,
                launch_name(l), launch_blocks(l), us);
    return KN_OK;
}

kn_status kernel_launch(kn_device *device, launch l, buffer *const *buffers, buffer_set written) {
    bytes memory[LAUNCH_MAX_BUFFERS];
    for (int i = 0; i < l.buffer_count; i++) {
        memory[i] = buffers[i] ? buffers[i]->memory : (bytes){0};
        device->uses_host_memory |= buffers[i] && buffers[i]->shares && device_is_host(device);
    }
    l.buffers = memory;
    atomic_fetch_add_explicit(&device->launches, 1, memory_order_relaxed);
    future_mark_latest(device);
    bool is_batched = false;
    if (device->is_running_program) TRY(batching_offer(&l, buffers, written, &is_batched));
    return is_batched ? KN_OK
                      : (device->logs ? launch_and_log : launch_in_order)(device, &l, buffers, written);
}
