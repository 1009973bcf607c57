"""Sorting and searching. Sorts are stable, and put NaN after every number."""

from typing import Any, Literal, NamedTuple

from kiln import _core
from kiln._convert import asarray, comparable
from kiln._core import Array
from kiln._options import as_shape, check_option
from kiln._typing import Integers, Operand
from kiln._views import ravel


class TopK(NamedTuple):
    """The result of `top_k`."""

    values: Array
    indices: Array


class UniqueAll(NamedTuple):
    """The result of `unique_all`."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    """The result of `unique_counts`."""

    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    """The result of `unique_inverse`."""

    values: Array
    inverse_indices: Array


def sort(x: Array, /, axis: int | None = -1, *, descending: bool = False, stable: bool = True) -> Array:
    """Sort along an axis; with None, flatten first. The sort is stable whatever `stable` says."""
    return _core.sort(ravel(x), 0, descending) if axis is None else _core.sort(x, axis, descending)


def argsort(x: Array, /, axis: int | None = -1, *, descending: bool = False, stable: bool = True) -> Array:
    """Give the positions in x of the elements that `sort` gives."""
    return _core.argsort(ravel(x), 0, descending) if axis is None else _core.argsort(x, axis, descending)


def lexsort(keys: Any, axis: int = -1) -> Array:
    """Give the positions that sort by the last key, then where that ties by the one before, and so on."""
    keys = keys if isinstance(keys, tuple | list) else asarray(keys)
    if len(keys) and not asarray(keys[0]).ndim:
        return _core.lexsort(tuple(ravel(key) for key in keys), axis)[0]
    return _core.lexsort(tuple(keys), axis)


def _partitioned(x: Array, kth: Integers, axis: int | None, kind: str, wants_positions: bool) -> Array:
    if kind != "introselect":
        raise ValueError(f"partition: kind is 'introselect', not {kind!r}")
    places = as_shape(kth)
    ends = (min(places), max(places)) if places else ()
    return _core.partition(ravel(x) if axis is None else x, ends, axis or 0, wants_positions)


def partition(a: Array, kth: Integers, axis: int | None = -1, kind: str = "introselect") -> Array:
    """Put the elements at these places where a sort does, with the lesser before them. It is a whole sort."""
    return _partitioned(a, kth, axis, kind, False)


def argpartition(a: Array, kth: Integers, axis: int | None = -1, kind: str = "introselect") -> Array:
    """Give the positions in `a` of the elements that `partition` gives."""
    return _partitioned(a, kth, axis, kind, True)


def top_k(x: Array, k: int, /, axis: int = -1, *, mode: Literal["largest", "smallest"] = "largest") -> TopK:
    """Give the first k elements of a descending sort, or of an ascending one, and their positions."""
    check_option("top_k", "mode", mode, ("largest", "smallest"))
    return TopK(*_core.top_k(x, k, axis, mode == "smallest"))


def unique_values(x: Array, /) -> Array:
    """Give the distinct values, in ascending order. Every NaN is distinct."""
    return _core.unique(x, False, False, False)[0]


def unique_counts(x: Array, /) -> UniqueCounts:
    """Give the distinct values, and how often each occurs."""
    values, _, _, counts = _core.unique(x, False, False, True)
    return UniqueCounts(values, counts)


def unique_inverse(x: Array, /) -> UniqueInverse:
    """Give the distinct values and, for each element of x, its position among them."""
    values, _, inverse_indices, _ = _core.unique(x, False, True, False)
    return UniqueInverse(values, inverse_indices)


def unique_all(x: Array, /) -> UniqueAll:
    """Give the distinct values, where each first stands, each element's position among them, and counts."""
    return UniqueAll(*_core.unique(x, True, True, True))


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """Give the positions of the nonzero elements, one vector for each axis. It waits for their number."""
    positions = _core.nonzero(x)
    return tuple(_core.copy(positions[axis]) for axis in range(len(positions)))


def searchsorted(
    x1: Array, x2: Operand, /, side: Literal["left", "right"] = "left", sorter: Array | None = None
) -> Array:
    """Give the positions at which the values x2 would go in the ascending vector x1."""
    check_option("searchsorted", "side", side, ("left", "right"))
    return _core.searchsorted(x1, comparable(x2, x1), side == "right", sorter)


def digitize(x: Operand, bins: Operand, right: bool = False) -> Array:
    """Give each element's bin among edges that ascend or descend. `right` puts an edge in the lower."""
    return _core.digitize(comparable(x, bins), bins, right)


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Array:
    """Tell whether each element of x1 equals some element of x2, or with `invert`, none."""
    found = _core.isin(comparable(x1, x2), comparable(x2, x1))
    return ~found if invert else found
