"""Discrete Fourier transforms: the Array API standard's fft extension."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from kiln import _core
from kiln._core import Array
from kiln._options import check_option
from kiln._typing import Axes, DeviceLike, DTypeLike

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift", "ihfft",
    "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

_Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
_Integers: TypeAlias = Sequence[int] | None


def _norm(name: str, norm: _Norm) -> int:
    return 0 if norm is None else check_option(name, "norm", norm, ("backward", "ortho", "forward"))


def _along_axis(name: str, x: Array, n: int | None, axis: int, norm: _Norm) -> Array:
    if n is not None and n < 1:
        raise ValueError(f"{name}: there cannot be {n} points")
    return _core.fft(name, x, n or 0, axis, _norm(name, norm))


def fft(x: Array, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """Transform along an axis, which is first cut or padded with zeros to n points."""
    return _along_axis("fft", x, n, axis, norm)


def ifft(x: Array, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """Invert `fft`."""
    return _along_axis("ifft", x, n, axis, norm)


def rfft(x: Array, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """Give the first n // 2 + 1 terms of the transform of a real x."""
    return _along_axis("rfft", x, n, axis, norm)


def irfft(x: Array, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """Invert `rfft`. m terms give 2 * (m - 1) points unless n is given."""
    return _along_axis("irfft", x, n, axis, norm)


def hfft(x: Array, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """Give the real transform of a Hermitian signal, from its first half."""
    return _along_axis("hfft", x, n, axis, norm)


def ihfft(x: Array, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """Invert `hfft`."""
    return _along_axis("ihfft", x, n, axis, norm)


def fftn(x: Array, /, s: _Integers = None, axes: _Integers = None, norm: _Norm = "backward") -> Array:
    """Transform along these axes, or along all. `s` is `n` for each of them."""
    return _core.fftn("fftn", x, s, axes, _norm("fftn", norm))


def ifftn(x: Array, /, s: _Integers = None, axes: _Integers = None, norm: _Norm = "backward") -> Array:
    """Invert `fftn`."""
    return _core.fftn("ifftn", x, s, axes, _norm("ifftn", norm))


def rfftn(x: Array, /, s: _Integers = None, axes: _Integers = None, norm: _Norm = "backward") -> Array:
    """Transform a real x, with the last of the axes halved as in `rfft`."""
    return _core.fftn("rfftn", x, s, axes, _norm("rfftn", norm))


def irfftn(x: Array, /, s: _Integers = None, axes: _Integers = None, norm: _Norm = "backward") -> Array:
    """Invert `rfftn`."""
    return _core.fftn("irfftn", x, s, axes, _norm("irfftn", norm))


def fft2(x: Array, /, s: _Integers = None, axes: _Integers = (-2, -1), norm: _Norm = "backward") -> Array:
    """Do as `fftn` does, by default along the last two axes."""
    return fftn(x, s, axes, norm)


def ifft2(x: Array, /, s: _Integers = None, axes: _Integers = (-2, -1), norm: _Norm = "backward") -> Array:
    """Do as `ifftn` does, by default along the last two axes."""
    return ifftn(x, s, axes, norm)


def rfft2(x: Array, /, s: _Integers = None, axes: _Integers = (-2, -1), norm: _Norm = "backward") -> Array:
    """Do as `rfftn` does, by default along the last two axes."""
    return rfftn(x, s, axes, norm)


def irfft2(x: Array, /, s: _Integers = None, axes: _Integers = (-2, -1), norm: _Norm = "backward") -> Array:
    """Do as `irfftn` does, by default along the last two axes."""
    return irfftn(x, s, axes, norm)


def fftfreq(n: int, /, d: float = 1.0, *, dtype: DTypeLike = None, device: DeviceLike = None) -> Array:
    """Give the frequency of each term of `fft`, for n points that lie d apart."""
    return _core.fftfreq(n, d, dtype, device, False)


def rfftfreq(n: int, /, d: float = 1.0, *, dtype: DTypeLike = None, device: DeviceLike = None) -> Array:
    """Give the frequency of each term of `rfft`, for n points that lie d apart."""
    return _core.fftfreq(n, d, dtype, device, True)


def fftshift(x: Array, /, axes: Axes = None) -> Array:
    """Move the term of frequency 0 to the middle of these axes, or of all."""
    return _core.fftshift(x, axes, False)


def ifftshift(x: Array, /, axes: Axes = None) -> Array:
    """Invert `fftshift`."""
    return _core.fftshift(x, axes, True)
