/* Stand-ins for the CUDA driver and NVRTC, under the real back end. Copies work, and kernels do nothing.
 * A program that has this file is linked with the options in `mock_gpu_wraps`. */
#ifndef KILN_TESTS_MOCKS_GPU_H
#define KILN_TESTS_MOCKS_GPU_H

#include <stdatomic.h>
#include <stdbool.h>

extern struct mock_gpu {
    bool is_off;              /* the real libraries are loaded instead */
    bool has_real_nvrtc;      /* only the driver is a stand-in */
    const char *missing;      /* part of the name of a library that is not installed */
    int architecture, driver; /* NVRTC 13 knows sm_75 to sm_120, and NVRTC 12 sm_60 to sm_101 */
    /* The toolkit's only files, such as "/a/libnvrtc.so.12=12.8 libcufft.so.12=12.0". If NULL, NVRTC is 13.0
     * and the other libraries are real. */
    const char *installed;
    const char *loaded;     /* likewise, those that the process has opened by itself */
    char opened[1024];      /* the paths of those that Kiln has opened, in order */
    char flags[1024];       /* of the last compile, if that is set */
    int old_gpus;           /* of sm_35, which are numbered before that one */
    bool has_device_file;   /* of the kernel's driver */
    atomic_bool is_stalled; /* nothing ends that is launched while this is set */
    atomic_int fault;       /* what every call to the driver returns */
    atomic_int live_events;
    atomic_int opencl_fault; /* what waiting returns, on top of the real OpenCL driver */
} mock_gpu;

#endif
