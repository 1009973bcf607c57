"""Convolution, windows, interpolation, slopes, integrals, polynomials and kron, against NumPy."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import kiln
from support import (
    ALL,
    COMPLEX,
    FLOATS,
    INTEGERS,
    REAL,
    arrays,
    assert_close,
    assert_same,
    axis_of,
    generators,
    on_cpu,
    peak_bytes,
    shapes,
    small_numbers,
)

SIGNED = ("int8", "int64", *FLOATS, *COMPLEX)
vectors = st.sampled_from([(1,), (2,), (3,), (6,), (32,), (33,), (70,)])
modes = st.sampled_from(["full", "same", "valid"])


@given(arrays(ALL, vectors, special=True), arrays(ALL, vectors, special=True), modes, st.booleans())
def test_convolve_and_correlate(a, v, mode, correlates):
    name = "correlate" if correlates else "convolve"
    assume(np.result_type(a, v).kind != "c" or np.isfinite([*a, *v]).all())
    assert_same(getattr(kiln, name)(kiln.asarray(a), v, mode), getattr(np, name)(a, v, mode))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_the_gradient_in_a_filter_of_a_long_signal(mode):
    rng = np.random.default_rng(0)
    a, v = rng.integers(-3, 4, 500).astype(float), np.ones(41)
    factors = rng.integers(-3, 4, np.convolve(a, v, mode).size).astype(float)
    expected = [np.convolve(a, unit, mode) @ factors for unit in np.eye(41)]
    assert_same(kiln.grad(lambda v: kiln.convolve(a, v, mode) @ factors)(kiln.asarray(v)), expected)


def test_a_short_filter_is_one_kernel():
    x = kiln.asarray(np.arange(10000.0))
    weights = kiln.asarray([1.0, -2.0, 1.0])
    before = kiln.stats()["launches"]
    kiln.eval(abs(kiln.convolve(x * x, weights, "valid")))
    assert kiln.stats()["launches"] == before + 1


def test_long_filters_and_polynomials_store_no_terms():
    x = kiln.asarray(np.linspace(0, 1, 50_000))
    assert (
        peak_bytes(lambda: kiln.grad(lambda a: kiln.sum(kiln.convolve(a, a[:300]) ** 2))(x)) < 16 * x.nbytes
    )
    if on_cpu:  # elsewhere its long kernels are slow to compile
        assert peak_bytes(lambda: kiln.polyval(x[:2000], x)) < 16 * x.nbytes


@given(arrays(shape=shapes(1, 3)), st.data())
def test_sliding_windows(a, data):
    axes = data.draw(st.none() | st.lists(axis_of(a), max_size=3).map(tuple))
    widths = tuple(data.draw(st.integers(0, 3)) for _ in (a.shape if axes is None else axes))
    x = kiln.asarray(a)
    if data.draw(st.booleans()):
        a, x = a[::-1].T, x[::-1].T
    try:
        expected = sliding_window_view(a, widths, axes)
    except ValueError:
        with pytest.raises(ValueError, match="does not fit"):
            kiln.sliding_window_view(x, widths, axes)
        return
    windows = kiln.sliding_window_view(x, widths, axes)
    assert_same(windows, expected)
    x[...], a[...] = x[::-1].copy(), a[::-1].copy()
    assert_same(windows[::2].T, expected[::2].T)


def test_windows_take_writes_only_if_asked():
    x = kiln.zeros(4)
    with pytest.raises(ValueError, match="read-only"):
        kiln.sliding_window_view(x, 2)[1] = 1
    kiln.sliding_window_view(x, 2, writeable=True)[1] = 1
    assert x.tolist() == [0, 1, 1, 0]


@given(
    arrays(REAL, special=True),
    generators,
    st.integers(1, 9),
    st.sampled_from(ALL),
    st.sampled_from([{}, {"left": -7}, {"right": 0.5}, {"period": 3}, {"period": -5.5}]),
)
def test_interp(x, rng, count, dtype, options):
    xp = np.sort(rng.integers(-6, 7, count) / 2)
    if "period" in options:
        xp = rng.permutation(np.unique(xp % abs(options["period"])))
    fp = small_numbers(rng, xp.shape, dtype, special=True)
    assert_close(kiln.interp(kiln.asarray(x), xp, fp, **options), np.interp(x, xp, fp, **options), atol=1e-14)


def test_interp_has_a_slope_at_its_points():
    slope = kiln.vmap(kiln.grad(lambda x: kiln.interp(x, [0, 1, 3], [0, 2, 3])))
    assert slope(kiln.asarray([-1.0, 0, 0.5, 1, 3, 4])).tolist() == [0, 2, 2, 0.5, 0.5, 0]


def spacings_for(rng, extent):
    return st.sampled_from(
        [0.5, -2, np.cumsum(rng.integers(1, 4, extent)), rng.random(extent) + np.arange(extent) * 2]
    )


@given(arrays(("uint8", *SIGNED), shapes(1, 3, min_side=3)), generators, st.sampled_from([1, 2]), st.data())
def test_gradient(f, rng, edge_order, data):
    axes = data.draw(st.none() | st.lists(st.integers(0, f.ndim - 1), min_size=1, unique=True).map(tuple))
    spacings = [data.draw(spacings_for(rng, f.shape[axis])) for axis in axes or range(f.ndim)]
    spacings = data.draw(st.sampled_from([[], [3], spacings]))
    actual = kiln.gradient(kiln.asarray(f), *spacings, axis=axes, edge_order=edge_order)
    expected = np.gradient(f, *spacings, axis=axes, edge_order=edge_order)
    assert isinstance(actual, tuple) == isinstance(expected, tuple)
    for own, theirs in (
        zip(actual, expected, strict=True) if isinstance(actual, tuple) else [(actual, expected)]
    ):
        assert_close(own, theirs, atol=64 * float(np.finfo(theirs.dtype).eps))


def test_gradient_at_the_edges_of_its_domain():
    assert kiln.gradient([1, 3]).tolist() == [2, 2]
    close = np.array([0, 1e-25, 3e-25], "float32")
    assert_close(
        kiln.gradient(np.array([0, 1, 9], "float32"), close, edge_order=2)[1:],
        np.array([2e25, 6e25], "float32"),
    )
    assert float(kiln.gradient([1, np.nan, 3], [0, 1, 2])[1]) == 1
    nanoseconds = 1_700_000_000 * 10**9 + np.array([0, 1, 3])
    assert kiln.gradient([0, 2, 6], nanoseconds).tolist() == [2, 2, 2]
    assert float(kiln.trapezoid([1, 1, 1], nanoseconds)) == 3


@given(arrays(SIGNED, shapes(1, 3)), generators, st.data())
def test_trapezoid(y, rng, data):
    axis = data.draw(axis_of(y))
    steps = np.diff(small_numbers(rng, y.shape, "float32"), axis=axis)
    choices = [
        {},
        {"dx": 0.5},
        {"x": small_numbers(rng, y.shape[axis], "int32")},
        {"x": small_numbers(rng, y.shape, "float32")},
    ]
    options = data.draw(st.sampled_from(choices + [{"dx": steps}] * (y.shape[axis] > 1)))
    assert_same(kiln.trapezoid(kiln.asarray(y), axis=axis, **options), np.trapezoid(y, axis=axis, **options))


@given(arrays(INTEGERS + SIGNED[3:], st.integers(1, 5).map(lambda n: (n,))), arrays(SIGNED))
def test_polyval(p, x):
    dtype = np.result_type(p, x)
    assert_close(kiln.polyval(p, kiln.asarray(x)), np.polyval(p.astype(dtype), x.astype(dtype)), ulps=2)


@given(
    generators,
    st.integers(0, 4),
    st.sampled_from([(), (1,), (3,)]),
    st.sampled_from(["int64", "float32", "float64"]),
    st.booleans(),
    st.sampled_from([{}, {"full": True}, {"cov": True}, {"cov": "unscaled"}]),
)
def test_polyfit(rng, degree, columns, dtype, is_weighted, options):
    x, y = (rng.permutation(12) - 4).astype(dtype), rng.normal(size=(12, *columns))
    w = rng.random(12) + 0.5 if is_weighted else None
    actual, expected = (
        kiln.polyfit(kiln.asarray(x), y, degree, w=w, **options),
        np.polyfit(x, y, degree, w=w, **options),
    )
    for own, theirs in zip(actual, expected, strict=True) if options else [(actual, expected)]:
        assert np.shape(own) == np.shape(theirs)
        np.testing.assert_allclose(np.asarray(own), theirs, rtol=1e-9, atol=1e-11)


def test_a_fit_with_too_few_points_warns():
    with pytest.warns(RuntimeWarning, match="poorly conditioned"):
        fit = kiln.polyfit([1, 2], [3, 5], 3)
    assert_close(kiln.polyval(fit, [1, 2]), np.array([3.0, 5.0]), ulps=64)
    assert kiln.polyfit([1, 2], [3, 5], 3, full=True)[1].shape == (0,)


@given(arrays(shape=shapes(max_side=3)), arrays(shape=shapes(max_side=3)))
def test_kron(a, b):
    assert_same(kiln.kron(kiln.asarray(a), b), np.kron(a, b))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: kiln.convolve(x, []), "vector with elements"),
        (lambda x: kiln.correlate(x[None], x), "vector with elements"),
        (lambda x: kiln.convolve(x, x, "middle"), "mode"),
        (lambda x: kiln.interp(1, x, x[1:]), "vector of points"),
        (lambda x: kiln.interp(1, [], []), "vector of points"),
        (lambda x: kiln.interp(1, x, x, period=0), "period"),
        (lambda x: kiln.gradient(x[:2], edge_order=2), "takes 3 samples"),
        (lambda x: kiln.gradient(x, edge_order=3), "1 or 2"),
        (lambda x: kiln.gradient(x, x[1:]), "do not fit"),
        (lambda x: kiln.trapezoid(x, x[1:]), "do not fit"),
        (lambda x: kiln.polyfit(x, x, -1), "degree"),
        (lambda x: kiln.polyfit(x, x[1:], 1), "points and their values"),
        (lambda x: kiln.polyfit(x, x, 2, cov=True), "more than 3 points"),
        (lambda x: kiln.sliding_window_view(x, (2, 2)), "2 widths"),
        (lambda x: kiln.sliding_window_view(x, -1), "does not fit"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(kiln.arange(3.0))
