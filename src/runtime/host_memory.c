/* The pool of host memory that a device copies to and from on its own. */
#include "runtime/host_memory.h"

#include "base/error.h"
#include "runtime/device.h"

#include <stdlib.h>

enum { MOST_IDLE_BLOCKS = 32 };

struct host_block {
    bytes memory;
    bool is_in_use;
    host_block *next;
};

void host_memory_trim(kn_device *device) {
    for (host_block **link = &device->pool.host_blocks, *block; (block = *link);) {
        if (block->is_in_use) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        if (device->backend->release_host) device->backend->release_host(device->state, block->memory.data);
        else free(block->memory.data);
        free(block);
    }
}

static kn_status take_block(kn_device *device, size_t size, void **data) {
    int idle = 0;
    for (host_block *block = device->pool.host_blocks; block; block = block->next) {
        idle += !block->is_in_use;
        if (block->is_in_use || block->memory.size < size || block->memory.size / 2 > size) continue;
        block->is_in_use = true, *data = block->memory.data;
        return KN_OK;
    }
    if (idle >= MOST_IDLE_BLOCKS) host_memory_trim(device);
    host_block *block = malloc(sizeof *block);
    kn_status status = block ? KN_OK : FAIL_HOST_MEMORY();
    if (block && device->backend->allocate_host)
        status = device->backend->allocate_host(device->state, size, data);
    else if (block && posix_memalign(data, 64, size) != 0) status = FAIL_HOST_MEMORY();
    if (status == KN_OK)
        *block = (host_block){{*data, size}, true, device->pool.host_blocks},
        device->pool.host_blocks = block;
    else free(block);
    return status;
}

kn_status kn_host_allocate(kn_device *device, size_t size, void **data) {
    if (!data) return FAIL(KN_ERROR_VALUE, "host_allocate: the result pointer is NULL");
    *data = NULL;
    TRY(device_resolve(&device));
    pthread_mutex_lock(&device->pool.lock);
    const kn_status status = take_block(device, size ? size : 1, data);
    pthread_mutex_unlock(&device->pool.lock);
    return status;
}

kn_status kn_host_free(kn_device *device, void *data) {
    if (!data) return KN_OK;
    TRY(device_resolve(&device));
    pthread_mutex_lock(&device->pool.lock);
    host_block *block = device->pool.host_blocks;
    while (block && (block->memory.data != data || !block->is_in_use)) block = block->next;
    if (block) block->is_in_use = false;
    pthread_mutex_unlock(&device->pool.lock);
    return block ? KN_OK
                 : FAIL(KN_ERROR_VALUE, "host_free: that is not memory in use from kn_host_allocate on %s",
                        device->name);
}
