"""Masks as indices give NumPy's results, whether they are counted or become a choice at each element."""

import numpy as np
import pytest

import kiln
from support import assert_same, settled_live_bytes


def scale(xp, x, y, m):
    x[m] *= 3


def apply_functions(xp, x, y, m):
    x[m] = xp.where(y[m] > 2, xp.clip(-x[m], -5, None), xp.astype(xp.round(y[m] / 2), xp.int32))


def spell_the_mask_twice(xp, x, y, m):
    x[y < 3] = x[y < 3] + y[y < 3] * xp.max(y)


def shift_rows(xp, x, y, m):
    x[m[:, 0]] -= y[0]
    x[m[:, 1], :] = y[m[:, 1], ...]


def fill(xp, x, y, m):
    x[m[:, 0]] = y[1]
    x[:, m[0]] = 7
    x[2, m[1]] = -1


def write_through_views(xp, x, y, m):
    x[1:, ::2][m[1:, ::2]] += 1
    x.T[m.T] = 9


def operands(shape=(5, 6), share=0.5):
    generator = np.random.default_rng(1)
    x, y = generator.integers(0, 9, (2, *shape)).astype(np.float32)
    return x, y, generator.random(shape) < share


FUSED = [scale, apply_functions, spell_the_mask_twice, shift_rows, fill, write_through_views]


@pytest.mark.parametrize("write", FUSED)
def test_a_write_under_one_mask_reads_no_count_and_can_be_recorded(write):
    expected = operands()
    called, replayed = ([kiln.asarray(a) for a in expected] for _ in range(2))
    write(np, *expected)
    before = kiln.stats()["downloaded_bytes"]
    write(kiln, *called)
    assert kiln.stats()["downloaded_bytes"] == before
    assert_same(called[0], expected[0])
    kiln.record(lambda x, y, m: (write(kiln, x, y, m), x)[1], *replayed)(*replayed)
    assert_same(replayed[0], expected[0])


def test_scaling_under_a_mask_is_one_kernel():
    x = kiln.asarray(operands((50, 60))[0])
    before = kiln.stats()["launches"]
    x[x > 4] *= 0.5
    kiln.eval(x)
    assert kiln.stats()["launches"] == before + 1


@pytest.mark.parametrize("write", FUSED)
def test_a_mask_that_selects_little_of_a_large_array(write):
    if "cpu" not in str(kiln.zeros(1).device):
        pytest.skip("only the CPU goes by such a mask's positions")
    expected = operands((700, 400), 0.003)
    ours = [kiln.asarray(a) for a in expected]
    write(np, *expected)
    write(kiln, *ours)
    assert_same(ours[0], expected[0])


def change_the_mask(xp, x, y, m):
    m = m.copy()
    chosen = x[m] * 2
    m[...] = m[::-1].copy()
    x[m] = chosen


def change_the_source(xp, x, y, m):
    chosen = x[m]
    x += 1
    chosen -= 5
    x[~m] = 0
    x[m] += chosen


def mix_masks(xp, x, y, m):
    x[m] = x[m] + y[m[::-1]] * xp.arange(int(xp.sum(m)), dtype=xp.float32)


def keep_a_view(xp, x, y, m):
    chosen = x[m]
    first = chosen[:2]
    chosen *= 2
    x[0, :2] = first


def use_it_often(xp, x, y, m):
    chosen = total = x[m]
    for _ in range(40):
        total = total + chosen
    x[m] = total


def raise_to_powers(xp, x, y, m):
    exponents = xp.astype(y, xp.int64) - 3
    x[exponents >= 0] = 2 ** exponents[exponents >= 0]


@pytest.mark.parametrize(
    "write", [change_the_mask, change_the_source, mix_masks, keep_a_view, use_it_often, raise_to_powers]
)
def test_putting_off_the_count_cannot_be_seen(write):
    expected = operands()
    ours = [kiln.asarray(a) for a in expected]
    write(np, *expected)
    write(kiln, *ours)
    assert_same(ours[0], expected[0])


def test_a_selection_is_an_array_like_any_other():
    x, _, m = operands()
    ours, mask = kiln.asarray(x), kiln.asarray(m)
    for use in (
        len,
        np.asarray,
        lambda a: a.shape,
        lambda a: a.size,
        lambda a: a.T.tolist(),
        lambda a: a[-1],
    ):
        np.testing.assert_array_equal(use(ours[mask] + 1), use(x[m] + 1))
    chosen = ours[mask]
    assert_same(kiln.record(lambda scale: scale * chosen, 1.0)(2.0), 2 * x[m])
    with pytest.raises(TypeError, match="in place"):
        ours[mask] *= 1j
    with pytest.raises(ValueError, match="may not read"):
        kiln.record(lambda x: x[x > 0], ours)


def test_a_faulty_mask_fails_each_use_and_spoils_nothing():
    x = kiln.arange(3.0)
    faulty = kiln.take(x, kiln.asarray([0, 1, 7])) > 0
    chosen = x[faulty]
    for use in (len, kiln.sum, lambda a: a.T, lambda a: a[0], lambda a: x.__setitem__(faulty, a * 2)):
        with pytest.raises(IndexError, match="index 7"):
            use(chosen)
    assert x.tolist() == [0, 1, 2]


def test_selections_that_are_kept_do_not_keep_their_sources():
    size, kept, before = 1 << 22, [], settled_live_bytes()
    for i in range(16):
        source = kiln.arange(size, dtype=kiln.float64) + i
        kiln.eval(source)
        kept.append(source[source * 2 < 2 * i + 2])
    assert settled_live_bytes() - before < 8 * source.nbytes
    assert [chosen.tolist() for chosen in kept] == [[i] for i in range(16)]
