"""The distributions, as methods that keys and generators share."""

from abc import ABC, abstractmethod
from numbers import Integral, Real
from operator import index
from typing import TypeAlias

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array, Device, DType
from kiln._options import as_shape, check_option
from kiln._typing import DTypeLike, Integers, Operand

Size: TypeAlias = Integers | None


def _as_parameter(value: Operand, device: Device | None) -> Operand:
    """Numbers, NumPy's too, become weak scalars, for which the samplers can use tables."""
    if isinstance(value, Array) or type(value) in (float, int):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    return asarray(value, device=device)


class Distributions(ABC):
    """Lazy draws. Parameters broadcast, and give the shape if `size` is None.

    A bad number raises at once; a bad element of an array raises when the draw is read.
    """

    device: Device | None
    """Where draws are made. None follows the parameters, or else means the default device."""

    @abstractmethod
    def _take_key(self) -> tuple[int, int]:
        """Give the bits and the offset for one draw."""

    def _draw(
        self, name: str, size: Size, dtype: DTypeLike, *parameters: Operand, device: Device | None = None
    ) -> Array:
        device = device or self.device or next((p.device for p in parameters if isinstance(p, Array)), None)
        operands = [_as_parameter(each, device) for each in parameters]
        x = _core.draw(name, size, dtype, device, self._take_key(), *operands)
        if size is not None and x.ndim and not as_shape(size):
            raise ValueError(f"{name}: the parameters have shape {x.shape}, which does not broadcast to ()")
        return x

    def _draw_into(
        self, out: Array | None, name: str, size: Size, dtype: DTypeLike, *parameters: Operand
    ) -> Array:
        if out is None:
            return self._draw(name, size, dtype, *parameters)
        if not isinstance(out, Array):
            raise TypeError(f"{name}: out must be a Kiln array, not a {type(out).__name__}")
        if dtype is not None and DType(dtype) is not out.dtype:
            raise TypeError(f"{name}: dtype is {DType(dtype)}, but out holds {out.dtype}")
        if size is not None and as_shape(size) != out.shape:
            raise ValueError(f"{name}: size is {size}, but out has shape {out.shape}")
        out[...] = self._draw(name, out.shape, out.dtype, *parameters, device=out.device)
        return out

    def bits(self, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw the stream's raw words, as uint32 or else uint64."""
        return self._draw("bits", size, dtype)

    def bytes(self, length: int) -> bytes:
        """Give the bytes of the stream's raw words. It waits for the device."""
        if index(length) < 0:
            raise ValueError(f"bytes: length is {length}")
        words = self.bits((length + 3) // 4)
        result = bytearray(4 * words.size)
        _core.read_into(words, result)
        return bytes(result[:length])

    def random(self, size: Size = None, dtype: DTypeLike = None, out: Array | None = None) -> Array:
        """Draw uniformly from [0, 1), in any real floating type."""
        return self._draw_into(out, "uniform", size, dtype)

    def uniform(
        self, low: Operand = 0.0, high: Operand = 1.0, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Draw uniformly from [low, high), in any real floating type."""
        return self._draw("uniform", size, dtype, low, high)

    def standard_normal(self, size: Size = None, dtype: DTypeLike = None, out: Array | None = None) -> Array:
        """Draw normals of mean 0 and standard deviation 1, in any real floating type."""
        return self._draw_into(out, "normal", size, dtype)

    def normal(
        self, loc: Operand = 0.0, scale: Operand = 1.0, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Draw normals of mean `loc` and standard deviation `scale`, in any real floating type."""
        return self._draw("normal", size, dtype, loc, scale)

    def truncated_normal(
        self,
        low: Operand,
        high: Operand,
        loc: Operand = 0.0,
        scale: Operand = 1.0,
        size: Size = None,
        dtype: DTypeLike = None,
    ) -> Array:
        """Draw normals within [low, high]. Unlike SciPy's, the bounds are on the result."""
        return self._draw("truncated_normal", size, dtype, low, high, loc, scale)

    def lognormal(
        self, mean: Operand = 0.0, sigma: Operand = 1.0, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Draw numbers whose logarithm is normal, with this mean and standard deviation."""
        return self._draw("lognormal", size, dtype, mean, sigma)

    def standard_exponential(
        self, size: Size = None, dtype: DTypeLike = None, method: str = "zig", out: Array | None = None
    ) -> Array:
        """Draw exponentials of mean 1. Both of NumPy's methods give the same draws, by inversion."""
        check_option("standard_exponential", "method", method, ("zig", "inv"))
        return self._draw_into(out, "exponential", size, dtype)

    def exponential(self, scale: Operand = 1.0, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw exponentials of mean `scale`."""
        return self._draw("exponential", size, dtype, scale)

    def standard_cauchy(self, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw from the Cauchy distribution whose quartiles are -1 and 1."""
        return self._draw("cauchy", size, dtype)

    def cauchy(
        self, loc: Operand = 0.0, scale: Operand = 1.0, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Draw from the Cauchy distribution whose quartiles are `loc - scale` and `loc + scale`."""
        return self._draw("cauchy", size, dtype, loc, scale)

    def standard_gamma(
        self, shape: Operand, size: Size = None, dtype: DTypeLike = None, out: Array | None = None
    ) -> Array:
        """Draw from the gamma distribution of scale 1."""
        return self._draw_into(out, "gamma", size, dtype, shape)

    def gamma(
        self, shape: Operand, scale: Operand = 1.0, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Draw from the gamma distribution, whose mean is `shape * scale`."""
        return self._draw("gamma", size, dtype, shape, scale)

    def beta(self, a: Operand, b: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw from the beta distribution, whose mean is `a / (a + b)`."""
        return self._draw("beta", size, dtype, a, b)

    def integers(
        self,
        low: Operand,
        high: Operand | None = None,
        size: Size = None,
        dtype: DTypeLike = None,
        endpoint: bool = False,
    ) -> Array:
        """Draw without bias from `low` up to `high`, or from 0 up to `low`. `endpoint` includes the top."""
        if high is None:
            low, high = 0, low
        if not endpoint and type(high) is int and high == 2**64:  # which no type holds
            high, endpoint = high - 1, True
        for name, bound in (("low", low), ("high", high)):
            if type(bound) is int and not -(2**63) <= bound < 2**64:
                raise ValueError(f"integers: {name} does not fit the type")
        return self._draw("integers_inclusive" if endpoint else "integers", size, dtype, low, high)

    def bernoulli(self, p: Operand = 0.5, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw True, or 1 in a numeric type, with probability p."""
        return self._draw("bernoulli", size, dtype, p)

    def poisson(self, lam: Operand = 1.0, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw Poisson counts of mean `lam`, at most 2**52, as integers or floats."""
        return self._draw("poisson", size, dtype, lam)

    def binomial(self, n: Operand, p: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw the number of successes in n trials, at most 2**53, as integers or floats."""
        return self._draw("binomial", size, dtype, n, p)

    def discrete(self, weights: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw positions in a vector of weights, which need not add up to 1. It waits for the weights."""
        return self._draw("discrete", size, dtype, weights)

    def sobol(
        self, n: int, d: int, dtype: DTypeLike = None, *, scramble: bool = True, normal: bool = False
    ) -> Array:
        """Give n Sobol points of d dimensions, one to a row, or with `normal` their normal quantiles."""
        return _core.sobol(n, d, normal, scramble, dtype, self.device, self._take_key())
