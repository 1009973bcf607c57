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

node *reversed(call *c, node *x, int axis);
/* Along the last axis: 1, and then all but the last element. */
node *delayed_by_one(call *c, node *x);

/* float_product.c: what the operations of product_rules.c are built of. x has elements. */
node *rescaled_product(call *c, node *x, int axis);
node *rescaled_running_product(call *c, node *x, int axis);
node *rescaled_products_of_others(call *c, node *x);

#endif
