"""NumPy's functions and ufuncs, given a Kiln array. Kiln's own serve wherever they can."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from kiln import _core, _host, _shapes, _ufuncs, linalg
from kiln._core import Array

_MODULES = {
    "numpy": "kiln",
    "numpy.fft": "kiln.fft",
    "numpy.linalg": "kiln.linalg",
    "numpy.lib.stride_tricks": "kiln",
}

# Kiln has these names, but NumPy's callers expect its own files, types, text, or real eigenvalues.
_LEFT_TO_NUMPY = {"save", "savez", "savez_compressed", "can_cast", "result_type", "eig", "eigvals"} | set(
    _host.FUNCTIONS
)

# By ufunc and operands' classes, since `numpy_scalar * x` comes this way at every turn of a loop.
_SERVED: dict[tuple[Any, ...], Callable[..., Any]] = {}


def _has_own_rules(kind: type) -> bool:
    """Tell whether the type is another library's, such as a Series, which should have its turn."""
    return not issubclass(kind, Array | sys.modules["numpy"].ndarray)


def _is_subclass_of_ndarray(kind: type) -> bool:
    """A masked array or a matrix means more than its elements, and only NumPy knows what."""
    ndarray = sys.modules["numpy"].ndarray
    return kind is not ndarray and issubclass(kind, ndarray)


def _is_among_a_librarys_arrays(operands: Any) -> bool:
    """Tell whether a library mixes Kiln's operands into NumPy arrays of its own, and expects another.

    pandas would keep a Kiln array as a column, and fail later. Others, as xarray, can hold one, but have not
    been given one if those are scalars.
    """
    if sys.modules["numpy"].ndarray not in map(type, operands):
        return False
    library = _host.calling_library(2)
    return library == "pandas" or (library is not None and _core.ndarray not in map(type, operands))


def apply_ufunc(self: Array, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
    """Serve `numpy.sin(x)` and `ndarray + x` on x's device, unless they write to a NumPy array."""
    key = (ufunc, *map(type, inputs))
    if sys.modules["numpy"].ndarray in key and _is_among_a_librarys_arrays(inputs):
        return _host.run(getattr(ufunc, method), inputs, options)
    if method == "__call__" and not options and (known := _SERVED.get(key)):
        try:
            return known(*inputs)
        except TypeError:
            return _host.run(ufunc, inputs, options)
    written = inputs[:1] if method == "at" else options.get("out", ())
    kinds = {type(x) for x in (*inputs, *written) if hasattr(type(x), "__array_ufunc__")}
    if any(map(_has_own_rules, kinds)):
        return NotImplemented
    name = ufunc.__name__
    own = getattr(sys.modules["kiln"], name, None) if vars(sys.modules["numpy"]).get(name) is ufunc else None
    own = own if method == "__call__" else getattr(own, method, None)
    stays = all(isinstance(x, Array) for x in written) and not any(map(_is_subclass_of_ndarray, kinds))
    if own is not None and stays and name not in _LEFT_TO_NUMPY:
        if method == "__call__":
            _SERVED[key] = own
        with suppress(TypeError):  # a type or an option that Kiln lacks; NumPy raises if it does too
            return own(*inputs, **options)
    if method == "at" and isinstance(inputs[0], Array):
        return _ufuncs.combine_on_host(ufunc, *inputs)
    return _host.run(getattr(ufunc, method), inputs, options)


def _lstsq(a: Any, b: Any, rcond: float | None = None) -> tuple[Array, ...]:
    """NumPy's residuals are a vector, which is empty unless the system is overdetermined and of full rank."""
    solution, residuals, rank, values = linalg.lstsq(a, b, rcond)
    rows, columns = _shapes.shape(a)
    kept = None if rows > columns and int(rank) == columns else 0
    return solution, _core.copy(_core.reshape(residuals, -1)[:kept]), rank, values


def apply_function(self: Array, function: Any, types: Any, arguments: Any, options: Any, /) -> Any:
    """Serve `numpy.f(x)` on x's device if Kiln has an f that takes these arguments, and else on the host."""
    if any(map(_has_own_rules, types)):
        return NotImplemented
    name = function.__name__
    if name.startswith("atleast_") and len(arguments) > 1:  # a view of a NumPy array must stay one
        return tuple(map(function, arguments))
    module = sys.modules.get(_MODULES.get(function.__module__, ""))
    own = None if module is None or name in _LEFT_TO_NUMPY else vars(module).get(name)
    own = _lstsq if own is linalg.lstsq else own
    stays = not any(map(_is_subclass_of_ndarray, types)) and not _is_among_a_librarys_arrays(arguments)
    if own is not None and stays:
        try:
            return own(*arguments, **options)
        except _core.LinAlgError as error:
            raise _host.numpy_function("linalg.LinAlgError")(*error.args) from None
        except (IndexError, TypeError, ValueError):  # what Kiln refuses, NumPy may not
            if _core.is_recording():
                raise
    # What is left of a Kiln array in a container of another kind must not come back here.
    implementation = getattr(function, "_implementation", function)
    return _host.run(implementation, arguments, options)
