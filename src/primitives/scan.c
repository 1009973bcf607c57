/* Running results along one axis. */
#include "primitives/fold.h"
#include "primitives/primitives.h"

static axis_map map(const node *n, int input, int axis) {
    (void)input;
    axis_map m = following(axis);
    m.is_free = axis == n->axis;
    return m;
}

/* Whether the position is that of the nest's own loop over chunks of this length. Stores that may meet have
 * an order of their own. */
static bool walks_chunks(lowering *l, value_id at, int64_t chunk) {
    const value_id parts[] = {l->scan_chunk, l->column_loop};
    return l->space.order.chunk == chunk && !l->is_ordered &&
           at == index_sum(&l->builder, 0, 2, parts, (const int64_t[]){chunk, 1});
}

/* A scan fuses with a consumer that walks its axis from the start, in the scan's own order. */
static value_id lower(lowering *l, const node *n, const position *at) {
    builder *b = &l->builder;
    const int64_t extent = n->shape.extents[n->axis];
    static const char out_of_step[] = "its consumer does not go along its axis in its order";
    if (n->order.chunk && !walks_chunks(l, at->at[n->axis], n->order.chunk))
        return ask_to_store(l, n, out_of_step);
    const value_id loop = n->order.chunk ? l->column_loop : at->at[n->axis];
    const value along = b->values[loop];
    if (n->order.lanes == 1 && !n->order.chunk && (along.kind == STEP_LITERAL || loop == b->zero))
        return unroll_fold(l, n, *at, along.x + 1);

    position others = *at;
    others.at[n->axis] = n->order.chunk ? l->scan_chunk : b->zero;
    const bool in_step =
        along.kind == STEP_LOOP && along.x == (n->order.chunk ? n->order.chunk : extent) &&
        (along.cooperative ? have_same_lanes(l->space.order, n->order) : n->order.lanes == 1);
    if (!in_step || loops_of(l, &others, n->shape.ndim) & ~(uint32_t)ROW_LOOP)
        return ask_to_store(l, n, out_of_step);
    const value_id element = lower_node(l, n->inputs[0], at);
    const value scan = {.kind = STEP_SCAN, .dtype = n->dtype, .op = n->op, .loops = ROW_LOOP};
    const value_id running = builder_add(b, scan, element, NO_STEP, loop);
    if (!n->order.chunk) return running;
    const value_id carry = lower_node(l, n->inputs[1], &others);
    return lowering_has_stopped(l) ? b->zero : builder_apply(b, n->op, carry, running, NO_STEP);
}

static const primitive scan_primitive = {.name = "scan",
                                         .fuses_as = CLASS_SCAN,
                                         .map = map,
                                         .describe = describe_order,
                                         .print = print_order,
                                         .cost = cost_of_fold,
                                         .lower = lower};

node *node_scan(node *x, op fold, int axis, reduction_order order, node *carries) {
    node *n = node_new(&scan_primitive, x->device, x->dtype, &x->shape, carries ? 2 : 1,
                       (node *const[]){x, carries});
    if (n) n->op = fold, n->axis = axis, n->order = order, n->fast_axis = x->fast_axis;
    return n;
}
