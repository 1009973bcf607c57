/* Runs: stretches of arithmetic steps, each of which a compiler makes into one loop that keeps its values in
 * registers. The interpreter still does the rest, so memory, orders and elementary functions stay the same.
 */
#ifndef KILN_BACKENDS_CPU_RUNS_H
#define KILN_BACKENDS_CPU_RUNS_H

#include "ir/nest.h"

/* A malloc'd nest with the same results, whose steps are reordered into as few runs as can be, and flagged
 * STEP_COMPILED. NULL if no run would be long enough to gain, or if memory is short. */
nest *nest_with_runs(const nest *n);

static inline bool starts_run(const nest *n, int i) {
    return n->steps[i].flags & STEP_COMPILED && !(n->steps[i - 1].flags & STEP_COMPILED);
}

/* The last step of the run that this one is in. */
static inline int end_of_run(const nest *n, int i) {
    while (i + 1 < n->step_count && n->steps[i + 1].flags & STEP_COMPILED) i++;
    return i;
}

#endif
