/* Loads the CUDA driver and puts its results into words. */
#include "backends/cuda/driver.h"

#include "base/error.h"

#include <unistd.h>

cuda_functions cuda;

#define SYMBOL(name, parameters) {#name, &cuda.name},
library cuda_library = {
    .name = "the CUDA driver",
    .package = "NVIDIA's GPU driver (Debian: libcuda1)",
    .candidates = (const char *const[]){"libcuda.so.1", NULL},
    .symbols = (const library_symbol[]){CUDA_FUNCTIONS(SYMBOL) CUDA_OLDER_FUNCTIONS(SYMBOL){NULL, NULL}},
};

library cuda_newer_library = {
    .name = "the CUDA driver",
    .package = "one for CUDA 12.4 or later",
    .candidates = (const char *const[]){"libcuda.so.1", NULL},
    .symbols = (const library_symbol[]){CUDA_NEWER_FUNCTIONS(SYMBOL){NULL, NULL}},
};

static _Atomic cuda_result result_of_start = CUDA_STUB_LIBRARY;

kn_status cuda_start(void) {
    TRY(library_check_fork(&cuda_library, KN_ERROR_UNAVAILABLE));
    TRY(library_load(&cuda_library));
    const cuda_result result = cuda.cuInit(0);
    result_of_start = result;
    if (!result) return KN_OK;
    return cuda_fail(KN_ERROR_UNAVAILABLE,
                     result == CUDA_NOT_INITIALIZED
                         ? "starting CUDA, which fails after fork if the parent used it"
                         : "starting CUDA",
                     result);
}

/* Where no real driver has answered, only the kernel's can tell. A driver that fails is taken to have one
 * GPU. */
int cuda_gpus_present(void) {
    const cuda_result result = result_of_start;
    if (result == CUDA_STUB_LIBRARY) return access("/dev/nvidiactl", F_OK) == 0;
    int count = 0;
    return !result && !library_is_inherited(&cuda_library) && !cuda.cuDeviceGetCount(&count)
               ? count
               : result != CUDA_NO_DEVICE;
}

bool cuda_is_sticky(cuda_result result) {
#define MATCHES(name, value) result == (value) ||
    return CUDA_STICKY_RESULTS(MATCHES) false;
}

kn_status cuda_fail(kn_status status, const char *action, cuda_result result) {
    if (result == CUDA_DEINITIALIZED)
        return FAIL(status, "%s: CUDA has shut down, as the process is exiting", action);
    const char *name = NULL, *meaning = NULL;
    if (cuda.cuGetErrorName(result, &name) || cuda.cuGetErrorString(result, &meaning))
        return FAIL(status, "%s: CUDA error %d", action, result);
    return FAIL(
        status, "%s: %s (%s)%s", action, meaning, name,
        cuda_is_sticky(result) ? "; the GPU is lost to this process, and only a new process can use it" : "");
}
