/* The same elements, in row-major memory of their own. It costs nothing if its input's memory is dead. */
#include "primitives/primitives.h"

#include "lower/lower.h"

static value_id lower(lowering *l, const node *n, const position *at) { return lower_input(l, n, 0, at); }

const primitive copy_primitive = {
    .name = "copy", .fuses_as = CLASS_ELEMENTWISE, .map = map_by_broadcasting, .lower = lower};

node *node_copy(node *x) {
    node *n = node_new(&copy_primitive, x->device, x->dtype, &x->shape, 1, &x);
    if (n) n->footprint = n->span = n->size;
    return n;
}
