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

/* On the CPU, a long axis before a few short ones is read in long runs if this many of its positions are
 * taken side by side. 0 if that does not apply. */
int64_t rows_abreast(const node *x, int axis);

/* On the CPU, the last of several axes are folded first if the others do not continue their runs in memory. 0
 * if all go at once. */
uint32_t axes_folded_first(const node *x, uint32_t axes);

#endif
