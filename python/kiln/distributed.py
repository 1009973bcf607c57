"""Collectives over an mpi4py communicator. mpi4py is imported only when one is made."""

import atexit
import ctypes
import os
import struct
from collections.abc import Sequence
from importlib import import_module
from operator import index
from typing import Any

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array, Future
from kiln._csr import csr_array
from kiln._files import Path
from kiln._typing import DeviceLike

__all__ = ["Communicator"]

_OPS = ("sum", "prod", "max", "min")


class Communicator:
    """The ranks of `comm`, or of COMM_WORLD. One rank's mistake in a collective is raised on every rank.

    A result can be used at once, and `kiln.eval_async(result)` is its future.
    """

    def __init__(self, comm: Any = None, *, device: DeviceLike = None, nccl: bool = True) -> None:
        mpi = import_module("mpi4py.MPI")
        library = ctypes.CDLL(mpi.__file__)

        def find(name: str) -> Any:
            if not name.isupper():
                return ctypes.cast(library[name], ctypes.c_void_p).value
            constant = getattr(mpi, name.removeprefix("MPI_"))
            return getattr(constant, "handle", constant)

        comm = mpi.COMM_WORLD if comm is None else comm
        if not isinstance(comm, mpi.Comm):
            raise TypeError(f"Communicator: {comm!r} is not an mpi4py communicator")
        made = _core.communicator_new(comm.handle, find, device, nccl)
        self._handle, self.rank, self.size, self.device, self.has_nccl = made
        atexit.register(self.close)

    def close(self) -> None:
        """Wait for its work and free it, as exiting does. Every rank calls it."""
        atexit.unregister(self.close)
        handle, self._handle = self._handle, None
        if handle is not None:
            _core.communicator_free(handle)

    def _open(self) -> object:
        if self._handle is None:
            raise ValueError("the communicator is closed")
        return self._handle

    def _call(self, name: str, x: Any, op: str = "sum", rank: int = 0, rows: bytes | None = None) -> Any:
        code = _OPS.index(op) if op in _OPS else -1
        operand = None
        try:
            operand = x if x is None or isinstance(x, Array) else asarray(x, device=self.device)
        finally:  # the other ranks are waiting, whatever has happened here
            result = _core.collective(self._open(), name, operand, code, rank, rows)
        return result

    def all_reduce(self, x: Any, op: str = "sum") -> Array:
        """Combine the ranks' arrays by "sum", "prod", "max" or "min"."""
        return asarray(self._call("all_reduce", x, op))

    def reduce(self, x: Any, op: str = "sum", root: int = 0) -> Array | None:
        """Combine them on the root. The others get None."""
        result = self._call("reduce", x, op, root)
        return asarray(result) if root == self.rank else None

    def reduce_scatter(self, x: Any, op: str = "sum") -> Array:
        """Combine them, and give this rank's share of the rows."""
        return asarray(self._call("reduce_scatter", x, op))

    def broadcast(self, x: Any = None, root: int = 0) -> Array:
        """Give the root's array. The others need pass none."""
        return asarray(self._call("broadcast", x, rank=root))

    def all_gather(self, x: Any) -> Array:
        """Join the ranks' rows, of which each may have any number."""
        return asarray(self._call("all_gather", x))

    def all_to_all(self, x: Any, rows: Sequence[int] | None = None) -> Array:
        """Send `rows[r]` rows, or else an equal share, to each rank r, and give those that arrive."""
        if rows is not None and len(rows) != self.size:
            rows = [-1] * self.size  # which every rank refuses
        counts = None if rows is None else struct.pack(f"{self.size}q", *rows)
        return asarray(self._call("all_to_all", x, rows=counts))

    def send(self, x: Any, to: int) -> Future:
        """Start sending, once that rank has called `receive`."""
        future: Future = self._call("send", x, rank=to)
        return future

    def receive(self, source: int) -> Array:
        """Give the array that the rank sends."""
        return asarray(self._call("receive", None, rank=source))

    def share(self, total: int) -> range:
        """Give this rank's part of `range(total)`."""
        _, first, count = _core.share(self._open(), index(total))
        return range(first, first + count)

    def share_rows(self, x: Any) -> Array:
        """Give this rank's rows. Of a lazy array, such as a random draw, no others are computed."""
        own = self.share(len(x))
        return asarray(x[own.start : own.stop, ...], device=self.device)

    def share_npy(self, path: Path) -> tuple[Array, range]:
        """Read only this rank's rows of a .npy file, and tell which they are."""
        own, first, count = _core.share(self._open(), os.fsencode(path))
        return own, range(first, first + count)

    def share_sparse(self, matrix: csr_array) -> tuple[csr_array, range]:
        """Give this rank's rows, balanced by entries, and tell which they are."""
        own, first, count = _core.share(self._open(), matrix._handle)
        return csr_array._around(own), range(first, first + count)
