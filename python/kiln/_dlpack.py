"""The DLPack protocol: which stream, which version, and when to copy."""

from contextlib import suppress
from typing import Any

from kiln import _core
from kiln._core import Array, Device
from kiln._masked import refuse_masked
from kiln._typing import DeviceLike

VERSION = (1, 0)
_CPU, _CUDA, _OPENCL, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 4, 3, 13
_KINDS = {_CPU: "cpu", _CUDA_HOST: "cpu", _CUDA: "cuda", _CUDA_MANAGED: "cuda", _OPENCL: "opencl"}
_NO_ORDERING, _LEGACY_STREAM = -1, 1


def _device_named(dl_device: tuple[int, int]) -> Device:
    code, number = dl_device
    if code not in _KINDS:
        raise BufferError(f"Kiln has no device of DLPack's type {int(code)}")
    return Device("cpu" if _KINDS[code] == "cpu" else f"{_KINDS[code]}:{number}")


def _code_of(device: Device) -> tuple[int, int]:
    if device.isolated:
        raise BufferError(f"the memory of {device} is in another process; move the array to another device")
    return _core.dlpack_device(device)


def _is_cuda(device: Device) -> bool:
    return _code_of(device)[0] == _CUDA


def _stream_to_order(stream: int | None, device: Device) -> int | None:
    """Give the CUDA stream that must wait for Kiln. DLPack's 1 and 2 are CUDA's own handles."""
    if not _is_cuda(device):
        if stream is not None:
            raise ValueError(f"{device} has no CUDA streams, so the stream must be None")
        return None
    if stream is None:
        return _LEGACY_STREAM
    if stream == 0 or stream < _NO_ORDERING:
        raise ValueError(f"{stream} is not a stream; the legacy default stream is 1")
    return None if stream == _NO_ORDERING else stream


def dlpack_device(self: Array, /) -> tuple[int, int]:
    """Give the array's device as DLPack names it."""
    return _code_of(self.device)


def refuse_differentiated(x: Array) -> None:
    """Raise if what another library computes from x would lack a derivative that is being taken."""
    if _core.is_differentiated(x):
        raise TypeError(
            "this array is being differentiated, and another library would lose its derivative; "
            "use Kiln's functions on it, or pass kiln.stop_gradient(x)"
        )


def to_dlpack(
    self: Array,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    """Evaluate the array and lend its memory as a capsule. Writes on either side show on the other."""
    refuse_differentiated(self)
    device = self.device if dl_device is None else _device_named(dl_device)
    ordered = _stream_to_order(stream, device)
    if device is self.device:
        lent = _core.copy(self) if copy else self
    elif copy is False:
        raise BufferError(f"going from {self.device} to {device} takes a copy")
    else:
        lent = _core.transfer(self, device)
    is_versioned = max_version is not None and max_version[0] >= VERSION[0]
    if (capsule := _core.to_dlpack(lent, ordered, is_versioned, lent is not self)) is not None:
        return capsule
    if copy is False:
        raise BufferError("this array's memory cannot be lent, so it takes a copy")
    own = _core.copy(lent[...])
    if is_versioned and lent is self and not _core.is_scalar(self):
        _core.make_read_only(own)  # a write would not reach the array
    return _core.to_dlpack(own, ordered, is_versioned, True)


def _is_in_reach(dl_device: tuple[int, int]) -> bool:
    try:
        _device_named(dl_device)
    except (BufferError, OSError):
        return False
    return True


def _capsule_of(x: Any, copy: bool | None, may_move: bool) -> object:
    """Ask for the memory where it is, or on the host if Kiln cannot reach it there."""
    source = x.__dlpack_device__()
    if may_move and not _is_in_reach(source):
        with suppress(TypeError):  # a producer from before DLPack 1.0, which is refused below
            return x.__dlpack__(max_version=VERSION, dl_device=(_CPU, 0), copy=copy)
    device = _device_named(source)
    stream = (device.stream or _LEGACY_STREAM) if _is_cuda(device) else None
    try:
        return x.__dlpack__(stream=stream, max_version=VERSION, copy=copy)
    except TypeError:  # a producer from before DLPack 1.0
        return x.__dlpack__(stream=stream)


def _borrowed(x: object, copy: bool | None, may_move: bool, frozen: bool) -> Array:
    may_copy = copy is not False
    if type(x).__name__ == "PyCapsule":
        return _core.from_dlpack(x, frozen, may_copy)
    try:
        return _core.from_dlpack(_capsule_of(x, None if may_copy else False, may_move), frozen, may_copy)
    except (BufferError, ValueError):
        if not may_copy:
            raise
    # Its own copy has no odd strides or alignment. That is frozen, since a write would not reach x.
    return _core.from_dlpack(_capsule_of(x, True, may_move), True, True)


def from_dlpack(
    x: object, /, *, device: DeviceLike = None, copy: bool | None = None, frozen: bool = False
) -> Array:
    """Share the memory of another library's array, or of a DLPack capsule, unless `copy` is True.

    Each operation reads shared memory at once. `frozen` is your promise that nobody writes to it any more:
    then the array is read-only, and expressions of it stay lazy. Memory that cannot be shared, such as
    misaligned data, gives a read-only copy if `copy` is None.
    """
    refuse_masked(x)
    shared = _borrowed(x, copy, device is not None, frozen)
    if device is None or Device(device) is shared.device:
        return _core.copy(shared) if copy else shared
    if copy is False:
        raise BufferError(f"going from {shared.device} to {device} takes a copy")
    return _core.transfer(shared, device)
