""".npy and .npz files, to and from NumPy."""

import zipfile

import numpy as np
import pytest
from hypothesis import given

import kiln
from support import arrays, assert_same


@given(a=arrays(special=True))
def test_npy_in_both_directions(a, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "x.npy"
    np.save(path, a.T)
    x = kiln.load(path)
    assert_same(x, a.T)
    kiln.save(path, x.T)
    np.testing.assert_array_equal(np.load(path), a, strict=True)


@pytest.mark.parametrize("compressed", [False, True])
def test_npz_in_both_directions(tmp_path, compressed):
    path, members = tmp_path / "x.npz", {"zeros": np.zeros((100, 100)), "größe": np.array(3, "int8")}
    (np.savez_compressed if compressed else np.savez)(path, **members)
    loaded = kiln.load(str(path))
    assert list(loaded) == list(members)
    kiln.save(path, loaded, compressed=compressed)
    assert (path.stat().st_size < 8000) == compressed
    with np.load(path) as saved:
        for name, a in members.items():
            assert_same(loaded[name], a)
            np.testing.assert_array_equal(saved[name], a, strict=True)


def test_a_member_that_cannot_be_read_fails_alone(tmp_path):
    path = tmp_path / "x.npz"
    foreign = {
        "names": ["a"],
        "pickle": np.array([{}]),
        "dates": np.zeros(1, "M8[D]"),
        "rows": np.zeros(1, "i4,f4"),
    }
    np.savez(path, **foreign, corrupt=np.frombuffer(b"intact", "u1"), x=[1, 2])
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("notes.txt", "what this is")
        archive.writestr("empty.npy", "")
        archive.writestr("short.npy", archive.read("x.npy")[:-1])
        archive.writestr("packed.npy", archive.read("x.npy"), zipfile.ZIP_BZIP2)
    path.write_bytes(path.read_bytes().replace(b"intact", b"broken"))
    loaded = kiln.load(path)
    assert loaded["x"].tolist() == [1, 2]
    assert len(loaded) == 10
    for name in loaded.keys() - {"x"}:
        assert name in loaded
        with pytest.raises(TypeError if name in foreign else ValueError, match=f"member '{name}'"):
            loaded[name]
    with pytest.raises(TypeError, match="names"):  # rather than a copy that lacks some
        kiln.save(path, loaded)


def test_every_spelling_of_a_type(tmp_path):
    path = tmp_path / "x.npy"
    codes = [
        *np.typecodes["All"],
        "b1",
        "i1",
        "i2",
        "i04",
        "i8",
        "u1",
        "u2",
        "u4",
        "u8",
        "f2",
        "f4",
        "f8",
        "c8",
        "c16",
    ]
    own = [name for name, kind in np.sctypeDict.items() if kind.__module__ == "numpy"]  # not ml_dtypes'
    names = [name for name in own if isinstance(name, str) and name != "a"]
    for spelling in [order + code for order in ("", *"<>=|") for code in codes] + names:
        dtype = np.dtype(spelling)
        is_supported = dtype.kind in "biufc" and dtype.char not in "gG"
        with open(path, "wb") as file:
            np.lib.format.write_array_header_1_0(
                file, {"descr": spelling, "fortran_order": False, "shape": (3,)}
            )
            file.write(np.arange(3).astype(dtype).tobytes() if is_supported else bytes(96))
        if is_supported:
            assert_same(kiln.load(path), np.load(path).astype(dtype.newbyteorder("=")))
        else:
            with pytest.raises(TypeError, match="not supported"):
                kiln.load(path)


def test_failures(tmp_path):
    path = tmp_path / "x.npy"
    with pytest.raises(FileNotFoundError):
        kiln.load(path)
    with pytest.raises(OSError, match="missing"):
        kiln.save(tmp_path / "missing" / "x.npy", kiln.ones(3))
    with pytest.raises(ValueError, match="dict"):
        kiln.save(tmp_path / "x.npz", kiln.ones(3))
    kiln.save(path, kiln.ones(3))
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(ValueError, match=r"x\.npy"):
        kiln.load(path)
    np.save(path, np.array(["text"]))
    with pytest.raises(TypeError):
        kiln.load(path)


@pytest.mark.parametrize("name", ["digits.npy", "example_f64_big_endian_fortran.npy", "65x65-float16.npy"])
def test_real_files(real_data, name):
    expected = np.load(real_data / "npy" / name)
    assert_same(kiln.load(real_data / "npy" / name), expected.astype(expected.dtype.newbyteorder("=")))
