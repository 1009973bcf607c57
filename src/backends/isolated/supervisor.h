/* An isolated device: the thread that keeps a worker running for it, and the way to the current one. */
#ifndef KILN_BACKENDS_ISOLATED_SUPERVISOR_H
#define KILN_BACKENDS_ISOLATED_SUPERVISOR_H

#include "backends/isolated/isolated.h"
#include "backends/isolated/ledger.h"
#include "backends/isolated/process.h"

struct backend_device {
    worker_recipe recipe;
    int forks;                   /* that the process had been through when it opened the device */
    _Atomic uint64_t generation; /* from 1. It rises before anyone is told that a worker is gone */
    atomic_bool has_deadline;
    ledger ledger;
    backend_device *next;

    pthread_mutex_t lock; /* guards the rest, and is never held for long */
    pthread_cond_t changed;
    worker *current; /* NULL during a restart, and when lost */
    bool is_lost, is_closing;
    char cause[ERROR_MESSAGE_BYTES]; /* of the latest failure */
    kn_isolation_options rules;
    kn_device *owner;   /* set once there is a thread for the callback */
    uint64_t announced; /* the latest generation that the callback need not hear of */
    int failures;
    double first_failure;
};

kn_status supervisor_open(const backend *served, int number, backend_device **device, device_facts *facts);

/* Whether this process is a child of fork, in which nothing of the device may be touched. */
bool supervisor_is_inherited(const backend_device *device);
kn_status supervisor_check_fork(const backend_device *device);

/* Gives a reference to the worker, once any restart is over. */
kn_status supervisor_worker(backend_device *device, worker **w);
/* The same without waiting, or else NULL, for the worker of one generation. */
worker *supervisor_worker_of(backend_device *device, uint64_t generation);

/* Records why an older generation's memory cannot be used. */
kn_status supervisor_refuse_stale(backend_device *device);

#endif
