/* Several queues on a device, and copies that overlap with computing. docs/services.md shows a pipeline.
 *
 * Work on different queues may run at once. Kiln knows what each launch and copy reads and writes, and makes
 * a queue wait wherever it needs another's work, so results are those of a single queue. */
#ifndef KILN_QUEUE_H
#define KILN_QUEUE_H

#include <kiln/base.h>

typedef struct kn_queue kn_queue;

/* A device may have this many at a time, besides the one that it starts with. */
#define KN_MAX_QUEUES 13

/* On the CPU and on an isolated device, every queue stands for the device's only one. */
KN_API kn_status kn_queue_new(kn_device *device, kn_queue **queue);

/* A queue that is the caller's CUDA stream, of the device's primary context. It must outlive the queue. */
KN_API kn_status kn_queue_adopt(kn_device *device, void *stream, kn_queue **queue);

/* Sends what this thread starts on that device from now on to the queue; NULL goes back to the device's own.
 * An expression is started by whatever evaluates it. Returns the thread's previous choice. */
KN_API kn_queue *kn_queue_use(kn_queue *queue);

/* A future for what has been started on the queue so far, which the caller releases. Never NULL. */
KN_API kn_future *kn_queue_future(kn_queue *queue);

/* Waits for its work first. No other thread may still be using it. NULL is allowed. */
KN_API void kn_queue_free(kn_queue *queue);

/* Host memory that the device can copy to and from on its own: pinned on CUDA, and ordinary elsewhere. */
KN_API kn_status kn_host_allocate(kn_device *device, size_t size, void **data);

/* Returns it to a pool, which kn_trim_memory empties. No copy may still be using it. NULL is allowed. */
KN_API kn_status kn_host_free(kn_device *device, void *data);

/* As kn_from_host, but it does not wait, if the memory is from kn_host_allocate. The array can be used at
 * once. The memory must stay as it is until `done`, which the caller releases, has ended. Unless the thread
 * has chosen a queue, uploads have one of their own. */
KN_API kn_array *kn_from_host_async(kn_scope *scope, kn_device *device, kn_dtype dtype, int ndim,
                                    const int64_t *shape, const void *data, kn_future **done);

/* As kn_to_host, in the same way. The memory holds x's elements once the future has ended well. Never NULL.
 */
KN_API kn_future *kn_to_host_async(kn_array *x, void *data, size_t size);

#endif
