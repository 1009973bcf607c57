"""Products with quantised weights, beside Kiln's own with bfloat16 weights and PyTorch's with 4 bits."""

import argparse
from itertools import cycle
from typing import Any

import numpy as np
from tiles import drawn, with_torch
from timing import Contender, Result, seconds_per_call, table

import kiln

# The values and bytes of a block, and where it has a float16.
BLOCKS = {"q4_0": (32, 18, [0]), "q4_k": (256, 144, [0, 2]), "q6_k": (256, 210, [208]), "q8_0": (32, 34, [0])}
SHAPES = [(14336, 4096), (4096, 14336), (2048, 2048), (576, 1536)]
UNCACHED_VALUES, MOST_MATRICES = 4 << 27, 48


def four_bit_peer(x: kiln.Array, weights: list[kiln.Quantized]) -> Contender:
    """PyTorch's product of bfloat16 rows on CUDA with each of these Q4_0 matrices in turn, transposed."""
    import torch

    def repacked(w: kiln.Quantized) -> tuple[Any, int, Any]:
        blocks = torch.from_dlpack(w.packed).reshape(w.shape[0], -1, 18)
        levels = torch.cat([blocks[..., 2:] & 15, blocks[..., 2:] >> 4], -1).flatten(1)
        scales = blocks[..., :2].contiguous().view(torch.float16).transpose(0, 1).bfloat16()
        packed = torch._convert_weight_to_int4pack(levels[:, ::2] << 4 | levels[:, 1::2], 8)
        return packed, 32, torch.cat([scales, torch.zeros_like(scales)], -1).contiguous()

    turns = cycle([repacked(w) for w in weights])
    return with_torch(lambda _, x: torch._weight_int4pack_mm(x, *next(turns)), x)


def random_weights(device: str, format: str, count: int, n: int, k: int) -> list[kiln.Quantized]:
    values, size, halves = BLOCKS[format]
    blocks = np.random.default_rng(1).integers(0, 256, (n, k // values, size), "uint8")
    blocks[..., np.add(halves, 1)] &= 0x8F
    packed = kiln.asarray(blocks.reshape(n, -1), device=device)
    return [kiln.Quantized(packed.copy(), format) for _ in range(count)]


def seconds_of_each(x: kiln.Array, weights: list[Any]) -> float:
    """In one recording, as a model's token is. Together, large matrices exceed the cache."""
    step = kiln.record(lambda x: tuple(x @ w.T for w in weights), x)
    return seconds_per_call(lambda: step(x), lambda _: kiln.synchronize(x.device), 0) / len(weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default=kiln.Device().name)
    parser.add_argument("--dtype", default="bfloat16", help="of x, beside quantised weights")
    parser.add_argument("--rows", type=int, nargs="+", default=[1, 2, 4, 8, 32, 512])
    options, results = parser.parse_args(), []
    for n, k in SHAPES:
        count = min(UNCACHED_VALUES // (n * k), MOST_MATRICES)
        plain = drawn(options.device, kiln.bfloat16, count, n, k)
        packed = {format: random_weights(options.device, format, count, n, k) for format in BLOCKS}
        for rows in options.rows:
            (x,), (narrow,) = (drawn(options.device, t, 1, rows, k) for t in (options.dtype, kiln.bfloat16))
            seconds = {f"kiln.{format}": seconds_of_each(x, weights) for format, weights in packed.items()}
            results.append(
                Result(f"{rows} by {n}x{k}", seconds | {"bfloat16": seconds_of_each(narrow, plain)}, None)
            )
    print(table(results))


if __name__ == "__main__":
    main()
