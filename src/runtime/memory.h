/* Buffers of device memory, and the pool that recycles them.
 *
 * A queue runs its work in order, and waits for others, so a freed block can be handed out again at once,
 * even while queued work still uses it. Only giving memory back to the system, or to the caller, has to wait.
 */
#ifndef KILN_RUNTIME_MEMORY_H
#define KILN_RUNTIME_MEMORY_H

#include "backends/backend.h"
#include "runtime/fault.h"
#include "runtime/host_memory.h"
#include "runtime/queue.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct buffer buffer;
struct buffer {
    atomic_int references;
    kn_device *device;
    bytes memory;
    size_t capacity;   /* of the pool's block; 0 for the caller's memory */
    fault_set *faults; /* checks that the contents depend on; changes only under the device's lock */
    atomic_int shares; /* how many parties outside Kiln may read or write the memory */

    uint64_t listing; /* the last captured graph to have it, and which of its inputs it is there */
    int place;

    memory_use use;

    bool is_read_only;
    void (*deleter)(void *context);
    void *context;
    backend_event *last_use;
    buffer *next;
};

/* A bit for each of a launch's buffers. */
typedef unsigned __int128 buffer_set;

enum { SIZE_CLASSES = 8 * 64 };

typedef struct memory_pool {
    pthread_mutex_t lock;
    buffer *cached[SIZE_CLASSES];
    _Atomic(buffer *) retired; /* the caller's memory, awaiting its deleter */
    size_t limit, held_bytes, cached_bytes, live_bytes, peak_bytes;
    uint64_t allocated_bytes;
    /* The least that has been live since `has_grown` was cleared, and the rise above that which sets it. */
    size_t low_water, notable_growth;
    atomic_bool has_grown;
    host_block *host_blocks;
} memory_pool;

void memory_pool_init(memory_pool *pool);

/* Both give one reference, or NULL with the failure recorded. */
buffer *buffer_new(kn_device *device, size_t size);
buffer *buffer_wrap(kn_device *device, bytes memory, void (*deleter)(void *), void *context);

static inline buffer *buffer_retain(buffer *b) {
    atomic_fetch_add_explicit(&b->references, 1, memory_order_relaxed);
    return b;
}

static inline bool buffer_has_one_holder(const buffer *b) { return b->references == 1; }

/* Never runs a deleter itself: memory_run_deleters does, for memory that the device has finished with. */
void buffer_release(buffer *b);
void memory_run_deleters(kn_device *device);

/* The most that arrays may hold: the device's memory, or its limit. */
size_t memory_room(kn_device *device);
/* Clears `has_grown`, until live memory has risen by that much. */
void memory_watch_growth(kn_device *device, size_t growth);

/* Whether it starts where any vector load may. */
static inline bool buffer_is_aligned(const buffer *b) {
    return b->capacity || (uintptr_t)b->memory.data % 64 == 0;
}

/* Fails if the memory went with an isolated device's earlier worker. */
kn_status buffer_check(const buffer *b);

/* Whether writing one could change the other. */
bool buffers_overlap(const buffer *a, const buffer *b);

/* Both follow the queued work and return when they are done. */
kn_status buffer_upload(buffer *b, size_t offset, const void *host, size_t size);
kn_status buffer_download(buffer *b, size_t offset, void *host, size_t size);
/* A small download from the start, once whatever writes it has ended. It spares waiting for later work. */
kn_status buffer_peek(buffer *b, void *host, size_t size);
/* Fills it from finished memory of the host, or of a device that is its peer, and waits. */
kn_status buffer_fill_from(buffer *b, const buffer *source, size_t offset, size_t size);
/* An upload or a download from the buffer's start, but it only waits if the back end has no other way. */
kn_status buffer_start_copy(buffer *b, void *host, size_t size, bool is_upload);

#endif
