/* Shields the process from what OpenCL drivers do as they start, after fork, and at exit. */
#ifndef KILN_BACKENDS_OPENCL_SHIELD_H
#define KILN_BACKENDS_OPENCL_SHIELD_H

#include "backends/backend.h"

/* The driver is out of bounds after fork, and once exit has begun to dismantle it. The first form records no
 * message, for freeing; the second fails with `refusal`. */
bool opencl_is_usable(void);
kn_status opencl_check_usable(kn_status refusal);

/* Around whatever may start a driver. The first loads OpenCL; the second puts the program's signal handlers
 * and environment back, and passes the status on. */
kn_status opencl_begin_start(void);
kn_status opencl_end_start(kn_status status);

/* For each new queue, between those two. */
void opencl_drain_at_exit(backend_device *queue);

/* Call before whatever may run the driver's compiler: a build or a launch. On PoCL and Mesa 22, the calling
 * thread will then wait for queued work when it ends or calls exit. */
void opencl_guard_exit(const backend_device *device);

#endif
