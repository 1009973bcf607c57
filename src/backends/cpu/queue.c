/* The CPU's queue. All threads take tasks from the oldest job, and the last to leave it starts the next. */
#include "backends/cpu/queue.h"

#include "backends/cpu/float_mode.h"
#include "backends/cpu/kernel.h"
#include "base/error.h"
#include "base/thread.h"
#include "base/util.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { QUEUE_LENGTH = 64 };

/* Waking a sleeping thread takes about this long, so it pays to stay awake as long. */
static const double spin_seconds = 50e-6;
/* A busy host can take far longer, so a thread that sees another job queued waits for the others to finish.
 */
static const double spin_seconds_between_jobs = 1e-3;

struct backend_stamp {
    uint64_t position;
    double seconds;
    backend_stamp *next;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t work, progress;
    cpu_job jobs[QUEUE_LENGTH];
    backend_stamp *stamps[QUEUE_LENGTH]; /* those that await the end of each job */
    _Atomic uint64_t queued, begun, ended;
    uint64_t awaited; /* no thread sleeps for an earlier position */
    int busy_threads, spinning_threads, started_threads, threads;
    char *scratch; /* the first part is for callers, the others for the threads */
} queue = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
           .work = PTHREAD_COND_INITIALIZER,
           .progress = PTHREAD_COND_INITIALIZER};

static void run_in_default_mode(cpu_job *job, void *scratch) {
    const float_mode callers = float_mode_enter();
    job->kernel->run(job, scratch);
    float_mode_leave(callers);
}

static cpu_job *job_with_tasks(void) {
    cpu_job *job = &queue.jobs[queue.ended % QUEUE_LENGTH];
    return queue.ended < queue.queued && job->next_task < job->tasks && queue.busy_threads < job->threads
               ? job
               : NULL;
}

/* Tells the pool of the oldest job, for which `others` threads from outside it are at hand. */
static void begin_job(int others) {
    const cpu_job *job = job_with_tasks();
    if (!job) return;
    queue.begun++;
    const int64_t wanted = min_i64(job->tasks, queue.threads) - others - queue.spinning_threads;
    if (wanted == queue.threads) pthread_cond_broadcast(&queue.work);
    else
        for (int64_t i = 0; i < wanted; i++) pthread_cond_signal(&queue.work);
}

/* Lets go of the lock until the counter rises, or it is that late. */
static void spin_on(const _Atomic uint64_t *counter, double until) {
    const uint64_t seen = *counter;
    pthread_mutex_unlock(&queue.lock);
    while (*counter == seen && clock_seconds() < until) sched_yield();
    pthread_mutex_lock(&queue.lock);
}

static cpu_job *await_job(void) {
    for (;; pthread_cond_wait(&queue.work, &queue.lock)) {
        const bool more_is_coming = queue.ended + 1 < queue.queued;
        const double until = clock_seconds() + (more_is_coming ? spin_seconds_between_jobs : spin_seconds);
        queue.spinning_threads++;
        cpu_job *job = NULL;
        while (!(job = job_with_tasks()) && clock_seconds() < until) spin_on(&queue.begun, until);
        queue.spinning_threads--;
        if (job) return job;
    }
}

static void take_part(cpu_job *job, void *scratch) {
    queue.busy_threads++;
    pthread_mutex_unlock(&queue.lock);
    run_in_default_mode(job, scratch);
    pthread_mutex_lock(&queue.lock);
    if (--queue.busy_threads > 0) return;
    free(job->owned);
    for (backend_stamp **next = &queue.stamps[queue.ended % QUEUE_LENGTH]; *next; *next = (*next)->next)
        (*next)->seconds = clock_seconds();
    if (++queue.ended >= queue.awaited) {
        queue.awaited = UINT64_MAX;
        pthread_cond_broadcast(&queue.progress);
    }
    begin_job(scratch != queue.scratch);
}

static _Noreturn void *work(void *scratch) {
    pthread_mutex_lock(&queue.lock);
    for (;;) take_part(await_job(), scratch);
}

/* Results do not depend on the number of threads, so any that start are enough. */
static kn_status start_threads(void) {
    while (queue.started_threads < queue.threads) {
        const kn_status status =
            thread_start(work, queue.scratch + (size_t)(queue.started_threads + 1) * CPU_SCRATCH_BYTES);
        if (status != KN_OK) return queue.started_threads ? KN_OK : status;
        queue.started_threads++;
    }
    return KN_OK;
}

static void copy_launch(cpu_job *job, const launch *l, int threads) {
    job->threads = threads;
    cpu_job_fill(job, l);
    job->tasks = l->blocks;
    if (l->geometry) job->geometry = *l->geometry;
    atomic_init(&job->next_task, 0);
    job->shares = (int)clamp_i64(min_i64(job->tasks, queue.threads), 1, CPU_MOST_SHARES);
    for (int i = 0; i < job->shares; i++) atomic_init(&job->claimed[i], 0);
}

/* False if the time ran out. */
static bool sleep_until(uint64_t position, double seconds) {
    const double deadline = clock_seconds() + fmin(seconds, 1e9);
    const struct timespec until = {(time_t)deadline, (long)(1e9 * (deadline - floor(deadline)))};
    for (int late = 0; queue.ended < position && !late;) {
        if (position < queue.awaited) queue.awaited = position;
        late = pthread_cond_clockwait(&queue.progress, &queue.lock, CLOCK_MONOTONIC, &until);
    }
    return queue.ended >= position;
}

/* The caller never waits for a thread to wake: it takes the tasks of any that come late. It stays for the end
 * if that is near, so that its next launch finds the queue idle too. */
static void lead(cpu_job *job) {
    queue.queued++;
    begin_job(1);
    take_part(job, queue.scratch);
    if (queue.ended < queue.queued) spin_on(&queue.ended, clock_seconds() + spin_seconds);
}

static kn_status launch_among(const launch *l, int threads, bool is_brief, void *owned) {
    pthread_mutex_lock(&queue.lock);
    while (queue.queued - queue.ended == QUEUE_LENGTH) sleep_until(queue.queued - QUEUE_LENGTH / 2, INFINITY);
    cpu_job *job = &queue.jobs[queue.queued % QUEUE_LENGTH];
    copy_launch(job, l, threads), job->owned = owned;
    kn_status status = KN_OK;
    if (is_brief && queue.queued == queue.ended) {
        if (job->tasks > 1 && threads > 1 && start_threads() == KN_OK) lead(job);
        else run_in_default_mode(job, queue.scratch);
    } else if ((status = start_threads()) == KN_OK) {
        if (queue.queued++ == queue.ended) begin_job(0);
    }
    pthread_mutex_unlock(&queue.lock);
    return status;
}

kn_status cpu_queue_launch(const launch *l) { return launch_among(l, queue.threads, l->brief, NULL); }

kn_status cpu_queue_launch_owning(const launch *l, void *memory) {
    const kn_status status = launch_among(l, queue.threads, false, memory);
    if (status != KN_OK) free(memory);
    return status;
}

kn_status cpu_queue_run(const launch *l, int threads) {
    TRY(launch_among(l, threads, l->brief || threads == 1, NULL));
    return cpu_queue_wait(cpu_queue_position(), INFINITY);
}

int cpu_queue_threads(void) { return queue.threads; }

uint64_t cpu_queue_position(void) { return queue.queued; }

bool cpu_queue_is_idle(void) { return queue.ended == queue.queued; }

kn_status cpu_queue_wait(uint64_t position, double seconds) {
    if (queue.ended >= position) return KN_OK;
    if (seconds == 0) return KN_ERROR_TIMEOUT;
    pthread_mutex_lock(&queue.lock);
    const bool has_ended = sleep_until(position, seconds);
    pthread_mutex_unlock(&queue.lock);
    return has_ended ? KN_OK : KN_ERROR_TIMEOUT;
}

backend_stamp *cpu_queue_stamp(backend_device *device) {
    (void)device;
    backend_stamp *stamp = malloc(sizeof *stamp);
    if (!stamp) return NULL;
    pthread_mutex_lock(&queue.lock);
    backend_stamp **after_latest = &queue.stamps[(queue.queued - 1) % QUEUE_LENGTH];
    *stamp = (backend_stamp){queue.queued, clock_seconds(), *after_latest};
    if (queue.ended < queue.queued) *after_latest = stamp;
    pthread_mutex_unlock(&queue.lock);
    return stamp;
}

bool cpu_queue_read_stamp(backend_device *device, backend_stamp *stamp, double *seconds) {
    (void)device;
    if (queue.ended < stamp->position) return false;
    *seconds = stamp->seconds;
    free(stamp);
    return true;
}

/* A child of fork has none of the threads, so the queue is drained first and the child starts its own. */
static void before_fork(void) {
    pthread_mutex_lock(&queue.lock);
    while (queue.ended < queue.queued) sleep_until(queue.queued, INFINITY);
}

static void after_fork(void) { pthread_mutex_unlock(&queue.lock); }

static void after_fork_in_child(void) {
    pthread_cond_init(&queue.work, NULL);
    pthread_cond_init(&queue.progress, NULL);
    queue.started_threads = queue.spinning_threads = 0;
    after_fork();
}

kn_status cpu_queue_open(int threads) {
    void *scratch = mmap(NULL, (size_t)(threads + 1) * CPU_SCRATCH_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (scratch == MAP_FAILED) return FAIL_HOST_MEMORY();
    queue.scratch = scratch;
    queue.threads = threads;
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
    return KN_OK;
}
