"""To and from Python's objects and NumPy's, and types."""

import array
import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln
from support import ALL, COMPLEX, FLOATS, INTEGERS, REAL, arrays, assert_same, shapes


@given(arrays(special=True), st.booleans(), st.booleans(), st.data())
def test_numpy_arrays_of_any_strides_alignment_and_byte_order(a, swapped, misaligned, data):
    records = np.zeros(
        a.shape, [("gap", "u1", int(misaligned)), ("x", a.dtype.newbyteorder("S" if swapped else "="))]
    )
    records["x"] = a
    key = data.draw(hnp.basic_indices(a.shape))
    assert_same(kiln.asarray(records["x"][key].T), a[key].T)


@given(arrays(shape=shapes(min_side=1), special=True))
def test_lists(a):
    np.testing.assert_equal(kiln.asarray(a).tolist(), a.tolist())
    assert_same(kiln.asarray(a.tolist()), np.asarray(a.tolist()))
    assert_same(kiln.asarray(a.tolist(), dtype=a.dtype), a)


@pytest.mark.parametrize(
    "given",
    [
        [],
        [[], []],
        [True, 2],
        (1, 2.5),
        [[1], (2j,)],
        range(3),
        2**63,
        [np.float32(1), np.int8(2)],
        np.uint16(3),
        [np.ones(2, "int8"), [1, 2]],
        array.array("h", [1, 2]),
        bytearray(b"ab"),
        np.broadcast_to(1.5, (2, 3)),
    ],
)
def test_other_objects(given):
    assert_same(kiln.asarray(given), np.asarray(given))


def test_lists_of_kiln_arrays():
    x = kiln.arange(2)
    assert_same(kiln.asarray([[x[1], 0.5], x]), [[1, 0.5], [0, 1]])


def test_objects_that_are_not_arrays():
    endless = []
    endless.append(endless)
    for ragged in ([[1], [2, 3]], [1, [2]], endless, np.zeros((1,) * 17)):
        with pytest.raises(ValueError, match=r"lengths|shape|dimensions"):
            kiln.asarray(ragged)
    for other in (
        "12",
        None,
        [None],
        {1},
        np.array(["a"]),
        np.array([None]),
        np.datetime64("2020"),
        np.ones(1, "g"),
    ):
        with pytest.raises(TypeError):
            kiln.asarray(other)
    with pytest.raises(OverflowError):
        kiln.asarray([300], dtype=kiln.uint8)


@pytest.mark.parametrize("key", [np.s_[:], np.s_[::-2]])
def test_host_data_is_copied_by_default(key):
    a = np.ones(5)
    built = kiln.asarray(a[key]) * 2 + a[key]
    a[:] = 0
    assert set(built.tolist()) == {3}


def test_copy_false_shares_host_memory():
    a = np.zeros((2, 3))
    x = kiln.asarray(a.T, copy=False)
    row = x[1]
    assert (x.device.name, row.tolist()) == ("cpu", [0, 0])
    x[0] = 1
    a[:, 1] = 2
    assert (a.tolist(), row.tolist()) == ([[1, 2, 0]] * 2, [2, 2])
    assert np.shares_memory(np.asarray(x, copy=False), a)
    with pytest.raises(ValueError, match="read-only"):
        kiln.asarray(b"ab", copy=False)[0] = 1
    for source, dtype in [([1], None), (a, kiln.int8), (a.astype(">f8"), None), (kiln.ones(1), kiln.int8)]:
        with pytest.raises(ValueError, match="copy"):
            kiln.asarray(source, dtype=dtype, copy=False)


def test_copies_of_kiln_arrays():
    x = kiln.zeros(2)
    assert kiln.asarray(x) is kiln.astype(x, x.dtype, copy=False) is x.to_device(x.device) is x
    copies = [
        kiln.asarray(x, copy=True),
        kiln.astype(x, x.dtype),
        copy.copy(x),
        copy.deepcopy(x),
        +x,
        np.asarray(x),
    ]
    x[0] = 1
    assert [each.tolist() for each in copies] == [[0, 0]] * len(copies)


@given(arrays(REAL), st.sampled_from(ALL))
def test_astype(a, dtype):
    assert_same(kiln.astype(kiln.asarray(abs(a)), kiln.DType(dtype)), abs(a).astype(dtype))


@given(arrays(shape=(), special=True))
def test_python_numbers(a):
    x = kiln.asarray(a)
    np.testing.assert_equal([x.item(), bool(x), complex(x)], [a.item(), bool(a), complex(a)])
    assert type(x.item()) is type(a.item())


def test_conversions_to_numbers_that_are_refused():
    assert "abc"[kiln.asarray(1)] == "b"
    assert int(kiln.asarray(2**64 - 1)) == 2**64 - 1
    with pytest.raises(ValueError, match="2 elements"):
        bool(kiln.ones(2))
    for bad in (
        lambda: float(kiln.ones(1)),
        lambda: float(kiln.asarray(1j)),
        lambda: range(kiln.asarray(1.0)),
        lambda: len(kiln.ones(())),
        lambda: list(kiln.ones(())),
        lambda: hash(kiln.ones(1)),
    ):
        with pytest.raises(TypeError):
            bad()


@given(arrays())
def test_pickle(a):
    x = kiln.asarray(a).T
    restored, function = pickle.loads(pickle.dumps((x, kiln.sin)))
    assert (restored.dtype, restored.device, function) == (x.dtype, x.device, kiln.sin)
    assert_same(restored, a.T)


@pytest.mark.parametrize("name", INTEGERS + FLOATS + COMPLEX)
def test_limits(name):
    function = "iinfo" if name in INTEGERS else "finfo"
    ours, theirs = getattr(kiln, function)(kiln.DType(name)), getattr(np, function)(name)
    for field, value in vars(ours).items():
        assert (value.name if field == "dtype" else value) == getattr(theirs, field)


def test_promotion():
    for a in ALL:
        for b in ALL:
            assert kiln.result_type(kiln.DType(a), kiln.DType(b)).name == np.result_type(a, b).name
            assert kiln.can_cast(kiln.DType(a), kiln.DType(b)) == np.can_cast(a, b)
    assert kiln.finfo(kiln.bfloat16).eps == 2**-7
    assert kiln.isdtype(kiln.bfloat16, ("bool", "real floating"))
