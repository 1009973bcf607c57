/* The strides of stored nodes, and of views of them. */
#include "graph/layout.h"

bool layout_is_dense(const layout *where, const shape *s) {
    int64_t stride = 1;
    for (int d = s->ndim - 1; d >= 0; stride *= s->extents[d--])
        if (s->extents[d] > 1 && where->strides[d] != stride) return shape_size(s) == 0;
    return true;
}

static layout viewed(const layout *source, const node *n) {
    layout out = {.offset = source->offset};
    for (int d = 0; d < n->inputs[0]->shape.ndim; d++) {
        out.offset += n->view.start[d] * source->strides[d];
        if (n->view.follows[d] >= 0) out.strides[n->view.follows[d]] += n->view.step[d] * source->strides[d];
    }
    return out;
}

/* From the last axis on, each new axis takes its extent out of a run of evenly spaced elements. */
static bool reshaped(const layout *source, const shape *from, const shape *to, layout *out) {
    *out = (layout){.offset = source->offset};
    int64_t run = 1, stride = 1;
    for (int d = to->ndim - 1, taken = from->ndim; d >= 0; d--) {
        while (run % to->extents[d] != 0) {
            const int axis = --taken;
            if (from->extents[axis] == 1) continue;
            if (run == 1) stride = source->strides[axis];
            else if (source->strides[axis] != stride * run) return false;
            run *= from->extents[axis];
        }
        out->strides[d] = stride;
        stride *= to->extents[d];
        run /= to->extents[d];
    }
    return true;
}

buffer *node_locate(const node *n, layout *where) {
    if (n->kind == NODE_STORED) {
        *where = n->layout;
        return n->buffer;
    }
    layout source;
    buffer *b = node_is_view(n) && n->size > 0 ? node_locate(n->inputs[0], &source) : NULL;
    if (!b) return NULL;
    if (n->kind == NODE_RESHAPE) return reshaped(&source, &n->inputs[0]->shape, &n->shape, where) ? b : NULL;
    *where = viewed(&source, n);
    return b;
}

bool shows_shared_memory(const node *n) {
    while (node_is_view(n)) n = n->inputs[0];
    return n->kind == NODE_STORED && n->buffer->shares > 0;
}
