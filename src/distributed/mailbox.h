/* Sends that never wait. The sender keeps a copy of each until MPI has delivered it, as MPI_Bsend would. */
#ifndef KILN_DISTRIBUTED_MAILBOX_H
#define KILN_DISTRIBUTED_MAILBOX_H

#include "backends/backend.h"
#include "base/shape.h"
#include "vendor/mpi_api.h"

/* What comes before a letter's contents, which are an array's elements or else the words of a failure. */
typedef struct label {
    kn_status status;
    kn_dtype dtype;
    shape shape;
    int64_t size;
} label;

typedef struct mailbox mailbox;

/* Takes over a communicator that nothing else uses, if it succeeds. */
kn_status mailbox_open(mpi_comm comm, mailbox **box);
/* Undoes that, and leaves the communicator to the caller. NULL is allowed. */
void mailbox_abandon(mailbox *box);
/* It does not wait for other ranks: what is still under way ends later, and at the latest in MPI_Finalize.
 * NULL is allowed. */
void mailbox_close(mailbox *box);

/* Takes over the malloc'd contents, even if it fails. */
kn_status mailbox_post(mailbox *box, int to, label l, void *contents);
/* Frees the letters that have been delivered. */
void mailbox_tidy(mailbox *box);

/* Waits for that rank's oldest letter, which stays until it is taken. It fails if none can ever come. */
kn_status mailbox_await(mailbox *box, int from, label *l);
kn_status mailbox_take(mailbox *box, int from, void *contents);

#endif
