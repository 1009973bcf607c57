/* Timing a kernel's interpreted and compiled forms on its own launches, by turns. Both give the same bits, so
 * the outcome changes no result. The interpreter can win, as where it transposes short rows. */
#ifndef KILN_BACKENDS_CPU_TRIAL_H
#define KILN_BACKENDS_CPU_TRIAL_H

#include "backends/cpu/program.h"

/* The start of what the back end loads as a trial, in whichever process runs the kernels. There follow a
 * compiled_nest for each nest, the nests, and the compiler's output. */
typedef struct trial_header {
    size_t nest_count, nests_bytes;
    bool is_won; /* by the compiled form, untimed */
} trial_header;

/* The kernel is never unloaded. */
kn_status trial_load(bytes image, backend_kernel **kernel);

/* What to launch for a kernel: itself, or the form of a trial whose turn it is. */
backend_kernel *trial_next(backend_kernel *kernel);

/* NULL until one has won. `ratio` then gets the compiled form's time over the interpreter's. */
backend_kernel *trial_winner(const backend_kernel *kernel, double *ratio);

#endif
