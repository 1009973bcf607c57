/* Buffers of device memory, and the pool that recycles them. */
#include "runtime/memory.h"

#include "base/error.h"
#include "runtime/device.h"

#include <stdlib.h>

enum { SMALLEST_BLOCK = 256, SPARE_BLOCKS = 6 };

void memory_pool_init(memory_pool *pool) {
    pthread_mutex_init(&pool->lock, NULL);
    pool->limit = SIZE_MAX;
}

/* Eight classes to each doubling, so that rounding up wastes at most an eighth. */
static int size_class(size_t size, size_t *rounded) {
    const uint64_t last = (size < SMALLEST_BLOCK ? SMALLEST_BLOCK : size) - 1;
    const int shift = 60 - __builtin_clzll(last);
    *rounded = ((last >> shift) + 1) << shift;
    return 8 * shift + (int)(last >> shift & 7);
}

static void trim_locked(kn_device *device) {
    memory_pool *pool = &device->pool;
    if (!pool->cached_bytes) return;
    (void)device_finish(device); /* it fails only on a lost device, which runs nothing */
    for (int i = 0; i < SIZE_CLASSES; i++) {
        while (pool->cached[i]) {
            buffer *b = pool->cached[i];
            pool->cached[i] = b->next;
            device->backend->release(device->state, (bytes){b->memory.data, b->capacity});
            free(b);
        }
    }
    pool->held_bytes -= pool->cached_bytes;
    pool->cached_bytes = 0;
}

static kn_status allocate_block(kn_device *device, size_t capacity, void **memory) {
    const memory_pool *pool = &device->pool;
    if (pool->held_bytes + capacity > pool->limit)
        return FAIL(KN_ERROR_MEMORY, "the limit is %zu bytes", pool->limit);
    if (capacity > device->facts.memory_bytes)
        return FAIL(KN_ERROR_MEMORY, "the device has %zu bytes", device->facts.memory_bytes);
    return device->backend->allocate(device->state, capacity, memory);
}

static buffer *new_block(kn_device *device, size_t size, size_t capacity) {
    memory_pool *pool = &device->pool;
    /* A host hands out pages that it does not have, so failure alone would never bound the cache. */
    if (pool->cached_bytes > device->facts.memory_bytes / 8) trim_locked(device);
    if (pool->limit != SIZE_MAX && size > SMALLEST_BLOCK)
        capacity = size; /* rounding must not eat into a cap */
    void *memory = NULL;
    kn_status status = allocate_block(device, capacity, &memory);
    if (status == KN_ERROR_MEMORY) {
        trim_locked(device);
        capacity = size ? size : 1;
        status = allocate_block(device, capacity, &memory);
    }
    if (status != KN_OK) {
        error_record(status, "%s: cannot allocate %zu bytes with %zu in use: %s", device->name, size,
                     pool->live_bytes, kn_last_error());
        return NULL;
    }
    buffer *b = buffer_wrap(device, (bytes){memory, size}, NULL, NULL);
    if (!b) {
        device->backend->release(device->state, (bytes){memory, capacity});
        return NULL;
    }
    b->capacity = capacity;
    b->shares = 0;
    pool->held_bytes += capacity;
    return b;
}

kn_status buffer_check(const buffer *b) {
    const kn_device *device = b->device;
    return device->backend->check_memory ? device->backend->check_memory(device->state, b->memory.data)
                                         : KN_OK;
}

/* Blocks whose memory is gone are dropped as they come up, since arrays may hold on to others for long. */
static void drop_stale(kn_device *device, buffer **list) {
    for (buffer *b = *list; b && buffer_check(b) != KN_OK; b = *list) {
        *list = b->next;
        device->pool.cached_bytes -= b->capacity, device->pool.held_bytes -= b->capacity;
        device->backend->release(device->state, (bytes){b->memory.data, b->capacity});
        free(b);
    }
}

/* Taking a block that another queue is still using would make this one wait. So a few spare ones are allowed
 * to gather, and then the one that has rested longest is taken. The end of the list means a new one. */
static buffer **restful_block(kn_device *device, buffer **link) {
    for (int passed = 1; *link; link = &(*link)->next, passed++)
        if (queue_has_to_itself(device, &(*link)->use) || (!(*link)->next && passed >= SPARE_BLOCKS))
            return link;
    return link;
}

buffer *buffer_new(kn_device *device, size_t size) {
    memory_pool *pool = &device->pool;
    size_t capacity = 0;
    buffer **list = &pool->cached[size_class(size, &capacity)];
    pthread_mutex_lock(&pool->lock);
    drop_stale(device, list);
    if (device->queues.are_several) list = restful_block(device, list);
    buffer *b = *list;
    if (b && b->capacity >= size) {
        *list = b->next;
        pool->cached_bytes -= b->capacity;
        atomic_init(&b->references, 1);
        b->memory.size = size;
    } else {
        b = new_block(device, size, capacity);
    }
    if (b) {
        pool->allocated_bytes += size;
        pool->live_bytes += size;
        if (pool->live_bytes > pool->peak_bytes) pool->peak_bytes = pool->live_bytes;
        if (pool->live_bytes - pool->low_water > pool->notable_growth) pool->has_grown = true;
    }
    pthread_mutex_unlock(&pool->lock);
    return b;
}

buffer *buffer_wrap(kn_device *device, bytes memory, void (*deleter)(void *), void *context) {
    buffer *b = malloc(sizeof *b);
    if (!b) {
        (void)FAIL_HOST_MEMORY();
        return NULL;
    }
    *b = (buffer){.references = 1,
                  .device = device,
                  .memory = memory,
                  .shares = 1,
                  .deleter = deleter,
                  .context = context};
    return b;
}

static void retire(buffer *b) {
    kn_device *device = b->device;
    if (queue_order(device, &b->use, true) != KN_OK ||
        device->backend->record(queue_state(device), &b->last_use) != KN_OK) {
        b->last_use = NULL;
        (void)device_finish(device);
    }
    pthread_mutex_lock(&device->pool.lock);
    b->next = device->pool.retired;
    device->pool.retired = b;
    pthread_mutex_unlock(&device->pool.lock);
}

void buffer_release(buffer *b) {
    if (!b || !drop_reference(&b->references)) return;
    fault_set_release(b->faults);
    b->faults = NULL;
    if (!b->capacity) {
        if (b->deleter) retire(b);
        else free(b);
        return;
    }
    memory_pool *pool = &b->device->pool;
    size_t rounded = 0;
    buffer **list = &pool->cached[size_class(b->capacity, &rounded)];
    pthread_mutex_lock(&pool->lock);
    pool->live_bytes -= b->memory.size;
    if (pool->live_bytes < pool->low_water) pool->low_water = pool->live_bytes;
    pool->cached_bytes += b->capacity;
    b->next = *list;
    *list = b;
    pthread_mutex_unlock(&pool->lock);
}

void memory_run_deleters(kn_device *device) {
    if (!device->pool.retired) return;
    buffer *busy = NULL, *done = NULL;
    pthread_mutex_lock(&device->pool.lock);
    for (buffer *b = device->pool.retired, *next = NULL; b; b = next) {
        next = b->next;
        const bool in_use =
            b->last_use && device->backend->wait(device->state, b->last_use, 0) == KN_ERROR_TIMEOUT;
        buffer **list = in_use ? &busy : &done;
        b->next = *list;
        *list = b;
    }
    device->pool.retired = busy;
    pthread_mutex_unlock(&device->pool.lock);
    while (done) {
        buffer *b = done;
        done = b->next;
        if (b->last_use) device->backend->forget(device->state, b->last_use);
        b->deleter(b->context);
        free(b);
    }
}

size_t memory_room(kn_device *device) {
    pthread_mutex_lock(&device->pool.lock);
    const size_t limit = device->pool.limit;
    pthread_mutex_unlock(&device->pool.lock);
    return limit < device->facts.memory_bytes ? limit : device->facts.memory_bytes;
}

void memory_watch_growth(kn_device *device, size_t growth) {
    memory_pool *pool = &device->pool;
    pthread_mutex_lock(&pool->lock);
    pool->low_water = pool->live_bytes, pool->notable_growth = growth, pool->has_grown = false;
    pthread_mutex_unlock(&pool->lock);
}

bool buffers_overlap(const buffer *a, const buffer *b) {
    if (a->memory.data == b->memory.data) return true;
    if (a->device->backend == &opencl_backend || device_is_isolated(a->device))
        return false; /* handles, not addresses */
    const uintptr_t a_start = (uintptr_t)a->memory.data, b_start = (uintptr_t)b->memory.data;
    return a_start < b_start + b->memory.size && b_start < a_start + a->memory.size;
}

kn_status kn_set_memory_limit(kn_device *device, size_t limit) {
    TRY(device_resolve(&device));
    pthread_mutex_lock(&device->pool.lock);
    device->pool.limit = limit, device->pool.notable_growth = 0;
    if (device->pool.held_bytes > limit) trim_locked(device);
    pthread_mutex_unlock(&device->pool.lock);
    return KN_OK;
}

kn_status kn_trim_memory(kn_device *device) {
    TRY(device_resolve(&device));
    pthread_mutex_lock(&device->pool.lock);
    trim_locked(device);
    host_memory_trim(device);
    pthread_mutex_unlock(&device->pool.lock);
    return KN_OK;
}

kn_status kn_reset_peak(kn_device *device) {
    TRY(device_resolve(&device));
    pthread_mutex_lock(&device->pool.lock);
    device->pool.peak_bytes = device->pool.live_bytes;
    pthread_mutex_unlock(&device->pool.lock);
    return KN_OK;
}
