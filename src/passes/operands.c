/* Calls and scatters work on memory. Each operand is read where it lies if its strides will do, and is copied
 * otherwise. One that is overwritten is always copied here; tasks.c drops the copy if the original is dead.
 */
#include "passes/compiler.h"

#include "base/util.h"
#include "graph/layout.h"

#include <stdlib.h>

/* A reshape that is asked for can take over its input's memory only if nothing reads past it. */
static bool is_read_through(const node *x) {
    return node_is_view(x) && !(x->primitive == &reshape_primitive && x->marks & MARK_ASKED_FOR);
}

node *base_of_operand(node *operand) {
    while (is_read_through(operand)) operand = operand->inputs[0];
    return operand;
}

bool locate_operand(const node *operand, node **base, layout *where) {
    if (is_read_through(operand))
        return locate_operand(operand->inputs[0], base, where) && layout_through(operand, where);
    *base = (node *)operand;
    *where = node_class(operand) == CLASS_MEMORY ? operand->layout : dense_layout(&operand->shape);
    return true;
}

static bool is_plainly_dense(compiler *k, const node *x, const node *base, const layout *where) {
    if (where->offset || !layout_is_dense(where, &x->shape)) return false;
    return node_class(base) != CLASS_MEMORY || (base->dtype != KN_BOOL && !(base->marks & MARK_MISALIGNED) &&
                                                assume_fixed(&k->program->assumed, base->first_parameter));
}

static node *readable(compiler *k, const callee *reader, int which, node *x) {
    node *base = NULL;
    layout where;
    /* Strides transpose and broadcast for nothing, but a part of a pending array is best computed alone. */
    const bool is_located = locate_operand(x, &base, &where) &&
                            (node_class(base) == CLASS_MEMORY || node_class(base) >= CLASS_SCATTER ||
                             base->marks & MARKS_OF_WHOLE || base->size <= x->size);
    if (!is_located || !((reader->accepts && reader->accepts(k->device, which, &x->shape, where.strides)) ||
                         is_plainly_dense(k, x, base, &where)))
        return stored_copy(k, x, MARK_OPERAND);
    if (node_class(base) != CLASS_MEMORY) base->marks |= MARK_OPERAND;
    return x;
}

static node *with_operands_placed(compiler *k, node *n, const node *old, void *context) {
    (void)old, (void)context;
    node *inputs[MOST_CALL_OPERANDS];
    if (node_class(n) == CLASS_SCATTER) {
        inputs[0] = scatter_is_effect(n) ? n->inputs[0]
                                         : stored_copy(k, n->inputs[0], MARK_OPERAND | MARK_OVERWRITTEN);
        /* The value gets a node of its own, which can be stored aside should it overlap the place. */
        inputs[1] = call_hold(k->call, node_apply(OP_cast, n->dtype, &n->inputs[1]->shape, &n->inputs[1]));
        inputs[2] = n->inputs[2];
    } else if (n->primitive == &call_primitive) {
        const call_attributes *a = attributes_of_call(n);
        for (int i = 0; i < n->input_count; i++) {
            bool is_overwritten = false;
            for (int j = 0; j < a->result_count; j++) is_overwritten |= a->results[j].overwrites == 1 + i;
            inputs[i] = is_overwritten ? stored_copy(k, n->inputs[i], MARK_OPERAND | MARK_OVERWRITTEN)
                                       : readable(k, a->callee, i, n->inputs[i]);
        }
    } else {
        return n;
    }
    return k->call->status == KN_OK ? call_hold(k->call, node_like(n, inputs)) : NULL;
}

static void let_offset_move(compiler *k, node *n, bool is_small) {
    assumptions *assumed = &k->program->assumed;
    n->marks |= MARK_MOVES;
    /* Then two views at one offset have one address. */
    for (int i = 0; i < n->place; i++) {
        const node *other = k->graph.nodes[i];
        if (!(other->marks & MARK_MOVES) || assumed->of[n->first_parameter].same_as >= 0 ||
            !assume_equal(assumed, n->first_parameter, other->first_parameter))
            continue;
        n->first_parameter = other->first_parameter, n->layout.offset = other->layout.offset;
        return;
    }
    if (is_small || !assume_aligned(assumed, n->first_parameter)) n->layout.offset |= 1;
}

/* Fixed offsets let the views of one input share loads, and let an update run in place. A lone slice gains
 * nothing, and is likely to be another next time. */
static void bind_offsets(compiler *k) {
    const graph *g = &k->graph;
    int *parts = compiler_allocate(k, (size_t)k->source->input_count + 1, sizeof(int));
    bool is_small = true, has_update = false;
    for (int i = 0; parts && i < g->count; i++) {
        const node *n = g->nodes[i];
        is_small &= n->size < SMALL_WORK || node_class(n) == CLASS_MEMORY || node_class(n) == CLASS_SCATTER;
        has_update |= n->primitive == &update_primitive;
        if (n->marks & MARK_IS_PART) parts[1 + n->axis]++;
    }
    for (int i = 0; parts && i < g->count; i++) {
        node *n = g->nodes[i];
        if (n->primitive != &input_primitive || k->program->assumed.of[n->first_parameter].is_fixed) continue;
        const bool is_lone = n->marks & MARK_IS_PART && parts[1 + n->axis] == 1 && !has_update;
        if (is_lone || !assume_fixed(&k->program->assumed, n->first_parameter))
            let_offset_move(k, n, is_small);
    }
    free(parts);
}

void place_operands(compiler *k) {
    rewrite_graph(k, with_operands_placed, NULL);
    bind_offsets(k);
}
