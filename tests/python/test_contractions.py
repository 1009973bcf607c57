"""Products with their consumers, which a GPU lowers to tiles where that pays.

The numbers are small integers, so any order of summing gives the same, and the result must equal that of
the same consumer on a stored product.
"""

import numpy as np
import pytest

import kiln

DEVICE = str(kiln.empty(0).device)
ROWS, COLUMNS = 2100, 6152


def integers(seed, *shape, dtype="float32"):
    x = kiln.asarray(np.random.default_rng(seed).integers(-3, 4, shape).astype(np.int8)).astype(dtype)
    kiln.eval(x)
    return x


def assert_fused(consumer, a, b, *, is_tiled=True):
    fused = consumer(a @ b)
    if DEVICE != "cpu" and is_tiled is not None:
        assert ("tiled matmul" in kiln.explain(fused)) == is_tiled
    kiln.eval(fused)
    product = a @ b
    kiln.eval(product)
    expected = consumer(product)
    assert fused.dtype == expected.dtype
    np.testing.assert_array_equal(np.asarray(fused.astype("float64")), np.asarray(expected.astype("float64")))


@pytest.mark.parametrize("fold", [kiln.min, kiln.max, kiln.sum, kiln.argmin, kiln.argmax])
def test_rows_are_folded_and_no_product_is_stored(fold):
    lengths, points = integers(3, COLUMNS), integers(2, COLUMNS, 16)
    assert_fused(lambda p: fold(lengths - 2 * p, axis=1), integers(1, ROWS, 16), points.T)


def test_the_first_nan_wins_and_so_does_the_first_of_equal_zeros():
    marks = np.ones((ROWS, 1), np.float32)
    marks[5], marks[6], marks[7] = np.inf, 0, np.nan
    scale = kiln.asarray(marks)
    assert_fused(lambda p: kiln.argmax(p * scale, axis=1), integers(1, ROWS, 16), integers(2, 16, COLUMNS))


def test_a_whole_stack_is_summed_whatever_the_strides_and_the_scalars():
    a, b = integers(1, 3, 12, ROWS).mT, integers(2, 3, 12, COLUMNS + 4)[..., 4:]
    for limit in (15.0, 16.0, 17.0):
        assert_fused(lambda p: kiln.sum(kiln.where(p > limit, 1.0, 0 * p)), a, b)  # noqa: B023


@pytest.mark.parametrize(
    ("dtype", "weights", "columns"),
    [("bfloat16", "bfloat16", COLUMNS), ("float16", "int8", COLUMNS), ("float32", "bfloat16", COLUMNS - 1)],
)
def test_a_bias_and_an_activation_round_as_they_do_alone(dtype, weights, columns):
    bias, a = integers(3, columns, dtype=dtype), integers(1, 3, 701, 16, dtype=dtype)
    b = integers(2, 16, columns, dtype=weights)

    def activated(p):
        x = p * 0.37 + bias
        return x * kiln.maximum(x, 0.1)

    assert_fused(activated, a, b, is_tiled=None)


def test_a_function_of_a_shallow_product_is_stored_in_its_place():
    a, b = integers(1, 2 * ROWS, 8), integers(2, COLUMNS, 8).T
    assert_fused(lambda p: kiln.exp(p * 0.015), a, b)
    assert_fused(lambda p: kiln.sin(p / 64), a, b, is_tiled=False)  # it would be slow to compile


def test_two_products_meet_in_a_gate():
    a, gate, up = (
        integers(i, *shape, dtype="float16")
        for i, shape in enumerate([(ROWS, 64), (64, COLUMNS), (64, COLUMNS)])
    )
    assert_fused(lambda p: kiln.maximum(a @ gate, 0) * p, a, up, is_tiled=None)


def test_a_product_that_is_needed_elsewhere_or_small_is_left_to_the_library():
    a, b = integers(1, ROWS, 16), integers(2, 16, COLUMNS)
    assert_fused(lambda p: p - kiln.max(p, axis=1, keepdims=True), a, b, is_tiled=False)
    assert_fused(lambda p: kiln.min(p, axis=1), a[:64], b[:, :64], is_tiled=False)


@pytest.mark.skipif(not DEVICE.startswith("cuda"), reason="only CUDA's library wants extents rounded up")
@pytest.mark.parametrize("lies_across", [(False, False), (True, False), (False, True), (True, True)])
@pytest.mark.parametrize(("batch", "m", "k", "n"), [((), 2049, 2051, 2053), ((3,), 1024, 2048, 2047)])
def test_a_large_product_of_odd_extents_is_padded(batch, m, k, n, lies_across):
    a = (
        integers(1, *batch, k, m, dtype="bfloat16").mT
        if lies_across[0]
        else integers(1, *batch, m, k, dtype="bfloat16")
    )
    b = integers(2, n, k, dtype="bfloat16").T if lies_across[1] else integers(2, k, n, dtype="bfloat16")
    product = kiln.matmul(-a, b, dtype=kiln.float32)
    assert "concat" in kiln.explain(product)
    expected = -np.asarray(a.astype("float32")) @ np.asarray(b.astype("float32"))
    np.testing.assert_array_equal(np.asarray(product), expected)


@pytest.mark.parametrize(("m", "k", "n"), [(8, 70001, 4), (3, 5000, 3), (2, 9000, 31)])
def test_a_few_long_sums(m, k, n):
    b = integers(2, k, n)
    for a in integers(1, k, m).T, integers(1, m, k):
        np.testing.assert_array_equal(np.asarray(a @ b), np.asarray(a) @ np.asarray(b))
