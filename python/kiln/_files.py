""".npy, .npz, .safetensors and .gguf files."""

import os
from collections import UserDict
from collections.abc import Mapping
from copy import copy
from itertools import chain
from types import MappingProxyType
from typing import IO, Any, Self, cast

from kiln import _core, _host
from kiln._convert import asarray
from kiln._core import Array
from kiln._quantized import Quantized, around
from kiln._typing import DeviceLike

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_NPY_MARK = b"\x93NUMPY"
_SAFETENSORS = (b".safetensors", b".safetensors.index.json")


def _first_bytes(path: Path) -> bytes:
    if not os.path.isfile(path):
        os.stat(path)  # raises FileNotFoundError; a pipe must not lose its first bytes
        return _NPY_MARK
    with open(path, "rb") as file:
        return file.read(len(_NPY_MARK))


class _Archive(Mapping[str, Any]):
    """What programs ask of NumPy's open .npz file."""

    files = property(list, doc="The members' names.")

    def close(self) -> None:
        """Do nothing, as the members have been read."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Tensors(dict[str, Any], _Archive):
    """A file's arrays by name, and its metadata."""

    metadata: Mapping[str, Any] = MappingProxyType({})


class _PartlyReadable(UserDict[str, Any], _Archive):
    """An archive's members, of which one that could not be read raises when it is asked for."""

    metadata = Tensors.metadata

    def __getitem__(self, name: str) -> Any:
        member = super().__getitem__(name)
        if isinstance(member, Exception):
            raise copy(member)  # the original would keep the traceback, and so the arrays, alive
        return member


def _loaded_by_numpy(file: Any, device: DeviceLike, **options: Any) -> Any:
    def placed(x: Any) -> Any:
        return asarray(x, device=device) if _host.is_numeric(x) else x

    loaded = _host.run(_host.numpy_function("load"), (file,), options)
    if not isinstance(loaded, Mapping):
        return loaded if options["mmap_mode"] else placed(loaded)
    with loaded as archive:  # type: ignore[attr-defined]
        return Tensors({name: placed(x) for name, x in archive.items()})


def load(
    path: Path | IO[bytes],
    /,
    mmap_mode: str | None = None,
    allow_pickle: bool = False,
    *,
    device: DeviceLike = None,
    **options: Any,
) -> Any:
    """Read a .npy file as an array, or a .npz, .safetensors or .gguf file as a dict of arrays.

    The contents decide which, and an index stands for its .safetensors shards. The dict of the last two
    formats has `metadata`, and packed tensors are `Quantized`. A member that cannot be read, such as one of
    strings, raises only when it is asked for. NumPy serves an open file, and its own options.
    """
    if not isinstance(path, str | bytes | os.PathLike) or mmap_mode or allow_pickle or options:
        return _loaded_by_numpy(path, device, mmap_mode=mmap_mode, allow_pickle=allow_pickle, **options)
    name = os.fsencode(path)
    if not os.path.exists(name) and os.path.exists(name + b".npy"):
        path = name = name + b".npy"
    if _first_bytes(path) == _NPY_MARK:
        return _core.load_npy(name, device)
    found, metadata = _core.load_archive(name, device)
    is_whole = not any(isinstance(x, Exception) for x in found.values())
    kind = Tensors if is_whole else _PartlyReadable
    members = kind({key: x if isinstance(x, Array | Exception) else around(x) for key, x in found.items()})
    members.metadata = metadata
    return members


def save(
    path: Path | IO[bytes],
    x: Array | Mapping[str, Array],
    /,
    allow_pickle: bool = True,
    *,
    compressed: bool = False,
    metadata: Mapping[str, str] | None = None,
    shard_bytes: int | None = None,
) -> None:
    """Write an array as .npy, or a dict of arrays as .npz, replacing the file atomically.

    An array's path gets the extension .npy, unless it has that or a file is there already. NumPy serves
    an open file, strings and objects.

    A path that ends in .safetensors gets that format, which can have `metadata`. One that ends in
    .safetensors.index.json gets an index, and beside it shards of up to `shard_bytes`, by default 5 GB.
    """
    if not isinstance(path, str | bytes | os.PathLike):
        if compressed or metadata is not None or shard_bytes is not None:
            raise ValueError("save: these options need a path, not an open file")
        return cast(None, _host.call("save", path, x, allow_pickle))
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
    if not isinstance(x, Mapping) or name.endswith(b".npy"):
        if is_safetensors or compressed or name.endswith(b".npz"):
            raise ValueError("save: a .npz, .safetensors or compressed file takes a dict of arrays")
        if not name.endswith(b".npy") and not (os.path.lexists(name) and not os.path.isdir(name)):
            name += b".npy"
        try:
            return _core.save_npy(name, cast(Array, x))
        except TypeError:
            if _host.is_numeric(x):
                raise
        return cast(None, _host.call("save", os.fsdecode(name), x, allow_pickle))
    for key, member in x.items():
        if isinstance(member, Quantized):
            raise TypeError(f"save: '{key}' is quantised; save its dequantize() or its packed bytes")
    if not is_safetensors:
        return _core.save_npz(name, tuple(x.keys()), tuple(x.values()), compressed)
    pairs = tuple(chain.from_iterable((metadata or {}).items()))
    return _core.save_safetensors(name, tuple(x.keys()), tuple(x.values()), pairs, shard_bytes or 0)
