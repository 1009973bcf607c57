/* Two things pile up: long chains of nodes, and buffers that only pending nodes keep alive. */
#include "exec/unasked.h"

#include "base/util.h"
#include "exec/evaluate.h"

#include <math.h>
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

typedef struct pinning {
    int uses;
    double share;   /* of the pinned bytes beneath a node, for each of its uses */
    double largest; /* of the pinned buffers beneath it */
} pinning;

/* Divides each pinned buffer equally among its consumers, and so on down to the holders. */
static void share_out(const graph *g, const holder_list *holders, pinning *of) {
    for (int i = 0; i < g->count; i++)
        for (int j = 0; j < g->nodes[i]->input_count; j++) of[g->nodes[i]->inputs[j]->place].uses++;
    for (int i = 0; i < holders->count; i++) of[holders->items[i].node->place].uses++;
    for (int i = 0; i < g->count; i++) {
        const node *n = g->nodes[i];
        if (is_pinned(n, of[i].uses)) of[i].share = of[i].largest = (double)n->buffer->memory.size;
        for (int j = 0; j < n->input_count; j++) {
            const pinning *input = &of[n->inputs[j]->place];
            of[i].share += input->share, of[i].largest = fmax(of[i].largest, input->largest);
        }
        of[i].share /= of[i].uses;
    }
}

/* Leaves in the list those that pin more than `factor` times their own size, and gives the excess. A loop's
 * pending state makes up for its small temporaries, which share what it pins. */
static double keep_wasteful(holder_list *holders, double factor, int *nodes_seen) {
    graph g = {0};
    graph_begin(&g);
    bool is_listed = true;
    for (int i = 0; i < holders->count && is_listed; i++)
        is_listed = graph_add(&g, holders->items[i].node) == KN_OK;
    pinning *of = is_listed ? calloc((size_t)g.count + 1, sizeof *of) : NULL;
    if (of) share_out(&g, holders, of);
    double excess = 0, credit = 0;
    int kept = 0;
    for (int i = 0; i < holders->count; i++) {
        node *n = holders->items[i].node;
        const pinning own = of ? of[n->place] : (pinning){0};
        const double bytes = (double)node_bytes(n), waste = own.share - factor * bytes;
        credit = fmax(credit, fmin(bytes, own.largest));
        if (waste > 0) excess += waste, holders->items[kept++].node = n;
        else node_release(n);
    }
    holders->count = kept, *nodes_seen = g.count;
    free(of), graph_free(&g);
    return excess - credit;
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
