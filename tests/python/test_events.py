"""Futures, asyncio and traces."""

import asyncio
import functools
import json
import math
import os
import select
import time

import numpy as np
import pytest

import kiln


def slow_sum(count):
    return kiln.sum(kiln.log1p(kiln.arange(count, dtype=kiln.float64)))


@functools.cache
def slow_count():
    def seconds_for(count):
        start = time.monotonic()
        float(slow_sum(count))
        return time.monotonic() - start

    count = 1 << 20
    while seconds_for(count) < 0.04 or seconds_for(count) < 0.04:
        count *= 2
    return 5 * count


def slow():
    """Give an expression that takes at least a fifth of a second."""
    return slow_sum(slow_count())


def open_descriptors():
    return len(os.listdir("/proc/self/fd"))


def test_a_future_can_be_waited_for_polled_and_selected():
    x = slow()
    future = kiln.eval_async(x)
    assert isinstance(future, kiln.Future)
    assert not future.done()
    with pytest.raises(TimeoutError):
        future.wait(timeout=0.001)
    with pytest.raises(ValueError, match="NaN"):
        future.wait(math.nan)
    descriptor = future.open_fd()
    assert select.select([descriptor], [], [], 120)[0] == [descriptor]
    os.close(descriptor)
    assert future.done()
    future.wait(0)
    assert float(x) == pytest.approx(math.lgamma(slow_count() + 1))


def test_the_loop_runs_and_its_thread_sleeps_during_an_await():
    async def main(x):
        future, ticks = kiln.eval_async(x), []
        asyncio.get_running_loop().call_later(0.005, lambda: ticks.append(future.done()))
        wall, busy = time.monotonic(), time.thread_time()
        await future
        assert time.thread_time() - busy < 0.1 * (time.monotonic() - wall)
        assert ticks == [False]
        await future

    asyncio.run(main(slow()))


def test_cancelling_one_await_leaves_the_others_and_the_work():
    async def main(x):
        future = kiln.eval_async(x)
        patient = asyncio.ensure_future(future)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(future, 0.005)
        await patient
        assert future.done()

    x = slow()
    before = open_descriptors()
    asyncio.run(main(x))
    deadline = time.monotonic() + 5
    while open_descriptors() > before:
        assert time.monotonic() < deadline


def test_thousands_of_awaits_take_few_descriptors():
    async def wait(future):
        await future

    async def main(x):
        future = kiln.eval_async(x)
        everyone = asyncio.gather(*(wait(future) for _ in range(2000)))
        await asyncio.sleep(0)
        assert open_descriptors() < before + 300
        assert await everyone == [None] * 2000

    x = slow()
    before = open_descriptors()
    asyncio.run(main(x))


def test_an_await_raises_the_failure_each_time():
    async def main():
        future = kiln.eval_async(kiln.take(kiln.arange(3), kiln.asarray([7])))
        for _ in range(2):
            with pytest.raises(IndexError, match="index 7"):
                await future
        await kiln.eval_async()

    asyncio.run(main())


def test_a_trace_is_json_with_named_tracks_even_after_an_exception(tmp_path):
    def work():
        with kiln.tracing(tmp_path / "trace.json"):
            x = kiln.asarray(np.ones((8, 8), dtype=np.float32))
            kiln.eval(kiln.sum(kiln.tanh(x), axis=0), kiln.sort(x))
            with pytest.raises(ValueError, match="already"), kiln.tracing(tmp_path / "inner.json"):
                pass
            raise KeyError

    with pytest.raises(KeyError):
        work()
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    kernels = {event["name"]: event for event in events if event.get("cat") == "kernel"}
    assert tracks[kernels["tanh, sum: float32"]["tid"]] == f"{kiln.Device()}, queue 0"
    assert any(name.startswith("sort") for name in kernels)
    with pytest.raises(OSError, match="absent"), kiln.tracing(tmp_path / "absent" / "trace.json"):
        pass
