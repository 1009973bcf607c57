/* For operations that queue kernels or routines of their own when they are called. */
#include "ops/direct.h"

#include "exec/evaluate.h"
#include "graph/layout.h"
#include "runtime/kernel.h"

node *allocated(call *c, kn_device *device, kn_dtype dtype, const shape *s) {
    if (c->status != KN_OK || !call_check(c, shape_check(s))) return NULL;
    return call_hold(c, node_allocate(device, dtype, s));
}

node *in_memory(call *c, node *x) {
    if (!x || c->status != KN_OK) return NULL;
    if (node_is_stored(x)) return x;
    node *base = x;
    while (node_is_view(base)) base = base->inputs[0];
    /* Strides transpose and broadcast for nothing. */
    if (base->size <= x->size && !call_check(c, evaluate(&base, 1))) return NULL;
    layout where;
    buffer *b = node_locate(x, &where);
    if (b) return node_is_stored(x) ? x : call_hold(c, node_stored(b, x->dtype, &x->shape, &where));
    return node_is_view(x) ? dense_copy(c, x) : call_check(c, evaluate(&x, 1)) ? x : NULL;
}

node *dense(call *c, node *x) {
    if (!x || c->status != KN_OK) return NULL;
    if (!node_is_stored(x) && !node_is_view(x) && !call_check(c, evaluate(&x, 1))) return NULL;
    layout where;
    buffer *b = node_locate(x, &where);
    const bool serves = b && where.offset == 0 && layout_is_dense(&where, &x->shape) &&
                        buffer_is_aligned(b) && x->dtype != KN_BOOL;
    if (!serves) return dense_copy(c, x);
    return node_is_stored(x) ? x : call_hold(c, node_stored(b, x->dtype, &x->shape, NULL));
}

node *stored_densely(call *c, node *x) {
    if (!x || c->status != KN_OK) return NULL;
    device_lock(x->device);
    node *stored = dense(c, x);
    device_unlock(x->device);
    return stored;
}

node *dense_copy(call *c, node *x) { return x && c->status == KN_OK ? call_hold(c, evaluate_copy(x)) : NULL; }

void launch_writing(call *c, kn_device *device, launch l, node *const *nodes, uint32_t written) {
    if (c->status != KN_OK) return;
    buffer *buffers[LAUNCH_MAX_BUFFERS];
    buffers[0] = NULL; /* a launch may have none */
    for (int i = 0; i < l.buffer_count; i++) buffers[i] = nodes[i]->buffer;
    if (!call_check(c, kernel_launch(device, l, buffers, written))) return;
    for (int i = 0; i < l.buffer_count; i++)
        for (int output = 0; nodes[i]->buffer->faults && output < l.buffer_count; output++)
            if (written >> output & 1)
                call_check(c, fault_set_join(&nodes[output]->buffer->faults, nodes[i]->buffer->faults));
}

void launch_on(call *c, launch l, int input_count, int output_count, node *const *nodes) {
    l.buffer_count = input_count + output_count;
    if (c->status == KN_OK) launch_writing(c, nodes[0]->device, l, nodes, ~0U << input_count);
}
