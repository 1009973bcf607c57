/* Views and masks of stacks of matrices. */
#include "linalg/stack.h"

shape stack_shape(const node *x, int count, const int64_t *extents) {
    shape s = x->shape;
    s.ndim -= 2;
    for (int d = 0; d < count; d++) s.extents[s.ndim++] = extents[d];
    return s;
}

static node *blank(call *c, const node *x, kn_dtype dtype, shape s) {
    return call_check(c, shape_check(&s)) ? call_hold(c, node_blank(x->device, dtype, &s)) : NULL;
}

node *blank_vectors(call *c, const node *x, kn_dtype dtype, int64_t length) {
    return blank(c, x, dtype, STACK_OF(x, length));
}

node *solvers_blank(call *c, const node *x, kn_dtype dtype, int64_t rows, int64_t columns) {
    return matrices_transposed(c, blank(c, x, dtype, STACK_OF(x, columns, rows)));
}

node *matrices_transposed(call *c, node *x) {
    return x ? axis_moved(c, x, x->shape.ndim - 1, x->shape.ndim - 2) : NULL;
}

node *adjoint(call *c, node *x) {
    return matrices_transposed(c, x && dtype_is_complex(x->dtype) ? unary(c, OP_conj, x) : x);
}

node *corner(call *c, node *x, int64_t rows, int64_t columns) {
    if (!x) return NULL;
    const shape s = STACK_OF(x, rows, columns);
    const view v = identity_view(s.ndim);
    return viewed(c, x, &s, &v);
}

static node *positions_compared(call *c, op relation, kn_device *device, int64_t rows, int64_t columns) {
    return binary(c, relation, positions_along(c, device, &(shape){2, {rows, 1}}, 0),
                  positions_along(c, device, &(shape){2, {1, columns}}, 1));
}

node *row_is(call *c, op relation, const node *x) {
    return x ? positions_compared(c, relation, x->device, row_count(x), column_count(x)) : NULL;
}

node *triangle_of(call *c, node *x, op relation) {
    return choose(c, row_is(c, relation, x), x, weak_int(c, 0));
}

node *identities(call *c, const node *x, int64_t rows, int64_t columns) {
    if (!x) return NULL;
    const shape s = STACK_OF(x, rows, columns);
    if (!call_check(c, shape_check(&s))) return NULL;
    return converted(c, broadcast(c, positions_compared(c, OP_equal, x->device, rows, columns), &s),
                     x->dtype);
}

node *reduced_last(call *c, node *x, op fold, int axes) {
    return x ? reduced(c, x, fold, ((1U << axes) - 1) << (x->shape.ndim - axes), false) : NULL;
}

node *as_row(call *c, node *x) { return x ? with_unit_axes(c, x, 1U << (x->shape.ndim - 1)) : NULL; }
node *as_column(call *c, node *x) { return x ? with_unit_axes(c, x, 1U << x->shape.ndim) : NULL; }

node *squared_magnitudes(call *c, node *x) {
    if (!x || !dtype_is_complex(x->dtype)) return unary(c, OP_square, x);
    return binary(c, OP_add, unary(c, OP_square, unary(c, OP_real, x)),
                  unary(c, OP_square, unary(c, OP_imag, x)));
}
