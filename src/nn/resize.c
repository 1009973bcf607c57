/* Resampling, one axis at a time. Positions are exact fractions, so no rounding moves a sample. */
#include "nn/sliding.h"

#include "base/util.h"

#include <kiln/nn.h>

/* Tables of (taps, new positions). */
typedef struct samples {
    node *positions, *weights;
} samples;

static node *quotient(call *c, node *numerator, int64_t denominator) {
    return binary(c, OP_floor_divide, numerator, WHOLE(denominator));
}

static node *triangle(call *c, node *distance) {
    return binary(c, OP_maximum, SUBTRACT(NUMBER(1), distance), NUMBER(0));
}

/* Keys's cubic with the slope `a` at 1, in factors so that its zeros are exact. */
static node *cubic(call *c, node *distance, double a) {
    node *less_one = SUBTRACT(distance, NUMBER(1));
    node *inner =
        SUBTRACT(MULTIPLY(SUBTRACT(MULTIPLY(distance, NUMBER(a + 2)), NUMBER(1)), distance), NUMBER(1));
    node *outer =
        MULTIPLY(OF(square, binary(c, OP_minimum, SUBTRACT(distance, NUMBER(2)), NUMBER(0))), NUMBER(a));
    return MULTIPLY(less_one, choose(c, IS(distance, less, NUMBER(1)), inner, outer));
}

static node *normalised(call *c, node *weights) {
    return DIVIDE(weights, reduced(c, weights, OP_add, 1, true));
}

static samples of_areas(call *c, const node *x, int64_t from, int64_t to) {
    node *start = MULTIPLY(ascending(c, x->device, to, 0), WHOLE(from));
    const int64_t taps = from % to ? from / to + 2 : from / to;
    node *positions = ADD(quotient(c, start, to), ascending(c, x->device, taps, 1));
    node *is_inside = IS(MULTIPLY(positions, WHOLE(to)), less, ADD(start, WHOLE(from)));
    return (samples){positions, normalised(c, converted(c, is_inside, x->dtype))};
}

static samples of_filter(call *c, const node *x, int64_t from, int64_t to, const kn_resize_options *o) {
    /* Lengths are in 1 / unit of an old pixel. */
    const int64_t unit = o->align_corners ? max_i64(to - 1, 1) : 2 * to,
                  step = o->align_corners ? from - 1 : 2 * from,
                  width = o->antialias ? max_i64(step, unit) : unit;
    const bool is_cubic = o->mode == KN_RESIZE_CUBIC;
    const int64_t reach = ((is_cubic ? 2 : 1) * width + unit - 1) / unit;
    node *centre =
        ADD(MULTIPLY(ascending(c, x->device, to, 0), WHOLE(step)), WHOLE(o->align_corners ? 0 : from - to));
    node *positions =
        ADD(ADD(quotient(c, centre, unit), WHOLE(1 - reach)), ascending(c, x->device, 2 * reach, 1));
    node *distance = OF(abs, SUBTRACT(MULTIPLY(positions, WHOLE(unit)), centre));
    distance = DIVIDE(converted(c, distance, x->dtype), NUMBER((double)width));
    node *weights = is_cubic ? cubic(c, distance, o->antialias ? -0.5 : -0.75) : triangle(c, distance);
    node *clamped = binary(c, OP_minimum, binary(c, OP_maximum, positions, WHOLE(0)), WHOLE(from - 1));
    if (o->antialias) weights = normalised(c, choose(c, IS(clamped, equal, positions), weights, NUMBER(0)));
    return (samples){clamped, weights};
}

static node *resized_along(call *c, node *x, int axis, int64_t to, const kn_resize_options *o) {
    const int64_t from = x->shape.extents[axis];
    const int trailing = x->shape.ndim - axis - 1;
    if (from == to) return x;
    if (o->mode <= KN_RESIZE_NEAREST_EXACT) {
        node *twice = ADD(MULTIPLY(ascending(c, x->device, to, trailing), WHOLE(2 * from)),
                          WHOLE(o->mode == KN_RESIZE_NEAREST ? 0 : from));
        node *positions = in_own_memory(c, quotient(c, twice, 2 * to));
        return gathered(c, x, with_unit_axes(c, positions, (1U << axis) - 1), axis, BOUNDS_CLAMP);
    }
    const samples s = o->mode == KN_RESIZE_AREA ? of_areas(c, x, from, to) : of_filter(c, x, from, to, o);
    node *weights = with_trailing_axes(c, in_own_memory(c, s.weights), trailing);
    node *terms = MULTIPLY(gathered_by_table(c, x, axis, in_own_memory(c, s.positions)), weights);
    return reduced(c, choose(c, weights, terms, NUMBER(0)), OP_add, 1U << axis, false);
}

static node *resized(call *c, node *x, int dims, const int64_t *extents, const kn_resize_options *o) {
    if ((unsigned)o->mode > KN_RESIZE_AREA)
        return REFUSE(c, KN_ERROR_VALUE, "%d is not a mode", (int)o->mode);
    if (o->align_corners + o->antialias > (o->mode == KN_RESIZE_LINEAR || o->mode == KN_RESIZE_CUBIC))
        return REFUSE(c, KN_ERROR_VALUE,
                      "only linear and cubic modes take align_corners or antialias, and not both");
    if (dims < 1 || dims > x->shape.ndim)
        return REFUSE(c, KN_ERROR_VALUE, "a size of %d axes does not fit shape %s", dims,
                      SHAPE_TEXT(&x->shape));
    const bool mixes = o->mode > KN_RESIZE_NEAREST_EXACT;
    if (mixes && !as_common_floats(c, 1, &x)) return NULL;
    const kn_dtype dtype = x->dtype;
    if (mixes) x = widened(c, x);
    for (int d = dims - 1; x && d >= 0; d--) {
        const int axis = x->shape.ndim - dims + d;
        option_along(c, "an extent to resize", 1, &x->shape.extents[axis], 0, 1, 1, 1);
        const int64_t to = option_along(c, "size", dims, extents, d, dims, 1, 1);
        x = c->status == KN_OK ? resized_along(c, x, axis, to, o) : NULL;
    }
    return detached(c, converted(c, x, dtype));
}

kn_array *kn_resize(kn_scope *scope, kn_array *x, int count, const int64_t *extents,
                    const kn_resize_options *options) {
    BEGIN_CALL(scope, "resize");
    kn_resize_options o;
    node *n = call_array(c, x);
    return call_result(c, call_options(c, options, &o, sizeof o) && n ? resized(c, n, count, extents, &o)
                                                                      : NULL);
}
