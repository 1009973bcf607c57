"""Isolated devices, whose workers these tests start and then kill."""

import os
import pickle
import queue
import signal
import time

import numpy as np
import pytest

import kiln


def replace_worker(device):
    generation = device.generation
    os.kill(device.worker_pid, signal.SIGKILL)
    while device.generation == generation:
        time.sleep(0.001)


def test_an_isolated_device_is_one_of_its_own():
    device, cpu = kiln.Device("cpu", isolated=True), kiln.Device("cpu")
    assert device is kiln.Device("isolated:cpu") is kiln.Device(cpu, isolated=True) is not cpu
    assert pickle.loads(pickle.dumps(device)) is device
    assert device.isolated
    assert device.worker_pid not in (None, os.getpid())
    assert (cpu.isolated, cpu.worker_pid, cpu.generation) == (False, None, 0)
    with pytest.raises(ValueError, match="isolated=True"):
        kiln.Device("cpu", deadline=1)
    with pytest.raises(ValueError, match="0 or more"):
        kiln.Device("cpu", isolated=True, deadline=-1)
    with pytest.raises(TypeError, match="callable"):
        kiln.Device("cpu", isolated=True, on_restart=3)


def test_the_worker_finds_the_libraries_of_the_wheels():
    a = np.random.default_rng(0).random((96, 96))
    x = kiln.asarray(a, device=kiln.Device("cpu", isolated=True))
    np.testing.assert_allclose(np.asarray(kiln.linalg.solve(x, x @ x)), a, atol=1e-9)
    np.testing.assert_allclose(np.asarray(kiln.fft.rfft(x)), np.fft.rfft(a), atol=1e-12)


def test_memory_is_copied_but_never_shared():
    x = kiln.arange(3, device=kiln.Device("cpu", isolated=True))
    assert np.from_dlpack(x, device="cpu").tolist() == [0, 1, 2]
    with pytest.raises(BufferError, match="another process"):
        np.from_dlpack(x)
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(x, copy=False)
    with pytest.raises(ValueError, match="another process"):
        _ = x.device.stream


def test_arrays_go_stale_and_the_callback_loads_new_ones():
    reloaded = queue.Queue()
    device = kiln.Device(
        isolated=True, on_restart=lambda on, cause: reloaded.put((kiln.asarray([4, 5], device=on), cause))
    )
    old, pid = kiln.asarray([1, 2], device=device), device.worker_pid
    replace_worker(device)
    new, cause = reloaded.get(timeout=60)
    assert "signal 9" in cause
    assert device.worker_pid != pid
    assert np.asarray(new).tolist() == [4, 5]
    with pytest.raises(kiln.StaleError, match="stale"):
        np.asarray(old)


def test_a_spent_budget_loses_the_device():
    device = kiln.Device("cpu", isolated=True, failure_limit=1)
    replace_worker(device)
    assert device.worker_pid is None
    with pytest.raises(kiln.DeviceLostError, match="budget"):
        kiln.asarray([1], device=device)
    assert int(kiln.asarray(1, device=kiln.Device("cpu", isolated=True, failure_limit=50))) == 1


def test_synchronize_tells_once_of_work_that_was_lost():
    device = kiln.Device("cpu", isolated=True)
    kiln.eval(kiln.arange(5, device=device) + 1)
    replace_worker(device)
    with pytest.raises(kiln.DeviceLostError, match="signal 9"):
        kiln.synchronize(device)
    kiln.synchronize(device)
