/* The CPU's queue. All threads take tasks from the oldest job, and the last to leave it starts the next. */
#include "backends/cpu/queue.h"

#include "backends/cpu/float_mode.h"
#include "backends/cpu/kernel.h"
#include "base/error.h"
#include "base/processors.h"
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
/* A yield lets a thread with work have the core, but in a sandbox it takes as long as a brief job. */
static const double seconds_between_yields = 10e-6;

struct backend_stamp {
    uint64_t position;
    double seconds;
    backend_stamp *next;
};

/* A job's number with a count of threads in its low bits, so that one atomic access covers both. */
typedef uint64_t tally;
enum { COUNT_BITS = 16 };
static tally tally_of(uint64_t position, int count) { return position << COUNT_BITS | (uint64_t)count; }
static uint64_t position_in(tally t) { return t >> COUNT_BITS; }
static int count_in(tally t) { return (int)(t % (1 << COUNT_BITS)); }

typedef struct {
    pthread_cond_t call;
    bool is_asleep;
} worker;

static worker workers[MOST_THREADS];

/* Threads join and leave a job without the lock, which a brief job would spend most of its time passing on.
 */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t progress;
    cpu_job jobs[QUEUE_LENGTH];
    backend_stamp *stamps[QUEUE_LENGTH]; /* those that await the end of each job */
    uint64_t awaited;                    /* no thread sleeps for an earlier position */
    int started_threads, scratch_parts;
    _Atomic int threads;
    char *scratch; /* the first part is for callers, the others for the workers */
    _Alignas(64) _Atomic uint64_t queued, ended;
    _Alignas(64) _Atomic tally called; /* the latest job, and how many of the first workers it wants */
    _Alignas(64) _Atomic tally busy;   /* the job that is open, and how many threads are in it; or 0 */
} queue = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, .progress = PTHREAD_COND_INITIALIZER};

int cpu_thread_rank(const void *scratch) {
    return (int)(((const char *)scratch - queue.scratch) / CPU_SCRATCH_BYTES);
}

static void run_in_default_mode(cpu_job *job, int rank) {
    const float_mode callers = float_mode_enter();
    job->kernel->run(job, queue.scratch + (size_t)rank * CPU_SCRATCH_BYTES);
    float_mode_leave(callers);
}

static cpu_job *oldest_job(void) { return &queue.jobs[queue.ended % QUEUE_LENGTH]; }

/* Opens the oldest job, with that many callers already in it, and calls workers for its other tasks. */
static void begin_job(int callers) {
    const cpu_job *job = oldest_job();
    const int wanted = (int)min_i64(clamp_i64(job->tasks, 1, job->threads) - callers, queue.started_threads);
    queue.busy = tally_of(queue.ended + 1, callers);
    queue.called = tally_of(queue.ended + 1, wanted);
    for (worker *w = workers; w < workers + wanted; w++)
        if (w->is_asleep) w->is_asleep = false, pthread_cond_signal(&w->call);
}

static void end_job(void) {
    pthread_mutex_lock(&queue.lock);
    free(oldest_job()->owned);
    for (backend_stamp **next = &queue.stamps[queue.ended % QUEUE_LENGTH]; *next; *next = (*next)->next)
        (*next)->seconds = clock_seconds();
    if (++queue.ended >= queue.awaited) {
        queue.awaited = UINT64_MAX;
        pthread_cond_broadcast(&queue.progress);
    }
    if (queue.ended < queue.queued) begin_job(0);
    pthread_mutex_unlock(&queue.lock);
}

/* False if the others have finished it. */
static bool join(uint64_t position) {
    for (tally t = queue.busy; position_in(t) == position;)
        if (atomic_compare_exchange_weak(&queue.busy, &t, t + 1)) return true;
    return false;
}

static void work_and_leave(int rank) {
    run_in_default_mode(oldest_job(), rank);
    tally t = queue.busy;
    while (!atomic_compare_exchange_weak(&queue.busy, &t, count_in(t) > 1 ? t - 1 : 0)) {
    }
    if (count_in(t) == 1) end_job();
}

/* False if it gets that late before the word changes. */
static bool spin_while(const _Atomic uint64_t *word, uint64_t value, double until) {
    for (double now = clock_seconds(), yielded = now; *word == value; now = clock_seconds()) {
        if (now > until) return false;
        if (now > yielded + seconds_between_yields) sched_yield(), yielded = now;
    }
    return true;
}

static int rank_of(const worker *w) { return (int)(w - workers) + 1; }

static bool calls_worker(const worker *w, tally call, tally answered) {
    return call != answered && rank_of(w) <= count_in(call);
}

/* Gives 0 if no call comes soon. */
static tally spin_for_call(const worker *self, tally answered) {
    const bool more_is_coming = queue.ended + 1 < queue.queued;
    const double until = clock_seconds() + (more_is_coming ? spin_seconds_between_jobs : spin_seconds);
    for (;;) {
        const tally call = queue.called;
        if (calls_worker(self, call, answered)) return call;
        if (!spin_while(&queue.called, call, until)) return 0;
    }
}

static void sleep_until_called(worker *self, tally answered) {
    pthread_mutex_lock(&queue.lock);
    self->is_asleep = !calls_worker(self, queue.called, answered);
    while (self->is_asleep) pthread_cond_wait(&self->call, &queue.lock);
    pthread_mutex_unlock(&queue.lock);
}

static _Noreturn void *work(void *self) {
    for (tally call = 0;;) {
        const tally answered = call;
        while (!(call = spin_for_call(self, answered))) sleep_until_called(self, answered);
        if (join(position_in(call))) work_and_leave(rank_of(self));
    }
}

/* Results do not depend on the number of threads, so any that start are enough. */
static kn_status start_threads(void) {
    while (queue.started_threads < queue.threads) {
        worker *next = &workers[queue.started_threads];
        *next = (worker){.call = PTHREAD_COND_INITIALIZER};
        const kn_status status = thread_start(work, next);
        if (status != KN_OK) return queue.started_threads ? KN_OK : status;
        queue.started_threads++;
    }
    return KN_OK;
}

static void copy_launch(cpu_job *job, const launch *l, int threads) {
    job->threads = (int)min_i64(threads, queue.threads);
    cpu_job_fill(job, l);
    job->tasks = l->blocks;
    if (l->geometry) job->geometry = *l->geometry;
    atomic_init(&job->next_task, 0);
    job->shares = (int)clamp_i64(min_i64(job->tasks, job->threads), 1, CPU_MOST_SHARES);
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
static void lead(void) {
    const uint64_t earlier = queue.queued++;
    begin_job(1);
    pthread_mutex_unlock(&queue.lock);
    work_and_leave(0);
    spin_while(&queue.ended, earlier, clock_seconds() + spin_seconds);
    pthread_mutex_lock(&queue.lock);
}

static kn_status launch_among(const launch *l, int threads, bool is_brief, void *owned) {
    pthread_mutex_lock(&queue.lock);
    while (queue.queued - queue.ended == QUEUE_LENGTH) sleep_until(queue.queued - QUEUE_LENGTH / 2, INFINITY);
    cpu_job *job = &queue.jobs[queue.queued % QUEUE_LENGTH];
    copy_launch(job, l, threads), job->owned = owned;
    kn_status status = KN_OK;
    if (is_brief && queue.queued == queue.ended) {
        if (job->tasks > 1 && job->threads > 1 && start_threads() == KN_OK) lead();
        else run_in_default_mode(job, 0);
    } else if ((status = start_threads()) == KN_OK) {
        if (queue.queued++ == queue.ended) begin_job(0);
    }
    pthread_mutex_unlock(&queue.lock);
    return status;
}

kn_status cpu_queue_launch(const launch *l) { return cpu_queue_launch_among(l, MOST_THREADS); }

kn_status cpu_queue_launch_among(const launch *l, int threads) {
    return launch_among(l, threads, l->brief, NULL);
}

kn_status cpu_queue_launch_owning(const launch *l, void *memory) {
    const kn_status status = launch_among(l, MOST_THREADS, false, memory);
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

static void lock_when_idle(void) {
    pthread_mutex_lock(&queue.lock);
    while (queue.ended < queue.queued) sleep_until(queue.queued, INFINITY);
}

static kn_status reserve_scratch(int parts) {
    if (parts <= queue.scratch_parts) return KN_OK;
    void *scratch = mmap(NULL, (size_t)parts * CPU_SCRATCH_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (scratch == MAP_FAILED) return FAIL_HOST_MEMORY();
    if (queue.scratch) munmap(queue.scratch, (size_t)queue.scratch_parts * CPU_SCRATCH_BYTES);
    queue.scratch = scratch, queue.scratch_parts = parts;
    return KN_OK;
}

/* Workers beyond a lower number are not called again, and sleep. */
kn_status cpu_queue_resize(int threads) {
    lock_when_idle();
    const kn_status status = reserve_scratch(threads + 1);
    if (status == KN_OK) queue.threads = threads;
    pthread_mutex_unlock(&queue.lock);
    return status;
}

static void after_fork(void) { pthread_mutex_unlock(&queue.lock); }

static void after_fork_in_child(void) {
    pthread_cond_init(&queue.progress, NULL);
    queue.started_threads = 0;
    after_fork();
}

kn_status cpu_queue_open(int threads) {
    TRY(cpu_queue_resize(threads));
    /* A child of fork has none of the threads, so the queue is drained first and the child starts its own. */
    pthread_atfork(lock_when_idle, after_fork, after_fork_in_child);
    return KN_OK;
}
