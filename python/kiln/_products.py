"""Matrix products, other contractions, and diagonals."""

from collections.abc import Sequence
from operator import index
from typing import Any

from kiln import _core
from kiln._convert import together
from kiln._core import Array, DType
from kiln._quantized import Quantized
from kiln._typing import Integers, Operand


def matmul(
    x1: Array | Quantized, x2: Array | Quantized, /, *, dtype: DType | None = None, tf32: bool = False
) -> Array:
    """Give x1 @ x2, in `dtype` if that is given: such as int32 from int8, or bfloat16 from float8.

    With `tf32`, a CUDA GPU may round float32 factors to 10 bits of fraction, for speed.
    """
    if isinstance(x1, Quantized) or isinstance(x2, Quantized):
        return (x1 @ x2) if dtype is None else (x1 @ x2).astype(dtype)
    return _core.matmul(x1, x2, dtype, tf32)


def tensordot(
    x1: Array, x2: Array, /, axes: int | tuple[Integers, Integers] = 2, *, tf32: bool = False
) -> Array:
    """Sum the products over these axes of x1 and of x2, or over x1's last `axes` axes and x2's first."""
    given: Any = axes
    if isinstance(given, Sequence) or getattr(given, "ndim", 0) > 0:
        of_x1, of_x2 = given
        return _core.tensordot(x1, x2, of_x1, of_x2, tf32)
    if (count := index(given)) < 0:
        raise ValueError(f"tensordot: the number of axes is {axes}")
    return _core.tensordot(x1, x2, range(-count, 0), range(count), tf32)


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """Sum conj(x1) * x2 along an axis; the other axes broadcast."""
    return _core.vecdot(x1, x2, axis)


def einsum(subscripts: str, /, *operands: Operand, optimize: object = True, tf32: bool = False) -> Array:
    """Give a sum of products, in NumPy's notation. Kiln chooses the order whatever `optimize` says.

    With one operand and nothing to sum, it is a view, as in NumPy.
    """
    result = _core.einsum(subscripts, operands, tf32)
    if len(operands) == 1 and isinstance(x := operands[0], Array) and x.ndim:
        labels, wanted = _axis_labels(subscripts, x.ndim)
        if set(labels) == set(wanted):
            return _relabelled(x, labels, wanted)
    return result


def _axis_labels(subscripts: str, ndim: int) -> tuple[list[str], list[str]]:
    """Name the axes of einsum's only operand and of its result. The subscripts are valid."""
    given, arrow, wanted = subscripts.replace(" ", "").replace("...", ".").partition("->")
    if not arrow:
        wanted = "." + "".join(sorted(each for each in given if each != "." and given.count(each) == 1))
    unnamed = [str(axis) for axis in range(ndim - len(given.replace(".", "")))]

    def spelled(term: str) -> list[str]:
        return [label for each in term for label in (unnamed if each == "." else [each])]

    return spelled(given), spelled(wanted)


def _relabelled(x: Array, labels: list[str], wanted: list[str]) -> Array:
    for label in wanted:
        while labels.count(label) > 1:
            pair = [axis for axis, each in enumerate(labels) if each == label][:2]
            x = _core.diagonal(_core.moveaxis(x, pair, (-2, -1)), 0)
            labels = [each for axis, each in enumerate(labels) if axis not in pair] + [label]
    return _core.permute_dims(x, [labels.index(label) for label in wanted])


def diagonal(x: Array, /, offset: int = 0) -> Array:
    """Give a diagonal of the last two axes, above the main one if `offset` is positive. It is read-only."""
    return _core.make_read_only(_core.diagonal(x, offset))


def diagonal_matrix(x: Array, /, offset: int = 0) -> Array:
    """Give square matrices of zeros with x's last axis on a diagonal: the reverse of `diagonal`."""
    return _core.diagonal_matrix(x, offset)


def kron(a: Operand, b: Operand) -> Array:
    """Give the Kronecker product: a block for each element of a, which is that element times b."""
    return _core.kron(*together(a, b))
