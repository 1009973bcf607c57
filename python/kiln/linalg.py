"""The standard's linear algebra extension, with LU, triangular systems and least squares.

The matrices are in the last two axes. A function that can fail on its values waits for them, and its
LinAlgError names the first matrix at fault.
"""

from collections.abc import Sequence
from functools import reduce
from math import inf
from typing import Any, Literal, NamedTuple, cast, overload

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array, LinAlgError
from kiln._options import check_option
from kiln._products import diagonal, matmul, tensordot, vecdot
from kiln._typing import Axes, DTypeLike
from kiln._views import matrix_transpose, moveaxis

__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh",
    "inv", "lstsq", "lu", "matmul", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose",
    "multi_dot", "norm", "outer", "pinv", "qr", "slogdet", "solve", "solve_triangular", "svd", "svdvals",
    "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip

_NORMS = ("fro", "nuc", 1, 2, inf, -1, -2, -inf)  # in the order of kn_norm


class EigResult(NamedTuple):
    """The result of `eig` and `eigh`."""

    eigenvalues: Array
    eigenvectors: Array


class LstsqResult(NamedTuple):
    """The result of `lstsq`."""

    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array


class LUResult(NamedTuple):
    """The result of `lu`."""

    P: Array
    L: Array
    U: Array


class QRResult(NamedTuple):
    """The result of `qr`."""

    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    """The result of `slogdet`."""

    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    """The result of `svd`."""

    U: Array
    S: Array
    Vh: Array


def _one(name: str, x: Array, option: int = 0) -> Array:
    return cast(Array, _core.of_matrices(name, x, option))


def _several(name: str, x: Array, option: int = 0) -> tuple[Array, ...]:
    return cast("tuple[Array, ...]", _core.of_matrices(name, x, option))


def cholesky(x: Array, /, *, upper: bool = False) -> Array:
    """Give the lower triangular L with x = L Lᴴ, or the upper U with x = Uᴴ U, from that triangle of x."""
    return _one("cholesky", x, bool(upper))


def lu(x: Array, /, *, p_indices: bool = False) -> LUResult:
    """Factorise x as P L U, by partial pivoting. With `p_indices`, row i of x is row P[i] of L U."""
    return LUResult(*_several("lu", x, bool(p_indices)))


@overload
def qr(x: Array, /, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(x: Array, /, mode: Literal["r"]) -> Array: ...
def qr(x: Array, /, mode: str = "reduced") -> QRResult | Array:
    """Factorise x as Q R, with orthonormal columns in Q, which is square if the mode is 'complete'."""
    check_option("qr", "mode", mode, ("reduced", "complete", "r"))
    factors = QRResult(*_several("qr", x, mode == "complete"))
    return factors.R if mode == "r" else factors


@overload
def svd(x: Array, /, full_matrices: bool = True, *, hermitian: bool = False) -> SVDResult: ...
@overload
def svd(x: Array, /, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any: ...
def svd(x: Array, /, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    """Factorise x as U diag(S) Vh, with the singular values in descending order, or give those alone."""
    return SVDResult(*_several("svd", x, not full_matrices)) if compute_uv else svdvals(x)


def svdvals(x: Array, /) -> Array:
    """Give the singular values, in descending order."""
    return _one("svdvals", x)


def _reads_upper(function: str, letter: str, upper: bool) -> bool:
    return bool(check_option(function, "UPLO", letter.upper(), ("L", "U")) or upper)


def eigh(x: Array, /, UPLO: str = "L", *, upper: bool = False) -> EigResult:
    """Give a Hermitian matrix's ascending eigenvalues, and its eigenvectors, from one of its triangles."""
    return EigResult(*_several("eigh", x, _reads_upper("eigh", UPLO, upper)))


def eigvalsh(x: Array, /, UPLO: str = "L", *, upper: bool = False) -> Array:
    """Give the eigenvalues of `eigh` alone."""
    return _one("eigvalsh", x, _reads_upper("eigvalsh", UPLO, upper))


def eig(x: Array, /) -> EigResult:
    """Give the eigenvalues, in no order, and the right eigenvectors as unit columns. Both are complex."""
    return EigResult(*_several("eig", x))


def eigvals(x: Array, /) -> Array:
    """Give the eigenvalues of `eig` alone."""
    return _one("eigvals", x)


def solve(x1: Array, x2: Array, /) -> Array:
    """Give the x with x1 @ x = x2, where x2 is one vector, or matrices whose stack broadcasts with x1's."""
    return _core.of_two_arrays("solve", x1, x2)


def solve_triangular(
    x1: Array, x2: Array, /, *, upper: bool | None = None, unit_diagonal: bool = False
) -> Array:
    """Do as `solve` does, reading only one triangle of x1.

    That is the lower by default. With neither option given, an upper triangular x1 is refused.
    """
    if upper is None and not unit_diagonal:
        return _core.of_two_arrays("solve_triangular", x1, x2)
    return _core.of_two_arrays("solve_triangular", x1, x2, bool(upper), bool(unit_diagonal))


def lstsq(
    x1: Array, x2: Array, /, rcond: float | None = None, *, rtol: float | Array | None = None
) -> LstsqResult:
    """Give the shortest of the x that bring x1 @ x closest to x2.

    `rtol` is `pinv`'s. NumPy calls it `rcond`, and a negative one of those means the default.
    """
    if rcond is not None and rtol is not None:
        raise ValueError("lstsq: rcond is another name for rtol, so give one of them")
    return LstsqResult(*_core.lstsq(x1, x2, rtol if rcond is None or rcond < 0 else rcond))


def inv(x: Array, /) -> Array:
    """Give the inverse."""
    return _one("inv", x)


def pinv(
    x: Array,
    /,
    rcond: float | Array | None = None,
    hermitian: bool = False,
    *,
    rtol: float | Array | None = None,
) -> Array:
    """Give the pseudo-inverse. `rtol`, which NumPy also calls `rcond`, is as for `matrix_rank`."""
    if rcond is not None and rtol is not None:
        raise ValueError("pinv: rcond is another name for rtol, so give one of them")
    return _core.of_two_arrays("pinv", x, rtol if rcond is None else rcond)


def matrix_rank(
    x: Array, /, tol: float | None = None, hermitian: bool = False, *, rtol: float | Array | None = None
) -> Array:
    """Count the singular values over `tol`, or over `rtol` times the largest.

    By default, `rtol` is max(M, N) times the precision.
    """
    if tol is None:
        return _core.of_two_arrays("matrix_rank", x, rtol)
    if rtol is not None:
        raise ValueError("matrix_rank: give tol or rtol, not both")
    values = svdvals(x)
    return _core.reduce("count_nonzero", values > asarray(tol, device=values.device)[..., None], -1, False)


def cond(x: Array, /, p: float | Literal["fro", "nuc"] | None = None) -> Array:
    """Give the condition number in a norm, by default the spectral one. In others x must have an inverse."""
    if p is not None and p not in (2, -2):
        return matrix_norm(x, ord=p) * matrix_norm(inv(x), ord=p)
    values = svdvals(x)
    largest, least = values[..., 0], values[..., -1]
    return _core.where(largest == 0, inf, least / largest if p == -2 else largest / least)


def multi_dot(arrays: Sequence[Array], /) -> Array:
    """Multiply two or more matrices, from the left. The first and the last may be vectors."""
    if len(arrays) < 2:
        raise ValueError("multi_dot: there must be at least two arrays")
    return reduce(matmul, arrays)


def det(x: Array, /) -> Array:
    """Give the determinant."""
    return _one("det", x)


def slogdet(x: Array, /) -> SlogdetResult:
    """Give the determinant's sign, and the logarithm of its magnitude."""
    return SlogdetResult(*_several("slogdet", x))


def matrix_power(x: Array, n: int, /) -> Array:
    """Multiply n factors x together, or factors of its inverse if n is negative."""
    return _one("matrix_power", x, n)


def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] = "fro") -> Array:
    """Give each matrix's norm: 'fro', 'nuc', or that of order ±1, ±2 or ±inf."""
    norms = _one("matrix_norm", x, check_option("matrix_norm", "ord", ord, _NORMS))
    return norms[..., None, None] if keepdims else norms


def vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """Give `sum(abs(x) ** ord) ** (1 / ord)`; 0 counts nonzeros, and ±inf give the extreme magnitudes."""
    return _core.vector_norm(x, ord, axis, keepdims)


def norm(
    x: Array, /, ord: float | Literal["fro", "nuc"] | None = None, axis: Axes = None, keepdims: bool = False
) -> Array:
    """Give `vector_norm` along one axis, or `matrix_norm` along two. By default, it is Euclidean."""
    if ord is None:
        return vector_norm(x, axis=axis, keepdims=keepdims)
    x = asarray(x)
    axes = range(x.ndim) if axis is None else axis if isinstance(axis, Sequence) else (axis,)
    if len(axes) == 2:
        norms = matrix_norm(moveaxis(x, axes, (-2, -1)), keepdims=keepdims, ord=ord)
        return moveaxis(norms, (-2, -1), axes) if keepdims else norms
    if len(axes) != 1 or isinstance(ord, str):
        raise ValueError(f"norm: there is none of order {ord!r} along the axes {tuple(axes)}")
    return vector_norm(x, axis=axes, keepdims=keepdims, ord=ord)


def trace(x: Array, /, offset: int = 0, *, dtype: DTypeLike = None) -> Array:
    """Add up a diagonal of the last two axes. Types are as for `sum`."""
    return _core.trace(x, offset, dtype)


def outer(x1: Array, x2: Array, /) -> Array:
    """Multiply each element of one vector by each of another."""
    return _core.of_two_arrays("outer", x1, x2)


def cross(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """Give the cross products along an axis of extent 3; the other axes broadcast."""
    return _core.of_two_arrays("cross", x1, x2, axis)
