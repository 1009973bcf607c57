/* The client's side of NVTX's handshake with a profiler. */
#include "trace/nvtx.h"

#include <stdlib.h>

/* Kiln calls two of these, but a profiler may insist on filling in them all. */
static nvtx_function functions[NVTX_MODULES + 1][NVTX_SLOTS];

static int find_module(unsigned module, nvtx_function ***slots, unsigned *count) {
    static nvtx_function *addresses[NVTX_MODULES + 1][NVTX_SLOTS + 1]; /* the first and last are NULL */
    if (module < 1 || module > NVTX_MODULES) return 0;
    for (int i = 1; i < NVTX_SLOTS; i++) addresses[module][i] = &functions[module][i];
    if (slots) *slots = addresses[module];
    if (count) *count = NVTX_SLOTS;
    return 1;
}

static void note_profiler(uint32_t edition) { (void)edition; }

static const void *find_export(uint32_t which) {
    static const nvtx_modules modules = {sizeof modules, find_module};
    static const nvtx_edition edition = {sizeof edition, NVTX_EDITION, 0, note_profiler};
    if (which == NVTX_EXPORT_MODULES) return &modules;
    return which == NVTX_EXPORT_EDITION ? &edition : NULL;
}

static nvtx_attach_function *attach;
library nvtx_library = {
    .name = "the profiler's NVTX library",
    .package = "Nsight Systems, which names it in NVTX_INJECTION64_PATH when it runs a program",
    .candidates = (const char *const[]){"$NVTX_INJECTION64_PATH", NULL},
    .symbols = (const library_symbol[]){{"InitializeInjectionNvtx2", &attach}, {NULL, NULL}},
};

bool nvtx_attach(void) {
    return getenv("NVTX_INJECTION64_PATH") && library_load(&nvtx_library) == KN_OK && attach(find_export) &&
           functions[NVTX_CORE][NVTX_SLOT_PUSH] && functions[NVTX_CORE][NVTX_SLOT_POP];
}

void nvtx_push(const char *name) { ((nvtx_push_function *)functions[NVTX_CORE][NVTX_SLOT_PUSH])(name); }
void nvtx_pop(void) { ((nvtx_pop_function *)functions[NVTX_CORE][NVTX_SLOT_POP])(); }
