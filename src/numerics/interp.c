/* Linear interpolation. */
#include "ops/arithmetic.h"

#include <kiln/sampled.h>
#include <math.h>

/* A broken line, and its values beyond the ends, which may be NULL. */
typedef struct table {
    node *points, *values, *left, *right;
} table;

static node *element_at(call *c, node *vector, node *positions) {
    return gathered(c, vector, positions, 0, BOUNDS_CLAMP);
}
static node *element(call *c, node *vector, int64_t position) {
    return without_unit_axes(c, sliced(c, vector, 0, position, 1, 1), 1);
}

/* x is a vector, and there are at least two points. An infinite value makes the line NaN from one end, so
 * then it is taken from the other. */
static node *on_pieces(call *c, node *x, node *points, node *values) {
    node *next = insertion_points(c, sliced(c, points, 0, 1, points->size - 2, 1), x, true), *start = next;
    next = ADD(next, WHOLE(1));
    node *x0 = element_at(c, points, start), *x1 = element_at(c, points, next),
         *y0 = element_at(c, values, start), *y1 = element_at(c, values, next);
    node *slope = DIVIDE(SUBTRACT(y1, y0), SUBTRACT(x1, x0)), *is_at_end = IS(x, equal, x1);
    node *from_end = ADD(MULTIPLY(slope, SUBTRACT(x, x1)), y1);
    node *line = choose(c, is_at_end, from_end, ADD(MULTIPLY(slope, SUBTRACT(x, x0)), y0));
    node *is_level = EITHER(IS(x, equal, x0), BOTH(IS(y0, equal, y1), IS(x, equal, x)));
    return choose(c, OF(isnan, line), choose(c, is_at_end, y1, choose(c, is_level, y0, from_end)), line);
}

static node *interpolated(call *c, node *x, table t) {
    if (c->status != KN_OK) return NULL;
    if (dtype_is_complex(t.values->dtype))
        return binary(
            c, OP_pair,
            interpolated(c, x, (table){t.points, OF(real, t.values), OF(real, t.left), OF(real, t.right)}),
            interpolated(c, x, (table){t.points, OF(imag, t.values), OF(imag, t.left), OF(imag, t.right)}));
    const int64_t last = t.points->size - 1;
    node *inside = last ? reshaped(c, on_pieces(c, flattened(c, x), t.points, t.values), &x->shape)
                        : element(c, t.values, 0);
    return choose(c, IS(x, less, element(c, t.points, 0)), t.left ? t.left : element(c, t.values, 0),
                  choose(c, IS(x, greater, element(c, t.points, last)),
                         t.right ? t.right : element(c, t.values, last), inside));
}

/* With the last element before the first and the first after the last, moved by so much. */
static node *with_wrapped_ends(call *c, node *vector, double by) {
    if (!vector) return NULL;
    node *const parts[] = {SUBTRACT(sliced(c, vector, 0, vector->size - 1, 1, 1), NUMBER(by)), vector,
                           ADD(sliced(c, vector, 0, 0, 1, 1), NUMBER(by))};
    return concatenated(c, 3, parts, 0);
}

static table one_period(call *c, table t, double period) {
    node *points = NULL, *order = NULL;
    sort_last_axis(c, binary(c, OP_remainder, t.points, NUMBER(period)), false, &points, &order);
    return (table){.points = with_wrapped_ends(c, points, period),
                   .values = with_wrapped_ends(c, element_at(c, t.values, order), 0)};
}

static node *end_value(call *c, kn_array *given, const node *values) {
    node *end = given && values ? storable(c, call_operand(c, given), values->dtype) : NULL;
    return end ? converted_on(c, end, values->dtype, values->device) : NULL;
}

kn_array *kn_interp(kn_scope *scope, kn_array *x, kn_array *points, kn_array *values,
                    const kn_interp_options *options) {
    BEGIN_CALL(scope, "interp");
    kn_interp_options o;
    node *wanted = call_operand(c, x);
    table t = {.points = call_array(c, points), .values = call_array(c, values)};
    if (!call_options(c, options, &o, sizeof o)) return call_result(c, NULL);
    if (dtype_is_complex(wanted->dtype) || dtype_is_complex(t.points->dtype))
        return call_result(c, REFUSE(c, KN_ERROR_TYPE, "x and the points must be real"));
    if (t.points->shape.ndim != 1 || !t.points->size || !shape_equal(&t.points->shape, &t.values->shape))
        return call_result(
            c, REFUSE(c, KN_ERROR_VALUE,
                      "shapes %s and %s are not those of a vector of points and one of their values",
                      SHAPE_TEXT(&t.points->shape), SHAPE_TEXT(&t.values->shape)));
    if (!isfinite(o.period)) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "the period is %g", o.period));
    kn_device *device = t.points->device;
    wanted = converted_on(c, wanted, KN_FLOAT64, device);
    t.points = converted(c, t.points, KN_FLOAT64);
    t.values = converted_on(c, t.values, kn_result_type(t.values->dtype, KN_FLOAT64), device);
    t.left = end_value(c, o.left, t.values), t.right = end_value(c, o.right, t.values);
    if (o.period)
        t = one_period(c, t, fabs(o.period)),
        wanted = binary(c, OP_remainder, wanted, NUMBER(fabs(o.period)));
    return call_result(c, interpolated(c, wanted, t));
}
