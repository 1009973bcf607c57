/* Loading .npz files: zip archives of .npy files. */
#include "io/libzip.h"
#include "io/npz.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { BEST_DEFLATE_RATIO = 1032 };

typedef struct member {
    char *name;
    uint64_t index, most_bytes;
    int compression;
} member;

struct kn_npz {
    libzip_archive *zip;
    char *path;
    int count;
    member *members;
};

/* The size in the archive's directory is only a claim: the compressed bytes must be able to back it. */
static uint64_t most_bytes_in(const libzip_stat *entry) {
    const uint64_t most =
        entry->compressed_size * (entry->compression == LIBZIP_STORE ? 1 : BEST_DEFLATE_RATIO);
    return most < entry->size ? most : entry->size;
}

static bool ends_with(const char *name, const char *end) {
    return strlen(name) >= strlen(end) && strcmp(name + strlen(name) - strlen(end), end) == 0;
}

static kn_status list_members(kn_npz *archive, const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) return FAIL(KN_ERROR_IO, "%s", strerror(errno));
    if (!S_ISREG(facts.st_mode)) return FAIL(KN_ERROR_IO, "it is not a regular file");
    if (facts.st_size == 0) return FAIL(KN_ERROR_FORMAT, "the file is empty");
    TRY(libzip_open(path, LIBZIP_READ_ONLY, &archive->zip));
    const int64_t entries = libzip.zip_get_num_entries(archive->zip, 0);
    if (entries > INT_MAX) return FAIL(KN_ERROR_FORMAT, "it has more than %d members", INT_MAX);
    archive->path = strdup(path);
    archive->members = calloc((size_t)entries + 1, sizeof(member));
    if (!archive->path || !archive->members) return FAIL_HOST_MEMORY();
    uint64_t unclaimed = (uint64_t)facts.st_size;
    for (uint64_t index = 0; index < (uint64_t)entries; index++) {
        libzip_stat entry;
        if (libzip.zip_stat_index(archive->zip, index, 0, &entry) != 0)
            return libzip_failure(libzip.zip_get_error(archive->zip));
        /* Members that shared their bytes could unpack to any size. */
        if (__builtin_sub_overflow(unclaimed, entry.compressed_size, &unclaimed))
            return FAIL(KN_ERROR_FORMAT, "its members claim more bytes than it has");
        if (ends_with(entry.name, "/")) continue; /* a folder */
        char *name =
            strndup(entry.name, strlen(entry.name) - (ends_with(entry.name, ".npy") ? strlen(".npy") : 0));
        if (!name) return FAIL_HOST_MEMORY();
        archive->members[archive->count++] = (member){name, index, most_bytes_in(&entry), entry.compression};
    }
    return KN_OK;
}

kn_status npz_open(const char *path, kn_npz **archive) {
    TRY(kn_npz_available());
    kn_npz *opened = calloc(1, sizeof *opened);
    const kn_status status = opened ? list_members(opened, path) : FAIL_HOST_MEMORY();
    if (status == KN_OK) *archive = opened;
    else kn_npz_close(opened);
    return status;
}

kn_status kn_npz_open(const char *path, kn_npz **archive) {
    if (archive) *archive = NULL;
    if (!path || !archive) return FAIL(KN_ERROR_VALUE, "npz_open: an argument is NULL");
    BEGIN_FILE_CALL(NULL, "npz_open", path);
    call_check(c, npz_open(path, archive));
    return call_end(c);
}

int kn_npz_count(const kn_npz *archive) { return archive ? archive->count : 0; }

const char *kn_npz_name(const kn_npz *archive, int position) {
    return position >= 0 && position < kn_npz_count(archive) ? archive->members[position].name : NULL;
}

void kn_npz_close(kn_npz *archive) {
    if (!archive) return;
    if (archive->zip) libzip.zip_discard(archive->zip);
    for (int i = 0; i < archive->count; i++) free(archive->members[i].name);
    free(archive->members);
    free(archive->path);
    free(archive);
}

static int64_t read_member(void *file, void *data, size_t size) {
    const int64_t count = libzip.zip_fread(file, data, size);
    if (count < 0) libzip_failure(libzip.zip_file_get_error(file));
    return count;
}

/* libzip verifies a member's checksum only on reaching its end. */
static kn_status read_to_end(libzip_file *file) {
    char rest[4096];
    int64_t count = 1;
    while (count > 0) count = read_member(file, rest, sizeof rest);
    return count < 0 ? error_status() : KN_OK;
}

/* Of two members with one name, the later wins, as in NumPy. */
static const member *member_named(const kn_npz *archive, const char *name) {
    for (int i = archive->count - 1; i >= 0; i--)
        if (strcmp(archive->members[i].name, name) == 0) return &archive->members[i];
    return NULL;
}

bool npz_has(const kn_npz *archive, const char *name) { return member_named(archive, name); }

static kn_status open_member(kn_npz *archive, const char *name, npy_source *source) {
    const member *wanted = member_named(archive, name);
    if (!wanted) return FAIL(KN_ERROR_VALUE, "there is no such member");
    /* NumPy writes no other kind, and nothing bounds what those unpack to. */
    if (wanted->compression != LIBZIP_STORE && wanted->compression != LIBZIP_DEFLATE)
        return FAIL(KN_ERROR_FORMAT, "it is neither stored nor deflated, but has compression method %d",
                    wanted->compression);
    *source =
        (npy_source){read_member, libzip.zip_fopen_index(archive->zip, wanted->index, 0), wanted->most_bytes};
    return source->stream ? KN_OK : libzip_failure(libzip.zip_get_error(archive->zip));
}

/* As an array, or else into `tag`. */
static node *load_member(call *c, kn_device *device, kn_npz *archive, const char *name, char *tag) {
    if (c->status != KN_OK) return NULL;
    const char *outer = c->name;
    char heading[ERROR_MESSAGE_BYTES / 2];
    snprintf(heading, sizeof heading, "%s: member '%s'", outer, name);
    c->name = heading;
    npy_source source = {0};
    node *n = NULL;
    if (call_check(c, open_member(archive, name, &source))) {
        if (tag) call_check(c, npy_read_tag(&source, tag));
        else n = npy_read(c, device, &source);
        if (c->status == KN_OK) call_check(c, read_to_end(source.stream));
        libzip.zip_fclose(source.stream);
    }
    c->name = outer;
    return c->status == KN_OK ? n : NULL;
}

node *npz_array(call *c, kn_device *device, kn_npz *archive, const char *name) {
    return load_member(c, device, archive, name, NULL);
}

bool npz_tag(call *c, kn_npz *archive, const char *name, char tag[NPY_TAG_LETTERS + 1]) {
    load_member(c, NULL, archive, name, tag);
    return c->status == KN_OK;
}

kn_array *kn_npz_load(kn_scope *scope, kn_device *device, kn_npz *archive, const char *name) {
    BEGIN_FILE_CALL(scope, "npz_load", archive ? archive->path : "NULL");
    if (!archive || !name) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "an argument is NULL"));
    return call_result(c, npz_array(c, device, archive, name));
}
