/* The libraries that Kiln opens at run time, and the C compiler that it runs: which copies, or why none. */
#ifndef KILN_LIBRARIES_H
#define KILN_LIBRARIES_H

#include <kiln/base.h>

/* Their names by position, such as "blas", "cc" and "nvrtc"; NULL past the last. */
KN_API const char *kn_library_name(int position);

/* Set `size` to sizeof(kn_library_info) before asking. */
typedef struct kn_library_info {
    size_t size KN_ZERO;
    char path[4096] KN_ZERO;
    char version[256] KN_ZERO; /* in its own words; "" if it does not tell */
    char warning[512] KN_ZERO; /* why it is not the file that a variable such as KILN_OPENBLAS names; or "" */
} kn_library_info;

/* Opens one, as its first use would, and describes it. If it is missing, the status and kn_last_error say
 * why. The choice among CUDA's depends on the GPU, so asking for one of those opens the first usable one. */
KN_API kn_status kn_library_describe(const char *name, kn_library_info *info);

#endif
