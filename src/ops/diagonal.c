/* From vectors to diagonal matrices. */
#include "base/util.h"
#include "ops/build.h"

#include <inttypes.h>
#include <kiln/matmul.h>

static node *diagonal_matrix(call *c, node *x, int64_t offset) {
    if (!x) return NULL;
    if (!x->shape.ndim || x->shape.ndim == KN_MAX_DIMS)
        return REFUSE(c, KN_ERROR_VALUE, "shape %s does not have from 1 to %d dimensions",
                      SHAPE_TEXT(&x->shape), KN_MAX_DIMS - 1);
    if (offset < -SHAPE_MAX_ELEMENTS || offset > SHAPE_MAX_ELEMENTS)
        return REFUSE(c, KN_ERROR_VALUE, "the offset %" PRId64 " is too large", offset);
    const int last = x->shape.ndim - 1;
    const int64_t length = x->shape.extents[last], side = length + max_i64(offset, -offset);
    shape s = shape_with(&x->shape, last, side);
    s.extents[last + 1] = side;
    if (!call_check(c, shape_check(&s))) return NULL;
    kn_device *device = x->device;
    node *zero = filled(c, device, x->dtype, &(shape){0}, weak_int(c, 0));
    if (!x->size) return broadcast(c, zero, &s);
    if (offset) { /* the side is longer than x, whose last element fills places that are never chosen */
        node *along = positions_along(c, device, &(shape){1, {side}}, 0);
        x = gathered(c, x, with_unit_axes(c, along, (1U << last) - 1), last, BOUNDS_CLAMP);
    }
    const shape square = {2, {side, side}};
    node *distance = binary(c, OP_subtract, positions_along(c, device, &square, 1),
                            positions_along(c, device, &square, 0));
    /* An element's place on the diagonal is its row above the main one, and its column below. */
    node *values = with_unit_axes(c, x, 1U << (last + (offset > 0)));
    return choose(c, binary(c, OP_equal, distance, weak_int(c, offset)), values, zero);
}

kn_array *kn_diagonal_matrix(kn_scope *scope, kn_array *x, int64_t offset) {
    BEGIN_CALL(scope, "diagonal_matrix");
    return call_result(c, diagonal_matrix(c, call_array(c, x), offset));
}
