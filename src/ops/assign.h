/* What slice assignment and scatter share. */
#ifndef KILN_OPS_ASSIGN_H
#define KILN_OPS_ASSIGN_H

#include "ops/subscript.h"

/* Checks that x is well and on a device, without taking a reference to its value, which would force a copy.
 */
bool call_in_memory(call *c, kn_array *x);
/* The same, and that it may be written to. */
bool call_writable(call *c, kn_array *x);
/* Moves x, if need be, to memory that nothing else reads, and gives its node. Needs the lock. */
node *with_own_memory(call *c, kn_array *x, node *value);
/* checks.c. On the CPU, fails now if reading the value would, so that a write of it spoils nothing. */
void settle_checks(call *c, node *value);
/* What a write to x may use. Memory that others see must be written now, so then it has no history. */
node *untraced_if_shared(call *c, node *value, const kn_array *x);
/* The value in x's type, on its device, and broadcast to the shape. */
node *fitted(call *c, node *value, const kn_array *x, const shape *s);
/* The selection has no positions. */
void assign_slice(call *c, kn_array *x, const selection *chosen, node *value);
/* The same within a write that has begun, for a value that has been fitted. Any positions are ignored. */
void write_slice(call *c, kn_array *x, const selection *chosen, node *value);
/* Takes the device's lock, and keeps other writers from the arrays even while that is let go. NULL is none.
 */
void begin_writes(kn_device *device, int count, kn_array *const *arrays);
void end_writes(kn_device *device, int count, kn_array *const *arrays);
static inline void begin_write(kn_array *x) { begin_writes(x->device, 1, &x); }
/* Ends that. A write to the caller's host memory has landed, or failed, when it returns. */
void finish_write(call *c, kn_array *x);

/* mask.c. The selection's mask, if that is its only array and is not empty, and how many axes follow it. */
node *sole_mask(const selection *chosen, int *axes_after);
/* Writes a value that fits the selection's view where that mask is true. False if it is to go by positions.
 */
bool assign_by_choice(call *c, kn_array *x, const selection *chosen, node *value);

/* scatter.c: combines the values into the selected elements with add, minimum or maximum; `where` sets them.
 */
void scatter_to(call *c, kn_array *x, const selection *chosen, node *value, op combine);

#endif
