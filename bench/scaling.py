"""How Kiln's times change with the number of CPU threads, and its times and memory with the size."""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import dense
import draws
import peers
from timing import seconds_to_warm, time_batch, warmed

import kiln

ROWS = ("axpby", "black_scholes", "softmax", "column_sums", "nearest_centre", "sort", "monte_carlo")


def starter(name: str, device: str, times: int) -> Callable[[], Any]:
    """A row with the first axis of its large inputs so many times as long."""
    generator, on_gpu = kiln.random.default_rng(1, device=device), device != "cpu"
    if name == "monte_carlo":
        normal = partial(generator.standard_normal, times * draws.paths(on_gpu), dtype=kiln.float32)
        return peers.evaluating(lambda: draws.payoff(kiln, normal()))
    shapes = next(row.shapes for row in dense.rows(on_gpu) if row.name == name)
    grown = [(times * shape[0], *shape[1:]) if shape == shapes[0] else shape for shape in shapes]
    inputs = [generator.random(shape, dtype=kiln.float32) + 0.5 for shape in grown]
    kiln.eval(*inputs)
    return partial(peers.evaluating(dense.expressions(kiln)[name]), *inputs)


def measure(name: str, device: str, times: int = 1) -> tuple[float, int]:
    """Seconds for a call, and the most bytes in use."""
    batch = partial(time_batch, starter(name, device, times), lambda _: kiln.synchronize(device))
    kiln.reset_peak(device)
    batch(1)
    peak = kiln.stats(device)["peak_bytes"]
    warmed(batch, seconds_to_warm(device != "cpu"))  # so that both sizes are compiled, or neither
    calls = int(0.005 / batch(1)) + 1
    return statistics.median(batch(calls) for _ in range(5)), peak


def show_threads(counts: list[int]) -> None:
    columns = []
    for count in counts:
        print(f"{count} threads", file=sys.stderr)
        settings = {**os.environ, "KILN_THREADS": str(count), "KILN_COMPILE": "always"}
        columns.append(json.loads(subprocess.check_output([sys.executable, __file__, "once"], env=settings)))
    print(f"| row | ms on {counts[0]} |", *(f"{count} |" for count in counts[1:]))
    print("| --- |" + " --: |" * len(counts))
    for name, first, *others in zip(ROWS, *columns, strict=True):
        print(f"| {name} | {first * 1e3:.1f} |", *(f"{first / other:.1f} |" for other in others))


def show_sizes(device: str) -> None:
    print("| row | time | peak memory |\n| --- | --: | --: |")
    for name in ROWS:
        usual, large = measure(name, device), measure(name, device, 10)
        print(f"| {name} | {large[0] / usual[0]:.1f} | {large[1] / usual[1]:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = parser.add_subparsers(dest="kind", required=True)
    threads = kinds.add_parser("threads", help="speed-ups over the first count")
    threads.add_argument("counts", nargs="*", type=int, default=[1, 2, 4, 8, 16])
    sizes = kinds.add_parser("sizes", help="factors by which ten times the size raises time and memory")
    sizes.add_argument("--device")
    kinds.add_parser("once", help="the CPU's times as JSON")
    arguments = parser.parse_args()
    if arguments.kind == "threads":
        show_threads(arguments.counts)
    elif arguments.kind == "sizes":
        show_sizes(arguments.device or str(kiln.empty(0).device))
    else:
        print(json.dumps([measure(name, "cpu")[0] for name in ROWS]))


if __name__ == "__main__":
    main()
