"""The rest of NumPy's distributions: their fit against scipy.stats, their streams, and their refusals."""

import itertools
import warnings
from math import inf, nan

import numpy as np
import pytest
from scipy import special, stats

import kiln
from kiln.random import key
from support import assert_close, assert_same
from test_random_fit import LEAST_P_VALUE, cases, chi_square, draw, generator_for, p_value

COUNT = 1 << 16


class Hypergeometric:
    """SciPy's is slow for large urns. These masses come from the ratios of neighbours."""

    def __init__(self, good, bad, taken):
        mean = taken * good // (good + bad)
        k = self.k = np.arange(max(taken - bad, mean - 200_000, 0), min(good, taken, mean + 200_000) + 1.0)
        steps = np.log((good - k[:-1]) * (taken - k[:-1]) / (k[1:] * (bad - taken + k[1:])))
        logs = np.cumulative_sum(steps, include_initial=True)
        self.sums = np.cumulative_sum(np.exp(logs - logs.max()), include_initial=True)
        self.sums /= self.sums[-1]

    def cdf(self, k):
        return self.sums[np.searchsorted(self.k, k, "right")]

    def ppf(self, q):
        return self.k[np.searchsorted(self.sums[1:], q)]


def triangular(left, mode, right):
    return stats.triang((mode - left) / (right - left), left, right - left)


CONTINUOUS = {
    "chisquare": (stats.chi2, [(0.5,), (30,)]),
    "noncentral_chisquare": (stats.ncx2, [(0.5, 2), (3, 0), (4, 500)]),
    "f": (stats.f, [(0.5, 0.6), (5, 20), (1e4, 1e4)]),
    "noncentral_f": (stats.ncf, [(3, 8, 2.5)]),
    "standard_t": (stats.t, [(0.3,), (1,), (5,), (1e9,)]),
    "laplace": (stats.laplace, [(-1, 3)]),
    "logistic": (stats.logistic, [(-1, 3)]),
    "gumbel": (stats.gumbel_r, [(-1, 3)]),
    "pareto": (stats.lomax, [(0.5,), (1e4,)]),
    "power": (stats.powerlaw, [(0.2,), (5,)]),
    "rayleigh": (lambda scale: stats.rayleigh(0, scale), [(3,)]),
    "weibull": (stats.weibull_min, [(0.3,), (4,)]),
    "triangular": (triangular, [(-1, 0.5, 4), (0, 0, 1), (0, 1e30, 1e30)]),
    "wald": (lambda mean, scale: stats.invgauss(mean / scale, scale=scale), [(1, 1), (300, 0.01), (2, 500)]),
    "vonmises": (lambda mu, kappa: stats.vonmises(kappa, mu), [(0, 1e-9), (0, 0.7), (0, 12), (0, 1e12)]),
}
DISCRETE = {
    "geometric": (stats.geom, [(0.9,), (0.1,), (1e-12,)]),
    "negative_binomial": (stats.nbinom, [(0.3, 0.2), (5, 0.5), (1e4, 0.01)]),
    "hypergeometric": (
        Hypergeometric,
        [
            (1, 1, 1),
            (1, 500, 10),
            (7, 9, 5),
            (30, 8, 33),
            (9, 300, 290),
            (10**9 - 1, 10**9 - 1, 10**9 + 12345),
            (10**8, 50, 10**7),
        ],
    ),
    "logseries": (stats.logser, [(0.05,), (0.6,), (0.99,)]),
}


@pytest.mark.parametrize(("dtype", "as_arrays"), [("float32", True), ("float64", False)])
@pytest.mark.parametrize(("name", "parameters"), cases(CONTINUOUS))
def test_continuous(name, parameters, dtype, as_arrays):
    x, distribution = draw(name, parameters, as_arrays, dtype, COUNT), CONTINUOUS[name][0](*parameters)
    low, high = np.array(distribution.support(), dtype)
    assert low <= x.min() <= x.max() <= high
    assert p_value(x, distribution) > LEAST_P_VALUE


@pytest.mark.parametrize(("name", "parameters"), cases(DISCRETE))
def test_discrete(name, parameters):
    x = draw(name, parameters, parameters[0] > 1, "int64", COUNT)
    assert p_value(x, DISCRETE[name][0](*parameters), is_continuous=False) > LEAST_P_VALUE


@pytest.mark.parametrize("a", [1.01, 1.5, 2, 6])
def test_zipf_up_to_the_end_of_int64(a):
    starts = np.concat([np.arange(1, 16), 2 ** np.arange(4, 63)])
    x = draw("zipf", (a,), False, "int64", COUNT)
    masses = -np.diff(special.zeta(a, [*starts, 2.0**63]))
    assert (
        chi_square(np.bincount(np.digitize(x, starts) - 1, minlength=len(starts)), masses / masses.sum())
        > LEAST_P_VALUE
    )


def test_vonmises_wraps_round():
    x = np.asarray(key(1).vonmises(3 + 4 * np.pi, 2, COUNT))
    assert abs(x).max() <= np.pi
    assert p_value((x - 3 + np.pi) % (2 * np.pi) - np.pi, stats.vonmises(2)) > LEAST_P_VALUE


def test_degenerate_parameters():
    rng = generator_for("degenerate")
    for x, expected in [
        (rng.geometric(1, 9), 1),
        (rng.logseries(0, 9), 1),
        (rng.zipf(inf, 9), 1),
        (rng.weibull(0, 9), 0),
        (rng.negative_binomial(3, 1, 9), 0),
        (rng.hypergeometric(0, 0, 0, 9), 0),
        (rng.hypergeometric(4, 3, 7, 9), 4),
        (rng.geometric(1e-300, 9), 2**63 - 1),
        (rng.vonmises(1, 1.7e308, 9), 1),
        (rng.dirichlet([0, 1e-9], 9), [0, 1]),
        (rng.multinomial(5, [0, 1, 0], 9), [0, 5, 0]),
        (rng.multinomial(5, [0.5], 9), [5]),
        (rng.multivariate_hypergeometric([2, 0, 3], 5, 9), [2, 0, 3]),
        (rng.multivariate_normal([1, 2], np.zeros((2, 2)), 9), [1, 2]),
    ]:
        assert x.tolist() == [expected] * 9


@pytest.mark.parametrize("method", ["svd", "cholesky"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_multivariate_normal(method, dtype):
    mean, cov = np.array([1, -2, 30]), np.array([[4, 1, -1], [1, 2, 0.5], [-1, 0.5, 1]])
    x = np.asarray(
        key(2).multivariate_normal(mean, cov, (4, COUNT // 4), "raise", method=method, dtype=dtype)
    )
    assert (x.shape, x.dtype) == ((4, COUNT // 4, 3), dtype)
    white = np.linalg.solve(np.linalg.cholesky(cov), (x.reshape(-1, 3) - mean).T)
    for direction in [*np.eye(3), np.ones(3) / 3**0.5]:
        assert p_value(direction @ white, stats.norm()) > LEAST_P_VALUE
    assert p_value((white**2).sum(0), stats.chi2(3)) > LEAST_P_VALUE


def test_covariances_that_are_singular_or_invalid():
    x = np.asarray(key(1).multivariate_normal([0, 0], [[1, 2], [2, 4]], 99, "raise"))
    np.testing.assert_allclose(x[:, 1], 2 * x[:, 0], atol=1e-6)
    for cov in ([[1, 2], [2, 1]], [[1, 0.5], [0, 1]]):
        with pytest.warns(RuntimeWarning, match="semidefinite"):
            key(1).multivariate_normal([0, 0], cov)
        with pytest.raises(ValueError, match="semidefinite"):
            key(1).multivariate_normal([0, 0], cov, check_valid="raise")
        with pytest.raises(ValueError, match="semidefinite"):
            kiln.vmap(lambda each: key(1).multivariate_normal([0, 0], each))(kiln.asarray([cov])).tolist()
        with warnings.catch_warnings(action="error"):
            assert np.isfinite(key(1).multivariate_normal([0, 0], cov, check_valid="ignore")).all()


def test_a_normal_vector_has_a_derivative_where_eigenvalues_are_equal():
    def total(variance):
        return kiln.sum(key(1).multivariate_normal([0, 0], variance * kiln.eye(2)))

    assert_close(kiln.grad(total)(4.0), np.asarray(total(4.0)) / 8)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("alpha", [(1, 2, 5), (0.002, 0.001, 0.003), (1e6, 3e6)])
def test_dirichlet(alpha, dtype):
    x = np.asarray(generator_for(alpha).dirichlet(alpha, COUNT, dtype))
    np.testing.assert_allclose(x.sum(1), 1, rtol=4 * np.finfo(dtype).eps)
    for column, own in zip(x.T, alpha, strict=True):
        assert p_value(column, stats.beta(own, sum(alpha) - own)) > LEAST_P_VALUE


def test_counts_of_several_kinds_fit_jointly():
    chances, colours = [0.1, 0.3, 0.15, 0.25, 0.2], [2, 6, 3, 5, 4]
    outcomes = np.array([each for each in itertools.product(range(5), repeat=5) if sum(each) == 4])
    codes = 5 ** np.arange(5)
    for x, distribution in [
        (key(3).multinomial(4, chances, COUNT), stats.multinomial(4, chances)),
        (key(4).multivariate_hypergeometric(colours, 4, COUNT), stats.multivariate_hypergeom(colours, 4)),
    ]:
        observed = np.bincount(np.asarray(x) @ codes, minlength=5**5)[outcomes @ codes]
        assert observed.sum() == COUNT
        assert chi_square(observed, distribution.pmf(outcomes)) > LEAST_P_VALUE


def test_a_multinomial_broadcasts_and_takes_many_outcomes():
    x = key(1).multinomial([[3], [10**12]], [[0.5, 0.5], [0.2, 0], [1, 0]])
    assert (x.shape, x.dtype) == ((2, 3, 2), kiln.int64)
    assert x.sum(-1).tolist() == [[3] * 3, [10**12] * 3]
    assert (
        stats.chisquare(np.asarray(key(1).multinomial(10**5, np.full(1001, 1 / 1001)))).pvalue > LEAST_P_VALUE
    )


VECTORS = {
    "dirichlet": ([1, 2, 3],),
    "multinomial": (9, [0.2, 0.3, 0.1, 0.1, 0.3]),
    "multivariate_hypergeometric": ([5, 6, 7], 8),
    "multivariate_normal": ([0, 1], [[2, 1], [1, 2]]),
}
EXAMPLES = {name: grid[0] for name, (_, grid) in (CONTINUOUS | DISCRETE).items()} | {"zipf": (2,)} | VECTORS


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_draw_depends_on_its_key_and_its_position_alone(name):
    whole = np.asarray(getattr(key(7), name)(*EXAMPLES[name], size=40))
    assert_close(getattr(key(7).skip(13), name)(*EXAMPLES[name], size=20), whole[13:33], atol=1e-15)


def test_each_replay_draws_every_part_anew():
    def step(x, key):
        return x + key.standard_t(3, 2) + key.split(1).multinomial(50, [0.5, 0.5])

    replay = kiln.record(step, kiln.zeros(2))
    assert_same(replay(kiln.zeros(2), key=key(5)), step(kiln.zeros(2), key(5)))


def test_no_method_of_numpys_generator_is_missing():
    assert {name for name in dir(np.random.Generator) if name[0] != "_"} - set(
        dir(kiln.random.Generator)
    ) == {"bit_generator"}


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_permuted(axis):
    a = np.arange(6000).reshape(1000, 6)
    x = kiln.asarray(a)
    assert key(1).permuted(x, axis=axis, out=x) is x
    assert_same(kiln.sort(x, axis), np.sort(a, axis))
    assert chi_square(np.bincount(np.asarray(x).argmax(1)), np.full(6, 1 / 6)) > LEAST_P_VALUE


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("dirichlet", ([1, -1],), "alpha must"),
        ("dirichlet", ([0, 0],), "alpha must"),
        ("dirichlet", (1,), "vectors"),
        ("multinomial", (-1, [0.5, 0.5]), "n must"),
        ("multinomial", (3, [0.7, 0.7, 0]), "chances must"),
        ("multinomial", (3, [nan]), "chances must"),
        ("multinomial", ([1, 2], [1], 3), "broadcast"),
        ("multivariate_hypergeometric", ([1, 2], 4), "n must"),
        ("multivariate_hypergeometric", ([3, -1], 1), "counts must"),
        ("multivariate_normal", ([0, 0, 0], np.eye(2)), "does not fit"),
    ],
)
def test_bad_parameters_of_vectors(name, parameters, message):
    with pytest.raises(ValueError, match=message):
        getattr(key(1), name)(*parameters).tolist()


@pytest.mark.parametrize("name", ["wald", "noncentral_chisquare", "vonmises"])
def test_a_draw_that_is_not_smooth_has_no_derivative(name):
    with pytest.raises(ValueError, match="derivative"):
        kiln.grad(lambda a: getattr(key(1), name)(1.0, a))(2.0)
