/* The OpenCL back end: memory, copies, launches and events on in-order queues. */
#include "backends/opencl/program.h"
#include "backends/opencl/stamps.h"
#include "base/error.h"
#include "base/util.h"

#include <math.h>

enum { BATCH_LAUNCHES = 128 }; /* at most two batches are ever queued */

static kn_status opencl_allocate(backend_device *device, size_t size, void **memory) {
    TRY(opencl_enter(device));
    if (size > device->max_buffer_bytes)
        return FAIL(KN_ERROR_MEMORY,
                    "cannot allocate %zu bytes: the OpenCL device's largest buffer is %llu bytes", size,
                    (unsigned long long)device->max_buffer_bytes);
    opencl_result result;
    *memory = opencl.clCreateBuffer(device->context, OPENCL_MEM_READ_WRITE, size, NULL, &result);
    if (result == OPENCL_OUT_OF_RESOURCES) result = OPENCL_MEM_OBJECT_ALLOCATION_FAILURE;
    return opencl_leave(device, opencl_check("allocating OpenCL memory", result));
}

static void opencl_release(backend_device *device, bytes memory) {
    (void)device;
    if (opencl_is_usable()) opencl.clReleaseMemObject(memory.data);
}

static kn_status opencl_upload(backend_device *device, void *memory, size_t offset, const void *host,
                               size_t size) {
    if (!size) return KN_OK;
    TRY(opencl_enter(device));
    return opencl_leave(device,
                        opencl_check("copying to the OpenCL device",
                                     opencl.clEnqueueWriteBuffer(device->queue, memory, OPENCL_BLOCKING,
                                                                 offset, size, host, 0, NULL, NULL)));
}

static kn_status opencl_download(backend_device *device, void *memory, size_t offset, void *host,
                                 size_t size) {
    if (!size) return KN_OK;
    TRY(opencl_enter(device));
    return opencl_leave(device,
                        opencl_check("copying from the OpenCL device",
                                     opencl.clEnqueueReadBuffer(device->queue, memory, OPENCL_BLOCKING,
                                                                offset, size, host, 0, NULL, NULL)));
}

static kn_status opencl_start_copy(backend_device *device, void *memory, bytes host, bool is_upload) {
    TRY(opencl_enter(device));
    return opencl_leave(
        device, opencl_check("starting a copy",
                             is_upload ? opencl.clEnqueueWriteBuffer(device->queue, memory, false, 0,
                                                                     host.size, host.data, 0, NULL, NULL)
                                       : opencl.clEnqueueReadBuffer(device->queue, memory, false, 0,
                                                                    host.size, host.data, 0, NULL, NULL)));
}

/* OpenCL queues grow without limit, so each new batch first waits for the one before last. */
static opencl_result bound_queue(backend_device *device) {
    if (++device->launches % BATCH_LAUNCHES) return 0;
    if (device->checkpoint) {
        const opencl_result result = opencl.clWaitForEvents(1, &device->checkpoint);
        opencl.clReleaseEvent(device->checkpoint);
        device->checkpoint = NULL;
        if (result) return result;
    }
    return opencl.clEnqueueMarkerWithWaitList(device->queue, 0, NULL, &device->checkpoint);
}

static opencl_result enqueue(backend_device *device, const launch *work) {
    opencl_kernel entry = work->kernel->entry;
    opencl_result result = bound_queue(device);
    for (int i = 0; i < work->buffer_count && !result; i++)
        result = opencl.clSetKernelArg(entry, (uint32_t)i, sizeof(opencl_buffer), &work->buffers[i].data);
    if (!result && work->word_count)
        result = opencl.clSetKernelArg(entry, (uint32_t)work->buffer_count,
                                       (size_t)work->word_count * sizeof *work->words, work->words);
    if (result) return result;
    const size_t block_threads = (size_t)work->threads, all_threads = (size_t)work->blocks * block_threads;
    return opencl.clEnqueueNDRangeKernel(device->queue, entry, 1, NULL, &all_threads, &block_threads, 0, NULL,
                                         NULL);
}

static opencl_result enqueue_declared(backend_device *device, const launch *work) {
    const backend_kernel *k = work->kernel;
    const launch_geometry *g = work->geometry;
    opencl_result result = bound_queue(device);
    for (int i = 0, buffer = 0, word = 0; i < k->parameter_count && !result; i++)
        result = k->value_bytes[i]
                     ? opencl.clSetKernelArg(k->entry, (uint32_t)i, k->value_bytes[i], &work->words[word++])
                     : opencl.clSetKernelArg(k->entry, (uint32_t)i, sizeof(opencl_buffer),
                                             &work->buffers[buffer++].data);
    if (!result && k->takes_shared)
        result = opencl.clSetKernelArg(k->entry, (uint32_t)k->parameter_count,
                                       g->shared_bytes ? g->shared_bytes : 1, NULL);
    size_t block_threads[3], all_threads[3];
    for (int d = 0; d < 3; d++)
        all_threads[d] = (block_threads[d] = (size_t)g->threads[d]) * (size_t)g->grid[d];
    return result ? result
                  : opencl.clEnqueueNDRangeKernel(device->queue, k->entry, 3, NULL, all_threads,
                                                  block_threads, 0, NULL, NULL);
}

static kn_status opencl_launch(backend_device *device, const launch *work) {
    TRY(opencl_enter(device));
    if (work->routine) {
        opencl_guard_exit(device);
        return opencl_leave(device, work->routine->run(device, work));
    }
    if (work->blocks > INT32_MAX || work->threads > device->max_block_threads)
        return FAIL(KN_ERROR_VALUE, "launch: %lld blocks of %d threads, but the limits are %d and %d",
                    (long long)work->blocks, work->threads, INT32_MAX, device->max_block_threads);
    /* Not left to the driver: PoCL would accept the launch, then abort. */
    const uint64_t shared_bytes =
        work->kernel->shared_bytes + (work->geometry ? work->geometry->shared_bytes : 0);
    if (shared_bytes > device->max_shared_bytes)
        return FAIL(KN_ERROR_VALUE,
                    "launch: the kernel needs %llu bytes of shared memory, but the limit is %llu",
                    (unsigned long long)shared_bytes, (unsigned long long)device->max_shared_bytes);
    opencl_guard_exit(device);
    pthread_mutex_lock(&device->first_queue->launch_lock);
    const opencl_result result = work->geometry ? enqueue_declared(device, work) : enqueue(device, work);
    pthread_mutex_unlock(&device->first_queue->launch_lock);
    if (result) return opencl_leave(device, opencl_check("launching an OpenCL kernel", result));
    /* The kernel will run now, so only a wait can say that it has failed. */
    return opencl.clFlush(device->queue) ? opencl_check_wait(device, opencl.clFinish(device->queue)) : KN_OK;
}

static kn_status opencl_record(backend_device *device, backend_event **event) {
    TRY(opencl_enter(device));
    opencl_event marker = NULL;
    opencl_result result = opencl.clEnqueueMarkerWithWaitList(device->queue, 0, NULL, &marker);
    if (!result) result = opencl.clFlush(device->queue); /* polling alone would never submit it */
    if (!result) *event = (backend_event *)marker;
    else if (marker) opencl.clReleaseEvent(marker);
    return opencl_leave(device, opencl_check("recording an OpenCL event", result));
}

/* Gives a result, or a positive state if time ran out. */
static int32_t poll_event(opencl_event event, double seconds) {
    const double start = clock_seconds();
    for (;;) {
        int32_t state;
        const opencl_result result =
            opencl.clGetEventInfo(event, OPENCL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        if (result) return result;
        const double waited = clock_seconds() - start;
        if (state <= OPENCL_COMPLETE || !(waited < seconds)) return state;
        back_off(waited);
    }
}

static kn_status opencl_wait(backend_device *device, backend_event *event, double seconds) {
    TRY(opencl_enter(device));
    opencl_event marker = (opencl_event)event;
    opencl_result result;
    if (!marker) result = opencl_finish(device);
    else if (seconds == INFINITY) result = opencl.clWaitForEvents(1, &marker);
    else result = poll_event(marker, seconds);
    return result > 0 ? KN_ERROR_TIMEOUT : opencl_check_wait(device, result);
}

static void opencl_forget(backend_device *device, backend_event *event) {
    (void)device;
    if (opencl_is_usable()) opencl.clReleaseEvent((opencl_event)event);
}

static kn_status opencl_await(backend_device *device, backend_event *event) {
    TRY(opencl_enter(device));
    return opencl_leave(device,
                        opencl_check("ordering two queues",
                                     opencl.clEnqueueBarrierWithWaitList(
                                         device->queue, 1, &(opencl_event){(opencl_event)event}, NULL)));
}

static void *opencl_native_queue(backend_device *device) { return device->queue; }

const backend opencl_backend = {
    .kind = "opencl",
    .language = LANGUAGE_OPENCL,
    .count = opencl_count,
    .open = opencl_open,
    .allocate = opencl_allocate,
    .release = opencl_release,
    .upload = opencl_upload,
    .download = opencl_download,
    .compile = opencl_compile,
    .load = opencl_load,
    .unload = opencl_unload,
    .launch = opencl_launch,
    .record = opencl_record,
    .wait = opencl_wait,
    .forget = opencl_forget,
    .stamp = opencl_stamp,
    .read_stamp = opencl_read_stamp,
    .native_queue = opencl_native_queue,
    .open_queue = opencl_open_queue,
    .await = opencl_await,
    .start_copy = opencl_start_copy,
};
