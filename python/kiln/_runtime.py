"""Waiting for devices, their counters and memory, and the standard's inspection API."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from kiln import _core, _dtypes, _host
from kiln._core import Device, DType
from kiln._typing import DeviceLike


def synchronize(device: DeviceLike = None) -> None:
    """Wait for the work started so far on a device, or else on the default one and all others in use."""
    for each in (_core.Device(), *_core.open_devices) if device is None else (device,):
        _core.synchronize(each)


def stats(device: DeviceLike = None) -> dict[str, int]:
    """Give a device's counters: `launches`, `compiles`, `live_bytes`, `peak_bytes` and others."""
    counters = _core.stats(device)
    counters["host_fallbacks"] += _host.fallbacks[Device(device)]
    return counters


def reset_peak(device: DeviceLike = None) -> None:
    """Lower a device's `peak_bytes` to its `live_bytes`."""
    _core.reset_peak(device)


def set_memory_limit(limit: int | None, /, device: DeviceLike = None) -> None:
    """Cap the bytes that Kiln holds on a device; past that, it raises MemoryError. None lifts the cap."""
    _core.set_memory_limit(device, limit)


def trim_memory(device: DeviceLike = None) -> None:
    """Give the blocks that Kiln keeps for reuse back to the system."""
    _core.trim_memory(device)


def set_num_threads(count: int | None, /) -> None:
    """Set how many threads the CPU works on, once its queued work has ended. None restores the default."""
    _core.set_num_threads(0 if count is None else count)


def get_num_threads() -> int:
    """Give the number of threads that the CPU works on."""
    return _core.get_num_threads()


class Library(NamedTuple):
    """The copy that Kiln uses, if any. `problem` tells why there is none, or not the one that was named."""

    path: str | None
    version: str | None
    problem: str | None


def libraries() -> dict[str, Library]:
    """Open each library that Kiln can use, and the C compiler, and describe them as `kiln info` does."""
    return {name: Library(path, version, problem) for name, path, version, problem in _core.libraries()}


@contextmanager
def tracing(path: str | os.PathLike[str], /) -> Iterator[None]:
    """Write the kernels, copies and compiles that start within the block to a file that Perfetto opens."""
    _core.trace_start(path)
    try:
        yield
    finally:
        _core.trace_stop()


class Info:
    """What the namespace supports."""

    def capabilities(self) -> dict[str, bool | int]:
        """Tell which optional parts of the standard are there."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": _core.max_dimensions,
        }

    def default_device(self) -> Device:
        """Give KILN_DEVICE if that is set, else the first usable CUDA GPU, else the CPU."""
        return Device()

    def devices(self) -> tuple[Device, ...]:
        """Open every device that can be found. An isolated one is among them if it is the default."""
        counts, default = _core.device_counts(), Device()
        plain = tuple(Device(f"{kind}:{number}") for kind in counts for number in range(counts[kind]))
        return (*plain, default) if default.isolated else plain

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, DType]:
        """Give the default type of each kind, which is the same on every device."""
        return {
            "real floating": _dtypes.float64,
            "complex floating": _dtypes.complex128,
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(
        self, *, device: DeviceLike = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """Give the standard's types by name, or those of a kind. Floats under 32 bits are not among them."""
        return {
            dtype.name: dtype
            for dtype in (_dtypes.bool, *_dtypes.KINDS["numeric"])
            if dtype not in _dtypes.NARROW and (kind is None or _dtypes.isdtype(dtype, kind))
        }


def __array_namespace_info__() -> Info:
    """Give the object that says what the namespace supports."""
    return Info()
