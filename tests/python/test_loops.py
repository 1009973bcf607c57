"""loop, loop_while and scan give what the plain loops give."""

import signal
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import kiln
from support import settled_live_bytes

Body = namedtuple("Body", "position speed")


def plain(step, steps, *arguments):
    results = ()
    for _ in range(steps):
        results = step(*results, *arguments[len(results) :])
    return results


def lists(arrays):
    return [x.tolist() for x in arrays]


def leapfrog(now, past, stiffness):
    past[1:-1] = 2 * now[1:-1] - past[1:-1] + stiffness * (now[2:] - 2 * now[1:-1] + now[:-2])
    return past, now


@pytest.mark.parametrize("steps", [1, 2, 3, 4, 50])
def test_a_loop_is_the_plain_loop_but_leaves_the_callers_states(steps):
    now, past = kiln.arange(9.0) ** 2, kiln.arange(9.0)
    before = lists([now, past])
    results = kiln.loop(leapfrog, steps, now, past, 0.2)
    assert lists([now, past]) == before
    assert lists(results) == lists(plain(leapfrog, steps, now, past, 0.2))


def test_the_step_is_called_a_few_times_and_gets_other_arguments_as_they_are():
    seen, options = [], {"rate": 2}
    x = kiln.loop(lambda x, n, o: seen.append((n, o)) or x + n * o["rate"], 100, kiln.zeros(3), 3, options)
    assert x.tolist() == [600] * 3
    assert len(seen) < 6
    assert all(type(n) is int and o == options for n, o in seen)


def test_states_may_be_nested_numbers_and_numpy_arrays():
    def step(state, t):
        body = state["body"]
        state["body"] = Body(body.position + body.speed, body.speed * 1)
        return {"none": None, "body": state["body"]}, t + 0.5

    start = {"body": Body(np.zeros(3), np.ones(3)), "none": None}
    state, t = kiln.loop(step, 20, start, 0.0)
    assert (state["body"].position.tolist(), state["none"], float(t)) == ([20] * 3, None, 10)
    assert start["body"].position.tolist() == [0] * 3
    assert lists(kiln.loop(lambda pair: (pair[1], pair[0] + pair[1]), 10, (0, 1))) == [55, 89]


def test_a_number_stays_weak_until_it_meets_an_array():
    x, _ = kiln.loop(lambda x, t: (x + t, t + 0.5), 10, kiln.zeros(3, dtype="float32"), 0.0)
    assert (x.dtype, x.tolist()) == (kiln.float32, [22.5] * 3)
    assert kiln.loop(lambda total, x: total + x, 10, 0, x).tolist() == [225] * 3


@pytest.mark.parametrize("make", [kiln.zeros, np.zeros])
def test_writes_to_other_arguments_land(make):
    def step(i, history, log):
        history[i] = i + 1
        log.append("turn")
        return i + 1

    history, log = make(8), []
    assert int(kiln.loop(step, 8, 0, history, log)) == 8
    assert (history.tolist(), len(log)) == ([1, 2, 3, 4, 5, 6, 7, 8], 8)


def test_writes_to_shared_memory_land():
    def step(i, shared):
        shared[0] += 1
        shared[i] = i
        shared[1:2] += i
        return i + 1

    host = np.zeros(9)
    kiln.loop(step, 7, 2, kiln.asarray(host, copy=False))
    assert host.tolist() == [7, 35, 2, 3, 4, 5, 6, 7, 8]


def test_a_step_that_needs_real_arrays_gets_them_but_writes_nothing_twice():
    double, calls = kiln.record(lambda x: 2 * x, kiln.ones(3)), kiln.zeros(1)
    assert kiln.loop(double, 10, kiln.ones(3)).tolist() == [1024] * 3
    with pytest.raises(ValueError, match="replay"):
        kiln.loop(lambda x: double(x + calls.__iadd__(1)), 10, kiln.ones(3))
    assert calls.tolist() == [2]


def test_a_state_may_be_a_position():
    calls = []

    def step(out, i, x):
        calls.append(1)
        out[i] = x[i : i + 2].sum() + x[i]
        return out, i + 1

    out, _ = kiln.loop(step, 19, kiln.zeros(19), 0, kiln.arange(20.0))
    assert out.tolist() == [3 * i + 1 for i in range(19)]
    assert len(calls) < 6


def test_a_step_may_read_values_use_numpy_and_keep_arrays():
    kept = []
    assert int(kiln.loop(lambda n: n // 2 if n % 2 == 0 else 3 * n + 1, 8, kiln.asarray(6))) == 1
    assert kiln.loop(lambda x: np.cumsum(np.asarray(x)), 5, kiln.ones(3)).tolist() == [1, 6, 21]
    kiln.loop(lambda x: kept.append(x * 2) or x + 1, 9, kiln.zeros(()))
    assert lists(kept) == list(range(0, 18, 2))


def test_draws_are_new_at_each_turn():
    key, expected = kiln.random.key(3), kiln.zeros(3)
    for i in range(20):
        expected = expected + key.fold_in(i).random(3)
    assert (
        kiln.loop(lambda x, key: x + key.random(3), 20, kiln.zeros(3), key=key).tolist() == expected.tolist()
    )

    def walk(x, rng):
        return (x + rng.random(3),)

    ours, theirs = kiln.random.default_rng(1), kiln.random.default_rng(1)
    assert lists(kiln.loop(walk, 20, kiln.zeros(3), ours)) == lists(plain(walk, 20, kiln.zeros(3), theirs))
    assert ours.state == theirs.state


def test_a_state_that_changes_is_named():
    def grow(scale, x, bodies):
        return x, {"a": Body(bodies["a"].position, kiln.concat([bodies["a"].speed] * 2))}

    x = kiln.ones(3)
    with pytest.raises(ValueError, match=r"state bodies\['a'\].speed is float64 of shape \(3,\), but"):
        kiln.loop(partial(grow, 2), 5, x, {"a": Body(x, x)})
    with pytest.raises(TypeError, match="state count is int64"):
        kiln.loop(lambda count: count / 2, 1, kiln.arange(3))
    with pytest.raises(TypeError, match=r"new state s should be a dict with the keys \['a'\]"):
        kiln.loop(lambda s: {"b": s["a"]}, 2, {"a": x})
    with pytest.raises(TypeError, match="state name is a str"):
        kiln.loop(lambda name: name, 2, "x")
    with pytest.raises(TypeError, match="2 states"):
        kiln.loop(lambda x: (x, x), 2, x)
    with pytest.raises(ValueError, match="-1"):
        kiln.loop(lambda x: x, -1, x)


def test_no_turn_gives_the_states():
    x, empty = kiln.ones(3), kiln.zeros(0)
    assert lists(kiln.loop(leapfrog, 0, x, 2 * x, 0.2)) == [[1] * 3, [2] * 3]
    i, total = kiln.loop_while(lambda i, _: i < len(empty), lambda i, s: (i + 1, s + empty[i]), 0, 0.0)
    assert (i, total) == (0, 0)
    assert kiln.loop(lambda x: x + 1, 30, empty).shape == (0,)


@pytest.mark.parametrize("kind", [KeyError, KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize("failing", [[2], [3], range(2, 20)])
def test_a_step_raises_its_own_exception(kind, failing):
    calls = []

    def step(x):
        calls.append(1)
        if len(calls) in failing:
            raise kind("mine")
        return x + 1

    with pytest.raises(kind, match="mine"):
        kiln.loop(step, 10, kiln.ones(3))
    assert kind is KeyError or len(calls) == failing[0]


@pytest.mark.parametrize("call", [1, 2, 3])
@pytest.mark.parametrize("is_clipped", [False, True])
def test_a_signal_that_comes_within_a_traced_step_is_not_lost(call, is_clipped):
    calls, table = [], kiln.ones(2)

    def ring(*_):
        raise TimeoutError("rung")

    def step(x, start):
        calls.append(1)
        if len(calls) == call:
            signal.raise_signal(signal.SIGVTALRM)
        return x + table[start : start + 1 + 4 * is_clipped].sum(), start  # stand-ins refuse to clip

    before = signal.signal(signal.SIGVTALRM, ring)
    try:
        with pytest.raises((TimeoutError, IndexError)) as raised:
            kiln.loop(step, 10, kiln.ones(3), 0)
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert TimeoutError in (raised.type, type(raised.value.__context__))


@pytest.mark.parametrize("transform", [lambda f: f, kiln.grad])
def test_a_signal_stops_a_long_loop(transform):
    def ring(*_):
        raise TimeoutError("rung")

    def forever(x):
        return kiln.loop_while(lambda x: x.sum() > 0, lambda x: x * 1, x).sum()

    before = signal.signal(signal.SIGVTALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
        with pytest.raises(TimeoutError, match="rung"):
            transform(forever)(kiln.ones(3))
    finally:
        signal.signal(signal.SIGVTALRM, before)


def test_loop_while_stops_where_the_plain_loop_does():
    def halve(x, turns, _):
        return x / 2, turns + 1

    for limit, expected in (2.0, 0), (0.6, 1), (0.3, 2), (1e-9, 30):
        x, turns = kiln.loop_while(lambda x, _, limit: x.max() > limit, halve, kiln.ones(3), 0, limit)
        assert (x.tolist(), int(turns)) == ([0.5**expected] * 3, expected)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("length", [0, 1, 30])
def test_scan_stacks_its_outputs(length, reverse):
    def step(total, x):
        return total + x["a"] * x["b"], (total, None)

    a = np.arange(3.0 * length).reshape(length, 3)
    total, (before, none) = kiln.scan(step, kiln.zeros(3), {"a": a, "b": kiln.ones(length)}, reverse=reverse)
    order = slice(None, None, -1 if reverse else 1)
    assert (total.tolist(), none) == (a.sum(0).tolist(), None)
    np.testing.assert_array_equal(before, np.cumsum(a[order], 0)[order] - a, strict=True)


def test_scan_may_give_a_state_that_began_as_a_number():
    total, before = kiln.scan(lambda s, x: (s + x, s), 0, kiln.ones((20, 2), dtype="float32"))
    assert (before.dtype, before.tolist(), total.tolist()) == (
        kiln.float32,
        [[i, i] for i in range(20)],
        [20, 20],
    )
    assert kiln.scan(lambda t, _: (t + 0.5, t), 0, length=20)[1].tolist() == [i / 2 for i in range(20)]


def test_scan_takes_a_length_and_a_key():
    key = kiln.random.key(1)
    _, draws = kiln.scan(lambda s, _, key: (s, key.random(3)), None, length=12, key=key)
    assert draws.tolist() == [key.fold_in(i).random(3).tolist() for i in range(12)]
    with pytest.raises(ValueError, match="needs a length"):
        kiln.scan(lambda s, x: (s, x), 0)
    with pytest.raises(ValueError, match="4 rows"):
        kiln.scan(lambda s, x: (s, x), 0, kiln.ones(3), 4)
    with pytest.raises(TypeError, match="a pair"):
        kiln.scan(lambda s, x: s + x, 0, kiln.ones(3))


def test_loops_nest_and_run_on_many_threads():
    def nested(n):
        return kiln.loop(lambda x: kiln.loop(lambda y, by: y + by, 12, x, n), 12, kiln.zeros(3)).tolist()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(nested, range(6))) == [[144 * n] * 3 for n in range(6)]


def test_a_loop_leaves_nothing_behind():
    before = settled_live_bytes()
    kiln.eval(*kiln.loop(leapfrog, 50, kiln.arange(9.0), kiln.arange(9.0), 0.2))
    with pytest.raises(ZeroDivisionError):
        kiln.scan(lambda s, x: 1 / 0, kiln.asarray([1.0, 2.0]), kiln.asarray([1.0, 2.0]))
    assert settled_live_bytes() == before


def test_record_as_a_decorator_traces_each_kind_of_call_once():
    calls = []

    @kiln.record
    def update(weights, rate, *, how, key):
        calls.append(1)
        return {"w": weights["w"] * rate + (key.random(()) if how == "noisy" else 0)}

    key = kiln.random.key(1)
    assert update({"w": kiln.ones(3)}, 2.0, how="plain", key=key)["w"].tolist() == [2] * 3
    traced = len(calls)
    assert update({"w": np.ones(3)}, 3.0, how="plain", key=key)["w"].tolist() == [3] * 3
    assert len(calls) == traced
    assert (
        update({"w": kiln.zeros(2)}, 3.0, how="noisy", key=key)["w"].tolist() == [float(key.random(()))] * 2
    )
    assert kiln.loop(kiln.record(lambda x: x + 1), 20, kiln.zeros(3)).tolist() == [20] * 3
