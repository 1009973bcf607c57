/* Runs of kernels as CUDA graphs.
 *
 * While a thread batches, its launches of kernels are collected. Each run of them, up to a library's routine,
 * a copy or the end, then goes out as one graph, which is kept for the next time, when only the arguments
 * that have changed are patched. All of it needs the device's lock. */
#ifndef KILN_RUNTIME_BATCH_H
#define KILN_RUNTIME_BATCH_H

#include "runtime/device.h"

/* Fewer kernels are launched as quickly one by one. */
enum { SHORTEST_GRAPH = 3 };

/* The graphs of one piece of work that is done again and again. NULL has none yet. */
typedef struct batch_cache batch_cache;
void batch_cache_free(kn_device *device, batch_cache *cache);

/* It does nothing where the back end has no graphs, or where a log or a trace is to tell of each kernel. */
kn_status batching_begin(kn_device *device, batch_cache **cache);
/* Launches what is left. */
kn_status batching_end(void);

/* For the rest of the runtime: takes a launch if this thread is batching; and sends off what has been taken.
 */
kn_status batching_offer(const launch *l, buffer *const *buffers, buffer_set written, bool *is_taken);
kn_status batching_flush(void);

#endif
