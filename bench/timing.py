"""Timing, and the table that reports it."""

import math
import os
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

BATCHES = 7
BATCH_SECONDS = 0.03
TURNS, TURN_SECONDS = 9, 0.003
SPINNING_SECONDS = 0.03  # longer than OpenMP's idle threads keep a core busy
WARMING_SECONDS = 0.25  # another library's idle threads spin for a while


ENVIRONMENT = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # else page faults would make every CPU peer look slow
    "THP_MEM_ALLOC_ENABLE": "1",
    "KMP_BLOCKTIME": "10",  # OpenMP's idle threads spin through a batch, but not through the next library's
    "OPENBLAS_THREAD_TIMEOUT": "25",  # likewise, as a power of two cycles
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}

Contender = tuple[Callable[[], Any], Callable[[Any], Any]]  # starts a call; waits for the latest one


def settle_environment() -> None:
    """Starts the program again if need be, since libraries read these settings as they load."""
    if any(name not in os.environ for name in ENVIRONMENT):
        os.execve(sys.executable, [sys.executable, *sys.argv], {**ENVIRONMENT, **os.environ})


def time_batch(start: Callable[[], Any], wait: Callable[[Any], Any], calls: int) -> float:
    began = time.perf_counter()
    for _ in range(calls - 1):
        start()
    wait(start())
    return (time.perf_counter() - began) / calls


def seconds_to_warm(on_gpu: bool) -> float:
    """On the CPU, long enough for Kiln's second tier to have compiled what it will."""
    return 0 if on_gpu else 1.5


def warmed(batch: Callable[[int], float], seconds: float) -> Callable[[int], float]:
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        batch(1)
    return batch


def calls_per_turn(batch: Callable[[int], float]) -> int:
    each = min(batch(1), batch(2))
    return int(TURN_SECONDS / (min(each, batch(10)) if each < TURN_SECONDS / 10 else each)) + 2


def medians_by_turns(
    batches: Sequence[Callable[[int], float]], counts: list[int], turn_count: int, warming: float
) -> list[float]:
    turns = [
        [warmed(batch, warming)(calls) for batch, calls in zip(batches, counts, strict=True)]
        for _ in range(turn_count)
    ]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def seconds_in_turns(contenders: list[Contender], turn_count: int = TURNS, warming: float = 0) -> list[float]:
    """Medians of short batches, taken by turns: a call of a few microseconds varies with the host's load."""
    batches = [partial(time_batch, *contender) for contender in contenders]
    return medians_by_turns(batches, [calls_per_turn(batch) for batch in batches], turn_count, warming)


def seconds_per_call(
    start: Callable[[], Any], wait: Callable[[Any], Any], warming: float = WARMING_SECONDS
) -> float:
    """The median over batches of calls, each batch followed by a wait for the device."""
    batch = partial(time_batch, start, wait)
    calls = 1
    batch(calls)
    warmed(batch, warming)
    while (each := batch(calls)) * calls < BATCH_SECONDS / 2:
        calls = int(BATCH_SECONDS / each) + 1
    if each > 1:  # too slow to be the fastest, or to repeat
        return each
    return statistics.median(batch(calls) for _ in range(BATCHES if each < 0.1 else 3))


def is_kiln(name: str) -> bool:
    return name.partition(".")[0] == "kiln"


def ratio_of(seconds: dict[str, float]) -> float:
    """The fastest peer's time over Kiln's best; NaN if there is no peer."""
    peers = (t for name, t in seconds.items() if not is_kiln(name))
    return min(peers, default=math.nan) / min(t for name, t in seconds.items() if is_kiln(name))


def seconds_side_by_side(contenders: dict[str, Contender], warming: float) -> dict[str, float]:
    """Times each, and then Kiln and its closest peers by turns, since a machine's speed drifts."""
    seconds = {name: seconds_per_call(*contender, warming) for name, contender in contenders.items()}
    best = min((t for name, t in seconds.items() if not is_kiln(name)), default=math.inf)
    close = [name for name, t in seconds.items() if is_kiln(name) or t < 1.5 * best]
    if not 1 / 3 < ratio_of(seconds) < 3:
        return seconds
    batches = [partial(time_batch, *contenders[name]) for name in close]
    counts = [int(BATCH_SECONDS / seconds[name]) + 1 for name in close]
    medians = medians_by_turns(batches, counts, BATCHES, min(warming, SPINNING_SECONDS))
    return seconds | dict(zip(close, medians, strict=True))


@dataclass(frozen=True)
class Result:
    row: str
    seconds: dict[str, float]  # by library
    limit: float | None  # the row's bytes at the speed of a copy
    figures: dict[str, float] = field(default_factory=dict)  # more about Kiln's run, by heading

    @property
    def ratio(self) -> float:
        return ratio_of(self.seconds)


def table(results: list[Result]) -> str:
    """Markdown, in microseconds."""
    names = list(dict.fromkeys(name for result in results for name in result.seconds))
    headings = list(dict.fromkeys(heading for result in results for heading in result.figures))
    columns = [*names, "limit", "ratio", *headings]
    lines = [["row", *columns], ["---", *["--:"] * len(columns)]]
    for result in results:
        times = [*(result.seconds.get(name) for name in names), result.limit]
        cells = ["" if t is None else f"{t * 1e6:.{1 if t < 2e-5 else 0}f}" for t in times]
        ratio = "" if math.isnan(result.ratio) else f"{result.ratio:.2f}"
        figures = [f"{result.figures[h]:.3g}" if h in result.figures else "" for h in headings]
        lines.append([result.row, *cells, ratio, *figures])
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)
