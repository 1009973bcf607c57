/* The Cholesky and QR factorisations. */
#include "base/util.h"
#include "linalg/rules.h"

static void build_cholesky(call *c, const application *a, node **results) {
    const step_results done =
        solver_results(c, (step_request){.step = STEP_CHOLESKY, .matrix = column_major(c, a->operands[0])});
    node *work = done.matrix;
    /* Not every library takes a NaN for a failure. */
    node *is_positive = binary(c, OP_greater, unary(c, OP_real, diagonal_of(c, work, 0)), weak_int(c, 0));
    node *failed = binary(c, OP_logical_or, done.reports,
                          unary(c, OP_logical_not, reduced_last(c, is_positive, OP_multiply, 1)));
    if (!refuse_flagged(c, failed, "is not positive definite"))
        *results = triangle_of(c, matrices_transposed(c, work), OP_greater_equal);
}

static void sketch_cholesky(call *c, const application *a, node **results) {
    const node *x = a->operands[0];
    *results = triangle_of(c, solvers_blank(c, x, x->dtype, row_count(x), row_count(x)), OP_greater_equal);
}

node *lower_cholesky(call *c, node *x) {
    static const operation cholesky = {"cholesky", build_cholesky, sketch_cholesky, cholesky_forward,
                                       .batch = batch_as_stack};
    return performed(c, &cholesky, NULL, 0, 1, &x);
}

kn_array *kn_cholesky(kn_scope *scope, kn_array *x, const kn_triangle_options *options) {
    BEGIN_CALL(scope, "cholesky");
    kn_triangle_options o;
    call_options(c, options, &o, sizeof o);
    origin home;
    node *a = solvable(c, square_operand(c, x), &home);
    node *factor =
        o.upper ? matrices_transposed(c, lower_cholesky(c, matrices_transposed(c, a))) : lower_cholesky(c, a);
    return call_result(c, sent_home(c, factor, &home));
}

/* With the reflections as the columns of V and their factors on the diagonal of D, their product is
 * I - V (I + D U)^-1 D V^H, where U is the part of V^H V above the diagonal. That is more arithmetic than
 * applying them one by one, but cuSOLVER cannot do that for a whole stack at once. */
static node *q_by_products(call *c, node *packed, node *factors, int64_t columns) {
    const int64_t m = row_count(packed), k = min_i64(m, column_count(packed));
    node *below = corner(c, packed, m, k), *d = as_column(c, factors);
    node *v = choose(c, row_is(c, OP_greater, below), below, identities(c, packed, m, k));
    node *vh = adjoint(c, v);
    node *weights = substituted(c, binary(c, OP_multiply, d, multiplied(c, vh, v)),
                                binary(c, OP_multiply, d, corner(c, vh, k, columns)), true, true);
    return binary(c, OP_subtract, identities(c, packed, m, columns), multiplied(c, v, weights));
}

static node *q_of(call *c, node *packed, node *factors, int64_t columns) {
    const int64_t m = row_count(packed), n = column_count(packed);
    if (!packed->size) return identities(c, packed, m, columns);
    if (is_on_cuda(packed) && packed->size > m * n) return q_by_products(c, packed, factors, columns);
    const int last = packed->shape.ndim - 1;
    const shape whole = STACK_OF(packed, m, columns);
    node *work =
        column_major(c, columns <= n ? corner(c, packed, m, columns)
                                     : gathered(c, packed, positions_along(c, packed->device, &whole, last),
                                                last, BOUNDS_CLAMP));
    const step_request r = {.step = STEP_FORM_Q, .matrix = work, .other = factors, .width = min_i64(m, n)};
    return matrices_transposed(c, solver_results(c, r).matrix);
}

/* The results are R and, if it is wanted, Q. */
static void build_qr(call *c, const application *a, node **results) {
    node *x = a->operands[0];
    const step_results done =
        solver_results(c, (step_request){.step = STEP_REFLECTIONS, .matrix = column_major(c, x)});
    node *packed = matrices_transposed(c, done.matrix);
    if (!packed) return;
    const int64_t m = row_count(x), n = column_count(x), inner = option_of(a) ? m : min_i64(m, n);
    if (a->result_count > 1) results[1] = q_of(c, packed, done.other, inner);
    results[0] = triangle_of(c, corner(c, packed, inner, n), OP_less_equal);
}

node *qr_factors(call *c, node *x, bool complete, node **q) {
    static const operation qr = {"qr", build_qr, .forward = qr_forward, .batch = batch_as_stack};
    node *results[2];
    perform(c,
            &(application){&qr, 1, q ? 2 : 1, &x, &(int64_t){complete}, .attribute_bytes = sizeof(int64_t)},
            results);
    if (q) *q = results[1];
    return results[0];
}

kn_status kn_qr(kn_scope *scope, kn_array *x, kn_array **q, kn_array **r, const kn_qr_options *options) {
    BEGIN_CALL(scope, "qr");
    kn_qr_options o;
    call_options(c, options, &o, sizeof o);
    origin home;
    node *results[2] = {NULL};
    results[1] = qr_factors(c, solvable(c, matrix_operand(c, x), &home), o.complete, q ? &results[0] : NULL);
    hand_over(c, &home, 2, results, (kn_array * *const[]){q, r});
    return call_end(c);
}
