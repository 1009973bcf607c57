"""The methods of NumPy's arrays. Importing this module adds them to Kiln's."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from kiln import _assemble, _convert, _core, _idioms, _order, _products, _reduce, _views, linalg
from kiln._core import Array
from kiln._typing import Operand


def _one_or_several(integers: tuple[Any, ...]) -> Any:
    return integers[0] if len(integers) == 1 else integers


def reshape(self: Array, /, *shape: Any, copy: bool | None = None) -> Array:
    """Do as `kiln.reshape` does, with the extents as one argument or as several."""
    return _views.reshape(self, _one_or_several(shape), copy=copy)


def transpose(self: Array, /, *axes: Any) -> Array:
    """Do as `kiln.transpose` does, with the axes as one argument or as several."""
    return _views.transpose(self, _one_or_several(axes) if axes else None)


def flatten(self: Array, /) -> Array:
    """Give a copy as a vector, in row-major order."""
    return _core.copy(_views.ravel(self))


def fill(self: Array, value: Operand, /) -> None:
    """Write the value to every element."""
    self[...] = value


def sort(self: Array, /, axis: int = -1) -> None:
    """Sort in place."""
    self[...] = _order.sort(self, axis)


def _as_method(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def method(self: Array, /, *arguments: Any, out: None = None, **options: Any) -> Any:
        if out is not None:  # numpy.sum(x) and its kin call x's method, and always pass `out`
            raise TypeError(f"{function.__name__}: Kiln has no `out`; assign the result to `out[...]`")
        return function(self, *arguments, **options)

    return method


_FUNCTIONS: tuple[Callable[..., Any], ...] = (
    reshape, transpose, flatten, fill, sort, _assemble.clip, _assemble.repeat, _assemble.take,
    _convert.astype, _core.conj, _idioms.copy, _idioms.cumprod, _idioms.cumsum, _idioms.dot, _idioms.round,
    _order.argsort, _order.nonzero, _order.searchsorted, _products.diagonal, _reduce.all, _reduce.any,
    _reduce.argmax, _reduce.argmin, _reduce.max, _reduce.mean, _reduce.min, _reduce.prod, _reduce.std,
    _reduce.sum, _reduce.var, _views.ravel, _views.squeeze, _views.swapaxes, linalg.trace,
)  # fmt: skip
_ATTRIBUTES = {
    "imag": property(_core.imag, doc="The imaginary part, which is not a view."),
    "itemsize": property(lambda x: x.dtype.itemsize, doc="Bytes per element."),
    "nbytes": property(lambda x: x.size * x.itemsize, doc="The bytes that the elements take, if stored."),
    "real": property(_core.real, doc="The real part, which is not a view."),
}
for _name, _member in ({each.__name__: _as_method(each) for each in _FUNCTIONS} | _ATTRIBUTES).items():
    setattr(Array, _name, _member)
