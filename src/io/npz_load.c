/* Loading .npz files: zip archives of .npy files. */
#include "io/archive.h"
#include "io/libzip.h"
#include "io/npz.h"

#include <limits.h>
#include <string.h>

enum { BEST_DEFLATE_RATIO = 1032 };

struct kn_npz {
    kn_archive archive;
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

/* Of two members with one name, the later wins, as in NumPy. */
kn_status npz_list(kn_archive *archive) {
    TRY(kn_npz_available());
    TRY(libzip_open(archive->path, LIBZIP_READ_ONLY, &archive->zip));
    const int64_t entries = libzip.zip_get_num_entries(archive->zip, 0);
    if (entries > INT_MAX) return FAIL(KN_ERROR_FORMAT, "it has more than %d members", INT_MAX);
    uint64_t unclaimed = (uint64_t)archive->facts.st_size;
    for (uint64_t index = 0; index < (uint64_t)entries; index++) {
        libzip_stat entry;
        if (libzip.zip_stat_index(archive->zip, index, 0, &entry) != 0)
            return libzip_failure(libzip.zip_get_error(archive->zip));
        /* Members that shared their bytes could unpack to any size. */
        if (__builtin_sub_overflow(unclaimed, entry.compressed_size, &unclaimed))
            return FAIL(KN_ERROR_FORMAT, "its members claim more bytes than it has");
        if (ends_with(entry.name, "/")) continue; /* a folder */
        const size_t length = strlen(entry.name) - (ends_with(entry.name, ".npy") ? strlen(".npy") : 0);
        const char *name = archive_copy(archive, entry.name, length);
        member *m = name ? archive_allocate(archive, sizeof *m) : NULL;
        if (!m) return KN_ERROR_MEMORY;
        *m = (member){
            .name = name, .start = index, .size = most_bytes_in(&entry), .compression = entry.compression};
        TRY(directory_add(&archive->members, m));
    }
    return KN_OK;
}

kn_status npz_open(const char *path, kn_npz **archive) {
    kn_archive *opened = NULL;
    TRY(archive_open(path, npz_list, &opened));
    *archive = (kn_npz *)opened;
    return KN_OK;
}

kn_status kn_npz_open(const char *path, kn_npz **archive) {
    if (archive) *archive = NULL;
    if (!path || !archive) return FAIL(KN_ERROR_VALUE, "npz_open: an argument is NULL");
    BEGIN_FILE_CALL(NULL, "npz_open", path);
    call_check(c, npz_open(path, archive));
    return call_end(c);
}

int kn_npz_count(const kn_npz *archive) { return kn_archive_count((const kn_archive *)archive); }

const char *kn_npz_name(const kn_npz *archive, int position) {
    return kn_archive_name((const kn_archive *)archive, position);
}

void kn_npz_close(kn_npz *archive) { kn_archive_close((kn_archive *)archive); }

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

bool npz_has(const kn_npz *archive, const char *name) {
    return directory_find(&archive->archive.members, name);
}

static kn_status open_member(const kn_archive *archive, const member *wanted, npy_source *source) {
    /* NumPy writes no other kind, and nothing bounds what those unpack to. */
    if (wanted->compression != LIBZIP_STORE && wanted->compression != LIBZIP_DEFLATE)
        return FAIL(KN_ERROR_FORMAT, "it is neither stored nor deflated, but has compression method %d",
                    wanted->compression);
    *source = (npy_source){read_member, libzip.zip_fopen_index(archive->zip, wanted->start, 0), wanted->size};
    return source->stream ? KN_OK : libzip_failure(libzip.zip_get_error(archive->zip));
}

node *npz_load_member(call *c, kn_device *device, const kn_archive *archive, const member *m, void *tag) {
    npy_source source = {0};
    node *n = NULL;
    if (!call_check(c, open_member(archive, m, &source))) return NULL;
    if (tag) call_check(c, npy_read_tag(&source, tag));
    else n = npy_read(c, device, &source);
    if (c->status == KN_OK) call_check(c, read_to_end(source.stream));
    libzip.zip_fclose(source.stream);
    return n;
}

node *npz_array(call *c, kn_device *device, kn_npz *archive, const char *name) {
    return load_member(c, device, &archive->archive, name, npz_load_member, NULL);
}

bool npz_tag(call *c, kn_npz *archive, const char *name, char tag[NPY_TAG_LETTERS + 1]) {
    load_member(c, NULL, &archive->archive, name, npz_load_member, tag);
    return c->status == KN_OK;
}

kn_array *kn_npz_load(kn_scope *scope, kn_device *device, kn_npz *archive, const char *name) {
    BEGIN_FILE_CALL(scope, "npz_load", archive ? archive->archive.path : "NULL");
    if (!archive || !name) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "an argument is NULL"));
    return call_result(c, npz_array(c, device, archive, name));
}
