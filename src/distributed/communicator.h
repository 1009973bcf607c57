/* A communicator, and one collective call on it. */
#ifndef KILN_DISTRIBUTED_COMMUNICATOR_H
#define KILN_DISTRIBUTED_COMMUNICATOR_H

#include "distributed/mailbox.h"
#include "ops/build.h"
#include "vendor/message.h"
#include "vendor/mpi_api.h"
#include "vendor/nccl_api.h"

#include <kiln/distributed.h>

/* What a rank brings to a collective. */
typedef struct terms {
    char request[48]; /* such as "reduce by sum to rank 2" */
    kn_status status;
    kn_dtype dtype; /* 0 if it has no array */
    int by_nccl;
    shape shape;
} terms;

struct kn_communicator {
    int rank, size;
    kn_device *device, *cpu;
    /* The calling thread compares terms on one, while the queue may still be moving elements on the other. */
    mpi_comm control, payload;
    nccl_comm nccl;
    bool is_threaded;
    /* One of each for every rank, so that a rank with no memory left can still say so. */
    terms *terms;
    int64_t *rows_out, *rows_in;
    mailbox *mailbox;
};

enum { EVERY_RANK = -1 };

/* A rank that has failed must still go to the next agreement, where the others learn of it. So these take
 * NULL and a failed call like any builder, but must be called regardless. */
typedef struct meeting {
    call *c;
    kn_communicator *group;
    bool rows_may_differ, is_called_off;
    terms own;
    kn_device *home; /* of the result */
} meeting;

/* False if no other rank can be reached. */
bool meeting_begin(meeting *m, call *c, kn_communicator *group);
/* `arrived` is what the last message filled, or is computed from that. It is the result, unless `own` is. */
kn_array *meeting_end(meeting *m, node *arrived, node *own, kn_future **done);
bool is_a_rank(meeting *m, int rank);

/* x as it can leave this rank, which no derivative can. */
node *sendable(call *c, node *x);
/* Both make x this rank's array. The second gives it on the device that it will leave from. */
void put_forward(meeting *m, const node *x);
node *bring(meeting *m, node *x);
/* Compares terms, which are then in group->terms. A rank with no array takes on the others'. */
bool agree(meeting *m);
/* An array of the agreed type with no elements, for a rank that only receives. */
node *nothing(meeting *m);
/* Both agree, and then queue messages from x into a new array. */
node *carried(meeting *m, message_kind kind, node *x, const shape *result, int root);
/* Sends group->rows_out[r] rows to each rank r, and gets rows_in[r]. They are x's next, or always its first.
 */
node *exchanged(meeting *m, node *x, bool always_first);

#endif
