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
static node *root_at_best_scale(call *c, node *x, uint32_t axes, double divisor) {
    const bool is_single = dtype_part(x->dtype) == KN_FLOAT32;
    /* Above `least`, the squares that have underflowed cannot matter. */
    const double scale = is_single ? 0x1p96 : 0x1p768, least = is_single ? 0x1p-64 : 0x1p-900;
    node *plain = reduced(c, squares(c, x, 1), OP_add, axes, false);
    node *shrunk = reduced(c, squares(c, x, 1 / scale), OP_add, axes, false);
    node *grown = reduced(c, squares(c, x, scale), OP_add, axes, false);
    node *is_huge = unary(c, OP_isinf, plain), *is_tiny = binary(c, OP_less, plain, weak_float(c, least));
    node *result = root(c, choose(c, is_huge, shrunk, choose(c, is_tiny, grown, plain)), divisor);
    return choose(c, is_huge, binary(c, OP_multiply, result, weak_float(c, scale)),
                  choose(c, is_tiny, binary(c, OP_multiply, result, weak_float(c, 1 / scale)), result));
}

typedef struct norm {
    double divisor;
    uint32_t axes;    /* aligned at the last, as broadcasting has them */
    int32_t has_room; /* for its squares, in the type that it has been given */
} norm;

static uint32_t axes_of(const application *a) {
    return ((const norm *)a->attributes)->axes >> (KN_MAX_DIMS - a->operands[0]->shape.ndim);
}

static void build(call *c, const application *a, node **results) {
    const norm *n = a->attributes;
    node *x = a->operands[0];
    /* On the CPU one wide sum costs less than three, and meets no subnormal numbers, which are slow there. */
    const bool widens = !n->has_room && device_is_cpu(x->device) && dtype_part(x->dtype) == KN_FLOAT32;
    if (!n->has_room && !widens) {
        *results = root_at_best_scale(c, x, axes_of(a), n->divisor);
        return;
    }
    node *wide = widens ? converted(c, x, dtype_widened(x->dtype)) : x;
    *results = converted(c, root(c, reduced(c, squares(c, wide, 1), OP_add, axes_of(a), false), n->divisor),
                         dtype_part(x->dtype));
}

/* Where the root is 0 it has no slope, and is given that of its least value. */
static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    (void)is_wanted;
    const double divisor = ((const norm *)a->attributes)->divisor;
    node *x = a->operands[0], *length = with_unit_axes(c, a->results[0], axes_of(a));
    node *direction = binary(c, OP_divide, dtype_is_complex(x->dtype) ? unary(c, OP_conj, x) : x, length);
    node *share = divisor == 1 ? *cotangents : scaled_by(c, *cotangents, weak_float(c, 1 / divisor));
    *of_operands =
        scaled_by(c, with_unit_axes(c, share, axes_of(a)), choose(c, length, direction, weak_int(c, 0)));
}

node *root_of_squares(call *c, node *x, kn_dtype origin, uint32_t axes, bool keepdims, double divisor) {
    static const operation euclidean_norm = {"norm", build, .backward = backward, .batch = batch_as_stack};
    if (!x) return NULL;
    const norm n = {divisor, axes << (KN_MAX_DIMS - x->shape.ndim),
                    dtype_is_exact(origin) || origin == KN_FLOAT16};
    node *result = performed(c, &euclidean_norm, &n, sizeof n, 1, &x);
    return keepdims ? with_unit_axes(c, result, axes) : result;
}
