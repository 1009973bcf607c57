"""The layers of neural networks, with PyTorch's axes and meanings."""

from collections.abc import Iterable, Sequence
from math import floor
from typing import Any, Literal

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array
from kiln._options import as_shape, check_option
from kiln._typing import Integers, Operand

__all__ = [
    "attention", "avg_pool", "conv", "conv_transpose", "cross_entropy", "gelu", "layer_norm", "max_pool",
    "resize", "rms_norm", "rope", "silu",
]  # fmt: skip

_RESIZE_MODES = ("nearest", "nearest-exact", "linear", "cubic", "area")
_RESIZE_ALIASES = {"bilinear": "linear", "trilinear": "linear", "bicubic": "cubic"}


def _positive(function: str, parameter: str, value: Any) -> Any:
    """Refuse the 0 that would mean the default in C."""
    if value <= 0:
        raise ValueError(f"{function}: {parameter} must be positive, not {value}")
    return value


def _for_spatial_axes(function: str, x: Array, values: Any) -> tuple[Any, ...]:
    """Give one value to every axis after the batch and the channels, or a sequence to the last axes."""
    if isinstance(values, Iterable) and getattr(values, "ndim", None) != 0:
        return tuple(values)
    if x.ndim < 3:
        raise ValueError(
            f"{function}: shape {x.shape} is not (batch, channels, ...), so give a tuple for its last axes"
        )
    return (values,) * (x.ndim - 2)


def attention(
    q: Operand,
    k: Operand,
    v: Operand,
    *,
    causal: bool = False,
    scale: float | None = None,
    mask: Operand | None = None,
    bias: Operand | None = None,
    window: int | None = None,
    lengths: Operand | None = None,
    pages: Operand | None = None,
) -> Array:
    """Give `softmax(scale * q @ k.mT + bias) @ v`, for shapes (..., heads, tokens, width).

    k and v may have fewer heads. A query sees the keys where the mask is true, that are fewer than `window`
    positions away, and that lie within its sequence's length; with none it gives zeros. The queries stand at
    the last positions, or at the first if a length is less than their number. With `pages`, which lists each
    sequence's pages along its last axis, k and v have the shape (pages, heads, tokens of a page, width).
    """
    reach = 0 if window is None else _positive("attention", "window", window)
    return _core.attention(q, k, v, mask, bias, lengths, pages, causal, scale, reach)


def conv(
    x: Operand,
    w: Operand,
    bias: Operand | None = None,
    *,
    stride: Integers = 1,
    padding: Integers | Literal["valid", "same"] = 0,
    dilation: Integers = 1,
    groups: int = 1,
) -> Array:
    """Correlate x (batch, inputs, ...) with w (outputs, inputs / groups, ...), in 1 to 3 dimensions."""
    same = isinstance(padding, str) and check_option("conv", "padding", padding, ("valid", "same")) == 1
    zeros = 0 if isinstance(padding, str) else padding
    return _core.conv(
        False, x, w, bias, stride, zeros, dilation, None, _positive("conv", "groups", groups), same
    )


def conv_transpose(
    x: Operand,
    w: Operand,
    bias: Operand | None = None,
    *,
    stride: Integers = 1,
    padding: Integers = 0,
    output_padding: Integers = 0,
    dilation: Integers = 1,
    groups: int = 1,
) -> Array:
    """Apply the transpose of `conv`, with w of shape (inputs, outputs / groups, ...)."""
    groups = _positive("conv_transpose", "groups", groups)
    return _core.conv(True, x, w, bias, stride, padding, dilation, output_padding, groups, False)


def max_pool(
    x: Operand,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Integers = 0,
    dilation: Integers = 1,
    ceil_mode: bool = False,
) -> Array:
    """Give each window's greatest element. One size serves every axis after the batch and the channels."""
    x = asarray(x)
    window = _for_spatial_axes("max_pool", x, kernel_size)
    return _core.pool(False, x, window, stride, padding, dilation, ceil_mode, False)


def avg_pool(
    x: Operand,
    kernel_size: Integers,
    stride: Integers | None = None,
    padding: Integers = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Array:
    """Give each window's mean. One size serves every axis after the batch and the channels."""
    x = asarray(x)
    window = _for_spatial_axes("avg_pool", x, kernel_size)
    return _core.pool(True, x, window, stride, padding, 1, ceil_mode, not count_include_pad)


def resize(
    x: Operand,
    size: Integers | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    antialias: bool = False,
) -> Array:
    """Resample the last axes, as PyTorch's `interpolate` does with `recompute_scale_factor=True`."""
    x = asarray(x)
    if (size is None) == (scale_factor is None):
        raise ValueError("resize: give either size or scale_factor")
    values = _for_spatial_axes("resize", x, scale_factor if size is None else size)
    if size is None and len(values) <= x.ndim:
        values = tuple(floor(x.shape[i - len(values)] * factor) for i, factor in enumerate(values))
    code = check_option("resize", "mode", _RESIZE_ALIASES.get(mode, mode), _RESIZE_MODES)
    return _core.resize(x, as_shape(values), code, align_corners, antialias)


def layer_norm(
    x: Operand,
    normalized_shape: Integers | None = None,
    weight: Operand | None = None,
    bias: Operand | None = None,
    eps: float = 1e-5,
) -> Array:
    """Standardise over the last axes, which by default are the weight's or just the last; scale and shift."""
    return _core.normalised(True, x, normalized_shape, weight, bias, eps)


def rms_norm(
    x: Operand,
    normalized_shape: Integers | None = None,
    weight: Operand | None = None,
    eps: float | None = None,
) -> Array:
    """Divide by the root of the mean square over the last axes, as in `layer_norm`, and scale."""
    return _core.normalised(False, x, normalized_shape, weight, None, eps)


def gelu(x: Operand, approximate: Literal["none", "tanh"] = "none") -> Array:
    """Give `x * ndtr(x)`, or its approximation by tanh."""
    return _core.gelu(x, check_option("gelu", "approximate", approximate, ("none", "tanh")))


def silu(x: Operand) -> Array:
    """Give `x * expit(x)`."""
    return _core.silu(x)


def rope(
    x: Operand,
    positions: Operand | None = None,
    *,
    base: float = 10000,
    interleaved: bool = False,
    frequencies: Operand | None = None,
) -> Array:
    """Turn pair i of the n along the last axis by its position times `base ** (-i / n)`, or `frequencies[i]`.

    Pairs are half a row apart, or neighbours if interleaved. The positions broadcast to the other axes, and
    by default count along the last of those.
    """
    return _core.rope(x, positions, frequencies, _positive("rope", "base", base), interleaved)


def cross_entropy(
    logits: Operand,
    target: Operand,
    weight: Operand | None = None,
    *,
    ignore_index: int = -100,
    reduction: Literal["mean", "sum", "none"] = "mean",
    label_smoothing: float = 0.0,
) -> Array:
    """Give the loss of logits (batch, classes, ...), against integer classes or their probabilities."""
    code = check_option("cross_entropy", "reduction", reduction, ("mean", "sum", "none"))
    return _core.cross_entropy(logits, target, weight, ignore_index, code, label_smoothing)
