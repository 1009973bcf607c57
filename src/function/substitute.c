/* Copying subgraphs. */
#include "function/substitute.h"

#include "function/operation.h"
#include "graph/recorder.h"
#include "primitives/primitives.h"

/* What a built operation's outcomes take their values from: its inputs are the results. */
static const primitive results_primitive = {.name = "results", .fuses_as = CLASS_OPAQUE};

/* This and `copied` give a reference, or NULL with the failure recorded. */
static node *built(const node *n) {
    const application a = application_of(n);
    BEGIN_CALL(NULL, a.operation->name);
    node **results = CALL_ALLOCATE(c, a.result_count, node *), *all = NULL;
    if (results) a.operation->build(c, &a, results);
    if (c->status == KN_OK)
        call_check(
            c, (all = node_new(&results_primitive, n->device, KN_BOOL, &n->shape, a.result_count, results))
                   ? KN_OK
                   : error_status());
    call_end(c);
    return all;
}

static void note_keys(node *n) {
    int count = 0;
    const int64_t *words = n->primitive->parameters ? n->primitive->parameters(n, &count) : NULL;
    for (int i = 0; i < count && n->primitive != &constant_primitive; i++)
        if (recorder_knows_key((uint64_t)words[i])) n->taints |= READS_STEP_INPUT;
}

node *node_copied_onto(const node *n, node *const *inputs) {
    node *copy = node_like(n, inputs);
    if (!copy) return NULL;
    if (n->primitive->retain) n->primitive->retain(copy);
    copy->taints |= (n->taints & MAY_FAIL) | (n->primitive == &operation_primitive ? READS_ARGUMENT : 0);
    note_keys(copy);
    return copy;
}

static node *copied(const substitution *s, int place, node *const *inputs, int *next_use) {
    const node *n = s->graph->members[place].node;
    if (n->primitive == &argument_primitive && n->input_count) return node_retain(inputs[0]);
    if (n->primitive == &outcome_primitive && inputs[0]->primitive == &results_primitive)
        return node_retain(inputs[0]->inputs[n->axis]);
    node *copy = node_copied_onto(n, inputs);
    if (!copy) return NULL;
    for (int count = 0; *next_use < s->use_count && s->uses[*next_use].member == place; ++*next_use) {
        const key_use *use = &s->uses[*next_use];
        ((uint64_t *)n->primitive->parameters(copy, &count))[use->word] = s->keys[use->key];
        note_keys(copy);
    }
    if (n->primitive != &operation_primitive || is_tracing()) return copy;
    node *results = built(copy);
    node_release(copy);
    return results;
}

static void keep_value(node *n, node *value) {
    node *none = NULL;
    if (!atomic_compare_exchange_strong(&n->value, &none, node_retain(value))) node_release(value);
}

typedef struct copy {
    node *node; /* a reference */
    int uses;
} copy;

static void copy_members(call *c, const substitution *s, copy *copies, node **inputs) {
    const subgraph *g = s->graph;
    for (int i = g->leaf_count, next_use = 0; i < g->count && c->status == KN_OK; i++) {
        const member *m = &g->members[i];
        for (int j = 0; j < m->node->input_count; j++) inputs[j] = copies[m->inputs[j]].node;
        copies[i] = (copy){copied(s, i, inputs, &next_use), m->uses};
        if (!copies[i].node) c->status = error_status(); /* the message stays that of the operation */
        else if (s->keeps_values) keep_value(m->node, copies[i].node);
        for (int j = 0; j < m->node->input_count; j++) {
            copy *used = &copies[m->inputs[j]];
            if (!--used->uses) node_release(used->node), used->node = NULL;
        }
    }
}

bool substitute(call *c, const substitution *s, node **results) {
    const subgraph *g = s->graph;
    int widest = 0;
    for (int i = g->leaf_count; i < g->count; i++)
        if (g->members[i].node->input_count > widest) widest = g->members[i].node->input_count;
    copy *copies = CALL_ALLOCATE(c, g->count, copy);
    node **inputs = CALL_ALLOCATE(c, widest, node *);
    for (int i = 0; inputs && i < g->leaf_count; i++)
        if (g->members[i].uses) copies[i] = (copy){node_retain(s->leaves[i]), g->members[i].uses};
    if (inputs) copy_members(c, s, copies, inputs);
    for (int i = 0; i < g->root_count; i++)
        results[i] = c->status == KN_OK && g->roots[i] >= 0
                         ? call_hold(c, node_retain(copies[g->roots[i]].node))
                         : NULL;
    for (int i = 0; inputs && i < g->count; i++) node_release(copies[i].node);
    return c->status == KN_OK;
}

static bool is_traced(const node *n, const void *unused) {
    (void)unused;
    return n->taints & READS_ARGUMENT;
}

static bool lacks_value(const node *n, const void *unused) { return is_traced(n, unused) && !n->value; }

bool make_ordinary(call *c, int count, node **nodes, bool keeps_values) {
    for (int i = 0; i < count && c->status == KN_OK; i++)
        if (nodes[i] && nodes[i]->taints & READS_UNKNOWN)
            call_record_failure(c, KN_ERROR_VALUE,
                                "the array has no one value: it depends on an argument of a function that is "
                                "being vectorised, or on a cotangent in a custom rule");
    subgraph g;
    if (!list_subgraph(c, &(subgraph_request){0, count, NULL, nodes, lacks_value, NULL}, &g)) return false;
    node **leaves = CALL_ALLOCATE(c, g.leaf_count, node *);
    if (!leaves) return false;
    for (int i = 0; i < g.leaf_count; i++)
        leaves[i] = is_traced(g.members[i].node, NULL) ? g.members[i].node->value : g.members[i].node;
    tracer *suspended = tracers_suspend();
    substitute(c, &(substitution){.graph = &g, .leaves = leaves, .keeps_values = keeps_values}, nodes);
    tracers_resume(suspended);
    return c->status == KN_OK;
}

/* A function that is being traced may hand its arrays to other threads. */
static bool has_open_argument(call *c, int count, node *const *nodes) {
    subgraph g;
    if (!list_subgraph(c, &(subgraph_request){0, count, NULL, nodes, is_traced, NULL}, &g)) return true;
    for (const member *m = g.members + g.leaf_count; m < g.members + g.count; m++)
        if (m->node->primitive == &argument_primitive && attributes_of_argument(m->node)->is_open)
            return true;
    return false;
}

bool settle(call *c, int count, node **nodes, bool keeps_values) {
    if (is_tracing() || (is_any_thread_tracing() && has_open_argument(c, count, nodes)))
        return c->status == KN_OK;
    return make_ordinary(c, count, nodes, keeps_values);
}

node *known_value(call *c, node *x) {
    if (!x || !(x->taints & READS_ARGUMENT)) return x;
    tracers_note_read();
    return make_ordinary(c, 1, &x, true) ? x : NULL;
}

node *value_to_give_away(call *c, node *x, const char *where) {
    if (x && x->taints & READS_ARGUMENT && !dtype_is_exact(x->dtype) && tracers_running(FOR_DERIVATIVES))
        return REFUSE(c, KN_ERROR_VALUE, "no derivative passes %s; if none is wanted, use stop_gradient",
                      where);
    return known_value(c, x);
}
