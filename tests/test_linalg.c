/* Dense linear algebra from C and from formulas. tests/python/test_linalg.py sweeps shapes and types. */
#include "support.h"

#define MATRIX(rows, columns, ...) array_of(KN_FLOAT64, KN_INTS(rows, columns), VALUES(__VA_ARGS__))

TEST(factors_have_their_known_values) {
    assert_close(kn_cholesky(s, MATRIX(2, 2, 4, NAN, 2, 10), NULL), 1e-14, 2, 0, 1, 3);
    assert_close(kn_cholesky(s, MATRIX(2, 2, 4, 2, NAN, 10), KN_TRIANGLE(.upper = true)), 1e-14, 2, 1, 0, 3);

    kn_array *x = MATRIX(3, 2, 1, 6, 4, 8, 2, 5), *p, *l, *u;
    assert_ok(kn_lu(s, x, &p, &l, &u, NULL));
    assert_values(p, 0, 1, 0, 1, 0, 0, 0, 0, 1);
    assert_values(l, 1, 0, 0.25, 1, 0.5, 0.25);
    assert_values(u, 4, 8, 0, 4);
    assert_ok(kn_lu(s, MATRIX(3, 3, 0, 1, 0, 0, 0, 1, 1, 0, 0), &p, NULL, NULL, KN_LU(.p_indices = true)));
    assert_values(p, 1, 2, 0);

    kn_array *q, *r;
    assert_ok(kn_qr(s, MATRIX(2, 1, 3, 4), &q, &r, KN_QR(.complete = true)));
    assert_close(q, 1e-14, -0.6, -0.8, -0.8, 0.6);
    assert_close(r, 1e-14, -5, 0);
}

TEST(equations_have_their_known_solutions) {
    kn_array *a = MATRIX(2, 2, 1, 2, 4, 4), *b = VECTOR(KN_FLOAT64, 5, 12), *sign, *logarithm;
    assert_close(kn_solve(s, a, b), 1e-14, 1, 2);
    assert_close(kn_solve_triangular(s, a, b, KN_TRIANGLE(.upper = true)), 1e-14, -1, 3);
    assert_close(kn_solve_triangular(s, a, b, KN_TRIANGLE(.unit_diagonal = true)), 1e-14, 5, -8);
    assert_close(kn_inv(s, a), 1e-14, -1, 0.5, 1, -0.25);
    assert_values(kn_det(s, a), -4);
    assert_ok(kn_slogdet(s, a, &sign, &logarithm));
    assert_values(sign, -1);
    assert_close(logarithm, 1e-14, log(4));

    kn_array *residuals, *rank;
    assert_close(kn_lstsq(s, MATRIX(2, 2, 1, 1, 1, 1), VECTOR(KN_FLOAT64, 1, 3),
                          KN_LSTSQ(.rtol = kn_float(s, 1e-9), .residuals = &residuals, .rank = &rank)),
                 1e-14, 1, 1);
    assert_close(residuals, 1e-14, 2);
    assert_values(rank, 1);
}

TEST(factorisations_that_cannot_fail_are_lazy) {
    if (runs_on("opencl")) skip_because("the host factorises, which waits");
    kn_array *x = kn_add(s, MATRIX(2, 2, 0, 1, 3, 3), kn_float(s, 1)), *b = VECTOR(KN_FLOAT64, 5, 12);
    kn_array *p, *l, *u, *q, *r, *sign, *logarithm;
    const kn_stats before = stats_now();
    assert_ok(kn_lu(s, x, &p, &l, &u, NULL));
    assert_ok(kn_qr(s, x, &q, &r, NULL));
    assert_ok(kn_slogdet(s, x, &sign, &logarithm));
    kn_array *det = kn_det(s, x), *y = kn_solve_triangular(s, x, b, KN_TRIANGLE(.unit_diagonal = true));
    assert_int_equal(RISE(before, launches), 0);
    assert_values(det, -4);
    assert_values(y, 5, -8);
    assert_close(kn_matmul(s, q, r, NULL), 1e-14, 1, 2, 4, 4);
    assert_values(u, 4, 4, 0, 1); /* one result at a time */
    assert_values(p, 0, 1, 1, 0);
    assert_values(l, 1, 0, 0.25, 1);
    assert_values(sign, -1);
    assert_close(logarithm, 1e-14, log(4));
    assert_values(x, 1, 2, 4, 4);
}

TEST(equal_factorisations_are_merged) {
    if (runs_on("opencl")) skip_because("the host factorises, which waits");
    kn_array *x = MATRIX(2, 1, 3, 4), *q[3], *r;
    for (int i = 0; i < COUNT_OF(q); i++) assert_ok(kn_qr(s, x, &q[i], &r, NULL));
    kn_stats before = stats_now();
    assert_close(kn_negative(s, q[0]), 1e-14, 0.6, 0.8);
    const uint64_t for_one = RISE(before, launches);
    before = stats_now();
    assert_close(kn_add(s, q[1], q[2]), 1e-14, -1.2, -1.6);
    assert_int_equal(RISE(before, launches), for_one);
}

TEST(a_factorisation_reads_wrapped_memory_when_it_is_called) {
    if (!runs_on_host()) skip_because("it wraps the host's memory");
    double elements[] = {1, 2, 4, 4};
    kn_array *x = kn_wrap(s, KN_FLOAT64, KN_INTS(2, 2), elements, NULL), *det = kn_det(s, x), *q, *r;
    assert_ok(kn_qr(s, x, &q, &r, NULL));
    elements[0] = NAN;
    assert_values(det, -4);
    assert_close(kn_matmul(s, q, r, NULL), 1e-14, 1, 2, 4, 4);
}

/* Each formula is 0 but for rounding. On OpenCL they would only test the kernels around the CPU's answers. */
TEST(formulas_put_factors_back_together) {
    static const char *const identities[] = {
        "l = cholesky(h); l @ conj(l.mT) - h",
        "p, l, u = lu(t); p @ l @ u - t",
        "q, r = qr(t); q @ r - t",
        "q, r = qr(t, 'complete'); q @ r - t",
        "u, w, v = svd(t, False); (u * w[..., None, :]) @ v - t",
        "u, w, v = svd(t.mT); (u * w[..., None, :]) @ v[..., :u.shape[-1], :] - t.mT",
        "w, v = eigh(h); h @ v - v * w[..., None, :]",
        "w, v = eig(a); a @ v - v * w[..., None, :]",
        "eigvalsh(h, upper=True) - flip(svdvals(h), -1)",
        "sum(eigvals(a), -1) - trace(a)",
        "a @ solve(a, t.mT) - t.mT",
        "triu(h) @ solve_triangular(h, a, upper=True) - a",
        "matrix_power(a, -2) @ a - inv(a)",
        "lstsq(t, t[0])[0] - pinv(t) @ t[0]",
        "sign, logarithm = slogdet(a); sign * exp(logarithm) / det(a) - 1",
        "matrix_rank(concat([t, t], -1), rtol=1e-4) - t.shape[-1]",
        "matrix_norm(t, ord='nuc') - vector_norm(svdvals(t), axis=-1, ord=1)",
        "matrix_norm(t, ord=-inf, keepdims=True) - min(sum(abs(t), -1, keepdims=True), -2, keepdims=True)",
        "outer(cross([1, 0, 0], [0, 1, 0]), [1, 2]) - [[0, 0], [0, 0], [1, 2]]",
    };
    if (runs_on("opencl")) skip_because("the CPU's run covers this");
    for (kn_dtype dtype = KN_FLOAT32; dtype <= KN_COMPLEX128; dtype++)
        for (int64_t n = 3; n < 50; n *= 12) {
            kn_array *t = random_array(dtype, KN_INTS(3, 2 * n, n), -1, 1);
            kn_array *a = KN_FORMULA(s, "n = t.shape[-1]; t[:, :n] / n + eye(n, dtype=t.dtype)[::-1]", t);
            kn_array *h = KN_FORMULA(s, "a @ conj(a.mT)", a);
            const bool is_single = dtype == KN_FLOAT32 || dtype == KN_COMPLEX64;
            for (int i = 0; i < COUNT_OF(identities); i++) {
                describe_case("%s, order %d: %s", kn_dtype_name(dtype), (int)n, identities[i]);
                kn_array *misses = KN_FORMULA(s, identities[i], t, a, h);
                assert_close(kn_max(s, kn_abs(s, misses), NULL), is_single ? 2e-3 : 1e-11, 0);
            }
        }
}

TEST(a_failure_names_the_matrix_and_reaches_every_result) {
    kn_array *x = array_of(KN_FLOAT64, KN_INTS(2, 2, 1, 1), VALUES(1, 2, 0, NAN)), *values, *vectors;
    assert_fails(kn_inv(s, x), KN_ERROR_LINALG, "inv: the matrix at batch index (1, 0) is singular");
    assert_fails(kn_cholesky(s, x, NULL), KN_ERROR_LINALG, "(1, 0) is not positive definite");
    assert_status(kn_eigh(s, x, &values, &vectors, NULL), KN_ERROR_LINALG, "(1, 1) holds a NaN");
    assert_fails(values, KN_ERROR_LINALG, "holds a NaN");
    assert_fails(vectors, KN_ERROR_LINALG, "holds a NaN");
}

TEST(bad_operands_are_refused) {
    kn_array *x = MATRIX(1, 1, 2), *result;
    kn_array *bad[] = {NULL, kn_float(s, 1), kn_reshape(s, x, KN_INTS(5))};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        kn_array *b = bad[i];
        kn_array *results[] = {kn_cholesky(s, b, NULL),
                               kn_svdvals(s, b),
                               kn_eigvalsh(s, b, NULL),
                               kn_eigvals(s, b),
                               kn_solve(s, b, x),
                               kn_solve(s, x, b),
                               kn_solve_triangular(s, b, x, NULL),
                               kn_inv(s, b),
                               kn_det(s, b),
                               kn_matrix_rank(s, b, NULL),
                               kn_pinv(s, b, NULL),
                               kn_lstsq(s, b, x, NULL),
                               kn_lstsq(s, x, b, NULL),
                               kn_matrix_norm(s, b, KN_NORM_2),
                               kn_trace(s, b, 0, KN_DEFAULT_DTYPE),
                               kn_matrix_power(s, b, -1),
                               kn_matrix_power(s, b, 0),
                               kn_outer(s, b, x),
                               kn_cross(s, x, b, -1)};
        for (int j = 0; j < COUNT_OF(results); j++) assert_fails(results[j], KN_ERROR_VALUE, "");
        assert_status(kn_lu(s, b, &result, NULL, NULL, NULL), KN_ERROR_VALUE, "");
        assert_status(kn_qr(s, b, &result, NULL, NULL), KN_ERROR_VALUE, "");
        assert_status(kn_svd(s, b, &result, NULL, NULL, NULL), KN_ERROR_VALUE, "");
        assert_status(kn_eig(s, b, NULL, &result), KN_ERROR_VALUE, "");
        assert_status(kn_slogdet(s, b, NULL, NULL), KN_ERROR_VALUE, "");
    }
    assert_fails(kn_matrix_norm(s, x, (kn_norm)8), KN_ERROR_VALUE, "8 is not a norm");
    assert_fails(kn_vector_norm(s, x, NAN, NULL), KN_ERROR_VALUE, "the order is NaN");
    assert_fails(kn_pinv(s, x, kn_complex(s, 0, 1)), KN_ERROR_TYPE, "rtol must be real");
    assert_fails(KN_FORMULA(s, "matrix_norm(x, ord=3)", x), KN_ERROR_TYPE, "'fro', 'nuc', 1, 2");
}

TEST(the_counters_tell_of_work_on_the_host) {
    const kn_stats before = stats_now();
    kn_array *inverse = kn_pinv(s, MATRIX(1, 2, 3, 4), NULL);
    assert_ptr_equal(kn_array_device(inverse), kn_array_device(MATRIX(1, 1, 0)));
    assert_close(inverse, 1e-14, 0.12, 0.16);
    assert_int_equal(RISE(before, host_fallbacks), runs_on("opencl"));
}

SCENARIO(without_memory) {
    kn_array *x = kn_eye(NULL, NULL, KN_FLOAT64, 40, 40, 0);
    int failures = 0;
    for (size_t limit = 0;; limit += 4096, failures++) {
        kn_set_memory_limit(NULL, limit);
        kn_scope *scope = kn_scope_new();
        double value = 0;
        const kn_status status = kn_item_f64(
            KN_FORMULA(scope, "det(qr(pinv(inv(cholesky(x))))[0] @ eigh(lu(x)[0])[1]) ** 2", x), &value);
        kn_scope_free(scope);
        if (status == KN_ERROR_MEMORY) continue;
        kn_release(x);
        return status != KN_OK || fabs(value - 1) > 1e-9 || !failures || stats_now().live_bytes;
    }
}

TEST(running_out_of_memory_at_any_step_is_an_error) {
    if (!runs_on("cpu")) skip_because("the steps are the same on every device");
    assert_string_equal(run_scenario("without_memory", ""), "");
}
