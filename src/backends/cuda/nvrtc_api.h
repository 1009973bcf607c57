/* The part of NVRTC that Kiln uses. tests/internal/check_cuda_api.c compares it with the real header. */
#ifndef KILN_BACKENDS_CUDA_NVRTC_API_H
#define KILN_BACKENDS_CUDA_NVRTC_API_H

#include <stddef.h>

typedef int nvrtc_result; /* 0 is success */
typedef struct nvrtc_program_handle *nvrtc_program;

enum { NVRTC_OUT_OF_MEMORY = 1 };

// clang-format off
#define NVRTC_FUNCTIONS(X) \
    X(const char *, nvrtcGetErrorString, (nvrtc_result)) \
    X(nvrtc_result, nvrtcVersion, (int *major, int *minor)) \
    X(nvrtc_result, nvrtcGetNumSupportedArchs, (int *count)) \
    X(nvrtc_result, nvrtcGetSupportedArchs, (int *ascending)) \
    X(nvrtc_result, nvrtcCreateProgram, (nvrtc_program *, const char *source, const char *file_name, \
                                         int count, const char *const *texts, const char *const *names)) \
    X(nvrtc_result, nvrtcCompileProgram, (nvrtc_program, int flag_count, const char *const *flags)) \
    X(nvrtc_result, nvrtcGetProgramLogSize, (nvrtc_program, size_t *)) \
    X(nvrtc_result, nvrtcGetProgramLog, (nvrtc_program, char *)) \
    X(nvrtc_result, nvrtcGetCUBINSize, (nvrtc_program, size_t *)) \
    X(nvrtc_result, nvrtcGetCUBIN, (nvrtc_program, char *)) \
    X(nvrtc_result, nvrtcDestroyProgram, (nvrtc_program *))
// clang-format on

#endif
