/* Listing the tensors of a .safetensors file, or of the shards that an index names. */
#include "io/safetensors.h"

#include <endian.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

static const char *const type_names[DTYPE_LIMIT] = {
    [KN_BOOL] = "BOOL",          [KN_INT8] = "I8",       [KN_INT16] = "I16",
    [KN_INT32] = "I32",          [KN_INT64] = "I64",     [KN_UINT8] = "U8",
    [KN_UINT16] = "U16",         [KN_UINT32] = "U32",    [KN_UINT64] = "U64",
    [KN_FLOAT16] = "F16",        [KN_BFLOAT16] = "BF16", [KN_FLOAT32] = "F32",
    [KN_FLOAT64] = "F64",        [KN_COMPLEX64] = "C64", [KN_FLOAT8_E4M3FN] = "F8_E4M3",
    [KN_FLOAT8_E5M2] = "F8_E5M2"};

const char *safetensors_type_name(kn_dtype dtype) { return type_names[dtype]; }

static kn_status read_json(kn_archive *archive, uint64_t size, size_t flags, const char *what, json **out) {
    if (size > LONGEST_JSON)
        return FAIL(KN_ERROR_FORMAT, "%s takes %" PRIu64 " bytes; the limit is %d", what, size, LONGEST_JSON);
    TRY(kn_safetensors_available());
    char *chars = calloc(size + 1, 1);
    kn_status status = chars ? archive_read(archive, chars, size, "header") : FAIL_HOST_MEMORY();
    if (status == KN_OK) {
        const char *start = past_byte_order_mark(chars);
        status = jansson_parse(start, size - (size_t)(start - chars), flags, what, out);
    }
    free(chars);
    return status;
}

/* A key of the metadata, with room for its one value. */
typedef struct lone_value {
    kn_metadata metadata;
    int64_t integer;
    double real;
    const char *text;
    size_t length;
} lone_value;

/* What is neither a number nor a string is kept as its JSON. */
static kn_status read_value(kn_archive *archive, const json *value, lone_value *out) {
    kn_metadata *own = &out->metadata;
    own->count = 1;
    if (value->kind == JANSSON_INTEGER) {
        out->integer = jansson.json_integer_value(value), own->integers = &out->integer,
        own->dtype = KN_INT64;
        return KN_OK;
    }
    if (value->kind == JANSSON_REAL) {
        out->real = jansson.json_real_value(value), own->reals = &out->real, own->dtype = KN_FLOAT64;
        return KN_OK;
    }
    const char *string = jansson.json_string_value(value);
    text written = {0};
    if (string || jansson_write(value, 0, &written) == KN_OK) {
        out->length = string ? jansson.json_string_length(value) : written.length;
        out->text = archive_copy(archive, string ? string : written.chars, out->length);
    }
    free(written.chars);
    own->texts = &out->text, own->lengths = &out->length;
    return out->text ? KN_OK : KN_ERROR_MEMORY;
}

static const char *key_of(kn_archive *archive, void *pair) {
    const char *key = jansson.json_object_iter_key(pair);
    return archive_copy(archive, key, strlen(key));
}

static kn_status read_metadata(kn_archive *archive, json *object) {
    if (object && object->kind != JANSSON_OBJECT && object->kind != JANSSON_NULL)
        return FAIL(KN_ERROR_FORMAT, "its metadata is not a JSON object");
    FOR_EACH_PAIR(pair, object) {
        lone_value *value = archive_allocate(archive, sizeof *value);
        if (!value || !(value->metadata.key = key_of(archive, pair))) return KN_ERROR_MEMORY;
        TRY(read_value(archive, jansson.json_object_iter_value(pair), value));
        TRY(archive_add_metadata(archive, &value->metadata));
    }
    return KN_OK;
}

/* The header's numbers are parsed as doubles, so that one past int64 fails only its own tensor. */
static kn_status read_counts(const json *entry, const char *field, int most, int64_t *out, int *count) {
    const json *list = jansson.json_object_get(entry, field);
    if (!jansson_is(list, JANSSON_ARRAY) || jansson.json_array_size(list) > (size_t)most)
        return FAIL(KN_ERROR_FORMAT, "its %s must be a list of at most %d numbers", field, most);
    for (*count = 0; (size_t)*count < jansson.json_array_size(list); ++*count) {
        const json *item = jansson.json_array_get(list, (size_t)*count);
        const double number = jansson_is(item, JANSSON_REAL) ? jansson.json_real_value(item) : -1;
        if (number < 0 || number >= (double)COUNT_LIMIT || number != (double)(int64_t)number)
            return FAIL(KN_ERROR_FORMAT, "its %s must be whole numbers from 0 to 2^53 - 1", field);
        out[*count] = (int64_t)number;
    }
    return KN_OK;
}

static kn_status read_entry(const json *entry, member *m) {
    int64_t offsets[2] = {0};
    int count = 0;
    TRY(read_counts(entry, "data_offsets", 2, offsets, &count));
    if (count != 2 || offsets[1] < offsets[0])
        return FAIL(KN_ERROR_FORMAT, "its data_offsets are not a start and an end");
    const uint64_t size = (uint64_t)(offsets[1] - offsets[0]);
    m->start = (uint64_t)offsets[0];

    const char *type = jansson_name(jansson.json_object_get(entry, "dtype"));
    if (!type) return FAIL(KN_ERROR_FORMAT, "its dtype must be a string");
    for (int t = 0; t < DTYPE_LIMIT; t++)
        if (type_names[t] && strcmp(type_names[t], type) == 0) m->dtype = (kn_dtype)t;
    if (!m->dtype) {
        m->size = size; /* no other tensor may have those bytes */
        return FAIL(KN_ERROR_TYPE, "the type %s is not supported", QUOTABLE(type));
    }
    TRY(read_counts(entry, "shape", KN_MAX_DIMS, m->shape.extents, &m->shape.ndim));
    if (shape_check(&m->shape) != KN_OK) return FAIL(KN_ERROR_FORMAT, "%s", kn_last_error());
    const uint64_t needed = (uint64_t)shape_size(&m->shape) * kn_dtype_size(m->dtype);
    if (needed != size)
        return FAIL(KN_ERROR_FORMAT,
                    "%s of shape %s takes %" PRIu64 " bytes, but its data_offsets span %" PRIu64, type,
                    SHAPE_TEXT(&m->shape), needed, size);
    m->size = size;
    return KN_OK;
}

static kn_status add_named(kn_archive *archive, void *pair, member **out) {
    const char *name = key_of(archive, pair);
    return name ? archive_add_tensor(archive, name, out) : KN_ERROR_MEMORY;
}

static kn_status list_header(kn_archive *archive, json *header) {
    FOR_EACH_PAIR(pair, header) {
        if (strcmp(jansson.json_object_iter_key(pair), METADATA_NAME) == 0) continue;
        member *m = NULL;
        TRY(add_named(archive, pair, &m));
        TRY(member_note(archive, m, read_entry(jansson.json_object_iter_value(pair), m)));
    }
    return read_metadata(archive, jansson.json_object_get(header, METADATA_NAME));
}

kn_status safetensors_list(kn_archive *archive) {
    uint64_t length = 0;
    TRY(archive_read(archive, &length, sizeof length, "header"));
    json *header = NULL;
    kn_status status = read_json(archive, le64toh(length), JANSSON_INTEGERS_AS_REALS, "the header", &header);
    if (status == KN_OK) status = list_header(archive, header);
    jansson_release(header);
    return status == KN_OK ? archive_place_tensors(archive, sizeof length + le64toh(length)) : status;
}

/* An index from a stranger must not reach the files around its folder. */
static kn_status open_shard(const kn_archive *index, shard *s) {
    if (s->name[0] == '/' || strncmp(s->name, "../", 3) == 0 || strstr(s->name, "/../"))
        return FAIL(KN_ERROR_FORMAT, "it lies outside the index's folder");
    char path[PATH_MAX];
    const int folder = (int)(strlen(index->path) - strlen(basename(index->path)));
    if (snprintf(path, sizeof path, "%.*s%s", folder, index->path, s->name) >= PATH_MAX)
        return FAIL(KN_ERROR_IO, "its path is too long");
    return archive_open(path, safetensors_list, &s->file);
}

/* A shard adds those keys of its metadata that the index and the earlier shards lack. */
static kn_status add_shard(kn_archive *index, const char *name, shard **out) {
    if (index->shards.count == MOST_SHARDS)
        return FAIL(KN_ERROR_FORMAT, "it names more than %d shards, which is the limit", MOST_SHARDS);
    shard *s = *out = archive_allocate(index, sizeof *s);
    if (!s || !(s->name = archive_copy(index, name, strlen(name)))) return KN_ERROR_MEMORY;
    TRY(directory_add(&index->shards, s));
    if ((s->status = open_shard(index, s)) == KN_ERROR_MEMORY) return s->status;
    if (!s->file)
        return (s->failure = archive_copy(index, kn_last_error(), strlen(kn_last_error()))) ? KN_OK
                                                                                            : KN_ERROR_MEMORY;
    for (size_t i = 0; i < s->file->metadata.count; i++) {
        kn_metadata *value = s->file->metadata.items[i];
        if (!directory_find(&index->metadata, value->key)) TRY(archive_add_metadata(index, value));
    }
    return KN_OK;
}

static kn_status take_from_shard(const shard *s, member *m) {
    if (!s) return FAIL(KN_ERROR_FORMAT, "the index must give the name of its shard");
    if (!s->file) return FAIL(s->status, "shard '%s': %s", QUOTABLE(s->name), s->failure);
    const member *own = directory_find(&s->file->members, m->name);
    if (!own) return FAIL(KN_ERROR_FORMAT, "shard '%s' does not have it", QUOTABLE(s->name));
    if (own->status) return FAIL(own->status, "shard '%s': %s", QUOTABLE(s->name), own->failure);
    *m = *own;
    return KN_OK;
}

static kn_status list_index(kn_archive *archive, json *index) {
    json *shards = jansson.json_object_get(index, "weight_map");
    if (!jansson_is(shards, JANSSON_OBJECT))
        return FAIL(KN_ERROR_FORMAT, "it is JSON, but no index of shards: it has no \"weight_map\" object");
    TRY(read_metadata(archive, jansson.json_object_get(index, "metadata")));
    FOR_EACH_PAIR(pair, shards) {
        const char *name = jansson_name(jansson.json_object_iter_value(pair));
        shard *s = directory_find(&archive->shards, name);
        if (name && !s) TRY(add_shard(archive, name, &s));
        member *m = NULL;
        TRY(add_named(archive, pair, &m));
        TRY(member_note(archive, m, take_from_shard(s, m)));
    }
    return KN_OK;
}

kn_status safetensors_index_list(kn_archive *archive) {
    json *index = NULL;
    kn_status status = read_json(archive, (uint64_t)archive->facts.st_size, 0, "the index", &index);
    if (status == KN_OK) status = list_index(archive, index);
    jansson_release(index);
    return status;
}
