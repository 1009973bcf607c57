/* Norms of vectors and matrices. */
#include "linalg/stack.h"

#include <math.h>

static kn_dtype norm_type(const node *x) {
    return dtype_is_exact(x->dtype) ? KN_FLOAT64 : dtype_part(x->dtype);
}

static node *widened(call *c, node *x) {
    return converted(c, x, dtype_is_exact(x->dtype) ? KN_FLOAT64 : dtype_worked_in(x->dtype));
}

static node *root_of_powers(call *c, node *magnitudes, double order, uint32_t axes) {
    node *total = reduced(c, binary(c, OP_pow, magnitudes, weak_float(c, order)), OP_add, axes, true);
    return binary(c, OP_pow, total, weak_float(c, 1 / order));
}

/* Relative to the magnitude whose power is the greatest, no power overflows, and none that matters
 * underflows. The norm does not depend on that scale. */
static node *scaled_root_of_powers(call *c, node *magnitudes, double order, uint32_t axes) {
    node *leader =
        reduced(c, without_derivative(c, magnitudes), order > 0 ? OP_maximum : OP_minimum, axes, true);
    node *scale =
        choose(c, binary(c, OP_logical_and, leader, unary(c, OP_isfinite, leader)), leader, weak_int(c, 1));
    return binary(c, OP_multiply, root_of_powers(c, binary(c, OP_divide, magnitudes, scale), order, axes),
                  scale);
}

static node *norm_over(call *c, node *given, double order, uint32_t axes, bool keepdims) {
    node *x = given ? widened(c, given) : NULL;
    if (!x) return NULL;
    if (order == 2) return root_of_squares(c, x, given->dtype, axes, keepdims, 1);
    if (order == 0)
        return reduced(c, converted(c, converted(c, x, KN_BOOL), KN_INT64), OP_add, axes, keepdims);
    node *magnitudes = unary(c, OP_abs, x);
    if (order == 1 || (order == INFINITY && !x->size)) return reduced(c, magnitudes, OP_add, axes, keepdims);
    if (isinf(order)) return reduced(c, magnitudes, order > 0 ? OP_maximum : OP_minimum, axes, keepdims);
    node *norms =
        (fabs(order) >= 1 && x->size ? scaled_root_of_powers : root_of_powers)(c, magnitudes, order, axes);
    return keepdims ? norms : without_unit_axes(c, norms, axes);
}

kn_array *kn_vector_norm(kn_scope *scope, kn_array *x, double order, const kn_reduce_options *options) {
    BEGIN_CALL(scope, "vector_norm");
    kn_reduce_options o;
    call_options(c, options, &o, sizeof o);
    if (isnan(order)) call_record_failure(c, KN_ERROR_VALUE, "the order is NaN");
    node *n = call_array(c, x);
    uint32_t axes = 0;
    const bool valid =
        n && call_axes(c, o.axis_count, o.axes, n->shape.ndim, &axes) && call_dtype(c, &o.dtype, n->dtype);
    n = valid ? converted(c, n, o.dtype) : NULL;
    return call_result(c, n ? converted(c, norm_over(c, n, order, axes, o.keepdims), norm_type(n)) : NULL);
}

static node *matrix_norm(call *c, node *x, kn_norm norm) {
    const uint32_t rows = 1U << (x->shape.ndim - 2), columns = rows << 1;
    const double outer_order = norm == KN_NORM_NUCLEAR ? 1 : norm < KN_NORM_MINUS_1 ? INFINITY : -INFINITY;
    origin home;
    switch (norm) {
    case KN_NORM_FROBENIUS: return norm_over(c, x, 2, rows | columns, false);
    case KN_NORM_1:
    case KN_NORM_MINUS_1: return norm_over(c, norm_over(c, x, 1, rows, false), outer_order, rows, false);
    case KN_NORM_INF:
    case KN_NORM_MINUS_INF: return norm_over(c, norm_over(c, x, 1, columns, false), outer_order, rows, false);
    case KN_NORM_2:
    case KN_NORM_MINUS_2:
    case KN_NORM_NUCLEAR:
        x = svd_of(c, solvable(c, x, &home), SVD_VALUES).values;
        return sent_home(c, norm_over(c, x, outer_order, rows, false), &home);
    }
    return REFUSE(c, KN_ERROR_VALUE, "%d is not a norm", (int)norm);
}

kn_array *kn_matrix_norm(kn_scope *scope, kn_array *x, kn_norm norm) {
    BEGIN_CALL(scope, "matrix_norm");
    node *n = matrix_operand(c, x);
    return call_result(c, n ? converted(c, matrix_norm(c, n, norm), norm_type(n)) : NULL);
}
