/* Compares a user's OpenCL kernel with the signature that they declared. */
#ifndef KILN_BACKENDS_OPENCL_SIGNATURE_H
#define KILN_BACKENDS_OPENCL_SIGNATURE_H

#include "backends/opencl/program.h"

/* Also notes in the kernel how it takes its arguments. */
kn_status opencl_match_signature(const kernel_signature *declared, backend_kernel *kernel);

#endif
