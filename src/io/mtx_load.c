/* Loading Matrix Market files. */
#include "backends/cpu/kernel.h"
#include "base/util.h"
#include "io/mtx_file.h"
#include "io/sparse_files.h"
#include "primitives/call.h"
#include "runtime/kernel.h"
#include "sparse/host_indices.h"

#include <stdlib.h>

enum { TASK_ENTRIES = 1 << 16 };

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

static kn_status run_unpacking(kn_device *cpu, const void *words, const tensor *entries,
                               const tensor *results) {
    static backend_kernel kernel = {unpack};
    const launch l = {.kernel = &kernel,
                      .name = "unpack Matrix Market",
                      .blocks = ((const int64_t *)words)[ENTRY_COUNT] / TASK_ENTRIES + 1,
                      .buffer_count = BUFFER_COUNT,
                      .word_count = WORD_COUNT,
                      .words = words};
    buffer *buffers[BUFFER_COUNT] = {entries->buffer};
    for (int i = STARTS; i < BUFFER_COUNT; i++) buffers[i] = results[i - STARTS].buffer;
    return kernel_launch(cpu, l, buffers, (1U << BUFFER_COUNT) - (1U << STARTS));
}

/* The entries are the whole of a block from malloc, which is aligned well enough. */
static bool accepts(const kn_device *cpu, int input, const shape *s, const int64_t *strides) {
    (void)cpu, (void)input, (void)s, (void)strides;
    return true;
}

static const callee unpacking = {.name = "unpack Matrix Market", .accepts = accepts, .run = run_unpacking};

/* Ends the call. */
static kn_sparse *unpacked(call *c, kn_device *cpu, const mtx_header *h, int64_t count, node *entries) {
    const kn_dtype index_dtype = index_dtype_for(max_i64(max_i64(h->rows, h->columns), count));
    const result_type types[] = {{.dtype = index_dtype, .shape = {1, {h->rows + 1}}},
                                 {.dtype = index_dtype, .shape = {1, {count}}},
                                 {.dtype = index_dtype, .shape = {1, {count}}},
                                 {.dtype = mtx_dtype(h->field), .shape = {1, {count}}}};
    const int64_t words[] = {h->rows, count, mtx_parts(h->field), index_dtype == KN_INT64};
    const call_request r = {.callee = &unpacking,
                            .device = cpu,
                            .input_count = 1,
                            .result_count = LENGTH(types),
                            .inputs = &entries,
                            .results = types,
                            .arguments = words,
                            .argument_bytes = sizeof words};
    node *nodes[BUFFER_COUNT] = {entries};
    called(c, &r, nodes + STARTS);
    pattern *p = pattern_new(c, h->rows, h->columns, nodes[STARTS], nodes[ROWS], nodes[COLUMNS]);
    kn_sparse *result = sparse_result(c, p, evaluated(c, nodes[VALUES]));
    pattern_release(p);
    return result;
}

kn_sparse *load_mtx(call *c, kn_device *cpu, const char *path) {
    const mtx_means means = {cpu->facts.processors, memory_room(cpu)};
    char *text = NULL;
    size_t size = 0;
    mtx_header h = {0};
    mtx_entries all = {0};
    if (call_check(c, mtx_read_file(path, means, &text, &size)))
        call_check(c, mtx_parse(text, size, means, &h, &all));
    free(text);
    const bytes memory = {all.memory, (size_t)all.count * all.entry_bytes};
    buffer *b = c->status == KN_OK ? buffer_wrap(cpu, memory, free, all.memory) : NULL;
    if (!b) free(all.memory), call_check(c, error_status());
    node *entries =
        b ? call_hold(c, node_stored(b, KN_UINT8, &(shape){1, {(int64_t)memory.size}}, NULL)) : NULL;
    buffer_release(b);
    return unpacked(c, cpu, &h, all.count, entries);
}
