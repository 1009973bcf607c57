/* What the public reductions share. */
#ifndef KILN_OPS_STATISTICS_H
#define KILN_OPS_STATISTICS_H

#include "ops/build.h"

#include <kiln/reduce.h>

/* A reduction's checked arguments. */
typedef struct reduction {
    node *x, *given; /* in the options' type, and in its own */
    uint32_t axes;
    kn_reduce_options options;
} reduction;

typedef node *statistic(call *c, const reduction *r);

kn_array *call_reduction(kn_scope *scope, const char *name, statistic *compute, kn_array *x,
                         const kn_reduce_options *options);

static inline node *over_axes(call *c, const reduction *r, node *x, op fold) {
    return reduced(c, x, fold, r->axes, r->options.keepdims);
}

/* Statistics of integers are float64. Those of 16-bit floats round once, at the end. */
static inline kn_dtype statistic_type(const reduction *r) {
    return dtype_is_exact(r->x->dtype) ? KN_FLOAT64 : r->x->dtype;
}

static inline node *as_float(call *c, const reduction *r) {
    return converted(c, r->x, dtype_is_narrow(r->x->dtype) ? KN_FLOAT32 : statistic_type(r));
}

/* gaps.c: x with a number in place of each NaN. */
node *with_gaps_as(call *c, node *x, double number);

#endif
