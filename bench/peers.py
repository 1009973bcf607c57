"""Kiln and its peers behind one interface. A peer that is not installed is left out, and named."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, TypeVar

import dense
import numpy as np

import kiln

Function = Callable[..., Any]
Peer = TypeVar("Peer")


@dataclass(frozen=True)
class Library:
    name: str
    functions: dict[str, Function]  # by row; each starts a fresh computation
    to_device: Function
    to_host: Function
    wait: Function  # is given the latest result


def as_tuple(result: Any) -> tuple[Any, ...]:
    return result if isinstance(result, tuple) else (result,)


def evaluating(function: Function) -> Function:
    def run(*arrays: Any) -> Any:
        result = function(*arrays)
        if type(result) is tuple:
            kiln.eval(*result)
        else:
            kiln.eval(result)
        return result

    return run


def kiln_on(device: str) -> Library:
    functions = {name: evaluating(f) for name, f in dense.expressions(kiln).items()}
    return Library(
        "kiln",
        functions,
        lambda a: kiln.asarray(a, device=device),
        np.asarray,
        lambda _: kiln.synchronize(device),
    )


def numpy_peer(_: bool) -> Library:
    return Library("numpy", dense.expressions(np), np.asarray, np.asarray, lambda _: None)


def cupy_peer(_: bool) -> Library:
    cupy = importlib.import_module("cupy")
    linalg = SimpleNamespace(diagonal=lambda x: x.diagonal(0, -2, -1))
    xp = SimpleNamespace(**{**vars(cupy), "cumulative_sum": cupy.cumsum, "linalg": linalg})
    wait = cupy.cuda.Device().synchronize
    return Library("cupy", dense.expressions(xp), cupy.asarray, cupy.asnumpy, lambda _: wait())


def torch_peer(on_gpu: bool) -> Library:
    torch = importlib.import_module("torch")
    same = ("abs", "argmax", "argmin", "exp", "linalg", "log", "mean", "sqrt", "sum", "where")
    xp = SimpleNamespace(
        **{name: getattr(torch, name) for name in same},
        max=torch.amax,
        cumulative_sum=lambda x: torch.cumsum(x, 0),
        sort=lambda x: torch.sort(x).values,
    )
    return Library(
        "torch",
        dense.expressions(xp),
        lambda a: torch.tensor(a, device="cuda" if on_gpu else "cpu"),
        lambda t: t.cpu().numpy(),
        lambda _: torch.cuda.synchronize() if on_gpu else None,
    )


def compiled_torch_peer(on_gpu: bool) -> Library:
    eager, compile_function = torch_peer(on_gpu), importlib.import_module("torch").compile
    if not on_gpu:  # where its probe of the compiler fails, it silently writes scalar loops
        vectors = importlib.import_module("torch._inductor.cpu_vec_isa").pick_vec_isa()
        print(f"torch.compile's vectors: {vectors}")
    functions = {name: compile_function(f, dynamic=False) for name, f in eager.functions.items()}
    return Library("torch.compile", functions, eager.to_device, eager.to_host, eager.wait)


def jax_peer(on_gpu: bool) -> Library:
    jax = importlib.import_module("jax")
    jax.config.update("jax_default_matmul_precision", "highest")  # or a GPU rounds the factors to TF32
    device = jax.devices("gpu" if on_gpu else "cpu")[0]
    functions = {name: jax.jit(f) for name, f in dense.expressions(jax.numpy).items()}
    return Library(
        "jax.jit", functions, lambda a: jax.device_put(a, device), np.asarray, jax.block_until_ready
    )


def numba_peer(_: bool) -> Library:
    """The rows that Numba compiles as they are written: it has no keepdims."""
    compile_function = importlib.import_module("numba").njit(parallel=True)
    names = ("axpby", "black_scholes", "dot", "column_sums", "transpose_add", "stencil")
    functions = {name: compile_function(dense.expressions(np)[name]) for name in names}
    return Library("numba", functions, np.asarray, np.asarray, lambda _: None)


def numexpr_peer(_: bool) -> Library:
    """The rows that are one elementwise expression."""
    evaluate = importlib.import_module("numexpr").evaluate
    one, two, three, quarter = np.float32([1, 2, 3, 0.25])

    def stencil(u: Any) -> Any:
        sides = {"n": u[:-2, 1:-1], "s": u[2:, 1:-1], "w": u[1:-1, :-2], "e": u[1:-1, 2:]}
        return evaluate("q * (n + s + w + e)", {"q": quarter, **sides})

    functions: dict[str, Function] = {
        "axpby": lambda x, y: evaluate("a * x + b * y + c", {"a": two, "b": three, "c": one, "x": x, "y": y}),
        "transpose_add": lambda a, b: evaluate("a + b", {"a": a, "b": b.T}),
        "stencil": stencil,
    }
    return Library("numexpr", functions, np.asarray, np.asarray, lambda _: None)


def peer_makers(on_gpu: bool) -> list[Callable[[bool], Library]]:
    own = [cupy_peer] if on_gpu else [numpy_peer, numexpr_peer, numba_peer]
    return [*own, torch_peer, compiled_torch_peer, jax_peer]


def installed(makers: list[Callable[[bool], Peer]], on_gpu: bool) -> list[Peer]:
    found = []
    for make in makers:
        try:
            found.append(make(on_gpu))
        except (ImportError, OSError) as error:
            print(f"skipping a peer: {error}")
    return found
