/* Rank, the pseudo-inverse and least squares, all through the SVD. */
#include "base/util.h"
#include "linalg/rules.h"

#include <float.h>

/* The tolerance for each matrix of x, beside it. */
static node *tolerances(call *c, const node *x, kn_array *rtol, const origin *home) {
    if (!x) return NULL;
    const kn_dtype dtype = dtype_part(x->dtype);
    const double precision = dtype == KN_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    node *given = rtol ? call_operand(c, rtol)
                       : weak_float(c, precision * (double)max_i64(row_count(x), column_count(x)));
    if (given && dtype_is_complex(given->dtype)) return REFUSE(c, KN_ERROR_TYPE, "rtol must be real");
    if (given && given->device)
        given = moved(c, converted_on(c, given, given->dtype, home->device), x->device);
    const shape stack = stack_shape(x, 0, NULL);
    return as_column(c, broadcast(c, converted_on(c, given, dtype, x->device), &stack));
}

/* Whether each singular value counts. */
static node *significant(call *c, node *values, node *tolerance) {
    if (!values || !values->size) return converted(c, values, KN_BOOL);
    node *largest = sliced(c, values, values->shape.ndim - 1, 0, 1, 1);
    return binary(c, OP_greater, values, binary(c, OP_multiply, largest, tolerance));
}

static node *rank_of(call *c, node *counts) {
    return reduced_last(c, converted(c, counts, KN_INT64), OP_add, 1);
}

/* V S^+ U^H B */
static void build_pseudo_solution(call *c, const application *a, node **results) {
    node *const *operands = a->operands, *y = adjoint(c, operands[PSEUDO_U]);
    if (option_of(a) & HAS_RIGHT_SIDE) y = multiplied(c, y, operands[PSEUDO_B]);
    node *divided = binary(c, OP_divide, y, as_column(c, operands[PSEUDO_VALUES]));
    *results = multiplied(c, adjoint(c, operands[PSEUDO_VH]),
                          choose(c, as_column(c, operands[PSEUDO_COUNTS]), divided, weak_int(c, 0)));
}

/* Its derivative does not go through the singular vectors, which have none where values are repeated. */
node *pseudo_solution(call *c, node *const *operands, int64_t flags) {
    static const operation pseudo = {"pinv", build_pseudo_solution, .forward = pseudo_solution_forward,
                                     .batch = pseudo_solution_batch};
    node *own[PSEUDO_OPERANDS];
    for (int i = 0; i < PSEUDO_OPERANDS; i++)
        own[i] = operands[i == PSEUDO_B && !(flags & HAS_RIGHT_SIDE) ? PSEUDO_A : i];
    return performed_again(c,
                           &(application){&pseudo, PSEUDO_OPERANDS, 1, NULL, &flags, sizeof flags,
                                          .constant_count = PSEUDO_OPERANDS - PSEUDO_U},
                           own);
}

kn_array *kn_matrix_rank(kn_scope *scope, kn_array *x, kn_array *rtol) {
    BEGIN_CALL(scope, "matrix_rank");
    origin home;
    node *a = solvable(c, matrix_operand(c, x), &home), *tolerance = tolerances(c, a, rtol, &home);
    node *counts = significant(c, svd_of(c, a, SVD_VALUES).values, tolerance);
    return call_result(c, sent_home(c, rank_of(c, counts), &home));
}

kn_array *kn_pinv(kn_scope *scope, kn_array *x, kn_array *rtol) {
    BEGIN_CALL(scope, "pinv");
    origin home;
    node *a = solvable(c, matrix_operand(c, x), &home), *tolerance = tolerances(c, a, rtol, &home);
    const svd_factors f = svd_of(c, a, SVD_REDUCED);
    node *operands[] = {a, NULL, f.u, f.values, f.vh, significant(c, f.values, tolerance)};
    node *inverse = pseudo_solution(c, operands, rtol ? HAS_TOLERANCE : 0);
    return call_result(c, sent_home(c, inverse, &home));
}

kn_array *kn_lstsq(kn_scope *scope, kn_array *left, kn_array *right, const kn_lstsq_options *options) {
    BEGIN_CALL(scope, "lstsq");
    kn_lstsq_options o;
    call_options(c, options, &o, sizeof o);
    node *a = matrix_operand(c, left), *b = call_array(c, right);
    origin home;
    const bool is_vector = solvable_system(c, &a, &b, &home);
    node *tolerance = tolerances(c, a, o.rtol, &home);
    const svd_factors f = svd_of(c, a, SVD_REDUCED);
    node *counts = significant(c, f.values, tolerance);
    node *operands[] = {a, b, f.u, f.values, f.vh, counts};
    node *x = read_in_time(c, pseudo_solution(c, operands, HAS_RIGHT_SIDE | (o.rtol ? HAS_TOLERANCE : 0)));
    node *misses = matrices_transposed(c, binary(c, OP_subtract, b, multiplied(c, a, x)));
    node *residuals = reduced_last(c, squared_magnitudes(c, misses), OP_add, is_vector ? 2 : 1);
    if (x && is_vector) x = without_unit_axes(c, x, 1U << (x->shape.ndim - 1));
    kn_array *solution = NULL;
    hand_over(c, &home, 4, (node *[]){x, residuals, rank_of(c, counts), f.values},
              (kn_array * *const[]){&solution, o.residuals, o.rank, o.singular_values});
    call_end(c);
    return solution;
}
