#include "nn/sliding.h"

#include "base/util.h"

#include <inttypes.h>

/* So that the product of two options does not overflow. */
enum { LARGEST_OPTION = 1 << 30 };

int64_t option_along(call *c, const char *name, int count, const int64_t *values, int axis, int dims,
                     int64_t least, int64_t fallback) {
    if (!count) return fallback;
    if (!values || (count != 1 && count != dims)) {
        call_record_failure(c, KN_ERROR_VALUE, "%s has %d values for %d axes", name, values ? count : 0,
                            dims);
        return fallback;
    }
    const int64_t value = values[count > 1 ? axis : 0];
    if (value >= least && value <= LARGEST_OPTION) return value;
    call_record_failure(c, KN_ERROR_VALUE, "%s is from %" PRId64 " to 2^30, not %" PRId64, name, least,
                        value);
    return fallback;
}

void check_window_fits(call *c, const sliding *s, int64_t padded_extent) {
    if (window_span(s) > padded_extent)
        call_record_failure(c, KN_ERROR_VALUE,
                            "a window that spans %" PRId64 " does not fit a padded extent of %" PRId64,
                            window_span(s), padded_extent);
}

static node *margin(call *c, const node *x, int axis, int64_t width, node *filler) {
    shape s = x->shape;
    s.extents[axis] = width;
    return call_check(c, shape_check(&s)) ? filled(c, x->device, x->dtype, &s, filler) : NULL;
}

node *fitted_to_windows(call *c, node *x, int axis, const sliding *s, node *filler) {
    if (!x) return NULL;
    const int64_t total = covered_extent(s), before = clamp_i64(s->padding, 0, total),
                  first = clamp_i64(-s->padding, 0, x->shape.extents[axis]),
                  kept = min_i64(x->shape.extents[axis] - first, total - before);
    if (!kept) return margin(c, x, axis, total, filler);
    node *inside = sliced(c, x, axis, first, kept, 1);
    if (kept == total) return inside;
    node *const parts[] = {margin(c, x, axis, before, filler), inside,
                           margin(c, x, axis, total - before - kept, filler)};
    return concatenated(c, 3, parts, axis);
}

node *tap_of_windows(call *c, node *x, int axis, const sliding *s, int64_t tap) {
    return sliced(c, x, axis, tap * s->dilation, s->windows, s->stride);
}

node *taps_of_windows(call *c, node *x, int axis, const sliding *s) {
    if (!x) return NULL;
    if (s->dilation == 1 && s->stride == s->taps) {
        shape tiles = x->shape;
        tiles.extents[axis] = s->windows;
        if (tiles.ndim == KN_MAX_DIMS)
            return REFUSE(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
        tiles = shape_with(&tiles, axis + 1, s->taps);
        return axis_moved(c, reshaped(c, x, &tiles), axis + 1, axis);
    }
    node *starts = MULTIPLY(ascending(c, x->device, s->windows, 0), WHOLE(s->stride));
    return gathered_by_table(c, x, axis,
                             ADD(starts, MULTIPLY(ascending(c, x->device, s->taps, 1), WHOLE(s->dilation))));
}

node *gathered_by_table(call *c, node *x, int axis, node *table) {
    if (!x) return NULL;
    node *positions = with_unit_axes(c, table, ((2U << x->shape.ndim) - 1) & ~(3U << axis));
    return gathered(c, with_unit_axes(c, x, 1U << axis), positions, axis + 1, BOUNDS_CLAMP);
}
