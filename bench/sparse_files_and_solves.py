"""Times loading, SpGEMM and triangular solves beside SciPy, or on CUDA beside CuPy's cuSPARSE.

Usage: GLIBC_TUNABLES=glibc.malloc.hugetlb=1 sparse_files_and_solves.py [load | MATRIX.mtx]...
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
from threadpoolctl import threadpool_limits
from timing import Result, seconds_per_call, table

import kiln

mmread = partial(scipy.io.mmread, spmatrix=False)


def wait(_: object) -> None:
    kiln.synchronize()


def time_loading() -> list[Result]:
    """A million entries in 2^17 rows, in each order that files come in."""
    rng, n, count = np.random.default_rng(0), 2**17, 10**6
    shuffled = scipy.sparse.coo_array((rng.normal(size=count), rng.integers(n, size=(2, count))), (n, n))
    by_row = shuffled.tocsr()
    files = {
        "by row": (by_row, {}),
        "by column": (by_row.tocsc(), {}),
        "in no order": (shuffled, {}),
        "pattern, by column": (by_row.tocsc(), {"field": "pattern"}),
        "symmetric": ((by_row + by_row.T).tocsc(), {"symmetry": "symmetric"}),
    }
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (matrix, options) in files.items():
            path = Path(folder) / "a.mtx"
            scipy.io.mmwrite(path, matrix, **options)
            assert (kiln.sparse.load(path).to_scipy() != mmread(path).tocsr()).nnz == 0
            with threadpool_limits(int(os.environ.get("KILN_THREADS", len(os.sched_getaffinity(0))))):
                loads = {"kiln": partial(kiln.sparse.load, device="cpu"), "scipy": mmread}
                times = {who: seconds_per_call(partial(load, path), wait) for who, load in loads.items()}
            results.append(Result(f"load, {name}", times, None))
    return results


def time_matrix(path: Path) -> list[Result]:
    rng = np.random.default_rng(0)
    a = scipy.sparse.csr_array(mmread(path), dtype=np.float32)
    a.data = rng.random(a.nnz, np.float32)
    lower = scipy.sparse.tril(a, -1) + scipy.sparse.diags_array(a.sum(1) + 1)
    peer: Any = scipy.sparse.csr_array, np.asarray, scipy.sparse.linalg.spsolve_triangular, wait
    name = "scipy"
    if kiln.Device().name.startswith("cuda"):
        import cupy
        import cupyx.scipy.sparse.linalg

        theirs, name = cupyx.scipy.sparse, "cupy"
        peer = (
            theirs.csr_matrix,
            cupy.asarray,
            theirs.linalg.spsolve_triangular,
            lambda _: cupy.cuda.Device().synchronize(),
        )
    libraries = {
        "kiln": (kiln.sparse.csr_array, kiln.asarray, kiln.sparse.spsolve_triangular, wait),
        name: peer,
    }

    ours = kiln.sparse.csr_array(a)
    assert abs((ours @ ours).to_scipy() - a @ a).max() < 1e-5 * (a @ a).max()
    results = [Result(f"{path.stem}, squared", {}, None)]
    for who, (sparse, _, _, finish) in libraries.items():
        results[-1].seconds[who] = seconds_per_call(partial(lambda m: m @ m, sparse(a)), finish)
    for k in (1, 64):
        b = rng.random((a.shape[0], k), np.float32)
        x = np.asarray(kiln.sparse.spsolve_triangular(kiln.sparse.csr_array(lower), b))
        assert abs(lower @ x - b).max() < 1e-4
        results.append(Result(f"{path.stem}, solve, k = {k}", {}, None))
        for who, (sparse, dense, solve, finish) in libraries.items():
            solved = partial(solve, sparse(lower.tocsr()), dense(b))
            start = partial(lambda f: kiln.eval(f()), solved) if who == "kiln" else solved
            results[-1].seconds[who] = seconds_per_call(start, finish)
    return results


if __name__ == "__main__":
    for argument in sys.argv[1:] or ["load"]:
        print(table(time_loading() if argument == "load" else time_matrix(Path(argument))), flush=True)
