/* The two halves of every collective: the ranks agree, on their calling threads, and then elements move, on
 * their queues. Whatever can fail on one rank alone comes before the agreement, so none is left waiting. */
#include "base/util.h"
#include "distributed/communicator.h"
#include "ops/direct.h"
#include "runtime/kernel.h"

#include <kiln/eval.h>
#include <stdio.h>

/* Up to here, handing a message to another thread takes longer than sending it. */
enum { BRIEF_BYTES = 64 << 10 };

bool meeting_begin(meeting *m, call *c, kn_communicator *group) {
    *m = (meeting){.c = c, .group = group, .peer = EVERY_RANK, .home = kn_communicator_device(group)};
    if (!group) return REFUSE(c, KN_ERROR_VALUE, "the communicator is NULL");
    if (!call_check(c, mpi_check_running())) return false;
    snprintf(m->own.request, sizeof m->own.request, "%s", c->name);
    call_check(c, tape_allows("communicate with other ranks"));
    return true;
}

bool is_a_rank(meeting *m, int rank) {
    if (rank >= 0 && rank < m->group->size) return true;
    return REFUSE(m->c, KN_ERROR_VALUE, "there is no rank %d; the last is %d", rank, m->group->size - 1);
}

/* Starts whatever is left to compute of x. */
static kn_future *future_for(call *c, node *x) {
    if (!x) return NULL;
    device_lock(x->device);
    const node *stored = in_memory(c, x);
    kn_future *future = stored ? future_of_queue(x->device, stored->buffer->faults) : NULL;
    device_unlock(x->device);
    return future;
}

kn_array *meeting_end(meeting *m, node *arrived, node *own, kn_future **done) {
    call *c = m->c;
    kn_future *future = done ? future_for(c, arrived) : NULL;
    kn_array *result = call_result(c, own ? own : moved(c, arrived, m->home));
    if (result->status != KN_OK) kn_future_release(future), future = NULL;
    if (done) *done = future ? future : future_ended(result->status);
    return result;
}

void put_forward(meeting *m, const node *x) {
    if (!x) return;
    m->home = x->device;
    m->own.dtype = x->dtype, m->own.shape = x->shape;
    m->own.by_nccl = m->group->nccl && x->device == m->group->device;
}

node *bring(meeting *m, node *x) {
    put_forward(m, x = placed(m->c, x, m->group->device));
    if (!x || m->own.by_nccl) return x;
    x->device->host_fallbacks += x->device != m->group->cpu;
    return moved(m->c, x, m->group->cpu); /* not a worker's CPU, since MPI is in this process */
}

static int swap_with_peer(const meeting *m, const void *own, void *other, int size) {
    return mpi.MPI_Sendrecv(own, size, mpi.MPI_BYTE, m->peer, 0, other, size, mpi.MPI_BYTE, m->peer, 0,
                            m->group->control, &(mpi_status){{0}});
}

static void spread_failure(const meeting *m, int rank) {
    char own[ERROR_MESSAGE_BYTES] = "", reason[ERROR_MESSAGE_BYTES] = "";
    snprintf(m->peer == EVERY_RANK ? reason : own, sizeof own, "%s", kn_last_error());
    if (m->peer != EVERY_RANK) swap_with_peer(m, own, reason, sizeof own);
    else mpi.MPI_Bcast(reason, sizeof reason, mpi.MPI_BYTE, rank, m->group->control);
    call_record_failure(m->c, m->group->terms[rank].status, "rank %d has failed: %s", rank, reason);
}

static void compare(const meeting *m, int one, int other) {
    const terms *a = &m->group->terms[one], *b = &m->group->terms[other];
    shape like_a = b->shape;
    if (m->rows_may_differ) like_a.extents[0] = a->shape.extents[0];
    if (strcmp(a->request, b->request) != 0)
        call_record_failure(m->c, KN_ERROR_VALUE,
                            "the ranks disagree: rank %d asks for %s, and rank %d for %s", one, a->request,
                            other, b->request);
    if (!a->dtype || !b->dtype) return;
    if (a->dtype != b->dtype || !shape_equal(&a->shape, &like_a))
        call_record_failure(m->c, a->dtype != b->dtype ? KN_ERROR_TYPE : KN_ERROR_VALUE,
                            "the ranks disagree: rank %d has %s of shape %s, and rank %d has %s of shape %s",
                            one, kn_dtype_name(a->dtype), SHAPE_TEXT(&a->shape), other,
                            kn_dtype_name(b->dtype), SHAPE_TEXT(&b->shape));
    if (a->by_nccl != b->by_nccl)
        call_record_failure(m->c, KN_ERROR_VALUE,
                            "the ranks disagree: rank %d has its array on its GPU, and rank %d does not",
                            a->by_nccl ? one : other, a->by_nccl ? other : one);
}

/* Every rank judges the same list, and so comes to the same verdict. */
bool agree(meeting *m) {
    if (m->is_called_off) return false;
    m->is_called_off = true;
    const kn_communicator *group = m->group;
    terms *all = group->terms;
    const bool is_pair = m->peer != EVERY_RANK;
    const int first = is_pair ? (int)min_i64(group->rank, m->peer) : 0;
    const int last = is_pair ? (int)max_i64(group->rank, m->peer) : group->size - 1;
    const int step = is_pair ? last - first : 1;
    m->own.status = m->c->status, all[group->rank] = m->own;
    const int result = is_pair ? swap_with_peer(m, &m->own, &all[m->peer], sizeof *all)
                               : mpi.MPI_Allgather(&m->own, sizeof *all, mpi.MPI_BYTE, all, sizeof *all,
                                                   mpi.MPI_BYTE, group->control);
    if (result) return call_check(m->c, mpi_check(result));

    int model = first;
    for (int r = first; r <= last; r += step) {
        if (all[r].status != KN_OK) return spread_failure(m, r), false;
        if (!all[model].dtype) model = r;
    }
    for (int r = first; r <= last; r += step) compare(m, model, r);
    if (!m->own.dtype) m->own = all[model];
    m->is_called_off = m->c->status != KN_OK;
    return !m->is_called_off;
}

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
    if (x) {
        device_lock(x->device);
        if ((s->input = dense(c, x))) open_checks = fault_set_retain(s->input->buffer->faults);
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
