/* Opens CUDA devices, and manages which context is current. */
#include "backends/cuda/device.h"

#include "backends/cuda/nvrtc.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

enum { OLDEST = 60, OLDEST_OF_CUDA_13 = 75 }; /* kernels add float16, and doubles atomically */

atomic_bool cuda_needs_toolkit_12;

static cuda_result make_current(backend_device *device, cuda_visit *visit) {
    *visit = (cuda_visit){.device = device};
    cuda_context current = NULL;
    const cuda_result result = cuda.cuCtxGetCurrent(&current);
    if (result || current == device->context) return result;
    /* A thread with no context would get this very one from the CUDA runtime, so it may stay. */
    if (!current && device->number == 0) return cuda.cuCtxSetCurrent(device->context);
    visit->pushed = true;
    return cuda.cuCtxPushCurrent_v2(device->context);
}

static kn_status to_status(backend_device *device, const char *action, cuda_result result) {
    if (!result) return KN_OK;
    if (result == CUDA_OUT_OF_MEMORY) return cuda_fail(KN_ERROR_MEMORY, action, result);
    if (result != CUDA_DEINITIALIZED && !cuda_is_sticky(result))
        return cuda_fail(KN_ERROR_DEVICE, action, result);
    device->fault = result;
    return cuda_fail(KN_ERROR_DEVICE_LOST, action, result);
}

kn_status cuda_enter(backend_device *device, cuda_visit *visit) {
    TRY(library_check_fork(&cuda_library, KN_ERROR_DEVICE_LOST));
    TRY(to_status(device, "earlier work on the GPU", device->fault));
    return to_status(device, "selecting the GPU", make_current(device, visit));
}

bool cuda_enter_quietly(backend_device *device, cuda_visit *visit) {
    return !library_is_inherited(&cuda_library) && !device->fault && !make_current(device, visit);
}

void cuda_leave_quietly(cuda_visit visit) {
    cuda_context popped;
    if (visit.pushed) cuda.cuCtxPopCurrent_v2(&popped);
}

kn_status cuda_leave(cuda_visit visit, const char *action, cuda_result result) {
    cuda_leave_quietly(visit);
    return to_status(visit.device, action, result);
}

kn_status cuda_count(int *count) {
    *count = 0;
    TRY(cuda_start());
    const cuda_result result = cuda.cuDeviceGetCount(count);
    if (result) return cuda_fail(KN_ERROR_UNAVAILABLE, "counting GPUs", result);
    return *count ? KN_OK : FAIL(KN_ERROR_UNAVAILABLE, "the CUDA driver sees no GPU");
}

/* Also makes sure that kernels can be built for the GPU, so that a device that opens is one that works. */
static kn_status describe(int gpu, device_facts *facts, int *architecture) {
    *facts = (device_facts){.has_float64 = true, .adds_atomically = true};
    char name[256] = "";
    int driver = 0, major = 0, minor = 0, shared_bytes = 0, most_shared_bytes = 0;
    cuda_result result = cuda.cuDriverGetVersion(&driver);
    if (!result) result = cuda.cuDeviceGetName(name, sizeof name, gpu);
    if (!result) result = cuda.cuDeviceTotalMem_v2(&facts->memory_bytes, gpu);
    if (!result) result = cuda.cuDeviceGetAttribute(&major, CUDA_ATTRIBUTE_CAPABILITY_MAJOR, gpu);
    if (!result) result = cuda.cuDeviceGetAttribute(&minor, CUDA_ATTRIBUTE_CAPABILITY_MINOR, gpu);
    if (!result) result = cuda.cuDeviceGetAttribute(&shared_bytes, CUDA_ATTRIBUTE_BLOCK_SHARED_BYTES, gpu);
    if (!result)
        result = cuda.cuDeviceGetAttribute(&most_shared_bytes, CUDA_ATTRIBUTE_MOST_SHARED_BYTES, gpu);
    int processors = 0;
    if (!result) result = cuda.cuDeviceGetAttribute(&processors, CUDA_ATTRIBUTE_MULTIPROCESSORS, gpu);
    facts->processors = processors;
    if (!result)
        result = cuda.cuDeviceGetAttribute(&facts->max_block_threads, CUDA_ATTRIBUTE_BLOCK_THREADS, gpu);
    if (result) return cuda_fail(KN_ERROR_UNAVAILABLE, "asking about the GPU", result);
    facts->max_shared_bytes = (size_t)shared_bytes;
    facts->max_user_shared_bytes = (size_t)most_shared_bytes;
    *architecture = 10 * major + minor;
    if (*architecture < OLDEST)
        return FAIL(KN_ERROR_UNAVAILABLE, "the GPU is sm_%d, and Kiln needs sm_%d (Pascal) or later",
                    *architecture, OLDEST);
    facts->has_tensor_cores = *architecture >= 80;
    facts->multiplies_float8 = *architecture >= 89;
    facts->overlaps_launches = major >= 9;
    facts->max_cluster_blocks = major >= 9 ? 8 : 0;

    nvrtc_version compiler;
    TRY(nvrtc_start(*architecture, driver, &compiler));
    /* Their tiles need more shared memory than NVRTC 12 lets a kernel declare. */
    facts->has_warp_groups = *architecture == 90 && compiler.major >= 13;
    const int driver_major = driver / 1000, driver_minor = driver % 1000 / 10;
    if (driver_major < 13 || *architecture < OLDEST_OF_CUDA_13) cuda_needs_toolkit_12 = true;

    snprintf(facts->description, sizeof facts->description,
             "%s, sm_%d, %d multiprocessors, %zu MiB; CUDA driver %d.%d, NVRTC %d.%d", name, *architecture,
             facts->processors, facts->memory_bytes >> 20, driver_major, driver_minor, compiler.major,
             compiler.minor);
    snprintf(facts->identity, sizeof facts->identity, "cuda sm_%d, NVRTC %d.%d, " NVRTC_NO_CONTRACTION,
             *architecture, compiler.major, compiler.minor);
    return KN_OK;
}

static kn_status create_queue(backend_device *device) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    void *pinned = NULL;
    cuda_result result =
        device->is_adopted ? 0 : cuda.cuStreamCreate(&device->stream, CUDA_STREAM_NON_BLOCKING);
    if (!result) {
        result = cuda.cuMemHostAlloc(&pinned, CUDA_UPLOAD_RING_BYTES + CUDA_SMALL_COPY_BYTES, 0);
        if (result && !device->is_adopted) cuda.cuStreamDestroy_v2(device->stream);
    }
    TRY(cuda_leave(visit, "creating a stream", result));
    device->upload_ring = pinned;
    device->download_area = device->upload_ring + CUDA_UPLOAD_RING_BYTES;
    pthread_mutex_init(&device->upload_lock, NULL);
    pthread_mutex_init(&device->download_lock, NULL);
    return KN_OK;
}

kn_status cuda_open_queue(backend_device *device, void *const *native, backend_device **sibling) {
    backend_device *opened = malloc(sizeof *opened);
    if (!opened) return FAIL_HOST_MEMORY();
    *opened = (backend_device){.number = device->number,
                               .architecture = device->architecture,
                               .max_block_threads = device->max_block_threads,
                               .max_shared_bytes = device->max_shared_bytes,
                               .context = device->context,
                               .stream = native ? *native : NULL,
                               .is_adopted = native != NULL};
    const kn_status status = create_queue(opened);
    if (status == KN_OK) *sibling = opened;
    else free(opened);
    return status;
}

void cuda_close_queue(backend_device *sibling) {
    cuda_visit visit;
    if (cuda_enter_quietly(sibling, &visit)) {
        if (!sibling->is_adopted) cuda.cuStreamDestroy_v2(sibling->stream);
        cuda.cuMemFreeHost(sibling->upload_ring);
        cuda_leave_quietly(visit);
    }
    free(sibling);
}

static kn_status create_first_queue(backend_device *device) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    const cuda_result result = cuda.cuStreamCreate(&device->side_stream, CUDA_STREAM_NON_BLOCKING);
    const kn_status status = result ? KN_OK : create_queue(device);
    if (status != KN_OK) cuda.cuStreamDestroy_v2(device->side_stream);
    TRY(cuda_leave(visit, "creating a stream", result));
    return status;
}

static kn_status attach(backend_device *device, int gpu) {
    const cuda_result result = cuda.cuDevicePrimaryCtxRetain(&device->context, gpu);
    TRY(to_status(device, "creating a CUDA context", result));
    const kn_status status = create_first_queue(device);
    if (status != KN_OK) cuda.cuDevicePrimaryCtxRelease_v2(gpu);
    return status;
}

kn_status cuda_open(int number, backend_device **device, device_facts *facts) {
    int count, gpu, architecture = 0;
    TRY(cuda_count(&count));
    if (number < 0 || number >= count)
        return FAIL(KN_ERROR_UNAVAILABLE, "there is no cuda:%d; the last GPU is cuda:%d", number, count - 1);
    const cuda_result result = cuda.cuDeviceGet(&gpu, number);
    if (result) return cuda_fail(KN_ERROR_UNAVAILABLE, "finding the GPU", result);
    TRY(describe(gpu, facts, &architecture));

    backend_device *opened = calloc(1, sizeof *opened);
    if (!opened) return FAIL_HOST_MEMORY();
    opened->number = number;
    opened->architecture = architecture;
    opened->max_block_threads = facts->max_block_threads;
    opened->max_shared_bytes = facts->max_user_shared_bytes;
    const kn_status status = attach(opened, gpu);
    if (status == KN_OK) *device = opened;
    else free(opened);
    return status;
}
