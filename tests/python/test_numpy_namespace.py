"""NumPy's functions that Kiln spells in Python. Each case is one expression, run with both as `m`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kiln
from kiln import _spellings
from support import generators, small_numbers

# `a` and `b` are arrays of one shape, `v` and `w` vectors, `q` a matrix, `t` has three axes, and `i` holds
# positions in v. `k` is a small integer, `n` a small count, and `axis` one of a's.
ELEMENTWISE = """
    m.deg2rad(a); m.radians(a); m.rad2deg(a); m.degrees(a); m.fabs(a); m.rint(a / 2); m.fix(a / 3); m.exp2(a)
    m.cbrt(a); m.float_power(a, b); m.fmax(a, b); m.fmin(a, 1); m.fmod(a, b); m.fmod(a, k); m.heaviside(a, b)
    m.logaddexp2(a, b); m.divmod(t, 3); m.modf(a / 3); m.sinc(a / 3); m.angle(a + 1j * k)
    m.angle(a, deg=True); m.isposinf(a); m.isneginf(a); m.iscomplex(a * 1j); m.isreal(a)
    m.real_if_close(v + 0j); m.nan_to_num(a); m.nan_to_num(a, nan=2, posinf=7, neginf=-7); m.unwrap(v * 2.5)
    m.unwrap(q, period=4, axis=0); m.true_divide(a, b); m.bitwise_not(i); m.around(a / 3, 1)
"""
UFUNCS = """
    (m.add(a, b, out=c) is c, c); (m.subtract(a, b, c), c); m.multiply(a, b, out=(c,), where=a > 0)
    m.negative(a, out=c, where=b > 0); m.add(i, 1, dtype="float32"); m.less(a, b, out=c); m.sqrt(i, out=i)
    m.deg2rad(a, out=c); m.add(a, b, out=i, casting="no"); m.add(v, 1, out=m.zeros((2, len(v))))
    m.add(q, 1, out=m.zeros(1)); m.subtract.outer(a, v); m.add.reduce(t)
    m.multiply.reduce(q, 1, keepdims=True); m.maximum.reduce(a, axis, initial=1)
    m.minimum.reduce(v[:0], initial=k); m.logical_or.reduce(t, (0, 2)); m.fmax.reduce(v); m.subtract.reduce(q)
    m.add.reduce(a, None, where=b > 0); m.add.accumulate(q, 1); m.maximum.accumulate(v)
    m.multiply.accumulate(q); m.subtract.accumulate(v); m.add.reduceat(v, i); (m.add.at(v, i, 2), v)
    (m.subtract.at(v, i, v[i]), v); (m.maximum.at(v, i, k), v); (m.multiply.at(v, i, 2), v)
    (m.negative.at(v, i), v); (m.add.nin, m.sin.nin, m.add.identity)
"""
SHAPES = """
    (m.shape(a), m.shape([[1, 2]]), m.ndim(3), m.ndim(a), m.size(a), m.size(t, 1)); m.atleast_1d(k, a)
    m.atleast_2d(a); m.atleast_3d(k, v, q, t); m.ascontiguousarray(q.T)
    m.asfortranarray(q).flags.f_contiguous; m.asarray_chkfinite(a); m.asanyarray(a); m.dstack([a, b])
    m.block([[q, q], [m.hstack([q, q])]]); m.block([v, k, w]); m.block([[k]]); m.append(a, v)
    m.append(q, q, 1); m.append([], k); m.delete(v, k); m.delete(v, i); m.delete(t, slice(k, None, 2), 1)
    m.delete(v, v > 0); m.delete(q, []); m.insert(v, k, 9); m.insert(v, i, v[i]); m.insert(q, k, 7, axis=1)
    m.insert(q, 1, q[:, 0], axis=1); m.insert(v, [1], w); m.insert(q, [0], q, 1); m.insert(v, slice(0, 3), 5)
    m.resize(a, (n, 3)); m.trim_zeros(v); m.trim_zeros(v, "b"); m.hsplit(q, [1]); m.vsplit(t, [k])
    m.dsplit(t, 1); m.fliplr(t); m.flipud(a); m.rot90(t, k, (2, 0)); m.rollaxis(t, 2, k); m.diagflat(q, k)
    m.ediff1d(a, to_begin=v[:1]); m.ptp(a, axis); m.inner(q, q); m.inner(a, k); m.vdot(a, b)
    m.matvec(t, t[0, 0]); m.vecmat(q[:, 0], q); m.array_equiv(v, w)
    (m.shares_memory(t[:n], t[1:]), m.may_share_memory(a, b)); m.apply_along_axis(m.sum, axis, a)
    m.apply_along_axis(m.diag, 1, t); m.vectorize(lambda x, y: x if x > y else y - 1)(q, k)
    (m.isfortran(q), m.isfortran(m.zeros((n, 2)).T[::-1]), m.isfortran(m.ones((2, 3)).T))
    m.array([[k, 2], (n, 4)]); m.array([[v[0], 1], [n, 2.5]]); m.array([[k], [1, 2]]); m.array([[], []])
    m.array([2**62 + 1, i[0]]); m.lib.stride_tricks.sliding_window_view(v, 1)
"""
GRIDS = """
    m.mgrid[k:n, 0:1:3j]; m.mgrid[:n]; m.mgrid[-1:1:5j]; m.mgrid[0:n:0.5, 1:3]; m.ogrid[:n, k:4]
    m.r_[k, v, 1:n]; m.r_[0:1:3j, w]; m.r_["0,2", v, v]; m.r_["1,2,0", v, v]; m.r_[q, q]; m.c_[v, v]
    m.c_[q, q[:, 0]]; m.c_[1, 2.5]; t[m.s_[1:, 0]]; t[m.index_exp[0]]; m.ix_(i, v > 0); m.indices((n, 2))
    m.indices((2, n), sparse=True); m.fromfunction(lambda r, c: r * 10 + c, (n, 3))
    m.fromiter(range(9), float, n); list(m.ndindex(n, 2)); list(m.ndenumerate(q))
    m.linspace(k, 5, n, retstep=True); m.linspace(i, 9, n, axis=1); m.linspace(k, 5, n, dtype=int)
    m.linspace(i, i * 2, n, False, True); m.logspace(k, 2, n, base=2); m.geomspace(1, 1000, n)
    m.geomspace(-8, -2, n, False); m.tri(n, 3, k); m.vander(v, n); m.vander(i, increasing=True); m.bartlett(n)
    m.blackman(n); m.hamming(n); m.hanning(n); m.meshgrid(v, w, i, sparse=True)
    m.ndarray((n, 0), dtype=m.intc)
"""
POSITIONS = """
    m.argwhere(a); m.argwhere(k); m.flatnonzero(a); m.unravel_index(i, (2, 3))
    m.unravel_index(k, t.shape, "F"); m.ravel_multi_index((i, i), (4, 3))
    m.ravel_multi_index((i, k), (4, 3), ("wrap", "clip"), "F"); m.tril_indices(n, k, 3); m.triu_indices(n, k)
    m.tril_indices_from(q, k); m.triu_indices_from(q, k); m.mask_indices(n, m.triu, k); m.diag_indices(n, 3)
    m.diag_indices_from(q); m.compress(v > 0, t, 0); m.extract(a > 0, b)
    m.choose(i, [v[i], 5, -v[i]], mode="wrap"); m.choose(i % 3, [1, 2]); m.select([a > 1, b > 0], [a, 7], k)
    m.piecewise(v, [v < 0, v > 2], [m.negative, 9, lambda x: x * 2]); (m.put(t, i, w), t)
    (m.put(q, [k, 40], [1, 2], "clip"), q); (m.put(v, k, 9), v); (m.putmask(a, b > 0, w), a)
    (m.place(a, b > 0, w), a); (m.copyto(a, b, where=b > 0), a); (m.copyto(i, 1.5), i)
    (m.fill_diagonal(q, w), q); (m.fill_diagonal(q, k, wrap=True), q)
    (m.put_along_axis(q, m.argmin(q, 1, keepdims=True), 9, 1), q); m.union1d(a, i)
    m.intersect1d(v, w, return_indices=True); m.setdiff1d(a, w); m.setxor1d(i, i[1:] + k)
"""
KEYWORDS = """
    m.sum(a=a, axis=axis, initial=k, where=b > 0); m.sum(q, 0, None, m.zeros(q.shape[1])); a.prod(where=b > 0)
    a.max(axis, None, True); m.min(a, initial=0, where=b > 0); m.all(a, where=b > 0)
    m.mean(a, axis, where=b > -9); m.var(q, where=q > -2, ddof=0); m.std(q, 1, where=q > -9, keepdims=True)
    m.var(q, 0, None, None, 0); m.argmax(q, 0, m.zeros(q.shape[1], int)); m.clip(a, a_min=0, a_max=2)
    m.clip(a, 0, None, a); a.clip(0, 1, out=c); m.cumsum(v, out=v)
    m.dot(q, q.T, out=m.empty((len(q),) * 2, q.dtype)); m.matmul(v, v[:, None], out=v[:1])
    m.concatenate([v, i], dtype=float); m.concatenate([v, w], 0, m.zeros(len(v) + len(w)))
    m.hstack(tup=(v, w)); m.stack([i, i], dtype="int8", casting="unsafe")
    m.zeros(shape=(n + 2, 3), order="F").strides; m.ones((2, n), int, "C"); m.eye(N=n, M=3, k=k)
    m.full_like(a, 2, shape=(n,)); m.array(v, ndmin=3); m.array(object=q, order="F").flags["F_CONTIGUOUS"]
    m.reshape(t, shape=(-1, 1), order="F"); m.ravel(q, order="F"); q.T.ravel("K")
    q.copy("F").flags.f_contiguous; m.take(v, i + k, mode="wrap"); m.take(q, [9], 1, mode="clip")
    m.argsort(a, kind="stable"); m.sort(a=a, axis=None, kind="mergesort"); m.tile(A=v, reps=n)
    m.arange(start=k, stop=5); m.array_equal(a, a, equal_nan=True); m.percentile(v, 30, method="lower")
    m.median(q, overwrite_input=False); m.isin(v, w, True, True); m.searchsorted(a=m.sort(v), v=k)
    i.astype("int8", casting="safe"); m.pad(v, pad_width=n); a.astype(float, order="C", copy=False)
    m.linalg.svd(m.outer(i, i + 1.0), compute_uv=False); m.linalg.eigvalsh(m.outer(i, i + 1.0), "U")
    m.linalg.pinv(m.diag(i + 1.0), rcond=0.45); m.linalg.matrix_rank(m.diag(i * 1.0), 0.5)
    m.linalg.cond(m.diag(i + 1.0)); m.linalg.cond(m.diag(i + 1.0), 1); m.linalg.multi_dot([q, q.T, q])
    [m.finfo(float).tiny, m.finfo("d").epsneg, m.finfo(m.single).precision]
"""
METHODS = """
    m.array(q, order="F").flags.owndata; q.copy("F").flags["OWNDATA"]
    list(q.T.flat); q.T.flat[k]; q.flat[::2]; (q.T.flat.__setitem__(slice(None, None, 2), w), q); len(t.flat)
    (setattr(q, "flat", k), q); (setattr(t, "shape", (-1, 1)), t)
    (q.T.flags.c_contiguous, q[0].flags.owndata); m.zeros((3, 4, 5), a.dtype)[::-1, 1:, ::2].T.strides
    (q.view().fill(1), q); (q.item(k), q.item(0, 0)); q.compress([True], 0); (v.put([0], 3), v)
    (i % 2).choose([4, 5]); (a * 1j).conjugate(); (v.partition(0), v[0]); v[v.argpartition(0)[0]]
    (v.sort(kind="stable"), v)
"""
KINDS = """
    [m.issubdtype(x, y) for x in (a.dtype, bool, m.uint8, complex, m.integer) for y in KINDS_OF(m)]
    [isinstance(x, y) for x in (v[0], i.sum(), v, v[0] > 0, v[0] * 1j) for y in KINDS_OF(m)]
    [m.isscalar(x) for x in (v[0], v, k, "a", [1], m.zeros(()))]; [m.iterable(x) for x in (v, v[0], k)]
    (m.iscomplexobj(a), m.isrealobj([1j])); m.promote_types(a.dtype, "u1").name; m.dtype("<f4").itemsize
    (a.dtype.kind, a.dtype.char, a.dtype.str, a.dtype.type); (m.euler_gamma, m.double(k).dtype.name)
"""
ON_THE_HOST = """
    m.gcd(i, 6); m.frexp(a * 1.0); m.roots([1, -3, 2]); m.polyder(v); m.packbits(a > 0); m.array2string(i)
    m.array(["ab", "c"]).tolist(); m.zeros(n, dtype=object).tolist(); m.full(2, "x").tolist()
    m.array([None, k]).tolist(); (i * m.array([1, 2, 10**30], object)).tolist()
    (i @ m.array([1, 2, 3], object)); m.frombuffer(bytes(range(8)), m.uint8); m.loadtxt(["1 2", "3 4"])
"""
CASES = [
    case.strip()
    for group in (ELEMENTWISE, UFUNCS, SHAPES, GRIDS, POSITIONS, KEYWORDS, METHODS, KINDS, ON_THE_HOST)
    for line in group.strip().splitlines()
    for case in line.split(";")
]


def abstract_kinds(m):
    real = m.generic, m.number, m.integer, m.signedinteger, m.unsignedinteger, m.floating
    return (*real, m.inexact, m.complexfloating, m.float32)


def operands(rng, dtype, special):
    def extents(count):
        return tuple(rng.integers(1, 5, count))

    shape = extents(rng.integers(1, 4))
    shapes = {"a": shape, "b": shape, "v": extents(1), "w": extents(1), "q": extents(2), "t": extents(3)}
    made = {name: small_numbers(rng, each, dtype, special and name in "ab") for name, each in shapes.items()}
    made |= {"c": np.full(shape, 0.5), "i": rng.integers(0, len(made["v"]), 3)}
    axis = int(rng.integers(-len(shape), len(shape)))
    return made, {"k": int(rng.integers(-3, 4)), "n": int(rng.integers(0, 6)), "axis": axis}


def outcome(case, m, arrays, numbers):
    names = {name: m.array(x) for name, x in arrays.items()} | numbers | {"m": m, "KINDS_OF": abstract_kinds}
    try:
        return on_host(eval(case, names), m)
    except (IndexError, TypeError, ValueError) as error:
        return error


def on_host(result, m):
    if isinstance(result, tuple | list):
        return [on_host(each, m) for each in result]
    assert m is np or not isinstance(result, np.ndarray)
    return np.asarray(result) if isinstance(result, kiln.Array | np.generic | float) else result


def assert_alike(ours, theirs, rtol):
    if isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair, rtol)
    elif isinstance(theirs, np.ndarray) and theirs.dtype.kind in "fc":
        np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=rtol, strict=True)
    elif isinstance(theirs, np.ndarray):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    else:
        assert ours == theirs


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("case", CASES)
@settings(max_examples=max(settings.default.max_examples // 12, 2))
@given(generators, st.sampled_from(["float64", "int64", "float32", "int32"]), st.booleans())
def test_an_expression_gives_what_it_does_in_numpy(case, rng, dtype, special):
    made = operands(rng, dtype, special)
    ours, theirs = outcome(case, kiln, *made), outcome(case, np, *made)
    if isinstance(theirs, Exception):
        assert isinstance(ours, Exception), theirs
    elif isinstance(ours, Exception):
        raise ours
    else:
        assert_alike(ours, theirs, 1e-5 if dtype == "float32" else 1e-12)


def test_each_function_that_is_spelled_in_python_has_a_case():
    tested_by_name = {"errstate", "geterr", "printoptions", "set_printoptions", "seterr"}
    names = {name for module in _spellings._MODULES for name in module.__all__} - tested_by_name
    text = " ".join(CASES) + " ".join(f"m.{kind.__name__}" for kind in abstract_kinds(kiln)[:-1])
    assert [name for name in names if f"m.{name}" not in text] == []
