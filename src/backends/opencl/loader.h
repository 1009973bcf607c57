/* The part of OpenCL 1.2 that Kiln uses, declared here so that building needs no SDK.
 * tests/internal/check_opencl_api.c compares it with the real header. */
#ifndef KILN_BACKENDS_OPENCL_LOADER_H
#define KILN_BACKENDS_OPENCL_LOADER_H

#include "base/library.h"

typedef int32_t opencl_result; /* 0 is success */
typedef struct opencl_platform_handle *opencl_platform;
typedef struct opencl_device_handle *opencl_device;
typedef struct opencl_context_handle *opencl_context;
typedef struct opencl_queue_handle *opencl_queue;
typedef struct opencl_buffer_handle *opencl_buffer;
typedef struct opencl_program_handle *opencl_program;
typedef struct opencl_kernel_handle *opencl_kernel;
typedef struct opencl_event_handle *opencl_event;

/* The results that get a name in messages. */
#define OPENCL_RESULTS(X)                                    \
    X(OPENCL_DEVICE_NOT_AVAILABLE, -2)                       \
    X(OPENCL_COMPILER_NOT_AVAILABLE, -3)                     \
    X(OPENCL_MEM_OBJECT_ALLOCATION_FAILURE, -4)              \
    X(OPENCL_OUT_OF_RESOURCES, -5)                           \
    X(OPENCL_OUT_OF_HOST_MEMORY, -6)                         \
    X(OPENCL_BUILD_PROGRAM_FAILURE, -11)                     \
    X(OPENCL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, -14) \
    X(OPENCL_INVALID_VALUE, -30)                             \
    X(OPENCL_INVALID_COMMAND_QUEUE, -36)                     \
    X(OPENCL_INVALID_BINARY, -42)                            \
    X(OPENCL_INVALID_KERNEL_NAME, -46)                       \
    X(OPENCL_INVALID_ARG_INDEX, -49)                         \
    X(OPENCL_INVALID_ARG_SIZE, -51)                          \
    X(OPENCL_INVALID_KERNEL_ARGS, -52)                       \
    X(OPENCL_INVALID_WORK_GROUP_SIZE, -54)                   \
    X(OPENCL_INVALID_BUFFER_SIZE, -61)

#define OPENCL_CONSTANTS(X)                         \
    X(OPENCL_COMPLETE, 0)                           \
    X(OPENCL_BLOCKING, 1)                           \
    X(OPENCL_MEM_READ_WRITE, 1)                     \
    X(OPENCL_DEVICE_TYPE_CPU, 2)                    \
    X(OPENCL_DEVICE_TYPE_GPU, 4)                    \
    X(OPENCL_DEVICE_TYPE_ACCELERATOR, 8)            \
    X(OPENCL_FP_DENORM, 1)                          \
    X(OPENCL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 128) \
    X(OPENCL_PLATFORM_NAME, 0x902)                  \
    X(OPENCL_DEVICE_MAX_COMPUTE_UNITS, 0x1002)      \
    X(OPENCL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)    \
    X(OPENCL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)     \
    X(OPENCL_DEVICE_SINGLE_FP_CONFIG, 0x101b)       \
    X(OPENCL_DEVICE_GLOBAL_MEM_SIZE, 0x101f)        \
    X(OPENCL_DEVICE_LOCAL_MEM_SIZE, 0x1023)         \
    X(OPENCL_DEVICE_NAME, 0x102b)                   \
    X(OPENCL_DRIVER_VERSION, 0x102d)                \
    X(OPENCL_DEVICE_VERSION, 0x102f)                \
    X(OPENCL_DEVICE_EXTENSIONS, 0x1030)             \
    X(OPENCL_DEVICE_DOUBLE_FP_CONFIG, 0x1032)       \
    X(OPENCL_CONTEXT_PLATFORM, 0x1084)              \
    X(OPENCL_PROGRAM_BINARY_SIZES, 0x1165)          \
    X(OPENCL_PROGRAM_BINARIES, 0x1166)              \
    X(OPENCL_PROGRAM_BUILD_LOG, 0x1183)             \
    X(OPENCL_KERNEL_NUM_ARGS, 0x1191)               \
    X(OPENCL_KERNEL_ARG_ADDRESS_QUALIFIER, 0x1196)  \
    X(OPENCL_KERNEL_ARG_TYPE_NAME, 0x1198)          \
    X(OPENCL_KERNEL_ARG_ADDRESS_LOCAL, 0x119c)      \
    X(OPENCL_KERNEL_ARG_ADDRESS_PRIVATE, 0x119e)    \
    X(OPENCL_KERNEL_LOCAL_MEM_SIZE, 0x11b2)         \
    X(OPENCL_EVENT_COMMAND_EXECUTION_STATUS, 0x11d3)

#define X(name, value) name = (value),
enum { OPENCL_RESULTS(X) OPENCL_CONSTANTS(X) };
#undef X

/* Every query ends with the first parameters, and every command with the second. */
// clang-format off
#define OPENCL_QUERY uint32_t question, size_t room, void *answer, size_t *size
#define OPENCL_ORDER uint32_t wait_count, const opencl_event *wait_for, opencl_event *done

#define OPENCL_FUNCTIONS(X) \
    X(opencl_result, clGetPlatformIDs, (uint32_t room, opencl_platform *, uint32_t *count)) \
    X(opencl_result, clGetPlatformInfo, (opencl_platform, OPENCL_QUERY)) \
    X(opencl_result, clGetDeviceIDs, (opencl_platform, uint64_t type, uint32_t room, opencl_device *, \
                                      uint32_t *count)) \
    X(opencl_result, clGetDeviceInfo, (opencl_device, OPENCL_QUERY)) \
    X(opencl_context, clCreateContext, (const intptr_t *properties, uint32_t count, const opencl_device *, \
                                        void (*notify)(const char *, const void *, size_t, void *), void *, \
                                        opencl_result *)) \
    X(opencl_result, clReleaseContext, (opencl_context)) \
    X(opencl_queue, clCreateCommandQueue, (opencl_context, opencl_device, uint64_t flags, opencl_result *)) \
    X(opencl_result, clFlush, (opencl_queue)) \
    X(opencl_result, clFinish, (opencl_queue)) \
    X(opencl_buffer, clCreateBuffer, (opencl_context, uint64_t flags, size_t, void *host, opencl_result *)) \
    X(opencl_result, clReleaseMemObject, (opencl_buffer)) \
    X(opencl_result, clEnqueueWriteBuffer, (opencl_queue, opencl_buffer, uint32_t blocking, size_t offset, \
                                            size_t size, const void *host, OPENCL_ORDER)) \
    X(opencl_result, clEnqueueReadBuffer, (opencl_queue, opencl_buffer, uint32_t blocking, size_t offset, \
                                           size_t size, void *host, OPENCL_ORDER)) \
    X(opencl_program, clCreateProgramWithSource, (opencl_context, uint32_t count, const char **sources, \
                                                  const size_t *sizes, opencl_result *)) \
    X(opencl_program, clCreateProgramWithBinary, (opencl_context, uint32_t count, const opencl_device *, \
                                                  const size_t *sizes, const unsigned char **binaries, \
                                                  opencl_result *each, opencl_result *)) \
    X(opencl_result, clBuildProgram, (opencl_program, uint32_t count, const opencl_device *, \
                                      const char *flags, void (*notify)(opencl_program, void *), void *)) \
    X(opencl_result, clGetProgramInfo, (opencl_program, OPENCL_QUERY)) \
    X(opencl_result, clGetProgramBuildInfo, (opencl_program, opencl_device, OPENCL_QUERY)) \
    X(opencl_result, clReleaseProgram, (opencl_program)) \
    X(opencl_kernel, clCreateKernel, (opencl_program, const char *name, opencl_result *)) \
    X(opencl_result, clGetKernelWorkGroupInfo, (opencl_kernel, opencl_device, OPENCL_QUERY)) \
    X(opencl_result, clGetKernelInfo, (opencl_kernel, OPENCL_QUERY)) \
    X(opencl_result, clGetKernelArgInfo, (opencl_kernel, uint32_t position, OPENCL_QUERY)) \
    X(opencl_result, clSetKernelArg, (opencl_kernel, uint32_t position, size_t, const void *)) \
    X(opencl_result, clReleaseKernel, (opencl_kernel)) \
    X(opencl_result, clEnqueueNDRangeKernel, (opencl_queue, opencl_kernel, uint32_t dimensions, \
                                              const size_t *first, const size_t *all_threads, \
                                              const size_t *block_threads, OPENCL_ORDER)) \
    X(opencl_result, clEnqueueMarkerWithWaitList, (opencl_queue, OPENCL_ORDER)) \
    X(opencl_result, clEnqueueBarrierWithWaitList, (opencl_queue, OPENCL_ORDER)) \
    X(opencl_result, clWaitForEvents, (uint32_t count, const opencl_event *)) \
    X(opencl_result, clGetEventInfo, (opencl_event, OPENCL_QUERY)) \
    X(opencl_result, clSetEventCallback, (opencl_event, int32_t state, \
                                          void (*notify)(opencl_event, int32_t state, void *), void *)) \
    X(opencl_result, clReleaseEvent, (opencl_event))
// clang-format on

typedef struct opencl_functions {
#define X(result, name, parameters) result(*name) parameters;
    OPENCL_FUNCTIONS(X)
#undef X
} opencl_functions;

/* Filled in by loading opencl_library. */
extern opencl_functions opencl;
extern library opencl_library;

/* Turns a result into a status, and records "<action>: <the result's name>" if it is a failure. */
kn_status opencl_check(const char *action, opencl_result result);

#endif
