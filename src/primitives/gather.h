/* What a gather shares with a scatter. */
#ifndef KILN_PRIMITIVES_GATHER_H
#define KILN_PRIMITIVES_GATHER_H

#include "lower/lower.h"

/* The position in the gather's first input. `wanted` gets the data, and `picked` that as an index in bounds.
 */
position gather_position(lowering *l, const node *n, const position *at, value_id *wanted, value_id *picked);

#endif
