/* The CUDA back end: memory, copies and events on a GPU's streams. */
#include "backends/cuda/graph.h"
#include "backends/cuda/module.h"
#include "backends/cuda/stamps.h"
#include "base/error.h"
#include "base/util.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static cuda_address address_of(const void *memory, size_t offset) { return (uintptr_t)memory + offset; }

static kn_status cuda_allocate(backend_device *device, size_t size, void **memory) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    cuda_address address = 0;
    const cuda_result result = cuda.cuMemAlloc_v2(&address, size);
    *memory = (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
    char action[64];
    snprintf(action, sizeof action, "allocating %zu bytes on the GPU", size);
    return cuda_leave(visit, action, result);
}

static void cuda_release(backend_device *device, bytes memory) {
    cuda_visit visit;
    if (!cuda_enter_quietly(device, &visit)) return;
    cuda.cuMemFree_v2(address_of(memory.data, 0));
    cuda_leave_quietly(visit);
}

/* Waits for the stream only when the ring wraps, so small uploads do not stall a run of launches. */
static cuda_result upload_small(backend_device *device, cuda_address to, const void *host, size_t size) {
    cuda_result result = 0;
    pthread_mutex_lock(&device->upload_lock);
    if (device->ring_used + size > CUDA_UPLOAD_RING_BYTES) {
        result = cuda.cuStreamSynchronize(device->stream);
        if (!result) device->ring_used = 0;
    }
    if (!result) {
        const void *staged = memcpy(device->upload_ring + device->ring_used, host, size);
        device->ring_used += (size_t)round_up((int64_t)size, 256);
        result = cuda.cuMemcpyHtoDAsync_v2(to, staged, size, device->stream);
    }
    pthread_mutex_unlock(&device->upload_lock);
    return result;
}

/* The wait is needed: if the caller's memory is pinned, the copy may not even have begun on return. */
static cuda_result upload_directly(backend_device *device, cuda_address to, const void *host, size_t size) {
    const cuda_result result = cuda.cuMemcpyHtoDAsync_v2(to, host, size, device->stream);
    return result ? result : cuda.cuStreamSynchronize(device->stream);
}

static kn_status cuda_upload(backend_device *device, void *memory, size_t offset, const void *host,
                             size_t size) {
    if (!size) return KN_OK;
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    const cuda_address to = address_of(memory, offset);
    return cuda_leave(visit, "copying to the GPU",
                      size <= CUDA_SMALL_COPY_BYTES ? upload_small(device, to, host, size)
                                                    : upload_directly(device, to, host, size));
}

static cuda_result download_directly(backend_device *device, cuda_address from, void *host, size_t size) {
    const cuda_result result = cuda.cuMemcpyDtoHAsync_v2(host, from, size, device->stream);
    return result ? result : cuda.cuStreamSynchronize(device->stream);
}

static cuda_result download_small(backend_device *device, cuda_address from, void *host, size_t size) {
    pthread_mutex_lock(&device->download_lock);
    const cuda_result result = download_directly(device, from, device->download_area, size);
    if (!result) memcpy(host, device->download_area, size);
    pthread_mutex_unlock(&device->download_lock);
    return result;
}

static kn_status cuda_download(backend_device *device, void *memory, size_t offset, void *host, size_t size) {
    if (!size) return KN_OK;
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    const cuda_address from = address_of(memory, offset);
    return cuda_leave(visit, "copying from the GPU",
                      size <= CUDA_SMALL_COPY_BYTES ? download_small(device, from, host, size)
                                                    : download_directly(device, from, host, size));
}

static kn_status cuda_peek(backend_device *device, void *memory, void *host, size_t size) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    const cuda_result result =
        cuda.cuMemcpyDtoHAsync_v2(host, address_of(memory, 0), size, device->side_stream);
    return cuda_leave(visit, "copying from the GPU",
                      result ? result : cuda.cuStreamSynchronize(device->side_stream));
}

static kn_status cuda_start_copy(backend_device *device, void *memory, bytes host, bool is_upload) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    const cuda_address address = address_of(memory, 0);
    return cuda_leave(visit, "starting a copy",
                      is_upload ? cuda.cuMemcpyHtoDAsync_v2(address, host.data, host.size, device->stream)
                                : cuda.cuMemcpyDtoHAsync_v2(host.data, address, host.size, device->stream));
}

/* Access may be enabled already, or be impossible, and then the driver goes through the host. */
static kn_status cuda_copy_from_peer(backend_device *device, void *memory, backend_device *peer,
                                     void *its_memory, size_t offset, size_t size) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    (void)cuda.cuCtxEnablePeerAccess(peer->context, 0);
    const cuda_result result =
        cuda.cuMemcpyPeerAsync(address_of(memory, 0), device->context, address_of(its_memory, offset),
                               peer->context, size, device->stream);
    return cuda_leave(visit, "copying between GPUs",
                      result ? result : cuda.cuStreamSynchronize(device->stream));
}

static kn_status cuda_allocate_host(backend_device *device, size_t size, void **memory) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    return cuda_leave(visit, "pinning host memory", cuda.cuMemHostAlloc(memory, size, 0));
}

static void cuda_release_host(backend_device *device, void *memory) {
    cuda_visit visit;
    if (!cuda_enter_quietly(device, &visit)) return;
    cuda.cuMemFreeHost(memory);
    cuda_leave_quietly(visit);
}

static cuda_result mark(cuda_stream stream, cuda_event *event) {
    cuda_result result = cuda.cuEventCreate(event, CUDA_EVENT_UNTIMED);
    if (result) return result;
    result = cuda.cuEventRecord(*event, stream);
    if (result) cuda.cuEventDestroy_v2(*event);
    return result;
}

static kn_status cuda_record(backend_device *device, backend_event **event) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    cuda_event marker;
    const cuda_result result = mark(device->stream, &marker);
    if (!result) *event = (backend_event *)marker;
    return cuda_leave(visit, "recording an event", result);
}

static cuda_result poll_event(cuda_event event, double seconds) {
    const double start = clock_seconds();
    for (;;) {
        const cuda_result result = cuda.cuEventQuery(event);
        const double waited = clock_seconds() - start;
        if (result != CUDA_NOT_READY || !(waited < seconds)) return result;
        back_off(waited);
    }
}

static kn_status cuda_wait(backend_device *device, backend_event *event, double seconds) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    cuda_result result;
    if (!event) result = cuda.cuStreamSynchronize(device->stream);
    else if (seconds == INFINITY) result = cuda.cuEventSynchronize((cuda_event)event);
    else result = poll_event((cuda_event)event, seconds);
    if (result != CUDA_NOT_READY) return cuda_leave(visit, "waiting for the GPU", result);
    cuda_leave_quietly(visit);
    return KN_ERROR_TIMEOUT;
}

static void cuda_forget(backend_device *device, backend_event *event) {
    cuda_visit visit;
    if (!cuda_enter_quietly(device, &visit)) return;
    cuda.cuEventDestroy_v2((cuda_event)event);
    cuda_leave_quietly(visit);
}

static kn_status cuda_await(backend_device *device, backend_event *event) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    return cuda_leave(visit, "ordering two queues",
                      cuda.cuStreamWaitEvent(device->stream, (cuda_event)event, 0));
}

static void *cuda_native_queue(backend_device *device) { return device->stream; }

static kn_status cuda_order_queues(backend_device *device, void *earlier, void *later) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    cuda_event marker;
    cuda_result result = mark(earlier, &marker);
    if (!result) {
        result = cuda.cuStreamWaitEvent(later, marker, 0);
        cuda.cuEventDestroy_v2(marker); /* the driver keeps it until it completes */
    }
    return cuda_leave(visit, "ordering two streams", result);
}

const backend cuda_backend = {
    .kind = "cuda",
    .language = LANGUAGE_CUDA,
    .count = cuda_count,
    .open = cuda_open,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .upload = cuda_upload,
    .download = cuda_download,
    .peek = cuda_peek,
    .compile = cuda_compile,
    .load = cuda_load,
    .unload = cuda_unload,
    .launch = cuda_launch,
    .record = cuda_record,
    .wait = cuda_wait,
    .forget = cuda_forget,
    .stamp = cuda_stamp,
    .read_stamp = cuda_read_stamp,
    .native_queue = cuda_native_queue,
    .order_queues = cuda_order_queues,
    .open_queue = cuda_open_queue,
    .await = cuda_await,
    .start_copy = cuda_start_copy,
    .copy_from_peer = cuda_copy_from_peer,
    .close_queue = cuda_close_queue,
    .allocate_host = cuda_allocate_host,
    .release_host = cuda_release_host,
    .make_graph = cuda_make_graph,
    .change_graph = cuda_change_graph,
    .launch_graph = cuda_launch_graph,
    .free_graph = cuda_free_graph,
};
