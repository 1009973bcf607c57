"""The layers of kiln.nn in NumPy, written from their definitions, one window or position at a time."""

from math import ceil, floor

import numpy as np
from scipy.special import log_softmax, softmax


def attention(q, k, v, bias=0, *, causal=False, scale=None, mask=True, window=None, lengths=None):
    queries, keys = q.shape[-2], k.shape[-2]
    k, v = (np.repeat(x, q.shape[-3] // x.shape[-3], -3) for x in (k, v))
    scores = q @ k.mT * (q.shape[-1] ** -0.5 if scale is None else scale) + bias
    length = keys if lengths is None else np.asarray(lengths)[..., None, None, None]
    first = keys - queries if lengths is None else np.maximum(length - queries, 0)
    behind = first + np.arange(queries)[:, None] - np.arange(keys)
    seen = (
        mask
        & (np.arange(keys) < length)
        & ((behind >= 0) | (not causal))
        & (abs(behind) < (window or np.inf))
    )
    return np.nan_to_num(softmax(np.where(seen, scores, -np.inf), -1)) @ v


def _taps(taps, windows, stride, dilation):
    """Each tap's position in the filter, and the slice of the padded input that it meets."""
    stride, dilation = (np.broadcast_to(each, len(taps)) for each in (stride, dilation))
    for tap in np.ndindex(taps):
        axes = zip(tap * dilation, windows, stride, strict=True)
        yield (
            (..., *tap),
            (..., *(slice(first, first + (count - 1) * step + 1, step) for first, count, step in axes)),
        )


def conv(x, w, bias=0, *, stride=1, padding=0, dilation=1, groups=1):
    x = np.pad(x, [(0, 0)] * 2 + [(p, p) for p in np.broadcast_to(padding, x.ndim - 2)])
    windows = (x.shape[2:] - (np.array(w.shape[2:]) - 1) * dilation - 1) // stride + 1
    x, w = x.reshape(len(x), groups, -1, *x.shape[2:]), w.reshape(groups, -1, *w.shape[1:])
    terms = _taps(w.shape[3:], windows, stride, dilation)
    y = sum(np.einsum("ngi...,goi->ngo...", x[met], w[tap]) for tap, met in terms)
    return y.reshape(len(x), -1, *windows) + np.reshape(bias, (-1, *[1] * len(windows)))


def conv_transpose(x, w, *, stride=1, padding=0, dilation=1, groups=1, output_padding=0):
    windows, taps = np.array(x.shape[2:]), w.shape[2:]
    extents = (windows - 1) * stride + (np.array(taps) - 1) * dilation + 1 + output_padding
    x, w = x.reshape(len(x), groups, -1, *windows), w.reshape(groups, -1, *w.shape[1:])
    y = np.zeros((len(x), groups, w.shape[2], *extents))
    for tap, met in _taps(taps, windows, stride, dilation):
        y[met] += np.einsum("ngi...,gio->ngo...", x, w[tap])
    kept = (slice(p, n - p) for p, n in zip(np.broadcast_to(padding, len(taps)), extents, strict=True))
    return y.reshape(len(x), -1, *extents)[..., *kept]


def _pool(fold, x, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False):
    for axis, taps in enumerate(kernel_size, -len(kernel_size)):
        lines, step, span = np.moveaxis(x, axis, 0), stride or taps, (taps - 1) * dilation + 1
        count = (ceil if ceil_mode else floor)((len(lines) + 2 * padding - span) / step) + 1
        starts = [start for start in range(-padding, count * step - padding, step) if start < len(lines)]
        windows = [range(start, min(start + span, len(lines) + padding), dilation) for start in starts]
        x = np.stack([fold(lines[[i for i in at if 0 <= i < len(lines)]], len(at)) for at in windows], axis)
    return x


def max_pool(x, **options):
    return _pool(lambda inside, _: inside.max(0), x, **options)


def avg_pool(x, count_include_pad=True, **options):
    return _pool(
        lambda inside, count: inside.sum(0) / (count if count_include_pad else len(inside)), x, **options
    )


def _cubic(t, a):
    return (a + 2) * t**3 - (a + 3) * t**2 + 1 if t < 1 else a * (t**3 - 5 * t**2 + 8 * t - 4) * (t < 2)


def _resampling(i, old, new, mode, align_corners, antialias):
    row = np.zeros(old)
    if mode == "area":
        row[i * old // new : ceil((i + 1) * old / new)] = 1
    elif mode.startswith("nearest"):
        row[floor((i + 0.5 * (mode != "nearest")) * old / new)] = 1
    else:
        centre = i * (old - 1) / (new - 1) if align_corners else (i + 0.5) * old / new - 0.5
        for j in range(old) if antialias else range(-2, old + 2):
            t = abs(j - centre) / (max(old / new, 1) if antialias else 1)
            row[min(max(j, 0), old - 1)] += (
                _cubic(t, -0.5 if antialias else -0.75) if mode == "cubic" else max(1 - t, 0)
            )
    return row / row.sum()


def resize(x, size, mode="nearest", align_corners=False, antialias=False):
    for axis, new in enumerate(size, -len(size)):
        rows = [_resampling(i, x.shape[axis], new, mode, align_corners, antialias) for i in range(new)]
        x = np.moveaxis(np.tensordot(rows, x, (1, axis)), 0, axis)
    return x


def rms_norm(x, weight, eps=1e-5):
    return x / np.sqrt(np.mean(x * x, tuple(range(-weight.ndim, 0)), keepdims=True) + eps) * weight


def layer_norm(x, weight, bias):
    return rms_norm(x - x.mean(tuple(range(-weight.ndim, 0)), keepdims=True), weight) + bias


def tanh_gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def rope(x, positions=None, base=10000, interleaved=False):
    pairs = x.shape[-1] // 2
    positions = np.arange(x.shape[-2]) if positions is None else np.asarray(positions)
    real, imaginary = (x[..., ::2], x[..., 1::2]) if interleaved else (x[..., :pairs], x[..., pairs:])
    z = (real + 1j * imaginary) * np.exp(1j * positions[..., None] * base ** (-np.arange(pairs) / pairs))
    return np.stack([z.real, z.imag], -1 if interleaved else -2).reshape(x.shape)


def cross_entropy(logits, target, weight=1, *, ignore_index=-100, reduction="mean", label_smoothing=0):
    surprise = np.moveaxis(-log_softmax(logits, 1), 1, -1)
    classes, target = surprise.shape[-1], np.asarray(target)
    if target.dtype.kind == "f":
        shares, counts, total = np.moveaxis(target, 1, -1), True, target.size / classes
    else:
        counts = target != ignore_index
        shares = (target[..., None] == np.arange(classes)) & counts[..., None]
        total = np.sum(shares * weight)
    each = (
        np.sum(surprise * weight * (shares * (1 - label_smoothing) + label_smoothing / classes), -1) * counts
    )
    return {"none": each, "sum": each.sum(), "mean": each.sum() / total}[reduction]
