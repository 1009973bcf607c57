"""Random choices and orders, as methods that keys and generators share."""

from collections.abc import Callable, MutableSequence
from math import prod, sqrt
from operator import index
from typing import Any, cast

from kiln import _core, _dtypes, _host, _reduce
from kiln._convert import asarray, astype
from kiln._core import Array, Device
from kiln._distributions import Size
from kiln._options import as_shape
from kiln._rarer_distributions import RarerDistributions
from kiln._typing import DTypeLike, Operand, SupportsArray
from kiln._views import checked_axis


def _as_array(x: object, device: Device | None) -> Array:
    return x if isinstance(x, Array) else asarray(x, device=device)


def _as_count(x: Any) -> int | None:
    """Give the number that stands for `arange(x)`, or None if x holds the items themselves."""
    return index(x) if hasattr(x, "__index__") and not getattr(x, "ndim", 0) else None


def _check_probabilities(p: Array, count: int) -> None:
    if p.shape != (count,):
        raise ValueError(f"choice: p has shape {p.shape}, but there are {count} items")
    precision = _dtypes.finfo(p.dtype if p.dtype in _dtypes.REAL else _dtypes.float64).eps
    total = float(_reduce.sum(p, dtype=_dtypes.float64))
    if not abs(total - 1) <= sqrt(precision):
        raise ValueError(f"choice: p adds up to {total}, not 1")


def _is_for_the_host(items: object) -> bool:
    return (isinstance(items, list | tuple) or hasattr(items, "dtype")) and not _host.is_numeric(items)


def _taken_on_host(items: object, axis: int, positions: Callable[[int], Array]) -> Array:
    """Strings and objects stay NumPy's."""
    host = _host.numpy_function("asarray")(items)
    return cast(Array, _host.call("take", host, positions(host.shape[axis]), axis))


class Selections(RarerDistributions):
    """Draws from among given items. The result is on the items' device if they are a Kiln array."""

    def choice(
        self,
        a: Operand,
        size: Size = None,
        replace: bool = True,
        p: Operand | None = None,
        axis: int = 0,
        shuffle: bool = True,
        dtype: DTypeLike = None,
    ) -> Array:
        """Draw slices along an axis of `a`, or numbers below `a`, evenly or with probabilities p.

        The order is random whatever `shuffle` is. With p, or without replacement, it waits for the device.
        """
        if _is_for_the_host(a):
            return _taken_on_host(a, axis, lambda count: self.choice(count, size, replace, p))
        device = a.device if isinstance(a, Array) else self.device
        device = device or (p.device if isinstance(p, Array) else None)
        items, count = None, _as_count(a)
        if count is None:
            items = _as_array(a, device)
            axis = checked_axis("choice", items, axis)
            count = items.shape[axis]
        shape = () if size is None else as_shape(size)
        wanted = prod(shape)
        if count <= 0 and wanted:
            raise ValueError("choice: a has nothing to choose from")
        if p is not None:
            p = _as_array(p, device)
            _check_probabilities(p, count)

        if not replace:
            chosen = _core.reshape(_core.choice(count, wanted, p, device, self._take_key()), shape)
        elif p is None:
            chosen = self._draw("integers", shape, None, 0, max(count, 1), device=device)
        else:
            chosen = self._draw("discrete", shape, None, p, device=device)
        return astype(chosen if items is None else items[(slice(None),) * axis + (chosen,)], dtype)

    def permutation(self, x: Operand, axis: int = 0, dtype: DTypeLike = None) -> Array:
        """Give the slices along an axis of x, or the numbers below x, in random order."""
        if _is_for_the_host(x):
            return _taken_on_host(x, axis, self.permutation)
        count = _as_count(x)
        if count is not None:
            return astype(_core.permutation(count, self.device, self._take_key()), dtype, copy=False)
        items = _as_array(x, self.device)
        axis = checked_axis("permutation", items, axis)
        order = _core.permutation(items.shape[axis], items.device, self._take_key())
        return astype(_core.take(items, order, axis), dtype, copy=False)

    def permuted(self, x: Operand, *, axis: int | None = None, out: Array | None = None) -> Array:
        """Put each line along an axis in a random order of its own; with None, all the elements together."""
        items = _as_array(x, self.device)
        lines = _core.reshape(items, -1) if axis is None else items
        result = _core.copy(_core.reshape(_core.permuted(lines, axis or 0, self._take_key()), items.shape))
        if out is None:
            return result
        if out.shape != items.shape:
            raise ValueError(f"permuted: x has shape {items.shape}, but out has shape {out.shape}")
        out[...] = result
        return out

    def shuffle(self, x: Array | SupportsArray | MutableSequence[Any], axis: int = 0) -> None:
        """Put the slices along an axis of an array, or the items of a list, in random order, in place."""
        if isinstance(x, Array):
            checked_axis("shuffle", x, axis)
            x[...] = self.permutation(x, axis)
        elif isinstance(x, MutableSequence):
            if axis != 0:
                raise ValueError(f"shuffle: axis is {axis}, but a sequence has only axis 0")
            order = memoryview(bytearray(8 * len(x))).cast("q")
            _core.read_into(self.permutation(len(x)), order)
            for position, item in enumerate([x[each] for each in order]):
                x[position] = item
        elif hasattr(x, "take"):
            host: Any = x  # NumPy's, whose type Kiln may not have
            host[...] = host.take(self.permutation(host.shape[axis]).__array__(), axis)
        else:
            raise TypeError(f"shuffle: a {type(x).__name__} cannot be changed in place")
