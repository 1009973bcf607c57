/* Saving .safetensors files, and shards with their index. The host holds one array at a time. */
#include "io/safetensors.h"

#include "io/replace.h"
#include "io/staging.h"

#include <endian.h>
#include <errno.h>
#include <kiln/eval.h>
#include <limits.h>
#include <strings.h>

#define INDEX_SUFFIX ".safetensors.index.json"
#define USUAL_SHARD_BYTES UINT64_C(5000000000)

/* The widest elements come first, so that all are aligned with no gaps, which the format forbids. */
enum { WIDEST_ELEMENT = 8 };

typedef struct outgoing {
    char path[PATH_MAX];
    int count;
    const char *const *names;
    kn_array *const *arrays;
    bool is_index;
    text json;
} outgoing;

static uint64_t bytes_of(const kn_array *x) { return (uint64_t)kn_array_size(x) * kn_dtype_size(x->dtype); }

/* Takes over an object of one pair, or else the failure to make that, and adds the pair to another. */
static kn_status add_pair(json *object, const char *key, json *pair, const jansson_error *error) {
    kn_status status = KN_OK;
    if (!pair && error->code == JANSSON_INVALID_UTF8)
        status = FAIL(KN_ERROR_VALUE, "'%s', or its text, is not valid UTF-8", QUOTABLE(key));
    else if (jansson.json_object_get(object, key))
        status = FAIL(KN_ERROR_VALUE, "the name '%s' is given twice", QUOTABLE(key));
    else if (jansson.json_object_update(object, pair) != 0) status = FAIL_HOST_MEMORY();
    jansson_release(pair);
    return status;
}

static kn_status add_text(json *object, const char *key, const char *value) {
    jansson_error error = {0};
    return add_pair(object, key, jansson.json_pack_ex(&error, 0, "{ss}", key, value), &error);
}

static kn_status add_metadata(json *object, const char *const *metadata) {
    for (; metadata && *metadata; metadata += 2) {
        if (!metadata[1]) return FAIL(KN_ERROR_VALUE, "the key '%s' has no text", QUOTABLE(*metadata));
        TRY(add_text(object, metadata[0], metadata[1]));
    }
    return KN_OK;
}

static kn_status add_entry(json *header, const char *name, const kn_array *x, uint64_t start) {
    const uint64_t end = start + bytes_of(x);
    jansson_error error = {0};
    json *pair =
        jansson.json_pack_ex(&error, 0, "{s{sss[]s[II]}}", name, "dtype", safetensors_type_name(x->dtype),
                             "shape", "data_offsets", (long long)start, (long long)end);
    TRY(add_pair(header, name, pair, &error));
    json *extents = jansson.json_object_get(jansson.json_object_get(header, name), "shape");
    for (int d = 0; d < x->shape.ndim; d++)
        if (jansson.json_array_append_new(extents, jansson.json_integer(x->shape.extents[d])) != 0)
            return FAIL_HOST_MEMORY();
    return KN_OK;
}

static kn_status fill_header(json *header, outgoing *file, const char *const *metadata) {
    TRY(add_metadata(jansson.json_object_get(header, METADATA_NAME), metadata));
    uint64_t starts[WIDEST_ELEMENT + 1] = {0};
    for (int i = 0; i < file->count; i++)
        for (int width = 1; width < dtype_bytes(file->arrays[i]->dtype); width *= 2)
            starts[width] += bytes_of(file->arrays[i]);
    for (int i = 0; i < file->count; i++) {
        uint64_t *start = &starts[dtype_bytes(file->arrays[i]->dtype)];
        TRY(add_entry(header, file->names[i], file->arrays[i], *start));
        *start += bytes_of(file->arrays[i]);
    }
    TRY(jansson_write(header, JANSSON_COMPACT, &file->json));
    text_add(&file->json, "%*s", (int)(-file->json.length % WIDEST_ELEMENT), "");
    return KN_OK;
}

static kn_status fill_index(json *index, outgoing *file, const outgoing *shards) {
    for (const outgoing *s = shards; s < file; s++)
        for (int i = 0; i < s->count; i++)
            TRY(add_text(jansson.json_object_get(index, "weight_map"), s->names[i], basename(s->path)));
    TRY(jansson_write(index, JANSSON_INDENT_BY_TWO, &file->json));
    text_add(&file->json, "\n");
    return KN_OK;
}

static kn_status describe(outgoing *file, const outgoing *shards, const char *const *metadata,
                          uint64_t total) {
    json *object = file->is_index
                       ? jansson.json_pack_ex(NULL, 0, "{s{sI}s{}}", "metadata", "total_size",
                                              (long long)total, "weight_map")
                       : jansson.json_pack_ex(NULL, 0, metadata && *metadata ? "{s{}}" : "{}", METADATA_NAME);
    if (!object) return FAIL_HOST_MEMORY();
    const kn_status status =
        file->is_index ? fill_index(object, file, shards) : fill_header(object, file, metadata);
    jansson_release(object);
    if (status != KN_OK || file->json.failed) return status != KN_OK ? status : FAIL_HOST_MEMORY();
    if (file->json.length <= LONGEST_JSON) return KN_OK;
    return FAIL(KN_ERROR_VALUE, "the names and metadata take %zu bytes; the limit is %d", file->json.length,
                LONGEST_JSON);
}

static kn_status put(FILE *stream, const void *data, size_t size) {
    return fwrite(data, 1, size, stream) == size ? KN_OK : FAIL(KN_ERROR_IO, "%s", strerror(errno));
}

static kn_status put_array(FILE *stream, kn_array *x) {
    void *elements = staging_memory(bytes_of(x));
    kn_status status = elements ? kn_to_host(x, elements, bytes_of(x)) : FAIL_HOST_MEMORY();
    if (status == KN_OK) status = put(stream, elements, bytes_of(x));
    free(elements);
    return status;
}

static kn_status put_contents(FILE *stream, const outgoing *file) {
    if (!file->is_index) TRY(put(stream, &(uint64_t){htole64(file->json.length)}, sizeof(uint64_t)));
    TRY(put(stream, file->json.chars, file->json.length));
    for (int width = WIDEST_ELEMENT; width; width /= 2)
        for (int i = 0; i < file->count; i++)
            if (dtype_bytes(file->arrays[i]->dtype) == width) TRY(put_array(stream, file->arrays[i]));
    return KN_OK;
}

static kn_status write_file(const char *path, void *file) {
    FILE *stream = fopen(path, "wbe");
    if (!stream) return FAIL(KN_ERROR_IO, "%s", strerror(errno));
    const kn_status status = put_contents(stream, file);
    return fclose(stream) == 0 || status != KN_OK ? status : FAIL(KN_ERROR_IO, "%s", strerror(errno));
}

/* How many of the arrays the next shard takes. */
static int shard_length(int count, kn_array *const *arrays, uint64_t room) {
    int taken = 0;
    for (uint64_t size = 0; taken < count && ((size += bytes_of(arrays[taken])) <= room || !taken);) taken++;
    return taken;
}

/* `stem` is the length of what the index's path has before its suffix, or -1 for a lone file. */
static void save(call *c, const char *path, int stem, int count, const char *const *names,
                 kn_array *const *arrays, const kn_save_safetensors_options *o) {
    const uint64_t room = o->shard_bytes ? o->shard_bytes : USUAL_SHARD_BYTES;
    int shards = 0;
    uint64_t total = 0;
    for (int i = 0; i < count; i++) total += bytes_of(arrays[i]);
    for (int i = 0; stem >= 0 && i < count; shards++) i += shard_length(count - i, arrays + i, room);
    if (shards > MOST_SHARDS)
        call_record_failure(c, KN_ERROR_VALUE, "that takes %d shards; the limit is %d", shards, MOST_SHARDS);
    outgoing *files = CALL_ALLOCATE(c, shards + 1, outgoing);
    const char **paths = CALL_ALLOCATE(c, shards + 1, const char *);
    void **contexts = CALL_ALLOCATE(c, shards + 1, void *);
    if (!contexts) return;
    for (int i = 0; i <= shards && c->status == KN_OK; i++) {
        outgoing *file = contexts[i] = &files[i];
        paths[i] = i < shards ? file->path : path;
        file->is_index = i == shards && stem >= 0;
        file->count = i < shards ? shard_length(count, arrays, room) : count;
        file->names = names, file->arrays = arrays;
        if (file->count) names += file->count, arrays += file->count, count -= file->count;
        if (i < shards && snprintf(file->path, PATH_MAX, "%.*s-%05d-of-%05d.safetensors", stem, path, i + 1,
                                   shards) >= PATH_MAX)
            call_record_failure(c, KN_ERROR_IO, "%s", strerror(ENAMETOOLONG));
        else call_check(c, describe(file, files, o->metadata, total));
    }
    if (c->status == KN_OK) call_check(c, replace_files(shards + 1, paths, write_file, contexts));
    for (int i = 0; i <= shards; i++) free(files[i].json.chars);
}

static void check_tensor(call *c, int position, const char *name, kn_array *x) {
    if (!call_operand(c, x)) return;
    if (!name || strcmp(name, METADATA_NAME) == 0)
        call_record_failure(c, KN_ERROR_VALUE, "name %d is NULL or " METADATA_NAME, position);
    else if (!safetensors_type_name(x->dtype))
        call_record_failure(c, KN_ERROR_TYPE, "tensor '%s': the format has no %s", QUOTABLE(name),
                            kn_dtype_name(x->dtype));
    for (int d = 0; d < x->shape.ndim && c->status == KN_OK; d++)
        if (x->shape.extents[d] >= COUNT_LIMIT)
            call_record_failure(c, KN_ERROR_VALUE, "tensor '%s': an extent must be below 2^53",
                                QUOTABLE(name));
}

kn_status kn_save_safetensors(const char *path, int count, const char *const *names, kn_array *const *arrays,
                              const kn_save_safetensors_options *options) {
    BEGIN_FILE_CALL(NULL, "save_safetensors", path);
    kn_save_safetensors_options o;
    if (!call_options(c, options, &o, sizeof o)) return call_end(c);
    if (count < 0 || count > MOST_TENSORS || (count && (!names || !arrays))) {
        call_record_failure(c, KN_ERROR_VALUE, "a list of %d arrays is not valid", count);
        return call_end(c);
    }
    for (int i = 0; i < count; i++) check_tensor(c, i, names[i], arrays[i]);
    int stem = (int)strnlen(path, PATH_MAX) - (int)strlen(INDEX_SUFFIX);
    if (stem < 0 || strcasecmp(path + stem, INDEX_SUFFIX) != 0) stem = -1;
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        call_record_failure(c, KN_ERROR_UNAVAILABLE, "it needs a little-endian machine");
    if (stem < 0 && o.shard_bytes)
        call_record_failure(c, KN_ERROR_VALUE, "shards need a path that ends in " INDEX_SUFFIX);
    if (c->status == KN_OK && call_check(c, kn_safetensors_available()))
        save(c, path, stem, count, names, arrays, &o);
    return call_end(c);
}
