/* Compiles CUDA source to machine code. Needs neither a GPU nor a driver. */
#ifndef KILN_BACKENDS_CUDA_NVRTC_H
#define KILN_BACKENDS_CUDA_NVRTC_H

#include "backends/backend.h"

/* Contraction into FMA would make a result depend on what it was fused with. */
#define NVRTC_NO_CONTRACTION "--fmad=false"

typedef struct nvrtc_version {
    int major, minor;
} nvrtc_version;

enum { NVRTC_ANY = 0 }; /* architecture or driver */

/* Chooses, once for each architecture (90 for sm_90), the first NVRTC that can build for it and for the
 * driver (12040 for CUDA 12.4). Failure is KN_ERROR_UNAVAILABLE. */
kn_status nvrtc_start(int architecture, int driver, nvrtc_version *version);
/* The one chosen last, or else the first that can be found. */
kn_status nvrtc_describe(const char **path, nvrtc_version *version);

/* Starts NVRTC if need be. `cubin` gets malloc'd bytes; KN_ERROR_COMPILE has the log in its message. */
kn_status nvrtc_compile(const char *source, int architecture, bytes *cubin);
/* The same, with the toolkit's headers, and with the instructions that only this very architecture has. */
kn_status nvrtc_compile_for_user(const char *source, int architecture, bytes *cubin);

#endif
