/* vmap: one sweep over a traced graph, which makes it again with an axis in front. */
#include "transform/rules.h"

#include "primitives/call.h"
#include "transform/loop.h"

#include <string.h>

typedef struct lone_node {
    node *node;
    node *const *batched;
} lone_node;

static void build_alone(call *c, const void *context, node *const *arguments, uint64_t key, node **results) {
    (void)key;
    const lone_node *lone = context;
    node *n = lone->node, **inputs = CALL_ALLOCATE(c, n->input_count, node *);
    for (int i = 0; inputs && i < n->input_count; i++)
        inputs[i] = lone->batched[i] ? *arguments++ : n->inputs[i];
    if (!inputs || !(results[0] = call_hold(c, node_copied_onto(n, inputs))) ||
        n->primitive != &operation_primitive)
        return;
    application a;
    if (open_application(c, results[0], &a))
        memcpy(results, a.results, (size_t)a.result_count * sizeof(node *));
}

/* For whatever has no rule. A draw then gives each position the same random bits, as it has the same key. */
static void one_by_one(call *c, node *n, node *const *batched, int64_t size, node **results) {
    node **rows = CALL_ALLOCATE(c, n->input_count, node *);
    loop_plan plan = {.steps = size, .output_count = count_values(n)};
    for (int i = 0; rows && i < n->input_count; i++)
        if (batched[i]) rows[plan.row_count++] = batched[i];
    looped_over(c, n->device, plan, rows, build_alone, &(lone_node){n, batched}, results);
}

static void take_node(call *c, const subgraph *g, const member *m, int64_t size, node **of) {
    node *n = m->node, **batched = CALL_ALLOCATE(c, n->input_count, node *);
    bool has_any = false;
    for (int j = 0; batched && j < n->input_count; j++)
        has_any |= (batched[j] = of[input_slot(g, m, j)]) != NULL;
    application a;
    if (!has_any) return;
    if (rules_for(n)->batch) of[m->slot] = rules_for(n)->batch(c, n, batched, size);
    else if (n->primitive == &call_primitive && attributes_of_call(n)->result_count > 1)
        call_record_failure(c, KN_ERROR_VALUE, "%s cannot be vectorised",
                            attributes_of_call(n)->callee->name);
    else if (n->primitive != &operation_primitive || !application_of(n).operation->batch)
        one_by_one(c, n, batched, size, &of[m->slot]);
    else if (open_application(c, n, &a)) a.operation->batch(c, &a, batched, size, &of[m->slot]);
}

bool vectorise(call *c, int count, node *const *arguments, node *const *batched, int64_t size,
               int result_count, node *const *results, node **of_results) {
    subgraph g;
    node **of = list_dependents(c, count, arguments, result_count, results, &g)
                    ? CALL_ALLOCATE(c, g.slot_count, node *)
                    : NULL;
    if (!of) return false;
    memcpy(of, batched, (size_t)count * sizeof(node *));
    for (const member *m = g.members + g.leaf_count; m < g.members + g.count && c->status == KN_OK; m++) {
        if (!size) of[m->slot] = with_batch_axis(c, zeros_like(c, m->node), NULL, 0);
        else if (m->node->primitive != &outcome_primitive) take_node(c, &g, m, size, of);
    }
    for (int i = 0; i < result_count; i++) of_results[i] = of[g.members[g.roots[i]].slot];
    return c->status == KN_OK;
}
