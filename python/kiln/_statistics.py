"""Statistics with weights, and of several variables."""

from typing import Any

from kiln import _core
from kiln._core import Array
from kiln._typing import Axes, DTypeLike, Operand


def average(
    a: Operand,
    axis: Axes = None,
    weights: Operand | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """Give the weighted mean, and with `returned` the sums of the weights too, which must not be 0."""
    mean, total = _core.average(a, weights, axis, keepdims, returned)
    return (mean, total) if returned else mean


def cov(
    m: Operand,
    y: Operand | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Operand | None = None,
    aweights: Operand | None = None,
    *,
    dtype: DTypeLike = None,
) -> Array:
    """Give the covariances of m's rows and y's, or without `rowvar` of their columns."""
    return _core.cov(
        False, m, y, rowvar, float(not bias) if ddof is None else ddof, fweights, aweights, dtype
    )


def corrcoef(x: Operand, y: Operand | None = None, rowvar: bool = True, *, dtype: DTypeLike = None) -> Array:
    """Give Pearson's correlation coefficients, of variables as `cov` takes them."""
    return _core.cov(True, x, y, rowvar, 1, None, None, dtype)
