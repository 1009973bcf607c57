/* An open CUDA device, and the bracket that goes around every driver call on it. */
#ifndef KILN_BACKENDS_CUDA_DEVICE_H
#define KILN_BACKENDS_CUDA_DEVICE_H

#include "backends/backend.h"
#include "backends/cuda/driver.h"

#include <pthread.h>

/* Copies up to the first size pass through pinned memory, so the driver need neither stage them nor wait. */
enum { CUDA_SMALL_COPY_BYTES = 64 << 10, CUDA_UPLOAD_RING_BYTES = 1 << 20 };

/* An event whose time on the host's clock is known, and when the two clocks were last compared. */
typedef struct gpu_clock {
    cuda_event anchor;
    double anchor_time, set_at;
} gpu_clock;

struct backend_device {
    int number;
    int architecture; /* 90 for sm_90 */
    int max_block_threads;
    size_t max_shared_bytes;
    cuda_context context; /* the primary one, shared with other libraries */
    cuda_stream stream;
    bool is_adopted;           /* the stream is the caller's */
    _Atomic cuda_result fault; /* the sticky result that lost the device, or 0 */

    pthread_mutex_t upload_lock, download_lock;
    char *upload_ring, *download_area; /* pinned */
    size_t ring_used;

    /* Only the first queue has these. */
    cuda_stream side_stream; /* never has work that lasts */
    gpu_clock clock;
};

typedef struct cuda_visit {
    backend_device *device;
    bool pushed;
} cuda_visit;

/* Whether a GPU has been opened that is too old for CUDA 13's libraries, or whose driver is. */
extern atomic_bool cuda_needs_toolkit_12;

kn_status cuda_count(int *count);
kn_status cuda_open(int number, backend_device **device, device_facts *facts);

kn_status cuda_open_queue(backend_device *device, void *const *native, backend_device **sibling);
void cuda_close_queue(backend_device *sibling);

/* Makes the device's context current. If it succeeds, cuda_leave must follow. */
kn_status cuda_enter(backend_device *device, cuda_visit *visit);
/* Puts the caller's context back, and turns the result of the calls in between into a status. */
kn_status cuda_leave(cuda_visit visit, const char *action, cuda_result result);

/* The same for freeing, which must not overwrite the message of the failure that it cleans up after. False
 * where there is nothing left to free: on a lost device, after fork, and during exit. */
bool cuda_enter_quietly(backend_device *device, cuda_visit *visit);
void cuda_leave_quietly(cuda_visit visit);

#endif
