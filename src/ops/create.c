/* Making arrays from a rule. */
#include "base/util.h"
#include "ops/build.h"

#include <inttypes.h>
#include <kiln/create.h>
#include <math.h>

node *filled(call *c, kn_device *device, kn_dtype dtype, const shape *s, node *value) {
    const bool is_weak = value && !value->device;
    node *element = converted_on(c, value, dtype, device);
    if (!element || !is_weak) return broadcast(c, element, s);
    return call_hold(c, node_constant(device, dtype, s, element->constant));
}

node *positions_along(call *c, kn_device *device, const shape *s, int axis) {
    return c->status == KN_OK && call_check(c, shape_check(s)) ? call_hold(c, node_index(device, s, axis))
                                                               : NULL;
}

static kn_array *full(call *c, kn_device *device, kn_dtype dtype, int ndim, const int64_t *extents,
                      node *value) {
    shape s;
    if (value && value->shape.ndim)
        call_record_failure(c, KN_ERROR_VALUE, "the value has shape %s, not ()", SHAPE_TEXT(&value->shape));
    const bool valid = value && call_dtype(c, &dtype, value->dtype) && call_shape(c, ndim, extents, &s) &&
                       call_device(c, &device);
    return call_result(c, valid ? filled(c, device, dtype, &s, storable(c, value, dtype)) : NULL);
}

kn_array *kn_full(kn_scope *scope, kn_device *device, kn_dtype dtype, int ndim, const int64_t *extents,
                  kn_array *value) {
    BEGIN_CALL(scope, "full");
    return full(c, device, dtype, ndim, extents, call_operand(c, value));
}

kn_array *kn_zeros(kn_scope *scope, kn_device *device, kn_dtype dtype, int ndim, const int64_t *extents) {
    BEGIN_CALL(scope, "zeros");
    return full(c, device, dtype, ndim, extents, weak_float(c, 0));
}

kn_array *kn_ones(kn_scope *scope, kn_device *device, kn_dtype dtype, int ndim, const int64_t *extents) {
    BEGIN_CALL(scope, "ones");
    return full(c, device, dtype, ndim, extents, weak_float(c, 1));
}

static node *counting(call *c, kn_device *device, int64_t count) {
    return call_device(c, &device) ? positions_along(c, device, &(shape){1, {count}}, 0) : NULL;
}

static node *progression(call *c, node *index, node *start, node *step) {
    return binary(c, OP_add, start, binary(c, OP_multiply, index, step));
}

kn_array *kn_arange(kn_scope *scope, kn_device *device, kn_dtype dtype, double start, double stop,
                    double step) {
    BEGIN_CALL(scope, "arange");
    const double ratio = (stop - start) / step;
    const double count =
        ratio == 0 && stop != start && !signbit(ratio) ? 1 : fmax(ceil(ratio), 0); /* it may underflow */
    if (step == 0) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "the step is 0"));
    if (isnan(ratio) || count > (double)SHAPE_MAX_ELEMENTS)
        return call_result(c, REFUSE(c, KN_ERROR_VALUE, "the range is too long, or not finite"));
    call_dtype(c, &dtype, KN_FLOAT64);
    node *values = progression(c, counting(c, device, (int64_t)count), weak_float(c, start),
                               weak_float(c, count > 1 ? step : 0));
    return call_result(c, converted(c, values, dtype));
}

kn_array *kn_arange_i64(kn_scope *scope, kn_device *device, kn_dtype dtype, int64_t start, int64_t stop,
                        int64_t step) {
    BEGIN_CALL(scope, "arange");
    if (step == 0) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "the step is 0"));
    const uint64_t distance = step > 0 ? (uint64_t)stop - (uint64_t)start : (uint64_t)start - (uint64_t)stop;
    const bool is_empty = step > 0 ? stop <= start : stop >= start;
    const uint64_t count =
        is_empty ? 0 : (distance - 1) / (step > 0 ? (uint64_t)step : 0 - (uint64_t)step) + 1;
    if (count > SHAPE_MAX_ELEMENTS) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "the range is too long"));
    call_dtype(c, &dtype, KN_INT64);
    node *values = counting(c, device, (int64_t)count);
    if (start != 0 || step != 1) values = progression(c, values, weak_int(c, start), weak_int(c, step));
    return call_result(c, converted(c, values, dtype));
}

kn_array *kn_linspace(kn_scope *scope, kn_device *device, kn_dtype dtype, double start, double stop,
                      int64_t count, bool endpoint) {
    BEGIN_CALL(scope, "linspace");
    if (count < 0) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "the count is %" PRId64, count));
    call_dtype(c, &dtype, KN_FLOAT64);
    /* Halving both ends keeps the distance between them finite. */
    const double scale = isinf(stop - start) ? 2 : 1, intervals = (double)(count - endpoint);
    const double step = intervals > 0 ? (stop / scale - start / scale) / intervals : 0;
    node *index = counting(c, device, count);
    node *values = progression(c, index, weak_float(c, start / scale), weak_float(c, step));
    if (scale != 1) values = binary(c, OP_multiply, values, weak_float(c, scale));
    if (endpoint && count > 1)
        values = choose(c, binary(c, OP_equal, index, weak_int(c, count - 1)), weak_float(c, stop), values);
    if (dtype_is_exact(dtype)) values = unary(c, OP_floor, values);
    return call_result(c, converted(c, values, dtype));
}

kn_array *kn_eye(kn_scope *scope, kn_device *device, kn_dtype dtype, int64_t rows, int64_t columns,
                 int64_t offset) {
    BEGIN_CALL(scope, "eye");
    const shape s = {2, {rows, columns}};
    if (!call_dtype(c, &dtype, KN_FLOAT64) || !call_device(c, &device)) return call_result(c, NULL);
    node *diagonal =
        binary(c, OP_subtract, positions_along(c, device, &s, 1), positions_along(c, device, &s, 0));
    return call_result(c, converted(c, binary(c, OP_equal, diagonal, weak_int(c, offset)), dtype));
}
