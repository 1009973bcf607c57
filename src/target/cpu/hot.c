/* The CPU's second tier: counting a nest's work, and compiling it on a thread of its own. */
#include "target/cpu/hot.h"

#include "backends/cpu/compiler.h"
#include "backends/cpu/runs.h"
#include "base/thread.h"
#include "base/util.h"
#include "codegen/runs.h"
#include "runtime/disk_cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_HOT_NESTS = 4096 };

/* In steps: a few hundredths of a second on one core, against a tenth or two for the compiler. */
static const double hot_work = 5e8, longest_wait_at_exit = 2;

typedef enum heat { WARMING, COMPILING, COMPILED, SETTLED } heat;
typedef enum policy { UNREAD, NEVER, WHEN_HOT, ALWAYS } policy;

struct hot_nest {
    _Atomic heat heat; /* while it is COMPILING, the fields belong to that thread */
    double work;
    const kn_device *device;
    nest *nest;
    backend_kernel *kernel;
    bytes object;
    bool was_on_disk;
};

static cache hot_nests;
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

hot_nest *hot_nest_for(kn_device *device, const nest *n) {
    if (!device_is_host(device) || chosen_policy() == NEVER) return NULL;
    hot_nest *hot = cache_find(&hot_nests, n, nests_bytes(n));
    if (hot || hot_nests.count == MOST_HOT_NESTS) return hot;
    nest *with_runs = nest_with_runs(n);
    if (with_runs && (hot = malloc(sizeof *hot))) *hot = (hot_nest){.device = device, .nest = with_runs};
    if (hot && cache_add(&hot_nests, n, nests_bytes(n), hot) == KN_OK) return hot;
    free(hot), free(with_runs);
    return NULL;
}

static void compile(hot_nest *hot) {
    text source = {0};
    if (program_new(hot->nest, &hot->kernel) == KN_OK)
        emit_runs(hot->nest, (const program *)hot->kernel, &source);
    const char *identity = hot->device->facts.identity;
    const bytes key = {source.chars, source.length};
    if (source.chars && !source.failed &&
        !(hot->was_on_disk = disk_cache_find(identity, key, &hot->object))) {
        if (compiler_build(source.chars, &hot->object) == KN_OK) disk_cache_store(identity, key, hot->object);
        else hot->object = (bytes){0};
        if (hot->device->logs)
            fprintf(stderr, "%s%s\n", source.chars, hot->object.data ? "" : kn_last_error());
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
static void await_compiler(void) {
    const double start = clock_seconds();
    while (compiling_process == getpid() && clock_seconds() - start < longest_wait_at_exit)
        back_off(clock_seconds() - start);
}

static void start_compiling(hot_nest *hot) {
    static bool guards_exit;
    if (compiling_process && compiling_process == getpid()) return;
    if (!guards_exit) guards_exit = atexit(await_compiler) == 0;
    compiling_process = getpid();
    hot->heat = COMPILING;
    if (thread_start(compile_in_background, hot) == KN_OK) return;
    compiling_process = 0;
    hot->heat = SETTLED;
}

/* Here, under the device's lock, no fork can catch the loader halfway. */
static void install(kn_device *device, hot_nest *hot) {
    program *p = (program *)hot->kernel;
    if (hot->object.data && program_bind(p, hot->nest, hot->object) == KN_OK &&
        (chosen_policy() == ALWAYS || program_gains(p)))
        ++*(hot->was_on_disk ? &device->disk_cache_hits : &device->compiles);
    else free(hot->kernel), hot->kernel = NULL;
    free(hot->object.data), free(hot->nest);
    hot->object.data = hot->nest = NULL;
    hot->heat = SETTLED;
}

backend_kernel *hot_nest_kernel(kn_device *device, hot_nest *hot, double work) {
    if (hot->heat == WARMING && chosen_policy() == ALWAYS) compile(hot);
    if (hot->heat == WARMING && (hot->work += work) >= hot_work) start_compiling(hot);
    if (hot->heat == COMPILED) install(device, hot);
    return hot->heat == SETTLED ? hot->kernel : NULL;
}
