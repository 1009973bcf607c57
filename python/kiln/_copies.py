"""Where a library would share the memory of NumPy's array, it gets a copy of Kiln's, and misses later writes.

So the first write to an array gives a warning, if a library still holds such a copy.
"""

import warnings
from typing import Any
from weakref import WeakValueDictionary

from kiln import _core, _host
from kiln._core import Array

Copies = WeakValueDictionary[tuple[str, int], Any]  # by the library's name and the copy's id


def to_numpy(self: Array, /, dtype: Any = None, copy: bool | None = None) -> Any:
    """Copy to a NumPy array; bfloat16 and float8 become float32. On the CPU, `copy=False` shares memory."""
    host = _host.to_numpy(self, dtype, copy)
    would_share = copy is None and not _core.is_scalar(self) and (dtype is None or self.dtype == host.dtype)
    if would_share and (library := _host.calling_library(1)):
        _core.copies_of(self, Copies)[library, id(host)] = host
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
