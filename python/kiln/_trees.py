"""Nested tuples, lists, dicts and namedtuples, to and from C's flat lists. None holds nothing."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from kiln._convert import asarray
from kiln._core import Array, Device
from kiln._files import Tensors
from kiln._quantized import Quantized

# LEAF, None, or (the container's type, its keys if it is a dict, its items' structures). It can be hashed.
Structure: TypeAlias = Any
LEAF = ...
NUMBERS = frozenset((bool, int, float, complex))
DICTS = (dict, OrderedDict, Tensors)


def is_sequence(tree: object) -> bool:
    """Tell a list, a tuple or a namedtuple from anything else."""
    kind = type(tree)
    return kind is tuple or kind is list or (isinstance(tree, tuple) and hasattr(tree, "_fields"))


def sequence_of(kind: Any, items: Iterable[Any]) -> Any:
    """Make one of those."""
    return kind(items) if kind is tuple or kind is list else kind._make(items)


def _structure_of(tree: Any, leaves: list[Any]) -> Structure:
    if not isinstance(tree, Array):
        if is_sequence(tree):
            return type(tree), None, tuple([_structure_of(item, leaves) for item in tree])
        if type(tree) in DICTS:
            return type(tree), tuple(tree), tuple([_structure_of(item, leaves) for item in tree.values()])
        if tree is None:
            return None
    leaves.append(tree)
    return LEAF


def flatten(tree: Any) -> tuple[list[Any], Structure]:
    """Give whatever is not a container, in order, and the structure around it."""
    leaves: list[Any] = []
    return leaves, _structure_of(tree, leaves)


def _filled(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure is LEAF or structure is None:
        return structure and next(leaves)
    kind, keys, children = structure
    items = [next(leaves) if child is LEAF else _filled(child, leaves) for child in children]
    return sequence_of(kind, items) if keys is None else kind(zip(keys, items, strict=True))


def unflatten(structure: Structure, leaves: Iterable[Any]) -> Any:
    """Undo `flatten`. An iterator is left at the first leaf that is not needed."""
    return _filled(structure, iter(leaves))


def paths(structure: Structure, name: str) -> list[str]:
    """Say how each leaf is reached from a variable of this name."""
    if structure is LEAF or structure is None:
        return [name] if structure else []
    return [path for child, step in _steps(structure) for path in paths(child, name + step)]


def _steps(structure: Structure) -> Iterator[tuple[Structure, str]]:
    kind, keys, children = structure
    if hasattr(kind, "_fields"):
        return zip(children, (f".{field}" for field in kind._fields), strict=True)
    return zip(children, (f"[{key!r}]" for key in keys or range(len(children))), strict=True)


def _described(structure: Structure) -> str:
    if structure is LEAF or structure is None:
        return "an array" if structure else "None"
    kind, keys, children = structure
    return f"a {kind.__name__} " + (f"of {len(children)}" if keys is None else f"with the keys {list(keys)}")


def _items_like(structure: Structure, tree: Any) -> Any:
    _, keys, children = structure
    if keys is None:
        return tree if is_sequence(tree) and len(tree) == len(children) else None
    return [tree[key] for key in keys] if type(tree) in DICTS and tree.keys() == set(keys) else None


def leaves_like(structure: Structure, tree: Any, name: str, *, spreads: bool = False) -> list[Any]:
    """Give the leaves in the structure's order. With `spreads`, a leaf or None serves for a whole branch."""
    leaves, own = flatten(tree)
    if own == structure:
        return leaves
    if spreads and (own is LEAF or own is None):
        return [tree] * len(paths(structure, ""))
    items = _items_like(structure, tree) if isinstance(structure, tuple) else None
    if items is None:
        raise TypeError(f"{name} should be {_described(structure)}, but is {_described(own)}")
    return [
        leaf
        for (child, step), item in zip(_steps(structure), items, strict=True)
        for leaf in leaves_like(child, item, name + step, spreads=spreads)
    ]


def is_operand(leaf: object) -> bool:
    """Tell a number, or any library's array, from any other object."""
    kind = type(leaf)
    is_array = hasattr(kind, "__array__") or hasattr(kind, "__dlpack__")
    return kind in NUMBERS or (is_array and kind is not Quantized)


def device_among(leaves: Iterable[Any]) -> Device | None:
    """Give the first Kiln array's."""
    for leaf in leaves:
        if isinstance(leaf, Array):
            return leaf.device
    return None


def operands(leaves: list[Any], device: Device | None) -> tuple[Any, ...]:
    """Convert other libraries' arrays. Python's numbers stay weak."""
    return tuple(
        [x if isinstance(x, Array) or type(x) in NUMBERS else asarray(x, device=device) for x in leaves]
    )
