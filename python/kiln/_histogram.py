"""Counting elements by value, with NumPy's arguments."""

import operator
from collections.abc import Sequence
from typing import Any

from kiln import _core, _dtypes, _host
from kiln._convert import asarray, astype, together
from kiln._core import Array
from kiln._options import has_axes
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
    """Give each bin's count, and the edges. `bins` is their number, their edges, or an estimator's name."""
    if isinstance(bins, str):
        bins, range = _host.call("histogram_bin_edges", a, bins, range, weights), None
    if has_axes(bins):
        counts, edges = _core.histogram(a, 0, bins, None, weights, bool(density))
        return counts, _core.copy(edges)
    if operator.index(bins) < 1:
        raise ValueError(f"histogram: there cannot be {bins} bins")
    return _core.histogram(a, bins, None, None if range is None else tuple(range), weights, bool(density))


def histogramdd(
    sample: Any,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Operand | None = None,
) -> tuple[Array, list[Array]]:
    """Count points in a grid of bins, as float64, and give the edges along each axis.

    The sample is a matrix with a point in each row, or a sequence of an array for each coordinate.
    """
    if getattr(sample, "ndim", None) == 2:
        coordinates = list(asarray(sample).T)
    else:
        coordinates = together(*sample) if len(sample) and has_axes(sample[0]) else [asarray(sample)]
    count = len(coordinates)
    bins = list(bins) if has_axes(bins) else [bins] * count
    limits = [None] * count if range is None else list(range)
    if not count or len(bins) != count or len(limits) != count:
        raise ValueError(f"histogramdd: {count} coordinates have {len(bins)} bins and {len(limits)} ranges")
    if any(not has_axes(each) and operator.index(each) < 1 for each in bins):
        raise ValueError("histogramdd: each axis needs at least one bin")
    dtype = _dtypes.result_type(*coordinates)
    edges = [each if has_axes(each) else None for each in bins]
    binnings = tuple(
        (0, None) if has_axes(each) else (each, None if ends is None else tuple(ends))
        for each, ends in zip(bins, limits, strict=True)
    )
    operands = *(astype(x, dtype, copy=False) for x in coordinates), *edges, weights
    counts, *used = _core.histogramdd(operands, binnings, bool(density))
    return counts, [_core.copy(each) for each in used]


def histogram2d(
    x: Operand,
    y: Operand,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Operand | None = None,
) -> tuple[Array, Array, Array]:
    """Do as `histogramdd` does for two coordinates. More than two `bins` are the edges along both."""
    if has_axes(bins) and len(bins) > 2:
        bins = [bins, bins]
    counts, (x_edges, y_edges) = histogramdd(together(x, y), bins, range, density, weights)
    return counts, x_edges, y_edges
