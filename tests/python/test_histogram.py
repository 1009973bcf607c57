"""bincount and histogram, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiln
from support import EXACT, INTEGERS, assert_close, assert_same, generators, small_numbers

sizes = st.sampled_from([1, 7, 3000])
weight_types = st.sampled_from([None, "int32", "float32", "float64"])


@given(generators, sizes, st.sampled_from(EXACT), weight_types, st.sampled_from([0, 5, 300]))
def test_bincount(rng, size, dtype, weight_type, minlength):
    x = rng.integers(0, 120, size).astype(dtype)
    weights = weight_type and small_numbers(rng, size, weight_type)
    expected = np.bincount(x.astype("int64"), weights, minlength)
    assert_same(kiln.bincount(kiln.asarray(x), weights, minlength), expected)


@given(
    generators,
    sizes,
    st.sampled_from([*INTEGERS, "float32", "float64"]),
    weight_types,
    st.sampled_from([1, 10, 200, [0, 1, 1, 50], [0.5, 7.25, np.inf]]),
    st.sampled_from([None, (0, 100), (3, 3), (0.1, 0.7)]),
    st.booleans(),
)
def test_histogram(rng, size, dtype, weight_type, bins, limits, density):
    x = (rng.integers(0, 1200, size) / 10).astype(dtype)
    weights = weight_type and small_numbers(rng, size, weight_type)
    counts, edges = kiln.histogram(kiln.asarray(x), bins, limits, density, weights)
    expected_edges = np.histogram_bin_edges(x, bins, limits)
    assert_same(edges, expected_edges)
    if weight_type and weights.dtype.kind == "i":
        weights = weights.astype("int64")  # NumPy's sums would wrap
    assert_close(counts, np.histogram(x, bins, limits, density, weights)[0])


def test_the_edges_of_float32_elements_round_as_numpys_do():
    x = np.random.default_rng(0).normal(size=100).astype("float32")
    for actual, expected in zip(kiln.histogram(kiln.asarray(x), 77), np.histogram(x, 77), strict=True):
        assert_same(actual, expected)


def test_bad_arguments():
    x = kiln.asarray([1, 2])
    for bins, message in [(0, "0 bins"), ("best", "estimator"), ([2, 1], "ascend")]:
        with pytest.raises(ValueError, match=message):
            kiln.histogram(x, bins)
    with pytest.raises(TypeError):
        kiln.histogram(x, 2.5)
    with pytest.raises(ValueError, match="negative"):
        kiln.bincount(-x)


@given(
    generators,
    st.sampled_from([0, 1, 500]),
    st.sampled_from(["int16", "float32", "float64"]),
    weight_types,
    st.sampled_from([4, (3, 5), [0, 9, 9.5, 120], [[0, 50, 99], 2]]),
    st.sampled_from([None, [(0, 100), (20.5, 70)], [None, (3, 3)]]),
    st.booleans(),
)
def test_histogram2d(rng, size, dtype, weight_type, bins, limits, density):
    x, y = (rng.integers(0, 1200, (2, size)) / 10).astype(dtype)
    weights = weight_type and abs(small_numbers(rng, size, weight_type))
    actual = kiln.histogram2d(kiln.asarray(x), y, bins, limits, density, weights)
    for own, theirs in zip(actual, np.histogram2d(x, y, bins, limits, density, weights), strict=True):
        assert_close(own, theirs, atol=1e-6 * density * np.nanmax(theirs, initial=0))


def test_histogramdd():
    points = np.random.default_rng(0).normal(size=(200, 3))
    for sample, bins in [(points, (2, 3, 4)), (list(points.T), 3), (points[:, 0], 5)]:
        (counts, edges), (expected, their_edges) = (
            kiln.histogramdd(sample, bins),
            np.histogramdd(sample, bins),
        )
        assert_same(counts, expected)
        assert_same(kiln.concat(edges), np.concat(their_edges))
    with pytest.raises(ValueError, match="coordinates have shapes"):
        kiln.histogram2d([1, 2], [1, 2, 3])
