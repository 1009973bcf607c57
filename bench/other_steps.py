"""Programs of other kinds than those of loop_steps.py, which show how far the tuning carries."""

from typing import Any

from loop_steps import Arrays, Row, added_at, assigned, log_sum_exp, softmax


def sigmoid(xp: Any, x: Any) -> Any:
    return 1 / (1 + xp.exp(-x))


def positions(xp: Any, fractions: Any, count: int) -> Any:
    """Indices below `count`, from inputs between 0.5 and 1.5."""
    return xp.astype((fractions - 0.5) * (count - 1), xp.int64)


def heat_3d(xp: Any, u: Any) -> Arrays:
    mid = slice(1, -1)
    around = u[2:, mid, mid] + u[:-2, mid, mid] + u[mid, 2:, mid] + u[mid, :-2, mid]
    around = around + u[mid, mid, 2:] + u[mid, mid, :-2]
    return (assigned(u, (mid, mid, mid), 0.4 * u[mid, mid, mid] + 0.1 * around),)


def shallow_water(xp: Any, state: Any) -> Arrays:
    """Rusanov's scheme in one dimension, with a ghost cell at each end."""
    padded = xp.concat([state[:, :1], state, state[:, -1:]], axis=1)
    depth, flow = padded[0], padded[1]
    fluxes = xp.stack([flow, flow * flow / depth + 4.9 * depth * depth])
    speeds = xp.abs(flow / depth) + xp.sqrt(9.8 * depth)
    fastest = xp.maximum(speeds[1:], speeds[:-1])
    faces = 0.5 * (fluxes[:, 1:] + fluxes[:, :-1] - fastest * (padded[:, 1:] - padded[:, :-1]))
    return (state - 0.05 * (faces[:, 1:] - faces[:, :-1]),)


def gray_scott(xp: Any, u: Any, v: Any) -> Arrays:
    def laplacian(x: Any) -> Any:
        return sum(xp.roll(x, by, axis=axis) for by in (1, -1) for axis in (0, 1)) - 4 * x

    reaction = 0.1 * u * v * v
    return u + 0.16 * laplacian(u) - reaction + 0.035 * (1 - u), v + 0.08 * laplacian(v) + reaction - 0.1 * v


def lstm(xp: Any, hidden: Any, cell: Any, inputs: Any, weights: Any, bias: Any) -> Arrays:
    gates, width = xp.concat([inputs, hidden], axis=1) @ weights + bias, hidden.shape[1]
    admit, keep, show, new = (gates[:, i * width : (i + 1) * width] for i in range(4))
    cell = sigmoid(xp, keep) * cell + sigmoid(xp, admit) * xp.tanh(new)
    return sigmoid(xp, show) * xp.tanh(cell), cell


def mixture_em(xp: Any, means: Any, variances: Any, weights: Any, points: Any) -> Arrays:
    """Gaussians with diagonal covariances."""
    offsets = points[:, None, :] - means
    scores = xp.log(weights) - 0.5 * xp.sum(offsets * offsets / variances + xp.log(variances), axis=2)
    shares = softmax(xp, scores, 1)
    totals = xp.sum(shares, axis=0)
    means = shares.T @ points / totals[:, None]
    variances = shares.T @ (points * points) / totals[:, None] - means * means + 1e-3
    return means, variances, totals / points.shape[0]


def hmm_forward(xp: Any, scores: Any, moves: Any, emissions: Any) -> Arrays:
    return (log_sum_exp(xp, scores[:, :, None] - moves, 1) - emissions,)


def image_warp(xp: Any, image: Any, down: Any, across: Any, rows: Any, columns: Any) -> Arrays:
    """Bilinear sampling along a field of displacements."""
    side = image.shape[0]
    y = xp.clip((xp.cumsum(0 * rows + 1, axis=0) - 4 * down), 0, side - 1.01)
    x = xp.clip((xp.cumsum(0 * columns + 1, axis=1) - 4 * across), 0, side - 1.01)
    top, left = xp.astype(y, xp.int64), xp.astype(x, xp.int64)
    lower, righter = y - xp.floor(y), x - xp.floor(x)
    upper_row = image[top, left] * (1 - righter) + image[top, left + 1] * righter
    lower_row = image[top + 1, left] * (1 - righter) + image[top + 1, left + 1] * righter
    return (upper_row * (1 - lower) + lower_row * lower,)


def group_by(xp: Any, values: Any, labels: Any, groups: Any) -> Arrays:
    """Each value as a standard score within its group."""
    keys = positions(xp, labels, groups.shape[0])
    counts = added_at(xp, 0 * groups + 1e-9, keys, 0 * values + 1)
    offsets = values - (added_at(xp, 0 * groups, keys, values) / counts)[keys]
    spreads = xp.sqrt(added_at(xp, 0 * groups, keys, offsets * offsets) / counts + 1e-6)
    return (offsets / spreads[keys],)


def page_rank(xp: Any, ranks: Any, sources: Any, targets: Any) -> Arrays:
    count = ranks.shape[0]
    sent = ranks[positions(xp, sources, count)] * (count / sources.shape[0])
    return (0.15 + 0.85 * added_at(xp, 0 * ranks, positions(xp, targets, count), sent),)


def molecular_dynamics(xp: Any, places: Any, speeds: Any) -> Arrays:
    """A softened Lennard-Jones force between all pairs, in a periodic box."""
    gaps = places[:, None, :] - places[None, :, :]
    gaps = gaps - xp.round(gaps)
    inverse = 0.01 / (xp.sum(gaps * gaps, axis=2) + 0.01)
    sixth = inverse * inverse * inverse
    speeds = speeds + 1e-3 * xp.sum(((2 * sixth - 1) * sixth * inverse)[:, :, None] * gaps, axis=1)
    return places + 1e-3 * speeds, speeds


def rows(on_gpu: bool) -> list[Row]:
    side, count, batch = (4096, 2**24, 2048) if on_gpu else (1024, 2**20, 64)
    cube, plane = (384 if on_gpu else 128,) * 3, (side, side)
    cell = [(batch, 256), (batch, 256), (batch, 128), (384, 1024), (1024,)]
    return [
        Row(heat_3d, [cube], 20),
        Row(shallow_water, [(2, count // 4)], 40),
        Row(gray_scott, [(side // 2, side // 2)] * 2, 50),
        Row(lstm, cell, 50, bounds=(-0.1, 0.1)),
        Row(mixture_em, [(8, 4), (8, 4), (8,), (count // 16, 4)], 10, tolerance=1e-3),
        Row(hmm_forward, [(4 * side, 8), (8, 8), (4 * side, 8)], 50),
        Row(image_warp, [plane, plane, plane, (side, 1), (1, side)], tolerance=1e-3),
        Row(group_by, [(count,), (count,), (1000,)], tolerance=1e-2),
        # In float32, some edges round to other pages than in float64: the more pages, the more edges.
        Row(page_rank, [(count // 16,), (count,), (count,)], 10, tolerance=6e-2 if on_gpu else 3e-2),
        Row(molecular_dynamics, [(side, 3)] * 2, 5),
    ]
