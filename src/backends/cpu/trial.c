/* Each thread times its own share of a launch, and the least time counts, since noise only adds. */
#include "backends/cpu/trial.h"

#include "base/util.h"

#include <math.h>

enum { TIMINGS = 4 };

/* Between two that are close, the one that needs less of the caches will do better in company. */
static const double close_ratio = 1.1, clear_ratio = 2;

static void run_timed(cpu_job *job, void *scratch) {
    contestant *own = (contestant *)job->kernel;
    const double start = clock_seconds();
    const int64_t tasks = run_tasks(own->program, job, scratch);
    if (!tasks) return;
    const double rows =
                     (double)slot_value(job->words, own->program->rows) * (double)tasks / (double)job->tasks,
                 seconds = (clock_seconds() - start) / rows;
    for (double best = own->best;
         seconds < best && !atomic_compare_exchange_weak(&own->best, &best, seconds);) {
    }
    own->timings++;
}

void trial_begin(trial *t, program *interpreted, program *compiled) {
    *t = (trial){{{run_timed}, interpreted, INFINITY, 0}, {{run_timed}, compiled, INFINITY, 0}, 0};
}

/* Launches are queued, so until their times are in, the likelier winner gets most of them. */
backend_kernel *trial_next(trial *t, bool *is_over) {
    const double ratio = t->compiled.best / t->interpreted.best;
    const int timings = (int)min_i64(t->compiled.timings, t->interpreted.timings);
    *is_over = timings >= TIMINGS || (timings && ratio < 1 / clear_ratio);
    if (*is_over) return &(ratio < close_ratio ? &t->compiled : &t->interpreted)->program->kernel;
    const unsigned turn = t->launches++;
    return &(turn % (turn < 2 * TIMINGS ? 2 : 64) == 1 ? &t->interpreted : &t->compiled)->kernel;
}
