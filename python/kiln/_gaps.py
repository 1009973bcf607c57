"""Reductions and scans that leave NaNs out."""

from kiln import _core
from kiln._convert import together
from kiln._core import Array
from kiln._reduce import chosen_correction
from kiln._typing import Axes, DTypeLike, Operand
from kiln._views import ravel


def nansum(a: Operand, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """Add up the elements that are not NaN."""
    return _core.reduce("nansum", a, axis, keepdims, dtype)


def nanprod(a: Operand, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """Multiply together the elements that are not NaN."""
    return _core.reduce("nanprod", a, axis, keepdims, dtype)


def nanmin(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give the least element that is not NaN, or NaN if there is none."""
    return _core.reduce("nanmin", a, axis, keepdims)


def nanmax(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give the greatest element that is not NaN, or NaN if there is none."""
    return _core.reduce("nanmax", a, axis, keepdims)


def nanmean(a: Operand, axis: Axes = None, dtype: DTypeLike = None, *, keepdims: bool = False) -> Array:
    """Give the mean of the elements that are not NaN."""
    return _core.reduce("nanmean", a, axis, keepdims, dtype)


def nanargmin(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give the position of `nanmin`. Where all are NaN, reading it raises ValueError."""
    return _core.reduce("nanargmin", a, axis, keepdims)


def nanargmax(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give the position of `nanmax`. Where all are NaN, reading it raises ValueError."""
    return _core.reduce("nanargmax", a, axis, keepdims)


def nanvar(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    ddof: float = 0.0,
    correction: float = 0.0,
    keepdims: bool = False,
) -> Array:
    """Give the variance of the elements that are not NaN, dividing by their count less `ddof`."""
    return _core.reduce("nanvar", a, axis, keepdims, dtype, chosen_correction("nanvar", correction, ddof))


def nanstd(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike = None,
    *,
    ddof: float = 0.0,
    correction: float = 0.0,
    keepdims: bool = False,
) -> Array:
    """Give the square root of `nanvar`."""
    return _core.reduce("nanstd", a, axis, keepdims, dtype, chosen_correction("nanstd", correction, ddof))


def nanquantile(a: Operand, q: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Do as `quantile` does, among the elements that are not NaN."""
    return _core.quantile(a, q, axis, keepdims, True)


def nanpercentile(a: Operand, q: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Do as `nanquantile` does, with q from 0 to 100."""
    fractions = q / 100 if isinstance(q, int | float) else together(a, q)[1] / 100
    return nanquantile(a, fractions, axis, keepdims=keepdims)


def nanmedian(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give the median of the elements that are not NaN."""
    return nanquantile(a, 0.5, axis, keepdims=keepdims)


def nancumsum(a: Array, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """Do as `cumsum` does, with 0 for each NaN."""
    return _core.nancumsum(ravel(a) if axis is None else a, axis or 0, dtype, False)


def nancumprod(a: Array, axis: int | None = None, dtype: DTypeLike = None) -> Array:
    """Do as `cumprod` does, with 1 for each NaN."""
    return _core.nancumprod(ravel(a) if axis is None else a, axis or 0, dtype, False)
