/* Finding out, before a write, whether its value depends on a position that is out of range. */
#include "graph/graph.h"
#include "graph/layout.h"
#include "graph/recorder.h"
#include "ops/assign.h"
#include "runtime/device.h"

/* Whether a look at the gather's positions, which costs less than a launch, shows that all are in range.
 * Needs the lock. */
static bool is_seen_to_pass(const node *gather) {
    const node *positions = gather->inputs[1];
    layout where;
    const buffer *b = device_is_host(gather->device) ? node_locate(positions, &where) : NULL;
    if (!b || b->shares || !layout_is_dense(&where, &positions->shape) || device_finish(b->device) != KN_OK)
        return false;
    const int64_t *at = (const int64_t *)b->memory.data + where.offset;
    const uint64_t extent = (uint64_t)gather->inputs[0]->shape.extents[gather->axis];
    uint64_t signs = 0;
    for (int64_t i = 0; i < positions->size; i++)
        signs |= ((uint64_t)at[i] + extent) | (extent - 1 - (uint64_t)at[i]);
    return !(signs >> 63);
}

/* Adds the checks that have been launched to `faults`. False if others may yet fail. */
static bool collect_checks(call *c, node *value, fault_set **faults) {
    graph g = {0};
    device_lock(value->device);
    graph_begin(&g);
    bool has_all = call_check(c, graph_add(&g, value));
    for (int i = 0; has_all && i < g.count; i++) {
        const node *n = g.nodes[i];
        if (node_is_stored(n)) has_all = call_check(c, fault_set_join(faults, n->buffer->faults));
        else if (node_class(n) == CLASS_GATHER && n->bounds == BOUNDS_CHECK) has_all = is_seen_to_pass(n);
    }
    device_unlock(value->device);
    graph_free(&g);
    return has_all;
}

void settle_checks(call *c, node *value) {
    if (!(value->taints & MAY_FAIL) || !device_is_cpu(value->device) || step_is_being_recorded()) return;
    fault_set *faults = NULL;
    if (!collect_checks(c, value, &faults) && evaluated(c, value)) collect_checks(c, value, &faults);
    if (c->status == KN_OK) call_check(c, fault_set_check(faults));
    fault_set_release(faults);
}
