/* The CPU's second tier. Once the interpreter has spent long enough on a kernel, the system's compiler builds
 * it whole in the background, for its extents and strides and to the same bits. Until that is done, or if it
 * cannot be, nothing changes. */
#ifndef KILN_TARGET_CPU_HOT_H
#define KILN_TARGET_CPU_HOT_H

#include "lower/kernel.h"

/* It lasts as long as the process. */
typedef struct hot_kernel hot_kernel;

/* A task's part in one, which starts zeroed. */
typedef struct warmth {
    hot_kernel *shared;
    double work; /* until it has looked for that */
    bool has_looked, is_settled;
    backend_kernel *replacement; /* to launch in place of the task's own; or NULL */
} warmth;

/* Counts a launch, under the device's lock. It fails only if an isolated device has lost its worker. */
kn_status warm_up(kn_device *device, const kernel *k, size_t output_bytes, warmth *own);

static inline bool is_on_trial(const warmth *own) { return own->replacement && !own->is_settled; }

#endif
