"""Copies of a loop's arguments, for the first turn, before which nobody knows which of them are states."""

from contextlib import suppress
from typing import Any

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array, Device
from kiln._trees import DICTS, NUMBERS, is_operand, is_sequence, sequence_of


class Loan:
    """A copy of nested arrays, in which other libraries' have become Kiln's."""

    __slots__ = ("_device", "_pairs", "copy", "is_foreign")

    def __init__(self, original: Any, device: Device | None) -> None:
        self._device, self.is_foreign = device, False
        self._pairs: list[tuple[Any, Any]] = []
        self.copy = self._copied(original)

    def _copied(self, tree: Any) -> Any:
        copy = tree
        if isinstance(tree, Array):
            copy = _core.copy(tree)
        elif is_sequence(tree):
            copy = sequence_of(type(tree), map(self._copied, tree))
        elif type(tree) in DICTS:
            copy = type(tree)((key, self._copied(item)) for key, item in tree.items())
        elif type(tree) not in NUMBERS and is_operand(tree) and hasattr(tree, "__len__"):
            with suppress(TypeError, ValueError):  # its elements are not numbers
                copy, self.is_foreign = asarray(tree, device=self._device), True
        if copy is not tree:
            self._pairs.append((tree, copy))
        return copy

    def give_back(self) -> None:
        """Do to the original what has been done to the copy."""
        originals = {id(copy): original for original, copy in self._pairs}
        for original, copy in self._pairs:
            if isinstance(copy, Array):
                if _core.has_been_written(copy):
                    original[...] = copy
            elif type(copy) is list:
                original[:] = [originals.get(id(item), item) for item in copy]
            elif type(copy) in DICTS:
                for key in original.keys() - copy.keys():
                    del original[key]
                original.update((key, originals.get(id(item), item)) for key, item in copy.items())
