/* What single elements share with the other operations. */
#ifndef KILN_OPS_NUMBER_H
#define KILN_OPS_NUMBER_H

#include "graph/array.h"

/* elementwise.c: the one op, and the type of its operands, that a public op on these comes to. False if it is
 * refused, or takes more. It looks only at their primitives, devices, types, weakness and constant values. */
bool comes_to_one_op(op *o, node *const *operands, kn_dtype *dtype);

/* For each read of one element of x, whose value is `whole`. It may evaluate that. */
void count_element_read(kn_array *x, node *whole);

#endif
