/* Evaluating polynomials, and fitting them. */
#include "base/util.h"
#include "exec/unasked.h"
#include "linalg/stack.h"
#include "ops/arithmetic.h"

#include <inttypes.h>
#include <kiln/create.h>
#include <kiln/polynomial.h>
#include <math.h>

kn_array *kn_polyval(kn_scope *scope, kn_array *coefficients, kn_array *x) {
    BEGIN_CALL(scope, "polyval");
    node *p = call_array(c, coefficients), *at = call_operand(c, x);
    kn_dtype dtype = KN_BOOL;
    kn_device *device = NULL;
    if (!promote(c, 2, (node *const[]){p, at}, &dtype, &device)) return call_result(c, NULL);
    if (!p->shape.ndim) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "the coefficients need an axis"));
    const shape each = shape_without(&p->shape, 0);
    shape s;
    if (!shape_broadcast(&each, &at->shape, &s))
        return call_result(c, REFUSE(c, KN_ERROR_VALUE, "shapes %s and %s do not broadcast",
                                     SHAPE_TEXT(&each), SHAPE_TEXT(&at->shape)));
    const kn_dtype working = dtype_worked_in(dtype);
    node *value = call_check(c, shape_check(&s)) ? filled(c, device, working, &s, WHOLE(0)) : NULL;
    p = converted(c, p, working), at = converted_on(c, at, working, device);
    for (int64_t i = 0; p && value && i < p->shape.extents[0]; i++) {
        BEGIN_NESTED_CALL(step, c); /* or every value that was stored on the way would be kept */
        node *next = without_unit_axes(step, sliced(step, p, 0, i, 1, 1), 1);
        value = call_replace(c, value, step,
                             i ? binary(step, OP_add, binary(step, OP_multiply, value, at), next)
                               : detached(step, broadcast(step, next, &s)));
        if (value) bound_pending_work(value);
    }
    return call_result(c, converted(c, value, dtype));
}

/* The coefficients, and then what the options can ask for. */
enum { COEFFICIENTS, RESIDUALS, RANK, SINGULAR_VALUES, COVARIANCE, RESULTS };

static void solve(call *c, node *powers, node *y, kn_array *rtol, node **results) {
    if (c->status != KN_OK) return;
    kn_array *a = array_taking(NULL, node_retain(powers)), *b = array_taking(NULL, node_retain(y)),
             *found[COVARIANCE] = {0};
    found[COEFFICIENTS] =
        kn_lstsq(NULL, a, b,
                 KN_LSTSQ(.rtol = rtol, .residuals = &found[RESIDUALS], .rank = &found[RANK],
                          .singular_values = &found[SINGULAR_VALUES]));
    for (int i = 0; i < LENGTH(found); i++) results[i] = call_operand(c, found[i]), kn_release(found[i]);
    kn_release(a), kn_release(b);
}

static node *inverse_of_gram(call *c, node *powers) {
    origin home;
    node *a = solvable(c, multiplied(c, adjoint(c, powers), powers), &home);
    return a ? sent_home(c, inverted(c, a, true), &home) : NULL;
}

/* The columns of powers are scaled to length 1, which conditions them far better. */
static void fit(call *c, node *x, node *y, int64_t degree, const kn_polyfit_options *o, node **results) {
    node *weights = o->weights ? call_array(c, o->weights) : NULL;
    if (x->shape.ndim != 1 || !x->size || y->shape.ndim < 1 || y->shape.ndim > 2 ||
        y->shape.extents[0] != x->size)
        call_record_failure(c, KN_ERROR_VALUE, "shapes %s and %s are not those of points and their values",
                            SHAPE_TEXT(&x->shape), SHAPE_TEXT(&y->shape));
    if (weights && !shape_equal(&weights->shape, &x->shape))
        call_record_failure(c, KN_ERROR_VALUE, "the weights have shape %s, not %s",
                            SHAPE_TEXT(&weights->shape), SHAPE_TEXT(&x->shape));
    if (degree < 0 || degree >= INT32_MAX)
        call_record_failure(c, KN_ERROR_VALUE, "the degree is %" PRId64, degree);
    if (c->status != KN_OK) return;
    const bool has_columns = y->shape.ndim == 2;
    const int digits =
        dtype_table[dtype_is_exact(x->dtype) ? KN_FLOAT64 : dtype_worked_in(dtype_part(x->dtype))].digits;
    node *exponents = SUBTRACT(WHOLE(degree), positions_along(c, x->device, &(shape){1, {degree + 1}}, 0));
    node *powers =
        binary(c, OP_pow, as_column(c, converted(c, x, kn_result_type(x->dtype, KN_FLOAT64))), exponents);
    if (weights)
        powers = MULTIPLY(powers, as_column(c, weights)),
        y = MULTIPLY(converted(c, y, kn_result_type(y->dtype, KN_FLOAT64)),
                     has_columns ? as_column(c, weights) : weights);
    node *lengths = powers ? root_of_squares(c, powers, powers->dtype, 1, false, 1) : NULL;
    lengths = choose(c, lengths, lengths, WHOLE(1)), powers = DIVIDE(powers, lengths);
    kn_array *usual = kn_float(NULL, ldexp((double)x->size, 1 - digits));
    solve(c, powers, y, o->rtol ? o->rtol : usual, results);
    kn_release(usual);
    results[COEFFICIENTS] = DIVIDE(results[COEFFICIENTS], has_columns ? as_column(c, lengths) : lengths);
    if (o->covariance)
        results[COVARIANCE] = DIVIDE(DIVIDE(inverse_of_gram(c, powers), lengths), as_column(c, lengths));
}

kn_array *kn_polyfit(kn_scope *scope, kn_array *x, kn_array *y, int64_t degree,
                     const kn_polyfit_options *options) {
    BEGIN_CALL(scope, "polyfit");
    kn_polyfit_options o;
    call_options(c, options, &o, sizeof o);
    node *points = call_array(c, x), *values = call_array(c, y), *results[RESULTS] = {0};
    if (points && values) fit(c, points, values, degree, &o, results);
    kn_array **const wanted[RESULTS] = {NULL, o.residuals, o.rank, o.singular_values, o.covariance};
    for (int i = RESIDUALS; i < RESULTS; i++)
        if (wanted[i]) *wanted[i] = call_extra_result(c, results[i]);
    return call_result(c, results[COEFFICIENTS]);
}
