/* Stand-ins for the CUDA driver and NVRTC, under the real back end. Copies work, and kernels do nothing.
 * A program that has this file is linked with dlopen and dlsym wrapped. */
#ifndef KILN_TESTS_MOCKS_GPU_H
#define KILN_TESTS_MOCKS_GPU_H

#include <stdatomic.h>
#include <stdbool.h>

extern struct mock_gpu {
    bool is_off;              /* the real libraries are loaded instead */
    bool has_real_nvrtc;      /* only the driver is a stand-in */
    const char *missing;      /* part of the name of a library that is not installed */
    int architecture, driver; /* NVRTC is 13.0, and knows sm_75 to sm_120 */
    atomic_bool is_stalled;   /* nothing ends that is launched while this is set */
    atomic_int fault;         /* what every call to the driver returns */
    atomic_int live_events;
    atomic_int opencl_fault; /* what waiting returns, on top of the real OpenCL driver */
} mock_gpu;

#endif
