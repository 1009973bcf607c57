"""The layers of neural networks beside PyTorch."""

import importlib
from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import Any

from peers import evaluating
from quantized import four_bit_peer
from tiles import Maker, check, cudnn_attention, drawn, with_torch
from timing import Contender

import kiln


def usual_type(device: str) -> Any:
    return kiln.float32 if device == "cpu" else kiln.bfloat16


def with_kiln(device: str, function: Callable[..., Any], *arrays: kiln.Array) -> dict[str, Contender]:
    return {"kiln": (partial(evaluating(function), *arrays), lambda _: kiln.synchronize(device))}


def checked(name: str, ours: dict[str, Contender], **peers: Contender) -> dict[str, Contender]:
    got, expected = ours["kiln"][0](), next(iter(peers.values()))[0]()
    for a, b in zip(*(x if isinstance(x, tuple) else (x,) for x in (got, expected)), strict=True):
        tolerance = 0.001 if a.dtype == kiln.float32 else 0.1  # a network rounds to bfloat16 many times
        check(name, a.astype(kiln.float32), kiln.from_dlpack(b.detach().float()), tolerance)
    return ours | peers


def attention(
    shape: tuple[int, ...], causal: bool, gradient: bool, device: str, with_peers: bool
) -> dict[str, Contender]:
    batch, heads, shared_heads, queries, keys, width = shape
    q, cotangent = drawn(device, usual_type(device), 2, batch, heads, queries, width)
    k, v = drawn(device, usual_type(device), 3, batch, shared_heads, keys, width)[1:]
    attend = partial(kiln.nn.attention, causal=causal)

    def by_kiln(*x: kiln.Array) -> Any:
        if not gradient:
            return attend(*x)
        result, pull_back = kiln.vjp(attend, *x)
        return result, *pull_back(cotangent)

    def by_torch(torch: Any, *x: Any) -> Any:
        inputs = [each.requires_grad_(gradient) for each in x[:3]]
        fused = (
            partial(cudnn_attention, torch)
            if x[0].is_cuda
            else torch.nn.functional.scaled_dot_product_attention
        )
        result = fused(*inputs, is_causal=causal, enable_gqa=heads > shared_heads)
        return (result, *torch.autograd.grad(result, inputs, x[3])) if gradient else result

    ours = with_kiln(device, by_kiln, q, k, v)
    return checked("attention", ours, torch=with_torch(by_torch, q, k, v, cotangent)) if with_peers else ours


def conv(
    shape: tuple[int, ...], groups: int, is_float32: bool, device: str, with_peers: bool
) -> dict[str, Contender]:
    """The channels lie last in memory. PyTorch is timed with them first too."""
    batch, side, channels, taps = shape
    dtype = kiln.float32 if is_float32 else usual_type(device)
    (x,), (w,) = (
        drawn(device, dtype, 1, *s)
        for s in ((batch, side, side, channels), (channels, taps, taps, channels // groups))
    )
    x, w = kiln.moveaxis(x, 3, 1), kiln.moveaxis(w, 3, 1)
    options = {"padding": taps // 2, "groups": groups}
    ours = with_kiln(device, partial(kiln.nn.conv, **options), x, w)
    if not with_peers:
        return ours
    importlib.import_module("torch").backends.cudnn.benchmark = True  # it then tries each of its engines
    by_torch = partial(with_torch, lambda torch, *x: torch.conv2d(*x, **options))
    row_major = (a.flatten().copy().reshape(a.shape) for a in (x, w))
    return checked("conv", ours, torch=by_torch(x, w), **{"torch, channels first": by_torch(*row_major)})


def vector_product(quantization: str | None, device: str, with_peers: bool) -> dict[str, Contender]:
    """Several matrices take turns, so that none stays in a cache. PyTorch has 4 bits only on CUDA."""
    (x,), plain = drawn(device, kiln.bfloat16, 1, 1, 4096), drawn(device, kiln.bfloat16, 8, 14336, 4096)
    weights = [kiln.quantize(w, quantization) for w in plain] if quantization else plain
    ours, turns = cycle(weights), cycle(range(len(plain)))
    peers = {"torch": with_torch(lambda _, x, *w: x @ w[next(turns)].T, x, *plain)} if with_peers else {}
    if with_peers and quantization and device.startswith("cuda"):
        peers["torch.int4"] = four_bit_peer(x, weights)
    return with_kiln(device, lambda x: x @ next(ours).T, x) | peers


def rows(on_gpu: bool) -> dict[str, Maker]:
    long = (4, 16, 16, 4096, 4096, 128) if on_gpu else (1, 4, 4, 4096, 4096, 128)
    short, batch = (8 if on_gpu else 1, 12, 12, 1024, 1024, 64), 64 if on_gpu else 8
    kinds = {"long": (long, False), "causal": (long, True), "short": (short, True)}
    return {
        **{f"attention_{name}": partial(attention, *kind, False) for name, kind in kinds.items()},
        **{f"grad_attention_{name}": partial(attention, *kind, True) for name, kind in kinds.items()},
        "attention_one_query": partial(attention, (8 if on_gpu else 1, 32, 8, 1, 8192, 128), False, False),
        "conv_56": partial(conv, (batch, 56, 64, 3), 1, False),
        "conv_14": partial(conv, (batch, 14, 256, 3), 1, False),
        "conv_7": partial(conv, (batch, 7, 512, 3), 1, False),
        "conv_pointwise": partial(conv, (batch, 56, 256, 1), 1, False),
        "conv_grouped": partial(conv, (batch, 28, 256, 3), 32, False),
        "conv_depthwise_3": partial(conv, (batch, 56, 96, 3), 96, False),
        "conv_depthwise": partial(conv, (batch, 56, 96, 7), 96, False),
        "conv_image": partial(conv, (1, 4096 if on_gpu else 1024, 1, 9), 1, True),
        "vector_bfloat16": partial(vector_product, None),
        "vector_q4_0": partial(vector_product, "q4_0"),
    }
