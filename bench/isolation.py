"""Times what isolation adds: the dense rows and copies on a device and on its isolated twin, by turns."""

import argparse
import sys
from functools import partial

import dense
import numpy as np
import peers
from timing import Contender, seconds_in_turns

import kiln


def awaited(contender: Contender) -> Contender:
    start, wait = contender
    return lambda: wait(start()), lambda _: None


def report(row: str, *pairs: list[Contender]) -> None:
    cells = []
    for pair in pairs:
        plain, isolated = seconds_in_turns(pair)
        cells += [f"{plain * 1e6:.1f}", f"{isolated * 1e6:.1f}", f"{isolated / plain - 1:+.1%}"]
    print("|", " | ".join([row, *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="dense rows, or copies; by default all")
    parser.add_argument("--device")
    arguments = parser.parse_args()
    device = kiln.Device(arguments.device)
    libraries = [peers.kiln_on(each.name) for each in (device, kiln.Device(device, isolated=True))]
    generator = np.random.default_rng(1)

    print("| row | plain | isolated | added | plain, each awaited | isolated | added |")
    for row in dense.rows(device.name != "cpu"):
        if arguments.rows and row.name not in arguments.rows:
            continue
        inputs = [generator.random(shape, dtype=np.float32) + 0.5 for shape in row.shapes]
        pair = [(partial(on.functions[row.name], *map(on.to_device, inputs)), on.wait) for on in libraries]
        for plain, isolated in zip(*(peers.as_tuple(start()) for start, _ in pair), strict=True):
            if not np.array_equal(np.asarray(plain), np.asarray(isolated)):
                sys.exit(f"{row.name}: the two devices disagree")
        report(row.name, pair, [awaited(each) for each in pair])
    if not arguments.rows or "copies" in arguments.rows:
        host = generator.random(2**24, dtype=np.float32)
        report("upload of 64 MiB", [(partial(on.to_device, host), on.wait) for on in libraries])
        report("download of 64 MiB", [(partial(on.to_host, on.to_device(host)), on.wait) for on in libraries])


if __name__ == "__main__":
    main()
