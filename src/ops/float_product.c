/* Products of floats that leave the type's range only if the result does.
 *
 * A parallel product groups its factors, and one group may overflow while another holds a 0. So the factors'
 * exponents are added apart from their fractions, of which a chunk has too few to leave the range. Scaling by
 * a power of two is exact, so nothing else about the rounding changes. */
#include "base/util.h"
#include "ops/scan.h"
#include "target/order.h"

/* fraction * 2^exponent. Exponents are float64, or int64 on a device without that, so their sums are exact.
 */
typedef struct scaled {
    node *fraction, *exponent;
} scaled;

static node *times_power_of_two(call *c, node *x, node *exponent) {
    if (!x || !dtype_is_complex(x->dtype)) return binary(c, OP_ldexp, x, exponent);
    return binary(c, OP_pair, times_power_of_two(c, unary(c, OP_real, x), exponent),
                  times_power_of_two(c, unary(c, OP_imag, x), exponent));
}

/* The fraction's larger part is from 1/2 to 1 in magnitude, unless it is 0 or not finite. */
static scaled split(call *c, node *x) {
    if (!x) return (scaled){0};
    const kn_dtype counted_in = x->device->facts.has_float64 ? KN_FLOAT64 : KN_INT64;
    if (!dtype_is_complex(x->dtype))
        return (scaled){unary(c, OP_fraction, x), converted(c, unary(c, OP_exponent, x), counted_in)};
    node *larger =
        binary(c, OP_maximum, unary(c, OP_abs, unary(c, OP_real, x)), unary(c, OP_abs, unary(c, OP_imag, x)));
    node *exponent = unary(c, OP_exponent, larger);
    return (scaled){times_power_of_two(c, x, unary(c, OP_negative, exponent)),
                    converted(c, exponent, counted_in)};
}

static scaled normalised(call *c, scaled x) {
    const scaled own = split(c, x.fraction);
    return (scaled){own.fraction, binary(c, OP_add, own.exponent, x.exponent)};
}

/* The widest type allows the longest chunks. */
static scaled widened_and_split(call *c, node *x) {
    return split(
        c, converted(c, x, kn_result_type(x->dtype, x->device->facts.has_float64 ? KN_FLOAT64 : KN_FLOAT32)));
}

static node *joined(call *c, scaled x, kn_dtype dtype) {
    if (!x.fraction) return NULL;
    node *exponent = converted(c, x.exponent, dtype_part(x.fraction->dtype));
    return converted(c, times_power_of_two(c, x.fraction, exponent), dtype);
}

/* Each fraction moves the product by at most a factor of 2, so a chunk takes up half of the range. */
static reduction_order order_for_fractions(const node *fractions, int axis) {
    enum { MOST_LANES = 32 };
    const int64_t longest = dtype_part(fractions->dtype) == KN_FLOAT64 ? 512 : 64;
    reduction_order order = order_for(fractions, axis);
    if ((order.chunk ? order.chunk : fractions->shape.extents[axis]) > longest)
        order.chunk = longest, order.lanes = (int)min_i64(order.lanes, MOST_LANES);
    return order;
}

static scaled product_along(call *c, scaled x, int axis) {
    if (!x.fraction || !x.exponent) return (scaled){0};
    const reduction_order order = order_for_fractions(x.fraction, axis);
    const scaled result = {call_hold(c, node_reduce(x.fraction, OP_multiply, axis, order)),
                           call_hold(c, node_reduce(x.exponent, OP_add, axis, order))};
    return order.chunk ? product_along(c, normalised(c, result), chunks_axis(axis, order)) : result;
}

/* Splitting narrow floats as they are is cheaper, and float32 holds the sum of a chunk's exponents exactly.
 */
static scaled split_for_chunks(call *c, node *x) {
    if (dtype_worked_in(x->dtype) != KN_FLOAT32 || !x->device->facts.has_float64)
        return widened_and_split(c, x);
    node *single = converted(c, x, KN_FLOAT32);
    return (scaled){converted(c, unary(c, OP_fraction, single), KN_FLOAT64), unary(c, OP_exponent, single)};
}

node *rescaled_product(call *c, node *x, int axis) {
    return joined(c, product_along(c, split_for_chunks(c, x), axis), x->dtype);
}

static scaled running_product_along(call *c, scaled x, int axis) {
    if (!x.fraction || !x.exponent) return (scaled){0};
    const reduction_order order = order_for_fractions(x.fraction, axis);
    scaled ends = {0};
    if (order.chunk) {
        const scaled totals = {chunk_totals(c, x.fraction, OP_multiply, axis, order),
                               chunk_totals(c, x.exponent, OP_add, axis, order)};
        ends = normalised(c, running_product_along(c, normalised(c, totals), axis));
    }
    return (scaled){
        scanned_from(c, x.fraction, OP_multiply, axis, order,
                     chunk_starts(c, ends.fraction, OP_multiply, axis)),
        scanned_from(c, x.exponent, OP_add, axis, order, chunk_starts(c, ends.exponent, OP_add, axis))};
}

node *rescaled_running_product(call *c, node *x, int axis) {
    return joined(c, running_product_along(c, widened_and_split(c, x), axis), x->dtype);
}

static scaled product_of_earlier(call *c, node *x, int axis) {
    node *delayed = delayed_by_one(c, x);
    return delayed ? normalised(c, running_product_along(c, widened_and_split(c, delayed), axis))
                   : (scaled){0};
}

node *rescaled_products_of_others(call *c, node *x) {
    const int last = x->shape.ndim - 1;
    const scaled before = product_of_earlier(c, x, last),
                 after = product_of_earlier(c, reversed(c, x, last), last);
    return joined(c,
                  (scaled){binary(c, OP_multiply, before.fraction, reversed(c, after.fraction, last)),
                           binary(c, OP_add, before.exponent, reversed(c, after.exponent, last))},
                  x->dtype);
}
