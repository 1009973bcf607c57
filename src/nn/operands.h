/* The types and devices of a layer's operands. */
#ifndef KILN_NN_OPERANDS_H
#define KILN_NN_OPERANDS_H

#include "ops/arithmetic.h"

/* NULL for an operand that was left out. */
static inline node *optional_operand(call *c, kn_array *x) { return x ? call_operand(c, x) : NULL; }

/* Converts up to three operands to the real float type that they promote to, on one device. Any but the first
 * may be NULL. False if the call has failed. */
bool as_common_floats(call *c, int count, node **operands);

/* x, or a failure that names it unless it broadcasts to the shape. NULL stays NULL. */
node *fitting(call *c, node *x, const char *name, const shape *s);

/* x with axes of extent 1 after its own. */
node *with_trailing_axes(call *c, node *x, int count);

/* 0, 1, ... as int64, with `trailing` axes of extent 1 after theirs. */
node *ascending(call *c, kn_device *device, int64_t count, int trailing);

#endif
