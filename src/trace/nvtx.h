/* NVTX ranges. NVTX has no library to link: a profiler names its own in the environment, and each client
 * hands that library tables to fill in. tests/internal/check_nvtx_api.c compares these with the real headers.
 */
#ifndef KILN_TRACE_NVTX_H
#define KILN_TRACE_NVTX_H

#include "base/library.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NVTX_EDITION = 3, NVTX_EXPORT_MODULES = 1, NVTX_EXPORT_EDITION = 3 };
/* Modules are numbered from 1, and none has more slots than this. */
enum { NVTX_MODULES = 6, NVTX_SLOTS = 16, NVTX_CORE = 1, NVTX_SLOT_PUSH = 9, NVTX_SLOT_POP = 11 };

typedef void (*nvtx_function)(void);
typedef int nvtx_push_function(const char *name), nvtx_pop_function(void);
typedef int nvtx_attach_function(const void *(*find_export)(uint32_t which));

typedef struct nvtx_modules {
    size_t size;
    int (*find)(unsigned module, nvtx_function ***slots, unsigned *count);
} nvtx_modules;

typedef struct nvtx_edition {
    size_t size;
    uint32_t edition, reserved;
    void (*note_profiler)(uint32_t edition);
} nvtx_edition;

extern library nvtx_library;

/* Whether a profiler takes ranges. Call it once, before the others. */
bool nvtx_attach(void);
void nvtx_push(const char *name);
void nvtx_pop(void);

#endif
