"""Times each row's first call, in a new process whose device is open and whose kernel caches are empty."""

import argparse
import multiprocessing
import os
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import dense
import draws
import loop_steps
import loops
import numpy as np
import peers
from timing import time_batch

import kiln

PROCESSES = 3


def starter(name: str, device: str) -> Callable[[], Any]:
    """Inputs come from the host, so that no kernel has been compiled beforehand."""
    for loop in loop_steps.rows(device != "cpu"):
        if loop.name == name:
            return loops.kiln_on(device).starter(loop, loops.host_inputs(loop))
    row = dense.rows_and_programs(device != "cpu").get(name)
    if row is None:
        return draws.kiln_on(device).functions[name]
    ours, generator = peers.kiln_on(device), np.random.default_rng(1)
    inputs = [ours.to_device(generator.random(shape, dtype=np.float32) + 0.5) for shape in row.shapes]
    return partial(ours.functions[name], *inputs)


def measure(name: str, device: str) -> tuple[float, int]:
    """Seconds for the call, and the number of kernels that it compiled."""
    start = starter(name, device)
    kiln.synchronize(device)
    return time_batch(start, lambda _: kiln.synchronize(device), 1), kiln.stats(device)["compiles"]


def measure_afresh(name: str, device: str) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as empty:
        os.environ.update(dict.fromkeys(("KILN_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR"), empty))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(measure, name, device).result()


def main() -> None:
    names = [*dense.rows_and_programs(False), *(row.name for row in (*draws.rows(), *loop_steps.rows(False)))]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=names)
    parser.add_argument("--device", default=str(kiln.empty(0).device))
    arguments = parser.parse_args()
    if unknown := set(arguments.rows).difference(names):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    print("| row | ms | kernels | ms a kernel |\n| --- | --: | --: | --: |")
    for name in arguments.rows:
        seconds, kernels = statistics.median_low(
            measure_afresh(name, arguments.device) for _ in range(PROCESSES)
        )
        print(
            f"| {name} | {seconds * 1e3:.0f} | {kernels} | {seconds * 1e3 / max(kernels, 1):.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
