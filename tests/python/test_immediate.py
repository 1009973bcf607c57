"""The CPU computes scalars and small arrays at the call. The rest of the suite turns that off."""

import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import kiln

sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))
import small_steps
from loop_steps import repeat

IS_ON = os.environ["KILN_IMMEDIATE"] == ""
when_on = pytest.mark.skipif(not IS_ON, reason="test_values_are_right_with_it_on runs this")
pytestmark = pytest.mark.skipif(kiln.Device().name != "cpu", reason="only the CPU computes at the call")


@pytest.mark.skipif(IS_ON, reason="it is on already")
def test_values_are_right_with_it_on():
    topics = "immediate scalars indexing masks writes views values stateful shared_memory record dlpack"
    topics += " loops gradients"
    files = [Path(__file__).with_name(f"test_{topic}.py") for topic in topics.split()]
    settings = os.environ | {"KILN_IMMEDIATE": "", "KILN_TEST_EXAMPLES": "50"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files]
    done = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@when_on
@pytest.mark.parametrize("row", small_steps.rows(), ids=lambda row: row.name)
def test_a_loop_takes_no_launch_and_gives_the_bits_of_kernels(row):
    def run(device):
        generator = np.random.default_rng(1)
        inputs = [kiln.asarray(generator.random(shape) + 0.5, device=device) for shape in row.shapes]
        names = vars(kiln) | {"eye": lambda size, dtype: kiln.eye(size, dtype=dtype, device=device)}
        xp = type(kiln)("xp")
        vars(xp).update(names)
        return [
            np.array(x).tobytes() for x in repeat(lambda *x: row.step(xp, *x), min(row.steps, 20), *inputs)
        ]

    kiln.synchronize()
    before = kiln.stats()["launches"]
    at_the_call = run("cpu")
    assert kiln.stats()["launches"] == before
    assert at_the_call == run("isolated:cpu")


@when_on
def test_a_loop_of_changing_shapes_soon_makes_no_programs():
    def run(device):
        r = kiln.asarray(np.random.default_rng(1).random(3000) / 3000, device=device)
        y = r.copy()
        for k in range(2000, 2400):
            alpha = r[k] - kiln.flip(r[:k]) @ y[:k]
            y[:k] += alpha * kiln.flip(y[:k])
        return np.array(y).tobytes()

    before = kiln.stats()["plans"]
    at_the_call = run("cpu")
    assert kiln.stats()["plans"] - before < 100
    assert at_the_call == run("isolated:cpu")

    x = kiln.asarray(np.ones(2000))
    for _ in range(9000):
        kiln.eval(x + 1)
    assert "1 kernel" in kiln.explain(x * x + 1)  # once shapes recur, work is fused again


@when_on
@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        lambda x: x.T,
        lambda x: x[::-1, 1::2],
        lambda x: x.reshape(3, 8)[1:, ::3],
        lambda x: x.reshape(2, 3, 4)[1],
        lambda x: x[2][None],
        lambda x: x.real,
    ],
)
def test_elements_of_views_are_read_and_written_in_the_base(view):
    expected = np.arange(24.0).reshape(4, 6) * (1 + 2j)
    x = kiln.asarray(expected)
    ours, theirs, old, row = view(x), view(expected), x + 0, x[1]
    for at, (i, j) in enumerate(np.ndindex(theirs.shape)):
        key = (i, j - theirs.shape[1]) if at % 2 else (kiln.asarray([i], "uint8")[0], j)
        element = ours[key]
        ours[key] = element * 2 + at
        assert element.item() == theirs[i, j]
        theirs[i, j] = theirs[i, j] * 2 + at
        np.testing.assert_array_equal(np.array(row), expected[1])
    np.testing.assert_array_equal(np.array(x), expected)
    np.testing.assert_array_equal(np.array(old), np.arange(24.0).reshape(4, 6) * (1 + 2j))


@when_on
def test_errors_are_as_they_were_once_the_short_cut_is_open():
    x = kiln.asarray([1, 2, 3], "int8")
    x[0] = 1
    for key, value, error in [
        (3, 1, IndexError),
        (2**70, 1, IndexError),
        ((0, 0), 1, IndexError),
        (0, 300, OverflowError),
        (0, np.int64(300), OverflowError),
        (np.float64(0), 1, IndexError),
        (0, kiln.asarray([np.nan])[0], ValueError),
        (0, kiln.asarray([1j])[0], TypeError),
    ]:
        with pytest.raises(error):
            x[key] = value
    with pytest.raises(ValueError, match=r"read-only|broadcast"):
        kiln.broadcast_to(x, (2, 3))[0, 0] = 5
    with pytest.raises(OverflowError):
        x[0] + 300
    with pytest.raises(ValueError, match="negative"):
        int(x[1] ** -x[0])
    assert x.tolist() == [1, 2, 3]


@when_on
def test_a_scalar_without_a_handle_is_an_array_like_any_other():
    x = kiln.asarray([1.5, 2.5], "float32")

    def fresh():
        return x[0] + x[1]

    assert (fresh().shape, fresh().dtype, fresh().device, fresh().size) == ((), x.dtype, x.device, 1)
    assert np.from_dlpack(fresh()) == np.asarray(fresh()) == pickle.loads(pickle.dumps(fresh())) == 4
    assert (fresh()[None].tolist(), fresh()[()].item(), fresh().reshape(1, 1).T.tolist()) == ([4], 4, [[4]])
    assert (x * fresh()).tolist() == [6, 10]
    assert repr(fresh()) == repr(kiln.sum(x))
    changed = fresh()
    changed[...] = 7
    assert changed + 1 == 8

    outside = fresh()
    step = kiln.record(lambda y: y * (outside + 1), x)
    assert step(x).tolist() == [7.5, 12.5]


@pytest.mark.parametrize("code", "?bhilqBHILQefdF")
def test_numpys_scalars_keep_their_types(code):
    number, expected = np.dtype(code).type(3), np.array([1, 2, 3, 4], np.int8)
    x = kiln.asarray(expected)
    np.testing.assert_array_equal(np.array(x * number), expected * number, strict=True)
    np.testing.assert_array_equal(np.array(x[1] * number), expected[1] * number, strict=True)
    if code in "bhilqBHILQ":
        assert x[number] == 4


@when_on
def test_threads_lose_no_write_to_their_own_elements():
    x = kiln.zeros(4000, dtype="int64")

    def count(i):
        for _ in range(300):
            x[i] += 1
            x[4:] += 1

    threads = [threading.Thread(target=count, args=(0,))]
    threads += [
        threading.Thread(target=lambda i=i: [x.__setitem__(i, x[i] + 1) for _ in range(5000)]) for i in (1, 2)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert x[:5].tolist() == [300, 5000, 5000, 0, 300]
