/* Rotating one axis. */
#include "primitives/primitives.h"

#include "lower/lower.h"

#include <inttypes.h>

static axis_map map(const node *n, int input, int axis) {
    (void)input;
    axis_map m = following(axis);
    if (axis == n->axis) m.start = n->shift, m.wraps = true;
    return m;
}

static int64_t *describe(const node *n, int64_t *words) {
    *words++ = n->shift;
    return words;
}

static void print(const node *n, text *out) {
    text_add(out, "roll[axis %d from %" PRId64 "]", n->axis, n->shift);
}

static element_cost cost(const node *n, const costs *prices) {
    (void)n;
    return (element_cost){prices->wrap, 2};
}

static value_id lower(lowering *l, const node *n, const position *at) { return lower_input(l, n, 0, at); }

const primitive roll_primitive = {.name = "roll",
                                  .fuses_as = CLASS_ELEMENTWISE,
                                  .permutes = true,
                                  .map = map,
                                  .describe = describe,
                                  .print = print,
                                  .cost = cost,
                                  .lower = lower};

node *node_roll(node *x, int axis, int64_t shift) {
    node *n = node_new(&roll_primitive, x->device, x->dtype, &x->shape, 1, &x);
    if (!n) return NULL;
    n->axis = axis, n->shift = shift, n->fast_axis = x->fast_axis, n->run = x->run;
    return n;
}
