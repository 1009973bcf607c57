/* Binds the OpenCL loader and puts its results into words. */
#include "backends/opencl/loader.h"

#include "base/error.h"

#include <string.h>

opencl_functions opencl;

#define SYMBOL(result, name, parameters) {#name, &opencl.name},
library opencl_library = {
    .name = "OpenCL",
    .package = "an OpenCL loader (Debian: ocl-icd-libopencl1) and a driver for the device",
    .candidates = (const char *const[]){"libOpenCL.so.1", NULL},
    .symbols = (const library_symbol[]){OPENCL_FUNCTIONS(SYMBOL){NULL, NULL}},
};

static const char *name_of(opencl_result result) {
#define NAME_IF_EQUAL(name, value) \
    if (result == (value)) return &#name[strlen("OPEN")];
    OPENCL_RESULTS(NAME_IF_EQUAL)
    return "failed";
}

kn_status opencl_check(const char *action, opencl_result result) {
    if (!result) return KN_OK;
    const bool memory = result == OPENCL_MEM_OBJECT_ALLOCATION_FAILURE ||
                        result == OPENCL_OUT_OF_HOST_MEMORY || result == OPENCL_INVALID_BUFFER_SIZE;
    return FAIL(memory ? KN_ERROR_MEMORY : KN_ERROR_DEVICE, "%s: %s (OpenCL error %d)", action,
                name_of(result), result);
}
