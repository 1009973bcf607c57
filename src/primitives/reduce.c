/* Folding one axis, in an order that is part of the node. */
#include "primitives/primitives.h"

#include "base/util.h"
#include "primitives/fold.h"
#include "target/order.h"

#include <inttypes.h>

enum { UNROLLING_BUDGET = 512 /* in additions */, FEW_ROWS = 4 };

static axis_map map(const node *n, int input, int axis) {
    (void)input;
    const int chunks = n->order.chunk ? chunks_axis(n->axis, n->order) : -1, kept = axis - (axis > n->axis);
    if (axis != n->axis) return following(kept + (chunks >= 0 && kept >= chunks));
    return (axis_map){.axes = chunks < 0 ? 0 : 1U << chunks, .is_free = true};
}

int64_t *describe_order(const node *n, int64_t *words) {
    *words++ = 2 * n->order.lanes + n->order.interleaves, *words++ = n->order.chunk;
    return words;
}

void print_order(const node *n, text *out) {
    text_add(out, "%s[%s, axis %d", n->primitive->name, op_table[n->op].name, n->axis);
    if (n->order.lanes > 1) text_add(out, ", %d lanes", n->order.lanes);
    if (n->order.chunk) text_add(out, ", chunks of %" PRId64, n->order.chunk);
    text_add(out, "]");
}

element_cost cost_of_fold(const node *n, const costs *prices) {
    (void)prices;
    return (element_cost){1, n->order.lanes > 1 ? 24 : 4};
}

value_id unroll_fold(lowering *l, const node *n, position at, int64_t count) {
    builder *b = &l->builder;
    const node *x = n->inputs[0];
    const value identity = {
        .kind = STEP_SCALAR, .dtype = x->dtype, .x = -1, .y = fold_identity(n->op, x->dtype).i64};
    value_id running = NO_STEP, winner = builder_cast(b, builder_position(b, b->zero), KN_INT32);
    if (n->op == OP_add || n->op == OP_multiply)
        running = builder_add(b, identity, NO_STEP, NO_STEP, NO_STEP);
    l->has_unrolled = true;
    for (int64_t turn = 0; turn < count; turn++) {
        at.at[n->axis] = builder_literal(b, turn);
        const value_id element = lower_node(l, x, &at);
        if (lowering_has_stopped(l)) return b->zero;
        if (running == NO_STEP) {
            running = element;
        } else if (fold_finds_position(n->op)) {
            const value_id wins = builder_apply(b, n->op, element, running, NO_STEP);
            running = builder_apply(b, OP_where, wins, element, running);
            winner = builder_apply(b, OP_where, wins,
                                   builder_cast(b, builder_position(b, at.at[n->axis]), KN_INT32), winner);
        } else {
            running = builder_apply(b, n->op, running, element, NO_STEP);
        }
    }
    return fold_finds_position(n->op) ? builder_cast(b, winner, KN_INT64) : running;
}

static bool should_unroll(lowering *l, const node *n, uint32_t loops) {
    const node *x = n->inputs[0];
    const int64_t extent = x->shape.extents[n->axis];
    return l->may_unroll && n->order.lanes == 1 && !n->order.chunk &&
           extent <= (x->fast_axis == n->axis ? SHORT_AXIS : TINY_AXIS) &&
           saturating_product(times_reached(l, loops), extent) >= SMALL_WORK / 4 &&
           (double)extent * (inlined_cost(l->notes, l->prices, x).arithmetic + 1) <= UNROLLING_BUDGET;
}

/* Whether the nest can fold it in its own order, and with as many threads as a kernel of its own would. */
static bool fits_nest(const lowering *l, const node *n, uint32_t loops) {
    const node *x = n->inputs[0];
    const bool is_nested = loops & ~(uint32_t)ROW_LOOP, has_lanes = l->space.order.lanes > 1;
    if (n->order.lanes > 1) return !is_nested && have_same_lanes(n->order, l->space.order);
    const bool is_starved =
        has_lanes && l->space.rows < FEW_ROWS && x->size >= SMALL_WORK && n->size > l->space.rows;
    return !is_starved && (x->shape.extents[n->axis] <= SHORT_AXIS || !(is_nested || has_lanes));
}

static value_id lower(lowering *l, const node *n, const position *at) {
    const int64_t extent = n->inputs[0]->shape.extents[n->axis];
    const uint32_t loops = loops_of(l, at, n->shape.ndim);
    if (!fits_nest(l, n, loops)) return ask_to_store(l, n, "its order does not fit its consumer's loops");
    position from = input_position(l, n, 0, at);
    if (extent == 1 || should_unroll(l, n, loops)) return unroll_fold(l, n, from, extent);

    value_id loop = NO_STEP;
    if (n->order.chunk)
        from.at[n->axis] = chunk_loop(l, at->at[chunks_axis(n->axis, n->order)], extent, n->order, &loop);
    else from.at[n->axis] = loop = builder_loop(&l->builder, extent, NO_STEP, n->order.lanes > 1, loops);
    const value_id element = lower_in_loop(l, n->inputs[0], &from, loop, loops);
    return builder_add(&l->builder, (value){.kind = STEP_RESULT, .dtype = n->dtype, .op = n->op}, element,
                       NO_STEP, loop);
}

static const primitive reduce_primitive = {.name = "reduce",
                                           .fuses_as = CLASS_REDUCTION,
                                           .map = map,
                                           .describe = describe_order,
                                           .print = print_order,
                                           .cost = cost_of_fold,
                                           .lower = lower};

node *node_reduce(node *x, op fold, int axis, reduction_order order) {
    shape s = shape_without(&x->shape, axis);
    if (order.chunk)
        s = shape_with(&s, chunks_axis(axis, order), divide_up(x->shape.extents[axis], order.chunk));
    node *n =
        node_new(&reduce_primitive, x->device, fold_finds_position(fold) ? KN_INT64 : x->dtype, &s, 1, &x);
    if (!n) return NULL;
    n->op = fold, n->axis = axis, n->order = order;
    if (order.chunk || order.lanes > 1)
        n->footprint = n->span = n->size; /* it will be stored, or be a row's */
    else if (x->fast_axis == axis || x->fast_axis < 0) n->fast_axis = -1;
    else n->fast_axis = x->fast_axis - (x->fast_axis > axis);
    return n;
}

/* Folds groups of so many positions as if each were one, then within the group, and then whatever is left
 * over. */
static node *folded_abreast(call *c, node *x, op fold, int axis, int64_t abreast) {
    const int64_t extent = x->shape.extents[axis], whole = extent - extent % abreast;
    shape grouped = shape_with(&x->shape, axis + 1, abreast);
    grouped.extents[axis] = extent / abreast;
    node *most = axis_folded(
        c, axis_folded(c, reshaped(c, sliced(c, x, axis, 0, whole, 1), &grouped), fold, axis), fold, axis);
    if (whole == extent) return most;
    return applied(c, fold, most, axis_folded(c, sliced(c, x, axis, whole, extent - whole, 1), fold, axis));
}

node *axis_folded(call *c, node *x, op fold, int axis) {
    if (!x || c->status != KN_OK) return NULL;
    const int64_t abreast = rows_abreast(x, axis);
    if (abreast) return folded_abreast(c, x, fold, axis, abreast);
    const reduction_order order = order_for_fold(x, axis);
    node *result = call_hold(c, node_reduce(x, fold, axis, order));
    return order.chunk ? axis_folded(c, result, fold, chunks_axis(axis, order)) : result;
}
