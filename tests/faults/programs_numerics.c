/* Programs over the operations that have kernels or libraries of their own. */
#include "faults/sweep.h"

/* Draws */

FORMULA(draws, ON_MOCK, "normal(v, 2) + integers(0, 9, 6)")
FORMULA(rejection_samplers, ON_MOCK, "gamma(k + 1) + poisson(30, 6)")
FORMULA(counts_and_bounds, ON_MOCK, "binomial(40, 0.3, 4) + truncated_normal(-1, 2, size=4)")
FORMULA(other_reals, ON_MOCK, "lognormal(v) + exponential(2) + cauchy(0, k + 1) + standard_normal(6)")
FORMULA(proportions, ON_MOCK, "beta(k + 1, 0.5) + bernoulli(k / 3)")
FORMULA(normal_vectors, 0, "multivariate_normal([0, 1], eye(2), 2)")
FORMULA(choices, 0, "choice(100000, 2, replace=False)")
FORMULA(large_tables, ON_MOCK, "sobol(2, 300, normal=True)")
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
FORMULA(joint_histograms, 0, "histogram2d(v, k, 2, density=True)[0]")
FORMULA(unique_slices, 0, "unique(x, axis=1)")
FORMULA(fits, 0, "polyval(polyfit(v, k, 1), v)")
FORMULA(counts_of_bytes, 0, "bincount(uint8(k), minlength=300)")
FORMULA(histograms_with_edges, 0, "histogram(v, [0, 2, 9], weights=k)[0]")
FORMULA(histograms_of_singles, 0, "histogram(float32(v))[1]")
FORMULA(histograms_of_a_range, ON_MOCK, "histogram(v, 3, range=(0, 4))[0]")

/* Products, transforms and factorisations */

FORMULA(products, ON_MOCK, "(x @ x + 1) @ x.T")
FORMULA(diagonals_of_products, ON_MOCK, "a = tile(x, (16, 16)); diagonal(a @ a * 2)")
FORMULA(slices_of_products, ON_MOCK, "a = tile(x, (16, 16)); sum(exp(a @ a / 1e4), axis=1)[:2, None]")
FORMULA(entries_of_products, ON_MOCK, "a = tile(x, (16, 16)); (a @ a + 1)[k, k]")
FORMULA(products_by_library, 0, "(tile(x, (16, 16)) @ ones((64, 64)) + arange(64)).sum()")
FORMULA(contractions, ON_MOCK, "einsum('ij,jl,l->i', x, x, x[0]) + tensordot(x, x) * vecdot(x, x)")
FORMULA(transforms, FROM_COLD, "fft(v, n=5)")
FORMULA(real_transforms, 0, "irfftn(fftshift(rfftn(x), 0)) + fftfreq(4)")
FORMULA(transforms_of_one_axis, 0,
        "irfft(ihfft(x, axis=0)) + hfft(rfft(x[:3]), n=6) + ifftshift(rfftfreq(10))")
FORMULA(solves, 0, "solve(x, x[0])")
FORMULA(cholesky_factors, 0, "solve_triangular(cholesky(x), x)")
FORMULA(lu_factors, 0, "lu(x)[0] * slogdet(x)[1]")
FORMULA(qr_factors, 0, "qr(x)[0]")
FORMULA(spectra, 0, "eigh(x)[1] * eigvals(x)")
FORMULA(least_squares, 0, "lstsq(x, x[0])[0]")
FORMULA(norms_and_powers, 0, "matrix_power(x, -2) * vector_norm(v)")
FORMULA(inverses, 0, "inv(x) * det(x)")
FORMULA(wide_factors, 0, "u, w, vh = svd(x[:2] * 1j); vh * svdvals(x)")
FORMULA(complete_factors, 0, "qr(x[:, :2], mode='complete')[0] * eigvalsh(x)")
FORMULA(eigenvectors, 0, "eig(x)[1]")
FORMULA(pseudo_inverses, 0, "pinv(x) * matrix_rank(x)")
FORMULA(small_products, ON_MOCK,
        "outer(v, v)[:3, :3] * cross(v[:3], v[3:]) * trace(x) * matrix_norm(x, ord=1)")

/* Neural networks */

FORMULA(dense_attention, 0, "attention(x, x, x, causal=True, window=2, lengths=3)")
FORMULA(convolutions, 0,
        "grad(lambda w: sum(conv(x * w[0, 0, 0], w, stride=2, padding=1) ** 2))(ones((5, 4, 2)))")
FORMULA(pools, 0, "resize(max_pool(x, (3,), 1) + avg_pool(x, (2,)), (3,), mode='cubic')")
FORMULA(layers, 0, "cross_entropy(rope(layer_norm(gelu(x))), k[:4], x[0], label_smoothing=0.1)")
