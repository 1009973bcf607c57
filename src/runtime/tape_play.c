/* Playing a tape. A library's routine may allocate or wait, so it is called anew between the graphs. */
#include "runtime/tape_parts.h"

#include "runtime/kernel.h"

#include <stdlib.h>

/* Fewer kernels are launched as quickly one by one. */
enum { SHORTEST_GRAPH = 3 };

bool tape_checks_indices(const tape *t) { return t->checks_indices; }
fault_set *tape_constant_faults(const tape *t) { return t->constant_faults; }

bool tapes_launch(const kn_device *device, const backend_kernel *kernel) {
    for (const tape *t = device->tapes; t; t = t->next)
        for (int i = 0; i < t->launches.count; i++)
            if (((const taped_launch *)t->launches.items[i])->launch.kernel == kernel) return true;
    return false;
}

static kn_status make_graphs(tape *t) {
    taped_launch **launches = (taped_launch **)t->launches.items;
    for (int first = 0, end = 0; first < t->launches.count; first = end + 1) {
        for (end = first; end < t->launches.count && !launches[end]->launch.routine;) end++;
        if (end - first < SHORTEST_GRAPH || launches[first]->graph) continue;
        /* A launch is the first member of what holds it. */
        TRY(t->device->backend->make_graph(t->device->state, end - first,
                                           (const launch *const *)(launches + first),
                                           &launches[first]->graph));
        launches[first]->run_length = end - first;
    }
    t->has_graphs = true;
    return KN_OK;
}

static void derive_keys(tape *t, uint64_t bits) {
    taped_key **keys = (taped_key **)t->keys.items;
    keys[0]->bits = bits;
    for (int i = 1; i < t->keys.count; i++)
        keys[i]->bits = keys[i]->derive(keys[keys[i]->parent]->bits, keys[i]->number, keys[i]->domain);
}

static void insert_keys(const tape *t, taped_launch *l) {
    for (int i = 0; i < l->launch.word_count; i++)
        if (l->keys[i]) l->words[i] = (int64_t)((taped_key *)t->keys.items[l->keys[i] - 1])->bits;
}

static kn_status launch_all(tape *t, backend_device *queue) {
    const backend *b = t->device->backend;
    for (taped_launch **run = (taped_launch **)t->launches.items, **end = run + t->launches.count;
         run < end;) {
        backend_graph *graph = run[0]->graph;
        const int length = graph ? run[0]->run_length : 1;
        for (int i = 0; i < length; i++) {
            if (!run[i]->has_keys) continue;
            insert_keys(t, run[i]);
            if (graph) TRY(b->change_graph(queue, graph, i, &run[i]->launch));
        }
        TRY(graph
                ? TRACED(device_track(t->device), SPAN_REPLAY, "graph", length, b->launch_graph(queue, graph))
                : kernel_submit(t->device, &run[0]->launch));
        run += length;
    }
    return KN_OK;
}

kn_status tape_play(tape *t, uint64_t key) {
    kn_device *device = t->device;
    TRY(tape_allows("replay another"));
    if (!t->has_graphs && device->backend->make_graph) TRY(make_graphs(t));
    derive_keys(t, key);
    device->launches += (uint64_t)t->launches.count;
    future_mark_latest(device);
    kn_queue *q = queue_begin(device);
    kn_status status = t->has_routines ? queue_await(q, &device->queues.libraries, true) : KN_OK;
    for (int i = 0; (q || device_is_host(device)) && i < t->buffers.count && status == KN_OK; i++) {
        const taped_buffer *held = t->buffers.items[i];
        device->uses_host_memory |= held->buffer->shares && device_is_host(device);
        status = queue_await(q, &held->buffer->use, held->is_written);
    }
    if (status == KN_OK) status = launch_all(t, queue_state(device));
    queue_end(q);
    return status;
}

static void free_items(item_list *list) {
    while (list->count) free(list->items[--list->count]);
    free(list->items);
}

void tape_free(tape *t) {
    if (!t) return;
    kn_device *device = t->device;
    /* Not under the lock: some may be another device's, and a fork takes the locks in its own order. */
    for (int i = 0; i < t->buffers.count; i++) buffer_release(((taped_buffer *)t->buffers.items[i])->buffer);
    fault_set_release(t->check), fault_set_release(t->constant_faults);
    device_lock(device);
    for (int i = 0; i < t->launches.count; i++) {
        backend_graph *graph = ((taped_launch *)t->launches.items[i])->graph;
        if (graph) device->backend->free_graph(device->state, graph);
    }
    tape **link = &device->tapes;
    while (*link != t) link = &(*link)->next;
    *link = t->next;
    device_unlock(device);
    free_items(&t->launches), free_items(&t->keys), free_items(&t->buffers);
    free(t);
}
