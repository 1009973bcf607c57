"""Reductions, scans and differences."""

import numpy as np
import pytest
import scipy.special
from hypothesis import assume, given
from hypothesis import strategies as st

import kiln
from support import (
    ALL,
    EXACT,
    REAL,
    arrays,
    assert_close,
    assert_same,
    axes_of,
    axis_of,
    shapes,
    small_numbers,
)

WIDE = (*EXACT, "float32", "float64")


@pytest.mark.parametrize("name", ["sum", "all", "any", "count_nonzero"])
@given(a=arrays(special=True), keepdims=st.booleans(), data=st.data())
def test_sums(name, a, keepdims, data):
    options = {"axis": data.draw(axes_of(a)), "keepdims": keepdims}
    assert_same(getattr(kiln, name)(kiln.asarray(a), **options), getattr(np, name)(a, **options))


@given(arrays(WIDE, shapes(max_dims=2)), st.data())
def test_prod(a, data):
    axis = data.draw(axes_of(a))
    assert_close(kiln.prod(kiln.asarray(a), axis=axis), np.prod(a, axis=axis), ulps=64)


@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax"])
@given(a=arrays(REAL, shapes(1, min_side=1), special=True), keepdims=st.booleans(), data=st.data())
def test_extremes(name, a, keepdims, data):
    options = {
        "axis": data.draw(st.none() | axis_of(a) if "arg" in name else axes_of(a)),
        "keepdims": keepdims,
    }
    assert_same(getattr(kiln, name)(kiln.asarray(a), **options), getattr(np, name)(a, **options))


@pytest.mark.parametrize("name", ["mean", "var", "std"])
@given(a=arrays(WIDE, shapes(min_side=2)), data=st.data())
def test_moments(name, a, data):
    options = {"axis": data.draw(axes_of(a))}
    if name != "mean":
        options["correction"] = data.draw(st.sampled_from([0, 0.5]))
    assert_close(getattr(kiln, name)(kiln.asarray(a), **options), getattr(np, name)(a, **options), ulps=256)


@pytest.mark.parametrize("name", ["softmax", "logsumexp"])
@given(a=arrays(("float32", "float64"), shapes(1, min_side=1)), data=st.data())
def test_exponential_sums_do_not_overflow(name, a, data):
    axis = data.draw(axes_of(a))
    assume(axis != ())
    expected = getattr(scipy.special, name)(a + 1000, axis=axis)
    assert_close(getattr(kiln, name)(kiln.asarray(a + 1000), axis=axis), expected, ulps=64)


def test_exponential_sums_of_long_rows():
    """Such rows are taken in pieces, which leave a few elements over."""
    a = np.random.default_rng(0).normal(size=(8, 70001)).astype(np.float32)
    a[0] += 1000
    a[1, :35000] = a[2] = -np.inf
    a[3, 5], a[4, 5], a[5, -1] = np.inf, np.nan, np.inf
    a[6:] -= 40
    a[6, 5] = a[7, -1] = 0
    with np.errstate(invalid="ignore"):
        sums = np.logaddexp.reduce(a.astype(np.float64), axis=1)
        weights = np.exp(a - np.where(np.isfinite(sums), sums, np.nan)[:, None])
    np.testing.assert_allclose(kiln.logsumexp(kiln.asarray(a), axis=1), sums, rtol=2e-6)
    np.testing.assert_allclose(kiln.softmax(kiln.asarray(a), axis=1), weights, rtol=4e-6)


def test_exponential_sums_over_several_long_axes():
    a = np.random.default_rng(0).normal(size=(2, 301, 303))
    x = kiln.asarray(a)
    assert_close(kiln.logsumexp(x, axis=(1, 2)), scipy.special.logsumexp(a, axis=(1, 2)), ulps=8)
    assert_close(kiln.softmax(x, axis=(1, 2)), scipy.special.softmax(a, axis=(1, 2)), ulps=16)


def test_reductions_of_nothing():
    assert_same(kiln.sum(kiln.zeros(0)), 0.0)
    assert kiln.max(kiln.zeros((0, 3)), axis=1).shape == (0,)
    with pytest.raises(ValueError, match="max"):
        kiln.max(kiln.zeros((3, 0)), axis=1)
    with pytest.raises(ValueError, match="axis 2"):
        kiln.sum(kiln.zeros((3, 0)), axis=2)


@pytest.mark.parametrize("name", ["cumulative_sum", "cumulative_prod"])
@given(a=arrays(ALL, shapes(1, max_side=4)), include_initial=st.booleans(), data=st.data())
def test_scans(name, a, include_initial, data):
    options = {"axis": data.draw(axis_of(a)), "include_initial": include_initial}
    assert_close(getattr(kiln, name)(kiln.asarray(a), **options), getattr(np, name)(a, **options))


@pytest.mark.parametrize(
    ("shape", "axis"), [((1025,), 0), ((3_000_017,), 0), ((3, 70_001), 1), ((70_001, 3), 0), ((300, 5000), 1)]
)
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_long_scans(shape, axis, dtype):
    a = small_numbers(np.random.default_rng(0), shape, dtype)
    assert_same(kiln.cumulative_sum(kiln.asarray(a), axis=axis), np.cumulative_sum(a, axis=axis))
    signs = np.where(a < 0, -1, 1).astype(dtype)
    assert_same(kiln.cumulative_prod(kiln.asarray(signs), axis=axis), np.cumulative_prod(signs, axis=axis))


def test_a_scan_of_a_matrix_needs_an_axis():
    with pytest.raises(ValueError, match="needs an axis"):
        kiln.cumulative_sum(kiln.ones((2, 2)))


@given(arrays(shape=shapes(1)), st.integers(1, 3), st.booleans(), st.booleans(), st.data())
def test_diff(a, n, prepend, append, data):
    options = {"axis": data.draw(axis_of(a)), "n": n}
    if prepend:
        options["prepend"] = a.dtype.type(1)
    if append:
        options["append"] = a
    assert_same(kiln.diff(kiln.asarray(a), **options), np.diff(a, **options))


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((301, 1001), "float16"), ((2, 1500, 260), "float32"), ((70, 4099), "int64"), ((5000, 30), "float32")],
)
def test_columns_of_a_moderate_matrix(shape, dtype):
    """A GPU's threads take these abreast."""
    values = np.random.default_rng(1).integers(-3, 4, shape).astype(dtype)
    x = kiln.asarray(values)
    np.testing.assert_array_equal(np.asarray(x.sum(axis=-2)), values.sum(axis=-2, dtype=np.float64))
    np.testing.assert_array_equal(np.asarray(x.argmax(axis=-2)), values.argmax(axis=-2))
    centred = x - (x * x).max(axis=-2, keepdims=True)
    np.testing.assert_array_equal(np.asarray(centred), values - (values * values).max(axis=-2, keepdims=True))
