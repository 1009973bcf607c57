/* Two things pile up: long chains of nodes, and buffers that only pending nodes keep alive. */
#include "exec/unasked.h"

#include "base/util.h"
#include "exec/evaluate.h"

#include <stdlib.h>

enum {
    /* Memory is looked at after each rise of so much, and pending work may pin as much again. */
    ALLOWANCE = 64 << 20,
    SHARE_OF_ROOM = 8, /* unless that is more than this fraction of what arrays may hold */
    /* A look takes time for each pending node, so with very many the looks are rarer. */
    GROWTH_PER_NODE = 2048
};

static bool is_pinned(const node *n, int uses) {
    return node_is_stored(n) && n->references == uses && !n->handles && n->buffer->capacity &&
           buffer_has_one_holder(n->buffer);
}

/* Divides each pinned buffer equally among its consumers, and so on down to the holders. */
static void share_out(const graph *g, const holder_list *holders, int *uses, double *shares) {
    for (int i = 0; i < g->count; i++)
        for (int j = 0; j < g->nodes[i]->input_count; j++) uses[g->nodes[i]->inputs[j]->place]++;
    for (int i = 0; i < holders->count; i++) uses[holders->items[i].node->place]++;
    for (int i = 0; i < g->count; i++) {
        const node *n = g->nodes[i];
        if (is_pinned(n, uses[i])) shares[i] = (double)n->buffer->memory.size;
        for (int j = 0; j < n->input_count; j++) shares[i] += shares[n->inputs[j]->place];
        shares[i] /= uses[i];
    }
}

/* Leaves in the list those that pin more than `factor` times their own size, and gives the excess. */
static double keep_wasteful(holder_list *holders, double factor, int *nodes_seen) {
    graph g = {0};
    graph_begin(&g);
    bool is_listed = true;
    for (int i = 0; i < holders->count && is_listed; i++)
        is_listed = graph_add(&g, holders->items[i].node) == KN_OK;
    int *uses = calloc((size_t)g.count + 1, sizeof *uses), kept = 0;
    double *shares = calloc((size_t)g.count + 1, sizeof *shares), excess = 0;
    if ((is_listed &= uses && shares)) share_out(&g, holders, uses, shares);
    for (int i = 0; i < holders->count; i++) {
        node *n = holders->items[i].node;
        const double own = is_listed ? shares[n->place] - factor * (double)node_bytes(n) : 0;
        if (own > 0) excess += own, holders->items[kept++].node = n;
        else node_release(n);
    }
    holders->count = kept, *nodes_seen = g.count;
    free(uses), free(shares), graph_free(&g);
    return excess;
}

void free_pinned_memory(kn_device *device, bool is_urgent) {
    const size_t allowance = (size_t)min_i64(ALLOWANCE, (int64_t)(memory_room(device) / SHARE_OF_ROOM));
    holder_list holders = {0};
    int nodes_seen = 0;
    (void)holders_list(device, 0, INT32_MAX, &holders);
    const double excess = keep_wasteful(&holders, is_urgent ? 1 : 2, &nodes_seen);
    for (int i = 0; i < holders.count && (is_urgent || excess > (double)allowance / 2); i++)
        if (!node_is_stored(holders.items[i].node))
            (void)evaluate_request((request){&holders.items[i].node, 1, STORE_ROOTS_FRUGALLY});
    holder_list_free(&holders);
    memory_watch_growth(
        device, (size_t)max_i64((int64_t)allowance, is_urgent ? 0 : (int64_t)nodes_seen * GROWTH_PER_NODE));
}

void catch_up(node *newest) {
    kn_device *device = newest->device;
    if (newest->depth >= DEPTH_TO_ADVANCE && !node_is_leaf(newest) &&
        (newest->taints & IS_TRACED || evaluate_request((request){&newest, 1, ADVANCE}) != KN_OK))
        newest->depth = 0;
    if (device->pool.has_grown) free_pinned_memory(device, false);
}

node *allocate_or_make_room(kn_device *device, kn_dtype dtype, const shape *s) {
    node *n = node_allocate(device, dtype, s);
    if (n || error_status() != KN_ERROR_MEMORY) return n;
    device_lock(device);
    free_pinned_memory(device, true);
    device_unlock(device);
    return node_allocate(device, dtype, s);
}
