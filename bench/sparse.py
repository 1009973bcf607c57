"""Times SDDMM, SpMM, SpMV (k = 1) and attention beside their peers, on generated graphs or .mtx files."""

import argparse
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sparse_peers
from peers import installed
from run import reported
from timing import Result, seconds_in_turns, seconds_per_call, settle_environment, table

import kiln
from kiln import sparse

Edges = tuple[kiln.Array, kiln.Array]


def rmat(scale: int, device: str) -> Edges:
    """16 draws a row, each of which picks a quarter `scale` times, with chances 0.57, 0.19, 0.19 and 0.05."""
    generator = kiln.random.default_rng(0, device=device)
    row = column = kiln.zeros(16 << scale, dtype=kiln.int32, device=device)
    for _ in range(scale):
        u = generator.random(16 << scale, dtype=kiln.float32)
        row, column = 2 * row + (u >= 0.76), 2 * column + ((u >= 0.57) & (u < 0.76) | (u >= 0.95))
        kiln.eval(row, column)
    return row, column


def uniform(scale: int, device: str) -> Edges:
    columns = kiln.random.default_rng(0, device=device).integers(0, 1 << scale, 16 << scale)
    return kiln.arange(16 << scale, device=device) // 16, columns


def grid(scale: int, device: str) -> Edges:
    """A 27-point stencil."""
    at = kiln.arange(27 << scale, device=device)
    row, column, stride, inside = at // 27, at // 27, 1, at >= 0
    for axis in range(3):
        extent, step = 1 << (scale + axis) // 3, at // 3**axis % 3 - 1
        position = row // stride % extent + step
        inside = inside & (position >= 0) & (position < extent)
        column, stride = column + step * stride, stride * extent
    return row[inside], column[inside]


GRAPHS = {"rmat": rmat, "uniform": uniform, "grid": grid}


def matrix_named(name: str, device: str) -> sparse.csr_array:
    scale = 17 if device == "cpu" else 20
    if name in GRAPHS:
        matrix = sparse.from_coo(
            *GRAPHS[name](scale, device), kiln.asarray(1, dtype=kiln.int8, device=device), (1 << scale,) * 2
        )
    else:
        matrix = sparse.load(name, device=device)
    return matrix.with_data(noise(device, 1, matrix.nnz))


def noise(device: str, seed: int, *shape: int) -> kiln.Array:
    x = kiln.random.default_rng(seed, device=device).standard_normal(shape, dtype=kiln.float32)
    kiln.eval(x)
    return x


def operands(matrix: sparse.csr_array, k: int) -> list[kiln.Array]:
    rows, columns = matrix.shape
    return [noise(str(matrix.device), 2 + i, count, k) for i, count in enumerate((rows, columns, columns))]


def evaluated(product: Callable[..., Any], *arguments: Any) -> Any:
    result = product(*arguments)
    kiln.eval(result.data if isinstance(result, sparse.csr_array) else result)
    return result


def products(
    matrix: sparse.csr_array, a: kiln.Array, b: kiln.Array, x: kiln.Array
) -> dict[str, Callable[[], Any]]:
    """Each queues its kernels when it is called."""
    return {
        "sddmm": partial(evaluated, sparse.sddmm, matrix, a, b.T),
        "spmm": partial(evaluated, matrix.__matmul__, x),
        "attention": partial(evaluated, sparse.attention, matrix, a, b, x),
    }


def check(matrix: sparse.csr_array, inputs: list[kiln.Array]) -> None:
    """Compares the longest row, and a sample of the others, with float64."""
    starts = np.asarray(matrix.indptr)
    rows = np.append(
        np.random.default_rng(0).choice(np.flatnonzero(np.diff(starts)), 200), np.diff(starts).argmax()
    )
    lengths = np.diff(starts)[rows]
    firsts = np.cumsum(lengths) - lengths
    entries = np.concatenate([np.arange(starts[row], starts[row + 1]) for row in rows])

    def at(x: kiln.Array, positions: Any) -> Any:
        return np.asarray(x[kiln.asarray(positions, device=x.device)], dtype=np.float64)

    columns = at(matrix.indices, entries).astype(int)
    a, b, x = at(inputs[0], rows.repeat(lengths)), at(inputs[1], columns), at(inputs[2], columns)
    dots = (a * b).sum(axis=1)
    powers = np.exp(dots / a.shape[1] ** 0.5)[:, None]
    ours = products(matrix, *inputs)
    for name, got, wanted in (
        ("sddmm", at(ours["sddmm"]().data, entries), dots),
        ("spmm", at(ours["spmm"](), rows), np.add.reduceat(at(matrix.data, entries)[:, None] * x, firsts)),
        (
            "attention",
            at(ours["attention"](), rows),
            np.add.reduceat(powers * x, firsts) / np.add.reduceat(powers, firsts),
        ),
    ):
        if not (error := np.linalg.norm(got - wanted) / np.linalg.norm(wanted)) < 1e-5:
            sys.exit(f"{name}: Kiln's result is wrong by {error:.2g}")


def report_setup(name: str, matrix: sparse.csr_array, x: kiln.Array) -> None:
    """Building from CSR arrays on the device, and what the first SpMM then takes beyond a later one."""
    times = []
    for _ in range(4):
        kiln.synchronize(matrix.device)
        marks = [time.perf_counter()]
        fresh = sparse.from_csr(matrix.indptr, matrix.indices, matrix.data, matrix.shape)
        for _ in range(3):
            kiln.synchronize(matrix.device)
            marks.append(time.perf_counter())
            kiln.eval(fresh @ x)
        build, first, later = np.diff(marks)
        times.append((build, first - later))
    build, analysis = np.median(times[1:], axis=0) * 1e6
    print(f"{name}: {matrix.nnz} entries, built in {build:.0f} us, analysed in {analysis:.0f} us")


def time_matrix(name: str, device: str, widths: list[int], peers: list[sparse_peers.Peer]) -> list[Result]:
    matrix, results = matrix_named(name, device), []
    report_setup(Path(name).stem, matrix, operands(matrix, 1)[2])
    for k in widths:
        inputs = operands(matrix, k)
        check(matrix, inputs)
        theirs = [(peer, peer.ways(matrix, *inputs)) for peer in peers]
        for product, start in products(matrix, *inputs).items():
            contenders = [("kiln", (start, lambda _: kiln.synchronize(device)))]
            contenders += [
                (peer.name, (way, peer.wait)) for peer, ways in theirs for way in ways.get(product, [])
            ]
            names, calls = zip(*contenders, strict=True)
            times = (
                [seconds_per_call(*call) for call in calls]
                if device == "cpu"
                else seconds_in_turns(list(calls))
            )
            seconds = {each: min(t for n, t in zip(names, times, strict=True) if n == each) for each in names}
            results.append(reported(Result(f"{product}, {Path(name).stem}, {k}", seconds, None)))
    return results


def main() -> None:
    settle_environment()
    if threads := os.environ.get("KILN_THREADS"):
        os.environ.update(OMP_NUM_THREADS=threads, MKL_NUM_THREADS=threads, NUMBA_NUM_THREADS=threads)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "matrices", nargs="*", default=list(GRAPHS), help="rmat, uniform, grid, or .mtx files"
    )
    parser.add_argument(
        "-k", type=int, action="append", help="a width; by default 1, 32 and 128, or on the CPU 1 and 64"
    )
    parser.add_argument("--device", default=str(kiln.empty(0).device))
    arguments = parser.parse_args()
    device = arguments.device
    peers = installed(sparse_peers.makers(device != "cpu"), device != "cpu")
    widths = arguments.k or ([1, 64] if device == "cpu" else [1, 32, 128])
    results = [result for name in arguments.matrices for result in time_matrix(name, device, widths, peers)]
    print(table(sorted(results, key=lambda result: result.row.split(",")[0])))


if __name__ == "__main__":
    main()
