/* Listing a subgraph, without recursion. */
#include "function/subgraph.h"

#include "base/list.h"
#include "base/util.h"
#include "function/operation.h"
#include "graph/tracer.h"
#include "primitives/call.h"

#include <stdlib.h>
#include <string.h>

/* Members in the order that they were found, and an open hash table of their places plus one. */
typedef struct search {
    member *found;
    size_t count, capacity, input_count;
    int *table;
    size_t table_size;
} search;

static int *entry_for(const search *s, const node *n) {
    for (uint64_t at = hash_word(0, (uintptr_t)n);; at++) {
        int *entry = &s->table[at & (s->table_size - 1)];
        if (!*entry || s->found[*entry - 1].node == n) return entry;
    }
}

static kn_status index_members(search *s, size_t table_size) {
    free(s->table);
    if (!(s->table = calloc(s->table_size = table_size, sizeof(int)))) return FAIL_HOST_MEMORY();
    for (size_t i = 0; i < s->count; i++) *entry_for(s, s->found[i].node) = (int)i + 1;
    return KN_OK;
}

static kn_status add(search *s, node *n, const subgraph_request *r) {
    if (2 * s->count >= s->table_size) TRY(index_members(s, 4 * s->table_size));
    int *entry = entry_for(s, n);
    if (*entry) return KN_OK;
    TRY(RESERVE(s->found, s->capacity, s->count + 1));
    const bool is_leaf = (int)s->count < r->leaf_count || !r->is_inner(n, r->context);
    s->found[s->count] = (member){.node = n, .is_leaf = is_leaf, .slot = (int)s->count};
    *entry = (int)++s->count;
    if (!is_leaf) s->input_count += (size_t)n->input_count;
    return KN_OK;
}

static kn_status find_members(search *s, const subgraph_request *r) {
    for (int i = 0; i < r->leaf_count; i++) TRY(add(s, r->leaves[i], r));
    for (int i = 0; i < r->root_count; i++)
        if (r->roots[i]) TRY(add(s, r->roots[i], r));
    for (size_t i = 0; i < s->count; i++)
        for (int j = 0; !s->found[i].is_leaf && j < s->found[i].node->input_count; j++)
            TRY(add(s, s->found[i].node->inputs[j], r));
    return KN_OK;
}

/* A node's serial is greater than its inputs'. */
static int compare_members(const void *first, const void *second) {
    const member *a = first, *b = second;
    if (a->is_leaf != b->is_leaf) return b->is_leaf - a->is_leaf;
    if (a->is_leaf || a->node->serial == b->node->serial) return a->slot - b->slot;
    return a->node->serial > b->node->serial ? 1 : -1;
}

static int use(const search *s, subgraph *g, const node *n) {
    const int place = *entry_for(s, n) - 1;
    g->members[place].uses++;
    return place;
}

static void link_members(const search *s, const subgraph_request *r, int *places, subgraph *g) {
    for (member *m = g->members; m < g->members + g->count; m++) {
        const node *n = m->node;
        g->leaf_count += m->is_leaf;
        if (!m->is_leaf) m->inputs = places, places += n->input_count;
        for (int j = 0; !m->is_leaf && j < n->input_count; j++) m->inputs[j] = use(s, g, n->inputs[j]);
        if (!m->is_leaf && n->primitive == &outcome_primitive) m->slot = input_slot(g, m, 0) + n->axis;
        else m->slot = g->slot_count, g->slot_count += m->is_leaf ? 1 : count_values(n);
    }
    g->roots = places, g->root_count = r->root_count;
    for (int i = 0; i < r->root_count; i++) g->roots[i] = r->roots[i] ? use(s, g, r->roots[i]) : -1;
}

bool list_subgraph(call *c, const subgraph_request *r, subgraph *g) {
    search s = {0};
    if (c->status == KN_OK && call_check(c, index_members(&s, 128)) && call_check(c, find_members(&s, r)) &&
        s.count)
        qsort(s.found, s.count, sizeof(member), compare_members),
            call_check(c, index_members(&s, s.table_size));
    *g = (subgraph){.members = CALL_ALLOCATE(c, s.count, member), .count = (int)s.count};
    int *places = CALL_ALLOCATE(c, s.input_count + (size_t)r->root_count, int);
    if (places && s.count) memcpy(g->members, s.found, s.count * sizeof(member));
    const bool is_listed = places && s.table;
    if (is_listed) link_members(&s, r, places, g);
    free(s.found), free(s.table);
    return is_listed;
}

static bool is_traced_since(const node *n, const void *serial) {
    if (n->primitive == &outcome_primitive) n = n->inputs[0];
    return n->taints & READS_ARGUMENT && n->serial > *(const uint64_t *)serial;
}

bool list_dependents(call *c, int count, node *const *arguments, int root_count, node *const *roots,
                     subgraph *g) {
    uint64_t oldest = UINT64_MAX;
    for (int i = 0; i < count && c->status == KN_OK; i++)
        if (arguments[i]->serial < oldest) oldest = arguments[i]->serial;
    return list_subgraph(
        c, &(subgraph_request){count, root_count, arguments, roots, is_traced_since, &oldest}, g);
}

int differentiable_inputs(const node *n) {
    if (n->primitive == &operation_primitive) return n->input_count - application_of(n).constant_count;
    const bool has_several = n->primitive == &call_primitive && attributes_of_call(n)->result_count > 1;
    return dtype_is_exact(n->dtype) && !has_several ? 0 : n->input_count;
}

void spread_forwards(const subgraph *g, bool by_floats, bool *flags) {
    for (int i = g->leaf_count; i < g->count; i++) {
        const member *m = &g->members[i];
        for (int j = by_floats ? differentiable_inputs(m->node) : m->node->input_count; j--;)
            flags[i] |= flags[m->inputs[j]];
    }
}

static bool passes_derivatives(const node *n, const void *unused) {
    (void)unused;
    return n->taints & READS_ARGUMENT && (differentiable_inputs(n) || !n->input_count);
}

bool carries_derivative(call *c, int leaf_count, node *const *leaves, int root_count, node *const *roots) {
    subgraph g;
    const subgraph_request request = {leaf_count, root_count, leaves, roots, passes_derivatives, NULL};
    bool *flags = list_subgraph(c, &request, &g) ? CALL_ALLOCATE(c, g.count, bool) : NULL;
    if (!flags) return false;
    for (int i = g.leaf_count; i < g.count; i++) {
        const node *n = g.members[i].node;
        flags[i] = n->primitive == &argument_primitive && attributes_of_argument(n)->is_open &&
                   attributes_of_argument(n)->is_differentiated;
    }
    spread_forwards(&g, true, flags);
    bool carries = false;
    for (int i = 0; i < root_count; i++) carries |= g.roots[i] >= 0 && flags[g.roots[i]];
    return carries;
}
