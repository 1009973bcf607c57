/* An open device, and the state that the runtime keeps for it. */
#ifndef KILN_RUNTIME_DEVICE_H
#define KILN_RUNTIME_DEVICE_H

#include "backends/isolated/isolated.h"
#include "base/cache.h"
#include "base/thread.h"
#include "runtime/future.h"
#include "runtime/memory.h"
#include "runtime/notify.h"
#include "trace/trace.h"

#include <kiln/device.h>

enum { MOST_IMMEDIATE_ELEMENTS = 1024 };

/* See graph/holders.h. */
typedef struct handle_list {
    spin locked;
    kn_array *newest;
} handle_list;

struct kn_device {
    const backend *backend;
    backend_device *state;
    device_facts facts;
    char name[32];
    int number;
    bool logs;
    atomic_int immediate_elements; /* see exec/immediate.h; 0 except on the host */
    kn_device *next;

    /* Held to evaluate or change any node on this device, and to launch. It guards the fields below it. */
    pthread_mutex_t lock;
    cache kernels, programs, tables;
    uint64_t kernel_generation; /* goes up when kernels are dropped, which voids pointers to them */
    bool uses_host_memory; /* a launch under this hold of the lock reads or writes the caller's host memory */
    bool is_running_program;     /* whose kernels must not be dropped meanwhile */
    struct evaluator *evaluator; /* working memory, kept between evaluations */

    handle_list holders;
    _Atomic uint64_t latest_serial; /* of a node */
    memory_pool pool;
    queue_set queues;
    callback_queue callbacks;
    _Atomic(kn_future *) unmarked; /* see future_of_launch */
    _Atomic uint64_t launches, compiles, disk_cache_hits, plans_made, uploaded_bytes, downloaded_bytes;
    _Atomic uint64_t host_fallbacks;
};

/* Replaces NULL with the default device. */
kn_status device_resolve(kn_device **device);
/* The same for one of several processes on a machine, which take its GPUs in turn. */
kn_status device_resolve_for_rank(int local_rank, kn_device **device);
/* For kn_device_fallback_reason: the last error is why CUDA is not the default; and what a worker chose. */
void device_note_unusable_gpu(void);
void device_note_default_twin(kn_device *twin);

/* Whether it runs loop nests and the CPU's kernels, here or in a worker. */
static inline bool device_is_cpu(const kn_device *device) {
    return device->backend->language == LANGUAGE_NEST;
}
/* Whether its memory and its threads are this process's own. */
static inline bool device_is_host(const kn_device *device) { return device->backend == &cpu_backend; }
static inline bool device_is_isolated(const kn_device *device) {
    return device->backend == &isolated_backends[device->backend->language];
}
/* Fails for a device whose addresses and streams belong to another process. */
kn_status device_check_raw_access(const kn_device *device);

static inline trace_place device_track(kn_device *device) {
    const int number = queue_number(device);
    const char *purpose = number == QUEUE_UPLOADS     ? " (uploads)"
                          : number == QUEUE_DOWNLOADS ? " (downloads)"
                                                      : "";
    return (trace_place){device->backend, device->state, queue_state(device), device->name, purpose, number};
}

/* Has a fork wait for Kiln before it runs the handlers of any library loaded so far. */
void device_guard_fork(void);

void device_lock(kn_device *device);
/* Waits if uses_host_memory is set, since the caller may touch that memory next. Also runs the deleters of
 * wrapped memory that has fallen out of use, which must not run under the lock. */
void device_unlock(kn_device *device);

static inline kn_status device_finish(kn_device *device) {
    future_mark_latest(device);
    if (device->queues.are_several) return queues_finish(device);
    return device->backend->wait(device->state, NULL, __builtin_inf());
}

#endif
