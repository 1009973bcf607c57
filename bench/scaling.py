"""How Kiln's times change with the number of CPU threads, and its times and memory with the work."""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import dense
import draws
import loop_steps
import loops
import other_steps
import peers
from timing import seconds_to_warm, time_batch, warmed

import kiln

ROWS = ("axpby", "black_scholes", "softmax", "column_sums", "nearest_centre", "sort", "monte_carlo")
PROGRAMS = ("wave", "lorenz_rk4", "spring_chain", "conjugate_gradients_grid", "heat_3d", "hmm_forward")


def grown(shapes: Sequence[loop_steps.Shape], times: int) -> list[loop_steps.Shape]:
    """With the first axis of the large inputs so many times as long."""
    return [(times * shape[0], *shape[1:]) if shape == shapes[0] else shape for shape in shapes]


def starter(name: str, device: str, times: int) -> Callable[[], Any]:
    generator, on_gpu = kiln.random.default_rng(1, device=device), device != "cpu"
    if name == "monte_carlo":
        normal = partial(generator.standard_normal, times * draws.paths(on_gpu), dtype=kiln.float32)
        return peers.evaluating(lambda: draws.payoff(kiln, normal()))
    shapes = next(row.shapes for row in dense.rows(on_gpu) if row.name == name)
    inputs = [generator.random(shape, dtype=kiln.float32) + 0.5 for shape in grown(shapes, times)]
    kiln.eval(*inputs)
    return partial(peers.evaluating(dense.expressions(kiln)[name]), *inputs)


def measure(start: Callable[[], Any], device: str) -> tuple[float, int]:
    """Seconds for a call, and the most bytes in use."""
    batch = partial(time_batch, start, lambda _: kiln.synchronize(device))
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
        usual, large = (measure(starter(name, device, times), device) for times in (1, 10))
        print(f"| {name} | {large[0] / usual[0]:.1f} | {large[1] / usual[1]:.1f} |")


def show_programs(device: str) -> None:
    print("| program | 10 x steps: time | memory | 10 x size: time | memory |\n| --- |" + " --: |" * 4)
    rows = {row.name: row for row in loop_steps.rows(device != "cpu") + other_steps.rows(device != "cpu")}
    for row in map(rows.__getitem__, PROGRAMS):
        forms = row, replace(row, steps=10 * row.steps), replace(row, shapes=grown(row.shapes, 10))
        starts = (loops.kiln_on(device).starter(form, loops.host_inputs(form)) for form in forms)
        usual, *larger = map(partial(measure, device=device), starts)
        print(f"| {row.name} |", *(f"{t / usual[0]:.1f} | {peak / usual[1]:.1f} |" for t, peak in larger))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = parser.add_subparsers(dest="kind", required=True)
    threads = kinds.add_parser("threads", help="speed-ups over the first count")
    threads.add_argument("counts", nargs="*", type=int, default=[1, 2, 4, 8, 16])
    sizes = kinds.add_parser("sizes", help="factors by which ten times the size raises time and memory")
    sizes.add_argument("--device")
    programs = kinds.add_parser("programs", help="the same for plain loops, and for ten times their steps")
    programs.add_argument("--device")
    kinds.add_parser("once", help="the CPU's times as JSON")
    arguments = parser.parse_args()
    if arguments.kind == "threads":
        show_threads(arguments.counts)
    elif arguments.kind == "sizes":
        show_sizes(arguments.device or str(kiln.empty(0).device))
    elif arguments.kind == "programs":
        show_programs(arguments.device or str(kiln.empty(0).device))
    else:
        print(json.dumps([measure(starter(name, "cpu", 1), "cpu")[0] for name in ROWS]))


if __name__ == "__main__":
    main()
