"""Arrays from other objects, and from arrays of another type or device."""

import array
from collections.abc import Sequence
from importlib import import_module
from itertools import chain
from math import inf
from typing import Any

from kiln import _core, _dlpack, _dtypes
from kiln._core import Array, Device, DType
from kiln._masked import refuse_masked
from kiln._typing import DeviceLike, DTypeLike, Operand

_INTEGER_CODES = dict(zip(_dtypes.KINDS["integral"], "bhiqBHIQ", strict=True))
_NUMBER_TYPES = {bool: _dtypes.bool, int: _dtypes.int64, float: _dtypes.float64, complex: _dtypes.complex128}


def astype(x: Array, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike = None) -> Array:
    """Convert to a type, and move to a device. With `copy=False`, x itself is returned if it fits."""
    result = x if isinstance(x, Array) else asarray(x, device=device)
    if dtype is not None and DType(dtype) is not result.dtype:
        result = _core.astype(result, dtype)
    if device is not None and Device(device) is not result.device:
        result = _core.transfer(result, device)
    return _core.copy(x) if copy and result is x else result


def bitcast(x: Operand, dtype: DTypeLike, /) -> Array:
    """Give the same bytes as another type, like a copy of NumPy's `x.view(dtype)`."""
    return _core.bitcast(x, dtype)


def asarray(
    obj: object, /, dtype: DTypeLike = None, *, device: DeviceLike = None, copy: bool | None = None
) -> Array:
    """Make an array from a Kiln array, a number, nested sequences, a buffer or another library's array.

    Memory that Kiln does not own is copied unless `copy` is False: then it is shared, and a ValueError says
    if it cannot be.
    """
    if copy is False:
        x = _shared(obj)
        if dtype is not None and DType(dtype) is not x.dtype:
            raise ValueError(f"asarray: going from {x.dtype} to {dtype} takes a copy")
        if device is not None and Device(device) is not x.device:
            raise ValueError(f"asarray: going from {x.device} to {device} takes a copy")
        return x
    if isinstance(obj, Array):
        if dtype is None and device is None and not copy and not _core.is_scalar(obj):
            return obj
        return astype(obj[...] if _core.is_scalar(obj) else obj, dtype, copy=bool(copy), device=device)
    wanted = None if dtype is None else DType(dtype)
    plain = _core.from_plain_numbers(obj, device)
    if plain is not None and (wanted is None or wanted is plain.dtype):
        return plain
    x = _copied(obj, wanted, device)
    converted = astype(x, wanted, copy=False, device=device)
    if converted is not x:
        _core.eval(converted)  # lets go of the data in its first type
    return converted


def as_operand(obj: object, like: Array | None) -> Array:
    """Convert an operand that is not a Kiln array. The extension calls this, and the next two."""
    return asarray(obj, device=None if like is None else like.device)


def as_value(obj: Any, target: Array) -> object:
    """Convert what is to be stored in the target. Numbers must fit its type, where arrays are cast."""
    refuse_masked(obj)
    if isinstance(obj, list | tuple | range):
        return asarray(obj, target.dtype, device=target.device)
    return obj.item() if hasattr(obj, "item") and not hasattr(obj, "__len__") else obj


def as_index(obj: Any, indexed: Array) -> tuple[Array, tuple[int, int] | None]:
    """Convert an index array. Give its least and greatest positions too, if the host has them."""
    if type(obj) is list and set(map(type, obj)) == {int}:  # the usual case, at a fraction of the cost
        least, greatest = min(obj), max(obj)
        if least >= -(2**63) and greatest < 2**63:
            return _packed(obj, _dtypes.int64, indexed.device), (least, greatest)
    x = asarray(obj, device=indexed.device)
    is_nested = isinstance(obj, list | tuple)
    if not x.size:
        return astype(x, _dtypes.int64) if is_nested else x, None
    if x.dtype not in _INTEGER_CODES:
        return x, None
    if not is_nested:
        return x, (int(obj.min()), int(obj.max())) if hasattr(obj, "min") else None
    items = _flattened(obj)[0]
    if any(hasattr(kind, "__len__") for kind in set(map(type, items))):
        return x, None
    return x, (int(min(items)), int(max(items)))


def together(*operands: object) -> list[Array]:
    """Convert those that are not Kiln arrays, on the device of the first that is."""
    device = next((x.device for x in operands if isinstance(x, Array)), None)
    return [x if isinstance(x, Array) else asarray(x, device=device) for x in operands]


def comparable(number: Operand, x: Operand) -> Operand:
    """Replace a Python integer beyond 64 bits by a float, which orders the same among x's elements."""
    if not isinstance(number, int) or -(2**63) <= number < 2**64:
        return number
    is_among_floats = asarray(x).dtype in _dtypes.REAL + _dtypes.COMPLEX
    return number if is_among_floats else inf if number > 0 else -inf


def _as_buffer(obj: Any) -> tuple[memoryview, DType | None] | None:
    """Give the object's memory, with its type if the buffer protocol has no name for that."""
    refuse_masked(obj)
    dtype = getattr(obj, "dtype", None)
    if getattr(dtype, "isbuiltin", None) == 2 and dtype in _dtypes.BEYOND_NUMPY:  # as ml_dtypes adds them
        own = DType(dtype)
        return memoryview(obj.view(f"u{own.itemsize}")), own
    if getattr(dtype, "kind", None) in ("M", "m", "S"):  # scalars of these would pass for bytes
        raise TypeError(f"Kiln has no element type for {dtype}")
    try:
        return memoryview(obj), None
    except (TypeError, BufferError):
        return None


def _shared(obj: Any) -> Array:
    if isinstance(obj, Array):
        return obj
    if buffer := _as_buffer(obj):
        return _core.wrap_buffer(*buffer)
    if hasattr(obj, "__dlpack__"):
        return _dlpack.from_dlpack(obj, copy=False)
    raise ValueError(f"asarray: a {type(obj).__name__} cannot be used without a copy")


def _copied(obj: Any, dtype: DType | None, device: DeviceLike) -> Array:
    """Copy the object. The result need not have the type or be on the device yet."""
    if isinstance(obj, list | tuple) or type(obj) in _NUMBER_TYPES:
        return _from_nested(obj, dtype, device)
    if buffer := _as_buffer(obj):
        return _core.copy_buffer(*buffer, device)
    if hasattr(obj, "__dlpack__"):
        return _dlpack.from_dlpack(obj, device=device, copy=True)
    if hasattr(obj, "__array__"):
        return _core.copy_buffer(obj.__array__(), None, device)
    if hasattr(obj, "__array_interface__"):  # as Pillow's images have
        return _core.copy_buffer(import_module("numpy").asarray(obj), None, device)
    if isinstance(obj, int | float | complex) or _is_sequence(type(obj)):
        return _from_nested(obj, dtype, device)
    raise TypeError(f"a {type(obj).__name__} cannot be made into an array")


def _is_sequence(kind: type) -> bool:
    return issubclass(kind, Sequence) and not issubclass(kind, str | bytes | memoryview | array.array)


def _flattened(nested: object) -> tuple[list[Any], list[int]]:
    """Give the items of the first level that holds more than sequences, and the shape down to it."""
    items: list[Any] = [nested]
    shape: list[int] = []
    while items and all(map(_is_sequence, set(map(type, items)))):
        lengths = set(map(len, items))
        if len(lengths) > 1:
            raise ValueError(f"asarray: sequences along axis {len(shape)} have lengths {sorted(lengths)}")
        if len(shape) == _core.max_dimensions:
            raise ValueError(f"asarray: that takes more than {_core.max_dimensions} dimensions")
        shape.append(lengths.pop())
        items = list(chain.from_iterable(items))
    return items, shape


def _scalar_dtype(item: Any) -> DType | None:
    """Give the type of a number of Python's or NumPy's, and None for anything else."""
    if hasattr(item, "dtype"):
        return None if hasattr(item, "__len__") else DType(item.dtype)
    return next((dtype for kind, dtype in _NUMBER_TYPES.items() if isinstance(item, kind)), None)


def _packed(numbers: list[Any], dtype: DType, device: DeviceLike) -> Array:
    if dtype is _dtypes.bool:
        return _core.copy_buffer(bytes(map(bool, numbers)), dtype, device)
    if dtype in _INTEGER_CODES:
        return _core.copy_buffer(array.array(_INTEGER_CODES[dtype], map(int, numbers)), None, device)
    if dtype in _dtypes.REAL:
        return _core.copy_buffer(array.array("f" if dtype is _dtypes.float32 else "d", numbers), None, device)
    parts = chain.from_iterable((z.real, z.imag) for z in map(complex, numbers))
    packed = array.array("f" if dtype is _dtypes.complex64 else "d", parts)
    return _core.from_bytes(packed, dtype, device)


def _from_nested(nested: object, dtype: DType | None, device: DeviceLike) -> Array:
    items, shape = _flattened(nested)
    found = [_scalar_dtype(item) for item in dict(zip(map(type, items), items, strict=True)).values()]
    dtypes = [each for each in found if each is not None]
    if len(dtypes) < len(found):
        device = device or next((item.device for item in items if isinstance(item, Array)), None)
        flat = _core.stack(tuple(asarray(item, dtype=dtype, device=device) for item in items), 0)
    else:
        inferred = _dtypes.result_type(*dtypes) if dtypes else _dtypes.float64
        if dtype is None and inferred is _dtypes.int64 and max(items) >= 2**63:
            inferred = _dtypes.uint64 if min(items) >= 0 else _dtypes.float64
        if dtype is _dtypes.bfloat16 and inferred is _dtypes.int64 and max(map(abs, items)) < 2**63:
            dtype = inferred  # by way of float64 they would be rounded twice
        flat = _packed(items, dtype or inferred, device)
    return flat if len(shape) == 1 else _core.copy(_core.reshape(flat, (*shape, *flat.shape[1:])))
