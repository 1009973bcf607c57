"""Collectives over an mpi4py communicator. mpi4py is imported only when one is made."""

import atexit
import ctypes
import os
import threading
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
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
_RANK_LIMIT = 2**31 - 1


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
        self._lock = threading.RLock()
        atexit.register(self.close)

    def close(self) -> None:
        """Wait for its work and free it, as exiting does. Every rank calls it."""
        atexit.unregister(self.close)
        with self._lock:
            handle, self._handle = self._handle, None
        if handle is not None:
            _core.communicator_free(handle)

    def _use(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._lock:
            if self._handle is None:
                raise ValueError("the communicator is closed")
            return function(self._handle, *arguments)

    def _call(
        self, name: str, x: Any, op: str = "sum", rank: int = 0, rows: Sequence[int] | None = None
    ) -> Any:
        peer = -1
        try:
            peer = max(-_RANK_LIMIT, min(index(rank), _RANK_LIMIT))
            code = _OPS.index(op) if op in _OPS else -1
            if rows is not None and len(rows) != self.size:
                raise ValueError(f"{name}: there are {len(rows)} counts of rows for {self.size} ranks")
            counts = None if rows is None else array("q", rows).tobytes()
            operand = x if x is None or isinstance(x, Array) else asarray(x, device=self.device)
        except Exception:
            with suppress(ValueError):  # the other ranks are waiting, and this call fails theirs
                self._use(_core.collective, name, None, -1, peer if name == "send" else -1, None)
            raise
        return self._use(_core.collective, name, operand, code, peer, counts)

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
        return asarray(self._call("all_to_all", x, rows=rows))

    def send(self, x: Any, to: int) -> Future:
        """Send a copy, without waiting for that rank to receive it."""
        future: Future = self._call("send", x, rank=to)
        return future

    def receive(self, source: int) -> Array:
        """Give the array that the rank sends."""
        return asarray(self._call("receive", None, rank=source))

    def share(self, total: int) -> range:
        """Give this rank's part of `range(total)`."""
        _, first, count = self._use(_core.share, index(total))
        return range(first, first + count)

    def share_rows(self, x: Any) -> Array:
        """Give this rank's rows. Of a lazy array, such as a random draw, no others are computed."""
        own = self.share(len(x))
        return asarray(x[own.start : own.stop], device=self.device)

    def share_npy(self, path: Path) -> tuple[Array, range]:
        """Read only this rank's rows of a .npy file, and tell which they are."""
        own, first, count = self._use(_core.share, os.fsencode(path))
        return own, range(first, first + count)

    def share_sparse(self, matrix: Any) -> tuple[csr_array, range]:
        """Give this rank's rows, balanced by entries, and tell which they are."""
        whole = matrix if isinstance(matrix, csr_array) else csr_array(matrix)
        own, first, count = self._use(_core.share, whole._handle)
        return csr_array._around(own), range(first, first + count)
