/* logsumexp and softmax. Each needs a row's maximum before its sum, so a long row is taken in pieces that
 * stay near the processor for both, and is read from memory only once to find them. */
#include "ops/build.h"

#include "target/order.h"

/* The greatest of some elements, and a sum of exp(element - peak). A lone element has NULL for its sum. */
typedef struct summary {
    node *peak, *sum;
} summary;

/* Brings the sums of several summaries to their common peak, and adds them up along the axes. */
typedef node *summation(call *c, const summary *parts, int count, node *peak, uint32_t axes);

static node *weights_of(call *c, node *x, node *peak) {
    return unary(c, OP_exp, binary(c, OP_subtract, x, peak));
}

/* A piece that is all -infinity has a sum of NaN, which its weight of 0 absorbs. */
static node *plain_sum(call *c, const summary *parts, int count, node *peak, uint32_t axes) {
    node *total = NULL;
    for (const summary *p = parts; p < parts + count; p++) {
        node *weights = weights_of(c, p->peak, peak);
        total =
            plus(c, total, reduced(c, p->sum ? scaled_by(c, p->sum, weights) : weights, OP_add, axes, true));
    }
    return total;
}

/* Every sum is kept less 1. The greatest elements each add 1, which would round the others away, so they are
 * counted apart. */
static node *sum_less_one(call *c, const summary *parts, int count, node *peak, uint32_t axes) {
    node *peaks = NULL, *others = NULL;
    for (const summary *p = parts; p < parts + count; p++) {
        node *weights = weights_of(c, p->peak, peak), *ones = unary(c, OP_floor, weights);
        node *rest = plus(c, binary(c, OP_subtract, weights, ones), scaled_by(c, p->sum, weights));
        peaks = plus(c, peaks, reduced(c, ones, OP_add, axes, true));
        others = plus(c, others, reduced(c, rest, OP_add, axes, true));
    }
    return binary(c, OP_add, binary(c, OP_subtract, peaks, weak_int(c, 1)), others);
}

/* Keeps the axes. */
static summary combined(call *c, summation *sum, const summary *parts, int count, uint32_t axes) {
    node *peak = NULL;
    for (const summary *p = parts; p < parts + count; p++) {
        node *own = reduced(c, p->peak, p->peak && p->peak->size ? OP_maximum : OP_add, axes, true);
        peak = peak ? binary(c, OP_maximum, peak, own) : own;
    }
    return (summary){peak, sum(c, parts, count, peak, axes)};
}

/* Combines pieces of that length, and the few elements that they leave over. */
static summary combined_in_pieces(call *c, summation *sum, node *x, int axis, int64_t length) {
    const int64_t extent = x->shape.extents[axis], left = extent % length;
    shape cut = shape_with(&x->shape, axis + 1, length);
    cut.extents[axis] = extent / length;
    const uint32_t within = 2U << axis;
    node *pieces = reshaped(c, sliced(c, x, axis, 0, extent - left, 1), &cut);
    const summary each = combined(c, sum, &(summary){.peak = pieces}, 1, within);
    const summary parts[] = {
        {without_unit_axes(c, each.peak, within), without_unit_axes(c, each.sum, within)},
        {.peak = left ? sliced(c, x, axis, extent - left, left, 1) : NULL}};
    return combined(c, sum, parts, left ? 2 : 1, 1U << axis);
}

/* False if the rows are best taken whole. */
static bool summarise_long_rows(call *c, summation *sum, node *x, uint32_t axes, summary *out) {
    if (!axes || !x->size) return false;
    const int first = __builtin_ctz(axes), end = 32 - __builtin_clz(axes);
    const bool lie_as_one = __builtin_popcount(axes) == end - first &&
                            (end - first == 1 || x->run >= shape_span(&x->shape, first, x->shape.ndim));
    int axis = 0;
    node *rows = lie_as_one ? axes_merged(c, x, axes, &axis) : NULL;
    const int64_t length = rows && rows->shape.ndim < KN_MAX_DIMS ? piece_read_twice(rows, axis) : 0;
    if (!length) return false;
    const summary all = combined_in_pieces(c, sum, rows, axis, length);
    const uint32_t merged_away = axes & (axes - 1);
    *out = (summary){with_unit_axes(c, all.peak, merged_away), with_unit_axes(c, all.sum, merged_away)};
    return true;
}

/* The attribute of both operations is their axes, aligned at the last, as broadcasting has them. */
static uint32_t axes_of(const application *a) {
    return *(const uint32_t *)a->attributes >> (KN_MAX_DIMS - a->operands[0]->shape.ndim);
}

static node *performed_along(call *c, const operation *o, node *x, uint32_t axes) {
    if (!x) return NULL;
    const uint32_t aligned = axes << (KN_MAX_DIMS - x->shape.ndim);
    return performed(c, o, &aligned, sizeof aligned, 1, &x);
}

static void build_softmax(call *c, const application *a, node **results) {
    node *x = a->operands[0];
    summary rows;
    const bool is_long = summarise_long_rows(c, plain_sum, x, axes_of(a), &rows);
    node *weights = weights_of(c, x, is_long ? rows.peak : reduced(c, x, OP_maximum, axes_of(a), true));
    *results =
        binary(c, OP_divide, weights, is_long ? rows.sum : reduced(c, weights, OP_add, axes_of(a), true));
}

static void forward_of_softmax(call *c, const application *a, node *const *tangents, node **of_results) {
    node *mean = reduced(c, scaled_by(c, *tangents, a->results[0]), OP_add, axes_of(a), true);
    *of_results = scaled_by(c, binary(c, OP_subtract, *tangents, mean), a->results[0]);
}

/* Its Jacobian is symmetric. */
static void backward_of_softmax(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                                node **of_operands) {
    (void)is_wanted;
    forward_of_softmax(c, a, cotangents, of_operands);
}

node *softmax_along(call *c, node *x, uint32_t axes) {
    static const operation softmax = {"softmax", build_softmax, .forward = forward_of_softmax,
                                      .backward = backward_of_softmax, .batch = batch_as_stack};
    return x && !x->size ? x : performed_along(c, &softmax, x, axes);
}

static void build_logsumexp(call *c, const application *a, node **results) {
    summary rows;
    if (!summarise_long_rows(c, sum_less_one, a->operands[0], axes_of(a), &rows))
        rows = combined(c, sum_less_one, &(summary){.peak = a->operands[0]}, 1, axes_of(a));
    node *if_finite = binary(c, OP_add, unary(c, OP_log1p, rows.sum), rows.peak);
    *results = choose(c, unary(c, OP_isfinite, rows.peak), if_finite, rows.peak);
}

/* The slopes are not taken as exp(x - result), which would lose as many digits as the result has before its
 * point. The compiler merges the work that the softmax repeats. */
static node *scaled_by_slopes(call *c, const application *a, node *t) {
    return scaled_by(c, t, softmax_along(c, a->operands[0], axes_of(a)));
}

static void forward_of_logsumexp(call *c, const application *a, node *const *tangents, node **of_results) {
    *of_results = reduced(c, scaled_by_slopes(c, a, *tangents), OP_add, axes_of(a), true);
}

static void backward_of_logsumexp(call *c, const application *a, node *const *cotangents,
                                  const bool *is_wanted, node **of_operands) {
    (void)is_wanted;
    *of_operands = scaled_by_slopes(c, a, *cotangents);
}

node *logsumexp_along(call *c, node *x, uint32_t axes, bool keepdims) {
    static const operation logsumexp = {"logsumexp", build_logsumexp, .forward = forward_of_logsumexp,
                                        .backward = backward_of_logsumexp, .batch = batch_as_stack};
    node *result = performed_along(c, &logsumexp, x, axes);
    return keepdims ? result : without_unit_axes(c, result, axes);
}
