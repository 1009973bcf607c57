"""NumPy's ways to find positions, to pick by them or by conditions, and to write at them."""

from collections.abc import Callable, Sequence
from functools import wraps
from math import prod
from typing import Any, cast

from kiln import _core, _dtypes, _host, _reduce
from kiln._assemble import clip, concat, stack, take
from kiln._convert import asarray, astype, together
from kiln._core import Array
from kiln._create import arange, ones, zeros_like
from kiln._grids import ix_, tri
from kiln._idioms import unique
from kiln._kinds import check_cast
from kiln._options import as_shape, check_option
from kiln._order import isin, nonzero, sort
from kiln._shapes import resize
from kiln._typing import Integers, Operand
from kiln._views import broadcast_arrays, checked_axis, ravel

__all__ = [
    "argwhere", "choose", "compress", "copyto", "diag_indices", "diag_indices_from", "extract",
    "fill_diagonal", "flatnonzero", "intersect1d", "mask_indices", "piecewise", "place", "put",
    "put_along_axis", "putmask", "ravel_multi_index", "select", "setdiff1d", "setxor1d", "tril_indices",
    "tril_indices_from", "triu_indices", "triu_indices_from", "union1d", "unravel_index",
]  # fmt: skip


def argwhere(a: Operand) -> Array:
    """Give the position of each nonzero element as a row. It waits for their number."""
    x = asarray(a)
    return _core.copy(_core.nonzero(x).T if x.ndim else _core.nonzero(x[None]).T[:, :0])


def flatnonzero(a: Operand) -> Array:
    """Give the row-major positions of the nonzero elements. It waits for their number."""
    return nonzero(ravel(asarray(a)))[0]


def within(function: str, positions: Array, extent: int, mode: str) -> Array:
    """Bring positions into range by NumPy's mode: "wrap", "clip", or "raise", which waits to check them."""
    check_option(function, "mode", mode, ("raise", "wrap", "clip"))
    if positions.size and positions.dtype.kind not in "biu":
        raise TypeError(f"{function}: positions must be integers, not {positions.dtype}")
    positions = astype(positions, _dtypes.int64, copy=False)
    if mode != "raise":
        return positions % extent if mode == "wrap" else clip(positions, 0, extent - 1)
    if _reduce.any((positions < 0) | (positions >= extent)):
        raise ValueError(f"{function}: a position is out of range for an extent of {extent}")
    return positions


def unravel_index(indices: Operand, shape: Integers, order: str = "C") -> tuple[Array, ...]:
    """Turn positions in the flattened array into positions along each axis."""
    extents, by_columns = as_shape(shape), check_option("unravel_index", "order", order, ("C", "F"))
    rest, found = within("unravel_index", asarray(indices), prod(extents), "raise"), []
    for extent in extents if by_columns else extents[::-1]:
        found.append(rest % extent)
        rest = rest // extent
    return tuple(found if by_columns else found[::-1])


def ravel_multi_index(multi_index: Any, dims: Integers, mode: Any = "raise", order: str = "C") -> Array:
    """Turn positions along each axis into positions in the flattened array."""
    extents, by_columns = as_shape(dims), check_option("ravel_multi_index", "order", order, ("C", "F"))
    modes = [mode] * len(extents) if isinstance(mode, str) else mode
    axes = list(zip(together(*multi_index), extents, modes, strict=True))
    flat: Any = 0
    for positions, extent, each in axes[::-1] if by_columns else axes:
        flat = flat * extent + within("ravel_multi_index", positions, extent, each)
    return flat  # type: ignore[no-any-return]


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """Give the rows and columns on and below diagonal k."""
    return nonzero(tri(n, m, k, bool))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """Give the rows and columns on and above diagonal k."""
    return nonzero(~tri(n, m, k - 1, bool))


def _ones_like_matrix(function: str, arr: Array) -> Array:
    arr = asarray(arr)
    if arr.ndim != 2:
        raise ValueError(f"{function}: shape {arr.shape} is not a matrix's")
    return ones(arr.shape, bool, device=arr.device)


def tril_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    """Do as `tril_indices` does, for this matrix."""
    return nonzero(_core.tril(_ones_like_matrix("tril_indices_from", arr), k))


def triu_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    """Do as `triu_indices` does, for this matrix."""
    return nonzero(_core.triu(_ones_like_matrix("triu_indices_from", arr), k))


def mask_indices(n: int, mask_func: Callable[[Array, int], Array], k: int = 0) -> tuple[Array, ...]:
    """Give the rows and columns that a function such as `triu` keeps."""
    return nonzero(mask_func(ones((n, n), int), k))


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """Give the key of the main diagonal."""
    return (arange(n),) * ndim


def diag_indices_from(arr: Array) -> tuple[Array, ...]:
    """Do as `diag_indices` does, for this array, whose extents are equal."""
    arr = asarray(arr)
    if arr.ndim < 2 or len(set(arr.shape)) > 1:
        raise ValueError(f"diag_indices_from: shape {arr.shape} is not square")
    return (arange(len(arr), device=arr.device),) * arr.ndim


def compress(condition: Operand, a: Operand, axis: int | None = None) -> Array:
    """Keep the slices along an axis at which a vector is nonzero; with None, flatten first."""
    x, kept = together(a, condition)
    if kept.ndim != 1:
        raise ValueError(f"compress: the condition has shape {kept.shape}, and is not a vector")
    return take(x, nonzero(kept)[0], axis)


def extract(condition: Operand, arr: Operand) -> Array:
    """Do as `compress` does, after flattening both."""
    kept, x = together(condition, arr)
    return compress(ravel(kept), x)


def choose(a: Operand, choices: Any, *, mode: str = "raise") -> Array:
    """Take each element from the choice that `a` names."""
    which, *options = together(a, *choices)
    dtype = _dtypes.result_type(
        *(c if type(c) in (int, float) else x for c, x in zip(choices, options, strict=True))
    )
    which, *options = broadcast_arrays(within("choose", which, len(options), mode), *options)
    picked = _core.take_along_axis(stack([astype(x, dtype) for x in options]), which[None], 0)
    return _core.copy(picked[0])


def select(condlist: Sequence[Operand], choicelist: Sequence[Operand], default: Operand = 0) -> Array:
    """Take each element from the first choice whose condition holds there."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(f"select: there are {len(condlist)} conditions for {len(choicelist)} choices")
    given: list[Any] = [*choicelist, default]
    if not _host.is_numeric(given):
        return cast(Array, _host.call("select", condlist, choicelist, default))
    arrays = together(*given, *condlist)
    if any(x.dtype is not _dtypes.bool for x in arrays[len(given) :]):
        raise TypeError("select: the conditions must be of bool")
    dtype = _dtypes.result_type(
        *(c if type(c) in (int, float, complex) else x for c, x in zip(given, arrays, strict=False))
    )
    *choices, result = (astype(x, dtype) for x in arrays[: len(given)])
    for condition, choice in reversed(list(zip(arrays[len(given) :], choices, strict=True))):
        result = _core.where(condition, choice, result)
    return result


def piecewise(x: Operand, condlist: Any, funclist: Sequence[Any], *arguments: Any, **options: Any) -> Array:
    """Apply each function, or put each number, where its condition holds. One more serves the rest."""
    x = asarray(x)
    masks = asarray(condlist, bool, device=x.device)
    masks = masks[None] if masks.ndim == x.ndim else masks
    if len(funclist) == len(masks) + 1:
        masks = concat([masks, ~_reduce.any(masks, 0, keepdims=True)])
    if len(funclist) != len(masks):
        raise ValueError(f"piecewise: there are {len(funclist)} functions for {len(masks)} conditions")
    result = zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (chosen := x[mask]).size:
            result[mask] = piece(chosen, *arguments, **options)
    return result


def _writing(function: Callable[..., None]) -> Callable[..., None]:
    """Leave a write to anything but a Kiln array to NumPy."""

    @wraps(function)
    def write(target: Any, /, *arguments: Any, **options: Any) -> None:
        if isinstance(target, Array):
            return function(target, *arguments, **options)
        _host.call(function.__name__, target, *arguments, **options)
        return None

    return write


@_writing
def put(a: Array, ind: Operand, v: Operand, mode: str = "raise") -> None:
    """Write values, repeated as needed, at positions in the flattened array."""
    places = ravel(together(a, ind)[1])
    if mode == "raise":
        if _reduce.any((places < -a.size) | (places >= a.size)):
            raise IndexError(f"put: a position is out of range for {a.size} elements")
        mode = "wrap"
    values = asarray(v, a.dtype, device=a.device)
    if places.size and values.size:
        target = a if a.ndim else a[None]
        target[unravel_index(within("put", places, a.size, mode), target.shape)] = resize(values, places.size)


def _mask_for(function: str, a: Array, mask: Operand) -> Array:
    converted = asarray(mask, bool, device=a.device)
    if converted.size != a.size:
        raise ValueError(f"{function}: the mask has {converted.size} elements, and the array {a.size}")
    return _core.reshape(converted, a.shape)


@_writing
def putmask(a: Array, /, mask: Operand, values: Operand) -> None:
    """Write `values[i]`, repeated as needed, at each flattened position i where the mask holds."""
    chosen, new = _mask_for("putmask", a, mask), asarray(values, a.dtype, device=a.device)
    if new.size:
        a[...] = _core.where(chosen, resize(new, a.shape), a)


@_writing
def place(arr: Array, mask: Operand, vals: Operand) -> None:
    """Write the values in turn, repeated as needed, where the mask holds."""
    chosen, new = _mask_for("place", arr, mask), asarray(vals, arr.dtype, device=arr.device)
    if (count := int(_reduce.sum(chosen))) and not new.size:
        raise ValueError("place: there are no values")
    arr[chosen] = resize(new, count)


@_writing
def copyto(dst: Array, src: Operand, casting: str = "same_kind", where: Operand = True) -> None:
    """Write src, broadcast, to dst, or only where a mask holds."""
    is_weak = type(src) in (bool, int, float, complex)
    value = together(dst, src)[1]
    kind = _dtypes.result_type(dst, src) if is_weak else value.dtype  # type: ignore[arg-type]
    check_cast("copyto", kind, dst.dtype, casting)
    value = asarray(src if is_weak else value, dst.dtype, device=dst.device)
    dst[...] = value if where is True else _core.where(where, value, dst)


@_writing
def put_along_axis(arr: Array, indices: Array, values: Operand, axis: int | None) -> None:
    """Write where `take_along_axis` would read."""
    places = together(arr, indices)[1]
    if axis is None:
        return put(arr, places, _core.broadcast_to(together(arr, values)[1], places.shape))
    if places.ndim != arr.ndim:
        raise ValueError(f"put_along_axis: the shapes {arr.shape} and {places.shape} differ in length")
    key = list(ix_(*(arange(extent, device=arr.device) for extent in arr.shape)))
    key[checked_axis("put_along_axis", arr, axis)] = places
    arr[tuple(key)] = values
    return None


@_writing
def fill_diagonal(a: Array, val: Operand, wrap: bool = False) -> None:
    """Write values, repeated as needed, to the main diagonal. `wrap` starts again in a tall matrix."""
    if a.ndim != 2:
        key = diag_indices_from(a)
    elif wrap and a.size:
        key = unravel_index(arange(0, a.size, a.shape[1] + 1, device=a.device), a.shape)
    else:
        key = (arange(min(a.shape), device=a.device),) * 2
    if (values := asarray(val, a.dtype, device=a.device)).size:
        a[key] = resize(values, key[0].size) if values.ndim else values


def union1d(ar1: Operand, ar2: Operand) -> Any:
    """Give the sorted distinct values that are in either."""
    return unique(concat(together(ar1, ar2), None))


def intersect1d(ar1: Operand, ar2: Operand, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """Give the sorted distinct values that are in both, and if asked where each first stands in each."""
    (a, in_a), (b, in_b) = (unique(x, return_index=True) for x in together(ar1, ar2))
    is_shared = isin(a, b)
    values = astype(a[is_shared], _dtypes.result_type(a, b))
    return (values, in_a[is_shared], in_b[isin(b, a)]) if return_indices else values


def setdiff1d(ar1: Operand, ar2: Operand, assume_unique: bool = False) -> Array:
    """Give the sorted distinct values of the first that are not in the second."""
    a, b = together(ar1, ar2)
    a = ravel(a) if assume_unique else unique(a)
    return a[isin(a, b, invert=True)]


def setxor1d(ar1: Operand, ar2: Operand, assume_unique: bool = False) -> Array:
    """Give the sorted distinct values that are in just one of the two."""
    a, b = together(ar1, ar2)
    return sort(concat([setdiff1d(a, b), setdiff1d(b, a)]))
