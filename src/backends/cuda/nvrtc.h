/* Compiles CUDA source to machine code. Needs neither a GPU nor a driver. */
#ifndef KILN_BACKENDS_CUDA_NVRTC_H
#define KILN_BACKENDS_CUDA_NVRTC_H

#include "backends/backend.h"

/* Contraction into FMA would make a result depend on what it was fused with. */
#define NVRTC_NO_CONTRACTION "--fmad=false"

typedef struct nvrtc_version {
    int major, minor;
} nvrtc_version;

/* Loads NVRTC and checks that it knows the architecture (90 for sm_90). Failure is KN_ERROR_UNAVAILABLE. */
kn_status nvrtc_start(int architecture, nvrtc_version *version);

/* Starts NVRTC if need be. `cubin` gets malloc'd bytes; KN_ERROR_COMPILE has the log in its message. */
kn_status nvrtc_compile(const char *source, int architecture, bytes *cubin);
/* The same, with the toolkit's headers, and with the instructions that only this very architecture has. */
kn_status nvrtc_compile_for_user(const char *source, int architecture, bytes *cubin);

#endif
