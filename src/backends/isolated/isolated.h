/* Back ends that forward to another one in a supervised worker process. */
#ifndef KILN_BACKENDS_ISOLATED_ISOLATED_H
#define KILN_BACKENDS_ISOLATED_ISOLATED_H

#include "backends/backend.h"

#include <kiln/isolation.h>

#define ISOLATED_PREFIX "isolated:"

/* By language. They have no `count`, since only a worker loads a driver: `open` checks the number. */
extern const backend isolated_backends[3];

/* After CUDA has failed to open: the NVIDIA GPUs that its worker found, usable or not. */
int isolated_gpus_present(void);

/* The callback is given `owner`. The count of failures starts afresh, even if it had lost the device. */
kn_status isolated_supervise(backend_device *device, kn_device *owner, const kn_isolation_options *rules);

typedef struct worker_facts {
    uint64_t failures; /* of the workers before it */
    int64_t pid;       /* 0 if the device is lost */
} worker_facts;

/* Waits for a restart that is under way. */
worker_facts isolated_describe(backend_device *device);

#endif
