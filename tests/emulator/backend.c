/* The emulated device's memory, events and graphs. All work is done at the call. */
#include "emulator/emulator.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256, UNWRITTEN = 0x5b };

static kn_status count_devices(int *count) { return *count = 1, KN_OK; }

static kn_status open_device(int number, backend_device **device, device_facts *facts) {
    (void)number;
    static char state;
    *device = (backend_device *)&state;
    *facts = (device_facts){.description = "emulated on the host",
                            .identity = "emulated",
                            .memory_bytes = (size_t)8 << 30,
                            .processors = 132,
                            .max_block_threads = MOST_BLOCK_THREADS,
                            .max_shared_bytes = 48 << 10,
                            .has_float64 = true,
                            .adds_atomically = true};
    return KN_OK;
}

static kn_status allocate(backend_device *device, size_t size, void **memory) {
    (void)device;
    if (posix_memalign(memory, ALIGNMENT, size)) return FAIL_HOST_MEMORY();
    memset(*memory, UNWRITTEN, size);
    return KN_OK;
}

static void release(backend_device *device, bytes memory) { (void)device, free(memory.data); }

static kn_status upload(backend_device *device, void *memory, size_t offset, const void *host, size_t size) {
    return (void)device, memcpy((char *)memory + offset, host, size), KN_OK;
}

static kn_status download(backend_device *device, void *memory, size_t offset, void *host, size_t size) {
    return (void)device, memcpy(host, (char *)memory + offset, size), KN_OK;
}

static kn_status record(backend_device *device, backend_event **event) {
    return *event = (backend_event *)device, KN_OK;
}

static kn_status wait_for(backend_device *device, backend_event *event, double seconds) {
    return (void)device, (void)event, (void)seconds, KN_OK;
}

static void forget(backend_device *device, backend_event *event) { (void)device, (void)event; }

/* With graphs, as CUDA has them, a program that runs again is launched as one and has its arguments patched.
 */
typedef struct saved_launch {
    launch launch;
    bytes buffers[LAUNCH_MAX_BUFFERS];
    int64_t words[LAUNCH_MAX_WORDS];
} saved_launch;

struct backend_graph {
    int count;
    saved_launch launches[];
};

static kn_status change_graph(backend_device *device, backend_graph *graph, int position,
                              const launch *changed) {
    (void)device;
    saved_launch *saved = &graph->launches[position];
    saved->launch = *changed;
    saved->launch.buffers =
        memcpy(saved->buffers, changed->buffers, (size_t)changed->buffer_count * sizeof(bytes));
    saved->launch.words = memcpy(saved->words, changed->words, (size_t)changed->word_count * sizeof(int64_t));
    return KN_OK;
}

static kn_status make_graph(backend_device *device, int count, const launch *const *launches,
                            backend_graph **graph) {
    if (!(*graph = malloc(sizeof **graph + (size_t)count * sizeof(saved_launch)))) return FAIL_HOST_MEMORY();
    (*graph)->count = count;
    for (int i = 0; i < count; i++) TRY(change_graph(device, *graph, i, launches[i]));
    return KN_OK;
}

static kn_status launch_graph(backend_device *device, backend_graph *graph) {
    for (int i = 0; i < graph->count; i++) TRY(emulator_launch(device, &graph->launches[i].launch));
    return KN_OK;
}

static void free_graph(backend_device *device, backend_graph *graph) { (void)device, free(graph); }

/* The linker takes these two in place of the library's own. */

const backend opencl_backend = {.kind = "opencl",
                                .language = LANGUAGE_OPENCL,
                                .count = count_devices,
                                .open = open_device,
                                .allocate = allocate,
                                .release = release,
                                .upload = upload,
                                .download = download,
                                .compile = emulator_compile,
                                .unload = emulator_unload,
                                .launch = emulator_launch,
                                .record = record,
                                .wait = wait_for,
                                .forget = forget,
                                .make_graph = make_graph,
                                .change_graph = change_graph,
                                .launch_graph = launch_graph,
                                .free_graph = free_graph};

kn_status refuse_clblast(void) __asm__("__wrap_clblast_load");
kn_status refuse_clblast(void) { return FAIL(KN_ERROR_UNAVAILABLE, "the emulator has no CLBlast"); }
