/* Forward and reverse mode: one sweep over a traced graph, which adds the nodes of its derivative. */
#include "transform/rules.h"

#include "function/operation.h"
#include "graph/tracer.h"
#include "primitives/call.h"

typedef struct sweep {
    subgraph graph;
    bool *is_active; /* by place: it lies on a path of floats from an argument to a result */
    node **of;       /* by slot: its tangent; or its cotangent, which stays unbroadcast while it can */
} sweep;

node *as_argument(call *c, node *x) {
    return x && c->status == KN_OK ? call_hold(c, node_argument(x, true)) : NULL;
}

/* `tangents` is NULL if every argument counts. */
static bool begin(call *c, sweep *s, int count, node *const *arguments, node *const *tangents,
                  int result_count, node *const *results) {
    const subgraph *g = &s->graph;
    if (!list_dependents(c, count, arguments, result_count, results, &s->graph)) return false;
    bool *is_needed = CALL_ALLOCATE(c, g->count, bool);
    s->is_active = CALL_ALLOCATE(c, g->count, bool), s->of = CALL_ALLOCATE(c, g->slot_count, node *);
    if (!s->of) return false;
    for (int i = 0; i < count; i++)
        s->is_active[i] = !dtype_is_exact(arguments[i]->dtype) && (!tangents || tangents[i]);
    spread_forwards(g, true, s->is_active);
    for (int i = 0; i < result_count; i++)
        if (results[i]) is_needed[g->roots[i]] = true;
    for (int i = g->count - 1; i >= g->leaf_count; i--) {
        const member *m = &g->members[i];
        s->is_active[i] &= is_needed[i] && m->node->size;
        for (int j = s->is_active[i] ? differentiable_inputs(m->node) : 0; j--;)
            is_needed[m->inputs[j]] = true;
    }
    for (int i = g->leaf_count; i < g->count; i++)
        if (s->is_active[i] && is_idle_shift(g, s->is_active, i)) s->is_active[i] = false;
    return true;
}

static void refuse(call *c, const node *n) {
    if (n->primitive == &result_primitive) n = n->inputs[0];
    const char *name = n->primitive == &operation_primitive ? application_of(n).operation->name
                       : n->primitive == &call_primitive    ? attributes_of_call(n)->callee->name
                                                            : n->primitive->name;
    if (n->primitive == &draw_primitive) {
        call_record_failure(
            c, KN_ERROR_VALUE,
            "a draw from %s has a derivative only in its location and scale; give it one with "
            "custom_vjp, or use stop_gradient",
            sampler_name(n->sampler));
        return;
    }
    call_record_failure(c, KN_ERROR_VALUE,
                        "%s has no derivative; give it one with custom_vjp, or use stop_gradient", name);
}

static node *like(call *c, node *t, const node *n) {
    return t && !dtype_is_exact(n->dtype) ? broadcast(c, converted_on(c, t, n->dtype, n->device), &n->shape)
                                          : NULL;
}

/* A linear rule is applied to zeros that are arguments, and reverse mode through that is its transpose. */
static node **zero_arguments(call *c, int count, node *const *examples) {
    node **zeros = CALL_ALLOCATE(c, count, node *);
    for (int i = 0; zeros && i < count; i++) zeros[i] = as_argument(c, zeros_like(c, examples[i]));
    return c->status == KN_OK ? zeros : NULL;
}

static void operation_forward(call *c, const application *a, node *const *tangents, node **of_results) {
    if (a->operation->forward) {
        a->operation->forward(c, a, tangents, of_results);
        return;
    }
    bool *is_wanted = CALL_ALLOCATE(c, a->operand_count, bool);
    node **shares = CALL_ALLOCATE(c, a->operand_count, node *),
         **given = CALL_ALLOCATE(c, a->result_count, node *),
         **zeros = zero_arguments(c, a->result_count, a->results);
    if (!zeros) return;
    for (int i = 0; i < a->operand_count; i++) is_wanted[i] = tangents[i];
    for (int i = 0; i < a->result_count; i++) given[i] = dtype_is_exact(zeros[i]->dtype) ? NULL : zeros[i];
    a->operation->backward(c, a, given, is_wanted, shares);
    for (int i = 0; i < a->operand_count; i++)
        shares[i] = tangents[i] ? summed_like(c, shares[i], a->operands[i]) : NULL;
    pull_back(c, a->result_count, zeros, a->operand_count, shares, tangents, of_results);
}

static void operation_backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                               node **of_operands) {
    if (a->operation->backward) {
        a->operation->backward(c, a, cotangents, is_wanted, of_operands);
        return;
    }
    node **tangents = CALL_ALLOCATE(c, a->result_count, node *),
         **given = CALL_ALLOCATE(c, a->operand_count, node *),
         **zeros = zero_arguments(c, a->operand_count, a->operands);
    if (!zeros) return;
    for (int i = 0; i < a->operand_count; i++) given[i] = is_wanted[i] ? zeros[i] : NULL;
    a->operation->forward(c, a, given, tangents);
    for (int i = 0; i < a->result_count; i++)
        tangents[i] = cotangents[i] ? like(c, tangents[i], a->results[i]) : NULL;
    pull_back(c, a->operand_count, zeros, a->result_count, tangents, cotangents, of_operands);
}

static bool open_differentiable(call *c, node *n, application *a) {
    if (open_application(c, n, a) && !a->operation->forward && !a->operation->backward) refuse(c, n);
    return c->status == KN_OK;
}

static void step_forward(call *c, const sweep *s, const member *m) {
    node *n = m->node, **tangents = CALL_ALLOCATE(c, n->input_count, node *), **own = &s->of[m->slot];
    bool has_any = false;
    for (int j = tangents ? differentiable_inputs(n) : 0; j--;)
        has_any |= (tangents[j] = s->of[input_slot(&s->graph, m, j)]) != NULL;
    application a;
    if (!has_any) return;
    if (n->primitive != &operation_primitive) {
        if (rules_for(n)->forward) *own = like(c, rules_for(n)->forward(c, n, tangents), n);
        else refuse(c, n);
    } else if (open_differentiable(c, n, &a)) {
        operation_forward(c, &a, tangents, own);
        for (int i = 0; i < a.result_count; i++) own[i] = like(c, own[i], a.results[i]);
    }
}

static void step_backward(call *c, const sweep *s, const member *m) {
    node *n = m->node, **own = &s->of[m->slot];
    bool has_any = false;
    for (int i = 0; i < count_values(n); i++) has_any |= own[i] != NULL;
    if (!has_any) return;
    bool *is_wanted = CALL_ALLOCATE(c, n->input_count, bool);
    node **shares = CALL_ALLOCATE(c, n->input_count, node *);
    if (!shares) return;
    for (int j = differentiable_inputs(n); j--;) is_wanted[j] = s->is_active[m->inputs[j]];
    application a;
    const bool is_operation = n->primitive == &operation_primitive;
    if (is_operation && open_differentiable(c, n, &a)) {
        for (int i = 0; i < a.result_count; i++) own[i] = broadcast(c, own[i], &a.results[i]->shape);
        operation_backward(c, &a, own, is_wanted, shares);
    }
    if (!is_operation && !rules_for(n)->backward) refuse(c, n);
    for (int j = 0; j < n->input_count && c->status == KN_OK; j++) {
        node **sum = &s->of[input_slot(&s->graph, m, j)];
        const node *x = n->inputs[j];
        if (!is_wanted[j]) continue;
        if (is_operation) *sum = plus(c, *sum, summed_into(c, shares[j], x));
        else if (n->primitive == &apply_primitive) *sum = apply_rules.backward(c, n, j, *own, *sum);
        else
            *sum =
                rules_for(n)->backward(c, n, j, broadcast(c, *own, &n->shape), broadcast(c, *sum, &x->shape));
    }
}

static bool has_step(const sweep *s, int place) {
    const primitive *p = s->graph.members[place].node->primitive;
    return s->is_active[place] && p != &outcome_primitive;
}

bool push_forward(call *c, int count, node *const *arguments, node *const *tangents, int result_count,
                  node *const *results, node **of_results) {
    sweep s;
    const subgraph *g = &s.graph;
    if (!begin(c, &s, count, arguments, tangents, result_count, results)) return false;
    for (int i = 0; i < count; i++) s.of[i] = like(c, tangents[i], arguments[i]);
    for (int i = g->leaf_count; i < g->count && c->status == KN_OK; i++)
        if (has_step(&s, i)) step_forward(c, &s, &g->members[i]);
    for (int i = 0; i < result_count; i++)
        of_results[i] = results[i] ? s.of[g->members[g->roots[i]].slot] : NULL;
    return c->status == KN_OK;
}

bool pull_back(call *c, int count, node *const *arguments, int result_count, node *const *results,
               node *const *cotangents, node **of_arguments) {
    sweep s;
    const subgraph *g = &s.graph;
    if (!begin(c, &s, count, arguments, NULL, result_count, results)) return false;
    for (int i = 0; i < result_count; i++) {
        if (!results[i]) continue;
        node **sum = &s.of[g->members[g->roots[i]].slot];
        *sum = plus(c, *sum, like(c, cotangents[i], results[i]));
    }
    for (int i = g->count - 1; i >= g->leaf_count && c->status == KN_OK; i--)
        if (has_step(&s, i)) step_backward(c, &s, &g->members[i]);
    for (int i = 0; i < count; i++) of_arguments[i] = broadcast(c, s.of[i], &arguments[i]->shape);
    return c->status == KN_OK;
}
