/* The steps of a scan that is cut into chunks. */
#ifndef KILN_OPS_SCAN_H
#define KILN_OPS_SCAN_H

#include "ops/build.h"

/* The fold of each chunk, with the chunks along `axis`. */
node *chunk_totals(call *c, node *x, op fold, int axis, reduction_order order);
/* From the running results at the chunks' ends, those just before each chunk. */
node *chunk_starts(call *c, node *ends, op fold, int axis);
/* `starts` is NULL if the order has no chunks. */
node *scanned_from(call *c, node *x, op fold, int axis, reduction_order order, node *starts);

#endif
