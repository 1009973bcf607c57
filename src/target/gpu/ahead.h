/* Has a serial loop load for several trips before it computes the first. */
#ifndef KILN_TARGET_GPU_AHEAD_H
#define KILN_TARGET_GPU_AHEAD_H

#include "lower/kernel.h"

/* For the kernel's latest nest, whose rows have been shared among so many threads, and whose code may be
 * copied so many times. */
void load_ahead(kernel *k, int64_t threads, int most_copies);

#endif
