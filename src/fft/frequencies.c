/* The frequencies of a transform's terms, and putting the terms in their order. */
#include "ops/build.h"

#include <inttypes.h>
#include <kiln/assemble.h>
#include <kiln/fft.h>

static node *frequencies(call *c, kn_device *device, kn_dtype dtype, int64_t n, double spacing,
                         bool is_halved) {
    if (!call_dtype(c, &dtype, KN_FLOAT64) || !call_device(c, &device)) return NULL;
    if (dtype_kind_of(dtype) != KIND_REAL)
        return REFUSE(c, KN_ERROR_TYPE, "the type must be a real float, not %s", kn_dtype_name(dtype));
    if (n < 1) return REFUSE(c, KN_ERROR_VALUE, "there cannot be %" PRId64 " points", n);
    shape s;
    if (!call_shape(c, 1, &(int64_t){is_halved ? n / 2 + 1 : n}, &s)) return NULL;
    node *k = positions_along(c, device, &s, 0);
    if (!is_halved)
        k = choose(c, binary(c, OP_less, k, weak_int(c, (n + 1) / 2)), k,
                   binary(c, OP_subtract, k, weak_int(c, n)));
    k = converted(c, k, dtype_worked_in(dtype));
    return converted(c, binary(c, OP_multiply, k, weak_float(c, 1 / ((double)n * spacing))), dtype);
}

kn_array *kn_fftfreq(kn_scope *scope, kn_device *device, kn_dtype dtype, int64_t n, double spacing) {
    BEGIN_CALL(scope, "fftfreq");
    return call_result(c, frequencies(c, device, dtype, n, spacing, false));
}

kn_array *kn_rfftfreq(kn_scope *scope, kn_device *device, kn_dtype dtype, int64_t n, double spacing) {
    BEGIN_CALL(scope, "rfftfreq");
    return call_result(c, frequencies(c, device, dtype, n, spacing, true));
}

static kn_array *shift(kn_scope *scope, const char *name, kn_array *x, int count, const int64_t *axes,
                       int sign) {
    BEGIN_CALL(scope, name);
    node *n = call_array(c, x);
    uint32_t named = 0;
    if (!n || !call_axes(c, count, axes, n->shape.ndim, &named)) return call_result(c, NULL);
    int64_t all[KN_MAX_DIMS] = {0}, shifts[KN_MAX_DIMS] = {0};
    const int ndim = n->shape.ndim;
    for (int d = 0; d < ndim; d++)
        all[d] = d, shifts[d] = named >> d & 1 ? sign * (n->shape.extents[d] / 2) : 0;
    call_end(c);
    return kn_roll(scope, x, ndim, shifts, all);
}

kn_array *kn_fftshift(kn_scope *scope, kn_array *x, int count, const int64_t *axes) {
    return shift(scope, "fftshift", x, count, axes, 1);
}

kn_array *kn_ifftshift(kn_scope *scope, kn_array *x, int count, const int64_t *axes) {
    return shift(scope, "ifftshift", x, count, axes, -1);
}
