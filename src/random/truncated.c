/* The derivative of a truncated normal draw. Rejection is not smooth in the parameters, so the draw moves as
 * the quantile that it is would (Figurnov, Mohamed and Mnih's implicit reparameterisation). That is unbiased.
 */
#include "random/draw.h"

#include <math.h>

enum { LOW, HIGH, LOC, SCALE, DRAWN, OPERANDS };

static node *minus(call *c, node *a, node *b) { return binary(c, OP_subtract, a, b); }
static node *ratio(call *c, node *a, node *b) { return binary(c, OP_divide, a, b); }

/* The normal density at x, over that at y. */
static node *relative_density(call *c, node *x, node *y) {
    node *squares = scaled_by(c, minus(c, y, x), binary(c, OP_add, y, x));
    return unary(c, OP_exp, binary(c, OP_multiply, squares, weak_float(c, 0.5)));
}

/* The normal tail beyond x, over the density at a peak between 0 and x or at 0. Far out, where both would
 * underflow, it takes Laplace's continued fraction. */
static node *relative_tail(call *c, node *x, node *peak) {
    enum { FAR = 8, TERMS = 14 };
    node *fraction = x;
    for (int k = TERMS; k; k--) fraction = binary(c, OP_add, x, ratio(c, weak_int(c, k), fraction));
    node *tail =
        binary(c, OP_multiply, unary(c, OP_erfc, binary(c, OP_multiply, x, weak_float(c, M_SQRT1_2))),
               weak_float(c, sqrt(M_PI_2)));
    return choose(c, binary(c, OP_less, x, weak_int(c, FAR)),
                  ratio(c, tail, relative_density(c, peak, weak_int(c, 0))),
                  ratio(c, relative_density(c, x, peak), fraction));
}

static void build(call *c, const application *a, node **results) { (void)c, *results = a->operands[DRAWN]; }

static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    (void)is_wanted;
    const kn_dtype dtype = a->results[0]->device->facts.has_float64 ? KN_FLOAT64 : KN_FLOAT32;
    node *loc = converted(c, a->operands[LOC], dtype), *scale = converted(c, a->operands[SCALE], dtype);
    node *low = ratio(c, minus(c, a->operands[LOW], loc), scale),
         *high = ratio(c, minus(c, a->operands[HIGH], loc), scale),
         *z = ratio(c, minus(c, a->results[0], loc), scale);
    /* Tails are taken on the side where they are small. */
    node *side =
        choose(c, binary(c, OP_less, high, unary(c, OP_negative, low)), weak_int(c, -1), weak_int(c, 1));
    node *ends[] = {scaled_by(c, low, side), scaled_by(c, high, side)};
    node *peak =
        without_derivative(c, binary(c, OP_maximum, binary(c, OP_minimum, ends[0], ends[1]), weak_int(c, 0)));
    node *of_low = relative_tail(c, ends[0], peak), *of_high = relative_tail(c, ends[1], peak),
         *of_z = relative_tail(c, scaled_by(c, z, side), peak), *mass = minus(c, of_low, of_high);
    node *slopes[DRAWN] = {
        [LOW] = scaled_by(c, ratio(c, minus(c, of_z, of_high), mass), relative_density(c, low, z)),
        [HIGH] = scaled_by(c, ratio(c, minus(c, of_low, of_z), mass), relative_density(c, high, z))};
    slopes[LOC] = minus(c, weak_int(c, 1), plus(c, slopes[LOW], slopes[HIGH]));
    slopes[SCALE] = minus(c, z, plus(c, scaled_by(c, slopes[LOW], low), scaled_by(c, slopes[HIGH], high)));
    for (int i = LOW; i < DRAWN; i++) of_operands[i] = scaled_by(c, *cotangents, slopes[i]);
}

static void batch(call *c, const application *a, node *const *batched, int64_t size, node **results) {
    node *operands[OPERANDS];
    for (int i = LOW; i < OPERANDS; i++)
        operands[i] = with_batch_rank(c, with_batch_axis(c, a->operands[i], batched[i], size),
                                      a->results[0]->shape.ndim);
    *results = performed_again(c, a, operands);
}

node *as_truncated_normal(call *c, node *x, node *const parameters[4]) {
    static const operation truncated = {"truncated_normal", build, .backward = backward, .batch = batch};
    if (!x || !(x->taints & READS_ARGUMENT)) return x;
    node *operands[OPERANDS] = {[DRAWN] = x};
    for (int i = LOW; i < DRAWN; i++) operands[i] = converted_on(c, parameters[i], x->dtype, x->device);
    return performed_again(c, &(application){&truncated, OPERANDS, 1, .constant_count = 1}, operands);
}
