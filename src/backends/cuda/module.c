/* Builds, loads and launches CUDA kernels. */
#include "backends/cuda/module.h"

#include "backends/cuda/nvrtc.h"
#include "base/dtype.h"
#include "base/error.h"
#include "base/util.h"

#include <stdlib.h>

_Static_assert(sizeof(void *) == sizeof(cuda_address), "a buffer's `data` is read as a device address");

struct backend_kernel {
    cuda_module module;
    cuda_function function;
    /* Of a user's kernel: */
    int parameter_count, max_threads, static_shared_bytes;
    uint32_t arrays; /* a bit for each parameter that is one */
};

/* The driver knows only how large each parameter is. */
static kn_status match_signature(const kernel_signature *declared, cuda_function function) {
    if (!declared->is_native || library_load(&cuda_newer_library) != KN_OK) return KN_OK;
    size_t offset = 0, size = 0;
    int count = 0;
    while (!cuda.cuFuncGetParamInfo(function, (size_t)count, &offset, &size)) count++;
    if (count != declared->count)
        return FAIL(KN_ERROR_TYPE, "%d parameters are declared, but the kernel takes %d", declared->count,
                    count);
    for (int i = 0; i < count; i++) {
        const kernel_parameter *p = &declared->parameters[i];
        cuda.cuFuncGetParamInfo(function, (size_t)i, &offset, &size);
        if (size != (p->is_array ? sizeof(cuda_address) : (size_t)dtype_bytes(p->dtype)))
            return FAIL(KN_ERROR_TYPE,
                        "parameter %s is declared as %s %s, but the kernel takes %zu bytes there", p->name,
                        p->is_array ? "an array of" : "a value of", kn_dtype_name(p->dtype), size);
    }
    return KN_OK;
}

static cuda_result describe(const backend_device *device, const kernel_signature *declared,
                            backend_kernel *k) {
    k->parameter_count = declared->count;
    for (int i = 0; i < declared->count; i++) k->arrays |= (uint32_t)declared->parameters[i].is_array << i;
    cuda_result result = cuda.cuFuncGetAttribute(&k->max_threads, CUDA_FUNCTION_MAX_THREADS, k->function);
    if (!result)
        result = cuda.cuFuncGetAttribute(&k->static_shared_bytes, CUDA_FUNCTION_STATIC_SHARED, k->function);
    return result ? result
                  : cuda.cuFuncSetAttribute(k->function, CUDA_FUNCTION_MAX_DYNAMIC_SHARED,
                                            (int)device->max_shared_bytes - k->static_shared_bytes);
}

static kn_status load_module(backend_device *device, const kernel_signature *declared, bytes image,
                             backend_kernel *k) {
    char log[ERROR_MESSAGE_BYTES] = "";
    cuda_jit_option options[] = {CUDA_JIT_ERROR_LOG, CUDA_JIT_ERROR_LOG_BYTES};
    void *values[] = {log, (void *)sizeof log}; // NOLINT(performance-no-int-to-ptr)
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    cuda_result result = cuda.cuModuleLoadDataEx(&k->module, image.data, LENGTH(options), options, values);
    if (!result)
        result = cuda.cuModuleGetFunction(&k->function, k->module, declared ? declared->entry : KERNEL_ENTRY);
    if (!result && declared) result = describe(device, declared, k);
    const kn_status matched = !result && declared ? match_signature(declared, k->function) : KN_OK;
    const kn_status status = cuda_leave(visit, "loading a kernel", result);
    if (!declared || status != KN_ERROR_DEVICE) return status == KN_OK ? matched : status;
    if (result == CUDA_NOT_FOUND)
        return FAIL(KN_ERROR_COMPILE,
                    "the code has no kernel of that name; in CUDA C, declare it extern \"C\"");
    return FAIL(KN_ERROR_COMPILE, "%s\n%s", kn_last_error(), log);
}

kn_status cuda_load(backend_device *device, const kernel_signature *declared, bytes binary,
                    backend_kernel **kernel) {
    backend_kernel *loaded = calloc(1, sizeof *loaded);
    if (!loaded) return FAIL_HOST_MEMORY();
    const kn_status status = load_module(device, declared, binary, loaded);
    if (status == KN_OK) *kernel = loaded;
    else cuda_unload(device, loaded);
    return status;
}

kn_status cuda_compile(backend_device *device, const kernel_signature *declared, bytes source,
                       backend_kernel **kernel, bytes *binary) {
    *binary = (bytes){0};
    /* NVRTC calls into the driver too, so a forked or exiting process is turned away before it runs. */
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    cuda_leave_quietly(visit);

    bytes cubin;
    TRY((declared ? nvrtc_compile_for_user : nvrtc_compile)(source.data, device->architecture, &cubin));
    const kn_status status = cuda_load(device, declared, cubin, kernel);
    if (status == KN_OK) *binary = cubin;
    else free(cubin.data);
    return status;
}

void cuda_unload(backend_device *device, backend_kernel *kernel) {
    cuda_visit visit;
    if (kernel->module && cuda_enter_quietly(device, &visit)) {
        cuda.cuModuleUnload(kernel->module);
        cuda_leave_quietly(visit);
    }
    free(kernel);
}

static kn_status run_routine(backend_device *device, const launch *work) {
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    const kn_status status = work->routine->run(device, work);
    /* A library reports a dead context in words of its own, so the driver is asked. */
    const cuda_result state = status == KN_OK ? 0 : cuda.cuStreamQuery(device->stream);
    TRY(cuda_leave(visit, "earlier work on the GPU", cuda_is_sticky(state) ? state : 0));
    return status;
}

static kn_status list_declared(const backend_device *device, const launch *work, void **arguments) {
    const backend_kernel *k = work->kernel;
    const launch_geometry *g = work->geometry;
    const size_t shared_bytes = (size_t)k->static_shared_bytes + g->shared_bytes;
    if (shared_bytes > device->max_shared_bytes)
        return FAIL(KN_ERROR_VALUE,
                    "launch: the kernel needs %zu bytes of shared memory, but the limit is %zu", shared_bytes,
                    device->max_shared_bytes);
    if (g->threads[0] * g->threads[1] * g->threads[2] > k->max_threads)
        return FAIL(KN_ERROR_VALUE, "launch: the kernel's registers allow at most %d threads in a block",
                    k->max_threads);
    for (int i = 0, buffer = 0, word = 0; i < k->parameter_count; i++)
        arguments[i] =
            k->arrays >> i & 1 ? (void *)&work->buffers[buffer++].data : (void *)&work->words[word++];
    return KN_OK;
}

static kn_status list_own(const backend_device *device, const launch *work, void **arguments) {
    if (work->blocks > INT32_MAX || work->threads > device->max_block_threads)
        return FAIL(KN_ERROR_VALUE, "launch: %lld blocks of %d threads, but the limits are %d and %d",
                    (long long)work->blocks, work->threads, INT32_MAX, device->max_block_threads);
    for (int i = 0; i < work->buffer_count; i++) arguments[i] = (void *)&work->buffers[i].data;
    arguments[work->buffer_count] = (void *)work->words; /* read only if the kernel declares the struct */
    return KN_OK;
}

kn_status cuda_describe_launch(const backend_device *device, const launch *work, cuda_call *call) {
    const launch_geometry own = {.grid = {work->blocks, 1, 1}, .threads = {work->threads, 1, 1}},
                          *g = work->geometry ? work->geometry : &own;
    cuda_kernel_parameters *p = &call->parameters;
    *p = (cuda_kernel_parameters){.function = work->kernel->function,
                                  .shared_bytes = (unsigned)g->shared_bytes,
                                  .arguments = call->arguments};
    for (int d = 0; d < 3; d++) p->grid[d] = (unsigned)g->grid[d], p->block[d] = (unsigned)g->threads[d];
    return (work->geometry ? list_declared : list_own)(device, work, call->arguments);
}

/* The driver bounds the queue itself: a launch blocks while the stream is full. */
kn_status cuda_launch(backend_device *device, const launch *work) {
    if (work->routine) return run_routine(device, work);
    cuda_call call;
    TRY(cuda_describe_launch(device, work, &call));
    const cuda_kernel_parameters *p = &call.parameters;
    cuda_launch_attribute overlap = {CUDA_LAUNCH_MAY_OVERLAP, {1}};
    const cuda_launch_settings settings = {.grid = {p->grid[0], p->grid[1], p->grid[2]},
                                           .block = {p->block[0], p->block[1], p->block[2]},
                                           .shared_bytes = p->shared_bytes,
                                           .stream = device->stream,
                                           .attributes = &overlap,
                                           .attribute_count =
                                               work->may_overlap && device->architecture >= 90};
    cuda_visit visit;
    TRY(cuda_enter(device, &visit));
    return cuda_leave(visit, "launching a kernel",
                      cuda.cuLaunchKernelEx(&settings, p->function, p->arguments, NULL));
}
