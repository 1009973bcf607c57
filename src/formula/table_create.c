/* A formula's functions that make, convert and describe arrays. */
#include "formula/function.h"

static value run_asarray(formula *f, const value *a) {
    return formula_result(f, as_array_of(f, a[0], as_dtype(f, a[1])));
}

static value run_copy(formula *f, const value *a) {
    return formula_result(f, kn_copy(f->scope, as_operand(f, a[0])));
}

static value run_clip(formula *f, const value *a) {
    kn_array *x = as_operand(f, a[0]), *low = as_optional_operand(f, a[1]),
             *high = as_optional_operand(f, a[2]);
    return formula_result(f, kn_clip(f->scope, x, low, high));
}

/* A variant other than this is the value to fill with. */
enum { GIVEN_VALUE = -1 };

static kn_array *fill_value(formula *f, const value *a) {
    return f->called->variant == GIVEN_VALUE ? as_operand(f, a[1]) : kn_float(f->scope, f->called->variant);
}

static kn_dtype fill_dtype(formula *f, const value *a) {
    return as_dtype(f, a[f->called->variant == GIVEN_VALUE ? 2 : 1]);
}

static value run_full(formula *f, const value *a) {
    const integers extents = as_integers(f, a[0]);
    return formula_result(
        f, kn_full(f->scope, f->device, fill_dtype(f, a), extents.count, extents.items, fill_value(f, a)));
}

static value run_full_like(formula *f, const value *a) {
    const kn_array *x = as_array(f, a[0]);
    const kn_dtype dtype = fill_dtype(f, a);
    return formula_result(f, kn_full(f->scope, kn_array_device(x), dtype ? dtype : kn_array_dtype(x),
                                     kn_array_ndim(x), kn_array_shape(x), fill_value(f, a)));
}

static value run_arange(formula *f, const value *a) {
    const bool has_start = a[1].kind != VALUE_NONE;
    const value start = has_start ? a[0] : formula_result(f, kn_int(f->scope, 0)), stop = a[has_start],
                step = a[2];
    const kn_dtype dtype = as_dtype(f, a[3]);
    if (value_is_integer(start) && value_is_integer(stop) && value_is_integer(step))
        return formula_result(f, kn_arange_i64(f->scope, f->device, dtype, as_integer(f, start),
                                               as_integer(f, stop), as_integer(f, step)));
    return formula_result(
        f, kn_arange(f->scope, f->device, dtype, as_real(f, start), as_real(f, stop), as_real(f, step)));
}

static value run_linspace(formula *f, const value *a) {
    return formula_result(f, kn_linspace(f->scope, f->device, as_dtype(f, a[4]), as_real(f, a[0]),
                                         as_real(f, a[1]), as_integer(f, a[2]), as_flag(f, a[3])));
}

static value run_eye(formula *f, const value *a) {
    const int64_t rows = as_integer(f, a[0]), columns = a[1].kind == VALUE_NONE ? rows : as_integer(f, a[1]);
    return formula_result(f,
                          kn_eye(f->scope, f->device, as_dtype(f, a[3]), rows, columns, as_integer(f, a[2])));
}

static value run_shape(formula *f, const value *a) {
    const kn_array *x = as_operand(f, a[0]);
    kn_array *extents[KN_MAX_DIMS] = {NULL};
    for (int d = 0; d < kn_array_ndim(x); d++) extents[d] = kn_int(f->scope, kn_array_shape(x)[d]);
    return value_of_arrays(f, kn_array_ndim(x), extents);
}

static value run_ndim(formula *f, const value *a) {
    return formula_result(f, kn_int(f->scope, kn_array_ndim(as_operand(f, a[0]))));
}

static value run_size(formula *f, const value *a) {
    return formula_result(f, kn_int(f->scope, kn_array_size(as_operand(f, a[0]))));
}

static value run_len(formula *f, const value *a) {
    if (value_is_sequence(a[0])) return formula_result(f, kn_int(f->scope, a[0].count));
    const kn_array *x = as_operand(f, a[0]);
    if (kn_array_ndim(x) == 0) return value_refused(f, a[0], "an array with an axis");
    return formula_result(f, kn_int(f->scope, kn_array_shape(x)[0]));
}

const function creation_functions[] = {
    {"asarray", "obj, dtype=None", run_asarray, 0},
    {"astype", "x, dtype", run_asarray, 0},
    {"copy", "x", run_copy, 0},
    {"clip", "x, min|a_min=None, max|a_max=None", run_clip, 0},
    {"zeros", "shape, dtype=None", run_full, 0},
    {"ones", "shape, dtype=None", run_full, 1},
    {"full", "shape, fill_value, dtype=None", run_full, GIVEN_VALUE},
    {"zeros_like", "x, dtype=None", run_full_like, 0},
    {"ones_like", "x, dtype=None", run_full_like, 1},
    {"full_like", "x, fill_value, dtype=None", run_full_like, GIVEN_VALUE},
    {"arange", "start, stop=None, step=1, dtype=None", run_arange, 0},
    {"linspace", "start, stop, num=50, endpoint=True, *, dtype=None", run_linspace, 0},
    {"eye", "n_rows|N, n_cols|M=None, k=0, dtype=None", run_eye, 0},
    {"shape", "x", run_shape, 0},
    {"ndim", "x", run_ndim, 0},
    {"size", "x", run_size, 0},
    {"len", "x", run_len, 0},
    {0},
};
