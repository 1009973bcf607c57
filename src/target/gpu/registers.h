/* How many registers a thread's values take. */
#ifndef KILN_TARGET_GPU_REGISTERS_H
#define KILN_TARGET_GPU_REGISTERS_H

#include "ir/nest.h"

/* For each step. A shift is its source under another name, so its uses count as that one's. */
void find_last_uses(const nest *n, int16_t *last_use);
/* For each element that a thread holds, just before a step. Indices and tests are taken to need none. */
int words_live_at(const nest *n, const int16_t *last_use, int at);

#endif
