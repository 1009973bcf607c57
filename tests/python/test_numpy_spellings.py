"""Code that is written for NumPy gives the same results on Kiln."""

import re

import numpy
import pytest

import kiln
from support import assert_close, assert_same

HOST = {
    "a": numpy.random.default_rng(1).normal(size=(4, 4)) * 30,
    "c": numpy.arange(24, dtype="float32").reshape(2, 3, 4),
    "v": numpy.array([3.0, -1.0, 2.5, 2.5]),
    "i": numpy.array([2, 0, 2, 3]),
    "odd": numpy.array([numpy.inf, -numpy.inf, numpy.nan, 1.0]),
}

METHODS = """
    a.sum(); c.sum(1, np.float64); c.mean((0, 2), keepdims=True); a.std(0, ddof=1); c.var(1, np.float64)
    i.prod(); a.max(0); a.min(); a.argmax(1); a.argmin(); i.all(); i.any(); c.cumsum(); a.cumprod(1)
    c.reshape(4, -1); c.reshape((6, 4)); c.reshape(-1); v[:1].reshape(()); c.ravel(); a.T.flatten()
    c.transpose(); c.transpose(1, 0, 2); c.transpose((2, 0, 1)); v.transpose(0); c.swapaxes(0, -1)
    c[:1, :, :1].squeeze(); a.astype("float32"); a.copy(); a.clip(0); a.clip(max=1); a.round(1); a.dot(v)
    a.take(i, 1); v.repeat(2); a.argsort(0); i.nonzero(); np.sort(v).searchsorted(2.5, "right"); a.trace(1)
    a.diagonal(-1); (v * 1j).conj(); (v + 2j).real; (v + 2j).imag; c.nbytes; c.itemsize
    round(v[2]); round(a[0, 0], 2); divmod(v, 2); divmod(7, v)
"""
POSITIONS = """
    np.zeros(3, np.float32); np.full(2, 7, np.int8); np.ones_like([1, 2], float); np.eye(2, 3, 1, int)
    np.asarray([1], np.int16); np.arange(0, 3, 1, float); np.linspace(0, 1); np.linspace(0, 1, 4, False)
    np.stack([v, v], 1); np.roll(a, 1, 0); np.flip(a, 1); np.diff(a, 2, 0); np.tril(a, -1); np.sort(a, 0)
    np.tensordot(c, a, 1); np.quantile(a, 0.25, 1); np.count_nonzero(c, 0); np.fft.fftfreq(4, 0.1)
    np.fft.rfft(a, 6, 0, "ortho"); np.linalg.svd(a[:2], False).Vh.shape
"""
FUNCTIONS = """
    np.array([[1, 2]], float); np.identity(2); np.diag(v, 1); np.diag(a, -1); np.float32(v); np.int8(3)
    np.where(a > 0); np.where(v > 0, v, 0); np.round(a, -1); np.round(i * 17, -1); np.round(i, 2)
    np.round(c / 7, 2); np.dot(2.0, v); np.dot(v, [1, 2, 3, 4]); np.dot(c, a); np.dot(c, c.mT); np.outer(a, i)
    np.cross(v[:3], v[1:]); np.trace(a); np.median(a, 0); np.median(c); np.median(i); np.percentile(c, 30)
    np.percentile(a, [5, 95], 1); np.unique(i); np.unique(i, return_counts=True); np.unique(i, True, True)
    np.vstack([a, v]); np.vstack([1, 2]); np.hstack([v, 1, [2]]); np.hstack([a, a]); np.column_stack([a, v])
    np.split(a, 2, 1); np.split(v, [1, 9]); np.split(v, i[1:3]); np.array_split(c, 3, -1)
    np.array_split(v, 6); np.isclose(odd, odd); np.isclose(odd, -odd, equal_nan=True); np.isclose(1, odd)
    np.isclose(np.uint8(i), np.uint8(i + 1), atol=1); np.isclose(c / 10, 0.1, 0, 0); np.isclose(i > 0, i > 2)
    np.allclose(a, a + 1e-9); np.allclose(v, v + 1e-3); np.array_equal(i, [2, 0, 2, 3])
    np.array_equal(v, v[None]); np.concatenate([a, a], 1); np.power(v, 2); np.arctan2(v, i); np.mod(i, 2)
    np.linalg.norm(c); np.linalg.norm(v, 1); np.linalg.norm(a, 1); np.linalg.norm(a, np.inf, 0, True)
    np.linalg.norm(c, 1, (2, 0), True); np.linalg.norm(a, "nuc"); np.linalg.lstsq(a, v, rcond=0.5)[0]
    np.linalg.lstsq(np.arange(12.0).reshape(3, 4), v[1:], rcond=-1)[0]; np.median([1, np.inf])
    np.sort(a, None); np.argsort(a.T, None); np.ones(2, "f4"); i.astype("float")
    np.fft.fft2(c); np.fft.ifft2(c, (2, 2)); np.fft.irfft2(np.fft.rfft2(a))
"""


def given(module):
    return {"np": module} | {name: module.array(x) for name, x in HOST.items()}


def assert_matches(actual, expected):
    if isinstance(expected, tuple | list):
        assert type(actual) is type(expected)
        for pair in zip(actual, expected, strict=True):
            assert_matches(*pair)
    elif type(expected) in (bool, int):
        assert (type(actual), actual) == (type(expected), expected)
    else:
        assert_close(actual, expected, ulps=256, atol=1e-12)


@pytest.mark.parametrize("text", re.split(r"; |\n\s*", (METHODS + POSITIONS + FUNCTIONS).strip()))
def test_an_expression(text):
    assert_matches(eval(text, given(kiln)), eval(text, given(numpy)))


@pytest.mark.parametrize(
    "text",
    [
        "a.sort(0)", "a[1].sort()", "a[:, 1].fill(7)", "a.ravel()[3] = 0", "a.flatten()[3] = 0",
        "a.copy()[0] = 0", "np.array(a)[0] = 0", "a.astype(float)[0] = 0", "a.swapaxes(0, 1)[0] = 0",
        "np.split(a, 2)[1][0] = 0", "np.vstack([a])[0] = 0", "a[1:3].ravel()[0] = 0",
        "a[:, 1].ravel()[0] = 0", "a[:, ::2].ravel()[0] = 0", "a[0, ::-1].ravel()[0] = 0",
        "a[:1, 1].ravel()[0] = 0",
    ],
)  # fmt: skip
def test_a_write_reaches_the_base_where_numpys_does(text):
    ours, theirs = given(kiln), given(numpy)
    exec(text, ours)
    exec(text, theirs)
    assert_same(ours["a"], theirs["a"])


@pytest.mark.parametrize(
    "name",
    ["sum", "prod", "mean", "std", "var", "max", "any", "argmax", "argsort", "round", "transpose", "sort"],
)
def test_numpys_functions_take_kiln_arrays_though_they_call_their_methods(name):
    function = getattr(numpy, name)
    numpy.testing.assert_allclose(function(kiln.asarray(HOST["a"])), function(HOST["a"]), strict=True)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("a.sum(out=v)", ValueError, "sum: the result has shape"),
        ("a.std(ddof=1, correction=1)", ValueError, "std: ddof is another name"),
        ("np.linalg.lstsq(a, v, 0.1, rtol=0.1)", ValueError, "lstsq: rcond is another name"),
        ("np.where(v > 0, v)", ValueError, "where: give both"),
        ("np.split(v, 3)", ValueError, "split: an extent of 4 cannot be cut into 3"),
        ("np.array_split(v, 0)", ValueError, "into 0"),
        ("a.swapaxes(0, 2)", ValueError, "swapaxes: axis 2 is out of range"),
        ("np.diag(c)", ValueError, "diag: shape (2, 3, 4)"),
        ("np.linalg.norm(c, 1)", ValueError, "norm: there is none of order 1"),
        ("np.linalg.norm(v, 'fro')", ValueError, "norm: there is none of order 'fro'"),
        ("np.searchsorted(v, 1, 'up')", ValueError, "searchsorted: side is 'left' or 'right', not 'up'"),
        ("np.load('absent.npy')", FileNotFoundError, ": 'absent.npy'"),
    ],
)
def test_a_mistake_is_named(text, error, message):
    with pytest.raises(error, match=re.escape(message)):
        eval(text, given(kiln))


def test_a_type_equals_whatever_names_it():
    for name in kiln.float32, "float32", "f4", numpy.float32, numpy.dtype("float32"):
        assert (kiln.float32 == name, name == kiln.float32, kiln.float32 != name) == (True, True, False)
    for other in kiln.float64, "float64", float, "nonsense", None, 3:
        assert (kiln.float32 == other, kiln.float32 != other) == (False, True)


def test_what_is_like_a_numpy_array_is_on_the_default_device():
    assert kiln.zeros_like(HOST["v"]).device is kiln.Device()
