"""kiln.linalg, against NumPy and against the equations that define each result."""

import numpy as np
import pytest
import scipy.linalg

import kiln
from kiln import linalg
from support import assert_same, run_python

DTYPES = ["float32", "float64", "complex64", "complex128"]
# On CUDA these reach the batched functions, the single ones, and loops over the single ones.
SQUARE = [(1, 1), (5, 5), (2, 3, 4, 4), (40, 40), (3, 20, 20), (2, 70, 70), (0, 3, 3), (2, 0, 0)]
OBLONG = [(7, 1), (3, 4, 9), (3, 9, 4), (4, 50, 6), (90, 40), (2, 35, 80), (2, 0, 3), (2, 3, 0)]


def random(shape, dtype="float64", seed=0):
    generator = np.random.default_rng(seed)
    values = generator.normal(size=shape) + 1j * generator.normal(size=shape)
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def regular(shape, dtype):
    """Well conditioned, but with its large elements off the diagonal, so that rows must be swapped."""
    n = shape[-1]
    return random(shape, dtype) + (3 * n**0.5 * np.roll(np.eye(n), 1, 0)).astype(dtype)


def adjoint(a):
    return a.conj().mT


def on_host(results):
    return [np.asarray(each) for each in results]


def assert_near(actual, expected, slack=300):
    """The shape and type are the same, and the error is small beside the largest element."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    tolerance = slack * np.finfo(expected.dtype).eps * np.max(np.abs(expected), initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, strict=True)


def assert_orthonormal(columns, slack=300):
    products = adjoint(columns) @ columns
    identity = np.eye(columns.shape[-1], dtype=columns.dtype)
    assert_near(products, np.broadcast_to(identity, products.shape), slack)


def check_svd(a, full):
    k, slack = min(a.shape[-2:]), 2000  # CUDA's Jacobi method needs the slack
    u, s, vh = on_host(linalg.svd(kiln.asarray(a), full_matrices=full))
    expected = np.linalg.svd(a, full_matrices=full)
    assert (u.shape, vh.shape) == (expected.U.shape, expected.Vh.shape)
    assert_near(s, expected.S, slack)
    assert_near(linalg.svdvals(kiln.asarray(a)), expected.S, slack)
    assert_near(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a, slack)
    assert_orthonormal(u, slack)
    assert_orthonormal(adjoint(vh), slack)


def with_rubbish(a, upper):
    return np.where(
        np.tri(a.shape[-1], dtype=bool).T if upper else np.tri(a.shape[-1], dtype=bool), a, np.nan
    )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SQUARE, ids=str)
class TestSquare:
    @pytest.mark.parametrize("upper", [False, True])
    def test_cholesky(self, shape, dtype, upper):
        a = regular(shape, dtype)
        a = a @ adjoint(a)
        factor = linalg.cholesky(kiln.asarray(with_rubbish(a, upper)), upper=upper)
        assert_near(factor, np.linalg.cholesky(a, upper=upper))

    def test_solve_and_inv(self, shape, dtype):
        a = regular(shape, dtype)
        x = kiln.asarray(a)
        for b in random(shape[-1], dtype), random((*shape[:-1], 3), dtype), random((shape[-1], 0), dtype):
            assert_near(linalg.solve(x, kiln.asarray(b)), np.linalg.solve(a, b))
        assert_near(linalg.inv(x), np.linalg.inv(a))
        assert_same(x, a)

    @pytest.mark.parametrize(("upper", "unit"), [(False, False), (True, False), (False, True)])
    def test_solve_triangular(self, shape, dtype, upper, unit):
        n = shape[-1]
        a, identity = random(shape, dtype) / max(2 * n, 1), np.eye(n, dtype=dtype)
        given = kiln.asarray(with_rubbish(a * (1 - identity) if unit else a + identity, upper))
        meant = (np.triu(a, int(unit)) if upper else np.tril(a, -int(unit))) + identity
        for b in random(n, dtype), random((*shape[:-1], 3), dtype):
            x = linalg.solve_triangular(given, kiln.asarray(b), upper=upper, unit_diagonal=unit)
            assert_near(x, np.linalg.solve(meant, b))

    def test_determinants(self, shape, dtype):
        a = regular(shape, dtype) / (3 * max(shape[-1], 1) ** 0.5)
        assert_near(linalg.det(kiln.asarray(a)), np.linalg.det(a))
        for ours, theirs in zip(linalg.slogdet(kiln.asarray(9 * a)), np.linalg.slogdet(9 * a), strict=True):
            assert_near(ours, theirs)

    @pytest.mark.parametrize("upper", [False, True])
    def test_eigh(self, shape, dtype, upper):
        a = random(shape, dtype)
        a = a + adjoint(a)
        x = kiln.asarray(with_rubbish(a, upper))
        values, vectors = on_host(linalg.eigh(x, upper=upper))
        assert_near(values, np.linalg.eigvalsh(a))
        assert_near(linalg.eigvalsh(x, upper=upper), values)
        assert_near(vectors * values[..., None, :], a @ vectors)
        assert_orthonormal(vectors)

    def test_eig(self, shape, dtype):
        a = random(shape, dtype)
        values, vectors = on_host(linalg.eig(kiln.asarray(a)))
        assert_near(vectors * values[..., None, :], a @ vectors.astype(np.result_type(a, 1j)))
        assert_near(np.linalg.vector_norm(vectors, axis=-2), np.ones(shape[:-1], a.real.dtype))
        for found in values, np.asarray(linalg.eigvals(kiln.asarray(a))):
            assert_near(np.sort(found.imag), np.sort(np.linalg.eigvals(a).imag), slack=3000)
            assert_near(np.sort(found.real), np.sort(np.linalg.eigvals(a).real), slack=3000)

    @pytest.mark.parametrize("exponent", [0, 1, 5, -2])
    def test_matrix_power(self, shape, dtype, exponent):
        a = regular(shape, dtype)
        assert_near(linalg.matrix_power(kiln.asarray(a), exponent), np.linalg.matrix_power(a, exponent))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SQUARE + OBLONG, ids=str)
class TestAnyShape:
    def test_lu(self, shape, dtype):
        a = random(shape, dtype)
        p, lower, upper = on_host(linalg.lu(kiln.asarray(a)))
        rows = np.asarray(linalg.lu(kiln.asarray(a), p_indices=True).P)
        assert_near(p @ lower @ upper, a)
        assert np.array_equal(p, np.eye(shape[-2])[rows])
        assert np.array_equal(np.triu(lower), np.broadcast_to(np.eye(*lower.shape[-2:]), lower.shape))
        assert np.array_equal(upper, np.triu(upper))
        assert np.all(np.abs(lower) < 1.5)

    @pytest.mark.parametrize("mode", ["reduced", "complete"])
    def test_qr(self, shape, dtype, mode):
        a = random(shape, dtype)
        a[..., 1:2] = 0  # which needs no reflection
        q, r = on_host(linalg.qr(kiln.asarray(a), mode=mode))
        assert (q.shape, r.shape) == tuple(each.shape for each in np.linalg.qr(a, mode=mode))
        assert_near(q @ r, a)
        assert_orthonormal(q)
        assert np.array_equal(r, np.triu(r))

    @pytest.mark.parametrize("full", [False, True])
    def test_svd(self, shape, dtype, full):
        check_svd(random(shape, dtype), full)

    def test_least_squares_of_deficient_rank(self, shape, dtype):
        *stack, m, n = shape
        rank = (min(m, n) + 1) // 2
        a = random((*stack, m, rank), dtype) @ random((rank, n), dtype, seed=1)
        x, inverse, b = kiln.asarray(a), np.linalg.pinv(a, rtol=1e-4), random((m, 2), dtype)
        assert_same(linalg.matrix_rank(x, rtol=1e-4), np.full(stack, rank))
        assert_near(linalg.pinv(x, rtol=1e-4), inverse, slack=3000)
        fit = linalg.lstsq(x, kiln.asarray(b), rtol=1e-4)
        assert_near(fit.solution, inverse @ b, slack=3000)
        misses = np.sum(np.abs(b - a @ inverse @ b) ** 2, axis=-2)
        assert_near(1 + fit.residuals, 1 + misses, slack=3000)
        assert_same(fit.rank, np.full(stack, rank))
        assert_near(fit.singular_values, np.linalg.svdvals(a))


@pytest.mark.parametrize(
    ("left", "right"),
    [((), (2, 5)), ((2, 5), ()), ((3, 1), (1, 4)), ((1, 3), (2, 4, 1)), ((2, 1, 3), (5, 1)), ((1,), (0,))],
    ids=str,
)
def test_stacks_broadcast(left, right):
    a, b = regular((*left, 4, 4), "float32"), random((*right, 4, 2))
    x, y, lower = kiln.asarray(a), kiln.asarray(b), np.tril(a) + 9 * np.eye(4)
    assert_near(linalg.solve(x, y), np.linalg.solve(a, b))
    assert_near(linalg.lstsq(x, y).solution, np.linalg.solve(a, b))
    assert_near(linalg.solve_triangular(kiln.asarray(lower), y), np.linalg.solve(lower, b))


@pytest.mark.parametrize(("stack", "dtype"), [((), "complex128"), ((2,), "float32")])
def test_large_systems(stack, dtype):
    a, b = regular((*stack, 300, 300), dtype), random((300, 2), dtype)
    assert_near(linalg.solve(kiln.asarray(a), kiln.asarray(b)), np.linalg.solve(a, b))
    assert_near(linalg.inv(kiln.asarray(a)), np.linalg.inv(a))


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(("m", "n"), [(9, 4), (60, 40), (170, 130)])
def test_svd_of_any_rank(m, n, dtype, full):
    a = random((m, n), dtype)
    check_svd(a, full)
    check_svd(np.stack([a, a[:, :2] @ a[:2], 0 * a]), full)


def test_more_matrices_than_a_library_takes_at_once():
    a = regular((70_000, 2, 2), "float64")
    x, square = kiln.asarray(a), a @ a.mT
    assert_near(linalg.inv(x), np.linalg.inv(a))
    assert_near(linalg.cholesky(kiln.asarray(square)), np.linalg.cholesky(square))
    assert_near(linalg.eigvalsh(kiln.asarray(square)), np.linalg.eigvalsh(square))
    assert_near(linalg.svdvals(x), np.linalg.svdvals(a))
    assert_near(kiln.matmul(*linalg.qr(x)), a)


def test_operands_may_be_views_or_pending_and_results_may_be_written():
    a = regular((6, 6), "float64")
    x = kiln.asarray(a)
    inverse = linalg.inv((2 * x).mT[::-1, :])
    inverse[0] *= 2
    expected = np.linalg.inv((2 * a).T[::-1])
    expected[0] *= 2
    assert_near(inverse, expected)
    assert_near(linalg.det(kiln.broadcast_to(x, (3, 6, 6))), np.full(3, np.linalg.det(a)))
    assert_near(linalg.lu(x).L, scipy.linalg.lu(a)[1])


def test_other_types():
    whole = np.array([[2, 1], [1, 1]], np.int8)
    assert_same(linalg.inv(kiln.asarray(whole)), np.array([[1.0, -1], [-1, 2]]))
    assert_same(linalg.inv(kiln.asarray(whole, dtype="float16")), np.array([[1, -1], [-1, 2]], np.float16))
    assert_same(linalg.matrix_power(kiln.asarray(whole), 4), np.linalg.matrix_power(whole, 4))
    assert_same(linalg.trace(kiln.asarray(60 * whole)), np.int64(180))
    assert_same(linalg.vector_norm(kiln.asarray([300, 400], dtype="float16")), np.float16(500))
    assert linalg.eigvals(kiln.asarray(whole, dtype="bfloat16")).dtype == kiln.complex64


def triangular(x):
    return linalg.solve_triangular(x, kiln.ones(3))


@pytest.mark.parametrize(
    ("function", "element", "complaint"),
    [
        *((f, 0, "is singular") for f in (linalg.inv, lambda x: linalg.solve(x, kiln.ones(3)), triangular)),
        *((linalg.cholesky, element, "is not positive definite") for element in (0, -1, np.nan)),
        *((f, np.nan, "holds a NaN") for f in (linalg.svd, linalg.eigh, linalg.eig, linalg.pinv)),
        *(
            (f, -np.inf, "holds a NaN or an infinity")
            for f in (linalg.svdvals, linalg.eigvalsh, linalg.eigvals)
        ),
    ],
)
def test_a_failure_names_the_first_matrix_at_fault(function, element, complaint):
    a = np.tile(np.eye(3), (2, 4, 1, 1))
    a[1, 2:, 1, 1] = element
    for part, place in (a, r" at batch index \(1, 2\)"), (a[1], " at batch index 2"), (a[1, 2], ""):
        with pytest.raises(linalg.LinAlgError, match=f"the matrix{place} {complaint}"):
            function(kiln.asarray(part))
    assert issubclass(linalg.LinAlgError, ValueError)


def test_a_lazy_triangle_is_checked_as_it_is_solved():
    """A product's diagonal, computed alone, may round differently from the whole product."""
    p, q = map(kiln.asarray, np.random.default_rng(0).standard_normal((2, 64, 64), np.float32))
    whole = np.asarray(p @ q)
    for i in range(8):
        shift = np.zeros_like(whole)
        shift[i, i] = whole[i, i]
        with pytest.raises(linalg.LinAlgError, match="is singular"):
            linalg.solve_triangular(p @ q - kiln.asarray(shift), q)


@pytest.mark.parametrize("n", [3, 80])
@pytest.mark.parametrize("dtype", DTYPES)
def test_a_nan_stays_in_its_own_matrix(n, dtype, capfd):
    a = regular((4, n, n), dtype) / (3 * n**0.5)
    a[0], a[1, 1, 1] = np.nan, np.inf
    x = kiln.asarray(a)
    for function in linalg.det, lambda x: linalg.qr(x).R, lambda x: linalg.lu(x).U:
        whole = np.asarray(function(x))
        assert np.isnan(whole[0]).any()
        assert np.isnan(np.asarray(function(x[0]))).any()
        assert_near(whole[2:], function(x[2:]))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("scale", [1e-35, 1e35])
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_spectra_of_extreme_elements(scale, dtype):
    a = random((3, 6, 6), dtype)
    a = a + adjoint(a)
    a[1] *= scale
    x, undo = kiln.asarray(a), np.float32([[1], [1 / scale], [1]])
    assert_near(linalg.svd(x).S * undo, np.linalg.svdvals(a) * undo)
    assert_near(linalg.eigvalsh(x) * undo, np.linalg.eigvalsh(a) * undo)
    assert_near(kiln.sort(kiln.real(linalg.eigvals(x))) * undo, np.linalg.eigvalsh(a) * undo)


def test_determinants_at_the_edges():
    singular = kiln.asarray([[[1.0, 2], [2, 4]], [[0, 0], [0, 0]]])
    assert_same(linalg.det(singular), np.zeros(2))
    assert_same(kiln.stack(linalg.slogdet(singular)), np.array([[0, 0], [-np.inf, -np.inf]]))
    assert_same(linalg.det(kiln.asarray([[1, 2], [2, 1]])), np.float64(-3))
    assert_same(linalg.lu(kiln.asarray([[0, np.inf]])).U, np.full((1, 2), np.nan))
    lopsided = np.diag(np.float32([1e30, 1e30, 1e-30, -1e-30]))
    assert_near(linalg.det(kiln.asarray(lopsided)), np.float32(-1))


def test_tolerances():
    x = kiln.asarray(np.tile(np.diag([1, 1e-3, 1e-17]), (2, 1, 1)))
    assert_same(linalg.matrix_rank(x), np.array([2, 2]))
    assert_same(linalg.matrix_rank(x, rtol=kiln.asarray([1e-2, 0])), np.array([1, 3]))
    assert_near(linalg.pinv(x[0]), np.diag([1, 1e3, 0]))
    assert_same(linalg.pinv(kiln.zeros((2, 3))), np.zeros((3, 2)))


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
def test_norms(dtype):
    a = (5 * random((2, 3, 4), dtype)).astype(dtype)
    x = kiln.asarray(a)
    for order in 0, 1, 2, 3, 0.5, -1, np.inf, -np.inf:
        for options in {}, {"axis": 1}, {"axis": (0, -1), "keepdims": True}:
            expected = np.linalg.vector_norm(a, ord=order, **options)
            assert_near(linalg.vector_norm(x, ord=order, **options), expected)
    for order in "fro", "nuc", 1, 2, np.inf, -1, -2, -np.inf:
        assert_near(linalg.matrix_norm(x, ord=order), np.linalg.matrix_norm(a, ord=order))
    assert linalg.matrix_norm(x, keepdims=True).shape == (2, 1, 1)
    assert [float(linalg.matrix_norm(x[0, :0], ord=order)) for order in ("fro", "nuc", 1, 2, np.inf)] == [
        0
    ] * 5


def test_products():
    a, b = np.arange(24).reshape(2, 3, 4) ** 2, np.array([[5], [-2], [7]], np.int8)
    x = kiln.asarray(a)
    assert_same(linalg.cross(x, kiln.asarray(b), axis=-2), np.linalg.cross(a, b, axis=-2))
    assert_same(linalg.outer(x[0, 0], x[1, :, 0]), np.outer(a[0, 0], a[1, :, 0]))
    for offset in -5, -1, 0, 2:
        assert_same(linalg.trace(x, offset=offset), np.linalg.trace(a, offset=offset))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: linalg.inv(x), r"inv: the matrices of shape \(2, 3\) are not square"),
        (lambda x: linalg.svd(x[0]), "svd: shape .* has fewer than 2 dimensions"),
        (lambda x: linalg.solve(x[:, :2], x[0]), r"solve: shapes \(2, 2\) and \(3,\) do not fit"),
        (lambda x: linalg.lstsq(x, x[0, 0]), "do not fit"),
        (lambda x: linalg.solve(kiln.ones((2, 1, 1)), kiln.ones((3, 1, 1))), "do not fit"),
        (lambda x: linalg.pinv(x, rtol=x), "does not broadcast"),
        (lambda x: linalg.qr(x, mode="raw"), "mode is 'reduced'"),
        (lambda x: linalg.matrix_norm(x, ord=3), "ord is 'fro'"),
        (lambda x: linalg.outer(x, x), "not both vectors"),
        (lambda x: linalg.cross(x, x, axis=0), "of extent 3"),
        (lambda x: linalg.det(kiln.ones((50_000, 50_000))), r"2\^31 elements"),
        (lambda x: linalg.eigvalsh(kiln.ones((2**20, 2**20))), r"2\^31 elements"),
        (lambda x: linalg.svd(kiln.broadcast_to(x[0, 0], (50_000, 1))), r"2\^31 elements"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(kiln.ones((2, 3)))


def test_the_wheel_serves_across_a_fork_and_an_exit_with_work_pending():
    program = """
        import os, warnings, kiln
        warnings.simplefilter("ignore")
        x = kiln.eye(400, device="cpu")
        pending = kiln.linalg.det(x)
        if (child := os.fork()) == 0:
            os._exit(int(pending + kiln.linalg.det(-x)))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), int(pending))
        print("libscipy_openblas.so" in open("/proc/self/maps").read())
        kiln.linalg.qr(x + 1)
    """
    pytest.importorskip("scipy_openblas32")
    assert run_python(program).split() == ["2", "1", "True"]
