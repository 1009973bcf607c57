/* Whether a block's neighbouring threads take neighbouring rows, and not one row's lanes. */
#ifndef KILN_TARGET_GPU_ABREAST_H
#define KILN_TARGET_GPU_ABREAST_H

#include "lower/kernel.h"

/* For a nest with lanes: the threads of such a block, or 0 if the rows had better not go abreast. */
int threads_abreast(const kn_device *device, const lowering *l, const nest *n);

#endif
