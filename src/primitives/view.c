/* A view: each axis of the input follows at most one axis of the result. */
#include "primitives/primitives.h"

#include "base/util.h"
#include "lower/lower.h"

#include <inttypes.h>

static axis_map map(const node *n, int input, int axis) {
    (void)input;
    const int follows = (int)n->view.follows[axis];
    return (axis_map){
        .axes = follows < 0 ? 0 : 1U << follows, .start = n->view.start[axis], .step = n->view.step[axis]};
}

static int64_t *describe(const node *n, int64_t *words) {
    for (int d = 0; d < n->inputs[0]->shape.ndim; d++)
        *words++ = (uint8_t)n->view.follows[d], *words++ = n->view.start[d], *words++ = n->view.step[d];
    return words;
}

/* Such as "view[2 + i1, i0]". */
static void print(const node *n, text *out) {
    text_add(out, "view[");
    for (int d = 0; d < n->inputs[0]->shape.ndim; d++) {
        const int follows = (int)n->view.follows[d];
        if (d) text_add(out, ", ");
        if (n->view.start[d] || follows < 0)
            text_add(out, "%" PRId64 "%s", n->view.start[d], follows < 0 ? "" : " + ");
        if (follows >= 0 && n->view.step[d] != 1) text_add(out, "%" PRId64 " * ", n->view.step[d]);
        if (follows >= 0) text_add(out, "i%d", follows);
    }
    text_add(out, "]");
}

static value_id lower(lowering *l, const node *n, const position *at) { return lower_input(l, n, 0, at); }

const primitive view_primitive = {
    .name = "view", .fuses_as = CLASS_VIEW, .map = map, .describe = describe, .print = print, .lower = lower};

/* The axis of the result that an axis of the input follows. One of a single element is followed by none. */
static int follower_of(const shape *s, const view *v, int axis) {
    const int follows = (int)v->follows[axis];
    return follows >= 0 && s->extents[follows] > 1 ? follows : -1;
}

static node *node_view(node *x, const shape *s, const view *v) {
    node *n = node_new(&view_primitive, x->device, x->dtype, s, 1, &x);
    if (!n) return NULL;
    clear_bytes(&n->view, sizeof n->view);
    for (int d = 0; d < x->shape.ndim; d++) {
        const int follower = follower_of(s, v, d);
        n->view.follows[d] = (int8_t)follower;
        n->view.start[d] = n->size ? v->start[d] : 0, n->view.step[d] = follower < 0 ? 0 : v->step[d];
        if (d == x->fast_axis && follower >= 0) n->fast_axis = follower;
    }
    node_inherit_run(n, x, &n->view);
    return n;
}

bool view_of_input(const node *n, int input, const view *outer, view *out) {
    *out = (view){0};
    for (int d = 0; d < n->inputs[input]->shape.ndim; d++) {
        const axis_map m = node_axis_map(n, input, d);
        if (!axis_map_is_affine(m)) return false;
        const int via = m.axes ? __builtin_ctz(m.axes) : -1;
        out->follows[d] = (int8_t)(via < 0 ? -1 : outer->follows[via]);
        out->start[d] = m.start + (via < 0 ? 0 : m.step * outer->start[via]);
        out->step[d] = via < 0 ? 0 : m.step * outer->step[via];
    }
    return true;
}

view identity_view(int ndim) {
    view v = {0};
    for (int d = 0; d < ndim; d++) v.follows[d] = (int8_t)d, v.step[d] = 1;
    return v;
}

node *viewed(call *c, node *x, const shape *s, const view *v) {
    if (!x || c->status != KN_OK) return NULL;
    bool is_identity = shape_equal(&x->shape, s);
    for (int d = 0; is_identity && d < s->ndim; d++)
        is_identity = s->extents[d] == 1 || (follower_of(s, v, d) == d && v->step[d] == 1);
    return is_identity ? x : call_hold(c, node_view(x, s, v));
}

static node *unchanged(const call *c, node *x) { return c->status == KN_OK ? x : NULL; }

node *permuted(call *c, node *x, const int *axes) {
    if (!x) return NULL;
    shape s = x->shape;
    view v = identity_view(s.ndim);
    for (int d = 0; d < s.ndim; d++) s.extents[d] = x->shape.extents[axes[d]], v.follows[axes[d]] = (int8_t)d;
    return viewed(c, x, &s, &v);
}

node *axis_moved(call *c, node *x, int from, int to) {
    int axes[KN_MAX_DIMS];
    for (int d = 0, next = 0; d < KN_MAX_DIMS; d++) {
        next += next == from;
        axes[d] = d == to ? from : next++;
    }
    return permuted(c, x, axes);
}

node *broadcast(call *c, node *x, const shape *s) {
    if (!x || shape_equal(&x->shape, s)) return unchanged(c, x);
    shape both;
    if (!shape_broadcast(&x->shape, s, &both) || !shape_equal(&both, s))
        return REFUSE(c, KN_ERROR_VALUE, "shape %s does not broadcast to %s", SHAPE_TEXT(&x->shape),
                      SHAPE_TEXT(s));
    view v = identity_view(x->shape.ndim);
    for (int d = 0; d < x->shape.ndim; d++)
        v.follows[d] = (int8_t)(x->shape.extents[d] == 1 ? -1 : d + s->ndim - x->shape.ndim);
    return viewed(c, x, s, &v);
}

node *with_unit_axes(call *c, node *x, uint32_t axes_of_result) {
    if (!x || !axes_of_result) return unchanged(c, x);
    shape s = {x->shape.ndim + __builtin_popcount(axes_of_result), {0}};
    if (s.ndim > KN_MAX_DIMS)
        return REFUSE(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
    view v = identity_view(x->shape.ndim);
    for (int d = 0, own = 0; d < s.ndim; d++) {
        s.extents[d] = axes_of_result >> d & 1 ? 1 : x->shape.extents[own];
        if (!(axes_of_result >> d & 1)) v.follows[own++] = (int8_t)d;
    }
    return viewed(c, x, &s, &v);
}

node *without_unit_axes(call *c, node *x, uint32_t axes) {
    if (!x || !axes) return unchanged(c, x);
    shape s = {0};
    view v = identity_view(x->shape.ndim);
    for (int d = 0; d < x->shape.ndim; d++) {
        if (axes >> d & 1 && x->shape.extents[d] != 1)
            return REFUSE(c, KN_ERROR_VALUE, "axis %d of shape %s does not have extent 1", d,
                          SHAPE_TEXT(&x->shape));
        v.follows[d] = (int8_t)(axes >> d & 1 ? -1 : s.ndim);
        if (!(axes >> d & 1)) s.extents[s.ndim++] = x->shape.extents[d];
    }
    return viewed(c, x, &s, &v);
}

node *sliced(call *c, node *x, int axis, int64_t start, int64_t count, int64_t step) {
    if (!x) return NULL;
    shape s = x->shape;
    view v = identity_view(s.ndim);
    s.extents[axis] = count, v.start[axis] = start, v.step[axis] = step;
    return viewed(c, x, &s, &v);
}
