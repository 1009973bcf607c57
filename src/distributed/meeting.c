/* The first half of every collective: the ranks agree, on their calling threads. Whatever can fail on one
 * rank alone comes before that, so none is left waiting. */
#include "base/util.h"
#include "distributed/communicator.h"
#include "function/substitute.h"
#include "graph/recorder.h"
#include "runtime/device.h"

#include <kiln/eval.h>
#include <stdio.h>

bool meeting_begin(meeting *m, call *c, kn_communicator *group) {
    *m = (meeting){.c = c, .group = group, .home = kn_communicator_device(group)};
    if (!group) return REFUSE(c, KN_ERROR_VALUE, "the communicator is NULL");
    if (!call_check(c, mpi_check_running())) return false;
    mailbox_tidy(group->mailbox);
    snprintf(m->own.request, sizeof m->own.request, "%s", c->name);
    call_check(c, recorder_allows("communicate with other ranks"));
    return true;
}

bool is_a_rank(meeting *m, int rank) {
    if (rank >= 0 && rank < m->group->size) return true;
    return REFUSE(m->c, KN_ERROR_VALUE, "there is no rank %d; the last is %d", rank, m->group->size - 1);
}

/* Starts whatever is left to compute of x. */
static kn_future *future_for(call *c, node *x) {
    if (!evaluated(c, x)) return NULL;
    device_lock(x->device);
    kn_future *future = future_of_queue(x->device, x->buffer->faults);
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

/* A rule would communicate whenever, and as often as, each rank came to need its value. */
node *sendable(call *c, node *x) { return value_to_give_away(c, x, "between ranks"); }

node *bring(meeting *m, node *x) {
    put_forward(m, x = placed(m->c, sendable(m->c, x), m->group->device));
    if (!x || m->own.by_nccl) return x;
    x->device->host_fallbacks += x->device != m->group->cpu;
    return moved(m->c, x, m->group->cpu); /* not a worker's CPU, since MPI is in this process */
}

static void spread_failure(const meeting *m, int rank) {
    char reason[ERROR_MESSAGE_BYTES] = "";
    snprintf(reason, sizeof reason, "%s", kn_last_error());
    mpi.MPI_Bcast(reason, sizeof reason, mpi.MPI_BYTE, rank, m->group->control);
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
    m->own.status = m->c->status, all[group->rank] = m->own;
    const int result =
        mpi.MPI_Allgather(&m->own, sizeof *all, mpi.MPI_BYTE, all, sizeof *all, mpi.MPI_BYTE, group->control);
    if (result) return call_check(m->c, mpi_check(result));

    int model = 0;
    for (int r = 0; r < group->size; r++) {
        if (all[r].status != KN_OK) return spread_failure(m, r), false;
        if (!all[model].dtype) model = r;
    }
    for (int r = 0; r < group->size; r++) compare(m, model, r);
    if (!m->own.dtype) m->own = all[model];
    m->is_called_off = m->c->status != KN_OK;
    return !m->is_called_off;
}
