/* Building a sparse matrix: its indices are checked, and put in order. */
#include "sparse/matrix.h"

#include "function/substitute.h"

#include <inttypes.h>

bool call_extents(call *c, int64_t rows, int64_t columns) {
    if (rows < 0 || columns < 0 || rows >= SHAPE_MAX_ELEMENTS || columns >= SHAPE_MAX_ELEMENTS)
        call_record_failure(c, KN_ERROR_VALUE, "(%" PRId64 ", %" PRId64 ") is not a valid shape", rows,
                            columns);
    return c->status == KN_OK;
}

/* The first position where a vector is true, or -1. It waits. */
static int64_t first_where(call *c, node *condition) {
    if (!condition || !condition->size) return -1;
    node *at = choose(c, condition, positions_along(c, condition->device, &condition->shape, 0),
                      weak_int(c, INT64_MAX));
    const int64_t first = integer_value(c, reduced(c, at, OP_minimum, 1, false));
    return c->status == KN_OK && first != INT64_MAX ? first : -1;
}

static int64_t element(call *c, node *vector, int64_t at) {
    return integer_value(c, sliced(c, vector, 0, at, 1, 1));
}

static node *earlier(call *c, node *vector) {
    return vector ? sliced(c, vector, 0, 0, vector->size - 1, 1) : NULL;
}
static node *later(call *c, node *vector) {
    return vector ? sliced(c, vector, 0, 1, vector->size - 1, 1) : NULL;
}

/* A copy of a vector of integers from 0 to below `end`. It is the copy that is checked, since the caller may
 * share the original's memory and change it. */
static node *checked(call *c, node *x, kn_device *device, int64_t end, const char *name) {
    if (!x || c->status != KN_OK) return NULL;
    if (x->shape.ndim != 1)
        return REFUSE(c, KN_ERROR_VALUE, "the %s have shape %s, not a vector's", name, SHAPE_TEXT(&x->shape));
    if (dtype_kind_of(x->dtype) != KIND_INTEGER)
        return REFUSE(c, KN_ERROR_TYPE, "the %s must be integers, not %s", name, kn_dtype_name(x->dtype));
    x = converted_on(c, x, x->dtype == KN_INT32 ? KN_INT32 : KN_INT64, device);
    x = evaluated(c, in_own_memory(c, known_value(c, x)));
    const int64_t bad =
        first_where(c, binary(c, OP_greater_equal, converted(c, x, KN_UINT64), weak_int(c, end)));
    if (bad >= 0)
        return REFUSE(c, KN_ERROR_INDEX,
                      "element %" PRId64 " of the %s is %" PRId64 ", outside [0, %" PRId64 ")", bad, name,
                      element(c, x, bad), end);
    return converted(c, x, index_dtype_for(end));
}

/* Which line, of rows or of columns, each entry is in. */
node *lines_from_starts(call *c, node *starts, int64_t lines, const node *indices, const char *name) {
    if (!indices) return NULL;
    starts = checked(c, starts, indices->device, indices->size + 1, name);
    if (!starts) return NULL;
    if (starts->size != lines + 1)
        return REFUSE(c, KN_ERROR_VALUE, "there are %" PRId64 " %s, not %" PRId64, starts->size, name,
                      lines + 1);
    const int64_t fall = first_where(c, binary(c, OP_less, later(c, starts), earlier(c, starts)));
    if (fall >= 0) return REFUSE(c, KN_ERROR_VALUE, "the %s fall after element %" PRId64, name, fall);
    const int64_t first = element(c, starts, 0), last = element(c, starts, lines);
    if (first != 0 || last != indices->size)
        return REFUSE(c, KN_ERROR_VALUE, "the %s run from %" PRId64 " to %" PRId64 ", not from 0 to %" PRId64,
                      name, first, last, indices->size);
    return evaluated(c, converted(c, line_of_each_entry(c, starts, indices->size), index_dtype_for(lines)));
}

static node *values_for(call *c, node *values, kn_device *device, int64_t entries) {
    if (!values) return NULL;
    values = converted_on(c, values, values->dtype, device);
    if (!values || !values->shape.ndim) return detached(c, broadcast(c, values, &(shape){1, {entries}}));
    if (values->shape.extents[values->shape.ndim - 1] != entries)
        return REFUSE(c, KN_ERROR_VALUE, "values of shape %s do not fit %" PRId64 " entries",
                      SHAPE_TEXT(&values->shape), entries);
    return values;
}

typedef struct entries {
    node *rows, *columns, *values;
    node *order, *inverse_order; /* as in the options */
} entries;

/* For each entry but the first, whether it belongs after the one before. */
static node *rises(call *c, const entries *e) {
    node *row = later(c, e->rows), *previous_row = earlier(c, e->rows);
    return choose(c, binary(c, OP_equal, row, previous_row),
                  binary(c, OP_greater, later(c, e->columns), earlier(c, e->columns)),
                  binary(c, OP_greater, row, previous_row));
}

static bool is_canonical(call *c, const entries *e) {
    return c->status != KN_OK || !e->rows || e->rows->size < 2 ||
           first_where(c, unary(c, OP_logical_not, rises(c, e))) < 0;
}

/* By column, and then stably by row. */
static void sort_entries(call *c, entries *e, bool wants_inverse) {
    node *by_column = NULL, *by_row = NULL;
    sort_last_axis(c, e->columns, false, NULL, &by_column);
    sort_last_axis(c, taken(c, e->rows, by_column, 0), false, &e->rows, &by_row);
    node *order = evaluated(c, taken(c, by_column, by_row, 0));
    if (!order) return;
    if (wants_inverse) e->inverse_order = placed_at(c, e->order, order, order->size);
    e->order = order;
    e->columns = evaluated(c, taken(c, e->columns, order, 0));
    e->values = taken(c, e->values, order, -1);
}

static void add_up_duplicates(call *c, entries *e) {
    node *yes = filled(c, e->rows->device, KN_BOOL, &(shape){1, {1}}, weak_int(c, 1));
    node *is_first = concatenated(c, 2, (node *const[]){yes, rises(c, e)}, 0),
         *firsts = nonzero_positions(c, is_first);
    node *rank =
        binary(c, OP_subtract, scanned(c, converted(c, is_first, KN_INT64), OP_add, 0), weak_int(c, 1));
    if (!evaluated(c, rank)) return;
    *e = (entries){.rows = taken(c, e->rows, firsts, 0),
                   .columns = taken(c, e->columns, firsts, 0),
                   .values = grouped(c, e->values, rank, -1, firsts->size, OP_add),
                   .order = taken(c, e->order, firsts, 0),
                   .inverse_order = taken(c, rank, e->inverse_order, 0)};
}

static kn_sparse *finish(call *c, int64_t rows, int64_t columns, const entries *e) {
    pattern *p = pattern_new(c, rows, columns, NULL, e->rows, e->columns);
    kn_sparse *result = sparse_result(c, p, e->values);
    pattern_release(p);
    return result;
}

/* The indices have been checked. */
static kn_sparse *from_checked(call *c, int64_t rows, int64_t columns, entries e,
                               const kn_sparse_options *options) {
    kn_sparse_options o;
    if (call_options(c, options, &o, sizeof o) && e.rows && e.columns) {
        if (e.rows->size != e.columns->size)
            call_record_failure(c, KN_ERROR_VALUE,
                                "there are %" PRId64 " row indices and %" PRId64 " column indices",
                                e.rows->size, e.columns->size);
        e.order = e.inverse_order = positions_along(c, e.rows->device, &e.rows->shape, 0);
        e.values = values_for(c, e.values, e.rows->device, e.rows->size);
    }
    if (!is_canonical(c, &e)) {
        sort_entries(c, &e, o.inverse_order);
        if (!is_canonical(c, &e)) add_up_duplicates(c, &e);
    }
    if (o.order) *o.order = call_extra_result(c, e.order);
    if (o.inverse_order) *o.inverse_order = call_extra_result(c, e.inverse_order);
    return finish(c, rows, columns, &e);
}

kn_sparse *sparse_from_entries(call *c, int64_t rows, int64_t columns, node *row_indices,
                               node *column_indices, node *values, const kn_sparse_options *options) {
    kn_device *device = call_extents(c, rows, columns) ? row_indices->device : NULL;
    entries e = {.rows = checked(c, row_indices, device, rows, "row indices"), .values = values};
    e.columns = checked(c, column_indices, device, columns, "column indices");
    return from_checked(c, rows, columns, e, options);
}

kn_sparse *kn_sparse_from_coo(kn_scope *scope, int64_t rows, int64_t columns, kn_array *row_indices,
                              kn_array *column_indices, kn_array *values, const kn_sparse_options *options) {
    BEGIN_CALL(scope, "sparse_from_coo");
    return sparse_from_entries(c, rows, columns, call_array(c, row_indices), call_array(c, column_indices),
                               call_operand(c, values), options);
}

kn_sparse *kn_sparse_from_csr(kn_scope *scope, int64_t rows, int64_t columns, kn_array *row_starts,
                              kn_array *column_indices, kn_array *values, const kn_sparse_options *options) {
    BEGIN_CALL(scope, "sparse_from_csr");
    entries e = {.columns = call_array(c, column_indices), .values = call_operand(c, values)};
    if (call_extents(c, rows, columns))
        e.columns = checked(c, e.columns, e.columns->device, columns, "column indices");
    e.rows = lines_from_starts(c, call_array(c, row_starts), rows, e.columns, "row starts");
    return from_checked(c, rows, columns, e, options);
}

kn_sparse *kn_sparse_from_csc(kn_scope *scope, int64_t rows, int64_t columns, kn_array *column_starts,
                              kn_array *row_indices, kn_array *values, const kn_sparse_options *options) {
    BEGIN_CALL(scope, "sparse_from_csc");
    entries e = {.rows = call_array(c, row_indices), .values = call_operand(c, values)};
    if (call_extents(c, rows, columns)) e.rows = checked(c, e.rows, e.rows->device, rows, "row indices");
    e.columns = lines_from_starts(c, call_array(c, column_starts), columns, e.rows, "column starts");
    return from_checked(c, rows, columns, e, options);
}

kn_sparse *kn_sparse_from_dense(kn_scope *scope, kn_array *x) {
    BEGIN_CALL(scope, "sparse_from_dense");
    node *n = matrix_operand(c, x);
    if (!n) return sparse_result(c, NULL, NULL);
    const int rank = n->shape.ndim - 2;
    const shape plane = {2, {n->shape.extents[rank], n->shape.extents[rank + 1]}};
    int axis = 0;
    node *lines = axes_merged(c, n, 3U << rank, &axis), *is_nonzero = converted(c, lines, KN_BOOL);
    node *at =
        nonzero_positions(c, rank ? reduced(c, is_nonzero, OP_add, (1U << rank) - 1, false) : is_nonzero);
    const entries e = {.rows = coordinate_of(c, at, &plane, 0),
                       .columns = coordinate_of(c, at, &plane, 1),
                       .values = evaluated(c, taken(c, lines, at, -1))};
    return finish(c, plane.extents[0], plane.extents[1], &e);
}

kn_sparse *kn_sparse_with_values(kn_scope *scope, kn_sparse *matrix, kn_array *values) {
    BEGIN_CALL(scope, "sparse_with_values");
    pattern *p = sparse_operand(c, matrix).pattern;
    return sparse_result(c, p, p ? values_for(c, call_operand(c, values), p->device, p->entries) : NULL);
}
