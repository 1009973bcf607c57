"""The examples' tiled kernels, beside the best that other libraries have."""

import importlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import vendor
from timing import Contender

import kiln

EXAMPLES = Path(__file__).parent.parent / "examples"

Maker = Callable[[str, bool], dict[str, Contender]]  # is given the device, and whether peers are wanted


def example_kernel(name: str, element: str = "kn_bfloat16") -> kiln.Kernel:
    """The kernel in an example's header, from its text."""
    text = (EXAMPLES / f"{name}.h").read_text().replace("kn_bfloat16", element)
    found = re.search(r"^KN_KERNEL\(\w+, \((.*?\))\),\n(.*?)^\)", text, re.DOTALL | re.MULTILINE)
    assert found
    constants = "\n".join(re.findall(r"^KN_CONSTANT.*", text, re.MULTILINE))
    return kiln.Kernel(name, found[1], found[2], helpers=constants)


def drawn(device: str, dtype: Any, count: int, *shape: int) -> list[kiln.Array]:
    generator = kiln.random.default_rng(1, device=device)
    arrays = [generator.standard_normal(shape, dtype=kiln.float32).astype(dtype) for _ in range(count)]
    kiln.eval(*arrays)
    return arrays


def check(name: str, got: kiln.Array, expected: kiln.Array, tolerance: float = 0.01) -> None:
    error = float(kiln.max(abs(got - expected)) / kiln.max(abs(expected)))
    if not error < tolerance:
        sys.exit(f"{name}: Kiln's result is wrong by {error:.2g}")


def with_torch(function: Any, *arrays: kiln.Array) -> Contender:
    torch = importlib.import_module("torch")
    tensors = [torch.from_dlpack(x).clone() for x in arrays]
    return lambda: function(torch, *tensors), lambda _: tensors[0].is_cuda and torch.cuda.synchronize()


def cudnn_attention(torch: Any, *arrays: Any, **options: Any) -> Any:
    attention = importlib.import_module("torch.nn.attention")
    with attention.sdpa_kernel(attention.SDPBackend.CUDNN_ATTENTION):
        return torch.nn.functional.scaled_dot_product_attention(*arrays, **options)


def tiled_matmul(device: str, with_peers: bool) -> dict[str, Contender]:
    on_gpu = device != "cpu"
    side, kernel = (
        4096 if on_gpu else 2048,
        example_kernel("tiled_matmul", "kn_bfloat16" if on_gpu else "float"),
    )
    a, b, c = drawn(device, kiln.bfloat16 if on_gpu else kiln.float32, 3, side, side)
    ways = [{"grid": side // 128 * (side // 256) // boxes} for boxes in (1, 2, 4)]

    def start() -> Any:
        return kernel.launch_async(a, b, c, side, side, side, candidates=ways)

    start()
    check("tiled_matmul", c, a.astype(kiln.float32) @ b.astype(kiln.float32))
    contenders: dict[str, Contender] = {"kiln": (start, kiln.Future.wait)}
    if with_peers and on_gpu:
        contenders["cuBLAS"] = with_torch(lambda _, x, y: x @ y, a, b)
    elif with_peers:
        contenders["OpenBLAS"] = vendor.direct_blas(np.array(a), np.array(b)), lambda _: None
    return contenders


def flash_attention(device: str, with_peers: bool) -> dict[str, Contender]:
    on_gpu, kernel = device != "cpu", example_kernel("flash_attention")
    batch, heads, tokens, width = (4, 16, 4096, 128) if on_gpu else (1, 8, 2048, 128)
    q, k, v, out = drawn(device, kiln.bfloat16, 4, batch, heads, tokens, width)
    ways: list[dict[str, Any]] = [
        {
            "grid": (-(-tokens // queries), batch * heads),
            "block": 2 * queries,
            "constants": {"QUERIES": queries, "KEY_STAGES": stages},
        }
        for queries, stages in ((128, 3), (192, 2))
    ]
    wide = [x.astype(kiln.float32) for x in (q, k, v)]

    def start() -> Any:
        return kernel.launch_async(q, k, v, out, tokens, tokens, width, width**-0.5, candidates=ways)

    def plain(q: kiln.Array, k: kiln.Array, v: kiln.Array) -> kiln.Array:
        result = kiln.softmax(q @ k.mT * width**-0.5, axis=-1) @ v
        kiln.eval(result)
        return result

    start()
    check("flash_attention", out[-1], plain(*(x[-1] for x in wide)))
    contenders: dict[str, Contender] = {"kiln": (start, kiln.Future.wait)}
    if with_peers and on_gpu:
        contenders["cuDNN"] = with_torch(cudnn_attention, q, k, v)
    elif with_peers:
        kiln.eval(*wide)
        contenders["formula"] = lambda: plain(q, k, v), lambda _: kiln.synchronize(device)
        contenders["float32 formula"] = lambda: plain(*wide), lambda _: kiln.synchronize(device)
    return contenders


def rows(_: bool) -> dict[str, Maker]:
    return {"tiled_matmul": tiled_matmul, "flash_attention": flash_attention}
