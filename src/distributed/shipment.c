/* The second half of every collective: once the ranks have agreed, elements move on their queues. That is no
 * node of the graph, since each rank must send exactly once, in order, and must not fail after it agrees. */
#include "base/util.h"
#include "distributed/communicator.h"
#include "runtime/kernel.h"

/* Up to here, handing a message to another thread takes longer than sending it. */
enum { BRIEF_BYTES = 64 << 10 };

node *nothing(meeting *m) {
    return allocated(m->c, m->own.by_nccl ? m->group->device : m->group->cpu, m->own.dtype, &(shape){1, {0}});
}

/* A message's buffers, and all of its words that do not depend on its kind. */
typedef struct shipment {
    node *input, *output;
    buffer *cell;
    message message;
} shipment;

/* It waits for x only if a check on its values is still open. */
static bool agree_to_ship(meeting *m, node *x, const shape *result, shipment *s) {
    call *c = m->c;
    fault_set *open_checks = NULL;
    if (x && (s->input = stored_densely(c, x))) {
        device_lock(x->device);
        open_checks = fault_set_retain(s->input->buffer->faults);
        device_unlock(x->device);
    }
    call_check(c, fault_set_check(open_checks));
    fault_set_release(open_checks);
    if (x && (s->output = allocated(c, x->device, x->dtype, result)) && !m->own.by_nccl)
        call_check(c, fault_set_new(x->device, &s->output->buffer->faults, &s->cell, &s->message.fault_tag));
    s->message.fault_position =
        fault_position_for(KN_ERROR_DEVICE, "MPI failed while it moved the elements of a collective");
    s->message.comm = m->own.by_nccl ? m->group->nccl : m->group->payload;
    s->message.dtype = dtype_part(m->own.dtype);
    if (!agree(m) || !s->input || !s->output) return false;
    s->message.input_bytes = node_bytes(s->input), s->message.output_bytes = node_bytes(s->output);
    return true;
}

/* A brief launch on an idle CPU runs on the calling thread, and no other can launch while this has the lock.
 */
static void ship(meeting *m, const shipment *s) {
    kn_device *device = s->output->device;
    int64_t words[sizeof(message) / sizeof(int64_t)];
    memcpy(words, &s->message, sizeof words);
    const bool stays_here = !m->own.by_nccl && !m->group->is_threaded;
    const launch l = {.routine = m->own.by_nccl ? &nccl_routine : &mpi_routine,
                      .blocks = 1,
                      .brief = stays_here || s->message.input_bytes + s->message.output_bytes <= BRIEF_BYTES,
                      .buffer_count = s->cell ? 3 : 2,
                      .word_count = LENGTH(words),
                      .words = words};
    device_lock(device);
    if (stays_here) (void)device_finish(device); /* which cannot fail on the CPU */
    call_check(m->c, kernel_launch(device, l, (buffer *[]){s->input->buffer, s->output->buffer, s->cell}, 6));
    device_unlock(device);
}

node *carried(meeting *m, message_kind kind, node *x, const shape *result, int root) {
    shipment s = {.message = {.kind = kind, .root = root}};
    if (!agree_to_ship(m, x, result, &s)) return NULL;
    if (s.input->size || s.output->size) ship(m, &s);
    return s.output;
}

static int64_t rows_before(const int64_t *rows, int end) {
    uint64_t total = 0;
    for (int r = 0; r < end; r++) total += (uint64_t)rows[r];
    return (int64_t)total;
}

/* In step k, a rank sends to the one k above it and receives from the one k below, so all pairs meet. */
node *exchanged(meeting *m, node *x, bool always_first) {
    const kn_communicator *group = m->group;
    const int64_t *out = group->rows_out, *in = group->rows_in;
    const int size = group->size, rank = group->rank;
    shape result = x ? x->shape : (shape){0};
    result.extents[0] = rows_before(in, size);
    shipment s = {.message.kind = MESSAGE_SWAPS};
    if (!agree_to_ship(m, x, &result, &s)) return NULL;
    if (!s.input->size && !s.output->size) return s.output;

    const int64_t row = shape_span(&result, 1, result.ndim) * dtype_bytes(m->own.dtype);
    int64_t sent_at = rows_before(out, rank), received_at = rows_before(in, rank + 1);
    for (int k = 0; k < size; k++) {
        const int to = (rank + k) % size, from = (rank - k + size) % size;
        if (to == 0 || always_first) sent_at = 0;
        received_at = (from == size - 1 ? result.extents[0] : received_at) - in[from];
        if (out[to] || in[from]) {
            s.message.swaps[s.message.swap_count].out = (parcel){to, sent_at * row, out[to] * row};
            s.message.swaps[s.message.swap_count++].in = (parcel){from, received_at * row, in[from] * row};
        }
        sent_at += out[to];
        if (s.message.swap_count && ((k + 1) % MOST_SWAPS == 0 || k + 1 == size))
            ship(m, &s), s.message.swap_count = 0;
    }
    return s.output;
}
