"""Whole programs, written as a NumPy user would write them, for any namespace that follows the Array API."""

from collections.abc import Callable
from typing import Any


def shapes(on_gpu: bool) -> dict[str, tuple[tuple[int, ...], ...]]:
    """Every input is float32, uniform between 0.5 and 1.5."""
    samples, weights, side = (2**20, 2**26, 4096) if on_gpu else (2**17, 2**23, 1024)
    return {
        "logistic_step": ((samples, 64), (samples,), (64,)),
        "adam_update": ((weights,),) * 4,
        "mandelbrot": ((1, side), (side, 1)),
        "heat_equation": ((side, side),),
        "conjugate_gradients": ((2 * side, 2 * side), (2 * side,)),
        "k_means_step": ((samples, 16), (32, 16)),
    }


def expressions(xp: Any) -> dict[str, Callable[..., Any]]:
    def logistic_step(x: Any, y: Any, w: Any) -> Any:
        p = 1 / (1 + xp.exp(-(x @ (w - 1))))
        return w - 0.1 * (x.T @ (p - (y - 0.5))) / x.shape[0]

    def adam_update(w: Any, gradient: Any, m: Any, v: Any) -> Any:
        m = 0.9 * m + 0.1 * gradient
        v = 0.999 * v + 0.001 * gradient * gradient
        return w - 1e-3 * (m / (1 - 0.9**10)) / (xp.sqrt(v / (1 - 0.999**10)) + 1e-8), m, v

    def mandelbrot(across: Any, down: Any) -> Any:
        re, im = 2.5 * across - 3.25, 2.5 * down - 2.5
        x, y, steps = re + 0 * im, im + 0 * re, 0 * re * im
        for _ in range(24):
            inside = x * x + y * y < 4
            x, y = xp.where(inside, x * x - y * y + re, x), xp.where(inside, 2 * x * y + im, y)
            steps = steps + inside
        return steps

    def heat_equation(start: Any) -> Any:
        u = start * 1
        for _ in range(10):
            inner = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
            if hasattr(u, "at"):  # JAX has no slice assignment
                u = u.at[1:-1, 1:-1].set(inner)
            else:
                u[1:-1, 1:-1] = inner
        return u

    def conjugate_gradients(a: Any, b: Any) -> Any:
        """Ten steps towards (a.T @ a / n² + 1) x = b - 1."""
        x, r, p = 0 * b, b - 1, b - 1
        squared = r @ r
        for _ in range(10):
            q = a.T @ (a @ p) / a.shape[0] ** 2 + p
            rate = squared / (p @ q + 1e-30)
            x, r = x + rate * p, r - rate * q
            squared, before = r @ r, squared
            p = r + squared / (before + 1e-30) * p
        return x

    def k_means_step(points: Any, centres: Any) -> Any:
        distances = xp.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=2)
        members = xp.where(distances == -xp.max(-distances, axis=1, keepdims=True), 1 + 0 * distances, 0)
        return members.T @ points / (xp.sum(members, axis=0)[:, None] + 1)

    every = (logistic_step, adam_update, mandelbrot, heat_equation, conjugate_gradients, k_means_step)
    return {program.__name__: program for program in every}
