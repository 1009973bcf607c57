"""Times Kiln beside its peers, in one process and from the same expressions."""

import argparse
import dataclasses
import json
import math
import statistics
import sys
from functools import partial
from pathlib import Path
from typing import Any

import dense
import draws
import factorisations
import first_call
import gradient_greeks
import gradient_losses
import gradient_suite
import gradients
import loop_steps
import loops
import models
import neural
import numpy as np
import other_steps
import peers
import small_steps
import tiles
import vendor
from timing import Result, seconds_per_call, seconds_side_by_side, seconds_to_warm, settle_environment, table

import kiln


def check(row: dense.Row, result: Any, reference: peers.Library, inputs: list[Any]) -> None:
    """Compares Kiln's result with the same expression in float64."""
    wide = [reference.to_device(a).astype(np.float64) for a in inputs]
    expected = peers.as_tuple(reference.functions[row.name](*wide))
    for ours, wanted in zip(peers.as_tuple(result), expected, strict=True):
        got = reference.to_device(np.asarray(ours))
        if got.dtype.kind == "i":  # a near tie may go either way
            error = float((got != wanted).mean())
        else:
            error = float(((got - wanted) ** 2).sum() / (wanted**2).sum()) ** 0.5
        if not error < row.tolerance:
            sys.exit(f"{row.name}: Kiln's result is wrong by {error:.2g}")


def copy_bandwidth(libraries: list[peers.Library], on_gpu: bool) -> float:
    """Bytes read and written per second by the fastest library's plain pass over memory."""
    source = np.random.default_rng(0).random(2**27 if on_gpu else 2**25, dtype=np.float32)
    times = []
    for library in libraries[:2]:
        negate = peers.evaluating(kiln.negative) if library.name == "kiln" else lambda x: -x
        times.append(seconds_per_call(partial(negate, library.to_device(source)), library.wait))
    return 2 * source.nbytes / min(times)


def reported(result: Result) -> Result:
    times = ", ".join(f"{name} {t * 1e6:.1f}" for name, t in result.seconds.items())
    print(f"{result.row}: {times} us", file=sys.stderr)
    return result


def time_dense(device: str, wanted: list[str], with_peers: bool) -> list[Result]:
    on_gpu = device != "cpu"
    rows = [row for name, row in dense.rows_and_programs(on_gpu).items() if not wanted or name in wanted]
    if not rows:
        return []
    others = peers.installed(peers.peer_makers(on_gpu)[: None if with_peers else 1], on_gpu)
    reference = others[0] if others and others[0].name == "cupy" else peers.numpy_peer(on_gpu)
    libraries = [peers.kiln_on(device), *(others if with_peers else [])]
    bandwidth = copy_bandwidth(libraries, on_gpu)
    print(f"copy: {bandwidth / 1e9:.0f} GB/s")
    generator, results = kiln.random.default_rng(1, device="cpu"), []
    for row in rows:
        inputs = [np.array(generator.random(shape, dtype=kiln.float32) + 0.5) for shape in row.shapes]
        contenders = {}
        for library in (each for each in libraries if row.name in each.functions):
            start = partial(library.functions[row.name], *map(library.to_device, inputs))
            if library.name == "kiln":
                check(row, start(), reference, inputs)
            contenders[library.name] = start, library.wait
        seconds = seconds_side_by_side(contenders, seconds_to_warm(on_gpu))
        results.append(reported(Result(row.name, seconds, row.least_bytes and row.least_bytes / bandwidth)))
    return results


def time_draws(device: str, wanted: list[str], with_peers: bool) -> list[Result]:
    on_gpu = device != "cpu"
    rows = [row for row in draws.rows() if not wanted or row.name in wanted]
    if not rows:
        return []
    ours = draws.kiln_on(device)
    sources = [ours, *peers.installed(draws.peer_makers(on_gpu) if with_peers else [], on_gpu)]
    results = []
    for row in rows:
        mean = float(np.mean(np.asarray(ours.functions[row.name]()), dtype=np.float64))
        if not abs(mean - row.mean) < 6 * row.deviation / draws.count(on_gpu) ** 0.5:
            sys.exit(f"{row.name}: Kiln's mean is {mean}, not {row.mean}")
        having = [source for source in sources if row.name in source.functions]
        contenders = {each.name: (each.functions[row.name], each.wait) for each in having}
        results.append(
            reported(Result(row.name, seconds_side_by_side(contenders, seconds_to_warm(on_gpu)), None))
        )
    return results


def time_vendor(device: str, wanted: list[str], with_peers: bool) -> list[Result]:
    rows = [row for row in vendor.rows(device != "cpu") if not wanted or row.name in wanted]
    return [reported(vendor.time_row(row, device, with_peers)) for row in rows]


def time_linalg(device: str, wanted: list[str], with_peers: bool) -> list[Result]:
    on_gpu = device != "cpu"
    rows = [row for row in factorisations.rows(on_gpu) if not wanted or row.name in wanted]
    makers = [peers.torch_peer] if on_gpu else [peers.numpy_peer, peers.torch_peer]
    libraries = [peers.kiln_on(device), *peers.installed(makers if rows and with_peers else [], on_gpu)]
    return [reported(factorisations.time_row(row, libraries)) for row in rows]


def time_makers(module: Any, device: str, wanted: list[str], with_peers: bool) -> list[Result]:
    on_gpu = device != "cpu"
    return [
        reported(Result(name, seconds_side_by_side(make(device, with_peers), seconds_to_warm(on_gpu)), None))
        for name, make in module.rows(on_gpu).items()
        if not wanted or name in wanted
    ]


def time_loops(
    device: str, all_rows: list[loop_steps.Row], wanted: list[str], left_out: list[str], timer: Any
) -> tuple[list[Result], list[str]]:
    """The results, and why any row has none: a failure does not cost the rows that follow it."""
    rows = [row for row in all_rows if not wanted or row.name in wanted]
    if not rows:
        return [], []
    others, reference = timer.installed_peers(device != "cpu", left_out), timer.reference_for(device)
    results, failures = [], []
    for row in rows:
        try:
            results.append(reported(timer.time_row(row, device, others, reference)))
        except Exception as error:
            failures.append(f"{row.name}: {error!r}")
            print(failures[-1], file=sys.stderr)
    return results, failures


def with_first_run(result: Result, device: str) -> Result:
    seconds, compiles = first_call.measure_afresh(result.row, device)
    return dataclasses.replace(result, figures=result.figures | {"first, s": seconds, "compiles": compiles})


def report_loops(results: list[Result]) -> None:
    print(table(results), end="\n\n")
    if ratios := [result.ratio for result in results if not math.isnan(result.ratio)]:
        print(f"geometric mean of {len(ratios)} ratios: {statistics.geometric_mean(ratios):.2f}")
    if plain := [each.figures[loops.PLAIN_RATIO] for each in results if loops.PLAIN_RATIO in each.figures]:
        print(f"the plain loop, against all but JAX: {statistics.geometric_mean(plain):.2f}")


def main() -> None:
    settle_environment()
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = "dense, programs, random, vendor, linalg, tiles, neural, models, "
    kinds += "loops, others, small, gradients, gradbench"
    parser.add_argument("rows", nargs="*", help=f"rows, or {kinds}")
    parser.add_argument("--device", default=str(kiln.empty(0).device))
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    parser.add_argument(
        "--without", action="append", default=[], choices=loops.PEERS, help="leave this peer out of the loops"
    )
    parser.add_argument("--first", action="store_true", help="time each loop's first run too, with no cache")
    parser.add_argument("--json", type=Path, help="write the times here too")
    arguments = parser.parse_args()

    groups = {"dense": [row.name for row in dense.rows(False)], "random": [row.name for row in draws.rows()]}
    groups["programs"] = [row.name for row in dense.program_rows(False)]
    groups["vendor"] = [row.name for row in vendor.rows(True)]
    groups["linalg"] = [row.name for row in factorisations.rows(True)]
    groups["tiles"] = list(tiles.rows(True))
    groups["neural"], groups["models"] = list(neural.rows(True)), list(models.rows(True))
    groups["loops"] = [row.name for row in loop_steps.rows(False)]
    groups["others"] = [row.name for row in other_steps.rows(False)]
    groups["small"] = [row.name for row in small_steps.rows()]
    groups["gradbench"] = [row.name for row in gradient_suite.rows()]
    losses = gradient_losses.rows(arguments.device != "cpu")
    groups["gradients"] = [*(row.name for row in losses), gradient_greeks.NAME, *groups["gradbench"]]
    wanted = [name for asked in arguments.rows for name in groups.get(asked, [asked])]
    if unknown := set(wanted).difference(*groups.values()):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    results = []
    by_makers = [partial(time_makers, module) for module in (tiles, neural, models)]
    for time_rows in (time_dense, time_draws, time_vendor, time_linalg, *by_makers):
        if timed := time_rows(arguments.device, wanted, not arguments.alone):
            print(table(timed), end="\n\n")
        results += timed
    left_out = list(loops.PEERS) if arguments.alone else arguments.without
    on_gpu, failures = arguments.device != "cpu", []
    beside_numpy = [name for name in loops.PEERS if name != "numpy" or name in left_out]
    for rows, unwanted, timer, times_first in (
        (loop_steps.rows(on_gpu), left_out, loops, arguments.first),
        (other_steps.rows(on_gpu), left_out, loops, False),
        ([] if on_gpu else small_steps.rows(), beside_numpy, loops, False),
        (losses, left_out, gradients, False),
    ):
        timed, more_failures = time_loops(arguments.device, rows, wanted, unwanted, timer)
        if times_first:
            timed = [with_first_run(result, arguments.device) for result in timed]
        if timed:
            report_loops(timed)
        results, failures = results + timed, failures + more_failures
    if not wanted or gradient_greeks.NAME in wanted:
        results.append(gradient_greeks.time_row(arguments.device))
        print(table(results[-1:]), end="\n\n")
    suite = [row for row in gradient_suite.rows() if not wanted or row.name in wanted]
    if suite and not on_gpu:
        timed = [reported(gradient_suite.time_afresh(row, left_out)) for row in suite]
        report_loops(timed)
        results += timed
    if arguments.json:
        arguments.json.write_text(json.dumps([dataclasses.asdict(r) for r in results], indent=1))
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
