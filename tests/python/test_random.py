"""kiln.random's interface: NumPy's Generator, seeds, saved states and keys."""

import copy
import inspect
import pickle

import numpy as np
import pytest
from scipy import special
from scipy.stats import qmc

import kiln
from kiln.random import Generator, Key, default_rng, key
from support import assert_close, assert_same

# Each method, arguments for it, and its default type.
METHODS = {
    "random": ((), "float64"),
    "uniform": ((1, 2), "float64"),
    "standard_normal": ((), "float64"),
    "normal": ((1, 2), "float64"),
    "lognormal": ((), "float64"),
    "standard_exponential": ((), "float64"),
    "exponential": ((2,), "float64"),
    "standard_cauchy": ((), "float64"),
    "cauchy": ((1, 2), "float64"),
    "standard_gamma": ((2,), "float64"),
    "gamma": ((2, 3), "float64"),
    "beta": ((2, 3), "float64"),
    "truncated_normal": ((0, 1), "float64"),
    "poisson": ((3,), "int64"),
    "binomial": ((5, 0.5), "int64"),
    "integers": ((9,), "int64"),
    "choice": ((9,), "int64"),
    "discrete": (([1, 2],), "int64"),
    "bernoulli": ((), "bool"),
    "bits": ((), "uint32"),
}
OTHER_TYPE = {"float64": np.float32, "int64": kiln.int16, "bool": "float32", "uint32": "uint64"}


@pytest.fixture
def rng():
    return default_rng(2024)


def first_word(source):
    return int(source.bits(dtype="uint64"))


@pytest.mark.parametrize(
    "name", [n for n in dir(np.random.Generator) if n[0] != "_" and hasattr(Generator, n)]
)
def test_arguments_are_numpys(name):
    signature = getattr(np.random.Generator, name).__doc__.split("(", 1)[1].split(")")[0]
    names = [each.split("=")[0].strip() for each in signature.split(",") if each.strip() != "*"]
    assert list(inspect.signature(getattr(Generator, name)).parameters)[1 : 1 + len(names)] == names


@pytest.mark.parametrize("name", METHODS)
def test_shapes_and_types(rng, name):
    arguments, dtype = METHODS[name]
    method = getattr(rng, name)
    for size, shape in [(None, ()), ((), ()), (3, (3,)), (np.int8(0), (0,)), ([2, 3], (2, 3))]:
        x = method(*arguments, size=size)
        assert (x.shape, x.dtype, x.device) == (shape, kiln.DType(dtype), kiln.Device())
    assert method(*arguments, dtype=OTHER_TYPE[dtype]).dtype is kiln.DType(OTHER_TYPE[dtype])
    with pytest.raises(ValueError, match="-1"):
        method(*arguments, size=-1)


@pytest.mark.parametrize("name", METHODS)
def test_any_slice_of_a_stream_can_be_made_alone(name):
    arguments, _ = METHODS[name]
    whole = np.asarray(getattr(key(5), name)(*arguments, size=40))
    assert_same(getattr(key(5).skip(13), name)(*arguments, size=(3, 9)), whole[13:].reshape(3, 9))


def test_draws_are_lazy(rng):
    before = kiln.stats()
    x = rng.normal(size=(1 << 20, 1 << 20))
    assert kiln.stats()["launches"] == before["launches"]
    assert_same(x[-1, -3:], key(2024).split(0).skip(2**40 - 3).normal(size=3))


def test_parameters_broadcast(rng):
    assert_same(rng.normal([[1], [2]], np.zeros(3)), [[1.0] * 3, [2.0] * 3])
    assert_same(rng.integers(kiln.asarray([3, 8]), [4, 9], size=(2, 2)), [[3, 8], [3, 8]])
    for size in (3, ()):
        with pytest.raises(ValueError, match="does not broadcast"):
            rng.normal([1, 2], size=size)


def test_numpys_scalars_draw_as_pythons_do():
    assert_same(key(1).poisson(np.float32(30), 50), key(1).poisson(30, 50))
    assert_same(key(1).binomial(np.int64(30), np.float64(0.5), 50), key(1).binomial(30, 0.5, 50))


def test_devices():
    cpu = kiln.Device("cpu")
    on_cpu = default_rng(1, device="cpu")
    assert on_cpu.device is cpu
    assert all(x.device is cpu for x in (on_cpu.normal([0, 1]), on_cpu.choice([1, 2]), on_cpu.sobol(2, 2)))
    assert on_cpu.spawn(1)[0].next_key().split(0).permutation(3).device is cpu
    assert default_rng(1).normal(kiln.zeros(2, device=cpu), [1, 2]).device is cpu
    assert_same(default_rng(1, cpu).random(9), default_rng(1).random(9))


def test_bad_parameters_are_named(rng):
    with pytest.raises(ValueError, match="normal: scale"):
        rng.normal(scale=-1)
    with pytest.raises(TypeError, match="int32"):
        rng.random(dtype="int32")
    pending = rng.beta(1, [1, -1])
    with pytest.raises(ValueError, match="beta: b "):
        np.asarray(pending)


@pytest.mark.parametrize("name", ["random", "standard_normal", "standard_exponential", "standard_gamma"])
def test_out(name):
    arguments, method = METHODS[name][0], getattr(key(3), name)
    base = kiln.zeros((3, 4), dtype="float32")
    view, expected = base[1:, ::2], np.zeros((3, 4), "float32")
    expected[1:, ::2] = method(*arguments, size=(2, 2), dtype="float32")
    assert method(*arguments, out=view) is view
    assert_same(base, expected)
    with pytest.raises(ValueError, match="size"):
        method(*arguments, size=4, out=view)
    with pytest.raises(TypeError, match="dtype"):
        method(*arguments, dtype="float64", out=view)
    with pytest.raises(TypeError, match="Kiln array"):
        method(*arguments, out=expected)


def test_integers_reach_both_ends(rng):
    assert set(np.asarray(rng.integers(3, size=200))) == {0, 1, 2}
    assert set(np.asarray(rng.integers(-1, 1, 200, int, endpoint=True))) == {-1, 0, 1}
    assert set(np.asarray(rng.integers(2, size=200, dtype=bool))) == {False, True}
    assert set(np.asarray(rng.integers(254, 256, 200, "uint8"))) == {254, 255}
    assert set(np.asarray(rng.integers(2**63 - 2, 2**63, 200))) == {2**63 - 2, 2**63 - 1}
    assert set(np.asarray(rng.integers(2**64 - 2, 2**64, 200, "uint64"))) == {2**64 - 2, 2**64 - 1}
    assert np.asarray(rng.integers(-(2**63), 2**63, 200)).min() < -(2**62)
    assert set(np.asarray(rng.integers(-2, np.zeros(200, "uint8")))) == {-2, -1}


@pytest.mark.parametrize("arguments", [(0,), (5, 5), (2**63 + 1,), (2**70,), (-(2**70), 0), (2**63, -1)])
def test_integers_out_of_range(rng, arguments):
    with pytest.raises(ValueError, match=r"low|high"):
        rng.integers(*arguments)


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("p", [None, [0.5, 0, 0.125, 0.125, 0.25]])
def test_choice_takes_slices_along_an_axis(replace, p):
    a = np.arange(30).reshape(2, 5, 3)
    positions = np.asarray(key(1).choice(5, (2, 2), replace, p))
    assert replace or len(np.unique(positions)) == 4
    assert p is None or 1 not in positions
    assert_same(key(1).choice(a, (2, 2), replace, p, axis=-2), np.take(a, positions, axis=1))
    assert key(1).choice(kiln.asarray(a), None, replace, p, axis=1).shape == (2, 3)


def test_a_few_from_very_many_and_none_from_none(rng):
    assert len(np.unique(np.asarray(rng.choice(10**15, 1000, replace=False)))) == 1000
    for a in (0, []):
        assert rng.choice(a, 0).shape == rng.choice(a, 0, replace=False).shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0,), "nothing to choose"),
        (([],), "nothing to choose"),
        ((2.5,), "axis 0"),
        ((3, 4, False), "count is 4"),
        ((3, 1, True, [0.5, 0.5]), "p has shape"),
        ((2, 1, True, [0.5, 0.6]), "p adds up"),
        ((2, 1, True, [np.nan, 1]), "p adds up"),
        ((2, 1, True, [1.5, -0.5]), "not negative"),
        ((2, 2, False, [1, 0]), "positive"),
    ],
)
def test_choice_refuses(rng, arguments, message):
    with pytest.raises(ValueError, match=message):
        rng.choice(*arguments)


def test_permutation_and_shuffle_share_an_order():
    order, a = np.asarray(key(1).permutation(7)), np.arange(21).reshape(3, 7)
    assert sorted(order) == list(range(7)) != list(order)
    assert_same(key(1).permutation(7, dtype="int8"), order.astype("int8"))
    assert_same(key(1).permutation(a, axis=1), a[:, order])
    assert key(1).permutation(0).shape == (0,)

    base, host, letters = kiln.asarray(a), np.array(list("abcdefg")), list("abcdefg")
    key(1).shuffle(base[1:], axis=-1)
    key(1).shuffle(host)
    key(1).shuffle(letters)
    assert_same(base, np.vstack([a[0], a[1:, order]]))
    assert letters == list(host) == ["abcdefg"[i] for i in order]
    with pytest.raises(TypeError, match="shuffle"):
        key(1).shuffle((1, 2))


def test_bytes_are_the_streams_words(rng):
    assert key(2024).bytes(6) == bytes.fromhex("736b8b9a4690")
    assert rng.bytes(0) == b""
    with pytest.raises(ValueError, match="length"):
        rng.bytes(-1)


def test_a_generator_uses_its_seeds_children_in_order(rng):
    assert rng.next_key() == key(2024).split(0) == Key(0x2FB0945226BFA7A0)
    assert_same(rng.normal(size=5), key(2024).split(1).normal(size=5))
    assert key(2024).fold_in(7) == Key(0xC3F8491F9028C41E)
    assert default_rng(rng) is rng


def test_different_seeds_give_different_streams():
    seeds = [None, None, 0, 1, 2**64, 2**64 + 1, 2**128, [], [0], [0, 0], [1, 2], [2, 1], [[1], 2], [2**64]]
    seeds += [np.random.SeedSequence(1), *default_rng(1).spawn(2)]
    assert len({first_word(default_rng(seed)) for seed in seeds}) == len(seeds)


def test_seeds_are_pinned_however_they_are_spelled():
    assert key(np.uint8(7)) == key(np.array(7)) == key(Key(7)) == Key(7)
    assert key(5 * 2**64 + 3) == Key(3).fold_in(5)
    assert key([1, 2]) == key(np.array([1, 2])) == key(range(1, 3)) == Key(0).split(2).fold_in(1).fold_in(2)


@pytest.mark.parametrize(
    ("seed", "error"), [(-1, ValueError), ([1, -1], ValueError), (1.5, TypeError), ("1", TypeError)]
)
def test_bad_seeds(seed, error):
    with pytest.raises(error, match="seed"):
        default_rng(seed)


@pytest.mark.parametrize("method", ["split", "fold_in", "skip"])
@pytest.mark.parametrize("number", [-1, 2**64])
def test_a_key_takes_only_64_bit_numbers(method, number):
    with pytest.raises(ValueError, match=r"2\*\*64"):
        getattr(key(1), method)(number)


def test_a_saved_state_goes_on_where_it_was(rng):
    rng.spawn(3)
    assert rng.state == b"KILNRNG\1" + (2024).to_bytes(8, "little") + (3).to_bytes(8, "little")
    restored = default_rng()
    restored.state = rng.state
    twins = [restored, pickle.loads(pickle.dumps(rng)), copy.copy(rng), copy.deepcopy(rng)]
    assert [first_word(each) for each in twins] == [first_word(rng)] * 4
    with pytest.raises(ValueError, match="not a saved generator"):
        rng.state = b"something else"
    assert rng.next_key() == key(2024).split(4)
    assert pickle.loads(pickle.dumps(default_rng(1, "cpu"))).device is kiln.Device("cpu")
    assert pickle.loads(pickle.dumps(key(1, "cpu").skip(2))) == key(1, "cpu").skip(2)


def test_unscrambled_sobol_points_are_scipys(rng):
    assert_same(rng.sobol(4096, 1111, scramble=False), qmc.Sobol(1111, scramble=False).random(4096))


def test_scrambled_sobol_points_integrate_without_bias(rng):
    """Plain Monte Carlo would have a standard deviation of 0.007."""
    estimates = [float(kiln.mean(kiln.prod(rng.sobol(4096, 3) + 0.5, axis=1))) for _ in range(20)]
    assert 0 < np.std(estimates) < 1e-4
    assert abs(np.mean(estimates) - 1) < np.std(estimates)


def test_sobol_normals_and_the_normal_functions():
    points = np.asarray(key(1).sobol(256, 5))
    assert_close(key(1).sobol(256, 5, normal=True), special.ndtri(points), ulps=16, atol=1e-15)
    assert_close(kiln.ndtri(points), special.ndtri(points), ulps=16)
    assert_close(kiln.ndtr(points), special.ndtr(points), ulps=16)
