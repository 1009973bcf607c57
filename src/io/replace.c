/* Replacing a file atomically. */
#include "io/replace.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static kn_status system_failure(int code) { return FAIL(KN_ERROR_IO, "%s", strerror(code)); }

/* The path of `name` as seen from the folder that holds `path`. */
static kn_status beside(const char *path, const char *name, char out[PATH_MAX]) {
    const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
    const int folder = slash ? (int)(slash + 1 - path) : 0;
    return snprintf(out, PATH_MAX, "%.*s%s", folder, path, name) < PATH_MAX ? KN_OK
                                                                            : system_failure(ENAMETOOLONG);
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static kn_status follow_links(const char *path, char target[PATH_MAX]) {
    TRY(beside("", path, target));
    for (int links = 0; links < MOST_LINKS; links++) {
        char contents[PATH_MAX], next[PATH_MAX];
        const ssize_t length = readlink(target, contents, sizeof contents - 1);
        if (length < 0) return KN_OK;
        contents[length] = '\0';
        TRY(beside(target, contents, next));
        memcpy(target, next, strlen(next) + 1);
    }
    return system_failure(ELOOP);
}

/* Unlike mkstemp, this lets the umask decide a new file's permissions. */
static kn_status create_beside(const char *target, mode_t mode, char temporary[PATH_MAX],
                               struct stat *facts) {
    static atomic_uint serial;
    int descriptor = -1;
    while (descriptor < 0) {
        char name[64];
        snprintf(name, sizeof name, ".kiln-%ld-%u.tmp", (long)getpid(), serial++);
        TRY(beside(target, name, temporary));
        descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor < 0 && errno != EEXIST)
            return FAIL(KN_ERROR_IO, "cannot create a file in its folder: %s", strerror(errno));
    }
    fstat(descriptor, facts);
    close(descriptor);
    return KN_OK;
}

static kn_status make_durable(const char *temporary, const struct stat *model) {
    const int descriptor = open(temporary, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return system_failure(errno);
    /* Only root can give a file away, and some file systems have no permissions: neither stops a save. */
    if (fchown(descriptor, model->st_uid, model->st_gid) != 0)
        (void)!fchown(descriptor, (uid_t)-1, model->st_gid);
    fchmod(descriptor, model->st_mode & 0777);
    const kn_status status = fsync(descriptor) == 0 ? KN_OK : system_failure(errno);
    close(descriptor);
    return status;
}

/* Makes the rename durable. The file has been replaced by now, so there is no failure to report. */
static void flush_folder(const char *target) {
    char folder[PATH_MAX];
    const int descriptor = beside(target, ".", folder) == KN_OK ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

typedef struct replacement {
    char target[PATH_MAX], temporary[PATH_MAX];
} replacement;

/* It leaves a temporary file only if it succeeds. */
static kn_status prepare(replacement *r, const char *path, file_writer *write_contents, void *context) {
    struct stat old, fresh;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) return FAIL(KN_ERROR_IO, "it is not a regular file");
    /* A rename would get past a file's write protection. */
    if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0) return system_failure(errno);
    TRY(follow_links(path, r->target));
    TRY(create_beside(r->target, exists ? 0600 : 0666, r->temporary, &fresh));
    kn_status status = write_contents(r->temporary, context);
    if (status == KN_OK) status = make_durable(r->temporary, exists ? &old : &fresh);
    if (status != KN_OK) unlink(r->temporary);
    return status;
}

kn_status replace_files(int count, const char *const *paths, file_writer *write_contents,
                        void *const *contexts) {
    replacement *all = calloc((size_t)count, sizeof *all);
    if (!all) return FAIL_HOST_MEMORY();
    kn_status status = KN_OK;
    int ready = 0;
    while (ready < count &&
           (status = prepare(&all[ready], paths[ready], write_contents, contexts[ready])) == KN_OK)
        ready++;
    for (int i = 0; i < ready; i++) {
        if (status == KN_OK && rename(all[i].temporary, all[i].target) != 0) status = system_failure(errno);
        if (status != KN_OK) unlink(all[i].temporary);
    }
    for (int i = 0; i < ready && status == KN_OK; i++) flush_folder(all[i].target);
    free(all);
    return status;
}

kn_status replace_file(const char *path, file_writer *write_contents, void *context) {
    return replace_files(1, &path, write_contents, &context);
}

typedef struct contents {
    const void *data;
    size_t size;
} contents;

static kn_status write_bytes(const char *path, void *context) {
    const contents *given = context;
    FILE *file = fopen(path, "wbe");
    if (!file) return system_failure(errno);
    const int code = fwrite(given->data, 1, given->size, file) == given->size ? 0 : errno;
    return fclose(file) == 0 && !code ? KN_OK : system_failure(code ? code : errno);
}

/* Opened by name, it would lose what a file already has, and a socket cannot be opened at all. */
static kn_status write_to_standard_output(const contents *given) {
    if (fwrite(given->data, 1, given->size, stdout) == given->size && fflush(stdout) == 0) return KN_OK;
    return system_failure(errno);
}

kn_status replace_with_bytes(const char *path, const void *data, size_t size) {
    contents given = {data, size};
    struct stat facts;
    if (strcmp(path, "/dev/stdout") == 0) return write_to_standard_output(&given);
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) return write_bytes(path, &given);
    return replace_file(path, write_bytes, &given);
}
