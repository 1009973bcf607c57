"""kiln.nn against float64 references: values, derivatives in both modes, and batches."""

from functools import partial

import numpy as np
import pytest
from scipy.special import expit, ndtr

import kiln
import nn_references as reference
from kiln import nn
from support import assert_same, settled_live_bytes


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape)


def case(name, *shapes, **options):
    return pytest.param(
        partial(getattr(nn, name), **options), partial(getattr(reference, name), **options), shapes, id=name
    )


def biased(q, k, v, bias):
    return nn.attention(q, k, v, bias=bias, scale=0.3)


QKV = (2, 6, 5, 7), (2, 2, 9, 7), (2, 2, 9, 3)
CLASSES = np.array([[0, 4, 2], [1, 1, 3]])
CASES = [
    case("attention", *QKV),
    case("attention", *QKV, causal=True, window=3, lengths=[7, 0]),
    case("attention", *QKV, window=3, mask=np.arange(5)[:, None] * np.arange(9) % 3 > 0),
    case("attention", (3, 7, 5), (3, 4, 5), (3, 4, 5), causal=True),
    case("attention", (2, 1, 5, 3), (1, 5, 3), (1, 5, 3), causal=True, lengths=[3, 5]),
    pytest.param(biased, partial(reference.attention, scale=0.3), (*QKV, (6, 1, 9)), id="bias"),
    case("conv", (2, 6, 7, 9), (6, 1, 3, 3), (6,), padding=1, groups=6),
    case(
        "conv", (3, 10, 7, 6), (14, 5, 3, 2), (14,), stride=(2, 1), padding=(1, 3), dilation=(1, 2), groups=2
    ),
    case("conv", (2, 5, 5, 7), (7, 5, 1, 1), stride=2),
    case("conv", (1, 2, 71), (3, 2, 53), padding=4),
    case("conv", (2, 1, 17, 16), (5, 1, 8, 8), stride=8),
    case("conv", (1, 3, 5, 4, 7), (5, 3, 2, 3, 1), stride=(1, 2, 3), padding=1),
    case("conv_transpose", (2, 4, 5, 3), (4, 3, 3, 4), stride=(2, 3), padding=1, output_padding=1, groups=2),
    case("conv_transpose", (2, 3, 7), (3, 1, 5), stride=4, dilation=2, groups=3),
    case("conv_transpose", (1, 3, 5, 6, 7), (3, 5, 2, 1, 3), padding=(0, 2, 1)),
    case("max_pool", (2, 3, 7, 10), kernel_size=(3, 3), stride=2, padding=1, ceil_mode=True),
    case("max_pool", (2, 3, 41), kernel_size=(11,), stride=3, dilation=2),
    case("avg_pool", (2, 3, 7, 10), kernel_size=(3, 2), stride=2, padding=1, ceil_mode=True),
    case("avg_pool", (1, 2, 3, 5, 23), kernel_size=(2, 3, 9), padding=1, count_include_pad=False),
    *(
        case("resize", (2, 7, 5), size=(3, 11), mode=m)
        for m in ("nearest", "nearest-exact", "area", "linear", "cubic")
    ),
    case("resize", (2, 7, 5), size=(3, 11), mode="linear", align_corners=True),
    case("resize", (2, 13, 5), size=(3, 11), mode="cubic", antialias=True),
    pytest.param(
        lambda x, w, b: nn.layer_norm(x, (3, 7), w, b),
        reference.layer_norm,
        ((5, 3, 7), (3, 7), (3, 7)),
        id="layer_norm",
    ),
    pytest.param(
        lambda x, w: nn.rms_norm(x, weight=w, eps=1e-5), reference.rms_norm, ((5, 37), (37,)), id="rms_norm"
    ),
    pytest.param(nn.gelu, lambda x: x * ndtr(x), ((37,),), id="gelu"),
    pytest.param(partial(nn.gelu, approximate="tanh"), reference.tanh_gelu, ((37,),), id="tanh_gelu"),
    pytest.param(nn.silu, lambda x: x * expit(x), ((37,),), id="silu"),
    case("rope", (2, 3, 5, 6)),
    case("rope", (3, 2, 10), positions=[[0], [7], [100_001]], base=500, interleaved=True),
    case("cross_entropy", (2, 5, 3), target=CLASSES),
    case(
        "cross_entropy",
        (2, 5, 3),
        target=CLASSES,
        weight=np.arange(1, 6, dtype="f"),
        ignore_index=1,
        label_smoothing=0.1,
    ),
    case(
        "cross_entropy", (3, 7), target=abs(normal(3, 7)).astype("f"), reduction="none", label_smoothing=0.2
    ),
]


def on_device(arrays, dtype="float32"):
    return tuple(kiln.asarray(np.asarray(x, dtype)) for x in arrays)


def assert_near(actual, expected, tolerance=2e-5):
    np.testing.assert_allclose(
        np.asarray(actual, float), expected, rtol=0, atol=tolerance * np.max(abs(expected)), strict=True
    )


@pytest.mark.parametrize(("layer", "plain", "shapes"), CASES)
def test_values_and_derivatives(layer, plain, shapes):
    values = [normal(*shape, seed=i) for i, shape in enumerate(shapes)]
    tangents = [normal(*shape, seed=i + 10) for i, shape in enumerate(shapes)]
    expected = plain(*values)
    assert layer(*on_device(values)).dtype == kiln.float32
    assert_near(layer(*on_device(values)), expected)

    def slope(i):
        ends = (plain(*values[:i], values[i] + h * tangents[i], *values[i + 1 :]) for h in (1e-6, -1e-6))
        return np.subtract(*ends) / 2e-6

    slopes, cotangent = [slope(i) for i in range(len(shapes))], normal(*expected.shape, seed=20)
    assert_near(kiln.jvp(layer, on_device(values), on_device(tangents))[1], sum(slopes))
    traced, pull_back = kiln.vjp(layer, *on_device(values))
    assert_near(traced, expected)
    for gradient, tangent, along in zip(pull_back(*on_device([cotangent])), tangents, slopes, strict=True):
        terms = along * cotangent
        assert abs(np.sum(np.asarray(gradient) * tangent) - terms.sum()) < 2e-5 * abs(terms).sum()


@pytest.mark.parametrize(("layer", "plain", "shapes"), CASES)
def test_batches_of_each_operand(layer, plain, shapes):
    values = [normal(*shape, seed=i) for i, shape in enumerate(shapes)]
    for i, shape in enumerate(shapes[:2]):
        batch, axes = normal(3, *shape), tuple(0 if j == i else None for j in range(len(shapes)))
        actual = kiln.vmap(layer, axes)(*on_device([*values[:i], batch, *values[i + 1 :]]))
        assert_near(actual, np.stack([plain(*values[:i], one, *values[i + 1 :]) for one in batch]))


@pytest.mark.parametrize(("layer", "plain", "shapes"), [CASES[i] for i in (1, 6, 7, 12, 17, 25, 26, 31, 33)])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float16", 2e-3), ("float64", 1e-10)])
def test_other_floats_keep_their_type_and_digits(layer, plain, shapes, dtype, tolerance):
    values = [normal(*shape, seed=i).astype(dtype) for i, shape in enumerate(shapes)]
    actual = layer(*on_device(values, dtype))
    assert actual.dtype == getattr(kiln, dtype)
    assert_near(actual, plain(*(x.astype(float) for x in values)), tolerance)


def test_a_gradient_for_each_example_and_a_second_derivative():
    x, w = on_device([normal(3, 1, 2, 7), normal(5, 2, 3)], "float64")
    gradient = kiln.grad(lambda w, x: kiln.sum(nn.conv(x, w, stride=2) ** 2))
    assert_near(kiln.vmap(gradient, (None, 0))(w, x), np.stack([gradient(w, one) for one in x]))
    linear = np.asarray(gradient(w, x[0]))  # so the Hessian takes w to it
    assert_near(kiln.grad(lambda u: kiln.sum(gradient(u, x[0]) * w))(w), linear)


def test_lengths_and_targets_may_be_recorded_or_batched():
    q, k, v = on_device([normal(*shape) for shape in QKV])

    def loss(length, target):
        y = nn.attention(q, k, v, causal=True, lengths=length)
        return nn.cross_entropy(y[0, 0], target)

    lengths, targets = kiln.asarray([9, 6, 2]), kiln.asarray(np.arange(15).reshape(3, 5) // 2 % 3)
    expected = np.array([float(loss(lengths[i], targets[i])) for i in range(3)])
    assert_near(kiln.vmap(loss)(lengths, targets), expected)
    step = kiln.record(loss, lengths[0], targets[0])
    assert_near([float(step(lengths[i], targets[i])) for i in range(3)], expected)


def test_a_filter_is_fitted_in_a_loop():
    x, w = on_device([normal(3, 2, 19), normal(5, 2, 3)])
    gradient = kiln.grad(lambda u: kiln.mean(nn.conv(x, u - w, stride=2) ** 2))
    assert_near(kiln.loop(lambda u: u - gradient(u), 300, kiln.zeros_like(w)), np.asarray(w, float), 1e-4)


def test_what_a_cache_holds_past_its_length_does_not_matter():
    q, k, v = (normal(*shape) for shape in QKV)
    layer = kiln.value_and_grad(lambda *x: kiln.sum(nn.attention(*x, causal=True, lengths=6)), (0, 1, 2))
    clean, clean_gradients = layer(*on_device([q, k, v]))
    k[..., 6:, :], v[..., 6:, :] = np.nan, np.inf
    value, gradients = layer(*on_device([q, k, v]))
    for actual, expected in zip((value, *gradients), (clean, *clean_gradients), strict=True):
        assert_same(actual, expected)


def test_empty_operands():
    ones = kiln.ones
    assert_same(nn.attention(ones((2, 3)), ones((0, 3)), ones((0, 5)), causal=True), np.zeros((2, 5)))
    assert nn.attention(ones((0, 3)), ones((2, 3)), ones((2, 5)), lengths=1).shape == (0, 5)
    assert nn.conv(ones((0, 2, 5)), ones((7, 2, 3))).shape == (0, 7, 3)
    assert_same(nn.conv(ones((0, 5)), ones((2, 0, 3)), [1.0, 2.0]), [[1.0] * 3, [2.0] * 3])
    for layer in (
        partial(nn.max_pool, kernel_size=1),
        partial(nn.resize, size=4, mode="area"),
        nn.rope,
        nn.rms_norm,
    ):
        assert np.asarray(layer(ones((0, 2, 4)))).shape == (0, 2, 4)


def test_same_padding_and_any_layout():
    x, w = normal(7, 6, 3), normal(5, 3, 2, 3)
    actual = nn.conv(kiln.moveaxis(kiln.asarray(x), 2, 0), w, padding="same")
    assert_near(actual, reference.conv(np.pad(np.moveaxis(x, 2, 0), [(0, 0), (0, 1), (1, 1)])[None], w)[0])


@pytest.mark.parametrize("width", [3, 9])
def test_max_pool_takes_the_first_of_equals_and_keeps_nan_and_integers(width):
    gradient = kiln.grad(lambda x: kiln.sum(nn.max_pool(x, (width, width))))(kiln.ones((width, width)))
    assert np.flatnonzero(np.asarray(gradient)).tolist() == [0]
    assert_same(nn.max_pool([1, np.nan] + [2] * (width - 2), (width,)), [np.nan])
    assert_same(nn.max_pool(np.full(width - 2, -5, "int8"), (width,), padding=1), np.int8([-5]))


def test_extreme_values_keep_their_digits():
    logits = np.float32([[1e4, 1e4 - 20, -np.inf]])
    assert float(nn.cross_entropy(logits, [0])) == pytest.approx(np.exp(-20), rel=1e-5)
    assert float(nn.cross_entropy(logits, np.float32([[0, 1, 0]]))) == pytest.approx(20)
    assert_near(kiln.grad(nn.cross_entropy)(kiln.asarray(logits), [1]), np.array([[1.0, -1, 0]]))
    assert float(nn.gelu(np.float32(-10))) == pytest.approx(-10 * ndtr(-10), rel=1e-5, abs=0)
    for layer in nn.gelu, nn.silu, partial(nn.gelu, approximate="tanh"):
        assert_same(
            kiln.grad(lambda x, f=layer: kiln.sum(f(x)))(*on_device([[-1e30, 1e30]])), np.float32([0, 1])
        )
    assert_same(
        nn.resize([1.0, 2, np.inf], (5,), mode="linear", align_corners=True), [1, 1.5, 2, np.inf, np.inf]
    )


def test_a_depthwise_filter_fuses_with_its_neighbours():
    x, w = on_device([normal(2, 8, 64, 64), normal(8, 1, 3, 3)])
    assert kiln.explain(nn.silu(nn.conv(x, w, groups=8)) + 1).count("kernel:") == 1


def test_patches_are_stored_a_piece_at_a_time():
    x, w = on_device([normal(1, 16, 406, 406), normal(5, 16, 7, 7)])  # whose patches take 479 MiB
    before = settled_live_bytes()
    kiln.reset_peak()
    y, pull_back = kiln.vjp(lambda w: nn.conv(x, w), w)
    (gradient,) = pull_back(kiln.ones_like(y))
    kiln.eval(y, gradient)
    assert kiln.stats()["peak_bytes"] - before < 200 << 20
    x = np.asarray(x, float)
    assert_near(y[..., 195:205, :], reference.conv(x[..., 195:211, :], np.asarray(w, float)))
    assert_near(gradient[0, :, 2, 5], x[0, :, 2:402, 5:405].sum((1, 2)))


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda x: nn.attention(x, x[:, :3], x[:, :3]), ValueError, "a multiple of h"),
        (lambda x: nn.attention(x, x, x, mask=1.0), TypeError, "a mask is bool"),
        (lambda x: nn.attention(x, x, x, bias=x), ValueError, "shape of bias"),
        (lambda x: nn.attention(x, x, x, window=0), ValueError, "window must be positive"),
        (lambda x: nn.attention(x, x, x, lengths=[5, 6]), ValueError, "more than the number of keys"),
        (lambda x: nn.conv(x, x, groups=2), ValueError, "do not fit a filter"),
        (lambda x: nn.conv(x, x, dilation=2), ValueError, "spans 9 does not fit"),
        (lambda x: nn.conv(x, x, stride=(1, 1, 1)), ValueError, "stride has 3 values for 2 axes"),
        (lambda x: nn.conv(x, x, stride=2, padding="same"), ValueError, "strides of 1"),
        (lambda x: nn.conv(x, x, padding=1 << 62), ValueError, "padding is from 0"),
        (lambda x: nn.conv(x, x, padding=1 << 30), ValueError, "too many elements"),
        (lambda x: nn.conv(x, x * 1j), TypeError, "real numbers"),
        (lambda x: nn.conv_transpose(x[:, :2], x, padding=5), ValueError, "gives no result"),
        (lambda x: nn.conv_transpose(x[:, :2], x, output_padding=1), ValueError, "not less than the stride"),
        (lambda x: nn.max_pool(x, 2, padding=2), ValueError, "more than half"),
        (lambda x: nn.avg_pool(x[0, 0], 2), ValueError, "give a tuple"),
        (lambda x: nn.resize(x, 0), ValueError, "size is from 1"),
        (lambda x: nn.resize(x, 3, antialias=True), ValueError, "only linear and cubic"),
        (lambda x: nn.layer_norm(x, (5,)), ValueError, r"does not end in \(5,\)"),
        (lambda x: nn.rope(x[..., :3]), ValueError, "even extent"),
        (lambda x: nn.cross_entropy(x[0, 0], [0, 1, 2, 3, 6]), ValueError, "neither a class"),
        (
            lambda x: nn.cross_entropy(x[0, 0], [0, 1, 2, 3, -1], reduction="none"),
            ValueError,
            "neither a class",
        ),
        (lambda x: nn.cross_entropy(x[0, 0], [0, 1]), ValueError, "take a target"),
    ],
)
def test_mistakes_are_named(mistake, error, message):
    with pytest.raises(error, match=message):
        np.asarray(mistake(kiln.ones((2, 4, 5, 6))))


def test_a_sum_too_long_for_one_kernel_is_cut_in_few_places():
    rng = np.random.default_rng(0)
    x, w = rng.integers(-3, 4, (1, 1, 300, 300)).astype("f"), rng.integers(-3, 4, (1, 1, 11, 11)).astype("f")
    y = kiln.nn.conv(kiln.asarray(x), kiln.asarray(w))
    assert kiln.explain(y).count("stores") <= 4
    np.testing.assert_array_equal(y, reference.conv(x, w))
