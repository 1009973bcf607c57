/* One public call while it builds its part of the graph. */
#include "ops/call.h"

#include "base/options.h"
#include "ops/build.h"
#include "plan/backlog.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

call *call_begin(call *c, kn_scope *scope, const char *name) {
    c->name = name, c->scope = scope, c->status = KN_OK;
    c->count = 0, c->capacity = CALL_ROOM, c->held = c->room;
    return c;
}

static void release_held(call *c) {
    kn_device *device = NULL;
    while (c->count) {
        node *n = c->held[--c->count];
        if (n->device) device = n->device;
        node_release(n);
    }
    if (device) memory_run_deleters(device);
}

kn_status call_end(call *c) {
    if (c->status == KN_OK) {
        release_held(c);
    } else { /* a deleter may call Kiln, and fail in its own way */
        char message[ERROR_MESSAGE_BYTES];
        snprintf(message, sizeof message, "%s", kn_last_error());
        release_held(c);
        error_record(c->status, "%s", message);
    }
    if (c->held != c->room) free(c->held);
    return c->status;
}

kn_status call_end_locked(call *c) {
    while (c->count) node_release(c->held[--c->count]);
    if (c->held != c->room) free(c->held);
    return c->status;
}

kn_array *call_extra_result(call *c, node *result) {
    if (c->status == KN_OK && has_backlog(result)) {
        device_lock(result->device);
        call_check(c, limit_backlog(result));
        device_unlock(result->device);
    }
    return c->status == KN_OK ? array_new(c->scope, result) : array_failed(c->scope);
}

kn_array *call_result(call *c, node *result) {
    kn_array *x = call_extra_result(c, result);
    call_end(c);
    return x;
}

call *call_begin_nested(call *step, const call *outer) {
    call_begin(step, NULL, outer->name)->status = outer->status;
    return step;
}

node *call_replace(call *c, node *replaced, call *step, node *result) {
    c->status = step->status;
    if (c->status == KN_OK) node_retain(result);
    if (call_end(step) != KN_OK) return NULL;
    for (size_t i = 0; i < c->count; i++) {
        if (c->held[i] != replaced) continue;
        node_release(replaced);
        return c->held[i] = result;
    }
    return call_hold(c, result);
}

void call_record_failure(call *c, kn_status status, const char *format, ...) {
    if (c->status != KN_OK) return;
    char message[ERROR_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    c->status = FAIL(status, "%s: %s", c->name, message);
}

bool call_check(call *c, kn_status status) {
    if (status != KN_OK) call_record_failure(c, status, "%s", kn_last_error());
    return c->status == KN_OK;
}

node *call_hold(call *c, node *n) {
    if (!n) return REFUSE(c, error_status(), "%s", kn_last_error());
    if (c->count == c->capacity) {
        node **grown = malloc((2 * c->capacity + 1) * sizeof(node *));
        if (!grown) {
            node_release(n);
            return REFUSE(c, KN_ERROR_MEMORY, "out of host memory");
        }
        memcpy(grown, c->held, c->count * sizeof(node *));
        if (c->held != c->room) free(c->held);
        c->held = grown, c->capacity = 2 * c->capacity + 1;
    }
    c->held[c->count++] = n;
    return c->status == KN_OK ? n : NULL;
}

node *call_operand(call *c, kn_array *x) {
    if (c->status != KN_OK) return NULL;
    if (!x) return REFUSE(c, KN_ERROR_VALUE, "an array is NULL");
    node *n = array_node(x);
    if (!n) c->status = x->status; /* the message stays that of the call that failed */
    return n ? call_hold(c, n) : NULL;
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
