"""The rest of the distributions of NumPy's Generator, as methods that keys and generators share."""

import warnings
from operator import index
from typing import Literal

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array
from kiln._distributions import Distributions, Size
from kiln._options import check_option
from kiln._typing import DTypeLike, Operand


class RarerDistributions(Distributions):
    """Those of real numbers are float64 or float32, and those of counts int64 or float64."""

    def chisquare(self, df: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw sums of the squares of df standard normals."""
        return self._draw("chisquare", size, dtype, df)

    def noncentral_chisquare(
        self, df: Operand, nonc: Operand, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Draw sums of the squares of df normals, whose squared means add up to `nonc`."""
        return self._draw("noncentral_chisquare", size, dtype, df, nonc)

    def f(self, dfnum: Operand, dfden: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw ratios of two chi-squared numbers, each over its degrees of freedom."""
        return self._draw("fisher_f", size, dtype, dfnum, dfden)

    def noncentral_f(
        self, dfnum: Operand, dfden: Operand, nonc: Operand, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Do as `f` does, with a noncentral numerator."""
        return self._draw("noncentral_f", size, dtype, dfnum, dfden, nonc)

    def standard_t(self, df: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw from Student's t distribution."""
        return self._draw("standard_t", size, dtype, df)

    def laplace(
        self, loc: Operand = 0.0, scale: Operand = 1.0, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Draw from the double exponential distribution."""
        return self._draw("laplace", size, dtype, loc, scale)

    def logistic(
        self, loc: Operand = 0.0, scale: Operand = 1.0, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Draw from the distribution whose function is `expit((x - loc) / scale)`."""
        return self._draw("logistic", size, dtype, loc, scale)

    def gumbel(
        self, loc: Operand = 0.0, scale: Operand = 1.0, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Draw from Gumbel's distribution of maxima."""
        return self._draw("gumbel", size, dtype, loc, scale)

    def pareto(self, a: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw from the Lomax distribution, which is Pareto's less 1."""
        return self._draw("pareto", size, dtype, a)

    def power(self, a: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw from [0, 1], with the distribution function `x ** a`."""
        return self._draw("power_function", size, dtype, a)

    def rayleigh(self, scale: Operand = 1.0, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw the lengths of pairs of normals of this standard deviation."""
        return self._draw("rayleigh", size, dtype, scale)

    def weibull(self, a: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw exponentials to the power `1 / a`."""
        return self._draw("weibull", size, dtype, a)

    def triangular(
        self, left: Operand, mode: Operand, right: Operand, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Draw with a density that rises straight to the mode, and then falls."""
        return self._draw("triangular", size, dtype, left, mode, right)

    def wald(self, mean: Operand, scale: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw from the inverse Gaussian distribution."""
        return self._draw("wald", size, dtype, mean, scale)

    def vonmises(self, mu: Operand, kappa: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw angles from -pi to pi, around `mu` with the concentration `kappa`."""
        return self._draw("vonmises", size, dtype, mu, kappa)

    def geometric(self, p: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw the number of trials up to the first success."""
        return self._draw("geometric", size, dtype, p)

    def negative_binomial(self, n: Operand, p: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw the number of failures before n successes."""
        return self._draw("negative_binomial", size, dtype, n, p)

    def hypergeometric(
        self, ngood: Operand, nbad: Operand, nsample: Operand, size: Size = None, dtype: DTypeLike = None
    ) -> Array:
        """Draw how many of `nsample` items, taken without replacement, are good."""
        return self._draw("hypergeometric", size, dtype, ngood, nbad, nsample)

    def logseries(self, p: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw positive integers k, in proportion to `p ** k / k`."""
        return self._draw("logseries", size, dtype, p)

    def zipf(self, a: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw positive integers k, in proportion to `k ** -a`."""
        return self._draw("zipf", size, dtype, a)

    def _arrays(self, *parameters: Operand) -> list[Array]:
        device = self.device or next((p.device for p in parameters if isinstance(p, Array)), None)
        arrays = [p if isinstance(p, Array) else asarray(p, device=device) for p in parameters]
        for x in arrays:
            if device is not None and x.device is not device:
                raise ValueError(f"the draw is on {device}, but a parameter is on {x.device}")
        return arrays

    def multivariate_normal(
        self,
        mean: Operand,
        cov: Operand,
        size: Size = None,
        check_valid: Literal["warn", "raise", "ignore"] = "warn",
        tol: float = 1e-8,
        *,
        method: Literal["svd", "eigh", "cholesky"] = "svd",
        dtype: DTypeLike = None,
    ) -> Array:
        """Draw normal vectors along a last axis. "svd" and "eigh" both take the covariance's symmetric root.

        Where values cannot be looked at, as in a recorded step, an invalid covariance fails the read.
        """
        check_option("multivariate_normal", "check_valid", check_valid, ("warn", "raise", "ignore"))
        check_option("multivariate_normal", "method", method, ("svd", "eigh", "cholesky"))
        mean, cov = self._arrays(mean, cov)
        tells = check_valid == "ignore" or not _core.is_recording()
        x, is_valid = _core.multivariate_normal(
            mean, cov, size, dtype, method == "cholesky", tol, tells, self._take_key()
        )
        if tells and check_valid != "ignore" and method != "cholesky" and not is_valid:
            complaint = "multivariate_normal: the covariance is not symmetric and positive semidefinite"
            if check_valid == "raise":
                raise ValueError(complaint)
            warnings.warn(complaint, RuntimeWarning, stacklevel=2)
        return x

    def dirichlet(self, alpha: Operand, size: Size = None, dtype: DTypeLike = None) -> Array:
        """Draw vectors that add up to 1, along a last axis, with means in proportion to alpha."""
        return _core.dirichlet(self._arrays(alpha)[0], size, dtype, self._take_key())

    def multinomial(self, n: Operand, pvals: Operand, size: Size = None) -> Array:
        """Draw how many of n trials have each outcome, along a last axis. The last takes the rest."""
        n, pvals = self._arrays(n, pvals)
        return _core.shared_out(True, n, pvals, size, self._take_key())

    def multivariate_hypergeometric(
        self,
        colors: Operand,
        nsample: int,
        size: Size = None,
        method: Literal["marginals", "count"] = "marginals",
    ) -> Array:
        """Draw how many of `nsample` items are of each colour. Both methods give the same draws."""
        check_option("multivariate_hypergeometric", "method", method, ("marginals", "count"))
        counts, taken = self._arrays(colors, index(nsample))
        return _core.shared_out(False, counts, taken, size, self._take_key())
