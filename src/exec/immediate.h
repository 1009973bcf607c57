/* Computing a few elements on the calling thread, with the interpreter's loops and so to its bits, but with
 * no program and no launch. It never waits and never fails: what it declines stays pending. */
#ifndef KILN_EXEC_IMMEDIATE_H
#define KILN_EXEC_IMMEDIATE_H

#include "graph/array.h"
#include "graph/graph.h"

/* For each node that a handle is about to hold. It takes the device's lock, if that is free. */
void compute_if_small(node *n);

/* These need the lock. The first is the same again. */
void compute_if_small_locked(node *n);
/* Each is true if it has done what `evaluate` or `evaluate_into` would. */
bool store_immediately(node *n);
bool write_immediately(node *place, node *value);

/* Tells of a captured graph, and whether its program had to be made. */
void immediate_note_program(kn_device *device, const graph *g, bool is_new);

/* Takes the lock, if it is free and the device computes at the call just now. */
bool immediate_begin(kn_device *device);
void immediate_end(kn_device *device);
/* Between those two: a reference to an op's computed result, or NULL. Of its one or two operands, which are
 * of this type or weak scalars, the largest has the result's shape and device. */
node *apply_immediately(op o, kn_dtype dtype, const node *largest, node *const *operands);
/* Likewise: where an element lies, or NULL if it has yet to be computed, or has failed. */
void *element_at_hand(const node *n, const int64_t *position);

#endif
