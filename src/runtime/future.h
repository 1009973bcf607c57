/* Futures: the end of queued work, and how it went. */
#ifndef KILN_RUNTIME_FUTURE_H
#define KILN_RUNTIME_FUTURE_H

#include "runtime/fault.h"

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
/* As kn_future_ready, but it runs no deleter, and so none of the program's code. */
bool future_poll(kn_future *future);
/* NULL for one that was made as ended. */
kn_device *future_device(const kn_future *future);
void future_retain(kn_future *future);

#endif
