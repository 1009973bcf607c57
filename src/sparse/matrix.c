/* Patterns, and the handles of sparse matrices. A handle is that of the values, with the pattern attached. */
#include "sparse/matrix.h"

#include "base/util.h"

#include <stdlib.h>

struct kn_sparse {
    kn_array values;
};

static void pattern_destroy(attachment *self) {
    pattern *p = (pattern *)self;
    node_release(p->row_starts);
    node_release(p->row_indices);
    node_release(p->column_indices);
    node_release(p->transposed_order);
    for (int i = 0; i < TILE_LENGTHS; i++) node_release(p->tile_bounds[i]);
    pattern_release(p->transposed);
    free(p);
}

void pattern_release(pattern *p) { attachment_release((attachment *)p); }

static node *counting(call *c, kn_device *device, kn_dtype dtype, int64_t count) {
    return converted(c, positions_along(c, device, &(shape){1, {count}}, 0), dtype);
}

node *line_of_each_entry(call *c, node *starts, int64_t entries) {
    if (!starts) return NULL;
    node *ends = sliced(c, starts, 0, 1, starts->size - 1, 1);
    if (device_is_cpu(starts->device)) { /* which scatters in one pass */
        node *ones =
            filled(c, starts->device, starts->dtype, &(shape){1, {starts->size - 1}}, weak_int(c, 1));
        return scanned(c, sliced(c, grouped(c, ones, ends, 0, entries + 1, OP_add), 0, 0, entries, 1), OP_add,
                       0);
    }
    return insertion_points(c, ends, counting(c, starts->device, starts->dtype, entries), true);
}

node *row_lengths(call *c, node *row_starts) {
    if (!row_starts) return NULL;
    const int64_t rows = row_starts->size - 1;
    return binary(c, OP_subtract, sliced(c, row_starts, 0, 1, rows, 1), sliced(c, row_starts, 0, 0, rows, 1));
}

/* A pattern like the model, which borrows its vectors. */
static pattern *pattern_like(call *c, pattern model) {
    static _Atomic int64_t patterns_made;
    pattern *p = c->status == KN_OK ? malloc(sizeof *p) : NULL;
    if (!p) call_record_failure(c, KN_ERROR_MEMORY, "out of host memory");
    if (!p) return NULL;
    *p = (pattern){.counted = {1, pattern_destroy},
                   .device = model.row_starts->device,
                   .rows = model.row_starts->size - 1,
                   .columns = model.columns,
                   .entries = model.row_indices->size,
                   .longest_row = model.longest_row,
                   .serial = ++patterns_made,
                   .index_dtype = model.row_starts->dtype,
                   .row_starts = node_retain(model.row_starts),
                   .row_indices = node_retain(model.row_indices),
                   .column_indices = node_retain(model.column_indices)};
    return p;
}

pattern *pattern_new(call *c, int64_t rows, int64_t columns, node *row_starts, node *row_indices,
                     node *column_indices) {
    if (c->status != KN_OK) return NULL;
    kn_device *device = column_indices->device;
    const int64_t entries = column_indices->size;
    const kn_dtype dtype = index_dtype_for(max_i64(max_i64(rows, columns), entries));
    node *known = evaluated(c, converted(c, row_starts ? row_starts : row_indices, dtype));
    if (!row_starts) row_starts = insertion_points(c, known, counting(c, device, dtype, rows + 1), false);
    if (!row_indices) row_indices = line_of_each_entry(c, known, entries);

    pattern model = {.columns = columns};
    model.row_starts = stored_densely(c, converted(c, row_starts, dtype));
    model.row_indices = stored_densely(c, converted(c, row_indices, dtype));
    model.column_indices = stored_densely(c, converted(c, column_indices, dtype));
    if (entries)
        model.longest_row =
            integer_value(c, reduced(c, row_lengths(c, model.row_starts), OP_maximum, 1, false));
    return pattern_like(c, model);
}

static pattern *pattern_of(const kn_sparse *matrix) {
    return matrix ? (pattern *)matrix->values.attachment : NULL;
}

sparse sparse_operand(call *c, kn_sparse *matrix) {
    node *values = matrix ? call_operand(c, &matrix->values) : REFUSE(c, KN_ERROR_VALUE, "a matrix is NULL");
    return (sparse){values ? pattern_of(matrix) : NULL, values};
}

kn_sparse *sparse_result(call *c, pattern *p, node *values) {
    kn_array *handle = call_result(c, values);
    if (handle->status == KN_OK) handle->attachment = attachment_retain(&p->counted);
    return (kn_sparse *)handle;
}

kn_sparse *kn_sparse_retain(kn_sparse *matrix) { return (kn_sparse *)kn_retain((kn_array *)matrix); }
void kn_sparse_release(kn_sparse *matrix) { kn_release((kn_array *)matrix); }

void kn_sparse_set(kn_sparse **slot, kn_sparse *matrix) {
    if (!slot) return;
    kn_sparse *previous = *slot;
    *slot = kn_sparse_retain(matrix);
    kn_sparse_release(previous);
}

kn_status kn_sparse_status(const kn_sparse *matrix) {
    return matrix ? matrix->values.status : KN_ERROR_VALUE;
}
const char *kn_sparse_message(const kn_sparse *matrix) {
    return matrix ? matrix->values.message : "the matrix is NULL";
}

int64_t kn_sparse_row_count(const kn_sparse *matrix) {
    return pattern_of(matrix) ? pattern_of(matrix)->rows : 0;
}
int64_t kn_sparse_column_count(const kn_sparse *matrix) {
    return pattern_of(matrix) ? pattern_of(matrix)->columns : 0;
}
int64_t kn_sparse_entry_count(const kn_sparse *matrix) {
    return pattern_of(matrix) ? pattern_of(matrix)->entries : 0;
}

kn_array *kn_sparse_values(kn_scope *scope, kn_sparse *matrix) {
    BEGIN_CALL(scope, "sparse_values");
    return call_result(c, sparse_operand(c, matrix).values);
}

kn_array *kn_sparse_row_indices(kn_scope *scope, kn_sparse *matrix) {
    BEGIN_CALL(scope, "sparse_row_indices");
    const pattern *p = sparse_operand(c, matrix).pattern;
    return call_result(c, p ? p->row_indices : NULL);
}

kn_array *kn_sparse_column_indices(kn_scope *scope, kn_sparse *matrix) {
    BEGIN_CALL(scope, "sparse_column_indices");
    const pattern *p = sparse_operand(c, matrix).pattern;
    return call_result(c, p ? p->column_indices : NULL);
}

kn_array *kn_sparse_row_starts(kn_scope *scope, kn_sparse *matrix) {
    BEGIN_CALL(scope, "sparse_row_starts");
    const pattern *p = sparse_operand(c, matrix).pattern;
    return call_result(c, p ? p->row_starts : NULL);
}

kn_sparse *kn_sparse_to_device(kn_scope *scope, kn_sparse *matrix, kn_device *device) {
    BEGIN_CALL(scope, "sparse_to_device");
    const sparse s = sparse_operand(c, matrix);
    const pattern *p = s.pattern;
    if (!p || !call_device(c, &device) || device == p->device) return sparse_result(c, s.pattern, s.values);
    pattern *copy = pattern_like(c, (pattern){.columns = p->columns,
                                              .longest_row = p->longest_row,
                                              .row_starts = moved(c, p->row_starts, device),
                                              .row_indices = moved(c, p->row_indices, device),
                                              .column_indices = moved(c, p->column_indices, device)});
    kn_sparse *result = sparse_result(c, copy, moved(c, s.values, device));
    pattern_release(copy);
    return result;
}

const char *kn_sparse_algorithm_name(kn_sparse_algorithm algorithm) {
    return algorithm == KN_SPARSE_DEFAULT ? "default" : algorithm == KN_SPARSE_VENDOR ? "vendor" : "unknown";
}
