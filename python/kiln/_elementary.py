"""NumPy's elementwise functions that are a few of Kiln's own, and fuse as those do."""

from math import e, inf, log, pi
from typing import Any

from kiln import _core, _dtypes, _reduce
from kiln._assemble import concat
from kiln._convert import asarray, astype, together
from kiln._core import Array
from kiln._typing import Operand
from kiln._ufuncs import elementwise, stored
from kiln._views import imag, moveaxis, real

__all__ = [
    "angle", "cbrt", "deg2rad", "divmod", "exp2", "fabs", "fix", "float_power", "fmax", "fmin", "fmod",
    "heaviside", "iscomplex", "isneginf", "isposinf", "isreal", "logaddexp2", "modf", "nan_to_num", "rad2deg",
    "real_if_close", "rint", "sinc", "unwrap",
]  # fmt: skip


def _inexact(x: Operand) -> Array:
    """Convert integers to the type that `sqrt` would give."""
    x = x if isinstance(x, Array) else _core.positive(x) if type(x) is float else asarray(x)[()]
    return x if x.dtype.kind in "fc" else astype(x, _core.sqrt(x).dtype)


def _real(function: str, x: Operand) -> Array:
    if (x := _inexact(x)).dtype.kind == "c":
        raise TypeError(f"{function}: {x.dtype} is not real")
    return x


def _promoted(x1: Any, x2: Any) -> tuple[Array, Array]:
    a, b = together(x1, x2)
    weak = (bool, int, float, complex)
    x1, x2 = x1 if type(x1) in weak else a, x2 if type(x2) in weak else b
    dtype = _dtypes.result_type(x1, x2)
    return asarray(x1, dtype, device=a.device), asarray(x2, dtype, device=b.device)  # a number must fit


@elementwise
def deg2rad(x: Operand, /) -> Array:
    """Convert degrees to radians."""
    return _real("deg2rad", x) * (pi / 180)


@elementwise
def rad2deg(x: Operand, /) -> Array:
    """Convert radians to degrees."""
    return _real("rad2deg", x) * (180 / pi)


@elementwise
def fabs(x: Operand, /) -> Array:
    """Give the magnitude, as a float."""
    return abs(_real("fabs", x))


@elementwise
def rint(x: Operand, /) -> Array:
    """Round to a whole float. Ties go to even."""
    return _core.round(_inexact(x))


@elementwise
def fix(x: Operand, /) -> Array:
    """Round toward zero."""
    return _core.trunc(x)


@elementwise
def exp2(x: Operand, /) -> Array:
    """Give 2 to the power x."""
    return _core.pow(2, _inexact(x))


@elementwise
def cbrt(x: Operand, /) -> Array:
    """Give the real cube root."""
    x = _real("cbrt", x)
    root = _core.copysign(abs(x) ** (1 / 3), x)
    polished = root - (root - x / (root * root)) / 3  # a step of Newton's, as 1 / 3 is not exact
    return _core.where(_core.isfinite(polished), polished, root)


@elementwise
def float_power(x1: Operand, x2: Operand, /) -> Array:
    """Give the power, in at least float64."""
    a, b = together(x1, x2)
    dtype = _dtypes.result_type(a, b, _dtypes.float64)
    return astype(a, dtype, copy=False) ** astype(b, dtype, copy=False)


@elementwise
def fmax(x1: Operand, x2: Operand, /) -> Array:
    """Give the greater, or the one that is not NaN."""
    a, b = _promoted(x1, x2)
    return _core.where((a >= b) | (b != b), a, b)


@elementwise
def fmin(x1: Operand, x2: Operand, /) -> Array:
    """Give the lesser, or the one that is not NaN."""
    a, b = _promoted(x1, x2)
    return _core.where((a <= b) | (b != b), a, b)


@elementwise
def fmod(x1: Operand, x2: Operand, /) -> Array:
    """Give the remainder that has the sign of x1, as C's does."""
    a, b = _promoted(x1, x2)
    if a.dtype.kind == "f":
        return _core.copysign(abs(a) % abs(b), a)
    floored = a % b
    return _core.where((floored != 0) & ((a < 0) != (b < 0)), floored - b, floored)


@elementwise
def heaviside(x1: Operand, x2: Operand, /) -> Array:
    """Give 0 below zero, 1 above it, and x2 at it."""
    a, b = (_real("heaviside", x) for x in _promoted(x1, x2))
    return _core.where(a == 0, b, _core.maximum(_core.sign(a), 0))


@elementwise
def logaddexp2(x1: Operand, x2: Operand, /) -> Array:
    """Give `log2(2 ** x1 + 2 ** x2)`, without overflow."""
    a, b = (_real("logaddexp2", x) for x in _promoted(x1, x2))
    return _core.where(a == b, a + 1, _core.maximum(a, b) + _core.log1p(2 ** -abs(a - b)) * log(e, 2))


def divmod(x1: Operand, x2: Operand, /) -> tuple[Array, Array]:
    """Give `x1 // x2` and `x1 % x2`."""
    return _core.floor_divide(x1, x2), _core.remainder(x1, x2)


def modf(x: Operand, /) -> tuple[Array, Array]:
    """Give the fractional and the whole parts, each with x's sign."""
    x = _real("modf", x)
    whole = _core.trunc(x)
    return _core.copysign(_core.where(_core.isinf(x), 0, x - whole), x), whole


def sinc(x: Operand) -> Array:
    """Give `sin(pi * x) / (pi * x)`, and 1 at 0."""
    turned = _core.multiply(asarray(x), pi)
    return _core.where(turned == 0, 1, _core.sin(turned) / _core.where(turned == 0, 1, turned))


def angle(z: Operand, deg: bool = False) -> Array:
    """Give the angle from the positive real axis, in radians or degrees."""
    radians = _core.atan2(_core.imag(z), _core.real(z))
    return radians * (180 / pi) if deg else radians


def isposinf(x: Operand, out: Array | None = None) -> Any:
    """Tell which elements are positive infinity."""
    return stored("isposinf", _real("isposinf", x) == inf, out)


def isneginf(x: Operand, out: Array | None = None) -> Any:
    """Tell which elements are negative infinity."""
    return stored("isneginf", _real("isneginf", x) == -inf, out)


def iscomplex(x: Operand) -> Array:
    """Tell which elements have an imaginary part."""
    return _core.imag(x) != 0


def isreal(x: Operand) -> Array:
    """Tell which elements have no imaginary part."""
    return _core.imag(x) == 0


def real_if_close(a: Operand, tol: float = 100) -> Array:
    """Give the real part if every imaginary one is under `tol` times the precision. It waits."""
    x = asarray(a)
    if x.dtype.kind != "c":
        return x
    bound = tol * _dtypes.finfo(x).eps if tol > 1 else tol
    return real(x) if _reduce.all(abs(imag(x)) < bound) else x


def nan_to_num(
    x: Operand, copy: bool = True, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Array:
    """Replace NaN, and the infinities by default with the extreme finite numbers."""
    if not copy and not isinstance(x, Array) and hasattr(x, "__array_interface__"):
        raise TypeError("nan_to_num: only a Kiln array can be changed in place")
    result = asarray(x, copy=True if copy else None)
    if result.dtype.kind in "fc":
        limits = _dtypes.finfo(result)
        ends = limits.max if posinf is None else posinf, limits.min if neginf is None else neginf
        for part in (real(result), imag(result)) if result.dtype.kind == "c" else (result,):
            finite = _core.where(part == inf, ends[0], _core.where(part == -inf, ends[1], part))
            part[...] = _core.where(part != part, nan, finite)
    return result if result.ndim else result[()]


def unwrap(p: Operand, discont: float | None = None, axis: int = -1, *, period: float = 2 * pi) -> Array:
    """Add whole periods, so that no step along the axis is more than half of one."""
    x = moveaxis(asarray(p), axis, -1)
    steps = _reduce.diff(x)
    dtype = _dtypes.result_type(steps, period)
    half = period / 2 if dtype.kind == "f" else period // 2
    wrapped = (steps + half) % period - half
    if dtype.kind == "f" or period % 2 == 0:
        wrapped = _core.where((wrapped == -half) & (steps > 0), half, wrapped)
    added = _core.where(abs(steps) < (period / 2 if discont is None else discont), 0, wrapped - steps)
    parts = x[..., :1], x[..., 1:] + _reduce.cumulative_sum(added, -1)
    return moveaxis(concat([astype(part, dtype) for part in parts], -1), -1, axis)
