/* The distinct elements of an array, found by sorting. */
#include "function/substitute.h"
#include "ops/build.h"

#include <kiln/sort.h>
#include <math.h>

/* The vector's element at each position plus `by`; `beyond` where there is none. */
static node *neighbours(call *c, node *vector, int64_t by, node *beyond) {
    if (!vector) return NULL;
    node *at = binary(c, OP_add, positions_along(c, vector->device, &vector->shape, 0), weak_int(c, by));
    node *exists = binary(c, OP_less, converted(c, at, KN_UINT64), weak_int(c, vector->size));
    return choose(c, exists, gathered(c, vector, at, 0, BOUNDS_CLAMP), beyond);
}

kn_array *kn_unique(kn_scope *scope, kn_array *x, const kn_unique_options *options) {
    BEGIN_CALL(scope, "unique");
    kn_unique_options o;
    call_options(c, options, &o, sizeof o);
    node *n = call_array(c, x), *sorted = NULL, *order = NULL;
    const bool merges_nans = o.equal_nan && n && !dtype_is_exact(n->dtype);
    node *elements = flattened(c, n);
    if (merges_nans && dtype_is_complex(n->dtype)) /* or one with a real part would sort among the numbers */
        elements = choose(c, unary(c, OP_isnan, elements), weak_float(c, NAN), elements);
    /* The first of equal elements gets their derivative. */
    const bool is_traced = elements && elements->taints & READS_ARGUMENT;
    sort_last_axis(c, known_value(c, elements), false, &sorted,
                   is_traced || o.indices || o.inverse_indices ? &order : NULL);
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
    return call_result(c, values);
}
