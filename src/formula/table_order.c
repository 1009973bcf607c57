/* A formula's functions that sort, search and count. */
#include "formula/function.h"

enum { VALUES = 0, INDICES = 1, INVERSE = 2, COUNTS = 4, EQUAL_NAN = 8 };

static value run_sort(formula *f, const value *a) {
    int64_t axis = 0;
    const bool descending = as_flag(f, a[2]);
    as_flag(f, a[3]); /* every sort is stable */
    kn_array *x = as_array_along(f, a[0], a[1], &axis);
    return formula_result(f, (f->called->variant == INDICES ? kn_argsort : kn_sort)(
                                 f->scope, x, axis, KN_SORT(.descending = descending)));
}

static value run_top_k(formula *f, const value *a) {
    const int64_t k = as_integer(f, a[1]);
    const bool largest = as_flag(f, a[3]);
    int64_t axis = 0;
    kn_array *x = as_array_along(f, a[0], a[2], &axis), *indices = NULL;
    kn_array *values = kn_top_k(f->scope, x, k, axis, KN_TOP_K(.smallest = !largest, .indices = &indices));
    return value_of_arrays(f, KN_ARRAYS(values, indices));
}

static value run_unique(formula *f, const value *a) {
    kn_array *results[4] = {NULL};
    int count = 1;
    kn_unique_options options = {.size = sizeof options, .equal_nan = f->called->variant & EQUAL_NAN};
    if (f->called->variant & INDICES) options.indices = &results[count++];
    if (f->called->variant & INVERSE) options.inverse_indices = &results[count++];
    if (f->called->variant & COUNTS) options.counts = &results[count++];
    results[0] = kn_unique(f->scope, as_array(f, a[0]), &options);
    return count == 1 ? formula_result(f, results[0]) : value_of_arrays(f, count, results);
}

static value run_nonzero(formula *f, const value *a) {
    kn_array *table = formula_result(f, kn_nonzero(f->scope, as_array(f, a[0]))).array,
             *rows[KN_MAX_DIMS] = {NULL};
    const int count = table ? (int)kn_array_shape(table)[0] : 0;
    for (int d = 0; d < count; d++) rows[d] = kn_index(f->scope, table, KN_INDEX(KN_AT(d)));
    return value_of_arrays(f, count, rows);
}

static value run_searchsorted(formula *f, const value *a) {
    const bool right = as_choice(f, a[2], "'left' or 'right'") == 1;
    return formula_result(
        f, kn_searchsorted(f->scope, as_array(f, a[0]), as_operand(f, a[1]),
                           KN_SEARCHSORTED(.right = right, .sorter = as_optional_operand(f, a[3]))));
}

static value run_isin(formula *f, const value *a) {
    kn_array *candidates = as_operand(f, a[1]);
    kn_array *found =
        kn_isin(f->scope, kn_array_device(candidates) ? as_operand(f, a[0]) : as_array(f, a[0]), candidates);
    return formula_result(f, as_flag(f, a[2]) ? kn_logical_not(f->scope, found) : found);
}

static value run_bincount(formula *f, const value *a) {
    kn_array *x = as_array(f, a[0]), *weights = as_optional_operand(f, a[1]);
    return formula_result(
        f, kn_bincount(f->scope, x, KN_BINCOUNT(.weights = weights, .minlength = as_integer(f, a[2]))));
}

static value run_histogram(formula *f, const value *a) {
    kn_array *x = as_array(f, a[0]), *edges = NULL;
    double range[2] = {0};
    kn_histogram_options options = {.size = sizeof options, .edges_used = &edges};
    if (!value_is_integer(a[1])) options.edges = as_array(f, a[1]);
    else if ((options.bins = as_integer(f, a[1])) < 1) return value_refused(f, a[1], "at least 1");
    if (a[2].kind != VALUE_NONE && !options.edges) {
        if (!value_is_sequence(a[2]) || a[2].count != 2) return value_refused(f, a[2], "a pair of numbers");
        for (int i = 0; i < 2; i++) range[i] = as_real(f, a[2].items[i]);
        options.range = range;
    }
    options.density = a[3].kind != VALUE_NONE && as_flag(f, a[3]);
    options.weights = as_optional_operand(f, a[4]);
    kn_array *counts = kn_histogram(f->scope, x, &options);
    return value_of_arrays(f, KN_ARRAYS(counts, edges));
}

const function ordering_functions[] = {
    {"sort", "x, axis=-1, *, descending=False, stable=True", run_sort, VALUES},
    {"argsort", "x, axis=-1, *, descending=False, stable=True", run_sort, INDICES},
    {"top_k", "x, k, axis=-1, *, largest=True", run_top_k, 0},
    {"unique", "x", run_unique, EQUAL_NAN},
    {"unique_values", "x", run_unique, VALUES},
    {"unique_counts", "x", run_unique, COUNTS},
    {"unique_inverse", "x", run_unique, INVERSE},
    {"unique_all", "x", run_unique, INDICES | INVERSE | COUNTS},
    {"nonzero", "x", run_nonzero, 0},
    {"searchsorted", "x1, x2, side='left', sorter=None", run_searchsorted, 0},
    {"isin", "x1, x2, *, invert=False", run_isin, 0},
    {"bincount", "x, weights=None, minlength=0", run_bincount, 0},
    {"histogram", "a|x, bins=10, range=None, density=None, weights=None", run_histogram, 0},
    {0},
};
