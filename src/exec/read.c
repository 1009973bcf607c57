/* Bringing values to the host, and moving them between devices. */
#include "exec/read.h"

#include "base/error.h"
#include "exec/evaluate.h"
#include "exec/unasked.h"
#include "function/substitute.h"
#include "graph/layout.h"
#include "primitives/primitives.h"

#include <string.h>

/* A smaller result is kept as well, since that costs next to nothing and it may be read again. A single
 * element is kept in its node. */
enum { DIRECT_FROM_BYTES = 4096 };

/* Row-major elements in device memory, safe to use once the lock has been let go. */
typedef struct run_of_bytes {
    buffer *buffer;
    size_t offset;
    fault_set *faults;
} run_of_bytes;

static run_of_bytes hold(buffer *b, const layout *where, kn_dtype dtype) {
    return (run_of_bytes){buffer_retain(b), (size_t)where->offset * (size_t)dtype_bytes(dtype),
                          fault_set_retain(b->faults)};
}

static void let_go(run_of_bytes *run, kn_device *device) {
    fault_set_release(run->faults);
    buffer_release(run->buffer);
    memory_run_deleters(device);
}

static node *evaluate_into_host(node *n, void *host) {
    buffer *b = buffer_wrap(n->device, (bytes){host, node_bytes(n)}, NULL, NULL);
    node *target = b ? node_stored(b, n->dtype, &n->shape, NULL) : NULL;
    buffer_release(b);
    if (target && evaluate_into(target, n, OP_where) == KN_OK) return target;
    node_release(target);
    return NULL;
}

/* A view stays a view: storing it would tie up memory for nothing. */
static kn_status find_bytes(node *n, void *host, run_of_bytes *run) {
    layout where;
    buffer *b = node_locate(n, &where);
    if (b && layout_is_dense(&where, &n->shape)) {
        *run = hold(b, &where, n->dtype);
        return KN_OK;
    }
    const bool is_kept = !node_is_view(n) && !b && n->size > 1;
    const bool is_direct = host && device_is_host(n->device) &&
                           (node_bytes(n) >= DIRECT_FROM_BYTES || !is_kept) &&
                           (uintptr_t)host % (size_t)dtype_bytes(dtype_part(n->dtype)) == 0;
    node *dense = NULL;
    if (is_direct) dense = evaluate_into_host(n, host);
    else if (!is_kept) dense = evaluate_copy(n);
    else if (evaluate(&n, 1) == KN_OK) dense = node_retain(n);
    if (!dense) return error_status();
    *run = hold(dense->buffer, &dense->layout, n->dtype);
    node_release(dense);
    return KN_OK;
}

static void keep_element(node *n, const void *host) {
    scalar element = {{0}};
    memcpy(&element, host, node_bytes(n));
    device_lock(n->device);
    if (!node_is_stored(n)) node_resolve(n, &constant_primitive), n->constant = element;
    device_unlock(n->device);
}

static kn_status read_traced(node *n, void *host) {
    BEGIN_CALL(NULL, "read");
    node *value = known_value(c, n);
    if (value) c->status = read_to_host(value, host);
    return call_end(c);
}

kn_status read_to_host(node *n, void *host) {
    if (n->size == 0) return KN_OK;
    if (n->taints & READS_ARGUMENT) return read_traced(n, host);
    kn_device *device = n->device;
    run_of_bytes run = {0};
    if (device) device_lock(device);
    const bool is_known = !device || (n->primitive == &constant_primitive && n->size == 1);
    const bool becomes_known = n->size == 1 && !node_is_stored(n) && !node_is_view(n);
    if (is_known) memcpy(host, &n->constant, node_bytes(n));
    kn_status status = is_known ? KN_OK : find_bytes(n, host, &run);
    if (device) device_unlock(device);
    if (!run.buffer) return status;

    if (device_is_host(device) && (char *)run.buffer->memory.data + run.offset == host)
        status = device_finish(device);
    else status = buffer_download(run.buffer, run.offset, host, node_bytes(n));
    if (status == KN_OK) status = fault_set_check(run.faults);
    if (status == KN_OK && becomes_known) keep_element(n, host);
    let_go(&run, device);
    return status;
}

static kn_status copy_directly(node *n, buffer *target) {
    run_of_bytes run = {0};
    device_lock(n->device);
    kn_status status = find_bytes(n, NULL, &run);
    device_unlock(n->device);
    if (!run.buffer) return status;
    status = device_finish(n->device);
    if (status == KN_OK) status = fault_set_check(run.faults);
    if (status == KN_OK) status = buffer_fill_from(target, run.buffer, run.offset, node_bytes(n));
    let_go(&run, n->device);
    return status;
}

static kn_status copy_between(node *n, node *copy) {
    const bool are_peers = n->device->backend == copy->device->backend && n->device->backend->copy_from_peer;
    if (device_is_host(n->device) || are_peers) return copy_directly(n, copy->buffer);
    if (device_is_host(copy->device)) {
        TRY(device_finish(copy->device)); /* queued work may still be using the block */
        return read_to_host(n, copy->buffer->memory.data);
    }
    kn_device *cpu = NULL;
    TRY(kn_device_open("cpu", &cpu));
    node *staged = transfer(n, cpu);
    if (!staged) return error_status();
    const kn_status status = copy_directly(staged, copy->buffer);
    node_release(staged);
    return status;
}

node *transfer(node *n, kn_device *device) {
    node *copy = allocate_or_make_room(device, n->dtype, &n->shape);
    if (copy && copy_between(n, copy) == KN_OK) return copy;
    node_release(copy);
    return NULL;
}
