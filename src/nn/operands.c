#include "nn/operands.h"

bool as_common_floats(call *c, int count, node **operands) {
    node *given[3] = {0};
    int given_count = 0;
    for (int i = 0; i < count; i++)
        if (operands[i]) given[given_count++] = operands[i];
    kn_dtype dtype = KN_BOOL;
    kn_device *device = NULL;
    if (c->status != KN_OK || !promote(c, given_count, given, &dtype, &device) || !call_device(c, &device))
        return false;
    if (dtype_is_complex(dtype))
        call_record_failure(c, KN_ERROR_TYPE, "it takes real numbers, not %s", kn_dtype_name(dtype));
    for (int i = 0; i < count; i++) operands[i] = converted_on(c, operands[i], dtype_as_float(dtype), device);
    return c->status == KN_OK;
}

node *fitting(call *c, node *x, const char *name, const shape *s) {
    shape both;
    if (!x || (shape_broadcast(&x->shape, s, &both) && shape_equal(&both, s))) return x;
    return REFUSE(c, KN_ERROR_VALUE, "the shape of %s, %s, does not broadcast to %s", name,
                  SHAPE_TEXT(&x->shape), SHAPE_TEXT(s));
}

node *ascending(call *c, kn_device *device, int64_t count, int trailing) {
    shape s = {1, {count}};
    while (s.ndim <= trailing) s.extents[s.ndim++] = 1;
    return call_check(c, shape_check(&s)) ? positions_along(c, device, &s, 0) : NULL;
}

node *with_trailing_axes(call *c, node *x, int count) {
    return x ? with_unit_axes(c, x, ((1U << count) - 1) << x->shape.ndim) : NULL;
}
