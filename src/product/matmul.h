/* The matrix product, for operations that are written in it. */
#ifndef KILN_PRODUCT_MATMUL_H
#define KILN_PRODUCT_MATMUL_H

#include "ops/build.h"

/* As kn_matmul. */
node *multiplied(call *c, node *a, node *b);
node *multiplied_allowing(call *c, node *a, node *b, bool allows_tf32);

#endif
