"""The small rows: Python loops over elements and short rows, which time the host's cost for an operation."""

from typing import Any

from loop_steps import Arrays, Row


def element_stencil(_: Any, a: Any, b: Any) -> Arrays:
    for i in range(1, a.shape[0]):
        for j in range(a.shape[1]):
            a[i, j] = a[i - 1, j] + b[i, j] * 0.25
    return (a,)


def element_dot(_: Any, x: Any, y: Any) -> Arrays:
    total = 0.0
    for i in range(x.shape[0]):
        total += x[i] * y[i]
    return (total,)


def merge(_: Any, merged: Any, x: Any, y: Any) -> Arrays:
    i = j = 0
    while i < len(x) and j < len(y):
        if x[i] > y[j]:
            merged[i + j], j = y[j], j + 1
        else:
            merged[i + j], i = x[i], i + 1
    return (merged,)


def to_floats(_: Any, x: Any) -> Arrays:
    return (x[0] * sum(float(x[i]) for i in range(len(x))),)


def warping_distance(_: Any, table: Any, x: Any, y: Any) -> Arrays:
    for i in range(1, len(x)):
        for j in range(1, len(y)):
            table[i, j] = abs(x[i] - y[j]) + min(table[i - 1, j], table[i, j - 1], table[i - 1, j - 1])
    return (table,)


def tridiagonal_sweep(_: Any, x: Any, beside: Any, right: Any) -> Arrays:
    for i in range(1, len(x)):
        x[i] = (right[i] - beside[i] * x[i - 1]) / (4 + beside[i] ** 2)
    return (x,)


def forward_substitution(xp: Any, x: Any, lower: Any, right: Any) -> Arrays:
    for i in range(len(x)):
        x[i] = right[i]
        x[i] -= xp.dot(lower[i, :i], x[:i]) / len(x)
    return (x,)


def lu_by_rows(xp: Any, source: Any) -> Arrays:
    size = len(source)
    a = source + size * xp.eye(size, dtype=source.dtype)
    for i in range(size):
        for j in range(i):
            a[i, j] -= a[i, :j] @ a[:j, j]
            a[i, j] /= a[j, j]
        for j in range(i, size):
            a[i, j] -= a[i, :i] @ a[:i, j]
    return (a,)


def row_sweep(_: Any, a: Any, b: Any) -> Arrays:
    for i in range(1, len(a)):
        a[i, 1:-1] = 0.25 * (a[i - 1, :-2] + a[i - 1, 2:]) + b[i, 1:-1]
        a[i] *= 0.5
    return (a,)


def orbit(xp: Any, place: Any, velocity: Any) -> Arrays:
    velocity = velocity - 0.001 * place / xp.sqrt(xp.sum(place * place)) ** 3
    return place + 0.001 * velocity, velocity


def one_lorenz(xp: Any, p: Any) -> Arrays:
    slope = xp.stack([10 * (p[1] - p[0]), p[0] * (28 - p[2]) - p[1], p[0] * p[1] - 8 / 3 * p[2]])
    return (p + 0.001 * slope,)


def pendulum(xp: Any, angle: Any, speed: Any) -> Arrays:
    speed = speed - 0.01 * xp.sin(angle)
    return angle + 0.01 * speed, speed


def rows() -> list[Row]:
    square, vector, wide = (24, 24), (500,), "float64"
    return [
        Row(element_stencil, [square] * 2, 1, wide),
        Row(element_dot, [vector] * 2, 1, wide),
        Row(merge, [(1000,), vector, vector], 1, wide),
        Row(to_floats, [vector], 1, wide),
        Row(warping_distance, [square, (24,), (24,)], 1, wide),
        Row(tridiagonal_sweep, [vector] * 3, 1, wide),
        Row(forward_substitution, [(200,), (200, 200), (200,)], 1, wide),
        Row(lu_by_rows, [square], 1, wide),
        Row(row_sweep, [(100, 100)] * 2, 1, wide),
        Row(orbit, [(3,)] * 2, 100, wide),
        Row(one_lorenz, [(3,)], 100, wide),
        Row(pendulum, [()] * 2, 200, wide),
    ]
