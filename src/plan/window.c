/* Passes each node's window down to its inputs, consumers first. */
#include "plan/window.h"

#include "base/util.h"
#include "plan/frame.h"

enum { NOT_NEEDED = -1 };

static window whole(const node *n) { return (window){.shape = n->shape}; }

static void copy_axis(window *to, int axis, const window *from, int from_axis) {
    to->start[axis] = from->start[from_axis];
    to->shape.extents[axis] = from->shape.extents[from_axis];
}

static window through_view(const node *n, const window *own) {
    window out = whole(n->inputs[0]);
    for (int d = 0; d < out.shape.ndim; d++) {
        const int follows = (int)n->view.follows[d];
        const int64_t first = n->view.start[d] + (follows < 0 ? 0 : n->view.step[d] * own->start[follows]);
        const int64_t last = first + (follows < 0 ? 0 : n->view.step[d] * (own->shape.extents[follows] - 1));
        out.start[d] = min_i64(first, last);
        out.shape.extents[d] = max_i64(first, last) - out.start[d] + 1;
    }
    return out;
}

/* Within a group of axes, only the outermost of the input's is narrowed. */
static window through_reshape(const node *n, const window *own) {
    window out = whole(n->inputs[0]);
    const shape *source = &n->inputs[0]->shape;
    for (int starts[2] = {0}, ends[2]; reshape_next_group(&n->shape, source, starts, ends);
         memcpy(starts, ends, sizeof ends)) {
        int64_t first = 0, last = 0;
        for (int d = starts[0]; d < ends[0]; d++) {
            first = first * n->shape.extents[d] + own->start[d];
            last = last * n->shape.extents[d] + own->start[d] + own->shape.extents[d] - 1;
        }
        int outer = starts[1];
        while (source->extents[outer] == 1) outer++;
        const int64_t inner = shape_span(source, outer + 1, ends[1]);
        out.start[outer] = first / inner;
        out.shape.extents[outer] = last / inner - first / inner + 1;
    }
    return out;
}

static window of_input(const node *n, int which, const window *own) {
    if (n->kind == NODE_VIEW) return through_view(n, own);
    if (n->kind == NODE_RESHAPE) return through_reshape(n, own);
    window out = whole(n->inputs[which]);
    const bool needs_whole_axis =
        n->kind == NODE_REDUCE || n->kind == NODE_SCAN || (n->kind == NODE_GATHER && which == 0);
    for (int d = 0; d < out.shape.ndim; d++) {
        if (needs_whole_axis && d == n->axis) continue;
        const int from = n->kind == NODE_REDUCE ? reduced_axis_of(n, d) : d + n->shape.ndim - out.shape.ndim;
        if (out.shape.extents[d] > 1) copy_axis(&out, d, own, from);
    }
    return out;
}

static void widen(window *to, const window *more) {
    if (to->shape.ndim == NOT_NEEDED) *to = *more;
    for (int d = 0; d < to->shape.ndim; d++) {
        const int64_t end =
            max_i64(to->start[d] + to->shape.extents[d], more->start[d] + more->shape.extents[d]);
        to->start[d] = min_i64(to->start[d], more->start[d]);
        to->shape.extents[d] = end - to->start[d];
    }
}

void find_windows(walk *w, window *windows) {
    for (int i = 0; i < w->count; i++) windows[i].shape.ndim = NOT_NEEDED;
    for (int i = w->count - 1; i >= 0; i--) {
        entry *e = &w->entries[i];
        const node *n = e->node;
        window *own = &windows[i];
        if (n->size == 0 || n->kind == NODE_STORED) continue;
        const window all = whole(n);
        if (e->is_kept || own->shape.ndim == NOT_NEEDED) *own = all;
        if (n->kind == NODE_SCAN) copy_axis(own, n->axis, &all, n->axis);
        if (shape_size(&own->shape) > n->size / 2) *own = all;
        else e->window = own;
        for (int j = 0; j < n->input_count; j++) {
            const window needed = of_input(n, j, own);
            widen(&windows[n->inputs[j]->place], &needed);
        }
    }
}
