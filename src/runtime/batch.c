/* Collecting launches, and finding or making their graph. */
#include "runtime/batch.h"

#include "base/list.h"
#include "base/util.h"
#include "runtime/kernel.h"

#include <stdlib.h>

enum {
    /* A loop's arrays take turns in a few blocks of the pool. A graph for each turn needs no patches. */
    GRAPHS_PER_RUN = 4
};

/* A launch as plain data: then come its buffers' memory, and its words. */
typedef struct record {
    backend_kernel *kernel;
    const char *name;
    int64_t blocks, threads, buffer_count, word_count, may_overlap, has_geometry;
    launch_geometry geometry;
} record;

typedef struct records {
    int64_t *words;
    size_t length, capacity;
    int count;
    uint64_t kernels, memory; /* hashes */
} records;

typedef struct kept_graph {
    backend_graph *graph;
    records launches; /* what it was last told */
} kept_graph;

typedef struct run {
    kept_graph graphs[GRAPHS_PER_RUN];
    unsigned misses;
} run;

typedef struct access {
    buffer *buffer; /* a reference */
    bool is_written;
} access;

struct batch_cache {
    kn_device *device;
    run *runs;
    size_t run_count, run_capacity, next_run;
    records collected;
    access *accesses;
    size_t access_count, access_capacity;
};

static _Thread_local batch_cache *batching;

static size_t words_in(const record *r) {
    return (sizeof *r + (size_t)r->buffer_count * sizeof(bytes)) / sizeof(int64_t) + (size_t)r->word_count;
}

static launch launch_of(const record *r) {
    const bytes *memory = (const bytes *)(r + 1);
    return (launch){.kernel = r->kernel,
                    .name = r->name,
                    .blocks = r->blocks,
                    .threads = (int)r->threads,
                    .may_overlap = r->may_overlap,
                    .buffer_count = (int)r->buffer_count,
                    .word_count = (int)r->word_count,
                    .buffers = memory,
                    .words = (const int64_t *)(memory + r->buffer_count),
                    .geometry = r->has_geometry ? &r->geometry : NULL};
}

static void drop_graph(kn_device *device, kept_graph *kept) {
    if (kept->graph) device->backend->free_graph(device->state, kept->graph);
    free(kept->launches.words);
    *kept = (kept_graph){0};
}

void batch_cache_free(kn_device *device, batch_cache *cache) {
    if (!cache) return;
    for (size_t i = 0; i < cache->run_count; i++)
        for (int j = 0; j < GRAPHS_PER_RUN; j++) drop_graph(device, &cache->runs[i].graphs[j]);
    free(cache->runs), free(cache->collected.words), free(cache->accesses), free(cache);
}

kn_status batching_begin(kn_device *device, batch_cache **cache) {
    if (!device->backend->make_graph || device->logs) return KN_OK;
    if (!*cache && !(*cache = calloc(1, sizeof **cache))) return FAIL_HOST_MEMORY();
    batching = *cache, batching->device = device, batching->next_run = 0;
    return KN_OK;
}

kn_status batching_offer(const launch *l, buffer *const *buffers, buffer_set written, bool *is_taken) {
    batch_cache *b = batching;
    if (!b) return KN_OK;
    if (l->routine) return batching_flush();
    records *all = &b->collected;
    const record head = {l->kernel,
                         l->name,
                         l->blocks,
                         l->threads,
                         l->buffer_count,
                         l->word_count,
                         l->may_overlap,
                         l->geometry != NULL,
                         l->geometry ? *l->geometry : (launch_geometry){.check = UNCHECKED}};
    TRY(RESERVE(all->words, all->capacity, all->length + words_in(&head)));
    TRY(RESERVE(b->accesses, b->access_capacity, b->access_count + (size_t)l->buffer_count + 1));
    bytes *memory = (bytes *)((record *)memcpy(all->words + all->length, &head, sizeof head) + 1);
    for (int i = 0; i < l->buffer_count; i++) {
        memory[i] = l->buffers[i], all->memory = hash_word(all->memory, (uintptr_t)memory[i].data);
        if (buffers[i])
            b->accesses[b->access_count++] = (access){buffer_retain(buffers[i]), written >> i & 1};
    }
    if (l->word_count) memcpy(memory + l->buffer_count, l->words, (size_t)l->word_count * sizeof(int64_t));
    all->kernels = hash_word(all->kernels, (uintptr_t)l->kernel + words_in(&head));
    all->length += words_in(&head), all->count++;
    *is_taken = true;
    return KN_OK;
}

static kn_status make_graph(kn_device *device, const records *all, kept_graph *kept) {
    drop_graph(device, kept);
    launch *launches = malloc((size_t)all->count * (sizeof(launch) + sizeof(launch *)));
    kept->launches = *all, kept->launches.words = malloc(all->length * sizeof(int64_t));
    kn_status status = launches && kept->launches.words ? KN_OK : FAIL_HOST_MEMORY();
    if (launches && kept->launches.words) {
        const int64_t *at = memcpy(kept->launches.words, all->words, all->length * sizeof(int64_t));
        const launch **list = (const launch **)(launches + all->count);
        for (int i = 0; i < all->count; at += words_in((const record *)at), i++)
            launches[i] = launch_of((const record *)at), list[i] = &launches[i];
        status = device->backend->make_graph(device->state, all->count, list, &kept->graph);
    }
    free(launches);
    return status;
}

static kn_status patch_graph(kn_device *device, const records *all, kept_graph *kept) {
    kept->launches.memory = all->memory;
    for (size_t at = 0, i = 0; at < all->length; i++) {
        const record *r = (const record *)(all->words + at);
        const size_t size = words_in(r) * sizeof(int64_t);
        if (memcmp(kept->launches.words + at, r, size) != 0) {
            const launch changed = launch_of(r);
            TRY(device->backend->change_graph(queue_state(device), kept->graph, (int)i, &changed));
            memcpy(kept->launches.words + at, r, size);
        }
        at += words_in(r);
    }
    return KN_OK;
}

static bool has_same_kernels(const kept_graph *kept, const records *all) {
    return kept->graph && kept->launches.kernels == all->kernels && kept->launches.length == all->length;
}

static kn_status launch_as_graph(batch_cache *b) {
    kn_device *device = b->device;
    const records *all = &b->collected;
    TRY(RESERVE(b->runs, b->run_capacity, b->next_run + 1));
    if (b->next_run == b->run_count) b->runs[b->run_count++] = (run){0};
    run *own = &b->runs[b->next_run++];
    kept_graph *kept = own->graphs;
    while (kept < own->graphs + GRAPHS_PER_RUN &&
           !(has_same_kernels(kept, all) && kept->launches.memory == all->memory))
        kept++;
    if (kept == own->graphs + GRAPHS_PER_RUN) kept = &own->graphs[own->misses++ % GRAPHS_PER_RUN];
    TRY((has_same_kernels(kept, all) ? patch_graph : make_graph)(device, all, kept));
    return TRACED(device_track(device), SPAN_REPLAY, "graph", all->count,
                  device->backend->launch_graph(queue_state(device), kept->graph));
}

static kn_status launch_one_by_one(const batch_cache *b) {
    for (size_t at = 0; at < b->collected.length; at += words_in((const record *)(b->collected.words + at))) {
        const launch l = launch_of((const record *)(b->collected.words + at));
        TRY(kernel_submit(b->device, &l));
    }
    return KN_OK;
}

static void forget_collected(batch_cache *b) {
    while (b->access_count) buffer_release(b->accesses[--b->access_count].buffer);
    b->collected = (records){.words = b->collected.words, .capacity = b->collected.capacity};
}

kn_status batching_flush(void) {
    batch_cache *b = batching;
    if (!b || !b->collected.count) return KN_OK;
    kn_queue *q = queue_begin(b->device);
    kn_status status = KN_OK;
    for (size_t i = 0; q && i < b->access_count && status == KN_OK; i++)
        status = queue_await(q, &b->accesses[i].buffer->use, b->accesses[i].is_written);
    if (status == KN_OK)
        status = b->collected.count >= SHORTEST_GRAPH ? launch_as_graph(b) : launch_one_by_one(b);
    queue_end(q);
    forget_collected(b);
    return status;
}

kn_status batching_end(void) {
    const kn_status status = batching_flush();
    batching = NULL;
    return status;
}
