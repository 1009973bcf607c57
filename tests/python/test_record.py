"""A replay gives what a call gives, or the recording is refused."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kiln
from support import assert_same, settled_live_bytes


def test_a_replay_takes_new_inputs_scalars_and_keys():
    def step(x, rate, key):
        x += rate * key.split(1).standard_normal(x.shape)
        return x, kiln.sum(x)

    example = kiln.zeros(100)
    replay = kiln.record(step, example, 0.5)
    assert not kiln.any(example)
    x, y = kiln.ones(100), kiln.ones(100)
    for seed in range(3):
        key = kiln.random.key(seed)
        (array, total), (_, expected_total) = replay(x, seed + 1.0, key=key), step(y, seed + 1.0, key)
        assert array is x
        assert x.tolist() == y.tolist()
        assert float(total) == float(expected_total)
    with pytest.raises(TypeError, match="Key"):
        replay(x, 1.0)
    with pytest.raises(ValueError, match="recorded as"):
        replay(x[1:], 1.0, key=key)


def test_a_failing_step_raises_its_own_exception():
    calls = []

    def step(x):
        calls.append(1)
        if len(calls) == 3:
            raise KeyError("third")
        return -x

    with pytest.raises(KeyError, match="third"):
        kiln.record(step, kiln.ones(2))
    with pytest.raises(ValueError, match="may not read"):
        kiln.record(lambda x: x * float(kiln.sum(x)), kiln.ones(2))
    with pytest.raises(TypeError, match="returns an array"):
        kiln.record(lambda x: {"x": x}, kiln.ones(2))
    assert kiln.record(step, kiln.ones(2))([3.0, 4.0]).tolist() == [-3, -4]


def test_a_step_may_not_update_an_array_from_outside():
    weights = kiln.zeros(3)

    def step(x):
        weights[...] -= x
        return x

    with pytest.raises(ValueError, match="write to an array from outside"):
        kiln.record(step, kiln.ones(3))


@pytest.mark.parametrize("source", ["kiln", "numpy", "counter", "shape"])
def test_a_step_with_state_of_its_own_is_refused(source):
    ours, theirs, counter = kiln.random.default_rng(0), np.random.default_rng(0), itertools.count(1)
    noise = {
        "kiln": lambda: ours.normal(size=2),
        "numpy": lambda: theirs.normal(size=2),
        "counter": lambda: next(counter),
        "shape": lambda: kiln.ones(next(counter)).sum(),
    }[source]
    with pytest.raises(ValueError, match="each time that it is called"):
        kiln.record(lambda x: x + noise(), kiln.zeros(2))


def test_a_fixed_seed_draws_the_same_at_each_call_and_each_replay():
    def step(x):
        return x + kiln.random.default_rng(3).normal(size=2)

    assert kiln.record(step, kiln.zeros(2))(kiln.ones(2)).tolist() == step(kiln.ones(2)).tolist()


def test_a_replay_reads_outside_arrays_and_their_views_as_they_are_now():
    w = kiln.arange(6.0).reshape(2, 3)
    column = w[:, 1]
    assert column.tolist() == [1, 4]

    def step(x):
        return w @ x + column

    replay, x = kiln.record(step, kiln.zeros(3)), kiln.ones(3)
    w[1] = 10
    assert replay(x).tolist() == step(x).tolist() == [4, 40]
    w *= 2
    assert replay(x).tolist() == [8, 80]


def test_a_replay_writes_to_its_input_and_through_a_view():
    def step(w, g):
        w -= g
        return kiln.sum(w)

    replay = kiln.record(step, kiln.zeros(2), kiln.zeros(2))
    w, table, g = kiln.ones(2), kiln.zeros((2, 2)), kiln.asarray([1.0, 2.0])
    tail, earlier = w[1:], w + 0
    assert float(replay(w, g)) == -1
    assert (w.tolist(), tail.tolist(), earlier.tolist()) == ([0, -1], [-1], [1, 1])
    replay(table[:, 1], g)
    assert table.tolist() == [[0, -1], [0, -2]]
    with pytest.raises(ValueError, match="shares its base"):
        replay(table[0], table[1])


def test_a_python_number_stays_weak():
    x = kiln.arange(4, dtype=kiln.float32)
    replay = kiln.record(lambda x, r, n: (x * r, x * (1 - r / n), r + n), x, 0.5, 2)
    scaled, shrunk, total = replay(x, 0.1, 3)
    assert_same(scaled, np.asarray(x * 0.1))
    assert_same(shrunk, np.asarray(x * (1 - 0.1 / 3)))
    assert replay(x, total, 1)[2].item() == 0.1 + 3 + 1


def test_a_cache_is_updated_in_place_at_a_position_that_is_an_input():
    def step(cache, at, new):
        cache[0, :, at : at + 2] = new
        cache[1, :, at] = new[:, 0]
        return kiln.sum(cache[0, :, 2 * at : 2 * (at + 2)], axis=1)

    cache, new = kiln.zeros((2, 3, 1 << 14)), kiln.arange(6.0).reshape(3, 2)
    replay, expected = kiln.record(step, cache, 0, new), cache.copy()
    wanted = [step(expected, at, new).tolist() for at in (3, 1, 0)]
    kiln.eval(cache, expected)
    before = kiln.stats()["allocated_bytes"]
    assert [replay(cache, at, new).tolist() for at in (3, 1, 0)] == wanted
    assert kiln.stats()["allocated_bytes"] - before < cache.nbytes / 8
    assert kiln.array_equal(cache, expected)
    with pytest.raises(ValueError, match="may not read"):
        kiln.record(lambda x, at: x[:at], new, 1)


def test_a_recorded_chain_holds_no_more_memory_than_calling_it():
    def step(x):
        for _ in range(20):
            x = x - kiln.mean(x) + 1
        return x

    x = kiln.ones(1 << 20, dtype=kiln.float32)
    kiln.eval(x)
    before = settled_live_bytes()
    replay = kiln.record(step, x)
    assert settled_live_bytes() == before
    kiln.reset_peak()
    assert float(replay(x)[0]) == 1
    assert kiln.stats()["peak_bytes"] - before < 2.1 * x.nbytes


def add_to_a_row(m, at):
    row = m[at]
    row += 1
    return row


def add_with_one_key(m, at):
    m[at] += 1
    m[at : at + 2] *= 2
    return m[at]


def assign_in_a_window(m, at):
    window = m[at : at + 2]
    window[0] = 9
    window.T[1] -= 1
    return window


def read_after_a_write(m, at):
    row, window = m[at], m[at : at + 2]
    tail = row[1:]
    m[at] = 0
    m[:, 2] += 5
    return row + window + tail.sum()


def write_to_overlapping_picks(m, at):
    window = m.T[1:, at : at + 2]
    column, cell = window[at], m[at, at + 1, ...]
    column += 100
    cell *= 2
    return window + m[at + 1].sum()


def swap_rows(m, at):
    m[at], m[at + 1] = m[at + 1], m[at]
    m[at, 0], m[at, 1] = m[at, 1], m[at, 0]
    return m[at]


def move_the_position(m, at):
    at = kiln.asarray(at) + 0
    row = m[at]
    at[...] = 3
    row += 1
    m[at] = row
    return row


@pytest.mark.parametrize(
    "step",
    [
        add_to_a_row,
        add_with_one_key,
        assign_in_a_window,
        read_after_a_write,
        write_to_overlapping_picks,
        swap_rows,
        move_the_position,
    ],
)
def test_what_is_picked_at_an_input_behaves_as_a_view(step):
    called, replayed = kiln.arange(12.0).reshape(4, 3), kiln.arange(12.0).reshape(4, 3).copy()
    replay = kiln.record(step, replayed, 0)
    for at in (1, 0):
        assert replay(replayed, at).tolist() == step(called, at).tolist()
        assert replayed.tolist() == called.tolist()


def test_a_write_to_a_row_of_an_outside_array_is_refused():
    outside = kiln.zeros((3, 2))
    with pytest.raises(ValueError, match="write to an array from outside"):
        kiln.record(lambda at: add_to_a_row(outside, at), 0)


def test_a_kernel_s_write_shows_in_a_row_but_may_not_go_to_one():
    bump = kiln.Kernel("bump", "KN_INOUT(float, x)", "KN_FOR_THREADS(i, 2) x[i] += 1;")

    def step(m, at, writes_row=False):
        row = m[at]
        bump(row if writes_row else m, grid=1)
        return row

    m = kiln.zeros((2, 2), dtype="float32")
    assert kiln.record(step, m, 0)(m, 0).tolist() == [1, 1]
    with pytest.raises(ValueError, match="pass the whole array"):
        kiln.record(lambda m, at: step(m, at, True), m, 0)


def test_a_window_that_a_call_would_shorten_fails():
    def fill(x, at):
        x[at : at + 2] = 9
        return x

    x = kiln.arange(4.0)
    read, write = kiln.record(lambda x, at: x[at : at + 2], x, 0), kiln.record(fill, x, 0)
    assert [read(x, at).tolist() for at in (-4, -3, 2)] == [[0, 1], [1, 2], [2, 3]]
    for at, reason in [(-1, "negative position"), (-2, "negative position"), (-5, "range"), (3, "range")]:
        for replay in (read, write):
            with pytest.raises(IndexError, match=reason):
                replay(x.copy(), at).tolist()
    with pytest.raises(IndexError, match="no run of -1"):
        kiln.record(lambda x, at: x[at : at - 1], x, 0)


def test_a_step_may_not_hand_its_work_to_another_thread():
    w = kiln.ones(2)
    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(ValueError, match="another thread"):
            kiln.record(lambda x: pool.submit(lambda: w + x).result(), w)
        with pytest.raises(ValueError, match="reads other arrays"):
            kiln.record(lambda x: x + pool.submit(lambda: w * 2).result(), w)


def test_a_step_may_not_read_a_number_from_shared_memory():
    wrapped, lent, x = kiln.from_dlpack(np.ones(4)), kiln.ones(4, device="cpu"), kiln.ones(2, device="cpu")
    loan = np.from_dlpack(lent)
    for read in (lambda: wrapped.sum(), lambda: wrapped[0], lambda: wrapped[1:].tolist()[0], lent.sum):
        with pytest.raises(ValueError, match="wrapped or lent"):
            kiln.record(lambda x, read=read: x * float(read()), x)
    del loan
    replay = kiln.record(lambda x: x * float(lent.sum()), x)
    assert replay(x).tolist() == [4, 4]
    np.from_dlpack(lent)[:] = 5
    with pytest.raises(ValueError, match="has changed since"):
        replay(x)


ROWS, COLUMNS = np.array([2, -1, 2, 0, 2]), np.array([1, 1, 1, 0, 3])


@pytest.mark.parametrize(
    ("key", "op"),
    [
        (lambda i, j: i, "add"),
        (lambda i, j: (slice(None), i), "max"),
        (lambda i, j: (1, slice(None), j), "set"),
        (lambda i, j: (i, slice(None, None, -2), j), "add"),
        (lambda i, j: (None, slice(1, 3), i, None), "set"),
        (lambda i, j: (..., i[:, None], j), "min"),
    ],
)
def test_a_recorded_scatter_takes_any_key(key, op):
    def step(x, i, j, values):
        kiln.scatter(x, key(i, j), values, op=op)
        return x

    expected = np.arange(60.0).reshape(3, 5, 4)
    shape = expected[key(ROWS, COLUMNS)].shape
    values = np.random.default_rng(0).integers(-9, 70, shape).astype(float)
    arguments = [kiln.asarray(a) for a in (expected, ROWS, COLUMNS, values)]
    if op == "set":
        expected[key(ROWS, COLUMNS)] = values
    else:
        {"add": np.add, "min": np.minimum, "max": np.maximum}[op].at(expected, key(ROWS, COLUMNS), values)
    np.testing.assert_array_equal(kiln.record(step, *arguments)(*arguments), expected)


def test_a_base_that_is_replaced_whole_gives_its_memory_away_once():
    def step(x, at):
        changed = x.copy()
        changed[at] = -1
        x[None] = changed[::-1]
        return x

    x, at = kiln.arange(4.0), kiln.asarray([1])
    assert kiln.record(step, x, at)(x, at).tolist() == [3, 2, -1, 0]
