"""Runs NPBench's NumPy programs from its own checkout, with `np` bound to kiln and nothing else changed.

Each is checked against NumPy, within NPBench's tolerances, and timed beside NumPy, or beside CuPy on a GPU.
"""

import argparse
import builtins
import importlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import kiln

WARM_SECONDS, TIMED_SECONDS, MOST_RUNS = 1.0, 1.0, 20


def function_in(path: Path, name: str, library: ModuleType | None = None) -> Callable[..., Any]:
    """Runs a file, in which importing NumPy gives the library instead."""

    def swapped(module: str, *arguments: Any) -> ModuleType:
        return library if module == "numpy" and library else builtins.__import__(module, *arguments)

    names: dict[str, Any] = {"__builtins__": vars(builtins) | {"__import__": swapped}, "__name__": path.stem}
    exec(compile(path.read_text(), path, "exec"), names)
    return names[name]


class Program:
    """One benchmark at one preset, with the inputs that its own code makes in NumPy."""

    def __init__(self, checkout: Path, name: str, preset: str) -> None:
        self.info = json.loads((checkout / "bench_info" / f"{name}.json").read_text())["benchmark"]
        self.folder = checkout / "npbench" / "benchmarks" / self.info["relative_path"]
        self.data = dict(self.info["parameters"][preset])
        if init := self.info.get("init"):
            made = function_in(self.file(""), init["func_name"])(*map(self.data.get, init["input_args"]))
            outputs = init["output_args"]
            self.data |= dict(zip(outputs, made if len(outputs) > 1 else [made], strict=True))

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.info['module_name']}{suffix}.py"

    def runner(
        self, library: Any, finish: Callable[[list[Any]], None]
    ) -> Callable[[], tuple[float, list[Any]]]:
        """Gives a function that runs it on new copies, and gives the seconds and the results."""
        is_cupy = library.__name__ == "cupy"
        path = self.file("_cupy" if is_cupy else "_numpy")
        function = function_in(path, self.info["func_name"], None if is_cupy else library)

        def run() -> tuple[float, list[Any]]:
            arrays = {name: library.array(self.data[name]) for name in self.info["array_args"]}
            finish(list(arrays.values()))
            start = time.perf_counter()
            given = function(*((self.data | arrays)[name] for name in self.info["input_args"]))
            results = [] if given is None else list(given) if isinstance(given, tuple | list) else [given]
            finish([*results, *arrays.values()])  # any may have been written to
            seconds = time.perf_counter() - start
            return seconds, results + [arrays[name] for name in self.info["output_args"]]

        return run

    def agrees(self, ours: Any, expected: Any) -> bool:
        ours, expected = np.asarray(ours), np.asarray(expected)
        if ours.shape != expected.shape:
            return False
        if np.allclose(expected, ours, self.info.get("rtol", 1e-5), self.info.get("atol", 1e-8), True):
            return True
        return bool(
            np.linalg.norm(expected - ours) < self.info.get("norm_error", 1e-5) * np.linalg.norm(expected)
        )


def finish_kiln(results: list[Any]) -> None:
    kiln.eval(*(x for x in results if isinstance(x, kiln.Array)))
    kiln.synchronize()


def median_seconds(run: Callable[[], tuple[float, Any]], first: float) -> float:
    """The first run has been made. More warm it up only if that was brief."""
    spent = first
    for _ in range(MOST_RUNS):
        if spent < WARM_SECONDS:
            spent += run()[0]
    times = [run()[0]]
    while sum(times) < TIMED_SECONDS and len(times) < MOST_RUNS:
        times.append(run()[0])
    return statistics.median(times)


def measure(program: Program, is_timed: bool) -> None:
    """Prints each finding as it is made, so that a limit on time loses only the later ones."""
    peer, ours = program.runner(np, lambda _: None), program.runner(kiln, finish_kiln)
    (peer_first, expected), (first, results) = peer(), ours()
    valid = all(program.agrees(*pair) for pair in zip(results, expected, strict=True))
    print(json.dumps({"valid": valid, "first": first}), flush=True)
    del results, expected
    if not is_timed:
        return
    print(json.dumps({"kiln": median_seconds(ours, first)}), flush=True)
    if kiln.Device().name.startswith("cuda"):
        cupy = importlib.import_module("cupy")
        peer = program.runner(cupy, lambda _: cupy.cuda.Device().synchronize())
        peer_first = peer()[0]
    print(json.dumps({"peer": median_seconds(peer, peer_first)}), flush=True)


def findings(options: argparse.Namespace, name: str) -> dict[str, Any]:
    command = [sys.executable, __file__, options.checkout, name, "--preset", options.preset, "--here"]
    try:
        done = subprocess.run(
            command + ["--check"] * options.check, capture_output=True, timeout=options.limit, check=False
        )
        printed, failure = (
            done.stdout,
            done.stderr.decode().strip().rpartition("\n")[2] * bool(done.returncode),
        )
    except subprocess.TimeoutExpired as expired:
        printed, failure = expired.stdout or b"", f"stopped after {options.limit:g} s"
    return {"note": failure} | {k: v for line in printed.splitlines() for k, v in json.loads(line).items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("programs", nargs="*", help="by default, all")
    parser.add_argument("--preset", default="S", choices=["S", "M", "L", "paper"])
    parser.add_argument("--check", action="store_true", help="run each once, and take no times")
    parser.add_argument("--limit", type=float, default=120, help="seconds for each program")
    parser.add_argument("--here", action="store_true", help="run one program in this process")
    options = parser.parse_intermixed_args()
    if options.here:
        measure(Program(options.checkout, options.programs[0], options.preset), not options.check)
        return 0
    names = options.programs or sorted(path.stem for path in options.checkout.glob("bench_info/*.json"))
    if not names:
        parser.error(f"{options.checkout} is not a checkout of NPBench")
    print(
        "| program | valid | first, ms | Kiln, ms | peer, ms | peer ÷ Kiln | |\n|---|---|--:|--:|--:|--:|---|"
    )
    valid, ratios = 0, []
    for name in names:
        found = findings(options, name)
        valid += found.get("valid", False)
        cells = [f"{1000 * found[key]:.2f}" if key in found else "" for key in ("first", "kiln", "peer")]
        if "peer" in found:
            ratios.append(found["peer"] / found["kiln"])
        cells += [f"{ratios[-1]:.2f}" if "peer" in found else "", found["note"]]
        print(f"| {name} | {'yes' if found.get('valid') else 'no'} | {' | '.join(cells)} |", flush=True)
    print(f"\n{valid} of {len(names)} run and validate on {kiln.Device().description}.")
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"Geometric mean {mean:.2f} over {len(ratios)}; least {min(ratios):.2f}.")
    return int(valid < len(names))


if __name__ == "__main__":
    sys.exit(main())
