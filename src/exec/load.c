/* Building a program's kernels. */
#include "exec/run.h"

#include "base/list.h"
#include "base/util.h"
#include "codegen/emit.h"
#include "runtime/kernel.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct order_list {
    kernel_order *items;
    size_t count, capacity;
} order_list;

static bytes key_of(const task *t) { return (bytes){t->kernel.nest, nests_bytes(t->kernel.nest)}; }

/* The order has copies, since the program may be evicted while it is carried out. */
static kn_status add_order(const kn_device *device, const task *t, order_list *orders) {
    const bytes key = key_of(t);
    for (size_t i = 0; i < orders->count; i++)
        if (orders->items[i].key.size == key.size &&
            memcmp(orders->items[i].key.data, key.data, key.size) == 0)
            return KN_OK;
    TRY(RESERVE(orders->items, orders->capacity, orders->count + 1));
    kernel_order *order = &orders->items[orders->count++];
    *order = (kernel_order){.key = {malloc(key.size), key.size}};
    if (!order->key.data) return FAIL_HOST_MEMORY();
    memcpy(order->key.data, key.data, key.size);
    snprintf(order->name, sizeof order->name, "%s", t->name);
    text source = {0};
    const kn_status status =
        emit_kernel(t->kernel.nest, device->backend->language, device->facts.has_float64, &source);
    order->source = (bytes){source.chars, source.length};
    return status;
}

/* On the CPU a nest is only prepared for the interpreter, which takes microseconds. */
static kn_status find_kernels(kn_device *device, program *p, order_list *missing) {
    for (task *t = p->tasks; t; t = t->next) {
        if (t->callee) continue;
        const bytes key = key_of(t);
        if ((t->built = kernel_find(device, key))) continue;
        TRY(device_is_cpu(device) ? kernel_build(device, t->name, key, key, &t->built)
                                  : add_order(device, t, missing));
    }
    return KN_OK;
}

kn_status program_load(kn_device *device, program *p, bool may_unlock, bool *is_ready) {
    kn_status status = KN_OK;
    *is_ready = true;
    /* Building may evict other kernels, and so start another generation. */
    for (int tries = 0; status == KN_OK && *is_ready && p->generation != device->kernel_generation + 1;
         tries++) {
        if (tries == 4) return FAIL(KN_ERROR_COMPILE, "a program has more kernels than a device keeps");
        const uint64_t generation = device->kernel_generation;
        order_list missing = {0};
        program_unload(device, p);
        status = find_kernels(device, p, &missing);
        if (status == KN_OK && !missing.count) p->generation = generation + 1;
        if (status == KN_OK && missing.count)
            status = kernels_build(device, missing.items, (int)missing.count, may_unlock),
            *is_ready = !may_unlock;
        for (size_t i = 0; i < missing.count; i++)
            free(missing.items[i].key.data), free(missing.items[i].source.data);
        free(missing.items);
    }
    return status;
}
