/* The distinct elements or slices of an array, found by sorting. */
#include "function/substitute.h"
#include "ops/arithmetic.h"

#include <kiln/sort.h>
#include <math.h>

/* The vector's element at each position plus `by`; `beyond` where there is none. */
static node *neighbours(call *c, node *vector, int64_t by, node *beyond) {
    if (!vector) return NULL;
    node *at = binary(c, OP_add, positions_along(c, vector->device, &vector->shape, 0), weak_int(c, by));
    node *exists = binary(c, OP_less, converted(c, at, KN_UINT64), weak_int(c, vector->size));
    return choose(c, exists, gathered(c, vector, at, 0, BOUNDS_CLAMP), beyond);
}

/* Hands over what the options ask for. Unless NULL, `firsts` gets the indices. */
static node *distinct_values(call *c, node *n, kn_unique_options o, node **firsts) {
    node *sorted = NULL, *order = NULL;
    const bool merges_nans = o.equal_nan && n && !dtype_is_exact(n->dtype);
    node *elements = flattened(c, n);
    if (merges_nans && dtype_is_complex(n->dtype)) /* or one with a real part would sort among the numbers */
        elements = choose(c, unary(c, OP_isnan, elements), weak_float(c, NAN), elements);
    /* The first of equal elements gets their derivative. */
    const bool is_traced = elements && elements->taints & READS_ARGUMENT;
    sort_last_axis(c, known_value(c, elements), false, &sorted,
                   is_traced || firsts || o.indices || o.inverse_indices ? &order : NULL);
    node *is_later = sorted ? positions_along(c, sorted->device, &sorted->shape, 0) : NULL;
    node *previous = neighbours(c, sorted, -1, sorted), *differs = binary(c, OP_not_equal, sorted, previous);
    if (merges_nans) differs = binary(c, OP_logical_and, differs, binary(c, OP_equal, previous, previous));
    node *is_first = binary(c, OP_logical_or, unary(c, OP_logical_not, is_later), differs);
    node *starts = nonzero_positions(c, is_first);
    /* Copies, so that they let go of the whole of what was sorted. */
    node *indices = order ? in_own_memory(c, gathered(c, order, starts, 0, BOUNDS_CLAMP)) : NULL,
         *inverse = NULL, *counts = NULL;
    node *values = in_own_memory(c, is_traced ? gathered(c, elements, indices, 0, BOUNDS_CLAMP)
                                              : gathered(c, sorted, starts, 0, BOUNDS_CLAMP));
    if (n && o.inverse_indices) {
        node *rank =
            binary(c, OP_subtract, scanned(c, converted(c, is_first, KN_INT64), OP_add, 0), weak_int(c, 1));
        inverse = reshaped(c, placed_at(c, rank, order, n->size), &n->shape);
    }
    if (n && o.counts)
        counts = binary(c, OP_subtract, neighbours(c, starts, 1, weak_int(c, n->size)), starts);
    if (o.indices) *o.indices = call_extra_result(c, indices);
    if (o.inverse_indices) *o.inverse_indices = call_extra_result(c, inverse);
    if (o.counts) *o.counts = call_extra_result(c, counts);
    if (firsts) *firsts = indices;
    return values;
}

kn_array *kn_unique(kn_scope *scope, kn_array *x, const kn_unique_options *options) {
    BEGIN_CALL(scope, "unique");
    kn_unique_options o;
    call_options(c, options, &o, sizeof o);
    return call_result(c, distinct_values(c, call_array(c, x), o, NULL));
}

/* For each element of a matrix, how many distinct values of its row are less. All NaNs are one value. */
static node *ranks_in_rows(call *c, node *x) {
    node *sorted = NULL, *order = NULL;
    sort_last_axis(c, x, false, &sorted, &order);
    if (!sorted) return NULL;
    node *previous =
        gathered(c, sorted, SUBTRACT(positions_along(c, x->device, &x->shape, 1), WHOLE(1)), 1, BOUNDS_CLAMP);
    node *differs = BOTH(IS(sorted, not_equal, previous), IS(previous, equal, previous));
    return scattered(c, zeros_like(c, order), order, scanned(c, converted(c, differs, KN_INT64), OP_add, 1),
                     1, OP_where);
}

/* An integer for each column of a matrix that has elements, which orders as the columns do. Neighbouring
 * rows' ranks merge into one, so the number of sorts is the logarithm of the number of rows. */
static node *column_keys(call *c, node *x, bool equal_nan) {
    const int64_t columns = x->shape.extents[1];
    if (columns > INT32_MAX) return REFUSE(c, KN_ERROR_VALUE, "there are more than 2^31 - 1 slices");
    node *keys = ranks_in_rows(c, dtype_is_complex(x->dtype) ? choose(c, OF(isnan, x), NUMBER(NAN), x) : x);
    for (int64_t rows = x->shape.extents[0]; keys && rows > 1; rows -= rows / 2) {
        node *pairs = ADD(MULTIPLY(sliced(c, keys, 0, 0, rows / 2, 2), WHOLE(columns)),
                          sliced(c, keys, 0, 1, rows / 2, 2));
        keys = ranks_in_rows(
            c, concatenated(c, 2, (node *const[]){pairs, sliced(c, keys, 0, rows - 1, rows % 2, 1)}, 0));
    }
    keys = flattened(c, keys);
    if (equal_nan || dtype_is_exact(x->dtype)) return keys;
    node *own = choose(c, reduced(c, OF(isnan, x), OP_add, 1, false),
                       positions_along(c, x->device, &(shape){1, {columns}}, 0), WHOLE(0));
    return ADD(MULTIPLY(keys, WHOLE(columns)), own);
}

kn_array *kn_unique_along(kn_scope *scope, kn_array *x, int64_t axis, const kn_unique_options *options) {
    BEGIN_CALL(scope, "unique");
    kn_unique_options o;
    call_options(c, options, &o, sizeof o);
    node *n = call_array(c, x), *keys = NULL, *firsts = NULL;
    int along = 0;
    if (n && call_axis(c, axis, n->shape.ndim, &along)) {
        const int64_t count = n->shape.extents[along];
        node *columns = n->size ? reshaped(c, axis_moved(c, known_value(c, n), along, n->shape.ndim - 1),
                                           &(shape){2, {n->size / count, count}})
                                : NULL;
        keys = columns ? column_keys(c, columns, o.equal_nan)
                       : filled(c, n->device, KN_INT64, &(shape){1, {count}}, WHOLE(0));
    }
    distinct_values(c, keys, o, &firsts);
    firsts = n ? with_unit_axes(c, firsts, ((1U << n->shape.ndim) - 1) & ~(1U << along)) : NULL;
    return call_result(c, in_own_memory(c, gathered(c, n, firsts, along, BOUNDS_CLAMP)));
}
