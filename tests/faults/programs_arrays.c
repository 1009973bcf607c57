/* Programs over arrays: operations, the planner, writes, draws, and those with kernels of their own. */
#include "faults/sweep.h"

#include <ctype.h>

kn_array *matrix(void) {
    static const double values[] = {9, 1, 2, 0, 1, 8, -1, 3, 2, -1, 7, 1, 0, 3, 1, 6};
    return kn_from_host(s, NULL, KN_FLOAT64, KN_INTS(4, 4), values);
}

kn_array *vector(void) {
    return kn_from_host(s, NULL, KN_FLOAT64, KN_INTS(6), (double[]){3, -1, 4, 1, 5, 1});
}

kn_array *positions(void) {
    return kn_from_host(s, NULL, KN_INT64, KN_INTS(6), (int64_t[]){2, 0, 3, 2, 1, 2});
}

static bool names(const char *text, char variable) {
    for (const char *at = text; (at = strchr(at, variable)); at++)
        if ((at == text || !isalpha(at[-1])) && !isalpha(at[1])) return true;
    return false;
}

kn_array *formula(const char *text) {
    kn_array *none = kn_int(s, 0);
    const kn_key key = kn_key_from_seed(1);
    return kn_formula_listed(s, text, 3, "x, v, k",
                             KN_ITEMS(kn_array *, names(text, 'x') ? matrix() : none,
                                      names(text, 'v') ? vector() : none,
                                      names(text, 'k') ? positions() : none),
                             KN_FORMULA_OPTIONS(.key = &key));
}

/* Operations and the planner */

/* It is long enough to start the CPU's threads. */
PROGRAM(first_result, ON_MOCK | ON_OPENCL | ON_ISOLATED | FROM_COLD) {
    SHOW(kn_sum(s, kn_arange_i64(s, NULL, KN_INT32, 0, 200000, 1), NULL));
}

FORMULA(creation, ON_MOCK, "eye(3) * linspace(0, 1, 3) + full((3, 3), 2.5)")
FORMULA(views, ON_MOCK, "flip(x.T.reshape(2, 8), 1)[:, ::3] + diagonal(x)[1:]")
FORMULA(reductions, ON_MOCK, "softmax(x, axis=1) / std(x) + argmax(x, axis=0)")
FORMULA(windows, ON_MOCK, "exp(sin(arange(4000.0)))[5:45, None] * ones(64)")
FORMULA(scans, ON_MOCK, "cumsum(arange(20000))[-1] + diff(v, prepend=1)")
FORMULA(gathers, ON_MOCK | ON_OPENCL | ON_ISOLATED, "v[k] + x[k, k]")
FORMULA(assembly, ON_MOCK, "pad(concat([roll(v, 2), tile(v, 2), k]), 1)")
FORMULA(repeats, 0, "repeat(v, k)")
FORMULA(masks, 0, "v[v > 1] + nonzero(k == 2)[0]")
FORMULA(lists_and_tuples, ON_MOCK, "a, b = meshgrid(v, [1.5, 2]); a[1, ...] * 2j + (0 < b < 2)")

PROGRAM(several_results_at_once, ON_MOCK) {
    kn_array *taken = kn_take(s, vector(), positions(), 0), *a = kn_exp(s, taken), *b = kn_negative(s, taken);
    INSIST(kn_eval(KN_ARRAYS(a, b)));
    SHOW(kn_take(s, a, kn_argmax(s, b, NULL), 0));
    SHOW(b);
}

/* A chain is cut, and a backlog of sums is worked off, by the operations that build them. */
PROGRAM(long_chains, ON_MOCK) {
    kn_array *x = vector();
    for (int i = 0; i < 100; i++) x = kn_negative(s, x);
    SHOW(x);
}

PROGRAM(backlog, 0) {
    static const int8_t zeros[1 << 16];
    kn_array *x = kn_from_host(s, NULL, KN_INT8, KN_INTS(sizeof zeros), zeros), *any = NULL;
    for (int i = 0; i < 17; i++) any = kn_any(s, x, NULL);
    SHOW(any);
}

/* An index out of range must still be reported, whatever else fails. */
static kn_status read_out_of_range(kn_array *x) {
    double value = 0;
    const kn_status status = kn_item_f64(x, &value);
    if (status == KN_OK || status == KN_ERROR_INDEX) show_bytes(&status, sizeof status);
    return status == KN_ERROR_INDEX ? KN_OK : status;
}

PROGRAM(index_errors, ON_ISOLATED) {
    kn_array *bad = formula("v[k + 3]"), *total = kn_sum(s, kn_take(s, bad, positions(), 0), NULL);
    INSIST(kn_eval(KN_ARRAYS(bad)));
    INSIST(read_out_of_range(total));
}

PROGRAM(between_devices, ON_MOCK | ON_OPENCL | ON_ISOLATED) {
    kn_device *cpu = NULL;
    INSIST(kn_device_open("cpu", &cpu));
    SHOW(kn_to_device(s, kn_negative(s, kn_to_device(s, vector(), cpu)), NULL));
}

/* Writes. One that fails must change nothing, or else making it again would add twice. */

PROGRAM(writes_in_place, ON_MOCK) {
    kn_array *x = matrix(), *row = kn_index(s, x, KN_INDEX(KN_AT(0)));
    INSIST(kn_assign(x, KN_INDEX(KN_AT(0)), kn_add(s, kn_index(s, x, KN_INDEX(KN_AT(0))), row)));
    INSIST(kn_assign_view(x, kn_diagonal(s, x, 0), kn_float(s, 2)));
    SHOW(x);
    SHOW(row);
}

PROGRAM(writes_to_a_copy, ON_MOCK) {
    kn_array *x = matrix(), *before = kn_negative(s, x);
    INSIST(kn_assign(x, 0, NULL, kn_add(s, x, kn_matrix_transpose(s, x))));
    INSIST(kn_assign(x, KN_INDEX(KN_RANGE(1, 3)), kn_float(s, 2)));
    SHOW(kn_add(s, x, before));
}

PROGRAM(scatters, ON_MOCK) {
    kn_array *k = positions(), *v = kn_take(s, vector(), k, 0), *added = kn_take(s, vector(), k, 0);
    INSIST(kn_scatter(v, KN_SCATTER_ADD, KN_INDEX(KN_BY(k)), added));
    INSIST(kn_scatter(v, KN_SCATTER_ADD, KN_INDEX(KN_BY(k)), added));
    SHOW(v);
}

FORMULA(writes_through_a_mask, 0, "v[v > 1] *= -1")

/* Draws */

FORMULA(draws, ON_MOCK, "normal(v, 2) + integers(0, 9, 6)")
FORMULA(rejection_samplers, ON_MOCK, "gamma(k + 1) + poisson(30, 6)")
FORMULA(counts_and_bounds, ON_MOCK, "binomial(40, 0.3, 4) + truncated_normal(-1, 2, size=4)")
FORMULA(weighted_draws, 0, "choice(6, 3, p=k / 10) + choice(6, 3, replace=False, p=k / 10)")
FORMULA(permutations, ON_MOCK, "permutation(5)")
FORMULA(sobol_points, ON_MOCK, "sobol(4, 3)")

PROGRAM(generators, ON_MOCK) {
    kn_generator *first = NULL, *second = NULL;
    char state[KN_GENERATOR_STATE_BYTES];
    INSIST(kn_generator_new(kn_key_from_seed(3), &first));
    INSIST(kn_generator_save(first, state, sizeof state));
    INSIST(kn_generator_restore(state, sizeof state, &second));
    const kn_key key = kn_generator_next(second);
    kn_array *x = matrix();
    INSIST(awaited(kn_random_fill(x, KN_INDEX(KN_AT(1)), KN_DISTRIBUTION(KN_UNIFORM), key)));
    SHOW(x);
    kn_generator_free(first), kn_generator_free(second);
}

/* Sorting and counting */

FORMULA(short_sorts, ON_MOCK, "sort(x, axis=0) + argsort(x, descending=True)")
FORMULA(long_sorts, ON_MOCK, "argsort(arange(20000, dtype=int16) * 77)[:4]")
FORMULA(ranks, ON_MOCK, "top_k(v, 2)[0] + quantile(v, 0.3)")
FORMULA(unique_values, 0, "unique_all(k)[2]")
FORMULA(searches, ON_MOCK, "searchsorted(arange(4), v) + isin(v, k)")
FORMULA(bin_counts, 0, "bincount(k, weights=v)")
FORMULA(histograms, 0, "histogram(v, 3, density=True)[0]")
FORMULA(histograms_of_a_range, ON_MOCK, "histogram(v, 3, range=(0, 4))[0]")

/* Products, transforms and factorisations */

FORMULA(products, ON_MOCK, "(x @ x + 1) @ x.T")
FORMULA(parts_of_products, ON_MOCK, "diagonal(x @ x * 2) + (x @ x)[1]")
FORMULA(products_by_library, 0, "(tile(x, (16, 16)) @ ones((64, 64))).sum()")
FORMULA(contractions, ON_MOCK, "einsum('ij,jl,l->i', x, x, x[0]) + tensordot(x, x)")
FORMULA(transforms, FROM_COLD, "fft(v, n=5)")
FORMULA(real_transforms, 0, "irfftn(fftshift(rfftn(x), 0)) + fftfreq(4)")
FORMULA(solves, 0, "solve(x, x[0])")
FORMULA(cholesky_factors, 0, "solve_triangular(cholesky(x), x)")
FORMULA(lu_factors, 0, "lu(x)[0] * slogdet(x)[1]")
FORMULA(qr_factors, 0, "qr(x)[0]")
FORMULA(spectra, 0, "eigh(x)[1] * eigvals(x)")
FORMULA(least_squares, 0, "lstsq(x, x[0])[0]")
FORMULA(norms_and_powers, 0, "matrix_power(x, -2) * vector_norm(v)")
