/* Sends and receives. Each side knocks, and the two meet once both have. A rank that is waiting takes in
 * other ranks' sends meanwhile, and keeps them for its receives, so all of a ring can send first. A sender
 * does so only for higher ranks: then no circle of ranks can be waiting to meet. */
#include "distributed/communicator.h"

#include <kiln/eval.h>
#include <stdio.h>
#include <stdlib.h>

enum { KNOCK_TAG = 1 }; /* meetings have 0 */

struct letter {
    letter *next;
    int from;
    kn_array *contents; /* which may have failed */
};

static void keep(kn_communicator *group, letter *l) {
    letter **last = &group->letters;
    while (*last) last = &(*last)->next;
    *last = l;
}

/* The oldest array that is kept from this rank, or NULL. */
static kn_array *take_kept(kn_communicator *group, int from) {
    letter **place = &group->letters;
    while (*place && (*place)->from != from) place = &(*place)->next;
    letter *found = *place;
    if (!found) return NULL;
    kn_array *contents = found->contents;
    *place = found->next;
    free(found);
    return contents;
}

void discard_letters(kn_communicator *group) {
    while (group->letters) kn_release(take_kept(group, group->letters->from));
}

static kn_status knock(kn_communicator *group, int rank, role own) {
    mpi_request request = 0;
    TRY(mpi_check(mpi.MPI_Isend(&group->knocks[own], sizeof *group->knocks, mpi.MPI_BYTE, rank, KNOCK_TAG,
                                group->control, &request)));
    return mpi_check(mpi.MPI_Request_free(&request));
}

/* Whether that rank has knocked in this role. It then no longer has. */
static bool answers(kn_communicator *group, int rank, role its) {
    const bool has_knocked = group->has_knocked[rank][its];
    group->has_knocked[rank][its] = false;
    return has_knocked;
}

/* The sender's x goes to the receiver, whose x is NULL. */
static node *passed(meeting *m, kn_array *x, int peer, role own) {
    call *c = m->c;
    const kn_communicator *group = m->group;
    m->peer = peer;
    snprintf(m->own.request, sizeof m->own.request, "a send from rank %d",
             own == SENDER ? group->rank : peer);
    node *sent = own == SENDER ? flattened(c, bring(m, call_operand(c, x))) : NULL;
    if (!agree(m)) return NULL;
    for (int r = 0; r < group->size; r++) group->rows_out[r] = group->rows_in[r] = 0;
    (own == SENDER ? group->rows_out : group->rows_in)[peer] = shape_size(&m->own.shape);
    return own == SENDER ? exchanged(m, sent, true)
                         : reshaped(c, exchanged(m, nothing(m), true), &m->own.shape);
}

/* Without the memory, the sender just goes on waiting for its receive. */
static void receive_early(kn_communicator *group, int from) {
    letter *l = malloc(sizeof *l);
    if (!l) return;
    BEGIN_CALL(NULL, "receive");
    meeting m;
    const bool meets =
        meeting_begin(&m, c, group) && answers(group, from, SENDER) && knock(group, from, RECEIVER) == KN_OK;
    node *arrived = meets ? passed(&m, NULL, from, RECEIVER) : REFUSE(c, KN_ERROR_DEVICE, "MPI failed");
    *l = (letter){.from = from, .contents = meeting_end(&m, arrived, NULL, NULL)};
    keep(group, l);
}

/* Two ranks that receive from each other meet too, and so find that they disagree. */
static kn_status await_peer(kn_communicator *group, int peer, role own) {
    TRY(knock(group, peer, own));
    while (!(own == RECEIVER && answers(group, peer, SENDER)) && !answers(group, peer, RECEIVER)) {
        for (int r = own == SENDER ? group->rank + 1 : 0; r < group->size; r++)
            if (group->has_knocked[r][SENDER]) receive_early(group, r);
        caller heard = {0};
        TRY(mpi_check(mpi.MPI_Recv(&heard, sizeof heard, mpi.MPI_BYTE, (int)mpi.MPI_ANY_SOURCE, KNOCK_TAG,
                                   group->control, &(mpi_status){{0}})));
        group->has_knocked[heard.rank][heard.role] = true;
    }
    return KN_OK;
}

static node *passed_in_turn(meeting *m, kn_array *x, int peer, role own) {
    const kn_status status = await_peer(m->group, peer, own);
    call_check(m->c, status);
    return status == KN_OK ? passed(m, x, peer, own) : NULL;
}

static node *sent_to_itself(call *c, kn_communicator *group, kn_array *x) {
    letter *l = malloc(sizeof *l);
    if (!l) return REFUSE(c, KN_ERROR_MEMORY, "out of host memory");
    node *copy = evaluated(c, detached(c, placed(c, call_operand(c, x), group->device)));
    *l = (letter){.from = group->rank, .contents = call_extra_result(c, copy)};
    keep(group, l);
    return copy;
}

kn_future *kn_send(kn_communicator *group, kn_array *x, int to) {
    BEGIN_CALL(NULL, "send");
    meeting m;
    node *sent = NULL;
    if (meeting_begin(&m, c, group) && is_a_rank(&m, to))
        sent = to == group->rank ? sent_to_itself(c, group, x) : passed_in_turn(&m, x, to, SENDER);
    kn_future *done = NULL;
    kn_release(meeting_end(&m, sent, sent, &done));
    return done;
}

static node *received(meeting *m, int from) {
    kn_array *kept = take_kept(m->group, from);
    if (!kept && from != m->group->rank) return passed_in_turn(m, NULL, from, RECEIVER);
    if (!kept) return REFUSE(m->c, KN_ERROR_VALUE, "rank %d has sent nothing to itself", from);
    node *arrived = call_operand(m->c, kept);
    kn_release(kept);
    return arrived;
}

kn_array *kn_receive(kn_scope *scope, kn_communicator *group, int from, kn_future **done) {
    BEGIN_CALL(scope, "receive");
    meeting m;
    node *arrived = meeting_begin(&m, c, group) && is_a_rank(&m, from) ? received(&m, from) : NULL;
    return meeting_end(&m, arrived, NULL, done);
}
