"""Arrays made from a rule, or put together from others."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiln
from support import arrays, assert_close, assert_same, axis_of, generators, shapes


@given(st.integers(-50, 50), st.integers(-50, 50), st.sampled_from([1, 3, -2, 0.25, -1.5]))
def test_arange(start, stop, step):
    assert_same(kiln.arange(start, stop, step), np.arange(start, stop, step))


def test_arange_beyond_int64():
    assert kiln.arange(2**64 - 1, 2**64 - 6, -2, dtype=kiln.uint64).tolist() == [
        2**64 - 1,
        2**64 - 3,
        2**64 - 5,
    ]


@given(st.sampled_from([0, -2.5, 1j]), st.integers(-9, 9), st.integers(0, 20), st.booleans())
def test_linspace(start, stop, count, endpoint):
    expected = np.linspace(start, stop, count, endpoint=endpoint)
    assert_close(kiln.linspace(start, stop, count, endpoint=endpoint), expected, atol=1e-14)


@given(arrays(), st.integers(0, 5), st.integers(-6, 6))
def test_filled_arrays(a, columns, k):
    x = kiln.asarray(a)
    assert_same(kiln.full_like(x, 3), np.full_like(a, 3))
    assert_same(kiln.zeros_like(x), np.zeros_like(a))
    assert_same(kiln.ones(a.shape, dtype=x.dtype), np.ones_like(a))
    assert_same(kiln.eye(3, columns, k=k, dtype=x.dtype), np.eye(3, columns, k, a.dtype))


@given(shapes(1), st.lists(st.integers(0, 4), min_size=1, max_size=5), st.data())
def test_concat(shape, extents, data):
    axis = data.draw(st.integers(0, len(shape) - 1))
    dtypes = ("bool", "int16", "float32", "complex128")
    parts = [data.draw(arrays(dtypes, (*shape[:axis], n, *shape[axis + 1 :]))) for n in extents]
    for along in (axis, None):
        assert_same(kiln.concat(list(map(kiln.asarray, parts)), axis=along), np.concat(parts, axis=along))


@given(arrays(), st.sampled_from([1, 2, 3, 70]), st.data())
def test_stack(a, count, data):
    axis, parts = data.draw(st.integers(-a.ndim - 1, a.ndim)), [a * i for i in range(count)]
    assert_same(kiln.stack(list(map(kiln.asarray, parts)), axis=axis), np.stack(parts, axis=axis))


@given(arrays(shape=shapes(1)), st.data())
def test_roll(a, data):
    axis = data.draw(st.none() | axis_of(a) | st.tuples(axis_of(a), axis_of(a)))
    shifts = st.integers(-9, 9)
    shift = data.draw(shifts | st.tuples(shifts, shifts) if isinstance(axis, tuple) else shifts)
    assert_same(kiln.roll(kiln.asarray(a), shift, axis=axis), np.roll(a, shift, axis))


@given(arrays(shape=shapes(1, 3)), generators, st.data())
def test_repeat(a, rng, data):
    axis = data.draw(st.none() | axis_of(a))
    each = rng.integers(0, 4, a.size if axis is None else a.shape[axis])
    repeats = data.draw(st.sampled_from([0, 3, np.array([2]), each]))
    assert_same(kiln.repeat(kiln.asarray(a), repeats, axis=axis), np.repeat(a, repeats, axis))


@given(arrays(shape=shapes(max_dims=3)), st.lists(st.integers(0, 3), max_size=4))
def test_tile(a, repetitions):
    assert_same(kiln.tile(kiln.asarray(a), repetitions), np.tile(a, repetitions))


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
@given(a=arrays(shape=shapes(1, 3, min_side=1, max_side=4)), data=st.data())
def test_pad(mode, a, data):
    width = st.integers(0, 10)
    widths = data.draw(width | st.tuples(width, width) | st.tuples(*[st.tuples(width, width)] * a.ndim))
    options = {"constant_values": 1} if mode == "constant" else {}
    assert_same(kiln.pad(kiln.asarray(a), widths, mode, **options), np.pad(a, widths, mode, **options))


@given(arrays(shape=shapes(2)), st.integers(-7, 7))
def test_triangles(a, k):
    assert_same(kiln.tril(kiln.asarray(a), k=k), np.tril(a, k))
    assert_same(kiln.triu(kiln.asarray(a), k=k), np.triu(a, k))


@given(st.lists(arrays(shape=shapes(1, 1)), max_size=3), st.sampled_from(["xy", "ij"]))
def test_meshgrid(vectors, indexing):
    grids = kiln.meshgrid(*map(kiln.asarray, vectors), indexing=indexing)
    for actual, expected in zip(grids, np.meshgrid(*vectors, indexing=indexing), strict=True):
        assert_same(actual, expected)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("concat", lambda x: kiln.concat([x, x.T])),
        ("concat", lambda x: kiln.concat([])),
        ("stack", lambda x: kiln.stack([x, x.T])),
        ("roll", lambda x: kiln.roll(x, (1, 2, 3), axis=(0, 1))),
        ("repeat", lambda x: kiln.repeat(x, -1)),
        ("repeat", lambda x: kiln.repeat(x, [1, -1], axis=0)),
        ("pad", lambda x: kiln.pad(x, -1)),
        ("pad", lambda x: kiln.pad(x, 1, "middle")),
        ("pad", lambda x: kiln.pad(x[:0], 1, "edge")),
        ("meshgrid", lambda x: kiln.meshgrid(x[0], indexing="yx")),
        ("full", lambda x: kiln.zeros((2**32, 2**32))),
    ],
)
def test_bad_arguments_name_the_function(name, call):
    with pytest.raises(ValueError, match=name):
        call(kiln.ones((2, 3)))


@pytest.mark.parametrize("k", [2**63, -(2**70)])
def test_a_diagonal_may_be_any_distance_off(k):
    assert_same(kiln.eye(2, 3, k=k, dtype=kiln.int8), np.zeros((2, 3), np.int8))
