"""The rows of dense linear algebra, beside the same vendor library through PyTorch, and NumPy's LAPACK."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import peers
from timing import Result, seconds_per_call

import kiln


def relative(got: Any, wanted: Any) -> float:
    return float(np.linalg.norm(got - wanted) / np.linalg.norm(wanted))


# By name: the call, given a library's `linalg`, a stack and right sides, and one matrix's error.
FUNCTIONS: dict[str, tuple[Callable[..., Any], Callable[..., float]]] = {
    "cholesky": (lambda la, a, b: la.cholesky(a), lambda a, b, low: relative(low @ low.T, a)),
    "lu": (lambda la, a, b: la.lu(a), lambda a, b, p, low, up: relative(p @ low @ up, a)),
    "solve": (lambda la, a, b: la.solve(a, b), lambda a, b, x: relative(a @ x, b)),
    "solve_triangular": (
        lambda la, a, b: la.solve_triangular(a, b, upper=True),
        lambda a, b, x: relative(np.triu(a) @ x, b),
    ),
    "inv": (lambda la, a, b: la.inv(a), lambda a, b, x: relative(a @ (x @ b), b)),
    "slogdet": (lambda la, a, b: la.slogdet(a), lambda a, b, _, log: relative(log, np.linalg.slogdet(a)[1])),
    "qr": (lambda la, a, b: la.qr(a), lambda a, b, q, r: relative(q @ r, a)),
    "eigh": (lambda la, a, b: la.eigh(a), lambda a, b, w, v: relative(v * w @ v.T, a)),
    "eig": (lambda la, a, b: la.eig(a), lambda a, b, w, v: relative(v * w, a @ v)),
    "svd": (lambda la, a, b: la.svd(a), lambda a, b, u, s, vh: relative(u * s @ vh, a)),
    "svdvals": (lambda la, a, b: la.svdvals(a), lambda a, b, s: relative(s, np.linalg.svdvals(a))),
}
ITERATIVE = ("eigh", "eig", "svd", "svdvals")


@dataclass(frozen=True)
class Row:
    name: str
    function: str
    shape: tuple[int, ...]
    dtype: str


def rows(on_gpu: bool) -> list[Row]:
    """One large matrix in each precision, some of middling size, and many small ones."""
    found = []
    for function in FUNCTIONS:
        n = (4096 if on_gpu else 1024) // (4 if function in ITERATIVE else 1)
        fewer = 16 if function in (*ITERATIVE, "qr") else 1
        kinds = {
            "f32": ((n, n), "float32"),
            "f64": ((n, n), "float64"),
            "some": ((256 // fewer, 96, 96), "float32"),
            "many": ((16384 // fewer, 8, 8), "float32"),
        }
        found += [Row(f"{function}_{kind}", function, *how) for kind, how in kinds.items()]
    return found


def inputs_for(row: Row) -> list[Any]:
    generator, n = np.random.default_rng(2), row.shape[-1]
    a = generator.standard_normal(row.shape, np.float32)
    if row.function in ("cholesky", "eigh"):
        a = a + a.mT
    if row.function not in ITERATIVE:
        a = a + 6 * n**0.5 * np.eye(n, dtype=np.float32)
    if row.function in ("lu", "solve", "inv", "slogdet"):  # so that rows must be swapped
        a = a[..., generator.permutation(n), :]
    b = generator.standard_normal((*row.shape[:-1], max(n // 16, 1)))
    return [np.ascontiguousarray(each, row.dtype) for each in (a, b)]


def check(row: Row, results: tuple[Any, ...], inputs: list[Any]) -> None:
    """Puts the last matrix's results into their defining equation, in float64."""
    last = [np.asarray(each)[(-1,) * (len(row.shape) - 2)] for each in (*inputs, *results)]
    error = FUNCTIONS[row.function][1](*(each.astype(np.result_type(each, np.float64)) for each in last))
    if not error < 1e4 * np.finfo(row.dtype).eps:
        sys.exit(f"{row.name}: Kiln's result is wrong by {error:.2g}")


def time_row(row: Row, libraries: list[peers.Library]) -> Result:
    inputs, call, seconds = inputs_for(row), FUNCTIONS[row.function][0], {}
    for library in libraries:
        linalg = importlib.import_module(library.name).linalg
        if not hasattr(linalg, row.function):
            continue
        start = partial(call, linalg, *map(library.to_device, inputs))
        if library.name == "kiln":
            start = partial(evaluated, start)
            check(row, start(), inputs)
        seconds[library.name] = seconds_per_call(start, library.wait)
    return Result(row.name, seconds, None)


def evaluated(start: Callable[[], Any]) -> tuple[Any, ...]:
    results = peers.as_tuple(start())
    kiln.eval(*results)
    return results
