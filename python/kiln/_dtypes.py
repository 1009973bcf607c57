"""The element types, and the functions that ask about them."""

import builtins
from dataclasses import dataclass
from math import log10

from kiln import _core
from kiln._core import Array, DType
from kiln._typing import Scalar

bool = DType("bool")
int8 = DType("int8")
int16 = DType("int16")
int32 = DType("int32")
int64 = DType("int64")
uint8 = DType("uint8")
uint16 = DType("uint16")
uint32 = DType("uint32")
uint64 = DType("uint64")
float8_e4m3fn = DType("float8_e4m3fn")
float8_e5m2 = DType("float8_e5m2")
float16 = DType("float16")
bfloat16 = DType("bfloat16")
float32 = DType("float32")
float64 = DType("float64")
complex64 = DType("complex64")
complex128 = DType("complex128")

SIGNED = (int8, int16, int32, int64)
UNSIGNED = (uint8, uint16, uint32, uint64)
BEYOND_NUMPY = (float8_e4m3fn, float8_e5m2, bfloat16)
NARROW = (*BEYOND_NUMPY, float16)
REAL = (*NARROW, float32, float64)
COMPLEX = (complex64, complex128)
KINDS: dict[str, tuple[DType, ...]] = {
    "bool": (bool,),
    "signed integer": SIGNED,
    "unsigned integer": UNSIGNED,
    "integral": SIGNED + UNSIGNED,
    "real floating": REAL,
    "complex floating": COMPLEX,
    "numeric": SIGNED + UNSIGNED + REAL + COMPLEX,
}

_PARTS = {complex64: float32, complex128: float64}
_FRACTION_BITS = {float8_e4m3fn: 3, float8_e5m2: 2, float16: 10, bfloat16: 7, float32: 23, float64: 52}


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating-point type."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    # NumPy's.
    epsneg = property(lambda self: self.eps / 2)
    nmant = property(lambda self: _FRACTION_BITS[self.dtype])
    precision = property(lambda self: int(-log10(self.eps)))
    resolution = property(lambda self: 10.0**-self.precision)
    smallest_subnormal = property(lambda self: self.smallest_normal * self.eps)
    tiny = property(lambda self: self.smallest_normal)


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer type."""

    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(x: DType | Array) -> DType:
    return x.dtype if isinstance(x, Array) else DType(x)


def finfo(type: DType | Array, /) -> FloatInfo:
    """Give the limits of a floating-point type, or of a complex type's parts."""
    dtype = _dtype_of(type)
    dtype = _PARTS.get(dtype, dtype)
    if dtype not in REAL:
        raise ValueError(f"finfo: {dtype} is not a floating-point type")
    bits = 8 * dtype.itemsize
    eps = 2.0 ** -_FRACTION_BITS[dtype]
    greatest_exponent = 2 ** (bits - _FRACTION_BITS[dtype] - 2) - 1
    # Having no infinity, float8_e4m3fn has numbers at its last exponent too.
    greatest = 448.0 if dtype is float8_e4m3fn else (2 - eps) * 2.0**greatest_exponent
    return FloatInfo(bits, eps, greatest, -greatest, 2.0 ** (1 - greatest_exponent), dtype)


def iinfo(type: DType | Array, /) -> IntegerInfo:
    """Give the limits of an integer type."""
    dtype = _dtype_of(type)
    if dtype not in KINDS["integral"]:
        raise ValueError(f"iinfo: {dtype} is not an integer type")
    bits = 8 * dtype.itemsize
    least = -(2 ** (bits - 1)) if dtype in SIGNED else 0
    return IntegerInfo(bits, least + 2**bits - 1, least, dtype)


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> builtins.bool:
    """Tell whether a type is this one, is of this kind (such as "real floating"), or is any of several."""
    if isinstance(dtype, str | Array):
        raise TypeError(f"isdtype: {dtype!r} is not one of Kiln's element types")
    dtype = DType(dtype)
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if isinstance(kind, DType):
        return dtype is kind
    if kind not in KINDS:
        raise ValueError(f"isdtype: {kind!r} is none of {', '.join(map(repr, KINDS))}")
    return dtype in KINDS[kind]


def can_cast(from_: DType | Array, to: DType, /) -> builtins.bool:
    """Tell whether promotion turns the first type into the second."""
    return _core.promote(_dtype_of(from_), DType(to)) is DType(to)


def _with_weak(dtype: DType, scalar: Scalar) -> DType:
    if isinstance(scalar, complex):
        return _core.promote(dtype, complex64 if dtype in REAL + COMPLEX else complex128)
    if isinstance(scalar, float):
        return dtype if dtype in REAL + COMPLEX else float64
    return int64 if dtype is bool and not isinstance(scalar, builtins.bool) else dtype


def result_type(*arrays_and_dtypes: Array | DType | Scalar) -> DType:
    """Give the type that these promote to. Python's numbers are weak."""
    if not arrays_and_dtypes:
        raise ValueError("result_type: there must be at least one array or type")
    dtype = bool
    scalars: list[Scalar] = []
    for each in arrays_and_dtypes:
        if isinstance(each, int | float | complex) and not hasattr(each, "dtype"):
            scalars.append(each)
        else:
            dtype = _core.promote(
                dtype, DType(each if isinstance(each, DType | type) else getattr(each, "dtype", each))
            )
    for scalar in scalars:
        dtype = _with_weak(dtype, scalar)
    return dtype
