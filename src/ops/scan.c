/* Running sums and products, and differences. */
#include "base/util.h"
#include "graph/order.h"
#include "ops/build.h"
#include "plan/backlog.h"

#include <inttypes.h>
#include <kiln/scan.h>

/* For each chunk, the fold of all the chunks before it. */
static node *carries(call *c, node *x, op fold, int axis, fold_order order) {
    node *totals =
        axis_moved(c, call_hold(c, node_reduce(x, fold, axis, order)), chunks_axis(axis, order), axis);
    if (!totals) return NULL;
    node *chunk = positions_along(c, x->device, &totals->shape, axis);
    node *previous = gathered(c, scanned(c, totals, fold, axis),
                              binary(c, OP_subtract, chunk, weak_int(c, 1)), axis, BOUNDS_CLAMP);
    node *identity =
        call_hold(c, node_constant(x->device, x->dtype, &(shape){0}, fold_identity(fold, x->dtype)));
    return choose(c, chunk, previous, identity);
}

node *scanned(call *c, node *x, op fold, int axis) {
    if (!x || x->size == 0 || x->shape.extents[axis] == 1) return detached(c, x);
    node *wide = foldable(c, x, &fold);
    if (!wide) return NULL;
    const fold_order order = fold_order_for(wide, axis);
    node *starts = order.chunk ? carries(c, wide, fold, axis, order) : NULL;
    return c->status == KN_OK
               ? converted(c, call_hold(c, node_scan(wide, fold, axis, order, starts)), x->dtype)
               : NULL;
}

static kn_array *call_scan(kn_scope *scope, const char *name, op fold, kn_array *x, int64_t axis,
                           const kn_scan_options *options) {
    BEGIN_CALL(scope, name);
    node *n = call_array(c, x);
    kn_scan_options o;
    int along = 0;
    if (!n || !call_options(c, options, &o, sizeof o) || !call_axis(c, axis, n->shape.ndim, &along))
        return call_result(c, NULL);
    node *result = scanned(c, summable(c, n, o.dtype), fold, along);
    if (!result || !o.include_initial) return call_result(c, result);
    shape edge = result->shape;
    edge.extents[along] = 1;
    node *initial = filled(c, result->device, result->dtype, &edge, weak_int(c, fold == OP_multiply));
    return call_result(c, concatenated(c, 2, (node *const[]){initial, result}, along));
}

kn_array *kn_cumulative_sum(kn_scope *scope, kn_array *x, int64_t axis, const kn_scan_options *options) {
    return call_scan(scope, "cumulative_sum", OP_add, x, axis, options);
}

kn_array *kn_cumulative_prod(kn_scope *scope, kn_array *x, int64_t axis, const kn_scan_options *options) {
    return call_scan(scope, "cumulative_prod", OP_multiply, x, axis, options);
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
        if (n && n->depth >= PENDING_DEPTH) evaluated(c, n);
    }
    return call_result(c, n);
}
