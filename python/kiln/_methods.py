"""The methods that are not on a hot path. Importing this module adds them to their types."""

import sys
from collections.abc import Callable, Iterator
from operator import getitem
from types import ModuleType
from typing import Any

from kiln import _copies, _core, _dlpack, _dtypes, _events, _idioms, _numpy
from kiln._convert import astype
from kiln._core import Array, Device, DType
from kiln._typing import DeviceLike, Operand

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


def _namespace(self: Array, /, *, api_version: str | None = None) -> ModuleType:
    """Give the `kiln` module."""
    if api_version is not None and api_version not in API_VERSIONS:
        raise ValueError(f"version {api_version!r} of the Array API is none of {', '.join(API_VERSIONS)}")
    return sys.modules["kiln"]


def _to_device(self: Array, device: DeviceLike, /, *, stream: None = None) -> Array:
    """Give a copy on another device, or the array itself if it is there already."""
    if stream is not None:
        raise ValueError("to_device: Kiln orders its own work, so the stream must be None")
    return astype(self, None, copy=False, device=Device(device))


def _tobytes(self: Array, /) -> bytes:
    """Give the elements' bytes, in row-major order."""
    data = bytearray(self.size * self.dtype.itemsize)
    _core.read_into(self, data)
    return bytes(data)


def _numbers(x: Array, dtype: DType, code: Any) -> list[Any]:
    return memoryview(astype(x, dtype, copy=False).tobytes()).cast(code).tolist()


def _flat_list(x: Array) -> list[Any]:
    if x.dtype in _dtypes.COMPLEX:
        parts = _numbers(x, _dtypes.complex128, "d")
        return list(map(complex, parts[::2], parts[1::2]))
    if x.dtype in _dtypes.REAL:
        return _numbers(x, _dtypes.float64, "d")
    if x.dtype in _dtypes.UNSIGNED:
        return _numbers(x, _dtypes.uint64, "Q")
    return _numbers(x, _dtypes.int64, "q") if x.dtype in _dtypes.SIGNED else _numbers(x, _dtypes.bool, "?")


def _nested(items: list[Any], shape: tuple[int, ...]) -> Any:
    if len(shape) <= 1:
        return items if shape else items[0]
    step = len(items) // max(shape[0], 1)
    return [_nested(items[i * step : (i + 1) * step], shape[1:]) for i in range(shape[0])]


def _tolist(self: Array, /) -> Any:
    """Give the elements as nested lists of Python's numbers."""
    return _nested(_flat_list(self), self.shape)


def _iterate(self: Array, /) -> Iterator[Array]:
    return map(self.__getitem__, range(len(self)))


def _contains(self: Array, value: Operand, /) -> bool:
    return bool(_core.reduce("any", self == value, None, False))


def _format(self: Array, specification: str, /) -> str:
    return format(self.item() if specification and not self.ndim else str(self), specification)


def _round(self: Array, digits: int | None = None, /) -> Array | int:
    return int(_core.round(self)) if digits is None else _idioms.round(self, digits)


def _divmod(a: Operand, b: Operand, /) -> tuple[Array, Array]:
    return _core.floor_divide(a, b), _core.remainder(a, b)


def _copy(self: Array, _memo: object = None, /) -> Array:
    return _core.copy(self)


def restore(data: bytes, dtype: DType, shape: tuple[int, ...], device: Device) -> Array:
    """Rebuild a pickled array."""
    return _core.copy(_core.reshape(_core.from_bytes(data, dtype, device), shape))


def _reduce(self: Array, /) -> tuple[Callable[..., Array], tuple[object, ...]]:
    _dlpack.refuse_differentiated(self)
    if _core.is_scalar(self):
        return getitem, (self[...], ())
    return restore, (self.tobytes(), self.dtype, self.shape, self.device)


_METHODS: dict[str, Callable[..., object]] = {
    "__array__": _copies.to_numpy,
    "__array_function__": _numpy.apply_function,
    "__array_namespace__": _namespace,
    "__array_ufunc__": _numpy.apply_ufunc,
    "__contains__": _contains,
    "__copy__": _copy,
    "__deepcopy__": _copy,
    "__divmod__": _divmod,
    "__dlpack__": _dlpack.to_dlpack,
    "__dlpack_device__": _dlpack.dlpack_device,
    "__format__": _format,
    "__iter__": _iterate,
    "__rdivmod__": lambda self, other: _divmod(other, self),
    "__reduce__": _reduce,
    "__round__": _round,
    "to_device": _to_device,
    "to_numpy": _copies.to_numpy,  # Matplotlib takes what lacks this for a list of rows
    "tobytes": _tobytes,
    "tolist": _tolist,
}
for _name, _method in _METHODS.items():
    setattr(Array, _name, _method)
_core.ndarray.__bytes__ = _tobytes  # type: ignore[attr-defined]
# pandas then takes it for a wrapper of NumPy's array. Otherwise `frame.iloc[mask]` would take rows 0 and 1.
_core.ndarray._typ = "npy_extension"  # type: ignore[attr-defined]
_core.Future.__await__ = _events.await_future  # type: ignore[method-assign]
