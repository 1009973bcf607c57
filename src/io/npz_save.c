/* Saving .npz files. Each array is fetched when libzip asks for it, so the host holds one at a time. */
#include "base/util.h"
#include "io/libzip.h"
#include "io/npy_header.h"
#include "io/npz.h"
#include "io/replace.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFLATE_LEVEL = 6, LONGEST_NAME = UINT16_MAX - 4 };

typedef struct saving {
    int count;
    const char *const *names;
    kn_array *const *arrays;
    bool compressed;
    char tag_file[NPY_WRITTEN_HEADER_ROOM];
    size_t tag_size;
    kn_status evaluation; /* libzip would put a failure of ours in its own words */
} saving;

typedef struct outgoing {
    saving *saving;
    kn_array *array;
    char *contents;
    size_t size, position;
} outgoing;

static int64_t supply(void *context, void *data, uint64_t size, int command) {
    outgoing *member = context;
    switch (command) {
    case LIBZIP_SUPPORTS: return (1 << (LIBZIP_FREE + 1)) - 1;
    case LIBZIP_STAT:
        ((libzip_stat *)data)->size = member->size;
        ((libzip_stat *)data)->valid |= LIBZIP_STAT_HAS_SIZE;
        return sizeof(libzip_stat);
    case LIBZIP_OPEN:
        member->position = 0;
        if (!member->array) return member->contents = member->saving->tag_file, 0;
        member->contents = npy_encode(member->array);
        if (!member->contents) member->saving->evaluation = error_status();
        return member->contents ? 0 : -1;
    case LIBZIP_READ:
        size = (uint64_t)min_i64((int64_t)size, (int64_t)(member->size - member->position));
        memcpy(data, member->contents + member->position, size);
        member->position += size;
        return (int64_t)size;
    case LIBZIP_CLOSE:
    case LIBZIP_FREE:
        if (member->array) free(member->contents);
        member->contents = NULL;
        return 0;
    case LIBZIP_ERROR: memcpy(data, (int[2]){LIBZIP_INTERNAL, 0}, sizeof(int[2])); return sizeof(int[2]);
    default: return -1;
    }
}

static kn_status add_member(libzip_archive *zip, const char *name, outgoing *member) {
    char *file_name = NULL;
    if (asprintf(&file_name, "%s.npy", name) < 0) return FAIL_HOST_MEMORY();
    libzip_source *source = libzip.zip_source_function(zip, supply, member);
    const int64_t index = source ? libzip.zip_file_add(zip, file_name, source, LIBZIP_NAME_IS_UTF8) : -1;
    free(file_name);
    if (index < 0) libzip.zip_source_free(source);
    const bool compressed = member->saving->compressed;
    if (index >= 0 &&
        libzip.zip_set_file_compression(zip, (uint64_t)index, compressed ? LIBZIP_DEFLATE : LIBZIP_STORE,
                                        compressed ? DEFLATE_LEVEL : 0) == 0)
        return KN_OK;
    libzip_error *error = libzip.zip_get_error(zip);
    if (error->code == LIBZIP_EXISTS) return FAIL(KN_ERROR_VALUE, "the name '%s' is given twice", name);
    if (error->code == LIBZIP_INVALID) return FAIL(KN_ERROR_VALUE, "the name '%s' is not valid UTF-8", name);
    return libzip_failure(error);
}

static kn_status write_archive(const char *path, void *context) {
    saving *job = context;
    libzip_archive *zip = NULL;
    TRY(libzip_open(path, LIBZIP_CREATE | LIBZIP_TRUNCATE, &zip));
    outgoing *members = calloc((size_t)job->count, sizeof *members);
    kn_status status = members ? KN_OK : FAIL_HOST_MEMORY();
    for (int i = 0; i < job->count && status == KN_OK; i++) {
        kn_array *x = job->arrays[i];
        members[i] = (outgoing){.saving = job, .array = x, .size = x ? npy_size(x) : job->tag_size};
        status = add_member(zip, job->names[i], &members[i]);
    }
    if (status == KN_OK && libzip.zip_close(zip) != 0)
        status = job->evaluation != KN_OK ? job->evaluation : libzip_failure(libzip.zip_get_error(zip));
    if (status != KN_OK) libzip.zip_discard(zip);
    free(members);
    return status;
}

kn_status npz_write(const char *path, int count, const char *const *names, kn_array *const *arrays,
                    const char *tag, bool compressed) {
    TRY(kn_npz_available());
    /* libzip deletes an archive that has no members, so that one is written here. */
    static const char empty_archive[22] = "PK\5\6";
    if (!count) return replace_with_bytes(path, empty_archive, sizeof empty_archive);
    saving job = {.count = count, .names = names, .arrays = arrays, .compressed = compressed};
    if (tag) job.tag_size = npy_write_tag(tag, job.tag_file);
    return replace_file(path, write_archive, &job);
}

kn_status kn_save_npz(const char *path, int count, const char *const *names, kn_array *const *arrays,
                      const kn_save_npz_options *options) {
    BEGIN_FILE_CALL(NULL, "save_npz", path);
    kn_save_npz_options o;
    call_options(c, options, &o, sizeof o);
    if (count < 0 || (count && (!names || !arrays))) {
        call_record_failure(c, KN_ERROR_VALUE, "a list of %d arrays is not valid", count);
        return call_end(c);
    }
    for (int i = 0; i < count && c->status == KN_OK; i++)
        if (call_operand(c, arrays[i]) && (!names[i] || strlen(names[i]) > LONGEST_NAME))
            call_record_failure(c, KN_ERROR_VALUE, "name %d is NULL, or longer than %d bytes", i,
                                LONGEST_NAME);
    if (c->status == KN_OK) call_check(c, npz_write(path, count, names, arrays, NULL, o.compressed));
    return call_end(c);
}
