/* The loads, stores and draws that a GPU's thread can do for four neighbours at once. */
#ifndef KILN_TARGET_GPU_PACKS_H
#define KILN_TARGET_GPU_PACKS_H

#include "lower/kernel.h"

/* Marks the steps that gain from packs, if packs pay. */
packing choose_packing(const lowering *l, kernel *k);
/* Marks the loads whose addresses are whole packs, so that the turns of an unrolled axis share accesses. */
void mark_aligned_loads(const lowering *l, kernel *k);

#endif
