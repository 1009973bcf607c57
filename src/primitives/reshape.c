/* The same elements in row-major order, in another shape. */
#include "primitives/primitives.h"

#include "lower/lower.h"

/* Finds the next run of axes that a reshape maps onto each other, from starts[0] of `a` and starts[1] of `b`
 * on, and sets `ends` past it. False if there is none. */
static bool next_group(const shape *a, const shape *b, const int starts[2], int ends[2]) {
    int64_t a_size = 1, b_size = 1;
    ends[0] = starts[0], ends[1] = starts[1];
    while (a_size == 1 || a_size != b_size) {
        if (a_size > b_size) b_size *= b->extents[ends[1]++];
        else if (ends[0] < a->ndim) a_size *= a->extents[ends[0]++];
        else return false;
    }
    return true;
}

static axis_map map(const node *n, int input, int axis) {
    const shape *source = &n->inputs[input]->shape;
    for (int starts[2] = {0}, ends[2]; n->size && next_group(&n->shape, source, starts, ends);
         starts[0] = ends[0], starts[1] = ends[1]) {
        if (axis >= ends[1]) continue;
        axis_map m = {.wraps = shape_span(source, starts[1], axis) > 1,
                      .step = 1,
                      .divisor = shape_span(source, axis + 1, ends[1])};
        for (int d = starts[0]; d < ends[0]; d++) m.axes |= (uint32_t)(n->shape.extents[d] > 1) << d;
        return m;
    }
    return (axis_map){0};
}

static value_id lower(lowering *l, const node *n, const position *at) { return lower_input(l, n, 0, at); }

const primitive reshape_primitive = {.name = "reshape", .fuses_as = CLASS_VIEW, .map = map, .lower = lower};

node *reshaped(call *c, node *x, const shape *s) {
    if (!x || c->status != KN_OK) return NULL;
    if (shape_equal(&x->shape, s)) return x;
    node *n = call_hold(c, node_new(&reshape_primitive, x->device, x->dtype, s, 1, &x));
    if (!n) return NULL;
    n->run = x->run;
    const int64_t inner = x->fast_axis < 0 ? 1 : shape_span(&x->shape, x->fast_axis + 1, x->shape.ndim);
    while (n->fast_axis > 0 && shape_span(s, n->fast_axis, s->ndim) <= inner) n->fast_axis--;
    return n;
}

node *flattened(call *c, node *x) { return x ? reshaped(c, x, &(shape){1, {x->size}}) : NULL; }

node *axes_merged(call *c, node *x, uint32_t axes, int *axis) {
    if (!x) return NULL;
    if (!axes) return with_unit_axes(c, x, 1U << (*axis = x->shape.ndim));
    const int last = 31 - __builtin_clz(axes);
    int order[KN_MAX_DIMS] = {0}, count = 0;
    shape s = {0};
    int64_t merged = 1;
    for (int d = 0; d < x->shape.ndim; d++) {
        if (d == last) {
            for (int e = 0; e <= last; e++)
                if (axes >> e & 1) order[count++] = e, merged *= x->shape.extents[e];
            s.extents[ *axis = s.ndim++] = merged;
        } else if (!(axes >> d & 1)) {
            order[count++] = d;
            s.extents[s.ndim++] = x->shape.extents[d];
        }
    }
    return reshaped(c, permuted(c, x, order), &s);
}
