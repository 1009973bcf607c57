/* Views. */
#include "base/util.h"
#include "ops/build.h"

#include <inttypes.h>
#include <kiln/view.h>

view identity_view(int ndim) {
    view v = {0};
    for (int d = 0; d < ndim; d++) v.follows[d] = (int8_t)d, v.step[d] = 1;
    return v;
}

node *viewed(call *c, node *x, const shape *s, const view *v) {
    if (!x || c->status != KN_OK) return NULL;
    view plain = *v;
    bool is_identity = shape_equal(&x->shape, s);
    for (int d = 0; d < x->shape.ndim; d++) {
        if (plain.follows[d] < 0 || s->extents[plain.follows[d]] <= 1)
            plain.follows[d] = -1, plain.step[d] = 0;
        if (!shape_size(s)) plain.start[d] = 0;
        is_identity &= x->shape.extents[d] == 1 || (plain.follows[d] == d && plain.step[d] == 1);
    }
    return is_identity ? x : call_hold(c, node_view(x, s, &plain));
}

node *reshaped(call *c, node *x, const shape *s) {
    if (!x || c->status != KN_OK) return NULL;
    return shape_equal(&x->shape, s) ? x : call_hold(c, node_reshape(x, s));
}

node *flattened(call *c, node *x) { return x ? reshaped(c, x, &(shape){1, {x->size}}) : NULL; }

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
    if (!x) return NULL;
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
    if (!x) return NULL;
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
    if (!x) return NULL;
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

static node *reshape(call *c, node *x, int ndim, const int64_t *extents) {
    shape asked = {ndim, {0}}, s;
    int unknown = -1;
    for (int d = 0; extents && d < ndim && ndim <= KN_MAX_DIMS; d++) {
        asked.extents[d] = extents[d];
        if (extents[d] == -1 && unknown >= 0) return REFUSE(c, KN_ERROR_VALUE, "only one extent may be -1");
        if (extents[d] == -1) asked.extents[unknown = d] = 1;
    }
    if (!x || !call_shape(c, ndim, extents ? asked.extents : NULL, &s)) return NULL;
    const int64_t known = shape_size(&s);
    if (unknown >= 0) s.extents[unknown] = known ? x->size / known : 0, asked.extents[unknown] = -1;
    if (shape_size(&s) != x->size || (unknown >= 0 && !known))
        return REFUSE(c, KN_ERROR_VALUE, "shape %s cannot become %s", SHAPE_TEXT(&x->shape),
                      SHAPE_TEXT(&asked));
    return reshaped(c, x, &s);
}

kn_array *kn_reshape(kn_scope *scope, kn_array *x, int ndim, const int64_t *extents) {
    BEGIN_CALL(scope, "reshape");
    return call_result(c, reshape(c, call_array(c, x), ndim, extents));
}

kn_array *kn_permute_dims(kn_scope *scope, kn_array *x, int count, const int64_t *axes) {
    BEGIN_CALL(scope, "permute_dims");
    node *n = call_array(c, x);
    uint32_t named = 0;
    if (!n || !call_axes(c, count, axes, n->shape.ndim, &named)) return call_result(c, NULL);
    const int ndim = n->shape.ndim;
    if (axes && count != ndim)
        return call_result(
            c, REFUSE(c, KN_ERROR_VALUE, "%d axes given for shape %s", count, SHAPE_TEXT(&n->shape)));
    int order[KN_MAX_DIMS] = {0};
    for (int d = 0; d < ndim; d++) call_axis(c, axes ? axes[d] : ndim - 1 - d, ndim, &order[d]);
    return call_result(c, permuted(c, n, order));
}

node *matrix_operand(call *c, kn_array *x) {
    node *n = call_array(c, x);
    if (n && n->shape.ndim < 2)
        return REFUSE(c, KN_ERROR_VALUE, "shape %s has fewer than 2 dimensions", SHAPE_TEXT(&n->shape));
    return n;
}

kn_array *kn_matrix_transpose(kn_scope *scope, kn_array *x) {
    BEGIN_CALL(scope, "matrix_transpose");
    node *n = matrix_operand(c, x);
    return call_result(c, n ? axis_moved(c, n, n->shape.ndim - 1, n->shape.ndim - 2) : NULL);
}

kn_array *kn_moveaxis(kn_scope *scope, kn_array *x, int count, const int64_t *source,
                      const int64_t *destination) {
    BEGIN_CALL(scope, "moveaxis");
    node *n = call_array(c, x);
    uint32_t sources = 0, destinations = 0;
    if (!n || count == 0 || !call_axes(c, count, source, n->shape.ndim, &sources) ||
        !call_axes(c, count, destination, n->shape.ndim, &destinations))
        return call_result(c, n);
    const int ndim = n->shape.ndim;
    int order[KN_MAX_DIMS] = {0};
    for (int i = 0; i < count; i++) order[(destination[i] + ndim) % ndim] = (int)((source[i] + ndim) % ndim);
    for (int d = 0, next = 0; d < ndim; d++) {
        while (sources >> next & 1) next++;
        if (!(destinations >> d & 1)) order[d] = next++;
    }
    return call_result(c, permuted(c, n, order));
}

kn_array *kn_broadcast_to(kn_scope *scope, kn_array *x, int ndim, const int64_t *extents) {
    BEGIN_CALL(scope, "broadcast_to");
    node *n = call_array(c, x);
    shape s;
    return call_result(c, call_shape(c, ndim, extents, &s) ? broadcast(c, n, &s) : NULL);
}

kn_array *kn_flip(kn_scope *scope, kn_array *x, int count, const int64_t *axes) {
    BEGIN_CALL(scope, "flip");
    node *n = call_array(c, x);
    uint32_t flipped = 0;
    if (!n || !call_axes(c, count, axes, n->shape.ndim, &flipped)) return call_result(c, NULL);
    view v = identity_view(n->shape.ndim);
    for (int d = 0; d < n->shape.ndim; d++)
        if (flipped >> d & 1) v.start[d] = n->shape.extents[d] - 1, v.step[d] = -1;
    return call_result(c, viewed(c, n, &n->shape, &v));
}

kn_array *kn_squeeze(kn_scope *scope, kn_array *x, int count, const int64_t *axes) {
    BEGIN_CALL(scope, "squeeze");
    node *n = call_array(c, x);
    uint32_t dropped = 0;
    if (!n || !call_axes(c, count, axes, n->shape.ndim, &dropped)) return call_result(c, NULL);
    for (int d = 0; !axes && d < n->shape.ndim; d++)
        if (n->shape.extents[d] != 1) dropped &= ~(1U << d);
    return call_result(c, without_unit_axes(c, n, dropped));
}

kn_array *kn_expand_dims(kn_scope *scope, kn_array *x, int count, const int64_t *axes) {
    BEGIN_CALL(scope, "expand_dims");
    node *n = call_array(c, x);
    if (!n || count == 0) return call_result(c, n);
    if (count > KN_MAX_DIMS - n->shape.ndim)
        return call_result(c, REFUSE(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS));
    uint32_t added = 0;
    const bool valid = call_axes(c, count, axes, n->shape.ndim + (count > 0 ? count : 0), &added);
    return call_result(c, valid ? with_unit_axes(c, n, added) : NULL);
}

node *diagonal_of(call *c, node *n, int64_t offset) {
    if (!n) return NULL;
    const int rows = n->shape.ndim - 2, columns = rows + 1;
    offset = clamp_i64(offset, -n->shape.extents[rows], n->shape.extents[columns]);
    view v = identity_view(n->shape.ndim);
    v.follows[columns] = (int8_t)rows;
    v.start[rows] = max_i64(-offset, 0), v.start[columns] = max_i64(offset, 0);
    shape s = shape_without(&n->shape, columns);
    s.extents[rows] =
        min_i64(n->shape.extents[rows] - v.start[rows], n->shape.extents[columns] - v.start[columns]);
    return viewed(c, n, &s, &v);
}

kn_array *kn_diagonal(kn_scope *scope, kn_array *x, int64_t offset) {
    BEGIN_CALL(scope, "diagonal");
    return call_result(c, diagonal_of(c, matrix_operand(c, x), offset));
}
