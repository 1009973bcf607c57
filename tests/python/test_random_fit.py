"""Goodness of fit against scipy.stats. The seeds are fixed, so a result never changes from run to run.

Scalar and array parameters may take different samplers, so each case is drawn both ways.
"""

import itertools
import zlib
from math import inf

import numpy as np
import pytest
from scipy import special, stats

import kiln

COUNT = 1 << 18
BINS = 64
LEAST_P_VALUE = 1e-5
TAILS = np.array([1e-4, 1e-3, 4e-3])
LEVELS = np.sort(np.concatenate([TAILS, np.arange(1, BINS) / BINS, 1 - TAILS]))


class NearlyNormal:
    """For counts too large for SciPy. With the skew term, the error is about 1 / variance."""

    def __init__(self, mean, variance, third_moment):
        self.mean, self.deviation, self.skew = mean, variance**0.5, third_moment / variance**1.5

    def cdf(self, k):
        z = (k - self.mean + 0.5) / self.deviation
        return special.ndtr(z - self.skew * (z * z - 1) / 6)

    def ppf(self, q):
        return np.floor(self.mean + self.deviation * special.ndtri(q))


def poisson(lam):
    return stats.poisson(lam) if lam < 1e7 else NearlyNormal(lam, lam, lam)


def binomial(n, p):
    variance = n * p * (1 - p)
    return stats.binom(n, p) if variance < 1e7 else NearlyNormal(n * p, variance, variance * (1 - 2 * p))


def truncated_normal(low, high, loc=0, scale=1):
    return stats.truncnorm((low - loc) / scale, (high - loc) / scale, loc, scale)


# For each method: SciPy's distribution, and a grid that has both sides of every change of algorithm.
CONTINUOUS = {
    "uniform": (lambda a, b: stats.uniform(a, b - a), [(0, 1), (-3, 7), (-1e30, 1e30), (0, 1e-30)]),
    "normal": (stats.norm, [(0, 1), (-5, 0.125), (0, 1e30), (0, 1e-30)]),
    "lognormal": (lambda m, s: stats.lognorm(s, scale=np.exp(m)), [(0, 1), (3, 0.01), (-2, 10)]),
    "exponential": (lambda scale: stats.expon(0, scale), [(1,), (1e-20,), (1e30,)]),
    "cauchy": (stats.cauchy, [(0, 1), (3, 0.125), (0, 1e20)]),
    "gamma": (
        lambda shape, scale: stats.gamma(shape, 0, scale),
        [(1e-3, 1), (0.01, 1), (0.3, 2), (0.999, 1), (1, 1), (1.001, 1), (2.5, 1e10), (100, 0.5), (1e6, 1)],
    ),
    "beta": (
        stats.beta,
        [
            (1e-3, 1e-3),
            (1e-3, 3e-3),
            (0.5, 0.5),
            (1, 1),
            (2, 5),
            (0.125, 50),
            (50, 0.5),
            (1e5, 1e5),
            (1, 1e9),
        ],
    ),
    "truncated_normal": (
        truncated_normal,
        [
            (-inf, inf),
            (-1, 1),
            (-0.125, 2),
            (0, inf),
            (0.5, 0.75),
            (1, 1.625),
            (2, 5),
            (-inf, -8),
            (30, 31),
            (-1e-6, 1e-6),
            (0, 10, 3, 2),
        ],
    ),
}
DISCRETE = {
    "poisson": (
        poisson,
        [(lam,) for lam in (1e-3, 0.5, 9.99, 10, 30, 1e3, 4096, 4097, 1e5, 1e10, 2.0**52)],
    ),
    "binomial": (
        binomial,
        [
            (1, 0.5),
            (10, 0.3),
            (19, 0.5),
            (20, 0.5),
            (100, 0.95),
            (1000, 0.999),
            (16384, 0.5),
            (16385, 0.5),
            (10**6, 0.7),
            (10**12, 1e-12),
            (10**12, 1e-9),
            (10**12, 0.3),
            (2**53, 0.5),
        ],
    ),
    "bernoulli": (stats.bernoulli, [(1e-3,), (0.5,), (0.999,)]),
    "integers": (
        stats.randint,
        [(0, 2), (1, 7), (-100, 100), (-(2**31), 2**30), (0, 10**15)],
    ),
}


def cases(table):
    return [pytest.param(name, each, id=f"{name}{each}") for name in table for each in table[name][1]]


def generator_for(*case):
    return kiln.random.default_rng(zlib.crc32(repr(case).encode()))


def draw(name, parameters, as_arrays, dtype, count=COUNT):
    rng = generator_for(name, parameters, as_arrays, dtype)
    given = [np.array([each]) for each in parameters] if as_arrays else parameters
    x = np.asarray(getattr(rng, name)(*given, size=count, dtype=dtype))
    assert x.dtype == dtype
    return x


def chi_square(observed, chances):
    """The p-value, after rare cells have joined their neighbours."""
    expected = np.asarray(chances) * np.sum(observed)
    starts, gathered = [0], 0
    for cell, each in enumerate(expected):
        gathered += each
        if gathered >= 20 and expected[cell + 1 :].sum() >= 20:
            starts.append(cell + 1)
            gathered = 0
    assert len(starts) >= 2
    return stats.chisquare(np.add.reduceat(observed, starts), np.add.reduceat(expected, starts)).pvalue


def p_value(x, distribution, is_continuous=True):
    """Cells end at quantiles, as x's type rounds them, so ties and underflow do no harm."""
    assert np.isfinite(x).all()
    edges = distribution.ppf(LEVELS)
    if is_continuous:
        edges = np.unique(edges.astype(x.dtype))
        edges = edges[(np.abs(edges) > 1e3 * np.finfo(x.dtype).tiny) | (edges == 0) & (edges[0] < 0)]
        if distribution.dist.name == "beta":  # the last few values below 1 take more than one rounding
            edges = edges[edges < 1 - 256 * np.finfo(x.dtype).eps]
        reach = (edges.astype(float) + np.nextafter(edges, inf).astype(float)) / 2
    else:
        reach = edges = np.unique(np.append(edges, edges[0] - 1))
    observed = np.diff(np.searchsorted(np.sort(x), edges, side="right"), prepend=0, append=x.size)
    return chi_square(observed, np.diff(distribution.cdf(reach), prepend=0, append=1))


either_way = pytest.mark.parametrize("as_arrays", [False, True], ids=["scalars", "arrays"])


@either_way
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("name", "parameters"), cases(CONTINUOUS))
def test_continuous(name, parameters, dtype, as_arrays):
    x, distribution = draw(name, parameters, as_arrays, dtype), CONTINUOUS[name][0](*parameters)
    low, high = np.array(distribution.support(), dtype)
    assert low <= x.min() <= x.max() <= high
    assert p_value(x, distribution) > LEAST_P_VALUE


@either_way
@pytest.mark.parametrize(("name", "parameters"), cases(DISCRETE))
def test_discrete(name, parameters, as_arrays):
    x = draw(name, parameters, as_arrays, "int64")
    assert p_value(x, DISCRETE[name][0](*parameters), is_continuous=False) > LEAST_P_VALUE


@either_way
@pytest.mark.parametrize(
    ("name", "parameters", "dtype"),
    [
        *[("poisson", (30,), dtype) for dtype in ("uint8", "int32", "float32", "float64")],
        *[("binomial", (200, 0.9), dtype) for dtype in ("uint8", "float32", "float64")],
        ("integers", (-100, 100), "int8"),
        ("integers", (-(2**31), 2**30), "int32"),
    ],
)
def test_counts_in_other_types(name, parameters, dtype, as_arrays):
    x = draw(name, parameters, as_arrays, dtype)
    assert p_value(x, DISCRETE[name][0](*parameters), is_continuous=False) > LEAST_P_VALUE


def test_float16_normals():
    assert p_value(draw("normal", (0, 1), False, "float16"), stats.norm()) > LEAST_P_VALUE


@pytest.mark.parametrize(("dtype", "levels"), [("float16", 2048), ("bfloat16", 256)])
def test_16_bit_uniforms_are_even_over_their_grid(dtype, levels):
    x = kiln.astype(generator_for(dtype).random(COUNT, dtype), "float32")
    counts = np.bincount(np.asarray(x * levels).astype(int))
    assert chi_square(counts, np.full(levels, 1 / levels)) > LEAST_P_VALUE


@pytest.mark.parametrize("dtype", ["uint32", "uint64"])
def test_wide_integers_have_no_bias_in_their_low_bits(dtype):
    """Without its retries, multiplying by this range would give multiples of 3 half of the time."""
    x = generator_for(dtype).integers(3 * (np.iinfo(dtype).max + 1) // 4, size=COUNT, dtype=dtype)
    assert chi_square(np.bincount((np.asarray(x) % 3).astype(int)), [1 / 3] * 3) > LEAST_P_VALUE


@pytest.mark.parametrize(
    "weights",
    [[1, 3], [0, 1, 0, 3, 0], [1e-300, 3e-300], [1e308, 1e308, 5e307], np.arange(1000), 0.5 ** np.arange(70)],
    ids=range(6),
)
def test_weights(weights):
    chances = np.divide(weights, np.max(weights))
    counts = np.bincount(
        np.asarray(generator_for(len(weights)).discrete(weights, COUNT)), minlength=len(weights)
    )
    assert not counts[chances == 0].any()
    assert chi_square(counts, chances / chances.sum()) > LEAST_P_VALUE


def test_each_element_follows_its_own_parameter():
    rng, shapes, means = generator_for("columns"), [0.3, 1, 40], [0.5, 12, 5000]
    gammas, counts = (
        np.asarray(rng.gamma(shapes, size=(COUNT, 3))),
        np.asarray(rng.poisson(means, (COUNT, 3))),
    )
    for i in range(3):
        assert p_value(gammas[:, i], stats.gamma(shapes[i])) > LEAST_P_VALUE
        assert p_value(counts[:, i], stats.poisson(means[i]), is_continuous=False) > LEAST_P_VALUE


@pytest.mark.parametrize(("count", "p"), [(4, None), (2, None), (2, [0.1, 0.2, 0.3, 0.4])])
def test_every_order_is_as_likely_as_it_should_be(count, p):
    rng, weights = generator_for(count, p), p or [0.25] * 4
    orders = list(itertools.permutations(range(4), count))
    chances = [
        np.prod([weights[k] / (1 - sum(weights[j] for j in o[:i])) for i, k in enumerate(o)]) for o in orders
    ]
    drawn = [rng.permutation(4) if count == 4 else rng.choice(4, count, False, p) for _ in range(1200)]
    seen = [tuple(np.asarray(each)) for each in drawn]
    assert set(seen) <= set(orders)
    assert chi_square([seen.count(each) for each in orders], chances) > LEAST_P_VALUE


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_normals_far_tails(dtype):
    z = abs(generator_for("tails", dtype).standard_normal(1 << 24, dtype))
    bounds = np.array([0, 3.5, 4, 4.25, 4.5, 4.75])
    beyond = np.asarray(kiln.sum(z >= kiln.asarray(bounds, dtype=dtype)[:, None], axis=1))
    assert (
        chi_square(-np.diff(beyond, append=0), -np.diff(2 * stats.norm.sf(bounds), append=0)) > LEAST_P_VALUE
    )


def test_neighbours_and_related_keys_are_independent():
    key = kiln.random.key(0)
    keys = [key, key.skip(1), key.skip(4), key.split(0), key.split(1), key.fold_in(0), kiln.random.key(1)]
    eighths = [(np.asarray(each.random(COUNT, "float32")) * 8).astype(int) for each in keys]
    for a, b in itertools.combinations(eighths, 2):
        assert chi_square(np.bincount(8 * a + b), [1 / 64] * 64) > LEAST_P_VALUE


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("uniform", (0, 1), (0, 0.999)),
        ("normal", (0, 1), (0, 1.02)),
        ("lognormal", (0, 1), (0.03, 1)),
        ("exponential", (1,), (1.03,)),
        ("cauchy", (0, 1), (0, 1.04)),
        ("gamma", (2.5, 1), (2.54, 1)),
        ("gamma", (0.01, 1), (0.0104, 1)),
        ("beta", (2, 5), (2, 5.1)),
        ("truncated_normal", (2, 5), (2, 4)),
        ("poisson", (30,), (30.15,)),
        ("poisson", (1e10,), (1e10 + 3e3,)),
        ("binomial", (100, 0.95), (100, 0.9505)),
        ("bernoulli", (0.5,), (0.507,)),
        ("integers", (0, 1000), (0, 999)),
    ],
)
def test_slightly_wrong_parameters_are_rejected(name, right, wrong):
    is_continuous = name in CONTINUOUS
    x = draw(name, wrong, False, "float32" if is_continuous else "int64")
    assert p_value(x, (CONTINUOUS | DISCRETE)[name][0](*right), is_continuous) < LEAST_P_VALUE


def test_common_approximations_are_rejected():
    rng = generator_for("approximations")
    rounded_normals = np.asarray(kiln.round(rng.normal(300, 300**0.5, COUNT)))
    assert p_value(rounded_normals, stats.poisson(300), is_continuous=False) < LEAST_P_VALUE
    twelve_uniforms = np.asarray(kiln.sum(rng.random((COUNT, 12)), axis=1) - 6)
    assert p_value(twelve_uniforms, stats.norm()) < LEAST_P_VALUE
