"""NumPy's everyday functions that the standard lacks, each a few calls of the standard's."""

from collections.abc import Sequence
from itertools import pairwise
from operator import index
from typing import Any, overload

from kiln import _core, _dtypes, _host, _reduce, linalg
from kiln._assemble import concat
from kiln._convert import asarray, astype, together
from kiln._core import Array
from kiln._create import eye
from kiln._order import nonzero
from kiln._products import diagonal_matrix, tensordot
from kiln._typing import Axes, DeviceLike, DTypeLike, Operand
from kiln._views import checked_axis, moveaxis, ravel


def array(
    obj: object, /, dtype: DTypeLike = None, *, device: DeviceLike = None, copy: bool | None = True
) -> Array:
    """Do as `asarray` does, but copy a Kiln array too."""
    return asarray(obj, dtype, device=device, copy=copy)


def copy(x: Operand, /) -> Array:
    """Give an array of the same value, which later writes to x do not reach."""
    return asarray(x, copy=True)


def identity(n: int, /, dtype: DTypeLike = None, *, device: DeviceLike = None) -> Array:
    """Make a square matrix with ones on its diagonal."""
    return eye(n, dtype=dtype, device=device)


def diag(x: Operand, /, k: int = 0) -> Array:
    """Put a vector on diagonal k of a matrix, or give that diagonal of a matrix."""
    x = asarray(x)
    if x.ndim not in (1, 2):
        raise ValueError(f"diag: shape {x.shape} is neither a vector's nor a matrix's")
    return diagonal_matrix(x, k) if x.ndim == 1 else diagonal(x, k)


@overload
def where(condition: Operand, /) -> tuple[Array, ...]: ...
@overload
def where(condition: Operand, x1: Operand, x2: Operand, /) -> Array: ...
def where(condition: Any, x1: Any = ..., x2: Any = ..., /) -> Any:
    """Give x1 where the condition is nonzero, and x2 elsewhere. Without them, do as `nonzero` does."""
    if x1 is ...:
        return nonzero(condition)
    if x2 is ...:
        raise ValueError("where: give both x1 and x2, or neither")
    try:
        return _core.where(condition, x1, x2)
    except TypeError:
        if _host.is_numeric((x1, x2)):
            raise
    return _host.call("where", condition, x1, x2)


def round(x: Operand, /, decimals: int = 0) -> Array:
    """Round to so many digits after the point, or before it if negative. Ties go to even."""
    return _core.round_decimals(x, max(-(2**62), min(index(decimals), 2**62)))


def diagonal(x: Array, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """Give a diagonal of two axes, as the last axis, and read-only. `linalg.diagonal` takes the last two."""
    return linalg.diagonal(_matrices("diagonal", x, axis1, axis2), offset)


def trace(x: Array, /, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike = None) -> Array:
    """Add up a diagonal of two axes. `linalg.trace` takes the last two."""
    return linalg.trace(_matrices("trace", x, axis1, axis2), offset, dtype=dtype)


def _matrices(function: str, x: Operand, axis1: int, axis2: int) -> Array:
    x = asarray(x)
    if x.ndim < 2:
        raise ValueError(f"{function}: shape {x.shape} has fewer than two dimensions")
    axes = checked_axis(function, x, axis1), checked_axis(function, x, axis2)
    if axes[0] == axes[1]:
        raise ValueError(f"{function}: axis1 and axis2 are both axis {axes[0]}")
    return x if axes == (x.ndim - 2, x.ndim - 1) else moveaxis(x, axes, (-2, -1))


def isclose(
    a: Operand, b: Operand, /, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    """Tell where `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself."""
    x, y = together(a, b)
    dtype = _dtypes.result_type(
        a if isinstance(a, int | float) else x, b if isinstance(b, int | float) else y, 1.0
    )
    x, y = astype(x, dtype), astype(y, dtype)
    close = (abs(x - y) <= atol + rtol * abs(y)) & _core.isfinite(y) | (x == y)
    return close | _core.isnan(x) & _core.isnan(y) if equal_nan else close


def allclose(
    a: Operand, b: Operand, /, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Tell whether `isclose` holds everywhere. It waits for the answer."""
    return bool(_reduce.all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a: Operand, b: Operand, /) -> bool:
    """Tell whether the shapes and the elements are equal. It waits for the answer."""
    a, b = together(a, b)
    return a.shape == b.shape and bool(_reduce.all(a == b))


def dot(a: Operand, b: Operand, /) -> Array:
    """Sum the products along a's last axis and b's last but one, or its only one. A scalar multiplies."""
    if not (isinstance(a, Array) and isinstance(b, Array)):
        a, b = together(a, b)
    if not a.ndim or not b.ndim:
        return a * b
    return a @ b if b.ndim <= 2 else tensordot(a, b, (-1, -2))


def outer(a: Operand, b: Operand, /) -> Array:
    """Multiply each element of a by each of b, after flattening both."""
    return linalg.outer(*map(ravel, together(a, b)))


def cumsum(x: Array, /, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """Give the running sums along an axis; with None, flatten first."""
    return _reduce.cumulative_sum(ravel(x) if axis is None else x, axis, dtype=dtype)


def cumprod(x: Array, /, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """Give the running products along an axis; with None, flatten first."""
    return _reduce.cumulative_prod(ravel(x) if axis is None else x, axis, dtype=dtype)


def median(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give the middle element, or the mean of the middle two."""
    return _reduce.quantile(x, 0.5, axis, keepdims=keepdims)


def percentile(x: Array, q: Operand, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Do as `quantile` does, with q from 0 to 100."""
    fractions = q / 100 if isinstance(q, int | float) else together(x, q)[1] / 100
    return _reduce.quantile(x, fractions, axis, keepdims=keepdims)


def unique(
    x: Array,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """Give the distinct values, or a tuple with those of `unique_all`'s other results that are asked for.

    With an axis they are slices. As in NumPy, all NaNs are one value, but slices that hold one are distinct.
    """
    if axis is not None:
        axis, equal_nan = index(axis), equal_nan and asarray(x).ndim == 1
    values, *others = _core.unique(x, return_index, return_inverse, return_counts, equal_nan, axis)
    asked = [each for each in others if each is not None]
    return (values, *asked) if asked else values


def vstack(arrays: Sequence[Operand], /) -> Array:
    """Join along the first axis, with each vector as a row."""
    return concat([x if x.ndim > 1 else ravel(x)[None] for x in together(*arrays)])


def hstack(arrays: Sequence[Operand], /) -> Array:
    """Join along the second axis, or vectors end to end."""
    parts = [x if x.ndim else x[None] for x in together(*arrays)]
    return concat(parts, 1 if parts and parts[0].ndim > 1 else 0)


def column_stack(arrays: Sequence[Operand], /) -> Array:
    """Join along the second axis, with each vector as a column."""
    return concat([x if x.ndim > 1 else ravel(x)[:, None] for x in together(*arrays)], 1)


def _pieces(function: str, x: Array, sections: Any, axis: int, are_equal: bool) -> list[Array]:
    axis = checked_axis(function, x, axis)
    if getattr(sections, "ndim", hasattr(sections, "__len__")):
        bounds = [0, *(sections.tolist() if isinstance(sections, Array) else sections), x.shape[axis]]
    elif (count := index(sections)) < 1 or (are_equal and x.shape[axis] % count):
        raise ValueError(f"{function}: an extent of {x.shape[axis]} cannot be cut into {count} even pieces")
    else:
        least, longer = divmod(x.shape[axis], count)
        bounds = [i * least + min(i, longer) for i in range(count + 1)]
    return [x[(slice(None),) * axis + (slice(*ends),)] for ends in pairwise(bounds)]


def split(x: Array, indices_or_sections: Operand, /, axis: int = 0) -> list[Array]:
    """Cut x into so many equal views, or at these positions."""
    return _pieces("split", asarray(x), indices_or_sections, axis, True)


def array_split(x: Array, indices_or_sections: Operand, /, axis: int = 0) -> list[Array]:
    """Do as `split` does, but let the first pieces be longer by one."""
    return _pieces("array_split", asarray(x), indices_or_sections, axis, False)
