/* An open OpenCL device, and whether the process may still use it. */
#ifndef KILN_BACKENDS_OPENCL_DEVICE_H
#define KILN_BACKENDS_OPENCL_DEVICE_H

#include "backends/opencl/loader.h"
#include "backends/opencl/shield.h"

#include <pthread.h>

struct backend_device {
    opencl_device id;
    opencl_context context;
    opencl_queue queue;
    char build_flags[60];
    bool is_pocl, is_mesa_22, keeps_binaries, counts_shared_twice;
    uint64_t max_buffer_bytes, max_shared_bytes;
    int max_block_threads;
    backend_device *next_open, *first_queue;
    _Atomic opencl_result fault; /* of the first queue: the result that lost the device, or 0 */

    /* The first queue's, as all share kernels, is held from setting a kernel's arguments until it is queued.
     */
    pthread_mutex_t launch_lock;
    unsigned launches;
    opencl_event checkpoint; /* behind the last full batch of launches, or NULL */
};

kn_status opencl_count(int *count);
kn_status opencl_open(int number, backend_device **device, device_facts *facts);

kn_status opencl_open_queue(backend_device *device, void *const *native, backend_device **sibling);

/* Waits for all of the queue's work. */
opencl_result opencl_finish(const backend_device *device);

/* Fails if the device is lost. */
kn_status opencl_enter(const backend_device *device);
/* OpenCL has no result that means a lost device, and need not repeat one. So it counts as lost, for good,
 * once waiting for its work fails. */
kn_status opencl_check_wait(const backend_device *device, opencl_result result);
/* Passes on the status of queueing some work, or else the loss that caused its failure. */
kn_status opencl_leave(const backend_device *device, kn_status status);

#endif
