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

/* Queues the tasks of a program that is loaded, and counts those that it has queued. One that will run often
 * gains from having its launches batched, but after a failure it is then unknown which of them were made. */
enum { TASKS_UNKNOWN = -1 };
kn_status program_run(kn_device *device, program *p, buffer *const *slots, const int64_t *parameters,
                      bool is_batched, int *tasks_run);

/* Gives whether this run of a cached program is to be batched. */
bool count_run(program *p);
/* Frees what a program has made on the device. */
void program_unload(kn_device *device, program *p);

#endif
