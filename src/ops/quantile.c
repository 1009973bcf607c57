/* Quantiles, interpolated between sorted elements. */
#include "ops/build.h"

#include <kiln/sort.h>
#include <kiln/statistics.h>
#include <math.h>

/* From the nearer end, as NumPy does, which keeps the result monotonic in the fraction. An infinite gap
 * cannot be scaled, so there the ends are weighted instead. */
static node *between(call *c, node *low, node *high, node *fraction) {
    node *gap = binary(c, OP_subtract, high, low), *rest = binary(c, OP_subtract, weak_int(c, 1), fraction);
    node *from_low = binary(c, OP_add, low, binary(c, OP_multiply, gap, fraction));
    node *from_high = binary(c, OP_subtract, high, binary(c, OP_multiply, gap, rest));
    node *weighted =
        binary(c, OP_add, binary(c, OP_multiply, low, rest), binary(c, OP_multiply, high, fraction));
    node *nearer = choose(c, binary(c, OP_less, fraction, weak_float(c, 0.5)), from_low, from_high);
    return choose(c, binary(c, OP_equal, low, high), low,
                  choose(c, unary(c, OP_isinf, gap), weighted, nearer));
}

/* `lines` is sorted, of shape (rows, length), and `q` a vector; the result has shape (rows, quantiles). */
static node *interpolated(call *c, node *lines, node *q, bool skips_nan) {
    const int64_t last = lines->shape.extents[1] - 1;
    node *count = skips_nan
                      ? reduced(c, converted(c, binary(c, OP_equal, lines, lines), KN_INT64), OP_add, 2, true)
                      : weak_int(c, last + 1);
    node *at = binary(c, OP_multiply, with_unit_axes(c, q, 1), binary(c, OP_subtract, count, weak_int(c, 1)));
    node *whole = unary(c, OP_floor, at),
         *fraction = converted(c, binary(c, OP_subtract, at, whole), lines->dtype);
    node *low = gathered(c, lines, converted(c, whole, KN_INT64), 1, BOUNDS_CLAMP);
    node *high = gathered(c, lines, converted(c, unary(c, OP_ceil, at), KN_INT64), 1, BOUNDS_CLAMP);
    if (skips_nan) return between(c, low, high, fraction);
    node *greatest = sliced(c, lines, 1, last, 1, 1);
    return choose(c, unary(c, OP_isnan, greatest), greatest, between(c, low, high, fraction));
}

static node *quantiles(call *c, node *x, node *q, uint32_t axes, bool keepdims, bool skips_nan) {
    if (dtype_is_complex(x->dtype) || dtype_is_complex(q->dtype))
        return REFUSE(c, KN_ERROR_TYPE, "not defined for complex numbers");
    node *is_fraction = binary(c, OP_logical_and, binary(c, OP_greater_equal, q, weak_int(c, 0)),
                               binary(c, OP_less_equal, q, weak_int(c, 1)));
    if (q->device) is_fraction = reduced(c, flattened(c, is_fraction), OP_multiply, 1, false);
    if (!integer_value(c, is_fraction)) return REFUSE(c, KN_ERROR_VALUE, "a quantile is not between 0 and 1");

    shape s = q->shape;
    int64_t rows = 1, length = 1;
    for (int d = 0; d < x->shape.ndim; d++) {
        *(axes >> d & 1 ? &length : &rows) *= x->shape.extents[d];
        if (axes >> d & 1 && !keepdims) continue;
        if (s.ndim == KN_MAX_DIMS)
            return REFUSE(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
        s.extents[s.ndim++] = axes >> d & 1 ? 1 : x->shape.extents[d];
    }
    const kn_dtype dtype = dtype_is_exact(x->dtype) ? KN_FLOAT64 : x->dtype;
    if (!x->size) return filled(c, x->device, dtype, &s, weak_float(c, NAN));
    int axis = 0;
    node *lines = axes_merged(c, x, axes, &axis);
    lines = lines ? axis_moved(c, lines, axis, lines->shape.ndim - 1) : NULL;
    sort_last_axis(c, reshaped(c, lines, &(shape){2, {rows, length}}), false, &lines, NULL);
    lines = converted(c, lines, dtype_worked_in(dtype));
    node *result =
        lines ? interpolated(c, lines, flattened(c, converted_on(c, q, KN_FLOAT64, x->device)), skips_nan)
              : NULL;
    return reshaped(c, axis_moved(c, converted(c, result, dtype), 1, 0), &s);
}

static kn_array *call_quantile(kn_scope *scope, kn_array *x, kn_array *q, const kn_reduce_options *options,
                               bool skips_nan) {
    BEGIN_CALL(scope, skips_nan ? "nanquantile" : "quantile");
    node *n = call_array(c, x), *fractions = call_operand(c, q);
    kn_reduce_options o;
    uint32_t axes = 0;
    const bool valid = n && fractions && call_options(c, options, &o, sizeof o) &&
                       call_axes(c, o.axis_count, o.axes, n->shape.ndim, &axes) &&
                       call_dtype(c, &o.dtype, n->dtype) && (n = converted(c, n, o.dtype));
    return call_result(c, valid ? quantiles(c, n, fractions, axes, o.keepdims, skips_nan) : NULL);
}

kn_array *kn_quantile(kn_scope *scope, kn_array *x, kn_array *q, const kn_reduce_options *options) {
    return call_quantile(scope, x, q, options, false);
}

kn_array *kn_nanquantile(kn_scope *scope, kn_array *x, kn_array *q, const kn_reduce_options *options) {
    return call_quantile(scope, x, q, options, true);
}
