"""Calls that NumPy serves on the host, each of which counts in a device's `host_fallbacks`."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from threading import Lock
from typing import Any

from kiln import _core, _dtypes
from kiln._convert import asarray, astype
from kiln._core import Array, Device, DType
from kiln._dlpack import refuse_differentiated

fallbacks: Counter[Device] = Counter()
_counting = Lock()


def to_numpy(self: Array, /, dtype: Any = None, copy: bool | None = None) -> Any:
    """Copy to a NumPy array, as the method of this name does."""
    import numpy

    refuse_differentiated(self)
    if copy is False:
        if self.device.name != "cpu" or self.dtype in _dtypes.BEYOND_NUMPY:
            raise ValueError(f"NumPy cannot use {self.dtype} on {self.device} without a copy")
        return numpy.asarray(numpy.from_dlpack(self), dtype=dtype, copy=False)
    x = astype(self, _dtypes.float32) if self.dtype in _dtypes.BEYOND_NUMPY else self
    host: Any = numpy.empty(x.shape, x.dtype.name)
    _core.read_into(x, host)
    return numpy.asarray(host, dtype=dtype)


def _mapped(convert: Callable[[Any], Any], tree: Any) -> Any:
    if type(tree) in (list, tuple):
        return type(tree)(_mapped(convert, each) for each in tree)
    if isinstance(tree, tuple) and hasattr(tree, "_make"):
        return tree._make(_mapped(convert, each) for each in tree)
    return convert(tree)


def leaves(tree: Any) -> Iterator[Any]:
    """Go through nested lists and tuples."""
    if isinstance(tree, list | tuple):
        for each in tree:
            yield from leaves(each)
    else:
        yield tree


def calling_library(depth: int) -> str | None:
    """Name the package whose code is so many calls above the caller, unless that module imports Kiln."""
    try:
        names = sys._getframe(depth + 1).f_globals
    except ValueError:
        return None
    package = (names.get("__package__") or "").partition(".")[0]
    is_unaware = package not in ("", "kiln") and id(sys.modules["kiln"]) not in map(id, names.values())
    return package if is_unaware else None


def has_own_rules(x: object) -> bool:
    """Tell whether NumPy's functions leave x to its own library, as a Series, whose mean skips NaN."""
    return getattr(type(x), "__array_ufunc__", None) is not None and not hasattr(type(x), "__dlpack__")


def is_numeric(x: Any) -> bool:
    """Tell whether nested lists hold only what a device can: no strings, objects, dates or records."""
    return all(isinstance(each, int | float | complex | range) or _holds_numbers(each) for each in leaves(x))


def _holds_numbers(x: object) -> bool:
    dtype = getattr(x, "dtype", None)
    is_numeric = getattr(dtype, "kind", "f") in "biufc" or dtype in _dtypes.BEYOND_NUMPY
    return is_numeric and (hasattr(x, "__array__") or hasattr(x, "__dlpack__"))


def _device_among(arguments: Any, options: dict[str, Any]) -> Device:
    return Device(
        next((x.device for x in leaves((arguments, *options.values())) if isinstance(x, Array)), None)
    )


def _read_only_copy(x: Any) -> Any:
    """A write to the copy, or to a view of it, would never reach x."""
    if isinstance(x, DType):
        return x.name
    if not isinstance(x, Array):
        return x
    host = to_numpy(x)
    host.flags.writeable = False
    return host[()] if _core.is_scalar(x) else host


def copies(tree: Any) -> Any:
    """Replace the Kiln arrays in nested lists and tuples by NumPy's."""
    return _mapped(_read_only_copy, tree)


def run(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> Any:
    """Call one of NumPy's functions with copies of the Kiln arrays. One that is `out` is written back."""
    targets = {id(x): (x, to_numpy(x)) for x in leaves(options.get("out")) if isinstance(x, Array)}

    def on_host(x: Any) -> Any:
        return targets[id(x)][1] if id(x) in targets else _read_only_copy(x)

    result = function(*_mapped(on_host, arguments), **{k: _mapped(on_host, x) for k, x in options.items()})
    with _counting:
        fallbacks[_device_among(arguments, options)] += 1
    if not targets:
        return result
    for x, host in targets.values():
        x[...] = host
    return _mapped(lambda each: next((x for x, host in targets.values() if host is each), each), result)


def numpy_function(name: str) -> Any:
    """Find a name such as "loadtxt" or "add.reduceat" in NumPy."""
    try:
        import numpy
    except ImportError as error:
        raise ImportError(f"this use of {name} runs on the host, and needs the package numpy") from error
    found = numpy
    for part in name.split("."):
        found = getattr(found, part)
    return found


def call(name: str, /, *arguments: Any, **options: Any) -> Any:
    """Run NumPy's function of that name, as `there_and_back` does."""
    return there_and_back(numpy_function(name), arguments, options)


def there_and_back(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> Any:
    """Do as `run` does, and bring the arrays of numbers to the operands' device."""
    device = _device_among(arguments, options)
    array_type, scalar_type = numpy_function("ndarray"), numpy_function("generic")

    def on_device(x: Any) -> Any:
        is_scalar = isinstance(x, scalar_type)
        if not (is_scalar or type(x) is array_type) or x.dtype.kind not in "biufc":
            return x
        if is_scalar:
            return asarray(x, device=device)[()]
        moved = asarray(x, device=device)
        is_view_of_a_copy = not x.flags.writeable
        return _core.make_read_only(moved) if is_view_of_a_copy else moved

    return _mapped(on_device, run(function, arguments, options))


def hosted(name: str) -> Callable[..., Any]:
    """Make the function that does `call` with this name."""

    def function(*arguments: Any, **options: Any) -> Any:
        return call(name, *arguments, **options)

    function.__module__, function.__name__, function.__qualname__ = "kiln", name, name
    function.__doc__ = f"Call `numpy.{name}` on the host."
    if name in ("gcd", "lcm", "ldexp"):  # ufuncs of two operands
        vars(function).update({each: hosted(f"{name}.{each}") for each in ("accumulate", "outer", "reduce")})
    return function


_NAMES = """
    apply_over_axes array2string array_repr array_str base_repr binary_repr bitwise_count common_type
    einsum_path format_float_positional format_float_scientific frexp frombuffer fromfile fromregex fromstring
    gcd genfromtxt get_printoptions histogram_bin_edges kaiser lcm ldexp loadtxt min_scalar_type packbits
    poly poly1d polyadd polyder polydiv polyint polymul polysub roots savetxt sort_complex spacing unpackbits
"""
FUNCTIONS = {name: hosted(name) for name in _NAMES.split()}
