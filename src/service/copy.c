/* Copies between the host and a device that do not wait. */
#include "exec/evaluate.h"
#include "exec/read.h"
#include "function/substitute.h"
#include "graph/recorder.h"
#include "ops/build.h"

#include <kiln/queue.h>

/* The CPU has no engine for copies, so a kernel makes them. */
static bool copies_by_kernel(const kn_device *device, kn_dtype dtype, const void *host) {
    return device_is_host(device) && (uintptr_t)host % (size_t)dtype_bytes(dtype_part(dtype)) == 0;
}

static kn_future *copy_by_kernel(call *c, node *stored, void *host, bool is_upload) {
    buffer *wrapped = buffer_wrap(stored->device, (bytes){host, node_bytes(stored)}, NULL, NULL);
    node *on_host = call_hold(c, wrapped ? node_stored(wrapped, stored->dtype, &stored->shape, NULL) : NULL);
    buffer_release(wrapped);
    if (!on_host) return NULL;
    node *to = is_upload ? stored : on_host;
    device_lock(to->device);
    kn_future *done = call_check(c, evaluate_into(to, is_upload ? on_host : stored, OP_where))
                          ? future_of_queue(to->device, to->buffer->faults)
                          : NULL;
    to->device->uses_host_memory &= !done; /* else the caller knows that the work goes on */
    device_unlock(to->device);
    return done;
}

static kn_future *copy_by_engine(call *c, node *dense, void *host, bool is_upload) {
    kn_device *device = dense->device;
    if (!call_check(c, buffer_start_copy(dense->buffer, host, node_bytes(dense), is_upload))) return NULL;
    device_lock(device);
    kn_future *done = future_of_queue(device, dense->buffer->faults);
    device_unlock(device);
    return done;
}

/* The block is chosen on the queue that fills it, so as not to be one that the others are still using. */
static node *upload(call *c, kn_device *device, kn_dtype dtype, const shape *s, void *data,
                    kn_future **done) {
    kn_queue *previous = NULL;
    if (!data && shape_size(s)) return REFUSE(c, KN_ERROR_VALUE, "the data is NULL");
    if (!call_check(c, recorder_allows("copy from the host without waiting")) ||
        !call_check(c, queue_use_for(device, QUEUE_UPLOADS, &previous)))
        return NULL;
    node *n = allocated(c, device, dtype, s);
    if (n && n->size)
        *done = (copies_by_kernel(device, dtype, data) ? copy_by_kernel : copy_by_engine)(c, n, data, true);
    kn_queue_use(previous);
    return n;
}

kn_array *kn_from_host_async(kn_scope *scope, kn_device *device, kn_dtype dtype, int ndim,
                             const int64_t *extents, const void *data, kn_future **done) {
    BEGIN_CALL(scope, "from_host");
    if (!done) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "the pointer for the future is NULL"));
    *done = NULL;
    shape s;
    const bool valid =
        call_dtype(c, &dtype, KN_FLOAT64) && call_shape(c, ndim, extents, &s) && call_device(c, &device);
    kn_array *x = call_result(c, valid ? upload(c, device, dtype, &s, (void *)data, done) : NULL);
    if (!*done) *done = future_ended(x->status);
    return x;
}

static kn_future *download(call *c, node *n, void *data) {
    if (!n->device || !n->size) {
        call_check(c, read_to_host(n, data));
        return NULL;
    }
    if (!call_check(c, recorder_allows("read a value"))) return NULL;
    if (copies_by_kernel(n->device, n->dtype, data)) return copy_by_kernel(c, n, data, false);
    node *stored = stored_densely(c, n);
    kn_queue *previous = NULL;
    if (!stored || !call_check(c, queue_use_for(n->device, QUEUE_DOWNLOADS, &previous))) return NULL;
    kn_future *done = copy_by_engine(c, stored, data, false);
    kn_queue_use(previous);
    return done;
}

kn_future *kn_to_host_async(kn_array *x, void *data, size_t size) {
    BEGIN_CALL(NULL, "to_host");
    node *n = known_value(c, call_operand(c, x));
    kn_future *done = fits_host_memory(c, n, data, size) ? download(c, n, data) : NULL;
    const kn_status status = call_end(c);
    return done ? done : future_ended(status);
}
