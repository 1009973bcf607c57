"""Under RLIMIT_AS, a call to FFTW or OpenBLAS gives its result or MemoryError, and the process goes on."""

import os
import resource
import subprocess
import sys

import pytest

import kiln

MIB = 1 << 20


def calls():
    rng = kiln.random.default_rng(1)
    a, stack = rng.normal(size=(300, 300)), rng.normal(size=(8, 100, 100))
    smooth, prime = rng.normal(size=1 << 17), rng.normal(size=200003)
    definite = kiln.sum(a[:, None, :20] * a[:, :20], axis=2) + 300 * kiln.eye(300)
    kiln.eval(a, stack, smooth, prime, definite)
    return {
        "fft": lambda: kiln.fft.fft(smooth),
        "fft of a prime": lambda: kiln.fft.fft(prime),
        "rfft and back": lambda: kiln.fft.irfft(kiln.fft.rfft(prime.astype("float32")), n=prime.size),
        "fftn": lambda: kiln.fft.fftn(stack),
        "product": lambda: (a * 1j) @ a,  # OpenBLAS has the complex ones
        "products": lambda: (stack * 1j) @ stack,
        "qr": lambda: kiln.linalg.qr(a)[1],
        "solves": lambda: kiln.linalg.solve(stack, stack.mT),
        "cholesky": lambda: kiln.linalg.cholesky(definite),
        "svd": lambda: kiln.linalg.svd(stack[0])[1],
    }


def leave_room(size):
    with open("/proc/self/statm") as statm:
        mapped = int(statm.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + size, resource.RLIM_INFINITY))


def sweep(start):
    def total(call):
        return float(kiln.sum(abs(call())))

    cases, results, refused = calls(), [], set()
    if start != "cold":
        results = [(name, total(call)) for name, call in cases.items()]
    for room in (0, 1, 3, 6, 12, 24, 48, 100, 150, 220, 400, 800):
        for name, call in cases.items():
            if start == "forked" and not os.fork():
                os._exit(0)
            leave_room(room * MIB)
            try:
                results.append((name, total(call)))
            except MemoryError:
                assert room < (400 if start == "cold" else 100), (name, room)
                refused.add(name)
            resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
    assert refused == set(cases)
    expected = {name: total(call) for name, call in cases.items()}
    for name, value in results:
        assert value == pytest.approx(expected[name], rel=1e-5), name


@pytest.mark.parametrize("start", ["cold", "warm", "forked"])
@pytest.mark.parametrize("libraries", ["the wheels'", "the system's"])
def test_a_call_gives_its_result_or_memory_error(start, libraries):
    if kiln.Device().name != "cpu":
        pytest.skip("a driver's own use of address space is not Kiln's to bound")
    if any(name in os.environ.get("LD_PRELOAD", "") for name in ("asan", "tsan")):
        pytest.skip("a sanitizer cannot run under a limit on address space")
    settings = {"KILN_THREADS": "3", "KILN_COMPILE": "never"}
    if libraries == "the system's":  # which Kiln tries after an empty setting
        settings |= dict.fromkeys(("KILN_OPENBLAS", "KILN_FFTW", "KILN_FFTWF"), "")
        probe = "import kiln; kiln.fft.fft(kiln.linalg.inv(kiln.eye(20)))"
        if subprocess.run([sys.executable, "-c", probe], env=os.environ | settings, check=False).returncode:
            pytest.skip("the system has no OpenBLAS or no FFTW")
    subprocess.run([sys.executable, __file__, start], env=os.environ | settings, check=True, timeout=120)


if __name__ == "__main__":
    sweep(sys.argv[1])
