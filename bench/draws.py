"""The random rows. Each library has its own calls for them; results are float32 unless the name says."""

import ctypes
import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from peers import evaluating

import kiln

WEIGHTS = np.linspace(1, 2, 1000) / np.linspace(1, 2, 1000).sum()


@dataclass(frozen=True)
class Row:
    """A row's name, and the exact mean and deviation of its values."""

    name: str
    mean: float
    deviation: float


def rows() -> list[Row]:
    positions = np.arange(WEIGHTS.size)
    middle = float(WEIGHTS @ positions)
    call = 100 * math.exp(0.05) * (1 + math.erf(0.35 / 2**0.5)) / 2 - 50 * (1 + math.erf(0.15 / 2**0.5))
    return [
        Row("monte_carlo", call, 16),
        Row("uniform", 0.5, 12**-0.5),
        Row("normal", 0, 1),
        Row("normal_float64", 0, 1),
        Row("gamma", 2.5, 2.5**0.5),
        Row("beta", 2 / 7, (10 / 392) ** 0.5),
        Row("poisson", 30, 30**0.5),
        Row("discrete", middle, float(WEIGHTS @ (positions - middle) ** 2) ** 0.5),
    ]


def count(on_gpu: bool) -> int:
    return 2**26 if on_gpu else 2**24


def paths(on_gpu: bool) -> int:
    return 2**30 if on_gpu else 2**25


@dataclass(frozen=True)
class Source:
    name: str
    functions: dict[str, Callable[[], Any]]  # by row; each starts a fresh draw
    wait: Callable[[Any], Any]


def payoff(xp: Any, normal: Any) -> Any:
    return xp.mean(xp.maximum(100 * xp.exp(0.03 + 0.2 * normal) - 100, 0))


def from_generator(xp: Any, rng: Any, on_gpu: bool) -> dict[str, Callable[[], Any]]:
    """The rows in the words of NumPy's Generator, which CuPy and Kiln share."""
    n = count(on_gpu)
    return {
        "monte_carlo": lambda: payoff(xp, rng.standard_normal(paths(on_gpu), dtype=xp.float32)),
        "uniform": lambda: rng.random(n, dtype=xp.float32),
        "normal": lambda: rng.standard_normal(n, dtype=xp.float32),
        "normal_float64": lambda: rng.standard_normal(n),
        "gamma": lambda: rng.standard_gamma(2.5, n, dtype=xp.float32),
        "beta": lambda: rng.beta(2.0, 5.0, n),
        "poisson": lambda: rng.poisson(30.0, n),
        "discrete": lambda: rng.choice(WEIGHTS.size, n, p=WEIGHTS),
    }


def kiln_on(device: str) -> Source:
    rng, n = kiln.random.default_rng(0, device=device), count(device != "cpu")
    functions = from_generator(kiln, rng, device != "cpu") | {
        "beta": lambda: rng.beta(2.0, 5.0, n, dtype=kiln.float32),
        "poisson": lambda: rng.poisson(30.0, n, dtype=kiln.int32),
    }
    started = {name: evaluating(function) for name, function in functions.items()}
    return Source("kiln", started, lambda _: kiln.synchronize(device))


def numpy_peer(on_gpu: bool) -> Source:
    return Source("numpy", from_generator(np, np.random.default_rng(0), on_gpu), lambda _: None)


def cupy_peer(on_gpu: bool) -> Source:
    cupy = importlib.import_module("cupy")
    rng, n, weights = cupy.random.default_rng(0), count(on_gpu), cupy.asarray(WEIGHTS)
    functions = from_generator(cupy, rng, on_gpu) | {
        # CuPy's older interface calls cuRAND, and is the faster for these.
        "monte_carlo": lambda: payoff(cupy, cupy.random.standard_normal(paths(on_gpu), cupy.float32)),
        "uniform": lambda: cupy.random.random(n, cupy.float32),
        "normal": lambda: cupy.random.standard_normal(n, cupy.float32),
        "normal_float64": lambda: cupy.random.standard_normal(n),
        "discrete": lambda: cupy.random.choice(WEIGHTS.size, n, p=weights),
    }
    return Source("cupy", functions, lambda _: cupy.cuda.Device().synchronize())


def curand_peer(on_gpu: bool) -> Source:
    """cuRAND's Philox, filling memory that is allocated once."""
    cupy, curand = importlib.import_module("cupy"), ctypes.CDLL("libcurand.so.10")
    generator, philox = ctypes.c_void_p(), 161
    memory = cupy.empty(count(on_gpu), cupy.float64)

    def fill(function: Any, *parameters: Any) -> None:
        size = ctypes.c_size_t(memory.size)
        if status := function(generator, ctypes.c_void_p(memory.data.ptr), size, *parameters):
            raise RuntimeError(f"cuRAND gave status {status}")

    curand.curandCreateGenerator(ctypes.byref(generator), philox)
    single, double = ctypes.c_float, ctypes.c_double
    functions: dict[str, Callable[[], Any]] = {
        "uniform": partial(fill, curand.curandGenerateUniform),
        "normal": partial(fill, curand.curandGenerateNormal, single(0), single(1)),
        "normal_float64": partial(fill, curand.curandGenerateNormalDouble, double(0), double(1)),
        "poisson": partial(fill, curand.curandGeneratePoisson, double(30)),
    }
    return Source("curand", functions, lambda _: cupy.cuda.Device().synchronize())


def torch_peer(on_gpu: bool) -> Source:
    torch = importlib.import_module("torch")
    device, n = "cuda" if on_gpu else "cpu", count(on_gpu)
    shape, a, b, mean = (torch.tensor(value, device=device) for value in (2.5, 2.0, 5.0, 30.0))
    weights, beta = torch.tensor(WEIGHTS, device=device).float(), torch.distributions.Beta(a, b)

    def monte_carlo() -> Any:
        normal = torch.randn(paths(on_gpu), device=device)
        return torch.relu(100 * torch.exp(0.03 + 0.2 * normal) - 100).mean()

    functions = {
        "monte_carlo": monte_carlo,
        "uniform": lambda: torch.rand(n, device=device),
        "normal": lambda: torch.randn(n, device=device),
        "normal_float64": lambda: torch.randn(n, device=device, dtype=torch.float64),
        "gamma": lambda: torch._standard_gamma(shape.expand(n)),
        "beta": lambda: beta.sample((n,)),
        "poisson": lambda: torch.poisson(mean.expand(n)),
        "discrete": lambda: torch.multinomial(weights, n, replacement=True),
    }
    return Source("torch", functions, lambda _: torch.cuda.synchronize() if on_gpu else None)


def compiled_torch_peer(on_gpu: bool) -> Source:
    eager = torch_peer(on_gpu)
    compiled = importlib.import_module("torch").compile(eager.functions["monte_carlo"])
    return Source("torch.compile", {"monte_carlo": compiled}, eager.wait)


def jax_peer(on_gpu: bool) -> Source:
    jax = importlib.import_module("jax")
    random, n = jax.random, (count(on_gpu),)
    key = jax.device_put(random.key(0), jax.devices("gpu" if on_gpu else "cpu")[0])
    draws: dict[str, Callable[[Any], Any]] = {
        "monte_carlo": lambda k: payoff(jax.numpy, random.normal(k, (paths(on_gpu),))),
        "uniform": lambda k: random.uniform(k, n),
        "normal": lambda k: random.normal(k, n),
        "gamma": lambda k: random.gamma(k, 2.5, n),
        "beta": lambda k: random.beta(k, 2.0, 5.0, n),
        "poisson": lambda k: random.poisson(k, 30.0, n),
        "discrete": lambda k: random.choice(k, WEIGHTS.size, n, p=WEIGHTS),
    }
    functions: dict[str, Callable[[], Any]] = {name: partial(jax.jit(f), key) for name, f in draws.items()}
    return Source("jax.jit", functions, jax.block_until_ready)


def peer_makers(on_gpu: bool) -> list[Callable[[bool], Source]]:
    own = [curand_peer, cupy_peer] if on_gpu else [numpy_peer]
    return [*own, torch_peer, compiled_torch_peer, jax_peer]
