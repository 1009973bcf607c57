"""Elementwise functions and operators, promotion, and weak scalars."""

import operator
from fractions import Fraction

import numpy as np
import pytest
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln
from support import ALL, COMPLEX, EXACT, FLOATS, INTEGERS, REAL, arrays, assert_close, assert_same

NUMBERS = INTEGERS + FLOATS
ROUNDED = "acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh"
UNARY = {
    **dict.fromkeys(ROUNDED.split(), FLOATS),
    **dict.fromkeys(["abs", "ceil", "floor", "trunc", "round", "sign", "square"], NUMBERS),
    **dict.fromkeys(["negative", "positive", "conj", "real", "imag"], NUMBERS + COMPLEX),
    **dict.fromkeys(["isnan", "isinf", "isfinite", "logical_not"], ALL),
    **dict.fromkeys(["reciprocal", "signbit"], FLOATS),
    "bitwise_invert": EXACT,
}
BINARY = {
    **dict.fromkeys(["add", "multiply", "divide", "maximum", "minimum"], REAL),
    **dict.fromkeys(["less", "less_equal", "greater", "greater_equal"], REAL),
    **dict.fromkeys(["equal", "not_equal", "logical_and", "logical_or", "logical_xor"], ALL),
    **dict.fromkeys(["subtract", "remainder"], NUMBERS),
    **dict.fromkeys(["bitwise_and", "bitwise_or", "bitwise_xor"], EXACT[:-1]),
    **dict.fromkeys(["bitwise_left_shift", "bitwise_right_shift", "floor_divide"], INTEGERS[:-1]),
    **dict.fromkeys(["atan2", "copysign", "hypot", "pow"], FLOATS),
}
OPERATORS = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift lt le gt ge eq ne"
fewer = settings(max_examples=max(settings().max_examples // 4, 1))


@pytest.mark.parametrize("name", UNARY)
@fewer
@given(data=st.data())
def test_unary_functions_over_their_whole_range(name, data):
    a = data.draw(hnp.arrays(st.sampled_from(UNARY[name]), st.integers(0, 40)))
    assert_close(getattr(kiln, name)(kiln.asarray(a)), getattr(np, name)(a))


@pytest.mark.parametrize("name", BINARY)
@fewer
@given(data=st.data(), shapes=hnp.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=4))
def test_binary_functions_broadcast_and_promote(name, data, shapes):
    a, b = (data.draw(hnp.arrays(st.sampled_from(BINARY[name]), shape)) for shape in shapes.input_shapes)
    if name == "pow":  # NumPy takes x ** 0.5 for a square root, which differs at -inf
        a = abs(a)
    actual = getattr(kiln, name)(kiln.asarray(a), kiln.asarray(b))
    assert_close(actual, getattr(np, name)(a, b), ulps=16 if name in ("atan2", "hypot", "pow") else 0)


@pytest.mark.parametrize("name", ROUNDED.split())
@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_functions(name, dtype):
    rng = np.random.default_rng(0)
    a = (rng.normal(size=50) + 1j * rng.normal(size=50)).astype(dtype)
    assert_close(getattr(kiln, name)(kiln.asarray(a)), getattr(np, name)(a), ulps=32)


@pytest.mark.parametrize("name", ["erf", "erfc", "ndtr"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_error_functions(name, dtype):
    a = np.linspace(-6, 6, 97, dtype=dtype)
    assert_close(getattr(kiln, name)(kiln.asarray(a)), getattr(scipy.special, name)(a), ulps=64)


def test_the_normal_quantile_function():
    a = np.linspace(0, 1, 41)
    assert_close(kiln.ndtri(kiln.asarray(a)), scipy.special.ndtri(a), ulps=32)


@pytest.mark.parametrize("name", OPERATORS.split())
def test_operators_take_every_kind_of_operand_on_either_side(name):
    function = getattr(operator, name)
    a, b = np.array([[1, 2, 3], [4, 5, 6]], "int16"), np.array([3, 1, 2], "int32")
    x = kiln.asarray(a)
    for ours, theirs in [(kiln.asarray(b), b), (b, b), (2, 2), (np.int64(2),) * 2, ([3, 1, 2],) * 2]:
        assert_close(function(x, ours), function(a, theirs))
        assert_close(function(ours, x), function(theirs, a))


@given(arrays(), st.sampled_from([True, 3, 2.5, 1j, np.float64(2), np.float32(2), np.int8(2)]))
def test_only_pythons_scalars_are_weak(a, scalar):
    assert_same(kiln.asarray(a) * scalar, a * scalar)
    assert kiln.result_type(kiln.asarray(a), scalar).name == np.result_type(a, scalar).name


def test_large_python_integers():
    assert_same(kiln.ones(1, dtype=kiln.uint64) * (2**64 - 1), np.array([2**64 - 1], "uint64"))
    assert_same(kiln.ones(1) * 10**30, [1e30])
    for dtype, value in [(kiln.int8, 128), (kiln.uint8, -1), (kiln.int64, 2**64)]:
        with pytest.raises(OverflowError):
            kiln.ones(1, dtype=dtype) + value


@given(arrays(REAL, (3, 1)), arrays(shape=(4,)), arrays(shape=(3, 4)))
def test_where(condition, a, b):
    assert_same(kiln.where(*map(kiln.asarray, (condition, a, b))), np.where(condition, a, b))


@given(arrays(NUMBERS, special=True), st.none() | st.integers(0, 2), st.none() | st.integers(2, 4))
def test_clip(a, low, high):
    assert_same(kiln.clip(kiln.asarray(a), low, high), np.clip(a, low, high))


def test_bfloat16_rounds_to_eight_bits():
    x = kiln.asarray([1.0, 1 + 2**-8, 1 + 3 * 2**-8], dtype=kiln.bfloat16)
    assert (x + x).dtype is kiln.bfloat16
    assert_same(x + x, np.array([2, 2, 2 + 2**-5], "float32"))


def test_in_place_operators_keep_the_type_and_shape():
    x = same = kiln.arange(3, dtype=kiln.float32)
    x += kiln.ones(3)
    x **= 2
    assert x is same
    assert_same(x, np.array([1, 4, 9], "float32"))
    with pytest.raises(TypeError, match="complex64"):
        x *= 1j
    with pytest.raises(ValueError, match="dimensions"):
        x += kiln.ones((1, 3))
    with pytest.raises(ValueError, match="broadcast"):
        x[:1] += x


def test_numpy_arrays_stay_numpy_arrays_in_place():
    a = same = np.ones(3)
    a += kiln.arange(3)
    assert a is same
    assert a.tolist() == [1, 2, 3]
    assert np.sqrt(kiln.asarray([4.0])).tolist() == [2]
    assert_same(np.add(a, a, out=kiln.zeros(3)), [2.0, 4, 6])


def test_bad_operands():
    x = kiln.ones((3, 4))
    with pytest.raises(ValueError, match=r"add: shapes \(3, 4\) and \(5,\) do not broadcast"):
        x + kiln.ones(5)
    with pytest.raises(TypeError, match="float64"):
        x & x
    for bad in (lambda: x + "1", lambda: kiln.sin(None), lambda: kiln.add(x), lambda: pow(x, 2, 3)):
        with pytest.raises(TypeError):
            bad()


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32"])
def test_integer_division_is_exact_beside_the_largest_multiples(dtype):
    limits = np.iinfo(dtype)
    sizes = np.unique(np.geomspace(1, limits.max, 400).astype("int64"))
    divisors = np.concatenate([sizes, -sizes] if limits.min else [sizes])
    multiples = np.array([limits.min, limits.max])[:, None, None] // sizes[:, None]
    near = multiples * sizes[:, None] + np.arange(-1, 2)
    a, b = near.clip(limits.min, limits.max).astype(dtype).reshape(-1, 1), divisors.astype(dtype)
    with np.errstate(over="ignore"):
        assert_same(kiln.asarray(a) // kiln.asarray(b), a // b)
    assert_same(kiln.asarray(a) % kiln.asarray(b), a % b)


@pytest.mark.parametrize("dtype", FLOATS)
def test_whole_and_half_powers_are_as_accurate_as_pow(dtype):
    kind = np.finfo(dtype)
    exponents = [*np.arange(-4, 5.5, 0.5).tolist(), -16, -12, -6, 7, 12, 15.5]
    sizes = np.exp2(np.random.default_rng(0).uniform(-1, 1, 4000) ** 3 * (kind.maxexp - 1))
    specials = [0, np.inf, np.nan, kind.max, kind.smallest_subnormal, kind.smallest_normal, 1]
    a = np.concatenate([specials, sizes]).astype(dtype)
    a = np.concatenate([a, -a])
    x = kiln.asarray(a)
    powers = [x**exponent for exponent in exponents]
    kiln.eval(*powers)
    with np.errstate(all="ignore"):
        for exponent, power in zip(exponents, map(np.asarray, powers), strict=True):
            expected = np.power(a.astype(np.longdouble), np.full(a.shape, exponent)).astype(dtype)
            is_near = abs(power - expected) <= (4 if x.device.name == "cpu" else 16) * np.spacing(
                abs(expected)
            )
            assert np.all(is_near | (power == expected) | (np.isnan(power) & np.isnan(expected))), exponent
            assert np.all((np.signbit(power) == np.signbit(expected)) | np.isnan(expected)), exponent


@pytest.mark.parametrize("exponent", [3, 1.5, -2, -1.5])
def test_a_small_power_calls_no_pow_and_has_its_derivative(exponent):
    a = np.array([0.5, 3.0])
    x = kiln.asarray(a)
    assert "pow" not in kiln.explain(x**exponent)
    assert_same(kiln.stack([x[0] ** exponent, x[1] ** exponent]), np.asarray(x**exponent))
    assert_close(kiln.grad(lambda x: (x**exponent).sum())(x), exponent * a ** (exponent - 1))


@pytest.mark.parametrize("exponent", [1.5, 2.5, 3, 4])
def test_a_power_above_the_first_is_level_at_zero(exponent):
    zero, power = kiln.zeros(2), lambda x: (x**exponent).sum()
    assert_same(kiln.grad(power)(zero), [0.0, 0.0])
    assert kiln.jvp(power, (zero,), (zero + 1,))[1] == 0


@pytest.mark.parametrize(
    ("exponent", "at"), [(-4, 3e-7), (-3, 1e-8), (-2.5, 1e-9), (-3, 1e9), (2.5, 1e20), (-4, 0), (-12, 0)]
)
def test_a_powers_derivative_leaves_the_range_only_with_its_value(exponent, at):
    a = np.full(2, at, "float32")
    with np.errstate(divide="ignore"):
        expected = (exponent * a.astype(float) ** (exponent - 1)).astype("float32")
    assert_close(kiln.vmap(kiln.grad(lambda x: x**exponent))(kiln.asarray(a)), expected, ulps=16)


@given(arrays(INTEGERS), st.integers(0, 6), st.integers(3, 16))
def test_integers_with_a_power_of_two_or_a_small_exponent(a, shift, exponent):
    a = np.append(a, np.array([np.iinfo(a.dtype).min, np.iinfo(a.dtype).max], a.dtype))
    x = kiln.asarray(a)
    assert_same(x // 2**shift, a // 2**shift)
    assert_same(x % 2**shift, a % 2**shift)
    assert_same(x**exponent, a**exponent)


def test_real_quotients_and_remainders_are_exact_beside_whole_multiples():
    rng = np.random.default_rng(0)
    b = rng.normal(size=20000) * 10.0 ** rng.integers(-9, 9, 20000)
    multiples = b * np.rint(rng.normal(size=20000) * 2.0 ** rng.integers(0, 51, 20000))
    a = np.stack([np.nextafter(multiples, -np.inf), multiples, np.nextafter(multiples, np.inf), b * 1e-300])
    quotients = [Fraction(x) // Fraction(y) for x, y in zip(a.flat, np.tile(b, 4), strict=True)]
    assert_same(kiln.asarray(a) % b, a % b)
    assert_same(kiln.asarray(a) // b, np.reshape(quotients, a.shape).astype(float))
