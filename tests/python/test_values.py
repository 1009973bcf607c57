"""Values that a plain formula, or a plain reading of NumPy's spelling, gets wrong."""

import operator

import numpy as np
import pytest
import scipy.sparse
from matplotlib.figure import Figure

import kiln
from kiln import asarray
from kiln.sparse import csr_array, sddmm, spmv
from support import assert_close, assert_same

COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)


def test_products_of_ordinary_numbers():
    assert kiln.prod(kiln.arange(1000.0)) == 0
    assert_close(kiln.prod(asarray([1e3, 1e-3] * 150)), 1.0, ulps=300)
    assert_same(kiln.cumprod(asarray([2.0, 0.5] * 10000)), [2.0, 1.0] * 10000)
    assert_same(kiln.cumprod(asarray([2j, -0.5j] * 10000)), [2j, 1] * 10000)


@pytest.mark.parametrize("axis", [None, 0, 2, (0, 2), ()])
def test_products_over_any_axes_of_a_view(axis):
    a = np.exp(np.random.default_rng(0).normal(0, 0.1, (700, 5, 30)))
    assert_close(asarray(a).T[::-1].prod(axis, keepdims=True), a.T[::-1].prod(axis, keepdims=True), ulps=1000)


def test_a_running_sum_of_weights_rises_only_at_a_weight():
    rng = np.random.default_rng(0)
    weights = rng.random(10**6) * rng.integers(2, size=10**6)
    steps = np.diff(np.asarray(kiln.cumsum(asarray(weights))), prepend=0)
    np.testing.assert_array_equal(np.sign(steps), np.sign(weights))


@pytest.mark.parametrize("unit", [1e20, 1e-30])
def test_norms_of_extreme_rows(unit):
    x = asarray([[3 * unit, 4 * unit], [3, 4], [0, 0]], dtype="float32")
    assert_close(kiln.linalg.norm(x, axis=1), np.float32([5 * unit, 5, 0]))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int64", "uint16"])
@pytest.mark.parametrize("decimals", [-2, 0, 3])
def test_round_agrees_with_numpy_on_ordinary_numbers(dtype, decimals):
    a = (np.arange(2000) * 1.2345).astype(dtype)
    assert_same(kiln.round(asarray(a), decimals), np.round(a, decimals))


@pytest.mark.parametrize(("dtype", "number"), [("float16", 700), ("float64", 1e305), ("bfloat16", 11)])
def test_round_leaves_whole_numbers(dtype, number):
    x = asarray(number, dtype=dtype)
    assert x.round(6) == x
    assert round(x, 2) == x


@pytest.mark.parametrize("compare", COMPARISONS)
@pytest.mark.parametrize("huge", [10**400, -(10**400)])
def test_comparisons_with_integers_beyond_every_type(compare, huge):
    for items in ([7, -(2**63)], [2**64 - 1], [True], [1.5, np.inf, -np.inf, np.nan]):
        assert compare(asarray(items), huge).tolist() == [compare(each, huge) for each in items]
        assert compare(huge, asarray(items)).tolist() == [compare(huge, each) for each in items]


def test_huge_integers_as_bounds_and_keys():
    x = asarray([7, 2**63 - 1])
    assert_same(x < 10**30, [True, True])
    assert_same(kiln.greater_equal(-(2**63) - 1, x), [False, False])
    assert_same(x.clip(-(10**30), 10**30), x)
    assert_same(kiln.isin(x, 10**30), [False, False])
    assert [int(x.searchsorted(key)) for key in (10**30, -(10**30), 2**63)] == [2, 0, 2]
    with pytest.raises(OverflowError):
        x + 10**30


def test_python_integers_round_once_to_bfloat16():
    assert asarray([2**60 + 2**52 + 1], dtype="bfloat16").tolist() == [2**60 + 2**53]


def test_sparse_products_of_16_bit_floats_round_once():
    row, ones = np.float16([[60000, 60000]]), np.float16([1, 1])
    assert_same(spmv(csr_array(row), ones, alpha=np.float16(0.25)), np.float16([30000]))
    assert_same(spmv(csr_array(row), ones, addend=row[:, 0], beta=-1.5), np.float16([30000]))
    assert_same(sddmm(csr_array(row[:, :1]), row, ones[:, None], beta=-1.5).data, np.float16([30000]))


def test_negative_powers_of_integers():
    n = kiln.arange(3)
    for power in (operator.pow, kiln.pow, np.power):
        with pytest.raises(ValueError, match="negative"):
            power(10, -n).tolist()
        with pytest.raises(ValueError, match="negative"):
            power(n, -1)
    assert_same(10**n, [1, 10, 100])
    assert_same(n[:0] ** -1, np.arange(0))


def test_sparse_duplicates_add_up_in_the_type_asked_for():
    data, zeros = np.uint8([200, 100]), [0, 0]
    for parts in (
        (data, (zeros, zeros)),
        (data, zeros, [0, 2]),
        scipy.sparse.coo_array((data, (zeros, zeros))),
    ):
        assert_same(csr_array(parts, dtype="int64").toarray(), [[300]])
    assert csr_array([[0.5, 2]], dtype="int64").nnz == 1


@pytest.mark.parametrize("compare", COMPARISONS)
def test_sparse_matrices_refuse_comparison(compare):
    matrix = csr_array(np.eye(2))
    for other in (csr_array(np.eye(2)), 0, np.eye(2), kiln.eye(2)):
        with pytest.raises(TypeError):
            compare(matrix, other)
        with pytest.raises(TypeError):
            compare(other, matrix)
    assert matrix not in (None, "csr")


@pytest.mark.parametrize("other", [None, "auto"])
def test_no_element_equals_what_is_not_a_number(other):
    for a in (np.arange(6).reshape(2, 3), np.float32([0, np.nan])):
        assert_same(asarray(a) == other, a == other)
        assert_same(other != asarray(a), other != a)


@pytest.mark.parametrize("arguments", [(), (1,), (0, 2, 0), (-1, -1, 1), (0, 1, 2)])
def test_diagonal_and_trace_take_numpys_axes(arguments):
    a = np.arange(24).reshape(2, 3, 4)
    x = asarray(a)
    assert_same(x.diagonal(*arguments), a.diagonal(*arguments))
    assert_same(kiln.trace(x, *arguments), a.trace(*arguments))


def test_linalg_keeps_the_last_two_axes():
    x = kiln.arange(8).reshape(2, 2, 2)
    assert_same(x.trace(), [6, 8])
    assert_same(kiln.linalg.trace(x), [3, 11])
    assert_same(kiln.linalg.diagonal(x), kiln.diagonal(x, axis1=-2, axis2=-1))
    with pytest.raises(ValueError, match="both axis 2"):
        x.diagonal(0, 2, -1)


def test_unique_merges_nans_as_numpy_does():
    a = np.array([np.nan, 2, np.nan, 1, 2])
    for got, wanted in zip(
        kiln.unique(asarray(a), True, True, True), np.unique(a, True, True, True), strict=True
    ):
        assert_same(got, wanted)
    assert kiln.unique(asarray([complex(1, np.nan), 2, np.nan])).size == 2
    assert kiln.unique(asarray(a), equal_nan=False).size == kiln.unique_values(asarray(a)).size == 4


def test_scipys_default_triangle_is_refused():
    a, b = asarray([[1.0, 1], [0, 1]]), asarray([3.0, 1])
    with pytest.raises(kiln.linalg.LinAlgError, match="upper"):
        kiln.linalg.solve_triangular(a, b)
    assert_same(kiln.linalg.solve_triangular(a, b, upper=True), [2.0, 1])


def test_matplotlib_takes_columns_for_series():
    x = asarray(np.random.default_rng(0).random((200, 5)))
    axes = Figure().subplots()
    assert len(axes.boxplot(x)["boxes"]) == 5
    assert len(axes.hist(x)[0]) == 5
    assert len(axes.violinplot(x)["bodies"]) == 5
