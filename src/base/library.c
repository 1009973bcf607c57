/* Optional shared libraries, opened on first use. */
#include "base/library.h"

#include "base/error.h"
#include "base/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t load_lock = PTHREAD_MUTEX_INITIALIZER;
static int forks; /* counted, since getpid would cost a system call on every launch */

static void enter_child(void) {
    forks++;
    pthread_mutex_init(&load_lock, NULL); /* its holder, if any, was left behind in the parent */
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, enter_child); }

const char *library_path(const library *bound) {
    struct link_map *file = NULL;
    dlinfo(bound->handle, RTLD_DI_LINKMAP, &file);
    return file->l_name;
}

void *library_find(const library *bound, const char *name) {
    char prefixed[128];
    snprintf(prefixed, sizeof prefixed, "%s%s", bound->prefix ? bound->prefix : "", name);
    void *address = dlsym(bound->handle, prefixed);
    return address ? address : dlsym(bound->handle, name);
}

typedef struct search {
    library *wanted;
    library_check *check;
    void *context;
    text attempts, objections;
} search;

static bool bind_symbols(search *s) {
    for (const library_symbol *symbol = s->wanted->symbols; symbol->name; symbol++) {
        void *address = library_find(s->wanted, symbol->name);
        if (!address) return text_add(&s->attempts, " (has no %s)", symbol->name), false;
        memcpy(symbol->slot, &address, sizeof address);
    }
    return true;
}

static bool passes_check(search *s) {
    if (!s->check || s->check(s->wanted, s->context) == KN_OK) return true;
    /* Several candidates often lead to one file. */
    if (!s->objections.chars || !strstr(s->objections.chars, kn_last_error()))
        text_add(&s->objections, "%s: %s. ", library_path(s->wanted), kn_last_error());
    return false;
}

static bool accept_or_close(search *s) {
    if (bind_symbols(s) && passes_check(s)) return true;
    dlclose(s->wanted->handle);
    return false;
}

static bool try_loaded(search *s, const char *soname) {
    if (!(s->wanted->handle = dlopen(soname, RTLD_NOW | RTLD_NOLOAD))) return false;
    text_add(&s->attempts, "%sthe loaded %s", s->attempts.length ? ", " : "", soname);
    return accept_or_close(s);
}

static bool try_path(search *s, const char *path) {
    text_add(&s->attempts, "%s%s", s->attempts.length ? ", " : "", path);
    if ((s->wanted->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL))) return accept_or_close(s);
    /* Plain absence goes without saying, which leaves the message room for every place. */
    const char *reason = dlerror();
    const bool absent = strstr(reason, path) == reason && strstr(reason, "No such file");
    if (!absent) text_add(&s->attempts, " (%s)", reason);
    return false;
}

/* Gives the count of handles. A soname that the process has already is left as it is. */
static int open_companions(const library *wanted, const char *path, void **handles) {
    if (!wanted->companions || !strchr(path, '/') || access(path, F_OK) != 0) return 0;
    const int folder_length = (int)(basename(path) - path);
    int count = 0;
    for (const char *const *name = wanted->companions; *name && count < LIBRARY_MOST_COMPANIONS; name++) {
        char file[PATH_MAX];
        if (snprintf(file, sizeof file, "%.*s%s", folder_length, path, *name) >= PATH_MAX) continue;
        void *handle = dlopen(basename(file), RTLD_NOW | RTLD_NOLOAD);
        if (handle || (handle = dlopen(file, RTLD_NOW | RTLD_LOCAL))) handles[count++] = handle;
    }
    return count;
}

static bool try_file(search *s, const char *folder, size_t folder_length, const char *rest) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%s", (int)folder_length, folder, rest) >= PATH_MAX) return false;
    void *companions[LIBRARY_MOST_COMPANIONS];
    int count = open_companions(s->wanted, path, companions);
    if (try_path(s, path)) return true;
    while (count) dlclose(companions[--count]);
    return false;
}

static bool try_candidate(search *s, const char *candidate) {
    if (candidate[0] == *LIBRARY_IF_LOADED) return try_loaded(s, candidate + 1);
    if (candidate[0] != '$') return try_file(s, "", 0, candidate);
    char variable[64];
    const int length = (int)strcspn(++candidate, ":/");
    snprintf(variable, sizeof variable, "%.*s", length, candidate);
    const bool is_list = candidate[length] == ':';
    for (const char *folder = secure_getenv(variable); folder && *folder;) {
        const size_t folder_length = strcspn(folder, is_list ? ":" : "");
        if (folder_length && try_file(s, folder, folder_length, candidate + length + is_list)) return true;
        folder += folder_length + (folder[folder_length] == ':');
    }
    return false;
}

static kn_status try_candidates(search *s) {
    library *wanted = s->wanted;
    bool found = false;
    wanted->warning[0] = '\0';
    for (const char *const *candidate = wanted->candidates; *candidate && !found; candidate++) {
        const size_t start = s->attempts.length;
        found = try_candidate(s, *candidate);
        const bool names_a_file = **candidate == '$' && !strchr(*candidate, '/');
        if (!found && names_a_file && s->attempts.chars && s->attempts.length > start)
            snprintf(wanted->warning, sizeof wanted->warning, "%s is passed over: cannot load %s",
                     *candidate + 1, s->attempts.chars + start);
    }
    if (found) {
        wanted->forks_at_load = forks;
        wanted->loaded = true;
    } else {
        error_record(KN_ERROR_UNAVAILABLE, "cannot load %s: %s%s %s. Tried %s", wanted->name,
                     s->objections.chars ? s->objections.chars : "",
                     s->objections.chars ? "Install" : "install", wanted->package,
                     s->attempts.chars ? s->attempts.chars : "nothing");
    }
    free(s->attempts.chars), free(s->objections.chars);
    return found ? KN_OK : KN_ERROR_UNAVAILABLE;
}

kn_status library_load_checked(library *wanted, library_check *check, void *context) {
    if (wanted->loaded) return KN_OK;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&load_lock);
    const kn_status status =
        wanted->loaded ? KN_OK
                       : try_candidates(&(search){.wanted = wanted, .check = check, .context = context});
    pthread_mutex_unlock(&load_lock);
    return status;
}

kn_status library_load(library *wanted) { return library_load_checked(wanted, NULL, NULL); }

bool library_is_inherited(const library *driver) { return driver->loaded && driver->forks_at_load != forks; }

kn_status library_check_fork(const library *driver, kn_status refusal) {
    if (!library_is_inherited(driver)) return KN_OK;
    return FAIL(
        refusal,
        "%s cannot be used after fork, because the parent process had used it: fork earlier, or start "
        "the child with exec (in Python, the 'spawn' start method)",
        driver->name);
}
