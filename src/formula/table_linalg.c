/* A formula's dense linear algebra. */
#include "formula/function.h"

#include "base/util.h"

#include <math.h>

enum { INV, DET, SVDVALS, EIGVALS };
enum { SLOGDET, EIG };
enum { CHOLESKY, EIGVALSH };
enum { PINV, RANK };
enum { SOLVE, OUTER };

static value run_plain(formula *f, const value *a) {
    static kn_array *(*const functions[])(kn_scope *, kn_array *) = {
        [INV] = kn_inv, [DET] = kn_det, [SVDVALS] = kn_svdvals, [EIGVALS] = kn_eigvals};
    return formula_result(f, functions[f->called->variant](f->scope, as_array(f, a[0])));
}

static value run_pair(formula *f, const value *a) {
    kn_array *results[2] = {NULL};
    (f->called->variant == EIG ? kn_eig : kn_slogdet)(f->scope, as_array(f, a[0]), &results[0], &results[1]);
    return value_of_arrays(f, 2, results);
}

static value run_on_triangle(formula *f, const value *a) {
    return formula_result(f, (f->called->variant == CHOLESKY ? kn_cholesky : kn_eigvalsh)(
                                 f->scope, as_array(f, a[0]), KN_TRIANGLE(.upper = as_flag(f, a[1]))));
}

static value run_eigh(formula *f, const value *a) {
    kn_array *results[2] = {NULL};
    kn_eigh(f->scope, as_array(f, a[0]), &results[0], &results[1], KN_TRIANGLE(.upper = as_flag(f, a[1])));
    return value_of_arrays(f, 2, results);
}

static value run_qr(formula *f, const value *a) {
    kn_array *results[2] = {NULL};
    const bool complete = as_choice(f, a[1], "'reduced' or 'complete'") == 1;
    kn_qr(f->scope, as_array(f, a[0]), &results[0], &results[1], KN_QR(.complete = complete));
    return value_of_arrays(f, 2, results);
}

static value run_lu(formula *f, const value *a) {
    kn_array *results[3] = {NULL};
    kn_lu(f->scope, as_array(f, a[0]), &results[0], &results[1], &results[2],
          KN_LU(.p_indices = as_flag(f, a[1])));
    return value_of_arrays(f, 3, results);
}

static value run_svd(formula *f, const value *a) {
    kn_array *results[3] = {NULL};
    kn_svd(f->scope, as_array(f, a[0]), &results[0], &results[1], &results[2],
           KN_SVD(.reduced = !as_flag(f, a[1])));
    return value_of_arrays(f, 3, results);
}

static value run_binary(formula *f, const value *a) {
    kn_array *left = as_array(f, a[0]), *right = as_array(f, a[1]);
    return formula_result(f, (f->called->variant == SOLVE ? kn_solve : kn_outer)(f->scope, left, right));
}

static value run_solve_triangular(formula *f, const value *a) {
    kn_array *left = as_array(f, a[0]), *right = as_array(f, a[1]);
    const bool is_named = a[2].kind != VALUE_NONE, upper = is_named && as_flag(f, a[2]),
               unit = as_flag(f, a[3]);
    const kn_triangle_options *options = KN_TRIANGLE(.upper = upper, .unit_diagonal = unit);
    return formula_result(f, kn_solve_triangular(f->scope, left, right, is_named || unit ? options : NULL));
}

static value run_lstsq(formula *f, const value *a) {
    kn_array *left = as_array(f, a[0]), *right = as_array(f, a[1]), *results[4] = {NULL};
    results[0] = kn_lstsq(f->scope, left, right,
                          KN_LSTSQ(.rtol = as_optional_operand(f, a[2]), .residuals = &results[1],
                                   .rank = &results[2], .singular_values = &results[3]));
    return value_of_arrays(f, 4, results);
}

static value run_with_tolerance(formula *f, const value *a) {
    kn_array *x = as_array(f, a[0]), *rtol = as_optional_operand(f, a[1]);
    return formula_result(f, (f->called->variant == PINV ? kn_pinv : kn_matrix_rank)(f->scope, x, rtol));
}

static value run_matrix_power(formula *f, const value *a) {
    return formula_result(f, kn_matrix_power(f->scope, as_array(f, a[0]), as_integer(f, a[1])));
}

static value run_trace(formula *f, const value *a) {
    return formula_result(f, kn_trace(f->scope, as_array(f, a[0]), as_integer(f, a[1]), as_dtype(f, a[2])));
}

static value run_cross(formula *f, const value *a) {
    kn_array *left = as_array(f, a[0]), *right = as_array(f, a[1]);
    return formula_result(f, kn_cross(f->scope, left, right, as_integer(f, a[2])));
}

static value run_vector_norm(formula *f, const value *a) {
    const integers axes = as_axes(f, a[1]);
    const kn_reduce_options *options =
        KN_REDUCE(.axis_count = axes.count, .axes = axes.items, .keepdims = as_flag(f, a[2]));
    return formula_result(f, kn_vector_norm(f->scope, as_array(f, a[0]), as_real(f, a[3]), options));
}

static kn_norm as_norm(formula *f, value v) {
    static const double orders[] = {1, 2, INFINITY, -1, -2, -INFINITY};
    if (v.kind == VALUE_STRING) return (kn_norm)as_choice(f, v, "'fro' or 'nuc'");
    const double order = as_real(f, v);
    for (int i = 0; i < LENGTH(orders); i++)
        if (order == orders[i]) return (kn_norm)(KN_NORM_1 + i);
    value_refused(f, v, "'fro', 'nuc', 1, 2, inf, -1, -2 or -inf");
    return KN_NORM_FROBENIUS;
}

static value run_matrix_norm(formula *f, const value *a) {
    kn_array *norms = kn_matrix_norm(f->scope, as_array(f, a[0]), as_norm(f, a[2]));
    return formula_result(f, as_flag(f, a[1]) ? kn_expand_dims(f->scope, norms, KN_INTS(-2, -1)) : norms);
}

const function linalg_functions[] = {
    {"cholesky", "x, *, upper=False", run_on_triangle, CHOLESKY},
    {"lu", "x, *, p_indices=False", run_lu, 0},
    {"qr", "x, mode='reduced'", run_qr, 0},
    {"svd", "x, full_matrices=True", run_svd, 0},
    {"svdvals", "x", run_plain, SVDVALS},
    {"eigh", "x, *, upper=False", run_eigh, 0},
    {"eigvalsh", "x, *, upper=False", run_on_triangle, EIGVALSH},
    {"eig", "x", run_pair, EIG},
    {"eigvals", "x", run_plain, EIGVALS},
    {"solve", "x1, x2", run_binary, SOLVE},
    {"solve_triangular", "x1, x2, *, upper=None, unit_diagonal=False", run_solve_triangular, 0},
    {"lstsq", "x1, x2, rtol=None", run_lstsq, 0},
    {"inv", "x", run_plain, INV},
    {"pinv", "x, rtol=None", run_with_tolerance, PINV},
    {"matrix_rank", "x, *, rtol=None", run_with_tolerance, RANK},
    {"det", "x", run_plain, DET},
    {"slogdet", "x", run_pair, SLOGDET},
    {"matrix_power", "x, n", run_matrix_power, 0},
    {"matrix_norm", "x, *, keepdims=False, ord='fro'", run_matrix_norm, 0},
    {"vector_norm", "x, *, axis=None, keepdims=False, ord=2", run_vector_norm, 0},
    {"trace", "x, offset=0, *, dtype=None", run_trace, 0},
    {"outer", "x1, x2", run_binary, OUTER},
    {"cross", "x1, x2, *, axis=-1", run_cross, 0},
    {0},
};
