"""Arrays made from a rule. None takes memory until it has to."""

from operator import index
from typing import Literal

from kiln import _core, _dtypes
from kiln._convert import asarray, astype, together
from kiln._core import Array, DType
from kiln._options import check_option
from kiln._typing import DeviceLike, DTypeLike, Integers, Operand

_INT64_RANGE = range(-(2**63), 2**63)


def full(
    shape: Integers, fill_value: Operand, dtype: DTypeLike = None, *, device: DeviceLike = None
) -> Array:
    """Make an array in which every element is `fill_value`, by default of that value's type."""
    if type(fill_value) in (bool, float, complex) or (type(fill_value) is int and fill_value in _INT64_RANGE):
        return _core.full(shape, fill_value, dtype, device)
    return _core.copy(_core.broadcast_to(asarray(fill_value, dtype=dtype, device=device), shape))


def zeros(shape: Integers, dtype: DTypeLike = None, *, device: DeviceLike = None) -> Array:
    """Make an array of zeros, by default of float64."""
    return _core.full(shape, 0.0, dtype, device)


def ones(shape: Integers, dtype: DTypeLike = None, *, device: DeviceLike = None) -> Array:
    """Make an array of ones, by default of float64."""
    return _core.full(shape, 1.0, dtype, device)


def empty(shape: Integers, dtype: DTypeLike = None, *, device: DeviceLike = None) -> Array:
    """Make an array to be written to. It holds zeros."""
    return zeros(shape, dtype=dtype, device=device)


def full_like(
    x: Array, /, fill_value: Operand, dtype: DTypeLike = None, *, device: DeviceLike = None
) -> Array:
    """Make an array of `fill_value` with x's shape, and by default its type and device."""
    x = x if isinstance(x, Array) else asarray(x, device=device)
    return full(x.shape, fill_value, dtype=x.dtype if dtype is None else dtype, device=device or x.device)


def zeros_like(x: Array, /, dtype: DTypeLike = None, *, device: DeviceLike = None) -> Array:
    """Make an array of zeros with x's shape, and by default its type and device."""
    return full_like(x, 0, dtype=dtype, device=device)


def ones_like(x: Array, /, dtype: DTypeLike = None, *, device: DeviceLike = None) -> Array:
    """Make an array of ones with x's shape, and by default its type and device."""
    return full_like(x, 1, dtype=dtype, device=device)


def empty_like(x: Array, /, dtype: DTypeLike = None, *, device: DeviceLike = None) -> Array:
    """Make an array to be written to, with x's shape, and by default its type and device."""
    return zeros_like(x, dtype=dtype, device=device)


def _is_integer(value: object) -> bool:
    if isinstance(value, Array):
        return value.dtype in _dtypes.KINDS["integral"]
    return hasattr(value, "__index__")


def _integer_range(values: range, dtype: DType, device: DeviceLike) -> Array:
    if all(each in _INT64_RANGE for each in (values.start, values.stop, values.step)):
        return _core.arange_i64(values.start, values.stop, values.step, dtype, device)
    if dtype not in _dtypes.KINDS["integral"]:
        return _core.arange(values.start, values.stop, values.step, dtype, device)
    limits = _dtypes.iinfo(dtype)
    if values and not limits.min <= min(values[0], values[-1]) <= max(values[0], values[-1]) <= limits.max:
        raise OverflowError(f"arange: {values} does not fit in {dtype}")
    # Arithmetic modulo 2**64 is exact wherever the results fit.
    positions = _core.arange_i64(0, len(values), 1, _dtypes.uint64, device)
    return astype(positions * (values.step % 2**64) + values.start % 2**64, dtype)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """Count from `start` up to but without `stop`, or from 0 up to `start`."""
    if stop is None:
        start, stop = 0, start
    if not all(map(_is_integer, (start, stop, step))):
        return _core.arange(start, stop, step, dtype, device)
    values = range(int(start), int(stop), int(step))
    return _integer_range(values, _dtypes.int64 if dtype is None else DType(dtype), device)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
) -> Array:
    """Give `num` evenly spaced values from `start`; the last is `stop` if `endpoint` is set."""
    if not isinstance(start, complex) and not isinstance(stop, complex):
        return _core.linspace(start, stop, index(num), endpoint, dtype, device)
    real = _core.linspace(start.real, stop.real, index(num), endpoint, None, device)
    imaginary = _core.linspace(start.imag, stop.imag, index(num), endpoint, None, device)
    return astype(real + imaginary * 1j, dtype)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """Make a matrix with ones on diagonal k, which is above the main one if k is positive."""
    rows, columns = index(n_rows), index(n_rows if n_cols is None else n_cols)
    return _core.eye(rows, columns, max(-rows, min(index(k), columns)), dtype, device)


def meshgrid(
    *arrays: Array, indexing: Literal["xy", "ij"] = "xy", sparse: bool = False, copy: bool = True
) -> tuple[Array, ...]:
    """Spread vector i along axis i of a grid. With "xy", the first two axes swap. Each is a copy."""
    check_option("meshgrid", "indexing", indexing, ("xy", "ij"))
    if not sparse:
        return tuple(map(_core.copy, _core.meshgrid(arrays, indexing == "xy")))
    axes = list(range(len(arrays)))
    axes[:2] = axes[1::-1] if indexing == "xy" else axes[:2]
    shapes = ([-1 if axis == own else 1 for axis in range(len(arrays))] for own in axes)
    return tuple(
        _core.copy(_core.reshape(x, shape)) for x, shape in zip(together(*arrays), shapes, strict=True)
    )


def tril(x: Array, /, k: int = 0) -> Array:
    """Put zeros above diagonal k of the last two axes."""
    return _core.tril(x, k)


def triu(x: Array, /, k: int = 0) -> Array:
    """Put zeros below diagonal k of the last two axes."""
    return _core.triu(x, k)
