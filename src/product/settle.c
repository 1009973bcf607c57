/* Narrows the products beneath an evaluation's roots to what is needed of them, and carries them out. */
#include "product/product.h"

#include "graph/layout.h"
#include "plan/evaluate.h"

#include <stdlib.h>

/* Each round gets through one more product of a chain. */
enum { MOST_ROUNDS = 32 };

/* Only if that sum is all that needs the product, which has not been asked for before. */
static epilogue epilogue_of(const survey *s, const surveyed *item) {
    const node *product = item->node;
    node *sum = item->uses == 1 && item->user >= 0 && !product->computed ? s->items[item->user].node : NULL;
    if (!sum || sum->kind != NODE_APPLY || sum->op != OP_add || !shape_equal(&sum->shape, &product->shape))
        return (epilogue){0};
    node *bias = sum->inputs[sum->inputs[0] == product];
    const int64_t columns = product->shape.extents[product->shape.ndim - 1];
    const bool is_row =
        bias->shape.ndim && bias->size == columns && bias->shape.extents[bias->shape.ndim - 1] == columns;
    return is_row && !bias->settle ? (epilogue){bias, sum} : (epilogue){0};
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
        if (n->kind == NODE_PRODUCT) {
            BEGIN_NESTED_CALL(step, c);
            const node *settled = carry_out_product(step, n, epilogue_of(s, item));
            if ((c->status = call_end_locked(step)) != KN_OK) return;
            stored_bytes += node_bytes(n);
            if (settled != n) { /* it stays pending, and is stored if it is asked for again */
                n->computed = n->size;
                node_release(n), item->node = NULL;
                continue;
            }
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
        survey_take(step, &s, roots, count);
        has_changed = round < MOST_ROUNDS && push_demand(step, &s);
        c->status = call_end_locked(step);
    }
    carry_out(c, &s);
    survey_clear(&s);
    free(s.items);
    return call_end_locked(c);
}
