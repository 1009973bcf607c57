/* Builds OpenCL kernels, from source or from a saved binary. The functions are those of `backend`. */
#ifndef KILN_BACKENDS_OPENCL_PROGRAM_H
#define KILN_BACKENDS_OPENCL_PROGRAM_H

#include "backends/opencl/device.h"

struct backend_kernel {
    opencl_kernel entry; /* keeps its program alive */
    uint64_t shared_bytes;
    /* Of a user's kernel: */
    int parameter_count;
    uint8_t value_bytes[KERNEL_MAX_PARAMETERS]; /* 0 for an array */
    bool takes_shared;                          /* as a last parameter */
};

kn_status opencl_compile(backend_device *device, const kernel_signature *declared, bytes source,
                         backend_kernel **kernel, bytes *binary);
kn_status opencl_load(backend_device *device, const kernel_signature *declared, bytes binary,
                      backend_kernel **kernel);
void opencl_unload(backend_device *device, backend_kernel *kernel);

#endif
