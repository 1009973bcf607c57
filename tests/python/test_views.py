"""Views alias their base as NumPy's do, while expressions keep the values that they were built from."""

import gc
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln
from support import assert_same, axes_of, axis_of, shapes


@st.composite
def shapes_of_size(draw, size):
    extents = []
    for _ in range(draw(st.integers(0, 3))):
        extents.append(draw(st.sampled_from([n for n in range(1, max(size, 2) + 1) if size % n == 0])))
        size //= extents[-1]
    return (*extents, size)


@st.composite
def view_calls(draw, a):
    """A function of a namespace and an array that is shaped like `a`."""
    kind = draw(
        st.sampled_from(["index", "slice", "reshape", "reshape", "permute", "flip", "expand", "move"])
    )
    if kind == "slice" and a.ndim:
        key = tuple(slice(None, None, draw(st.sampled_from([1, 1, 2, -1]))) for _ in a.shape)
        return lambda _, x: x[key]
    if kind == "reshape":
        shape = draw(shapes_of_size(a.size))
        return lambda xp, x: xp.reshape(x, shape)
    if kind == "permute":
        axes = draw(st.permutations(range(a.ndim)))
        return lambda xp, x: xp.permute_dims(x, axes)
    if kind == "flip" and a.ndim:
        axis = draw(axes_of(a))
        return lambda xp, x: xp.flip(x, axis=axis)
    if kind == "expand":
        axis = draw(st.integers(-a.ndim - 1, a.ndim))
        return lambda xp, x: xp.expand_dims(xp.squeeze(xp.expand_dims(x, 0), 0), axis)
    if kind == "move" and a.ndim:
        source, destination = draw(axis_of(a)), draw(axis_of(a))
        return lambda xp, x: xp.moveaxis(x, source, destination)
    key = draw(hnp.basic_indices(a.shape, allow_newaxis=True, allow_ellipsis=False, max_dims=5))
    key = (*(key if isinstance(key, tuple) else (key,)), ...)
    return lambda _, x: x[key]


@settings(max_examples=3 * settings().max_examples)
@given(shapes(min_dims=1, max_dims=3, min_side=2), st.data())
def test_any_mix_of_views_and_writes(shape, data):
    base = np.arange(np.prod(shape)).reshape(shape)
    pairs, expressions = [(kiln.asarray(base) + 0, base)], []
    for step in range(data.draw(st.integers(1, 12))):
        x, a = data.draw(st.just(pairs[-1]) | st.sampled_from(pairs))
        action = data.draw(st.sampled_from(["view"] * 5 + ["fill", "add", "mask", "reverse", "keep", "eval"]))
        if action == "view":
            call = data.draw(view_calls(a))
            pairs.append((call(kiln, x), call(np, a)))
        elif action == "fill":
            x[...] = a[...] = 100 * step + np.arange(a.size).reshape(a.shape)
        elif action == "add":
            x += 7
            a += 7
        elif action == "mask":
            x[x % 2 == 0] = a[a % 2 == 0] = -step
        elif action == "reverse":
            x[...], a[...] = kiln.flip(x), np.flip(a)
        elif action == "keep":
            expressions.append((x * 2, a * 2))
        else:
            kiln.eval(x)
    for x, a in pairs + expressions:
        assert_same(x, a)


@given(hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=0), st.data())
def test_views_of_broadcasts_follow_the_base(broadcast, data):
    base = np.arange(np.prod(broadcast.input_shapes[0], dtype=int)).reshape(broadcast.input_shapes[0])
    x = kiln.asarray(base)
    view, expected = (
        kiln.broadcast_to(x, broadcast.result_shape),
        np.broadcast_to(base, broadcast.result_shape),
    )
    for _ in range(2):
        call = data.draw(view_calls(expected))
        view, expected = call(kiln, view), call(np, expected)
    x += 1
    base += 1
    assert_same(view, expected)


def test_a_broadcast_view_cannot_be_written_to():
    with pytest.raises(ValueError, match="broadcast"):
        kiln.broadcast_to(kiln.ones(3), (2, 3))[...] = 0


@pytest.mark.parametrize("side", [3, 1000])
def test_adding_its_own_transpose_in_place(side):
    a = np.arange(side * side).reshape(side, side)
    x = kiln.asarray(a)
    x += x.T
    assert_same(x, a + a.T)


def test_single_elements_are_not_views():
    x = kiln.arange(3)
    x[0], x[2] = x[2], x[0]
    assert x.tolist() == [2, 1, 0]


def test_rows_from_iteration_and_unstack_are_views():
    x = kiln.zeros((2, 2))
    for row in x:
        row += 1
    kiln.unstack(x, axis=1)[1][...] = 5
    assert x.tolist() == [[1, 5], [1, 5]]


def test_reshape_honours_copy():
    x = kiln.zeros((2, 3))
    kiln.reshape(x, (6,), copy=True)[0] = 1
    kiln.reshape(x, (6,), copy=False)[1] = 1
    assert x.tolist() == [[0, 1, 0], [0, 0, 0]]
    with pytest.raises(ValueError, match="without a copy"):
        kiln.reshape(x.T, (6,), copy=False)


@pytest.mark.parametrize(
    "shorten",
    [lambda x: x[2:], lambda x: x[None].T[2:, 0], lambda x: kiln.reshape(kiln.reshape(x, (-1, 2))[1:], -1)],
)
def test_a_long_chain_of_views_stays_one_view(shorten):
    view = base = kiln.asarray(np.zeros(40_002))
    launches = kiln.stats()["launches"]
    for _ in range(20_000):
        view = shorten(view)
    assert kiln.stats()["launches"] == launches
    assert view.base is base
    view[...] = 1
    assert base[-3:].tolist() == [0, 1, 1]


def test_eval_computes_a_view_of_an_expression_and_nothing_more():
    row = kiln.exp(kiln.asarray(np.zeros((1000, 1000))))[5]
    before = kiln.stats()
    kiln.eval(row)
    after = kiln.stats()
    assert after["launches"] == before["launches"] + 1
    assert after["allocated_bytes"] - before["allocated_bytes"] < 100_000
    assert_same(row, np.ones(1000))
    assert kiln.stats()["launches"] == after["launches"]


@pytest.mark.parametrize(
    "arrange", [lambda x: x, lambda x: x[::-1], lambda x: x.T, lambda x: kiln.reshape(x, (500, -1))]
)
def test_writing_rows_costs_the_rows_while_views_live(arrange):
    x = kiln.asarray(np.zeros((1000, 1000)))
    view, watchers = arrange(x), [x[:], x[1:], x.T]
    kiln.eval(*watchers)
    before = kiln.stats()["allocated_bytes"]
    for i in range(20):
        view[i] = i
        view[i] += 1
    assert kiln.stats()["allocated_bytes"] - before < 8 * x.size / 4
    assert float(kiln.sum(watchers[2])) == 210 * view.shape[1]


def test_a_view_keeps_its_base_alive_and_no_longer():
    x = kiln.arange(4)
    view, base = x[1:], weakref.ref(x)
    del x
    gc.collect()
    assert view.tolist() == [1, 2, 3]
    del view
    assert base() is None
