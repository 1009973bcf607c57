"""Matrix products, contractions and diagonals, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln
from support import arrays, assert_same, shapes

TYPES = ("bool", "int8", "uint16", "int64", "float32", "float64", "complex64")


@given(hnp.mutually_broadcastable_shapes(signature=np.matmul.signature, min_side=0, max_side=4), st.data())
def test_matmul(pair, data):
    a, b = (data.draw(arrays(shape=shape)) for shape in pair.input_shapes)
    assert_same(kiln.asarray(a) @ kiln.asarray(b), a @ b)
    assert_same(kiln.matmul(kiln.asarray(a), kiln.asarray(b), tf32=True), a @ b)


def test_operators():
    a, b = np.arange(12.0).reshape(4, 3), np.arange(9.0).reshape(3, 3)
    x = kiln.asarray(a)
    assert_same(a @ kiln.asarray(b), a @ b)
    assert_same([1.0, 0, 0, 2] @ x, [1.0, 0, 0, 2] @ a)
    rows = x[1:3]
    rows @= kiln.asarray(b)
    a[1:3] @= b
    assert_same(x, a)
    with pytest.raises(ValueError, match="cannot change the shape"):
        x @= kiln.ones((3, 1))
    with pytest.raises(TypeError, match="cannot be stored in place"):
        x @= kiln.ones((3, 3), dtype=kiln.complex64)
    with pytest.raises(ValueError, match="matmul"):
        x @ 2
    assert_same(x, a)


@given(arrays(TYPES, shapes(max_side=4)), shapes(max_dims=2, max_side=3), st.data())
def test_tensordot(a, others, data):
    of_a = data.draw(st.permutations(range(a.ndim)))[: data.draw(st.integers(0, a.ndim))]
    b = data.draw(arrays(TYPES, tuple(a.shape[axis] for axis in of_a) + others))
    order = data.draw(st.permutations(range(b.ndim)))
    b, axes = b.transpose(order), (of_a, [order.index(i) - b.ndim for i in range(len(of_a))])
    assert_same(kiln.tensordot(kiln.asarray(a), kiln.asarray(b), axes=axes), np.tensordot(a, b, axes))


@given(hnp.mutually_broadcastable_shapes(signature="(n),(n)->()", min_side=0, max_side=4), st.data())
def test_vecdot(pair, data):
    a, b = (data.draw(arrays(shape=shape)) for shape in pair.input_shapes)
    axis = data.draw(st.integers(-min(a.ndim, b.ndim), -1))
    a, b = np.moveaxis(a, -1, axis), np.moveaxis(b, -1, axis)
    assert_same(kiln.vecdot(kiln.asarray(a), kiln.asarray(b), axis=axis), np.vecdot(a, b, axis=axis))


@st.composite
def equations(draw):
    extents = {letter: draw(st.sampled_from([2, 3, 4, 1, 0])) for letter in "aBijk"}
    words = draw(st.lists(st.text("aBijk", max_size=3), min_size=1, max_size=8))
    batch, dtype = (
        draw(shapes(max_dims=2, min_side=1, max_side=3)),
        draw(st.sampled_from(TYPES[:4] + TYPES[5:6])),
    )
    operands = []
    for i, word in enumerate(words):
        stretched = draw(st.sampled_from(["", "", "i"]))
        shape = [1 if letter == stretched else extents[letter] for letter in word]
        if draw(st.booleans()):
            at = draw(st.integers(0, len(word)))
            words[i] = word[:at] + "..." + word[at:]
            shape[at:at] = batch[draw(st.integers(0, 1)) :]
        operands.append(draw(arrays((dtype,), tuple(shape))))
    used = draw(st.permutations(sorted(set("".join(words)) - {"."})))
    result = " -> ..." + "".join(used[: draw(st.integers(0, len(used)))])
    return ", ".join(words) + draw(st.sampled_from([result, ""])), operands


@given(equations())
def test_einsum(equation):
    subscripts, operands = equation
    assert_same(kiln.einsum(subscripts, *map(kiln.asarray, operands)), np.einsum(subscripts, *operands))


def test_einsum_avoids_large_intermediates():
    n = 300_000  # taken from the left, the first product alone has 9e10 elements
    tall, vector = kiln.ones((n, 2)), kiln.ones(n)
    assert_same(kiln.einsum("ij,kj,k->i", tall, tall, vector), np.full(n, 2.0 * n))


@pytest.mark.parametrize(
    ("subscripts", "problem"),
    [
        ("ij", "fewer operands than the 2"),
        ("ij,jk,kl", "more operands than the 2"),
        ("ij,ik", "'i' has extent 3 in shape .3, 4., and also extent 2"),
        ("ii,jk", "'i' has extent 3"),
        ("i,jk", "operand 0 has shape .2, 3., but 1 subscripts"),
        ("ij,jk->ii", "'i' twice"),
        ("ij,jk->z", "'z', but no operand does"),
        ("...j,jk->k", "lack"),
        ("i.j,jk", "a subscript is a letter"),
        ("ij,jk->i,k", "followed by"),
    ],
)
def test_einsum_names_the_problem(subscripts, problem):
    with pytest.raises(ValueError, match=problem):
        kiln.einsum(subscripts, kiln.ones((2, 3)), kiln.ones((3, 4)))


@given(arrays(shape=shapes(1, 3, max_side=4), special=True), st.integers(-3, 3))
def test_diagonal_matrix(a, offset):
    side = a.shape[-1] + abs(offset)
    expected = np.zeros((*a.shape[:-1], side, side), a.dtype)
    for at in np.ndindex(a.shape[:-1]):
        expected[at] = np.diag(a[at], offset)
    matrices = kiln.diagonal_matrix(kiln.asarray(a), offset=offset)
    assert_same(kiln.linalg.diagonal(matrices, offset=offset), a)
    assert_same(matrices, expected)


def test_a_diagonal_matrix_is_lazy():
    huge = kiln.diagonal_matrix(kiln.arange(1_000_000), offset=-1)
    assert_same(huge[500_001, 499_999:500_002], np.array([0, 500_000, 0]))


def test_a_chain_of_sliced_products_computes_each_once():
    def chain(x, w):
        for _ in range(4):
            x = x + (x @ w)[:, :8]
        return x

    a, b = np.arange(320.0).reshape(40, 8) % 3, np.arange(256.0).reshape(8, 32) % 5
    result = chain(kiln.asarray(a, copy=True), kiln.asarray(b, copy=True))
    graph = kiln.explain(result, stages="graph")
    assert graph.count("= add(") == 4, graph
    assert_same(result, chain(a, b))
