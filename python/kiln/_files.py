""".npy, .npz, .safetensors and .gguf files."""

import os
from collections import UserDict
from collections.abc import Mapping
from copy import copy
from itertools import chain
from types import MappingProxyType
from typing import Any

from kiln import _core
from kiln._core import Array
from kiln._quantized import Quantized, around
from kiln._typing import DeviceLike

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_NPY_MARK = b"\x93NUMPY"
_ZIP_MARKS = (b"PK\3\4", b"PK\5\6")
_SAFETENSORS = (b".safetensors", b".safetensors.index.json")


def _first_bytes(path: Path) -> bytes:
    if not os.path.isfile(path):
        os.stat(path)  # raises FileNotFoundError; a pipe must not lose its first bytes
        return _NPY_MARK
    with open(path, "rb") as file:
        return file.read(len(_NPY_MARK))


class Tensors(dict[str, Any]):
    """A file's arrays by name, and its metadata."""

    metadata: Mapping[str, Any] = MappingProxyType({})


class _PartlyReadable(UserDict[str, Any]):
    """An archive's members, of which one that could not be read raises when it is asked for."""

    metadata = Tensors.metadata

    def __getitem__(self, name: str) -> Any:
        member = super().__getitem__(name)
        if isinstance(member, Exception):
            raise copy(member)  # the original would keep the traceback, and so the arrays, alive
        return member


def load(path: Path, /, *, device: DeviceLike = None) -> Any:
    """Read a .npy file as an array, or a .npz, .safetensors or .gguf file as a dict of arrays.

    The contents decide which, and an index stands for its .safetensors shards. The dict of the last two
    formats has `metadata`, and packed tensors are `Quantized`. A member that cannot be read, such as one of
    strings, raises only when it is asked for.
    """
    name = os.fsencode(path)
    if (start := _first_bytes(path)) == _NPY_MARK:
        return _core.load_npy(name, device)
    found, metadata = _core.load_archive(name, device)
    is_whole = not any(isinstance(x, Exception) for x in found.values())
    if is_whole and start.startswith(_ZIP_MARKS):
        return found
    kind = Tensors if is_whole else _PartlyReadable
    members = kind({key: x if isinstance(x, Array | Exception) else around(x) for key, x in found.items()})
    members.metadata = metadata
    return members


def save(
    path: Path,
    x: Array | Mapping[str, Array],
    /,
    *,
    compressed: bool = False,
    metadata: Mapping[str, str] | None = None,
    shard_bytes: int | None = None,
) -> None:
    """Write an array as .npy, or a dict of arrays as .npz, to exactly this path, replacing it atomically.

    A path that ends in .safetensors gets that format, which can have `metadata`. One that ends in
    .safetensors.index.json gets an index, and beside it shards of up to `shard_bytes`, by default 5 GB.
    """
    name = os.fsencode(path)
    is_safetensors = name.lower().endswith(_SAFETENSORS)
    if name.lower().endswith(b".gguf"):
        raise ValueError("save: .gguf files can only be read")
    if not is_safetensors and (metadata is not None or shard_bytes is not None):
        raise ValueError("save: only .safetensors files have metadata and shards")
    if shard_bytes is not None and shard_bytes < 1:
        raise ValueError(f"save: shard_bytes is {shard_bytes}")
    if is_safetensors and compressed:
        raise ValueError("save: only a .npz file can be compressed")
    if not isinstance(x, Mapping):
        if is_safetensors or compressed or name.endswith(b".npz"):
            raise ValueError("save: a .npz, .safetensors or compressed file takes a dict of arrays")
        return _core.save_npy(name, x)
    for key, member in x.items():
        if isinstance(member, Quantized):
            raise TypeError(f"save: '{key}' is quantised; save its dequantize() or its packed bytes")
    if not is_safetensors:
        return _core.save_npz(name, tuple(x.keys()), tuple(x.values()), compressed)
    pairs = tuple(chain.from_iterable((metadata or {}).items()))
    return _core.save_safetensors(name, tuple(x.keys()), tuple(x.values()), pairs, shard_bytes or 0)
