"""On the CPU, a large product that is reduced at once is computed in panels."""

import numpy as np
import pytest
import scipy.special

import kiln


def distances(xp, a, b):
    return xp.sum(a * a, axis=1)[:, None] + xp.sum(b * b, axis=1) - 2 * (a @ b.T)


def nearest(xp, a, b):
    apart = distances(xp, a, b)
    return xp.min(apart, axis=1), xp.argmin(apart, axis=1)


def nearest_both_ways(xp, a, b):
    apart = distances(xp, a, b)
    return xp.min(apart, axis=0), xp.min(apart, axis=1)


def column_sums(xp, a, b):
    return (xp.sum(xp.abs(a @ b.T), axis=0),)


def total(xp, a, b):
    return (xp.sum(xp.abs(a @ b.T)),)


def running_sums(xp, a, b):
    return (xp.max(xp.cumulative_sum(a @ b.T, axis=1), axis=1),)


def picked(xp, a, b):
    scores = a @ b.T
    labels = xp.arange(a.shape[0], device=a.device)[:, None] % b.shape[0]
    return (xp.max(scores, axis=1, keepdims=True) - xp.take_along_axis(scores, labels, axis=1),)


def gated(xp, x, gate, up):
    return ((xp.maximum(x @ gate.T, 0) * (x @ up.T)) @ up,)


def heads(xp, queries, keys):
    scores = queries @ keys.mT
    return ((scores - xp.max(scores, axis=-1, keepdims=True)) @ keys,)


def two_rounds(xp, a, b):
    for _ in range(2):
        a = a - xp.max(a @ b.T, axis=1, keepdims=True)
    return (a,)


def about_the_greatest(xp, a, b):
    scores = a @ b.T
    return (xp.sum(scores == xp.max(scores), axis=1),)


def shifted_rows(xp, a, b):
    scores = a @ b.T
    return (xp.max(scores[1:] - scores[:-1], axis=0) + xp.max(scores[:, 1:] - scores[:, :-1]),)


def kept(xp, a, b):
    scores = a @ b.T
    return scores, xp.max(scores, axis=1)


PAIRS = [(1531, 5), (2003, 5)]


def on_cpu(a):
    x = kiln.asarray(a, device="cpu", copy=True)
    kiln.eval(x)
    return x


def whole_numbers(shapes):
    """Their sums are exact in any order."""
    return [np.random.default_rng(i).integers(-9, 10, s).astype(np.float64) for i, s in enumerate(shapes)]


def count_products(*results):
    count = kiln.explain(*results).count("call: matmul")
    if not count:
        pytest.skip("without a BLAS, products are generated kernels")
    return count


@pytest.mark.parametrize(
    ("program", "shapes"),
    [
        *[(f, PAIRS) for f in (nearest, nearest_both_ways, column_sums, running_sums, picked, two_rounds)],
        (total, [(2048, 5), (1536, 5)]),
        (gated, [(9001, 5), (301, 5), (301, 5)]),
        (heads, [(5, 2, 500, 4), (5, 2, 600, 4)]),
        (heads, [(2, 1501, 4), (1100, 4)]),
    ],
)
def test_a_product_that_is_reduced_is_never_whole(program, shapes):
    arrays = whole_numbers(shapes)
    results = program(kiln, *map(on_cpu, arrays))
    assert count_products(*results) > 2
    assert "(1531, 2003)" not in kiln.explain(*results)
    kiln.eval(*results)
    for result, expected in zip(results, program(np, *arrays), strict=True):
        np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("program", [about_the_greatest, shifted_rows, kept])
def test_a_product_that_is_needed_whole_stays_so(program):
    arrays = whole_numbers(PAIRS)
    results = program(kiln, *map(on_cpu, arrays))
    assert count_products(*results) == 1
    for result, expected in zip(results, program(np, *arrays), strict=True):
        np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("axis", [0, 1, None])
def test_sums_keep_their_order(axis):
    a, b = map(on_cpu, whole_numbers([(2048, 5), (5, 1536)]))
    in_panels = kiln.sum(kiln.sin(a @ b), axis=axis)
    assert count_products(in_panels) > 1
    whole = a @ b
    kiln.eval(whole)
    np.testing.assert_array_equal(in_panels, kiln.sum(kiln.sin(whole), axis=axis))


def test_panels_fit_a_memory_limit_that_the_product_exceeds():
    arrays = whole_numbers([(256, 3), (3, 70001)])
    a, b = map(on_cpu, arrays)
    expected = scipy.special.logsumexp(arrays[0][-20:] @ arrays[1], axis=1)
    for room in (96 << 20, 12 << 20):
        kiln.set_memory_limit(kiln.stats("cpu")["live_bytes"] + room, device="cpu")
        try:
            sums = np.asarray(kiln.logsumexp(a @ b, axis=1))
        finally:
            kiln.set_memory_limit(None, device="cpu")
        np.testing.assert_allclose(sums[-20:], expected, rtol=1e-14)


def test_a_position_out_of_range_in_one_panel_fails_the_read():
    a, b = map(on_cpu, whole_numbers(PAIRS))
    labels = np.zeros((1531, 1), np.int64)
    labels[700] = 2003

    def losses():
        scores = a @ b.T
        return kiln.take_along_axis(scores, on_cpu(labels), axis=1)[:, 0] - kiln.max(scores, axis=1)

    assert count_products(losses()) > 1
    with pytest.raises(IndexError):
        np.asarray(losses())
