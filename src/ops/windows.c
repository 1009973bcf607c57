/* Sliding windows. A view's axis follows only one of the result's, so these are gathers, which fuse as well.
 */
#include "base/util.h"
#include "ops/arithmetic.h"

#include <inttypes.h>
#include <kiln/view.h>

enum { MANY_WINDOWS = 256 };

node *windows_along(call *c, node *x, int axis, int64_t width) {
    x = x ? with_unit_axes(c, x, 1U << x->shape.ndim) : NULL;
    if (!x) return NULL;
    shape s = x->shape;
    const int last = s.ndim - 1;
    for (int d = 0; d < last; d++) s.extents[d] = d == axis ? x->shape.extents[d] - width + 1 : 1;
    s.extents[last] = width;
    if (!call_check(c, shape_check(&s))) return NULL;
    node *positions = ADD(positions_along(c, x->device, &s, axis), positions_along(c, x->device, &s, last));
    node *windows = gathered(c, x, positions, axis, BOUNDS_KNOWN);
    /* Neighbouring windows lie as close as their elements do, and so are best folded side by side. */
    if (windows && s.extents[axis] >= min_i64(width, MANY_WINDOWS))
        windows->fast_axis = x->fast_axis, windows->footprint = x->footprint;
    return windows;
}

kn_array *kn_sliding_window_view(kn_scope *scope, kn_array *x, int count, const int64_t *widths,
                                 const int64_t *axes) {
    BEGIN_CALL(scope, "sliding_window_view");
    node *n = call_array(c, x);
    const int ndim = n ? n->shape.ndim : 0;
    if (count < 0 || (count && !widths) || (!axes && count != ndim))
        n = REFUSE(c, KN_ERROR_VALUE, "there are %d widths for %d dimensions", widths ? count : 0, ndim);
    for (int i = 0, axis = 0;
         i < count && n && c->status == KN_OK && call_axis(c, axes ? axes[i] : i, ndim, &axis); i++)
        n = widths[i] < 0 || widths[i] > n->shape.extents[axis]
                ? REFUSE(c, KN_ERROR_VALUE, "a window of %" PRId64 " does not fit an extent of %" PRId64,
                         widths[i], n->shape.extents[axis])
                : windows_along(c, n, axis, widths[i]);
    return call_result(c, n);
}
