/* Running a kernel from text, for the tests of the dialect. */
#ifndef KILN_TESTS_SUPPORT_KERNELS_H
#define KILN_TESTS_SUPPORT_KERNELS_H

#include "support.h"

#include <kiln/kernel.h>

static inline const char *dialect_name(kn_dtype dtype) {
    const char *name = kn_dtype_name(dtype);
    return dtype == KN_FLOAT32   ? "float"
           : dtype == KN_FLOAT64 ? "double"
                                 : scratch_text(strstr(name, "int") ? "%s_t" : "kn_%s", name);
}

/* One block of it. On the CPU it is checked first. */
static inline kn_status run_block(const char *signature, const char *helpers, const char *body, int threads,
                                  int count, kn_array *const *arguments) {
    kn_kernel *kernel = NULL;
    kn_status status =
        kn_kernel_new("tested", signature, body, KN_KERNEL_OPTIONS(.helpers = helpers), &kernel);
    if (status == KN_OK)
        status = kn_kernel_launch(
            kernel, KN_LAUNCH(.grid = {1}, .block = {threads}, .checked = runs_on("cpu")), count, arguments);
    kn_kernel_free(kernel);
    return status;
}

#endif
