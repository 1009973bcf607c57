"""The elementwise functions as NumPy's ufuncs: `out`, `where` and `dtype`, and `reduce` and its kin."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from kiln import _core, _dtypes, _gaps, _host, _reduce
from kiln._assemble import ScatterOp, scatter
from kiln._convert import asarray, astype, together
from kiln._core import Array, DType
from kiln._kinds import check_cast
from kiln._options import check_option
from kiln._typing import Axes, DTypeLike, Operand
from kiln._views import broadcast_shapes

_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "add": _reduce.sum,
    "fmax": _gaps.nanmax,
    "fmin": _gaps.nanmin,
    "logical_and": _reduce.all,
    "logical_or": _reduce.any,
    "maximum": _reduce.max,
    "minimum": _reduce.min,
    "multiply": _reduce.prod,
}
_SCANS: dict[str, Callable[..., Array]] = {
    "add": _reduce.cumulative_sum,
    "maximum": _reduce.cumulative_max,
    "minimum": _reduce.cumulative_min,
    "multiply": _reduce.cumulative_prod,
}
_SCATTERS: dict[str, ScatterOp] = {"add": "add", "maximum": "max", "minimum": "min"}
_IDENTITIES = {"add": 0, "multiply": 1, "logical_and": True, "logical_or": False}


def stored(function: str, result: Array, out: Any, casting: str = "unsafe", where: Any = True) -> Any:
    """Write a result to `out`, which may be in a tuple, and give that. With None, give the result."""
    if isinstance(out, tuple) and len(out) == 1:
        out = out[0]
    if out is None:
        return result if where is True else _core.where(where, result, result.dtype(0).item())
    if not hasattr(out, "__setitem__") or not hasattr(out, "dtype") or _core.is_scalar(out):
        raise TypeError(f"{function}: out must be an array, not {out!r}")
    dtype = DType(out.dtype)
    if dtype is not result.dtype:
        check_cast(function, result.dtype, dtype, casting)
    if result.shape != out.shape and broadcast_shapes(result.shape, out.shape) != out.shape:
        raise ValueError(f"{function}: the result has shape {result.shape}, but out has shape {out.shape}")
    value = astype(result, dtype, copy=False)
    out[...] = value if where is True else _core.where(where, value, out)
    return out


def combine_on_host(function: Any, a: Array, indices: object, *b: Operand) -> None:
    """Do a NumPy ufunc's `at` on a copy, and write that back."""
    _host.run(lambda *operands, out: function.at(out, *operands), (indices, *b), {"out": a})


class ufunc(partial[Array]):
    """An elementwise function. As a `partial`, it reaches the extension with no Python code in between."""

    __name__: str
    nin: int
    nout = 1
    plain: Callable[..., Array]

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> Any:
        return _named, (self.__name__,)

    @property
    def identity(self) -> int | None:
        """What a reduction of nothing gives."""
        return _IDENTITIES.get(self.__name__)

    def _call(
        self,
        *arguments: Any,
        out: Any = None,
        where: Any = True,
        dtype: DTypeLike = None,
        casting: str = "same_kind",
        order: str = "K",
        subok: bool = True,
    ) -> Any:
        name, inputs = self.__name__, arguments[: self.nin]
        if len(arguments) == self.nin + 1 and out is None:
            out = arguments[-1]
        elif len(arguments) != self.nin:
            raise TypeError(f"{name}() takes {self.nin} positional arguments and out, not {len(arguments)}")
        check_option(name, "order", order, ("K", "A", "C", "F"))
        if dtype is not None and DType(dtype) is not _dtypes.bool:
            inputs = tuple(self._converted(inputs, DType(dtype), casting))
        result = self.plain(*inputs)
        if dtype is not None and result.dtype is not DType(dtype):
            raise TypeError(f"{name}: there is no way to compute it in {DType(dtype)}")
        return stored(name, result, out, casting, where)

    def _converted(self, inputs: tuple[Any, ...], dtype: DType, casting: str) -> list[Array]:
        arrays = together(*inputs)
        for given, x in zip(inputs, arrays, strict=True):
            is_weak = type(given) in (bool, int, float, complex)
            check_cast(
                self.__name__, _dtypes.result_type(dtype, given) if is_weak else x.dtype, dtype, casting
            )
        return [astype(x, dtype, copy=False) for x in arrays]

    def outer(self, a: Operand, b: Operand, /, **options: Any) -> Array:
        """Apply it to each element of a with each of b."""
        a, b = together(a, b)
        return self(a[(..., *[None] * b.ndim)], b, **options)

    def reduce(
        self,
        array: Operand,
        axis: Axes = 0,
        dtype: DTypeLike = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        """Fold along axes. Where Kiln has no such reduction, NumPy does it on the host."""
        name = self.__name__
        if name not in _REDUCTIONS:
            start = {} if initial is None else {"initial": initial}
            options = {"out": out, "keepdims": keepdims, "where": where, **start}
            return _host.call(f"{name}.reduce", array, axis, dtype, **options)
        x = asarray(array)
        axis = None if not x.ndim and axis in (0, -1) else axis
        widens = name in ("add", "multiply")
        if dtype is None and widens and out is not None:
            dtype = _dtypes.result_type(x, out[0] if isinstance(out, tuple) else out)
        x = x if widens else astype(x, dtype, copy=False)
        if where is not True:
            if self.identity is None and initial is None:
                raise ValueError(f"{name}: a reduction with `where` needs `initial`")
            neutral = asarray(initial if self.identity is None else self.identity, x.dtype, device=x.device)
            x = _core.where(_core.broadcast_to(together(x, where)[1], x.shape), x, neutral)
        if initial is not None and not x.size and not widens:
            result = astype(_reduce.sum(x, axis, keepdims=keepdims), x.dtype)
            return stored(name, _core.where(True, asarray(initial, x.dtype, device=x.device), result), out)
        result = _REDUCTIONS[name](x, axis, keepdims=keepdims, **({"dtype": dtype} if widens else {}))
        if initial is not None:
            result = self(asarray(initial, result.dtype, device=x.device), result)
        return stored(name, result, out)

    def accumulate(self, array: Operand, axis: int = 0, dtype: DTypeLike = None, out: Any = None) -> Any:
        """Give the running results along an axis. Where Kiln has no such scan, NumPy does it on the host."""
        name = self.__name__
        if name not in _SCANS:
            return _host.call(f"{name}.accumulate", array, axis, dtype, out=out)
        result = _SCANS[name](asarray(array, dtype), axis)
        return stored(name, astype(result, dtype, copy=False), out)

    def reduceat(self, array: Operand, indices: Operand, axis: int = 0, **options: Any) -> Any:
        """Fold the slices between these positions, on the host."""
        return _host.call(f"{self.__name__}.reduceat", array, indices, axis, **options)

    def at(self, a: Array, indices: object, /, *b: Operand) -> None:
        """Apply it in place to `a[indices]`, once for each time that an element is named."""
        name = self.__name__
        if name in ("subtract", *_SCATTERS) and len(b) == 1 and isinstance(a, Array):
            values: Any = b[0] if type(b[0]) in (int, float) else together(a, b[0])[1]
            if _dtypes.result_type(a, values) is a.dtype and a.dtype is not _dtypes.bool:
                values = asarray(values, a.dtype, device=a.device)
                return scatter(
                    a, indices, -values if name == "subtract" else values, op=_SCATTERS.get(name, "add")
                )
        if isinstance(a, Array):
            return combine_on_host(_host.numpy_function(name), a, indices, *b)
        _host.call(f"{name}.at", a, indices, *b)
        return None


UFUNCS: dict[str, ufunc] = {}


def _named(name: str) -> ufunc:
    return UFUNCS[name]


def call_by_name(name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Serve a call that has more than operands, or one such as a Series. The extension calls this."""
    if any(map(_host.has_own_rules, arguments)):
        if name in UFUNCS and hasattr(sys.modules["numpy"], name):
            return _host.call(name, *arguments, **options)
        plain = [asarray(x) if _host.has_own_rules(x) else x for x in arguments]
        return (UFUNCS.get(name) or getattr(_core, name))(*plain, **options)
    if name not in UFUNCS:
        raise TypeError(f"{name}() takes its operands by position, and nothing else")
    return UFUNCS[name]._call(*arguments, **options)


def _register(plain: Callable[..., Array], entry: Callable[..., Array], arity: int) -> ufunc:
    made = UFUNCS[plain.__name__] = ufunc(entry)
    made.__name__, made.__doc__, made.plain = plain.__name__, plain.__doc__, plain
    made.nin = arity
    return made


def elementwise(plain: Callable[..., Array]) -> ufunc:
    """Make a ufunc of a function that is written in Python."""
    arity = plain.__code__.co_argcount

    def entry(*arguments: Any, **options: Any) -> Any:
        if len(arguments) == arity and not options and not any(map(_host.has_own_rules, arguments)):
            return plain(*arguments)
        return call_by_name(plain.__name__, arguments, options)

    return _register(plain, entry, arity)


for _name in _core.elementwise_names:
    if _name not in ("imag", "real", "round", "where"):  # NumPy's are no ufuncs, and take other arguments
        _function = getattr(_core, _name)
        _register(_function, _function, _function.__text_signature__.count(","))
