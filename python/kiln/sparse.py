"""Sparse matrices, the products that graph networks and sparse attention need, and their files."""

import os
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, get_args

from kiln import _core
from kiln._core import Array
from kiln._csr import build, csr_array
from kiln._files import Path
from kiln._options import check_option
from kiln._typing import DeviceLike, Operand, SparseHandle

__all__ = [
    "attention",
    "attention_backward",
    "csr_array",
    "from_coo",
    "from_csc",
    "from_csr",
    "load",
    "reduce_rows",
    "save",
    "sddmm",
    "softmax",
    "spmm",
    "spmv",
    "spsolve_triangular",
]

Reduction: TypeAlias = Literal["sum", "mean", "max", "min"]
Algorithm: TypeAlias = Literal["default", "vendor"]
Symmetry: TypeAlias = Literal["general", "symmetric", "skew-symmetric", "hermitian"]

# In the order of the C API's constants.
_REDUCTIONS, _ALGORITHMS, _SYMMETRIES = map(get_args, (Reduction, Algorithm, Symmetry))
_ONE, _ZERO = 1, 0


def _handle(matrix: csr_array) -> SparseHandle:
    if not isinstance(matrix, csr_array):
        raise TypeError(f"expected a kiln.sparse.csr_array, not a {type(matrix).__name__}")
    return matrix._handle


def _unless(scalar: Operand, default: int) -> Operand | None:
    """The C API does less work for a factor that is left out."""
    return None if type(scalar) is int and scalar == default else scalar


def _built(
    form: str,
    first: Operand,
    second: Operand,
    data: Operand,
    shape: Sequence[int] | None,
    device: DeviceLike,
    order: bool,
) -> Any:
    handle, orders = build(form, first, second, data, shape, device, order)
    return (csr_array._around(handle), *orders) if order else csr_array._around(handle)


def from_coo(
    row: Operand,
    col: Operand,
    data: Operand,
    shape: Sequence[int] | None = None,
    *,
    device: DeviceLike = None,
    return_order: bool = False,
) -> Any:
    """Build a matrix from each entry's row, column and value.

    With `return_order`, give `(S, order, inverse)`: stored entry i comes from given entry `order[i]`, the
    first of any duplicates, and given entry j went into stored entry `inverse[j]`.
    """
    return _built("coo", row, col, data, shape, device, return_order)


def from_csr(
    indptr: Operand,
    indices: Operand,
    data: Operand,
    shape: Sequence[int] | None = None,
    *,
    device: DeviceLike = None,
    return_order: bool = False,
) -> Any:
    """As `from_coo`, where row r has the entries from `indptr[r]` up to `indptr[r + 1]`."""
    return _built("csr", indptr, indices, data, shape, device, return_order)


def from_csc(
    indptr: Operand,
    indices: Operand,
    data: Operand,
    shape: Sequence[int] | None = None,
    *,
    device: DeviceLike = None,
    return_order: bool = False,
) -> Any:
    """As `from_csr`, column by column."""
    return _built("csc", indptr, indices, data, shape, device, return_order)


def load(path: Path, /, *, device: DeviceLike = None) -> csr_array:
    """Read a Matrix Market file, gzipped or not, or one from `scipy.sparse.save_npz`."""
    os.stat(path)  # raises FileNotFoundError
    return csr_array._around(_core.sparse_load(os.fsencode(path), device))


def save(
    path: Path,
    matrix: csr_array,
    /,
    *,
    compressed: bool = True,
    symmetry: Symmetry = "general",
    pattern: bool = False,
    dense: bool = False,
    comment: str = "",
) -> None:
    """Write SciPy's format if the path ends with .npz, and otherwise Matrix Market, gzipped for .gz.

    `compressed` is for .npz files, and the other options are for Matrix Market.
    """
    name, kind = os.fsencode(path), check_option("save", "symmetry", symmetry, _SYMMETRIES)
    if not name.endswith(b".npz"):
        _core.sparse_save_mtx(name, _handle(matrix), kind, pattern, dense, comment)
    elif kind or pattern or dense or comment:
        raise ValueError("save: a .npz file has no symmetry, pattern, dense form or comment")
    else:
        _core.sparse_save_npz(name, _handle(matrix), compressed)


def reduce_rows(matrix: csr_array, /, reduce: Reduction = "sum") -> Array:
    """Combine each row's stored values. A row with none gives 0."""
    return _core.sparse_reduce_rows(
        _handle(matrix), check_option("reduce_rows", "reduce", reduce, _REDUCTIONS)
    )


def _product(
    matrix: csr_array,
    x: Operand,
    is_vector: bool,
    alpha: Operand,
    beta: Operand,
    addend: Operand | None,
    reduce: Reduction,
    algorithm: Algorithm,
) -> Array:
    name = "spmv" if is_vector else "spmm"
    choices = (
        check_option(name, "reduce", reduce, _REDUCTIONS),
        check_option(name, "algorithm", algorithm, _ALGORITHMS),
    )
    return _core.spmm(
        _handle(matrix), matrix._beside(x), is_vector, _unless(alpha, 1), _unless(beta, 1), addend, *choices
    )


def spmm(
    matrix: csr_array,
    x: Operand,
    /,
    *,
    alpha: Operand = 1,
    beta: Operand = 1,
    addend: Operand | None = None,
    reduce: Reduction = "sum",
    algorithm: Algorithm = "default",
) -> Array:
    """Give `alpha * (matrix @ x) + beta * addend`, where `reduce` combines the terms of a row's entries."""
    return _product(matrix, x, False, alpha, beta, addend, reduce, algorithm)


def spmv(
    matrix: csr_array,
    x: Operand,
    /,
    *,
    alpha: Operand = 1,
    beta: Operand = 1,
    addend: Operand | None = None,
    reduce: Reduction = "sum",
    algorithm: Algorithm = "default",
) -> Array:
    """As `spmm`, for vectors: x has shape (..., columns)."""
    return _product(matrix, x, True, alpha, beta, addend, reduce, algorithm)


def sddmm(
    matrix: csr_array,
    a: Operand,
    b: Operand,
    alpha: Operand = _ONE,
    beta: Operand = _ZERO,
    *,
    algorithm: Algorithm = "default",
) -> csr_array:
    """Give `alpha * (a @ b) + beta * matrix` at the stored entries alone, for a m by k and b k by n."""
    is_plain = alpha is _ONE and beta is _ZERO and algorithm == "default"
    if is_plain and type(matrix) is csr_array and isinstance(a, Array):
        # On a small matrix, the helpers below would add a tenth to the call.
        result = object.__new__(csr_array)
        result._handle = _core.sddmm(matrix._handle, a, b, None, None, 0)
        return result
    handle, choice = _handle(matrix), check_option("sddmm", "algorithm", algorithm, _ALGORITHMS)
    factors = _unless(alpha, 1), _unless(beta, 0)
    return csr_array._around(_core.sddmm(handle, matrix._beside(a), b, *factors, choice))


def softmax(matrix: csr_array, /) -> csr_array:
    """Give the softmax of each row's stored values."""
    return csr_array._around(_core.sparse_softmax(_handle(matrix)))


def attention(mask: csr_array, q: Operand, k: Operand, v: Operand, scale: Operand | None = None) -> Array:
    """Give `softmax(scale * q @ k.T) @ v` over the mask's stored entries. `scale` defaults to 1/sqrt(d)."""
    result: Array = _core.sparse_attention(_handle(mask), mask._beside(q), k, v, scale)
    return result


def attention_backward(
    mask: csr_array, q: Operand, k: Operand, v: Operand, gradient: Operand, scale: Operand | None = None
) -> tuple[Array, Array, Array]:
    """From a loss's gradient with respect to `attention`'s result, give those with respect to q, k and v."""
    result: tuple[Array, Array, Array] = _core.sparse_attention(
        _handle(mask), mask._beside(q), k, v, scale, gradient
    )
    return result


def spsolve_triangular(
    matrix: csr_array, b: Operand, lower: bool = True, *, unit_diagonal: bool = False
) -> Array:
    """Solve `triangle @ x = b`. A zero on the diagonal raises `kiln.linalg.LinAlgError`."""
    return _core.sparse_solve_triangular(_handle(matrix), matrix._beside(b), not lower, unit_diagonal)
