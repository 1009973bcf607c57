/* Choosing the order of a reduction or scan. It depends on the operand's shape and on facts fixed when that
 * was made: never on threads, caches or what is stored. */
#ifndef KILN_TARGET_ORDER_H
#define KILN_TARGET_ORDER_H

#include "graph/node.h"

reduction_order order_for(const node *x, int axis);
/* The same for a reduction, which unlike a scan may give a row more lanes than a block has. */
reduction_order order_for_fold(const node *x, int axis);

/* Where one reduction needs another's result along the same axis: the length of the pieces that one kernel
 * can take through both, while it reads memory once. 0 if it can take the whole axis. */
int64_t piece_read_twice(const node *x, int axis);

/* On the CPU, a long axis before a few short ones is read in long runs if this many of its positions are
 * taken side by side. 0 if that does not apply. */
int64_t rows_abreast(const node *x, int axis);

/* On the CPU, the last of several axes are folded first if the others do not continue their runs in memory. 0
 * if all go at once. */
uint32_t axes_folded_first(const node *x, uint32_t axes);

/* On a GPU, where one factor of the terms lies along the sum and the other across it, as on a product's
 * diagonal, a few lanes to a sum let a warp read whole sectors of both. 0 if the usual order is better. */
int lanes_for_crossed(const node *terms, const node *a, const node *b, int axis);

#endif
