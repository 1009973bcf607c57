/* Runs of kernels as CUDA graphs. A library's routine may allocate or wait, so it is called anew between
 * them. */
#include "exec/run.h"

#include "runtime/kernel.h"

#include <stdlib.h>
#include <string.h>

/* Fewer kernels are launched as quickly one by one. Making a graph costs about as much as this many runs. */
enum { SHORTEST_BATCH = 3, RUNS_BEFORE_BATCHING = 2 };

/* What the graph was last told of a kernel. */
typedef struct batched_kernel {
    launch launch;
    bytes memory[LAUNCH_MAX_BUFFERS];
    int64_t words[LAUNCH_MAX_WORDS];
} batched_kernel;

typedef struct launch_batch {
    backend_graph *graph;
    int length;
    batched_kernel kernels[];
} launch_batch;

/* A log and a trace tell of each kernel. A kernel that checks indices has a new cell at each launch. */
int batch_length(kn_device *device, const program *p, task *first) {
    if (!device->backend->make_graph || p->runs < RUNS_BEFORE_BATCHING || device->logs || trace_is_on() ||
        tape_is_running_anywhere())
        return 0;
    if (first->batch) return first->batch->length;
    int length = 0;
    for (const task *t = first; t && !t->callee && t->kernel.nest->fault_buffer < 0; t = t->next) length++;
    return length >= SHORTEST_BATCH ? length : 0;
}

/* False if nothing has changed. */
static bool take_arguments(batched_kernel *k, const task *t, buffer *const *slots) {
    const size_t words = (size_t)t->kernel.word_count * sizeof(int64_t);
    bool has_changed = t->kernel.binding_count && memcmp(k->words, t->kernel.words, words) != 0;
    for (int i = 0; i < t->buffer_count; i++) {
        has_changed |= k->memory[i].data != slots[t->slots[i]]->memory.data;
        k->memory[i] = slots[t->slots[i]]->memory;
    }
    if (has_changed) memcpy(k->words, t->kernel.words, words);
    return has_changed;
}

static kn_status make_batch(kn_device *device, task *first, int length, buffer *const *slots) {
    launch_batch *batch = calloc(1, sizeof *batch + (size_t)length * sizeof(batched_kernel));
    const launch **launches = malloc((size_t)length * sizeof(launch *));
    kn_status status = batch && launches ? KN_OK : FAIL_HOST_MEMORY();
    const task *t = first;
    for (int i = 0; batch && launches && i < length; i++, t = t->next) {
        batched_kernel *k = &batch->kernels[i];
        take_arguments(k, t, slots);
        k->launch = launch_of(t), k->launch.buffers = k->memory, k->launch.words = k->words;
        launches[i] = &k->launch;
    }
    if (batch && status == KN_OK &&
        (status = device->backend->make_graph(device->state, length, launches, &batch->graph)) == KN_OK)
        batch->length = length, first->batch = batch;
    else free(batch);
    free(launches);
    return status;
}

kn_status batch_launch(kn_device *device, task *first, int length, buffer *const *slots) {
    if (!first->batch) TRY(make_batch(device, first, length, slots));
    launch_batch *batch = first->batch;
    future_mark_latest(device);
    kn_queue *q = queue_begin(device);
    kn_status status = KN_OK;
    const task *t = first;
    for (int i = 0; i < length && status == KN_OK; i++, t = t->next) {
        batched_kernel *k = &batch->kernels[i];
        if (take_arguments(k, t, slots) && (status = device->backend->change_graph(
                                                queue_state(device), batch->graph, i, &k->launch)) != KN_OK)
            k->memory[0].data = NULL; /* so that it is tried again */
        for (int j = 0; q && j < t->buffer_count && status == KN_OK; j++)
            status = queue_await(q, &slots[t->slots[j]]->use, j < t->output_count);
    }
    if (status == KN_OK) status = device->backend->launch_graph(queue_state(device), batch->graph);
    queue_end(q);
    if (status == KN_OK) device->launches += (uint64_t)length;
    return status;
}

void program_unload(kn_device *device, program *p) {
    for (task *t = p->tasks; t; t = t->next) {
        if (t->batch) device->backend->free_graph(device->state, t->batch->graph);
        free(t->batch), t->batch = NULL;
    }
}
