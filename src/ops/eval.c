/* Running expressions and reading their values. */
#include "backends/cpu/loops.h"
#include "exec/evaluate.h"
#include "exec/read.h"
#include "graph/layout.h"
#include "ops/build.h"
#include "runtime/device.h"

#include <kiln/eval.h>
#include <string.h>

node *evaluated(call *c, node *x) {
    if (!x || c->status != KN_OK) return NULL;
    if (x->taints & IS_TRACED) return node_is_leaf(x) ? x : call_hold(c, node_copy(x));
    device_lock(x->device);
    call_check(c, evaluate_sharing(&x, 1));
    device_unlock(x->device);
    return c->status == KN_OK ? x : NULL;
}

node *in_own_memory(call *c, node *x) { return x && c->status == KN_OK ? call_hold(c, node_copy(x)) : NULL; }

static node *stored_densely_under_lock(call *c, node *x) {
    if (!node_is_view(x) && !call_check(c, evaluate(&x, 1))) return NULL;
    layout where;
    buffer *b = node_locate(x, &where);
    const bool serves = b && where.offset == 0 && layout_is_dense(&where, &x->shape) &&
                        buffer_is_aligned(b) && x->dtype != KN_BOOL;
    if (!serves) return call_hold(c, evaluate_copy(x));
    return node_is_stored(x) ? x : call_hold(c, node_stored(b, x->dtype, &x->shape, NULL));
}

node *stored_densely(call *c, node *x) {
    if (!x || c->status != KN_OK) return NULL;
    device_lock(x->device);
    node *stored = stored_densely_under_lock(c, x);
    device_unlock(x->device);
    return stored;
}

node *read_in_time(call *c, node *x) { return x && x->taints & READS_SHARED_MEMORY ? evaluated(c, x) : x; }

void write_to(call *c, node *place, node *value) {
    if (!place || !value || c->status != KN_OK) return;
    device_lock(place->device);
    call_check(c, evaluate_into(place, value, OP_where));
    device_unlock(place->device);
}

int64_t integer_value(call *c, node *x) {
    int64_t value = 0;
    node *n = converted(c, x, KN_INT64);
    return n && call_check(c, read_to_host(n, &value)) ? value : 0;
}

/* Leaves the nodes that are on a device at the front of what the call holds, and gives their number. */
static int hold_roots(call *c, int count, kn_array *const *arrays) {
    if (count < 0 || (count && !arrays))
        call_record_failure(c, KN_ERROR_VALUE, "a list of %d arrays is not valid", count);
    for (int i = 0; arrays && i < count && c->status == KN_OK; i++) {
        if (arrays[i] && arrays[i]->status == KN_OK && !arrays[i]->device) continue;
        const node *n = call_operand(c, arrays[i]);
        if (n && n->device != c->held[0]->device)
            call_record_failure(c, KN_ERROR_VALUE, "arrays are on %s and %s; evaluate each device's apart",
                                c->held[0]->device->name, n->device->name);
    }
    int roots = 0;
    for (size_t i = 0; i < c->count; i++) { /* a step that is being recorded evaluates nothing */
        node *n = c->held[i];
        if (!(n->taints & IS_TRACED)) c->held[i] = c->held[roots], c->held[roots++] = n;
    }
    return c->status == KN_OK ? roots : 0;
}

static kn_future *start(call *c, int count, kn_array *const *arrays, bool wants_future) {
    const int roots = hold_roots(c, count, arrays);
    if (!roots) return NULL;
    kn_device *device = c->held[0]->device;
    fault_set *faults = NULL;
    device_lock(device);
    call_check(c, evaluate_sharing(c->held, roots));
    for (int i = 0; i < roots && c->status == KN_OK; i++) call_check(c, buffer_check(c->held[i]->buffer));
    for (int i = 0; wants_future && i < roots && c->status == KN_OK; i++) {
        call_check(c, queue_order(device, &c->held[i]->buffer->use, false)); /* another may be computing it */
        call_check(c, fault_set_join(&faults, c->held[i]->buffer->faults));
    }
    device->uses_host_memory &= c->status != KN_OK; /* else this caller knows that the work goes on */
    kn_future *future = wants_future && c->status == KN_OK ? future_of_queue(device, faults) : NULL;
    device_unlock(device);
    fault_set_release(faults);
    return future;
}

kn_status kn_eval(int count, kn_array *const *arrays) {
    BEGIN_CALL(NULL, "eval");
    start(c, count, arrays, false);
    return call_end(c);
}

kn_future *kn_eval_async(int count, kn_array *const *arrays) {
    BEGIN_CALL(NULL, "eval");
    kn_future *future = start(c, count, arrays, true);
    const kn_status status = call_end(c);
    return future ? future : future_ended(status);
}

bool fits_host_memory(call *c, const node *x, const void *data, size_t size) {
    if (x && size != node_bytes(x))
        return REFUSE(c, KN_ERROR_VALUE, "%s of shape %s takes %zu bytes, not %zu", kn_dtype_name(x->dtype),
                      SHAPE_TEXT(&x->shape), node_bytes(x), size);
    return size && !data ? REFUSE(c, KN_ERROR_VALUE, "the destination is NULL") : x;
}

kn_status kn_to_host(kn_array *x, void *data, size_t size) {
    BEGIN_CALL(NULL, "to_host");
    node *n = call_operand(c, x);
    if (fits_host_memory(c, n, data, size)) call_check(c, read_to_host(n, data));
    return call_end(c);
}

static kn_status read_item(kn_array *x, kn_dtype dtype, void *out) {
    BEGIN_CALL(NULL, "item");
    node *n = call_operand(c, x);
    scalar value = {{0}};
    if (!n) return call_end(c);
    if (!out) call_record_failure(c, KN_ERROR_VALUE, "the destination is NULL");
    else if (n->size != 1)
        call_record_failure(c, KN_ERROR_VALUE, "shape %s does not have just one element",
                            SHAPE_TEXT(&n->shape));
    else if (dtype_kind_of(n->dtype) > dtype_kind_of(dtype))
        call_record_failure(c, KN_ERROR_TYPE, "%s cannot be read as %s", kn_dtype_name(n->dtype),
                            kn_dtype_name(dtype));
    else if (call_check(c, read_to_host(n, &value))) {
        if (n->dtype == KN_UINT64 && dtype == KN_INT64 && value.i64 < 0)
            call_record_failure(c, KN_ERROR_OVERFLOW, "the value does not fit in int64");
        else memcpy(out, cpu_convert(value, n->dtype, dtype).words, sizeof(int64_t));
    }
    return call_end(c);
}

kn_status kn_item_f64(kn_array *x, double *value) { return read_item(x, KN_FLOAT64, value); }
kn_status kn_item_i64(kn_array *x, int64_t *value) { return read_item(x, KN_INT64, value); }
