"""The loop rows: one step of each program, for any namespace that follows the Array API."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Arrays = tuple[Any, ...]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Row:
    """A step takes a namespace and arrays. Its results replace the leading arrays of the next step."""

    step: Callable[..., Arrays]
    shapes: Sequence[Shape]
    steps: int = 1
    dtype: str = "float32"
    bounds: tuple[float, float] = (0.5, 1.5)  # of the inputs, which are uniform
    tolerance: float = 1e-4

    @property
    def name(self) -> str:
        return self.step.__name__


def repeat(step: Callable[..., Arrays], steps: int, *arrays: Any) -> Arrays:
    """The plain loop, with no evaluation placed in it."""
    results: Arrays = ()
    for _ in range(steps):
        results = step(*results, *arrays[len(results) :])
    return results


def assigned(target: Any, key: Any, value: Any) -> Any:
    if hasattr(target, "at"):  # JAX has no slice assignment
        return target.at[key].set(value)
    target[key] = value
    return target


def added_at(xp: Any, target: Any, positions: Any, values: Any) -> Any:
    if hasattr(target, "at"):
        return target.at[positions].add(values)
    if hasattr(xp, "scatter"):
        xp.scatter(target, positions, values, op="add")
    else:
        xp.add.at(target, positions, values)
    return target


def softmax(xp: Any, x: Any, axis: int) -> Any:
    weights = xp.exp(x - xp.max(x, axis=axis, keepdims=True))
    return weights / xp.sum(weights, axis=axis, keepdims=True)


def log_sum_exp(xp: Any, x: Any, axis: int) -> Any:
    peak = xp.max(x, axis=axis, keepdims=True)
    return xp.log(xp.sum(xp.exp(x - peak), axis=axis)) + xp.squeeze(peak, axis=axis)


def gelu(xp: Any, x: Any) -> Any:
    return 0.5 * x * (1 + xp.tanh(0.7978846 * (x + 0.044715 * x * x * x)))


def normalised(xp: Any, x: Any) -> Any:
    offsets = x - xp.mean(x, axis=-1, keepdims=True)
    return offsets / xp.sqrt(xp.mean(offsets * offsets, axis=-1, keepdims=True) + 1e-5)


def wave(xp: Any, now: Any, past: Any) -> Arrays:
    """Leapfrog on a grid: the next field is written over the past one, inside its border."""
    inside = slice(1, -1), slice(1, -1)
    laplacian = now[2:, 1:-1] + now[:-2, 1:-1] + now[1:-1, 2:] + now[1:-1, :-2] - 4 * now[inside]
    return assigned(past, inside, 2 * now[inside] - past[inside] + 0.2 * laplacian), now


DOWN = (0, 0, 1, 0, -1, 1, 1, -1, -1)
ACROSS = (0, 1, 0, -1, 0, 1, -1, -1, 1)
SHARES = (4 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 36, 1 / 36, 1 / 36, 1 / 36)


def lattice_boltzmann(xp: Any, flows: Any) -> Arrays:
    """D2Q9: each of nine populations relaxes towards equilibrium, then moves one cell."""
    density = xp.sum(flows, axis=0)
    v = sum([DOWN[i] * flows[i] for i in range(9) if DOWN[i]]) / density
    u = sum([ACROSS[i] * flows[i] for i in range(9) if ACROSS[i]]) / density
    streamed = []
    for i in range(9):
        along = 3 * (DOWN[i] * v + ACROSS[i] * u)
        equilibrium = SHARES[i] * density * (1 + along + 0.5 * along * along - 1.5 * (u * u + v * v))
        relaxed = flows[i] + 0.8 * (equilibrium - flows[i])
        streamed.append(xp.roll(relaxed, (DOWN[i], ACROSS[i]), axis=(0, 1)))
    return (xp.stack(streamed),)


def lorenz_slope(xp: Any, points: Any) -> Any:
    x, y, z = points[:, 0], points[:, 1], points[:, 2]
    return xp.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z], axis=1)


def lorenz_rk4(xp: Any, points: Any) -> Arrays:
    k1 = lorenz_slope(xp, points)
    k2 = lorenz_slope(xp, points + 0.005 * k1)
    k3 = lorenz_slope(xp, points + 0.005 * k2)
    k4 = lorenz_slope(xp, points + 0.01 * k3)
    return (points + 0.01 / 6 * (k1 + 2 * k2 + 2 * k3 + k4),)


def spring_chain(xp: Any, places: Any, momenta: Any) -> Arrays:
    gaps = places[1:] - places[:-1]
    tension = gaps + 0.1 * gaps * gaps * gaps
    momenta = assigned(momenta, slice(1, -1), momenta[1:-1] + 0.01 * (tension[1:] - tension[:-1]))
    return places + 0.01 * momenta, momenta


def conjugate_gradients_grid(xp: Any, x: Any, residual: Any, direction: Any) -> Arrays:
    """The matrix is a five-point stencil on a torus."""
    image = 4.01 * direction
    for axis in (0, 1):
        image = image - xp.roll(direction, 1, axis=axis) - xp.roll(direction, -1, axis=axis)
    before = xp.sum(residual * residual)
    rate = xp.sum(residual * direction) / xp.sum(direction * image)
    x, residual = x + rate * direction, residual - rate * image
    return x, residual, residual + xp.sum(residual * residual) / before * direction


def sinkhorn(xp: Any, by_row: Any, by_column: Any, cost: Any) -> Arrays:
    by_row = -0.1 * log_sum_exp(xp, (by_column[None, :] - cost) / 0.1, 1)
    return by_row, -0.1 * log_sum_exp(xp, (by_row[:, None] - cost) / 0.1, 0)


def deposit(xp: Any, places: Any, charges: Any, grid: Any) -> Arrays:
    """Each particle shares its charge between the two nearest cells."""
    scaled = (places - 0.5) * (grid.shape[0] - 2)
    left, fraction = xp.astype(scaled, xp.int64), scaled - xp.floor(scaled)
    grid = added_at(xp, 0 * grid, left, charges * (1 - fraction))
    return (added_at(xp, grid, left + 1, charges * fraction),)


def cross_entropy(xp: Any, logits: Any) -> Arrays:
    return xp.mean(log_sum_exp(xp, logits, 1) - logits[:, 7]), softmax(xp, logits, 1)


def nearest_neighbour(xp: Any, queries: Any, points: Any) -> Arrays:
    lengths = xp.sum(points * points, axis=1)
    return (xp.min(lengths - 2 * (queries @ points.T), axis=1),)


def rotary(xp: Any, heads: Any, cosines: Any, sines: Any) -> Arrays:
    heads = heads / xp.sqrt(xp.mean(heads * heads, axis=-1, keepdims=True) + 1e-5)
    low, high = heads[..., :64], heads[..., 64:]
    return (xp.concat([low * cosines - high * sines, high * cosines + low * sines], axis=-1),)


def mlp(xp: Any, tokens: Any, widen: Any, bias: Any, narrow: Any) -> Arrays:
    return (tokens + gelu(xp, tokens @ widen + bias) @ narrow,)


def attention(xp: Any, queries: Any, keys: Any, values: Any) -> Arrays:
    return (softmax(xp, queries @ keys.mT / 8, -1) @ values,)


def decoder_layer(
    xp: Any, token: Any, project: Any, merge: Any, widen: Any, narrow: Any, keys: Any, values: Any
) -> Arrays:
    """One token passes through twelve heads, whose keys and values are cached, and a perceptron."""
    queries = xp.reshape((normalised(xp, token) @ project)[:, :768], (12, 1, 64))
    (attended,) = attention(xp, queries, keys, values)
    token = token + xp.reshape(attended, (1, 768)) @ merge
    return (token + gelu(xp, normalised(xp, token) @ widen) @ narrow,)


def split_step(xp: Any, real: Any, imaginary: Any, energies: Any) -> Arrays:
    """The nonlinear Schrödinger equation: dispersion by FFT, then the field's own phase."""
    field = xp.fft.ifftn(xp.fft.fftn(real + 1j * imaginary) * xp.exp(-0.01j * energies))
    field = field * xp.exp(0.01j * (xp.real(field) ** 2 + xp.imag(field) ** 2))
    return xp.real(field), xp.imag(field)


def rows(on_gpu: bool) -> list[Row]:
    side, points, tokens, heads = (4096, 2**20, 8192, 32) if on_gpu else (1024, 2**16, 256, 8)
    short, rounding = ("bfloat16", 3e-2) if on_gpu else ("float32", 1e-4)
    weights, cache, half = (-0.05, 0.05), (12, 512, 64), (side // 2, side // 2)
    perceptron = [(tokens, 1024), (1024, 4096), (4096,), (4096, 1024)]
    layer = [(1, 768), (768, 2304), (768, 768), (768, 3072), (3072, 768), cache, cache]
    return [
        Row(wave, [(side, side)] * 2, 20),
        Row(lattice_boltzmann, [(9, *half)], 10),
        Row(lorenz_rk4, [(points, 3)], 25),
        Row(spring_chain, [(1000,)] * 2, 500),
        Row(conjugate_gradients_grid, [(side // 4, side // 4)] * 3, 50, tolerance=1e-3),
        Row(sinkhorn, [(side,), (side,), (side, side)], 20),
        Row(deposit, [(16 * points,), (16 * points,), (points // 4,)], tolerance=1e-2),
        Row(cross_entropy, [(tokens // 2, 50257)]),
        Row(nearest_neighbour, [(side, 32), (16 * side, 32)]),
        Row(rotary, [(32, tokens, 128), (tokens, 64), (tokens, 64)]),
        Row(mlp, perceptron, 1, short, weights, rounding),
        Row(attention, [(heads, side, 64)] * 3, 1, short, (-2, 2), rounding),
        Row(decoder_layer, layer, 48, short, weights, 5 * rounding),
        Row(split_step, [half] * 3, 10),
    ]
