""".npy and .npz files, to and from NumPy."""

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
