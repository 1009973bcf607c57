/* What a kernel fetches into the cache while it waits for the kernels before it. */
#ifndef KILN_TARGET_GPU_PREFETCH_H
#define KILN_TARGET_GPU_PREFETCH_H

#include "lower/kernel.h"

/* For a kernel's first nest, once it has its blocks. */
void choose_prefetches(const lowering *l, kernel *k);

#endif
