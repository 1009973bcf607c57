/* Launching work that is counted in multiplications. */
#ifndef KILN_BACKENDS_CPU_SHARING_H
#define KILN_BACKENDS_CPU_SHARING_H

#include "backends/cpu/queue.h"
#include "base/util.h"

/* What is worth a thread, and what a caller joins in. */
enum { CPU_TASK_WORK = 1 << 19, CPU_BRIEF_WORK = 1 << 24 };

/* Where a part starts, if the parts are whole units. */
static inline int64_t cut_at(int64_t extent, int64_t unit, int64_t part, int64_t parts) {
    return min_i64(divide_up(extent, unit) * part / parts * unit, extent);
}

/* Queues a routine's launch as the kernel's, in a task for each part, or fewer if the parts are small. */
static inline kn_status cpu_share(const launch *of_routine, backend_kernel *kernel, int64_t work,
                                  int64_t parts) {
    launch l = *of_routine;
    l.routine = NULL, l.kernel = kernel, l.brief = work < CPU_BRIEF_WORK;
    l.blocks = clamp_i64(work / CPU_TASK_WORK, 1, parts);
    return cpu_queue_launch(&l);
}

#endif
