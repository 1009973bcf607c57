"""Whole networks beside PyTorch: ResNet-18, GPT-2 small, and a Llama of 1B weights, all random."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from neural import checked, usual_type, with_kiln
from tiles import Maker, drawn, with_torch
from timing import Contender

import kiln

CACHED_TOKENS = 1024


def resnet_filters() -> list[tuple[int, ...]]:
    shapes, inputs = [(64, 3, 7, 7)], 64
    for outputs in 64, 64, 128, 128, 256, 256, 512, 512:
        shapes += [(outputs, inputs, 3, 3), (outputs, outputs, 3, 3)]
        shapes += [(outputs, inputs, 1, 1)] * (outputs > inputs)
        inputs = outputs
    return shapes


def resnet18(nn: Any, x: Any, last: Any, *weights: Any) -> Any:
    """Each filter is followed by its four statistics."""
    layers = iter(zip(*[iter(weights)] * 5, strict=True))

    def filtered(x: Any, stride: int) -> Any:
        w, *statistics = next(layers)
        return nn.batch_norm(nn.conv(x, w, stride=stride, padding=w.shape[-1] // 2), *statistics)

    x = nn.max_pool(nn.relu(filtered(x, 2)), 3, 2, 1)
    for block in range(8):
        stride = 2 if block in (2, 4, 6) else 1
        y = filtered(nn.relu(filtered(x, stride)), 1)
        x = nn.relu(y + (filtered(x, 2) if stride > 1 else x))
    return x.mean(axis=(2, 3)) @ last


def resnet(batch: int, device: str, with_peers: bool) -> dict[str, Contender]:
    def batch_norm(x: Any, centre: Any, spread: Any, gain: Any, bias: Any) -> Any:
        scale = gain / kiln.sqrt(spread + 1e-5)
        return x * scale[:, None, None] + (bias - centre * scale)[:, None, None]

    def by_torch(torch: Any, *x: Any) -> Any:
        f = torch.nn.functional
        with torch.inference_mode():
            return resnet18(
                SimpleNamespace(conv=f.conv2d, max_pool=f.max_pool2d, relu=f.relu_, batch_norm=f.batch_norm),
                *x,
            )

    arrays = [*drawn(device, kiln.float32, 1, batch, 3, 224, 224), *drawn(device, kiln.float32, 1, 512, 1000)]
    for shape in resnet_filters():
        (w,), statistics = drawn(device, kiln.float32, 1, *shape), drawn(device, kiln.float32, 4, shape[0])
        arrays += [w * w[0].size ** -0.5, *(abs(each) + 0.5 for each in statistics)]
    kiln.eval(*arrays)
    nn = SimpleNamespace(**vars(kiln.nn), relu=lambda x: kiln.maximum(x, 0), batch_norm=batch_norm)
    ours = with_kiln(device, partial(resnet18, nn), *arrays)
    if not with_peers:
        return ours

    def channels_last(x: kiln.Array) -> kiln.Array:
        return kiln.moveaxis(kiln.ascontiguousarray(kiln.moveaxis(x, 1, 3)), 3, 1) if x.ndim == 4 else x

    peers = {
        "torch": with_torch(by_torch, *arrays),
        "torch, channels last": with_torch(by_torch, *map(channels_last, arrays)),
    }
    return checked("resnet", ours, **peers)


def random_weights(device: str, dtype: Any, shapes: list[tuple[int, ...]]) -> list[kiln.Array]:
    weights = [drawn(device, dtype, 1, *shape)[0] * (0.02 if len(shape) > 1 else 0.5) for shape in shapes]
    kiln.eval(*weights)
    return weights


def kiln_layers() -> Any:
    def attend(q: Any, k: Any, v: Any, position: Any = None, *cache: Any) -> Any:
        for room, x in zip(cache, (k, v), strict=False):
            room[:, :, position : position + 1] = x
        return (
            kiln.nn.attention(q, *cache, lengths=position + 1)
            if cache
            else kiln.nn.attention(q, k, v, causal=True)
        )

    return SimpleNamespace(**vars(kiln.nn), attend=attend)


def torch_layers(torch: Any) -> Any:
    f = torch.nn.functional

    def attend(q: Any, k: Any, v: Any, position: Any = None, *cache: Any) -> Any:
        if not cache:
            return f.scaled_dot_product_attention(q, k, v, is_causal=True)
        for room, x in zip(cache, (k, v), strict=True):
            room.index_copy_(2, position[None], x)
        seen = torch.arange(CACHED_TOKENS, device=q.device) <= position
        return f.scaled_dot_product_attention(q, *cache, seen[None])

    return SimpleNamespace(**vars(f), attend=attend)


def in_heads(x: Any) -> Any:
    return x.reshape(*x.shape[:2], -1, 64).swapaxes(1, 2)


def gpt2(nn: Any, tokens: Any, w: Any, position: Any = None, cache: Any = ()) -> Any:
    """The logits. Every bias follows its weight."""
    x = w[0][tokens] + (w[1][position[None]] if cache else w[1][: tokens.shape[1]])
    for layer in range(12):
        own, past = w[4 + 12 * layer :], cache[2 * layer : 2 * layer + 2]
        qkv = in_heads(nn.layer_norm(x, (768,), *own[:2]) @ own[2] + own[3])
        y = nn.attend(qkv[:, :12], qkv[:, 12:24], qkv[:, 24:], position, *past)
        x = x + (y.swapaxes(1, 2).reshape(x.shape) @ own[4] + own[5])
        hidden = nn.gelu(nn.layer_norm(x, (768,), *own[6:8]) @ own[8] + own[9], approximate="tanh")
        x = x + (hidden @ own[10] + own[11])
    return nn.layer_norm(x, (768,), *w[2:4]) @ w[0].T


def gpt2_weights(device: str) -> list[kiln.Array]:
    layer = [(768,), (768, 2304), (768, 768), (768,), (768, 3072), (3072, 768)]
    shapes = [(50257, 768), (1024, 768), (768,), (768,)] + 12 * [s for w in layer for s in (w, w[-1:])]
    return random_weights(device, usual_type(device), shapes)


def compiled_by_torch(function: Callable[..., Any], *arrays: kiln.Array) -> Contender:
    """`function(torch)` gives what to compile. On a GPU, CUDA graphs read its arrays where they lie."""
    made: list[Callable[..., Any]] = []

    def start(torch: Any, *x: Any) -> Any:
        if not made:
            for each in x:
                torch._dynamo.mark_static_address(each)
            made.append(torch.compile(function(torch), mode="reduce-overhead" if x[0].is_cuda else None))
        return made[0](*x)

    return with_torch(start, *arrays)


def gpt2_token(device: str, with_peers: bool) -> dict[str, Contender]:
    weights = gpt2_weights(device)
    cache = drawn(device, usual_type(device), 24, 1, 12, CACHED_TOKENS, 64)
    inputs = kiln.asarray([[7]], device=device), kiln.asarray(CACHED_TOKENS // 2, device=device), *cache

    def step(nn: Any, token: Any, position: Any, *rest: Any) -> Any:
        return gpt2(nn, token, rest[24:] or weights, position, rest[:24])

    ours = with_kiln(device, kiln.record(partial(step, kiln_layers()), *inputs), *inputs)
    if not with_peers:
        return ours
    peer = compiled_by_torch(lambda torch: partial(step, torch_layers(torch)), *inputs, *weights)
    return checked("gpt2_token", ours, **{"torch.compile": peer})


def gpt2_gradient(device: str, with_peers: bool) -> dict[str, Contender]:
    """A training step, without its optimiser."""
    shape = (1, 257) if device == "cpu" else (8, 1025)
    weights, text = gpt2_weights(device), kiln.random.default_rng(1, device=device).integers(0, 50257, shape)

    def loss(nn: Any, text: Any, *w: Any) -> Any:
        return nn.cross_entropy(gpt2(nn, text[:, :-1], w).reshape(-1, 50257), text[:, 1:].reshape(-1))

    gradient = kiln.grad(lambda w: loss(kiln_layers(), text, *w))
    ours = with_kiln(device, kiln.record(lambda *w: gradient(w), *weights), *weights)
    if not with_peers:
        return ours

    def by_torch(torch: Any) -> Callable[..., Any]:
        nn = torch_layers(torch)
        return lambda text, *w: torch.func.grad(lambda w: loss(nn, text, *w))(w)

    return checked("gpt2_gradient", ours, **{"torch.compile": compiled_by_torch(by_torch, text, *weights)})


def llama_token(device: str, with_peers: bool) -> dict[str, Contender]:
    """Beside the time to read its bfloat16 weights, as half that of copying as many."""
    layer = [
        (2048,),
        (2048, 2048),
        (512, 2048),
        (512, 2048),
        (2048, 2048),
        (2048,),
        (8192, 2048),
        (8192, 2048),
        (2048, 8192),
    ]
    w, nn = random_weights(device, kiln.bfloat16, [(128256, 2048), (2048,), *16 * layer]), kiln_layers()

    def step(token: Any, position: Any, *cache: Any) -> Any:
        x = w[0][token]
        for i in range(16):
            norm, *qkv, mix, feed_norm, gate, up, down = w[2 + 9 * i : 11 + 9 * i]
            h = nn.rms_norm(x, None, norm)
            q, k, v = (in_heads(h @ each.T) for each in qkv)
            y = nn.attend(
                nn.rope(q, position[None]), nn.rope(k, position[None]), v, position, *cache[2 * i : 2 * i + 2]
            )
            x = x + y.reshape(x.shape) @ mix.T
            h = nn.rms_norm(x, None, feed_norm)
            x = x + (nn.silu(h @ gate.T) * (h @ up.T)) @ down.T
        return nn.rms_norm(x, None, w[1]) @ w[0].T

    cache = drawn(device, kiln.bfloat16, 32, 1, 8, CACHED_TOKENS, 64)
    inputs = kiln.asarray([[7]], device=device), kiln.asarray(CACHED_TOKENS // 2, device=device), *cache
    ours = with_kiln(device, kiln.record(step, *inputs), *inputs)
    if not with_peers:
        return ours
    (half,) = drawn(device, kiln.float32, 1, sum(each.nbytes for each in w) // 8)
    return ours | {"copy": with_kiln(device, kiln.negative, half)["kiln"]}


def rows(_: bool) -> dict[str, Maker]:
    return {
        "resnet_1": partial(resnet, 1),
        "resnet_16": partial(resnet, 16),
        "gpt2_token": gpt2_token,
        "gpt2_gradient": gpt2_gradient,
        "llama_token": llama_token,
    }
