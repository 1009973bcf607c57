/* Slopes and integrals of samples. */
#include "ops/arithmetic.h"

#include <inttypes.h>
#include <kiln/sampled.h>

/* x without so many elements at each end of the axis. A scalar stands for any run of equal elements. */
static node *trimmed(call *c, node *x, int axis, int64_t front, int64_t back) {
    return x && x->shape.ndim ? sliced(c, x, axis, front, x->shape.extents[axis] - front - back, 1) : x;
}

static node *end_of(call *c, node *x, int axis, bool is_last) {
    return x && x->shape.ndim ? sliced(c, x, axis, is_last ? x->shape.extents[axis] - 1 : 0, 1, 1) : x;
}

static node *steps_of(call *c, node *x, int axis) {
    return SUBTRACT(trimmed(c, x, axis, 1, 0), trimmed(c, x, axis, 0, 1));
}

/* The distances between y's samples, as a scalar or at y's rank. Integers are subtracted before they are
 * rounded. */
static node *gaps_of(call *c, node *spacing, const node *y, int axis) {
    if (!spacing || !y) return NULL;
    if (!spacing->shape.ndim) return spacing;
    const int ndim = y->shape.ndim, own = spacing->shape.ndim;
    const uint32_t added = own == 1     ? ((1U << ndim) - 1) & ~(1U << axis)
                           : own < ndim ? (1U << (ndim - own)) - 1
                                        : 0;
    node *x = with_unit_axes(c, spacing, added);
    if (!x || own > ndim || x->shape.extents[axis] != y->shape.extents[axis])
        return REFUSE(c, KN_ERROR_VALUE, "coordinates of shape %s do not fit axis %d of shape %s",
                      SHAPE_TEXT(&spacing->shape), axis, SHAPE_TEXT(&y->shape));
    x = converted(c, x, dtype_is_exact(x->dtype) ? KN_INT64 : dtype_worked_in(x->dtype));
    return y->shape.extents[axis] ? steps_of(c, x, axis) : x;
}

static node *spacing_operand(call *c, kn_array *spacing) {
    return spacing ? call_operand(c, spacing) : WHOLE(1);
}
static kn_dtype as_inexact(kn_dtype dtype) { return dtype_is_exact(dtype) ? KN_FLOAT64 : dtype; }

/* Each is the slope of the parabola through three samples. */
static node *slopes_of(call *c, node *y, node *gaps, int axis, int edge_order) {
    node *secants = DIVIDE(steps_of(c, y, axis), gaps);
    if (!secants) return NULL;
    node *parts[] = {end_of(c, secants, axis, false), NULL, end_of(c, secants, axis, true)};
    node *before = trimmed(c, gaps, axis, 0, 1), *after = trimmed(c, gaps, axis, 1, 0),
         *span = ADD(before, after);
    node *bends = steps_of(c, secants, axis);
    parts[1] = DIVIDE(SUBTRACT(trimmed(c, y, axis, 2, 0), trimmed(c, y, axis, 0, 2)), span);
    /* Between equal gaps the middle sample plays no part, even if it is NaN. */
    if (gaps->shape.ndim)
        parts[1] = ADD(parts[1], scaled_by(c, DIVIDE(SUBTRACT(before, after), span), bends));
    if (edge_order == 2) {
        parts[0] = SUBTRACT(parts[0], end_of(c, MULTIPLY(DIVIDE(before, span), bends), axis, false));
        parts[2] = ADD(parts[2], end_of(c, MULTIPLY(DIVIDE(after, span), bends), axis, true));
    }
    return concatenated(c, 3, parts, axis);
}

kn_array *kn_gradient(kn_scope *scope, kn_array *y, kn_array *spacing, int64_t axis, int edge_order) {
    BEGIN_CALL(scope, "gradient");
    node *n = call_array(c, y), *given = spacing_operand(c, spacing);
    int along = 0;
    if (!n || !given || !call_axis(c, axis, n->shape.ndim, &along)) return call_result(c, NULL);
    if (edge_order != 1 && edge_order != 2)
        return call_result(c, REFUSE(c, KN_ERROR_VALUE, "edge_order is 1 or 2, not %d", edge_order));
    if (n->shape.extents[along] <= edge_order)
        return call_result(c, REFUSE(c, KN_ERROR_VALUE, "it takes %d samples, but axis %d has %" PRId64,
                                     edge_order + 1, along, n->shape.extents[along]));
    if (given->shape.ndim > 1 || dtype_is_complex(given->dtype))
        return call_result(
            c, REFUSE(c, KN_ERROR_VALUE, "the spacing must be a real number or a vector of them"));
    const kn_dtype dtype = as_inexact(n->dtype), working = dtype_worked_in(dtype);
    node *gaps = converted_on(c, gaps_of(c, given, n, along), dtype_part(working), n->device);
    return call_result(
        c,
        converted(c, gaps ? slopes_of(c, converted(c, n, working), gaps, along, edge_order) : NULL, dtype));
}

kn_array *kn_trapezoid(kn_scope *scope, kn_array *y, kn_array *spacing, int64_t axis) {
    BEGIN_CALL(scope, "trapezoid");
    node *n = call_array(c, y), *given = spacing_operand(c, spacing);
    kn_dtype dtype = KN_BOOL;
    kn_device *device = NULL;
    int along = 0;
    if (!promote(c, 2, (node *const[]){n, given}, &dtype, &device) ||
        !call_axis(c, axis, n->shape.ndim, &along))
        return call_result(c, NULL);
    const kn_dtype working = dtype_worked_in(as_inexact(dtype));
    node *gaps = converted_on(c, gaps_of(c, given, n, along), working, device),
         *heights = converted(c, n, working);
    if (n->shape.extents[along])
        heights = ADD(trimmed(c, heights, along, 1, 0), trimmed(c, heights, along, 0, 1));
    node *twice = reduced(c, MULTIPLY(gaps, heights), OP_add, 1U << along, false);
    return call_result(c, converted(c, MULTIPLY(twice, NUMBER(0.5)), as_inexact(dtype)));
}
