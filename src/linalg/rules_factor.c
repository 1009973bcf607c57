/* The rules of the factorisations. Reverse mode is their transpose. An operation that was asked for values
 * alone has its rule find the vectors, so the values are the same whether or not they are differentiated. */
#include "linalg/rules.h"

#include "base/util.h"

static node *minus(call *c, node *a, node *b) { return binary(c, OP_subtract, a, b); }
static node *halved(call *c, node *x) { return binary(c, OP_multiply, x, weak_float(c, 0.5)); }
static node *over(call *c, node *t, node *divisor) {
    return scaled_by(c, t, unary(c, OP_reciprocal, divisor));
}

/* x U^-1 */
static node *over_upper(call *c, node *x, node *upper) {
    return matrices_transposed(
        c, substituted(c, matrices_transposed(c, upper), matrices_transposed(c, x), false, false));
}

/* The part below the diagonal, and half of the diagonal. */
static node *lower_half(call *c, node *x) {
    return choose(c, row_is(c, OP_equal, x), halved(c, x), triangle_of(c, x, OP_greater));
}

void cholesky_forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *l = a->results[0], *left = substituted(c, l, mirrored(c, *tangents, false), false, false);
    *of_results = multiplied(c, l, lower_half(c, substituted(c, l, adjoint(c, left), false, false)));
}

void lu_forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *l = a->results[LU_LOWER], *u = a->results[LU_UPPER], *sources = NULL;
    const int64_t m = row_count(l), k = column_count(l), n = column_count(u);
    sort_last_axis(c, a->results[LU_PLACES], false, NULL, &sources);
    node *t = gathered(c, *tangents, as_column(c, sources), l->shape.ndim - 2, BOUNDS_CLAMP);
    node *left = over_upper(c, corner(c, t, m, k), corner(c, u, k, k)),
         *top = substituted(c, corner(c, l, k, k), corner(c, t, k, n), false, true);
    node *f = over_upper(c, corner(c, top, k, k), corner(c, u, k, k));
    of_results[LU_LOWER] =
        triangle_of(c, minus(c, left, multiplied(c, l, triangle_of(c, f, OP_less_equal))), OP_greater);
    of_results[LU_UPPER] =
        triangle_of(c, minus(c, top, multiplied(c, triangle_of(c, f, OP_greater), u)), OP_less_equal);
}

static void refuse_complete(call *c, const char *name, const char *remedy) {
    call_record_failure(c, KN_ERROR_VALUE,
                        "%s has no derivative where it completes a basis, which is not unique; %s", name,
                        remedy);
}

/* Q^H dQ is skew, and R's diagonal is real. */
void qr_forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *x = a->operands[0], *r = a->results[0], *q = a->result_count > 1 ? a->results[1] : NULL;
    const int64_t m = row_count(x), k = min_i64(m, column_count(x));
    if (row_count(r) > k) refuse_complete(c, "qr", "ask for the reduced factors");
    if (!q) qr_factors(c, x, false, &q);
    node *b = over_upper(c, corner(c, *tangents, m, k), corner(c, r, k, k)), *qh = adjoint(c, q);
    node *within = multiplied(c, qh, b), *lower = lower_half(c, within),
         *turn = minus(c, lower, adjoint(c, lower));
    of_results[0] =
        triangle_of(c, minus(c, multiplied(c, qh, *tangents), multiplied(c, turn, r)), OP_less_equal);
    if (a->result_count > 1) of_results[1] = plus(c, b, multiplied(c, q, minus(c, turn, within)));
}

/* The diagonal of x^H y. */
static node *column_dots(call *c, node *x, node *y) {
    return reduced_last(c, binary(c, OP_multiply, adjoint(c, x), matrices_transposed(c, y)), OP_add, 1);
}

/* x[i, j] / (values[j] - values[i]), with 0 on the diagonal. Equal values make it infinite, unless x is 0. */
static node *over_gaps(call *c, node *x, node *values) {
    node *gaps = minus(c, as_row(c, values), as_column(c, values));
    return scaled_by(c, x, choose(c, row_is(c, OP_equal, x), weak_int(c, 0), unary(c, OP_reciprocal, gaps)));
}

void eigh_forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *v = a->result_count > 1 ? a->results[1] : NULL;
    if (!v) hermitian_spectrum(c, a->operands[0], &v);
    node *moved_basis = multiplied(c, *tangents, v);
    of_results[0] = unary(c, OP_real, column_dots(c, v, moved_basis));
    if (a->result_count > 1)
        of_results[1] =
            multiplied(c, v, over_gaps(c, multiplied(c, adjoint(c, v), moved_basis), a->results[0]));
}

/* The values must be in the order of the vectors, which they need not be when they are found alone. So a
 * traced eig always finds both. */
void eig_forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *v = a->results[1], *within = solution(c, v, multiplied(c, *tangents, v), (linear_system){0});
    node *change = multiplied(c, v, over_gaps(c, within, a->results[0]));
    of_results[0] = diagonal_of(c, within, 0);
    of_results[1] = minus(c, change, binary(c, OP_multiply, v, as_row(c, column_dots(c, v, change))));
}

/* A basis turns within its own span, and if that is not the whole space, out of it too. */
static node *tangent_of_basis(call *c, node *basis, node *turn, node *image, node *within, node *values) {
    node *inside = multiplied(c, basis, turn);
    if (!inside || row_count(basis) == column_count(basis)) return inside;
    return plus(c, inside, over(c, minus(c, image, multiplied(c, basis, within)), as_row(c, values)));
}

void svd_forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *x = a->operands[0], *t = *tangents;
    const svd_factors f = a->result_count > 1 ? (svd_factors){a->results[1], a->results[0], a->results[2]}
                                              : svd_of(c, x, SVD_REDUCED);
    if (option_of(a) == SVD_FULL && row_count(x) != column_count(x))
        refuse_complete(c, "svd", "ask for the reduced factors, or for the values alone");
    node *v = adjoint(c, f.vh), *image = multiplied(c, t, v);
    of_results[0] = unary(c, OP_real, column_dots(c, f.u, image));
    if (a->result_count == 1) return;
    node *within = multiplied(c, adjoint(c, f.u), image), *mirror = adjoint(c, within);
    node *together = over_gaps(c, halved(c, plus(c, within, mirror)), f.values);
    node *skew = halved(c, minus(c, within, mirror));
    if (!dtype_is_complex(x->dtype)) skew = triangle_of(c, skew, OP_not_equal);
    node *apart = over(c, skew, plus(c, as_row(c, f.values), as_column(c, f.values)));
    of_results[1] = tangent_of_basis(c, f.u, plus(c, together, apart), image, within, f.values);
    of_results[2] = adjoint(c, tangent_of_basis(c, v, minus(c, together, apart),
                                                multiplied(c, adjoint(c, t), f.u), mirror, f.values));
}
