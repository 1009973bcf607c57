"""What NumPy and Python make of Kiln's arrays, scalars and types, and NumPy's global draws and settings."""

import math
import numbers
import pickle
import subprocess
import sys
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import scipy.special
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

import kiln
from kiln import _host
from support import ALL, arrays, assert_close, assert_same, needs_to_be_a_numpy_dtype, on_cpu, run_python

ROOT = Path(__file__).parents[2]


def fallbacks():
    return kiln.stats()["host_fallbacks"]


@pytest.mark.parametrize(
    "function",
    [
        np.sin,
        np.deg2rad,
        np.add.reduce,
        np.maximum.accumulate,
        np.nanmean,
        np.fliplr,
        np.linalg.norm,
        np.cov,
        lambda x: np.linalg.lstsq(x[:, :2], x[:, 3])[1],
        lambda x: np.linalg.lstsq(x, x[:, 3])[1],
        lambda x: np.multiply.outer(x, x[0]),
        lambda x: np.concatenate([x, np.ones((1, 4))]),
        lambda x: np.sum(a=x, axis=0, where=x > 2),
        lambda x: np.where(x > 2, x, np.float64(0)),
        lambda x: np.zeros_like(x, dtype=np.int8),
        lambda x: np.lib.stride_tricks.sliding_window_view(x, 2, 1),
    ],
)
def test_what_kiln_has_stays_on_the_device(function):
    a = np.arange(12.0).reshape(3, 4) ** 1.5
    x, before = kiln.asarray(a), _host.fallbacks.total()  # OpenCL's factorisations count in `stats` too
    result = function(x)
    assert (result.device, _host.fallbacks.total()) == (x.device, before)
    assert_close(result, function(a), atol=1e-12)


@pytest.mark.parametrize(
    "function",
    [
        np.spacing,
        np.sort_complex,
        np.linalg.eigvals,
        lambda x: scipy.special.struve(1, x),
        lambda x: np.linalg.tensorinv(x, 1),
        lambda x: np.add(x, np.array([1, 2], object)),
        lambda x: np.add(x, np.ma.array([1, 2], mask=[0, 1])),
        lambda x: np.add(x, 1, out=np.zeros((2, 2))),
    ],
)
def test_the_rest_runs_on_the_host_and_is_counted(function):
    a = np.array([[2.0, 1], [1, 3]])
    before = fallbacks()
    result = function(kiln.asarray(a))
    assert fallbacks() == before + 1
    assert type(result) is type(function(a))
    np.testing.assert_array_equal(result, function(a), strict=True)


@pytest.mark.filterwarnings("ignore:scipy took a copy")  # of the operand that is also `out`
def test_numpys_writes_land_or_raise():
    x = kiln.zeros((2, 2))
    np.fill_diagonal(x, 4)
    np.atleast_3d(x)[0, 1] = 9
    assert np.sqrt(x, out=x) is x
    np.add.at(x, ([1, 1], [0, 0]), 0.5)
    assert_same(x, [[2.0, 3], [1, 2]])
    assert scipy.special.exp10(x, out=x) is x
    assert_close(x, [[100.0, 1000], [10, 100]])
    with pytest.raises(ValueError, match="read-only"):
        np.real_if_close(np.trim_zeros(x))[0, 0] = 1


def test_numpys_callers_get_its_errors_and_gradients_pass_through():
    with pytest.raises(np.linalg.LinAlgError):
        np.linalg.inv(kiln.zeros((2, 2)))
    with pytest.raises(np.exceptions.AxisError):
        np.sum(kiln.zeros(2), axis=3)
    assert_close(kiln.grad(lambda x: np.sum(np.sin(x)))(kiln.zeros(2)), np.ones(2))
    with pytest.raises((TypeError, ValueError), match="differentiat"):
        kiln.grad(lambda x: np.spacing(x).sum())(kiln.zeros(2))


@pytest.mark.parametrize("name", ALL)
def test_numpy_takes_kilns_types(name):
    ours, theirs = kiln.DType(name), np.dtype(name)
    assert np.dtype(ours) == theirs == ours
    assert np.zeros(1, ours).dtype == np.result_type(ours, False) == theirs
    assert (ours.kind, ours.char, ours.type) == (theirs.kind, theirs.char, theirs.type)
    assert kiln.DType(theirs.char) is kiln.DType(theirs.str) is ours
    assert np.issubdtype(ours, np.inexact) == kiln.issubdtype(theirs, np.inexact)


@needs_to_be_a_numpy_dtype
def test_isinstance_takes_kilns_types_for_numpys():
    assert all(isinstance(kiln.DType(name), np.dtype) for name in ALL)


def test_a_type_that_numpy_lacks_is_not_taken_for_another():
    assert kiln.bfloat16.kind == "f"
    with pytest.raises(TypeError):
        np.dtype(kiln.bfloat16)
    with pytest.raises(TypeError):
        kiln.DType(">f8")


@settings(max_examples=40)
@given(arrays(shape=(1,)))
def test_a_scalar_is_a_number_as_numpys_is(a):
    ours, theirs = kiln.asarray(a)[0], a[0]
    for kind in (numbers.Number, numbers.Complex, numbers.Real, numbers.Integral, float, int, Iterable):
        assert isinstance(ours, kind) == isinstance(theirs, kind)
        assert isinstance(kiln.asarray(a), kind) == isinstance(a, kind)
    assert not isinstance(ours, kiln.ndarray)
    assert hash(ours) == hash(theirs.item())
    assert {theirs.item(): "found"}[ours] == "found"
    assert isinstance(ours, kiln.Array)
    assert isinstance(pickle.loads(pickle.dumps(ours)), ours.dtype)


def test_scalars_serve_python():
    big, half = kiln.asarray([2**60 + 1])[0], kiln.asarray([2.5])[0]
    assert (math.floor(big), math.ceil(half), math.trunc(-half), half.is_integer()) == (
        2**60 + 1,
        3,
        -2,
        False,
    )
    assert Fraction(big, 2) == Fraction(2**60 + 1, 2)
    assert "abc"[kiln.asarray([0, 5]).argmax()] == "b"
    assert list(reversed(kiln.arange(3))) == [2, 1, 0]
    assert type(kiln.zeros(())) is type(half[None]) is kiln.ndarray
    for unhashable in (kiln.zeros(1), kiln.zeros(())):
        with pytest.raises(TypeError):
            hash(unhashable)
    with pytest.raises(TypeError, match="subclass"):
        type("Mine", (kiln.Array,), {})


def test_setting_a_shape_keeps_the_views():
    x = kiln.arange(6)
    tail = x[2:]
    x.shape = 2, -1
    tail[0], x[1, 2] = 20, 50
    tail[1:3] += 1
    assert_same(x, [[0, 1, 20], [4, 5, 50]])
    assert_same(tail, [20, 4, 5, 50])
    tail.shape = 2, 2
    tail[1, 0] = 7
    assert_same(x, [[0, 1, 20], [4, 7, 50]])
    with pytest.raises(AttributeError, match="without a copy"):
        x.T.shape = 6
    with pytest.raises(ValueError, match="shape"):
        x.shape = 4


def test_a_view_as_another_type_shares_its_elements():
    x = kiln.zeros(2, kiln.float32)
    if not on_cpu:
        with pytest.raises(ValueError, match="bitcast"):
            x.view(kiln.int32)
        return
    bits = x.view(kiln.int32)
    x[0], bits[1] = 1, 0x40000000
    assert (x.tolist(), bits.tolist()) == ([1, 2], [0x3F800000, 0x40000000])


def test_functions_pickle_by_name():
    for function in (kiln.add, kiln.deg2rad, kiln.sum, kiln.concatenate, kiln.loadtxt, kiln.linspace):
        assert pickle.loads(pickle.dumps(function)) is function


@settings(max_examples=5)
@given(st.integers(0, 2**32 - 1))
def test_a_seed_repeats_the_global_draws(seed):
    def draws(source):
        return [source.rand(2).tolist(), source.randn(), source.randint(9), source.choice(["a", "b"])]

    kiln.random.seed(seed)
    first, state = draws(kiln.random), kiln.random.get_state()
    second = draws(kiln.random)
    kiln.random.set_state(state)
    assert first != second == draws(kiln.random)
    assert draws(kiln.random.RandomState(seed)) == first
    assert [type(each) for each in first[1:3]] == [float, int]


DRAWS = {
    "beta": (2, 3), "binomial": (9, 0.3), "chisquare": (3,), "choice": (7,), "exponential": (2,), "f": (5, 7),
    "gamma": (2, 3), "geometric": (0.3,), "gumbel": (1, 2), "hypergeometric": (9, 7, 5), "laplace": (1, 2),
    "logistic": (1, 2), "lognormal": (1, 2), "logseries": (0.6,), "negative_binomial": (4, 0.5),
    "noncentral_chisquare": (3, 2), "noncentral_f": (5, 7, 2), "normal": (1, 2), "pareto": (3,),
    "poisson": (4,), "power": (3,), "rand": (), "randint": (2, 9), "randn": (), "random": (),
    "random_sample": (), "ranf": (), "rayleigh": (2,), "sample": (), "standard_cauchy": (),
    "standard_exponential": (), "standard_gamma": (2,), "standard_normal": (), "standard_t": (4,),
    "triangular": (0, 1, 4), "uniform": (3, -1), "vonmises": (1, 2), "wald": (2, 3), "weibull": (2,),
    "zipf": (3,), "dirichlet": ([1, 2],), "multinomial": (9, [0.3, 0.7]), "permutation": (),
    "multivariate_normal": ([0, 1], [[2, 1], [1, 2]]),
}  # fmt: skip


@pytest.mark.parametrize("name", DRAWS)
@settings(max_examples=2)
@given(st.integers(0, 1000))
def test_a_global_draw_is_distributed_as_numpys(name, seed):
    kiln.random.seed(seed)
    np.random.seed(seed)
    ours, theirs = (np.asarray(getattr(m.random, name)(*DRAWS[name], 3000)) for m in (kiln, np))
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert scipy.stats.ks_2samp(ours.ravel(), theirs.ravel(), method="asymp").pvalue > 1e-5


def test_errors_can_be_ignored_but_not_raised():
    with kiln.errstate(divide="ignore", invalid="warn"):
        assert float(kiln.ones(()) / 0) == math.inf
    assert kiln.seterr(all="ignore") == kiln.geterr() == dict.fromkeys(np.geterr(), "ignore")
    with pytest.raises(ValueError, match="do not report"), kiln.errstate(over="raise"):
        pass


def test_print_options():
    x = kiln.asarray([1 / 3])
    with kiln.printoptions(precision=2):
        assert str(x) == "[0.33]"
    assert str(x) == "[0.33333333]"
    assert run_python("import kiln; kiln.set_printoptions(precision=1); print(kiln.ones(1) / 3)") == "[0.3]"


def test_files_by_numpys_names(tmp_path):
    x = kiln.arange(6.0).reshape(2, 3)
    kiln.savetxt(tmp_path / "x.csv", x, delimiter=",")
    assert_same(kiln.genfromtxt(tmp_path / "x.csv", delimiter=","), x)
    for savez in (kiln.savez, kiln.savez_compressed):
        savez(tmp_path / "both", x, y=[1, 2])
        with np.load(tmp_path / "both.npz") as found:
            assert {name: found[name].tolist() for name in found} == {"arr_0": x.tolist(), "y": [1, 2]}


def test_a_refusal_says_why():
    with pytest.raises(AttributeError, match="wider than float64"):
        _ = kiln.longdouble
    with pytest.raises(OverflowError):
        kiln.fmax(kiln.ones(1, "uint8"), -1)
    with pytest.raises(TypeError, match="no parameter 'axes'"):
        kiln.sum([1], axes=0)


def test_the_manuals_table_of_names_is_current():
    made = subprocess.check_output([sys.executable, ROOT / "docs" / "numpy_names.py"], text=True)
    kept = (ROOT / "docs" / "numpy-names.md").read_text()
    if made.splitlines()[2] != kept.splitlines()[2]:
        pytest.skip("the table was made from another version of NumPy")
    assert made == kept, "run docs/numpy_names.py again"
