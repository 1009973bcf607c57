"""Arrays put together from the elements of others, and writes at positions that are data."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Literal, cast, get_args

from kiln import _core, _host
from kiln._convert import comparable
from kiln._core import Array
from kiln._options import check_option
from kiln._typing import Axes, Integers, Operand
from kiln._views import ravel

# Both are in the order of C's enumerations.
PadMode = Literal["constant", "edge", "reflect", "symmetric", "wrap"]
ScatterOp = Literal["set", "add", "min", "max"]


def concat(arrays: Sequence[Array], /, axis: int | None = 0) -> Array:
    """Join arrays along an existing axis; with None, flatten them first."""
    if axis is None:
        return _core.concat(tuple(map(ravel, arrays)), 0)
    return _core.concat(tuple(arrays), axis)


def stack(arrays: Sequence[Array], /, axis: int = 0) -> Array:
    """Join arrays of one shape along a new axis."""
    return _core.stack(tuple(arrays), axis)


def roll(x: Array, /, shift: Integers, axis: Axes = None) -> Array:
    """Shift elements cyclically along these axes, or in row-major order."""
    return _core.roll(x, shift, axis)


def repeat(x: Array, repeats: Operand, /, axis: int | None = None) -> Array:
    """Repeat each element along an axis; with None, flatten first. An array of counts is read at once."""
    return _core.repeat(ravel(x), repeats, 0) if axis is None else _core.repeat(x, repeats, axis)


def tile(x: Array, repetitions: Integers, /) -> Array:
    """Repeat the whole of x; the repetitions line up with its last axes."""
    return _core.tile(x, repetitions)


def pad(
    x: Array,
    pad_width: Integers | Sequence[Sequence[int]],
    mode: PadMode = "constant",
    *,
    constant_values: Operand = 0,
) -> Array:
    """Widen x, by one width, by a (before, after) pair, or by such a pair for each axis."""
    if callable(mode) or mode in ("empty", "linear_ramp", "maximum", "mean", "median", "minimum"):
        return cast(Array, _host.call("pad", x, pad_width, mode))
    widths: Any = pad_width.tolist() if hasattr(pad_width, "tolist") else pad_width
    if isinstance(widths, Sequence):
        widths = [pair.tolist() if hasattr(pair, "tolist") else pair for pair in widths]
    if isinstance(widths, Sequence) and all(isinstance(pair, Sequence) for pair in widths):
        if any(len(pair) != 2 for pair in widths):
            raise ValueError(f"pad: the widths {pad_width} are not (before, after) pairs")
        widths = tuple(chain.from_iterable(widths))
    elif isinstance(widths, Sequence) and len(widths) > 2:
        raise ValueError(f"pad: the widths {pad_width} are not a (before, after) pair")
    return _core.pad(x, widths, check_option("pad", "mode", mode, get_args(PadMode)), constant_values)


def take(x: Array, indices: Operand, /, axis: int | None = None) -> Array:
    """Pick positions along an axis; with None, flatten first. One out of range fails the read."""
    return _core.take(ravel(x), indices, 0) if axis is None else _core.take(x, indices, axis)


def take_along_axis(x: Array, indices: Array, /, axis: int = -1) -> Array:
    """Let each element of `indices` pick from its own line along the axis."""
    return _core.take_along_axis(x, indices, axis)


def scatter(x: Array, key: object, values: Operand, /, *, op: ScatterOp = "set") -> None:
    """Combine values into `x[key]` in place, as `numpy.add.at` does, with the same result on every run.

    An element that is named twice takes both values; with "set", the last wins.
    """
    _core.scatter(x, key, values, check_option("scatter", "op", op, get_args(ScatterOp)))


def clip(x: Array, /, min: Operand | None = None, max: Operand | None = None) -> Array:
    """Hold x between two bounds, either of which may be left out."""
    if isinstance(min, int) and comparable(min, x) is not min and min < 0:
        min = None
    if isinstance(max, int) and comparable(max, x) is not max and max > 0:
        max = None
    return _core.copy(x) if min is None and max is None else _core.clip(x, min, max)
