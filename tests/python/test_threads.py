"""The number of the CPU's threads, and the limits that other packages set."""

import subprocess
import sys
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import kiln


def test_the_number_is_set_and_restored():
    usual = kiln.get_num_threads()
    x = kiln.asarray(np.random.default_rng(0).random((500, 900), dtype=np.float32), device="cpu")
    sums = []
    for count in (1, 5):
        kiln.set_num_threads(count)
        assert kiln.get_num_threads() == count
        sums.append(np.asarray(kiln.sum(kiln.exp(x), axis=0)).tobytes())
    with pytest.raises(ValueError, match="from 1 to 1024"):
        kiln.set_num_threads(-2)
    kiln.set_num_threads(None)
    assert kiln.get_num_threads() == usual
    assert sums[0] == sums[1]


def test_threadpoolctl_sees_and_limits_the_pool():
    usual = kiln.get_num_threads()
    with threadpool_limits(usual + 1):
        assert kiln.get_num_threads() == usual + 1
        assert [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "kiln"] == [
            usual + 1
        ]
    assert kiln.get_num_threads() == usual


def test_a_limit_on_blas_holds_for_products_through_openblas():
    x = kiln.asarray(np.ones((700, 700), dtype=np.complex128), device="cpu")
    np.asarray(x @ x)
    time.sleep(0.3)  # for OpenBLAS's threads to stop spinning
    with threadpool_limits(1, user_api="blas"):
        wall, busy = time.perf_counter(), time.process_time()
        np.asarray(x @ x)
        assert time.process_time() - busy < 1.3 * (time.perf_counter() - wall)


FORK_AFTER_PYFFTW = """
import os, signal, kiln, numpy, pyfftw
x = numpy.ones(1024, dtype=complex)  # so short that the thread which forks transforms it
pyfftw.builders.fft(x, threads=4, planner_effort="FFTW_ESTIMATE")
def total():
    return round(float(abs(kiln.fft.fft(kiln.asarray(x, device="cpu"))).sum()))
print(total(), flush=True)
if not os.fork():
    signal.alarm(10)
    print(total(), flush=True)
    os._exit(0)
os.wait()
"""


def test_a_child_transforms_after_pyfftw_has_planned_for_threads():
    run = subprocess.run(
        [sys.executable, "-c", FORK_AFTER_PYFFTW], capture_output=True, text=True, check=True
    )
    assert run.stdout.split() == ["1024", "1024"]
