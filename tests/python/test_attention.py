"""Attention that stores no scores: the function, its paged cache, and the plain formula."""

import numpy as np
import pytest

import kiln
import nn_references
from support import peak_bytes

IS_CPU = str(kiln.empty(0).device) == "cpu"
DTYPE, TOLERANCE = ("float32", 1e-5) if IS_CPU else ("float16", 2e-2)


def drawn(seed, *shape, dtype=DTYPE):
    x = kiln.asarray(np.random.default_rng(seed).standard_normal(shape)).astype(dtype)
    kiln.eval(x)
    return x


def wide(x):
    return np.asarray(x.astype("float64"))


def assert_near(got, expected, tolerance=TOLERANCE):
    expected = expected if isinstance(expected, np.ndarray) else wide(expected)
    np.testing.assert_allclose(wide(got), expected, rtol=0, atol=tolerance * np.nanmax(abs(expected)))


def is_fused(x):
    return "call: attention" in kiln.explain(x)


@pytest.fixture
def has_kernels():
    if not is_fused(kiln.nn.attention(*[drawn(0, 4, 4)] * 3)):
        pytest.skip("this processor has no fused multiply-add")


@pytest.mark.parametrize(
    ("heads", "shared", "queries", "keys", "options"),
    [
        (2, 1, 200, 1100, {}),
        (1, 1, 1030, 1030, {"causal": True}),
        (3, 3, 97, 1500, {"window": 600, "scale": -0.3}),
        (6, 2, 1, 1300, {"lengths": [1025, 514], "causal": True}),
        (8, 1, 1, 700, {"lengths": [0, 700], "window": 3}),
        (2, 2, 100, 30, {"causal": True}),
    ],
)
def test_several_blocks_agree_with_float64(heads, shared, queries, keys, options):
    x = drawn(1, 2, heads, queries, 19), drawn(2, 2, shared, keys, 19), drawn(3, 2, shared, keys, 70)
    weights = drawn(4, 2, heads, queries, 70)
    with np.errstate(invalid="ignore"):
        assert_near(kiln.nn.attention(*x, **options), nn_references.attention(*map(wide, x), **options))
    gradient = kiln.grad(lambda x: (kiln.nn.attention(*x, **options) * weights).sum())
    for got, expected in zip(gradient(x), gradient([each.astype("float64") for each in x]), strict=True):
        assert_near(got, expected)


@pytest.mark.parametrize("dtype", [DTYPE, "float64"])
def test_a_paged_cache_has_derivatives_and_batches(dtype):
    pages, lengths = kiln.asarray([[3, 0, 99], [1, 3, 2]]), kiln.asarray([9, 15])
    x = tuple(drawn(i, *s, dtype=dtype) for i, s in enumerate([(2, 4, 3, 8), (4, 2, 5, 8), (4, 2, 5, 6)]))

    def paged(q, k, v):
        return kiln.nn.attention(q, k, v, causal=True, lengths=lengths, pages=pages)

    def gathered(q, *cache):
        k, v = (kiln.moveaxis(each[pages % 4], 1, 2).reshape(2, 2, 15, -1) for each in cache)
        return kiln.nn.attention(q, k, v, causal=True, lengths=lengths)

    def results(f):
        yield f(*x)
        yield from kiln.grad(lambda x: (f(*x) ** 2).sum())(x)
        yield kiln.jvp(f, x, x)[1]
        yield kiln.vmap(f, (0, None, None))(kiln.stack([x[0], -x[0]]), *x[1:])
        yield kiln.loop(lambda q: q + f(q, *x[1:]).sum(axis=-1, keepdims=True) / 64, 7, x[0])

    for got, expected in zip(results(paged), results(gathered), strict=True):
        assert_near(got, expected)


def test_pages_are_checked():
    q, cache = drawn(1, 2, 4, 1, 8), drawn(2, 3, 2, 5, 8)
    with pytest.raises(TypeError, match="pages are integers"):
        kiln.nn.attention(q, cache, cache, pages=kiln.ones((2, 1)))
    with pytest.raises(ValueError, match="tokens of a page"):
        kiln.nn.attention(q, cache[0], cache[0], pages=[[0], [1]])
    with pytest.raises(ValueError, match="each sequence in q"):
        kiln.nn.attention(q, cache, cache, pages=[[0], [1], [2]])
    with pytest.raises(ValueError, match="not in the cache"):
        wide(kiln.nn.attention(q, cache, cache, pages=[[0], [3]]))
    with pytest.raises(ValueError, match="more than the number of keys"):
        wide(kiln.nn.attention(q, cache, cache, pages=[[0], [1]], lengths=6))
    assert not wide(kiln.nn.attention(q, cache, cache, pages=kiln.zeros((2, 0), dtype=int))).any()


def by_hand(x, axis):
    weights = kiln.exp(x - x.max(axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)


ROWS = 130 if IS_CPU else 1700
SCORES = {
    "divided": lambda xp, s, mask, bias: s / 4,
    "biased": lambda xp, s, mask, bias: bias + 0.25 * s,
    "masked": lambda xp, s, mask, bias: xp.where(mask, s * -0.25, -np.inf),
    "filled": lambda xp, s, mask, bias: xp.where(~mask, -3e4, s / abs(bias[0, 0, 0, 0])),
}


@pytest.mark.usefixtures("has_kernels")
@pytest.mark.parametrize("softmax", [by_hand, kiln.softmax])
@pytest.mark.parametrize("name", SCORES)
def test_the_plain_formula_stores_no_scores(name, softmax):
    q, k, v = drawn(1, 2, 4, ROWS, 16), drawn(2, 4, 90, 16), drawn(3, 2, 1, 90, 24)
    mask, bias = kiln.tril(kiln.ones((ROWS, 90), dtype=bool), k=-1), drawn(4, 2, 1, 1, 90)
    got = softmax(SCORES[name](kiln, q @ k.mT, mask, bias), axis=-1) @ v
    assert is_fused(got)
    scores = SCORES[name](np, wide(q) @ wide(k).mT, np.asarray(mask), wide(bias))
    with np.errstate(invalid="ignore"):  # a row that sees nothing is NaN
        assert_near(got, nn_references.softmax(scores, -1) @ wide(v))


def test_the_plain_formulas_bits_depend_on_no_earlier_scale_and_on_no_way_of_giving_it():
    q = drawn(1, 8, ROWS, 16)

    def attend(q, scale):
        return kiln.softmax(q @ q.mT * scale, axis=-1) @ q

    first = wide(attend(q, 0.25))
    assert_near(attend(q, 0.5), nn_references.attention(*[wide(q)] * 3, scale=0.5))
    stored = kiln.asarray([0.25, 0], dtype=DTYPE)[:1]
    for again in attend(q, 0.25), attend(q, stored), kiln.record(attend, q, 0.5)(q, 0.25):
        np.testing.assert_array_equal(wide(again), first)


@pytest.mark.parametrize("dtype", [DTYPE, "float64"])
def test_a_bias_of_minus_infinity_hides_nan_from_the_function_and_not_from_the_formula(dtype):
    is_hidden, q = kiln.arange(ROWS) == 3, kiln.ones((8, ROWS, 4), dtype=dtype)
    k, bias = kiln.where(is_hidden[:, None], np.nan, q), kiln.where(is_hidden, -np.inf, 0).astype(dtype)
    assert_near(kiln.nn.attention(q, k, q, bias=bias), q)
    assert np.isnan(wide(kiln.softmax(q @ k.mT + bias, axis=-1) @ q)).all()
    assert kiln.nn.attention(q[:0], k[:0], q[:0]).tolist() == []


def test_what_only_looks_like_attention_is_computed_as_written():
    q, k, v = (drawn(i, 8, 70, 70) for i in range(3))
    held = by_hand(q @ k.mT / 8, -1)
    variants = [
        lambda xp, s: s - s.max(axis=-2, keepdims=True),
        lambda xp, s: s - s.max(axis=-1)[:, None, :],
        lambda xp, s: s - s.max(axis=-1, keepdims=True)[:, ::-1],
        lambda xp, s: s - s.mT.max(axis=-1, keepdims=True),
    ]
    assert not is_fused(held @ v + held)
    for shifted in variants:
        results = []
        for xp, (a, b, c) in (kiln, (q, k, v)), (np, map(wide, (q, k, v))):
            weights = xp.exp(shifted(xp, a @ b.mT / 8))
            results.append(weights / weights.sum(axis=-1, keepdims=True) @ c)
        assert not is_fused(results[0])
        assert_near(*results)


@pytest.mark.usefixtures("has_kernels")
def test_a_recorded_step_writes_to_its_cache_in_place():
    def step(cache, position, x):
        cache[:, :, position : position + 1] = x
        return kiln.nn.attention(x, cache, cache, lengths=position + 1)

    cache, tokens = drawn(1, 1, 3, 4000, 16), drawn(2, 1, 3, 3, 16)
    replay = kiln.record(step, cache, 0, tokens[:, :, :1])
    kiln.eval(replay(cache, 0, tokens[:, :, :1]))
    results = []

    def two_more():
        results.extend(replay(cache, i, tokens[:, :, i : i + 1]) for i in (1, 2))
        return results[-1]

    assert peak_bytes(two_more) < cache.nbytes / 4
    assert_near(results[-1], kiln.nn.attention(tokens[:, :, 2:], tokens, tokens))


@pytest.mark.skipif("sm_90" not in kiln.Device().description, reason="elsewhere a GPU stores float32 scores")
@pytest.mark.parametrize("width", [40, 128])
def test_float32_scores_that_would_take_much_memory_are_not_stored(width):
    """The last queries alone have few scores, and so take the composition."""
    draw, tokens, last = kiln.random.default_rng(1), 20011, 50
    q, k, v = (draw.standard_normal((4, tokens, width), dtype=kiln.float32) for _ in range(3))
    assert "call: attention" in kiln.explain(kiln.nn.attention(q, k, v, causal=True))

    def of_last(q, k, v):
        return kiln.nn.attention(q, k, v, causal=True)[:, -last:].sum(axis=1).max()

    whole, part = (kiln.value_and_grad(of_last, argnums=(0, 1, 2))(x, k, v) for x in (q, q[:, -last:]))
    for got, expected in zip(
        (whole[0], whole[1][0][:, -last:], *whole[1][1:]), (part[0], *part[1]), strict=True
    ):
        assert float(abs(got - expected).max()) < 1e-4 * float(abs(expected).max())
