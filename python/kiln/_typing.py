"""Aliases for the kinds of argument that many functions take."""

from collections.abc import Sequence
from typing import Any, NewType, Protocol, TypeAlias

from kiln._core import Array, Device, DType


class SupportsArray(Protocol):
    """NumPy's arrays and scalars, and whatever else converts to them."""

    def __array__(self) -> Any: ...


Scalar: TypeAlias = bool | int | float | complex
Operand: TypeAlias = Array | Scalar | SupportsArray | list[Any] | tuple[Any, ...]
Integers: TypeAlias = int | Sequence[int]
Axes: TypeAlias = Integers | None
DeviceLike: TypeAlias = Device | str | None
DTypeLike: TypeAlias = DType | str | type | None
SparseHandle = NewType("SparseHandle", object)
QuantizedHandle = NewType("QuantizedHandle", object)
KernelHandle = NewType("KernelHandle", object)
