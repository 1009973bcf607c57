"""Draws whose naive arithmetic would cancel, repeat or round unevenly."""

import numpy as np
import pytest

import kiln


@pytest.mark.parametrize(
    ("arguments", "dtype", "mean"),
    [
        ((0, 1, -1e4, 1), "float32", 1e-4),
        ((-1, 0, 1e4, 1), "float32", -1e-4),
        ((0, 1, 1e8, 1e8), "float32", 0.5),
        ((0, np.inf, -1e9, 1), "float64", 1e-9),
        ((1, 2, 0, 1e-40), "float32", 1),
    ],
)
def test_a_truncated_normal_far_from_loc_keeps_its_shape(arguments, dtype, mean):
    x = np.asarray(kiln.random.default_rng(1).truncated_normal(*arguments, size=100_000, dtype=dtype))
    assert x.mean(dtype=np.float64) == pytest.approx(mean, rel=0.02)


def test_equally_spaced_float16_values_are_equally_likely():
    x = np.asarray(kiln.random.default_rng(1).uniform(0, 100, 10**6, dtype="float16"))
    counts = np.unique(x[x >= 64], return_counts=True)[1]
    assert len(counts) == 36 * 16
    assert abs(counts - 625).max() < 5 * 25


def test_a_choice_that_is_tried_again_is_not_a_folded_key_s():
    for seed in range(40):
        key = kiln.random.key(seed)
        ours, folded = (each.choice(10000, 100, replace=False).tolist() for each in (key, key.fold_in(1)))
        assert ours != folded
