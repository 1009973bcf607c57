/* Arrays are values, so a write may use an array's own memory only when no expression still needs the old
 * contents. Those that need little are evaluated first; otherwise the array is copied. */
#include "exec/write.h"

#include "base/util.h"
#include "exec/evaluate.h"
#include "graph/layout.h"
#include "primitives/call.h"

#include <stdlib.h>
#include <string.h>

/* Readers are sought beneath the newest handles, and then beneath more. */
enum { FEW_HOLDERS = 8, MANY_HOLDERS = 256, MOST_READERS = 64 };

typedef struct readers {
    node *nodes[MOST_READERS];
    int count;
} readers;

/* Lists small nodes that between them are all that needs `n`, apart from its one handle and the caller.
 * What is taken from a view may be far smaller than the view, so those that no one holds can be skipped. */
static bool choose_readers(const graph *g, const node *n, bool skips_views, int *unseen, readers *out) {
    int64_t room = n->size / 2, open = n->references - 2;
    memset(unseen, 0, (size_t)g->count * sizeof *unseen), out->count = 0;
    for (int i = n->place + 1; i < g->count && open; i++) {
        node *reader = g->nodes[i];
        bool reads = false;
        for (int j = 0; j < reader->input_count; j++)
            if (reader->inputs[j] == n || unseen[reader->inputs[j]->place]) reads = true, open--;
        if (!reads) continue;
        const bool is_skipped = skips_views && node_is_view(reader) && !reader->handles;
        if (!is_skipped && reader->size <= room && out->count < MOST_READERS &&
            reader->primitive != &call_primitive)
            room -= reader->size, out->nodes[out->count++] = reader;
        else if (reader->handles) return false;
        else open += unseen[i] = reader->references;
    }
    return !open;
}

static kn_status find_readers(node *n, node *value, int most_holders, readers *out) {
    holder_list holders = {0};
    graph g = {0};
    graph_begin(&g);
    kn_status status = holders_list(n->device, n->serial, most_holders, &holders);
    if (status == KN_OK) status = graph_add(&g, n);
    if (status == KN_OK && value) status = graph_add(&g, value);
    for (int i = 0; i < holders.count && status == KN_OK; i++) status = graph_add(&g, holders.items[i].node);
    int *unseen = status == KN_OK ? calloc((size_t)g.count, sizeof *unseen) : NULL;
    if (!unseen || !(choose_readers(&g, n, true, unseen, out) || choose_readers(&g, n, false, unseen, out)))
        out->count = 0;
    for (int i = 0; i < out->count; i++) node_retain(out->nodes[i]);
    free(unseen), graph_free(&g), holder_list_free(&holders);
    return status == KN_OK && !unseen ? FAIL_HOST_MEMORY() : status;
}

static kn_status detach_readers(node *n, node *value) {
    readers found = {0};
    TRY(find_readers(n, value, FEW_HOLDERS, &found));
    if (!found.count) TRY(find_readers(n, value, MANY_HOLDERS, &found));
    const kn_status status = found.count ? evaluate(found.nodes, found.count) : KN_OK;
    while (found.count) node_release(found.nodes[--found.count]);
    return status;
}

bool writes_through(const kn_array *x) {
    return x->writes == WRITE_THROUGH && node_is_stored(x->node) && x->node->buffer->shares > 0;
}

/* The handle keeps the memory, and the expressions move to a copy. */
static node *take_memory_from(const kn_array *x, node *n) {
    node *copy = evaluate_copy(n), *taken = NULL;
    if (copy && x->node != n) return copy;
    if (copy && (taken = node_stored(n->buffer, n->dtype, &n->shape, &n->layout)))
        node_store(n, copy->buffer, NULL);
    node_release(copy);
    return taken;
}

static bool has_own_dense_memory(const node *n) {
    return node_is_stored(n) && buffer_has_one_holder(n->buffer) && !n->buffer->shares && !n->layout.offset &&
           layout_is_dense(&n->layout, &n->shape);
}

/* A reference to what should replace `n`, which is x's value and to which the caller has one. */
static node *writable_version(const kn_array *x, node *n, node *value) {
    if (evaluate(&n, 1) != KN_OK) return NULL;
    const bool is_through = writes_through(x);
    if (!is_through && !has_own_dense_memory(n)) return evaluate_copy(n);
    if (n->references > 2 && n->handles == 1 && detach_readers(n, value) != KN_OK) return NULL;
    if (n->references == 2) return node_retain(n);
    return is_through ? take_memory_from(x, n) : evaluate_copy(n);
}

bool is_writable_in_place(const kn_array *x) {
    return x->node->references == 1 && (has_own_dense_memory(x->node) || writes_through(x));
}

/* Another thread may write to x while this one compiles. */
node *make_writable(kn_array *x, node *value) {
    if (is_writable_in_place(x)) return x->node;
    for (;;) {
        node *n = node_retain(x->node), *own = writable_version(x, n, value);
        const bool is_current = x->node == n;
        if (own && is_current && own != n) array_replace_node(x, own);
        node_release(n), node_release(own);
        if (!own || is_current) return own;
    }
}
