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
/* The same, but its event, which costs as much as a launch, is recorded only if the future is still held when
 * something asks about it or more work is queued. Needs the device's lock. */
kn_future *future_of_launch(kn_device *device, fault_set *faults);
void future_mark_latest(kn_device *device);
/* A future that has ended, with the thread's latest message unless the status is KN_OK. */
kn_future *future_ended(kn_status status);
/* Whether that is known, without asking the device. */
bool future_has_ended(const kn_future *future);

#endif
