/* Choosing the order of a reduction or scan. */
#ifndef KILN_GRAPH_ORDER_H
#define KILN_GRAPH_ORDER_H

#include "graph/node.h"

/* An axis this short is always taken in order, and a short one may be. Only such loops nest inside others. */
enum { TINY_AXIS = 16, SHORT_AXIS = 64 };

/* Below this many elements a launch costs more than the work, so kernels are not specialised. */
enum { SMALL_WORK = 1 << 16 };

/* It depends on x's shape and on facts fixed when x was made: never on threads, caches or what is stored. */
fold_order fold_order_for(const node *x, int axis);

#endif
