"""What Kiln's sparse products are timed against. A peer gives the ways that it has of doing each product."""

import ctypes
import importlib
from collections.abc import Callable
from ctypes import byref, c_float, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import kiln
from kiln.sparse import csr_array

Ways = dict[str, list[Callable[[], Any]]]  # by product


@dataclass(frozen=True)
class Peer:
    name: str
    # From the matrix, and operands with a row for each of its rows, its columns and its columns again.
    ways: Callable[[csr_array, kiln.Array, kiln.Array, kiln.Array], Ways]
    wait: Callable[[Any], Any] = lambda _: None


ROW_SOFTMAX = r"""
extern "C" __global__ void softmax(const int *starts, float *values, int rows) {
    const int row = blockIdx.x * 8 + threadIdx.x / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    const int begin = starts[row] + lane, end = starts[row + 1];
    float peak = -3e38f, total = 0;
    for (int i = begin; i < end; i += 32) peak = fmaxf(peak, values[i]);
    for (int apart = 16; apart; apart /= 2) peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, apart));
    for (int i = begin; i < end; i += 32) total += __expf(values[i] - peak);
    for (int apart = 16; apart; apart /= 2) total += __shfl_xor_sync(~0u, total, apart);
    for (int i = begin; i < end; i += 32) values[i] = __expf(values[i] - peak) / total;
}
"""
FLOAT32, INT32, COLUMN_MAJOR, ROW_MAJOR = 0, 2, 1, 2
CSR_ALGORITHMS = {"SpMV": (2, 3), "SpMM": (4, 6, 12), "SDDMM": (0,)}


def cusparse_peer(_: bool) -> Peer:
    """cuSPARSE at its best: each CSR algorithm, preprocessed, writing to memory that is allocated once."""
    cupy, library = importlib.import_module("cupy"), ctypes.CDLL("libcusparse.so.12")
    softmax = cupy.RawKernel(ROW_SOFTMAX, "softmax")
    one, zero = byref(c_float(1)), byref(c_float(0))

    def call(name: str, *arguments: Any) -> None:
        if status := getattr(library, "cusparse" + name)(*arguments):
            raise RuntimeError(f"cusparse{name} gave status {status}")

    def made(name: str, sizes: tuple[int, ...], arrays: tuple[Any, ...], *codes: int) -> c_void_p:
        descriptor: Any = c_void_p()
        call(name, byref(descriptor), *map(c_int64, sizes), *(c_void_p(a.data.ptr) for a in arrays), *codes)
        descriptor.memory = arrays
        return descriptor

    def prepared(name: str, algorithm: int, first: Any, second: Any, result: Any) -> Callable[[], Any]:
        as_they_are, size = (0,) if name == "SpMV" else (0, 0), c_size_t()
        arguments = (handle, *as_they_are, one, first, second, zero, result, FLOAT32, algorithm)
        call(name + "_bufferSize", *arguments, byref(size))
        memory = cupy.empty(size.value + 1, cupy.uint8)
        workspace: Any = c_void_p(memory.data.ptr)
        workspace.memory = memory
        call(name + "_preprocess", *arguments, workspace)
        call(name, *arguments, workspace)
        return partial(getattr(library, "cusparse" + name), *arguments, workspace)

    def dense(x: Any) -> c_void_p:
        return made("CreateDnMat", (*x.shape, x.shape[1]), (x,), FLOAT32, ROW_MAJOR)

    def ways(matrix: csr_array, *operands: kiln.Array) -> Ways:
        starts, columns, values, a, b, x = (
            cupy.from_dlpack(each.copy()).copy()
            for each in (matrix.indptr, matrix.indices, matrix.data, *operands)
        )
        (rows, k), scores, result = a.shape, cupy.zeros_like(values), cupy.zeros_like(a)

        def csr(data: Any) -> c_void_p:
            return made(
                "CreateCsr", (*matrix.shape, matrix.nnz), (starts, columns, data), INT32, INT32, 0, FLOAT32
            )

        def products(data: Any) -> list[Callable[[], Any]]:
            name = "SpMV" if k == 1 else "SpMM"
            pair = [
                made("CreateDnVec", (v.size,), (v,), FLOAT32) if k == 1 else dense(v) for v in (x, result)
            ]
            return [prepared(name, algorithm, csr(data), *pair) for algorithm in CSR_ALGORITHMS[name]]

        transposed = made("CreateDnMat", (k, len(b), k), (b,), FLOAT32, COLUMN_MAJOR)
        sddmm = prepared("SDDMM", 0, dense(a), transposed, csr(scores))

        def attend(product: Callable[[], Any]) -> None:
            sddmm()
            softmax((-(-rows // 8),), (256,), (starts, scores, np.int32(rows)))
            product()

        return {
            "sddmm": [sddmm],
            "spmm": products(values),
            "attention": [partial(attend, p) for p in products(scores)],
        }

    handle = made("Create", (), ())
    return Peer("cusparse", ways, lambda _: cupy.cuda.Device().synchronize())


def scipy_peer(_: bool) -> Peer:
    def ways(matrix: csr_array, *operands: kiln.Array) -> Ways:
        return {"spmm": [partial(matrix.to_scipy().dot, np.asarray(operands[2]))]}

    return Peer("scipy", ways)


def torch_peer(_: bool) -> Peer:
    torch = importlib.import_module("torch")

    def ways(matrix: csr_array, *operands: kiln.Array) -> Ways:
        parts = [
            torch.tensor(np.asarray(each)) for each in (matrix.indptr, matrix.indices, matrix.data, *operands)
        ]
        own, (a, b, x) = torch.sparse_csr_tensor(*parts[:3], matrix.shape, check_invariants=False), parts[3:]
        products = [
            partial(torch.matmul, own, x[:, 0] if x.shape[1] == 1 else x),
            partial(torch.sparse.mm, own, x, "sum"),
        ]
        return {"spmm": products, "sddmm": [partial(torch.sparse.sampled_addmm, own, a, b.T, beta=0)]}

    return Peer("torch", ways)


def numba_peer(_: bool) -> Peer:
    numba = importlib.import_module("numba")

    @numba.njit(parallel=True, fastmath=True)
    def spmm(starts: Any, columns: Any, values: Any, x: Any) -> Any:
        result = np.zeros((len(starts) - 1, x.shape[1]), x.dtype)
        for row in numba.prange(len(result)):
            for entry in range(starts[row], starts[row + 1]):
                weight, source, target = values[entry], x[columns[entry]], result[row]
                for j in range(len(source)):
                    target[j] += weight * source[j]
        return result

    @numba.njit(parallel=True, fastmath=True)
    def sddmm(starts: Any, columns: Any, a: Any, b: Any) -> Any:
        result = np.empty(len(columns), a.dtype)
        for row in numba.prange(len(a)):
            for entry in range(starts[row], starts[row + 1]):
                total, left, right = np.float32(0), a[row], b[columns[entry]]
                for j in range(len(left)):
                    total += left[j] * right[j]
                result[entry] = total
        return result

    def ways(matrix: csr_array, *operands: kiln.Array) -> Ways:
        starts, columns, values, a, b, x = (
            np.array(v) for v in (matrix.indptr, matrix.indices, matrix.data, *operands)
        )
        return {
            "spmm": [partial(spmm, starts, columns, values, x)],
            "sddmm": [partial(sddmm, starts, columns, a, b)],
        }

    return Peer("numba", ways)


def makers(on_gpu: bool) -> list[Callable[[bool], Peer]]:
    return [cusparse_peer] if on_gpu else [scipy_peer, torch_peer, numba_peer]
