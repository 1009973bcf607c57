/* Making, storing and freeing nodes. */
#include "graph/node.h"

#include "base/error.h"
#include "base/thread.h"
#include "base/util.h"

#include <stdlib.h>

const primitive stored_primitive = {.name = "stored", .fuses_as = CLASS_MEMORY};

axis_map map_by_broadcasting(const node *n, int input, int axis) {
    return following(axis + n->shape.ndim - n->inputs[input]->shape.ndim);
}

axis_map map_to_whole_input(const node *n, int input, int axis) {
    (void)input, (void)axis;
    return (axis_map){.axes = (1U << n->shape.ndim) - 1, .is_free = true};
}

static int last_long_axis(const shape *s) {
    int axis = s->ndim - 1;
    while (axis >= 0 && s->extents[axis] <= 1) axis--;
    return axis;
}

static int64_t even_run(const shape *s, const int64_t *strides) {
    int64_t run = 1, step = 0;
    for (int d = s->ndim - 1; d >= 0; run *= s->extents[d--]) {
        if (run == 1) step = strides[d];
        else if (s->extents[d] > 1 && strides[d] != step * run) break;
    }
    return run;
}

void node_inherit_run(node *n, const node *x, const view *v) {
    if (x->run < x->size) n->run = min_i64(n->run, x->run);
    if (x->size <= 1 || n->size <= 1 || (!v && x->size == n->size)) return;
    int64_t dense[KN_MAX_DIMS], strides[KN_MAX_DIMS];
    clear_bytes(strides, sizeof strides);
    shape_dense_strides(&x->shape, dense);
    for (int d = 0; d < x->shape.ndim; d++) {
        const int axis = v ? v->follows[d] : d + n->shape.ndim - x->shape.ndim;
        if (axis >= 0 && x->shape.extents[d] > 1 && n->shape.extents[axis] > 1)
            strides[axis] += (v ? v->step[d] : 1) * dense[d];
    }
    n->run = min_i64(n->run, even_run(&n->shape, strides));
}

void node_take_facts(node *n, const node *like) {
    n->fast_axis = like->fast_axis, n->run = like->run, n->footprint = like->footprint, n->span = like->span;
    n->is_weak = like->is_weak;
}

void node_take_strides(node *n, const int64_t *strides) {
    if (n->size) n->run = even_run(&n->shape, strides);
    int64_t least = INT64_MAX;
    for (int d = 0; d < n->shape.ndim; d++) {
        const int64_t stride = llabs(strides[d]);
        if (n->shape.extents[d] > 1 && stride && stride <= least) least = stride, n->fast_axis = d;
    }
}

/* Threads may take the same number, which does no harm: a node's is still greater than its inputs'. */
static uint64_t next_serial(kn_device *device, uint64_t least) {
    if (!device) return 0;
    const uint64_t latest = atomic_load_explicit(&device->latest_serial, memory_order_relaxed);
    const uint64_t serial = (latest > least ? latest : least) + 1;
    atomic_store_explicit(&device->latest_serial, serial, memory_order_relaxed);
    return serial;
}

static node *allocate(int input_room, size_t extra_bytes) {
    node *n = malloc(sizeof *n + (size_t)input_room * sizeof(node *) + extra_bytes);
    if (!n) (void)FAIL_HOST_MEMORY();
    return n;
}

node *node_new_with_room(const primitive *p, kn_device *device, kn_dtype dtype, const shape *s,
                         int input_count, node *const *inputs, int input_room, size_t extra_bytes) {
    node *n = allocate(input_room, extra_bytes);
    if (!n) return NULL;
    n->primitive = p, n->device = device, n->dtype = dtype, n->shape = *s;
    n->input_count = input_count, n->input_room = input_room, n->extra_bytes = extra_bytes;
    n->run = n->span = n->size = shape_size(s);
    n->footprint = p->fuses_as == CLASS_MEMORY ? n->size
                   : input_count               ? 0
                                               : min_i64(n->size, GENERATED_FOOTPRINT);
    n->fast_axis = last_long_axis(s);
    n->is_weak = false, n->discarded = 0, n->listing = 0, n->first_parameter = -1, n->marks = 0, n->op = 0,
    n->axis = 0;
    int depth = input_count ? INT32_MIN : 0, taints = 0;
    uint64_t newest_input = 0;
    for (int i = 0; i < input_count; i++) {
        node *x = n->inputs[i] = node_retain(inputs[i]);
        /* A scalar counts as one element, as it must if its value is known by now. */
        n->footprint = max_i64(n->footprint, x->shape.ndim ? x->footprint : 1);
        n->span = max_i64(n->span, x->shape.ndim ? x->span : 1);
        depth = (int)max_i64(depth, 1 + atomic_load_explicit(&x->depth, memory_order_relaxed));
        taints |= atomic_load_explicit(&x->taints, memory_order_relaxed);
        if (x->serial > newest_input) newest_input = x->serial;
    }
    n->serial = next_serial(device, newest_input);
    atomic_init(&n->references, 1);
    atomic_init(&n->handles, 0);
    atomic_init(&n->value, NULL);
    atomic_init(&n->depth, depth);
    atomic_init(&n->taints, taints);
    return n;
}

node *node_new(const primitive *p, kn_device *device, kn_dtype dtype, const shape *s, int input_count,
               node *const *inputs) {
    return node_new_with_room(p, device, dtype, s, input_count, inputs, input_count, 0);
}

node *node_like(const node *n, node *const *inputs) {
    node *like = node_new_with_room(n->primitive, n->device, n->dtype, &n->shape, n->input_count, inputs,
                                    n->input_room, n->extra_bytes);
    if (!like) return NULL;
    node_take_facts(like, n);
    like->first_parameter = n->first_parameter;
    memcpy(&like->op, &n->op, offsetof(node, inputs) - offsetof(node, op));
    memcpy(node_extra(like), node_extra(n), n->extra_bytes);
    return like;
}

node *node_of_type(const primitive *p, const value_type *type, int input_count, node *const *inputs,
                   size_t extra_bytes) {
    node *n = node_new_with_room(p, type->device, type->dtype, &type->shape, input_count, inputs, input_count,
                                 extra_bytes);
    if (!n) return NULL;
    n->is_weak = type->is_weak, n->fast_axis = type->fast_axis;
    n->run = type->run, n->footprint = type->footprint, n->span = type->span;
    return n;
}

static void set_storage(node *n, buffer *b, const layout *where) {
    n->buffer = buffer_retain(b);
    atomic_store_explicit(&n->taints, (b->shares ? READS_SHARED_MEMORY : 0) | (b->faults ? MAY_FAIL : 0),
                          memory_order_relaxed);
    if (where) {
        n->layout = *where;
    } else {
        n->layout.offset = 0;
        shape_dense_strides(&n->shape, n->layout.strides);
    }
}

node *node_stored(buffer *b, kn_dtype dtype, const shape *s, const layout *where) {
    node *n = node_new(&stored_primitive, b->device, dtype, s, 0, NULL);
    if (!n) return NULL;
    set_storage(n, b, where);
    if (where) node_take_strides(n, where->strides);
    return n;
}

node *node_allocate(kn_device *device, kn_dtype dtype, const shape *s) {
    buffer *b = buffer_new(device, (size_t)shape_size(s) * (size_t)dtype_bytes(dtype));
    node *n = b ? node_stored(b, dtype, s, NULL) : NULL;
    buffer_release(b);
    return n;
}

static void release_attributes(node *n) {
    if (node_is_stored(n)) buffer_release(n->buffer);
    else if (n->primitive->destroy && n->first_parameter < 0) n->primitive->destroy(n);
}

/* A chain may be too long for recursion, so dead nodes wait in a list, linked through `listing`. */
void node_release(node *n) {
    if (!n || !drop_reference(&n->references)) return;
    n->listing = 0;
    while (n) {
        node *next = (node *)(uintptr_t)n->listing; // NOLINT(performance-no-int-to-ptr)
        release_attributes(n);
        if (n->taints & READS_ARGUMENT) node_release(n->value);
        for (int i = 0; i < n->input_count; i++) {
            if (!drop_reference(&n->inputs[i]->references)) continue;
            n->inputs[i]->listing = (uintptr_t)next;
            next = n->inputs[i];
        }
        free(n);
        n = next;
    }
}

void node_resolve(node *n, const primitive *result) {
    release_attributes(n);
    while (n->input_count) node_release(n->inputs[--n->input_count]);
    n->primitive = result, n->op = 0, n->axis = 0;
    atomic_store_explicit(&n->depth, 0, memory_order_relaxed);
    atomic_store_explicit(&n->taints, 0, memory_order_relaxed);
}

void node_store(node *n, buffer *b, const layout *where) {
    buffer_retain(b); /* which n's inputs may be the last to hold */
    node_resolve(n, &stored_primitive);
    set_storage(n, b, where);
    buffer_release(b);
}
