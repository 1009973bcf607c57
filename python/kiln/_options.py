"""Reading options: those that take one of a few values, and shapes."""

from collections.abc import Iterable, Sequence
from operator import index
from typing import Any


def check_option(function: str, parameter: str, value: object, choices: Sequence[object]) -> int:
    """Give the value's position among the choices, which is its code if they are in the order of C's."""
    if value not in choices:
        *others, last = map(repr, choices)
        raise ValueError(f"{function}: {parameter} is {', '.join(others)} or {last}, not {value!r}")
    return choices.index(value)


def as_shape(size: Any) -> tuple[int, ...]:
    """Give one extent, or a sequence or an array of them, as a tuple of Python's integers."""
    is_many = isinstance(size, Iterable) and getattr(size, "ndim", None) != 0
    return tuple(map(index, size)) if is_many else (index(size),)


def has_axes(x: object) -> bool:
    """Tell a sequence or an array with dimensions from a lone number, without converting it."""
    return bool(getattr(x, "ndim", hasattr(x, "__len__")))
