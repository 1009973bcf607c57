/* The part of each node that is needed, passed down from consumers to inputs. A node that has to go through
 * memory, though only a slice of it is asked for, has just that part computed, and stays pending. */
#include "passes/compiler.h"

#include "base/util.h"

enum { NOT_NEEDED = -1 };

/* Sets one axis of what a box of the node needs of an input. */
static void follow_axis(const node *n, int input, int axis, const box *own, box *out) {
    const axis_map m = node_axis_map(n, input, axis);
    const int64_t extent = n->inputs[input]->shape.extents[axis], divisor = max_i64(m.divisor, 1);
    if (m.is_free) return;
    int64_t first = 0, last = 0;
    for (int d = 0; d < n->shape.ndim; d++) {
        if (!(m.axes >> d & 1)) continue;
        first = first * n->shape.extents[d] + own->start[d];
        last = last * n->shape.extents[d] + own->start[d] + own->shape.extents[d] - 1;
    }
    first = (m.start + m.step * first) / divisor, last = (m.start + m.step * last) / divisor;
    if (m.wraps && first / extent != last / extent) return;
    if (m.wraps) first %= extent, last %= extent;
    /* A piece may lie partly or wholly outside. */
    out->start[axis] = max_i64(min_i64(first, last), 0);
    out->shape.extents[axis] = max_i64(min_i64(max_i64(first, last) + 1, extent) - out->start[axis], 0);
}

static void widen(box *to, const box *more) {
    if (to->shape.ndim == NOT_NEEDED) *to = *more;
    for (int d = 0; d < to->shape.ndim; d++) {
        const int64_t end =
            max_i64(to->start[d] + to->shape.extents[d], more->start[d] + more->shape.extents[d]);
        to->start[d] = min_i64(to->start[d], more->start[d]);
        to->shape.extents[d] = end - to->start[d];
    }
}

void find_required_regions(compiler *k) {
    const graph *g = &k->graph;
    box *required = k->required = compiler_allocate(k, (size_t)g->count, sizeof(box));
    for (int i = 0; required && i < g->count; i++) required[i].shape.ndim = NOT_NEEDED;
    for (int i = g->count - 1; required && i >= 0; i--) {
        const node *n = g->nodes[i];
        box *own = &required[i];
        if (n->size == 0 || node_class(n) == CLASS_MEMORY) continue;
        const box all = {.shape = n->shape};
        if (n->marks & MARKS_OF_WHOLE || node_class(n) >= CLASS_SCATTER || own->shape.ndim == NOT_NEEDED)
            *own = all;
        if (node_class(n) == CLASS_SCAN)
            own->start[n->axis] = 0, own->shape.extents[n->axis] = n->shape.extents[n->axis];
        if (shape_size(&own->shape) > n->size / 2) *own = all;
        else k->notes.of[i].required = own;
        for (int j = 0; j < n->input_count; j++) {
            box needed = {.shape = n->inputs[j]->shape};
            for (int d = 0; d < needed.shape.ndim; d++) follow_axis(n, j, d, own, &needed);
            if (shape_size(&needed.shape)) widen(&required[n->inputs[j]->place], &needed);
        }
    }
}
