"""Memory that another library can write is read before the call returns, unless it is frozen."""

import numpy as np
import pytest

import kiln
from support import assert_same

lends_memory = pytest.mark.skipif(kiln.Device().isolated, reason="an isolated device lends no memory")
USES = {
    "arithmetic": lambda x: x * 2 + x,
    "sum": lambda x: x.sum(),
    "sum of nothing": lambda x: x.sum(()),
    "element": lambda x: x[1, 2],
    "gather": lambda x: x[[1, 0]],
    "take": lambda x: kiln.take(x, [1], axis=1),
    "index": lambda x: kiln.arange(99, device=x.device)[x],
    "product": lambda x: x @ x.T,
    "view": lambda x: -x.T[::2],
    "broadcast": lambda x: -kiln.broadcast_to(x, (5, 3, 3)),
    "diagonal": lambda x: -x.diagonal(),
    "flattened": lambda x: x.T.reshape(-1),
    "astype": lambda x: x.astype("float32"),
    "no roll": lambda x: kiln.roll(x, 0),
    "tile": lambda x: kiln.tile(x, 1),
    "stack": lambda x: kiln.stack([x]),
    "cumsum": lambda x: x.cumsum(0),
    "tril": kiln.tril,
    "einsum": lambda x: kiln.einsum("ij->i", x),
    "sparse": lambda x: kiln.sparse.csr_array(kiln.eye(3, device=x.device)).with_data(x[0]).data,
    "added to": lambda x: kiln.ones((3, 3), device=x.device).__iadd__(x),
}


def imported(share):
    memory = np.arange(9).reshape(3, 3)
    return share(memory), memory


def exported():
    x = kiln.arange(9, device="cpu").reshape(3, 3)
    return x, np.from_dlpack(x)


def between_kilns():
    x = kiln.arange(9).reshape(3, 3)
    return x, kiln.from_dlpack(x)


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize(
    "pair",
    [
        lambda: imported(kiln.from_dlpack),
        lambda: imported(lambda a: kiln.asarray(a, copy=False)),
        exported,
        pytest.param(between_kilns, marks=lends_memory),
        pytest.param(lambda: between_kilns()[::-1], marks=lends_memory),
    ],
)
def test_a_later_write_does_not_reach_a_result(pair, use):
    x, memory = pair()
    result = use(x)
    memory[...] = 0
    assert_same(result, use(kiln.asarray(np.arange(9).reshape(3, 3), device=x.device)))
    assert not x.any()


@pytest.mark.parametrize("size", [3, 1_000_000])
def test_a_buffer_that_is_filled_again_and_again(size):
    buffer, total = np.empty(size), 0
    for i in range(4):
        buffer[:] = i
        total = total + kiln.from_dlpack(buffer).sum()
    assert float(total) == 6 * size


def test_reading_a_little_of_shared_memory_copies_little():
    x = kiln.from_dlpack(np.ones((1000, 1000)))
    before = kiln.stats("cpu")["allocated_bytes"]
    results = [x[5, 5], x[[1, 2]].sum(), (x[3] + 1).sum(), x.sum(), (x @ x[0]).max()]
    assert list(map(float, results)) == [1, 2000, 2000, 10**6, 1000]
    assert kiln.stats("cpu")["allocated_bytes"] - before < x.nbytes / 8


def test_frozen_memory_is_read_late_and_never_written():
    x = kiln.from_dlpack(np.ones(1000), frozen=True)
    before = kiln.stats("cpu")["launches"]
    total = (x[1:] * 2 + x[:-1]).sum()
    assert kiln.stats("cpu")["launches"] == before
    assert float(total) == 2997
    with pytest.raises(ValueError, match="read-only"):
        x[1:][0] = 1


@lends_memory
def test_an_array_is_lazy_again_once_its_loan_has_ended():
    x = kiln.arange(1000.0)
    kiln.from_dlpack(x)[0] = 1
    kiln.synchronize()
    before = kiln.stats()["launches"]
    total = (x * 2).sum()
    assert kiln.stats()["launches"] == before
    assert float(total) == 999_002


def test_a_recorded_step_may_read_shared_memory():
    weights = kiln.from_dlpack(np.arange(3.0))
    step = kiln.record(lambda x: x * weights + weights.sum(), kiln.zeros(3, device="cpu"))
    assert step(kiln.ones(3, device="cpu")).tolist() == [3, 4, 5]
