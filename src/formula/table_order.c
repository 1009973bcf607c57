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

static value run_lexsort(formula *f, const value *a) {
    const int64_t axis = as_integer(f, a[1]);
    kn_array *stacked = value_is_sequence(a[0]) ? NULL : as_array(f, a[0]);
    const int64_t count = !stacked ? a[0].count : kn_array_ndim(stacked) ? kn_array_shape(stacked)[0] : 0;
    kn_array **keys = formula_memory(f, (size_t)count + 1, sizeof(kn_array *));
    for (int i = 0; keys && i < count; i++)
        keys[i] = stacked ? kn_index(f->scope, stacked, KN_INDEX(KN_AT(i))) : as_array(f, a[0].items[i]);
    return keys ? formula_result(f, kn_lexsort(f->scope, (int)count, keys, axis)) : (value){0};
}

static value run_partition(formula *f, const value *a) {
    const integers places = as_integers(f, a[1]);
    int64_t axis = 0;
    kn_array *x = as_array_along(f, a[0], a[2], &axis);
    return formula_result(f, (f->called->variant == INDICES ? kn_argpartition : kn_partition)(
                                 f->scope, x, places.count, places.items, axis));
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
    kn_array *x = as_array(f, a[0]);
    const bool has_axis = a[1].kind != VALUE_NONE;
    options.equal_nan &= !has_axis || kn_array_ndim(x) == 1; /* as in NumPy */
    results[0] = has_axis ? kn_unique_along(f->scope, x, as_integer(f, a[1]), &options)
                          : kn_unique(f->scope, x, &options);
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

static value run_digitize(formula *f, const value *a) {
    return formula_result(f, kn_digitize(f->scope, as_operand(f, a[0]), as_array(f, a[1]), as_flag(f, a[2])));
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

/* `range` is room for two numbers. */
static kn_histogram_options binning(formula *f, value bins, value limits, double *range, kn_array **edges) {
    kn_histogram_options options = {.size = sizeof options, .edges_used = edges};
    if (!value_is_integer(bins)) options.edges = as_array(f, bins);
    else if ((options.bins = as_integer(f, bins)) < 1) value_refused(f, bins, "at least 1");
    if (limits.kind == VALUE_NONE || options.edges) return options;
    if (!value_is_sequence(limits) || limits.count != 2) value_refused(f, limits, "a pair of numbers");
    for (int i = 0; i < 2 && f->status == KN_OK; i++) range[i] = as_real(f, limits.items[i]);
    options.range = range;
    return options;
}

static value run_histogram2d(formula *f, const value *a) {
    kn_array *coordinates[] = {as_array(f, a[0]), as_array(f, a[1])}, *edges[2] = {NULL};
    const bool has_two_binnings = value_is_sequence(a[2]) && a[2].count == 2,
               has_ranges = a[3].kind != VALUE_NONE;
    if (has_ranges && (!value_is_sequence(a[3]) || a[3].count != 2))
        return value_refused(f, a[3], "a pair of ranges");
    double ranges[2][2] = {{0}};
    kn_histogram_options axes[2];
    for (int d = 0; d < 2; d++)
        axes[d] = binning(f, has_two_binnings ? a[2].items[d] : a[2], has_ranges ? a[3].items[d] : a[3],
                          ranges[d], &edges[d]);
    const kn_histogram_options *const each[] = {&axes[0], &axes[1]};
    kn_array *counts = kn_histogramdd(f->scope, 2, coordinates,
                                      KN_HISTOGRAMDD(.axes = each, .weights = as_optional_operand(f, a[5]),
                                                     .density = a[4].kind != VALUE_NONE && as_flag(f, a[4])));
    return value_of_arrays(f, KN_ARRAYS(counts, edges[0], edges[1]));
}

static value run_histogram(formula *f, const value *a) {
    kn_array *x = as_array(f, a[0]), *edges = NULL;
    double range[2] = {0};
    kn_histogram_options options = binning(f, a[1], a[2], range, &edges);
    if (f->status != KN_OK) return (value){0};
    options.density = a[3].kind != VALUE_NONE && as_flag(f, a[3]);
    options.weights = as_optional_operand(f, a[4]);
    kn_array *counts = kn_histogram(f->scope, x, &options);
    return value_of_arrays(f, KN_ARRAYS(counts, edges));
}

const function ordering_functions[] = {
    {"sort", "x, axis=-1, *, descending=False, stable=True", run_sort, VALUES},
    {"argsort", "x, axis=-1, *, descending=False, stable=True", run_sort, INDICES},
    {"lexsort", "keys, axis=-1", run_lexsort, 0},
    {"partition", "x, kth, axis=-1", run_partition, VALUES},
    {"argpartition", "x, kth, axis=-1", run_partition, INDICES},
    {"top_k", "x, k, axis=-1, *, largest=True", run_top_k, 0},
    {"unique", "x, *, axis=None", run_unique, EQUAL_NAN},
    {"unique_values", "x, *, axis=None", run_unique, VALUES},
    {"unique_counts", "x, *, axis=None", run_unique, COUNTS},
    {"unique_inverse", "x, *, axis=None", run_unique, INVERSE},
    {"unique_all", "x, *, axis=None", run_unique, INDICES | INVERSE | COUNTS},
    {"nonzero", "x", run_nonzero, 0},
    {"searchsorted", "x1, x2, side='left', sorter=None", run_searchsorted, 0},
    {"digitize", "x, bins, right=False", run_digitize, 0},
    {"isin", "x1, x2, *, invert=False", run_isin, 0},
    {"bincount", "x, weights=None, minlength=0", run_bincount, 0},
    {"histogram", "a|x, bins=10, range=None, density=None, weights=None", run_histogram, 0},
    {"histogram2d", "x, y, bins=10, range=None, density=None, weights=None", run_histogram2d, 0},
    {0},
};
