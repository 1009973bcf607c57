"""Functions that are known by their samples: filtering, interpolating, differentiating and integrating."""

from typing import Any, Literal, TypeAlias

from kiln import _core, _dtypes, _reduce
from kiln._convert import asarray, astype, together
from kiln._core import Array
from kiln._options import as_shape, check_option
from kiln._typing import Axes, Integers, Operand
from kiln._views import checked_axis

Mode: TypeAlias = Literal["full", "same", "valid"]
_MODES = ("full", "same", "valid")


def convolve(a: Operand, v: Operand, mode: Mode = "full") -> Array:
    """Convolve two vectors, term by term."""
    a, v = together(a, v)
    return _core.filtered(a, v, check_option("convolve", "mode", mode, _MODES), False)


def correlate(a: Operand, v: Operand, mode: Mode = "valid") -> Array:
    """Give, for each shift k, the sum of `a[n + k] * conj(v[n])`."""
    a, v = together(a, v)
    return _core.filtered(a, v, check_option("correlate", "mode", mode, _MODES), True)


def sliding_window_view(
    x: Operand, window_shape: Integers, axis: Axes = None, *, subok: bool = False, writeable: bool = False
) -> Array:
    """Give a view of every window of this shape, with new last axes that run through a window."""
    windows = _core.windows(x, window_shape, axis)
    return windows if writeable else _core.make_read_only(windows)


def interp(
    x: Operand,
    xp: Operand,
    fp: Operand,
    left: Operand | None = None,
    right: Operand | None = None,
    period: float | None = None,
) -> Array:
    """Interpolate linearly between the values fp at the points xp, which ascend unless there is a period."""
    if period == 0:
        raise ValueError("interp: the period is 0")
    return _core.interp(x, xp, fp, left, right, period or 0)


def gradient(f: Operand, *varargs: Operand, axis: Axes = None, edge_order: int = 1) -> Any:
    """Give the slope along each axis, as a tuple if there are several. Each spacing is a step or coordinates.

    These are differences of samples; `grad` differentiates a function.
    """
    f, *spacings = together(f, *varargs)
    axes = range(f.ndim) if axis is None else [checked_axis("gradient", f, each) for each in as_shape(axis)]
    if len(set(axes)) < len(axes):
        raise ValueError(f"gradient: an axis is named twice in {axis}")
    steps: list[Operand] = [*spacings] or [1.0]
    if len(spacings) < 2 and not any(each.ndim for each in spacings):
        steps *= len(axes)
    if len(steps) != len(axes):
        raise TypeError(f"gradient: there are {len(steps)} spacings for {len(axes)} axes")
    slopes = tuple(_core.slopes(f, *pair, edge_order) for pair in zip(steps, axes, strict=True))
    return slopes[0] if len(slopes) == 1 else slopes


def trapezoid(y: Operand, x: Operand | None = None, dx: Operand = 1.0, axis: int = -1) -> Array:
    """Integrate along an axis by the trapezoidal rule, at the coordinates x or else in steps of dx."""
    if x is not None:
        y, x = together(y, x)
        if not x.ndim:
            raise ValueError("trapezoid: x must have an axis; a step goes in dx")
        return _core.trapezoid(y, x, axis)
    if isinstance(dx, int | float) or not (dx := together(y, dx)[1]).ndim:
        return _core.trapezoid(y, dx, axis)
    y = asarray(y, device=dx.device)
    axis = checked_axis("trapezoid", y, axis)
    pairs = sliding_window_view(astype(y, _dtypes.result_type(y, dx, 1.0)), 2, axis)
    return _reduce.sum(dx * _reduce.mean(pairs, -1), axis - y.ndim)
