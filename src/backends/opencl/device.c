/* Finds and opens OpenCL devices, and notes when one is lost. */
#include "backends/opencl/device.h"

#include "base/error.h"
#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64, ANSWER_BYTES = 1024, TILED_THREADS = 256 };

typedef struct device_list {
    int count;
    opencl_platform platforms[MAX_DEVICES];
    opencl_device ids[MAX_DEVICES];
} device_list;

/* Mesa 22's clFinish waits only if something has been queued since the last flush. */
opencl_result opencl_finish(const backend_device *device) {
    if (device->is_mesa_22) {
        opencl_event marker;
        const opencl_result result = opencl.clEnqueueMarkerWithWaitList(device->queue, 0, NULL, &marker);
        if (result) return result;
        opencl.clReleaseEvent(marker);
    }
    return opencl.clFinish(device->queue);
}

kn_status opencl_enter(const backend_device *device) {
    TRY(opencl_check_usable(KN_ERROR_DEVICE_LOST));
    return opencl_check_wait(device, device->first_queue->fault);
}

kn_status opencl_check_wait(const backend_device *device, opencl_result result) {
    const kn_status status = opencl_check("work on the OpenCL device", result);
    if (status != KN_ERROR_DEVICE) return status;
    device->first_queue->fault = result;
    return FAIL(KN_ERROR_DEVICE_LOST, "%s; the device is lost to this process", kn_last_error());
}

kn_status opencl_leave(const backend_device *device, kn_status status) {
    if (status == KN_ERROR_DEVICE) TRY(opencl_check_wait(device, opencl.clFinish(device->queue)));
    return status;
}

static kn_status list_devices(device_list *list) {
    opencl_platform platforms[MAX_PLATFORMS];
    uint32_t platform_count = 0;
    opencl_result result = opencl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    if (result) platform_count = 0;
    const uint64_t types[] = {OPENCL_DEVICE_TYPE_GPU, OPENCL_DEVICE_TYPE_ACCELERATOR, OPENCL_DEVICE_TYPE_CPU};
    list->count = 0;
    for (int t = 0; t < LENGTH(types); t++) {
        for (int p = 0; p < min_i64(platform_count, MAX_PLATFORMS) && list->count < MAX_DEVICES; p++) {
            uint32_t room = (uint32_t)(MAX_DEVICES - list->count), found = 0;
            if (result != OPENCL_OUT_OF_HOST_MEMORY)
                result = opencl.clGetDeviceIDs(platforms[p], types[t], room, list->ids + list->count, &found);
            for (int d = 0; !result && d < min_i64(found, room); d++)
                list->platforms[list->count++] = platforms[p];
        }
    }
    /* Other failures mean that there is none, but passing over a device would renumber the rest. */
    if (result == OPENCL_OUT_OF_HOST_MEMORY) return opencl_check("listing OpenCL devices", result);
    if (list->count) return KN_OK;
    return FAIL(
        KN_ERROR_UNAVAILABLE,
        "the OpenCL loader finds no device: install the vendor's driver, or PoCL (Debian: pocl-opencl-icd)");
}

kn_status opencl_count(int *count) {
    *count = 0;
    TRY(opencl_begin_start());
    device_list list;
    TRY(opencl_end_start(list_devices(&list)));
    *count = list.count;
    return KN_OK;
}

static kn_status describe(backend_device *device, opencl_platform platform, device_facts *facts) {
    char family[ANSWER_BYTES], name[ANSWER_BYTES], version[ANSWER_BYTES], driver[ANSWER_BYTES];
    char extensions[16384] = "";
    uint32_t processors;
    size_t block_threads;
    uint64_t memory_bytes, float32_features, float64_features;
    const struct {
        uint32_t question;
        size_t room;
        void *answer;
    } queries[] = {
        {OPENCL_DEVICE_NAME, sizeof name, name},
        {OPENCL_DEVICE_VERSION, sizeof version, version},
        {OPENCL_DEVICE_EXTENSIONS, sizeof extensions, extensions},
        {OPENCL_DRIVER_VERSION, sizeof driver, driver},
        {OPENCL_DEVICE_MAX_COMPUTE_UNITS, sizeof processors, &processors},
        {OPENCL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof block_threads, &block_threads},
        {OPENCL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory_bytes, &memory_bytes},
        {OPENCL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof device->max_buffer_bytes, &device->max_buffer_bytes},
        {OPENCL_DEVICE_LOCAL_MEM_SIZE, sizeof device->max_shared_bytes, &device->max_shared_bytes},
        {OPENCL_DEVICE_SINGLE_FP_CONFIG, sizeof float32_features, &float32_features},
        {OPENCL_DEVICE_DOUBLE_FP_CONFIG, sizeof float64_features, &float64_features},
    };
    opencl_result result =
        opencl.clGetPlatformInfo(platform, OPENCL_PLATFORM_NAME, sizeof family, family, NULL);
    for (int i = 0; i < LENGTH(queries) && !result; i++)
        result =
            opencl.clGetDeviceInfo(device->id, queries[i].question, queries[i].room, queries[i].answer, NULL);
    if (result) return opencl_check("asking about an OpenCL device", result);

    /* Mesa miscopies structs in unrolled loops, and a tile's 16-bit elements are structs. */
    const bool is_mesa = !strcmp(family, "rusticl");
    device->max_block_threads = (int)block_threads;
    /* Asking for exact division fails the build on a device that lacks it. */
    snprintf(device->build_flags, sizeof device->build_flags, "%s%s",
             float32_features & OPENCL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                 ? "-cl-fp32-correctly-rounded-divide-sqrt"
                 : "",
             is_mesa ? " -DKN_ON_MESA" : "");
    device->is_pocl = !strcmp(family, "Portable Computing Language");
    /* PoCL 7 would repeat a load after a barrier rather than keep its value, and has no flag to stop that. */
    if (device->is_pocl && strtol(driver, NULL, 10) >= 7) setenv("POCL_PREGION_VALUE_REMAT", "0", false);
    /* PoCL generates code a second time to hand out a binary, and has a cache of its own. */
    device->keeps_binaries = !device->is_pocl;
    device->is_mesa_22 = is_mesa && !strncmp(driver, "22.", 3);
    /* Mesa 22 puts as much padding before a kernel's shared memory. A GPU must find room for that too, but
     * llvmpipe takes what it needs from the heap. */
    device->counts_shared_twice = device->is_mesa_22 && strstr(name, "llvmpipe");

    *facts = (device_facts){.memory_bytes = memory_bytes,
                            .processors = (int)processors,
                            .max_block_threads = device->max_block_threads,
                            .max_shared_bytes = device->max_shared_bytes,
                            .max_user_shared_bytes = device->max_shared_bytes,
                            .shuns_tiles = is_mesa || block_threads < TILED_THREADS,
                            .has_float64 = float64_features != 0,
                            .adds_atomically = float32_features & OPENCL_FP_DENORM &&
                                               strstr(extensions, "cl_khr_int64_base_atomics")};
    snprintf(facts->description, sizeof facts->description,
             "%.160s, %u compute units, %zu MiB; %.100s, driver %.100s", name, processors,
             facts->memory_bytes >> 20, family, driver);
    snprintf(facts->identity, sizeof facts->identity, "opencl %.160s, %.160s, driver %.100s, %.60s", name,
             version, driver, device->build_flags);
    return KN_OK;
}

static kn_status create_queue(backend_device *device) {
    opencl_result result;
    device->queue = opencl.clCreateCommandQueue(device->context, device->id, 0, &result);
    TRY(opencl_check("creating an OpenCL queue", result));
    device->launches = 0, device->checkpoint = NULL;
    opencl_drain_at_exit(device);
    return KN_OK;
}

kn_status opencl_open_queue(backend_device *device, void *const *native, backend_device **sibling) {
    (void)native;
    TRY(opencl_begin_start());
    backend_device *opened = malloc(sizeof *opened);
    const kn_status status =
        opened ? create_queue(memcpy(opened, device, sizeof *opened)) : FAIL_HOST_MEMORY();
    if (status == KN_OK) *sibling = opened;
    else free(opened);
    return opencl_end_start(status);
}

static kn_status attach(backend_device *device, int number, device_facts *facts) {
    device_list list;
    TRY(list_devices(&list));
    if (number < 0 || number >= list.count)
        return FAIL(KN_ERROR_UNAVAILABLE, "there is no opencl:%d; the last device is opencl:%d", number,
                    list.count - 1);
    device->id = list.ids[number];
    device->first_queue = device;
    pthread_mutex_init(&device->launch_lock, NULL);
    TRY(describe(device, list.platforms[number], facts));

    opencl_result result;
    const intptr_t properties[] = {OPENCL_CONTEXT_PLATFORM, (intptr_t)list.platforms[number], 0};
    device->context = opencl.clCreateContext(properties, 1, &device->id, NULL, NULL, &result);
    TRY(opencl_check("creating an OpenCL context", result));
    const kn_status status = create_queue(device);
    if (status != KN_OK) opencl.clReleaseContext(device->context);
    return status;
}

kn_status opencl_open(int number, backend_device **device, device_facts *facts) {
    TRY(opencl_begin_start());
    backend_device *opened = calloc(1, sizeof *opened);
    const kn_status status = opened ? attach(opened, number, facts) : FAIL_HOST_MEMORY();
    if (status == KN_OK) *device = opened;
    else free(opened);
    return opencl_end_start(status);
}
