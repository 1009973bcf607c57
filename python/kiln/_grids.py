"""NumPy's grids and sequences: `mgrid`, `r_`, `indices`, `logspace`, windows and their kin."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, product
from math import ceil, pi
from operator import index
from typing import Any

from kiln import _core, _dtypes, _host, _reduce
from kiln._assemble import concat, stack
from kiln._convert import asarray, astype, together
from kiln._core import Array
from kiln._create import arange, linspace, ones, zeros
from kiln._options import as_shape, has_axes
from kiln._order import nonzero
from kiln._shapes import with_dimensions
from kiln._typing import DTypeLike, Integers, Operand
from kiln._views import broadcast_arrays, flip, moveaxis, ravel

__all__ = [
    "bartlett", "blackman", "c_", "fromfunction", "fromiter", "geomspace", "hamming", "hanning", "index_exp",
    "indices", "ix_", "logspace", "mgrid", "ndenumerate", "ndindex", "ogrid", "r_", "s_", "tri", "vander",
]  # fmt: skip


def _spread(vectors: list[Array]) -> tuple[Array, ...]:
    """Lay vector i along axis i."""
    count = len(vectors)
    return tuple(x[(*[None] * i, slice(None), *[None] * (count - i - 1))] for i, x in enumerate(vectors))


def _bounds(span: slice) -> tuple[Any, Any, Any]:
    start, stop, step = (x.item() if hasattr(x, "item") else x for x in (span.start, span.stop, span.step))
    return 0 if start is None else start, stop, 1 if step is None else step


def _range(span: slice) -> Array:
    """An imaginary step is the number of points, which include the stop."""
    start, stop, step = _bounds(span)
    return linspace(start, stop, int(abs(step))) if isinstance(step, complex) else arange(start, stop, step)


def _grid_line(span: slice) -> Array:
    start, stop, step = _bounds(span)
    if isinstance(step, complex):
        count = int(abs(step))
        step = (stop - start) / (count - 1) if count != 1 else 1.0
    else:
        count = ceil((stop - start) / step)
    line: Array = astype(arange(count), _dtypes.result_type(start, stop, step)) * step + start
    return line


class _Grid:
    """Coordinates from slices, as in `mgrid[:3, 0:1:5j]`. `ogrid` leaves them to broadcast."""

    def __init__(self, is_open: bool) -> None:
        self._is_open = is_open

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _grid_line(key) if isinstance(key.step, complex) else _range(key)
        lines = list(map(_grid_line, key))
        dtype = _dtypes.result_type(*lines)
        spread = _spread([astype(line, dtype) for line in lines])
        return spread if self._is_open else stack(broadcast_arrays(*spread))


class _Joiner:
    """Joins arrays, numbers and ranges, as in `r_[0, 2:5, x]`. `c_` takes each vector as a column."""

    def __init__(self, axis: int, least: int, place: int) -> None:
        self._directive = axis, least, place

    def __getitem__(self, key: Any) -> Array:
        items = key if isinstance(key, tuple) else (key,)
        axis, least, place = self._directive
        if items and isinstance(items[0], str):
            given = [int(each) for each in items[0].split(",")]
            axis, least, place = (*given, *self._directive[len(given) :])
            items = items[1:]
        device = next((x.device for x in items if isinstance(x, Array)), None)
        items = tuple(asarray(_range(x), device=device) if isinstance(x, slice) else x for x in items)
        arrays = together(*items)
        kinds = (
            item if type(item) in (int, float, complex) else x for item, x in zip(items, arrays, strict=True)
        )
        dtype = _dtypes.result_type(*kinds)
        parts = []
        for x in arrays:
            added = least - x.ndim
            part = with_dimensions(astype(x, dtype, copy=False), least)
            if added > 0 and x.ndim:
                first = place if place >= 0 else place + added + 1
                part = moveaxis(part, range(added, least), range(first, first + x.ndim))
            parts.append(part)
        return concat(parts, axis)


class _Keys:
    """Gives back what it is indexed with, as in `s_[1:, 0]`. `index_exp` always gives a tuple."""

    def __init__(self, makes_tuple: bool) -> None:
        self._makes_tuple = makes_tuple

    def __getitem__(self, key: Any) -> Any:
        return (key,) if self._makes_tuple and not isinstance(key, tuple) else key


mgrid, ogrid = _Grid(False), _Grid(True)
r_, c_ = _Joiner(0, 1, -1), _Joiner(-1, 2, 0)
s_, index_exp = _Keys(False), _Keys(True)


def ix_(*args: Operand) -> tuple[Array, ...]:
    """Make vectors of positions, or masks, into a key that picks all their combinations."""
    vectors = together(*args)
    if any(x.ndim != 1 for x in vectors):
        raise ValueError("ix_: each argument must be a vector")
    vectors = [x if x.size else astype(x, _dtypes.int64) for x in vectors]
    return _spread([nonzero(x)[0] if x.dtype is _dtypes.bool else x for x in vectors])


def indices(dimensions: Integers, dtype: DTypeLike = int, sparse: bool = False) -> Any:
    """Give each element's position along each axis, stacked, or left to broadcast if `sparse`."""
    spread = _spread([astype(arange(extent), dtype) for extent in as_shape(dimensions)])
    return spread if sparse else stack(broadcast_arrays(*spread)) if spread else zeros(0, dtype)


def fromfunction(
    function: Callable[..., Any], shape: Integers, *, dtype: DTypeLike = float, **options: Any
) -> Any:
    """Call the function once, with the positions along each axis."""
    return function(*indices(shape, dtype), **options)


def fromiter(iter: Iterable[Any], dtype: DTypeLike, count: int = -1) -> Array:
    """Make a vector of the items, or of the first `count`."""
    items = list(iter if count < 0 else islice(iter, count))
    if len(items) < count:
        raise ValueError(f"fromiter: there are {len(items)} items, not {count}")
    return asarray(items, dtype)


def ndindex(*shape: Any) -> Iterator[tuple[int, ...]]:
    """Go through the positions of a shape, in row-major order."""
    extents = as_shape(shape[0] if len(shape) == 1 else shape)
    if min(extents, default=0) < 0:
        raise ValueError(f"ndindex: shape {extents} has a negative extent")
    return product(*map(range, extents))


def ndenumerate(arr: Operand) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Go through the positions and their elements, in row-major order."""
    x = asarray(arr)
    return ((position, x[position]) for position in ndindex(x.shape))


def spaced(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: Any = None,
) -> Any:
    """Give `num` evenly spaced values from `start` to `stop`, which may be arrays, and the step if asked."""
    intervals = index(num) - bool(endpoint)
    ends = [x for x in (start, stop) if has_axes(x)]
    if not ends:
        is_complex = [getattr(getattr(x, "dtype", None), "kind", "") == "c" for x in (start, stop)]
        start, stop = (complex(x) if is_it else x for x, is_it in zip((start, stop), is_complex, strict=True))
        device = device or next((x.device for x in (start, stop) if isinstance(x, Array)), None)
        if dtype is not None and _core.DType(dtype).kind in "iu":
            values = astype(_core.floor(linspace(start, stop, num, endpoint, device=device)), dtype)
        else:
            values = linspace(start, stop, num, endpoint, dtype=dtype, device=device)
    else:
        first, last = together(start, stop)
        weak = (given if type(given) in (int, float) else x for given, x in ((start, first), (stop, last)))
        exact = _dtypes.result_type(*weak, 1.0)
        start, stop = broadcast_arrays(
            astype(first, exact, device=device), astype(last, exact, device=device)
        )
        counts = astype(linspace(0, num, num, False, device=start.device), exact)[(..., *[None] * start.ndim)]
        values = counts * ((stop - start) / max(intervals, 1)) + start
        if endpoint and num > 1:
            values[-1] = stop
        is_whole = dtype is not None and _core.DType(dtype).kind in "iu"
        values = astype(moveaxis(_core.floor(values) if is_whole else values, 0, axis), dtype)
    if not retstep:
        return values
    return values, _core.subtract(stop, start) / intervals if intervals > 0 else float("nan")


spaced.__name__ = "linspace"


def logspace(
    start: Operand,
    stop: Operand,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike = None,
    axis: int = 0,
) -> Array:
    """Give the base to the powers of a `linspace`."""
    if has_axes(base):
        return _host.call("logspace", start, stop, num, endpoint, base, dtype, axis)  # type: ignore[no-any-return]
    return astype(_core.pow(base, spaced(start, stop, num, endpoint, axis=axis)), dtype, copy=False)


def geomspace(
    start: Operand,
    stop: Operand,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike = None,
    axis: int = 0,
) -> Array:
    """Give `num` values from `start` to `stop`, each the same multiple of the one before."""
    first, last = (astype(x, _dtypes.result_type(x, _dtypes.float64)) for x in together(start, stop))
    if _reduce.any(first == 0) or _reduce.any(last == 0):
        raise ValueError("geomspace: the sequence cannot include zero")
    sign = _core.sign(first)
    values = sign * logspace(_core.log10(first / sign), _core.log10(last / sign), num, endpoint)
    values[:1] = first
    if endpoint and num > 1:
        values[-1] = last
    return astype(moveaxis(values, 0, axis), dtype)


def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float) -> Array:
    """Make a matrix with ones on and below diagonal k."""
    return _core.tril(ones((N, N if M is None else M), dtype), k)


def vander(x: Operand, N: int | None = None, increasing: bool = False) -> Array:
    """Make a matrix whose columns are the first N powers of a vector, by default the highest first."""
    if (v := asarray(x)).ndim != 1:
        raise ValueError(f"vander: shape {v.shape} is not a vector's")
    powers = ones(
        (v.size, v.size if N is None else N), _dtypes.result_type(v, _dtypes.int64), device=v.device
    )
    powers[:, 1:] = ravel(v)[:, None]
    powers = _reduce.cumulative_prod(powers, 1)
    return powers if increasing else _core.copy(flip(powers, 1))


def _window(count: int, shape: Callable[[Array], Array]) -> Array:
    """Sample a function of -1 to 1."""
    return ones(max(count, 0)) if count < 2 else shape(arange(1 - count, count, 2) / (count - 1))


def bartlett(M: int) -> Array:
    """Give the triangular window of M points."""
    return _window(M, lambda t: 1 - abs(t))


def blackman(M: int) -> Array:
    """Give Blackman's window of M points."""
    return _window(M, lambda t: 0.42 + 0.5 * _core.cos(pi * t) + 0.08 * _core.cos(2 * pi * t))


def hamming(M: int) -> Array:
    """Give Hamming's window of M points."""
    return _window(M, lambda t: 0.54 + 0.46 * _core.cos(pi * t))


def hanning(M: int) -> Array:
    """Give Hann's window of M points."""
    return _window(M, lambda t: 0.5 + 0.5 * _core.cos(pi * t))
