"""Python's functions, applied to each element or each line of an array. They run in Python, one by one."""

from collections.abc import Callable, Iterable
from functools import update_wrapper
from typing import Any

from kiln import _core, _host
from kiln._convert import asarray, astype
from kiln._core import Array
from kiln._grids import ndindex
from kiln._typing import Operand
from kiln._views import checked_axis, moveaxis

__all__ = ["apply_along_axis", "vectorize"]


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: Operand, *arguments: Any, **options: Any
) -> Array:
    """Call the function on each line along an axis. Its results' axes take that one's place."""
    x = asarray(arr)
    axis = checked_axis("apply_along_axis", x, axis)
    lines = moveaxis(x, axis, -1)
    results = [
        func1d(lines[(*position, ...)], *arguments, **options) for position in ndindex(lines.shape[:-1])
    ]
    if not results:
        raise ValueError(f"apply_along_axis: shape {x.shape} has no lines along axis {axis}")
    stacked = astype(asarray(results, device=x.device), asarray(results[0]).dtype, copy=False)
    added = stacked.ndim - 1
    whole = _core.reshape(stacked, (*lines.shape[:-1], *stacked.shape[1:]))
    return moveaxis(whole, range(x.ndim - 1, whole.ndim), range(axis, axis + added))


class vectorize:
    """A function of Python's numbers, which NumPy applies to broadcast arrays on the host."""

    def __init__(
        self, pyfunc: Callable[..., Any], otypes: Iterable[Any] | None = None, **options: Any
    ) -> None:
        self.pyfunc = pyfunc
        self._on_host = _host.numpy_function("vectorize")(self._called, otypes, **options)
        update_wrapper(self, pyfunc, updated=())

    def _called(self, *arguments: Any, **options: Any) -> Any:
        return _host.copies(self.pyfunc(*arguments, **options))

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return _host.there_and_back(self._on_host, arguments, options)
