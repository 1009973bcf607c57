"""NumPy's RandomState, whose methods are also the global functions of `kiln.random`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from kiln import _core
from kiln._core import Array
from kiln._distributions import Size
from kiln._typing import DTypeLike, Operand

if TYPE_CHECKING:
    from kiln.random import Generator, Seed

_AS_A_GENERATOR_HAS_THEM = [
    "beta",
    "binomial",
    "bytes",
    "chisquare",
    "choice",
    "dirichlet",
    "exponential",
    "f",
    "gamma",
    "geometric",
    "gumbel",
    "hypergeometric",
    "laplace",
    "logistic",
    "lognormal",
    "logseries",
    "multinomial",
    "multivariate_normal",
    "negative_binomial",
    "noncentral_chisquare",
    "noncentral_f",
    "normal",
    "pareto",
    "permutation",
    "poisson",
    "power",
    "random",
    "rayleigh",
    "shuffle",
    "standard_cauchy",
    "standard_exponential",
    "standard_gamma",
    "standard_normal",
    "standard_t",
    "triangular",
    "uniform",
    "vonmises",
    "wald",
    "weibull",
    "zipf",
]
NAMES = [
    *_AS_A_GENERATOR_HAS_THEM,
    "get_state",
    "rand",
    "randint",
    "randn",
    "random_sample",
    "seed",
    "set_state",
]


def _plain(drawn: Any) -> Any:
    """A single draw is a Python number, as NumPy's is, and so is weak."""
    return drawn.item() if isinstance(drawn, Array) and not drawn.ndim and not _core.is_recording() else drawn


class RandomState:
    """A Generator under NumPy's older names. One seed gives other values than NumPy's."""

    _generator: "Generator"

    def __init__(self, seed: "Seed" = None) -> None:
        self.seed(seed)

    def seed(self, seed: "Seed" = None) -> None:
        """Start again from a seed, or from the system's entropy."""
        from kiln.random import Generator

        self._generator = Generator(seed)

    def get_state(self) -> bytes:
        """Give what `set_state` goes on from."""
        return self._generator.state

    def set_state(self, state: bytes) -> None:
        """Go on from where `get_state` was called."""
        self._generator.state = state

    def rand(self, *shape: int) -> Any:
        """Draw evenly from [0, 1), in this shape."""
        return self.random_sample(shape)

    def randn(self, *shape: int) -> Any:
        """Draw standard normals, in this shape."""
        return _plain(self._generator.standard_normal(shape))

    def random_sample(self, size: Size = None) -> Any:
        """Draw evenly from [0, 1)."""
        return _plain(self._generator.random(size))

    def randint(self, low: Any, high: Any = None, size: Size = None, dtype: DTypeLike = int) -> Any:
        """Draw integers from `low` up to but without `high`, or from 0 up to `low`."""
        low, high = (int(x) if isinstance(x, float) else x for x in (low, high))
        return _plain(self._generator.integers(low, high, size, dtype))

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Size = None) -> Any:
        """Draw evenly between two bounds, which may come in either order."""
        if type(low) in (int, float) and type(high) in (int, float) and low <= high:
            return _plain(self._generator.uniform(low, high, size))
        width = _core.subtract(high, low)
        return _plain(self._generator.random(width.shape if size is None else size) * width + low)

    def choice(self, a: Any, size: Size = None, replace: bool = True, p: Operand | None = None) -> Any:
        """Draw items of a vector, which may be a list of anything, or numbers below `a`."""
        return _plain(self._generator.choice(a, size, replace, p))


def _forwarded(name: str) -> Callable[..., Any]:
    def method(self: RandomState, /, *arguments: Any, **options: Any) -> Any:
        return _plain(getattr(self._generator, name)(*arguments, **options))

    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"Do as `Generator.{name}` does."
    return method


for _name in set(_AS_A_GENERATOR_HAS_THEM) - set(vars(RandomState)):
    setattr(RandomState, _name, _forwarded(_name))


def global_functions() -> dict[str, Callable[..., Any]]:
    """Give the methods of one state, which is seeded from the system's entropy."""
    state = RandomState()
    return {name: getattr(state, name) for name in NAMES} | dict.fromkeys(
        ("ranf", "sample"), state.random_sample
    )
