/* Getting an array ready to be written in place. */
#ifndef KILN_PLAN_WRITE_H
#define KILN_PLAN_WRITE_H

#include "graph/array.h"

/* Whether a write to the handle must land in the memory that it has now. Both need the device's lock. */
bool writes_through(const kn_array *x);

/* A reference to a stored node that has x's value, and whose memory no other node will read. The caller
 * writes `value` to it, if that is given, and makes it x's node. NULL with the failure recorded. */
node *writable_node(kn_array *x, node *value);

#endif
