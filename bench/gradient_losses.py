"""The gradient rows: a scalar function each, for an Array API namespace that also has `loop` and `attend`."""

from dataclasses import dataclass
from typing import Any

import dense
import loop_steps
import numpy as np
from loop_steps import log_sum_exp


@dataclass(frozen=True)
class Row(loop_steps.Row):
    """Its `step` is the whole function, and `steps` counts the turns of any loop in that."""

    varied: int = 1  # the gradient is in so many leading arguments

    @property
    def name(self) -> str:
        return f"grad_{super().name}"


SINKHORN_STEPS, WAVE_STEPS = 20, 200


def layer_norm(xp: Any, x: Any, gain: Any, bias: Any, weights: Any) -> Any:
    return xp.sum((loop_steps.normalised(xp, x) * gain + bias) * weights)


def nbody(xp: Any, places: Any) -> Any:
    """The potential energy, whose gradient is the forces."""
    apart = places[None, :, :] - places[:, None, :]
    return -0.5 * xp.sum(1 / xp.sqrt(xp.sum(apart * apart, axis=2) + 0.01))


def black_scholes(xp: Any, spot: Any, strike: Any, years: Any) -> Any:
    call, _ = dense.expressions(xp)["black_scholes"](spot, strike, years)
    return xp.sum(call)


def cross_entropy(xp: Any, logits: Any) -> Any:
    return xp.mean(log_sum_exp(xp, logits, 1) - logits[:, 7])


def mlp(xp: Any, tokens: Any, widen: Any, bias: Any, narrow: Any) -> Any:
    (output,) = loop_steps.mlp(xp, tokens, widen, bias, narrow)
    return xp.sum(output * output)


def sinkhorn(xp: Any, cost: Any, by_row: Any, by_column: Any) -> Any:
    by_row, by_column = xp.loop(loop_steps.sinkhorn, SINKHORN_STEPS, by_row, by_column, cost)
    return xp.mean(by_row) + xp.mean(by_column)


def wave(xp: Any, now: Any, past: Any, observed: Any) -> Any:
    last, _ = xp.loop(loop_steps.wave, WAVE_STEPS, 1 * now, 1 * past)  # the steps write to these
    return xp.sum((last - observed) ** 2)


def edges(nodes: int) -> tuple[Any, Any]:
    """The rows and columns, in order, of a random graph with about 16 edges for each node."""
    places = np.unique(np.random.default_rng(1).integers(0, nodes * nodes, 16 * nodes))
    return (places // nodes).astype(np.int32), (places % nodes).astype(np.int32)


def sparse_attention(xp: Any, queries: Any, keys: Any, values: Any, targets: Any) -> Any:
    return xp.sum((xp.attend(queries, keys, values) - targets) ** 2)


def rows(on_gpu: bool) -> list[Row]:
    """At the sizes of the rows that they differentiate, but for a wave of half the side."""
    plain = {row.name: row for row in (*dense.rows(on_gpu), *loop_steps.rows(on_gpu))}
    norm, (square, _), perceptron = plain["layer_norm"].shapes, plain["wave"].shapes, plain["mlp"]
    side = square[0]
    return [
        Row(layer_norm, [*norm, norm[0]], varied=3),
        Row(nbody, plain["nbody"].shapes),
        Row(black_scholes, plain["black_scholes"].shapes, varied=3),
        Row(cross_entropy, plain["cross_entropy"].shapes),
        Row(**vars(perceptron) | {"step": mlp}, varied=4),
        Row(sinkhorn, [square, (side,), (side,)], SINKHORN_STEPS),
        Row(wave, [(side // 2, side // 2)] * 3, WAVE_STEPS, varied=2),
        Row(sparse_attention, [(2**18 if on_gpu else 2**14, 64)] * 4, bounds=(-1, 1), varied=3),
    ]
