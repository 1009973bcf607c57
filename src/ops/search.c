/* Finding elements. */
#include "ops/scan.h"

#include <kiln/search.h>

node *coordinate_of(call *c, node *flat_positions, const shape *s, int axis) {
    if (s->ndim == 1 || !shape_size(s)) return flat_positions;
    return gathered(c,
                    flattened(c, positions_along(c, flat_positions ? flat_positions->device : NULL, s, axis)),
                    flat_positions, 0, BOUNDS_CLAMP);
}

kn_array *kn_nonzero(kn_scope *scope, kn_array *x) {
    BEGIN_CALL(scope, "nonzero");
    node *n = call_array(c, x), *rows[KN_MAX_DIMS];
    if (!n) return call_result(c, NULL);
    if (n->shape.ndim == 0) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "a scalar has no positions"));
    node *flat = nonzero_positions(c, n);
    for (int d = 0; d < n->shape.ndim; d++)
        rows[d] = with_unit_axes(c, coordinate_of(c, flat, &n->shape, d), 1);
    return call_result(c, n->shape.ndim == 1 ? rows[0] : concatenated(c, n->shape.ndim, rows, 0));
}

/* Whether a comes before b in a sort. */
static node *precedes(call *c, node *a, node *b) {
    if (!a || !dtype_is_complex(a->dtype)) {
        if (!a || dtype_is_exact(a->dtype)) return binary(c, OP_less, a, b);
        return binary(c, OP_beats_max, b, a);
    }
    node *a_real = unary(c, OP_real, a), *b_real = unary(c, OP_real, b);
    node *by_imaginary = precedes(c, unary(c, OP_imag, a), unary(c, OP_imag, b));
    return choose(c, precedes(c, b_real, a_real), precedes(c, a_real, a_real),
                  binary(c, OP_logical_or, precedes(c, a_real, b_real), by_imaginary));
}

static node *element_at(call *c, node *vector, node *positions) {
    return gathered(c, vector, positions, 0, BOUNDS_CLAMP);
}

/* A binary search without branches: every value takes the same halving steps, so they fuse into one kernel.
 */
node *insertion_points(call *c, node *sorted, node *values, bool right) {
    node *wanted = flattened(c, values);
    if (!sorted || !wanted) return NULL;
    node *low = filled(c, wanted->device, KN_INT64, &wanted->shape, weak_int(c, 0));
    for (int64_t rest = sorted->size; rest > 0; rest = rest > 1 ? rest - rest / 2 : 0) {
        node *next = binary(c, OP_add, low, weak_int(c, rest > 1 ? rest / 2 : 1));
        node *probe = element_at(c, sorted, rest > 1 ? next : low);
        low = right ? choose(c, precedes(c, wanted, probe), low, next)
                    : choose(c, precedes(c, probe, wanted), next, low);
    }
    return reshaped(c, low, &values->shape);
}

void make_comparable(call *c, node **a, node **b) {
    kn_dtype dtype = KN_BOOL;
    kn_device *device = NULL;
    if (!*a || !*b || !promote(c, 2, (node *const[]){*a, *b}, &dtype, &device) || !call_device(c, &device))
        return;
    if (weak_becomes_nan(*a, dtype) || weak_becomes_nan(*b, dtype)) dtype = KN_FLOAT32;
    const bool are_exact = dtype_is_exact((*a)->dtype) && dtype_is_exact((*b)->dtype);
    *a = converted_on(c, *a, are_exact ? (*a)->dtype : dtype, device);
    *b = converted_on(c, *b, are_exact ? (*b)->dtype : dtype, device);
}

kn_array *kn_searchsorted(kn_scope *scope, kn_array *sorted, kn_array *values,
                          const kn_searchsorted_options *options) {
    BEGIN_CALL(scope, "searchsorted");
    node *vector = call_array(c, sorted), *wanted = call_operand(c, values);
    kn_searchsorted_options o;
    if (!vector || !call_options(c, options, &o, sizeof o)) return call_result(c, NULL);
    if (vector->shape.ndim != 1)
        return call_result(
            c, REFUSE(c, KN_ERROR_VALUE, "shape %s is not a vector's", SHAPE_TEXT(&vector->shape)));
    node *sorter = o.sorter ? call_array(c, o.sorter) : NULL;
    if (sorter && !shape_equal(&sorter->shape, &vector->shape))
        call_record_failure(c, KN_ERROR_VALUE, "the sorter has shape %s, not %s", SHAPE_TEXT(&sorter->shape),
                            SHAPE_TEXT(&vector->shape));
    /* A copy checks all of the sorter, and not just the positions that a search visits. */
    if (sorter) vector = read_in_time(c, in_own_memory(c, gathered(c, vector, sorter, 0, BOUNDS_CHECK)));
    make_comparable(c, &vector, &wanted);
    return call_result(c, c->status == KN_OK ? insertion_points(c, vector, wanted, o.right) : NULL);
}

/* Descending edges are searched backwards. Which they are is data, so nothing waits for it. */
static node *bins_among(call *c, node *x, node *edges, bool right) {
    const int64_t count = edges->size;
    if (count < 2) return insertion_points(c, edges, x, !right);
    node *descends = without_unit_axes(
        c, binary(c, OP_greater, sliced(c, edges, 0, 0, 1, 1), sliced(c, edges, 0, count - 1, 1, 1)), 1);
    node *sorted = choose(c, descends, reversed(c, edges, 0), edges);
    node *falls = precedes(c, sliced(c, sorted, 0, 1, count - 1, 1), sliced(c, sorted, 0, 0, count - 1, 1));
    node *origin = required(c, choose(c, descends, weak_int(c, count), weak_int(c, 0)),
                            unary(c, OP_logical_not, reduced(c, falls, OP_add, 1, false)),
                            "digitize: the edges neither ascend nor descend");
    return unary(c, OP_abs, binary(c, OP_subtract, insertion_points(c, sorted, x, !right), origin));
}

kn_array *kn_digitize(kn_scope *scope, kn_array *x, kn_array *edges, bool right) {
    BEGIN_CALL(scope, "digitize");
    node *n = call_operand(c, x), *vector = call_array(c, edges);
    if (vector && vector->shape.ndim != 1)
        call_record_failure(c, KN_ERROR_VALUE, "shape %s is not a vector's", SHAPE_TEXT(&vector->shape));
    make_comparable(c, &vector, &n);
    if (n && dtype_is_complex(n->dtype))
        call_record_failure(c, KN_ERROR_TYPE, "not defined for complex numbers");
    return call_result(c, n && vector && c->status == KN_OK ? bins_among(c, n, vector, right) : NULL);
}

kn_array *kn_isin(kn_scope *scope, kn_array *x, kn_array *candidates) {
    enum { FEW = 64 }; /* cheaper to compare with each than to sort */
    BEGIN_CALL(scope, "isin");
    node *n = call_operand(c, x), *set = call_operand(c, candidates);
    if (!n || !set) return call_result(c, NULL);
    if (!set->device) return call_result(c, binary(c, OP_equal, placed(c, n, NULL), set));
    if (!n->device)
        return call_result(c, reduced(c, flattened(c, binary(c, OP_equal, n, set)), OP_add, 1, false));
    const shape s = n->shape;
    n = flattened(c, n), set = flattened(c, set);
    if (set && set->size <= FEW)
        return call_result(
            c,
            reshaped(c, reduced(c, binary(c, OP_equal, with_unit_axes(c, n, 2), set), OP_add, 2, false), &s));
    make_comparable(c, &n, &set);
    sort_last_axis(c, set, false, &set, NULL);
    return call_result(
        c, reshaped(c, binary(c, OP_equal, element_at(c, set, insertion_points(c, set, n, false)), n), &s));
}
