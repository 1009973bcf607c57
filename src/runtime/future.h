/* Futures, and the thread that runs their callbacks. */
#ifndef KILN_RUNTIME_FUTURE_H
#define KILN_RUNTIME_FUTURE_H

#include "runtime/fault.h"

#include <pthread.h>

typedef struct callback_queue {
    pthread_mutex_t lock;
    pthread_cond_t filled;
    struct callback *first, *last;
    bool has_thread;
} callback_queue;

void callback_queue_init(callback_queue *queue);

/* A future for all that is queued on the device, which also reports `faults`. Neither returns NULL. */
kn_future *future_of_queue(kn_device *device, fault_set *faults);
/* A future that has ended, with the thread's latest message unless the status is KN_OK. */
kn_future *future_ended(kn_status status);

#endif
