/* Lists the pending graph without recursion, and describes it as the key of its plan. */
#include "plan/walk.h"

#include "base/error.h"
#include "base/util.h"
#include "runtime/device.h"

#include <stdlib.h>

/* Operations keep graphs shallower than this; should one be deeper all the same, it bounds the recursion. */
enum { DEEPEST_KERNEL = 320 };
enum { KEY_WORDS_PER_NODE = 8 + 4 * KN_MAX_DIMS };

static kn_status reserve(void *items_pointer, size_t *capacity, size_t count, size_t item_size) {
    if (count <= *capacity) return KN_OK;
    void *items = NULL;
    memcpy(&items, items_pointer, sizeof items);
    items = realloc(items, 2 * count * item_size);
    if (!items) return FAIL_HOST_MEMORY();
    memcpy(items_pointer, &items, sizeof items);
    *capacity = 2 * count;
    return KN_OK;
}

static kn_status list_node(walk *w, node *n, uint64_t number) {
    TRY(reserve(&w->entries, &w->entry_capacity, (size_t)w->count + 1, sizeof(entry)));
    entry e = {.node = n};
    for (int i = 0; i < n->input_count; i++) {
        const entry *input = walk_entry(w, n->inputs[i]);
        e.depth = (int)max_i64(e.depth, input->stored ? 1 : input->depth + 1);
    }
    const bool may_fuse =
        n->kind == NODE_SCAN && !w->request.destination; /* a write has an order of its own */
    e.stored = (node_is_chunked(n) && !may_fuse) || e.depth >= DEEPEST_KERNEL;
    n->walk = number;
    n->place = w->count;
    w->entries[w->count++] = e;
    return KN_OK;
}

static kn_status list_from(walk *w, node *root, uint64_t number) {
    size_t height = 0;
    for (node *next = root->walk == number ? NULL : root; next || height;) {
        if (next) {
            TRY(reserve(&w->stack, &w->stack_capacity, height + 1, sizeof(node *)));
            w->stack[height++] = next;
        }
        node *top = w->stack[height - 1];
        next = NULL;
        for (int i = 0; i < top->input_count && !next; i++)
            if (top->inputs[i]->walk != number) next = top->inputs[i];
        if (!next) TRY(list_node(w, w->stack[--height], number));
    }
    return KN_OK;
}

/* What an earlier evaluation computed and a second one needs again is likely to be needed a third time. A
 * node that takes more memory than its sources has to prove that, and be of moderate size. */
static bool is_worth_keeping(const node *n) {
    if (node_is_compact(n)) return n->computed > n->size / 2;
    return n->computed >= 3 * n->size && node_bytes(n) <= 128 << 20;
}

static void store_repeated_work(walk *w) {
    for (int i = w->count - 1; i >= 0; i--) {
        entry *e = &w->entries[i];
        const node *n = e->node;
        if (!e->needed) continue;
        if (!node_is_leaf(n) && !node_is_view(n) && is_worth_keeping(n)) e->stored = e->is_kept = true;
        else
            for (int j = 0; j < n->input_count; j++) walk_entry(w, n->inputs[j])->needed = true;
    }
}

/* A kernel never reads memory that it writes, so a value that does is computed aside first. */
static void store_overlapping_value(walk *w) {
    const node *target = w->request.destination;
    while (target->kind != NODE_STORED) target = target->inputs[0];
    entry *value = walk_entry(w, w->request.roots[0]);
    for (const entry *e = w->entries; e < value; e++)
        value->stored |= e->node->kind == NODE_STORED && buffers_overlap(e->node->buffer, target->buffer);
}

static int64_t *describe(const entry *e, int64_t *key) {
    const node *n = e->node;
    *key++ = n->kind | n->dtype << 4 | n->shape.ndim << 8 | e->stored << 13 | node_is_compact(n) << 14 |
             (n->fast_axis + 1) << 15 | (int64_t)e->is_kept << 33 |
             (n->kind == NODE_STORED ? 0 : n->op << 20 | (int64_t)n->axis << 28);
    for (int d = 0; d < n->shape.ndim; d++) *key++ = n->shape.extents[d];
    for (int i = 0; i < n->input_count; i++) *key++ = n->inputs[i]->place;
    switch (n->kind) {
    case NODE_STORED:
        *key++ = n->layout.offset * 2 + buffer_is_aligned(n->buffer);
        for (int d = 0; d < n->shape.ndim; d++) *key++ = n->layout.strides[d];
        break;
    case NODE_VIEW:
        for (int d = 0; d < n->inputs[0]->shape.ndim; d++)
            *key++ = (uint8_t)n->view.follows[d], *key++ = n->view.start[d], *key++ = n->view.step[d];
        break;
    case NODE_DRAW: *key++ = n->sampler * 4 + n->phase; break;
    case NODE_GATHER: *key++ = n->bounds; break;
    case NODE_REDUCE:
    case NODE_SCAN: *key++ = 2 * n->order.lanes + n->order.interleaves, *key++ = n->order.chunk; break;
    default: break;
    }
    return key;
}

kn_status walk_graph(walk *w, kn_device *device, request r, bool is_frugal) {
    const uint64_t number = ++device->walks;
    w->request = r;
    w->count = w->attempts = 0;
    for (int i = 0; i < r.count; i++) {
        TRY(list_from(w, r.roots[i], number));
        entry *root = walk_entry(w, r.roots[i]);
        root->needed = root->is_kept = true;
        root->stored |= !r.destination && root->node->kind != NODE_STORED;
    }
    for (int i = 0; is_frugal && i < w->count; i++) w->entries[i].node->computed = 0;
    store_repeated_work(w);
    if (r.destination) {
        TRY(list_from(w, r.destination, number));
        store_overlapping_value(w);
    }
    TRY(reserve(&w->key, &w->key_capacity, (size_t)w->count * KEY_WORDS_PER_NODE + 2, sizeof(int64_t)));
    int64_t *key = w->key;
    *key++ = r.destination ? r.destination->place : -1;
    *key++ = r.destination ? r.roots[0]->place : -1;
    for (int i = 0; i < w->count; i++) key = describe(&w->entries[i], key);
    w->key_length = (size_t)(key - w->key);
    return KN_OK;
}
