/* Lists the products beneath an evaluation's roots, and estimates how much is needed of each. */
#include "product/product.h"

#include "base/util.h"
#include "graph/order.h"

#include <stdlib.h>

static void list_from(call *c, survey *s, node *n) {
    if (!n->settle || n->walk == s->number) return;
    for (int i = 0; i < n->input_count; i++) list_from(c, s, n->inputs[i]);
    if (s->count == s->capacity && c->status == KN_OK) {
        surveyed *grown = realloc(s->items, (size_t)(2 * s->capacity + 16) * sizeof *grown);
        if (grown) s->items = grown, s->capacity = 2 * s->capacity + 16;
        else call_check(c, FAIL_HOST_MEMORY());
    }
    n->walk = s->number, n->place = s->count;
    if (s->count < s->capacity) s->items[s->count++] = (surveyed){.node = node_retain(n)};
}

void survey_clear(survey *s) {
    while (s->count) node_release(s->items[--s->count].node);
}

/* How many elements of an input each element of a node needs. */
static int64_t fan_in(const node *n, const node *input) {
    if (n->kind == NODE_PRODUCT) return n->inputs[0]->shape.extents[n->shape.ndim - 1];
    return n->kind == NODE_REDUCE || n->kind == NODE_SCAN ? input->shape.extents[n->axis] : 1;
}

/* The axis of a node that goes in step with a long axis of one of its inputs, or -1. */
static int axis_in_step(const node *n, int which, int axis) {
    const shape *from = &n->inputs[which]->shape, *to = &n->shape;
    switch (n->kind) {
    case NODE_APPLY: return axis + to->ndim - from->ndim;
    case NODE_VIEW: return (int)n->view.follows[axis];
    case NODE_GATHER: return which == 0 && axis == n->axis ? -1 : axis + to->ndim - from->ndim;
    case NODE_REDUCE: return axis == n->axis ? -1 : reduced_axis_of(n, axis);
    case NODE_SCAN: return axis == n->axis || which ? -1 : axis;
    case NODE_PRODUCT: return axis == from->ndim - 1 - which ? -1 : axis;
    default: break;
    }
    for (int d = 0; n->kind == NODE_RESHAPE && d < to->ndim; d++)
        if (to->extents[d] == from->extents[axis] && shape_span(to, 0, d) == shape_span(from, 0, axis))
            return d;
    return -1;
}

/* Elementwise consumers of one node need the same elements of it, more often than not. */
static int64_t joined(const node *user, int64_t so_far, int64_t more, int64_t most) {
    more = min_i64(more, most);
    return user->kind == NODE_APPLY ? max_i64(so_far, more) : so_far + min_i64(more, most - so_far);
}

/* The reach tells that one row of `x - max(x, axis=1)` needs one maximum, and not one for each element. */
static void pass_demand(const survey *s, int place, int which) {
    const surveyed *user = &s->items[place];
    const node *n = user->node, *x = n->inputs[which];
    surveyed *input = survey_find(s, x);
    if (!input) return;
    const int64_t count = saturating_product(user->demand, fan_in(n, x));
    int64_t box = 1;
    for (int d = 0; d < x->shape.ndim; d++) {
        const int64_t extent = x->shape.extents[d];
        const int own = extent > 1 ? axis_in_step(n, which, d) : -1;
        const int64_t reach = min_i64(own >= 0 ? user->reach[own] : n->kind == NODE_VIEW ? 1 : count, extent);
        input->reach[d] = joined(n, input->reach[d], reach, extent);
        box = saturating_product(box, reach);
    }
    input->demand = joined(n, input->demand, min_i64(count, box), x->size);
    input->uses++, input->user = place;
}

/* A product that is read bit by bit is computed whole once the bits have cost as much. */
static bool product_is_sparing(node *n, int64_t demand) {
    if (demand > n->size / 2 || (n->computed >= n->size && node_bytes(n) <= memory_room(n->device) / 16))
        return false;
    n->computed = min_i64(n->computed + demand + SMALL_WORK / fan_in(n, NULL), n->size);
    return true;
}

void survey_take(call *c, survey *s, node *const *roots, int count) {
    survey_clear(s);
    s->number = ++roots[0]->device->walks;
    for (int i = 0; i < count; i++) list_from(c, s, roots[i]);
    if (c->status != KN_OK) survey_clear(s);
    for (int i = 0; i < count && s->count; i++) {
        surveyed *root = survey_find(s, roots[i]);
        if (!root) continue;
        root->demand = roots[i]->size, root->uses++, root->user = -1;
        memcpy(root->reach, roots[i]->shape.extents, (size_t)roots[i]->shape.ndim * sizeof *root->reach);
    }
    for (int place = s->count - 1; place >= 0; place--)
        for (int i = 0; i < s->items[place].node->input_count; i++) pass_demand(s, place, i);
    for (surveyed *item = s->items; item < s->items + s->count; item++) {
        node *n = item->node;
        if (n->kind == NODE_PRODUCT) item->is_sparing = product_is_sparing(n, item->demand);
        for (int i = 0; n->kind != NODE_PRODUCT && item->demand < n->size && i < n->input_count; i++)
            item->is_sparing |= survey_find(s, n->inputs[i]) && survey_find(s, n->inputs[i])->is_sparing;
    }
}
