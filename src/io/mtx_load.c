/* Loading Matrix Market files. */
#include "base/thread.h"
#include "base/util.h"
#include "io/mtx.h"
#include "io/sparse_files.h"
#include "io/staging.h"
#include "ops/direct.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { PART_BYTES = 2 << 20 };

/* With room for a terminator. */
typedef struct contents {
    char *text;
    size_t size;
    int descriptor;
    atomic_int error;
} contents;

static void read_part(void *context, int64_t part) {
    contents *file = context;
    const int64_t end = min_i64((part + 1) * PART_BYTES, (int64_t)file->size);
    for (int64_t at = part * PART_BYTES, count; at < end && !file->error; at += count) {
        count = TEMP_FAILURE_RETRY(pread(file->descriptor, file->text + at, (size_t)(end - at), at));
        if (count <= 0) file->error = count ? errno : ENODATA;
    }
}

/* Mapping it would be a little faster, but would crash the process if the file shrank meanwhile. */
static kn_status read_plain(contents *file, int threads) {
    file->text = staging_memory(file->size + 1);
    if (!file->text) return FAIL_HOST_MEMORY();
    share_among_threads(threads, divide_up((int64_t)file->size, PART_BYTES), read_part, file);
    return file->error ? FAIL(KN_ERROR_IO, "%s", strerror(file->error)) : KN_OK;
}

static kn_status read_stream(contents *file, gzFile stream) {
    size_t capacity = 0;
    for (int count = 1; count > 0; file->size += (size_t)max_i64(count, 0)) {
        if (file->size + PART_BYTES >= capacity) {
            char *grown = realloc(file->text, capacity = 2 * (capacity + PART_BYTES));
            if (!grown) return FAIL_HOST_MEMORY();
            file->text = grown;
        }
        count = gzread(stream, file->text + file->size, PART_BYTES);
    }
    int code = Z_OK;
    const char *message = gzerror(stream, &code), *cause = strstr(message, ": ");
    if (code == Z_OK || code == Z_MEM_ERROR) return code == Z_OK ? KN_OK : FAIL_HOST_MEMORY();
    if (cause) message = cause + 2; /* after zlib's name for the descriptor */
    return code == Z_ERRNO ? FAIL(KN_ERROR_IO, "%s", message)
                           : FAIL(KN_ERROR_FORMAT, "the gzip data is damaged: %s", message);
}

static kn_status read_contents(const char *path, int threads, contents *file) {
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0) return FAIL(KN_ERROR_IO, "%s", strerror(errno));
    gzFile stream = gzdopen(file->descriptor, "rb");
    if (!stream) return close(file->descriptor), FAIL_HOST_MEMORY();
    struct stat facts;
    if (fstat(file->descriptor, &facts) == 0 && S_ISREG(facts.st_mode) && gzdirect(stream))
        file->size = (size_t)facts.st_size;
    const kn_status status = file->size ? read_plain(file, threads) : read_stream(file, stream);
    gzclose(stream);
    if (status == KN_OK) file->text[file->size] = '\0';
    return status;
}

/* One member of each entry, copied out. */
static node *member_of(call *c, buffer *b, const mtx_entries *all, size_t offset, kn_dtype stored,
                       kn_dtype wanted) {
    if (c->status != KN_OK) return NULL;
    const int64_t unit = dtype_bytes(stored);
    const layout where = {(int64_t)offset / unit, {(int64_t)all->entry_bytes / unit}};
    node *x = converted(c, call_hold(c, node_stored(b, stored, &(shape){1, {all->count}}, &where)), wanted);
    device_lock(b->device);
    x = dense_copy(c, x);
    device_unlock(b->device);
    return x;
}

kn_sparse *load_mtx(call *c, kn_device *cpu, const char *path) {
    contents file = {0};
    mtx_header h = {0};
    mtx_entries all = {0};
    if (call_check(c, read_contents(path, cpu->facts.processors, &file)))
        call_check(c, mtx_parse(file.text, file.size, cpu->facts.processors, &h, &all));
    free(file.text);
    const bytes memory = {all.memory, (size_t)all.count * all.entry_bytes};
    buffer *b = c->status == KN_OK ? buffer_wrap(cpu, memory, free, all.memory) : NULL;
    if (!b) {
        free(all.memory);
        call_check(c, error_status());
        return sparse_result(c, NULL, NULL);
    }
    const kn_dtype index_dtype = index_dtype_for(max_i64(max_i64(h.rows, h.columns), all.count));
    node *rows = member_of(c, b, &all, offsetof(mtx_entry, row), KN_INT64, index_dtype);
    node *columns = member_of(c, b, &all, offsetof(mtx_entry, column), KN_INT64, index_dtype);
    node *values = member_of(c, b, &all, offsetof(mtx_entry, value), mtx_dtype(h.field), mtx_dtype(h.field));
    buffer_release(b);
    pattern *p = pattern_new(c, h.rows, h.columns, NULL, rows, columns);
    kn_sparse *result = sparse_result(c, p, values);
    pattern_release(p);
    return result;
}
