/* Roots of sums of squares, which leave the type's range only if the root does. */
#include "ops/build.h"

static node *squares(call *c, node *x, double scale) {
    if (x && dtype_is_complex(x->dtype))
        return binary(c, OP_add, squares(c, unary(c, OP_real, x), scale),
                      squares(c, unary(c, OP_imag, x), scale));
    return scale == 1 ? binary(c, OP_multiply, x, x) : binary(c, OP_scaled_square, x, weak_float(c, scale));
}

static node *root(call *c, node *total, double divisor) {
    return unary(c, OP_sqrt, divisor == 1 ? total : binary(c, OP_divide, total, weak_float(c, divisor)));
}

/* As in Blue's method, one pass adds the squares up at three scales, and the plain sum is used if it can be.
 */
static node *root_at_best_scale(call *c, node *x, uint32_t axes, bool keepdims, double divisor) {
    const bool is_single = dtype_part(x->dtype) == KN_FLOAT32;
    /* Above `least`, the squares that have underflowed cannot matter. */
    const double scale = is_single ? 0x1p96 : 0x1p768, least = is_single ? 0x1p-64 : 0x1p-900;
    node *plain = reduced(c, squares(c, x, 1), OP_add, axes, keepdims);
    node *shrunk = reduced(c, squares(c, x, 1 / scale), OP_add, axes, keepdims);
    node *grown = reduced(c, squares(c, x, scale), OP_add, axes, keepdims);
    node *is_huge = unary(c, OP_isinf, plain), *is_tiny = binary(c, OP_less, plain, weak_float(c, least));
    node *result = root(c, choose(c, is_huge, shrunk, choose(c, is_tiny, grown, plain)), divisor);
    return choose(c, is_huge, binary(c, OP_multiply, result, weak_float(c, scale)),
                  choose(c, is_tiny, binary(c, OP_multiply, result, weak_float(c, 1 / scale)), result));
}

node *root_of_squares(call *c, node *x, kn_dtype origin, uint32_t axes, bool keepdims, double divisor) {
    if (!x) return NULL;
    const bool has_room = dtype_is_exact(origin) || origin == KN_FLOAT16;
    /* On the CPU one wide sum costs less than three, and meets no subnormal numbers, which are slow there. */
    const bool widens = !has_room && device_is_cpu(x->device) && dtype_part(x->dtype) == KN_FLOAT32;
    if (!has_room && !widens) return root_at_best_scale(c, x, axes, keepdims, divisor);
    node *wide = widens ? converted(c, x, dtype_widened(x->dtype)) : x;
    return converted(c, root(c, reduced(c, squares(c, wide, 1), OP_add, axes, keepdims), divisor),
                     dtype_part(x->dtype));
}
