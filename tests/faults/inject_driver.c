/* The drivers beneath the GPU back ends. Their tables of functions are patched as they are loaded. */
#include "faults/inject.h"

#include "backends/cuda/driver.h"
#include "backends/opencl/loader.h"
#include "base/error.h"
#include "mocks/gpu.h"

#include <stdlib.h>
#include <string.h>

enum { CUDA_UNKNOWN_ERROR = 999 };

/* The functions take only integers and pointers, and ignore arguments beyond their own. */
#define WORDS \
    void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, void *k
typedef intptr_t any_function(WORDS);
#define FORWARD(function) ((any_function *)(void (*)(void))(function))(a, b, c, d, e, f, g, h, i, j, k)

static cuda_functions real_cuda;
static opencl_functions real_opencl;

static bool has_any(const char *name, const char *const *parts) {
    while (*parts && !strstr(name, *parts)) parts++;
    return *parts;
}
#define HAS_ANY(name, ...) has_any(name, (const char *const[]){__VA_ARGS__, NULL})

static int objects_made_by(const char *name) {
    if (HAS_ANY(name, "Destroy", "Free", "Unload", "Release")) return -1;
    return HAS_ANY(name, "Create", "Alloc", "LoadData", "Instantiate", "Retain", "Marker");
}

/* Letting go fails only on a lost device, as do choosing a context and waiting. test_mock_gpu.c has those. */
static bool fails(const char *name, int made) {
    return made >= 0 && !HAS_ANY(name, "Current", "GetError", "Finish", "WaitFor", "EventInfo") &&
           strikes(FAULT_DRIVER, name);
}

#define DEFINE_CUDA(name, parameters)                                    \
    static intptr_t failing_##name(WORDS) {                              \
        const int made = objects_made_by(#name);                         \
        if (fails(#name, made)) return CUDA_UNKNOWN_ERROR;               \
        const cuda_result result = (cuda_result)FORWARD(real_cuda.name); \
        return note_held(DRIVER_OBJECTS, result ? 0 : made), result;     \
    }
CUDA_FUNCTIONS(DEFINE_CUDA)

/* Those that return an object have a last parameter for the result. */
static intptr_t refuse(const char *name, const char *parameters, void *const *arguments) {
    if (!strstr(name, "Create")) return OPENCL_OUT_OF_HOST_MEMORY;
    int depth = 0;
    for (const char *at = parameters; *at; at++)
        depth += (*at == '(') - (*at == ')'), arguments += *at == ',' && depth == 1;
    if (*arguments) *(opencl_result *)*arguments = OPENCL_OUT_OF_HOST_MEMORY;
    return 0;
}

#define DEFINE_OPENCL(result, name, parameters)                                                  \
    static intptr_t failing_##name(WORDS) {                                                      \
        if (fails(#name, objects_made_by(#name)))                                                \
            return refuse(#name, #parameters, (void *const[]){a, b, c, d, e, f, g, h, i, j, k}); \
        return note_held(DRIVER_OBJECTS, objects_made_by(#name)), FORWARD(real_opencl.name);     \
    }
OPENCL_FUNCTIONS(DEFINE_OPENCL)

INTERCEPT(library_load);
kn_status fallible_library_load(library *wanted) {
    const bool is_new = !wanted->loaded;
    TRY(real_library_load(wanted));
#define PATCH(table, name) table.name = (__typeof__(table.name))(void (*)(void))failing_##name;
#define PATCH_CUDA(name, parameters) PATCH(cuda, name)
#define PATCH_OPENCL(result, name, parameters) PATCH(opencl, name)
    if (is_new && wanted == &cuda_library && is_mocked()) {
        real_cuda = cuda;
        CUDA_FUNCTIONS(PATCH_CUDA)
    }
    if (is_new && wanted == &opencl_library) {
        real_opencl = opencl;
        OPENCL_FUNCTIONS(PATCH_OPENCL)
    }
    return KN_OK;
}

bool is_mocked(void) { return !mock_gpu.is_off; }

/* The mock's kernels must stay out of any real cache, and its streams away from NVIDIA's libraries. */
__attribute__((constructor)) static void choose_driver(void) {
    mock_gpu.is_off = !getenv("KILN_TEST_MOCK");
    if (is_mocked()) setenv("KILN_CACHE_DIR", NO_CACHE, true), mock_gpu.missing = "libcublas";
}
