/* Builds, loads and launches CUDA kernels. The first functions are those of `backend`. */
#ifndef KILN_BACKENDS_CUDA_MODULE_H
#define KILN_BACKENDS_CUDA_MODULE_H

#include "backends/cuda/device.h"

kn_status cuda_compile(backend_device *device, const kernel_signature *declared, bytes source,
                       backend_kernel **kernel, bytes *binary);
/* A user's binary is a cubin, or terminated PTX. */
kn_status cuda_load(backend_device *device, const kernel_signature *declared, bytes binary,
                    backend_kernel **kernel);
void cuda_unload(backend_device *device, backend_kernel *kernel);
kn_status cuda_launch(backend_device *device, const launch *work);

/* A kernel's launch as the driver takes it. It points into itself, and into the launch. */
typedef struct cuda_call {
    cuda_kernel_parameters parameters;
    void *arguments[LAUNCH_MAX_BUFFERS + 1];
} cuda_call;
kn_status cuda_describe_launch(const backend_device *device, const launch *work, cuda_call *call);

#endif
