"""Where a library would share the memory of NumPy's array, it gets a copy of Kiln's, and misses later writes.

So the first write to an array gives a warning, if a library still holds such a copy. A library's own writes
to a copy would be lost, so what it takes as its output is shared, or else read-only.
"""

import sys
import warnings
from types import FrameType
from typing import Any
from weakref import WeakValueDictionary

from kiln import _core, _dtypes, _host
from kiln._core import Array

Copies = WeakValueDictionary[tuple[str, int], Any]  # by the library's name and the copy's id


def _is_output(x: Array, frame: FrameType) -> bool:
    code = frame.f_code
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return any(name in parameters and frame.f_locals.get(name) is x for name in ("out", "output", "dst"))


def to_numpy(self: Array, /, dtype: Any = None, copy: bool | None = None) -> Any:
    """Copy to a NumPy array; bfloat16 and float8 become float32. On the CPU, `copy=False` shares memory."""
    library = _host.calling_library(1) if copy is None and not _core.is_scalar(self) else None
    is_output = library is not None and _is_output(self, sys._getframe(1))
    if is_output and self.device.name == "cpu" and self.dtype not in _dtypes.BEYOND_NUMPY:
        return _host.numpy_function("asarray")(_host.to_numpy(self, copy=False), dtype)
    host = _host.to_numpy(self, dtype, copy)
    if library and (dtype is None or self.dtype == host.dtype):
        _core.copies_of(self, Copies)[library, id(host)] = host
        host.flags.writeable = not is_output
    return host


def nditer(op: Any, *arguments: Any, **options: Any) -> Any:
    """Give NumPy's iterator, over read-only copies."""
    hosts = _host.copies(op)
    for x, host in zip(_host.leaves(op), _host.leaves(hosts), strict=True):
        if isinstance(x, _core.ndarray):
            _core.copies_of(x, Copies)["nditer", id(host)] = host
    return _host.run(_host.numpy_function("nditer"), (hosts, *arguments), options)


def warn_of_write(copies: Copies) -> None:
    """The extension calls this after a write."""
    if libraries := sorted({library for library, _ in copies}):
        warnings.warn(
            f"{' and '.join(libraries)} took a copy of this array, which does not get this write, as NumPy's "
            "array would. Hand the array over again; or, to silence this, hand over numpy.asarray(x)",
            RuntimeWarning,
            stacklevel=2,
        )
