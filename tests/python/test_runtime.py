"""Laziness, devices, memory, threads and signals."""

import ast
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import kiln
from support import run_python, settled_live_bytes

# Defines slow(), an expression that takes a second or two on any device.
SLOW = """
    import time, kiln
    def slow_sum(count):
        return kiln.sum(kiln.log1p(kiln.arange(count, dtype=kiln.float64)))
    def seconds_for(count):
        start = time.monotonic()
        float(slow_sum(count))
        return time.monotonic() - start
    count = 1 << 22
    while min(seconds_for(count), seconds_for(count)) < 0.05:
        count *= 2
    def slow():
        return slow_sum(24 * count)
"""


def test_an_expression_is_one_kernel_that_runs_when_asked_for():
    x = kiln.asarray(np.ones(1000))
    launches = kiln.stats()["launches"]
    y, z = kiln.exp(-0.5 * x) + 1, x * 2
    assert kiln.stats()["launches"] == launches
    kiln.eval(y, z)
    kiln.synchronize()
    assert z.tolist() == [2] * 1000
    assert kiln.stats()["launches"] == launches + 1
    with pytest.raises(TypeError, match="Kiln arrays"):
        kiln.eval([y])


def test_a_long_loop_needs_no_eval_and_leaks_nothing():
    live, x = settled_live_bytes(), kiln.zeros(8, dtype=kiln.float32)
    for _ in range(50_000):
        x = x + 1
        x += 1
    assert float(x[0]) == 100_000
    del x
    assert kiln.stats()["live_bytes"] <= live


def test_devices():
    default, cpu = kiln.Device(), kiln.Device("cpu", isolated=False)
    assert kiln.Device(default.name) is default is kiln.ones(1).device is kiln.sin(1.0).device
    assert {default, cpu} <= set(kiln.__array_namespace_info__().devices())
    assert kiln.ones(1, device="cpu").device is kiln.ones(1).to_device("cpu").device is cpu
    assert (kiln.ones(1, device=cpu) + np.ones(1)).device is cpu
    assert repr(cpu) == "kiln.Device('cpu')"
    with pytest.raises(ValueError, match="tpu"):
        kiln.ones(1, device="tpu")
    with pytest.raises(OSError, match=r"(?i)cuda"):
        kiln.Device("cuda:15")


def test_devices_do_not_mix():
    if kiln.Device().name == "cpu":
        pytest.skip("the default device is the CPU")
    with pytest.raises(ValueError, match="to_device"):
        kiln.ones(1) + kiln.ones(1, device="cpu")


def test_the_memory_limit():
    live = settled_live_bytes()
    kiln.trim_memory()
    kiln.reset_peak()
    kiln.set_memory_limit(live + 2**24)
    try:
        with pytest.raises(MemoryError):
            kiln.eval(kiln.arange(2**22))
        kiln.eval(kiln.arange(2**20))
        assert 2**23 <= kiln.stats()["peak_bytes"] - live < 2**24
    finally:
        kiln.set_memory_limit(None)


def test_threads_read_one_pending_array_and_write_their_own_rows():
    pending, rows = kiln.cumulative_sum(kiln.ones(100_000)), kiln.zeros((8, 100))
    everything, ready = rows[:], threading.Barrier(8)

    def work(number):
        ready.wait()
        for _ in range(50):
            rows[number] += 1
            kiln.eval(everything)
        return float(pending[-1])

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [100_000] * 8
    assert everything.tolist() == [[50] * 100] * 8


def test_ctrl_c_interrupts_each_kind_of_wait_and_other_threads_run_meanwhile():
    printed = run_python(
        SLOW
        + """
    import os, signal, threading
    signal.signal(signal.SIGINT, signal.default_int_handler)
    x = slow()
    kiln.eval(x)
    for wait in (float, str, kiln.Array.tolist, lambda _: kiln.synchronize()):
        # The timer's thread needs the GIL in order to send the signal.
        threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            wait(x)
        except KeyboardInterrupt:
            print("interrupted")
    start = time.monotonic()
    print(float(x) > count, time.monotonic() - start > 0.05)
    """
    )
    assert printed.split() == ["interrupted"] * 4 + ["True", "True"]


def test_numpy_is_not_needed():
    printed = run_python("""
        import sys
        sys.modules["numpy"] = None
        import kiln
        print(kiln.sum(kiln.asarray([[1, 2j], [3, 4]]), axis=0).tolist())
    """)
    assert printed == "[(4+0j), (4+2j)]"


def test_the_stub_and_the_namespace_list_all_that_the_extension_has():
    stub = ast.parse(Path(kiln.__file__).with_name("_core.pyi").read_text())
    declared = {node.name for node in stub.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    assert declared == {name for name, value in vars(kiln._core).items() if callable(value)}
    assert set(kiln._core.elementwise_names) <= set(kiln.__all__)
    assert all(getattr(kiln, name).__doc__ for name in kiln.__all__ if callable(getattr(kiln, name)))


def test_synchronize_waits_for_a_default_device_that_was_never_named():
    program = (
        "import kiln; waited = []; kiln._core.synchronize = waited.append;"
        "kiln.eval(kiln.ones(3) + 1); kiln.synchronize(); print(kiln.Device() in waited)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "True"
