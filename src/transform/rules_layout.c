/* The rules of the primitives that only move elements about. */
#include "transform/rules.h"

#include "function/operation.h"

/* A copy or an argument. */

static node *same_forward(call *c, node *n, node *const *tangents) {
    (void)c, (void)n;
    return tangents[0];
}

static node *same_backward(call *c, node *n, int input, node *cotangent, node *sum) {
    (void)n, (void)input;
    return plus(c, sum, cotangent);
}

static node *same_batch(call *c, node *n, node *const *batched, int64_t size) {
    (void)size;
    return n->primitive == &copy_primitive ? in_own_memory(c, batched[0]) : batched[0];
}

const primitive_rules identity_rules = {same_forward, same_backward, same_batch};

/* Views. */

static shape batched_shape(call *c, const shape *s, int64_t size) {
    if (s->ndim == KN_MAX_DIMS)
        call_record_failure(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
    const shape batched = s->ndim < KN_MAX_DIMS ? shape_with(s, 0, size) : *s;
    call_check(c, shape_check(&batched));
    return batched;
}

view batched_view(const view *v, int input_ndim) {
    view out = identity_view(1);
    for (int d = 0; d < input_ndim && d + 1 < KN_MAX_DIMS; d++) {
        out.follows[d + 1] = (int8_t)(v->follows[d] < 0 ? -1 : v->follows[d] + 1);
        out.start[d + 1] = v->start[d], out.step[d + 1] = v->step[d];
    }
    return out;
}

static node *view_forward(call *c, node *n, node *const *tangents) {
    return viewed(c, tangents[0], &n->shape, &n->view);
}

/* Sums what the view repeats, and turns round what it takes backwards. The view is changed to match. */
static node *once_and_forwards(call *c, node *x, view *v, int input_ndim) {
    uint32_t repeated = 0;
    for (int axis = 0; axis < x->shape.ndim; axis++)
        repeated |= (uint32_t)(x->shape.extents[axis] > 1) << axis;
    for (int d = 0; d < input_ndim; d++)
        if (v->follows[d] >= 0 && v->step[d]) repeated &= ~(1U << v->follows[d]);
    if (repeated) x = reduced(c, x, OP_add, repeated, true);
    for (int d = 0; x && d < input_ndim; d++) {
        const int axis = (int)v->follows[d];
        if (axis < 0 || v->step[d] >= 0) continue;
        const int64_t last = x->shape.extents[axis] - 1;
        x = sliced(c, x, axis, last, last + 1, -1);
        for (int e = 0; e < input_ndim; e++)
            if (v->follows[e] == axis) v->start[e] += last * v->step[e], v->step[e] = -v->step[e];
    }
    return x;
}

static node *inverse_view(call *c, node *x, const shape *whole, const view *v) {
    view back = identity_view(x->shape.ndim);
    for (int axis = 0; axis < x->shape.ndim; axis++) back.follows[axis] = -1;
    for (int d = 0; d < whole->ndim; d++)
        if (v->follows[d] >= 0 && whole->extents[d] > 1) back.follows[v->follows[d]] = (int8_t)d;
    return viewed(c, x, whole, &back);
}

static node *with_part(call *c, node *base, node *part, const view *v) {
    if (!base || !part) return NULL;
    if (view_is_box(&base->shape, &part->shape, v)) return call_hold(c, node_update(base, part, v));
    node *place =
        viewed(c, call_hold(c, node_blank(base->device, base->dtype, &base->shape)), &part->shape, v);
    return place ? call_hold(c, node_scatter(base, part, place, OP_where)) : NULL;
}

/* A small part is added where it lies, so that reading each of n elements does not cost n passes. */
static node *view_backward(call *c, node *n, int input, node *cotangent, node *sum) {
    node *x = n->inputs[input];
    view v = n->view;
    node *part = once_and_forwards(c, cotangent, &v, x->shape.ndim);
    if (!part) return NULL;
    const bool is_box = view_is_box(&x->shape, &part->shape, &v);
    if (is_box && part->size == x->size) return plus(c, sum, inverse_view(c, part, &x->shape, &v));
    if (!sum || (is_box && 2 * part->size > x->size))
        return plus(c, sum, with_part(c, zeros_like(c, x), part, &v));
    return with_part(c, sum, plus(c, viewed(c, sum, &part->shape, &v), part), &v);
}

static node *view_batch(call *c, node *n, node *const *batched, int64_t size) {
    const shape s = batched_shape(c, &n->shape, size);
    const view v = batched_view(&n->view, n->inputs[0]->shape.ndim);
    return viewed(c, batched[0], &s, &v);
}

const primitive_rules view_rules = {view_forward, view_backward, view_batch};

static node *reshape_forward(call *c, node *n, node *const *tangents) {
    return reshaped(c, tangents[0], &n->shape);
}

static node *reshape_backward(call *c, node *n, int input, node *cotangent, node *sum) {
    return plus(c, sum, reshaped(c, cotangent, &n->inputs[input]->shape));
}

static node *reshape_batch(call *c, node *n, node *const *batched, int64_t size) {
    const shape s = batched_shape(c, &n->shape, size);
    return reshaped(c, batched[0], &s);
}

const primitive_rules reshape_rules = {reshape_forward, reshape_backward, reshape_batch};

static node *roll_forward(call *c, node *n, node *const *tangents) {
    return call_hold(c, node_roll(tangents[0], n->axis, n->shift));
}

static node *roll_backward(call *c, node *n, int input, node *cotangent, node *sum) {
    (void)input;
    return plus(c, sum, call_hold(c, node_roll(cotangent, n->axis, n->shape.extents[n->axis] - n->shift)));
}

static node *roll_batch(call *c, node *n, node *const *batched, int64_t size) {
    (void)size;
    return call_hold(c, node_roll(batched[0], n->axis + 1, n->shift));
}

const primitive_rules roll_rules = {roll_forward, roll_backward, roll_batch};

/* Concats and updates. */

static node *concat_forward(call *c, node *n, node *const *tangents) {
    node **parts = CALL_ALLOCATE(c, n->input_count, node *);
    for (int i = 0; parts && i < n->input_count; i++) parts[i] = or_zeros(c, tangents[i], n->inputs[i]);
    return c->status == KN_OK ? call_hold(c, node_concat(n->input_count, parts, n->axis)) : NULL;
}

static node *concat_backward(call *c, node *n, int input, node *cotangent, node *sum) {
    const int64_t start = -node_axis_map(n, input, n->axis).start;
    return plus(c, sum, sliced(c, cotangent, n->axis, start, n->inputs[input]->shape.extents[n->axis], 1));
}

static node *concat_batch(call *c, node *n, node *const *batched, int64_t size) {
    node **parts = CALL_ALLOCATE(c, n->input_count, node *);
    for (int i = 0; parts && i < n->input_count; i++)
        parts[i] = with_batch_axis(c, n->inputs[i], batched[i], size);
    return c->status == KN_OK ? concatenated(c, n->input_count, parts, n->axis + 1) : NULL;
}

const primitive_rules concat_rules = {concat_forward, concat_backward, concat_batch};

static node *update_forward(call *c, node *n, node *const *tangents) {
    node *base = or_zeros(c, tangents[0], n);
    return with_part(c, base, or_zeros(c, tangents[1], n->inputs[1]), &n->view);
}

static node *update_backward(call *c, node *n, int input, node *cotangent, node *sum) {
    node *value = n->inputs[1];
    return plus(c, sum,
                input ? viewed(c, cotangent, &value->shape, &n->view)
                      : with_part(c, cotangent, zeros_like(c, value), &n->view));
}

static node *update_batch(call *c, node *n, node *const *batched, int64_t size) {
    const view v = batched_view(&n->view, n->shape.ndim);
    node *base = with_batch_axis(c, n->inputs[0], batched[0], size);
    return with_part(c, base, with_batch_axis(c, n->inputs[1], batched[1], size), &v);
}

const primitive_rules update_rules = {update_forward, update_backward, update_batch};
