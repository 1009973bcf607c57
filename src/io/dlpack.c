/* Sharing memory and streams: DLPack in both directions, and raw pointers. */
#include "base/util.h"
#include "exec/evaluate.h"
#include "exec/write.h"
#include "graph/layout.h"
#include "ops/assign.h"
#include "runtime/device.h"

#include <kiln/create.h>
#include <kiln/dlpack.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEGACY_STREAM = 1 }; /* CUDA's other name for the default stream */

/* A tensor that Kiln has lent. It holds the buffer but not the node, so a write need not copy on its account.
 */
typedef struct loan {
    kn_dl_managed_tensor managed;
    buffer *buffer;
    bool is_shared, is_on_default_stream;
    shape shape;
    layout layout;
} loan;

void *kn_device_stream(kn_device *device) {
    return device_resolve(&device) == KN_OK ? device->backend->native_queue(queue_state(device)) : NULL;
}

static kn_status order_streams(const char *name, kn_device *device, void *stream, bool kiln_first) {
    TRY(device_resolve(&device));
    TRY(device_check_raw_access(device));
    if (!device->backend->order_queues)
        return FAIL(KN_ERROR_VALUE, "%s: %s has no CUDA streams", name, device->name);
    void *own = kn_device_stream(device);
    return own == stream ? KN_OK
                         : device->backend->order_queues(device->state, kiln_first ? own : stream,
                                                         kiln_first ? stream : own);
}

kn_status kn_stream_wait_for_kiln(kn_device *device, void *stream) {
    return order_streams("stream_wait_for_kiln", device, stream, true);
}

kn_status kn_wait_for_stream(kn_device *device, void *stream) {
    return order_streams("wait_for_stream", device, stream, false);
}

kn_status kn_device_to_dlpack(kn_device *device, int32_t *type, int32_t *id) {
    if (!type || !id) return FAIL(KN_ERROR_VALUE, "device_to_dlpack: an argument is NULL");
    TRY(device_resolve(&device));
    TRY(device_check_raw_access(device));
    *type = device_is_host(device) ? KN_DL_CPU : device->backend == &cuda_backend ? KN_DL_CUDA : KN_DL_OPENCL;
    *id = device->number;
    return KN_OK;
}

static uint8_t type_code(kn_dtype dtype) {
    if (dtype_is_exact(dtype))
        return dtype == KN_BOOL ? KN_DL_BOOL : dtype_is_signed(dtype) ? KN_DL_INT : KN_DL_UINT;
    if (dtype_is_float8(dtype)) return dtype == KN_FLOAT8_E5M2 ? KN_DL_FLOAT8_E5M2 : KN_DL_FLOAT8_E4M3FN;
    return dtype_is_complex(dtype) ? KN_DL_COMPLEX : dtype == KN_BFLOAT16 ? KN_DL_BFLOAT : KN_DL_FLOAT;
}

/* Whoever takes the memory will not see a failed check, so it is waited for here. */
static void hand_over(call *c, kn_device *device, fault_set *faults, bool waits) {
    if (c->status == KN_OK && waits) call_check(c, device_finish(device));
    if (c->status == KN_OK) call_check(c, fault_set_check(faults));
    fault_set_release(faults);
}

static bool can_lend(call *c, kn_array *x) {
    return call_in_memory(c, x) && call_check(c, device_check_raw_access(x->device));
}

kn_status kn_data_pointer(kn_array *x, void **data) {
    BEGIN_CALL(NULL, "data_pointer");
    if (!data) call_record_failure(c, KN_ERROR_VALUE, "the result pointer is NULL");
    if (!can_lend(c, x) || !data) return call_end(c);
    device_lock(x->device);
    const bool stays = x->writes == WRITE_REFUSED || writes_through(x);
    const node *n = stays ? x->node : with_own_memory(c, x, NULL);
    const bool is_handle = x->device->backend == &opencl_backend;
    if (n && (!layout_is_dense(&n->layout, &n->shape) || (is_handle && n->layout.offset)))
        n = REFUSE(c, KN_ERROR_VALUE, "the array wraps memory that is not row-major; copy it, or use DLPack");
    if (n) *data = (char *)n->buffer->memory.data + n->layout.offset * dtype_bytes(n->dtype);
    if (n) call_check(c, queue_order(x->device, &n->buffer->use, true));
    fault_set *faults = n ? fault_set_retain(n->buffer->faults) : NULL;
    device_unlock(x->device);
    hand_over(c, x->device, faults, device_is_host(x->device));
    return call_end(c);
}

static void end_loan(kn_dl_managed_tensor *managed) {
    loan *lent = managed->context;
    kn_device *device = lent->buffer->device;
    /* The consumer may have work queued still. Any other stream might be gone by now. */
    if (lent->is_on_default_stream) (void)kn_wait_for_stream(device, NULL);
    (void)queue_order(device, &lent->buffer->use, true);
    if (lent->is_shared) lent->buffer->shares--;
    buffer_release(lent->buffer);
    free(lent);
    memory_run_deleters(device);
}

/* Finds the memory to lend, and marks it. Needs the lock. */
static void begin_loan(call *c, kn_array *x, bool read_only, loan *lent) {
    buffer *b = node_locate(x->node, &lent->layout);
    if (!b || (!b->shares && !read_only)) {
        const node *n =
            read_only ? call_check(c, evaluate(&x->node, 1)) ? x->node : NULL : with_own_memory(c, x, NULL);
        if (!n) return;
        b = node_locate(n, &lent->layout);
        if (!read_only) x->writes = WRITE_THROUGH;
    }
    call_check(c, queue_order(x->device, &b->use, !read_only));
    lent->buffer = buffer_retain(b);
    lent->is_shared = !read_only;
    if (lent->is_shared) b->shares++;
    if (lent->is_shared) x->node->taints |= READS_SHARED_MEMORY;
    bool repeats_elements = false;
    for (int d = 0; d < x->shape.ndim; d++)
        repeats_elements |= x->shape.extents[d] > 1 && !lent->layout.strides[d];
    lent->managed.flags = read_only || b->is_read_only || repeats_elements ? KN_DL_READ_ONLY : 0;
}

static void describe_loan(const kn_array *x, loan *lent) {
    lent->shape = x->shape;
    lent->managed.major_version = 1;
    lent->managed.minor_version = 1; /* which has the 8-bit floats */
    lent->managed.context = lent;
    lent->managed.deleter = end_loan;
    kn_dl_tensor *t = &lent->managed.tensor;
    *t = (kn_dl_tensor){.data = lent->buffer->memory.data,
                        .ndim = x->shape.ndim,
                        .type_code = type_code(x->dtype),
                        .type_bits = (uint8_t)(8 * dtype_bytes(x->dtype)),
                        .type_lanes = 1,
                        .shape = lent->shape.extents,
                        .strides = lent->layout.strides};
    (void)kn_device_to_dlpack(x->device, &t->device_type, &t->device_id);
    /* Many consumers ignore byte_offset, so it is used only where the data is a handle. */
    const int64_t offset = lent->layout.offset * dtype_bytes(x->dtype);
    if (!shape_size(&x->shape)) t->data = NULL;
    else if (t->device_type == KN_DL_OPENCL) t->byte_offset = (uint64_t)offset;
    else if (offset) t->data = (char *)t->data + offset;
}

kn_status kn_to_dlpack(kn_array *x, const kn_dlpack_options *options,
                       struct DLManagedTensorVersioned **tensor) {
    BEGIN_CALL(NULL, "to_dlpack");
    kn_dlpack_options o;
    loan *lent = calloc(1, sizeof *lent);
    if (!lent) call_record_failure(c, KN_ERROR_MEMORY, "out of host memory");
    if (tensor) *tensor = NULL;
    else call_record_failure(c, KN_ERROR_VALUE, "the result pointer is NULL");
    if (!lent || !tensor || !can_lend(c, x) || !call_options(c, options, &o, sizeof o)) {
        free(lent);
        return call_end(c);
    }
    device_lock(x->device);
    begin_loan(c, x, o.read_only, lent);
    fault_set *faults = lent->buffer ? fault_set_retain(lent->buffer->faults) : NULL;
    device_unlock(x->device);
    const bool has_streams = x->device->backend->order_queues != NULL;
    hand_over(c, x->device, faults, !has_streams);
    if (c->status == KN_OK && has_streams && !o.skip_ordering)
        call_check(c, kn_stream_wait_for_kiln(x->device, o.stream));
    lent->is_on_default_stream = has_streams && !o.skip_ordering && (uintptr_t)o.stream <= LEGACY_STREAM;
    if (lent->buffer) describe_loan(x, lent);
    if (c->status == KN_OK) *tensor = (struct DLManagedTensorVersioned *)lent;
    else if (lent->buffer) end_loan(&lent->managed);
    else free(lent);
    return call_end(c);
}

static void delete_tensor(void *context) {
    kn_dl_managed_tensor *managed = context;
    if (managed->deleter) managed->deleter(managed);
}

static kn_status find_device(const kn_dl_tensor *t, kn_device **device) {
    char name[32];
    switch (t->device_type) {
    case KN_DL_CPU:
    case KN_DL_CUDA_HOST: return kn_device_open("cpu", device);
    case KN_DL_CUDA:
    case KN_DL_CUDA_MANAGED: snprintf(name, sizeof name, "cuda:%d", t->device_id); break;
    case KN_DL_OPENCL: snprintf(name, sizeof name, "opencl:%d", t->device_id); break;
    default: return FAIL(KN_ERROR_UNAVAILABLE, "Kiln has no device of DLPack's type %d", t->device_type);
    }
    return kn_device_open(name, device);
}

static kn_status find_dtype(const kn_dl_tensor *t, kn_dtype *dtype) {
    for (*dtype = KN_BOOL; dtype_is_valid(*dtype); ++*dtype)
        if (t->type_lanes == 1 && type_code(*dtype) == t->type_code &&
            8 * dtype_bytes(*dtype) == t->type_bits)
            return KN_OK;
    return FAIL(KN_ERROR_TYPE, "Kiln has no type with DLPack's code %d, %d bits and %d lanes", t->type_code,
                t->type_bits, t->type_lanes);
}

static kn_status read_tensor(kn_dl_managed_tensor *managed, kn_dtype *dtype, void **data,
                             kn_wrap_options *o) {
    if (managed->major_version != 1)
        return FAIL(KN_ERROR_VALUE, "DLPack version %u is not 1", managed->major_version);
    const kn_dl_tensor *t = &managed->tensor;
    *o = (kn_wrap_options){.size = sizeof *o,
                           .strides = t->strides,
                           .read_only = managed->flags & KN_DL_READ_ONLY,
                           .deleter = delete_tensor,
                           .context = managed};
    TRY(find_dtype(t, dtype));
    TRY(find_device(t, &o->device));
    *data = t->data;
    if (t->device_type != KN_DL_OPENCL) {
        if (t->data) *data = (char *)t->data + t->byte_offset;
        return KN_OK;
    }
    o->offset = (int64_t)(t->byte_offset / (uint64_t)dtype_bytes(*dtype));
    if (t->byte_offset % (uint64_t)dtype_bytes(*dtype))
        return FAIL(KN_ERROR_VALUE, "the byte offset splits an element");
    return KN_OK;
}

kn_array *kn_from_dlpack(kn_scope *scope, struct DLManagedTensorVersioned *tensor) {
    BEGIN_CALL(scope, "from_dlpack");
    kn_dl_managed_tensor *managed = (kn_dl_managed_tensor *)tensor;
    if (!managed) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "the tensor is NULL"));
    kn_dtype dtype = KN_DEFAULT_DTYPE;
    void *data = NULL;
    kn_wrap_options o;
    if (call_check(c, read_tensor(managed, &dtype, &data, &o)))
        return kn_wrap(scope, dtype, managed->tensor.ndim, managed->tensor.shape, data, &o);
    kn_array *failed = call_result(c, NULL);
    delete_tensor(managed);
    return failed;
}
