/* The derivatives and batches of a convolution. Those of its terms would keep every patch, and scatter. */
#include "nn/conv.h"

#include "nn/conv_direct.h"

typedef struct problem {
    conv_geometry geometry;
    int64_t wanted;
} problem;

static const problem *problem_of(const application *a) { return a->attributes; }
static conv_role role_of_operand(int64_t wanted, int operand) {
    return (conv_role)((wanted + 1 + operand) % 3);
}

static void put_in_roles(const problem *p, node *const *operands, node **known) {
    for (int i = 0; i < 2; i++) known[role_of_operand(p->wanted, i)] = operands[i];
}

/* The call may evaluate as it ends, and would then keep any patches that it still held. */
static void build(call *c, const application *a, node **results) {
    const problem *p = problem_of(a);
    node *known[3] = {0};
    put_in_roles(p, a->operands, known);
    BEGIN_NESTED_CALL(step, c);
    node *result = direct_conv(step, &p->geometry, (conv_role)p->wanted, known);
    if (!result) result = conv_terms(step, &p->geometry, (conv_role)p->wanted, known);
    *results = call_replace(c, NULL, step, result);
}

static node *shaped_like(call *c, node *t, const node *x) {
    return broadcast(c, converted(c, t, x->dtype), &x->shape);
}

static void forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *const *x = a->operands;
    node *first = performed_again(c, a, (node *const[]){shaped_like(c, tangents[0], x[0]), x[1]});
    *of_results =
        plus(c, first, performed_again(c, a, (node *const[]){x[0], shaped_like(c, tangents[1], x[1])}));
}

static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    const problem *p = problem_of(a);
    node *known[3] = {0};
    put_in_roles(p, a->operands, known);
    known[p->wanted] = shaped_like(c, *cotangents, a->results[0]);
    for (int i = 0; i < 2; i++)
        if (is_wanted[i]) of_operands[i] = convolved(c, &p->geometry, role_of_operand(p->wanted, i), known);
}

/* Under one filter, the new axis joins the batch. Otherwise it joins the groups. */
static void batch(call *c, const application *a, node *const *batched, int64_t size, node **results) {
    const problem *p = problem_of(a);
    const bool shares_filter =
        p->wanted != CONV_FILTER && !batched[role_of_operand(p->wanted, 1) == CONV_FILTER];
    node *operands[] = {a->operands[0], a->operands[1]};
    for (int i = 0, merged = 0; i < 2; i++) {
        const bool is_filter = role_of_operand(p->wanted, i) == CONV_FILTER;
        if (is_filter && shares_filter) continue;
        const int axis = !is_filter && !shares_filter;
        node *x = axis_moved(c, with_batch_axis(c, operands[i], batched[i], size), 0, axis);
        operands[i] = x ? axes_merged(c, x, 3U << axis, &merged) : NULL;
    }
    const int axis = p->wanted != CONV_FILTER && !shares_filter;
    const shape split = shape_with(&a->results[0]->shape, axis, size);
    *results = axis_moved(c, reshaped(c, performed_again(c, a, operands), &split), axis, 0);
}

node *convolved(call *c, const conv_geometry *g, conv_role wanted, node *const *known) {
    static const operation conv = {"conv", build, .forward = forward, .backward = backward, .batch = batch};
    const problem p = {*g, wanted};
    return performed(c, &conv, &p, sizeof p, 2,
                     (node *const[]){known[role_of_operand(wanted, 0)], known[role_of_operand(wanted, 1)]});
}
