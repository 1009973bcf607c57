/* Reading at positions that are data. */
#include "primitives/gather.h"

#include "primitives/primitives.h"

static axis_map map(const node *n, int input, int axis) {
    return input == 0 && axis == n->axis ? map_to_whole_input(n, input, axis) : following(axis);
}

static int64_t *describe(const node *n, int64_t *words) {
    *words++ = n->bounds;
    return words;
}

static void print(const node *n, text *out) { text_add(out, "gather[axis %d]", n->axis); }

static element_cost cost(const node *n, const costs *prices) {
    (void)n, (void)prices;
    return (element_cost){1, 2};
}

/* The index that a position was made from, if that is a pick on an axis no longer than this. */
static value_id earlier_pick(const builder *b, value_id wanted, int64_t extent) {
    const value *after = &b->values[wanted];
    if (after->kind != VALUE_AFTER) return NO_STEP;
    const value *made = &b->values[after->a];
    return made->kind == STEP_POSITION && made->a == after->b && b->values[after->b].x <= extent ? after->b
                                                                                                 : NO_STEP;
}

position gather_position(lowering *l, const node *n, const position *at, value_id *wanted, value_id *picked) {
    const int64_t extent = n->inputs[0]->shape.extents[n->axis];
    *wanted = lower_input(l, n, 1, at);
    *picked = earlier_pick(&l->builder, *wanted, extent);
    if (*picked == NO_STEP)
        *picked = builder_add(&l->builder, (value){.kind = STEP_PICK, .op = n->bounds, .x = extent}, *wanted,
                              NO_STEP, NO_STEP);
    position from = input_position(l, n, 0, at);
    if (extent > 1) from.at[n->axis] = *picked;
    return from;
}

/* The index that a sum of positions comes to, as a sliding window's does; or NO_STEP. */
static value_id as_index(builder *b, value_id wanted) {
    const value v = b->values[wanted];
    if (v.kind == STEP_POSITION) return v.a;
    if (v.kind != STEP_APPLY || v.op != OP_add || b->values[v.b].kind != STEP_POSITION) return NO_STEP;
    const value_id terms[] = {as_index(b, v.a), b->values[v.b].a};
    return terms[0] == NO_STEP ? NO_STEP : index_sum(b, 0, 2, terms, (const int64_t[]){1, 1});
}

static value_id lower(lowering *l, const node *n, const position *at) {
    builder *b = &l->builder;
    const value_id index = n->bounds == BOUNDS_KNOWN ? as_index(b, lower_input(l, n, 1, at)) : NO_STEP;
    if (index != NO_STEP) {
        position from = input_position(l, n, 0, at);
        from.at[n->axis] = index;
        return lower_node(l, n->inputs[0], &from);
    }
    value_id wanted = NO_STEP, picked = NO_STEP;
    const position from = gather_position(l, n, at, &wanted, &picked);
    const value_id element = lower_node(l, n->inputs[0], &from);
    /* Where every position gives the same element, a fault in the positions must still reach the result. */
    const value *have = &b->values[element], *need = &b->values[picked];
    if (n->bounds == BOUNDS_CLAMP && !(need->checks & ~have->checks) && !(need->inputs & ~have->inputs))
        return element;
    return builder_add(b, (value){.kind = VALUE_AFTER, .dtype = n->dtype}, element, picked, NO_STEP);
}

const primitive gather_primitive = {.name = "gather",
                                    .fuses_as = CLASS_GATHER,
                                    .map = map,
                                    .describe = describe,
                                    .print = print,
                                    .cost = cost,
                                    .lower = lower};

node *node_gather(node *x, node *positions, int axis, const shape *s, bounds b) {
    node *n = node_new(&gather_primitive, x->device, x->dtype, s, 2, (node *const[]){x, positions});
    if (n) n->axis = axis, n->bounds = b;
    if (n && b == BOUNDS_CHECK) n->taints |= MAY_FAIL;
    return n;
}
