/* For the tests of isolated devices, which signal only workers that they have started. */
#ifndef KILN_TESTS_SUPPORT_WORKERS_H
#define KILN_TESTS_SUPPORT_WORKERS_H

#include "support.h"

#include <signal.h>
#include <time.h>

static inline double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Under a second. */
static inline void pause_for(double seconds) {
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
}

/* The default device, isolated. */
static inline kn_device *twin(const kn_isolation_options *options) {
    kn_device *device = NULL;
    assert_ok(kn_device_open_isolated(NULL, options, &device));
    return device;
}

static inline void signal_worker(kn_device *device, int number) {
    const pid_t pid = (pid_t)kn_device_worker_pid(device);
    if (pid <= 0 || kill(pid, number) != 0) abort(); /* any thread may be here */
}

/* Kills the worker, and waits for the next. */
static inline void replace_worker(kn_device *device) {
    const uint64_t generation = kn_device_generation(device);
    signal_worker(device, SIGKILL);
    while (kn_device_generation(device) == generation) pause_for(100e-6);
}

#endif
