/* The trace, powers, and outer and cross products. */
#include "linalg/stack.h"

#include <inttypes.h>

kn_array *kn_trace(kn_scope *scope, kn_array *x, int64_t offset, kn_dtype dtype) {
    BEGIN_CALL(scope, "trace");
    node *elements = summable(c, diagonal_of(c, matrix_operand(c, x), offset), dtype);
    return call_result(c, reduced_last(c, elements, OP_add, 1));
}

static node *power_of(call *c, node *x, uint64_t exponent) {
    if (!x || exponent == 1) return x;
    if (exponent == 0) return identities(c, x, row_count(x), row_count(x));
    node *half = power_of(c, x, exponent / 2), *even = multiplied(c, half, half);
    return exponent % 2 ? multiplied(c, even, x) : even;
}

kn_array *kn_matrix_power(kn_scope *scope, kn_array *x, int64_t exponent) {
    BEGIN_CALL(scope, "matrix_power");
    node *base = square_operand(c, x);
    if (!base || exponent == 1) return call_result(c, detached(c, base));
    if (exponent >= 0) { /* 16-bit floats are rounded once, at the end */
        node *wide = exponent > 2 ? converted(c, base, dtype_worked_in(base->dtype)) : base;
        return call_result(c, converted(c, power_of(c, wide, (uint64_t)exponent), base->dtype));
    }
    origin home;
    base = inverted(c, solvable(c, base, &home), true);
    return call_result(c, sent_home(c, power_of(c, base, 0 - (uint64_t)exponent), &home));
}

kn_array *kn_outer(kn_scope *scope, kn_array *a, kn_array *b) {
    BEGIN_CALL(scope, "outer");
    node *column = call_array(c, a), *row = call_array(c, b);
    if (row && (column->shape.ndim != 1 || row->shape.ndim != 1))
        call_record_failure(c, KN_ERROR_VALUE, "shapes %s and %s are not both vectors",
                            SHAPE_TEXT(&column->shape), SHAPE_TEXT(&row->shape));
    return call_result(c, binary(c, OP_multiply, as_column(c, column), row));
}

static node *component(call *c, node *x, int axis, int i) { return sliced(c, x, axis, i % 3, 1, 1); }

kn_array *kn_cross(kn_scope *scope, kn_array *a, kn_array *b, int64_t axis) {
    BEGIN_CALL(scope, "cross");
    node *x = call_array(c, a), *y = call_array(c, b);
    int i = 0, j = 0;
    if (!y || !call_axis(c, axis, x->shape.ndim, &i) || !call_axis(c, axis, y->shape.ndim, &j))
        return call_result(c, NULL);
    if (x->shape.extents[i] != 3 || y->shape.extents[j] != 3 || x->shape.ndim - i != y->shape.ndim - j)
        return call_result(c, REFUSE(c, KN_ERROR_VALUE,
                                     "shapes %s and %s do not share an axis %" PRId64 " of extent 3",
                                     SHAPE_TEXT(&x->shape), SHAPE_TEXT(&y->shape), axis));
    const kn_dtype dtype = kn_result_type(x->dtype, y->dtype);
    x = converted(c, x, dtype_worked_in(dtype)), y = converted(c, y, dtype_worked_in(dtype));
    if (!x || !y) return call_result(c, NULL);
    node *parts[3];
    for (int k = 0; k < 3; k++) {
        node *forward = binary(c, OP_multiply, component(c, x, i, k + 1), component(c, y, j, k + 2));
        node *backward = binary(c, OP_multiply, component(c, x, i, k + 2), component(c, y, j, k + 1));
        parts[k] = binary(c, OP_subtract, forward, backward);
    }
    return call_result(c, converted(c, concatenated(c, 3, parts, i > j ? i : j), dtype));
}
