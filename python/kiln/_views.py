"""The same elements in another arrangement. A write to a view reaches its base."""

from collections.abc import Sequence
from itertools import zip_longest
from operator import index

from kiln import _core, _dtypes
from kiln._convert import asarray, together
from kiln._core import Array
from kiln._options import as_shape
from kiln._typing import Axes, Integers, Operand


def checked_axis(function: str, x: Array, axis: int) -> int:
    """Count an axis of x from the front."""
    if not -x.ndim <= index(axis) < x.ndim:
        raise ValueError(f"{function}: axis {axis} is out of range for shape {x.shape}")
    return index(axis) % x.ndim


def reshape(x: Array, /, shape: Integers, *, copy: bool | None = None) -> Array:
    """Give the elements a new shape, in which one extent may be -1. It is a view where NumPy's is."""
    result = _core.reshape(x, shape)
    if copy is False and result.base is None and not _core.is_scalar(x):
        raise ValueError(f"reshape: this view cannot take shape {result.shape} without a copy")
    return _core.copy(result) if copy else result


def ravel(x: Array, /) -> Array:
    """Give the elements as a vector, in row-major order. It is a view if they lie side by side."""
    flat = _core.reshape(x, -1)
    return flat if _core.is_contiguous(flat) else _core.copy(flat)


def permute_dims(x: Array, /, axes: Sequence[int]) -> Array:
    """Give a view whose axis i is axis `axes[i]` of x."""
    return _core.permute_dims(x, axes)


def transpose(x: Array, /, axes: Axes = None) -> Array:
    """Do as `permute_dims` does, or reverse the axes."""
    return _core.permute_dims(x, axes)


def swapaxes(x: Array, axis1: int, axis2: int, /) -> Array:
    """Give a view with two axes swapped."""
    x = asarray(x)
    first, second = checked_axis("swapaxes", x, axis1), checked_axis("swapaxes", x, axis2)
    return permute_dims(x, [{first: second, second: first}.get(axis, axis) for axis in range(x.ndim)])


def matrix_transpose(x: Array, /) -> Array:
    """Give a view with the last two axes swapped."""
    return _core.matrix_transpose(x)


def moveaxis(x: Array, source: Integers, destination: Integers, /) -> Array:
    """Give a view with these axes moved, and the others in their order."""
    return _core.moveaxis(x, source, destination)


def flip(x: Array, /, axis: Axes = None) -> Array:
    """Give a view that runs backwards along these axes, or along all."""
    return _core.flip(x, axis)


def squeeze(x: Array, /, axis: Axes = None) -> Array:
    """Give a view without these axes, which must have extent 1, or without all that have."""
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


def real(x: Operand, /) -> Array:
    """Give the real part, as a view of an array."""
    if not isinstance(x, Array) or _core.is_scalar(x):
        return _core.real(x)
    return _core.part_view(x, False) if x.dtype in _dtypes.COMPLEX else x[...]


def imag(x: Operand, /) -> Array:
    """Give the imaginary part: a view of a complex array, and otherwise zeros that are read-only."""
    if not isinstance(x, Array) or _core.is_scalar(x):
        return _core.imag(x)
    return _core.part_view(x, True) if x.dtype in _dtypes.COMPLEX else _core.make_read_only(_core.imag(x))


def broadcast_shapes(*shapes: Integers) -> tuple[int, ...]:
    """Give the shape that these broadcast to."""
    result = []
    for extents in zip_longest(*(reversed(as_shape(shape)) for shape in shapes), fillvalue=1):
        stretched = set(extents) - {1}
        if len(stretched) > 1 or min(extents) < 0:
            raise ValueError(f"broadcast_shapes: shapes {', '.join(map(str, shapes))} do not broadcast")
        result.append(stretched.pop() if stretched else 1)
    return tuple(reversed(result))


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Give views of the arrays, all broadcast to one shape."""
    converted = together(*arrays)
    shape = broadcast_shapes(*(x.shape for x in converted))
    return tuple(_core.broadcast_to(x, shape) for x in converted)
