"""Basic and advanced indexing, assignment, take and scatter."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln
from support import ALL, REAL, arrays, assert_same, axis_of, generators, shapes, small_numbers

UFUNCS = {"add": np.add, "min": np.minimum, "max": np.maximum}


def basic_keys(a):
    return hnp.basic_indices(a.shape, allow_newaxis=True)


@st.composite
def advanced_keys(draw, a):
    """Any mix of integer arrays, masks, positions, slices and new axes that NumPy accepts."""
    rng, key, axis = draw(generators), [], 0
    picked = draw(shapes(max_dims=2, max_side=4))
    while axis < a.ndim:
        extent = a.shape[axis]
        kind = draw(st.sampled_from(["array", "array", "mask", "at", "slice", "new", "truth"]))
        if kind == "array":
            key.append(np.asarray(rng.integers(-extent, extent, picked[draw(st.integers(0, 1)) :])))
        elif kind == "mask":
            key.append(rng.random(a.shape[axis : axis + draw(st.integers(1, 2))]) < 0.6)
        elif kind == "at":
            key.append(draw(st.integers(-extent, extent - 1)))
        else:
            key.append({"slice": draw(st.slices(extent)), "new": None, "truth": True}[kind])
        axis += key[-1].ndim if kind == "mask" else kind in ("array", "at", "slice")
    assume(len(key) < 9)
    try:
        a[tuple(key)]
    except IndexError:
        assume(False)
    return tuple(key)


def on_device(key):
    return tuple(kiln.asarray(item) if isinstance(item, np.ndarray) else item for item in key)


def values_for(a, key):
    shape = a[key].shape
    return st.integers(0, len(shape)).flatmap(lambda dropped: arrays((a.dtype.name,), shape[dropped:]))


@given(arrays(), st.data())
def test_basic_indexing(a, data):
    key = data.draw(basic_keys(a))
    assert_same(kiln.asarray(a)[key], a[key])


@given(arrays(shape=shapes(1, min_side=1)), st.data())
def test_advanced_indexing(a, data):
    key = data.draw(advanced_keys(a))
    assert_same(kiln.asarray(a)[on_device(key)], a[key])


@given(arrays(), st.data())
def test_basic_assignment(a, data):
    key = data.draw(basic_keys(a))
    x, values = kiln.asarray(a), data.draw(values_for(a, key))
    x[key] = kiln.asarray(values)
    a[key] = values
    assert_same(x, a)


@given(arrays(shape=shapes(1, min_side=1)), st.data())
def test_advanced_assignment_lets_the_last_value_win(a, data):
    key = data.draw(advanced_keys(a))
    x, values = kiln.asarray(a), data.draw(values_for(a, key))
    x[on_device(key)] = kiln.asarray(values)
    positions = np.arange(a.size).reshape(a.shape)[key]
    for position, value in zip(positions.flat, np.broadcast_to(values, positions.shape).flat, strict=True):
        a.flat[position] = value
    assert_same(x, a)


@pytest.mark.parametrize("op", UFUNCS)
@given(data=st.data())
def test_scatter_combines_duplicates(op, data):
    a = data.draw(arrays(ALL if op == "add" else REAL, shapes(1, min_side=1, max_side=3), special=True))
    key = data.draw(advanced_keys(a) | basic_keys(a))
    x, values = kiln.asarray(a), data.draw(values_for(a, key))
    kiln.scatter(x, key, values, op=op)
    positions = np.arange(a.size).reshape(a.shape)[key]
    UFUNCS[op].at(a.reshape(-1), positions.ravel(), np.broadcast_to(values, positions.shape).ravel())
    assert_same(x, a)


def test_a_large_scatter_repeats_to_the_bit():
    rng = np.random.default_rng(0)
    positions, values = rng.integers(0, 1000, 300_000), rng.random(300_000, "float32")
    first, second = kiln.zeros(1000, dtype=kiln.float32), kiln.zeros(1000, dtype=kiln.float32)
    for x in (first, second):
        kiln.scatter(x, positions, values, op="add")
    assert first.tobytes() == second.tobytes()
    np.testing.assert_allclose(first, np.bincount(positions, values), rtol=1e-5)


@given(arrays(shape=shapes(1, min_side=1)), shapes(max_dims=2), generators, st.data())
def test_take(a, shape, rng, data):
    axis = data.draw(st.none() | axis_of(a))
    extent = a.size if axis is None else a.shape[axis]
    indices = rng.integers(-extent, extent, shape, "int16")
    assert_same(kiln.take(kiln.asarray(a), kiln.asarray(indices), axis=axis), np.take(a, indices, axis))


@given(arrays(shape=shapes(1, min_side=1)), st.integers(0, 7), generators, st.data())
def test_take_along_axis(a, count, rng, data):
    axis, shape = data.draw(axis_of(a)), list(a.shape)
    shape[axis] = count
    indices = rng.integers(-a.shape[axis], a.shape[axis], shape)
    actual = kiln.take_along_axis(kiln.asarray(a), kiln.asarray(indices), axis=axis)
    assert_same(actual, np.take_along_axis(a, indices, axis))


def test_a_large_mask():
    a = small_numbers(np.random.default_rng(0), (700, 501), "float32")
    x = kiln.asarray(a)
    assert_same(x[x > 0], a[a > 0])
    x[x < 0] *= 2
    assert_same(x, np.where(a < 0, 2 * a, a))


@pytest.mark.parametrize(
    "key",
    [
        [],
        [1, 0],
        ([0], [-1]),
        [True, False],
        np.int8(1),
        np.True_,
        np.array(1),
        np.s_[-(10**30) : 10**30 : 10**30],
        np.s_[-(10**30) :: -1],
        np.s_[10**30 : -(10**30) : -(10**30)],
    ],
)
def test_other_kinds_of_key(key):
    a = np.arange(6).reshape(2, 3)
    assert_same(kiln.asarray(a)[key], a[key])


@pytest.mark.parametrize("key", [2, -3, 10**30, (0, 0, 0), (..., ...), 1.0, "a", [0.5], [True], (None,) * 40])
def test_bad_keys(key):
    with pytest.raises(IndexError):
        kiln.zeros((2, 3))[key]


def test_a_position_out_of_range_fails_only_its_own_read():
    picked = kiln.arange(3)[kiln.asarray([0, 3])] + 1
    with pytest.raises(IndexError):
        picked.tolist()
    assert int(kiln.asarray(1) + 1) == 2
