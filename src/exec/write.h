/* Getting an array ready to be written in place. */
#ifndef KILN_EXEC_WRITE_H
#define KILN_EXEC_WRITE_H

#include "graph/array.h"

/* Whether a write to the handle must land in the memory that it has now. All need the device's lock. */
bool writes_through(const kn_array *x);
/* Whether it is stored, and nothing needs its present contents. */
bool is_writable_in_place(const kn_array *x);

/* Gives x a stored node whose memory no other node will read, and gives that node, which x alone refers to.
 * The caller goes on to write `value` to it, if that is given. NULL with the failure recorded. */
node *make_writable(kn_array *x, node *value);

#endif
