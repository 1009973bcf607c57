/* Optional shared libraries, opened on first use so that a missing one never stops Kiln from loading. */
#ifndef KILN_BASE_LIBRARY_H
#define KILN_BASE_LIBRARY_H

#include <kiln/base.h>
#include <stdatomic.h>

typedef struct library_symbol {
    const char *name;
    void *slot; /* the function pointer to fill in */
} library_symbol;

#define LIBRARY_IF_LOADED "?"
enum { LIBRARY_MOST_COMPANIONS = 8 };

/* Define one statically, with the first four fields. The lists end with a NULL. */
typedef struct library {
    const char *name;    /* for people: "the CUDA driver" */
    const char *package; /* completes "install ..." */
    /* Tried in order: sonames, paths, or "$VARIABLE/path", which is passed over if the variable is not set.
     * In "$VARIABLE:/path", the variable lists folders as PATH does. A soname after LIBRARY_IF_LOADED is
     * taken only if the process has it already. */
    const char *const *candidates;
    const library_symbol *symbols;
    const char *prefix; /* optional: what some builds put in front of every symbol */
    /* Optional: what it needs, in order, as paths from its own folder. Those that are there are opened first,
     * or LD_LIBRARY_PATH could supply copies from another release. */
    const char *const *companions;
    atomic_bool loaded;
    int forks_at_load;
    void *handle;
    char warning[512]; /* why a file that a variable names was passed over, or "" */
} library;

/* Binds every symbol from the first candidate that has them all. Cheap once it has succeeded, and safe from
 * any thread. The library is never closed. Failure is KN_ERROR_UNAVAILABLE. */
kn_status library_load(library *wanted);

/* The same, but closes and passes over each copy that the check fails, for the reason that it records. */
typedef kn_status library_check(const library *bound, void *context);
kn_status library_load_checked(library *wanted, library_check *check, void *context);

/* Of one that is bound: its file, and a symbol that it need not have. */
const char *library_path(const library *bound);
void *library_find(const library *bound, const char *name);

/* Whether it was an ancestor of this process that loaded the library, before a fork. */
bool library_is_inherited(const library *driver);

/* For drivers, whose threads and device state do not survive fork: fails with `refusal` if it is inherited.
 */
kn_status library_check_fork(const library *driver, kn_status refusal);

#endif
