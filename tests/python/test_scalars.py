"""An element, or a result without dimensions, is a scalar as in NumPy."""

import copy
import operator
import pickle

import numpy as np
import pytest

import kiln

MAKERS = {
    "element": lambda x: x[3],
    "picked": lambda x: x[x.argmax()],
    "iterated": lambda x: list(x)[3],
    "reduction": lambda x: x.max(),
    "product": lambda x: x[1:3] @ kiln.ones(2, dtype=x.dtype),
    "arithmetic": lambda x: kiln.asarray(1) + x[2],
    "converted": lambda x: x[3].astype("int32"),
    "copied": lambda x: copy.deepcopy(x[3].copy()),
    "pickled": lambda x: pickle.loads(pickle.dumps(x[3])),
}
IN_PLACE = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift")


def test_a_running_total_leaves_its_history_alone():
    total, history = 0, []
    for i in range(4):
        total += kiln.arange(4.0)[i]
        history.append(total)
    assert list(map(float, history)) == [0, 1, 3, 6]


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_an_operator_in_place_gives_a_new_scalar(make):
    x = kiln.arange(4)
    scalar = make(x)
    for name in IN_PLACE:
        function = getattr(operator, f"i{name}")
        assert function(scalar, 2).item() == function(3, 2)
    assert (scalar.item(), x.tolist()) == (3, [0, 1, 2, 3])


def test_a_scalar_has_no_views():
    scalar = kiln.arange(4).sum()
    for made in (scalar[...], scalar[None], scalar.reshape(1, copy=False), scalar.T, kiln.asarray(scalar)):
        made += 1
        assert made.item() == 7
    kiln.from_dlpack(scalar.to_device("cpu"))[...] = 0
    assert scalar.item() == 6


@pytest.mark.parametrize(
    "make",
    [
        lambda: kiln.asarray(1.0),
        lambda: kiln.asarray(np.float32(1), dtype="float64"),
        lambda: kiln.asarray(kiln.ones(1).sum()),
        lambda: kiln.ones(()),
        lambda: kiln.ones_like(kiln.ones(2)[0]),
        lambda: kiln.ones(()).astype("int8").copy(),
        lambda: kiln.ones(3)[1, ...],
        lambda: kiln.ones(1).reshape(()),
        lambda: kiln.from_dlpack(np.ones(())),
        lambda: pickle.loads(pickle.dumps(kiln.ones(()))),
    ],
)
def test_an_array_without_dimensions_is_written_in_place(make):
    x = alias = make()
    x += 1
    x[None][0] *= 2
    assert x is alias
    assert alias.item() == 4


def test_a_loaded_array_without_dimensions_is_written_in_place(tmp_path):
    np.save(tmp_path / "x.npy", 1.0)
    np.savez(tmp_path / "x.npz", x=1.0)
    for x in (kiln.load(tmp_path / "x.npy"), kiln.load(tmp_path / "x.npz")["x"]):
        operator.iadd(x, 1)
        assert x.item() == 2


def test_assigning_to_an_element_raises_and_to_a_reduction_lands():
    x = kiln.arange(3)
    with pytest.raises(TypeError, match="would not reach"):
        x[0][...] = 1
    total = x.sum()
    total[total > 0] = 9  # as SciPy does
    assert total.item() == 9


def test_an_integer_scalar_is_a_count():
    count = (kiln.arange(4.0) > 0).sum()
    items = [0]
    items *= count
    assert items == [0] * count == count * [0] == [0, 0, 0]
    assert ((1,) * count, "a" * count, list(range(count)), "abcd"[count]) == (
        (1, 1, 1),
        "aaa",
        [0, 1, 2],
        "d",
    )
    assert kiln.zeros(count).shape == kiln.arange(9)[:count].shape == (3,)
    assert (kiln.asarray(3) * [1, 2]).tolist() == [3, 6]


def test_an_integer_scalar_picks_a_view():
    x, i = kiln.zeros((2, 3)), kiln.asarray([0, 5]).argmax()
    x[i][0] = 1
    column = x[:, i]
    column += 2
    x[i] *= 3
    x[i, i] += 1
    assert x.tolist() == [[0, 2, 0], [3, 7, 0]]


def test_a_scalar_picks_an_element_without_being_read():
    x = kiln.asarray([1, 5, 2])
    before = kiln.stats()["launches"]
    greatest = x[x.argmax()]
    assert kiln.stats()["launches"] == before
    assert greatest.item() == 5


def test_a_recorded_step_may_index_with_a_scalar():
    best_row = kiln.record(lambda x: x[x[:, 0].argmax()] + 0, kiln.zeros((2, 2)))
    assert best_row(kiln.asarray([[1.0, 2.0], [3.0, 4.0]])).tolist() == [3, 4]
    assert best_row(kiln.asarray([[5.0, 2.0], [3.0, 4.0]])).tolist() == [5, 2]
