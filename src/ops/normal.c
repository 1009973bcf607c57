/* The normal distribution function and its inverse, composed so that they use the vector libraries. */
#include "ops/build.h"

/* erfc magnifies the rounding of its argument t by 2 t^2, so that rounding is found, and taken out again. The
 * leading parts of x and of the constant multiply exactly. */
static node *distribution_function(call *c, node *x, bool rounds_coarsely) {
    const double factor = -0.70710678118654752, factor_high = -0x1.6a09e6p-1,
                 factor_low = -0x1.9fcef32422cbfp-27;
    node *t = binary(c, OP_multiply, x, weak_float(c, factor));
    if (rounds_coarsely) return binary(c, OP_multiply, weak_float(c, 0.5), unary(c, OP_erfc, t));
    node *split = binary(c, OP_multiply, x, weak_float(c, 0x1p27 + 1));
    node *high = binary(c, OP_subtract, split, binary(c, OP_subtract, split, x));
    node *lost = binary(c, OP_subtract, binary(c, OP_multiply, high, weak_float(c, factor_high)), t);
    lost = binary(c, OP_add, lost,
                  binary(c, OP_multiply, binary(c, OP_subtract, x, high), weak_float(c, factor_high)));
    lost = binary(c, OP_add, lost, binary(c, OP_multiply, x, weak_float(c, factor_low)));
    node *in_tail =
        binary(c, OP_less, unary(c, OP_abs, binary(c, OP_subtract, t, weak_int(c, 16))), weak_int(c, 16));
    node *half = binary(c, OP_subtract, weak_float(c, 0.5),
                        choose(c, in_tail, binary(c, OP_multiply, t, lost), weak_int(c, 0)));
    return binary(c, OP_multiply, half, unary(c, OP_erfc, t));
}

node *normal_ratio(call *c, node *w) { return binary(c, OP_normal_ratio, w, unary(c, OP_normal_centre, w)); }

static node *quantile_function(call *c, node *p) {
    node *twice = binary(c, OP_add, p, p), *rest = binary(c, OP_subtract, weak_int(c, 2), twice);
    node *w = unary(c, OP_negative, unary(c, OP_log, binary(c, OP_multiply, twice, rest)));
    return binary(c, OP_multiply, binary(c, OP_subtract, twice, weak_int(c, 1)), normal_ratio(c, w));
}

node *normal_function(call *c, op o, node *x) {
    if (!x) return NULL;
    const kn_dtype working = o == OP_ndtr || x->dtype == KN_FLOAT64 ? KN_FLOAT64 : KN_FLOAT32;
    node *wide = converted(c, x, working);
    return converted(
        c, o == OP_ndtr ? distribution_function(c, wide, x->dtype != KN_FLOAT64) : quantile_function(c, wide),
        x->dtype);
}
