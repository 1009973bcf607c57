"""The methods of NumPy's arrays. Importing this module adds them to Kiln's."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from kiln import _assemble, _convert, _core, _idioms, _order, _reduce, _views
from kiln._core import Array
from kiln._options import as_shape, check_option
from kiln._typing import Operand


def _one_or_several(integers: tuple[Any, ...]) -> Any:
    return integers[0] if len(integers) == 1 else integers


def _is_by_columns(function: str, x: Array, order: str) -> bool:
    """Read NumPy's `order`. Were it refused, `numpy.reshape` would reshape a copy instead."""
    if order == "A":
        return not _core.is_contiguous(x) and _core.is_contiguous(x.T)
    return bool(check_option(function, "order", order, ("C", "F")))


def reshape(self: Array, /, *shape: Any, order: str = "C", copy: bool | None = None) -> Array:
    """Do as `kiln.reshape` does, with the extents as one argument or as several."""
    extents = _one_or_several(shape)
    if order == "C" or not _is_by_columns("reshape", self, order):
        return _views.reshape(self, extents, copy=copy)
    return _views.reshape(self.T, as_shape(extents)[::-1], copy=copy).T


def ravel(self: Array, /, order: str = "C") -> Array:
    """Do as `kiln.ravel` does, or go column by column."""
    return _views.ravel(self.T if _is_by_columns("ravel", self, order) else self)


def copy(self: Array, /) -> Array:
    """Give an array of the same value, which later writes to this one do not reach."""
    return _core.copy(self)


def transpose(self: Array, /, *axes: Any) -> Array:
    """Do as `kiln.transpose` does, with the axes as one argument or as several."""
    return _views.transpose(self, _one_or_several(axes) if axes else None)


def flatten(self: Array, /, order: str = "C") -> Array:
    """Give a copy as a vector, by default in row-major order."""
    return _core.copy(ravel(self, order))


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


def _part(view: Callable[[Array], Array]) -> property:
    def assign(self: Array, value: Operand, /) -> None:
        if _core.is_scalar(self):
            raise AttributeError(f"a scalar's {view.__name__} part cannot be set")
        view(self)[...] = value

    return property(view, assign, doc=view.__doc__)


_FUNCTIONS: tuple[Callable[..., Any], ...] = (
    reshape, transpose, flatten, fill, sort, _assemble.clip, _assemble.repeat, _assemble.take,
    _convert.astype, _core.conj, copy, _idioms.cumprod, _idioms.cumsum, _idioms.dot, _idioms.round,
    _order.argsort, _order.nonzero, _order.searchsorted, _idioms.diagonal, _reduce.all, _reduce.any,
    _reduce.argmax, _reduce.argmin, _reduce.max, _reduce.mean, _reduce.min, _reduce.prod, _reduce.std,
    _reduce.sum, _reduce.var, ravel, _views.squeeze, _views.swapaxes, _idioms.trace,
)  # fmt: skip
_ATTRIBUTES = {
    "imag": _part(_views.imag),
    "itemsize": property(lambda x: x.dtype.itemsize, doc="Bytes per element."),
    "nbytes": property(lambda x: x.size * x.itemsize, doc="The bytes that the elements take, if stored."),
    "real": _part(_views.real),
}
for _name, _member in ({each.__name__: _as_method(each) for each in _FUNCTIONS} | _ATTRIBUTES).items():
    setattr(Array, _name, _member)
