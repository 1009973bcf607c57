"""NumPy's ways to ask for a shape, and to join, split and rearrange arrays."""

from collections.abc import Sequence
from math import prod
from operator import index
from typing import Any
from weakref import WeakValueDictionary

from kiln import _core, _dtypes, _reduce
from kiln._assemble import concat, take, tile
from kiln._convert import asarray, astype, together
from kiln._core import Array
from kiln._create import arange, ones, zeros
from kiln._idioms import diag, split
from kiln._options import as_shape, check_option
from kiln._order import nonzero
from kiln._products import tensordot, vecdot
from kiln._typing import Axes, DTypeLike, Integers, Operand
from kiln._views import broadcast_shapes, checked_axis, flip, moveaxis, ravel, reshape, swapaxes

__all__ = [
    "append", "array_equiv", "asarray_chkfinite", "ascontiguousarray", "asfortranarray", "atleast_1d",
    "atleast_2d", "atleast_3d", "block", "delete", "diagflat", "dsplit", "dstack", "ediff1d", "fliplr",
    "flipud", "hsplit", "inner", "insert", "isfortran", "matvec", "ndim", "ptp", "resize", "rollaxis",
    "rot90", "shape", "shares_memory", "size", "trim_zeros", "vdot", "vecmat", "vsplit",
]  # fmt: skip

# The views that NumPy would call owners of their data, by `id`.
owners: WeakValueDictionary[int, Array] = WeakValueDictionary()


def shape(a: Any) -> tuple[int, ...]:
    """Give the extents of an array, or of what would convert to one."""
    return tuple(a.shape) if hasattr(a, "shape") else asarray(a).shape


def ndim(a: Any) -> int:
    """Give the number of dimensions."""
    return int(a.ndim) if hasattr(a, "ndim") else len(shape(a))


def size(a: Any, axis: Axes = None) -> int:
    """Count the elements, or those along these axes."""
    extents = shape(a)
    return prod(extents if axis is None else [extents[each] for each in as_shape(axis)])


def with_dimensions(x: Array, count: int) -> Array:
    """Put axes of extent 1 in front, until there are so many."""
    return x if x.ndim >= count else x[(*[None] * (count - x.ndim), ...)]


def _each(arrays: list[Array]) -> Any:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def atleast_1d(*arys: Operand) -> Any:
    """Make each a vector, unless it has dimensions."""
    return _each([with_dimensions(x, 1) for x in together(*arys)])


def atleast_2d(*arys: Operand) -> Any:
    """Make each a matrix of one row, unless it has two dimensions or more."""
    return _each([with_dimensions(x, 2) for x in together(*arys)])


def atleast_3d(*arys: Operand) -> Any:
    """Do as `atleast_2d` does, and add a last axis to a matrix."""
    return _each([x if x.ndim > 2 else with_dimensions(x, 2)[..., None] for x in together(*arys)])


def ascontiguousarray(a: object, dtype: DTypeLike = None) -> Array:
    """Give the array itself if it has dimensions and lies row by row, and otherwise a copy that does."""
    x = with_dimensions(asarray(a, dtype), 1)
    return x if _core.is_contiguous(x) else _core.copy(x)


def copy_by_columns(x: Array) -> Array:
    """Copy to the transpose of a new array, which nothing else refers to."""
    made = _core.copy(x.T).T
    owners[id(made)] = made
    return made


def asfortranarray(a: object, dtype: DTypeLike = None) -> Array:
    """Do as `ascontiguousarray` does, column by column."""
    x = with_dimensions(asarray(a, dtype), 1)
    return x if _core.is_contiguous(x.T) else copy_by_columns(x)


def asarray_chkfinite(a: object, dtype: DTypeLike = None) -> Array:
    """Do as `asarray` does, but refuse NaN and the infinities. It waits."""
    if not _reduce.all(_core.isfinite(x := asarray(a, dtype))):
        raise ValueError("asarray_chkfinite: the array has a NaN or an infinity")
    return x


def isfortran(a: Array) -> bool:
    """Tell whether it lies column by column, and not row by row too."""
    return bool(a.flags.f_contiguous and not a.flags.c_contiguous)


def shares_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """Tell whether two views of one Kiln array have an element in common."""
    return _core.overlap(a, b)


def dstack(tup: Sequence[Operand]) -> Array:
    """Join along the third axis, after `atleast_3d`."""
    return concat([atleast_3d(x) for x in together(*tup)], 2)


def _depth(blocks: Any) -> int:
    if isinstance(blocks, tuple):
        raise TypeError("block: blocks are arranged in lists, not tuples")
    if not isinstance(blocks, list):
        return 0
    if len(depths := set(map(_depth, blocks))) != 1:
        raise ValueError("block: the lists must not be empty, and must be nested evenly")
    return depths.pop() + 1


def _joined(blocks: Any, depth: int) -> Any:
    if not depth:
        return blocks
    parts = together(*(_joined(each, depth - 1) for each in blocks))
    count = max(depth, *(x.ndim for x in parts))
    return concat([with_dimensions(x, count) for x in parts], -depth)


def block(arrays: Any) -> Array:
    """Join nested lists of blocks: the innermost along the last axis, and so on outward."""
    return asarray(_joined(arrays, _depth(arrays)), copy=True)


def append(arr: Operand, values: Operand, axis: int | None = None) -> Array:
    """Join values to the end of an axis; with None, flatten both first."""
    return concat(together(arr, values), axis)


def _along(function: str, arr: Operand, axis: int | None) -> tuple[Array, int]:
    x = asarray(arr)
    return (ravel(x), 0) if axis is None else (x, checked_axis(function, x, axis))


def _positions(obj: Any, x: Array, extent: int) -> Array:
    if isinstance(obj, slice):
        return arange(*obj.indices(extent), device=x.device)
    found = asarray(obj, device=x.device)
    return found if found.size else astype(found, _dtypes.int64)


def delete(arr: Operand, obj: Any, axis: int | None = None) -> Array:
    """Leave out the slices that positions, a slice or a mask name; with no axis, flatten first."""
    x, axis = _along("delete", arr, axis)
    extent, before = x.shape[axis], (slice(None),) * axis
    if type(obj) is int and -extent <= obj < extent:
        return concat([x[(*before, slice(obj % extent))], x[(*before, slice(obj % extent + 1, None))]], axis)
    named = _positions(obj, x, extent)
    if named.dtype is _dtypes.bool and named.shape != (extent,):
        raise ValueError(f"delete: a mask of shape {named.shape} does not fit an extent of {extent}")
    is_kept = ones(extent, _dtypes.bool, device=x.device)
    is_kept[named] = False
    return take(x, nonzero(is_kept)[0], axis)


def insert(arr: Operand, obj: Any, values: Operand, axis: int | None = None) -> Array:
    """Put values before these positions; with no axis, flatten first."""
    x, axis = _along("insert", arr, axis)
    extent, before = x.shape[axis], (slice(None),) * axis
    named = _positions(obj, x, extent)
    if named.ndim > 1:
        raise ValueError(f"insert: the positions have shape {named.shape}, and are not a vector")
    places = ravel(nonzero(named)[0] if named.dtype is _dtypes.bool else named).tolist()
    if not all(-extent <= index(place) <= extent for place in places):
        raise IndexError(f"insert: a position among {places} is out of range for an extent of {extent}")
    places = [place + extent if place < 0 else place for place in places]
    new = with_dimensions(asarray(values, x.dtype, device=x.device), x.ndim)
    if len(places) == 1:
        new = new if named.ndim else moveaxis(new, 0, axis)
        places *= new.shape[axis]
    for rank, which in enumerate(sorted(range(len(places)), key=places.__getitem__)):
        places[which] += rank
    result = zeros((*x.shape[:axis], extent + len(places), *x.shape[axis + 1 :]), x.dtype, device=x.device)
    is_old = ones(extent + len(places), _dtypes.bool, device=x.device)
    is_old[places] = False
    result[(*before, is_old)] = x
    result[(*before, places)] = new
    return result


def resize(a: Operand, new_shape: Integers) -> Array:
    """Fill a new shape with the elements, over and over."""
    flat, extents = ravel(asarray(a)), as_shape(new_shape)
    if not flat.size or min(extents, default=1) <= 0:
        return zeros(extents, flat.dtype, device=flat.device)
    return reshape(tile(flat, -(-prod(extents) // flat.size))[: prod(extents)], extents, copy=True)


def trim_zeros(filt: Any, trim: str = "fb") -> Any:
    """Cut the zeros from the front of a vector, its back, or both. It waits."""
    check_option("trim_zeros", "trim", trim := trim.lower(), ("fb", "bf", "f", "b"))
    if ndim(filt) != 1:
        raise ValueError(f"trim_zeros: shape {shape(filt)} is not a vector's")
    if not (kept := nonzero(asarray(filt))[0]).size:
        return filt[:0]
    return filt[int(kept[0]) if "f" in trim else None : int(kept[-1]) + 1 if "b" in trim else None]


def _at_least(function: str, x: Operand, count: int) -> Array:
    if (x := asarray(x)).ndim < count:
        raise ValueError(f"{function}: shape {x.shape} has fewer than {count} dimensions")
    return x


def hsplit(ary: Operand, indices_or_sections: Operand) -> list[Array]:
    """Do as `split` does, along the second axis, or a vector's only one."""
    x = _at_least("hsplit", ary, 1)
    return split(x, indices_or_sections, min(x.ndim - 1, 1))


def vsplit(ary: Operand, indices_or_sections: Operand) -> list[Array]:
    """Do as `split` does, along the first axis of two or more."""
    return split(_at_least("vsplit", ary, 2), indices_or_sections, 0)


def dsplit(ary: Operand, indices_or_sections: Operand) -> list[Array]:
    """Do as `split` does, along the third axis."""
    return split(_at_least("dsplit", ary, 3), indices_or_sections, 2)


def fliplr(m: Operand) -> Array:
    """Give a view with the second axis reversed."""
    return flip(_at_least("fliplr", m, 2), 1)


def flipud(m: Operand) -> Array:
    """Give a view with the first axis reversed."""
    return flip(_at_least("flipud", m, 1), 0)


def rot90(m: Operand, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """Give a view that is turned k times from the first of two axes toward the second."""
    x = asarray(m)
    first, second = (checked_axis("rot90", x, axis) for axis in axes)
    if first == second:
        raise ValueError(f"rot90: both axes are axis {first}")
    flipped = flip(x, ((), (second,), (first, second), (first,))[index(k) % 4])
    return swapaxes(flipped, first, second) if k % 2 else flipped


def rollaxis(a: Array, axis: int, start: int = 0) -> Array:
    """Give a view with an axis moved to lie before another."""
    axis = checked_axis("rollaxis", a, axis)
    if not -a.ndim <= start <= a.ndim:
        raise ValueError(f"rollaxis: start {start} is out of range for shape {a.shape}")
    start += a.ndim if start < 0 else 0
    return moveaxis(a, axis, start - (axis < start))


def diagflat(v: Operand, k: int = 0) -> Array:
    """Put the flattened elements on diagonal k of a matrix."""
    return diag(ravel(asarray(v)), k)


def ediff1d(ary: Operand, to_end: Operand | None = None, to_begin: Operand | None = None) -> Array:
    """Give the differences of the flattened elements, between what is to go at the ends."""
    flat = ravel(asarray(ary))
    parts = together(*(part for part in (to_begin, flat[1:] - flat[:-1], to_end) if part is not None))
    return concat([part.astype(flat.dtype, casting="same_kind") for part in parts], None)  # type: ignore[call-arg]


def ptp(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Give the greatest element less the least."""
    x = asarray(a)
    return _reduce.max(x, axis, keepdims=keepdims) - _reduce.min(x, axis, keepdims=keepdims)


def inner(a: Operand, b: Operand, /) -> Array:
    """Sum the products along the last axis of each. A scalar multiplies."""
    a, b = together(a, b)
    return tensordot(a, b, (-1, -1)) if a.ndim and b.ndim else a * b


def vdot(a: Operand, b: Operand, /) -> Array:
    """Sum `conj(a) * b`, after flattening both."""
    a, b = map(ravel, together(a, b))
    return (_core.conj(a) if a.dtype.kind == "c" else a) @ b


def matvec(x1: Operand, x2: Operand, /) -> Array:
    """Multiply matrices by vectors, whose stacks broadcast."""
    a, b = together(x1, x2)
    return _core.copy((_at_least("matvec", a, 2) @ b[..., None])[..., 0])


def vecmat(x1: Operand, x2: Operand, /) -> Array:
    """Multiply the conjugates of vectors by matrices, whose stacks broadcast."""
    a, b = together(x1, x2)
    return vecdot(a[..., None], _at_least("vecmat", b, 2), axis=-2)


def array_equiv(a1: Operand, a2: Operand) -> bool:
    """Tell whether the shapes broadcast and the elements are equal. It waits."""
    a, b = together(a1, a2)
    try:
        broadcast_shapes(a.shape, b.shape)
    except ValueError:
        return False
    return bool(_reduce.all(a == b))
