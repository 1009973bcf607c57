"""What NumPy's programs ask for that has no place on a device: strings, files, and NumPy's own modules."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiln
from support import arrays, assert_same


@pytest.mark.parametrize(
    "text",
    [
        "xp.where(x > 2, 'high', 'low')",
        "xp.where(x > 2, x, None)",
        "xp.select([x > 3, x > 1], ['high', 'middle'], 'low')",
        "xp.array(['1.5', None], dtype=float)",
        "xp.sort(xp.random.permutation(['b', 'a', 'c']))",
        "xp.random.default_rng(0).choice(['a', 'b'], 3, p=[0, 1])",
        "xp.random.default_rng(0).choice([['a', 'b']], 3, p=[0, 1], axis=1)",
        "xp.pad(x, 2, 'linear_ramp')",
        "xp.histogram(x, 'sturges')[0]",
        "xp.histogram(x, 'sturges', (2, 4))[1]",
        "xp.linalg.qr(xp.diag(x), mode='r') ** 2",
        "xp.lcm.reduce(x.astype(int))",
        "xp.polynomial.Polynomial([1, 2])(x)",
        "xp.emath.sqrt(-x)",
        "xp.ma.masked_where(x > 2, x).filled(0)",
        "xp.datetime64('2020-01-01') + x.astype(int).astype('m8[D]')",
        "[float(each) for each in xp.nditer(x)]",
        "xp.issubdtype(np.dtype(object), xp.number), xp.issubdtype('U2', xp.str_)",
        "[isinstance(np.float32(1), kind) for kind in (xp.floating, xp.integer, xp.float32, xp.float64)]",
        "issubclass(x.dtype.type, xp.floating)",
        "list(bytes(x.astype('i2'))), list(x.astype('i2').data.tobytes())",
    ],
)
def test_an_expression_gives_numpys_value(text):
    ours, theirs = (eval(text, {"np": np, "xp": xp, "x": xp.array([3.0, 1, 4, 2])}) for xp in (kiln, np))
    np.testing.assert_array_equal(np.asarray(ours), np.asarray(theirs), strict=True)


def test_numpys_bit_generators_are_seeds():
    draws = [float(kiln.random.Generator(kiln.random.PCG64(seed)).random()) for seed in (1, 1, 2)]
    assert draws[0] == draws[1] != draws[2]


def test_an_array_can_be_made_read_only():
    x = kiln.ones(3)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        x[1:] = 0
    with pytest.raises(ValueError, match="stays so"):
        x.setflags(write=True)


def test_a_write_that_nditer_misses_warns():
    x = kiln.zeros(3)
    elements = kiln.nditer(x)
    with pytest.warns(RuntimeWarning, match="nditer"):
        x[1] = 1
    assert elements.itersize == 3


def test_save_adds_the_extension_unless_the_file_is_there(tmp_path):
    (tmp_path / "old").touch()
    for name in ("new", "old"):
        kiln.save(tmp_path / name, kiln.arange(2))
        assert kiln.load(tmp_path / name).tolist() == [0, 1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.npy", "old"]


def test_open_files():
    x, file, archive = kiln.arange(3), io.BytesIO(), io.BytesIO()
    kiln.save(file, x), kiln.save(file, -x), kiln.savez(archive, x, names=["a"])
    file.seek(0), archive.seek(0)
    assert [kiln.load(file).tolist() for _ in range(2)] == [[0, 1, 2], [0, -1, -2]]
    members = kiln.load(archive)
    assert (members["arr_0"].device, members["names"].tolist()) == (x.device, ["a"])


def test_an_archive_is_used_as_numpys_is(tmp_path):
    kiln.savez(tmp_path / "a", x=[1, 2])
    with kiln.load(tmp_path / "a.npz") as members:
        assert (members.files, members["x"].tolist()) == (["x"], [1, 2])


def test_objects_are_unpickled_only_on_request(tmp_path):
    kiln.save(tmp_path / "a.npy", {"rate": 0.5})
    assert kiln.load(tmp_path / "a.npy", allow_pickle=True).item() == {"rate": 0.5}
    with pytest.raises(TypeError):
        kiln.load(tmp_path / "a.npy")


def test_raw_files(tmp_path):
    kiln.arange(4.0).reshape(2, 2).T.tofile(tmp_path / "a")
    assert kiln.fromfile(tmp_path / "a").tolist() == [0, 2, 1, 3]


@given(arrays(), st.sampled_from(["x", "x.T", "x[None, ...][::-1]", "x.ravel()[::2]"]))
def test_any_view_gives_numpys_bytes(tmp_path_factory, a, view):
    ours, theirs = (eval(view, {"x": x}) for x in (kiln.asarray(a), a))
    path = tmp_path_factory.getbasetemp() / "raw"
    ours.tofile(path)
    assert path.read_bytes() == bytes(ours) == bytes(ours.data) == theirs.tobytes()
    assert_same(kiln.fromfile(path, a.dtype), theirs.ravel())
    elements = kiln.nditer(ours, ["zerosize_ok"], order="C")
    assert [each.item() for each in elements] == theirs.ravel().tolist()


@given(arrays())
def test_any_array_comes_back_from_an_open_file(a):
    file = io.BytesIO()
    kiln.save(file, kiln.asarray(a))
    file.seek(0)
    assert_same(kiln.load(file), a)
