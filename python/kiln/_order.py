"""Sorting and searching. Sorts are stable, and put NaN after every number."""

from typing import Literal, NamedTuple

from kiln import _core
from kiln._convert import comparable
from kiln._core import Array
from kiln._options import check_option
from kiln._typing import Operand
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


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Array:
    """Tell whether each element of x1 equals some element of x2, or with `invert`, none."""
    found = _core.isin(comparable(x1, x2), comparable(x2, x1))
    return ~found if invert else found
