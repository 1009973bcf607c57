"""What NumPy's arrays say of their memory: `flat`, `flags` and `view`."""

from collections.abc import Iterator
from typing import Any

from kiln import _core, _host, _shapes
from kiln._convert import asarray
from kiln._core import Array, DType
from kiln._create import arange
from kiln._grids import ndindex
from kiln._positions import put
from kiln._typing import DTypeLike, Operand
from kiln._views import ravel


class flatiter:
    """An array's elements in row-major order, to go through, to read and to write."""

    def __init__(self, base: Array) -> None:
        self.base = base
        self._positions: Iterator[tuple[int, ...]] | None = None

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return self

    def __next__(self) -> Array:
        self._positions = self._positions or ndindex(self.base.shape)
        return self.base[next(self._positions)]

    def __getitem__(self, key: object) -> Array:
        return _core.copy(_core.reshape(self.base, -1)[key])

    def __setitem__(self, key: object, value: Operand) -> None:
        put(self.base, arange(self.base.size, device=self.base.device)[key], value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return _host.to_numpy(ravel(self.base), dtype)

    def __eq__(self, other: Any) -> Any:
        return self.copy() == other

    def __ne__(self, other: Any) -> Any:
        return self.copy() != other

    def copy(self) -> Array:
        """Give the elements as a new vector."""
        return self[:]


def _set_flat(x: Array, value: Operand) -> None:
    flatiter(x)[:] = value


flat: property = property(flatiter, _set_flat, doc=flatiter.__doc__)


def setflags(self: Array, /, write: bool | None = None) -> None:
    """With `write=False`, make this array read-only, for good."""
    if write and not _core.is_writable(self):
        raise ValueError("setflags: a read-only array stays so; write to a copy of it")
    if write is not None and not write:
        _core.make_read_only(self)


class Flags:
    """How an array would lie in memory, by attribute or by NumPy's name in capitals."""

    __slots__ = ("_x",)

    def __init__(self, x: Array) -> None:
        self._x = x

    aligned = property(lambda self: True)
    c_contiguous = contiguous = property(lambda self: _core.is_contiguous(self._x))
    f_contiguous = fortran = property(lambda self: _core.is_contiguous(self._x.T))
    owndata = property(lambda self: self._x.base is None or id(self._x) in _shapes.owners)
    writeable = property(
        lambda self: _core.is_writable(self._x), lambda self, value: setflags(self._x, value)
    )

    def __getitem__(self, name: str) -> bool:
        letters = {"A": "aligned", "C": "contiguous", "F": "fortran", "O": "owndata", "W": "writeable"}
        return bool(getattr(self, letters.get(name, name.lower())))


def view(self: Array, /, dtype: DTypeLike = None) -> Array:
    """Give a view of the whole. As another type it shares memory through NumPy, which only the CPU can."""
    if dtype is None or dtype is _core.ndarray or DType(dtype) is self.dtype:
        return self if _core.is_scalar(self) else self[...]
    if _core.is_scalar(self):
        return _core.bitcast(self, dtype)
    if self.device.name != "cpu":
        raise ValueError(f"view: on {self.device} an array has no view of another type; bitcast gives a copy")
    return asarray(_host.to_numpy(self, copy=False).view(DType(dtype).name), copy=False)
