/* Keeping FFTW's planner to one thread. */
#include "fft/planner.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

typedef struct search {
    int to_skip;
    char path[PATH_MAX];
} search;

/* It only copies the path, since opening a library from here could deadlock. */
static int find_fftw(struct dl_phdr_info *loaded, size_t size, void *context) {
    (void)size;
    search *s = context;
    if (!strstr(basename(loaded->dlpi_name), "fftw") || s->to_skip-- > 0) return 0;
    snprintf(s->path, sizeof s->path, "%s", loaded->dlpi_name);
    return 1;
}

static void *symbol(void *library, const char *prefix, const char *name) {
    char whole[64];
    snprintf(whole, sizeof whole, "%s%s", prefix, name);
    return dlsym(library, whole);
}

/* A wheel renames its libraries, so each that is loaded is asked which copy of FFTW it is bound to. */
static void *open_threads_library(const char *prefix, const void *destroy_plan) {
    for (int position = 0;; position++) {
        search s = {.to_skip = position};
        if (!dl_iterate_phdr(find_fftw, &s)) return NULL;
        void *library = dlopen(s.path, RTLD_LAZY | RTLD_NOLOAD);
        if (!library) continue;
        if (symbol(library, prefix, "destroy_plan") == destroy_plan &&
            symbol(library, prefix, "plan_with_nthreads") && symbol(library, prefix, "init_threads"))
            return library;
        dlclose(library);
    }
}

planner_setting planner_enter(const char *prefix, const void *destroy_plan) {
    void *library = open_threads_library(prefix, destroy_plan);
    if (!library) return (planner_setting){0};
    int (*planner_nthreads)(void) = (int (*)(void))symbol(library, prefix, "planner_nthreads");
    int (*init_threads)(void) = (int (*)(void))symbol(library, prefix, "init_threads");
    /* Before 3.3.9 the number cannot be read, and so stays at one. pyFFTW sets it for each plan. */
    const planner_setting programs = {library, (void (*)(int))symbol(library, prefix, "plan_with_nthreads"),
                                      planner_nthreads ? planner_nthreads() : 0};
    /* Without init_threads, the first setting would void every plan. */
    if (programs.threads != 1 && init_threads()) programs.plan_with_nthreads(1);
    return programs;
}

void planner_leave(planner_setting programs) {
    if (programs.threads > 1) programs.plan_with_nthreads(programs.threads);
    if (programs.library) dlclose(programs.library);
}
