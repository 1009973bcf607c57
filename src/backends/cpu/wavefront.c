/* Running a wavefront. Each thread takes the newest of its own ready tiles or, if it has none, the oldest of
 * another's. */
#include "backends/cpu/wavefront.h"

#include "backends/cpu/machine.h"
#include "backends/cpu/queue.h"
#include "base/error.h"
#include "base/thread.h"
#include "base/util.h"

#include <stdlib.h>

typedef struct ready_tiles {
    _Alignas(64) spin locked;
    atomic_int oldest, end;
    int *tiles;
} ready_tiles;

/* With all that it points to, one allocation that the queue frees. */
typedef struct advance {
    ready_tiles ready[CPU_MOST_SHARES];
    _Alignas(64) atomic_int tiles_left;
    const wavefront *plan;
    cpu_job *kernels;
    atomic_int *waits; /* for each tile, its predecessors that have yet to end */
} advance;

enum { NO_TILE = -1 };

static void push(ready_tiles *own, int which) {
    spin_lock(&own->locked);
    const int end = atomic_load_explicit(&own->end, memory_order_relaxed);
    own->tiles[end] = which, atomic_store_explicit(&own->end, end + 1, memory_order_relaxed);
    spin_unlock(&own->locked);
}

static int take(ready_tiles *from, bool is_own) {
    if (from->oldest == from->end) return NO_TILE;
    spin_lock(&from->locked);
    const int oldest = from->oldest, end = from->end,
              which = oldest == end ? NO_TILE : from->tiles[is_own ? end - 1 : oldest];
    if (which != NO_TILE)
        atomic_store_explicit(is_own ? &from->end : &from->oldest, is_own ? end - 1 : oldest + 1,
                              memory_order_relaxed);
    spin_unlock(&from->locked);
    return which;
}

static void run_tile(advance *a, ready_tiles *own, int which, void *scratch) {
    const tile *t = &a->plan->tiles[which];
    const cpu_job *job = &a->kernels[t->kernel];
    const program *p = (const program *)job->kernel;
    for (int i = 0; i < t->nest; i++) p = p->next;
    machine m;
    machine_begin(&m, job, scratch);
    machine_run(&m, p, t->first, t->end);
    for (const int *next = wavefront_successors(a->plan) + t->first_successor;
         next < wavefront_successors(a->plan) + t->successor_end; next++)
        if (atomic_fetch_sub_explicit(&a->waits[*next], 1, memory_order_acq_rel) == 1) push(own, *next);
}

static void run(cpu_job *job, void *scratch) {
    advance *a = job->owned;
    int64_t own = 0;
    if (!cpu_job_claim_nearby(job, scratch, &own)) return;
    for (int done = 0;;) {
        int which = NO_TILE;
        for (int64_t i = 0; which == NO_TILE && i < job->tasks; i++)
            which = take(&a->ready[(own + i) % job->tasks], i == 0);
        if (which != NO_TILE) run_tile(a, &a->ready[own], which, scratch), done++;
        else if (atomic_fetch_sub(&a->tiles_left, done) == done) return;
        else done = 0, sched_yield();
    }
}

static void *take_room(char **next, size_t size) {
    void *room = *next;
    *next += round_up((int64_t)size, 64);
    return room;
}

static kn_status launch_wavefront(backend_device *device, const launch *l) {
    (void)device;
    static backend_kernel kernel = {run};
    const wavefront *plan = NULL;
    const launch *launches = NULL;
    memcpy(&plan, &l->words[0], sizeof(void *)), memcpy(&launches, &l->words[1], sizeof(void *));
    const int threads = (int)min_i64(cpu_queue_threads(), CPU_MOST_SHARES);
    const size_t list = (size_t)plan->tile_count * sizeof(int),
                 jobs = (size_t)plan->kernel_count * sizeof(cpu_job);
    char *next = aligned_alloc(64, (size_t)round_up((int64_t)(sizeof(advance) + plan->size + jobs +
                                                              (size_t)(threads + 1) * (list + 64) + 128),
                                                    64));
    if (!next) return FAIL_HOST_MEMORY();
    advance *a = take_room(&next, sizeof *a);
    a->plan = memcpy(take_room(&next, plan->size), plan, plan->size);
    a->kernels = take_room(&next, jobs), a->waits = take_room(&next, list);
    atomic_init(&a->tiles_left, plan->tile_count);
    for (int i = 0; i < plan->kernel_count; i++)
        cpu_job_fill(&a->kernels[i], &launches[i]), a->kernels[i].keeps_in_cache = true;
    for (int i = 0; i < plan->tile_count; i++) atomic_init(&a->waits[i], plan->tiles[i].predecessors);
    for (int i = 0; i < threads; i++) {
        const int64_t first = share_start(plan->root_count, i, threads),
                      end = share_start(plan->root_count, i + 1, threads);
        a->ready[i] = (ready_tiles){.end = (int)(end - first), .tiles = take_room(&next, list)};
        for (int64_t j = first; j < end; j++) a->ready[i].tiles[end - 1 - j] = wavefront_roots(plan)[j];
    }
    return cpu_queue_launch_owning(&(launch){.kernel = &kernel, .blocks = threads}, a);
}

const routine wavefront_routine = {"wavefront", launch_wavefront};
