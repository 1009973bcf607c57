/* Loading .npy data. */
#include "base/util.h"
#include "exec/unasked.h"
#include "io/npy.h"
#include "io/npy_header.h"
#include "ops/build.h"
#include "runtime/device.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_HEADER = 1 << 20, CHUNK_BYTES = 8 << 20 };

static kn_status read_exactly(npy_source *source, void *data, size_t size, const char *part) {
    for (size_t done = 0; done < size;) {
        const int64_t count = source->read(source->stream, (char *)data + done, size - done);
        if (count < 0) return error_status();
        if (count == 0 || (uint64_t)count > source->remaining)
            return FAIL(KN_ERROR_FORMAT, "the file is cut short in its %s", part);
        done += (size_t)count, source->remaining -= (uint64_t)count;
    }
    return KN_OK;
}

static kn_status read_header(npy_source *source, npy_header *header) {
    unsigned char start[NPY_MAGIC_BYTES + 2] = {0}, length_bytes[4] = {0};
    if (source->remaining == 0) return FAIL(KN_ERROR_FORMAT, "the file is empty");
    TRY(read_exactly(source, start, sizeof start, "header"));
    if (memcmp(start, "PK", 2) == 0)
        return FAIL(KN_ERROR_FORMAT, "it is a .npz or zip file, not a .npy file");
    if (memcmp(start, NPY_MAGIC, NPY_MAGIC_BYTES) != 0)
        return FAIL(KN_ERROR_FORMAT, "it is not a .npy file: it does not begin with \\x93NUMPY");
    const int major = start[NPY_MAGIC_BYTES], minor = start[NPY_MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return FAIL(KN_ERROR_FORMAT, "version %d.%d of the format is not supported", major, minor);

    TRY(read_exactly(source, length_bytes, major == 1 ? 2 : 4, "header"));
    size_t length = 0;
    for (int i = 3; i >= 0; i--) length = length << 8 | length_bytes[i];
    if (length > LONGEST_HEADER)
        return FAIL(KN_ERROR_FORMAT, "the header takes %zu bytes; the limit is %d", length, LONGEST_HEADER);
    char *dictionary = calloc(length + 1, 1);
    if (!dictionary) return FAIL_HOST_MEMORY();
    kn_status status = read_exactly(source, dictionary, length, "header");
    if (status == KN_OK) status = npy_parse_header(dictionary, header);
    free(dictionary);
    return status;
}

#define SWAP_BYTES(bits, data, size)                             \
    for (size_t i = 0; i < (size) / sizeof(uint##bits##_t); i++) \
    ((uint##bits##_t *)(data))[i] = __builtin_bswap##bits(((uint##bits##_t *)(data))[i])

static void make_native(const npy_header *header, unsigned char *data, size_t size) {
    /* NumPy takes any nonzero byte for True, but kernels count on 1. */
    for (size_t i = 0; header->dtype == KN_BOOL && i < size; i++) data[i] = data[i] != 0;
    switch (header->is_swapped ? dtype_bytes(dtype_part(header->dtype)) : 1) {
    case 2: SWAP_BYTES(16, data, size); break;
    case 4: SWAP_BYTES(32, data, size); break;
    case 8: SWAP_BYTES(64, data, size); break;
    default: break;
    }
}

/* The CPU's elements are read straight into their buffer; another device's pass through one chunk. */
static kn_status read_elements(npy_source *source, const npy_header *header, buffer *target, size_t size) {
    const bool is_direct = device_is_host(target->device);
    if (is_direct) TRY(device_finish(target->device)); /* queued work may still be using the block */
    unsigned char *staging = is_direct ? NULL : malloc(CHUNK_BYTES);
    kn_status status = is_direct || staging ? KN_OK : FAIL_HOST_MEMORY();
    for (size_t done = 0; done < size && status == KN_OK; done += CHUNK_BYTES) {
        const size_t count = (size_t)min_i64((int64_t)(size - done), CHUNK_BYTES);
        unsigned char *chunk = is_direct ? (unsigned char *)target->memory.data + done : staging;
        status = read_exactly(source, chunk, count, "data");
        if (status == KN_OK) make_native(header, chunk, count);
        if (status == KN_OK && !is_direct) status = buffer_upload(target, done, chunk, count);
    }
    free(staging);
    return status;
}

static bool begin_array(call *c, npy_source *source, npy_header *header) {
    if (!call_check(c, read_header(source, header))) return false;
    if (!header->dtype)
        return REFUSE(c, KN_ERROR_TYPE, "the string dtype '%s3' is not supported",
                      header->letter_bytes == 1 ? "|S" : "<U");
    const size_t size = (size_t)shape_size(&header->shape) * kn_dtype_size(header->dtype);
    if (size > source->remaining)
        return REFUSE(c, KN_ERROR_FORMAT,
                      "the file is cut short: %s of shape %s takes %zu bytes, but only %" PRIu64 " follow",
                      kn_dtype_name(header->dtype), SHAPE_TEXT(&header->shape), size, source->remaining);
    return true;
}

/* Column-major data is the row-major data of the transpose. */
static node *read_array(call *c, kn_device *device, npy_source *source, const npy_header *header) {
    shape stored = header->shape;
    int axes[KN_MAX_DIMS];
    for (int d = 0; d < stored.ndim; d++) {
        axes[d] = header->is_column_major ? stored.ndim - 1 - d : d;
        stored.extents[d] = header->shape.extents[axes[d]];
    }
    node *n = call_hold(c, allocate_or_make_room(device, header->dtype, &stored));
    return n && call_check(c, read_elements(source, header, n->buffer, node_bytes(n))) ? permuted(c, n, axes)
                                                                                       : NULL;
}

node *npy_read(call *c, kn_device *device, npy_source *source) {
    npy_header header = {0};
    return call_device(c, &device) && begin_array(c, source, &header) ? read_array(c, device, source, &header)
                                                                      : NULL;
}

kn_status npy_read_tag(npy_source *source, char tag[NPY_TAG_LETTERS + 1]) {
    npy_header header = {0};
    TRY(read_header(source, &header));
    if (header.dtype || shape_size(&header.shape) != 1) return FAIL(KN_ERROR_FORMAT, "it is not one string");
    for (int i = 0; i < NPY_TAG_LETTERS; i++) {
        unsigned char letter[4] = {0};
        TRY(read_exactly(source, letter, (size_t)header.letter_bytes, "data"));
        tag[i] = printable((char)(letter[0] | letter[3])); /* in either byte order */
    }
    tag[NPY_TAG_LETTERS] = '\0';
    return KN_OK;
}

static int64_t read_file(void *descriptor, void *data, size_t size) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(*(int *)descriptor, data, size));
    if (count < 0) error_record(KN_ERROR_IO, "%s", strerror(errno));
    return count;
}

/* Runs of bytes at equal distances in a file, read as if nothing lay between them. */
typedef struct runs {
    int descriptor;
    int64_t start, length, distance, done;
} runs;

static int64_t read_runs(void *stream, void *data, size_t size) {
    runs *r = stream;
    const int64_t within = r->done % r->length, at = r->start + r->done / r->length * r->distance + within;
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(r->descriptor, data, (size_t)min_i64((int64_t)size, r->length - within), at));
    if (count < 0) error_record(KN_ERROR_IO, "%s", strerror(errno));
    else r->done += count;
    return count;
}

node *npy_read_elements(call *c, kn_device *device, int descriptor, int64_t start, kn_dtype dtype,
                        const shape *s) {
    const npy_header header = {
        .dtype = dtype, .shape = *s, .is_swapped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    runs r = {.descriptor = descriptor, .start = start, .length = shape_size(s) * dtype_bytes(dtype)};
    return read_array(c, device, &(npy_source){read_runs, &r, (uint64_t)r.length}, &header);
}

/* The rows are one run, or one in each column if the data is column-major. */
static node *read_share(call *c, kn_device *device, npy_source *file, npy_share *share) {
    npy_header header = {0};
    if (!begin_array(c, file, &header)) return NULL;
    if (!header.shape.ndim) return REFUSE(c, KN_ERROR_VALUE, "an array with no dimensions has no rows");
    const int64_t rows = header.shape.extents[0], elements = shape_size(&header.shape);
    const int64_t step = dtype_bytes(header.dtype) * (!elements                ? 0
                                                      : header.is_column_major ? 1
                                                                               : elements / rows);
    share->first = share_start(rows, share->part, share->parts);
    header.shape.extents[0] = share->count = share_start(rows, share->part + 1, share->parts) - share->first;
    const int descriptor = *(int *)file->stream;
    runs r = {descriptor, lseek(descriptor, 0, SEEK_CUR) + share->first * step, share->count * step,
              rows * step, 0};
    if (file->remaining > INT64_MAX) return REFUSE(c, KN_ERROR_IO, "only a regular file can be read in part");
    return read_array(c, device, &(npy_source){read_runs, &r, file->remaining}, &header);
}

node *npy_load(call *c, kn_device *device, const char *path, npy_share *share) {
    if (!call_device(c, &device)) return NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return REFUSE(c, KN_ERROR_IO, "%s", strerror(errno));
    struct stat facts;
    const bool has_size = fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode);
    npy_source source = {read_file, &descriptor, has_size ? (uint64_t)facts.st_size : UINT64_MAX};
    node *n = share ? read_share(c, device, &source, share) : npy_read(c, device, &source);
    close(descriptor);
    return n;
}

kn_array *kn_load_npy(kn_scope *scope, kn_device *device, const char *path) {
    BEGIN_FILE_CALL(scope, "load_npy", path);
    return call_result(c, npy_load(c, device, path, NULL));
}
