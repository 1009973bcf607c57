/* Putting elements in a device's memory: the host's, the caller's own, or another array's. */
#include "exec/evaluate.h"
#include "exec/read.h"
#include "exec/unasked.h"
#include "graph/layout.h"
#include "ops/build.h"
#include "runtime/device.h"

#include <kiln/create.h>
#include <math.h>

node *allocated(call *c, kn_device *device, kn_dtype dtype, const shape *s) {
    if (c->status != KN_OK || !call_check(c, shape_check(s))) return NULL;
    return call_hold(c, node_allocate(device, dtype, s));
}

static node *from_host(call *c, kn_device *device, kn_dtype dtype, const shape *s, const void *data) {
    if (!data && shape_size(s)) return REFUSE(c, KN_ERROR_VALUE, "the data is NULL");
    node *n = call_hold(c, allocate_or_make_room(device, dtype, s));
    return n && call_check(c, buffer_upload(n->buffer, 0, data, node_bytes(n))) ? n : NULL;
}

kn_array *kn_from_host(kn_scope *scope, kn_device *device, kn_dtype dtype, int ndim, const int64_t *extents,
                       const void *data) {
    BEGIN_CALL(scope, "from_host");
    shape s;
    const bool valid =
        call_dtype(c, &dtype, KN_FLOAT64) && call_shape(c, ndim, extents, &s) && call_device(c, &device);
    return call_result(c, valid ? from_host(c, device, dtype, &s, data) : NULL);
}

/* The memory that a wrapped array covers, which may begin before its first element. */
static bool find_memory(call *c, const shape *s, kn_dtype dtype, const kn_wrap_options *o, layout *where,
                        bytes *memory) {
    shape_dense_strides(s, where->strides);
    double lowest = (double)o->offset, highest = lowest;
    int64_t first = o->offset, last = first;
    for (int d = 0; d < s->ndim && shape_size(s); d++) {
        if (o->strides) where->strides[d] = s->extents[d] > 1 ? o->strides[d] : 0;
        const bool backwards = where->strides[d] < 0;
        *(backwards ? &lowest : &highest) += (double)where->strides[d] * (double)(s->extents[d] - 1);
        if (fmax(fabs(lowest), fabs(highest)) > (double)SHAPE_MAX_ELEMENTS / 2)
            return REFUSE(c, KN_ERROR_VALUE, "the strides reach too far");
        *(backwards ? &first : &last) += where->strides[d] * (s->extents[d] - 1);
    }
    if (!shape_size(s)) first = 0, last = -1;
    else if (!memory->data) return REFUSE(c, KN_ERROR_VALUE, "the data is NULL");
    else if (fabs(lowest) > (double)SHAPE_MAX_ELEMENTS / 2)
        return REFUSE(c, KN_ERROR_VALUE, "the offset reaches too far");
    if (o->device->backend == &opencl_backend) {
        if (first < 0) return REFUSE(c, KN_ERROR_VALUE, "the elements begin before the cl_mem does");
        first = 0;
    } else if (shape_size(s)) {
        const int alignment = dtype_bytes(device_is_host(o->device) ? dtype_part(dtype) : dtype);
        if ((uintptr_t)memory->data % (size_t)alignment)
            return REFUSE(c, KN_ERROR_VALUE, "%s data must be aligned to %d bytes; pass a copy that is",
                          kn_dtype_name(dtype), alignment);
        memory->data = (char *)memory->data + first * dtype_bytes(dtype);
    }
    where->offset = shape_size(s) ? o->offset - first : 0;
    memory->size = (size_t)((last - first + 1) * dtype_bytes(dtype));
    return true;
}

kn_array *kn_wrap(kn_scope *scope, kn_dtype dtype, int ndim, const int64_t *extents, void *data,
                  const kn_wrap_options *options) {
    BEGIN_CALL(scope, "wrap");
    kn_wrap_options o;
    shape s;
    layout where;
    bytes memory = {data, 0};
    buffer *b = NULL;
    if (call_options(c, options, &o, sizeof o) && call_dtype(c, &dtype, KN_FLOAT64) &&
        call_shape(c, ndim, extents, &s) && (o.device || call_check(c, kn_device_open("cpu", &o.device))) &&
        call_check(c, device_check_raw_access(o.device)) && find_memory(c, &s, dtype, &o, &where, &memory)) {
        b = buffer_wrap(o.device, memory, o.deleter, o.context);
        if (b) b->is_read_only = o.read_only;
        /* Whatever fills it has been ordered before this thread's queue. */
        call_check(c, b ? queue_order(o.device, &b->use, true) : error_status());
    }
    node *n = b ? call_hold(c, node_stored(b, dtype, &s, &where)) : NULL;
    buffer_release(b);
    kn_array *x = call_result(c, n);
    if (x->node) x->writes = o.read_only ? WRITE_REFUSED : WRITE_THROUGH;
    else if (b) (void)kn_synchronize(o.device);
    else if (o.deleter) o.deleter(o.context);
    return x;
}

kn_array *kn_copy(kn_scope *scope, kn_array *x) {
    BEGIN_CALL(scope, "copy");
    node *n = call_operand(c, x);
    if (!n || !n->device) return call_result(c, n);
    kn_device *device = n->device;
    device_lock(device);
    if (shows_shared_memory(n)) n = call_hold(c, evaluate_copy(n));
    device_unlock(device);
    return call_result(c, n);
}

static kn_device *destination(const application *a) { return *(kn_device *const *)a->attributes; }

static void build_move(call *c, const application *a, node **results) {
    *results = call_hold(c, transfer(a->operands[0], destination(a)));
}

static void sketch_move(call *c, const application *a, node **results) {
    *results = call_hold(c, node_blank(destination(a), a->operands[0]->dtype, &a->operands[0]->shape));
}

static void move_back(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                      node **of_operands) {
    (void)is_wanted;
    *of_operands = moved(c, *cotangents, a->operands[0]->device);
}

node *moved(call *c, node *x, kn_device *device) {
    static const operation move = {"to_device",       build_move, sketch_move,
                                   forward_of_linear, move_back,  .batch = batch_as_stack};
    if (!x || c->status != KN_OK) return NULL;
    return x->device == device ? x : performed(c, &move, &device, sizeof(kn_device *), 1, &x);
}

node *fallen_back(call *c, node *x) {
    kn_device *cpu = NULL;
    if (!x || c->status != KN_OK) return NULL;
    if (device_is_cpu(x->device)) return x;
    if (!call_check(c, kn_device_open("cpu", &cpu))) return NULL;
    x->device->host_fallbacks++;
    return moved(c, x, cpu);
}

kn_array *kn_to_device(kn_scope *scope, kn_array *x, kn_device *device) {
    BEGIN_CALL(scope, "to_device");
    node *n = call_operand(c, x);
    n = call_device(c, &device) ? placed(c, n, device) : NULL;
    return call_result(c, moved(c, n, device));
}
