"""Polynomials, as coefficients with the highest power's first."""

import warnings
from typing import Any, Literal

from kiln import _core, _dtypes
from kiln._convert import together
from kiln._core import Array
from kiln._typing import Operand


def polyval(p: Operand, x: Operand) -> Array:
    """Give the polynomial's value at each x."""
    return _core.polyval(p, x)


def polyfit(
    x: Operand,
    y: Operand,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: Operand | None = None,
    cov: bool | Literal["unscaled"] = False,
) -> Any:
    """Fit a polynomial in least squares to y, or to each of its columns.

    `full` adds the residuals, the rank, the singular values and rcond. Otherwise `cov` adds the coefficients'
    covariances, and a fit that is badly conditioned gives a warning.
    """
    x, y = together(x, y)
    order = int(deg) + 1
    if rcond is None:
        is_single = x.dtype in _dtypes.REAL + _dtypes.COMPLEX and _dtypes.finfo(x.dtype).bits <= 32
        rcond = x.size * _dtypes.finfo(_dtypes.float32 if is_single else _dtypes.float64).eps
    fit, residuals, rank, values, unscaled = _core.polyfit(x, y, order - 1, rcond, w, bool(cov) and not full)
    is_deficient = not _core.is_recording() and int(rank) < order
    if full:
        kept = 0 if is_deficient or x.size <= order else None
        return fit, _core.reshape(residuals, -1)[:kept], rank, values, rcond
    if is_deficient:
        warnings.warn("polyfit: the fit may be poorly conditioned", RuntimeWarning, stacklevel=2)
    if not cov:
        return fit
    if cov != "unscaled" and x.size <= order:
        raise ValueError(f"polyfit: scaling the covariance takes more than {order} points")
    variance = 1.0 if cov == "unscaled" else residuals / (x.size - order)
    return fit, (unscaled if y.ndim == 1 else unscaled[:, :, None]) * variance
