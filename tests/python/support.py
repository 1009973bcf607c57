"""Strategies for NumPy arrays, and comparisons of Kiln's results with NumPy's."""

import gc
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln

INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float16", "float32", "float64")
COMPLEX = ("complex64", "complex128")
EXACT = ("bool", *INTEGERS)
REAL = EXACT + FLOATS
ALL = REAL + COMPLEX

on_cpu = kiln.Device().name == "cpu"
needs_to_be_a_numpy_dtype = pytest.mark.xfail(
    np.lib.NumpyVersion(np.__version__) >= "2.6.0",
    reason="numpy.dtype ignores __class__ from 2.6",
    strict=True,
)

MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}


def shapes(min_dims=0, max_dims=4, min_side=0, max_side=6):
    return hnp.array_shapes(min_dims=min_dims, max_dims=max_dims, min_side=min_side, max_side=max_side)


def small_numbers(rng, shape, dtype, special=False):
    """Small whole numbers, so that ties are common and sums exact; `special` adds NaN and infinities."""
    dtype = np.dtype(dtype)
    low, high = {"b": (0, 2), "u": (0, 9)}.get(dtype.kind, (-4, 5))
    values = np.asarray(rng.integers(low, high, shape)).astype(dtype)
    if dtype.kind == "c":
        values.imag = rng.integers(low, high, shape)
    if special and dtype.kind == "f":
        oddities = rng.choice([np.nan, np.inf, -np.inf, -0.0], shape)
        values = np.where(rng.random(shape) < 0.15, oddities, values).astype(dtype)
    return values


generators = st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def arrays(draw, dtypes=ALL, shape=None, special=False):
    extents = shape if isinstance(shape, tuple) else draw(shapes() if shape is None else shape)
    return small_numbers(draw(generators), extents, draw(st.sampled_from(dtypes)), special)


def axis_of(a):
    return st.integers(-a.ndim, a.ndim - 1)


def axes_of(a):
    return st.none() | hnp.valid_tuple_axes(a.ndim) | (axis_of(a) if a.ndim else st.nothing())


def assert_same(actual, expected):
    """The shape, type and values are the same, with NaN equal to NaN."""
    assert isinstance(actual, kiln.Array)
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


def assert_close(actual, expected, ulps=8, atol=0.0):
    expected = np.asarray(expected)
    if expected.dtype.kind not in "fc":
        return assert_same(actual, expected)
    assert isinstance(actual, kiln.Array)
    limits = np.finfo(expected.dtype)
    rtol, atol = ulps * float(limits.eps), atol + float(limits.smallest_normal)
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=rtol, atol=atol, strict=True)


def settled_live_bytes():
    """A baseline that earlier tests' garbage and queued work cannot lower later."""
    gc.collect()
    kiln.synchronize()
    return kiln.stats()["live_bytes"]


def in_threads(function, count):
    """Calls the function with each number below `count`, all at once, and raises what any of them raises."""
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(function, range(count)))


def run_python(source):
    """Runs a program in a fresh interpreter, which must exit cleanly, and gives what it printed."""
    done = subprocess.run(
        [sys.executable, "-W", "ignore:The global interpreter lock", "-c", textwrap.dedent(source)],
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def peak_bytes(function):
    before = settled_live_bytes()
    kiln.reset_peak()
    kiln.eval(function())
    kiln.synchronize()
    return kiln.stats()["peak_bytes"] - before
