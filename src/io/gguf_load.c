/* Listing the metadata and the tensors of a .gguf file, which come in that order, before the tensors' bytes.
 */
#include "io/archive.h"

#include "base/util.h"
#include "quantized/quantized.h"

#include <endian.h>
#include <inttypes.h>

enum { LONGEST_HEADER = 256 << 20, MOST_VALUES = 1 << 23, DEEPEST_LIST = 8, USUAL_ALIGNMENT = 32 };
enum { GGUF_STRING = 8, GGUF_LIST = 9 };

/* Both by the file's numbers. */
static const uint8_t value_types[] = {KN_UINT8,  KN_INT8,    KN_UINT16, KN_INT16, KN_UINT32,
                                      KN_INT32,  KN_FLOAT32, KN_BOOL,   0,        0,
                                      KN_UINT64, KN_INT64,   KN_FLOAT64};
static const uint8_t tensor_types[] = {
    [0] = KN_FLOAT32, [1] = KN_FLOAT16, [24] = KN_INT8,    [25] = KN_INT16,
    [26] = KN_INT32,  [27] = KN_INT64,  [28] = KN_FLOAT64, [30] = KN_BFLOAT16};
/* For messages: the commonest of those that cannot be read. */
static const char other_types[][10] = {
    [3] = " (Q4_1)",  [6] = " (Q5_0)",  [7] = " (Q5_1)",    [10] = " (Q2_K)",
    [11] = " (Q3_K)", [13] = " (Q5_K)", [20] = " (IQ4_NL)", [23] = " (IQ4_XS)"};

typedef struct reader {
    kn_archive *archive;
    uint64_t position, values;
} reader;

/* Whether so many items of at least that size can follow. It comes before any memory is taken for them. */
static kn_status expect(const reader *r, uint64_t count, uint64_t size) {
    if (count > ((uint64_t)r->archive->facts.st_size - r->position) / size)
        return FAIL(KN_ERROR_FORMAT, "the file is cut short in its header");
    if (count * size > LONGEST_HEADER - r->position)
        return FAIL(KN_ERROR_FORMAT, "the header takes more than %d bytes, which is the limit",
                    LONGEST_HEADER);
    return KN_OK;
}

static kn_status read_number(reader *r, size_t size, uint64_t *out) {
    *out = 0;
    TRY(expect(r, 1, size));
    TRY(archive_read(r->archive, out, size, "header"));
    *out = le64toh(*out), r->position += size;
    return KN_OK;
}

static kn_status read_string(reader *r, const char **out, size_t *length) {
    uint64_t size = 0;
    TRY(read_number(r, 8, &size));
    TRY(expect(r, size, 1));
    char *chars = archive_allocate(r->archive, size + 1);
    if (!chars) return KN_ERROR_MEMORY;
    *out = chars, *length = size, r->position += size;
    return archive_read(r->archive, chars, size, "header");
}

static kn_status read_name(reader *r, const char **out) {
    size_t length = 0;
    TRY(read_string(r, out, &length));
    return strlen(*out) == length
               ? KN_OK
               : FAIL(KN_ERROR_FORMAT, "the name '%s' goes on past a zero", QUOTABLE(*out));
}

static kn_status read_numbers(reader *r, void *room, kn_metadata *out) {
    int64_t *integers = room;
    double *reals = room;
    if (dtype_is_exact(out->dtype)) out->integers = integers;
    else out->reals = reals;
    const int unused_bits = 64 - 8 * dtype_bytes(out->dtype);
    for (int64_t i = 0; i < out->count; i++) {
        uint64_t bits = 0;
        TRY(read_number(r, kn_dtype_size(out->dtype), &bits));
        if (out->dtype == KN_FLOAT64) reals[i] = (scalar){.u64 = bits}.f64;
        else if (out->dtype == KN_FLOAT32)
            reals[i] = (union {
                           uint32_t bits;
                           float real;
                       }){(uint32_t)bits}
                           .real;
        else if (dtype_is_signed(out->dtype)) integers[i] = (int64_t)(bits << unused_bits) >> unused_bits;
        else integers[i] = out->dtype == KN_BOOL ? bits != 0 : (int64_t)bits;
    }
    return KN_OK;
}

static kn_status read_texts(reader *r, const char **texts, kn_metadata *out) {
    size_t *lengths = archive_allocate(r->archive, (size_t)out->count * sizeof *lengths);
    if (!lengths) return KN_ERROR_MEMORY;
    out->texts = texts, out->lengths = lengths;
    for (int64_t i = 0; i < out->count; i++) TRY(read_string(r, &texts[i], &lengths[i]));
    return KN_OK;
}

static kn_status read_value(reader *r, uint64_t type, int depth, kn_metadata *out) {
    uint64_t count = 1;
    if ((out->is_list = type == GGUF_LIST)) {
        if (depth == DEEPEST_LIST)
            return FAIL(KN_ERROR_FORMAT, "its lists are more than %d deep", DEEPEST_LIST);
        TRY(read_number(r, 4, &type));
        TRY(read_number(r, 8, &count));
    }
    if (type >= sizeof value_types)
        return FAIL(KN_ERROR_FORMAT, "its value has the unknown type %" PRIu64, type);
    out->dtype = value_types[type];
    TRY(expect(r, count, out->dtype ? kn_dtype_size(out->dtype) : 8));
    if ((r->values += count) > MOST_VALUES)
        return FAIL(KN_ERROR_FORMAT, "the metadata has more than %d values, which is the limit", MOST_VALUES);
    out->count = (int64_t)count;
    void *room = archive_allocate(r->archive, count * sizeof(int64_t));
    if (!room) return KN_ERROR_MEMORY;
    if (type != GGUF_LIST) return type == GGUF_STRING ? read_texts(r, room, out) : read_numbers(r, room, out);
    kn_metadata **lists = room;
    out->lists = room;
    for (uint64_t i = 0; i < count; i++) {
        if (!(lists[i] = archive_allocate(r->archive, sizeof(kn_metadata)))) return KN_ERROR_MEMORY;
        TRY(read_value(r, GGUF_LIST, depth + 1, lists[i]));
    }
    return KN_OK;
}

static kn_status about(const char *noun, const char *name, kn_status status) {
    return status == KN_OK ? KN_OK : FAIL(status, "%s '%s': %s", noun, QUOTABLE(name), kn_last_error());
}

static kn_status read_pair(reader *r) {
    kn_metadata *value = archive_allocate(r->archive, sizeof *value);
    uint64_t type = 0;
    if (!value) return KN_ERROR_MEMORY;
    TRY(read_name(r, &value->key));
    TRY(about("key", value->key, read_number(r, 4, &type)));
    TRY(about("key", value->key, read_value(r, type, 0, value)));
    return archive_add_metadata(r->archive, value);
}

static kn_status describe_tensor(member *m, uint64_t type, uint64_t ndim, uint64_t alignment) {
    const block_format *format = type <= INT16_MAX ? block_format_of((kn_quantization)type) : NULL;
    m->dtype = format ? KN_UINT8 : type < sizeof tensor_types ? tensor_types[type] : 0;
    if (ndim > KN_MAX_DIMS)
        return FAIL(KN_ERROR_FORMAT, "it has %" PRIu64 " dimensions; the limit is %d", ndim, KN_MAX_DIMS);
    shape s;
    if (shape_from((int)ndim, m->shape.extents, &s) != KN_OK ||
        (format && packed_shape(format, &s, &s) != KN_OK))
        return FAIL(KN_ERROR_FORMAT, "%s", kn_last_error());
    if (m->start % alignment)
        return FAIL(KN_ERROR_FORMAT, "its offset %" PRIu64 " is not a multiple of %" PRIu64, m->start,
                    alignment);
    if (!m->dtype) {
        m->size = shape_size(&s) > 0; /* no other tensor may have its first byte */
        return FAIL(KN_ERROR_TYPE, "the type %" PRIu64 "%s is not supported", type,
                    type < (uint64_t)LENGTH(other_types) ? other_types[type] : "");
    }
    m->shape = s, m->size = (uint64_t)shape_size(&s) * kn_dtype_size(m->dtype);
    m->quantization = format ? format->id : KN_NOT_QUANTIZED;
    return KN_OK;
}

/* The file lists the extents from the last to the first. */
static kn_status read_tensor(reader *r, member *m, uint64_t alignment) {
    uint64_t ndim = 0, type = 0, extent = 0;
    TRY(read_number(r, 4, &ndim));
    TRY(expect(r, ndim, 8));
    for (uint64_t d = ndim; d--;) {
        TRY(read_number(r, 8, &extent));
        if (d < KN_MAX_DIMS) m->shape.extents[d] = extent > INT64_MAX ? INT64_MAX : (int64_t)extent;
    }
    TRY(read_number(r, 4, &type));
    TRY(read_number(r, 8, &m->start));
    return member_note(r->archive, m, describe_tensor(m, type, ndim, alignment));
}

static kn_status read_counts(reader *r, uint64_t *tensors, uint64_t *keys) {
    uint64_t magic = 0, version = 0;
    TRY(read_number(r, 4, &magic));
    TRY(read_number(r, 4, &version));
    if (version && !(version & 0xffff)) return FAIL(KN_ERROR_FORMAT, "big-endian files are not supported");
    if (version != 2 && version != 3)
        return FAIL(KN_ERROR_FORMAT, "version %" PRIu64 " of the format is not supported", version);
    TRY(read_number(r, 8, tensors));
    TRY(read_number(r, 8, keys));
    if (*tensors <= MOST_TENSORS && *keys <= MOST_KEYS) return KN_OK;
    return FAIL(KN_ERROR_FORMAT,
                "it claims %" PRIu64 " tensors and %" PRIu64 " keys; the limits are %d and %d", *tensors,
                *keys, MOST_TENSORS, MOST_KEYS);
}

kn_status gguf_list(kn_archive *archive) {
    reader r = {.archive = archive};
    uint64_t tensors = 0, keys = 0;
    TRY(read_counts(&r, &tensors, &keys));
    while (keys--) TRY(read_pair(&r));
    const kn_metadata *given = kn_archive_metadata(archive, "general.alignment");
    const int64_t alignment = !given                               ? USUAL_ALIGNMENT
                              : given->integers && !given->is_list ? *given->integers
                                                                   : 0;
    if (alignment < 1 || alignment > UINT32_MAX || alignment & (alignment - 1))
        return FAIL(KN_ERROR_FORMAT, "its general.alignment is not a power of two below 2^32");
    while (tensors--) {
        const char *name = NULL;
        member *m = NULL;
        TRY(read_name(&r, &name));
        TRY(archive_add_tensor(archive, name, &m));
        TRY(about("tensor", name, read_tensor(&r, m, (uint64_t)alignment)));
    }
    return archive_place_tensors(archive, (uint64_t)round_up((int64_t)r.position, alignment));
}
