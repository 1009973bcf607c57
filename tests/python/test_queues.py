"""Queues, pinned memory, and copies that do not wait."""

import asyncio
import gc
import json
import weakref

import numpy as np
import pytest

import kiln
from support import run_python


def test_work_on_several_queues_gives_the_results_of_one(tmp_path):
    first, second = kiln.Queue(), kiln.Queue()
    x = kiln.asarray(np.zeros(1 << 16, dtype=np.int32))
    with kiln.tracing(tmp_path / "trace.json"):
        for _ in range(10):
            with first:
                kiln.eval(x := x + 1)
                with second:
                    kiln.eval(x := x + 1)
                kiln.eval(x := x + 1)
    first.future().wait()
    assert (np.asarray(x) == 30).all()
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tracks = [event["tid"] for event in events if event.get("cat") == "kernel"]
    counts = sorted(map(tracks.count, set(tracks)))
    assert counts == ([10, 20] if kiln.Device().name.startswith(("cuda", "opencl")) else [30])


def test_queues_are_freed_with_their_objects_even_if_left_out_of_order():
    for _ in range(20):
        first, second = kiln.Queue().__enter__(), kiln.Queue().__enter__()
        first.__exit__()
        assert float(kiln.sum(kiln.ones(4))) == 4
        second.__exit__()
    with pytest.raises(ValueError, match="no CUDA streams"):
        kiln.Queue("cpu", stream=0)


def test_a_pipeline_can_be_awaited():
    async def serve(number):
        host, out = (kiln.pinned_empty((100, 3), dtype=kiln.float32) for _ in range(2))
        host[:] = number
        x, _ = kiln.upload_async(host)
        await kiln.download_async(x * 2, out)
        return np.unique(out).tolist()

    async def main():
        return await asyncio.gather(*map(serve, range(8)))

    assert asyncio.run(main()) == [[2 * number] for number in range(8)]


@pytest.mark.parametrize("shape", [(), (0, 2), 5])
def test_memory_lasts_as_long_as_its_copy(shape):
    host = np.full(shape, 7, dtype=np.int16)
    watch = weakref.ref(host)
    x, done = kiln.upload_async(host)
    del host
    gc.collect()
    assert watch() is not None
    done.wait()
    out = kiln.pinned_empty(shape, dtype="int16")
    assert watch() is None
    kiln.download_async(x, out).wait()
    assert (out == 7).all()


def test_copies_refuse_what_they_would_misread():
    x = kiln.ones((2, 3))
    with pytest.raises(ValueError, match="row-major"):
        kiln.upload_async(np.ones((2, 3)).T)
    with pytest.raises(ValueError, match="byte order"):
        kiln.upload_async(np.ones(3, dtype=np.dtype("f8").newbyteorder()))
    with pytest.raises(TypeError, match="NumPy array"):
        kiln.upload_async([1, 2])
    with pytest.raises(TypeError, match="int64"):
        kiln.download_async(x, np.empty((2, 3), dtype=np.int64))
    with pytest.raises(ValueError, match="shape"):
        kiln.download_async(x, np.empty((3, 2)))
    with pytest.raises(ValueError, match="-8 bytes"):
        kiln.pinned_empty(-1)
    with pytest.raises(IndexError):
        kiln.download_async(kiln.take(kiln.ones(2), kiln.asarray([5])), np.empty(1)).wait()


def test_exit_is_clean_with_a_copy_under_way():
    program = """
        import kiln
        queue = kiln.Queue().__enter__()
        kiln.download_async(kiln.arange(1 << 22), kiln.pinned_empty(1 << 22, dtype=kiln.int64))
        print("ended")
    """
    assert run_python(program) == "ended"
