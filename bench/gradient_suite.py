"""Times GradBench's gmm, kmeans, lse and llsq in float64 on one thread, and checks them against JAX.

They are written from the definitions in github.com/gradbench/gradbench, at a middling size and the largest.
"""

import importlib
import json
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import loop_steps
import loops
import peers
from gradients import extended
from loop_steps import Arrays, log_sum_exp
from loops import Runner
from timing import Result, seconds_side_by_side, seconds_to_warm

ONE_THREAD = {"KILN_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "JAX_ENABLE_X64": "1"}


@dataclass(frozen=True)
class Row(loop_steps.Row):
    """Its `step` gives the derivatives, and its namespace has `grad` and `jvp`."""

    dtype: str = "float64"
    bounds: tuple[float, float] = (0, 1)
    tolerance: float = 1e-9
    size: str = ""

    @property
    def name(self) -> str:
        return f"{super().name}_{self.size}"


def gmm(xp: Any, alpha: Any, means: Any, log_diagonals: Any, lower: Any, points: Any) -> Arrays:
    """The log posterior of a Gaussian mixture, less its constants, with the prior's m = 0 and gamma = 1."""
    side = means.shape[1]
    row, column = xp.arange(side)[:, None], xp.arange(side)
    place = xp.where(row > column, column * (2 * side - column - 3) // 2 + row - 1, 0)  # column by column

    def posterior(alpha: Any, means: Any, log_diagonals: Any, lower: Any) -> Any:
        diagonals = xp.where(row == column, xp.exp(log_diagonals)[:, None, :], 0)
        roots = xp.where(row > column, lower[:, place], diagonals)  # of the precision matrices
        whitened = (points - means[:, None, :]) @ roots.mT
        scores = (alpha + xp.sum(log_diagonals, axis=1))[:, None] - 0.5 * xp.sum(whitened**2, axis=2)
        likelihood = xp.sum(log_sum_exp(xp, scores, 0)) - points.shape[0] * log_sum_exp(xp, alpha, 0)
        return likelihood - 0.5 * xp.sum(roots**2)

    return tuple(xp.grad(posterior, (0, 1, 2, 3))(alpha, means, log_diagonals, lower))


def kmeans(xp: Any, centroids: Any, points: Any) -> Arrays:
    """Newton's step. The Hessian is diagonal, so its product with ones is all of it."""

    def cost(centroids: Any) -> Any:
        lengths = xp.sum(points**2, axis=1)[:, None] + xp.sum(centroids**2, axis=1)
        return xp.sum(xp.min(lengths - 2 * (points @ centroids.T), axis=1))

    slopes, curvatures = xp.jvp(xp.grad(cost), (centroids,), (xp.ones_like(centroids),))
    return (slopes / xp.where(curvatures == 0, 1, curvatures),)  # a centroid may be nearest to no point


def lse(xp: Any, x: Any) -> Arrays:
    return (xp.grad(lambda x: log_sum_exp(xp, x, 0))(x),)


def llsq(xp: Any, coefficients: Any, samples: Any) -> Arrays:
    """A polynomial's misfit to the sign function. Only the samples' number matters."""
    t = xp.arange(samples.shape[0], dtype=xp.float64) * 2 / (samples.shape[0] - 1) - 1
    powers = t[:, None] ** xp.arange(coefficients.shape[0], dtype=xp.float64)
    return (xp.grad(lambda x: 0.5 * xp.sum((xp.sign(t) - xp.sum(powers * x, axis=1)) ** 2))(coefficients),)


def rows() -> list[Row]:
    def mixture(d: int, k: int) -> list[loop_steps.Shape]:
        return [(k,), (k, d), (k, d), (k, d * (d - 1) // 2), (1000, d)]

    return [
        *(Row(gmm, mixture(d, k), size=f"d{d}_k{k}") for d, k in ((20, 25), (64, 100))),
        *(Row(kmeans, [(k, 16), (10000, 16)], size=f"k{k}") for k in (100, 1000)),
        *(Row(lse, [(n,)], size=str(n)) for n in (80000, 1280000)),
        *(Row(llsq, [(128,), (n,)], size=str(n)) for n in (1024, 16392)),
    ]


def torch_peer(_: bool) -> Runner:
    torch = importlib.import_module("torch")
    more = {name: getattr(torch, name) for name in ("arange", "float64", "ones_like", "sign")}
    xp = extended(loops.torch_namespace(torch), grad=torch.func.grad, jvp=torch.func.jvp, **more)
    return replace(loops.torch_peer(False), program=lambda row: partial(row.step, xp))


def compiled_torch_peer(_: bool) -> Runner:
    torch, eager = importlib.import_module("torch"), torch_peer(False)
    return replace(
        eager, name="torch.compile", program=lambda row: torch.compile(eager.program(row), dynamic=False)
    )


def jax_peer(_: bool) -> Runner:
    jax = importlib.import_module("jax")
    xp = extended(jax.numpy, grad=jax.grad, jvp=jax.jvp)
    return replace(loops.jax_peer(False), program=lambda row: jax.jit(partial(row.step, xp)))


PEERS: dict[str, Callable[[bool], Runner]] = {
    "torch": torch_peer,
    "torch.compile": compiled_torch_peer,
    "jax.jit": jax_peer,
}


def time_row(row: Row, others: list[Runner]) -> Result:
    inputs, ours = loops.host_inputs(row), loops.kiln_on("cpu")
    start = ours.starter(row, inputs)
    for reference in peers.installed([jax_peer], False):
        loops.check(row, start(), reference, loops.in_float64(row, reference, inputs))
    contenders = {ours.name: (start, ours.wait)} | loops.contenders_among(others, row, inputs)
    return Result(row.name, seconds_side_by_side(contenders, seconds_to_warm(False)), None)


def time_afresh(row: Row, left_out: list[str]) -> Result:
    """In another process, since libraries count their threads as they load. XLA heeds only the affinity."""
    output = subprocess.check_output(
        [sys.executable, __file__, row.name, *left_out],
        env=os.environ | ONE_THREAD | {"KILN_DEVICE": "cpu"},
        preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
    )
    return Result(**json.loads(output.splitlines()[-1]))


if __name__ == "__main__":
    (chosen,) = (row for row in rows() if row.name == sys.argv[1])
    makers = [make for name, make in PEERS.items() if name not in sys.argv[2:]]
    print(json.dumps(asdict(time_row(chosen, peers.installed(makers, False)))))
