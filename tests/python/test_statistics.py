"""Weighted statistics, the reductions that leave NaNs out, and running extremes, against NumPy."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln
from support import (
    ALL,
    FLOATS,
    REAL,
    arrays,
    assert_close,
    assert_same,
    axes_of,
    axis_of,
    generators,
    on_cpu,
    shapes,
    small_numbers,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, of lines that hold only NaN


@st.composite
def with_gaps(draw, dtypes=ALL, min_side=0):
    a = draw(arrays(dtypes + FLOATS * 2, shapes(1, 3, min_side, 4), special=draw(st.booleans())))
    if a.dtype.kind in "fc":
        a[draw(generators).random(a.shape) < 0.4] = np.nan
    return a


@given(
    with_gaps(),
    st.sampled_from(["nansum", "nanprod", "nanmean", "nanvar", "nanstd"]),
    st.booleans(),
    st.data(),
)
def test_sums_and_moments(a, name, keepdims, data):
    options = {"axis": data.draw(axes_of(a)), "keepdims": keepdims}
    if name in ("nanvar", "nanstd"):
        assume(not np.isinf(a).any())  # NumPy takes the NaN of inf - inf for a gap
        options["ddof"] = data.draw(st.integers(0, 1))
    assume(name != "nanprod" or a.dtype != np.float16)  # NumPy's partial products overflow
    assert_close(getattr(kiln, name)(kiln.asarray(a), **options), getattr(np, name)(a, **options))


@given(with_gaps(REAL, 1), st.sampled_from(["min", "max"]), st.booleans(), st.data())
def test_extremes_and_their_positions(a, name, keepdims, data):
    axis, x = data.draw(st.none() | axis_of(a)), kiln.asarray(a)
    extreme = getattr(np, f"nan{name}")
    assert_same(getattr(kiln, f"nan{name}")(x, axis, keepdims=keepdims), extreme(a, axis, keepdims=keepdims))
    position = getattr(kiln, f"nanarg{name}")
    if np.isnan(a).all(axis).any():
        with pytest.raises(ValueError, match="only NaN"):
            np.asarray(position(x, axis))
    else:  # NumPy's own can point at a NaN, where the extreme is infinite
        expected = np.argmax(a == extreme(a, axis, keepdims=True), axis, keepdims=keepdims)
        assert_same(position(x, axis, keepdims=keepdims), expected)


@given(with_gaps(("int32",), 1), st.sampled_from([0, 30, 100, [50, 75]]), st.booleans(), st.data())
def test_quantiles(a, q, keepdims, data):
    assume(not np.isinf(a).any())
    axis, x = data.draw(st.none() | axis_of(a)), kiln.asarray(a)
    dtype = a.dtype if a.dtype.kind == "f" else np.float64
    expected = np.nanpercentile(a.astype("float64"), q, axis, keepdims=keepdims).astype(dtype)
    assert_close(kiln.nanpercentile(x, q, axis, keepdims=keepdims), expected, atol=16 * np.finfo(dtype).eps)
    assert_close(kiln.nanmedian(x, axis, keepdims=keepdims), np.nanmedian(a, axis, keepdims=keepdims))


@given(with_gaps(("bool", "uint8", "int64")), st.data())
def test_scans(a, data):
    axis, x = data.draw(axis_of(a)), kiln.asarray(a)
    assert_same(kiln.cumulative_max(x, axis), np.maximum.accumulate(a, axis))
    assert_same(kiln.cumulative_min(x, axis), np.minimum.accumulate(a, axis))
    assert_same(kiln.nancumsum(x), np.nancumsum(a))
    assert_same(kiln.nancumprod(x, axis), np.nancumprod(a, axis))


@pytest.mark.parametrize(("shape", "axis"), [((300_001,), 0), ((50_001, 3), 0), ((9, 5001), 1)])
@pytest.mark.parametrize("dtype", ["float32", "int16"] if on_cpu else ["float32"])
def test_long_running_extremes(shape, axis, dtype):
    a = np.random.default_rng(0).normal(size=shape).cumsum(axis).astype(dtype)
    if dtype == "float32":
        a.flat[a.size * 3 // 4] = np.nan
    assert_same(kiln.cumulative_max(kiln.asarray(a), axis), np.maximum.accumulate(a, axis))
    assert_same(kiln.cumulative_min(kiln.asarray(a), axis), np.minimum.accumulate(a, axis))


def test_a_gap_has_no_derivative_and_spoils_no_other():
    x = kiln.asarray([1.0, np.nan, 3.0])
    slopes = {
        kiln.nansum: [1, 0, 1],
        kiln.nanprod: [3, 0, 1],
        kiln.nanmean: [0.5, 0, 0.5],
        kiln.nanvar: [-1, 0, 1],
        kiln.nanstd: [-0.5, 0, 0.5],
        kiln.nanmax: [0, 0, 1],
        kiln.nanmedian: [0.5, 0, 0.5],
    }
    for function, expected in slopes.items():
        assert_close(kiln.grad(function)(x), np.array(expected, float))


def test_gaps_are_found_before_the_type_changes():
    x = kiln.asarray([2.0, np.nan, 3.0])
    assert int(kiln.nanprod(x, dtype="int32")) == 6
    with pytest.raises(TypeError, match="no NaN"):
        kiln.nanmean(x, dtype="int32")


@given(
    arrays(shape=shapes(1, 3, 1, 4)),
    generators,
    st.sampled_from([None, "int8", *FLOATS]),
    st.booleans(),
    st.data(),
)
def test_average(a, rng, weight_type, keepdims, data):
    axes = data.draw(st.none() | hnp.valid_tuple_axes(a.ndim, min_size=1))
    shape = a.shape if axes is None or data.draw(st.booleans()) else tuple(a.shape[axis] for axis in axes)
    weights = weight_type and rng.integers(1, 5, shape).astype(weight_type)
    actual = kiln.average(kiln.asarray(a), axes, weights, True, keepdims=keepdims)
    for own, theirs in zip(actual, np.average(a, axes, weights, True, keepdims=keepdims), strict=True):
        assert_close(own, theirs)


@given(
    generators,
    st.sampled_from([(7,), (1, 7), (4, 7)]),
    st.sampled_from(["int8", "float32", "complex128"]),
    st.booleans(),
    st.data(),
)
def test_cov_and_corrcoef(rng, shape, dtype, rowvar, data):
    m, y = (
        small_numbers(rng, shape, dtype),
        data.draw(st.sampled_from([None, rng.normal(size=7), rng.normal(size=(2, 7))])),
    )
    if not rowvar:
        m, y = m.T, None if y is None else y.T
    options = {
        "bias": st.booleans(),
        "ddof": st.sampled_from([0, 2]),
        "fweights": st.just(rng.integers(1, 4, 7)),
        "aweights": st.just(rng.random(7) + 1),
    }
    options = data.draw(st.fixed_dictionaries({}, optional=options))
    assert_close(kiln.cov(kiln.asarray(m), y, rowvar, **options), np.cov(m, y, rowvar, **options), atol=1e-13)
    assert_close(kiln.corrcoef(kiln.asarray(m), y, rowvar), np.corrcoef(m, y, rowvar), atol=1e-14)


@pytest.mark.parametrize("shape", [(), (0,), (1,), (0, 3), (2, 0), (2, 1)])
def test_cov_of_too_little(shape):
    assert_same(kiln.cov(kiln.ones(shape)), np.cov(np.ones(shape)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: kiln.average(x, weights=[1, -1, 0]), "add up to 0"),
        (lambda x: kiln.average(x[None], weights=x), "fit neither"),
        (lambda x: kiln.cov(x, fweights=[1, 0.5, 1]), "whole numbers"),
        (lambda x: kiln.cov(x, aweights=[1, -1, 1]), "negative"),
        (lambda x: kiln.cov(x, aweights=[1, 1]), "3 observations"),
        (lambda x: kiln.cov(x[None, None]), "more than 2"),
        (lambda x: kiln.corrcoef(x, x[1:]), "do not join"),
        (lambda x: kiln.nanmax(x[:0]), "no elements"),
        (lambda x: kiln.nanquantile(x, 2), "between 0 and 1"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        np.asarray(call(kiln.arange(3.0)))
