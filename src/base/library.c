/* Optional shared libraries, opened on first use. */
#include "base/library.h"

#include "base/error.h"
#include "base/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t load_lock = PTHREAD_MUTEX_INITIALIZER;
static int forks; /* counted, since getpid would cost a system call on every launch */

static void enter_child(void) {
    forks++;
    pthread_mutex_init(&load_lock, NULL); /* its holder, if any, was left behind in the parent */
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, enter_child); }

static bool expand(const char *candidate, char path[PATH_MAX]) {
    const char *folder = "";
    if (candidate[0] == '$') {
        char variable[64];
        const int length = (int)strcspn(++candidate, "/");
        snprintf(variable, sizeof variable, "%.*s", length, candidate);
        folder = secure_getenv(variable);
        if (!folder || !folder[0]) return false;
        candidate += length;
    }
    return snprintf(path, PATH_MAX, "%s%s", folder, candidate) < PATH_MAX;
}

static void *find_symbol(void *handle, const char *prefix, const char *name) {
    char prefixed[128];
    snprintf(prefixed, sizeof prefixed, "%s%s", prefix ? prefix : "", name);
    void *address = dlsym(handle, prefixed);
    return address ? address : dlsym(handle, name);
}

static bool bind_from(const char *path, const library *wanted, text *attempts) {
    text_add(attempts, "%s%s", attempts->length ? ", " : "", path);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        /* Plain absence goes without saying, which leaves the message room for every place. */
        const char *reason = dlerror();
        const bool absent = strstr(reason, path) == reason && strstr(reason, "No such file");
        if (!absent) text_add(attempts, " (%s)", reason);
        return false;
    }
    for (const library_symbol *symbol = wanted->symbols; symbol->name; symbol++) {
        void *address = find_symbol(handle, wanted->prefix, symbol->name);
        if (!address) {
            text_add(attempts, " (has no %s)", symbol->name);
            dlclose(handle);
            return false;
        }
        memcpy(symbol->slot, &address, sizeof address);
    }
    return true;
}

static kn_status search(library *wanted) {
    text attempts = {0};
    bool found = false;
    for (const char *const *candidate = wanted->candidates; *candidate && !found; candidate++) {
        char path[PATH_MAX];
        found = expand(*candidate, path) && bind_from(path, wanted, &attempts);
    }
    if (found) {
        wanted->forks_at_load = forks;
        wanted->loaded = true;
    } else {
        error_record(KN_ERROR_UNAVAILABLE, "cannot load %s: install %s. Tried %s", wanted->name,
                     wanted->package, attempts.chars ? attempts.chars : "nothing");
    }
    free(attempts.chars);
    return found ? KN_OK : KN_ERROR_UNAVAILABLE;
}

kn_status library_load(library *wanted) {
    if (wanted->loaded) return KN_OK;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&load_lock);
    const kn_status status = wanted->loaded ? KN_OK : search(wanted);
    pthread_mutex_unlock(&load_lock);
    return status;
}

bool library_is_inherited(const library *driver) { return driver->loaded && driver->forks_at_load != forks; }

kn_status library_check_fork(const library *driver, kn_status refusal) {
    if (!library_is_inherited(driver)) return KN_OK;
    return FAIL(
        refusal,
        "%s cannot be used after fork, because the parent process had used it: fork earlier, or start "
        "the child with exec (in Python, the 'spawn' start method)",
        driver->name);
}
