/* Short names for the elementwise pieces of build.h, in a function whose call is `c`. */
#ifndef KILN_OPS_ARITHMETIC_H
#define KILN_OPS_ARITHMETIC_H

#include "ops/build.h"

#define OF(name, x) unary(c, OP_##name, x)
#define IS(a, relation, b) binary(c, OP_##relation, a, b)
#define NUMBER(x) weak_float(c, x)
#define WHOLE(x) weak_int(c, x)
#define ADD(a, b) binary(c, OP_add, a, b)
#define SUBTRACT(a, b) binary(c, OP_subtract, a, b)
#define MULTIPLY(a, b) binary(c, OP_multiply, a, b)
#define DIVIDE(a, b) binary(c, OP_divide, a, b)
#define BOTH(a, b) binary(c, OP_logical_and, a, b)
#define EITHER(a, b) binary(c, OP_logical_or, a, b)

/* x in the type that it is worked on in. */
static inline node *widened(call *c, node *x) {
    return x ? converted(c, x, dtype_worked_in(x->dtype)) : NULL;
}

#endif
