/* Writing to a place: any views of an array, and positions that are data. Its kernel goes through the value's
 * elements and stores each, so it costs what it writes, provided that it can take over the base's memory. */
#include "base/util.h"
#include "graph/layout.h"
#include "primitives/gather.h"
#include "primitives/primitives.h"

const primitive blank_primitive = {.name = "blank", .fuses_as = CLASS_MEMORY};

node *node_blank(kn_device *device, kn_dtype dtype, const shape *s) {
    node *n = node_new(&blank_primitive, device, dtype, s, 0, NULL);
    if (n) n->buffer = NULL, n->layout = dense_layout(s);
    return n;
}

static void print(const node *n, text *out) {
    text_add(out, "scatter[%s]", n->op == OP_where ? "set" : op_table[n->op].name);
}

static void write(lowering *l, const node *n, const position *element, store *out) {
    builder *b = &l->builder;
    const node *place = n->inputs[2];
    for (const node *p = place; node_class(p) != CLASS_MEMORY; p = p->inputs[0])
        l->is_ordered |= node_class(p) == CLASS_GATHER && p->bounds != BOUNDS_SKIP;
    if (node_class(place) == CLASS_GATHER) l->unshared_axes = place->axis;
    out->value = lower_node(l, n->inputs[1], element), out->combine = n->op;
    position at = *element;
    for (; node_class(place) != CLASS_MEMORY; place = place->inputs[0]) {
        l->largest_index = max_i64(l->largest_index, place->size);
        if (node_class(place) != CLASS_GATHER) {
            at = input_position(l, place, 0, &at);
            continue;
        }
        value_id wanted = NO_STEP, picked = NO_STEP;
        at = gather_position(l, place, &at, &wanted, &picked);
        if (place->bounds == BOUNDS_SKIP && !lowering_has_stopped(l))
            out->condition =
                builder_apply(b, OP_greater_equal, wanted, builder_position(b, b->zero), NO_STEP);
    }
    l->largest_index = max_i64(l->largest_index, n->size);
    out->address = address_of(l, place, &at);
}

const primitive scatter_primitive = {
    .name = "scatter", .fuses_as = CLASS_SCATTER, .map = map_to_whole_input, .print = print, .write = write};

node *node_scatter(node *base, node *value, node *place, op combine) {
    node *n = node_new(&scatter_primitive, base->device, base->dtype, &base->shape, 3,
                       (node *const[]){base, value, place});
    if (n) n->op = combine, n->footprint = n->span = n->size;
    return n;
}

node *node_write(node *value, node *place, op combine) {
    node *base = place;
    while (!node_is_stored(base)) base = base->inputs[0];
    node *n = node_scatter(base, value, place, combine);
    if (n) n->axis = 1;
    return n;
}
