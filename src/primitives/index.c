/* Each element's position along one axis. */
#include "primitives/primitives.h"

#include "lower/lower.h"

static value_id lower(lowering *l, const node *n, const position *at) {
    return builder_position(&l->builder, at->at[n->axis]);
}

static void print(const node *n, text *out) { text_add(out, "index[axis %d]", n->axis); }

const primitive index_primitive = {
    .name = "index", .fuses_as = CLASS_GENERATED, .print = print, .lower = lower};

node *node_index(kn_device *device, const shape *s, int axis) {
    node *n = node_new(&index_primitive, device, KN_INT64, s, 0, NULL);
    if (n) n->axis = axis;
    return n;
}
