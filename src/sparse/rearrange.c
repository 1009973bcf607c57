/* A sparse matrix's values in other places: its transpose, its diagonals and its dense form. */
#include "base/util.h"
#include "ops/assign.h"
#include "sparse/matrix.h"

node *taken(call *c, node *x, node *positions, int axis) {
    if (!x) return NULL;
    if (axis < 0) axis += x->shape.ndim;
    const uint32_t others = ((1U << x->shape.ndim) - 1) & ~(1U << axis);
    return gathered(c, x, with_unit_axes(c, positions, others), axis, BOUNDS_CLAMP);
}

node *grouped(call *c, node *terms, node *groups, int axis, int64_t count, op fold) {
    op working_fold = fold;
    node *wide = foldable(c, terms, &working_fold);
    if (!wide || !groups) return NULL;
    if (axis < 0) axis += terms->shape.ndim;
    selection chosen = {
        .shape = terms->shape, .view = identity_view(terms->shape.ndim), .picked_axes = 1U << axis};
    chosen.shape.extents[axis] = count, chosen.positions[axis] = groups;
    if (!call_check(c, shape_check(&chosen.shape))) return NULL;
    node *start = call_hold(
        c, node_constant(wide->device, wide->dtype, &chosen.shape, fold_identity(fold, wide->dtype)));
    if (!start) return NULL;
    kn_array *totals = array_new(NULL, start);
    if (call_check(c, totals->status) && terms->size) scatter_to(c, totals, &chosen, wide, fold);
    node *result = converted(c, call_operand(c, totals), terms->dtype);
    kn_release(totals);
    return result;
}

static void find_transpose(call *c, pattern *p) {
    node *columns = NULL, *order = NULL;
    sort_last_axis(c, p->column_indices, false, &columns, &order);
    order = evaluated(c, converted(c, order, p->index_dtype));
    pattern *found = pattern_new(c, p->columns, p->rows, NULL, columns, taken(c, p->row_indices, order, 0));
    if (!found) return;
    device_lock(p->device);
    const bool is_first = !p->transposed; /* another thread may have been at it too */
    if (is_first) p->transposed_order = node_retain(order), p->transposed = found;
    device_unlock(p->device);
    if (!is_first) pattern_release(found);
}

sparse sparse_transposed(call *c, sparse s) {
    if (c->status == KN_OK && !s.pattern->transposed) find_transpose(c, s.pattern);
    if (c->status != KN_OK) return (sparse){0};
    node *values = taken(c, s.values, s.pattern->transposed_order, -1);
    return (sparse){values ? s.pattern->transposed : NULL, values};
}

kn_sparse *kn_sparse_transpose(kn_scope *scope, kn_sparse *matrix) {
    BEGIN_CALL(scope, "sparse_transpose");
    const sparse s = sparse_transposed(c, sparse_operand(c, matrix));
    return sparse_result(c, s.pattern, s.values);
}

kn_array *kn_sparse_to_dense(kn_scope *scope, kn_sparse *matrix) {
    BEGIN_CALL(scope, "sparse_to_dense");
    const sparse s = sparse_operand(c, matrix);
    const pattern *p = s.pattern;
    if (!p) return call_result(c, NULL);
    const int last = s.values->shape.ndim - 1;
    if (last + 1 == KN_MAX_DIMS)
        return call_result(c, REFUSE(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS));
    shape whole = shape_with(&s.values->shape, last, p->rows);
    whole.extents[last + 1] = p->columns;
    if (!call_check(c, shape_check(&whole))) return call_result(c, NULL);
    node *row_offset =
        binary(c, OP_multiply, converted(c, p->row_indices, KN_INT64), weak_int(c, p->columns));
    node *flat = grouped(c, s.values, binary(c, OP_add, row_offset, p->column_indices), last,
                         saturating_product(p->rows, p->columns), OP_add);
    return call_result(c, reshaped(c, flat, &whole));
}

kn_array *kn_sparse_diagonal(kn_scope *scope, kn_sparse *matrix, int64_t offset) {
    BEGIN_CALL(scope, "sparse_diagonal");
    const sparse s = sparse_operand(c, matrix);
    const pattern *p = s.pattern;
    if (!p) return call_result(c, NULL);
    offset = clamp_i64(offset, -p->rows, p->columns);
    node *distance = binary(c, OP_subtract, p->column_indices, p->row_indices);
    node *at = nonzero_positions(c, binary(c, OP_equal, distance, weak_int(c, offset)));
    node *places = taken(c, offset < 0 ? p->column_indices : p->row_indices, at, 0);
    const int64_t length = min_i64(p->rows + min_i64(offset, 0), p->columns - max_i64(offset, 0));
    return call_result(c, grouped(c, taken(c, s.values, at, -1), places, -1, length, OP_add));
}
