/* Sending commands to a worker, and telling each thread what became of them. */
#ifndef KILN_BACKENDS_ISOLATED_FORWARD_H
#define KILN_BACKENDS_ISOLATED_FORWARD_H

#include "backends/isolated/supervisor.h"

typedef struct request {
    command command;
    bytes attached[2];
    void *download; /* where COMMAND_DOWNLOAD's bytes go */
    void *handle;   /* from the reply */
    bytes binary;   /* from the reply, malloc'd, if there is one and room for it */
} request;

/* Returns at once unless the command is awaited, or the worker is far behind. */
kn_status forward(backend_device *device, worker *w, request *r);
/* The same for a command that frees something, which is not needed once its worker is gone. It records no
 * message. */
void forward_disposal(backend_device *device, uint64_t generation, command c);

/* A ticket that is finished when all work sent so far has ended. Unless `is_fresh`, it may be an earlier one.
 */
uint64_t forward_ticket(worker *w, bool is_fresh);
kn_status forward_await(backend_device *device, worker *w, uint64_t ticket, double seconds);

/* Fails, once, if the calling thread relies on a worker before this one. */
kn_status forward_report_loss(backend_device *device, const worker *w, reliance what);
/* Fails for memory of an older generation, which tells the calling thread of any such loss too. */
kn_status forward_refuse_stale(backend_device *device);

#endif
