"""The fft extension, against NumPy's transforms in float64."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln
from support import ALL, REAL, arrays, assert_close, assert_same, axis_of, shapes

NORMS = st.sampled_from(["backward", "ortho", "forward"])


def check(name, a, x=None, **options):
    is_single = a.dtype in (np.float16, np.float32, np.complex64)
    expected = getattr(np.fft, name)(a.astype(np.result_type(a, np.float64)), **options)
    x = kiln.asarray(a) if x is None else x
    actual = np.asarray(getattr(kiln.fft, name)(x, **options))
    narrow = np.complex64 if expected.dtype.kind == "c" else np.float32
    assert (actual.shape, actual.dtype) == (expected.shape, narrow if is_single else expected.dtype)
    scale = max(np.linalg.norm(expected), np.linalg.norm(a.astype(complex)) / max(a.size, 1))
    assert np.linalg.norm(actual - expected) <= 16 * np.finfo(actual.dtype).eps * scale
    assert_same(x, a)


@given(st.sampled_from(["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]), NORMS, st.data())
def test_along_an_axis(name, norm, data):
    a = data.draw(arrays(REAL if name in ("rfft", "ihfft") else ALL, shapes(1, 3, max_side=20)))
    axis = data.draw(axis_of(a))
    n = data.draw(st.integers(1, 24) | (st.none() if a.shape[axis] > 1 else st.nothing()))
    if a.size or name not in ("irfft", "hfft"):  # NumPy reads a first term that is not there
        check(name, a, n=n, axis=axis, norm=norm)


@given(st.sampled_from(["fftn", "ifftn", "rfftn", "irfftn"]), NORMS, st.data())
def test_along_axes(name, norm, data):
    a = data.draw(arrays(REAL if name == "rfftn" else ALL, shapes(1, 5, min_side=2, max_side=5)))
    axes = data.draw(hnp.valid_tuple_axes(a.ndim, min_size=1))
    s = data.draw(st.none() | st.tuples(*(st.integers(1, 7) for _ in axes)))
    transposed = kiln.permute_dims(kiln.asarray(a.T.copy()), range(a.ndim)[::-1])
    check(name, a, data.draw(st.sampled_from([None, transposed])), s=s, axes=axes, norm=norm)


@pytest.mark.parametrize(
    ("shape", "axis", "dtype"),
    [
        ((3**12,), 0, "float64"),
        ((2**20, 2), 0, "float32"),
        ((2 * 3**5 * 5**2 * 7**2,), 0, "float64"),
        ((131_101, 2), 0, "float32"),
        ((301, 515), 0, "float32"),
    ],
)
def test_long_and_many_lines(dtype, shape, axis):
    if kiln.Device().name.startswith("opencl"):
        pytest.skip("OpenCL hands these to the CPU")
    a = np.random.default_rng(0).standard_normal(shape).astype(dtype)
    check("rfft", a, axis=axis)
    z = a + 1j * a[::-1]
    for name in ("fft", "ifft", "irfft"):
        check(name, z, axis=axis, n=shape[axis])


@given(st.integers(1, 30), st.sampled_from([1.0, 0.1, -3.0]), st.sampled_from(["fftfreq", "rfftfreq"]))
def test_frequencies(n, d, name):
    expected = getattr(np.fft, name)(n, d)
    assert_same(getattr(kiln.fft, name)(n, d=d), expected)
    assert_close(getattr(kiln.fft, name)(n, d=d, dtype=kiln.float32), expected.astype(np.float32))


@given(arrays(shape=shapes(1)), st.sampled_from(["fftshift", "ifftshift"]), st.data())
def test_shifts(a, name, data):
    axes = data.draw(st.none() | axis_of(a) | hnp.valid_tuple_axes(a.ndim, min_size=1))
    assert_same(getattr(kiln.fft, name)(kiln.asarray(a), axes=axes), getattr(np.fft, name)(a, axes))


def test_lengths_alone_name_the_last_axes():
    x = kiln.ones((2, 3, 4))
    assert kiln.fft.rfftn(x, s=(-1, 10)).shape == (2, 3, 6)
    with pytest.raises(ValueError, match="2 lengths for 1 axes"):
        kiln.fft.fftn(x, s=(2, 2), axes=(0,))
    with pytest.raises(ValueError, match="cannot be 0 points"):
        kiln.fft.fft(x, n=0)
    with pytest.raises(ValueError, match="norm is 'backward'"):
        kiln.fft.fft(x, norm="unit")
