/* Loading Matrix Market files. */
#include "backends/cpu/kernel.h"
#include "base/thread.h"
#include "base/util.h"
#include "io/mtx.h"
#include "io/sparse_files.h"
#include "io/staging.h"
#include "ops/direct.h"
#include "sparse/host_indices.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { PART_BYTES = 2 << 20, TASK_ENTRIES = 1 << 16 };

/* With room for the padding. */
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
    file->text = staging_memory(file->size + DECIMAL_PADDING);
    if (!file->text) return FAIL_HOST_MEMORY();
    share_among_threads(threads, divide_up((int64_t)file->size, PART_BYTES), read_part, file);
    return file->error ? FAIL(KN_ERROR_IO, "%s", strerror(file->error)) : KN_OK;
}

static kn_status read_stream(contents *file, gzFile stream) {
    size_t capacity = 0;
    for (int count = 1; count > 0; file->size += (size_t)max_i64(count, 0)) {
        if (file->size + PART_BYTES + DECIMAL_PADDING > capacity) {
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
    if (status == KN_OK) memset(file->text + file->size, 0, DECIMAL_PADDING);
    return status;
}

enum { ENTRIES, STARTS, ROWS, COLUMNS, VALUES, BUFFER_COUNT };
enum { ROW_COUNT, ENTRY_COUNT, PARTS, IS_WIDE, WORD_COUNT };

/* From entries in order to a matrix's vectors. The place after the last entry starts the rows that are left.
 */
static void unpack(cpu_job *job, void *scratch) {
    (void)scratch;
    const int64_t parts = job->words[PARTS];
    const mtx_entries all = {job->words[ENTRY_COUNT], sizeof(mtx_entry) + parts * sizeof(mtx_number),
                             job->buffers[ENTRIES].data};
    const bool is_wide = job->words[IS_WIDE];
    const indices starts = {job->buffers[STARTS].data, is_wide}, rows = {job->buffers[ROWS].data, is_wide},
                  columns = {job->buffers[COLUMNS].data, is_wide};
    mtx_number *values = job->buffers[VALUES].data;
    for (int64_t task; cpu_job_claim(job, &task);) {
        int64_t i = task * TASK_ENTRIES, row = i ? mtx_entry_at(&all, i - 1)->row : -1;
        for (const int64_t end = min_i64(i + TASK_ENTRIES, all.count); i < end; i++) {
            const mtx_entry *e = mtx_entry_at(&all, i);
            while (row < e->row) index_set(starts, ++row, i);
            index_set(rows, i, row), index_set(columns, i, e->column);
            values[i * parts] = e->value[0], values[i * parts + parts - 1] = e->value[parts - 1];
        }
        while (task == job->tasks - 1 && row < job->words[ROW_COUNT]) index_set(starts, ++row, i);
    }
}

/* Ends the call. */
static kn_sparse *unpacked(call *c, kn_device *cpu, const mtx_header *h, int64_t count, node *entries) {
    static backend_kernel unpacking = {unpack};
    const kn_dtype index_dtype = index_dtype_for(max_i64(max_i64(h->rows, h->columns), count));
    node *nodes[BUFFER_COUNT] = {entries};
    for (int i = STARTS; i < BUFFER_COUNT; i++)
        nodes[i] = allocated(c, cpu, i == VALUES ? mtx_dtype(h->field) : index_dtype,
                             &(shape){1, {i == STARTS ? h->rows + 1 : count}});
    const int64_t words[] = {h->rows, count, mtx_parts(h->field), index_dtype == KN_INT64};
    const launch l = {.kernel = &unpacking,
                      .name = "unpack Matrix Market",
                      .blocks = count / TASK_ENTRIES + 1,
                      .word_count = WORD_COUNT,
                      .words = words};
    device_lock(cpu);
    launch_on(c, l, 1, BUFFER_COUNT - 1, nodes);
    device_unlock(cpu);
    pattern *p = pattern_new(c, h->rows, h->columns, nodes[STARTS], nodes[ROWS], nodes[COLUMNS]);
    kn_sparse *result = sparse_result(c, p, nodes[VALUES]);
    pattern_release(p);
    return result;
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
    if (!b) free(all.memory), call_check(c, error_status());
    node *entries =
        b ? call_hold(c, node_stored(b, KN_UINT8, &(shape){1, {(int64_t)memory.size}}, NULL)) : NULL;
    buffer_release(b);
    return unpacked(c, cpu, &h, all.count, entries);
}
