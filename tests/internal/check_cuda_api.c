/* Compiles only if Kiln's declarations of the CUDA driver and NVRTC agree with the toolkit's headers. */
#include "backends/cuda/driver.h"
#include "backends/cuda/nvrtc_api.h"

#include <cuda.h>
#include <nvrtc.h>

#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours);
CUDA_STICKY_RESULTS(SAME_VALUE)
SAME_VALUE(0, CUDA_SUCCESS)
SAME_VALUE(CUDA_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY)
SAME_VALUE(CUDA_NOT_INITIALIZED, CUDA_ERROR_NOT_INITIALIZED)
SAME_VALUE(CUDA_DEINITIALIZED, CUDA_ERROR_DEINITIALIZED)
SAME_VALUE(CUDA_STUB_LIBRARY, CUDA_ERROR_STUB_LIBRARY)
SAME_VALUE(CUDA_NO_DEVICE, CUDA_ERROR_NO_DEVICE)
SAME_VALUE(CUDA_NOT_READY, CUDA_ERROR_NOT_READY)
SAME_VALUE(CUDA_ATTRIBUTE_BLOCK_THREADS, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
SAME_VALUE(CUDA_ATTRIBUTE_BLOCK_SHARED_BYTES, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)
SAME_VALUE(CUDA_ATTRIBUTE_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
SAME_VALUE(CUDA_ATTRIBUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
SAME_VALUE(CUDA_ATTRIBUTE_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
SAME_VALUE(CUDA_ATTRIBUTE_MOST_SHARED_BYTES, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
SAME_VALUE(CUDA_FUNCTION_MAX_THREADS, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
SAME_VALUE(CUDA_FUNCTION_STATIC_SHARED, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
SAME_VALUE(CUDA_FUNCTION_MAX_DYNAMIC_SHARED, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
SAME_VALUE(CUDA_JIT_ERROR_LOG, CU_JIT_ERROR_LOG_BUFFER)
SAME_VALUE(CUDA_JIT_ERROR_LOG_BYTES, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
SAME_VALUE(CUDA_NOT_FOUND, CUDA_ERROR_NOT_FOUND)
SAME_VALUE(CUDA_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING)
SAME_VALUE(CUDA_EVENT_UNTIMED, CU_EVENT_DISABLE_TIMING)
SAME_VALUE(0, NVRTC_SUCCESS)
SAME_VALUE(NVRTC_OUT_OF_MEMORY, NVRTC_ERROR_OUT_OF_MEMORY)

/* Each of our types has the size of theirs, and then stands for it, so that prototypes can match exactly. */
#define SAME_SIZE(ours, theirs) _Static_assert(sizeof(ours) == sizeof(theirs), #ours);
SAME_SIZE(cuda_result, CUresult)
SAME_SIZE(cuda_attribute, CUdevice_attribute)
SAME_SIZE(cuda_function_attribute, CUfunction_attribute)
SAME_SIZE(cuda_jit_option, CUjit_option)
SAME_SIZE(cuda_address, CUdeviceptr)
SAME_SIZE(cuda_context, CUcontext)
SAME_SIZE(cuda_uuid, CUuuid)
SAME_SIZE(cuda_stream, CUstream)
SAME_SIZE(cuda_event, CUevent)
SAME_SIZE(cuda_module, CUmodule)
SAME_SIZE(cuda_function, CUfunction)
SAME_SIZE(cuda_kernel_parameters, CUDA_KERNEL_NODE_PARAMS)
#define SAME_PLACE(ours, theirs) \
    SAME_VALUE(offsetof(cuda_kernel_parameters, ours), offsetof(CUDA_KERNEL_NODE_PARAMS, theirs))
SAME_PLACE(grid, gridDimX)
SAME_PLACE(block, blockDimX)
SAME_PLACE(shared_bytes, sharedMemBytes)
SAME_PLACE(arguments, kernelParams)
SAME_SIZE(cuda_launch_settings, CUlaunchConfig)
SAME_VALUE(offsetof(cuda_launch_settings, block), offsetof(CUlaunchConfig, blockDimX))
SAME_VALUE(offsetof(cuda_launch_settings, shared_bytes), offsetof(CUlaunchConfig, sharedMemBytes))
SAME_VALUE(offsetof(cuda_launch_settings, stream), offsetof(CUlaunchConfig, hStream))
SAME_VALUE(offsetof(cuda_launch_settings, attributes), offsetof(CUlaunchConfig, attrs))
SAME_SIZE(cuda_launch_attribute, CUlaunchAttribute)
SAME_VALUE(offsetof(cuda_launch_attribute, value), offsetof(CUlaunchAttribute, value))
SAME_VALUE(CUDA_LAUNCH_MAY_OVERLAP, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
SAME_SIZE(cuda_edge, CUgraphEdgeData)
SAME_VALUE(offsetof(cuda_edge, type), offsetof(CUgraphEdgeData, type))
SAME_VALUE(CUDA_PORT_OF_OVERLAP, CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC)
SAME_VALUE(CUDA_EDGE_MAY_OVERLAP, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC)
SAME_SIZE(nvrtc_result, nvrtcResult)
SAME_SIZE(nvrtc_program, nvrtcProgram)
#define cuda_result CUresult
#define cuda_attribute CUdevice_attribute
#define cuda_function_attribute CUfunction_attribute
#define cuda_jit_option CUjit_option
#define cuda_address CUdeviceptr
#define cuda_context CUcontext
#define cuda_uuid CUuuid
#define cuda_stream CUstream
#define cuda_event CUevent
#define cuda_module CUmodule
#define cuda_function CUfunction
#define cuda_graph CUgraph
#define cuda_node CUgraphNode
#define cuda_edge CUgraphEdgeData
#define cuda_executable CUgraphExec
#define cuda_kernel_parameters CUDA_KERNEL_NODE_PARAMS
#define cuda_launch_settings CUlaunchConfig
#define nvrtc_result nvrtcResult
#define nvrtc_program nvrtcProgram

#define SAME_PROTOTYPE(result, name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
NVRTC_FUNCTIONS(SAME_PROTOTYPE)

/* The header redefines a name that has a newer ABI to a longer one. */
#define SPELLING(name) #name
#define SAME_ENTRY_POINT(name, parameters)     \
    SAME_PROTOTYPE(CUresult, name, parameters) \
    _Static_assert(sizeof #name == sizeof SPELLING(name), #name " needs a suffix");
CUDA_FUNCTIONS(SAME_ENTRY_POINT)
CUDA_NEWER_FUNCTIONS(SAME_ENTRY_POINT)
#define SAME_PARAMETERS(name, parameters) SAME_PROTOTYPE(CUresult, name, parameters)
CUDA_OLDER_FUNCTIONS(SAME_PARAMETERS)

int main(void) { return 0; }
