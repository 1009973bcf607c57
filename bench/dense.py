"""The dense rows: one expression each, for any namespace that follows the Array API."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import programs

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Row:
    """An expression's name, its float32 inputs, and the fewest bytes that it must move."""

    name: str
    shapes: tuple[Shape, ...]
    least_bytes: int | None
    tolerance: float = 1e-5


def rows(on_gpu: bool) -> list[Row]:
    n, lines, side, points, bodies = (
        (2**27, 16384, 8192, 2**20, 16384) if on_gpu else (2**24, 4096, 4096, 2**16, 2048)
    )
    width, ordered = 4096, 2**26 if on_gpu else 2**24
    matrix, square, batch = (lines, width), (side, side), 128 if on_gpu else 16
    return [
        Row("axpby", ((n,),) * 2, 12 * n),
        Row("black_scholes", ((n // 2,),) * 3, 10 * n),
        Row("softmax", (matrix,), 8 * lines * width),
        Row("layer_norm", (matrix, (width,), (width,)), 8 * lines * width),
        Row("dot", ((n,),) * 2, 8 * n),
        Row("column_sums", (matrix,), 4 * lines * width),
        Row("short_row_argmax", ((n // 16, 10),), 3 * n),
        Row("transpose_add", (square,) * 2, 12 * side * side),
        Row("stencil", (square,), 8 * side * side),
        Row("nearest_centre", ((points, 16), (64, 16)), 72 * points),
        Row("nbody", ((bodies, 3),), 24 * bodies),
        Row("diagonal_of_product", ((batch, 512, 512),) * 2, 8 * batch * 512 * 512),
        Row("cumulative_sum", ((ordered,),), 8 * ordered),
        Row("sort", ((ordered,),), 8 * ordered),
        Row("add_16", ((16,),) * 2, 192),
    ]


def program_rows(on_gpu: bool) -> list[Row]:
    """Rounding moves a few points across an edge, or a centre's boundary."""
    return [Row(name, shapes, None, 2e-3) for name, shapes in programs.shapes(on_gpu).items()]


def rows_and_programs(on_gpu: bool) -> dict[str, Row]:
    return {row.name: row for row in rows(on_gpu) + program_rows(on_gpu)}


def expressions(xp: Any) -> dict[str, Callable[..., Any]]:
    """The rows as functions of arrays alone, which is how the compilers want them."""

    def axpby(x: Any, y: Any) -> Any:
        return 2.0 * x + 3.0 * y + 1.0

    def black_scholes(spot: Any, strike: Any, years: Any) -> Any:
        def normal_cdf(d: Any) -> Any:
            k = 1.0 / (1.0 + 0.2316419 * xp.abs(d))
            inner = 1.781477937 + k * (-1.821255978 + k * 1.330274429)
            series = k * (0.31938153 + k * (-0.356563782 + k * inner))
            tail = 0.3989422804 * xp.exp(-0.5 * d * d) * series
            return xp.where(d > 0, 1.0 - tail, tail)

        spread = 0.3 * xp.sqrt(years)
        d1 = (xp.log(spot / strike) + 0.065 * years) / spread
        present = strike * xp.exp(-0.02 * years)
        call = spot * normal_cdf(d1) - present * normal_cdf(d1 - spread)
        return call, call - spot + present

    def softmax(x: Any) -> Any:
        weights = xp.exp(x - xp.max(x, axis=1, keepdims=True))
        return weights / xp.sum(weights, axis=1, keepdims=True)

    def layer_norm(x: Any, gain: Any, bias: Any) -> Any:
        offsets = x - xp.mean(x, axis=1, keepdims=True)
        variance = xp.mean(offsets * offsets, axis=1, keepdims=True)
        return offsets / xp.sqrt(variance + 1e-5) * gain + bias

    def stencil(u: Any) -> Any:
        return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])

    def nearest_centre(points: Any, centres: Any) -> Any:
        apart = points[:, None, :] - centres[None, :, :]
        return xp.argmin(xp.sum(apart * apart, axis=2), axis=1)

    def nbody(places: Any) -> Any:
        apart = places[None, :, :] - places[:, None, :]
        squared = xp.sum(apart * apart, axis=2, keepdims=True) + 0.01
        return xp.sum(apart / (squared * xp.sqrt(squared)), axis=1)

    def diagonal_of_product(a: Any, b: Any) -> Any:
        return xp.linalg.diagonal(a @ b)

    return {
        "axpby": axpby,
        "black_scholes": black_scholes,
        "softmax": softmax,
        "layer_norm": layer_norm,
        "dot": lambda x, y: xp.sum(x * y),
        "column_sums": lambda x: xp.sum(x, axis=0),
        "short_row_argmax": lambda x: xp.argmax(x, axis=1),
        "transpose_add": lambda a, b: a + b.T,
        "stencil": stencil,
        "nearest_centre": nearest_centre,
        "nbody": nbody,
        "diagonal_of_product": diagonal_of_product,
        "cumulative_sum": lambda x: xp.cumulative_sum(x),
        "sort": lambda x: xp.sort(x),
        "add_16": lambda x, y: x + y,
        **programs.expressions(xp),
    }
