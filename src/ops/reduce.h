/* Recognising a reduction in a traced graph. */
#ifndef KILN_OPS_REDUCE_H
#define KILN_OPS_REDUCE_H

#include "graph/node.h"

/* Whether n is the operation that `reduced` makes for that fold; and if so, of which axes of its input. */
bool is_reduction(const node *n, op fold, uint32_t *axes);

#endif
