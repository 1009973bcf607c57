/* Timing a kernel's interpreted and compiled forms on its own launches, by turns. Both give the same bits, so
 * the outcome changes no result. The interpreter can win, as where it transposes short rows. */
#ifndef KILN_BACKENDS_CPU_TRIAL_H
#define KILN_BACKENDS_CPU_TRIAL_H

#include "backends/cpu/program.h"

typedef struct contestant {
    backend_kernel kernel;
    program *program;
    _Atomic double best; /* seconds for each row of the first nest */
    atomic_int timings;
} contestant;

/* It must outlast the launches that it has given. */
typedef struct trial {
    contestant interpreted, compiled;
    unsigned launches;
} trial;

void trial_begin(trial *t, program *interpreted, program *compiled);
/* Gives the kernel to launch next, and whether that is the winner. */
backend_kernel *trial_next(trial *t, bool *is_over);

#endif
