/* The formulas whose derivatives test_rules.c checks. a has shape (2, 3, 4) and b (3, 4), and both lie
 * between 0.2 and 1. a0 is a constant with a's value, for reaching exact zeros. Each function of the formula
 * language must occur in one. */
#ifndef KILN_TESTS_INTERNAL_RULE_CASES_H
#define KILN_TESTS_INTERNAL_RULE_CASES_H

enum case_flags {
    REAL = 1,          /* it takes no complex numbers */
    READS = 2,         /* it needs its operands' values, so vmap refuses it */
    DISCONTINUOUS = 4, /* or badly conditioned: narrower types may give other values */
    ON_GPU = 8, /* a GPU builds it in a way of its own, so it is tried there even where compiling is slow */
    FIRST_ORDER = 16, /* it is taken where it has no second derivative, or none that Kiln finds */
    UNCOUNTED = 32    /* a loop_while, whose reverse mode vmap refuses */
};

typedef struct rule_case {
    const char *text;
    unsigned flags;
} rule_case;

/* Stacks that are well conditioned: m square, w wide and t tall; and h positive definite. */
#define SQUARE "m = a[..., :3] + diagonal_matrix(asarray([2, -3, 5], a.dtype))[::-1]; "
#define WIDE "w = a + eye(3, 4, dtype=a.dtype) * asarray([1, 3, 6, 0], a.dtype); t = w.mT; "
#define DEFINITE "h = a[..., :3] + diagonal_matrix(asarray([3, 6, 10], a.dtype)); "
#define GAPS "g = where(eye(3, 4) > 0, nan, a * b); "
#define PICKS "i = asarray([1, 0, -1, 1, 1]); v = concat([b, b[1:] * b[:2]]); x = a[0]; "

// clang-format off
static const rule_case rule_cases[] = {
    /* Creation and views */
    {"zeros(4, a.dtype) + ones(4, a.dtype) * full(4, 2, a.dtype) * a + full_like(a, b[0, 0]) * ones_like(b) + zeros_like(b)", 0},
    {"copy(a) * linspace(0, 1, 4, dtype=b.real.dtype) + arange(4, dtype=b.real.dtype) * astype(b, a.dtype) * len(a) * ndim(a) / size(a) * shape(a)[0]", 0},
    {"asarray([a[0, 0, 0], b[1, 1]]), full((2, 4), a[0, 1, 2]), round(a, 1) + a", DISCONTINUOUS},
    {"reshape(a, (4, 6)), ravel(permute_dims(a, (2, 0, 1))), matrix_transpose(moveaxis(a, 0, 2) * b[..., None])", 0},
    {"broadcast_to(b[:, :1], (2, 3, 5)), flip(a, 1)[:, ::2], squeeze(expand_dims(diagonal(a, 1)))", 0},
    {"clip(a, 0.4, b), a ** 0.5 + a ** 2 + a ** -1 + a ** 1.5 + 2 ** b", REAL | DISCONTINUOUS},
    /* Assembly */
    {"concat([a[0], b]), stack([a[1], b], axis=1), roll(a, (1, -1), (1, 2))", 0},
    {"repeat(a, 2, axis=1), repeat(b, [2, 0, 3], axis=0), tile(b, (2, 2))", 0},
    {"pad(a, 1), pad(b, 2, mode='edge'), pad(b, (1, 5), mode='reflect'), pad(b, 3, mode='wrap')", 0},
    {"pad(a, 1, constant_values=b[0, 0]), tril(a, 1), triu(a) * b, meshgrid(a[0, 0], b[:, 1])[0]", 0},
    {"x = a * 1; x[0, 1:] = b[:2]; x[:, ::-2, 1] *= b[0, :2]; x", 0},
    /* Reductions and scans */
    {"sum(a, axis=(0, 2)), mean(a * b, axis=1), var(a, axis=-1, correction=1)", 0},
    {"std(a, axis=1), std(a * b, correction=1, keepdims=True)", ON_GPU},
    {"max(a, axis=1), min(a * b), logsumexp(a, axis=(0, 2)), softmax(a * b, axis=1)", REAL | DISCONTINUOUS},
    /* A peak that cancels, and then some that only look as if they did */
    {"m = max(a, axis=1, keepdims=true); e = exp((a - m) / 2); e / sum(e, axis=1, keepdims=true), "
     "2 * log(sum(e, axis=1)) + m[:, 0]", REAL | DISCONTINUOUS},
    {"m = min(a, axis=2); log(sum(exp(m[..., None] - a), axis=2)) - m", REAL | DISCONTINUOUS},
    {"m = max(b, axis=1); log(sum(exp(2 * (b - m[:, None])), axis=1)) + m", REAL | DISCONTINUOUS},
    {"m = max(b, axis=1); log(sum(exp(b - m[:, None]), axis=1)) + m, m", REAL | DISCONTINUOUS},
    {"x = b[:, :3]; m = max(x, axis=1); log(sum(exp(x - m), axis=1)) + m", REAL | DISCONTINUOUS},
    {"x = b[:, :3]; m = max(x, axis=1); x + m - m[:, None]", REAL | DISCONTINUOUS},
    {"m = max(b, axis=1); b[:, 0] + m - m[::-1]", REAL | DISCONTINUOUS},
    {"m = max(b, axis=1); b[:, 0] + m - m[0]", REAL | DISCONTINUOUS},
    {"m = max(b, axis=0); e = exp(b - m); e / (1 + sum(e, axis=0))", REAL | DISCONTINUOUS},
    {"a * (argmax(a, axis=0) + argmin(b) + all(a > b) + any(a > b) + count_nonzero(a > b) > 14)", REAL | DISCONTINUOUS},
    {"prod(a, axis=1), prod(a + 0.5, axis=(0, 2), keepdims=True), prod(b[:1], axis=0), prod(b[:0], axis=0)", 0},
    {"cumulative_sum(a, axis=1, include_initial=True), cumsum(b), diff(a, 2, prepend=a[..., :1] * b[:, :1])", 0},
    {"cumulative_prod(a, axis=1), cumprod(ravel(b + 0.5)[:11]), cumprod(a, axis=2)", 0},
    {"z = (a - a0) + b * asarray([[1, 0, 1, 1], [0, 1, 1, 0], [1, 0, 0, 0]], a.dtype); prod(z, axis=2), cumprod(z, axis=2)", 0},
    {"m = (a - a0)[..., :3] + asarray([[[1, 2, 3], [2, 4, 6], [0, 1, 5]], [[0, 1, 0], [0, 0, 1], [0, 0, 0]]], a.dtype); det(m)", FIRST_ORDER},
    /* Gathers and scatters */
    {PICKS "take(a, i, axis=1), take_along_axis(a, reshape(i[:3], (1, 3, 1)), axis=2), a[i[:2], :, i[3:]]", 0},
    {PICKS "scatter_add(x, i, v)", ON_GPU},
    {PICKS "scatter_max(x, i, v), scatter_min(x, i, v)", REAL | DISCONTINUOUS | ON_GPU},
    {PICKS "x[i] = v; y = a * 1; y[:, i, i] = v[:, 0]; x, y", 0},
    {"x = a * 1; x[x > 0.5] = b[0, 0]; y = a[0] * 1; y[argsort(b[:, 0])] = b; x, y", REAL | DISCONTINUOUS},
    {"x = a * 1; x[x > 0.5] *= b[0, 0]; x, a[a > b], a[nonzero(b > 0.5)[0] % 2]", REAL | READS | DISCONTINUOUS},
    /* Order */
    {"sort(a), sort(a * b, axis=1, descending=True), top_k(a, 2)[0]", DISCONTINUOUS | ON_GPU},
    {"median(a, axis=2), quantile(a * b, [0.3, 1.0], axis=(0, 1))", REAL | DISCONTINUOUS},
    {"quantile(a, b[0] * 0.9)", REAL | READS | DISCONTINUOUS},
    {"unique(a), unique_values(b), unique_counts(b)[0], unique_all(b)[0][unique_inverse(b)[1]]", READS | DISCONTINUOUS},
    {"v = sort(ravel(b)); v[searchsorted(v, a) % 12], a * isin(a, a[0]), a * isin(a, tile(b, 9))", DISCONTINUOUS},
    {"bincount([0, 4, 1, 1, 4, 0], weights=ravel(a)[:6]), bincount([200, 3, 3], weights=b[:, 0])", REAL},
    {"histogram(a[0], 3, (0.3, 0.9), weights=b)[0], histogram(a, [0, 0.5, 2], weights=a * b, density=True)[0]", REAL | DISCONTINUOUS},
    {"n, edges = histogram(a, 3, density=True); n, edges, b[0, 0] * bincount(astype(a * 3, int32), minlength=3)", REAL | READS | DISCONTINUOUS},
    {"histogram2d(a[0], b, 2, ((0.3, 0.9), (0, 1)), weights=a[1] * b)[0], histogram2d(a[0], b, [0, 0.5, 2], density=True, weights=b)[0]", REAL | DISCONTINUOUS},
    {"histogram2d(a[0], b, (2, 1), density=True)", REAL | READS | DISCONTINUOUS},
    {"partition(a, 1) * argpartition(b, 1), b[:, lexsort((b[0], a[0, 0].real > 0.5))]", DISCONTINUOUS},
    {"unique(concat([b, b[:1]]), axis=0) * a", READS | DISCONTINUOUS},
    {"cumulative_max(a, 2), cumulative_min(a * b, 1), a * digitize(a, sort(b[0])) + bitcast(a, a.dtype)", REAL | DISCONTINUOUS},
    /* With gaps */
    {GAPS "nansum(g, 2) * nanprod(g, 2) + nanmean(g, 2) * nanvar(g, 2) + nanstd(g, 2), nancumsum(g, 1) + nancumprod(g, 2)", 0},
    {GAPS "nanmin(g, 2) * nanargmax(g, 2) + nanmax(g, 2) * nanargmin(g, 2), nanmedian(g, 1), nanquantile(g, 0.3)", REAL | DISCONTINUOUS},
    /* Samples, polynomials and moments */
    {"convolve(a[0, 0], b[:, 0]), correlate(b[0, :2], a[1, 1], 'same'), sliding_window_view(a, (2, 3), (1, 2)), kron(a[0], b)", 0},
    {"x = concat([ravel(a), ravel(b)]); convolve(x, x[2:] ** 2, 'same') / 9, correlate(x[:33], x, 'valid') / 9", 0},
    {"interp(a, cumsum(b[0]) / 2, a[0, 0], left=b[0, 0]), interp(a * 3, b[0], b[1], period=1.5)", REAL | DISCONTINUOUS},
    {"x = cumsum(b[0].real); gradient(a, x, axis=2, edge_order=2), gradient(b, x[0])[0], trapezoid(a, x), trapezoid(a, dx=b[0, 0], axis=1)", 0},
    {"polyval(b[0], a), polyfit(b[0] + arange(4, dtype=b.real.dtype), a[0].T, 2, w=b[1].real)", 0},
    {"average(a, (1, 2), b), cov(a[0], b[0], aweights=b[1].real), corrcoef(a[0], rowvar=False)", DISCONTINUOUS},
    /* Products */
    {"matmul(a, b.T), b[0] @ a.mT, tensordot(a, b), vecdot(a, b)", 0},
    {"einsum('sij,kj,ki->s', a, b, b[:, :3]), einsum('sii->i', a[..., :3]), einsum('sij,ij->js', a, b)", 0},
    {"outer(a[0, 0], b[:, 1]), cross(a, b, axis=-2), trace(a, 1), diagonal_matrix(b, -1)", 0},
    /* Fourier transforms */
    {"fft(a), ifft(a * b, 5, axis=1, norm='ortho'), fftn(a, (3, 2), (2, 0), norm='forward'), ifftn(b)", 0},
    {"rfft(a), rfft(a * b, axis=1), ihfft(b, 7), rfftn(a, (2, 3), (2, 1), norm='ortho')", REAL | ON_GPU},
    {"irfft(a), irfft(a * b, 5, axis=1), hfft(b, 2), irfftn(a, axes=(2, 1))", 0},
    {"irfftn(a, (2, 3, 7)), irfft(b, 1), fftshift(a) * fftfreq(4, dtype=b.real.dtype), ifftshift(b, 0) * rfftfreq(6, dtype=b.real.dtype)", 0},
    /* Linear algebra */
    {SQUARE "solve(m, b), solve(m[0], a), solve(m, b[:, 0]), inv(m)", ON_GPU},
    {DEFINITE "solve_triangular(h, b), solve_triangular(h[0], a, upper=True), solve_triangular(h, b[:, 0], unit_diagonal=True)", 0},
    {SQUARE "sign, size = slogdet(m); det(m), sign, size, det(a[:, :1, :1])", 0},
    {SQUARE "matrix_power(m, 3) / 100, matrix_power(m, -2), matrix_power(m, 0)", 0},
    {DEFINITE "h = h - (h - h.real) * eye(3, dtype=a.dtype); cholesky(h), cholesky(h, upper=True)", 0},
    {SQUARE "p, l, u = lu(m); l, p @ u", 0},
    {WIDE "lu(w[:, ::-1])[1], lu(w[:, ::-1])[2], lu(t[:, ::-1])[1], lu(t[:, ::-1])[2]", 0},
    {WIDE "qr(w)[0], qr(w, mode='complete')[1], qr(t)[0], qr(t)[1]", 0},
    /* A vector's phase is arbitrary, so these are functions that do not depend on it. */
    {DEFINITE "w, v = eigh(h); w, (v * b[0, :3]) @ conj(v).mT, eigvalsh(h, upper=True)", 0},
    {DEFINITE "w, v = eig(h); (v * exp(w / 9)[:, None]) @ conj(v).mT, sum(eigvals(h - 9 * tril(h, -1)) ** 3, axis=1) / 100", 0},
    {WIDE "u, s, vh = svd(w, False); s, (u * b[0, :3]) @ vh, (conj(vh).mT * b[1, :3]) @ vh, svdvals(t)", 0},
    {WIDE "u, s, vh = svd(t, False); x, s, yh = svd(w[..., :3]); (u * b[0, :3]) @ vh, (u * b[1, :3]) @ conj(u).mT, (x * b[0, :3]) @ yh", 0},
    {WIDE "pinv(w), pinv(t), w * (matrix_rank(w) > 0)[:, None, None]", DISCONTINUOUS},
    {"pinv(a[:, :, :1] * b[:1], 1e-3)", FIRST_ORDER | DISCONTINUOUS},
    {WIDE "pinv(w, 0.35), lstsq(t, b.T, 0.35)[0]", DISCONTINUOUS},
    {WIDE "x, misses, rank, values = lstsq(t, b.T); x, misses, values, lstsq(w[0], a)[0]", 0},
    {"vector_norm(a, axis=1), vector_norm(a * b, ord=1), vector_norm(a, axis=0, ord=3), vector_norm(b, ord=-0.5)", 0},
    {"vector_norm(a, axis=1, ord=inf), vector_norm(b, ord=-inf), matrix_norm(a, ord=1), matrix_norm(a, ord=-inf)", DISCONTINUOUS},
    {WIDE "matrix_norm(a), matrix_norm(w, ord='nuc'), matrix_norm(t, ord=2), matrix_norm(w, ord=-2)", 0},
    /* No elements, or one */
    {"z = a[:, :0]; prod(z, axis=1), cumprod(z, axis=1), vector_norm(z, axis=1) + sum(sort(z * b[:0]), axis=1), fft(z, 2, axis=1)", 0},
    {"z = a[:, :0, :0]; det(z) * b[0, 0], slogdet(z)[1], inv(z), solve(z, b[:0]) + cholesky(z) @ eigh(z)[1] @ b[:0]", 0},
    {"z = a[:, :0]; pinv(z), lstsq(z, b[:0])[0], qr(z.mT)[0] @ svd(z, False)[2], lu(z)[2]", 0},
    {"z = a[:, :1, :1] + 1; cholesky(z.real) * qr(z)[1], pinv(z) * svdvals(z)[0], eigvals(z) * eigvalsh(z), fft(z) * cumprod(z, axis=1)", 0},
    /* Draws, in their location and scale */
    {"uniform(a, a + b, dtype=a.dtype), normal(a, b, (2, 2, 3, 4), a.dtype), random(4, a.dtype) * b", REAL | DISCONTINUOUS},
    {"lognormal(a, b), exponential(a), atan(cauchy(a, b)), gamma(2.5, b)", REAL | DISCONTINUOUS},
    {"a * beta(2, 3) * truncated_normal(0, 1) * standard_normal() * standard_exponential() * atan(standard_cauchy()) * sobol(3, 4)", REAL | DISCONTINUOUS},
    {"a * (bits() % 2 + integers(3) + integers_inclusive(0, 1) + bernoulli(b) + poisson(b) + binomial(3, b))", REAL | DISCONTINUOUS},
    {"laplace(a, b) + logistic(a, b) + gumbel(a, b), rayleigh(a) * weibull(b + 1), pareto(a + 4) * power_function(b), triangular(-a, b, 2 + a)", REAL | DISCONTINUOUS},
    {"a * atan(chisquare(2) + noncentral_chisquare(2, 1) + fisher_f(3, 4) + noncentral_f(3, 4, 1) + standard_t(3) + wald(1, 2)) + sin(vonmises(b, 2))", REAL | DISCONTINUOUS},
    {"a * (geometric(b) + negative_binomial(2, b) + hypergeometric(3, 4, 2) + logseries(b / 2) + zipf(3 + b)) / 99", REAL | DISCONTINUOUS},
    {"a * dirichlet([1, 2, 3, 4]) * (multinomial(5, b / 4) + multivariate_hypergeometric([1, 2, 3, 4], 3)), permuted(a, 1)", REAL | DISCONTINUOUS},
    {DEFINITE "h = h @ h.mT; multivariate_normal(b[:, 0], h), multivariate_normal(b[:, 0], h[0], 2, method='cholesky')", REAL | DISCONTINUOUS},
    {"permutation(a, axis=2), choice(b, 5, axis=1), choice(b, 2, replace=False)", 0},
    {"a[0, discrete(b[:, 0], 5)], choice(a[0], 2, False, b[:, 0])", REAL | READS | DISCONTINUOUS},
    /* Neural layers */
    {"attention(a, b[None], sin(b)[None], causal=True)", REAL},
    {"conv(a, b[None], padding=1), conv_transpose(a, b[:, None], stride=2)", REAL},
    {"max_pool(a, 2), avg_pool(a * b, 2)", REAL | DISCONTINUOUS},
    {"resize(a * b, 6, mode='linear'), rope(a)", REAL},
    {"layer_norm(a, weight=b[0], bias=b[1]), rms_norm(a, weight=b[2])", REAL | DISCONTINUOUS},
    {"gelu(a) + silu(b), cross_entropy(a[0] * b, asarray([3, 0, 1]))", REAL},
    /* Loops and transforms */
    {"loop(lambda y: sin(y) * b, 3, a)", REAL},
    {"loop_while(lambda y, i: i < 2, lambda y, i: (y * b, i + 1), a, 0)[0]", REAL | UNCOUNTED},
    {"scan(lambda y, row: (y * row, y), b, a)[1]", REAL},
    {"grad(lambda y: sum(y * y * b))(a) + value_and_grad(lambda y: sum(y * a))(b)[0]", REAL},
    {"jacobian(sin)(a.ravel()[:2]) + hessian(lambda y: sum(y * y * y))(b.ravel()[:2])", REAL},
    {"jvp(checkpoint(sin), (a,), (a * b,))[1] + vmap(multiply)(a, a * b) + 0 * stop_gradient(a)", REAL},
};
// clang-format on

#endif
