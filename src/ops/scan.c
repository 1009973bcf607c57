/* Running sums, products and extremes, and differences. */
#include "ops/scan.h"

#include "base/util.h"
#include "exec/unasked.h"
#include "ops/statistics.h"
#include "target/order.h"

#include <inttypes.h>
#include <kiln/statistics.h>

node *chunk_totals(call *c, node *x, op fold, int axis, reduction_order order) {
    if (!x) return NULL;
    return axis_moved(c, call_hold(c, node_reduce(x, fold, axis, order)), chunks_axis(axis, order), axis);
}

static node *identity_like(call *c, const node *x, op fold, const shape *s) {
    return call_hold(c, node_constant(x->device, x->dtype, s, fold_identity(fold, x->dtype)));
}

node *chunk_starts(call *c, node *ends, op fold, int axis) {
    if (!ends) return NULL;
    node *chunk = positions_along(c, ends->device, &ends->shape, axis);
    node *previous = gathered(c, ends, binary(c, OP_subtract, chunk, weak_int(c, 1)), axis, BOUNDS_CLAMP);
    return choose(c, chunk, previous, identity_like(c, ends, fold, &(shape){0}));
}

node *scanned_from(call *c, node *x, op fold, int axis, reduction_order order, node *starts) {
    return x && c->status == KN_OK ? call_hold(c, node_scan(x, fold, axis, order, starts)) : NULL;
}

/* For each element of x, its chunk's element of `per_chunk`. */
static node *over_chunks(call *c, node *per_chunk, const node *x, int axis, int64_t chunk) {
    const int64_t extent = x->shape.extents[axis], chunks = divide_up(extent, chunk);
    shape s = {4,
               {shape_span(&x->shape, 0, axis), chunks, 1, shape_span(&x->shape, axis + 1, x->shape.ndim)}},
          padded = x->shape;
    node *column = reshaped(c, per_chunk, &s);
    s.extents[2] = chunk, padded.extents[axis] = chunks * chunk;
    return sliced(c, reshaped(c, broadcast(c, column, &s), &padded), axis, 0, extent, 1);
}

/* The order of a running sum of chunks' totals. On the CPU a few thousand cost little one by one. */
static reduction_order order_for_totals(const node *totals, int axis) {
    enum { MOST_IN_TURN = 4096 };
    const reduction_order order = order_for(totals, axis);
    const bool is_few = device_is_cpu(totals->device) && totals->shape.extents[axis] <= MOST_IN_TURN;
    return order.chunk && is_few ? (reduction_order){.lanes = 1} : order;
}

/* Running sums of real floats, in which each step has the sign of its term, or is 0.
 *
 * Kernels keep that within a chunk, and a chunk's total is its last sum to the bit. What remains is that the
 * last sum plus the chunk's start must be the next chunk's start. That holds if the totals are added one by
 * one. Otherwise the two can differ by rounding, so sums are kept from passing the next start before the
 * chunk reaches its total, and are given that value when it does. */
static node *monotonic_sums(call *c, node *x, int axis, reduction_order order) {
    if (!order.chunk) return scanned_from(c, x, OP_add, axis, order, NULL);
    const op fold = order.lanes > 1 ? OP_scan_add : OP_add;
    node *totals = chunk_totals(c, x, fold, axis, order);
    if (!totals) return NULL;
    const reduction_order among = order_for_totals(totals, axis);
    node *ends = monotonic_sums(c, totals, axis, among), *starts = chunk_starts(c, ends, OP_add, axis);
    if (!among.chunk && (among.lanes == 1 || device_is_cpu(x->device)))
        return scanned_from(c, x, fold, axis, order, starts);

    node *within = scanned_from(c, x, fold, axis, order, identity_like(c, x, fold, &totals->shape));
    node *total = over_chunks(c, totals, x, axis, order.chunk),
         *end = over_chunks(c, ends, x, axis, order.chunk);
    node *sum = binary(c, OP_add, within, over_chunks(c, starts, x, axis, order.chunk));
    node *is_high =
        binary(c, OP_logical_and, binary(c, OP_less_equal, within, total), binary(c, OP_greater, sum, end));
    node *is_low =
        binary(c, OP_logical_and, binary(c, OP_greater_equal, within, total), binary(c, OP_less, sum, end));
    return choose(c, binary(c, OP_logical_or, is_high, is_low), end, sum);
}

static node *plain_scan(call *c, node *x, op fold, int axis) {
    if (!x) return NULL;
    const reduction_order order = order_for(x, axis);
    node *ends = order.chunk ? plain_scan(c, chunk_totals(c, x, fold, axis, order), fold, axis) : NULL;
    return scanned_from(c, x, fold, axis, order, chunk_starts(c, ends, fold, axis));
}

typedef struct scan {
    int32_t fold, axis; /* counted from the last, which is -1 */
} scan;

static void build(call *c, const application *a, node **results) {
    const scan *s = a->attributes;
    op fold = s->fold;
    node *x = a->operands[0], *wide = foldable(c, x, &fold);
    if (!wide) return;
    const int axis = x->shape.ndim + s->axis;
    const bool is_real_sum = fold == OP_add && dtype_kind_of(x->dtype) == KIND_REAL;
    *results = converted(c,
                         is_real_sum ? monotonic_sums(c, wide, axis, order_for(wide, axis))
                                     : plain_scan(c, wide, fold, axis),
                         x->dtype);
}

node *reversed(call *c, node *x, int axis) {
    return x ? sliced(c, x, axis, x->shape.extents[axis] - 1, x->shape.extents[axis], -1) : NULL;
}

static void backward_of_sum(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                            node **of_operands) {
    (void)is_wanted;
    const int axis = a->operands[0]->shape.ndim + ((const scan *)a->attributes)->axis;
    *of_operands = reversed(c, scanned(c, reversed(c, *cotangents, axis), OP_add, axis), axis);
}

/* Each result moves with the last element that was equal to the extreme in its own place. */
static void forward_of_extreme(call *c, const application *a, node *const *tangents, node **of_results) {
    node *x = a->operands[0];
    const int axis = x->shape.ndim + ((const scan *)a->attributes)->axis;
    node *records = choose(c, binary(c, OP_equal, x, a->results[0]),
                           positions_along(c, x->device, &x->shape, axis), weak_int(c, 0));
    *of_results = gathered(c, *tangents, scanned(c, records, OP_maximum, axis), axis, BOUNDS_CLAMP);
}

node *scanned(call *c, node *x, op fold, int axis) {
    static const operation running_sum = {"cumulative_sum", build, .forward = forward_of_linear,
                                          .backward = backward_of_sum, .batch = batch_as_stack},
                           running_fold = {"scan", build, .forward = forward_of_extreme,
                                           .batch = batch_as_stack};
    if (!x || x->size == 0 || x->shape.extents[axis] == 1) return detached(c, x);
    if (fold == OP_multiply && !dtype_is_exact(x->dtype)) return running_float_product(c, x, axis);
    const scan s = {(int32_t)fold, axis - x->shape.ndim};
    return performed(c, fold == OP_add ? &running_sum : &running_fold, &s, sizeof s, 1, &x);
}

static kn_array *call_scan(kn_scope *scope, const char *name, op fold, bool skips_nan, kn_array *x,
                           int64_t axis, const kn_scan_options *options) {
    BEGIN_CALL(scope, name);
    node *n = call_array(c, x);
    kn_scan_options o;
    int along = 0;
    if (!n || !call_options(c, options, &o, sizeof o) || !call_axis(c, axis, n->shape.ndim, &along))
        return call_result(c, NULL);
    if (skips_nan) n = with_gaps_as(c, n, fold == OP_multiply);
    node *result = scanned(c, summable(c, n, o.dtype), fold, along);
    if (!result || !o.include_initial) return call_result(c, result);
    shape edge = result->shape;
    edge.extents[along] = 1;
    node *initial = filled(c, result->device, result->dtype, &edge, weak_int(c, fold == OP_multiply));
    return call_result(c, concatenated(c, 2, (node *const[]){initial, result}, along));
}

kn_array *kn_cumulative_sum(kn_scope *scope, kn_array *x, int64_t axis, const kn_scan_options *options) {
    return call_scan(scope, "cumulative_sum", OP_add, false, x, axis, options);
}

kn_array *kn_cumulative_prod(kn_scope *scope, kn_array *x, int64_t axis, const kn_scan_options *options) {
    return call_scan(scope, "cumulative_prod", OP_multiply, false, x, axis, options);
}

kn_array *kn_nancumsum(kn_scope *scope, kn_array *x, int64_t axis, const kn_scan_options *options) {
    return call_scan(scope, "nancumsum", OP_add, true, x, axis, options);
}

kn_array *kn_nancumprod(kn_scope *scope, kn_array *x, int64_t axis, const kn_scan_options *options) {
    return call_scan(scope, "nancumprod", OP_multiply, true, x, axis, options);
}

static node *running_extreme(call *c, kn_array *x, op fold, int64_t axis) {
    node *n = call_array(c, x);
    int along = 0;
    if (n && dtype_is_complex(n->dtype)) return REFUSE(c, KN_ERROR_TYPE, "not defined for complex numbers");
    return n && call_axis(c, axis, n->shape.ndim, &along) ? scanned(c, n, fold, along) : NULL;
}

kn_array *kn_cumulative_max(kn_scope *scope, kn_array *x, int64_t axis) {
    BEGIN_CALL(scope, "cumulative_max");
    return call_result(c, running_extreme(c, x, OP_maximum, axis));
}

kn_array *kn_cumulative_min(kn_scope *scope, kn_array *x, int64_t axis) {
    BEGIN_CALL(scope, "cumulative_min");
    return call_result(c, running_extreme(c, x, OP_minimum, axis));
}

kn_array *kn_diff(kn_scope *scope, kn_array *x, int64_t axis, int64_t order) {
    BEGIN_CALL(scope, "diff");
    node *n = call_array(c, x);
    int along = 0;
    if (order < 0) call_record_failure(c, KN_ERROR_VALUE, "the order is %" PRId64, order);
    if (!n || !call_axis(c, axis, n->shape.ndim, &along)) return call_result(c, NULL);
    if (order >= n->shape.extents[along]) return call_result(c, sliced(c, n, along, 0, 0, 1));
    for (int64_t i = 0; n && i < order; i++) {
        const int64_t rest = n->shape.extents[along] - 1;
        n = binary(c, n->dtype == KN_BOOL ? OP_not_equal : OP_subtract, sliced(c, n, along, 1, rest, 1),
                   sliced(c, n, along, 0, rest, 1));
        if (n) bound_pending_work(n);
    }
    return call_result(c, n);
}
