/* The product of two sparse matrices. CUDA has cuSPARSE do it; what that cannot do, the host does. */
#include "sparse/spgemm.h"

#include "base/util.h"
#include "runtime/kernel.h"
#include "vendor/cusparse_spgemm.h"

#include <inttypes.h>

bool product_fits(call *c, const spgemm *job, kn_device *device, int64_t entries) {
    const kn_dtype index_dtype = index_dtype_for(max_i64(max_i64(job->rows, job->columns), entries));
    const int64_t value_bytes = shape_size(&job->batch) * dtype_bytes(job->a.values->dtype);
    const int64_t size = saturating_product(entries, value_bytes + 2 * dtype_bytes(index_dtype));
    const size_t room = memory_room(device);
    if ((size_t)size > room)
        call_record_failure(c, KN_ERROR_MEMORY,
                            "the product has %" PRId64 " entries, which take %" PRId64
                            " bytes; %s has room for %zu",
                            entries, size, device->name, room);
    return c->status == KN_OK;
}

/* cuSPARSE counts a product's terms in 32 bits. */
static bool suits_cusparse(call *c, const spgemm *job) {
    const csr a = job->a, b = job->b;
    if (a.values->device->backend->language != LANGUAGE_CUDA || dtype_is_exact(a.values->dtype) ||
        shape_size(&job->batch) != 1 || a.starts->dtype != KN_INT32 || b.starts->dtype != KN_INT32)
        return false;
    if (a.columns->size * min_i64(b.columns->size, job->columns) <= INT32_MAX) return true;
    node *ends = taken(c, b.starts, binary(c, OP_add, a.columns, weak_int(c, 1)), 0);
    node *lengths = converted(c, binary(c, OP_subtract, ends, taken(c, b.starts, a.columns, 0)), KN_INT64);
    return integer_value(c, reduced(c, lengths, OP_add, 1, false)) <= INT32_MAX;
}

/* Takes a step, and gives the size that the next one needs. */
static int64_t take_step(call *c, const cusparse_spgemm_words *words, node *const *nodes) {
    if (c->status != KN_OK) return 0;
    buffer *buffers[SPGEMM_BUFFERS];
    for (int i = 0; i < SPGEMM_BUFFERS; i++) buffers[i] = nodes[i]->buffer;
    const launch l = {.routine = &cusparse_spgemm,
                      .blocks = 1,
                      .buffer_count = SPGEMM_BUFFERS,
                      .word_count = sizeof *words / sizeof(int64_t),
                      .words = (const int64_t *)words};
    const buffer_set written = (1U << SPGEMM_BUFFERS) - (1U << SPGEMM_ANSWER);
    int64_t answer = 0;
    if (call_check(c, kernel_launch(nodes[0]->device, l, buffers, written)) && words->step != SPGEMM_COPY)
        call_check(c, buffer_download(buffers[SPGEMM_ANSWER], 0, &answer, sizeof answer));
    return answer;
}

static void pass_on_faults(call *c, node *const *nodes) {
    for (int result = SPGEMM_STARTS; result < SPGEMM_BUFFERS; result++)
        for (int i = 0; i < SPGEMM_ANSWER && c->status == KN_OK; i++)
            call_check(c, fault_set_join(&nodes[result]->buffer->faults, nodes[i]->buffer->faults));
}

/* The steps cannot be calls in the graph: each one's sizes come from the last, and they share the device's
 * descriptors, so the lock must be held from the first to the last. Evaluation may let go of it, and so comes
 * before them. */
static void spgemm_on_cuda(call *c, spgemm *job) {
    const csr a = job->a, b = job->b;
    kn_device *device = a.values->device;
    const int64_t inner = b.starts->size - 1;
    cusparse_spgemm_words words = {.a = {job->rows, inner, a.columns->size, KN_INT32, a.values->dtype},
                                   .b = {inner, job->columns, b.columns->size, KN_INT32, a.values->dtype}};
    node *nodes[SPGEMM_BUFFERS] = {a.starts, a.columns, a.values, b.starts, b.columns, b.values};
    for (int i = 0; i < SPGEMM_ANSWER; i++) nodes[i] = stored_densely(c, nodes[i]);
    node *answer = allocated(c, device, KN_INT64, &(shape){0});
    for (int i = SPGEMM_ANSWER; i < SPGEMM_BUFFERS; i++) nodes[i] = answer;
    nodes[SPGEMM_STARTS] = allocated(c, device, KN_INT32, &(shape){1, {job->rows + 1}});

    device_lock(device);
    for (words.step = SPGEMM_DESCRIBE; words.step < SPGEMM_COMPUTE; words.step++)
        nodes[SPGEMM_WORK + words.step] =
            allocated(c, device, KN_UINT8, &(shape){1, {take_step(c, &words, nodes) + 1}});
    const int64_t entries = take_step(c, &words, nodes);
    const shape batched = shape_with(&job->batch, job->batch.ndim, entries);
    nodes[SPGEMM_COLUMNS] = allocated(c, device, KN_INT32, &(shape){1, {entries}});
    nodes[SPGEMM_VALUES] = allocated(c, device, a.values->dtype, &batched);
    words.step = SPGEMM_COPY;
    if (entries) take_step(c, &words, nodes);
    pass_on_faults(c, nodes);
    device_unlock(device);
    if (entries) job->result = (csr){nodes[SPGEMM_STARTS], nodes[SPGEMM_COLUMNS], nodes[SPGEMM_VALUES]};
}

/* False if cuSPARSE lacks the memory, as it needs some for every term. */
static bool try_cusparse(call *c, spgemm *job) {
    BEGIN_NESTED_CALL(attempt, c);
    spgemm_on_cuda(attempt, job);
    node *parts[] = {job->result.starts, job->result.columns, job->result.values};
    for (int i = 0; i < LENGTH(parts) && attempt->status == KN_OK && parts[i]; i++)
        call_hold(c, node_retain(parts[i]));
    const kn_status status = call_end(attempt);
    if (status != KN_OK && status != KN_ERROR_MEMORY) c->status = status;
    return status != KN_ERROR_MEMORY;
}

static csr moved_csr(call *c, csr x, kn_device *device) {
    return (csr){moved(c, x.starts, device), moved(c, x.columns, device), moved(c, x.values, device)};
}

static void multiply(call *c, spgemm *job) {
    if (suits_cusparse(c, job) && try_cusparse(c, job)) return;
    job->a.values = fallen_back(c, job->a.values);
    if (!job->a.values) return;
    kn_device *cpu = job->a.values->device;
    job->a = moved_csr(c, job->a, cpu), job->b = moved_csr(c, job->b, cpu);
    if (c->status == KN_OK) spgemm_on_host(c, job);
    job->result = moved_csr(c, job->result, job->device),
    job->result_rows = moved(c, job->result_rows, job->device);
}

/* For traced values: every term is listed, and building a matrix adds up those for one entry. Ends the call.
 */
static kn_sparse *from_terms(call *c, sparse left, sparse right) {
    const pattern *p = left.pattern, *q = right.pattern;
    node *lengths = converted(c, taken(c, row_lengths(c, q->row_starts), p->column_indices, 0), KN_INT64);
    node *parts[] = {filled(c, p->device, KN_INT64, &(shape){1, {1}}, weak_int(c, 0)),
                     scanned(c, lengths, OP_add, 0)};
    node *starts = c->status == KN_OK ? evaluated(c, concatenated(c, 2, parts, 0)) : NULL;
    const shape terms = {1, {integer_value(c, sliced(c, starts, 0, p->entries, 1, 1))}};
    if (!call_check(c, shape_check(&terms))) return sparse_result(c, NULL, NULL);
    node *of_left = evaluated(c, line_of_each_entry(c, starts, terms.extents[0]));
    node *within =
        binary(c, OP_subtract, positions_along(c, p->device, &terms, 0), taken(c, starts, of_left, 0));
    node *of_right =
        binary(c, OP_add, taken(c, q->row_starts, taken(c, p->column_indices, of_left, 0), 0), within);
    node *values =
        binary(c, OP_multiply, taken(c, left.values, of_left, -1), taken(c, right.values, of_right, -1));
    return sparse_from_entries(c, p->rows, q->columns, taken(c, p->row_indices, of_left, 0),
                               taken(c, q->column_indices, of_right, 0), values, NULL);
}

kn_sparse *kn_spgemm(kn_scope *scope, kn_sparse *a, kn_sparse *b) {
    BEGIN_CALL(scope, "spgemm");
    const sparse left = sparse_operand(c, a), right = sparse_operand(c, b);
    const pattern *p = left.pattern, *q = right.pattern;
    kn_dtype dtype = KN_BOOL;
    kn_device *device = NULL;
    if (!p || !q || !promote(c, 2, (node *const[]){left.values, right.values}, &dtype, &device))
        return sparse_result(c, NULL, NULL);
    if (p->columns != q->rows)
        call_record_failure(c, KN_ERROR_VALUE,
                            "shapes (%" PRId64 ", %" PRId64 ") and (%" PRId64 ", %" PRId64 ") do not fit",
                            p->rows, p->columns, q->rows, q->columns);
    spgemm job = {.device = device, .rows = p->rows, .columns = q->columns};
    if (!common_batch(c, left.values, 1, right.values, 1, &job.batch)) return sparse_result(c, NULL, NULL);
    if ((left.values->taints | right.values->taints) & READS_ARGUMENT) return from_terms(c, left, right);
    const kn_dtype working = dtype_is_exact(dtype) ? KN_INT64 : dtype_worked_in(dtype);
    job.a = (csr){p->row_starts, p->column_indices, values_over(c, left.values, working, device, &job.batch)};
    job.b =
        (csr){q->row_starts, q->column_indices, values_over(c, right.values, working, device, &job.batch)};
    if (c->status == KN_OK && p->entries && q->entries && shape_size(&job.batch)) multiply(c, &job);
    if (!job.result.values) {
        const shape batched = shape_with(&job.batch, job.batch.ndim, 0);
        job.result_rows = filled(c, device, KN_INT32, &(shape){1, {0}}, weak_int(c, 0));
        job.result = (csr){NULL, job.result_rows, filled(c, device, dtype, &batched, weak_int(c, 0))};
    }
    pattern *made =
        pattern_new(c, job.rows, job.columns, job.result.starts, job.result_rows, job.result.columns);
    kn_sparse *result = sparse_result(c, made, converted(c, job.result.values, dtype));
    pattern_release(made);
    return result;
}
