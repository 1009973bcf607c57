"""A write lands or raises, costs what it writes, and is safe beside other threads' writes."""

import numpy as np
import pytest

import kiln
from support import COMPLEX, assert_same, in_threads, on_cpu

lends_memory = pytest.mark.skipif(kiln.Device().isolated, reason="an isolated device lends no memory")
TURNS = 200 if on_cpu else 20


def add_by_list(out, i):
    out[i, [0, 1]] += 1


def add_by_slice(out, i):
    out[i, :2] += 1


def add_by_mask(out, i):
    row = out[i]
    row[kiln.arange(row.size) < 2] += 1


def add_by_scatter(out, i):
    kiln.scatter(out, (i, [0, 1]), 1, op="add")


def add_to_elements(out, i):
    out[i, 0] += 1
    out[i, 1] += 1


@pytest.mark.parametrize("add", [add_by_list, add_by_slice, add_by_mask, add_by_scatter, add_to_elements])
@pytest.mark.parametrize("arrange", [lambda x: x.reshape(4, -1), lambda x: x.reshape(-1, 4).T[::-1]])
def test_threads_write_to_their_own_rows_of_a_view(arrange, add):
    out = arrange(kiln.zeros(40_000))
    in_threads(lambda i: [add(out, i) for _ in range(TURNS)], 4)
    assert out[:, :3].tolist() == [[TURNS, TURNS, 0]] * 4
    assert float(out.sum()) == 8 * TURNS


def test_threads_write_to_the_two_parts_of_the_same_numbers():
    z = kiln.zeros(100, dtype="complex128")

    def add(i):
        part = (z.real, z.imag)[i]
        for _ in range(TURNS):
            part += 1 + i

    in_threads(add, 2)
    assert_same(z, np.full(100, TURNS * (1 + 2j)))


def deep(x, levels=10):
    """Each level is a reshape that no earlier one can absorb."""
    for _ in range(levels):
        x = x.reshape(*x.shape[:-1], 2, -1)[..., ::-1, :]
    return x


@pytest.mark.parametrize(
    "arrange",
    [
        lambda x: x.reshape(1024, 1024),
        lambda x: x.reshape(1024, 1024).T,
        lambda x: x.reshape(2, 1024, 512)[1, ::-1],
        lambda x: x[: 2**19].reshape(1024, 512),
        lambda x: deep(x)[0, 0, 1, 0, 0, 1, 0, 0, 0],
    ],
)
@pytest.mark.parametrize("base_shape", [(2**20,), (64, 128, 128)])
def test_a_write_by_position_costs_what_it_writes(arrange, base_shape):
    expected = np.zeros(base_shape)
    base = kiln.asarray(expected)
    view, mirror = arrange(base.reshape(-1)), arrange(expected.reshape(-1))
    before = kiln.stats()["allocated_bytes"]
    for i in range(10):
        view[[i % 2], [i]] = mirror[[i % 2], [i]] = i
        view[1, kiln.asarray([i, 20])] += 1
        mirror[1, [i, 20]] += 1
        kiln.scatter(view, (0, [30, 30]), 2, op="add")
        mirror[0, 30] += 4
        view[1, 40:50] = mirror[1, 40:50] = i
        view[:2, 50:60] = mirror[:2, 50:60] = i
        view[0, 60] += 1
        mirror[0, 60] += 1
    assert kiln.stats()["allocated_bytes"] - before < base.nbytes / 8
    assert_same(base, expected)


@pytest.mark.parametrize("base_shape", [(64, 64), (4096,)])
def test_a_write_to_most_of_an_array_stays_pending(base_shape):
    expected = np.arange(4096.0).reshape(base_shape)
    base = kiln.asarray(expected)
    before = kiln.stats()["launches"]
    for u in base.reshape(64, 64), expected.reshape(64, 64):
        for _ in range(2):
            u[1:-1, 1:-1] = u[2:, 1:-1] + u[1:-1, :-2]
            u[1:] *= 0.5
            u += 1
    assert kiln.stats()["launches"] == before
    assert_same(base, expected)


@pytest.mark.parametrize("levels", [7, 8, 9, 11])
def test_a_write_lands_however_deep_the_view(levels):
    expected = np.arange(4096.0)
    base = kiln.asarray(expected)
    view, mirror = deep(base, levels), deep(expected, levels)
    assert view.base is base
    for x in (view, mirror):
        x[1, 0] = -1
        x[0] *= 2
        x[x > 8000] = 3
        x[[1], ..., [0]] += 5
    base[7] = expected[7] = 0.5
    assert_same(base, expected)
    assert_same(view, mirror)
    assert_same(kiln.linalg.diagonal(view), np.linalg.diagonal(mirror))


def test_reshaping_and_reversing_for_ever_stays_one_view():
    expected = np.arange(64)
    base = kiln.asarray(expected)
    view, mirror = base, expected
    for _ in range(501):
        view, mirror = (x.reshape(8, 8)[::-1].reshape(2, 4, 8)[:, ::-1][::-1] for x in (view, mirror))
        view, mirror = (x.reshape(8, 2, 4)[..., ::-1][..., ::-1] for x in (view, mirror))
    view[0] = mirror[0] = -1
    assert view.base is base
    assert_same(base, expected)


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", ["real", "imag"])
def test_the_parts_of_a_complex_array_are_views(dtype, name):
    odd = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -1.5])
    expected = np.empty((6, 6), dtype)
    expected.real, expected.imag = odd, odd[:, None]
    z = kiln.asarray(expected)
    part, mirror = getattr(z, name), getattr(expected, name)
    for x in (part, mirror):
        x[:] = odd[::-1]
        x.T[[0, 5], 1:3] = 7
        x[2] *= -2
    z[3, 3] = expected[3, 3] = 8 + 9j
    kiln.scatter(getattr(kiln, name)(z), ([3, 3], 3), 1, op="add")
    mirror[3, 3] += 2
    assert_same(part, mirror)
    setattr(z[4], name, -0.0)
    setattr(expected[4], name, -0.0)
    actual, wanted = (np.asarray(x).view(mirror.dtype) for x in (z, expected))
    np.testing.assert_array_equal(actual, wanted)
    np.testing.assert_array_equal(np.signbit(actual[wanted == 0]), np.signbit(wanted[wanted == 0]))
    with pytest.raises(TypeError, match="complex"):
        part[0] = 1j


def test_the_parts_of_a_real_array():
    x = kiln.ones(3)
    x.real[0] = 5
    assert x.tolist() == [5, 1, 1]
    with pytest.raises(ValueError, match="read-only"):
        x.imag[0] = 5


@pytest.mark.parametrize(
    ("subscripts", "shape"),
    [
        ("ii->i", (3, 3)),
        ("iii->i", (3, 3, 3)),
        ("iji->ij", (3, 2, 3)),
        ("ijij -> ji", (2, 3, 2, 3)),
        ("...ii->...i", (2, 3, 3)),
        ("i...i->i...", (3, 2, 4, 3)),
        ("ji", (2, 3)),
        ("b...A", (2, 3, 4)),
        ("ij->ij", (2, 3)),
    ],
)
def test_einsum_without_a_sum_gives_a_view(subscripts, shape):
    expected = np.arange(np.prod(shape)).reshape(shape)
    x = kiln.asarray(expected)
    view, mirror = kiln.einsum(subscripts, x), np.einsum(subscripts, expected)
    view[1:] = mirror[1:] = -1
    view[[0]] += 100
    mirror[[0]] += 100
    assert_same(x, expected)
    assert_same(view, mirror)


@pytest.mark.parametrize("offset", [0, 1, -2, 9])
def test_a_diagonal_follows_its_matrix(offset):
    expected = np.zeros((3, 4))
    x = kiln.asarray(expected)
    diagonals = x.diagonal(offset), kiln.diag(x, offset), kiln.linalg.diagonal(x, offset=offset)
    kiln.eval(*diagonals)
    x[...] = expected[...] = np.arange(12).reshape(3, 4)
    for diagonal in diagonals:
        assert_same(diagonal, expected.diagonal(offset))
        assert_same(diagonal[::-1].reshape(-1, 1), expected.diagonal(offset)[::-1, None])
        with pytest.raises(ValueError, match="read-only"):
            diagonal[...] = 1


@pytest.mark.parametrize("name", ["data", "indices", "indptr", "row", "col"])
def test_the_arrays_of_a_sparse_matrix_refuse_writes(name):
    matrix = kiln.sparse.csr_array(np.eye(3))
    with pytest.raises(ValueError, match="read-only"):
        getattr(matrix, name)[:] = 1
    with pytest.raises(ValueError, match="read-only"):
        getattr(matrix, name)[1:].__imul__(2)
    own = getattr(matrix, name).copy()
    own[:] = 2
    assert_same(matrix.toarray(), np.eye(3))


@pytest.mark.parametrize(
    "view",
    [
        lambda x: np.reshape(x, 6),
        lambda x: np.reshape(x.T, (1, 6), order="F"),
        lambda x: np.reshape(x.T, 6, order="A"),
        lambda x: x.T.ravel("F"),
        np.transpose,
        np.squeeze,
        np.flip,
        np.real,
        lambda x: np.swapaxes(x, 0, 1),
        lambda x: np.moveaxis(x, 0, 1),
        lambda x: np.split(x, 3, axis=1)[1],
    ],
)
def test_numpys_functions_that_call_methods_give_views(view):
    expected = np.arange(6).reshape(2, 3)
    x = kiln.asarray(expected)
    assert_same(view(x), view(expected))
    view(x)[0] = view(expected)[0] = -1
    assert_same(x, expected)


@pytest.mark.parametrize(
    "view",
    [
        np.ravel,
        np.atleast_1d,
        np.atleast_2d,
        np.atleast_3d,
        np.fliplr,
        np.flipud,
        np.rot90,
        np.matrix_transpose,
        np.linalg.matrix_transpose,
        np.real_if_close,
        lambda x: np.expand_dims(a=x, axis=0),
        lambda x: np.einsum("ij->ji", x),
        lambda x: np.broadcast_arrays(x, 1)[0],
    ],
)
def test_a_write_to_a_view_that_numpy_gives_lands(view):
    expected = np.arange(6).reshape(2, 3)
    x = kiln.asarray(expected)
    assert_same(view(x), view(expected))
    view(x)[0] = view(expected)[0] = -1
    assert_same(x, expected)


def test_numpys_own_arrays_keep_their_views_and_writes():
    x, host = kiln.ones((2, 2)), np.ones(2)
    np.atleast_2d(x, host)[1][0, 0] = 5
    kiln.put(host, [1], x.sum())
    assert host.tolist() == [5, 4]
    assert np.asarray(x).flags.writeable


VIEWS = [lambda x: x, lambda x: x[::-1], lambda x: x.reshape(6, 5).T[:, :5], lambda x: x.T[1:]]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("key", [[0, 7], np.array([-8, 0]), (..., np.uint8([1, 200])), ([0], None, [[6]])])
def test_a_position_from_the_host_is_checked_at_the_call(view, key):
    expected = np.arange(30.0).reshape(5, 6)
    x = kiln.asarray(expected)
    with pytest.raises(IndexError, match="out of range"):
        view(x)[key] = -1
    with pytest.raises(IndexError, match="out of range"):
        kiln.scatter(view(x), key, 1, op="add")
    with pytest.raises(IndexError, match="out of range"):
        x[0, 0] = view(x)[key].sum()
    assert_same(x, expected)


def assign(x, key):
    x[key] = -1


def increase(x, key):
    x[key] += 1


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("write", [assign, increase, lambda x, key: kiln.scatter(x, key, 99, op="max")])
@pytest.mark.parametrize("rest", [(), (0,)])
def test_a_position_on_the_device_fails_once_and_writes_nothing(view, write, rest):
    expected = np.arange(30.0).reshape(5, 6)
    x = kiln.asarray(expected)

    def attempt():
        write(view(x), (kiln.asarray([0, 7]), *rest))
        if not on_cpu:
            float(x[0, 0])

    with pytest.raises(IndexError, match="index 7 is out of range"):
        attempt()
    assert_same(x, expected)


@pytest.mark.skipif(not on_cpu, reason="a GPU's write does not wait for its value")
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("key", [(0, slice(2)), (0, [0, 1]), (slice(1, None), slice(2))])
def test_a_value_from_a_bad_position_is_not_written(view, key):
    expected = np.arange(30.0).reshape(5, 6)
    x = kiln.asarray(expected)
    for value in kiln.ones(3)[kiln.asarray([0, 7])], kiln.ones(3)[kiln.arange(8).max()] + 1:
        with pytest.raises(IndexError, match="index 7 is out of range"):
            view(x)[key] = value
    assert_same(x, expected)


def test_a_scalar_must_fit_as_a_number_must():
    x, floats = kiln.ones(2, dtype="int8"), kiln.asarray([np.nan, 300, 2.5])
    with pytest.raises(ValueError, match="does not fit"):
        x[0] = floats.mean()
    with pytest.raises(OverflowError):
        x[:] = floats[1]
    with pytest.raises(ValueError, match="does not fit"):
        kiln.pad(x, 1, constant_values=np.nan)
    x[1] = floats[2]
    assert x.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("dtype", "value", "error"),
    [
        ("int64", float("nan"), ValueError),
        ("uint8", np.float32("nan"), ValueError),
        ("int32", [1, float("nan")], ValueError),
        ("int64", float("inf"), OverflowError),
        ("int64", 2.0**63, OverflowError),
        ("uint8", -1.0, OverflowError),
        ("int8", [1, 300], OverflowError),
        ("int8", np.int64(300), OverflowError),
        ("float64", 1j, TypeError),
        ("int32", np.complex64(1j), TypeError),
        ("float32", [1, 1j], TypeError),
        ("float16", np.array([1, 1j]), TypeError),
    ],
)
def test_a_value_that_the_type_cannot_hold_is_refused(dtype, value, error):
    x = kiln.ones(2, dtype=dtype)
    for target, key in [(x, ...), (x, [0, 1]), (x[::-1], slice(None)), (x[::-1], x > 0)]:
        with pytest.raises(error):
            target[key] = value
    with pytest.raises(error):
        kiln.scatter(x, [0, 0], value, op="add")
    if type(value) in (float, complex):
        with pytest.raises(error):
            kiln.full_like(x, value)
    assert x.tolist() == [1, 1]


def test_a_float_is_truncated_to_fit_an_integer():
    x = kiln.zeros(4, dtype="uint8")
    x[0], x[1], x[2:] = 255.9, -0.9, [2.7, np.float32(3.5)]
    assert x.tolist() == [255, 0, 2, 3]


def test_a_mask_is_never_dropped():
    x, masked = kiln.ones(3), np.ma.array([1, 2, 1e20], mask=[0, 0, 1])
    for use in [
        lambda: x + masked,
        lambda: x.__iadd__(masked),
        lambda: x.__setitem__(..., masked),
        lambda: x.__setitem__(0, np.ma.masked),
        lambda: x[masked > 1],
        lambda: kiln.maximum(masked, x),
        lambda: kiln.asarray([masked, masked]),
        lambda: kiln.asarray(masked, copy=False),
        lambda: kiln.from_dlpack(masked),
    ]:
        with pytest.raises(TypeError, match="masked"):
            use()
    assert (x + np.ma.array([1, 2, 3])).tolist() == [2, 3, 4]


@lends_memory
@pytest.mark.parametrize("view", [lambda z: z.real[1::2], lambda z: z[::-1].imag, deep])
def test_any_view_is_lent_as_it_is(view):
    expected = np.arange(2048) * (1 + 2j)
    z = kiln.asarray(expected)
    kiln.from_dlpack(view(z))[1] = view(expected)[1] = -1
    assert_same(z, expected)


def test_what_cannot_be_lent_is_a_read_only_copy():
    flat = kiln.from_dlpack(np.arange(6).reshape(2, 3).T).reshape(-1)
    lent = np.from_dlpack(flat)
    assert (lent.tolist(), lent.flags.writeable) == ([0, 3, 1, 4, 2, 5], False)
    with pytest.raises(BufferError, match="copy"):
        np.from_dlpack(flat, copy=False)
    assert not np.from_dlpack(kiln.eye(2, device="cpu").diagonal()).flags.writeable
