/* The CPU's queue of launches, and the threads that work through it. There is one per process. */
#ifndef KILN_BACKENDS_CPU_QUEUE_H
#define KILN_BACKENDS_CPU_QUEUE_H

#include "backends/backend.h"

kn_status cpu_queue_open(int threads);
/* Waits for the queued work first. */
kn_status cpu_queue_resize(int threads);
int cpu_queue_threads(void);
kn_status cpu_queue_launch(const launch *l);
/* The same, with malloc'd memory that is the job's `owned`. */
kn_status cpu_queue_launch_owning(const launch *l, void *memory);
/* The first again, on at most so many threads. */
kn_status cpu_queue_launch_among(const launch *l, int threads);
/* The same, and waits. On an idle queue, a single thread is the caller's. */
kn_status cpu_queue_run(const launch *l, int threads);

/* How many launches have been queued, and a wait until that many have ended. */
uint64_t cpu_queue_position(void);
kn_status cpu_queue_wait(uint64_t position, double seconds);
bool cpu_queue_is_idle(void);

backend_stamp *cpu_queue_stamp(backend_device *device);
bool cpu_queue_read_stamp(backend_device *device, backend_stamp *stamp, double *seconds);

#endif
