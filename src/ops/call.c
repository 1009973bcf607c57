/* A public call's arguments and results. */
#include "ops/call.h"

#include "base/options.h"
#include "exec/immediate.h"
#include "exec/unasked.h"
#include "function/substitute.h"
#include "graph/recorder.h"
#include "ops/build.h"

#include <inttypes.h>

/* The result is most often the last node made, and then the handle takes over the call's reference. */
static kn_array *handle_for(call *c, node *result, bool is_last) {
    if (c->status != KN_OK) return array_failed(c->scope);
    compute_if_small(result);
    bound_pending_work(result);
    const bool passes_on = is_last && c->count && c->held[c->count - 1] == result;
    return array_taking(c->scope, passes_on ? c->held[--c->count] : node_retain(result));
}

kn_array *call_extra_result(call *c, node *result) { return handle_for(c, result, false); }

kn_array *call_result(call *c, node *result) {
    kn_array *x = handle_for(c, result, true);
    call_end(c);
    return x;
}

/* A traced function may leave arrays behind, as in a list of losses. They become ordinary ones when used. */
static node *after_its_trace(call *c, kn_array *x, node *traced) {
    node *n = traced;
    if (!settle(c, 1, &n, true)) return NULL;
    device_lock(x->device);
    if (x->node == traced && n != traced) array_replace_node(x, n);
    device_unlock(x->device);
    return n;
}

node *call_operand(call *c, kn_array *x) {
    if (c->status != KN_OK) return NULL;
    if (!x) return REFUSE(c, KN_ERROR_VALUE, "an array is NULL");
    node *n = recorded_operand(x);
    if (!n) c->status = error_status(); /* the message stays that of the call that failed */
    n = n ? call_hold(c, n) : NULL;
    return n && n->taints & READS_ARGUMENT && !is_tracing() ? after_its_trace(c, x, n) : n;
}

node *call_array(call *c, kn_array *x) { return placed(c, call_operand(c, x), NULL); }

bool call_device(call *c, kn_device **device) {
    return c->status == KN_OK && call_check(c, device_resolve(device));
}

bool call_dtype(call *c, kn_dtype *dtype, kn_dtype fallback) {
    if (*dtype == KN_DEFAULT_DTYPE) *dtype = fallback;
    if (!dtype_is_valid(*dtype))
        call_record_failure(c, KN_ERROR_TYPE, "%d is not an element type", (int)*dtype);
    return c->status == KN_OK;
}

bool call_shape(call *c, int ndim, const int64_t *extents, shape *out) {
    return c->status == KN_OK && call_check(c, shape_from(ndim, extents, out));
}

bool call_options(call *c, const void *given, void *own, size_t own_size) {
    const kn_status status = options_read(given, own, own_size);
    return call_check(c, status);
}

bool call_axis(call *c, int64_t axis, int ndim, int *out) {
    if (axis < -ndim || axis >= ndim)
        call_record_failure(c, KN_ERROR_VALUE, "axis %" PRId64 " is out of range for %d dimension%s", axis,
                            ndim, ndim == 1 ? "" : "s");
    *out = c->status == KN_OK ? (int)(axis < 0 ? axis + ndim : axis) : 0;
    return c->status == KN_OK;
}

bool call_axes(call *c, int count, const int64_t *axes, int ndim, uint32_t *out) {
    *out = axes ? 0 : (1U << ndim) - 1;
    if (count < 0 || (count && !axes))
        call_record_failure(c, KN_ERROR_VALUE, "a list of %d axes is not valid", count);
    for (int i = 0, axis = 0; axes && i < count && call_axis(c, axes[i], ndim, &axis); i++) {
        if (*out >> axis & 1) call_record_failure(c, KN_ERROR_VALUE, "axis %d is named twice", axis);
        *out |= 1U << axis;
    }
    return c->status == KN_OK;
}
