/* A formula's functions that view, gather and scatter. */
#include "formula/function.h"

/* As NumPy's methods do, these take the integers in a tuple or one by one: x.reshape(2, 3). */
static value one_or_many(formula *f, value first, value more) {
    if (more.count == 0) return first;
    value_list all = {0};
    value_list_add(f, &all, first);
    for (int i = 0; i < more.count; i++) value_list_add(f, &all, more.items[i]);
    value tuple = value_of_items(f, VALUE_TUPLE, first.at, all);
    tuple.name = first.name;
    return tuple;
}

static value run_reshape(formula *f, const value *a) {
    const integers extents = as_integers(f, one_or_many(f, a[1], a[2]));
    return formula_result(f, kn_reshape(f->scope, as_array(f, a[0]), extents.count, extents.items));
}

static value run_ravel(formula *f, const value *a) {
    return formula_result(f, kn_reshape(f->scope, as_array(f, a[0]), KN_INTS(-1)));
}

static value run_permute_dims(formula *f, const value *a) {
    const integers axes = as_axes(f, one_or_many(f, a[1], a[2]));
    return formula_result(f, kn_permute_dims(f->scope, as_array(f, a[0]), axes.count, axes.items));
}

static value run_matrix_transpose(formula *f, const value *a) {
    return formula_result(f, kn_matrix_transpose(f->scope, as_array(f, a[0])));
}

static value run_moveaxis(formula *f, const value *a) {
    const integers from = as_integers(f, a[1]), to = as_integers(f, a[2]);
    if (from.count != to.count)
        return formula_fail(f, f->at, KN_ERROR_VALUE, "moveaxis: %d axes cannot move to %d places",
                            from.count, to.count);
    return formula_result(f, kn_moveaxis(f->scope, as_array(f, a[0]), from.count, from.items, to.items));
}

static value run_broadcast_to(formula *f, const value *a) {
    const integers extents = as_integers(f, a[1]);
    return formula_result(f, kn_broadcast_to(f->scope, as_array(f, a[0]), extents.count, extents.items));
}

static value run_flip(formula *f, const value *a) {
    const integers axes = as_axes(f, a[1]);
    return formula_result(f, kn_flip(f->scope, as_array(f, a[0]), axes.count, axes.items));
}

static value run_squeeze(formula *f, const value *a) {
    const integers axes = as_axes(f, a[1]);
    return formula_result(f, kn_squeeze(f->scope, as_array(f, a[0]), axes.count, axes.items));
}

static value run_expand_dims(formula *f, const value *a) {
    const integers axes = as_integers(f, a[1]);
    return formula_result(f, kn_expand_dims(f->scope, as_array(f, a[0]), axes.count, axes.items));
}

static value run_diagonal(formula *f, const value *a) {
    return formula_result(f, kn_diagonal(f->scope, as_array(f, a[0]), as_integer(f, a[1])));
}

static value run_sliding_window_view(formula *f, const value *a) {
    const integers widths = as_integers(f, a[1]), axes = as_axes(f, a[2]);
    if (axes.items && axes.count != widths.count) return value_refused(f, a[2], "one axis for each width");
    return formula_result(
        f, kn_sliding_window_view(f->scope, as_array(f, a[0]), widths.count, widths.items, axes.items));
}

static value run_bitcast(formula *f, const value *a) {
    return formula_result(f, kn_bitcast(f->scope, as_array(f, a[0]), as_dtype(f, a[1])));
}

static value run_take(formula *f, const value *a) {
    int64_t axis = 0;
    kn_array *x = as_array_along(f, a[0], a[2], &axis);
    return formula_result(f, kn_take(f->scope, x, as_operand(f, a[1]), axis));
}

static value run_take_along_axis(formula *f, const value *a) {
    int64_t axis = 0;
    kn_array *x = as_array_along(f, a[0], a[2], &axis);
    return formula_result(f, kn_take_along_axis(f->scope, x, as_operand(f, a[1]), axis));
}

static value run_scatter(formula *f, const value *a) {
    const value copy = formula_result(f, kn_copy(f->scope, as_array(f, a[0])));
    const subscripts chosen = as_subscripts(f, a[1]);
    kn_array *values = as_operand(f, a[2]);
    const kn_scatter_op op = (kn_scatter_op)f->called->variant;
    return formula_check(f, kn_scatter(copy.array, op, chosen.count, chosen.items, values)) ? copy
                                                                                            : (value){0};
}

const function view_functions[] = {
    {"reshape", "x, shape, *more", run_reshape, 0},
    {"ravel", "x", run_ravel, 0},
    {"permute_dims", "x, axes=None, *more", run_permute_dims, 0},
    {"matrix_transpose", "x", run_matrix_transpose, 0},
    {"moveaxis", "x, source, destination", run_moveaxis, 0},
    {"broadcast_to", "x, shape", run_broadcast_to, 0},
    {"flip", "x, axis=None", run_flip, 0},
    {"squeeze", "x, axis=None", run_squeeze, 0},
    {"expand_dims", "x, axis=0", run_expand_dims, 0},
    {"diagonal", "x, offset=0", run_diagonal, 0},
    {"sliding_window_view", "x, window_shape, axis=None", run_sliding_window_view, 0},
    {"bitcast", "x, dtype", run_bitcast, 0},
    {"take", "x, indices, axis=None", run_take, 0},
    {"take_along_axis", "x, indices, axis=-1", run_take_along_axis, 0},
    {"scatter_add", "x, indices, values", run_scatter, KN_SCATTER_ADD},
    {"scatter_min", "x, indices, values", run_scatter, KN_SCATTER_MIN},
    {"scatter_max", "x, indices, values", run_scatter, KN_SCATTER_MAX},
    {0},
};
