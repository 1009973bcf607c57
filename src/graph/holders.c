/* The list of handles whose values are pending. One that has been evaluated leaves it at the next look. */
#include "graph/holders.h"

#include "base/list.h"

#include <stdlib.h>

static void unlink_locked(handle_list *list, kn_array *x) {
    *(x->newer ? &x->newer->older : &list->newest) = x->older;
    if (x->older) x->older->newer = x->newer;
    atomic_store_explicit(&x->listed_at, 0, memory_order_release);
}

/* A thread that a fork left behind may have been halfway through a change, so the links back are made anew.
 */
static handle_list *lock_list(kn_device *device) {
    handle_list *list = &device->holders;
    if (!spin_lock(&list->locked)) return list;
    for (kn_array *x = list->newest, *newer = NULL; x; newer = x, x = x->older) x->newer = newer;
    return list;
}

void holders_add(kn_array *x) {
    handle_list *list = lock_list(x->device);
    if (x->listed_at) unlink_locked(list, x);
    x->newer = NULL, x->older = list->newest;
    if (x->older) x->older->newer = x;
    list->newest = x;
    atomic_store_explicit(&x->listed_at, x->device->latest_serial, memory_order_relaxed);
    spin_unlock(&list->locked);
}

void holders_remove(kn_array *x) {
    if (!atomic_load_explicit(&x->listed_at, memory_order_acquire)) return;
    handle_list *list = lock_list(x->device);
    if (x->listed_at) unlink_locked(list, x);
    spin_unlock(&list->locked);
}

kn_status holders_list(kn_device *device, uint64_t since, int most, holder_list *out) {
    kn_status status = KN_OK;
    handle_list *list = lock_list(device);
    for (kn_array *x = list->newest, *older; x && x->listed_at >= since && out->count < most; x = older) {
        older = x->older;
        if ((status = RESERVE(out->items, out->capacity, (size_t)out->count + 1)) != KN_OK) break;
        if (node_is_leaf(x->node)) unlink_locked(list, x);
        else if (!(x->node->taints & IS_TRACED))
            out->items[out->count++] = (holder){node_retain(x->node), x->references > (int)x->is_in_scope};
    }
    spin_unlock(&list->locked);
    for (int i = 0, j = out->count - 1; i < j; i++, j--) {
        const holder newer = out->items[i];
        out->items[i] = out->items[j], out->items[j] = newer;
    }
    return status;
}

void holder_list_free(holder_list *list) {
    while (list->count) node_release(list->items[--list->count].node);
    free(list->items);
}
