/* For operations that queue kernels or routines of their own when they are called. These follow the rules of
 * call.h. */
#ifndef KILN_OPS_DIRECT_H
#define KILN_OPS_DIRECT_H

#include "ops/call.h"

/* A new row-major node, for a launch to fill. */
node *allocated(call *c, kn_device *device, kn_dtype dtype, const shape *s);
/* As `dense` below, but it takes the device's lock itself. */
node *stored_densely(call *c, node *x);

/* The rest need the device's lock. */

/* A stored node with x's elements: x's own memory wherever strides can describe it. */
node *in_memory(call *c, node *x);
/* The same, but row-major from the start of a buffer, and with every bool 0 or 1. */
node *dense(call *c, node *x);
/* The same, in memory of its own, which a launch may overwrite. */
node *dense_copy(call *c, node *x);

/* Queues a launch on the buffers of stored nodes: first those that it only reads, then those that it writes,
 * which fail with whatever the others fail with. */
void launch_on(call *c, launch l, int input_count, int output_count, node *const *nodes);
/* The same in any order: the launch has its buffer_count, and `written` a bit for each that it writes. */
void launch_writing(call *c, kn_device *device, launch l, node *const *nodes, uint32_t written);

#endif
