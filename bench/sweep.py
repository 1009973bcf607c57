"""Looks for cliffs: each class of work, in each type and at each size, against PyTorch's eager mode."""

import argparse
import dataclasses
import json
import math
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import peers
import torch
from timing import SPINNING_SECONDS, Result, seconds_in_turns, settle_environment, table

import kiln

CLIFF = 0.7
Shape = tuple[int, ...]
Case = tuple[str, list[Shape], Callable[..., Any]]  # the function takes a namespace, and the arrays


def softmax(xp: Any, x: Any) -> Any:
    if xp is torch:
        return torch.softmax(x, 1)
    weights = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return weights / xp.sum(weights, axis=1, keepdims=True)


def cases(n: int, dtype: str) -> Iterator[Case]:
    side = math.isqrt(n) // 8 * 8
    square, odd, cube = (side, side), (side + 1, side + 1), (round(n ** (1 / 3)),) * 3
    yield "add", [(n,)] * 2, lambda _, a, b: a + b
    yield "add, odd", [(n + 1,)] * 2, lambda _, a, b: a + b
    yield "add, misaligned", [(n,)] * 2, lambda _, a, b: a[1:] + b[:-1]
    yield "add a row", [square, (side,)], lambda _, a, b: a + b
    yield "add a column", [odd, (side + 1, 1)], lambda _, a, b: a + b
    yield "add a transpose", [square] * 2, lambda _, a, b: a + b.T
    yield "add a transpose, odd", [odd] * 2, lambda _, a, b: a + b.T
    yield "sum", [(n,)], lambda xp, x: xp.sum(x)
    for axis in range(3):
        yield f"sum a cube's axis {axis}", [cube], partial(lambda axis, xp, x: xp.sum(x, axis=axis), axis)
    for length in (length for length in (3, 10, 100, 1000, 4097, 50257, 10**6) if length <= n):
        yield f"sum rows of {length}", [(n // length, length)], lambda xp, x: xp.sum(x, axis=1)
        yield f"sum {length} columns", [(n // length, length)], lambda xp, x: xp.sum(x, axis=0)
        if dtype != "int32" and (dtype != "float16" or length < 2**16):  # a longer row's sum overflows
            yield f"softmax rows of {length}", [(n // length, length)], softmax


def time_case(name: str, case: Case, dtype: str, device: str) -> Result:
    _, shapes, function = case
    theirs = [(3 * torch.rand(shape, device=device)).to(getattr(torch, dtype)) for shape in shapes]
    ours = [kiln.from_dlpack(x, copy=True) for x in theirs]
    start = partial(peers.evaluating(function), kiln, *ours)
    got, wanted = torch.from_dlpack(start()).double(), function(torch, *(x.double() for x in theirs))
    wanted = wanted.to(theirs[0].dtype).double() if dtype == "float16" else wanted
    if not torch.allclose(got, wanted, rtol=1e-2 if dtype == "float16" else 1e-4, atol=1e-7):
        sys.exit(f"{name}: Kiln's result is wrong")
    del got, wanted
    finish = torch.cuda.synchronize if device != "cpu" else lambda: None
    contenders = [
        (start, lambda _: kiln.synchronize(device)),
        (partial(function, torch, *theirs), lambda _: finish()),
    ]
    seconds = seconds_in_turns(contenders, 3, SPINNING_SECONDS if device == "cpu" else 0)
    return Result(name, dict(zip(("kiln", "torch"), seconds, strict=True)), None)


def main() -> None:
    settle_environment()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default=str(kiln.empty(0).device))
    parser.add_argument("--dtypes", nargs="+", default=["float16", "float32", "float64", "int32"])
    parser.add_argument("--powers", nargs="+", type=int, default=[3, 5, 7, 9], help="of ten elements")
    parser.add_argument("--only", default="", help="a pattern that picks cases by name")
    parser.add_argument("--json", type=Path, help="write every time here")
    arguments = parser.parse_args()
    results = []
    for power in arguments.powers:
        for dtype in arguments.dtypes:
            for case in (case for case in cases(10**power, dtype) if re.search(arguments.only, case[0])):
                result = time_case(f"{case[0]}, {dtype}, 10^{power}", case, dtype, arguments.device)
                print(
                    f"{result.row}: {result.seconds['kiln'] * 1e6:.1f} us, {result.ratio:.2f}",
                    file=sys.stderr,
                )
                results.append(result)
    if arguments.json:
        arguments.json.write_text(json.dumps([dataclasses.asdict(r) for r in results], indent=1))
    cliffs = [result for result in results if result.ratio < CLIFF]
    print(f"{len(cliffs)} of {len(results)} cases are under {CLIFF}", table(cliffs), sep="\n\n")


if __name__ == "__main__":
    main()
