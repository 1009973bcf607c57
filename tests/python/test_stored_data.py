"""What each release wrote still opens. A new format adds a folder; none is ever rewritten."""

import pickle
from pathlib import Path

import pytest

import kiln

RELEASES = sorted((Path(__file__).parents[1] / "stored").iterdir())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)

TYPES = ["bool", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
TYPES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
VALUES = [[0, 1, 2], [3, 4, 100]]


def unpickled(path):
    return pickle.loads(path.read_bytes())


def test_an_array(release):
    x = kiln.load(release / "array.npy")
    assert (x.dtype, x.tolist()) == (kiln.float32, VALUES)


@pytest.mark.parametrize("name", ["arrays.npz", "compressed.npz", "arrays.pickle"])
def test_arrays_of_every_type(release, name):
    is_pickle = name.endswith(".pickle")
    arrays = (unpickled if is_pickle else kiln.load)(release / name)
    assert set(arrays) == {*TYPES, "scalar", "empty"}
    for dtype in TYPES:
        assert arrays[dtype].dtype.name == ("float32" if dtype == "bfloat16" and not is_pickle else dtype)
        assert arrays[dtype].tolist() == ([[False, True, True], [True] * 3] if dtype == "bool" else VALUES)
    assert arrays["scalar"].tolist() == 0.1 - 2j
    assert (arrays["empty"].dtype, arrays["empty"].shape) == (kiln.int8, (0, 3))


@pytest.mark.parametrize(
    "name", ["general.mtx", "general.mtx.gz", "symmetric.mtx", "dense.mtx", "sparse.npz", "sparse.pickle"]
)
def test_a_sparse_matrix(release, name):
    matrix = (unpickled if name.endswith(".pickle") else kiln.sparse.load)(release / name)
    assert matrix.toarray().tolist() == [[0.1, 0, -3], [0, 0, 0], [-3, 0, 1e300]]


def test_generators_go_on_where_they_were(release):
    pickled, key = unpickled(release / "generator.pickle")
    restored = kiln.random.default_rng()
    restored.state = (release / "generator.state").read_bytes()
    for generator in (pickled, restored):
        assert generator.integers(1000, size=4).tolist() == [661, 550, 276, 641]
    assert key.integers(1000, size=4).tolist() == [795, 957, 8, 848]
