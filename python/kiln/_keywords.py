"""NumPy's parameters for Kiln's functions: its names for them, and `out`, `order`, `where` and the rest."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Any, TypeAlias

from kiln import (
    _assemble,
    _convert,
    _core,
    _create,
    _dtypes,
    _gaps,
    _host,
    _idioms,
    _order,
    _positions,
    _products,
    _reduce,
    _shapes,
    _views,
)
from kiln._convert import asarray, astype, together
from kiln._core import Array, DType
from kiln._kinds import check_cast
from kiln._options import as_shape, check_option
from kiln._ufuncs import UFUNCS, stored

Function: TypeAlias = Callable[..., Any]

# Each serves one of NumPy's parameters. It gets the function, the first argument, the value and the others.
Handler: TypeAlias = Callable[[Function, Any, Any, dict[str, Any]], Any]


def _out(function: Function, x: Any, out: Any, others: dict[str, Any]) -> Any:
    name = function.__name__
    result = function(x, **others)
    if name not in ("clip", "matmul") and getattr(out, "shape", result.shape) != result.shape:
        raise ValueError(f"{name}: the result has shape {result.shape}, but out has shape {out.shape}")
    return stored(name, result, out, "same_kind" if name in ("clip", "concat", "matmul") else "unsafe")


def _in_order(function: Function, x: Any, order: str, others: dict[str, Any]) -> Any:
    if function.__name__ in ("ravel", "reshape"):
        shape = [others.pop("shape")] if "shape" in others else []
        return getattr(asarray(x), function.__name__)(*shape, order=order, **others)
    check_option(function.__name__, "order", order, ("K", "A", "C", "F"))
    result = function(x, **others)
    if order in "KA" or not isinstance(result, Array) or not result.ndim:
        return result
    return _shapes.asfortranarray(result) if order == "F" else _shapes.ascontiguousarray(result)


_FOLDS = {"sum": "add", "prod": "multiply", "min": "minimum", "max": "maximum"}
_FOLDS |= {"all": "logical_and", "any": "logical_or"}


def _folded(function: Function, x: Any, options: dict[str, Any]) -> Any:
    return UFUNCS[_FOLDS[function.__name__]].reduce(x, options.pop("axis", None), **options)


def _initial(function: Function, x: Any, initial: Any, others: dict[str, Any]) -> Any:
    return _folded(function, x, others | {"initial": initial})


def _where(function: Function, x: Any, where: Any, others: dict[str, Any]) -> Any:
    if function.__name__ in _FOLDS:
        return _folded(function, x, others | {"where": where})
    x, mask = together(x, where)
    mask = _core.broadcast_to(mask, x.shape)
    over: dict[str, Any] = {"axis": others.get("axis"), "keepdims": True}
    x = astype(x, others.get("dtype") or _dtypes.result_type(x, 1.0))
    count = astype(_reduce.sum(mask, **over), _core.real(x).dtype)
    result = _reduce.sum(_core.where(mask, x, 0), **over) / count
    if function.__name__ != "mean":
        squares = _reduce.sum(_core.where(mask, abs(x - result) ** 2, 0), **over)
        result = squares / _core.maximum(count - (others.get("ddof") or others.get("correction") or 0), 0)
        result = _core.sqrt(result) if function.__name__ == "std" else result
    kept = result if others.get("keepdims") else _core.copy(_core.squeeze(result, over["axis"]))
    return stored(function.__name__, kept if kept.ndim else kept[()], others.get("out"))


def _dtype(function: Function, arrays: Any, dtype: Any, others: dict[str, Any]) -> Any:
    parts, casting = together(*arrays), others.pop("casting", "same_kind")
    for x in parts:
        check_cast(function.__name__, x.dtype, DType(dtype), casting)
    return function([astype(x, dtype, copy=False) for x in parts], **others)


def _casting(function: Function, x: Any, casting: str, others: dict[str, Any]) -> Any:
    if others.get("dtype") is not None and function.__name__ != "astype":
        return _dtype(function, x, others.pop("dtype"), others | {"casting": casting})
    result = function(x, **others)
    for each in together(*([x] if function.__name__ == "astype" else x)):
        check_cast(function.__name__, each.dtype, result.dtype, casting)
    return result


def _like_shape(function: Function, x: Any, shape: Any, others: dict[str, Any]) -> Any:
    x = asarray(x)
    return function(_create.empty(as_shape(shape), x.dtype, device=x.device), **others)


def _mode(function: Function, x: Any, mode: str, others: dict[str, Any]) -> Any:
    x, positions = together(x, others.pop("indices"))
    extent = x.size if others.get("axis") is None else x.shape[others["axis"]]
    return function(x, _positions.within("take", positions, extent, mode), **others)


def _equal_nan(function: Function, x: Any, equal_nan: bool, others: dict[str, Any]) -> bool:
    a, b = together(x, others["a2"])
    return a.shape == b.shape and bool(_reduce.all((a == b) | (a != a) & (b != b) & bool(equal_nan)))


def _kind(function: Function, x: Any, kind: str, others: dict[str, Any]) -> Any:
    """Kiln's one sort is stable, and so serves for each of NumPy's."""
    check_option(
        function.__name__, "kind", kind, ("quicksort", "mergesort", "heapsort", "stable", "sort", "table")
    )
    return function(x, **others)


def _ignored(function: Function, x: Any, value: Any, others: dict[str, Any]) -> Any:
    return function(x, **others)


_HANDLERS: dict[str, Handler] = {
    "assume_unique": _ignored,
    "casting": _casting,
    "dtype": _dtype,
    "equal_nan": _equal_nan,
    "initial": _initial,
    "kind": _kind,
    "mode": _mode,
    "ndmin": lambda function, x, count, others: _shapes.with_dimensions(function(x, **others), count),
    "order": _in_order,
    "out": _out,
    "overwrite_input": _ignored,
    "shape": _like_shape,
    "subok": _ignored,
    "where": _where,
}
_DEFAULTS = {"method": "linear", "mode": "raise"}


# NumPy's functions of these names call the argument's own method, if it is not a plain array.
_METHODS = """
    all any argmax argmin argsort clip cumprod cumsum max mean min prod repeat round searchsorted squeeze std
    sum take transpose var
"""


_PLAIN = (_core.ndarray, _core.scalar, list)


def _has_own_method(x: object, name: str) -> bool:
    """As a DataFrame, one of SciPy's sparse matrices or a masked array has, but not a PyTorch tensor."""
    if getattr(x, "__array_priority__", 0) <= 0 or not hasattr(x, name):
        return False
    return not hasattr(x, "__dlpack__") or isinstance(x, _host.numpy_function("ndarray"))


def _is_for_the_host(given: dict[str, Any]) -> bool:
    """Tell whether the call is about strings, objects, dates or records."""
    if (dtype := given.get("dtype")) is not None and not isinstance(dtype, DType):
        try:
            if _host.numpy_function("dtype")(dtype).kind not in "biufc":
                return True
        except (ImportError, TypeError):
            return False
    first = next(iter(given.values()), None)
    if "object" in given and isinstance(first, list | tuple) and not _host.is_numeric(first):
        return True
    items = _host.leaves([first, given.get("values"), given.get("fill_value")])
    return any(
        type(x) is str
        or (not isinstance(x, Array) and getattr(getattr(x, "dtype", 0), "kind", "f") in "OUSMmV")
        for x in items
    )


def _spelled(function: Function, parameters: str) -> Function:
    """Let a function take NumPy's parameters, whose first few are its own positional ones by other names."""
    name, names, own = function.__name__, parameters.split(), signature(function).parameters
    leading = [each for each in own.values() if each.kind < Parameter.VAR_POSITIONAL]
    keywords = {each.name for each in own.values() if each.kind is not Parameter.POSITIONAL_ONLY}
    direct, most = keywords | set(names[: len(leading)]), len(leading)
    is_method = name in _METHODS.split()

    def translated(given: dict[str, Any]) -> Any:
        for key in list(given):
            if key not in direct:
                if key not in names:
                    raise TypeError(f"{name}() has no parameter {key!r}")
                value = given.pop(key)
                if value is None or (isinstance(value, str) and value == _DEFAULTS.get(key)):
                    continue
                if key not in _HANDLERS or names[0] not in given:
                    return on_host(given | {key: value})
                return _HANDLERS[key](spelled, given.pop(names[0]), value, given)
        arguments = []
        for key, each in zip(names, leading, strict=False):
            if key not in given and each.name not in given and each.default is Parameter.empty:
                raise TypeError(f"{name}() needs its argument {key!r}")
            arguments.append(given.pop(key) if key in given else given.pop(each.name, each.default))
        return function(*arguments, **given)

    def on_host(given: dict[str, Any]) -> Any:
        first = [given.pop(names[0])] if names[0] in given else []
        return _host.call(name, *first, **given)

    @wraps(function, ("__name__", "__doc__"))
    def spelled(*arguments: Any, **options: Any) -> Any:
        if (
            is_method
            and arguments
            and type(arguments[0]) not in _PLAIN
            and _has_own_method(arguments[0], name)
        ):
            return _host.run(_host.numpy_function(name), arguments, options)
        try:
            if len(arguments) <= most and (not options or keywords.issuperset(options)):
                return function(*arguments, **options)
            if len(arguments) > len(names) or not options.keys().isdisjoint(names[: len(arguments)]):
                raise TypeError(f"{name}() takes {', '.join(names)}, each once")
            return translated(dict(zip(names, arguments, strict=False)) | options)
        except TypeError:
            given = dict(zip(names, arguments, strict=False)) | options
            if name == "asarray" or not _is_for_the_host(given):
                raise
        return _host.call(name, *arguments, **options)

    spelled.__module__, spelled.__qualname__ = "kiln", name  # where pickle finds it
    return spelled


_REDUCTION = "a axis out keepdims"
_PARAMETERS: dict[Function, str] = {
    _assemble.clip: "a a_min a_max out",
    _assemble.concat: "arrays axis out dtype casting",
    _assemble.pad: "array pad_width mode constant_values stat_length end_values reflect_type",
    _assemble.repeat: "a repeats axis",
    _assemble.roll: "a shift axis",
    _assemble.stack: "arrays axis out dtype casting",
    _assemble.take: "a indices axis out mode",
    _assemble.take_along_axis: "arr indices axis",
    _assemble.tile: "A reps",
    _convert.asarray: "a dtype order",
    _convert.astype: "x dtype order casting subok copy",
    _create.arange: "start stop step dtype",
    _create.empty: "shape dtype order",
    _create.empty_like: "prototype dtype order subok shape",
    _create.eye: "N M k dtype order",
    _create.full: "shape fill_value dtype order",
    _create.full_like: "a fill_value dtype order subok shape",
    _create.ones: "shape dtype order",
    _create.ones_like: "a dtype order subok shape",
    _create.tril: "m k",
    _create.triu: "m k",
    _create.zeros: "shape dtype order",
    _create.zeros_like: "a dtype order subok shape",
    _gaps.nanargmax: _REDUCTION,
    _gaps.nanargmin: _REDUCTION,
    _gaps.nanmax: _REDUCTION,
    _gaps.nanmean: "a axis dtype out keepdims",
    _gaps.nanmedian: "a axis out overwrite_input keepdims",
    _gaps.nanmin: _REDUCTION,
    _gaps.nanpercentile: "a q axis out overwrite_input method keepdims weights",
    _gaps.nanprod: "a axis dtype out keepdims",
    _gaps.nanquantile: "a q axis out overwrite_input method keepdims weights",
    _gaps.nanstd: "a axis dtype out ddof keepdims",
    _gaps.nansum: "a axis dtype out keepdims",
    _gaps.nanvar: "a axis dtype out ddof keepdims",
    _idioms.array: "object dtype copy order subok ndmin",
    _idioms.array_equal: "a1 a2 equal_nan",
    _idioms.array_split: "ary indices_or_sections axis",
    _idioms.copy: "a order subok",
    _idioms.cumprod: "a axis dtype out",
    _idioms.cumsum: "a axis dtype out",
    _idioms.diag: "v k",
    _idioms.dot: "a b out",
    _idioms.hstack: "tup dtype casting",
    _idioms.identity: "n dtype",
    _idioms.median: "a axis out overwrite_input keepdims",
    _idioms.outer: "a b out",
    _idioms.percentile: "a q axis out overwrite_input method keepdims weights",
    _idioms.round: "a decimals out",
    _idioms.split: "ary indices_or_sections axis",
    _idioms.trace: "a offset axis1 axis2 dtype out",
    _idioms.unique: "ar return_index return_inverse return_counts axis",
    _idioms.vstack: "tup dtype casting",
    _order.argsort: "a axis kind",
    _order.isin: "element test_elements assume_unique invert kind",
    _order.searchsorted: "a v side sorter",
    _order.sort: "a axis kind",
    _positions.choose: "a choices out mode",
    _positions.compress: "condition a axis out",
    _products.matmul: "x1 x2 out",
    _reduce.all: f"{_REDUCTION} where",
    _reduce.any: f"{_REDUCTION} where",
    _reduce.argmax: _REDUCTION,
    _reduce.argmin: _REDUCTION,
    _reduce.max: f"{_REDUCTION} initial where",
    _reduce.mean: "a axis dtype out keepdims where",
    _reduce.min: f"{_REDUCTION} initial where",
    _reduce.prod: "a axis dtype out keepdims initial where",
    _reduce.quantile: "a q axis out overwrite_input method keepdims weights",
    _reduce.std: "a axis dtype out ddof keepdims where",
    _reduce.sum: "a axis dtype out keepdims initial where",
    _reduce.var: "a axis dtype out ddof keepdims where",
    _shapes.append: "arr values axis",
    _shapes.delete: "arr obj axis",
    _shapes.insert: "arr obj values axis",
    _shapes.ptp: _REDUCTION,
    _shapes.shape: "a",
    _views.broadcast_to: "array shape subok",
    _views.expand_dims: "a axis",
    _views.flip: "m axis",
    _views.moveaxis: "a source destination",
    _views.ravel: "a order",
    _views.reshape: "a shape order",
    _views.squeeze: "a axis",
    _views.swapaxes: "a axis1 axis2",
    _views.transpose: "a axes",
}
FUNCTIONS = {function.__name__: _spelled(function, names) for function, names in _PARAMETERS.items()}
