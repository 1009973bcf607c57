/* The kernels under bincount and histogram. These follow the rules of call.h. */
#ifndef KILN_HISTOGRAM_TALLY_H
#define KILN_HISTOGRAM_TALLY_H

#include "ops/build.h"

/* How often each of the 256 values occurs in a vector of uint8, as int64. */
node *byte_counts(call *c, node *x);

/* For a vector of integer positions from 0 to `bins`, which stands for none: how often each occurs, as int64,
 * or the sums of their weights, in the weights' type. */
node *tallied(call *c, node *positions, node *weights, int64_t bins);

#endif
