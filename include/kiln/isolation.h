/* Isolated devices: the same API, served by a worker process that is replaced when it fails.
 *
 * Work that a failure cuts short ends with KN_ERROR_DEVICE_LOST, and arrays from before it give
 * KN_ERROR_STALE. New work waits for the new worker. docs/isolation.md has the rest. */
#ifndef KILN_ISOLATION_H
#define KILN_ISOLATION_H

#include <kiln/base.h>

/* Called on a thread of its own once a new worker is ready. It may call Kiln, to load data again. Calls never
 * overlap: restarts during one lead to one more. `cause` lasts until it returns. */
typedef void kn_restart_callback(kn_device *device, const char *cause, void *context);

typedef struct kn_isolation_options {
    size_t size KN_ZERO;
    double deadline KN_ZERO; /* in seconds, for any one kernel, library call or copy; by default none */
    /* The restart budget: this many failures (50) within so many seconds (60) lose the device. A limit of 1
     * never restarts. */
    int failure_limit KN_ZERO;
    double failure_window KN_ZERO;
    kn_restart_callback *on_restart KN_ZERO;
    void *context KN_ZERO;
} kn_isolation_options;
#define KN_ISOLATION(...) KN_OPTIONS(kn_isolation_options, __VA_ARGS__)

/* Opens the isolated twin of a named device, or of the default one if name is NULL: the device that
 * kn_device_open gives for "isolated:" and that name. Options that are not NULL replace any given before, and
 * renew the restart budget, which also revives a device that had spent it. */
KN_API kn_status kn_device_open_isolated(const char *name, const kn_isolation_options *options,
                                         kn_device **device);

/* Both wait for a restart that is under way, and give 0 for a device that is not isolated. */

/* How many of the device's workers have failed. */
KN_API uint64_t kn_device_generation(kn_device *device);

/* The worker's process id, or 0 if the device is lost. */
KN_API int64_t kn_device_worker_pid(kn_device *device);

#endif
