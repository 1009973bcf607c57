/* The rotary embedding of positions. */
#include "nn/operands.h"

#include "runtime/device.h"

#include <kiln/nn.h>
#include <math.h>

static node *real_operand(call *c, node *x, const char *name, const shape *s, kn_dtype dtype,
                          kn_device *device) {
    if (x && dtype_is_complex(x->dtype))
        return REFUSE(c, KN_ERROR_TYPE, "%s are real, not %s", name, kn_dtype_name(x->dtype));
    return converted_on(c, fitting(c, x, name, s), dtype, device);
}

/* In float32, the angle at position 100,000 would be off by 0.004. */
static node *angles_of(call *c, const node *x, kn_array *given, const kn_rope_options *o) {
    const kn_dtype dtype = x->device->facts.has_float64 ? KN_FLOAT64 : KN_FLOAT32;
    const shape rows = shape_without(&x->shape, x->shape.ndim - 1),
                pairs = {1, {x->shape.extents[rows.ndim] / 2}};
    const double base = o->base == 0 ? 10000 : o->base;
    if (!(base > 0) || isinf(base))
        return REFUSE(c, KN_ERROR_VALUE, "a base is positive and finite, not %g", base);
    if (!given && !rows.ndim)
        return REFUSE(c, KN_ERROR_VALUE, "shape %s has no axis of tokens", SHAPE_TEXT(&x->shape));
    node *positions =
        given ? call_operand(c, given) : ascending(c, x->device, rows.extents[rows.ndim - 1], 0);
    positions = real_operand(c, positions, "positions", &rows, dtype, x->device);
    node *frequencies =
        o->frequencies
            ? real_operand(c, call_operand(c, o->frequencies), "frequencies", &pairs, dtype, x->device)
            : OF(exp, MULTIPLY(converted(c, ascending(c, x->device, pairs.extents[0], 0), dtype),
                               NUMBER(-log(base) / (double)pairs.extents[0])));
    return positions ? MULTIPLY(with_unit_axes(c, positions, 1U << positions->shape.ndim), frequencies)
                     : NULL;
}

static node *rotated(call *c, node *x, kn_array *positions, const kn_rope_options *o) {
    const int last = x->shape.ndim - 1;
    if (last < 0 || last + 2 > KN_MAX_DIMS || x->shape.extents[last] % 2)
        return REFUSE(c, KN_ERROR_VALUE, "shape %s does not end in an even extent, or has too many axes",
                      SHAPE_TEXT(&x->shape));
    const int within = last + o->interleaved;
    shape split = x->shape;
    split.extents[last] /= 2, split = shape_with(&split, within, 2);
    node *pairs = reshaped(c, widened(c, x), &split), *angles = angles_of(c, x, positions, o);
    if (!pairs || !angles) return NULL;
    angles = with_unit_axes(c, angles, 1U << (angles->shape.ndim - !o->interleaved));
    node *cosine = converted(c, OF(cos, angles), pairs->dtype),
         *sine = converted(c, OF(sin, angles), pairs->dtype);
    node *a = sliced(c, pairs, within, 0, 1, 1), *b = sliced(c, pairs, within, 1, 1, 1);
    node *const parts[] = {SUBTRACT(MULTIPLY(a, cosine), MULTIPLY(b, sine)),
                           ADD(MULTIPLY(b, cosine), MULTIPLY(a, sine))};
    return reshaped(c, converted(c, concatenated(c, 2, parts, within), x->dtype), &x->shape);
}

kn_array *kn_rope(kn_scope *scope, kn_array *x, kn_array *positions, const kn_rope_options *options) {
    BEGIN_CALL(scope, "rope");
    kn_rope_options o;
    node *n = call_operand(c, x);
    if (!call_options(c, options, &o, sizeof o) || !as_common_floats(c, 1, &n)) return call_result(c, NULL);
    return call_result(c, rotated(c, n, positions, &o));
}
