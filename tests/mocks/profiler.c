/* A profiler's NVTX library that prints each range: its name in brackets. */
#include "trace/nvtx.h"

#include <stdio.h>

static int push(const char *name) { return printf("[%s", name) < 0; }
static int pop(void) { return putchar(']') < 0; }

__attribute__((visibility("default"))) nvtx_attach_function InitializeInjectionNvtx2;

int InitializeInjectionNvtx2(const void *(*find_export)(uint32_t which)) {
    const nvtx_modules *modules = find_export(NVTX_EXPORT_MODULES);
    const nvtx_edition *edition = find_export(NVTX_EXPORT_EDITION);
    if (!modules || modules->size < sizeof *modules || !edition || edition->edition < 2) return 0;
    edition->note_profiler(NVTX_EDITION);
    nvtx_function **slots = NULL;
    unsigned count = 0;
    for (unsigned module = NVTX_MODULES; module >= NVTX_CORE; module--) {
        if (!modules->find(module, &slots, &count)) return 0;
        for (unsigned i = 1; i < count; i++) *slots[i] = NULL;
    }
    *slots[NVTX_SLOT_PUSH] = (nvtx_function)push;
    *slots[NVTX_SLOT_POP] = (nvtx_function)pop;
    return 1;
}
