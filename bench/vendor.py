"""Matrix products and FFTs: beside PyTorch on a GPU, and beside OpenBLAS itself or SciPy on the CPU."""

import ctypes
import importlib
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import peers
from timing import Result, seconds_per_call

import kiln

CPU_TURNS = 5
FLOAT8 = "float8_e4m3fn"
Contender = tuple[str, Callable[[], Any], Callable[[Any], Any]]  # a name, a start and a wait


@dataclass(frozen=True)
class Row:
    """A product of two inputs, or the function of the fft extension that is applied to one."""

    name: str
    dtype: str
    shapes: tuple[tuple[int, ...], ...]
    transform: str = ""


def rows(on_gpu: bool) -> list[Row]:
    side, points = (4096, 2**26) if on_gpu else (2048, 2**22)
    square, lines, plane = (side, side), (points // 4096, 4096), (2 * side,) * 2 if on_gpu else (side, side)
    return [
        *([Row("matmul_bfloat16", "bfloat16", (square,) * 2)] if on_gpu else []),
        *([Row("matmul_float8", FLOAT8, (square,) * 2)] if on_gpu else []),
        Row("matmul_float32", "float32", (square,) * 2),
        Row("matmul_float64", "float64", (square,) * 2),
        Row("matmul_batch", "float32", ((side, 64, 64),) * 2),
        Row("matmul_vector", "float32", ((2 * side, 2 * side), (2 * side, 1))),
        Row("fft_rows", "complex64", (lines,), "fft"),
        Row("ifft_rows", "complex64", (lines,), "ifft"),
        Row("rfft_rows", "float32", (lines,), "rfft"),
        Row("irfft_rows", "complex64", ((lines[0], 2049),), "irfft"),
        Row("fft_long", "complex128", ((points // 2,),), "fft"),
        Row("rfft_long", "float64", ((points,),), "rfft"),
        Row("fft_plane", "complex64", (plane,), "fftn"),
    ]


def float8_product(xp: Any) -> Any:
    """a @ b.T in bfloat16. That is the layout that tensor cores take, and the only one that PyTorch does."""
    if xp is np:
        return lambda a, b: a @ b.T
    if xp is kiln:
        return lambda a, b: kiln.matmul(a, b.T, dtype=kiln.bfloat16)
    one = xp.ones((), device="cuda")
    return lambda a, b: xp._scaled_mm(a, b.T, one, one, out_dtype=xp.bfloat16)


def expression(row: Row, xp: Any) -> Any:
    if row.dtype == FLOAT8:
        return float8_product(xp)
    return getattr(xp.fft, row.transform) if row.transform else xp.matmul


def direct_blas(a: Any, b: Any) -> Callable[[], None]:
    """The OpenBLAS that Kiln uses, writing to one output again and again."""
    library = ctypes.CDLL(os.environ.get("KILN_OPENBLAS", "libopenblas.so.0"))
    letter, real = ("s", ctypes.c_float) if a.dtype == np.float32 else ("d", ctypes.c_double)
    (m, k), n, row_major, as_is = a.shape[-2:], b.shape[-1], 101, 111
    name = f"cblas_{letter}{'gemv' if n == 1 else 'gemm'}"
    function = getattr(library, name, None) or getattr(library, f"scipy_{name}")
    out, calls = np.empty((*a.shape[:-1], n), a.dtype), []
    for at in np.ndindex(a.shape[:-2]):
        left, right, result = (x[at].ctypes.data_as(ctypes.c_void_p) for x in (a, b, out))
        problem = (as_is, m, k) if n == 1 else (as_is, as_is, m, n, k)
        calls.append((row_major, *problem, real(1), left, k, right, n, real(0), result, n))

    def run() -> None:
        for arguments in calls:
            function(*arguments)

    return run


def peer_for(row: Row, arrays: list[kiln.Array], on_gpu: bool) -> Contender:
    if on_gpu:
        torch = importlib.import_module("torch")
        start = partial(expression(row, torch), *(torch.from_dlpack(x).clone() for x in arrays))
        return "torch", start, lambda _: torch.cuda.synchronize()
    hosts = [np.asarray(x) for x in arrays]
    if not row.transform:
        return "openblas", direct_blas(*hosts), lambda _: None
    transform = getattr(importlib.import_module("scipy.fft"), row.transform)
    return "scipy", partial(transform, *hosts, workers=len(os.sched_getaffinity(0))), lambda _: None


def check(row: Row, arrays: list[kiln.Array]) -> None:
    """Compares Kiln's result with NumPy's in float64: of a product or a batch of lines, the first rows."""
    got = expression(row, kiln)(*arrays)
    kiln.eval(got)
    first = slice(64 if got.ndim == 2 and row.transform != "fftn" else None)
    hosts = [np.asarray(x) for x in (arrays[0][first], *arrays[1:])]
    wanted = expression(row, np)(*(a.astype(np.result_type(a, np.float64)) for a in hosts))
    error = np.linalg.norm(np.asarray(got[first]) - wanted) / np.linalg.norm(wanted)
    if not error < {FLOAT8: 4e-3, "bfloat16": 4e-3, "float32": 1e-5, "complex64": 1e-5}.get(row.dtype, 1e-13):
        sys.exit(f"{row.name}: Kiln's result is wrong by {error:.2g}")


def time_row(row: Row, device: str, with_peers: bool) -> Result:
    generator = kiln.random.default_rng(1, device=device)
    arrays = [generator.standard_normal(shape) for shape in row.shapes]
    if row.dtype.startswith("complex"):
        arrays = [x + 1j * generator.standard_normal(x.shape) for x in arrays]
    arrays = [kiln.astype(x, row.dtype) for x in arrays]
    kiln.eval(*arrays)
    check(row, arrays)
    start = partial(peers.evaluating(expression(row, kiln)), *arrays)
    contenders: list[Contender] = [("kiln", start, lambda _: kiln.synchronize(device))]
    contenders += peers.installed([partial(peer_for, row, arrays)] if with_peers else [], device != "cpu")
    # Both sides run the same code, so a CPU's drift would be most of any difference. They take turns.
    turns = [
        {name: seconds_per_call(*calls) for name, *calls in contenders}
        for _ in range(CPU_TURNS if device == "cpu" else 1)
    ]
    return Result(row.name, {name: min(turn[name] for turn in turns) for name in turns[0]}, None)
