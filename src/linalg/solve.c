/* The LU factorisation and what follows from it, and triangular systems. */
#include "base/util.h"
#include "linalg/rules.h"

#include <math.h>

typedef struct lu_factors {
    node *work, *pivots, *reports;
} lu_factors;

static lu_factors lu_of(call *c, node *x) {
    const step_results done =
        solver_results(c, (step_request){.step = STEP_LU, .matrix = column_major(c, x)});
    return (lu_factors){done.matrix, done.values, done.reports};
}

static node *has_zero_on_diagonal(call *c, node *x) {
    return reduced_last(c, unary(c, OP_logical_not, diagonal_of(c, x, 0)), OP_add, 1);
}

/* cuSOLVER takes a column of NaNs for one of zeros, which would hide them. */
static node *hides_nan(call *c, node *x, const lu_factors *f) {
    node *is_unsound = reduced_last(c, unary(c, OP_logical_not, unary(c, OP_isfinite, x)), OP_add, 2);
    return read_in_time(c, binary(c, OP_logical_and, is_unsound, has_zero_on_diagonal(c, f->work)));
}

/* L and U in one matrix. */
static node *packed_factors(call *c, const lu_factors *f, node *is_spoiled) {
    return choose(c, as_column(c, as_column(c, is_spoiled)), weak_float(c, NAN),
                  matrices_transposed(c, f->work));
}

/* `other` is where each row has gone, and `right` where each has come from. */
static step_results row_places(call *c, const lu_factors *f) {
    return solver_results(c, (step_request){.step = STEP_ROW_PLACES, .matrix = f->work, .values = f->pivots});
}

static void build_lu(call *c, const application *a, node **results) {
    node *x = a->operands[0];
    const int64_t m = row_count(x), n = column_count(x), k = min_i64(m, n);
    const shape s = STACK_OF(x, m);
    const lu_factors f = lu_of(c, x);
    node *packed = packed_factors(c, &f, hides_nan(c, x, &f)), *left = corner(c, packed, m, k);
    results[LU_LOWER] = choose(c, row_is(c, OP_greater, left), left, identities(c, x, m, k));
    results[LU_UPPER] = triangle_of(c, corner(c, packed, k, n), OP_less_equal);
    results[LU_PLACES] = x->size ? row_places(c, &f).other : positions_along(c, x->device, &s, s.ndim - 1);
}

static node *permutation_of(call *c, const node *x, node *places, bool as_indices) {
    if (as_indices) return converted(c, places, KN_INT64);
    node *columns = positions_along(c, x->device, &(shape){1, {row_count(x)}}, 0);
    return converted(c, binary(c, OP_equal, as_column(c, places), columns), x->dtype);
}

kn_status kn_lu(kn_scope *scope, kn_array *x, kn_array **p, kn_array **l, kn_array **u,
                const kn_lu_options *options) {
    static const operation lu = {"lu", build_lu, .forward = lu_forward, .batch = batch_as_stack};
    BEGIN_CALL(scope, "lu");
    kn_lu_options o;
    call_options(c, options, &o, sizeof o);
    origin home;
    node *a = solvable(c, matrix_operand(c, x), &home), *results[LU_RESULTS];
    if (perform(c, &(application){&lu, 1, LU_RESULTS, .operands = &a}, results) && p)
        results[LU_PLACES] = permutation_of(c, a, results[LU_PLACES], o.p_indices);
    hand_over(c, &home, LU_RESULTS, results, (kn_array * *const[]){l, u, p});
    return call_end(c);
}

/* Their product is the determinant: U's diagonal, negated wherever rows were swapped. */
static node *signed_pivots(call *c, const lu_factors *f, node *is_spoiled) {
    if (!f->work) return NULL;
    node *rows = positions_along(c, f->work->device, &(shape){1, {row_count(f->work)}}, 0),
         *d = diagonal_of(c, packed_factors(c, f, is_spoiled), 0);
    return choose(c, binary(c, OP_equal, f->pivots, binary(c, OP_add, rows, weak_int(c, 1))), d,
                  unary(c, OP_negative, d));
}

static node *plus_zero(call *c, node *x) { return binary(c, OP_add, x, weak_int(c, 0)); }

static node *sign_of_product(call *c, node *factors) {
    return plus_zero(c, unary(c, OP_sign, reduced_last(c, unary(c, OP_sign, factors), OP_multiply, 1)));
}

static node *log_of_product(call *c, node *factors) {
    return reduced_last(c, unary(c, OP_log, unary(c, OP_abs, factors)), OP_add, 1);
}

static void build_slogdet(call *c, const application *a, node **results) {
    const lu_factors f = lu_of(c, a->operands[0]);
    node *is_spoiled = hides_nan(c, a->operands[0], &f);
    /* From the diagonal itself: signed pivots that both results shared would be stored. */
    results[1] = choose(c, is_spoiled, weak_float(c, NAN), log_of_product(c, diagonal_of(c, f.work, 0)));
    results[0] = sign_of_product(c, signed_pivots(c, &f, is_spoiled));
}

kn_status kn_slogdet(kn_scope *scope, kn_array *x, kn_array **sign, kn_array **logarithm) {
    static const operation slogdet = {"slogdet", build_slogdet, .backward = slogdet_backward,
                                      .batch = batch_as_stack};
    BEGIN_CALL(scope, "slogdet");
    origin home;
    node *a = solvable(c, square_operand(c, x), &home), *results[2];
    perform(c, &(application){&slogdet, 1, 2, .operands = &a}, results);
    hand_over(c, &home, 2, results, (kn_array * *const[]){sign, logarithm});
    return call_end(c);
}

static node *product_of_pivots(call *c, node *x, const lu_factors *f) {
    node *factors = signed_pivots(c, f, hides_nan(c, x, f));
    return plus_zero(c, factors ? float_product(c, factors, 1U << (factors->shape.ndim - 1), false) : NULL);
}

static void build_det(call *c, const application *a, node **results) {
    const lu_factors f = lu_of(c, a->operands[0]);
    *results = product_of_pivots(c, a->operands[0], &f);
}

static node *determinant(call *c, node *x) {
    static const operation det = {"det", build_det, .backward = det_backward, .batch = batch_as_stack};
    return performed(c, &det, NULL, 0, 1, &x);
}

kn_array *kn_det(kn_scope *scope, kn_array *x) {
    BEGIN_CALL(scope, "det");
    origin home;
    return call_result(c, sent_home(c, determinant(c, solvable(c, square_operand(c, x), &home)), &home));
}

/* Here and below, a and b have the same stack. */
static node *eliminated(call *c, const node *a, const lu_factors *f, node *b) {
    enum { LARGEST_FOR_GETRS = 256 }; /* cuSOLVER swaps rows one by one, which a gather beats */
    if (!f->work || !b) return NULL;
    step_request r = {.step = STEP_LU_SOLVE, .matrix = f->work, .width = column_count(b)};
    if (is_on_cuda(a) && a->size && row_count(a) > LARGEST_FOR_GETRS) {
        node *sources = as_column(c, row_places(c, f).right);
        r.other = column_major(c, gathered(c, b, sources, b->shape.ndim - 2, BOUNDS_CLAMP));
        r.step = STEP_TRIANGULAR, r.has_unit_diagonal = true;
        r.other = solver_results(c, r).other;
        r.is_upper = true, r.has_unit_diagonal = false;
    } else {
        r.other = column_major(c, b), r.values = f->pivots;
    }
    return matrices_transposed(c, solver_results(c, r).other);
}

static node *substitution_step(call *c, node *triangle, node *b, bool is_upper, bool has_unit_diagonal) {
    if (!b) return NULL;
    const step_request r = {.step = STEP_TRIANGULAR,
                            .matrix = triangle,
                            .other = column_major(c, b),
                            .width = column_count(b),
                            .is_upper = !is_upper, /* of the transposes that the solver sees */
                            .is_transposed = true,
                            .has_unit_diagonal = has_unit_diagonal};
    return matrices_transposed(c, solver_results(c, r).other);
}

/* SciPy reads the upper triangle by default. A caller who counts on that would have just the diagonal solved.
 */
static bool refuse_upper_triangles(call *c, node *a) {
    node *is_set = converted(c, a, KN_BOOL);
    node *has_lower = reduced_last(c, binary(c, OP_logical_and, is_set, row_is(c, OP_greater, a)), OP_add, 2);
    node *has_upper = reduced_last(c, binary(c, OP_logical_and, is_set, row_is(c, OP_less, a)), OP_add, 2);
    return refuse_flagged(c, binary(c, OP_greater, has_upper, has_lower),
                          "is upper triangular, but the lower triangle is read unless `upper` is given");
}

/* The solution is queued before the wait for a zero pivot, so that the device is not left idle. */
static node *solved(call *c, node *a, node *b, const linear_system *s) {
    static const char complaint[] = "is singular";
    if (!s->is_triangular) {
        const lu_factors f = lu_of(c, a);
        BEGIN_NESTED_CALL(step, c); /* so that one substitution may overwrite the other's result */
        node *x = call_replace(c, NULL, step, eliminated(step, a, &f, b));
        return s->is_checked && evaluated(c, x) && refuse_flagged(c, f.reports, complaint) ? NULL : x;
    }
    if (s->is_unnamed && refuse_upper_triangles(c, a)) return NULL;
    if (s->has_unit_diagonal || !s->is_checked)
        return substitution_step(c, a, b, s->is_upper, s->has_unit_diagonal);
    a = stored_densely(c, a); /* a lazy diagonal could round differently from the one that is solved */
    const early_flags singular = flags_started(c, has_zero_on_diagonal(c, a));
    node *x = evaluated(c, substitution_step(c, a, b, s->is_upper, false));
    return refuse_early_flagged(c, singular, complaint) ? NULL : x;
}

static void build_solution(call *c, const application *a, node **results) {
    *results = solved(c, a->operands[0], a->operands[1], a->attributes);
}

/* That of an operation whose result is solved for, and is like its last operand. */
static void sketch_solution(call *c, const application *a, node **results) {
    const node *x = a->operands[a->operand_count - 1];
    *results = solvers_blank(c, x, x->dtype, row_count(x), column_count(x));
}

node *solution(call *c, node *a, node *b, linear_system s) {
    static const operation solve = {"solve",       build_solution, sketch_solution,
                                    solve_forward, solve_backward, .batch = solve_batch};
    return performed(c, &solve, &s, sizeof s, 2, (node *const[]){a, b});
}

node *substituted(call *c, node *triangle, node *b, bool is_upper, bool has_unit_diagonal) {
    return solution(c, triangle, b, (linear_system){true, is_upper, .has_unit_diagonal = has_unit_diagonal});
}

static void build_inverse(call *c, const application *a, node **results) {
    node *x = a->operands[0];
    *results = solved(c, x, identities(c, x, row_count(x), row_count(x)),
                      &(linear_system){.is_checked = option_of(a)});
}

node *inverted(call *c, node *x, bool is_checked) {
    static const operation inv = {"inv", build_inverse, sketch_solution, inverse_forward,
                                  .batch = batch_as_stack};
    return performed(c, &inv, &(int64_t){is_checked}, sizeof(int64_t), 1, &x);
}

/* The determinant times the inverse is accurate however nearly singular the matrix is, but for a pivot of 0.
 * Then the adjugate is taken of each factor of the SVD. */
static void build_cofactors(call *c, const application *a, node **results) {
    node *x = a->operands[0], *scale = NULL, *rest = NULL;
    const lu_factors f = lu_of(c, x);
    if (first_flagged(c, f.reports) < 0) {
        scale = product_of_pivots(c, x, &f),
        rest = eliminated(c, x, &f, identities(c, x, row_count(x), row_count(x)));
    } else {
        const svd_factors g = svd_of(c, x, SVD_REDUCED);
        scale = determinant(c, multiplied(c, g.u, g.vh));
        rest = adjoint(
            c, multiplied(c, binary(c, OP_multiply, g.u, as_row(c, products_of_others(c, g.values))), g.vh));
    }
    *results = binary(c, OP_multiply, as_column(c, as_column(c, scale)), matrices_transposed(c, rest));
}

node *cofactors_of(call *c, node *x) {
    static const operation cofactors = {"det", build_cofactors, sketch_solution, cofactors_forward,
                                        .batch = batch_as_stack};
    return performed(c, &cofactors, NULL, 0, 1, &x);
}

/* Right sides that share a matrix become columns of one, so that each matrix is factorised once. */
node *broadcast_solution(call *c, node *a, node *b, linear_system how) {
    if (c->status != KN_OK) return NULL;
    const shape own = stack_shape(a, 0, NULL), other = stack_shape(b, 0, NULL);
    shape s;
    shape_broadcast(&own, &other, &s);
    const int stack_axes = s.ndim, added = stack_axes - own.ndim;
    s.extents[s.ndim++] = row_count(b);
    s.extents[s.ndim++] = column_count(b);
    if (!call_check(c, shape_check(&s))) return NULL;
    if (!shape_size(&s)) return filled(c, a->device, a->dtype, &s, weak_int(c, 0));

    int order[KN_MAX_DIMS] = {0}, back[KN_MAX_DIMS] = {0}, count = 0;
    for (int d = added; d < stack_axes; d++)
        if (own.extents[d - added] > 1) order[count++] = d;
    order[count++] = stack_axes;
    for (int d = 0; d < stack_axes; d++)
        if (d < added || own.extents[d - added] == 1) order[count++] = d;
    order[count] = stack_axes + 1;
    for (int d = 0; d < s.ndim; d++) back[order[d]] = d;

    node *sorted = permuted(c, broadcast(c, b, &s), order);
    if (!sorted) return NULL;
    const shape merged = STACK_OF(a, row_count(a), sorted->size / (a->size / row_count(a)));
    return permuted(c, reshaped(c, solution(c, a, reshaped(c, sorted, &merged), how), &sorted->shape), back);
}

static kn_array *solve(call *c, kn_array *left, kn_array *right, linear_system how) {
    node *a = square_operand(c, left), *b = call_array(c, right);
    origin home;
    const bool is_vector = solvable_system(c, &a, &b, &home);
    node *x = broadcast_solution(c, a, b, how);
    if (x && is_vector) x = without_unit_axes(c, x, 1U << (x->shape.ndim - 1));
    return call_result(c, sent_home(c, x, &home));
}

kn_array *kn_solve(kn_scope *scope, kn_array *a, kn_array *b) {
    BEGIN_CALL(scope, "solve");
    return solve(c, a, b, (linear_system){.is_checked = true});
}

kn_array *kn_solve_triangular(kn_scope *scope, kn_array *a, kn_array *b, const kn_triangle_options *options) {
    BEGIN_CALL(scope, "solve_triangular");
    kn_triangle_options o = {0};
    call_options(c, options, &o, sizeof o);
    return solve(c, a, b,
                 (linear_system){true, o.upper, o.unit_diagonal, .is_checked = true, .is_unnamed = !options});
}

kn_array *kn_inv(kn_scope *scope, kn_array *x) {
    BEGIN_CALL(scope, "inv");
    origin home;
    return call_result(c, sent_home(c, inverted(c, solvable(c, square_operand(c, x), &home), true), &home));
}
