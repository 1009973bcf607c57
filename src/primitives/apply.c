/* An elementwise op: a row of ir/op_table.h, or a cast. */
#include "primitives/primitives.h"

#include "lower/lower.h"

static void print(const node *n, text *out) { text_add(out, "%s", op_table[n->op].name); }

static element_cost cost(const node *n, const costs *prices) {
    const kn_dtype operands = n->inputs[n->input_count - 1]->dtype;
    if (n->op == OP_cast && operands == n->dtype) return (element_cost){0};
    const bool is_wide = operands == KN_FLOAT64 && op_is_from_library(n->op, operands);
    return (element_cost){op_cost(n->op, operands) + is_wide * prices->wide_function,
                          op_code(n->op, operands)};
}

static value_id lower(lowering *l, const node *n, const position *at) {
    value_id in[3] = {NO_STEP, NO_STEP, NO_STEP};
    for (int i = 0; i < n->input_count; i++) in[i] = lower_input(l, n, i, at);
    if (lowering_has_stopped(l)) return l->builder.zero;
    return n->op == OP_cast ? builder_cast(&l->builder, in[0], n->dtype)
                            : builder_apply(&l->builder, n->op, in[0], in[1], in[2]);
}

const primitive apply_primitive = {.name = "apply",
                                   .fuses_as = CLASS_ELEMENTWISE,
                                   .map = map_by_broadcasting,
                                   .print = print,
                                   .cost = cost,
                                   .lower = lower};

/* Of two of one size, one may only repeat or pair the elements of smaller arrays. */
static bool has_more_data(const node *a, const node *b) {
    return a->size != b->size ? a->size > b->size : b->footprint < b->size && a->footprint > b->footprint;
}

node *node_apply(op o, kn_dtype dtype, const shape *s, node *const *inputs) {
    node *n = node_new(&apply_primitive, inputs[0]->device, dtype, s, op_table[o].arity, inputs);
    if (!n) return NULL;
    n->op = o;
    const node *largest = inputs[0];
    for (int i = 0; i < n->input_count; i++) {
        if (has_more_data(inputs[i], largest)) largest = inputs[i];
        node_inherit_run(n, inputs[i], NULL);
    }
    if (largest->size > 1)
        n->fast_axis = largest->fast_axis < 0 ? -1 : largest->fast_axis + s->ndim - largest->shape.ndim;
    return n;
}

node *as_type(call *c, node *x, kn_dtype dtype) {
    if (!x || c->status != KN_OK) return NULL;
    return x->dtype == dtype ? x : call_hold(c, node_apply(OP_cast, dtype, &x->shape, &x));
}

node *applied(call *c, op o, node *a, node *b) {
    if (!a || !b || c->status != KN_OK) return NULL;
    shape s;
    shape_broadcast(&a->shape, &b->shape, &s);
    if (!call_check(c, shape_check(&s))) return NULL;
    return call_hold(c, node_apply(o, op_result_type(o, a->dtype), &s, (node *const[]){a, b}));
}
