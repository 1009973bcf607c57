"""The 8-bit floats, against ml_dtypes and against the same work in float32."""

import pickle

import numpy as np
import pytest

import kiln
from support import assert_same, on_cpu

ml_dtypes = pytest.importorskip("ml_dtypes")

EVERY_BYTE = np.arange(256, dtype=np.uint8)


@pytest.fixture(params=["float8_e4m3fn", "float8_e5m2"])
def name(request):
    return request.param


def every_value(name):
    return EVERY_BYTE.view(getattr(ml_dtypes, name))


def bits_of(x):
    host = np.empty(x.shape, np.uint8)
    kiln._core.read_into(x, host)
    return host


def test_every_value_widens_to_the_same_bits(name):
    x = kiln.asarray(every_value(name))
    assert x.dtype is getattr(kiln, name)
    np.testing.assert_array_equal(np.asarray(x).view("u4"), every_value(name).astype("f4").view("u4"))


def test_every_float32_narrows_to_the_same_bits(name):
    """Of a float32's lower half, only whether it is 0 can matter."""
    upper = np.arange(1 << 16, dtype=np.uint32) << 16
    a = (upper[:, None] + np.array([0, 1, 0x8000, 0xFFFF], np.uint32)).view(np.float32)
    expected = a.astype(getattr(ml_dtypes, name)).view(np.uint8)
    np.testing.assert_array_equal(bits_of(kiln.astype(kiln.asarray(a), name)), expected)


def test_integers_narrow_to_the_same_bits(name):
    a = np.arange(-70000, 70000, dtype=np.int32)
    expected = a.astype(getattr(ml_dtypes, name)).view(np.uint8)
    np.testing.assert_array_equal(bits_of(kiln.astype(kiln.asarray(a), name)), expected)


@pytest.mark.parametrize("function", ["subtract", "divide", "maximum", "less", "nextafter"])
def test_every_pair(name, function):
    a = every_value(name)
    got = getattr(kiln, function)(kiln.asarray(a)[:, None], kiln.asarray(a))
    expected = getattr(np, function)(a[:, None], a)
    assert_same(got, expected if function == "less" else expected.astype(np.float32))


def test_limits(name):
    ours, theirs = kiln.finfo(name), ml_dtypes.finfo(getattr(ml_dtypes, name))
    for field in ("bits", "eps", "max", "min", "smallest_normal"):
        assert getattr(ours, field) == float(getattr(theirs, field))
    assert kiln.isdtype(ours.dtype, "real floating")


def test_numbers_and_text(name):
    x = kiln.asarray([0.125, -448, 96], dtype=name)
    assert x.tolist() == [0.125, -448, 96]
    assert float(x[1]) == -448
    assert str(x[1:]) == "[-448.   96.]"
    assert name in repr(x)


def test_pickles_and_files(name, tmp_path):
    x = kiln.asarray(every_value(name))
    again = pickle.loads(pickle.dumps(x))
    assert again.dtype is x.dtype
    np.testing.assert_array_equal(bits_of(again), EVERY_BYTE)
    kiln.save(tmp_path / "x.npy", x)
    assert_same(kiln.load(tmp_path / "x.npy"), every_value(name).astype(np.float32))


def test_dlpack_with_pytorch(name):
    torch = pytest.importorskip("torch")
    if kiln.Device().name.startswith("opencl"):
        pytest.skip("PyTorch has no OpenCL")
    tensor = torch.from_dlpack(kiln.asarray(every_value(name)))
    assert tensor.dtype is getattr(torch, name)
    assert_same(kiln.from_dlpack(tensor), tensor.float().cpu().numpy())


def test_dlpack_with_itself(name):
    x = kiln.from_dlpack(kiln.asarray(every_value(name)))
    assert x.dtype == name
    np.testing.assert_array_equal(bits_of(x), EVERY_BYTE)


def added_at(x):
    totals = x[0].copy()
    kiln.scatter(totals, kiln.arange(x.size) % 7, x.ravel(), op="add")
    return totals


ROUNDED_ONCE = {
    "sum": lambda x: x.sum(axis=0),
    "argsort": lambda x: kiln.argsort(x.ravel(), stable=True),
    "scatter": added_at,
    "mean": lambda x: x.mean(),
    "std": lambda x: x.std(axis=1),
    "prod": lambda x: x[:3].prod(axis=0),
    "max": lambda x: x.max(axis=1),
    "argmin": lambda x: x.argmin(axis=0),
    "cumsum": lambda x: kiln.cumulative_sum(x, axis=1),
    "softmax": lambda x: kiln.softmax(x, axis=1),
    "sort": lambda x: kiln.sort(x, descending=True),
    "top_k": lambda x: kiln.top_k(x, 3)[0],
    "median": lambda x: kiln.median(x, axis=0),
    "unique": lambda x: kiln.unique_values(x),
    "gather": lambda x: x[kiln.asarray([3, 0, -1])],
    "mask": lambda x: x[x > 1],
    "exp": kiln.exp,
    "einsum": lambda x: kiln.einsum("ij,kj->ik", x, x),
    "norm": kiln.linalg.vector_norm,
    "solve": lambda x: kiln.linalg.solve(x[:3, :3], x[3:6, :2]),
    "fft": lambda x: kiln.fft.rfft(x),
    "histogram": lambda x: kiln.histogram(x, 5)[0],
    "sparse": lambda x: kiln.sparse.csr_array(x) @ x.T,
    "gradient": kiln.grad(lambda x: (x * x).max(axis=0)[:2].sum()),
}


@pytest.mark.parametrize("work", list(ROUNDED_ONCE)[: 3 if kiln.Device().name.startswith("opencl") else None])
def test_work_gives_what_float32_does(name, work):
    wide = kiln.asarray(np.random.default_rng(1).choice([-2, -1, -0.5, 0, 0.5, 1, 2], (40, 33)), dtype="f4")
    got, expected = ROUNDED_ONCE[work](kiln.astype(wide, name)), ROUNDED_ONCE[work](wide)
    if expected.dtype == kiln.float32:
        assert got.dtype == name
        expected = kiln.astype(expected, name)
    assert_same(got, np.asarray(expected))


def test_the_slope_of_a_power_whose_next_lower_exponent_the_type_lacks(name):
    x = kiln.asarray([-1.0, 1.0], dtype=name)
    assert kiln.grad(lambda x: (x**20).sum())(x).tolist() == [-20, 20]
    assert kiln.grad(lambda x, n: (x**n).sum())(x, kiln.asarray([20, 20], dtype=name)).tolist() == [-20, 20]


def test_draws(name):
    generator = kiln.random.default_rng(1)
    steps = round(2 / kiln.finfo(name).eps)
    unit = generator.random(4000, dtype=name)
    assert unit.dtype == name
    np.testing.assert_array_equal(np.unique(np.asarray(unit)), np.arange(steps) / steps)
    assert np.asarray(generator.standard_normal(4000, dtype=name)).std() == pytest.approx(1, abs=0.06)
    with pytest.raises(TypeError, match=name):
        generator.standard_exponential(3, dtype=name)


def small_matrices(dtype, *shape):
    a = np.random.default_rng(len(shape)).integers(-2, 3, shape).astype(np.float32)
    return a, kiln.astype(kiln.asarray(a), dtype)


@pytest.mark.parametrize(("factors", "result"), [("float8_e4m3fn", "bfloat16"), ("bfloat16", "float32")])
def test_a_product_of_another_type_has_derivatives_and_batches(factors, result):
    def product(x, w):
        return kiln.matmul(x, w, dtype=result)

    (a, x), (b, w) = small_matrices(factors, 3, 32, 16), small_matrices(factors, 16, 48)
    batch = kiln.vmap(lambda one: product(one, w))(x)
    assert batch.dtype == result
    assert_same(batch, a @ b)
    _, tangent = kiln.jvp(product, (x, w), (x, w))
    assert tangent.dtype == result
    assert_same(tangent, 2 * a @ b)
    ones = np.ones((3, 32, 48), np.float32)
    gradients = kiln.grad(lambda x, w: product(x, w).sum(), argnums=(0, 1))(x, w)
    for got, expected in zip(gradients, (ones @ b.T, (a.mT @ ones).sum(axis=0)), strict=True):
        assert got.dtype == factors
        assert_same(got, expected.astype(getattr(ml_dtypes, factors)).astype(np.float32))


def test_a_large_product_is_close_and_copies_no_factor():
    rng = np.random.default_rng(1)
    a, b = (rng.standard_normal((256, 4096)).astype(ml_dtypes.float8_e4m3fn) for _ in range(2))
    got = kiln.matmul(kiln.asarray(a), kiln.asarray(b).T, dtype=kiln.float32)
    tasks = kiln.explain(got)
    expected = a.astype(np.float64) @ b.astype(np.float64).T
    # Tensor cores keep fewer bits in a run of 8-bit products.
    assert np.linalg.norm(np.asarray(got) - expected) < (1e-6 if on_cpu else 1e-3) * np.linalg.norm(expected)
    if "\n2. " in tasks and not on_cpu:
        pytest.skip("the values are right, but this device's library has no 8-bit floats")
    assert "\n2. " not in tasks
