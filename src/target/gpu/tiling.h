/* Chooses the tile of a stencil's nest. */
#ifndef KILN_TARGET_GPU_TILING_H
#define KILN_TARGET_GPU_TILING_H

#include "lower/kernel.h"

/* Sets the kernel's `work` to the cost of the best tile. */
void schedule_stencil(const kn_device *device, const lowering *l, kernel *k);

#endif
