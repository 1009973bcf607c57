"""NumPy's settings for floating-point errors and for printing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kiln import _host
from kiln._core import Array
from kiln._options import check_option

__all__ = ["errstate", "geterr", "printoptions", "set_printoptions", "seterr"]

_ERRORS = ("divide", "over", "under", "invalid")


def geterr() -> dict[str, str]:
    """Say that each kind of floating-point error is ignored."""
    return dict.fromkeys(_ERRORS, "ignore")


def seterr(**actions: str | None) -> dict[str, str]:
    """Accept "ignore" and "warn", and stay silent with either. Kiln cannot raise or call for such errors."""
    for error, action in actions.items():
        check_option("seterr", "an error", error, ("all", *_ERRORS))
        check_option(
            "seterr", f"{error}, since Kiln's kernels do not report errors,", action, (None, "ignore", "warn")
        )
    return geterr()


@contextmanager
def errstate(**actions: str | None) -> Iterator[None]:
    """Do as `seterr` does, for a block."""
    seterr(**actions)
    yield


def _print_through_numpy() -> None:
    members = {"__str__": lambda x: str(_host.copies(x)), "__repr__": lambda x: repr(_host.copies(x))}
    for name, member in members.items():
        setattr(Array, name, member)


def set_printoptions(*arguments: Any, **options: Any) -> None:
    """Set NumPy's options, and from now on have NumPy print a copy of each array."""
    _host.numpy_function("set_printoptions")(*arguments, **options)
    _print_through_numpy()


@contextmanager
def printoptions(*arguments: Any, **options: Any) -> Iterator[Any]:
    """Do as `set_printoptions` does, for a block."""
    before = {name: vars(Array)[name] for name in ("__str__", "__repr__")}
    with _host.numpy_function("printoptions")(*arguments, **options) as chosen:
        _print_through_numpy()
        try:
            yield chosen
        finally:
            for name, member in before.items():
                setattr(Array, name, member)
