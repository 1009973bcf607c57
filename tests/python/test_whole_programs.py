"""Plain loops need no eval: counts of launches, compiles and bytes, on every device that is present."""

import gc
import sys
import threading

import numpy as np
import pytest

import kiln
from corpus_programs import loop_steps

MIB = 2**20
ALLOWANCE = 256 * MIB  # beyond twice what an eager library needs
BATCH = (5000, 1000)  # 20 MB


@pytest.fixture(params=["cpu", "opencl:0", "cuda:0"])
def device(request):
    try:
        return kiln.Device(request.param)
    except OSError as error:
        pytest.skip(str(error))


class Meter:
    """How far a device's counters have risen since this was made."""

    def __init__(self, device):
        gc.collect()
        kiln.synchronize(device)
        kiln.reset_peak(device)
        self.device, self.before = device, kiln.stats(device)

    def __getitem__(self, counter):
        kiln.synchronize(self.device)
        return kiln.stats(self.device)[counter] - self.before[counter]

    @property
    def kernels(self):
        return self["compiles"] + self["disk_cache_hits"]


def stored(values, device):
    x = kiln.asarray(np.asarray(values, np.float32), device=device, copy=True)
    kiln.eval(x)
    return x


def batches(count, device):
    """Batch i is all i % 4, and is in memory of its own, as if it had been read from a file."""
    for i in range(count):
        batch = kiln.full(BATCH, i % 4, dtype=kiln.float32, device=device) + stored(0, device)
        kiln.eval(batch)
        yield batch


def oscillators(xp, phases, rates, steps):
    for _ in range(steps):
        sines, cosines = xp.sin(phases), xp.cos(phases)
        phases = phases + 0.01 * (rates + 2 * (xp.mean(sines) * cosines - xp.mean(cosines) * sines))
    return phases


@pytest.mark.parametrize("steps", [20, 333])
def test_a_loop_with_means_compiles_a_few_kernels_whatever_its_length(device, steps):
    phases, rates = np.linspace(0, 3, 2000), np.linspace(-1, 1, 2000)
    inputs, meter = (stored(phases, device), stored(rates, device)), Meter(device)
    result = np.asarray(oscillators(kiln, *inputs, steps))
    np.testing.assert_allclose(result, oscillators(np, phases, rates, steps), atol=1e-3)
    assert meter.kernels <= 6
    assert meter["launches"] <= 3 * steps


def test_a_loop_that_branches_at_random_stops_compiling(device):
    if device.name == "cpu":
        pytest.skip("the CPU interprets a new kernel at once")

    def wander(x, seed, steps):
        for choice in np.random.default_rng(seed).integers(3, size=steps):
            x = (x * 0.5 + 1, abs(x - 2), x * x / 4)[choice]
        return x

    start = np.linspace(0, 2, 100, dtype=np.float32)
    kiln.eval(wander(stored(start, device), 0, 1500))
    meter = Meter(device)
    np.testing.assert_array_equal(np.asarray(wander(stored(start, device), 1, 3000)), wander(start, 1, 3000))
    assert meter.kernels <= 3


@pytest.mark.parametrize("term", [lambda b: b, lambda b: b[:, :16].T @ b[:, :16]], ids=["batch", "product"])
def test_a_running_total_lets_its_batches_go(device, term):
    meter, total = Meter(device), 0
    for batch in batches(300, device):
        total = total + term(batch)
    expected = sum(term(np.full(BATCH, i, np.float32))[0, 0] for i in range(4)) * 75
    assert float(kiln.min(total)) == float(kiln.max(total)) == expected
    assert meter["peak_bytes"] <= 2 * 3 * batch.nbytes + ALLOWANCE


SUMMARIES = {
    "mean": lambda b, w: b.mean(1),
    "element": lambda b, w: b[5, 5],
    "copy": lambda b, w: b[:10].copy(),
    "product": lambda b, w: b @ w,
}


@pytest.mark.parametrize("limit", [None, 100 * MIB])
@pytest.mark.parametrize("name", SUMMARIES)
def test_a_list_of_summaries_lets_its_batches_go(device, name, limit):
    weights, meter = stored(np.eye(BATCH[1])[0], device), Meter(device)
    kiln.set_memory_limit(limit and meter.before["live_bytes"] + limit, device)
    try:
        summaries = [SUMMARIES[name](batch, weights) for batch in batches(60 if limit else 300, device)]
        for i, summary in enumerate(summaries):
            assert (np.asarray(summary) == i % 4).all()
    finally:
        kiln.set_memory_limit(None, device)
    assert meter["peak_bytes"] <= 2 * 2 * 4 * np.prod(BATCH) + ALLOWANCE


def test_probes_of_a_stencil_do_not_keep_its_states(device):
    def probed(x, read):
        probes = []
        for _ in range(200):
            x[1:-1] = 0.5 * (x[2:] + x[:-2])
            probes.append(read(x[5]))
        return probes

    start = np.random.default_rng(0).random(10**6, np.float32)
    x, meter = stored(start, device), Meter(device)
    probes = probed(x, lambda probe: probe)
    assert [float(probe) for probe in probes] == probed(start, float)
    assert meter["peak_bytes"] <= 2 * 3 * start.nbytes + ALLOWANCE


def test_two_coupled_arrays_take_no_more_work_than_with_eval(device):
    def run(at_each_step):
        x, v = stored(np.zeros(100_000), device), stored(np.linspace(0, 1, 100_000), device)
        meter = Meter(device)
        for _ in range(200):
            x = x + v
            v = v + 0.01 * kiln.sin(v)
            at_each_step(x, v)
        kiln.eval(x, v)
        return np.asarray(x), meter["launches"], meter["allocated_bytes"]

    lazy, placed = run(lambda x, v: None), run(kiln.eval)
    np.testing.assert_array_equal(lazy[0], placed[0])
    assert lazy[1] <= placed[1]
    assert lazy[2] <= placed[2]


def test_a_stack_of_scalars_is_one_launch(device):
    scalars, meter = [stored(i, device) for i in range(100)], Meter(device)
    assert np.asarray(kiln.stack(scalars)).tolist() == list(range(100))
    assert meter["launches"] == 1


def test_joining_many_pieces_makes_one_array(device):
    pieces = [np.full(5000 + i, i, np.float32) for i in range(300)]
    inputs, meter = [stored(piece, device) for piece in pieces], Meter(device)
    whole = kiln.concat(inputs)
    np.testing.assert_array_equal(np.asarray(whole), np.concatenate(pieces))
    assert meter["allocated_bytes"] < 3 * whole.nbytes


def test_a_list_of_views_of_a_state_is_computed_once(device):
    x, rows = stored(np.zeros(8), device), []
    for _ in range(2000):
        x = x + 1
        rows.append(x[None])
    meter = Meter(device)
    whole = np.asarray(kiln.concat(rows))
    np.testing.assert_array_equal(whole[:, 0], np.arange(1, 2001))
    assert meter["launches"] < 200


def test_a_number_written_through_a_mask_fuses_and_can_be_recorded(device):
    def clamp(x):
        x[x > 5] = 5
        x[x < 2] = 2.0
        return x

    x, meter = stored(np.arange(8), device), Meter(device)
    assert clamp(x).tolist() == [2, 2, 2, 3, 4, 5, 5, 5]
    assert meter["launches"] == 1
    assert kiln.record(clamp, x)(stored(np.arange(8) * 3, device)).tolist() == [2, 3] + [5] * 6


def test_slices_at_new_rows_share_a_plan(device):
    table = stored(np.arange(3000)[:, None] * np.ones(8), device)
    for row in range(2):  # the second shows that the row varies
        kiln.eval(table[row] * 2)
    meter = Meter(device)
    for row in range(3000):
        assert np.asarray(table[row] * 2)[7] == 2 * row
    assert meter["plans"] == meter.kernels == 0


def test_a_repeated_product_is_computed_once(device):
    a, b = stored(np.ones((256, 256)), device), stored(np.eye(256), device)
    meter = Meter(device)
    kiln.eval(a @ b + 1)
    once = meter["launches"]
    assert (np.asarray(a @ b + a @ b) == 2).all()
    assert meter["launches"] == 2 * once


def test_a_cached_kernel_runs_while_another_thread_compiles(device):
    if device.name == "cpu":
        pytest.skip("the CPU interprets a new kernel at once")
    x, rounds, compiled = stored(np.ones(64), device), [], threading.Event()
    np.asarray(x + 1)

    def compile_something_new():
        y = x
        for choice in np.random.default_rng().integers(4, size=24):  # so that no cache has it
            y = (kiln.sin, kiln.cos, kiln.tanh, kiln.atan)[choice](y)
        start = len(rounds)
        kiln.eval(y)
        rounds_meanwhile.append(len(rounds) - start)
        compiled.set()

    rounds_meanwhile, thread, interval = (
        [],
        threading.Thread(target=compile_something_new),
        sys.getswitchinterval(),
    )
    sys.setswitchinterval(1e-5)  # so that few rounds slip in before and after the compile
    try:
        thread.start()
        while not compiled.is_set():
            rounds.append(np.asarray(x + 1)[0])
    finally:
        sys.setswitchinterval(interval)
        thread.join()
    assert set(rounds) == {2}
    assert rounds_meanwhile[0] >= 20


LAUNCHES = {"wave": 1, "lorenz_rk4": 1, "lattice_boltzmann": 2, "rotary": 1, "conjugate_gradients_grid": 6}


@pytest.mark.parametrize("name", LAUNCHES)
def test_a_plain_loop_takes_few_launches_a_step(device, name):
    (row,) = (row for row in loop_steps.rows(device.name.startswith("cuda")) if row.name == name)
    generator = np.random.default_rng(0)
    inputs = [stored(generator.uniform(*row.bounds, shape), device) for shape in row.shapes]
    meter = Meter(device)
    kiln.eval(*loop_steps.repeat(lambda *arrays: row.step(kiln, *arrays), row.steps, *inputs))
    assert meter["launches"] <= LAUNCHES[name] * row.steps
    assert meter.kernels <= 12


def test_two_steps_of_a_stencil_with_ghost_columns_store_every_cell(device):
    def two_steps(u, c):
        for _ in range(2):
            u[1:-1, 2:] += (u[2:, :-2] - c[:-2, 1:-1] + u[2:, :-2]) * 0.25
            u[:, :2] = u[:, -4:-2] * 1
        return np.asarray(u)

    rng = np.random.default_rng(0)
    grid, row = rng.normal(size=(12001, 37)), rng.normal(size=37)
    ours = kiln.asarray(grid, device=device, copy=True)
    kiln.eval(ours)
    result = two_steps(ours, kiln.broadcast_to(kiln.asarray(row, device=device), grid.shape))
    np.testing.assert_array_equal(result, two_steps(grid, np.broadcast_to(row, grid.shape)))
