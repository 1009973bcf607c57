/* The rules of solutions, inverses and determinants. */
#include "linalg/rules.h"

static node *negated(call *c, node *x) { return unary(c, OP_negative, x); }
static node *as_factors(call *c, node *x) { return as_column(c, as_column(c, x)); }

/* The matrix has been found regular by now, so these solutions need not wait. */
static linear_system system_of(const application *a) {
    linear_system s = *(const linear_system *)a->attributes;
    s.is_checked = s.is_unnamed = false;
    return s;
}

static node *part_that_is_read(call *c, const linear_system *s, node *x) {
    if (!s->is_triangular) return x;
    if (s->has_unit_diagonal) return triangle_of(c, x, s->is_upper ? OP_less : OP_greater);
    return triangle_of(c, x, s->is_upper ? OP_less_equal : OP_greater_equal);
}

void solve_forward(call *c, const application *a, node *const *tangents, node **of_results) {
    const linear_system s = system_of(a);
    node *change = multiplied(c, part_that_is_read(c, &s, tangents[0]), a->results[0]);
    *of_results = solution(c, a->operands[0], plus(c, tangents[1], negated(c, change)), s);
}

void solve_backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                    node **of_operands) {
    const linear_system s = system_of(a);
    linear_system transposed = s;
    transposed.is_upper = s.is_triangular && !s.is_upper;
    of_operands[1] = solution(c, matrices_transposed(c, a->operands[0]), *cotangents, transposed);
    if (is_wanted[0])
        of_operands[0] = part_that_is_read(
            c, &s, multiplied(c, negated(c, of_operands[1]), matrices_transposed(c, a->results[0])));
}

void solve_batch(call *c, const application *a, node *const *batched, int64_t size, node **results) {
    node *matrices = with_batch_axis(c, a->operands[0], batched[0], 1);
    *results = broadcast_solution(c, matrices, with_batch_axis(c, a->operands[1], batched[1], size),
                                  *(const linear_system *)a->attributes);
}

/* For factors of shapes (n, m), (m, n) and (n, m), by way of the smaller square. */
static node *triple(call *c, node *x, node *y, node *z) {
    if (!x) return NULL;
    return row_count(x) <= column_count(x) ? multiplied(c, multiplied(c, x, y), z)
                                           : multiplied(c, x, multiplied(c, y, z));
}

void inverse_forward(call *c, const application *a, node *const *tangents, node **of_results) {
    *of_results = negated(c, triple(c, a->results[0], *tangents, a->results[0]));
}

void det_backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                  node **of_operands) {
    (void)is_wanted;
    *of_operands = scaled_by(c, as_factors(c, *cotangents), cofactors_of(c, a->operands[0]));
}

/* This takes the inverse, so at a singular matrix a determinant's second derivative is an error. */
void cofactors_forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *relative = solution(c, a->operands[0], *tangents, (linear_system){.is_checked = true});
    node *trace = reduced_last(c, diagonal_of(c, relative, 0), OP_add, 1);
    *of_results = binary(c, OP_subtract, scaled_by(c, as_factors(c, trace), a->results[0]),
                         multiplied(c, a->results[0], matrices_transposed(c, relative)));
}

/* With w the trace of A^-1 dA, the logarithm moves by its real part, and the sign turns by its imaginary one.
 */
void slogdet_backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                      node **of_operands) {
    (void)is_wanted;
    node *x = a->operands[0], *weight = cotangents[1];
    if (cotangents[0] && dtype_is_complex(x->dtype))
        weight = binary(c, OP_pair, or_zeros(c, weight, a->results[1]),
                        unary(c, OP_imag, scaled_by(c, cotangents[0], a->results[0])));
    if (weight)
        *of_operands = scaled_by(c, as_factors(c, weight), matrices_transposed(c, inverted(c, x, false)));
}

/* Golub and Pereyra's formula, which holds while the rank stays the same, with repeated singular values too.
 */
static node *tangent_of_pseudo_inverse(call *c, node *matrix, node *x, node *t) {
    node *xh = adjoint(c, x), *th = adjoint(c, t), *left = triple(c, x, xh, th),
         *right = triple(c, th, xh, x);
    return binary(
        c, OP_subtract, plus(c, left, right),
        plus(c, triple(c, x, t, x), plus(c, triple(c, left, matrix, x), triple(c, x, matrix, right))));
}

/* What that leaves out where singular values are dropped that are not 0: for each pair of a kept one k and a
 * dropped one d, d / (k^2 (k^2 - d^2)) times a mixture of the tangent's two elements in the singular bases.
 */
static node *tangent_of_truncation(call *c, node *const *operands, node *t) {
    node *u = operands[PSEUDO_U], *v = adjoint(c, operands[PSEUDO_VH]), *values = operands[PSEUDO_VALUES];
    node *g = multiplied(c, multiplied(c, adjoint(c, u), t), v), *counts = operands[PSEUDO_COUNTS];
    node *kept = binary(c, OP_maximum, as_row(c, values), as_column(c, values)),
         *ratio = binary(c, OP_divide, binary(c, OP_minimum, as_row(c, values), as_column(c, values)), kept);
    node *gap = binary(c, OP_subtract, weak_int(c, 1), unary(c, OP_square, ratio));
    node *is_mixed = binary(c, OP_not_equal, as_row(c, counts), as_column(c, counts));
    node *weight = binary(c, OP_divide, ratio, binary(c, OP_multiply, unary(c, OP_square, kept), gap));
    node *inner = scaled_by(c, plus(c, g, scaled_by(c, adjoint(c, g), ratio)), weight);
    return multiplied(c, multiplied(c, v, choose(c, is_mixed, inner, weak_int(c, 0))), adjoint(c, u));
}

void pseudo_solution_forward(call *c, const application *a, node *const *tangents, node **of_results) {
    node *const *operands = a->operands;
    const bool has_right_side = option_of(a) & HAS_RIGHT_SIDE;
    node *x = has_right_side ? pseudo_solution(c, operands, option_of(a) & ~HAS_RIGHT_SIDE) : a->results[0];
    node *t = tangents[PSEUDO_A],
         *of_inverse = t ? tangent_of_pseudo_inverse(c, operands[PSEUDO_A], x, t) : NULL;
    if (t && option_of(a) & HAS_TOLERANCE)
        of_inverse = plus(c, of_inverse, tangent_of_truncation(c, operands, t));
    *of_results = has_right_side ? plus(c, multiplied(c, of_inverse, operands[PSEUDO_B]),
                                        multiplied(c, x, tangents[PSEUDO_B]))
                                 : of_inverse;
}

void pseudo_solution_batch(call *c, const application *a, node *const *batched, int64_t size,
                           node **results) {
    (void)size;
    node *operands[PSEUDO_OPERANDS];
    for (int i = 0; i < PSEUDO_OPERANDS; i++) {
        const int own_axes = i == PSEUDO_VALUES || i == PSEUDO_COUNTS ? 1 : 2;
        operands[i] = batched[i] ? with_batch_rank(c, batched[i], a->results[0]->shape.ndim - 2 + own_axes)
                                 : a->operands[i];
    }
    *results = performed_again(c, a, operands);
}
