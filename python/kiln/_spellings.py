"""The names that `kiln` has because NumPy does, and what to say of those that it lacks."""

import os
from types import SimpleNamespace
from typing import Any

from kiln import (
    _copies,
    _elementary,
    _grids,
    _host,
    _keywords,
    _kinds,
    _mapping,
    _positions,
    _settings,
    _shapes,
    _ufuncs,
)
from kiln._convert import asarray
from kiln._core import DType
from kiln._files import Path, save
from kiln._sampled import sliding_window_view


def _archive(file: Path, arrays: tuple[Any, ...], named: dict[str, Any], compressed: bool) -> None:
    members = {f"arr_{i}": x for i, x in enumerate(arrays)}
    if twice := members.keys() & named.keys():
        raise ValueError(f"savez: {min(twice)} is the name of an array that is given by position")
    members |= named
    if hasattr(file, "write") or not _host.is_numeric(list(members.values())):
        _host.call("savez_compressed" if compressed else "savez", file, **members)
        return
    path, converted = os.fsencode(file), {name: asarray(x) for name, x in members.items()}
    save(path if path.endswith(b".npz") else path + b".npz", converted, compressed=compressed)


def savez(file: Path, *arrays: Any, **named: Any) -> None:
    """Write arrays to a .npz file, adding that extension if the path lacks it."""
    _archive(file, arrays, named, False)


def savez_compressed(file: Path, *arrays: Any, **named: Any) -> None:
    """Do as `savez` does, and compress."""
    _archive(file, arrays, named, True)


_MODULES = (_elementary, _grids, _kinds, _mapping, _positions, _settings, _shapes)
NAMES: dict[str, Any] = {
    **{name: getattr(module, name) for module in _MODULES for name in module.__all__},
    **_host.FUNCTIONS,
    **_ufuncs.UFUNCS,
    **_keywords.FUNCTIONS,
    "False_": False,
    "True_": True,
    "dtype": DType,
    "euler_gamma": 0.5772156649015329,
    "lib": SimpleNamespace(stride_tricks=SimpleNamespace(sliding_window_view=sliding_window_view)),
    "linspace": _grids.spaced,
    "nditer": _copies.nditer,
    "savez": savez,
    "savez_compressed": savez_compressed,
    "ufunc": _ufuncs.ufunc,
}
_OTHER_NAMES = {
    "around": "round", "asanyarray": "asarray", "bitwise_not": "bitwise_invert", "degrees": "rad2deg",
    "may_share_memory": "shares_memory", "radians": "deg2rad", "row_stack": "vstack", "true_divide": "divide",
}  # fmt: skip
_C_TYPES = {
    "byte": "i1", "cdouble": "c16", "csingle": "c8", "double": "f8", "half": "f2", "int_": "i8", "intc": "i4",
    "intp": "i8", "long": "i8", "longlong": "i8", "short": "i2", "single": "f4", "ubyte": "u1", "uint": "u8",
    "uintc": "u4", "uintp": "u8", "ulong": "u8", "ulonglong": "u8", "ushort": "u2",
}  # fmt: skip
NAMES |= {name: NAMES[same] for name, same in _OTHER_NAMES.items()}
NAMES |= {name: DType(code) for name, code in _C_TYPES.items()}

_ABSENT = {
    "use arrays, and @ for their product": "asmatrix bmat matrix",
    "no device has floats wider than float64": "clongdouble complex256 float128 longdouble",
}
REASONS = {name: reason for reason, names in _ABSENT.items() for name in names.split()}

# These have no place on a device. They take Kiln's arrays and types, and give NumPy's.
NUMPYS_OWN = """
    broadcast busday_count busday_offset busdaycalendar bytes_ char character datetime64 datetime_as_string
    datetime_data emath exceptions flexible frompyfunc is_busday isnat ma memmap object_ polynomial rec
    recarray str_ strings testing timedelta64 typing void
""".split()  # noqa: SIM905


def explain_absence(name: str) -> Any:
    """Serve NumPy's own names, and refuse any other."""
    if name in NUMPYS_OWN:
        return _host.numpy_function(name)
    reason = f": {REASONS[name]}" if name in REASONS else ""
    raise AttributeError(f"module 'kiln' has no attribute {name!r}{reason}", name=name)
