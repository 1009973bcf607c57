"""Convolutions with few outputs in a group, which have a kernel of their own."""

import numpy as np
import pytest

import kiln

# The input's shape, the filter's, whether the channels lie last, and the options. Only in the first two does
# a large GPU give its threads whole patches.
CASES = {
    "depthwise": ((3, 64, 59, 61), (64, 1, 3, 5), True, {"padding": 2, "groups": 64}),
    "aligned lines": ((1, 1, 1103, 1104), (1, 1, 2, 7), False, {"padding": (1, 3)}),
    "packs of groups": ((2, 12, 17, 15), (12, 1, 3, 3), True, {"stride": 2, "padding": 1, "groups": 12}),
    "several inputs and outputs": ((2, 4, 9, 10), (6, 2, 4, 3), True, {"padding": (4, 0), "groups": 2}),
    "strided": ((3, 11, 15, 24), (11, 1, 3, 6), False, {"stride": (1, 2), "padding": 2, "groups": 11}),
    "dilated": ((2, 19, 23, 21), (19, 1, 4, 3), True, {"dilation": (3, 4), "stride": (1, 2), "groups": 19}),
    "uneven pieces": ((1, 1, 13, 21), (1, 1, 7, 19), False, {"padding": 5}),
    "signal": ((2, 2, 300), (2, 1, 45), False, {"padding": 7, "groups": 2}),
    "volume": ((1, 2, 5, 6, 7), (2, 1, 3, 3, 2), False, {"padding": 1, "dilation": (2, 1, 1), "groups": 2}),
}


def reference(x, w, cotangent=None, stride=1, padding=0, dilation=1, groups=1):
    """The output in float64 or, given its cotangent, the two gradients."""
    stride, padding, dilation = (np.broadcast_to(o, x.ndim - 2) for o in (stride, padding, dilation))
    padded = np.pad(x, [(0, 0), (0, 0), *zip(padding, padding, strict=True)])
    windows = (padded.shape[2:] - (np.array(w.shape[2:]) - 1) * dilation - 1) // stride + 1
    y, of_x, of_w = np.zeros((len(x), len(w), *windows)), np.zeros_like(padded), np.zeros_like(w)
    for at in np.ndindex(w.shape):
        channel = at[0] // (len(w) // groups) * w.shape[1] + at[1]
        starts = at[2:] * dilation
        seen = (slice(None), channel, *map(slice, starts, starts + (windows - 1) * stride + 1, stride))
        y[:, at[0]] += w[at] * padded[seen]
        if cotangent is not None:
            of_x[seen] += w[at] * cotangent[:, at[0]]
            of_w[at] = np.sum(padded[seen] * cotangent[:, at[0]])
    return y if cotangent is None else (of_x[(..., *map(slice, padding, padding + x.shape[2:]))], of_w)


def whole_numbers(shape, seed=0):
    """Their sums are exact in any order."""
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(np.float64)


def placed(x, channels_last=False, dtype=kiln.float32):
    y = kiln.asarray(np.ascontiguousarray(np.moveaxis(x, 1, -1) if channels_last else x, np.float32)).astype(
        dtype
    )
    kiln.eval(y)
    return kiln.moveaxis(y, -1, 1) if channels_last else y


@pytest.mark.parametrize("case", CASES)
def test_the_output_and_its_gradients(case):
    x_shape, w_shape, channels_last, options = CASES[case]
    x, w = whole_numbers(x_shape), whole_numbers(w_shape, 1)
    y, pull_back = kiln.vjp(
        lambda *a: kiln.nn.conv(*a, **options), placed(x, channels_last), placed(w, channels_last)
    )
    np.testing.assert_array_equal(y, reference(x, w, **options))
    cotangent = whole_numbers(y.shape, 2)
    gradients = pull_back(placed(cotangent, channels_last))
    for got, expected in zip(gradients, reference(x, w, cotangent, **options), strict=True):
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize("dtype", [kiln.float16, kiln.bfloat16, kiln.float64])
def test_other_types_round_once(dtype):
    x, w = whole_numbers((1, 2, 9, 12)) * 5 + 21, whole_numbers((2, 1, 3, 4), 1) + 9
    y = kiln.nn.conv(placed(x, dtype=dtype), placed(w, dtype=dtype), groups=2)
    assert y.dtype == dtype
    assert kiln.all(y == placed(reference(x, w, groups=2), dtype=dtype))


def test_a_part_of_an_array_is_read_where_it_lies():
    x, w = whole_numbers((1, 1, 300, 48)), whole_numbers((1, 1, 2, 5), 1)
    y = kiln.nn.conv(placed(x)[..., ::-1, 1:45], placed(w)[..., ::-1], padding=2)
    np.testing.assert_array_equal(y, reference(x[..., ::-1, 1:45], w[..., ::-1], padding=2))


def test_a_long_sum_is_taken_in_pieces():
    x, w = np.full((1, 1, 25000), np.float32(0.1)), np.ones((1, 1, 20001))
    np.testing.assert_allclose(kiln.nn.conv(placed(x), placed(w)), np.full((1, 1, 5000), 2000.1), rtol=5e-5)


def test_an_infinity_reaches_only_the_sums_that_it_is_in():
    x, w = whole_numbers((2, 2, 300)), abs(whole_numbers((2, 1, 45), 1)) + 1
    x[0, 0, 100] = x[1, 1, -1] = np.inf
    y, pull_back = kiln.vjp(lambda w: kiln.nn.conv(placed(x), w, padding=7, groups=2), placed(w))
    np.testing.assert_array_equal(y, reference(x, w, padding=7, groups=2))
    ones = np.ones(y.shape)
    np.testing.assert_array_equal(pull_back(placed(ones))[0], reference(x, w, ones, padding=7, groups=2)[1])


@pytest.mark.skipif("baseline" in kiln.Device().description, reason="the CPU has no fused multiply-add")
@pytest.mark.parametrize("channels_last", [False, True])
def test_layers_need_no_copy_between_them(channels_last):
    x, w = (
        placed(whole_numbers((1, 4, 6, 6)), channels_last),
        placed(whole_numbers((1, 4, 3, 4)), channels_last),
    )
    w = kiln.moveaxis(w, 0, 1)
    before = kiln.stats(x.device)["launches"]
    y = kiln.nn.conv(kiln.nn.conv(x, w, padding=1, groups=4), w, padding=1, groups=4)
    kiln.eval(y)
    assert kiln.stats(x.device)["launches"] - before == 2
