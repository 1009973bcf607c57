"""Quantised weights, in GGUF's layouts."""

from collections.abc import Callable
from math import prod
from typing import Any, Self

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array, Device
from kiln._create import arange
from kiln._dtypes import float32
from kiln._typing import DeviceLike, Operand, QuantizedHandle


class Quantized:
    """Values of float32, packed in blocks along the last axis. They never change.

    `w[ids]`, `x @ w.T` and `x @ w` read them packed. `quantize` and `load` make them, and so does
    `Quantized(packed, format)`, from a copy of uint8 data whose last axis holds whole blocks.
    """

    __array_ufunc__ = None  # so that NumPy leaves `ndarray @ w` to this class
    dtype = float32

    def __init__(self, packed: Operand, /, format: str) -> None:
        self._hold(_core.quantized_from(packed, format, True))

    def _hold(self, handle: QuantizedHandle) -> Self:
        self._handle, self._is_transposed = handle, False
        self._format, self._shape = _core.quantized_format_and_shape(handle)
        return self

    @property
    def format(self) -> str:
        return self._format

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape[::-1] if self._is_transposed else self._shape

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return prod(self._shape)

    @property
    def packed(self) -> Array:
        """The blocks, as read-only uint8. A transpose has those of the matrix that it came from."""
        return _core.make_read_only(_core.quantized_bytes(self._handle))

    @property
    def nbytes(self) -> int:
        return self.packed.size

    @property
    def device(self) -> Device:
        return self.packed.device

    @property
    def T(self) -> Self:
        """The transpose of a matrix, over the same bytes."""
        if self.ndim != 2:
            raise ValueError(f"weights of shape {self.shape} are not a matrix")
        other = object.__new__(type(self))._hold(self._handle)
        other._is_transposed = not self._is_transposed
        return other

    mT = T

    def dequantize(self) -> Array:
        """Give the values, lazily."""
        values = _core.dequantize(self._handle)
        return values.T if self._is_transposed else values

    def to_device(self, device: DeviceLike, /) -> "Quantized":
        return _restored(self.packed.to_device(device), self._format, self._is_transposed)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Array:
        if self._is_transposed or isinstance(key, tuple):
            return self.dequantize()[key].copy()  # a view would hold all the values, which might be stored
        return _core.quantized_take(self._handle, arange(len(self), device=self.device)[key])

    def _beside(self, x: Operand) -> Array:
        return x if isinstance(x, Array) else asarray(x, device=self.device)

    def __rmatmul__(self, x: Operand) -> Array:
        return _core.quantized_matmul(self._beside(x), self._handle, self._is_transposed)

    def __matmul__(self, other: Operand) -> Array:
        x = self._beside(other)
        return self.T.__rmatmul__(x) if x.ndim < 2 else self.T.__rmatmul__(x.mT).mT

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        raise TypeError("quantised weights are not an array; call dequantize()")

    def __reduce__(self) -> tuple[Callable[..., "Quantized"], tuple[object, ...]]:
        return _restored, (self.packed, self._format, self._is_transposed)

    def __repr__(self) -> str:
        return f"<Quantized of shape {self.shape}, {self._format}, on {self.device.name}>"


def _restored(packed: Array, format: str, is_transposed: bool) -> Quantized:
    w = Quantized(packed, format)
    return w.T if is_transposed else w


def around(handle: QuantizedHandle) -> Quantized:
    """Make the object for one of C's handles."""
    return object.__new__(Quantized)._hold(handle)


def quantize(w: Operand, /, format: str) -> Quantized:
    """Pack real numbers as "q8_0" or "q4_0", in blocks of 32 along the last axis, as llama.cpp does."""
    return around(_core.quantized_from(w, format, False))
