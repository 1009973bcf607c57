/* The CPU's second tier: counting a kernel's work, and compiling it on a thread of its own. */
#include "target/cpu/hot.h"

#include "backends/cpu/compiler.h"
#include "backends/cpu/trial.h"
#include "base/error.h"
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
    vector_request *request;         /* and after it the nests; until it has been compiled */
    bytes image;                     /* for trial_load */
    bool was_on_disk, shuns_disk;    /* the second once the entry there has failed to load */
    backend_kernel *loaded, *winner; /* the trial, and one of its two forms */
};

static cache of_host, of_twin;          /* each under the lock of its device */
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
    cache *known = device_is_host(device) ? &of_host : &of_twin;
    hot_kernel *hot = cache_find(known, r, size);
    if (!hot && known->count < MOST_HOT_KERNELS && (hot = calloc(1, sizeof *hot))) {
        hot->device = device, hot->request = r;
        if (cache_add(known, r, size, hot) == KN_OK) return hot;
        free(hot), hot = NULL;
    }
    free(r);
    return hot;
}

static void report_failure(const hot_kernel *hot) {
    if (hot->device->logs || chosen_policy() == ALWAYS)
        fprintf(stderr, "kiln: a kernel stays in the interpreter: %s\n", kn_last_error());
}

/* Empty if it cannot be built. */
static bytes object_of(hot_kernel *hot, bytes source) {
    const char *identity = hot->device->facts.identity;
    bytes object = {0};
    if ((hot->was_on_disk = !hot->shuns_disk && disk_cache_find(identity, source, &object))) return object;
    const kn_status status = compiler_build(source.data, BUILD_UNASKED, &object);
    if (status == KN_OK) disk_cache_store(identity, source, object);
    if (hot->device->logs) fprintf(stderr, "%s\n", (const char *)source.data);
    if (status != KN_OK) report_failure(hot);
    return status == KN_OK ? object : (bytes){0};
}

static bytes image_of(const trial_header *header, const compiled_nest *each, const nest *nests,
                      bytes object) {
    const size_t each_bytes = header->nest_count * sizeof *each,
                 size = sizeof *header + each_bytes + header->nests_bytes + object.size;
    void *image = malloc(size), *at = image;
    if (!image) return (bytes){0};
    at = mempcpy(at, header, sizeof *header), at = mempcpy(at, each, each_bytes);
    memcpy(mempcpy(at, nests, header->nests_bytes), object.data, object.size);
    return (bytes){image, size};
}

static void compile(hot_kernel *hot) {
    const nest *nests = nests_of(hot->request);
    trial_header header = {.nests_bytes = nests_bytes(nests), .is_won = chosen_policy() == ALWAYS};
    for (const nest *n = nests; n; n = nest_next(n)) header.nest_count++;
    compiled_nest *each = calloc(header.nest_count + 1, sizeof *each);
    text source = {0};
    bytes object = {0};
    if (each && emit_vectors(nests, hot->request, each, &source))
        object = object_of(hot, (bytes){source.chars, source.length});
    if (object.data) hot->image = image_of(&header, each, nests, object);
    free(each), free(source.chars), free(object.data);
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
    if (atomic_exchange(&compiling_process, getpid()) == getpid()) return;
    if (!guards_exit) guards_exit = atexit(stop_compiler) == 0;
    hot->heat = COMPILING;
    if (thread_start(compile_in_background, hot) == KN_OK) return;
    compiling_process = 0;
    hot->heat = SETTLED;
}

/* Here, under the device's lock, no fork can catch the loader halfway. */
static kn_status install(kn_device *device, hot_kernel *hot) {
    const kn_status status =
        hot->image.data ? device->backend->load(device->state, NULL, hot->image, &hot->loaded) : KN_OK;
    if (status == KN_ERROR_DEVICE_LOST) return status; /* the next worker will load it */
    *(hot->was_on_disk ? &device->disk_cache_hits : &device->compiles) += hot->loaded != NULL;
    if (status != KN_OK && !hot->was_on_disk) report_failure(hot);
    free(hot->image.data), hot->image = (bytes){0};
    if (!hot->loaded && hot->was_on_disk) { /* building it again replaces the entry */
        hot->shuns_disk = true, hot->was_on_disk = false, hot->heat = WARMING;
        return KN_OK;
    }
    free(hot->request), hot->request = NULL;
    hot->heat = hot->loaded && device_is_host(device) ? ON_TRIAL : SETTLED;
    return KN_OK;
}

/* A wavefront needs the winner itself. A worker has none, and so is left to its trials. */
static void look_for_winner(const kn_device *device, hot_kernel *hot) {
    double ratio = 0;
    backend_kernel *winner = trial_winner(hot->loaded, &ratio);
    if (!winner) return;
    if (device->logs && chosen_policy() != ALWAYS)
        fprintf(stderr, "kiln: %s: a compiled kernel takes %.2f of the interpreter's time\n", device->name,
                ratio);
    hot->winner = winner, hot->heat = SETTLED;
}

kn_status warm_up(kn_device *device, const kernel *k, size_t output_bytes, warmth *own) {
    if (own->is_settled || (own->is_settled = !device_is_cpu(device) || chosen_policy() == NEVER))
        return KN_OK;
    const double work = k->work + step_overhead * (double)nests_bytes(k->nest) / sizeof(step);
    if (!own->has_looked && ((own->work += work) >= worth_counting || chosen_policy() == ALWAYS))
        own->shared = hot_kernel_for(device, k, output_bytes), own->has_looked = true;
    hot_kernel *hot = own->shared;
    if (!hot) return KN_OK;
    while (hot->heat == WARMING && chosen_policy() == ALWAYS) {
        compile(hot);
        TRY(install(device, hot));
    }
    if (hot->heat == WARMING) {
        const bool is_back = hot->work > 0;
        if ((hot->work += work) >= (is_back ? hot_work : hot_at_once)) start_compiling(hot);
    }
    if (hot->heat == COMPILED) TRY(install(device, hot));
    if (hot->heat == ON_TRIAL) look_for_winner(device, hot);
    own->replacement = hot->winner ? hot->winner : hot->loaded, own->is_settled = hot->heat == SETTLED;
    return KN_OK;
}
