/* Pooling, one axis at a time. */
#include "nn/sliding.h"

#include "base/util.h"

#include <inttypes.h>
#include <kiln/nn.h>
#include <math.h>

/* So many taps along an axis are shifted views, which fuse as a stencil does. More are a reduction. */
enum { MOST_VIEWS = 8 };

static sliding pool_along(call *c, const kn_pool_options *o, int dims, const int64_t *window, int d,
                          int64_t extent) {
    sliding s = {.taps = option_along(c, "a window's extent", dims, window, d, dims, 1, 1),
                 .dilation = option_along(c, "dilation", o->dilation_count, o->dilation, d, dims, 1, 1),
                 .padding = option_along(c, "padding", o->padding_count, o->padding, d, dims, 0, 0)};
    s.stride = option_along(c, "stride", o->stride_count, o->stride, d, dims, 1, s.taps);
    if (s.padding > s.taps / 2)
        call_record_failure(c, KN_ERROR_VALUE,
                            "a padding of %" PRId64 " is more than half a window of %" PRId64, s.padding,
                            s.taps);
    const int64_t room = extent + 2 * s.padding + (o->ceil_mode ? s.stride - 1 : 0);
    check_window_fits(c, &s, extent ? room : 0);
    /* No window starts in the padding at the end. */
    s.windows = min_i64(room - window_span(&s), extent + s.padding - 1) / s.stride + 1;
    return s;
}

/* A maximum would share its derivative among equals, so this takes the first of them by its position. */
static node *first_maximum(call *c, node *x, int axis, const sliding *s) {
    node *taps = taps_of_windows(c, x, axis, s);
    node *peak = reduced(c, taps, OP_maximum, 1U << axis, true);
    if (!peak || !(x->taints & READS_ARGUMENT)) return without_unit_axes(c, peak, 1U << axis);
    const int trailing = x->shape.ndim - axis - 1;
    node *wins = EITHER(IS(taps, equal, peak), OF(isnan, taps));
    node *tap = reduced(c, choose(c, wins, ascending(c, x->device, s->taps, trailing + 1), WHOLE(s->taps)),
                        OP_minimum, 1U << axis, false);
    node *starts = MULTIPLY(ascending(c, x->device, s->windows, trailing), WHOLE(s->stride));
    return gathered(c, x, ADD(starts, MULTIPLY(tap, WHOLE(s->dilation))), axis, BOUNDS_CLAMP);
}

static node *maxima_along(call *c, node *x, int axis, const sliding *s) {
    node *lowest = dtype_is_exact(x->dtype) ? WHOLE(x->dtype == KN_BOOL ? 0 : dtype_lowest(x->dtype))
                                            : NUMBER(-INFINITY);
    x = fitted_to_windows(c, x, axis, s, lowest);
    if (s->taps > MOST_VIEWS) return first_maximum(c, x, axis, s);
    node *best = tap_of_windows(c, x, axis, s, 0);
    for (int64_t j = 1; best && j < s->taps; j++) {
        node *next = tap_of_windows(c, x, axis, s, j);
        best = x->taints & READS_ARGUMENT
                   ? choose(c, EITHER(IS(next, greater, best), OF(isnan, next)), next, best)
                   : binary(c, OP_maximum, best, next);
    }
    return best;
}

/* How many positions of each window lie in [low, high). */
static node *counts_within(call *c, kn_device *device, const sliding *s, int64_t low, int64_t high,
                           int trailing) {
    if (low <= -s->padding && covered_extent(s) - s->padding <= high) return WHOLE(s->taps);
    node *starts =
        SUBTRACT(MULTIPLY(ascending(c, device, s->windows, trailing), WHOLE(s->stride)), WHOLE(s->padding));
    return SUBTRACT(binary(c, OP_minimum, ADD(starts, WHOLE(s->taps)), WHOLE(high)),
                    binary(c, OP_maximum, starts, WHOLE(low)));
}

static node *means_along(call *c, node *x, int axis, const sliding *s, bool excludes_padding) {
    if (s->dilation > 1) return REFUSE(c, KN_ERROR_VALUE, "it does not take a dilation");
    const int64_t margin = excludes_padding ? 0 : s->padding;
    node *counts =
        counts_within(c, x->device, s, -margin, x->shape.extents[axis] + margin, x->shape.ndim - axis - 1);
    node *padded = fitted_to_windows(c, x, axis, s, WHOLE(0)), *sum = NULL;
    if (s->taps > MOST_VIEWS)
        sum = reduced(c, taps_of_windows(c, padded, axis, s), OP_add, 1U << axis, false);
    else
        for (int64_t j = 0; j < s->taps; j++) sum = plus(c, sum, tap_of_windows(c, padded, axis, s, j));
    return DIVIDE(sum, converted_on(c, counts, x->dtype, x->device));
}

static node *pooled(call *c, node *x, bool averages, int dims, const int64_t *window,
                    const kn_pool_options *options) {
    kn_pool_options o;
    if (!call_options(c, options, &o, sizeof o) || !x) return NULL;
    if (dims < 1 || dims > x->shape.ndim)
        return REFUSE(c, KN_ERROR_VALUE, "a window of %d axes does not fit shape %s", dims,
                      SHAPE_TEXT(&x->shape));
    if ((averages || !dtype_is_exact(x->dtype)) && !as_common_floats(c, 1, &x)) return NULL;
    const kn_dtype dtype = x->dtype;
    x = widened(c, x);
    for (int d = dims - 1; x && d >= 0; d--) {
        const int axis = x->shape.ndim - dims + d;
        const sliding s = pool_along(c, &o, dims, window, d, x->shape.extents[axis]);
        if (c->status != KN_OK) return NULL;
        x = averages ? means_along(c, x, axis, &s, o.exclude_padding) : maxima_along(c, x, axis, &s);
    }
    return detached(c, converted(c, x, dtype));
}

kn_array *kn_max_pool(kn_scope *scope, kn_array *x, int count, const int64_t *window,
                      const kn_pool_options *options) {
    BEGIN_CALL(scope, "max_pool");
    return call_result(c, pooled(c, call_array(c, x), false, count, window, options));
}

kn_array *kn_avg_pool(kn_scope *scope, kn_array *x, int count, const int64_t *window,
                      const kn_pool_options *options) {
    BEGIN_CALL(scope, "avg_pool");
    return call_result(c, pooled(c, call_array(c, x), true, count, window, options));
}
