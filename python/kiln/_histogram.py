"""Counting elements by value, with NumPy's arguments."""

import operator
from collections.abc import Sequence
from typing import Any

from kiln import _core
from kiln._core import Array
from kiln._typing import Operand


def bincount(x: Operand, /, weights: Operand | None = None, minlength: int = 0) -> Array:
    """Count how often each of 0, 1, 2, ... occurs in x, or add their weights up."""
    return _core.bincount(x, weights, minlength)


def histogram(
    a: Operand,
    bins: Any = 10,
    range: Sequence[float] | None = None,
    density: bool | None = None,
    weights: Operand | None = None,
) -> tuple[Array, Array]:
    """Give each bin's count, and the edges. `bins` is their number or their edges."""
    if isinstance(bins, str):
        raise ValueError(f"histogram: bins is a number or the edges; there is no estimator such as {bins!r}")
    if getattr(bins, "ndim", hasattr(bins, "__len__")):
        counts, edges = _core.histogram(a, 0, bins, None, weights, bool(density))
        return counts, _core.copy(edges)
    if operator.index(bins) < 1:
        raise ValueError(f"histogram: there cannot be {bins} bins")
    return _core.histogram(a, bins, None, None if range is None else tuple(range), weights, bool(density))
