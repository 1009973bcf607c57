/* Views. */
#include "base/util.h"
#include "ops/build.h"

#include <inttypes.h>
#include <kiln/view.h>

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
