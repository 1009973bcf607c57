/* A formula's functions of samples, polynomials and several variables. */
#include "formula/function.h"

static value run_filter(formula *f, const value *a) {
    const kn_overlap overlap = (kn_overlap)as_choice(f, a[2], "'full', 'same' or 'valid'");
    kn_array *x = as_array(f, a[0]), *weights = as_operand(f, a[1]);
    return formula_result(f,
                          (f->called->variant ? kn_correlate : kn_convolve)(f->scope, x, weights, overlap));
}

static value run_interp(formula *f, const value *a) {
    const double period = a[5].kind == VALUE_NONE ? 0 : as_real(f, a[5]);
    if (a[5].kind != VALUE_NONE && period == 0) return value_refused(f, a[5], "a number other than 0");
    return formula_result(f, kn_interp(f->scope, as_operand(f, a[0]), as_array(f, a[1]), as_array(f, a[2]),
                                       KN_INTERP(.left = as_optional_operand(f, a[3]),
                                                 .right = as_optional_operand(f, a[4]), .period = period)));
}

static value run_gradient(formula *f, const value *a) {
    kn_array *y = as_array(f, a[0]), *slopes[KN_MAX_DIMS] = {NULL};
    const integers axes = as_axes(f, a[2]);
    const int count = axes.items ? axes.count : kn_array_ndim(y), spacings = a[1].count;
    const int64_t edge_order = as_integer(f, a[3]);
    if (edge_order != 1 && edge_order != 2) return value_refused(f, a[3], "1 or 2");
    if (count > KN_MAX_DIMS || (spacings > 1 && spacings != count))
        return formula_fail(f, f->at, KN_ERROR_VALUE, "gradient: there are %d spacings for %d axes", spacings,
                            count);
    for (int i = 0; i < count; i++)
        slopes[i] =
            kn_gradient(f->scope, y, spacings ? as_operand(f, a[1].items[spacings > 1 ? i : 0]) : NULL,
                        axes.items ? axes.items[i] : i, (int)edge_order);
    return count == 1 ? formula_result(f, slopes[0]) : value_of_arrays(f, count, slopes);
}

static value run_trapezoid(formula *f, const value *a) {
    const bool has_coordinates = a[1].kind != VALUE_NONE;
    const value given = a[has_coordinates ? 1 : 2];
    kn_array *y = as_array(f, a[0]), *spacing = as_operand(f, given);
    if (has_coordinates != (kn_array_ndim(spacing) > 0))
        return value_refused(f, given, has_coordinates ? "an array of coordinates" : "one number");
    return formula_result(f, kn_trapezoid(f->scope, y, spacing, as_integer(f, a[3])));
}

static value run_polyval(formula *f, const value *a) {
    return formula_result(f, kn_polyval(f->scope, as_array(f, a[0]), as_operand(f, a[1])));
}

static value run_polyfit(formula *f, const value *a) {
    return formula_result(f, kn_polyfit(f->scope, as_array(f, a[0]), as_array(f, a[1]), as_integer(f, a[2]),
                                        KN_POLYFIT(.rtol = as_optional_operand(f, a[3]),
                                                   .weights = as_optional_operand(f, a[4]))));
}

static value run_average(formula *f, const value *a) {
    const integers axes = as_axes(f, a[1]);
    const bool gives_total = as_flag(f, a[3]);
    kn_array *total = NULL;
    kn_array *mean =
        kn_average(f->scope, as_array(f, a[0]), as_optional_operand(f, a[2]), gives_total ? &total : NULL,
                   KN_REDUCE(.axis_count = axes.count, .axes = axes.items, .keepdims = as_flag(f, a[4])));
    return gives_total ? value_of_arrays(f, KN_ARRAYS(mean, total)) : formula_result(f, mean);
}

static value run_cov(formula *f, const value *a) {
    const bool is_biased = as_flag(f, a[3]);
    const double correction = a[4].kind == VALUE_NONE ? !is_biased : as_real(f, a[4]);
    return formula_result(
        f, kn_cov(f->scope, as_array(f, a[0]),
                  KN_COV(.other = as_optional_operand(f, a[1]), .in_columns = !as_flag(f, a[2]),
                         .correction = &correction, .frequencies = as_optional_operand(f, a[5]),
                         .weights = as_optional_operand(f, a[6]), .dtype = as_dtype(f, a[7]))));
}

static value run_corrcoef(formula *f, const value *a) {
    return formula_result(f,
                          kn_corrcoef(f->scope, as_array(f, a[0]),
                                      KN_COV(.other = as_optional_operand(f, a[1]),
                                             .in_columns = !as_flag(f, a[2]), .dtype = as_dtype(f, a[3]))));
}

static value run_kron(formula *f, const value *a) {
    return formula_result(f, kn_kron(f->scope, as_operand(f, a[0]), as_operand(f, a[1])));
}

const function numerical_functions[] = {
    {"convolve", "a, v, mode='full'", run_filter, false},
    {"correlate", "a, v, mode='valid'", run_filter, true},
    {"interp", "x, xp, fp, left=None, right=None, period=None", run_interp, 0},
    {"gradient", "f, *varargs, axis=None, edge_order=1", run_gradient, 0},
    {"trapezoid", "y, x=None, dx=1, axis=-1", run_trapezoid, 0},
    {"polyval", "p, x", run_polyval, 0},
    {"polyfit", "x, y, deg, rcond=None, *, w=None", run_polyfit, 0},
    {"average", "a|x, axis=None, weights=None, returned=False, *, keepdims=False", run_average, 0},
    {"cov", "m, y=None, rowvar=True, bias=False, ddof=None, fweights=None, aweights=None, *, dtype=None",
     run_cov, 0},
    {"corrcoef", "x, y=None, rowvar=True, *, dtype=None", run_corrcoef, 0},
    {"kron", "a, b", run_kron, 0},
    {0},
};
