/* The part of the CUDA driver API that Kiln uses, declared here so that building needs no toolkit.
 * tests/internal/check_cuda_api.c compares it with the real header. */
#ifndef KILN_BACKENDS_CUDA_DRIVER_H
#define KILN_BACKENDS_CUDA_DRIVER_H

#include "base/library.h"

typedef int cuda_result;
typedef int cuda_attribute, cuda_function_attribute, cuda_jit_option;
typedef unsigned long long cuda_address;
typedef struct cuda_context_handle *cuda_context;
typedef struct cuda_stream_handle *cuda_stream;
typedef struct cuda_event_handle *cuda_event;
typedef struct cuda_module_handle *cuda_module;
typedef struct cuda_function_handle *cuda_function;

typedef struct cuda_uuid {
    char bytes[16];
} cuda_uuid;

typedef struct cuda_graph_handle *cuda_graph;
typedef struct cuda_node_handle *cuda_node;
typedef struct cuda_executable_handle *cuda_executable;

typedef struct cuda_kernel_parameters {
    cuda_function function;
    unsigned grid[3], block[3], shared_bytes;
    void **arguments, **packed;
    void *kernel_in_place_of_function, *its_context;
} cuda_kernel_parameters;

typedef struct cuda_edge {
    unsigned char from_port, to_port, type, reserved[5];
} cuda_edge;
enum { CUDA_PORT_OF_OVERLAP = 1, CUDA_EDGE_MAY_OVERLAP = 1 };

typedef struct cuda_launch_attribute {
    int id;
    _Alignas(8) int value[16];
} cuda_launch_attribute;
enum { CUDA_LAUNCH_MAY_OVERLAP = 6 };

typedef struct cuda_launch_settings {
    unsigned grid[3], block[3], shared_bytes;
    cuda_stream stream;
    cuda_launch_attribute *attributes;
    unsigned attribute_count;
} cuda_launch_settings;

/* Results; 0 is success. */
enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NOT_INITIALIZED = 3,
    CUDA_DEINITIALIZED = 4,
    CUDA_STUB_LIBRARY = 34,
    CUDA_NO_DEVICE = 100,
    CUDA_NOT_FOUND = 500,
    CUDA_NOT_READY = 600
};

/* Results after which the context fails every call. */
#define CUDA_STICKY_RESULTS(X)               \
    X(CUDA_ERROR_ECC_UNCORRECTABLE, 214)     \
    X(CUDA_ERROR_CONTAINED, 226)             \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)       \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)        \
    X(CUDA_ERROR_ASSERT, 710)                \
    X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714)  \
    X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715)   \
    X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)    \
    X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717) \
    X(CUDA_ERROR_INVALID_PC, 718)            \
    X(CUDA_ERROR_LAUNCH_FAILED, 719)         \
    X(CUDA_ERROR_TENSOR_MEMORY_LEAK, 721)    \
    X(CUDA_ERROR_MPS_CLIENT_TERMINATED, 810) \
    X(CUDA_ERROR_EXTERNAL_DEVICE, 911)

enum {
    CUDA_ATTRIBUTE_BLOCK_THREADS = 1,
    CUDA_ATTRIBUTE_BLOCK_SHARED_BYTES = 8,
    CUDA_ATTRIBUTE_MULTIPROCESSORS = 16,
    CUDA_ATTRIBUTE_CAPABILITY_MAJOR = 75,
    CUDA_ATTRIBUTE_CAPABILITY_MINOR = 76,
    CUDA_ATTRIBUTE_MOST_SHARED_BYTES = 97
};

enum { CUDA_FUNCTION_MAX_THREADS = 0, CUDA_FUNCTION_STATIC_SHARED = 1, CUDA_FUNCTION_MAX_DYNAMIC_SHARED = 8 };
enum { CUDA_JIT_ERROR_LOG = 5, CUDA_JIT_ERROR_LOG_BYTES = 6 };

enum { CUDA_STREAM_NON_BLOCKING = 1, CUDA_EVENT_UNTIMED = 2 };

/* By exported name: where one has a suffix, the bare name is an older ABI. */
// clang-format off
#define CUDA_FUNCTIONS(X) \
    X(cuInit, (unsigned flags)) \
    X(cuDriverGetVersion, (int *version)) \
    X(cuGetErrorName, (cuda_result, const char **name)) \
    X(cuGetErrorString, (cuda_result, const char **meaning)) \
    X(cuDeviceGetCount, (int *count)) \
    X(cuDeviceGet, (int *gpu, int number)) \
    X(cuDeviceGetName, (char *name, int room, int gpu)) \
    X(cuDeviceGetUuid_v2, (cuda_uuid *, int gpu)) \
    X(cuDeviceGetAttribute, (int *value, cuda_attribute, int gpu)) \
    X(cuDeviceTotalMem_v2, (size_t *size, int gpu)) \
    X(cuDevicePrimaryCtxRetain, (cuda_context *, int gpu)) \
    X(cuDevicePrimaryCtxRelease_v2, (int gpu)) \
    X(cuCtxGetCurrent, (cuda_context *)) \
    X(cuCtxSetCurrent, (cuda_context)) \
    X(cuCtxPushCurrent_v2, (cuda_context)) \
    X(cuCtxPopCurrent_v2, (cuda_context *)) \
    X(cuCtxEnablePeerAccess, (cuda_context peer, unsigned flags)) \
    X(cuStreamCreate, (cuda_stream *, unsigned flags)) \
    X(cuStreamDestroy_v2, (cuda_stream)) \
    X(cuStreamQuery, (cuda_stream)) \
    X(cuStreamSynchronize, (cuda_stream)) \
    X(cuStreamWaitEvent, (cuda_stream, cuda_event, unsigned flags)) \
    X(cuMemAlloc_v2, (cuda_address *, size_t)) \
    X(cuMemFree_v2, (cuda_address)) \
    X(cuMemHostAlloc, (void **pinned, size_t, unsigned flags)) \
    X(cuMemFreeHost, (void *pinned)) \
    X(cuMemcpyHtoDAsync_v2, (cuda_address to, const void *from, size_t, cuda_stream)) \
    X(cuMemcpyDtoHAsync_v2, (void *to, cuda_address from, size_t, cuda_stream)) \
    X(cuMemcpyPeerAsync, (cuda_address to, cuda_context, cuda_address from, cuda_context, size_t, cuda_stream)) \
    X(cuModuleLoadDataEx, (cuda_module *, const void *image, unsigned count, cuda_jit_option *, void **values)) \
    X(cuFuncGetAttribute, (int *value, cuda_function_attribute, cuda_function)) \
    X(cuFuncSetAttribute, (cuda_function, cuda_function_attribute, int value)) \
    X(cuModuleGetFunction, (cuda_function *, cuda_module, const char *name)) \
    X(cuModuleUnload, (cuda_module)) \
    X(cuLaunchKernelEx, (const cuda_launch_settings *, cuda_function, void **arguments, void **packed)) \
    X(cuGraphCreate, (cuda_graph *, unsigned flags)) \
    X(cuGraphAddKernelNode_v2, (cuda_node *, cuda_graph, const cuda_node *after, size_t count, \
                                const cuda_kernel_parameters *)) \
    X(cuGraphInstantiateWithFlags, (cuda_executable *, cuda_graph, unsigned long long flags)) \
    X(cuGraphExecKernelNodeSetParams_v2, (cuda_executable, cuda_node, const cuda_kernel_parameters *)) \
    X(cuGraphLaunch, (cuda_executable, cuda_stream)) \
    X(cuGraphExecDestroy, (cuda_executable)) \
    X(cuGraphDestroy, (cuda_graph)) \
    X(cuEventCreate, (cuda_event *, unsigned flags)) \
    X(cuEventRecord, (cuda_event, cuda_stream)) \
    X(cuEventQuery, (cuda_event)) \
    X(cuEventSynchronize, (cuda_event)) \
    X(cuEventDestroy_v2, (cuda_event))
/* CUDA 12.8 gave this one a suffix, with the same parameters. Drivers on both sides have the bare name. */
#define CUDA_OLDER_FUNCTIONS(X) \
    X(cuEventElapsedTime, (float *milliseconds, cuda_event from, cuda_event to))
/* Drivers before CUDA 12.4 lack these. */
#define CUDA_NEWER_FUNCTIONS(X) \
    X(cuGraphAddDependencies_v2, (cuda_graph, const cuda_node *from, const cuda_node *to, const cuda_edge *, size_t count)) \
    X(cuFuncGetParamInfo, (cuda_function, size_t position, size_t *offset, size_t *size))
// clang-format on

typedef struct cuda_functions {
#define X(name, parameters) cuda_result(*name) parameters;
    CUDA_FUNCTIONS(X)
    CUDA_OLDER_FUNCTIONS(X)
    CUDA_NEWER_FUNCTIONS(X)
#undef X
} cuda_functions;

/* Filled in by cuda_start. */
extern cuda_functions cuda;
extern library cuda_library, cuda_newer_library;

/* Loads and initialises the driver. Failure is KN_ERROR_UNAVAILABLE. */
kn_status cuda_start(void);

/* After cuda_start: how many NVIDIA GPUs the process has been given, usable or not. */
int cuda_gpus_present(void);

bool cuda_is_sticky(cuda_result result);

/* Records "<action>: <the driver's words>" and returns `status`. */
kn_status cuda_fail(kn_status status, const char *action, cuda_result result);

#endif
