/* Draws of vectors, along a last axis. */
#include "random/draw.h"

#include "linalg/stack.h"
#include "ops/arithmetic.h"

#include <math.h>

/* Each element is the same however many vectors are drawn. */
static draw with_last_axis(call *c, draw d, int64_t extent) {
    if (d.shape.ndim == KN_MAX_DIMS)
        call_record_failure(c, KN_ERROR_VALUE, "that takes more than %d dimensions", KN_MAX_DIMS);
    else d.shape.extents[d.shape.ndim++] = extent;
    call_check(c, shape_check(&d.shape));
    d.key.offset *= (uint64_t)extent;
    return d;
}

static int64_t last_extent(const node *x) { return x->shape.extents[x->shape.ndim - 1]; }
static uint32_t last_axis(const node *x) { return x ? 1U << (x->shape.ndim - 1) : 0; }
static node *part_of_last(call *c, node *x, int64_t start, int64_t count) {
    return x ? sliced(c, x, x->shape.ndim - 1, start, count, 1) : NULL;
}

/* A parameter whose last `own` axes describe one vector. Its others join the draw's shape. */
static node *stacked_parameter(call *c, draw *d, bool has_shape, kn_array *given, const char *name, int own) {
    node *x = placed(c, call_operand(c, given), d->device);
    if (!x) return NULL;
    if (dtype_is_complex(x->dtype))
        return REFUSE(c, KN_ERROR_TYPE, "%s must be real, not %s", name, kn_dtype_name(x->dtype));
    if (x->shape.ndim < own || (own && !last_extent(x)))
        return REFUSE(c, KN_ERROR_VALUE, "%s has shape %s, but must hold %s", name, SHAPE_TEXT(&x->shape),
                      own == 1 ? "vectors" : "matrices");
    if (!d->device) d->device = x->device;
    shape leading = x->shape, both;
    leading.ndim -= own;
    if (!shape_broadcast(&d->shape, &leading, &both) || (has_shape && !shape_equal(&both, &d->shape)))
        return REFUSE(c, KN_ERROR_VALUE, "%s has shape %s, whose leading axes do not broadcast to %s", name,
                      SHAPE_TEXT(&x->shape), SHAPE_TEXT(&d->shape));
    d->shape = both;
    return converted_on(c, x, x->dtype, d->device);
}

static void take_float_type(call *c, draw *d, kn_dtype dtype) {
    if (call_dtype(c, &dtype, KN_FLOAT64) && dtype != KN_FLOAT64 && dtype != KN_FLOAT32)
        call_record_failure(c, KN_ERROR_TYPE, "it cannot be drawn as %s", kn_dtype_name(dtype));
    d->dtype = dtype;
}

/* The symmetric root is the one factor that does not depend on how a library chooses eigenvectors, so every
 * device draws the same vectors. Unlike those, it has a derivative where eigenvalues are equal. */
static node *roots_of_spectrum(call *c, node *x, node **vectors) {
    return OF(sqrt, OF(abs, hermitian_spectrum(c, x, vectors)));
}

static void build_root(call *c, const application *a, node **results) {
    node *v = NULL, *roots = roots_of_spectrum(c, a->operands[0], &v);
    *results = multiplied(c, MULTIPLY(v, as_row(c, roots)), adjoint(c, v));
}

static void sketch_root(call *c, const application *a, node **results) {
    *results = zeros_like(c, a->operands[0]);
}

static void forward_of_root(call *c, const application *a, node *const *tangents, node **of_results) {
    node *v = NULL, *roots = roots_of_spectrum(c, a->operands[0], &v);
    node *turned = multiplied(c, multiplied(c, adjoint(c, v), *tangents), v);
    turned = scaled_by(c, turned, OF(reciprocal, ADD(as_row(c, roots), as_column(c, roots))));
    *of_results = multiplied(c, multiplied(c, v, turned), adjoint(c, v));
}

static node *factor_of(call *c, node *covariance, bool by_cholesky) {
    static const operation root = {"multivariate_normal", build_root, sketch_root, forward_of_root,
                                   .batch = batch_as_stack};
    origin home;
    node *a = solvable(c, covariance, &home);
    if (!a) return NULL;
    if (by_cholesky) return sent_home(c, lower_cholesky(c, a), &home);
    a = MULTIPLY(ADD(a, adjoint(c, a)), NUMBER(0.5));
    return sent_home(c, performed(c, &root, NULL, 0, 1, &a), &home);
}

/* Whether the factors give the covariances back, which were rounded to the type `origin`. */
static node *is_reproduced(call *c, node *covariance, node *factor, kn_dtype origin, double tolerance) {
    if (!factor) return NULL;
    const int digits = dtype_table[dtype_is_exact(origin) ? KN_FLOAT64 : origin].digits;
    tolerance = fmax(tolerance ? tolerance : 1e-8, ldexp(16 * (double)last_extent(factor), -digits));
    node *misses = OF(abs, SUBTRACT(multiplied(c, factor, adjoint(c, factor)), covariance));
    node *holds = IS(reduced_last(c, misses, OP_maximum, 2), less_equal,
                     MULTIPLY(reduced_last(c, OF(abs, covariance), OP_maximum, 2), NUMBER(tolerance)));
    return reduced(c, flattened(c, holds), OP_multiply, 1, false);
}

static node *normal_vectors(call *c, draw d, node *mean, node *given, const kn_multivariate_normal_options *o,
                            node **is_valid) {
    if (row_count(given) != last_extent(mean) || column_count(given) != last_extent(mean))
        return REFUSE(c, KN_ERROR_VALUE, "a mean of shape %s does not fit a covariance of shape %s",
                      SHAPE_TEXT(&mean->shape), SHAPE_TEXT(&given->shape));
    node *covariance = converted(c, given, kn_result_type(given->dtype, d.dtype)),
         *factor = factor_of(c, covariance, o->cholesky);
    *is_valid = is_reproduced(c, covariance, factor, given->dtype, o->tolerance);
    d = with_last_axis(c, d, last_extent(mean));
    node *z = standard_normal(c, &d), *transposed = adjoint(c, converted(c, factor, d.dtype));
    node *spread = given->shape.ndim == 2 ? multiplied(c, z, transposed)
                                          : reshaped(c, multiplied(c, as_row(c, z), transposed), &d.shape);
    node *x = ADD(converted(c, mean, d.dtype), spread);
    return o->is_valid
               ? x
               : ADD(x,
                     required(
                         c, converted_on(c, WHOLE(0), d.dtype, d.device), *is_valid,
                         "multivariate_normal: the covariance is not symmetric and positive semidefinite"));
}

kn_array *kn_multivariate_normal(kn_scope *scope, kn_array *mean, kn_array *covariance, int ndim,
                                 const int64_t *extents, kn_key key,
                                 const kn_multivariate_normal_options *options) {
    BEGIN_CALL(scope, "multivariate_normal");
    kn_multivariate_normal_options o;
    draw d = {.key = key};
    call_options(c, options, &o, sizeof o), call_shape(c, ndim, extents, &d.shape),
        take_float_type(c, &d, o.dtype);
    node *centre = stacked_parameter(c, &d, ndim > 0, mean, "the mean", 1);
    node *spread = stacked_parameter(c, &d, ndim > 0, covariance, "the covariance", 2), *is_valid = NULL;
    node *x = centre && spread ? normal_vectors(c, d, centre, spread, &o, &is_valid) : NULL;
    if (o.is_valid) *o.is_valid = call_extra_result(c, is_valid);
    return call_result(c, x);
}

kn_array *kn_dirichlet(kn_scope *scope, kn_array *alpha, kn_dtype dtype, int ndim, const int64_t *extents,
                       kn_key key) {
    BEGIN_CALL(scope, "dirichlet");
    draw d = {.key = key};
    call_shape(c, ndim, extents, &d.shape), take_float_type(c, &d, dtype);
    node *orders = converted(c, stacked_parameter(c, &d, ndim > 0, alpha, "alpha", 1), d.dtype);
    if (!orders) return call_result(c, NULL);
    d = with_last_axis(c, d, last_extent(orders));
    node *greatest = reduced(c, orders, OP_maximum, last_axis(orders), true);
    orders = required(
        c, orders,
        BOTH(is_between(c, orders, 0, dtype_table[d.dtype].largest), IS(greatest, greater, WHOLE(0))),
        "dirichlet: alpha must be finite and not negative, and some of it positive");
    node *logarithms = log_of_gamma(c, &d, orders, ADD(greatest, WHOLE(1)));
    return call_result(c, logarithms ? softmax_along(c, logarithms, last_axis(logarithms)) : NULL);
}

/* How many of the items fall on the first of two weights. */
typedef node *splitter(call *c, const draw *d, node *first, node *second, node *items);

/* The kinds are paired, the items are shared among the pairs, and then within each pair. So n kinds take log
 * n rounds of draws. All are whole numbers in float64, and the items' last axis has extent 1. */
static node *shared_out(call *c, const draw *d, splitter *split, node *weights, node *items) {
    if (!weights || !items) return NULL;
    const int64_t kinds = last_extent(weights), pairs = kinds / 2, unpaired = kinds % 2;
    if (!pairs) {
        const draw whole = with_last_axis(c, *d, 1);
        return broadcast(c, items, &whole.shape);
    }
    node *first = part_of_last(c, weights, 0, pairs),
         *second = part_of_last(c, weights, kinds - pairs, pairs);
    node *merged =
        concatenated(c, 2, (node *const[]){ADD(first, second), part_of_last(c, weights, pairs, unpaired)},
                     weights->shape.ndim - 1);
    node *shares = shared_out(c, d, split, merged, items), *of_pairs = part_of_last(c, shares, 0, pairs);
    const draw round = with_last_axis(c, independent_part(d, (uint64_t)kinds), pairs);
    node *of_first = split(c, &round, first, second, of_pairs);
    return concatenated(
        c, 3,
        (node *const[]){of_first, part_of_last(c, shares, pairs, unpaired), SUBTRACT(of_pairs, of_first)},
        d->shape.ndim);
}

static node *with_replacement(call *c, const draw *d, node *first, node *second, node *items) {
    return sampled(c, d, SAMPLER_BINOMIAL, KN_FLOAT64, items,
                   choose(c, first, DIVIDE(first, ADD(first, second)), WHOLE(0)));
}

/* With a last axis of extent 1. */
static node *number_of_items(call *c, draw *d, bool has_shape, kn_array *n) {
    node *items = converted(c, stacked_parameter(c, d, has_shape, n, "n", 0), KN_FLOAT64);
    return items ? with_unit_axes(c, items, 1U << items->shape.ndim) : NULL;
}

static node *all_along_last(call *c, node *condition) {
    return reduced(c, condition, OP_multiply, last_axis(condition), true);
}

kn_array *kn_multinomial(kn_scope *scope, kn_array *n, kn_array *chances, int ndim, const int64_t *extents,
                         kn_key key) {
    BEGIN_CALL(scope, "multinomial");
    draw d = {.key = key};
    call_shape(c, ndim, extents, &d.shape);
    node *given = stacked_parameter(c, &d, ndim > 0, chances, "the chances", 1),
         *items = number_of_items(c, &d, ndim > 0, n);
    if (!given || !items) return call_result(c, NULL);
    const double slack =
        dtype_is_exact(given->dtype) ? 0 : fmax(1e-12, ldexp(16, -dtype_table[given->dtype].digits));
    node *p = converted(c, given, KN_FLOAT64), *others = part_of_last(c, p, 0, last_extent(given) - 1);
    node *rest = SUBTRACT(WHOLE(1), reduced(c, others, OP_add, last_axis(others), true));
    node *are_chances =
        BOTH(all_along_last(c, is_between(c, p, 0, 1)), IS(rest, greater_equal, NUMBER(-slack)));
    items = required(c, items, is_count(c, items, 0x1p53),
                     "multinomial: n must be a whole number from 0 to 2^53");
    items = ADD(items,
                required(c, WHOLE(0), are_chances,
                         "multinomial: the chances must be between 0 and 1, and add up to no more than 1"));
    p = concatenated(c, 2, (node *const[]){others, binary(c, OP_maximum, rest, WHOLE(0))},
                     given->shape.ndim - 1);
    return call_result(c, converted(c, shared_out(c, &d, with_replacement, p, items), KN_INT64));
}

kn_array *kn_multivariate_hypergeometric(kn_scope *scope, kn_array *counts, kn_array *n, int ndim,
                                         const int64_t *extents, kn_key key) {
    BEGIN_CALL(scope, "multivariate_hypergeometric");
    draw d = {.key = key};
    call_shape(c, ndim, extents, &d.shape);
    node *kinds = converted(c, stacked_parameter(c, &d, ndim > 0, counts, "the counts", 1), KN_FLOAT64);
    node *items = number_of_items(c, &d, ndim > 0, n),
         *total = reduced(c, kinds, OP_add, last_axis(kinds), true);
    node *are_counts =
        BOTH(all_along_last(c, is_count(c, kinds, MOST_IN_URN)), is_count(c, total, MOST_IN_URN));
    items = required(c, items, BOTH(is_count(c, items, MOST_IN_URN), IS(items, less_equal, total)),
                     "multivariate_hypergeometric: n must be a whole number from 0 to the sum of the counts");
    items = ADD(items, required(c, WHOLE(0), are_counts,
                                "multivariate_hypergeometric: the counts must be whole, not negative, and "
                                "add up to less than 10^9"));
    return call_result(c, converted(c, shared_out(c, &d, taken_from_urn, kinds, items), KN_INT64));
}
