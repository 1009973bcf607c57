/* The matrix product, for operations that are written in it. */
#ifndef KILN_PRODUCT_MATMUL_H
#define KILN_PRODUCT_MATMUL_H

#include "ops/build.h"

/* As a matrix with the same last axis. */
node *all_rows(call *c, node *x);
/* As kn_matmul. */
node *multiplied(call *c, node *a, node *b);
/* As kn_matmul_as. */
node *multiplied_as(call *c, node *a, node *b, kn_dtype dtype, bool allows_tf32);

#endif
