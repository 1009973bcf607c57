/* Sorting, and the greatest few. */
#include "sort/sort.h"
#include "base/util.h"
#include "graph/layout.h"
#include "ops/build.h"
#include "ops/direct.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <kiln/sort.h>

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
