"""Quantised weights, against the gguf package."""

import pickle

import gguf
import numpy as np
import pytest

import kiln
from support import assert_same, peak_bytes

# Where each format's blocks have a float16.
HALVES = {"q8_0": [0], "q4_0": [0], "q4_k": [0, 2], "q6_k": [208]}


def kind(format):
    return gguf.GGMLQuantizationType[format.upper()]


def random_weights(format, *shape):
    """Random bytes with small scales, and their values."""
    values, size = gguf.GGML_QUANT_SIZES[kind(format)]
    blocks = np.random.default_rng(1).integers(0, 256, (*shape[:-1], shape[-1] // values, size), "uint8")
    for place in HALVES[format]:
        blocks[..., place + 1] &= 0x8F
    packed = blocks.reshape(*shape[:-1], -1)
    return kiln.Quantized(packed, format), gguf.dequantize(packed, kind(format))


def normal(*shape):
    return np.random.default_rng(2).standard_normal(shape, "float32")


def assert_near(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, kiln.float32)
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=0, atol=1e-5 * abs(expected).max())


@pytest.mark.parametrize("format", ["q8_0", "q4_0"])
def test_quantize_gives_the_packages_bytes(format):
    x = normal(400, 96) * np.exp2(np.linspace(-150, 15, 400, dtype="float32"))[:, None]
    x[0], x[1], x[2] = 0, -0.0, np.resize([3, -3], 96)
    x[3] = np.resize([127, *np.arange(-15, 16) + 0.5], 96)  # halves, at a scale of 1
    x[4] = np.resize([-8, 0.49999997, *np.arange(-15, 15) / 2], 96)
    w = kiln.quantize(kiln.asarray(x).reshape(4, 100, 96), format)
    expected = gguf.quantize(x, kind(format)).reshape(4, 100, -1)
    assert_same(w.packed, expected)
    assert (w.shape, w.format, w.nbytes, w.dtype) == ((4, 100, 96), format, expected.size, kiln.float32)
    narrow = normal(32, 2).astype("float16")
    assert_same(kiln.quantize(kiln.asarray(narrow).T, format).packed, gguf.quantize(narrow.T, kind(format)))


@pytest.mark.parametrize(("format", "limit"), [("q8_0", 65520 * 127), ("q4_0", 65520 * 8)])
def test_what_a_block_cannot_hold_is_refused(format, limit):
    x = np.ones(64, "float32")
    for x[40] in np.nan, -np.inf, limit:
        with pytest.raises(ValueError, match=f"cannot hold .* {limit}"):
            kiln.quantize(x, format)
    x[40] = limit - 1
    assert_same(kiln.quantize(x, format).packed, gguf.quantize(x, kind(format)))


def test_every_scale_is_read_exactly():
    blocks = np.ones((1 << 16, 34), "uint8")
    scales = np.arange(1 << 16, dtype="uint16").view("float16")
    blocks[:, :2] = scales.view("uint8").reshape(-1, 2)
    assert_same(kiln.Quantized(blocks, "q8_0").dequantize()[:, 7], scales.astype("float32"))


@pytest.mark.parametrize("format", HALVES)
def test_values_rows_and_products(format):
    w, values = random_weights(format, 37, 768)
    assert_same(w.dequantize(), values)
    ids = np.array([[36, 0], [-2, 0]])
    assert_same(w[kiln.asarray(ids)], values[ids])
    for x in normal(768), normal(3, 1, 768), normal(11, 768):
        assert_near(kiln.asarray(x) @ w.T, x @ values.T.astype("float64"))
    for x in normal(2, 768), normal(11, 768):
        gradient = kiln.grad(lambda x: kiln.sum((x @ w.T) ** 2))(kiln.asarray(x))
        assert_near(gradient, 2 * x @ values.T.astype("float64") @ values)


def rounded(a, dtype):
    """The array in that type, and its values."""
    x = kiln.asarray(a).astype(dtype)
    return x, np.asarray(x.astype(kiln.float32)).astype("float64")


# Rows of weights that are aligned to 16, 4 and 2 bytes, and rows of x for every kind of kernel.
@pytest.mark.parametrize(
    ("format", "rows", "n", "k", "dtype"),
    [
        ("q4_0", 1, 531, 4352, "bfloat16"),
        ("q4_0", 2, 1, 32, "float16"),
        ("q4_0", 70, 133, 608, "bfloat16"),
        ("q8_0", 1, 70, 576, "float32"),
        ("q8_0", 5, 17, 2336, "float16"),
        ("q8_0", 40, 300, 256, "float32"),
        ("q8_0", 130, 1501, 1056, "bfloat16"),
        ("q4_k", 3, 4301, 512, "float32"),
        ("q4_k", 7, 1000, 256, "bfloat16"),
        ("q4_k", 35, 65, 1280, "float16"),
        ("q6_k", 2, 49, 2816, "float16"),
        ("q6_k", 33, 131, 768, "float32"),
    ],
)
def test_ragged_shapes_and_narrow_rows(format, rows, n, k, dtype):
    w, values = random_weights(format, n, k)
    for weights, matrix in (w.T, values.T), (w, values):
        x, a = rounded(normal(rows, len(matrix)), dtype)
        assert_near(x @ weights, a @ matrix)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("rows", [1, 20])
def test_every_bit_of_x_counts_and_an_infinity_stays_in_its_row(dtype, rows):
    w = kiln.quantize(kiln.eye(64, dtype=kiln.float32) * -8, "q4_0")
    a = normal(rows, 64).astype(dtype)
    expected = a.astype("float32") * -8
    assert_same(kiln.asarray(a) @ w.T, expected)
    a[0, 3], expected[0], expected[0, 3] = np.inf, np.nan, -np.inf
    assert_same(kiln.asarray(a) @ w.T, expected)


@pytest.mark.parametrize("format", HALVES)
def test_wide_rows_meet_the_exact_values(format):
    w, values = random_weights(format, 3, 512)
    assert_same(kiln.eye(3, dtype=kiln.complex64) @ w, values.astype("complex64"))


def test_a_gradient_has_the_type_of_narrow_rows():
    w, values = random_weights("q8_0", 5, 64)
    gradient = kiln.grad(lambda x: kiln.sum(x @ w.T))(kiln.ones(64, dtype=kiln.float16))
    assert gradient.dtype == kiln.float16
    np.testing.assert_allclose(np.asarray(gradient), values.sum(0), rtol=1e-3, atol=1e-6)


def test_other_spellings():
    w, values = random_weights("q4_0", 6, 64)
    for key in 2, slice(None, None, -2), [1, 1], np.arange(6) > 3, (slice(1, 3), 40), ...:
        assert_same(w[key], values[key])
    assert_same(pickle.loads(pickle.dumps(w.T))[5], values.T[5])
    assert len(list(w)) == 6
    x = normal(64, 2)
    assert_near(w @ x, values @ x)
    assert_near(x.T @ w.T, x.T @ values.T)
    assert_near(kiln.matmul(kiln.ones(6, dtype="float16"), w), values.sum(0))
    assert kiln.matmul(kiln.ones(6), w, dtype=kiln.float16).dtype == kiln.float16
    for shape in (64,), (2, 3, 32), (1,) * 14 + (2, 32):
        w, values = random_weights("q4_0", *shape)
        assert_same(w[[0]], values[[0]])
    for rows, columns in (0, 32), (3, 0):
        w = kiln.quantize(kiln.ones((rows, columns)), "q8_0")
        assert_same(kiln.ones((2, columns)) @ w.T, np.zeros((2, rows), np.asarray(kiln.ones(())).dtype))
    with pytest.raises(ValueError, match="q5_k"):
        kiln.quantize(x, "q5_k")
    with pytest.raises(TypeError, match="dequantize"):
        np.asarray(w)


def test_transforms():
    w, values = random_weights("q8_0", 64, 64)
    a = normal(3, 64)
    x, expected = kiln.asarray(a), a @ values.T

    def layer(x):
        return x @ w.T

    assert_near(kiln.vmap(layer)(x), expected)
    assert_near(kiln.jvp(layer, (x + 1,), (x,))[1], expected)
    assert_near(kiln.record(layer, x + 1)(x), expected)
    assert_near(kiln.loop(layer, 2, x), expected @ values.T)
    assert_near(kiln.loop(lambda x, w: x @ w.T, 2, x, w), expected @ values.T)
    decorated = kiln.record(lambda x, weights: x @ weights["w"].T)
    assert_near(decorated(x, {"w": w}), expected)
    assert_near(decorated(x, {"w": kiln.quantize(values[:32] * 0, "q8_0")}), np.zeros((3, 32)))
    with pytest.raises(ValueError, match="traced"):
        kiln.grad(lambda x: kiln.quantize(x, "q8_0").dequantize().sum())(x)


@pytest.mark.parametrize("format", ["q8_0", "q6_k"])
def test_a_few_rows_never_store_the_values(format):
    w, values = random_weights(format, 2048, 2048)
    x = kiln.asarray(normal(4, 2048))
    assert "(2048, 2048)" not in kiln.explain(x @ w.T)

    def generate(x):
        for _ in range(12):
            x = w[kiln.argmax(x @ w.T, axis=1)]
        return x

    assert peak_bytes(lambda: generate(x)) < values.nbytes / 4
    assert peak_bytes(lambda: kiln.grad(lambda x: kiln.sum(kiln.tanh(x @ w.T) @ w.T))(x)) < values.nbytes / 4


def test_many_rows_unpack_a_panel_at_a_time():
    w, values = random_weights("q8_0", 12301, 2048)
    a = normal(33, 2048)
    x, results = kiln.asarray(a), []

    def there_and_back():
        results.append(x @ w.T @ w)
        return results[0]

    assert peak_bytes(there_and_back) < values.nbytes * 0.6
    assert_near(results[0], a @ values.T @ values)
