"""Queues, pinned memory, and copies that overlap with computing."""

import atexit
import threading
from contextlib import suppress
from math import prod
from typing import Any, Self

from kiln import _core
from kiln._core import Array, Device, DType, Future
from kiln._typing import DeviceLike, DTypeLike


class _Entered(threading.local):
    def __init__(self) -> None:
        self.handles: list[object] = []


_entered = _Entered()


class Queue:
    """A queue on a device, or else the CUDA stream with this handle, which must outlive it.

    Within `with queue:`, what this thread starts on the device goes there. Kiln orders work between queues.
    """

    def __init__(self, device: DeviceLike = None, *, stream: int | None = None) -> None:
        self.device = Device(device)
        self._handle = _core.queue_new(self.device, stream)

    def __enter__(self) -> Self:
        _entered.handles.append(self._handle)
        _core.queue_use(self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        handles = _entered.handles  # tasks of one thread may leave their blocks in any order
        del handles[-1 - handles[::-1].index(self._handle)]
        _core.queue_use(handles[-1] if handles else None)

    def future(self) -> Future:
        """Give a future for what has been started on the queue so far."""
        return _core.queue_future(self._handle)


# Memory that a copy may still be using, whether or not the program has kept it or the future.
_in_use: dict[Future, Any] = {}


def _drop_ended_copies() -> None:
    for future in list(_in_use):
        if future.done():
            _in_use.pop(future, None)


@atexit.register
def _finish_copies() -> None:
    for future in list(_in_use):
        with suppress(Exception):
            future.wait()


def _checked(host: Any, name: str) -> DType:
    if not hasattr(host, "flags"):
        raise TypeError(f"{name} takes a NumPy array, not {type(host).__name__}")
    if not (host.flags.c_contiguous and host.dtype.isnative):
        raise ValueError(f"{name}: the NumPy array must be row-major, without gaps, and in native byte order")
    return DType(host.dtype.name)


def pinned_empty(shape: int | tuple[int, ...], dtype: DTypeLike = None, *, device: DeviceLike = None) -> Any:
    """Give a NumPy array, not yet filled, that the device can copy to and from on its own."""
    import numpy

    _drop_ended_copies()
    element = DType("float64" if dtype is None else dtype)
    size = prod(shape if isinstance(shape, tuple | list) else (shape,)) * element.itemsize
    return numpy.ndarray(shape, element.name, _core.host_allocate(device, size))


def upload_async(host: Any, /, *, device: DeviceLike = None) -> tuple[Array, Future]:
    """Start copying a NumPy array. Use the result at once, but leave `host` alone until the future ends."""
    _drop_ended_copies()
    dtype = _checked(host, "upload_async")
    x, future = _core.upload_async(host, dtype, host.shape, device)
    _in_use[future] = host
    return x, future


def download_async(x: Array, /, out: Any) -> Future:
    """Start copying x to a NumPy array of its shape and type, which holds it once the future has ended."""
    _drop_ended_copies()
    if _checked(out, "download_async") is not x.dtype:
        raise TypeError(f"download_async: {x.dtype} cannot be copied to {out.dtype}")
    if out.shape != x.shape:
        raise ValueError(f"download_async: shape {x.shape} cannot be copied to {out.shape}")
    future = _core.download_async(x, out)
    _in_use[future] = out
    return future
