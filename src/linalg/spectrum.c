/* Eigenvalues and singular values. */
#include "base/util.h"
#include "linalg/rules.h"

static const char *const unconverged = "makes an iteration that does not converge";

/* Each part by itself, since complex arithmetic would make NaNs of an overflow. */
static node *by_parts(call *c, op o, node *x, node *real) {
    if (!x || !dtype_is_complex(x->dtype)) return binary(c, o, x, real);
    return binary(c, OP_pair, binary(c, o, unary(c, OP_real, x), real),
                  binary(c, o, unary(c, OP_imag, x), real));
}

/* The libraries may loop or print on a NaN, and cuSOLVER's squares may leave the type's range. So this
 * refuses the one, and divides a matrix of extreme elements by a scale, which its values must be multiplied
 * by. */
static node *tamed(call *c, node *x, node **scales) {
    *scales = weak_int(c, 1);
    if (!x || !x->size) return x;
    node *sizes = unary(c, OP_abs, unary(c, OP_real, x));
    if (dtype_is_complex(x->dtype))
        sizes = binary(c, OP_maximum, sizes, unary(c, OP_abs, unary(c, OP_imag, x)));
    node *peaks = evaluated(c, reduced_last(c, sizes, OP_maximum, 2));
    node *is_moderate = binary(c, OP_logical_and, binary(c, OP_less, peaks, weak_float(c, 0x1p20)),
                               binary(c, OP_greater, peaks, weak_float(c, 0x1p-20)));
    node *is_extreme = binary(c, OP_logical_and, peaks, unary(c, OP_logical_not, is_moderate));
    if (first_flagged(c, is_extreme) < 0) return c->status == KN_OK ? x : NULL;
    if (refuse_flagged(c, unary(c, OP_logical_not, unary(c, OP_isfinite, peaks)),
                       "holds a NaN or an infinity"))
        return NULL;
    *scales = as_column(c, choose(c, is_extreme, peaks, weak_int(c, 1)));
    return by_parts(c, OP_divide, x, as_column(c, *scales));
}

static node *rescaled(call *c, node *values, node *scales) {
    return scales && scales->device ? by_parts(c, OP_multiply, values, scales) : values;
}

/* Its reports are read at once. Results that stayed pending would keep each other's memory in use. */
static step_results iterated(call *c, step_request r) {
    const step_results done = solver_results(c, r);
    return (step_results){evaluated(c, done.matrix), evaluated(c, done.other), evaluated(c, done.right),
                          evaluated(c, done.values), evaluated(c, done.reports)};
}

static svd_factors svd_by(call *c, solver_step method, node *x, svd_extent extent) {
    const int64_t m = row_count(x), n = column_count(x), columns = extent == SVD_FULL ? m : n;
    if (!x->size) {
        const shape s = STACK_OF(x, n);
        return (svd_factors){identities(c, x, m, columns),
                             filled(c, x->device, dtype_part(x->dtype), &s, weak_int(c, 0)),
                             identities(c, x, n, n)};
    }
    const step_request r = {.step = method,
                            .matrix = column_major(c, x),
                            .width = method == STEP_JACOBI_SVD && m <= BATCHED_SVD_ROWS ? m : columns,
                            .wants_vectors = extent != SVD_VALUES};
    const step_results done = iterated(c, r);
    node *right = matrices_transposed(c, done.right);
    if (method == STEP_SVD) refuse_flagged(c, done.reports, unconverged);
    else if (first_flagged(c, done.reports) >= 0) return svd_by(c, STEP_SVD, x, extent);
    return (svd_factors){corner(c, matrices_transposed(c, done.other), m, columns), done.values,
                         method == STEP_SVD ? right : adjoint(c, right)};
}

/* The polar method is faster than Jacobi's on a large matrix, and far more exact, but in single precision it
 * takes most matrices for singular. */
static svd_factors tall_svd(call *c, node *x, svd_extent extent) {
    enum { WIDEST_FOR_JACOBI = 128 };
    if (!x) return (svd_factors){0};
    const int64_t m = row_count(x), n = column_count(x);
    if (!is_on_cuda(x)) return svd_by(c, STEP_SVD, x, extent);
    if (m <= BATCHED_SVD_ROWS) return svd_by(c, STEP_JACOBI_SVD, x, extent);
    if (n <= BATCHED_SVD_ROWS && extent != SVD_FULL && x->size > m * n) {
        node *q = NULL; /* R has the same values, and is small enough to be batched */
        svd_factors f = tall_svd(c, qr_factors(c, x, false, extent == SVD_VALUES ? NULL : &q), extent);
        f.u = q ? multiplied(c, q, f.u) : NULL;
        return f;
    }
    if (n <= WIDEST_FOR_JACOBI || dtype_part(x->dtype) == KN_FLOAT32)
        return svd_by(c, STEP_JACOBI_SVD, x, extent);
    return svd_by(c, extent == SVD_VALUES ? STEP_SVD : STEP_POLAR_SVD, x, extent);
}

/* The results are the values and, if they are wanted, U and V^H. */
static void build_svd(call *c, const application *a, node **results) {
    node *scales = NULL, *x = tamed(c, a->operands[0], &scales);
    const bool is_wide = x && row_count(x) < column_count(x);
    svd_factors f = tall_svd(c, is_wide ? matrices_transposed(c, x) : x, (svd_extent)option_of(a));
    if (is_wide) f = (svd_factors){matrices_transposed(c, f.vh), f.values, matrices_transposed(c, f.u)};
    results[0] = rescaled(c, f.values, scales);
    if (a->result_count > 1) results[1] = f.u, results[2] = f.vh;
}

static void sketch_svd(call *c, const application *a, node **results) {
    const node *x = a->operands[0];
    const int64_t longer = max_i64(row_count(x), column_count(x)), k = min_i64(row_count(x), column_count(x));
    results[0] = blank_vectors(c, x, dtype_part(x->dtype), k);
    if (a->result_count == 1) return;
    node *u = solvers_blank(c, x, x->dtype, longer, option_of(a) == SVD_FULL ? longer : k),
         *vh = solvers_blank(c, x, x->dtype, k, k);
    const bool is_wide = row_count(x) < column_count(x);
    results[1] = is_wide ? matrices_transposed(c, vh) : u,
    results[2] = is_wide ? matrices_transposed(c, u) : vh;
}

svd_factors svd_of(call *c, node *x, svd_extent extent) {
    static const operation svd = {"svd", build_svd, sketch_svd, svd_forward, .batch = batch_as_stack};
    node *results[3] = {0};
    perform(c,
            &(application){&svd, 1, extent == SVD_VALUES ? 1 : 3, &x, &(int64_t){extent},
                           .attribute_bytes = sizeof(int64_t)},
            results);
    return (svd_factors){results[1], results[0], results[2]};
}

static kn_status svd(call *c, kn_array *x, kn_array **u, kn_array **values, kn_array **vh, bool is_reduced) {
    origin home;
    const svd_factors f = svd_of(c, solvable(c, matrix_operand(c, x), &home),
                                 !u && !vh    ? SVD_VALUES
                                 : is_reduced ? SVD_REDUCED
                                              : SVD_FULL);
    hand_over(c, &home, 3, (node *[]){f.u, f.values, f.vh}, (kn_array * *const[]){u, values, vh});
    return call_end(c);
}

kn_status kn_svd(kn_scope *scope, kn_array *x, kn_array **u, kn_array **values, kn_array **vh,
                 const kn_svd_options *options) {
    BEGIN_CALL(scope, "svd");
    kn_svd_options o;
    call_options(c, options, &o, sizeof o);
    return svd(c, x, u, values, vh, o.reduced);
}

kn_array *kn_svdvals(kn_scope *scope, kn_array *x) {
    BEGIN_CALL(scope, "svdvals");
    kn_array *values = NULL;
    svd(c, x, NULL, &values, NULL, true);
    return values;
}

node *mirrored(call *c, node *x, bool is_upper) {
    node *whole = choose(c, row_is(c, is_upper ? OP_less : OP_greater, x), x, adjoint(c, x));
    if (!whole || !dtype_is_complex(x->dtype)) return whole;
    return choose(c, row_is(c, OP_equal, x), unary(c, OP_real, x), whole);
}

/* Here and for eig, the results are the values and, if they are wanted, the vectors. */
static void build_eigh(call *c, const application *a, node **results) {
    node *scales = NULL, *x = tamed(c, a->operands[0], &scales);
    const step_results done = iterated(c, (step_request){.step = STEP_EIGH,
                                                         .matrix = column_major(c, x),
                                                         .wants_vectors = a->result_count > 1});
    refuse_flagged(c, done.reports, unconverged);
    results[0] = rescaled(c, done.values, scales);
    if (a->result_count > 1) results[1] = matrices_transposed(c, done.matrix);
}

static void sketch_eigh(call *c, const application *a, node **results) {
    const node *x = a->operands[0];
    results[0] = blank_vectors(c, x, dtype_part(x->dtype), row_count(x));
    if (a->result_count > 1) results[1] = solvers_blank(c, x, x->dtype, row_count(x), row_count(x));
}

node *hermitian_spectrum(call *c, node *x, node **vectors) {
    static const operation eigh = {"eigh", build_eigh, sketch_eigh, eigh_forward, .batch = batch_as_stack};
    node *results[2];
    perform(c, &(application){&eigh, 1, vectors ? 2 : 1, .operands = &x}, results);
    if (vectors) *vectors = results[1];
    return results[0];
}

static kn_status eigh(call *c, kn_array *x, kn_array **values, kn_array **vectors,
                      const kn_triangle_options *options) {
    kn_triangle_options o;
    call_options(c, options, &o, sizeof o);
    origin home;
    node *a = mirrored(c, solvable(c, square_operand(c, x), &home), o.upper), *results[2] = {0};
    results[0] = hermitian_spectrum(c, a, vectors ? &results[1] : NULL);
    hand_over(c, &home, 2, results, (kn_array * *const[]){values, vectors});
    return call_end(c);
}

kn_status kn_eigh(kn_scope *scope, kn_array *x, kn_array **values, kn_array **vectors,
                  const kn_triangle_options *options) {
    BEGIN_CALL(scope, "eigh");
    return eigh(c, x, values, vectors, options);
}

kn_array *kn_eigvalsh(kn_scope *scope, kn_array *x, const kn_triangle_options *options) {
    BEGIN_CALL(scope, "eigvalsh");
    kn_array *values = NULL;
    eigh(c, x, &values, NULL, options);
    return values;
}

/* Of a real matrix's conjugate pair of vectors, the libraries give the first's real and imaginary parts. */
static node *unpacked_vectors(call *c, node *packed, node *imaginary_parts) {
    if (!packed) return NULL;
    const int last = packed->shape.ndim - 1;
    node *columns = positions_along(c, packed->device, &packed->shape, last), *zero = weak_int(c, 0);
    node *signs = unary(c, OP_sign, as_row(c, imaginary_parts));
    node *first = binary(c, OP_subtract, columns, binary(c, OP_less, signs, zero));
    node *second = gathered(c, packed, binary(c, OP_add, first, weak_int(c, 1)), last, BOUNDS_CLAMP);
    return binary(c, OP_pair, gathered(c, packed, first, last, BOUNDS_CLAMP),
                  choose(c, signs, binary(c, OP_multiply, signs, second), zero));
}

static void build_eig(call *c, const application *a, node **results) {
    node *scales = NULL, *x = a->operands[0];
    const int64_t n = row_count(x);
    const step_results done = iterated(c, (step_request){.step = STEP_EIG,
                                                         .matrix = column_major(c, tamed(c, x, &scales)),
                                                         .wants_vectors = a->result_count > 1});
    refuse_flagged(c, done.reports, unconverged);
    node *values = done.values, *vectors = matrices_transposed(c, done.other);
    if (!dtype_is_complex(x->dtype)) {
        node *imaginary_parts = sliced(c, done.values, x->shape.ndim - 2, n, n, 1);
        values = binary(c, OP_pair, sliced(c, done.values, x->shape.ndim - 2, 0, n, 1), imaginary_parts);
        vectors = unpacked_vectors(c, vectors, imaginary_parts);
    }
    results[0] = rescaled(c, values, scales);
    if (a->result_count > 1) results[1] = vectors;
}

static void sketch_eig(call *c, const application *a, node **results) {
    const node *x = a->operands[0];
    const kn_dtype dtype = kn_result_type(x->dtype, KN_COMPLEX64);
    results[0] = blank_vectors(c, x, dtype, row_count(x));
    results[1] = solvers_blank(c, x, dtype, row_count(x), row_count(x));
}

static kn_status eig(call *c, kn_array *x, kn_array **values, kn_array **vectors) {
    enum { LARGEST_ON_HOST = 128 }; /* cuSOLVER has no batched form, and takes milliseconds a matrix */
    static const operation general = {"eig", build_eig, sketch_eig, eig_forward, .batch = batch_as_stack};
    origin home;
    node *a = solvable(c, square_operand(c, x), &home), *results[2] = {0};
    const int64_t n = a ? row_count(a) : 0;
    if (a && n <= LARGEST_ON_HOST && a->size > n * n) a = fallen_back(c, a);
    const bool finds_vectors = vectors || (a && a->taints & READS_ARGUMENT);
    perform(c, &(application){&general, 1, finds_vectors ? 2 : 1, .operands = &a}, results);
    hand_over(c, &home, 2, results, (kn_array * *const[]){values, vectors});
    return call_end(c);
}

kn_status kn_eig(kn_scope *scope, kn_array *x, kn_array **values, kn_array **vectors) {
    BEGIN_CALL(scope, "eig");
    return eig(c, x, values, vectors);
}

kn_array *kn_eigvals(kn_scope *scope, kn_array *x) {
    BEGIN_CALL(scope, "eigvals");
    kn_array *values = NULL;
    eig(c, x, &values, NULL);
    return values;
}
