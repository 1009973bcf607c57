"""Types and scalars as NumPy's programs ask about them. Importing this module adds to both classes."""

import math
import numbers
import sys
from collections.abc import Callable
from types import GenericAlias
from typing import Any, Union

from kiln import _core, _dtypes, _host
from kiln._convert import asarray
from kiln._core import Array, DType
from kiln._options import check_option

__all__ = [
    "complexfloating", "floating", "generic", "inexact", "integer", "iscomplexobj", "isrealobj", "isscalar",
    "issubdtype", "iterable", "number", "promote_types", "signedinteger", "unsignedinteger",
]  # fmt: skip


class _Kind(type):
    """NumPy's scalars, which other libraries give, are of Kiln's kinds too."""

    def __subclasscheck__(cls, kind: type) -> bool:
        return super().__subclasscheck__(kind) or _is_numpys(kind, cls.__name__)

    def __instancecheck__(cls, x: object) -> bool:
        return super().__instancecheck__(x) or _is_numpys(type(x), cls.__name__)


def _is_numpys(kind: type, name: str) -> bool:
    return issubclass(kind, getattr(sys.modules.get("numpy"), name, ()))


class generic(metaclass=_Kind):
    """Any scalar, to `isinstance` and `issubdtype`."""


class number(generic):
    """Any scalar but a bool."""


class integer(number):
    """An integer scalar."""


class signedinteger(integer):
    """A signed integer scalar."""


class unsignedinteger(integer):
    """An unsigned integer scalar."""


class inexact(number):
    """A real or complex floating-point scalar."""


class floating(inexact):
    """A real floating-point scalar."""


class complexfloating(inexact):
    """A complex scalar."""


class _double(floating, float):
    """A float64 scalar is a Python float to `isinstance`, as NumPy's is."""


# A value of each kind fits in the kinds after it.
_CLASSES = {"b": generic, "u": unsignedinteger, "i": signedinteger, "f": floating, "c": complexfloating}
_GROUPS = ((_dtypes.bool,), _dtypes.UNSIGNED, _dtypes.SIGNED, _dtypes.REAL, _dtypes.COMPLEX)
_LETTERS = {dtype: letter for letter, group in zip(_CLASSES, _GROUPS, strict=True) for dtype in group}
_ABSTRACT = {kind.__name__: kind for leaf in _CLASSES.values() for kind in leaf.__mro__[:-1]}


def _kind_or_dtype(named: Any) -> type | DType:
    if isinstance(named, type) and named.__name__ in _ABSTRACT:  # Kiln's or NumPy's
        return _ABSTRACT[named.__name__]
    return DType(named)


def issubdtype(arg1: Any, arg2: Any) -> bool:
    """Tell whether a type is the second, or is of that kind, such as `floating`."""
    try:
        narrow, wide = _kind_or_dtype(arg1), _kind_or_dtype(arg2)
    except TypeError:  # strings, objects, dates or records
        if arg1 is _core.scalar:
            raise TypeError("issubdtype: Kiln's scalars share one class; pass x.dtype") from None
        kinds = (_host.numpy_function(x.__name__) if isinstance(x, _Kind) else x for x in (arg1, arg2))
        return bool(_host.numpy_function("issubdtype")(*kinds))
    if isinstance(wide, DType):
        return narrow is wide
    return issubclass(_CLASSES[narrow.kind] if isinstance(narrow, DType) else narrow, wide)


def promote_types(type1: Any, type2: Any, /) -> DType:
    """Give the least type that holds both."""
    return _core.promote(DType(type1), DType(type2))


def check_cast(function: str, source: DType, target: DType, casting: str) -> None:
    """Raise unless NumPy's rule of that name allows the conversion."""
    rule = check_option(function, "casting", casting, ("no", "equiv", "safe", "same_kind", "unsafe"))
    kinds = list(_CLASSES)
    keeps_kind = kinds.index(source.kind) <= kinds.index(target.kind)
    if not (source is target, source is target, _dtypes.can_cast(source, target), keeps_kind, True)[rule]:
        raise TypeError(f"{function}: the rule {casting!r} does not let {source} become {target}")


def isscalar(element: object) -> bool:
    """Tell whether it is a scalar of Kiln's or NumPy's, a number or a string."""
    return isinstance(element, generic | numbers.Number | str | bytes)


def iterable(y: Any) -> bool:
    """Tell whether `iter` takes it."""
    try:
        iter(y)
    except TypeError:
        return False
    return True


def iscomplexobj(x: object) -> bool:
    """Tell whether the type is complex, whatever the values."""
    return (x if isinstance(x, Array) else asarray(x)).dtype.kind == "c"


def isrealobj(x: object) -> bool:
    """Tell whether the type is not complex."""
    return not iscomplexobj(x)


def _numpy_dtype(self: DType) -> Any:
    """NumPy's own type, by which `numpy.dtype` accepts this one."""
    if self in _dtypes.BEYOND_NUMPY:
        raise AttributeError(f"NumPy has no {self}")
    import numpy

    return numpy.dtype(self.name)


def _class(self: DType) -> type:
    """Nothing can ask whether it is NumPy's type before that has been imported."""
    is_known = hasattr(sys.modules.get("numpy"), "dtype") and self not in _dtypes.BEYOND_NUMPY
    return type(_numpy_dtype(self)) if is_known else DType


def _as_numpy_has_it(name: str) -> property:
    return property(lambda self: getattr(_numpy_dtype(self), name), doc=f"NumPy's `dtype.{name}`.")


def _hash(self: Array, /) -> int:
    value = self.item()
    return hash(value) if value == value else object.__hash__(self)


def _of_value(function: Callable[[Any], Any]) -> Callable[[Array], Any]:
    return lambda self: function(float(self) if self.dtype.kind in "fc" else int(self))


def _of_integer(part: Callable[[Array], int]) -> property:
    def get(self: Array) -> int:
        if not isinstance(self, integer):
            raise AttributeError("only an integer scalar has a numerator and a denominator")
        return part(self)

    return property(get)


def _refuse_subclass(kind: type, /, **options: object) -> None:
    raise TypeError("Kiln's arrays cannot be subclassed; hold one in an attribute")


_FROM_NUMPY = (
    "alignment base byteorder char descr fields hasobject isnative metadata names num str subdtype type"
)
_OF_TYPES = {name: _as_numpy_has_it(name) for name in _FROM_NUMPY.split()} | {
    "__instancecheck__": lambda self, x: isinstance(x, generic) and self == getattr(x, "dtype", None),
    "__or__": lambda self, other: Union[self, other],  # noqa: UP007, for annotations
    "__ror__": lambda self, other: Union[other, self],  # noqa: UP007
    "_class": _class,
    "newbyteorder": lambda self, order="S": _numpy_dtype(self).newbyteorder(order),
    "dtype": property(_numpy_dtype),
    "kind": property(_LETTERS.__getitem__, doc="NumPy's letter for the kind: b, i, u, f or c."),
}
_OF_ARRAYS = {
    "__class_getitem__": classmethod(GenericAlias),
    "__init_subclass__": classmethod(_refuse_subclass),
}
_OF_SCALARS = {
    "__ceil__": _of_value(math.ceil),
    "__floor__": _of_value(math.floor),
    "__hash__": _hash,
    "__iter__": None,
    "__trunc__": _of_value(math.trunc),
    "as_integer_ratio": _of_value(lambda value: value.as_integer_ratio()),
    "denominator": _of_integer(lambda _: 1),
    "is_integer": _of_value(lambda value: value % 1 == 0),
    "numerator": _of_integer(int),
}
for _owner, _members in ((DType, _OF_TYPES), (Array, _OF_ARRAYS), (_core.scalar, _OF_SCALARS)):
    for _name, _member in _members.items():
        setattr(_owner, _name, _member)
numbers.Integral.register(integer)
numbers.Real.register(floating)
numbers.Complex.register(inexact)
numbers.Number.register(number)
_core.set_scalar_classes(
    {dtype: _CLASSES[kind] for dtype, kind in _LETTERS.items()} | {_dtypes.float64: _double}
)
