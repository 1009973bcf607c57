"""The special functions against SciPy, and bit casts against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scipy import special

import kiln
from support import ALL, assert_close, assert_same, generators, shapes

ULPS = 32
REFERENCES = {
    "lgamma": special.gammaln,
    "digamma": special.digamma,
    "erfinv": special.erfinv,
    "expit": special.expit,
    "i0": special.i0,
    "j0": special.j0,
}


def absolute_error(name, x):
    """In roundings. These have zeros, and SciPy's j0 rounds a large phase."""
    negative = 1 + 8 * (x < 0) * np.log1p(abs(x))
    return {"lgamma": negative, "digamma": negative, "j0": 1 + np.sqrt(abs(x)) / 8}.get(name, 0)


@given(
    st.sampled_from(list(REFERENCES)),
    st.sampled_from(["float32", "float64"]),
    generators,
    st.sampled_from([1e-30, 1e-3, 1, 4, 30, 700, 1e6]),
)
def test_values(name, dtype, rng, scale):
    x = rng.uniform(-scale, scale, 512).astype(dtype)
    wide, limits = x.astype("float64"), np.finfo(dtype)
    expected, actual = REFERENCES[name](wide).astype(dtype), np.asarray(getattr(kiln, name)(kiln.asarray(x)))
    allowed = ULPS * limits.eps * (abs(expected) + absolute_error(name, wide)) + limits.smallest_normal
    if name == "digamma":  # SciPy rounds the angle in its reflection
        allowed += (
            8 * np.finfo(float).eps * (x < 0) * np.minimum(abs(wide), 1) * special.polygamma(1, wide % 1)
        )
    assert actual.dtype == dtype
    assert not x[
        ~((abs(actual - expected) <= allowed) | (actual == expected) | np.isnan(actual) & np.isnan(expected))
    ].size


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("lgamma", [0, -1, 1, 2, np.inf, np.nan], [np.inf, np.inf, 0, 0, np.inf, np.nan]),
        (
            "digamma",
            [0, -0.0, -1, np.inf, -np.inf, np.nan],
            [-np.inf, np.inf, np.nan, np.inf, np.nan, np.nan],
        ),
        (
            "erfinv",
            [-1, 0, 1, 1.5, np.nan, 1 - 2**-53],
            [-np.inf, 0, np.inf, np.nan, np.nan, 5.8635847487551676],
        ),
        ("expit", [-np.inf, -800, 0, 800, np.inf, np.nan], [0, 0, 0.5, 1, 1, np.nan]),
        (
            "i0",
            [0, 713, -720, np.inf, np.nan, 1e308],
            [1, 6.705128263670996e307, np.inf, np.inf, np.nan, np.inf],
        ),
        ("j0", [0, 1e-300, -np.inf, np.inf, np.nan, 1e15], [1, 1, 0, 0, np.nan, special.jv(0, 1e15)]),
    ],
)
def test_the_ends_of_the_ranges(name, x, expected):
    assert_close(getattr(kiln, name)(kiln.asarray(x)), np.array(expected, float), ULPS)


def test_derivatives_of_any_order():
    x = np.array([-31.3, -7.75, -2.5, -0.1, 0.3, 1.9, 2.1, 11.5, 19.9, 20.5, 24.5, 90])
    for name, reference in [
        ("digamma", lambda n: special.polygamma(n, x)),
        ("i0", lambda n: special.ivp(0, x, n)),
        ("j0", lambda n: special.jvp(0, x, n)),
    ]:
        function = getattr(kiln, name)
        for order in range(1, 5):
            function = kiln.grad(function)
            assert_close(kiln.vmap(function)(kiln.asarray(x)), reference(order), ulps=512, atol=1e-13)
    slopes = kiln.vmap(kiln.grad(kiln.expit))(kiln.asarray([-50.0, 0, 50]))
    assert_close(slopes, np.array([np.exp(-50), 0.25, np.exp(-50)]))


NUMBERS = [*ALL[1:], "bfloat16", "float8_e4m3fn", "float8_e5m2"]


@given(
    generators,
    shapes(0, 2, max_side=3),
    st.sampled_from(NUMBERS),
    st.sampled_from(NUMBERS),
    st.integers(0, 2),
)
def test_bitcast_keeps_every_bit(rng, rows, source, target, length):
    raw = rng.choice(np.array([0, 1, 0x7C, 0x7F, 0x80, 0xF0, 0xFF], "uint8"), (*rows, 16 * length))
    x = kiln.bitcast(kiln.asarray(raw.view(getattr(ml_dtypes, source, source))), target)
    expected = raw.view(getattr(ml_dtypes, target, target))
    assert (x.dtype.name, x.shape) == (target, expected.shape)
    assert x.tobytes() == raw.tobytes()


@given(hnp.from_dtype(np.dtype("float64")))
def test_bitcast_of_one_number(number):
    word = kiln.bitcast(kiln.asarray(number), "int64")
    assert_same(word, number.view("int64"))
    assert kiln.bitcast(kiln.bitcast(word, "complex64"), "float64").tobytes() == number.tobytes()


def test_bitcast_of_bools_and_of_sizes_that_do_not_fit():
    flags = kiln.bitcast(kiln.asarray([512], "uint16"), "bool")
    assert kiln.bitcast(flags, "uint8").tolist() == [0, 1]
    with pytest.raises(ValueError, match="whole number of int64"):
        kiln.bitcast(kiln.ones(3, "float32"), "int64")
    with pytest.raises(ValueError, match="size"):
        kiln.bitcast(kiln.asarray(1.0), "int32")
