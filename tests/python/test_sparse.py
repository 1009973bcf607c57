"""kiln.sparse against SciPy, on a generated matrix and on the real ones."""

import os
import pickle
from functools import cache

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve_triangular

import kiln
from kiln import sparse
from support import assert_same, run_python

# OpenCL on a CPU takes long over each new kernel, so there a few matrices stand for the rest.
THOROUGH = not kiln.Device().name.startswith("opencl") or "KILN_TEST_EXAMPLES" in os.environ
REAL = ["cora", "lp_afiro"]
if THOROUGH:
    REAL += ["add32", "bcsstk28", "ca-CondMat", "citeseer", "p2p-Gnutella31", "pkustk02", "pubmed", "usroads"]


def generated(rows=60, columns=45):
    """It has empty rows, a full one and stored zeros."""
    rng = np.random.default_rng(1)
    share = np.where(np.arange(rows) == 3, 1, rng.random(rows) ** 4)
    a = sp.csr_array((rng.random((rows, columns)) < share[:, None]) * rng.normal(size=(rows, columns)))
    a.data[::9] = 0
    return a


@cache
def read(path):
    return sp.csr_array(scipy.io.mmread(path, spmatrix=False), dtype=np.float64)


@pytest.fixture(params=["generated", *REAL])
def a(request):
    if request.param == "generated":
        return generated()
    return read(request.getfixturevalue("real_data") / "mtx" / f"{request.param}.mtx")


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def rows_of(a):
    return np.repeat(np.arange(a.shape[0]), np.diff(a.indptr))


def with_data(a, data):
    return sp.csr_array((data, a.indices, a.indptr), a.shape)


def by_row(fold, terms, a):
    filled = np.diff(a.indptr) > 0
    result = np.zeros((a.shape[0], *terms.shape[1:]))
    result[filled] = fold.reduceat(terms, a.indptr[:-1][filled])
    return result


def softmax(a):
    powers = np.exp(a.data - by_row(np.maximum, a.data, a)[rows_of(a)])
    return with_data(a, powers / by_row(np.add, powers, a)[rows_of(a)])


def sampled(a, left, right):
    return np.einsum("ij,ij->i", left[rows_of(a)], right[a.indices])


def assert_near(actual, expected):
    assert isinstance(actual, kiln.Array)
    np.testing.assert_allclose(
        np.asarray(actual), expected, 0, 1e-12 * abs(expected).max(initial=0), strict=True
    )


def assert_matrix(actual, expected, compare=assert_same):
    assert (actual.shape, actual.nnz) == (expected.shape, expected.nnz)
    np.testing.assert_array_equal(actual.indptr, expected.indptr)
    np.testing.assert_array_equal(actual.indices, expected.indices)
    compare(actual.data, expected.data)


def test_rearranging(a):
    s = sparse.csr_array(a)
    assert_matrix(s, a)
    assert_matrix(s, s.to_scipy())
    assert_matrix(s.T, a.T.tocsr())
    assert_same(s.diagonal(1), a.diagonal(1))
    for axis in (None, 0, 1):
        assert_near(s.sum(axis), a.sum(axis))


def test_products_with_dense_arrays(a):
    s, x, y = sparse.csr_array(a), normal(a.shape[1], 7), normal(a.shape[0], 7)
    assert_near(s @ x, a @ x)
    assert_near(s @ x[:, 0], a @ x[:, 0])
    assert_near(y.T @ s, y.T @ a)
    assert_near(sparse.spmm(s, x, alpha=2, beta=-3, addend=y), 2 * (a @ x) - 3 * y)
    assert_near(sparse.spmm(s, x, reduce="mean"), a @ x / np.maximum(np.diff(a.indptr), 1)[:, None])
    assert_near(sparse.spmm(s, x, reduce="max"), by_row(np.maximum, a.data[:, None] * x[a.indices], a))
    assert_near(sparse.reduce_rows(s, "min"), by_row(np.minimum, a.data, a))
    assert_matrix(sparse.sddmm(s, y, x.T), with_data(a, sampled(a, y, x)), assert_near)
    assert_near(sparse.sddmm(s, y, x.T, alpha=2, beta=0.5).data, 2 * sampled(a, y, x) + 0.5 * a.data)


def test_attention_and_its_gradients(a):
    (m, n), s = a.shape, sparse.csr_array(a)
    q, k, v, gradient = normal(m, 4), normal(n, 5)[:, 1:], normal(n, 7), normal(m, 8)[:, 1:]
    assert_matrix(sparse.softmax(s), softmax(a), assert_near)
    weights = softmax(with_data(a, sampled(a, q, k) / 2))
    assert_near(sparse.attention(s, q, k, v), weights @ v)
    assert_near(sparse.attention(s, q / 2, k, v, scale=1), weights @ v)
    of_weights = sampled(a, gradient, v)
    means = by_row(np.add, weights.data * of_weights, a)[rows_of(a)]
    of_scores = with_data(a, weights.data * (of_weights - means) / 2)
    expected = of_scores @ k, of_scores.T @ q, weights.T @ gradient
    for found, right in zip(sparse.attention_backward(s, q, k, v, gradient), expected, strict=True):
        assert_near(found, right)


def test_the_product_of_two(a):
    left = a[:: 1 + a.nnz // 100_000]  # some rows of a large matrix will do
    product = (sparse.csr_array(left) @ a.T.tocsr()).to_scipy()
    assert product.has_canonical_format
    meetings = with_data(left, np.ones(left.nnz)) @ with_data(a, np.ones(a.nnz)).T
    assert product.nnz == meetings.nnz  # SciPy would leave out sums of 0
    expected = left @ a.T
    assert abs(product - expected).max() <= 1e-12 * abs(expected).max()


@pytest.mark.parametrize("lower", [True, False])
def test_triangular_systems(a, lower):
    a = a[: min(a.shape), : min(a.shape)]
    a = (a + sp.diags_array(2 * abs(a).sum(1) + 1)).tocsr()
    triangle, b = (sp.tril if lower else sp.triu)(a, format="csr"), normal(a.shape[0], 9)
    for right in (b, b[:, 0]):
        assert_near(
            sparse.spsolve_triangular(sparse.csr_array(a), right, lower),
            spsolve_triangular(triangle, right, lower),
        )


def test_every_real_file_reads_as_in_scipy(real_data):
    paths = sorted((real_data / "mtx").iterdir())
    assert paths
    for path in paths:
        loaded, expected = sparse.load(path), scipy.io.mmread(path, spmatrix=False)
        if isinstance(expected, np.ndarray):
            assert_same(loaded.to_device("cpu").toarray(), expected)
        else:
            assert_matrix(loaded, sp.csr_array(expected))


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "complex128"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
def test_scipy_files_of_every_format(tmp_path, form, dtype):
    a = (generated(12, 9) * 5).astype(dtype)
    a = a.tobsr((2, 3)) if form == "bsr" else a.asformat(form)
    for matrix in (a, sp.csr_array((3, 4), dtype=dtype).asformat(form)):
        sp.save_npz(tmp_path / "a.npz", matrix, compressed=form != "coo")
        assert_matrix(sparse.load(tmp_path / "a.npz"), matrix.tocsr().sorted_indices())
        assert_matrix(sparse.csr_array(matrix, device="cpu"), matrix.tocsr().sorted_indices())


@pytest.mark.parametrize("form", ["csr", "coo"])
def test_a_saved_vector_becomes_a_column(tmp_path, form):
    sp.save_npz(tmp_path / "a.npz", sp.coo_array([0, 2.0, 3]).asformat(form))
    assert sparse.load(tmp_path / "a.npz", device="cpu").toarray().tolist() == [[0], [2], [3]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": "lil"}, "none of csr"),
        ({"format": 1}, "not one string"),
        ({"shape": [2, 2, 2]}, "3 dimensions"),
        ({"shape": [-1, 2]}, "not a valid shape"),
        ({"shape": [10**12, 2]}, "there are 3 index pointers"),
        ({"indices": [0, 2]}, "column indices is 2"),
        ({"indices": [0.0, 1.0]}, "not integers"),
        ({"indptr": [0, 2, 1]}, "fall"),
        ({"data": [1]}, "do not fit 2 entries"),
        ({"format": "coo"}, "member 'row'"),
        ({"format": "bsr", "data": np.ones((2, 0, 1))}, "blocks of shape"),
        ({"format": "dia", "data": np.ones((2, 2)), "offsets": [0]}, "1 offsets"),
    ],
)
def test_malformed_archives(tmp_path, changes, message):
    members = {"format": "csr", "shape": [2, 2], "data": [1, 2], "indices": [0, 1], "indptr": [0, 1, 2]}
    np.savez(tmp_path / "a.npz", **members | changes)
    with pytest.raises(ValueError, match=f"a.npz: .*{message}"):
        sparse.load(tmp_path / "a.npz")


def test_scipy_reads_what_is_saved(tmp_path):
    a = generated(20, 20)
    s = sparse.csr_array(a, device="cpu")
    sparse.save(tmp_path / "a.npz", s)
    assert isinstance(sp.load_npz(tmp_path / "a.npz"), sp.csr_array)
    assert_matrix(s, sp.load_npz(tmp_path / "a.npz"))
    z = s * (1 + 2j)
    for symmetry, matrix in {
        "general": s,
        "symmetric": s + s.T,
        "skew-symmetric": s - s.T,
        "hermitian": z + z.T.conj(),
    }.items():
        for dense in (False, True):
            sparse.save(tmp_path / "a.mtx.gz", matrix, symmetry=symmetry, dense=dense, comment="two\nlines")
            assert_same(
                matrix.toarray(),
                sp.coo_array(scipy.io.mmread(tmp_path / "a.mtx.gz", spmatrix=False)).toarray(),
            )
    with pytest.raises(FileNotFoundError):
        sparse.load(tmp_path / "absent.mtx")


def test_ways_to_build_a_matrix():
    right = np.array([[2, 0, 5], [0, 0, 0]])
    for given in (
        right,
        right.tolist(),
        ([1, 2, 4], ([0, 0, 0], [2, 0, 2])),
        ([1, 2, 4], [2, 0, 2], [0, 3, 3]),
        sp.dok_array(right),
    ):
        s = sparse.csr_array(given, shape=(2, 3), device="cpu")
        assert (s.nnz, s.ndim, s.dtype, s.device) == (2, 2, kiln.int64, kiln.Device("cpu"))
        assert_same(pickle.loads(pickle.dumps(s)).toarray(), right)
    assert repr(s) == "<csr_array of shape (2, 3), int64, with 2 entries, on cpu>"
    assert_same(sparse.csr_array((2, 3), dtype="int8", device="cpu").toarray(), np.zeros((2, 3), "int8"))
    assert sparse.from_csc([0, 1, 1, 2], [0, 0], [2, 5], device="cpu").toarray().tolist() == [[2, 0, 5]]
    s, order, inverse = sparse.from_coo([1, 0, 1], [0, 1, 0], 1.0, device="cpu", return_order=True)
    assert (s.data.tolist(), order.tolist(), inverse.tolist()) == ([1, 2], [1, 0], [1, 0, 1])
    with pytest.raises(IndexError, match="column indices is 3"):
        sparse.from_csr([0, 1], [3], [1.0], (1, 3), device="cpu")
    with pytest.raises(ValueError, match="has shape"):
        sparse.csr_array(right, shape=(3, 3), device="cpu")
    with pytest.raises(TypeError, match="csr_array"):
        sparse.softmax(sp.csr_array(right))
    with pytest.raises(ValueError, match="reduce is 'sum'"):
        sparse.reduce_rows(s, "median")


def test_arithmetic_and_batches():
    a = generated(8, 6)
    s, dense, scales = sparse.csr_array(a, device="cpu"), a.toarray(), normal(8, 1)
    assert_near((abs(-s) / 2 - 3 * s + s * scales).toarray(), abs(dense) / 2 - 3 * dense + dense * scales)
    assert (np.float32(2) * s.astype("float32") * 2.0).dtype == kiln.float32
    heads, x = s.with_data(np.stack([a.data, 2 * a.data])), normal(2, 6)
    both = np.stack([dense, 2 * dense])
    assert heads.shape == (2, 8, 6)
    assert_near(heads @ x.T, both @ x.T)
    assert_near(sparse.spmv(heads, x), np.einsum("hij,hj->hi", both, x))
    assert_near((heads.T @ s).toarray(), both.mT @ dense)
    assert_near((a.T @ s).toarray(), dense.T @ dense)
    assert_near(heads.sum(-2), both.sum(-2))


def test_elementwise_arithmetic_of_two():
    a, b = generated(8, 6), generated(6, 8).T
    s, expected = sparse.csr_array(a), a.toarray() * b.toarray()
    assert (
        0 < (s * b).nnz == (with_data(a, np.ones(a.nnz)) * with_data(b.tocsr(), np.ones(b.nnz))).nnz < a.nnz
    )
    assert_near((s * sparse.csr_array(b)).toarray(), expected)
    assert_near((s.with_data(np.stack([a.data, -a.data])) * b).toarray(), np.stack([expected, -expected]))
    assert_near((b - (b + s - b) * b).toarray(), b.toarray() - expected)
    assert (s * sparse.csr_array((8, 6))).nnz == 0
    with pytest.raises(ValueError, match="shapes"):
        s * s.T


def test_scipy_is_not_needed():
    source = """
        import sys
        sys.modules["scipy"] = sys.modules["numpy"] = None
        import kiln
        print((kiln.sparse.csr_array([[1, 2], [0, 3]], device="cpu") @ [1, 1]).tolist())
    """
    assert run_python(source) == "[3, 3]"
