/* Finds the products beneath an evaluation's roots, and how much is needed of each, and settles them. */
#include "product/product.h"

#include "base/util.h"
#include "graph/layout.h"
#include "graph/order.h"
#include "plan/evaluate.h"

#include <stdlib.h>

/* Each round gets through one more product of a chain. */
enum { MOST_ROUNDS = 32 };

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

static void forget(survey *s) {
    while (s->count) node_release(s->items[--s->count].node);
}

static void add_demand(const survey *s, const node *n, int64_t demand, int user) {
    surveyed *item = survey_find(s, n);
    if (!item) return;
    item->demand = min_i64(item->demand + min_i64(demand, n->size), n->size);
    item->uses++, item->user = user;
}

/* How many elements of an input each element of a node needs. */
static int64_t fan_in(const node *n, const node *input) {
    if (n->kind == NODE_PRODUCT) return n->inputs[0]->shape.extents[n->shape.ndim - 1];
    return n->kind == NODE_REDUCE || n->kind == NODE_SCAN ? input->shape.extents[n->axis] : 1;
}

/* A product that is read bit by bit is computed whole once the bits have cost as much. */
static bool product_is_sparing(node *n, int64_t demand) {
    if (demand > n->size / 2 ||
        (n->computed >= n->size && node_bytes(n) <= n->device->facts.memory_bytes / 16))
        return false;
    n->computed = min_i64(n->computed + demand + SMALL_WORK / fan_in(n, NULL), n->size);
    return true;
}

static void take_survey(call *c, survey *s, node *const *roots, int count) {
    forget(s);
    s->number = ++roots[0]->device->walks;
    for (int i = 0; i < count; i++) list_from(c, s, roots[i]);
    if (c->status != KN_OK) forget(s);
    for (int i = 0; i < count && s->count; i++) add_demand(s, roots[i], roots[i]->size, -1);
    for (int place = s->count - 1; place >= 0; place--) {
        const node *n = s->items[place].node;
        /* Elementwise consumers of one node need the same elements of it, more often than not. */
        const int64_t demand = s->items[place].demand;
        for (int i = 0; i < n->input_count; i++) {
            const surveyed *input = survey_find(s, n->inputs[i]);
            const int64_t counted = n->kind == NODE_APPLY && input ? min_i64(input->demand, demand) : 0;
            add_demand(s, n->inputs[i], saturating_product(demand, fan_in(n, n->inputs[i])) - counted, place);
        }
    }
    for (surveyed *item = s->items; item < s->items + s->count; item++) {
        node *n = item->node;
        if (n->kind == NODE_PRODUCT) item->is_sparing = product_is_sparing(n, item->demand);
        for (int i = 0; n->kind != NODE_PRODUCT && item->demand < n->size && i < n->input_count; i++)
            item->is_sparing |= survey_find(s, n->inputs[i]) && survey_find(s, n->inputs[i])->is_sparing;
    }
}

/* The only user of a listed node, if that is this op and broadcasts only its other input. */
static const surveyed *sole_user(const survey *s, const surveyed *item, op o, node **other) {
    const surveyed *user = item->uses == 1 && item->user >= 0 ? &s->items[item->user] : NULL;
    if (!user || user->node->kind != NODE_APPLY || user->node->op != o || item->node->computed ||
        !shape_equal(&user->node->shape, &item->node->shape))
        return NULL;
    *other = user->node->inputs[user->node->inputs[0] == item->node];
    return user;
}

static epilogue epilogue_of(const survey *s, const surveyed *product) {
    epilogue found = {0};
    node *bias = NULL, *floor = NULL;
    const surveyed *biased = sole_user(s, product, OP_add, &bias);
    const int64_t columns = product->node->shape.extents[product->node->shape.ndim - 1];
    if (!biased || bias->settle || bias->size != columns || !bias->shape.ndim ||
        bias->shape.extents[bias->shape.ndim - 1] != columns)
        return found;
    found.bias = bias, found.biased = biased->node;
    const surveyed *rectified = sole_user(s, biased, OP_maximum, &floor);
    if (rectified && floor->kind == NODE_CONSTANT && !floor->constant.words[0])
        found.rectified = rectified->node;
    return found;
}

/* A reshape of a result that nothing else has seen is that result. */
static void take_over_memory(node *n) {
    const node *source = n->inputs[0];
    if (source->kind == NODE_STORED && source->references == 1 && buffer_has_one_holder(source->buffer) &&
        !source->buffer->shares && source->layout.offset == 0 &&
        layout_is_dense(&source->layout, &source->shape))
        node_store(n, source->buffer, NULL);
}

/* A sum of many products is added up as it goes, rather than once all have been stored. */
static bool is_gathering_too_much(const surveyed *item, size_t stored_bytes) {
    const node *n = item->node;
    return n->kind == NODE_APPLY && n->input_count == 2 && item->demand == n->size &&
           n->inputs[0]->size == n->size && n->inputs[1]->size == n->size &&
           stored_bytes > 3 * node_bytes(n) && stored_bytes > 64 << 20;
}

static void carry_out(call *c, survey *s) {
    size_t stored_bytes = 0;
    for (surveyed *item = s->items; item < s->items + s->count && c->status == KN_OK; item++) {
        node *n = item->node;
        if (!n) continue;
        if (n->kind == NODE_PRODUCT) {
            BEGIN_NESTED_CALL(step, c);
            const node *settled = carry_out_product(step, n, epilogue_of(s, item));
            if ((c->status = call_end_locked(step)) != KN_OK) return;
            stored_bytes += node_bytes(n);
            /* What the library has skipped stays pending, and is stored if it is asked for again. */
            for (surveyed *skipped = item; skipped->node != settled; skipped = &s->items[skipped->user]) {
                skipped->node->computed = skipped->node->size;
                node_release(skipped->node), skipped->node = NULL;
            }
            if (settled != n) continue;
        }
        n->settle = NULL;
        if (n->kind == NODE_RESHAPE) take_over_memory(n);
        if (is_gathering_too_much(item, stored_bytes)) call_check(c, evaluate(&n, 1)), stored_bytes = 0;
        node_release(n), item->node = NULL;
    }
}

kn_status settle_products(node *const *roots, int count) {
    survey s = {0};
    BEGIN_CALL(NULL, "matmul");
    bool has_changed = true;
    for (int round = 0; has_changed; round++) {
        BEGIN_NESTED_CALL(step, c);
        take_survey(step, &s, roots, count);
        has_changed = round < MOST_ROUNDS && push_demand(step, &s);
        c->status = call_end_locked(step);
    }
    carry_out(c, &s);
    forget(&s);
    free(s.items);
    return call_end_locked(c);
}
