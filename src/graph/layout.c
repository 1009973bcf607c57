/* The strides of nodes in memory, and of views of them. */
#include "graph/layout.h"

#include "base/util.h"

layout dense_layout(const shape *s) {
    layout where = {0};
    shape_dense_strides(s, where.strides);
    return where;
}

bool layout_is_dense(const layout *where, const shape *s) {
    int64_t stride = 1;
    for (int d = s->ndim - 1; d >= 0; stride *= s->extents[d--])
        if (s->extents[d] > 1 && where->strides[d] != stride) return shape_size(s) == 0;
    return true;
}

static bool through_affine_maps(const node *n, const layout *source, layout *out) {
    clear_bytes(out, sizeof *out), out->offset = source->offset;
    for (int d = 0; d < n->inputs[0]->shape.ndim; d++) {
        const axis_map m = node_axis_map(n, 0, d);
        if (!axis_map_is_affine(m)) return false;
        out->offset += m.start * source->strides[d];
        if (m.axes) out->strides[__builtin_ctz(m.axes)] += m.step * source->strides[d];
    }
    return true;
}

/* From the last axis on, each new axis takes its extent out of a run of evenly spaced elements. */
static bool through_reshape(const shape *from, const shape *to, const layout *source, layout *out) {
    *out = (layout){.offset = source->offset};
    int64_t run = 1, stride = 1;
    for (int d = to->ndim - 1, taken = from->ndim; d >= 0; d--) {
        while (taken > 0 && run % to->extents[d] != 0) {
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

/* A view that is not affine is a reshape. */
bool layout_through(const node *view_node, layout *where) {
    const layout source = *where;
    return view_node->size > 0 &&
           (through_affine_maps(view_node, &source, where) ||
            through_reshape(&view_node->inputs[0]->shape, &view_node->shape, &source, where));
}

buffer *node_locate(const node *n, layout *where) {
    if (node_is_stored(n)) {
        *where = n->layout;
        return n->buffer;
    }
    buffer *b = node_is_view(n) ? node_locate(n->inputs[0], where) : NULL;
    return b && layout_through(n, where) ? b : NULL;
}

bool shows_shared_memory(const node *n) {
    n = beneath_views(n);
    return node_is_stored(n) && n->buffer->shares > 0;
}
