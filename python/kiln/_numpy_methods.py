"""The methods of NumPy's arrays. Importing this module adds them to Kiln's."""

from collections.abc import Callable
from typing import Any

from kiln import _core, _host, _idioms, _layouts, _order, _positions, _shapes, _views
from kiln._core import Array
from kiln._keywords import FUNCTIONS
from kiln._options import as_shape, check_option
from kiln._typing import Integers, Operand


def _one_or_several(integers: tuple[Any, ...]) -> Any:
    return integers[0] if len(integers) == 1 else integers


def _is_by_columns(function: str, x: Array, order: str) -> bool:
    """Read NumPy's `order`."""
    if order == "K" and not _core.is_contiguous(x) and not _core.is_contiguous(x.T) and x.ndim > 1:
        raise ValueError(f"{function}: order 'K' takes an array that lies by rows or by columns")
    if order in ("A", "K"):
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


def copy(self: Array, /, order: str = "C") -> Array:
    """Give an array of the same value, which later writes to this one do not reach."""
    return (
        _shapes.copy_by_columns(self)
        if order != "C" and _is_by_columns("copy", self, order)
        else _core.copy(self)
    )


def transpose(self: Array, /, *axes: Any) -> Array:
    """Do as `kiln.transpose` does, with the axes as one argument or as several."""
    return _views.transpose(self, _one_or_several(axes) if axes else None)


def flatten(self: Array, /, order: str = "C") -> Array:
    """Give a copy as a vector, by default in row-major order."""
    return _core.copy(ravel(self, order))


def fill(self: Array, value: Operand, /) -> None:
    """Write the value to every element."""
    self[...] = value


def sort(self: Array, /, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
    """Sort in place."""
    self[...] = FUNCTIONS["sort"](self, axis, kind)


def _array_second(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that takes the array second."""
    return lambda self, first, *arguments, **options: function(first, self, *arguments, **options)


def partition(self: Array, /, kth: Integers, axis: int = -1) -> None:
    """Partition in place."""
    self[...] = _order.partition(self, kth, axis)


def item(self: Array, /, *position: Any) -> Any:
    """Give the only element, or that at a position, which may be in the flattened array, as a number."""
    if not position:
        return _only_item(self)
    key = _one_or_several(position)
    return _only_item(self[key] if isinstance(key, tuple) else _core.reshape(self, -1)[key])


def tofile(self: Array, /, file: Any, sep: str = "", format: str = "%s") -> None:
    """Write the elements in row-major order, as bytes or with `sep` as text, by way of NumPy."""
    _host.call("ndarray.tofile", self[...], file, sep, format)


def conj(self: Array, /) -> Array:
    """Give the complex conjugate."""
    return _core.conj(self)


def _part(view: Callable[[Array], Array]) -> property:
    def assign(self: Array, value: Operand, /) -> None:
        if _core.is_scalar(self):
            raise AttributeError(f"a scalar's {view.__name__} part cannot be set")
        view(self)[...] = value

    return property(view, assign, doc=view.__doc__)


_only_item = Array.item
_OWN: tuple[Callable[..., Any], ...] = (
    copy, fill, flatten, item, partition, ravel, reshape, sort, tofile, transpose, _idioms.diagonal,
    _layouts.setflags, _layouts.view, _order.argpartition, _order.nonzero, _positions.put,
)  # fmt: skip
_AS_THE_FUNCTION = """
    all any argmax argmin argsort astype choose clip cumprod cumsum dot max mean min prod repeat round
    searchsorted squeeze std sum swapaxes take trace var
"""
_MEMBERS = {each.__name__: each for each in _OWN} | {
    **{name: FUNCTIONS[name] for name in _AS_THE_FUNCTION.split()},
    "compress": _array_second(FUNCTIONS["compress"]),
    "conj": conj,
    "conjugate": conj,
    "data": property(lambda x: memoryview(_host.copies(x[...])), doc="A read-only copy of the elements."),
    "flags": property(_layouts.Flags, doc=_layouts.Flags.__doc__),
    "flat": _layouts.flat,
    "imag": _part(_views.imag),
    "itemsize": property(lambda x: x.dtype.itemsize, doc="Bytes per element."),
    "nbytes": property(lambda x: x.size * x.itemsize, doc="The bytes that the elements take, if stored."),
    "real": _part(_views.real),
}
for _name, _member in _MEMBERS.items():
    setattr(Array, _name, _member)
