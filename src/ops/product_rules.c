/* Products and running products of floats, as operations. No rule divides, so all are right with zeros. */
#include "ops/arithmetic.h"
#include "ops/scan.h"

/* The rules work along the last axis. */

static int last_axis(const node *x) { return x->shape.ndim - 1; }
static int64_t length_of(const node *x) { return x->shape.extents[last_axis(x)]; }
static node *flipped(call *c, node *x) { return x ? reversed(c, x, last_axis(x)) : NULL; }

/* The first `count` of: a number, and then x. */
static node *preceded(call *c, int number, node *x, int64_t count) {
    if (!x) return NULL;
    shape edge = x->shape;
    edge.extents[last_axis(x)] = 1;
    node *parts[] = {filled(c, x->device, x->dtype, &edge, weak_int(c, number)), x};
    return c->status == KN_OK ? sliced(c, concatenated(c, 2, parts, last_axis(x)), last_axis(x), 0, count, 1)
                              : NULL;
}

node *delayed_by_one(call *c, node *x) { return x ? preceded(c, 1, x, length_of(x)) : NULL; }

static node *every_second(call *c, node *x, int first, int64_t count) {
    return sliced(c, x, 1, first, count, 2);
}

/* h[i] = factors[i] * h[i - 1] + terms[i] along rows. Neighbours are joined into steps of half as long a one.
 */
static node *recurrence_in_rows(call *c, node *factors, node *terms) {
    if (!factors || !terms || length_of(terms) == 1) return terms;
    const int64_t rows = terms->shape.extents[0], odds = length_of(terms) / 2,
                  evens = length_of(terms) - odds;
    node *second = every_second(c, factors, 1, odds);
    node *odd = recurrence_in_rows(
        c, scaled_by(c, every_second(c, factors, 0, odds), second),
        plus(c, scaled_by(c, every_second(c, terms, 0, odds), second), every_second(c, terms, 1, odds)));
    node *before = preceded(c, 0, odd, odds + 1);
    node *even = plus(c, scaled_by(c, sliced(c, before, 1, 0, evens, 1), every_second(c, factors, 0, evens)),
                      every_second(c, terms, 0, evens));
    node *pairs[] = {with_unit_axes(c, sliced(c, before, 1, 0, evens, 1), 4), with_unit_axes(c, even, 4)};
    if (c->status != KN_OK) return NULL;
    node *inner = sliced(c, reshaped(c, concatenated(c, 2, pairs, 2), &(shape){2, {rows, 2 * evens}}), 1, 1,
                         2 * evens - 1, 1);
    node *parts[] = {inner, sliced(c, odd, 1, odds - 1, 1, 1)};
    return evens > odds || c->status != KN_OK ? inner : concatenated(c, 2, parts, 1);
}

static node *recurrence(call *c, node *factors, node *terms) {
    if (!terms) return NULL;
    const shape rows = {2, {terms->size / length_of(terms), length_of(terms)}};
    return reshaped(c, recurrence_in_rows(c, reshaped(c, factors, &rows), reshaped(c, terms, &rows)),
                    &terms->shape);
}

/* The tangent of the product of the elements before each. */
static node *tangent_of_earlier(call *c, node *x, node *earlier, node *t) {
    return x ? preceded(c, 0, recurrence(c, x, scaled_by(c, t, earlier)), length_of(x)) : NULL;
}

static node *product_of_earlier(call *c, node *x) {
    return x ? delayed_by_one(c, scanned(c, x, OP_multiply, last_axis(x))) : NULL;
}

static void build_others(call *c, const application *a, node **results) {
    *results = rescaled_products_of_others(c, a->operands[0]);
}

static void forward_of_others(call *c, const application *a, node *const *tangents, node **of_results) {
    node *x = a->operands[0], *back = flipped(c, x);
    node *earlier = product_of_earlier(c, x), *later = product_of_earlier(c, back);
    node *of_later = flipped(c, tangent_of_earlier(c, back, later, flipped(c, *tangents)));
    *of_results = plus(c, scaled_by(c, tangent_of_earlier(c, x, earlier, *tangents), flipped(c, later)),
                       scaled_by(c, of_later, earlier));
}

/* Its Jacobian is a Hessian, and so symmetric. */
static void backward_of_others(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                               node **of_operands) {
    (void)is_wanted;
    forward_of_others(c, a, cotangents, of_operands);
}

node *products_of_others(call *c, node *x) {
    static const operation others = {"prod", build_others, .forward = forward_of_others,
                                     .backward = backward_of_others, .batch = batch_as_stack};
    return performed(c, &others, NULL, 0, 1, &x);
}

/* The attribute of each of the rest is an axis, counted from the last. */
static int axis_of(const application *a) {
    return a->operands[0]->shape.ndim + (int)*(const int64_t *)a->attributes;
}

static node *along_last(call *c, const application *a, node *x) {
    return widened(c, axis_moved(c, x, axis_of(a), last_axis(a->operands[0])));
}

static node *along_own(call *c, const application *a, node *x) {
    return axis_moved(c, x, last_axis(a->operands[0]), axis_of(a));
}

static void build(call *c, const application *a, node **results) {
    *results = rescaled_product(c, a->operands[0], axis_of(a));
}

static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    (void)is_wanted;
    *of_operands = scaled_by(c, with_unit_axes(c, *cotangents, 1U << axis_of(a)),
                             along_own(c, a, products_of_others(c, along_last(c, a, a->operands[0]))));
}

node *float_product(call *c, node *x, uint32_t axes, bool keepdims) {
    static const operation product = {"prod", build, .backward = backward, .batch = batch_as_stack};
    if (!x || !x->size) return reduced(c, without_derivative(c, x), OP_multiply, axes, keepdims);
    int axis = 0;
    node *lines = axes_merged(c, x, axes, &axis);
    if (!lines) return NULL;
    node *result = performed(c, &product, &(int64_t){axis - lines->shape.ndim}, sizeof(int64_t), 1, &lines);
    return keepdims ? with_unit_axes(c, result, axes) : result;
}

static void build_running(call *c, const application *a, node **results) {
    *results = rescaled_running_product(c, a->operands[0], axis_of(a));
}

static void forward_of_running(call *c, const application *a, node *const *tangents, node **of_results) {
    node *terms =
        scaled_by(c, along_last(c, a, *tangents), delayed_by_one(c, along_last(c, a, a->results[0])));
    *of_results = along_own(c, a, recurrence(c, along_last(c, a, a->operands[0]), terms));
}

static void backward_of_running(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                                node **of_operands) {
    (void)is_wanted;
    node *next = delayed_by_one(c, flipped(c, along_last(c, a, a->operands[0])));
    node *sums = flipped(c, recurrence(c, next, flipped(c, along_last(c, a, *cotangents))));
    *of_operands = along_own(c, a, scaled_by(c, sums, delayed_by_one(c, along_last(c, a, a->results[0]))));
}

node *running_float_product(call *c, node *x, int axis) {
    static const operation running = {"cumulative_prod", build_running, .forward = forward_of_running,
                                      .backward = backward_of_running, .batch = batch_as_stack};
    return performed(c, &running, &(int64_t){axis - x->shape.ndim}, sizeof(int64_t), 1, &x);
}
