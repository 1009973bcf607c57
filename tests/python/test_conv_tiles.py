"""Convolutions with many outputs, which a GPU runs on tiles. Small whole numbers make every sum exact."""

import numpy as np
import pytest

import kiln
import nn_references as reference
from kiln import nn
from support import on_cpu, peak_bytes


def whole_numbers(*shape):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(float)


def as_type(x, dtype):
    return kiln.asarray(x, kiln.float32).astype(getattr(kiln, dtype))


def channels_last(x):
    return kiln.moveaxis(kiln.asarray(np.moveaxis(x, 1, -1).copy(), kiln.float32), -1, 1)


def assert_rounded(actual, expected):
    rounded = kiln.asarray(expected, kiln.float32).astype(actual.dtype)
    np.testing.assert_array_equal(actual.astype(kiln.float32), rounded.astype(kiln.float32))


def filters_gradient(x, w, cotangent, groups=1, **options):
    """Each tap's is a product of the cotangent with what that tap alone picks out of the input."""
    gradient, inputs = np.zeros_like(w), x.shape[1]
    for tap in np.ndindex(w.shape[2:]):
        picking = np.zeros((inputs, 1, *w.shape[2:]))
        picking[..., *tap] = 1
        picked = reference.conv(x, picking, groups=inputs, **options)
        a, b = (v.reshape(len(x), groups, v.shape[1] // groups, -1) for v in (cotangent, picked))
        gradient[..., *tap] = np.einsum("ngop,ngip->goi", a, b).reshape(w.shape[:2])
    return gradient


def value_and_gradients(dtype, x, w, cotangent, **options):
    x, w, cotangent = (as_type(each, dtype) for each in (x, w, cotangent))
    y, pull_back = kiln.vjp(lambda x, w: nn.conv(x, w, **options), x, w)
    return y, *pull_back(cotangent)


@pytest.mark.parametrize(
    ("dtype", "of_input", "of_filter", "options"),
    [
        ("bfloat16", (3, 56, 13, 11), (120, 56, 3, 3), {"padding": 1}),
        ("float16", (2, 3, 37, 30), (21, 3, 7, 5), {"stride": (2, 3), "padding": (3, 6)}),
        ("float16", (2, 48, 301), (48, 16, 4), {"dilation": 5, "padding": 17, "groups": 3}),
        ("float32", (2, 22, 5, 7, 6), (38, 11, 2, 3, 3), {"padding": (0, 1, 2), "groups": 2}),
    ],
)
def test_values_and_gradients(dtype, of_input, of_filter, options):
    x, w = whole_numbers(*of_input), whole_numbers(*of_filter)
    expected = reference.conv(x, w, **options)
    cotangent = whole_numbers(*expected.shape)
    y, in_input, in_filter = value_and_gradients(dtype, x, w, cotangent, **options)
    assert_rounded(y, expected)
    left_over = np.array(x.shape[2:]) - reference.conv_transpose(cotangent, w, **options).shape[2:]
    assert_rounded(in_input, reference.conv_transpose(cotangent, w, output_padding=left_over, **options))
    assert_rounded(in_filter, filters_gradient(x, w, cotangent, **options))


def test_blocks_share_a_long_sum():
    x, w = whole_numbers(1, 9001, 133), whole_numbers(16, 9001, 7)
    assert_rounded(nn.conv(as_type(x, "float32"), as_type(w, "float32")), reference.conv(x, w))


@pytest.mark.skipif(not kiln.Device().name.startswith("cuda"), reason="only CUDA has larger tiles")
@pytest.mark.parametrize(
    ("dtype", "batch", "side", "inputs", "outputs"),
    [
        ("bfloat16", 63, 14, 136, 248),
        ("float16", 9, 61, 250, 509),
        ("bfloat16", 33, 55, 40, 64),
        ("float32", 21, 56, 36, 60),
    ],
)
def test_large_layers_agree_with_the_stored_patches_of_float64(dtype, batch, side, inputs, outputs):
    shapes = (batch, inputs, side, side), (outputs, inputs, 3, 3), (batch, outputs, side, side)
    arrays = [whole_numbers(*shape) for shape in shapes]
    results = (value_and_gradients(each, *arrays, padding=1) for each in (dtype, "float64"))
    for actual, expected in zip(*results, strict=True):
        assert_rounded(actual, expected)


def test_an_infinity_reaches_only_its_own_windows_and_group():
    x, w = whole_numbers(2, 6, 40), abs(whole_numbers(32, 3, 4)) + 1
    x[1, 2, 0], x[0, 3, 39] = np.inf, -np.inf
    options = {"padding": 2, "groups": 2}
    assert_rounded(
        nn.conv(as_type(x, "float16"), as_type(w, "float16"), **options), reference.conv(x, w, **options)
    )


@pytest.mark.skipif(on_cpu, reason="the CPU has the channels first")
def test_channels_that_lie_last_are_not_moved():
    x, w = whole_numbers(4, 8, 9, 9), whole_numbers(32, 4, 2, 3)
    y = nn.conv(channels_last(x), channels_last(w), padding=1, groups=2)
    before = kiln.stats()["launches"]
    kiln.eval(y)
    assert kiln.stats()["launches"] == before + 1
    y[0] = 0
    assert_rounded(y, reference.conv(x, w, padding=1, groups=2) * (np.arange(4) > 0)[:, None, None, None])


def test_float64_has_no_tiles_and_stores_its_patches_in_pieces():
    x, w = whole_numbers(1, 16, 306, 306), whole_numbers(5, 16, 7, 7)  # whose patches take 538 MiB
    y = nn.conv(kiln.asarray(x), kiln.asarray(w))
    assert peak_bytes(lambda: y) < 300 << 20
    np.testing.assert_array_equal(y[..., 145:155, :], reference.conv(x[..., 145:161, :], w))
