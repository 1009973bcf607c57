/* Making, storing and freeing nodes. */
#include "graph/node.h"

#include "base/error.h"
#include "base/util.h"
#include "graph/list.h"

#include <stdlib.h>

/* An array that comes from no memory counts as if it did, up to a size that is harmless to store. */
static const int64_t generated_footprint = INT64_C(1) << 26;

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

/* `n` takes the elements of `x` through the view, or else by broadcasting. */
static void shorten_run(node *n, const node *x, const view *v) {
    if (x->run < x->size) n->run = min_i64(n->run, x->run);
    if (x->size <= 1 || n->size <= 1 || (!v && x->size == n->size)) return;
    int64_t dense[KN_MAX_DIMS], strides[KN_MAX_DIMS] = {0};
    shape_dense_strides(&x->shape, dense);
    for (int d = 0; d < x->shape.ndim; d++) {
        const int axis = v ? v->follows[d] : d + n->shape.ndim - x->shape.ndim;
        if (axis >= 0 && x->shape.extents[d] > 1 && n->shape.extents[axis] > 1)
            strides[axis] += (v ? v->step[d] : 1) * dense[d];
    }
    n->run = min_i64(n->run, even_run(&n->shape, strides));
}

static node *node_new(node_kind kind, kn_device *device, kn_dtype dtype, const shape *s, int count,
                      node *const *inputs) {
    node *n = malloc(sizeof *n);
    if (!n) {
        (void)FAIL_HOST_MEMORY();
        return NULL;
    }
    n->kind = kind, n->device = device, n->dtype = dtype, n->shape = *s, n->input_count = count;
    n->run = n->span = n->size = shape_size(s);
    n->footprint = count ? 0 : kind == NODE_STORED ? n->size : min_i64(n->size, generated_footprint);
    n->fast_axis = last_long_axis(s);
    n->list = NULL, n->computed = 0, n->walk = 0, n->op = 0, n->axis = 0;
    int depth = 0;
    settler *settle = NULL;
    int64_t backing = n->footprint;
    for (int i = 0; i < count; i++) {
        n->inputs[i] = node_retain(inputs[i]);
        n->footprint = max_i64(n->footprint, inputs[i]->footprint);
        n->span = max_i64(n->span, inputs[i]->span);
        backing = max_i64(backing, inputs[i]->backing);
        if (!settle) settle = inputs[i]->settle;
        depth = (int)max_i64(depth, 1 + atomic_load_explicit(&inputs[i]->depth, memory_order_relaxed));
    }
    atomic_init(&n->references, 1);
    atomic_init(&n->depth, depth);
    atomic_init(&n->backing, backing);
    atomic_init(&n->settle, settle);
    n->readers = (node_list){0};
    return n;
}

static void set_storage(node *n, buffer *b, const layout *where) {
    n->kind = NODE_STORED;
    n->input_count = 0;
    n->buffer = buffer_retain(b);
    if (where) {
        n->layout = *where;
    } else {
        n->layout.offset = 0;
        shape_dense_strides(&n->shape, n->layout.strides);
    }
}

node *node_stored(buffer *b, kn_dtype dtype, const shape *s, const layout *where) {
    node *n = node_new(NODE_STORED, b->device, dtype, s, 0, NULL);
    if (!n) return NULL;
    set_storage(n, b, where);
    if (where && n->size) n->run = even_run(s, where->strides);
    int64_t least = INT64_MAX;
    for (int d = 0; where && d < s->ndim; d++) {
        const int64_t stride = llabs(where->strides[d]);
        if (s->extents[d] > 1 && stride && stride <= least) least = stride, n->fast_axis = d;
    }
    return n;
}

node *node_allocate(kn_device *device, kn_dtype dtype, const shape *s) {
    buffer *b = buffer_new(device, (size_t)shape_size(s) * (size_t)dtype_bytes(dtype));
    node *n = b ? node_stored(b, dtype, s, NULL) : NULL;
    buffer_release(b);
    return n;
}

node *node_constant(kn_device *device, kn_dtype dtype, const shape *s, scalar value) {
    node *n = node_new(NODE_CONSTANT, device, dtype, s, 0, NULL);
    if (n) n->constant = value;
    return n;
}

node *node_index(kn_device *device, const shape *s, int axis) {
    node *n = node_new(NODE_INDEX, device, KN_INT64, s, 0, NULL);
    if (n) n->axis = axis;
    return n;
}

node *node_apply(op o, kn_dtype dtype, const shape *s, node *const *inputs) {
    node *n = node_new(NODE_APPLY, inputs[0]->device, dtype, s, op_table[o].arity, inputs);
    if (!n) return NULL;
    n->op = o;
    const node *largest = inputs[0];
    for (int i = 0; i < n->input_count; i++) {
        if (inputs[i]->size > largest->size) largest = inputs[i];
        shorten_run(n, inputs[i], NULL);
    }
    if (largest->size > 1)
        n->fast_axis = largest->fast_axis < 0 ? -1 : largest->fast_axis + s->ndim - largest->shape.ndim;
    return n;
}

node *node_draw(kn_device *device, kn_dtype dtype, const shape *s, sampler how, random_stream from, int phase,
                node *const *operands) {
    node *n = node_new(NODE_DRAW, device, dtype, s, how == SAMPLER_BITS ? 0 : 2, operands);
    if (!n) return NULL;
    n->sampler = how, n->stream = from, n->phase = phase;
    n->footprint = max_i64(n->footprint, min_i64(n->size, generated_footprint));
    n->backing = max_i64(n->backing, n->footprint);
    return n;
}

node *node_view(node *x, const shape *s, const view *v) {
    node *n = node_new(NODE_VIEW, x->device, x->dtype, s, 1, &x);
    if (!n) return NULL;
    n->view = *v;
    shorten_run(n, x, v);
    const int follower = x->fast_axis < 0 ? -1 : v->follows[x->fast_axis];
    if (follower >= 0 && s->extents[follower] > 1) n->fast_axis = follower;
    return list_add(&x->readers, n);
}

node *node_reshape(node *x, const shape *s) {
    node *n = node_new(NODE_RESHAPE, x->device, x->dtype, s, 1, &x);
    if (!n) return NULL;
    n->run = x->run;
    const int64_t inner = x->fast_axis < 0 ? 1 : shape_span(&x->shape, x->fast_axis + 1, x->shape.ndim);
    while (n->fast_axis > 0 && shape_span(s, n->fast_axis, s->ndim) <= inner) n->fast_axis--;
    return list_add(&x->readers, n);
}

node *node_gather(node *x, node *positions, int axis, const shape *s, bounds b) {
    node *n = node_new(NODE_GATHER, x->device, x->dtype, s, 2, (node *const[]){x, positions});
    if (!n) return NULL;
    n->axis = axis;
    n->bounds = b;
    return list_add(&x->readers, n);
}

node *node_reduce(node *x, op fold, int axis, fold_order order) {
    shape s = shape_without(&x->shape, axis);
    if (order.chunk)
        s = shape_with(&s, chunks_axis(axis, order), divide_up(x->shape.extents[axis], order.chunk));
    node *n = node_new(NODE_REDUCE, x->device, fold_finds_position(fold) ? KN_INT64 : x->dtype, &s, 1, &x);
    if (!n) return NULL;
    n->op = fold, n->axis = axis, n->order = order;
    if (order.chunk || order.lanes > 1)
        n->footprint = n->span = n->size; /* it will be stored, or be a row's */
    else if (x->fast_axis == axis || x->fast_axis < 0) n->fast_axis = -1;
    else n->fast_axis = x->fast_axis - (x->fast_axis > axis);
    const bool is_summary = (n->size <= 1024 || order.chunk) && x->backing >= 4096 &&
                            n->size <= x->backing / 64 && x->span / 16 <= x->backing;
    return is_summary ? list_add(&x->device->summaries, n) : n;
}

node *node_scan(node *x, op fold, int axis, fold_order order, node *carries) {
    node *n =
        node_new(NODE_SCAN, x->device, x->dtype, &x->shape, carries ? 2 : 1, (node *const[]){x, carries});
    if (!n) return NULL;
    n->op = fold, n->axis = axis, n->order = order, n->fast_axis = x->fast_axis;
    return n;
}

node *node_product(node *a, node *b, bool allows_tf32, settler *settle) {
    shape s = a->shape;
    s.extents[s.ndim - 1] = b->shape.extents[s.ndim - 1];
    node *n = node_new(NODE_PRODUCT, a->device, a->dtype, &s, 2, (node *const[]){a, b});
    if (!n) return NULL;
    n->allows_tf32 = allows_tf32, n->settle = settle;
    n->footprint = n->span = n->size; /* it will be stored */
    return n;
}

node *node_like(const node *n, node *const *inputs) {
    switch (n->kind) {
    case NODE_APPLY: return node_apply(n->op, n->dtype, &n->shape, inputs);
    case NODE_DRAW: return node_draw(n->device, n->dtype, &n->shape, n->sampler, n->stream, n->phase, inputs);
    case NODE_VIEW: return node_view(inputs[0], &n->shape, &n->view);
    case NODE_GATHER: return node_gather(inputs[0], inputs[1], n->axis, &n->shape, n->bounds);
    case NODE_REDUCE: return node_reduce(inputs[0], n->op, n->axis, n->order);
    case NODE_SCAN: return node_scan(inputs[0], n->op, n->axis, n->order, n->order.chunk ? inputs[1] : NULL);
    default: return node_reshape(inputs[0], &n->shape);
    }
}

static bool drop_reference(node *n) {
    return atomic_fetch_sub_explicit(&n->references, 1, memory_order_acq_rel) == 1;
}

/* Dead nodes wait in a list, linked through the field that no reader uses any more. */
void node_release(node *n) {
    if (!n || !drop_reference(n)) return;
    n->readers.newest = NULL;
    while (n) {
        node *next = n->readers.newest;
        if (n->kind == NODE_STORED) buffer_release(n->buffer);
        list_remove(n);
        for (int i = 0; i < n->input_count; i++) {
            if (!drop_reference(n->inputs[i])) continue;
            n->inputs[i]->readers.newest = next;
            next = n->inputs[i];
        }
        free(n);
        n = next;
    }
}

static void change_kind(node *n, node_kind kind) {
    list_remove(n);
    while (n->input_count) node_release(n->inputs[--n->input_count]);
    n->kind = kind, n->op = 0, n->axis = 0;
}

void node_become(node *n, node *other) {
    node_retain(other);
    change_kind(n, NODE_RESHAPE);
    n->inputs[n->input_count++] = other;
    list_add(&other->readers, n);
}

void node_set_constant(node *n, scalar value) {
    change_kind(n, NODE_CONSTANT);
    n->constant = value;
    n->settle = NULL;
    n->depth = 0;
}

void node_store(node *n, buffer *b, const layout *where) {
    list_remove(n);
    n->settle = NULL;
    buffer *previous = n->kind == NODE_STORED ? n->buffer : NULL;
    const int input_count = n->input_count;
    set_storage(n, b, where);
    if (node_bytes(n) <= b->memory.size && n->backing < n->size) n->backing = n->size;
    atomic_store_explicit(&n->depth, 0, memory_order_relaxed);
    for (int i = 0; i < input_count; i++) node_release(n->inputs[i]);
    buffer_release(previous);
}
