/* Watches a device's worker, and replaces it when it ends, loses its device or overruns the deadline. */
#include "backends/isolated/supervisor.h"

#include "base/thread.h"
#include "base/util.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_FAILURE_LIMIT = 50, DEFAULT_FAILURE_WINDOW = 60 };
enum { LEAST_BUILD_SECONDS = 60, LOOKS_PER_DEADLINE = 16 };

static _Atomic(backend_device *) devices;
static int forks;
static atomic_int gpus_found = 1; /* a worker that dies before it can tell has most likely met one */

static void enter_child(void) { forks++; }
static void watch_forks(void) { pthread_atfork(NULL, NULL, enter_child); }

bool supervisor_is_inherited(const backend_device *device) { return device->forks != forks; }

kn_status supervisor_check_fork(const backend_device *device) {
    if (!supervisor_is_inherited(device)) return KN_OK;
    return FAIL(KN_ERROR_DEVICE_LOST,
                "an isolated device cannot be used after fork, because its worker serves the parent process: "
                "fork earlier, or start the child with exec (in Python, the 'spawn' start method)");
}

/* With a deadline every command has a ticket, so a worker is stuck if it owes one and finishes none. */
static void await_failure(backend_device *device, worker *w) {
    channel *c = w->channel;
    uint64_t finished = UINT64_MAX;
    for (double since = 0;;) {
        const uint64_t alarms = c->alarms.value;
        if (c->has_failed || w->has_exited) break;
        pthread_mutex_lock(&device->lock);
        const double deadline = device->rules.deadline, now = clock_seconds();
        pthread_mutex_unlock(&device->lock);
        const double allowed = w->is_building ? fmax(deadline, LEAST_BUILD_SECONDS) : deadline;
        const uint64_t before = finished;
        finished = c->finished.value;
        if (!deadline || finished >= w->tickets) finished = UINT64_MAX;
        if (finished != before || finished == UINT64_MAX) since = now;
        if (deadline && now - since > allowed) {
            snprintf(w->cause, sizeof w->cause, "it overran the deadline of %g s", allowed);
            return;
        }
        counter_await(&c->alarms, alarms + 1, (patience){.gives_up = &w->has_exited},
                      deadline ? fmax(deadline / LOOKS_PER_DEADLINE, 1e-3) : INFINITY);
    }
    snprintf(w->cause, sizeof w->cause, "%.*s", ERROR_MESSAGE_BYTES - 1,
             c->has_failed ? c->failure : w->ending);
}

/* Counts a failure. If that is one too many, it waits for new rules. Needs the lock. */
static void spend_budget(backend_device *device, const char *cause) {
    const double now = clock_seconds();
    if (!device->failures || now - device->first_failure > device->rules.failure_window)
        device->failures = 0, device->first_failure = now;
    snprintf(device->cause, sizeof device->cause, "%s", cause);
    device->is_lost = ++device->failures >= device->rules.failure_limit || device->is_closing;
    pthread_cond_broadcast(&device->changed);
    while (device->is_lost) pthread_cond_wait(&device->changed, &device->lock);
}

/* The new worker starts while the old one ends, but is not used until that has given its memory back. */
static kn_status start(backend_device *device, worker *ending, worker **w, device_facts *facts) {
    TRY(worker_start(&device->recipe, w));
    const kn_status status = worker_greet(*w, facts);
    if (ending) worker_await_end(ending);
    if (status == KN_OK) return KN_OK;
    if ((*w)->channel->has_counted_gpus) gpus_found = (*w)->channel->gpus;
    worker_abandon(*w), worker_await_end(*w), worker_release(*w);
    return status;
}

int isolated_gpus_present(void) { return gpus_found; }

static worker *replace(backend_device *device, worker *old) {
    pthread_mutex_lock(&device->lock);
    device->current = NULL;
    device->generation++;
    worker_abandon(old);
    spend_budget(device, old->cause);
    pthread_mutex_unlock(&device->lock);

    worker *w = NULL;
    device_facts facts;
    for (long pause_ms = 10; start(device, old, &w, &facts) != KN_OK; pause_ms = min_i64(2 * pause_ms, 250)) {
        pthread_mutex_lock(&device->lock);
        spend_budget(device, kn_last_error());
        pthread_mutex_unlock(&device->lock);
        nanosleep(&(struct timespec){.tv_nsec = pause_ms * 1000000}, NULL);
    }
    pthread_mutex_lock(&device->lock);
    w->generation = device->generation;
    device->current = w;
    pthread_cond_broadcast(&device->changed);
    pthread_mutex_unlock(&device->lock);
    worker_release(old);
    return w;
}

static _Noreturn void *supervise(void *argument) {
    backend_device *device = argument;
    for (worker *w = device->current;; w = replace(device, w)) await_failure(device, w);
}

static kn_status begin(backend_device *device, device_facts *facts) {
    worker *w = NULL;
    TRY(start(device, NULL, &w, facts));
    device->current = w;
    device->generation = w->generation = 1;
    const kn_status status = thread_start(supervise, device);
    if (status != KN_OK) worker_abandon(w), worker_await_end(w), worker_release(w);
    return status;
}

kn_status supervisor_open(const backend *served, int number, backend_device **opened, device_facts *facts) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    backend_device *device = malloc(sizeof *device);
    if (!device) return FAIL_HOST_MEMORY();
    *device = (backend_device){
        .forks = forks,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .rules = {.failure_limit = DEFAULT_FAILURE_LIMIT, .failure_window = DEFAULT_FAILURE_WINDOW}};
    const bool has_ledger = ledger_init(&device->ledger) == KN_OK;
    kn_status status = has_ledger ? worker_recipe_init(&device->recipe, served, number) : KN_ERROR_MEMORY;
    if (status == KN_OK) status = begin(device, facts);
    if (status != KN_OK) {
        if (has_ledger) ledger_free(&device->ledger);
        free(device->recipe.environment), free(device);
        return status;
    }
    device->next = devices; /* devices open one at a time */
    devices = *opened = device;
    return KN_OK;
}

/* Workers would be killed a moment later anyway, but might be left to a parent that reaps nothing. */
__attribute__((destructor)) static void end_workers(void) {
    for (backend_device *device = devices; device; device = device->next) {
        if (supervisor_is_inherited(device)) continue;
        pthread_mutex_lock(&device->lock);
        device->is_closing = true;
        while (!device->current && !device->is_lost) pthread_cond_wait(&device->changed, &device->lock);
        worker *w = device->current;
        if (w) w->references++;
        pthread_mutex_unlock(&device->lock);
        if (w) worker_kill(w), worker_await_end(w), worker_release(w);
    }
}

/* Not on the supervisor's thread, since the new worker may fail during the callback. */
static _Noreturn void *announce_restarts(void *argument) {
    backend_device *device = argument;
    for (char cause[sizeof device->cause];;) {
        pthread_mutex_lock(&device->lock);
        while (!device->current || device->announced == device->generation)
            pthread_cond_wait(&device->changed, &device->lock);
        device->announced = device->generation;
        const kn_isolation_options rules = device->rules;
        memcpy(cause, device->cause, sizeof cause);
        pthread_mutex_unlock(&device->lock);
        if (rules.on_restart) rules.on_restart(device->owner, cause, rules.context);
    }
}

/* Needs the lock. */
static kn_status start_announcing(backend_device *device, kn_device *owner) {
    TRY(thread_start(announce_restarts, device));
    device->owner = owner;
    device->announced = device->current ? device->generation : 0;
    return KN_OK;
}

kn_status isolated_supervise(backend_device *device, kn_device *owner, const kn_isolation_options *given) {
    TRY(supervisor_check_fork(device));
    kn_isolation_options rules = *given;
    if (!rules.failure_limit) rules.failure_limit = DEFAULT_FAILURE_LIMIT;
    if (!rules.failure_window) rules.failure_window = DEFAULT_FAILURE_WINDOW;
    pthread_mutex_lock(&device->lock);
    const kn_status status = rules.on_restart && !device->owner ? start_announcing(device, owner) : KN_OK;
    device->rules = rules;
    device->has_deadline = rules.deadline > 0;
    device->failures = 0;
    device->is_lost &= device->is_closing;
    if (device->current) counter_add(&device->current->channel->alarms, 1);
    pthread_cond_broadcast(&device->changed);
    pthread_mutex_unlock(&device->lock);
    return status;
}

/* Needs the lock. */
static kn_status refuse_lost(const backend_device *device) {
    if (device->is_closing)
        return FAIL(KN_ERROR_DEVICE_LOST, "the worker has ended, as the program is exiting");
    return FAIL(KN_ERROR_DEVICE_LOST,
                "the restart budget is spent: the worker failed %d time%s within %g s (latest cause: %s)",
                device->failures, device->failures == 1 ? "" : "s", device->rules.failure_window,
                device->cause);
}

kn_status supervisor_worker(backend_device *device, worker **w) {
    TRY(supervisor_check_fork(device));
    pthread_mutex_lock(&device->lock);
    while (!device->current && !device->is_lost) pthread_cond_wait(&device->changed, &device->lock);
    *w = device->current;
    if (*w) (*w)->references++;
    else (void)refuse_lost(device);
    pthread_mutex_unlock(&device->lock);
    return *w ? KN_OK : KN_ERROR_DEVICE_LOST;
}

worker *supervisor_worker_of(backend_device *device, uint64_t generation) {
    if (supervisor_is_inherited(device)) return NULL;
    pthread_mutex_lock(&device->lock);
    worker *w = generation == device->generation ? device->current : NULL;
    if (w) w->references++;
    pthread_mutex_unlock(&device->lock);
    return w;
}

kn_status supervisor_refuse_stale(backend_device *device) {
    TRY(supervisor_check_fork(device));
    pthread_mutex_lock(&device->lock);
    const kn_status status =
        device->is_lost
            ? refuse_lost(device)
            : FAIL(KN_ERROR_STALE,
                   "an array is stale: its memory went with a worker that has failed (latest cause: %s)",
                   device->cause);
    pthread_mutex_unlock(&device->lock);
    return status;
}

worker_facts isolated_describe(backend_device *device) {
    worker *w = NULL;
    if (supervisor_worker(device, &w) != KN_OK) return (worker_facts){device->generation - 1, 0};
    const worker_facts facts = {w->generation - 1, w->pid};
    worker_release(w);
    return facts;
}
