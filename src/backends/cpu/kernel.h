/* A kernel on the CPU: a function that the thread pool calls on each of its threads. */
#ifndef KILN_BACKENDS_CPU_KERNEL_H
#define KILN_BACKENDS_CPU_KERNEL_H

#include "backends/backend.h"

#include <stdatomic.h>

/* Each thread has this much working memory, of which only the pages that it touches exist. */
enum { CPU_SCRATCH_BYTES = 16 << 20 };

enum { CPU_MOST_SHARES = 64 };

/* A launch, with its arguments copied. */
typedef struct cpu_job {
    const backend_kernel *kernel;
    bytes buffers[LAUNCH_MAX_BUFFERS];
    int64_t words[LAUNCH_MAX_WORDS];
    launch_geometry geometry;
    void *owned;         /* freed when it ends */
    bool keeps_in_cache; /* its outputs are read at once, however large they are */
    int64_t tasks;
    _Atomic int64_t next_task;
    int threads; /* the most that may work on it */
    int shares;  /* runs of tasks, one for each thread */
    _Atomic int64_t claimed[CPU_MOST_SHARES];
} cpu_job;

static inline void cpu_job_fill(cpu_job *job, const launch *l) {
    job->kernel = l->kernel;
    for (int i = 0; i < l->buffer_count; i++) job->buffers[i] = l->buffers[i];
    for (int i = 0; i < l->word_count; i++) job->words[i] = l->words[i];
}

/* Gives the calling thread a task that no other has, while there are any. */
static inline bool cpu_job_claim(cpu_job *job, int64_t *task) {
    *task = atomic_fetch_add_explicit(&job->next_task, 1, memory_order_relaxed);
    return *task < job->tasks;
}

/* The number of the worker that has this scratch memory, from 1; or 0 for a caller. Workers must touch no
 * _Thread_local: glibc allocates those at first use, and ends the process if it cannot. */
int cpu_thread_rank(const void *scratch);

/* Claims a task, in no fixed order. A thread starts with the same share of every job, which its caches may
 * still hold. */
static inline bool cpu_job_claim_nearby(cpu_job *job, const void *scratch, int64_t *task) {
    if (!cpu_job_claim(job, task)) return false;
    if (job->shares == 1) return true;
    for (int64_t turn = cpu_thread_rank(scratch);; turn++) {
        const int64_t share = turn % job->shares;
        *task = job->tasks * share / job->shares +
                atomic_fetch_add_explicit(&job->claimed[share], 1, memory_order_relaxed);
        if (*task < job->tasks * (share + 1) / job->shares) return true;
    }
}

/* An interpreted nest starts with one of these; a kernel written in C is a static one. */
struct backend_kernel {
    void (*run)(cpu_job *job, void *scratch);
};

#endif
