/* Evaluating unasked, so that a program that never asks keeps its graph short and its memory flat. */
#ifndef KILN_EXEC_UNASKED_H
#define KILN_EXEC_UNASKED_H

#include "graph/node.h"

enum { DEPTH_TO_ADVANCE = 64 };

/* Needs the device's lock. Whoever reads a value will see any failure. */
void catch_up(node *newest);

/* For each node that a handle is about to hold. It takes the lock, if there is anything to look at. */
static inline void bound_pending_work(node *newest) {
    kn_device *device = newest->device;
    if (!device || (newest->depth < DEPTH_TO_ADVANCE && !device->pool.has_grown)) return;
    device_lock(device);
    catch_up(newest);
    device_unlock(device);
}

/* Evaluates the handles whose pending work holds on to far more memory than their values would: if that is
 * much in all, or else if memory has run out. Needs the lock. */
void free_pinned_memory(kn_device *device, bool is_urgent);

/* As node_allocate, but it frees such memory before it fails. It takes the lock for that. */
node *allocate_or_make_room(kn_device *device, kn_dtype dtype, const shape *s);

#endif
