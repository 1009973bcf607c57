/* Each thread times its own share of a launch, and the least time counts, since noise only adds. */
#include "backends/cpu/trial.h"

#include "base/error.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>

enum { TIMINGS = 4 };

/* Between two that are close, the one that needs less of the caches will do better in company. */
static const double close_ratio = 1.1, clear_ratio = 2;

typedef struct contestant {
    backend_kernel kernel;
    program *program;
    _Atomic double best; /* seconds for each row of the first nest */
    atomic_int timings;
} contestant;

typedef struct trial {
    backend_kernel kernel; /* with nothing to run */
    contestant interpreted, compiled;
    backend_kernel *winner;
    unsigned launches;
} trial;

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

kn_status trial_load(bytes image, backend_kernel **kernel) {
    const trial_header *header = image.data;
    const compiled_nest *each = (const compiled_nest *)(header + 1);
    const nest *nests = (const nest *)(each + header->nest_count);
    char *object = (char *)nests + header->nests_bytes, *end = (char *)image.data + image.size;
    backend_kernel *interpreted = NULL, *compiled = NULL;
    trial *t = malloc(sizeof *t);
    kn_status status = t ? program_new(nests, &interpreted) : FAIL_HOST_MEMORY();
    if (status == KN_OK) status = program_new(nests, &compiled);
    if (status == KN_OK)
        status = program_bind((program *)compiled, each, (bytes){object, (size_t)(end - object)});
    if (status != KN_OK) {
        free(t), free(interpreted), free(compiled);
        return status;
    }
    *t = (trial){.interpreted = {{run_timed}, (program *)interpreted, INFINITY, 0},
                 .compiled = {{run_timed}, (program *)compiled, INFINITY, 0},
                 .winner = header->is_won ? compiled : NULL};
    *kernel = &t->kernel;
    return KN_OK;
}

static double ratio_of(const trial *t) { return t->compiled.best / t->interpreted.best; }

/* Launches are queued, so until their times are in, the likelier winner gets most of them. */
backend_kernel *trial_next(backend_kernel *kernel) {
    if (kernel->run) return kernel;
    trial *t = (trial *)kernel;
    if (t->winner) return t->winner;
    const double ratio = ratio_of(t);
    const int timings = (int)min_i64(t->compiled.timings, t->interpreted.timings);
    if (timings >= TIMINGS || (timings && ratio < 1 / clear_ratio))
        return t->winner = &(ratio < close_ratio ? &t->compiled : &t->interpreted)->program->kernel;
    const unsigned turn = t->launches++;
    return &(turn % (turn < 2 * TIMINGS ? 2 : 64) == 1 ? &t->interpreted : &t->compiled)->kernel;
}

backend_kernel *trial_winner(const backend_kernel *kernel, double *ratio) {
    const trial *t = (const trial *)kernel;
    *ratio = ratio_of(t);
    return t->winner;
}
