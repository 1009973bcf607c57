/* Convolution and correlation of vectors. Nothing is padded, since a zero would make an infinity NaN. */
#include "base/util.h"
#include "ops/arithmetic.h"
#include "ops/scan.h"

#include <kiln/sampled.h>

/* Up to so many terms are shifted slices, which fuse as a stencil does. More would be slow to compile. */
enum { MOST_SLICES = 32 };

/* For each shift from `first` on, the sum of a[shift + j] * weights[j] over the j for which both exist. */
typedef struct shifts {
    int64_t first, count;
} shifts;

static node *shifted_sums(call *c, node *a, node *weights, shifts s);

/* Where all the weights lie within a. */
static node *whole_sums(call *c, node *a, node *weights, shifts s) {
    if (weights->size > MOST_SLICES) {
        node *windows =
            windows_along(c, sliced(c, a, 0, s.first, s.count + weights->size - 1, 1), 0, weights->size);
        return reduced(c, MULTIPLY(windows, weights), OP_add, 2, false);
    }
    node *sum = NULL;
    for (int64_t j = 0; j < weights->size; j++)
        sum =
            plus(c, sum, MULTIPLY(sliced(c, a, 0, s.first + j, s.count, 1), sliced(c, weights, 0, j, 1, 1)));
    return sum;
}

static node *masked_sums(call *c, node *a, node *weights, shifts s) {
    const shape grid = {2, {s.count, weights->size}};
    if (!call_check(c, shape_check(&grid))) return NULL;
    node *at = ADD(ADD(positions_along(c, a->device, &grid, 0), WHOLE(s.first)),
                   positions_along(c, a->device, &grid, 1));
    node *terms = MULTIPLY(gathered(c, with_unit_axes(c, a, 2), at, 0, BOUNDS_CLAMP), weights);
    node *is_inside = IS(converted(c, at, KN_UINT64), less, WHOLE(a->size));
    return reduced(c, choose(c, is_inside, terms, zeros_like(c, terms)), OP_add, 2, false);
}

/* Of many weights, only a few at each end may need a mask. */
static node *partial_sums(call *c, node *a, node *weights, shifts s) {
    const int64_t cuts[] = {0, max_i64(-s.first, 0), min_i64(a->size - s.first - s.count + 1, weights->size),
                            weights->size};
    if (cuts[2] - cuts[1] <= max_i64(s.count, MOST_SLICES)) return masked_sums(c, a, weights, s);
    node *sum = NULL;
    for (int i = 0; i < 3; i++) {
        node *part = cuts[i] < cuts[i + 1] ? sliced(c, weights, 0, cuts[i], cuts[i + 1] - cuts[i], 1) : NULL;
        if (part)
            sum = plus(c, sum,
                       (i == 1 ? whole_sums : masked_sums)(c, a, part, (shifts){s.first + cuts[i], s.count}));
    }
    return sum;
}

static node *spelled_out(call *c, node *a, node *weights, shifts s) {
    const int64_t end = s.first + s.count, low = clamp_i64(0, s.first, end),
                  high = clamp_i64(a->size - weights->size + 1, low, end);
    node *parts[3] = {0};
    int count = 0;
    if (s.first < low) parts[count++] = partial_sums(c, a, weights, (shifts){s.first, low - s.first});
    if (low < high) parts[count++] = whole_sums(c, a, weights, (shifts){low, high - low});
    if (high < end) parts[count++] = partial_sums(c, a, weights, (shifts){high, end - high});
    return count > 1 ? concatenated(c, count, parts, 0) : parts[0];
}

static shifts shifts_of(const application *a) { return *(const shifts *)a->attributes; }

static void build(call *c, const application *a, node **results) {
    *results = spelled_out(c, a->operands[0], a->operands[1], shifts_of(a));
}

static void forward(call *c, const application *a, node *const *tangents, node **of_results) {
    *of_results = plus(c, shifted_sums(c, tangents[0], a->operands[1], shifts_of(a)),
                       shifted_sums(c, a->operands[0], tangents[1], shifts_of(a)));
}

/* These are convolutions again. The rule of the gathers would store every term. */
static void backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                     node **of_operands) {
    node *x = a->operands[0], *weights = a->operands[1],
         *t = broadcast(c, *cotangents, &a->results[0]->shape);
    const int64_t first = shifts_of(a).first;
    if (is_wanted[0])
        of_operands[0] =
            shifted_sums(c, t, reversed(c, weights, 0), (shifts){1 - first - weights->size, x->size});
    if (is_wanted[1]) of_operands[1] = shifted_sums(c, x, t, (shifts){first, weights->size});
}

/* The shorter vector slides along the longer. */
static node *shifted_sums(call *c, node *a, node *weights, shifts s) {
    static const operation long_filter = {"convolve", build, .forward = forward, .backward = backward};
    if (!a || !weights) return NULL;
    if (weights->size > a->size)
        return reversed(c, shifted_sums(c, weights, a, (shifts){1 - s.first - s.count, s.count}), 0);
    if (weights->size <= MOST_SLICES) return spelled_out(c, a, weights, s);
    return performed(c, &long_filter, &s, sizeof s, 2, (node *const[]){a, weights});
}

/* An even number of weights has no middle, and NumPy's choice of one depends on which vector is the longer.
 */
static shifts shifts_for(kn_overlap overlap, int64_t length, int64_t weights, bool correlates) {
    const int64_t shorter = min_i64(length, weights), longer = max_i64(length, weights),
                  all = longer + shorter - 1;
    const int64_t count = overlap == KN_OVERLAP_FULL   ? all
                          : overlap == KN_OVERLAP_SAME ? longer
                                                       : longer - shorter + 1;
    return (shifts){1 - weights + (all - count + (correlates && weights > length)) / 2, count};
}

static node *vector_operand(call *c, node *x, kn_dtype dtype, kn_device *device) {
    if (x->shape.ndim > 1 || !x->size)
        return REFUSE(c, KN_ERROR_VALUE, "shape %s is not that of a vector with elements",
                      SHAPE_TEXT(&x->shape));
    return widened(c, flattened(c, converted_on(c, x, dtype, device)));
}

static node *filtered(call *c, kn_array *first, kn_array *second, kn_overlap overlap, bool correlates) {
    node *const operands[] = {call_operand(c, first), call_operand(c, second)};
    kn_dtype dtype = KN_BOOL;
    kn_device *device = NULL;
    if ((unsigned)overlap > KN_OVERLAP_VALID)
        return REFUSE(c, KN_ERROR_VALUE, "%d is not an overlap", (int)overlap);
    if (!promote(c, 2, operands, &dtype, &device) || !call_device(c, &device)) return NULL;
    node *a = vector_operand(c, operands[0], dtype, device),
         *v = vector_operand(c, operands[1], dtype, device);
    if (correlates && dtype_is_complex(dtype)) v = OF(conj, v);
    if (!a || !v) return NULL;
    const shifts s = shifts_for(overlap, a->size, v->size, correlates);
    return converted(c, shifted_sums(c, a, correlates ? v : reversed(c, v, 0), s), dtype);
}

kn_array *kn_convolve(kn_scope *scope, kn_array *a, kn_array *v, kn_overlap overlap) {
    BEGIN_CALL(scope, "convolve");
    return call_result(c, filtered(c, a, v, overlap, false));
}

kn_array *kn_correlate(kn_scope *scope, kn_array *a, kn_array *v, kn_overlap overlap) {
    BEGIN_CALL(scope, "correlate");
    return call_result(c, filtered(c, a, v, overlap, true));
}
