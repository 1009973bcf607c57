/* The CPU's second tier: counting a kernel's work, and compiling it on a thread of its own. */
#include "target/cpu/hot.h"

#include "backends/cpu/compiler.h"
#include "backends/cpu/trial.h"
#include "base/thread.h"
#include "base/util.h"
#include "codegen/vectors.h"
#include "runtime/disk_cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_HOT_KERNELS = 4096 };

/* In steps of one element, of which a core does several in a nanosecond. The compiler takes a tenth of a
 * second on another core, if there is one. A kernel that has come back after some milliseconds of work is
 * likely to come back for longer than that; one launch alone has to be long. */
static const double step_overhead = 64, worth_counting = 1e5, hot_work = 4e7, hot_at_once = 5e8;

typedef enum heat { WARMING, COMPILING, COMPILED, ON_TRIAL, SETTLED } heat;
typedef enum policy { UNREAD, NEVER, WHEN_HOT, ALWAYS } policy;

struct hot_kernel {
    _Atomic heat heat; /* while it is COMPILING, the fields belong to that thread */
    double work;
    const kn_device *device;
    vector_request *request; /* and after it the nests; until it has been compiled */
    compiled_nest *each;
    bytes object;
    bool was_on_disk, shuns_disk; /* the second once the entry there has failed to load */
    trial trial;
    backend_kernel *winner;
};

static cache hot_kernels;
static _Atomic pid_t compiling_process; /* one compile at a time; a child of fork has none */

static policy chosen_policy(void) {
    static policy chosen;
    if (chosen == UNREAD) {
        const char *setting = getenv("KILN_COMPILE");
        chosen = !setting                                             ? WHEN_HOT
                 : !strcmp(setting, "always")                         ? ALWAYS
                 : !strcmp(setting, "never") || !strcmp(setting, "0") ? NEVER
                                                                      : WHEN_HOT;
    }
    return chosen;
}

static const nest *nests_of(const vector_request *r) { return (const nest *)(r + 1); }

static void describe(const kernel *k, size_t output_bytes, vector_request *r) {
    r->register_bytes = cpu_loops_chosen()->register_bytes,
    r->has_large_output = output_bytes >= STREAM_FROM_BYTES;
    memcpy(r->words, k->words, (size_t)k->word_count * sizeof(int64_t));
    for (int i = 0; i < k->binding_count; i++)
        r->varies[k->bindings[i].word] = true, r->words[k->bindings[i].word] = 0;
    if (k->nest->fault_buffer >= 0) r->words[k->word_count - 1] = 0;
    for (const nest *n = k->nest; n; n = nest_next(n))
        r->words[n->rows] = min_i64(k->words[n->rows], MOST_ROWS_TOLD), r->words[n->rows_per_task] = 0;
    memcpy(r + 1, k->nest, nests_bytes(k->nest));
}

static hot_kernel *hot_kernel_for(const kn_device *device, const kernel *k, size_t output_bytes) {
    const size_t size = sizeof(vector_request) + nests_bytes(k->nest);
    vector_request *r = calloc(1, size);
    if (!r) return NULL;
    describe(k, output_bytes, r);
    hot_kernel *hot = cache_find(&hot_kernels, r, size);
    if (!hot && hot_kernels.count < MOST_HOT_KERNELS && (hot = calloc(1, sizeof *hot))) {
        hot->device = device, hot->request = r;
        if (cache_add(&hot_kernels, r, size, hot) == KN_OK) return hot;
        free(hot), hot = NULL;
    }
    free(r);
    return hot;
}

static void report_failure(const hot_kernel *hot) {
    if (hot->device->logs || chosen_policy() == ALWAYS)
        fprintf(stderr, "kiln: a kernel stays in the interpreter: %s\n", kn_last_error());
}

static void compile(hot_kernel *hot) {
    size_t count = 0;
    for (const nest *n = nests_of(hot->request); n; n = nest_next(n)) count++;
    text source = {0};
    const char *identity = hot->device->facts.identity;
    if ((hot->each = calloc(count + 1, sizeof *hot->each)) &&
        emit_vectors(nests_of(hot->request), hot->request, hot->each, &source) &&
        !(hot->was_on_disk = !hot->shuns_disk &&
                             disk_cache_find(identity, (bytes){source.chars, source.length}, &hot->object))) {
        const kn_status status = compiler_build(source.chars, BUILD_UNASKED, &hot->object);
        if (status == KN_OK) disk_cache_store(identity, (bytes){source.chars, source.length}, hot->object);
        else hot->object = (bytes){0};
        if (hot->device->logs) fprintf(stderr, "%s\n", source.chars);
        if (status != KN_OK) report_failure(hot);
    }
    free(source.chars);
    hot->heat = COMPILED;
}

static void *compile_in_background(void *hot) {
    compile(hot);
    compiling_process = 0;
    return NULL;
}

/* The compiler would otherwise outlive the program, and leave its output behind. */
static void stop_compiler(void) {
    for (const double start = clock_seconds(); compiling_process == getpid() && clock_seconds() - start < 2;)
        compiler_abandon(), back_off(clock_seconds() - start);
}

static void start_compiling(hot_kernel *hot) {
    static bool guards_exit;
    if (compiling_process && compiling_process == getpid()) return;
    if (!guards_exit) guards_exit = atexit(stop_compiler) == 0;
    compiling_process = getpid();
    hot->heat = COMPILING;
    if (thread_start(compile_in_background, hot) == KN_OK) return;
    compiling_process = 0;
    hot->heat = SETTLED;
}

/* Here, under the device's lock, no fork can catch the loader halfway. */
static void install(kn_device *device, hot_kernel *hot) {
    backend_kernel *interpreted = NULL, *compiled = NULL;
    const bool is_loaded = hot->object.data && program_new(nests_of(hot->request), &interpreted) == KN_OK &&
                           program_new(nests_of(hot->request), &compiled) == KN_OK &&
                           program_bind((program *)compiled, hot->each, hot->object) == KN_OK;
    *(hot->was_on_disk ? &device->disk_cache_hits : &device->compiles) += is_loaded;
    if (is_loaded) trial_begin(&hot->trial, (program *)interpreted, (program *)compiled);
    else free(interpreted), free(compiled);
    if (!is_loaded && hot->object.data && !hot->was_on_disk) report_failure(hot);
    free(hot->object.data), free(hot->each);
    hot->object.data = NULL, hot->each = NULL;
    if (!is_loaded && hot->was_on_disk) { /* building it again replaces the entry */
        hot->shuns_disk = true, hot->was_on_disk = false, hot->heat = WARMING;
        return;
    }
    free(hot->request), hot->request = NULL;
    hot->winner = is_loaded ? compiled : NULL,
    hot->heat = is_loaded && chosen_policy() != ALWAYS ? ON_TRIAL : SETTLED;
}

bool warm_up(kn_device *device, const kernel *k, size_t output_bytes, warmth *own) {
    if (own->is_settled || (own->is_settled = !device_is_host(device) || chosen_policy() == NEVER))
        return false;
    const double work = k->work + step_overhead * (double)nests_bytes(k->nest) / sizeof(step);
    if (!own->has_looked && ((own->work += work) >= worth_counting || chosen_policy() == ALWAYS))
        own->shared = hot_kernel_for(device, k, output_bytes), own->has_looked = true;
    hot_kernel *hot = own->shared;
    if (!hot) return false;
    while (hot->heat == WARMING && chosen_policy() == ALWAYS) compile(hot), install(device, hot);
    if (hot->heat == WARMING) {
        const bool is_back = hot->work > 0;
        if ((hot->work += work) >= (is_back ? hot_work : hot_at_once)) start_compiling(hot);
    }
    if (hot->heat == COMPILED) install(device, hot);
    if ((own->is_settled = hot->heat == SETTLED)) own->winner = hot->winner;
    return hot->heat == ON_TRIAL;
}

backend_kernel *next_on_trial(const kn_device *device, const warmth *own) {
    hot_kernel *hot = own->shared;
    bool is_over = false;
    backend_kernel *next = trial_next(&hot->trial, &is_over);
    if (is_over && device->logs)
        fprintf(stderr, "kiln: %s: a compiled kernel takes %.2f of the interpreter's time\n", device->name,
                hot->trial.compiled.best / hot->trial.interpreted.best);
    if (is_over) hot->winner = next, hot->heat = SETTLED;
    return next;
}
