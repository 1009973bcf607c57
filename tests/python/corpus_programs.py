"""The programs whose kernels tests/corpus pins: the benchmark's, at the CPU's sizes, and common idioms."""

import importlib
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import kiln

sys.path.append(str(Path(__file__).parents[2] / "bench"))
dense, loop_steps = importlib.import_module("dense"), importlib.import_module("loop_steps")

SQUARE, LINE = (1024, 1024), (2**20,)
# These would start to run as they were built: the first whole, and the second from their second step.
DEEP_ROWS = {"conjugate_gradients", "heat_equation", "mandelbrot"}
DEEP_STEPS = {"decoder_layer", "lorenz_rk4"}
WITH_PRODUCTS = {
    *("attention", "decoder_layer", "diagonal_of_product", "k_means_step", "logistic_step", "mlp"),
    *("nearest_neighbour", "product_diagonal", "product_row", "product_with_bias"),
}


@dataclass(frozen=True)
class Program:
    function: Callable  # gives an array, or a tuple of them
    shapes: Sequence[tuple[int, ...]]  # of its float32 inputs


def stencil_with_boundary_writes(u):
    v = kiln.zeros_like(u)
    v[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    v[0], v[-1] = 1, 0
    v[:, 0], v[:, -1] = u[:, 1], u[:, -2]
    return v


def pad_then_stencil(u):
    wide = kiln.pad(u, 1)
    return wide[:-2, 1:-1] + wide[2:, 1:-1] + wide[1:-1, :-2] + wide[1:-1, 2:] - 4 * u


def neighbours_summed(x):
    axes = tuple(range(x.ndim))
    return kiln.tanh(sum(kiln.roll(x, shifts, axes) for shifts in product((-1, 0, 1), repeat=x.ndim)))


def weights_in_float64(x):
    weights = kiln.exp(x.astype(kiln.float64))
    return weights / kiln.sum(weights)


def shift_in_place(x):
    x[1:] = 2 * x[:-1]
    return x


def shared_costly_value(x):
    costly = kiln.exp(kiln.sin(x))
    return kiln.sum(costly, axis=0), kiln.sum(costly, axis=1)


def positions_in(x):
    return kiln.clip(kiln.astype(x, kiln.int64), 0, 1023)


IDIOMS = {
    "stencil_with_boundary_writes": Program(stencil_with_boundary_writes, [SQUARE]),
    "pad_then_stencil": Program(pad_then_stencil, [SQUARE]),
    "pad": Program(lambda x: kiln.pad(2 * x, 3), [SQUARE]),
    "roll": Program(lambda x: x - kiln.roll(x, (1, -2), axis=(0, 1)), [SQUARE]),
    "rolls_of_rolls": Program(lambda x: neighbours_summed(neighbours_summed(x)), [SQUARE]),
    "rolls_along_three_axes": Program(neighbours_summed, [(96, 96, 96)]),
    "stack_with_both_sides": Program(
        lambda x, y: kiln.exp(kiln.stack([x + y, x * y, -x], axis=1)), [LINE] * 2
    ),
    "sum_of_concat": Program(lambda x, y: kiln.sum(kiln.concat([x * x, y + 1])), [LINE] * 2),
    "shift_in_place": Program(shift_in_place, [SQUARE]),
    "moving_mean": Program(lambda x: kiln.lib.stride_tricks.sliding_window_view(x, 100).mean(axis=1), [LINE]),
    "convolution_with_edges": Program(lambda x, w: kiln.convolve(x, w, "same"), [LINE, (33,)]),
    "product_diagonal": Program(lambda a, b: kiln.linalg.diagonal(a @ b), [SQUARE] * 2),
    "product_row": Program(lambda a, b: (a @ b)[5], [SQUARE] * 2),
    "points_turned": Program(lambda points, turn: (2 * points) @ turn.T + 1, [(2**18, 3), (3, 3)]),
    "product_with_bias": Program(lambda a, b, bias: kiln.maximum(a @ b + bias, 0), [SQUARE, SQUARE, (1024,)]),
    "slice_of_expression": Program(lambda x: kiln.exp(x + x.T)[::64, 3], [SQUARE]),
    "shared_costly_value": Program(shared_costly_value, [SQUARE]),
    "mean_and_variance": Program(lambda x: (kiln.mean(x), kiln.var(x)), [LINE]),
    "standardised_columns": Program(lambda x: (x - kiln.mean(x, axis=0)) / kiln.std(x, axis=0), [SQUARE]),
    "logsumexp_of_long_rows": Program(partial(kiln.logsumexp, axis=1), [(8, 100003)]),
    "softmax_of_long_rows": Program(partial(kiln.softmax, axis=1), [(32, 50257)]),
    "logsumexp_of_short_rows": Program(partial(kiln.logsumexp, axis=1), [SQUARE]),
    "weights_in_float64": Program(weights_in_float64, [LINE]),
    "gather_then_sum": Program(lambda x, at: kiln.sum(x[positions_in(at)], axis=1), [SQUARE, (4096,)]),
    "scan_with_both_sides": Program(lambda x: kiln.sqrt(kiln.cumulative_sum(x * x, axis=1)), [SQUARE]),
    "sort_with_both_sides": Program(lambda x: 2 * kiln.sort(kiln.abs(x))[::-1], [LINE]),
}


def all_programs() -> dict[str, Program]:
    """Of a loop, two steps show what passes between them."""
    expressions = dense.expressions(kiln)
    rows = dense.rows(False) + dense.program_rows(False)
    programs = {
        row.name: Program(expressions[row.name], row.shapes) for row in rows if row.name not in DEEP_ROWS
    }
    for row in loop_steps.rows(False):
        count = 1 if row.name in DEEP_STEPS else min(row.steps, 2)
        steps = partial(loop_steps.repeat, partial(row.step, kiln), count)
        programs[row.name] = Program(steps, row.shapes)
    return programs | IDIOMS
