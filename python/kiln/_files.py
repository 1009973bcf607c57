"""NumPy's .npy and .npz files."""

import os
from collections import UserDict
from collections.abc import Mapping
from copy import copy
from typing import Any

from kiln import _core
from kiln._core import Array
from kiln._typing import DeviceLike

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def _is_archive(path: Path) -> bool:
    if not os.path.isfile(path):
        os.stat(path)  # raises FileNotFoundError; a pipe must not lose its first bytes
        return False
    with open(path, "rb") as file:
        return file.read(2) == b"PK"


class _PartlyReadable(UserDict[str, Any]):
    """An archive's members, of which one that could not be read raises when it is asked for."""

    def __getitem__(self, name: str) -> Any:
        member = super().__getitem__(name)
        if isinstance(member, Exception):
            raise copy(member)  # the original would keep the traceback, and so the arrays, alive
        return member


def load(path: Path, /, *, device: DeviceLike = None) -> Any:
    """Read a .npy file as an array, or a .npz file as a dict of arrays. The contents decide which.

    A member that cannot be read, such as one of strings, raises only when it is asked for.
    """
    name = os.fsencode(path)
    if not _is_archive(path):
        return _core.load_npy(name, device)
    members = _core.load_npz(name, device)
    return _PartlyReadable(members) if any(isinstance(x, Exception) for x in members.values()) else members


def save(path: Path, x: Array | Mapping[str, Array], /, *, compressed: bool = False) -> None:
    """Write an array as .npy, or a dict of arrays as .npz, to exactly this path, replacing it atomically."""
    name = os.fsencode(path)
    if isinstance(x, Mapping):
        _core.save_npz(name, tuple(x.keys()), tuple(x.values()), compressed)
    elif compressed or name.endswith(b".npz"):
        raise ValueError("save: a .npz file, which alone can be compressed, takes a dict of arrays")
    else:
        _core.save_npy(name, x)
