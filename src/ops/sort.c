/* Sorting, and what rests on it. */
#include "sort/sort.h"
#include "base/util.h"
#include "graph/layout.h"
#include "ops/build.h"
#include "ops/direct.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <kiln/sort.h>
#include <math.h>

static void sort_real(call *c, node *x, bool descending, node **sorted, node **positions) {
    kn_device *device = x->device;
    node *results[] = {sorted ? allocated(c, device, x->dtype, &x->shape) : NULL,
                       positions ? allocated(c, device, KN_INT64, &x->shape) : NULL};
    device_lock(device);
    /* The kernels read each key twice, so no one else may be able to change it in between. */
    const node *keys = !x->size ? NULL : shows_shared_memory(x) ? dense_copy(c, x) : dense(c, x);
    if (keys) {
        const int64_t length = x->shape.extents[x->shape.ndim - 1];
        const sort_request request = {x->dtype,
                                      x->size / length,
                                      length,
                                      descending,
                                      keys->buffer,
                                      results[0] ? results[0]->buffer : NULL,
                                      results[1] ? results[1]->buffer : NULL};
        call_check(c, sort_rows(device, &request));
        for (int i = 0; i < LENGTH(results); i++)
            if (results[i]) results[i]->buffer->faults = fault_set_retain(keys->buffer->faults);
    }
    device_unlock(device);
    if (sorted) *sorted = c->status == KN_OK ? results[0] : NULL;
    if (positions) *positions = c->status == KN_OK ? results[1] : NULL;
}

void sort_last_axis(call *c, node *x, bool descending, node **sorted, node **positions) {
    if (x && !dtype_is_complex(x->dtype)) {
        sort_real(c, x, descending, sorted, positions);
        return;
    }
    node *order = NULL;
    if (x) { /* by the lesser key, and then stably by the greater */
        const int last = x->shape.ndim - 1;
        node *by_real = NULL;
        sort_last_axis(c, unary(c, OP_imag, evaluated(c, x)), descending, NULL, &order);
        sort_last_axis(c, gathered(c, unary(c, OP_real, x), order, last, BOUNDS_CLAMP), descending, NULL,
                       &by_real);
        order = gathered(c, order, by_real, last, BOUNDS_CLAMP);
    }
    if (sorted) *sorted = x ? gathered(c, x, order, x->shape.ndim - 1, BOUNDS_CLAMP) : NULL;
    if (positions) *positions = order;
}

/* The first `count` of each line, or all if that is negative. */
static void sort_axis(call *c, kn_array *x, int64_t axis, bool descending, int64_t count, node **sorted,
                      node **positions) {
    node *n = call_array(c, x), **results[] = {sorted, positions};
    int along = 0;
    if (!n || !call_axis(c, axis, n->shape.ndim, &along)) return;
    const int last = n->shape.ndim - 1;
    if (count > n->shape.extents[along])
        call_record_failure(c, KN_ERROR_VALUE, "axis %d of shape %s has fewer than %" PRId64 " elements",
                            along, SHAPE_TEXT(&n->shape), count);
    sort_last_axis(c, axis_moved(c, n, along, last), descending, sorted, positions);
    for (int i = 0; i < LENGTH(results); i++) {
        if (results[i] && count >= 0) *results[i] = evaluated(c, sliced(c, *results[i], last, 0, count, 1));
        if (results[i]) *results[i] = axis_moved(c, *results[i], last, along);
    }
}

kn_array *kn_sort(kn_scope *scope, kn_array *x, int64_t axis, const kn_sort_options *options) {
    BEGIN_CALL(scope, "sort");
    kn_sort_options o;
    node *sorted = NULL;
    if (call_options(c, options, &o, sizeof o)) sort_axis(c, x, axis, o.descending, -1, &sorted, NULL);
    return call_result(c, sorted);
}

kn_array *kn_argsort(kn_scope *scope, kn_array *x, int64_t axis, const kn_sort_options *options) {
    BEGIN_CALL(scope, "argsort");
    kn_sort_options o;
    node *positions = NULL;
    if (call_options(c, options, &o, sizeof o)) sort_axis(c, x, axis, o.descending, -1, NULL, &positions);
    return call_result(c, positions);
}

kn_array *kn_top_k(kn_scope *scope, kn_array *x, int64_t k, int64_t axis, const kn_top_k_options *options) {
    BEGIN_CALL(scope, "top_k");
    kn_top_k_options o;
    node *values = NULL, *positions = NULL;
    if (call_options(c, options, &o, sizeof o) && k < 0)
        call_record_failure(c, KN_ERROR_VALUE, "k is %" PRId64, k);
    sort_axis(c, x, axis, !o.smallest, k, &values, o.indices ? &positions : NULL);
    if (o.indices) *o.indices = call_extra_result(c, positions);
    return call_result(c, values);
}

/* `lines` is sorted, of shape (rows, length), and `q` a vector; the result has shape (rows, quantiles). */
static node *interpolated(call *c, node *lines, node *q) {
    const int64_t last = lines->shape.extents[1] - 1;
    node *at = binary(c, OP_multiply, with_unit_axes(c, q, 1), weak_int(c, last));
    node *whole = unary(c, OP_floor, at),
         *fraction = converted(c, binary(c, OP_subtract, at, whole), lines->dtype);
    node *low = gathered(c, lines, converted(c, whole, KN_INT64), 1, BOUNDS_CLAMP);
    node *high = gathered(c, lines, converted(c, unary(c, OP_ceil, at), KN_INT64), 1, BOUNDS_CLAMP);
    /* From the nearer end, as NumPy does, which keeps the result monotonic in q. */
    node *gap = binary(c, OP_subtract, high, low);
    node *from_low = binary(c, OP_add, low, binary(c, OP_multiply, gap, fraction));
    node *from_high = binary(c, OP_subtract, high,
                             binary(c, OP_multiply, gap, binary(c, OP_subtract, weak_int(c, 1), fraction)));
    node *between = choose(c, binary(c, OP_less, fraction, weak_float(c, 0.5)), from_low, from_high);
    node *greatest = sliced(c, lines, 1, last, 1, 1);
    return choose(c, unary(c, OP_isnan, greatest), greatest,
                  choose(c, binary(c, OP_equal, low, high), low, between));
}

static node *quantiles(call *c, node *x, node *q, uint32_t axes, bool keepdims) {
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
    lines = converted(c, lines, dtype_is_half(dtype) ? KN_FLOAT32 : dtype);
    node *result =
        lines ? interpolated(c, lines, flattened(c, converted_on(c, q, KN_FLOAT64, x->device))) : NULL;
    return reshaped(c, axis_moved(c, converted(c, result, dtype), 1, 0), &s);
}

kn_array *kn_quantile(kn_scope *scope, kn_array *x, kn_array *q, const kn_reduce_options *options) {
    BEGIN_CALL(scope, "quantile");
    node *n = call_array(c, x), *fractions = call_operand(c, q);
    kn_reduce_options o;
    uint32_t axes = 0;
    const bool valid = n && fractions && call_options(c, options, &o, sizeof o) &&
                       call_axes(c, o.axis_count, o.axes, n->shape.ndim, &axes) &&
                       call_dtype(c, &o.dtype, n->dtype) && (n = converted(c, n, o.dtype));
    return call_result(c, valid ? quantiles(c, n, fractions, axes, o.keepdims) : NULL);
}

/* The vector's element at each position plus `by`; `beyond` where there is none. */
static node *neighbours(call *c, node *vector, int64_t by, node *beyond) {
    if (!vector) return NULL;
    node *at = binary(c, OP_add, positions_along(c, vector->device, &vector->shape, 0), weak_int(c, by));
    node *exists = binary(c, OP_less, converted(c, at, KN_UINT64), weak_int(c, vector->size));
    return choose(c, exists, gathered(c, vector, at, 0, BOUNDS_CLAMP), beyond);
}

kn_array *kn_unique(kn_scope *scope, kn_array *x, const kn_unique_options *options) {
    BEGIN_CALL(scope, "unique");
    kn_unique_options o;
    call_options(c, options, &o, sizeof o);
    node *n = call_array(c, x), *sorted = NULL, *order = NULL;
    sort_last_axis(c, flattened(c, n), false, &sorted, o.indices || o.inverse_indices ? &order : NULL);
    node *is_later = sorted ? positions_along(c, sorted->device, &sorted->shape, 0) : NULL;
    node *is_first = binary(c, OP_logical_or, unary(c, OP_logical_not, is_later),
                            binary(c, OP_not_equal, sorted, neighbours(c, sorted, -1, sorted)));
    node *starts = nonzero_positions(c, is_first);
    node *values = evaluated(c, gathered(c, sorted, starts, 0, BOUNDS_CLAMP));
    node *indices = o.indices ? evaluated(c, gathered(c, order, starts, 0, BOUNDS_CLAMP)) : NULL,
         *inverse = NULL, *counts = NULL;
    if (n && o.inverse_indices) {
        node *rank =
            binary(c, OP_subtract, scanned(c, converted(c, is_first, KN_INT64), OP_add, 0), weak_int(c, 1));
        inverse = reshaped(c, placed_at(c, rank, order, n->size), &n->shape);
    }
    if (n && o.counts)
        counts = binary(c, OP_subtract, neighbours(c, starts, 1, weak_int(c, n->size)), starts);
    if (o.indices) *o.indices = call_extra_result(c, indices);
    if (o.inverse_indices) *o.inverse_indices = call_extra_result(c, inverse);
    if (o.counts) *o.counts = call_extra_result(c, counts);
    return call_result(c, values);
}
