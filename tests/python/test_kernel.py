"""Kernels from text. Few are compiled, since each takes a while."""

import numpy as np
import pytest

import kiln
from support import assert_same, in_threads

KIND = kiln.Device().name.partition(":")[0]
SIGNATURE = "KN_VALUE(float, a), KN_IN(float, x), KN_INOUT(float, y), KN_VALUE(int64_t, n)"
saxpy = kiln.Kernel(
    "saxpy",
    SIGNATURE,
    """KN_FOR_THREADS(i, SPAN) {
        int64_t at = (KN_BLOCK_Y * KN_GRID_X + KN_BLOCK_X) * SPAN + i;
        if (at < n && LOWEST < 0) y[at] += scaled(a, x[at]);
    }""",
    helpers="KN_HELPER(REAL, scaled, (float a, float x), return a * x * (float)HALF * -MINUS_TWO;)",
    constants={"SPAN": np.int64(4), "HALF": 0.5, "MINUS_TWO": -2, "REAL": "float", "LOWEST": -kiln.inf},
)


def counting(*shape):
    return np.arange(np.prod(shape), dtype="float32").reshape(shape)


@pytest.mark.parametrize("a", [2, 2.0, np.float64(2), np.float16(2), np.uint8(2), np.array(2.0)])
def test_values_are_scalars_of_python_or_numpy(a):
    y = kiln.asarray(counting(11))
    tail, doubled = y[1:], y * 2
    assert saxpy(a, counting(11), y, np.int32(11), grid=(2, 2)) is None
    assert_same(y, 3 * counting(11))
    assert_same(tail, 3 * counting(11)[1:])
    assert_same(doubled, 2 * counting(11))


@pytest.mark.parametrize("view", [lambda x: x.T, lambda x: x[1], lambda x: x[::-1, 1::2], lambda x: x[:0]])
def test_an_output_writes_through_to_its_base(view):
    expected = counting(3, 4)
    base = kiln.asarray(expected)
    done = saxpy.launch_async(2, view(base), view(base), view(base).size, grid=3)
    done.wait()
    assert done.done()
    view(expected)[...] *= 3
    assert_same(base, expected)


@pytest.mark.skipif(KIND != "cpu", reason="NumPy's memory is the CPU's")
def test_shared_memory_has_been_written_when_the_launch_ends():
    memory = np.zeros(8, "float32")
    shared = kiln.asarray(memory, copy=False)
    saxpy(1, counting(8), shared, 8, grid=2)
    saxpy(1, counting(4), shared[::2], 4, grid=1, checked=True)
    assert memory.tolist() == [0, 1, 3, 3, 6, 5, 9, 7]


def test_bad_launches_are_refused_and_change_nothing():
    x, y = kiln.asarray(counting(4)), kiln.asarray(counting(4))
    for arguments, options, error, message in [
        ((1, x, y), {}, TypeError, "takes 4 arguments, not 3"),
        ((1, kiln.astype(x, "int32"), y, 4), {}, TypeError, "x takes an array of float32"),
        ((1, 2.0, y, 4), {}, TypeError, "x takes an array, not a scalar"),
        ((x, x, y, 4), {}, TypeError, "a takes a scalar"),
        ((1, x, y, 4.0), {}, TypeError, "n takes a scalar that is int64"),
        ((1, x, y, 2**63), {}, OverflowError, "n does not fit"),
        ((1, x, counting(4), 4), {}, TypeError, "y is written, but only a Kiln array"),
        ((1, x, kiln.broadcast_to(y[:1], (4,)), 4), {}, ValueError, "y is written, but a broadcast"),
        ((1, x, kiln.diagonal(kiln.reshape(y, (2, 2))), 2), {}, ValueError, "read-only"),
        ((1, x, y, 4), {"grid": -1}, ValueError, r"grid\[0\] is -1"),
        ((1, x, y, 4), {"grid": (1, 1, 1, 1)}, ValueError, "from 1 to 3 extents"),
        ((1, x, y, 4), {"block": (64, 64)}, ValueError, "threads"),
        ((1, x, y[:], 4), {"shared_bytes": kiln.shared_limit() + 1}, ValueError, "the limit is"),
    ]:
        with pytest.raises(error, match=message):
            saxpy.launch_async(*arguments, **{"grid": 1, **options})
    saxpy(1, x, y, 4, grid=(1, 0))
    assert_same(y, counting(4))
    with pytest.raises(ValueError, match="both write the same array"):
        kiln.Kernel("two", "KN_OUT(float, a), KN_OUT(float, b)", "")(y, y[1:], grid=1)


def test_outputs_may_be_any_views_that_do_not_overlap():
    signature = "KN_OUT(float, a), KN_OUT(float, b), KN_VALUE(int, n)"
    both = kiln.Kernel("both", signature, "KN_FOR_THREADS(i, 64) if (i < n) { a[i] = 1; b[i] = 2; }")
    keys = np.s_[:, :2], np.s_[:, 2:4], np.s_[::-1, 1::3], np.s_[:2, 1:5], np.s_[2:, :4], np.s_[::2, 2:]
    for first in keys:
        for second in keys:
            x, expected = kiln.zeros((4, 6), dtype="float32"), np.zeros((4, 6), "float32")
            if np.shares_memory(expected[first], expected[second]):
                with pytest.raises(ValueError, match="both write the same array"):
                    both(x[first], x[second], 8, grid=1)
            else:
                both(x[first], x[second], 8, grid=1)
                expected[first], expected[second] = 1, 2
            assert_same(x, expected)
    with pytest.raises(TypeError, match="would not reach"):
        both(x[0, 0], x[1], 1, grid=1)


@pytest.mark.parametrize("view", [lambda x: x.reshape(4, -1), lambda x: x[::-1]])
def test_threads_may_write_their_own_elements_of_one_output(view):
    count = kiln.Kernel("count", "KN_INOUT(int, x), KN_VALUE(int, at)", "KN_FOR_THREADS(i, 1) x[at] += 1;")
    out = view(kiln.zeros(40_000, dtype="int32"))
    in_threads(lambda at: [count(out, at, grid=1) for _ in range(50)], 4)
    assert out.reshape(-1)[:5].tolist() == [50, 50, 50, 50, 0]


def test_a_reshaped_output_is_not_copied():
    y = kiln.asarray(counting(100_000))
    before = kiln.stats()["allocated_bytes"]
    saxpy(1, counting(4), y.reshape(100, -1), 4, grid=1)
    assert kiln.stats()["allocated_bytes"] - before < y.nbytes / 8
    assert y[:5].tolist() == [0, 2, 4, 6, 4]


def test_bad_kernels_are_refused():
    for options, error, message in [
        ({"signature": "float *x"}, ValueError, "KN_IN"),
        ({"language": "fortran"}, ValueError, "language"),
        ({"language": "cubin"}, ValueError, "not a whole cubin"),
        ({"code": "a\0b"}, ValueError, "null"),
        ({"constants": {"a b": 1}}, ValueError, "identifier"),
        ({"constants": {"A": None}}, TypeError, "constant A"),
    ]:
        with pytest.raises(error, match=message):
            kiln.Kernel(**{"name": "bad", "signature": "", "code": "", **options})
    with pytest.raises(RuntimeError, match=r"broken\W2\b"):
        kiln.Kernel("broken", "", "\nint x = A +;", constants={"A": 1})(grid=1, device=kiln.Device())
    with pytest.raises(RuntimeError, match="at line 2, unknown is not declared"):
        kiln.Kernel("broken", "", "\nunknown = 1;")


@pytest.mark.skipif(KIND != "cpu", reason="the checked mode is the CPU's")
def test_the_checked_mode_reports():
    racy = kiln.Kernel("racy", "KN_OUT(int, out)", "KN_FOR_THREADS(i, 4) out[0] = i;")
    with pytest.raises(ValueError, match="racy: what it writes to out depends on the order"):
        racy(kiln.zeros(1, dtype="int32"), grid=1, checked=True)


def test_native_code():
    sources = {
        "cuda": 'extern "C" __global__ void fill(int *out) { out[threadIdx.x] = FIRST + threadIdx.x; }',
        "opencl": "__kernel void fill(__global int *out) { out[get_local_id(0)] = FIRST + get_local_id(0); }",
    }
    for language, source in sources.items():
        fill = kiln.Kernel("fill", "KN_OUT(int, out)", source, language=language, constants={"FIRST": 5})
        out = kiln.zeros(3, dtype="int32")
        if language == KIND:
            fill(out, grid=1, block=3)
            assert out.tolist() == [5, 6, 7]
        else:
            with pytest.raises(ValueError, match="cannot run on"):
                fill(out, grid=1, block=3)


def test_a_launch_chooses_constants_and_the_fastest_way():
    fill = kiln.Kernel(
        "fill", "KN_OUT(int, out)", "KN_FOR_THREADS(i, 2) out[i] = FIRST + i;", constants={"FIRST": 5}
    )
    out = kiln.zeros(2, dtype="int32")
    fill(out, grid=1, constants={"FIRST": -7})
    assert out.tolist() == [-7, -6]
    fill(out, grid=1, candidates=[{"block": 5000}, {"block": 32}, {"constants": {"FIRST": -7}}])
    assert out.tolist() == [5, 6]
    with pytest.raises(TypeError):
        fill(out, grid=1, constants={"FIRST": 0.5})
    with pytest.raises(ValueError, match="from 1 to 256 candidates"):
        fill(out, grid=1, candidates=[])


def test_a_diagonal_refuses_writes():
    matrix = kiln.asarray(counting(2, 2))
    diagonal = kiln.diagonal(matrix)
    for target in (diagonal, diagonal[::-1]):
        with pytest.raises(ValueError, match="read-only"):
            target[0] = 9
        with pytest.raises(ValueError, match="read-only"):
            target += 1
    copied = kiln.asarray(diagonal, copy=True)
    copied += 1
    assert (diagonal.tolist(), copied.tolist()) == ([0, 3], [1, 4])
