"""The same elements in another arrangement. A write to a view reaches its base."""

from collections.abc import Sequence
from itertools import zip_longest

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array
from kiln._typing import Axes, Integers


def reshape(x: Array, /, shape: Integers, *, copy: bool | None = None) -> Array:
    """Give the elements a new shape, in which one extent may be -1. It is a view where NumPy's is."""
    result = _core.reshape(x, shape)
    if copy is False and result.base is None:
        raise ValueError(f"reshape: this view cannot take shape {result.shape} without a copy")
    return _core.copy(result) if copy else result


def flattened(x: Array) -> Array:
    """Give the elements as a vector, in row-major order."""
    return _core.reshape(x, -1)


def permute_dims(x: Array, /, axes: Sequence[int]) -> Array:
    """Give a view whose axis i is axis `axes[i]` of x."""
    return _core.permute_dims(x, axes)


def matrix_transpose(x: Array, /) -> Array:
    """Give a view with the last two axes swapped."""
    return _core.matrix_transpose(x)


def moveaxis(x: Array, source: Integers, destination: Integers, /) -> Array:
    """Give a view with these axes moved, and the others in their order."""
    return _core.moveaxis(x, source, destination)


def flip(x: Array, /, *, axis: Axes = None) -> Array:
    """Give a view that runs backwards along these axes, or along all."""
    return _core.flip(x, axis)


def squeeze(x: Array, /, axis: Axes) -> Array:
    """Give a view without these axes, which must have extent 1."""
    return _core.squeeze(x, axis)


def expand_dims(x: Array, /, axis: Integers) -> Array:
    """Give a view with axes of extent 1 at these positions of the result."""
    x = asarray(x)
    axes = axis if isinstance(axis, Sequence) else (axis,)
    ndim = x.ndim + len(axes)
    if any(not -ndim <= each < ndim for each in axes):  # here alone the standard asks for an IndexError
        raise IndexError(f"expand_dims: axis {axis} is out of range for {ndim} dimensions")
    return _core.expand_dims(x, axes)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """Split x into one view for each position along an axis."""
    leading = _core.moveaxis(x, axis, 0)
    return tuple(leading[i, ...] for i in range(len(leading)))


def broadcast_to(x: Array, /, shape: Integers) -> Array:
    """Give a view that repeats x along new leading axes and along its axes of extent 1."""
    return _core.broadcast_to(x, shape)


def broadcast_shapes(*shapes: Sequence[int]) -> tuple[int, ...]:
    """Give the shape that these broadcast to."""
    result = []
    for extents in zip_longest(*map(reversed, shapes), fillvalue=1):
        stretched = set(extents) - {1}
        if len(stretched) > 1 or min(extents) < 0:
            raise ValueError(f"shapes {', '.join(map(str, shapes))} do not broadcast")
        result.append(stretched.pop() if stretched else 1)
    return tuple(reversed(result))


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Give views of the arrays, all broadcast to one shape."""
    converted = [asarray(x) for x in arrays]
    shape = broadcast_shapes(*(x.shape for x in converted))
    return tuple(_core.broadcast_to(x, shape) for x in converted)
