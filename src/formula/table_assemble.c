/* A formula's functions that put arrays together. */
#include "formula/function.h"

static value run_concat(formula *f, const value *a) {
    kn_array **parts = as_arrays(f, a[0]);
    const bool is_flat = a[1].kind == VALUE_NONE;
    for (int i = 0; parts && is_flat && i < a[0].count; i++)
        parts[i] = kn_reshape(f->scope, parts[i], KN_INTS(-1));
    return formula_result(f, kn_concat(f->scope, a[0].count, parts, is_flat ? 0 : as_integer(f, a[1])));
}

static value run_stack(formula *f, const value *a) {
    return formula_result(f, kn_stack(f->scope, a[0].count, as_arrays(f, a[0]), as_integer(f, a[1])));
}

/* One integer stands for as many as are needed. */
static integers stretched(formula *f, integers given, int count) {
    int64_t *copies = given.count == 1 ? formula_memory(f, (size_t)count, sizeof *copies) : NULL;
    for (int i = 0; copies && i < count; i++) copies[i] = given.items[0];
    return copies ? (integers){count, copies} : given;
}

static value run_roll(formula *f, const value *a) {
    integers shifts = as_integers(f, a[1]), axes = as_axes(f, a[2]);
    if (axes.items) shifts = stretched(f, shifts, axes.count), axes = stretched(f, axes, shifts.count);
    if (axes.items && shifts.count != axes.count)
        return formula_fail(f, f->at, KN_ERROR_VALUE, "roll: %d shifts do not fit %d axes", shifts.count,
                            axes.count);
    return formula_result(f, kn_roll(f->scope, as_array(f, a[0]), shifts.count, shifts.items, axes.items));
}

static value run_repeat(formula *f, const value *a) {
    int64_t axis = 0;
    kn_array *x = as_array_along(f, a[0], a[2], &axis);
    return formula_result(f, kn_repeat(f->scope, x, as_operand(f, a[1]), axis));
}

static value run_tile(formula *f, const value *a) {
    const integers times = as_integers(f, a[1]);
    return formula_result(f, kn_tile(f->scope, as_array(f, a[0]), times.count, times.items));
}

/* From a width, a (before, after), or a tuple of those pairs. */
static integers as_widths(formula *f, value v) {
    const bool is_nested = value_is_sequence(v) && v.depth > 1;
    const int pairs = is_nested ? v.count : 1;
    int64_t *widths = formula_memory(f, (size_t)pairs, 2 * sizeof *widths);
    for (int i = 0; widths && i < pairs; i++) {
        const value given = is_nested ? v.items[i] : v;
        const integers pair = stretched(f, as_integers(f, given), 2);
        if (pair.count == 2) memcpy(&widths[2 * (size_t)i], pair.items, 2 * sizeof *widths);
        else
            formula_fail(f, given.at, KN_ERROR_VALUE,
                         "pad: expected a width before and one after, not %d widths", pair.count);
    }
    return (integers){2 * pairs, widths};
}

static value run_pad(formula *f, const value *a) {
    const integers widths = as_widths(f, a[1]);
    const kn_pad_mode mode =
        (kn_pad_mode)as_choice(f, a[2], "'constant', 'edge', 'reflect', 'symmetric' or 'wrap'");
    return formula_result(f, kn_pad(f->scope, as_array(f, a[0]), widths.count, widths.items,
                                    KN_PAD(.mode = mode, .value = as_operand(f, a[3]))));
}

static value run_tril(formula *f, const value *a) {
    return formula_result(f, kn_tril(f->scope, as_array(f, a[0]), as_integer(f, a[1])));
}

static value run_triu(formula *f, const value *a) {
    return formula_result(f, kn_triu(f->scope, as_array(f, a[0]), as_integer(f, a[1])));
}

static value run_meshgrid(formula *f, const value *a) {
    const bool is_cartesian = as_choice(f, a[1], "'xy' or 'ij'") == 0;
    kn_array **vectors = as_arrays(f, a[0]),
             **grids = formula_memory(f, (size_t)a[0].count, sizeof(kn_array *));
    if (!grids || !formula_check(f, kn_meshgrid(f->scope, a[0].count, vectors, is_cartesian, grids)))
        return (value){0};
    return value_of_arrays(f, a[0].count, grids);
}

const function assembly_functions[] = {
    {"concat", "arrays, axis=0", run_concat, 0},
    {"stack", "arrays, axis=0", run_stack, 0},
    {"roll", "x, shift, axis=None", run_roll, 0},
    {"repeat", "x, repeats, axis=None", run_repeat, 0},
    {"tile", "x, repetitions|reps", run_tile, 0},
    {"pad", "x, pad_width, mode='constant', *, constant_values=0", run_pad, 0},
    {"tril", "x, k=0", run_tril, 0},
    {"triu", "x, k=0", run_triu, 0},
    {"meshgrid", "*arrays, indexing='xy'", run_meshgrid, 0},
    {0},
};
