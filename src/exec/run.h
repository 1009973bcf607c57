/* Running a program. All of it needs the device's lock. */
#ifndef KILN_EXEC_RUN_H
#define KILN_EXEC_RUN_H

#include "passes/program.h"

/* load.c: builds the kernels that the device lacks, side by side. If it lets go of the lock for that, the
 * program may be gone, and `is_ready` is false. */
kn_status program_load(kn_device *device, program *p, bool may_unlock, bool *is_ready);

/* Fills `slots` with references to the inputs and to new memory. On failure it leaves none. */
kn_status program_open_slots(kn_device *device, const program *p, buffer *const *inputs, buffer **slots);
void program_close_slots(const program *p, buffer **slots);

/* Queues the tasks of a program that is loaded, and counts those that it has queued. */
kn_status program_run(kn_device *device, program *p, buffer *const *slots, const int64_t *parameters,
                      int *tasks_run);

/* batch.c: on a back end that has graphs, the runs of plain kernels in a program that has run before are
 * launched as one each, with only the changed arguments patched. */
/* How many tasks from this one on go as one; 0 if they are not worth it. */
int batch_length(kn_device *device, const program *p, task *first);
/* Their words have been bound. */
kn_status batch_launch(kn_device *device, task *first, int length, buffer *const *slots);
/* Frees what a program has made on the device. */
void program_unload(kn_device *device, program *p);

/* A kernel task's launch, but for its buffers' memory. */
launch launch_of(const task *t);

#endif
