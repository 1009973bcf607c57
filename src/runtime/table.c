/* Small constant tables on a device. */
#include "runtime/table.h"

#include "base/error.h"
#include "runtime/device.h"

#include <string.h>

enum { MOST_TABLES = 16 };

static void release_memory(void *context) {
    const buffer *b = context;
    b->device->backend->release(b->device->state, b->memory);
}

buffer *table_buffer(kn_device *device, bytes contents) {
    buffer *b = cache_find(&device->tables, contents.data, contents.size);
    if (b && buffer_check(b) == KN_OK) return buffer_retain(b);
    while (b && device->tables.count) buffer_release(cache_evict(&device->tables)); /* they are stale */
    bytes memory = {NULL, contents.size};
    if (device->backend->allocate(device->state, memory.size, &memory.data) != KN_OK) return NULL;
    b = buffer_wrap(device, memory, release_memory, NULL);
    if (!b) {
        device->backend->release(device->state, memory);
        return NULL;
    }
    b->context = b, b->shares = 0;
    if (device->tables.count == MOST_TABLES) buffer_release(cache_evict(&device->tables));
    /* No queued work uses fresh memory, so the CPU need not wait as an upload would. */
    if (device_is_host(device)) memcpy(memory.data, contents.data, contents.size);
    const bool is_filled =
        device_is_host(device) || buffer_upload(b, 0, contents.data, contents.size) == KN_OK;
    if (is_filled && cache_add(&device->tables, contents.data, contents.size, b) == KN_OK)
        return buffer_retain(b);
    buffer_release(b);
    return NULL;
}
