/* Futures: the end of queued work, and how it went. */
#include "runtime/future.h"

#include "base/error.h"
#include "runtime/device.h"

#include <kiln/eval.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct outcome {
    kn_status status;
    const char *message;
} outcome;

struct kn_future {
    atomic_int references;
    kn_device *device;
    _Atomic(backend_event *) event; /* NULL until it is marked */
    fault_set *faults;
    _Atomic(const outcome *) outcome; /* NULL until someone has seen the work end */
};

static const outcome success = {KN_OK, ""}, no_memory = {KN_ERROR_MEMORY, "out of host memory"};
static kn_future future_without_memory = {.outcome = &no_memory};

static const outcome *outcome_new(kn_status status) {
    if (status == KN_OK) return &success;
    const size_t size = strlen(kn_last_error()) + 1;
    outcome *made = malloc(sizeof *made + size);
    if (!made) return &no_memory;
    *made = (outcome){status, memcpy(made + 1, kn_last_error(), size)};
    return made;
}

static void outcome_free(const outcome *o) {
    if (o != &success && o != &no_memory) free((void *)o);
}

kn_future *future_ended(kn_status status) {
    kn_future *future = malloc(sizeof *future);
    if (!future) return &future_without_memory;
    *future = (kn_future){.references = 1, .outcome = outcome_new(status)};
    return future;
}

bool future_has_ended(const kn_future *future) { return future->outcome; }

kn_device *future_device(const kn_future *future) { return future->device; }

void future_retain(kn_future *future) { future->references++; }

/* Even a future that fails promises that the work has ended, so that the caller may reuse its memory. */
static void await_unmarked_work(const kn_device *device, backend_device *queue) {
    (void)device->backend->wait(queue, NULL, INFINITY);
}

static kn_future *future_new(kn_device *device, fault_set *faults) {
    kn_future *future = malloc(sizeof *future);
    if (!future) {
        await_unmarked_work(device, queue_state(device));
        return &future_without_memory;
    }
    *future = (kn_future){.references = 1, .device = device, .faults = fault_set_retain(faults)};
    return future;
}

/* Of several threads that see the work end, the first sets the outcome. */
static void conclude(kn_future *future, kn_status status) {
    const outcome *seen = outcome_new(status), *unset = NULL;
    if (!atomic_compare_exchange_strong(&future->outcome, &unset, seen)) outcome_free(seen);
}

/* Whether it was this call that gave the future its event. */
static bool mark(kn_future *future, backend_device *queue) {
    if (future->event || future->outcome) return false;
    const kn_device *device = future->device;
    backend_event *event = NULL, *none = NULL;
    const kn_status status = device->backend->record(queue, &event);
    if (status != KN_OK) await_unmarked_work(device, queue), conclude(future, status);
    else if (!atomic_compare_exchange_strong(&future->event, &none, event))
        device->backend->forget(device->state, event);
    return status == KN_OK;
}

kn_future *future_of_queue(kn_device *device, fault_set *faults) {
    kn_future *future = future_new(device, faults);
    mark(future, queue_state(device));
    return future;
}

void future_mark_latest(kn_device *device) {
    if (!atomic_load_explicit(&device->unmarked, memory_order_relaxed)) return;
    kn_future *latest = atomic_exchange(&device->unmarked, NULL);
    if (latest && latest->references > 1) mark(latest, device->state);
    kn_future_release(latest);
}

kn_future *future_of_launch(kn_device *device, fault_set *faults) {
    /* An isolated device's event must come from the worker that had the launch. */
    if (faults || device->queues.are_several || device_is_cpu(device) || device_is_isolated(device))
        return future_of_queue(device, faults);
    future_mark_latest(device);
    kn_future *future = future_new(device, NULL);
    if (!future->device) return future;
    future->references++;
    device->unmarked = future;
    return future;
}

void kn_future_release(kn_future *future) {
    if (!future || future == &future_without_memory || --future->references > 0) return;
    if (future->event) future->device->backend->forget(future->device->state, future->event);
    fault_set_release(future->faults);
    outcome_free(future->outcome);
    free(future);
}

static bool ends_within(kn_future *future, double seconds) {
    /* The work may have ended long ago, so a fresh event is given the time to get through an idle queue. */
    if (!future->outcome && mark(future, future->device->state)) seconds = fmax(seconds, 100e-6);
    if (future->outcome) return true;
    kn_status status = future->device->backend->wait(future->device->state, future->event, seconds);
    if (status == KN_ERROR_TIMEOUT) return false;
    if (status == KN_OK) status = fault_set_check_ended(future->faults);
    conclude(future, status);
    return true;
}

bool future_poll(kn_future *future) { return ends_within(future, 0); }

/* Whoever sees the work end may expect the memory that it used to have been handed back. */
static bool is_seen_to_end(kn_future *future, double seconds) {
    if (!ends_within(future, seconds)) return false;
    if (future->device) memory_run_deleters(future->device);
    return true;
}

bool kn_future_ready(kn_future *future) { return !future || is_seen_to_end(future, 0); }

kn_status kn_future_wait_for(kn_future *future, double seconds) {
    if (!future) return FAIL(KN_ERROR_VALUE, "future_wait: the future is NULL");
    if (isnan(seconds)) return FAIL(KN_ERROR_VALUE, "future_wait: the timeout is NaN");
    if (!is_seen_to_end(future, fmax(seconds, 0)))
        return FAIL(KN_ERROR_TIMEOUT, "the work has not ended yet");
    const outcome *result = future->outcome;
    return result->status == KN_OK ? KN_OK : FAIL(result->status, "%s", result->message);
}

kn_status kn_future_wait(kn_future *future) { return kn_future_wait_for(future, INFINITY); }

const char *kn_future_message(kn_future *future) {
    const outcome *result = future ? future->outcome : NULL;
    return result ? result->message : "";
}
