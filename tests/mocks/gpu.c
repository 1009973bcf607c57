/* Stand-ins for the CUDA driver and toolkit. */
#include "mocks/gpu.h"

#include "backends/cuda/driver.h"
#include "backends/opencl/loader.h"
#include "base/util.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct mock_gpu mock_gpu = {.architecture = 90, .driver = 13000};

enum { HEADER_BYTES = 256 };

/* Mapped, so that a leak checker does not see what a lost GPU holds. */
static int allocate(void **memory, size_t size) {
    size_t *header =
        mmap(NULL, HEADER_BYTES + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (header == MAP_FAILED) return CUDA_OUT_OF_MEMORY;
    *header = HEADER_BYTES + size, *memory = (char *)header + HEADER_BYTES;
    return mock_gpu.fault;
}

static int release(void *memory) {
    size_t *header = (void *)((char *)memory - HEADER_BYTES);
    return munmap(header, *header);
}

struct cuda_stream_handle {
    atomic_bool has_stalled_work;
};

struct cuda_event_handle {
    bool follows_stalled_work;
    double seconds;
};

static int do_nothing(void) { return mock_gpu.fault; }
static int count_gpus(int *count) { return *count = mock_gpu.old_gpus + 1, 0; }
static int give_driver(int *version) { return *version = mock_gpu.driver, 0; }
static int give_memory(size_t *size) { return *size = 1 << 30, 0; }
static int give_gpu(int *gpu, int number) { return *gpu = number, 0; }
static int give_handle(void **handle) { return *handle = &mock_gpu, mock_gpu.fault; }
static int give_limit(int *value, int which) {
    return *value = which == CUDA_FUNCTION_MAX_THREADS ? 1024 : 0, 0;
}
static int give_words(int result, const char **words) {
    return *words = result == CUDA_OUT_OF_MEMORY ? "out of memory" : result ? "mock fault" : "", 0;
}
static int create_stream(cuda_stream *stream) { return allocate((void **)stream, sizeof **stream); }

static int give_attribute(int *value, int which, int gpu) {
    const int architecture = gpu < mock_gpu.old_gpus ? 35 : mock_gpu.architecture;
    *value = which == CUDA_ATTRIBUTE_CAPABILITY_MAJOR   ? architecture / 10
             : which == CUDA_ATTRIBUTE_CAPABILITY_MINOR ? architecture % 10
             : which == CUDA_ATTRIBUTE_MULTIPROCESSORS  ? 4
             : which == CUDA_ATTRIBUTE_BLOCK_THREADS    ? 1024
                                                        : 48 << 10;
    return 0;
}

static int copy(void *to, const void *from, size_t size) { return memcpy(to, from, size), mock_gpu.fault; }

static int launch(const cuda_launch_settings *settings) {
    settings->stream->has_stalled_work = mock_gpu.is_stalled;
    return mock_gpu.fault;
}

static int progress(bool is_held) {
    return mock_gpu.fault ? mock_gpu.fault : is_held && mock_gpu.is_stalled ? CUDA_NOT_READY : 0;
}

static int await_progress(bool is_held) {
    while (progress(is_held) == CUDA_NOT_READY) usleep(100);
    return mock_gpu.fault;
}

static int query_stream(cuda_stream stream) { return progress(stream->has_stalled_work); }
static int await_stream(cuda_stream stream) { return await_progress(stream->has_stalled_work); }
static int query_event(cuda_event event) { return progress(event->follows_stalled_work); }
static int await_event(cuda_event event) { return await_progress(event->follows_stalled_work); }
static int create_event(cuda_event *event) {
    mock_gpu.live_events++;
    return allocate((void **)event, sizeof **event);
}
static int destroy_event(cuda_event event) {
    mock_gpu.live_events--;
    return release(event);
}

static int record_event(cuda_event event, cuda_stream stream) {
    *event = (struct cuda_event_handle){stream && stream->has_stalled_work, clock_seconds()};
    return mock_gpu.fault;
}

static int give_distance(float *milliseconds, cuda_event from, cuda_event to) {
    return *milliseconds = (float)(1e3 * (to->seconds - from->seconds)), mock_gpu.fault;
}

typedef struct mock_file {
    struct link_map map;
    int version[3];
} mock_file;
static mock_file files[64];
static atomic_int file_count;
/* Kiln asks for a version just after it looks a function up. */
static _Atomic(const mock_file *) consulted;

static int give_nvrtc_version(int *major, int *minor) {
    return *major = consulted->version[0], *minor = consulted->version[1], 0;
}
static int give_property(int which, int *value) { return *value = consulted->version[which], 0; }

static const int architectures[2][5] = {{60, 80, 90, 100, 101}, {75, 80, 90, 100, 120}};
static int count_architectures(int *count) { return *count = LENGTH(*architectures), 0; }
static int list_architectures(int *known) {
    return memcpy(known, architectures[consulted->version[0] - 12], sizeof *architectures), 0;
}

static int note_flags(void *program, int count, const char *const *flags) {
    (void)program;
    for (int i = 0, at = 0; mock_gpu.installed && i < count && at < LENGTH(mock_gpu.flags); i++)
        at += snprintf(mock_gpu.flags + at, sizeof mock_gpu.flags - (size_t)at, "%s ", flags[i]);
    return mock_gpu.fault;
}

static int give_code_size(void *program, size_t *size) { return (void)program, *size = 1, 0; }
static int give_code(void *program, char *code) { return (void)program, *code = 0; }

static opencl_functions real_opencl;
static int finish_opencl(opencl_queue queue) {
    return mock_gpu.opencl_fault ? mock_gpu.opencl_fault : real_opencl.clFinish(queue);
}

/* Cuts the environment's lists in place, as Khronos's loader does. */
static int list_platforms(uint32_t room, opencl_platform *platforms, uint32_t *count) {
    const int result = real_opencl.clGetPlatformIDs(room, platforms, count);
    for (char *rest = getenv("OCL_ICD_FILENAMES"); rest;) strsep(&rest, ":");
    for (char *rest = getenv("OPENCL_LAYERS"); rest;) strsep(&rest, ":");
    return result;
}

static const struct {
    const char *name;
    void *function;
} functions[] = {{"cuDeviceGetCount", count_gpus},
                 {"cuDeviceGet", give_gpu},
                 {"cuDriverGetVersion", give_driver},
                 {"cuDeviceTotalMem_v2", give_memory},
                 {"cuDeviceGetAttribute", give_attribute},
                 {"cuGetErrorName", give_words},
                 {"cuGetErrorString", give_words},
                 {"cuMemAlloc_v2", allocate},
                 {"cuMemHostAlloc", allocate},
                 {"cuMemFree_v2", release},
                 {"cuMemFreeHost", release},
                 {"cuModuleLoadDataEx", give_handle},
                 {"cuFuncGetAttribute", give_limit},
                 {"cuGraphCreate", give_handle},
                 {"cuGraphInstantiateWithFlags", give_handle},
                 {"cuMemcpyHtoDAsync_v2", copy},
                 {"cuMemcpyDtoHAsync_v2", copy},
                 {"cuLaunchKernelEx", launch},
                 {"cuStreamCreate", create_stream},
                 {"cuStreamQuery", query_stream},
                 {"cuStreamSynchronize", await_stream},
                 {"cuEventCreate", create_event},
                 {"cuEventRecord", record_event},
                 {"cuEventQuery", query_event},
                 {"cuEventSynchronize", await_event},
                 {"cuEventDestroy_v2", destroy_event},
                 {"cuEventElapsedTime", give_distance},
                 {"nvrtcVersion", give_nvrtc_version},
                 {"nvrtcGetNumSupportedArchs", count_architectures},
                 {"nvrtcGetSupportedArchs", list_architectures},
                 {"nvrtcCompileProgram", note_flags},
                 {"nvrtcGetCUBINSize", give_code_size},
                 {"nvrtcGetCUBIN", give_code}};

#define WRAP(name) __typeof__(name) real_##name __asm__("__real_" #name), mock_##name __asm__("__wrap_" #name)
WRAP(dlopen);
WRAP(dlsym);
WRAP(dlinfo);
WRAP(dlclose);
WRAP(access);

static bool is_mock(const void *handle) { return (uintptr_t)handle - (uintptr_t)files < sizeof files; }

static void *open_mock(const char *path, const char *version) {
    static char paths[LENGTH(files)][128];
    const int number = file_count++ % LENGTH(files);
    char *minor = NULL;
    const int major = (int)strtol(version, &minor, 10);
    snprintf(paths[number], sizeof *paths, "%s", path);
    files[number] = (mock_file){{.l_name = paths[number]}, {major, (int)strtol(minor + 1, NULL, 10)}};
    return &files[number];
}

/* Where a list of files has the name, as a whole path or also as the end of one. */
static const char *find_file(const char *list, const char *name, bool by_soname) {
    for (const char *at = list; at && (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == ' ' || (by_soname && at[-1] == '/')) && at[strlen(name)] == '=')
            return at;
    return NULL;
}

static void remove_parents(const char *path, char plain[static 256]) {
    snprintf(plain, 256, "%s", path);
    for (char *dots; (dots = strstr(plain, "/../"));) {
        *dots = '\0';
        char *parent = strrchr(plain, '/');
        memmove(parent ? parent : plain, dots + 3, strlen(dots + 3) + 1);
    }
}

static void *open_installed(const char *given, int flags) {
    char path[256];
    remove_parents(given, path);
    const bool is_loaded_only = flags & RTLD_NOLOAD;
    const char *list = is_loaded_only ? mock_gpu.loaded : mock_gpu.installed,
               *at = find_file(list, path, is_loaded_only);
    if (!at) return real_dlopen("/absent", flags);
    while (at > list && at[-1] != ' ') at--;
    const int length = (int)strcspn(at, "=");
    snprintf(path, sizeof path, "%.*s", length, at);
    const size_t used = strlen(mock_gpu.opened);
    if (!is_loaded_only) snprintf(mock_gpu.opened + used, sizeof mock_gpu.opened - used, "%s ", path);
    return open_mock(path, at + length + 1);
}

void *mock_dlopen(const char *path, int flags) {
    if (mock_gpu.is_off) return real_dlopen(path, flags);
    if (mock_gpu.missing && strstr(path, mock_gpu.missing)) return real_dlopen("/absent", flags);
    if (strstr(path, "libcuda.")) return open_mock(path, "1.0");
    const bool is_nvrtc = strstr(path, "libnvrtc");
    if (mock_gpu.installed && (strstr(path, "libnv") || strstr(path, "libcu") || strstr(path, "libnccl")))
        return open_installed(path, flags);
    return is_nvrtc && !mock_gpu.has_real_nvrtc ? open_mock(path, "13.0") : real_dlopen(path, flags);
}

int mock_dlinfo(void *handle, int request, void *answer) {
    if (!is_mock(handle)) return real_dlinfo(handle, request, answer);
    return *(struct link_map **)answer = &((mock_file *)handle)->map, 0;
}

int mock_dlclose(void *handle) { return is_mock(handle) ? 0 : real_dlclose(handle); }

int mock_access(const char *path, int mode) {
    if (mock_gpu.installed && strstr(path, "libcu"))
        return find_file(mock_gpu.installed, path, false) ? 0 : -1;
    if (mock_gpu.is_off || strcmp(path, "/dev/nvidiactl") != 0) return real_access(path, mode);
    return mock_gpu.has_device_file ? 0 : -1;
}

void *mock_dlsym(void *handle, const char *name) {
    if (strcmp(name, "clFinish") == 0) return real_opencl.clFinish = real_dlsym(handle, name), finish_opencl;
    if (strcmp(name, "clGetPlatformIDs") == 0)
        return real_opencl.clGetPlatformIDs = real_dlsym(handle, name), list_platforms;
    if (!is_mock(handle)) return real_dlsym(handle, name);
    consulted = handle;
    if (strstr(name, "GetProperty")) return give_property;
    for (int i = 0; i < LENGTH(functions); i++)
        if (strcmp(name, functions[i].name) == 0) return functions[i].function;
    return do_nothing;
}
