"""Reductions and scans. An `axis` of None reduces all axes."""

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array
from kiln._typing import Axes, DTypeLike, Operand


def sum(x: Array, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """Add the elements up. Bools and integers do so in 64 bits unless a type is given."""
    return _core.reduce("sum", x, axis, keepdims, dtype)


def prod(x: Array, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """Multiply the elements together. Types are as for `sum`."""
    return _core.reduce("prod", x, axis, keepdims, dtype)


def min(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give the least element, or NaN if there is one."""
    return _core.reduce("min", x, axis, keepdims)


def max(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give the greatest element, or NaN if there is one."""
    return _core.reduce("max", x, axis, keepdims)


def mean(x: Array, /, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """Give the mean. Bools and integers give float64."""
    return _core.reduce("mean", x, axis, keepdims, dtype)


def argmin(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give the position of the first NaN, or else of the first least element."""
    return _core.reduce("argmin", x, axis, keepdims)


def argmax(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give the position of the first NaN, or else of the first greatest element."""
    return _core.reduce("argmax", x, axis, keepdims)


def all(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Tell whether every element is nonzero."""
    return _core.reduce("all", x, axis, keepdims)


def any(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Tell whether some element is nonzero."""
    return _core.reduce("any", x, axis, keepdims)


def count_nonzero(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Count the elements that are nonzero."""
    return _core.reduce("count_nonzero", x, axis, keepdims)


def logsumexp(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give `log(sum(exp(x)))`, without overflow."""
    return _core.reduce("logsumexp", x, axis, keepdims)


def chosen_correction(function: str, correction: float, ddof: float) -> float:
    """Give whichever of the two names for it has been used."""
    if correction and ddof:
        raise ValueError(f"{function}: ddof is another name for correction, so give one of them")
    return correction or ddof


def var(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    correction: float = 0.0,
    ddof: float = 0.0,
    keepdims: bool = False,
) -> Array:
    """Give the variance, dividing by the count less `correction`, which NumPy calls `ddof`."""
    return _core.reduce("var", x, axis, keepdims, dtype, chosen_correction("var", correction, ddof))


def std(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    correction: float = 0.0,
    ddof: float = 0.0,
    keepdims: bool = False,
) -> Array:
    """Give the square root of the variance."""
    return _core.reduce("std", x, axis, keepdims, dtype, chosen_correction("std", correction, ddof))


def softmax(x: Array, /, axis: Axes = None) -> Array:
    """Give `exp(x) / sum(exp(x))` over the axes, without overflow."""
    return _core.reduce("softmax", x, axis, False)


def quantile(x: Array, q: Operand, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give quantiles, interpolated linearly. The axes of q, whose elements lie in [0, 1], come first."""
    return _core.quantile(x, q, axis, keepdims)


def _scan_axis(function: str, x: Array, axis: int | None) -> int:
    if axis is None and asarray(x).ndim > 1:
        raise ValueError(f"{function}: an array of shape {asarray(x).shape} needs an axis")
    return 0 if axis is None else axis


def cumulative_sum(
    x: Array, /, axis: int | None = None, *, dtype: DTypeLike = None, include_initial: bool = False
) -> Array:
    """Give the running sums along an axis, which only a vector may leave out."""
    return _core.cumulative_sum(x, _scan_axis("cumulative_sum", x, axis), dtype, include_initial)


def cumulative_prod(
    x: Array, /, axis: int | None = None, *, dtype: DTypeLike = None, include_initial: bool = False
) -> Array:
    """Give the running products along an axis, which only a vector may leave out."""
    return _core.cumulative_prod(x, _scan_axis("cumulative_prod", x, axis), dtype, include_initial)


def cumulative_max(x: Array, /, axis: int | None = None) -> Array:
    """Give the greatest element so far along an axis, which only a vector may leave out."""
    return _core.running_extreme(x, _scan_axis("cumulative_max", x, axis), True)


def cumulative_min(x: Array, /, axis: int | None = None) -> Array:
    """Give the least element so far along an axis, which only a vector may leave out."""
    return _core.running_extreme(x, _scan_axis("cumulative_min", x, axis), False)


def _as_border(border: Operand, x: Array, axis: int) -> Array:
    converted = asarray(border, device=None if isinstance(border, Array) else x.device)
    if converted.ndim or not -x.ndim <= axis < x.ndim:
        return converted
    shape = list(x.shape)
    shape[axis] = 1
    return _core.broadcast_to(converted, shape)


def diff(
    x: Array, /, n: int = 1, axis: int = -1, prepend: Operand | None = None, append: Operand | None = None
) -> Array:
    """Take each element less the one before it, n times over, after joining what is to go at the ends."""
    if prepend is not None or append is not None:
        x = asarray(x)
        parts = (_as_border(part, x, axis) for part in (prepend, x, append) if part is not None)
        x = _core.concat(tuple(parts), axis)
    return _core.diff(x, axis, n)
