"""Options that take one of a few values."""

from collections.abc import Sequence


def check_option(function: str, parameter: str, value: object, choices: Sequence[object]) -> int:
    """Give the value's position among the choices, which is its code if they are in the order of C's."""
    if value not in choices:
        *others, last = map(repr, choices)
        raise ValueError(f"{function}: {parameter} is {', '.join(others)} or {last}, not {value!r}")
    return choices.index(value)
