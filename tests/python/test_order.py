"""Sorting, searching, and what rests on them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiln
from support import (
    ALL,
    INTEGERS,
    REAL,
    arrays,
    assert_close,
    assert_same,
    axes_of,
    axis_of,
    generators,
    shapes,
    small_numbers,
)


def stable_order(a, axis, descending):
    if not descending:
        return np.argsort(a, axis, stable=True)
    return a.shape[axis] - 1 - np.flip(np.argsort(np.flip(a, axis), axis, stable=True), axis)


@given(arrays(ALL, shapes(1, 3, max_side=12), special=True), st.booleans(), st.data())
def test_sorts_are_stable(a, descending, data):
    axis = data.draw(axis_of(a))
    order, x = stable_order(a, axis, descending), kiln.asarray(a)
    assert_same(kiln.argsort(x, axis=axis, descending=descending), order)
    assert (
        kiln.sort(x, axis=axis, descending=descending).tobytes()
        == np.take_along_axis(a, order, axis).tobytes()
    )


@pytest.mark.parametrize("shape", [(500_003,), (7, 20_001), (3000, 70)])
@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
def test_long_sorts(shape, dtype):
    a = np.random.default_rng(0).normal(0, 3000, shape).round().astype(dtype)
    assert_same(kiln.sort(kiln.asarray(a)), np.sort(a))
    assert_same(kiln.argsort(kiln.asarray(a), descending=True), stable_order(a, -1, True))


@given(arrays(REAL, shapes(1, 3), special=True), st.sampled_from(["largest", "smallest"]), st.data())
def test_top_k(a, mode, data):
    axis = data.draw(axis_of(a))
    k = data.draw(st.integers(0, a.shape[axis]))
    order = np.take(stable_order(a, axis, mode == "largest"), np.arange(k), axis)
    result = kiln.top_k(kiln.asarray(a), k, axis=axis, mode=mode)
    assert_same(result.indices, order)
    assert_same(result.values, np.take_along_axis(a, order, axis))


@given(arrays(ALL, shapes(1, 1, max_side=40), True), arrays(special=True), st.sampled_from(["left", "right"]))
def test_searchsorted(a, values, side):
    if "c" in (a.dtype.kind, values.dtype.kind):
        a, values = np.nan_to_num(a), np.nan_to_num(values)
    order = np.argsort(a, stable=True)
    expected = np.searchsorted(a[order], values, side)
    x, wanted = kiln.asarray(a), kiln.asarray(values)
    assert_same(kiln.searchsorted(x[order], wanted, side=side), expected)
    assert_same(kiln.searchsorted(x, wanted, side=side, sorter=kiln.asarray(order)), expected)


@given(arrays(shape=shapes(1), special=True))
def test_nonzero(a):
    for actual, expected in zip(kiln.nonzero(kiln.asarray(a)), np.nonzero(a), strict=True):
        assert_same(actual, expected)


@given(arrays(special=True))
def test_unique(a):
    x, expected = kiln.asarray(a), np.unique(a, True, True, True, equal_nan=False)
    for actual, wanted in zip(kiln.unique_all(x), expected, strict=True):
        assert_same(actual, wanted)
    assert_same(kiln.unique_values(x), expected[0])
    assert_same(kiln.unique_inverse(x).inverse_indices, expected[2])
    assert_same(kiln.unique_counts(x).counts, expected[3])


def test_unique_of_many():
    a = np.random.default_rng(0).integers(0, 50_000, 200_000)
    for actual, expected in zip(
        kiln.unique_all(kiln.asarray(a)), np.unique(a, True, True, True), strict=True
    ):
        assert_same(actual, expected)


@given(arrays(special=True), arrays(ALL, st.sampled_from([(), (0,), (3,), (9, 9)]), True), st.booleans())
def test_isin(a, candidates, invert):
    candidates = candidates * candidates
    actual = kiln.isin(kiln.asarray(a), kiln.asarray(candidates), invert=invert)
    assert_same(actual, np.isin(a, candidates, invert=invert))


def test_isin_keeps_negative_and_huge_integers_apart():
    huge = kiln.asarray([2**64 - 1 - i for i in range(100)], dtype=kiln.uint64)
    assert kiln.isin(kiln.asarray([-1, 5]), huge).tolist() == [False, False]
    assert kiln.isin(kiln.asarray([-1, 5]), 5).tolist() == [False, True]


@given(
    arrays((*INTEGERS, "float32", "float64"), shapes(1, min_side=1)),
    st.floats(0, 1) | st.lists(st.floats(0, 1), min_size=1, max_size=3),
    st.booleans(),
    st.data(),
)
def test_quantile(a, q, keepdims, data):
    options = {"axis": data.draw(axes_of(a).filter(lambda axes: axes != ())), "keepdims": keepdims}
    if a.dtype.kind == "f" and data.draw(st.booleans()):
        a.flat[0] = np.nan
    expected = np.quantile(a.astype(float), q, **options).astype(a.dtype if a.dtype.kind == "f" else float)
    assert_close(
        kiln.quantile(kiln.asarray(a), q, **options), expected, atol=16 * np.finfo(expected.dtype).eps
    )


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("quantile", lambda x: kiln.quantile(x, 1.5)),
        ("quantile", lambda x: kiln.quantile(x, [0.5, -1])),
        ("top_k", lambda x: kiln.top_k(x, 4)),
        ("top_k", lambda x: kiln.top_k(x, -1)),
        ("sort", lambda x: kiln.sort(x, axis=2)),
        ("searchsorted", lambda x: kiln.searchsorted(x, 1)),
        ("nonzero", lambda x: kiln.nonzero(x[0, 0])),
    ],
)
def test_bad_arguments_name_the_function(name, call):
    with pytest.raises(ValueError, match=name):
        call(kiln.ones((2, 3)))


@given(shapes(1, 3), st.data())
def test_lexsort(shape, data):
    keys = data.draw(st.lists(arrays(shape=shape, special=True), min_size=1, max_size=3))
    axis = data.draw(axis_of(keys[0]))
    assert_same(kiln.lexsort([kiln.asarray(key) for key in keys], axis), np.lexsort(keys, axis))
    assert_same(kiln.lexsort(kiln.asarray(np.stack(keys)), axis), np.lexsort(np.stack(keys), axis))


@given(arrays(shape=shapes(1, 3, min_side=1), special=True), st.data())
def test_partition(a, data):
    axis, x = data.draw(axis_of(a)), kiln.asarray(a)
    kth = data.draw(st.integers(-a.shape[axis], a.shape[axis] - 1))
    actual, expected = np.asarray(kiln.partition(x, kth, axis)), np.partition(a, kth, axis)
    for own, theirs in zip(
        *(np.split(each, [kth, kth + 1 or None], axis) for each in (actual, expected)), strict=True
    ):
        np.testing.assert_array_equal(np.sort(own, axis), np.sort(theirs, axis), strict=True)
    assert_same(kiln.take_along_axis(x, kiln.argpartition(x, [kth], axis), axis), actual)
    with pytest.raises(ValueError, match="out of range"):
        kiln.partition(x, [0, a.size], None)


@given(
    generators, shapes(1, 3, max_side=9), st.sampled_from(["bool", "int8", "float32", "complex64"]), st.data()
)
def test_unique_along_an_axis(rng, shape, dtype, data):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    a = small_numbers(rng, shape, dtype, special=data.draw(st.booleans()))
    a = a.take(rng.integers(0, max(shape[axis], 1), 2 * shape[axis]), axis)
    actual, expected = (
        kiln.unique(kiln.asarray(a), True, True, True, axis),
        np.unique(a, True, True, True, axis),
    )
    for own, theirs in zip(actual, expected, strict=True):
        assert_same(own, theirs)


@given(arrays(REAL, special=True), arrays(REAL, shapes(1, 1)), st.booleans(), st.booleans())
def test_digitize(x, edges, descends, right):
    edges = np.sort(edges)[:: -1 if descends else 1]
    assert_same(kiln.digitize(kiln.asarray(x), edges, right), np.digitize(x, edges, right))


def test_digitize_refuses_edges_out_of_order():
    with pytest.raises(ValueError, match="neither ascend nor descend"):
        int(kiln.digitize(1, [0, 2, 1]))
