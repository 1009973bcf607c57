"""Derivatives of functions of nested arrays, and vmap, with JAX's signatures."""

import threading
from collections.abc import Callable, Sequence
from functools import update_wrapper, wraps
from inspect import signature
from itertools import count
from operator import index
from typing import Any

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array
from kiln._trees import (
    LEAF,
    Structure,
    device_among,
    flatten,
    leaves_like,
    operands,
    unflatten,
)
from kiln._views import moveaxis

Function = Callable[..., Any]
Positions = int | Sequence[int]


def _positions(argnums: Positions, total: int) -> list[int]:
    given = list(argnums) if isinstance(argnums, Sequence) else [argnums]
    if any(not -total <= index(i) < total for i in given):
        raise TypeError(f"argnums is {argnums}, but the call has {total} positional arguments")
    positions = [index(i) % total for i in given]
    if len(set(positions)) < len(positions):
        raise ValueError(f"argnums is {argnums}, which repeats an argument")
    return positions


def _pair(results: Any, rule: str) -> tuple[Any, Any]:
    if not isinstance(results, tuple | list) or len(results) != 2:
        raise TypeError(f"{rule}, but this one gives a {type(results).__name__}")
    return results[0], results[1]


def _with_replaced(items: Sequence[Any], positions: Sequence[int], new: Sequence[Any]) -> list[Any]:
    result = list(items)
    for position, item in zip(positions, new, strict=True):
        result[position] = item
    return result


class _Call:
    """A call that C makes, on stand-ins for the arrays in some of the arguments. The rest stay in Python."""

    def __init__(
        self,
        function: Function,
        arguments: Sequence[Any],
        keywords: dict[str, Any],
        argnums: Positions,
        has_aux: bool,
    ) -> None:
        self._function, self._arguments, self._keywords = function, arguments, keywords
        self._positions, self._has_aux = _positions(argnums, len(arguments)), has_aux
        self._is_single = not isinstance(argnums, Sequence)
        leaves, self.of_inputs = flatten(tuple([arguments[i] for i in self._positions]))
        self.device = device_among(leaves) or device_among(flatten((arguments, keywords))[0])
        self.inputs = operands(leaves, self.device)
        self.of_outputs: Structure = None
        self.aux: Any = None

    def outputs(self, stand_ins: tuple[Array, ...], _: int) -> tuple[Any, ...]:
        arguments = _with_replaced(self._arguments, self._positions, unflatten(self.of_inputs, stand_ins))
        results = self._function(*arguments, **self._keywords)
        if self._has_aux:
            results, self.aux = _pair(results, "with has_aux, a function gives a pair")
        leaves, self.of_outputs = flatten(results)
        return tuple(leaves)

    def for_core(self) -> Any:
        return self.outputs, self.inputs, self.device

    def like_inputs(self, leaves: Sequence[Any]) -> Any:
        trees = unflatten(self.of_inputs, leaves)
        return trees[0] if self._is_single else trees


def _require_floats(name: str, inputs: Sequence[Any]) -> None:
    for x in inputs:
        kind = x.dtype.name if isinstance(x, Array) else type(x).__name__
        if "float" not in kind and "complex" not in kind:
            raise TypeError(f"{name}: an argument is {kind}, which has no derivative; make it a float")


def _value_and_grad(call: _Call, holomorphic: bool) -> tuple[Array, Any]:
    """The auxiliary arrays cross too, so that they share the work of the value and the gradient."""
    _require_floats("grad", call.inputs)
    aux: list[Any] = []
    of_aux: Structure = None

    def outputs(stand_ins: tuple[Array, ...], bits: int) -> tuple[Any, ...]:
        nonlocal aux, of_aux
        value = call.outputs(stand_ins, bits)
        if call.of_outputs is not LEAF:
            raise TypeError(
                "grad: the function gives one array of shape (); for more, use has_aux or jacobian"
            )
        aux, of_aux = flatten(call.aux)
        return *value, *(x for x in aux if isinstance(x, Array))

    results = iter(_core.value_and_grad((outputs, call.inputs, call.device), holomorphic))
    gradients, value = call.like_inputs([next(results) for _ in call.inputs]), next(results)
    call.aux = unflatten(of_aux, [next(results) if isinstance(x, Array) else x for x in aux])
    return value, gradients


def value_and_grad(
    fun: Function, argnums: Positions = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function:
    """Make a function that gives `(value, gradient)`, or with `has_aux`, `((value, aux), gradient)`."""

    @wraps(fun)
    def both(*arguments: Any, **keywords: Any) -> Any:
        call = _Call(fun, arguments, keywords, argnums, has_aux)
        value, gradients = _value_and_grad(call, holomorphic)
        return (value, call.aux) if has_aux else value, gradients

    return both


def grad(fun: Function, argnums: Positions = 0, has_aux: bool = False, holomorphic: bool = False) -> Function:
    """Make a function that gives the gradient of `fun`, whose result has shape (), in the chosen arguments.

    A gradient is nested as its argument is; a sequence of `argnums` gives a tuple of them. With `has_aux`,
    `fun` gives `(value, aux)`, and the new function `(gradient, aux)`.
    """
    both = value_and_grad(fun, argnums, has_aux, holomorphic)

    @wraps(fun)
    def gradient(*arguments: Any, **keywords: Any) -> Any:
        value, gradients = both(*arguments, **keywords)
        return (gradients, value[1]) if has_aux else gradients

    return gradient


def _directions(structure: Structure, tree: Any, name: str, call: _Call) -> tuple[Any, ...]:
    """None is zero."""
    leaves = leaves_like(structure, tree, name, spreads=True)
    return tuple([x if x is None else operands([x], call.device)[0] for x in leaves])


def jvp(fun: Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False) -> Any:
    """Give `fun(*primals)` and its derivative along the tangents, by forward mode; then any aux."""
    if not isinstance(primals, tuple | list) or not isinstance(tangents, tuple | list):
        raise TypeError("jvp: the primals and the tangents are tuples or lists, with one for each argument")
    call = _Call(fun, primals, {}, range(len(primals)), has_aux)
    both = _core.jvp(call.for_core(), _directions(call.of_inputs, tangents, "jvp: tangents", call))
    results = tuple(unflatten(call.of_outputs, leaves) for leaves in both)
    return (*results, call.aux) if has_aux else results


def vjp(fun: Function, *primals: Any, has_aux: bool = False) -> Any:
    """Give `fun(*primals)`, a function from its cotangent to a tuple of the primals', and then any aux."""
    call = _Call(fun, primals, {}, range(len(primals)), has_aux)
    outputs, traced = _core.vjp(call.for_core())

    def pull_back(cotangent: Any) -> Any:
        cotangents = _directions(call.of_outputs, cotangent, "the cotangent", call)
        return call.like_inputs(_core.pull_back(traced, cotangents, len(call.inputs)))

    results = unflatten(call.of_outputs, outputs), pull_back
    return (*results, call.aux) if has_aux else results


def jacobian(
    fun: Function, argnums: Positions = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function:
    """Make a function that gives the Jacobian: nested as the outputs are, and within as the arguments are.

    A block has its output's axes and then its argument's. It uses whichever mode has less to do.
    """

    @wraps(fun)
    def blocks(*arguments: Any, **keywords: Any) -> Any:
        call = _Call(fun, arguments, keywords, argnums, has_aux)
        _require_floats("jacobian", call.inputs)
        flat, width = _core.jacobian(call.for_core(), holomorphic), len(call.inputs)
        rows = (call.like_inputs(flat[i * width : (i + 1) * width]) for i in count())
        result = unflatten(call.of_outputs, rows)
        return (result, call.aux) if has_aux else result

    return blocks


def hessian(
    fun: Function, argnums: Positions = 0, has_aux: bool = False, holomorphic: bool = False
) -> Function:
    """Make a function that gives the Jacobian of the Jacobian."""
    return jacobian(jacobian(fun, argnums, has_aux, holomorphic), argnums, has_aux, holomorphic)


def vmap(fun: Function, in_axes: Any = 0, out_axes: Any = 0) -> Function:
    """Make a function that applies `fun` at each position along an axis, and stacks the results.

    `in_axes` is an axis, None where every position gets the whole, or these nested as the positional
    arguments begin to be; `out_axes` likewise. Keyword arguments are mapped along their first axis.
    """

    @wraps(fun)
    def mapped(*arguments: Any, **keywords: Any) -> Any:
        leaves, structure = flatten((arguments, keywords))
        axes = leaves_like(structure[2][0], in_axes, "vmap: in_axes", spreads=True)
        axes += [0] * (len(leaves) - len(axes))
        chosen, device = [i for i, axis in enumerate(axes) if axis is not None], device_among(leaves)
        batches = tuple(moveaxis(asarray(leaves[i], device=device), axes[i], 0) for i in chosen)
        outputs: list[Any] = []
        places: list[Any] = []
        of_outputs: Structure = None

        def each(stand_ins: tuple[Array, ...], _: int) -> tuple[Any, ...]:
            nonlocal outputs, of_outputs, places
            given, named = unflatten(structure, _with_replaced(leaves, chosen, stand_ins))
            outputs, of_outputs = flatten(fun(*given, **named))
            places = leaves_like(of_outputs, out_axes, "vmap: out_axes", spreads=True)
            return tuple(x for x, axis in zip(outputs, places, strict=True) if axis is not None)

        stacked = iter(_core.vmap((each, batches, device)))
        placed = zip(outputs, places, strict=True)
        return unflatten(
            of_outputs, [x if to is None else moveaxis(next(stacked), 0, to) for x, to in placed]
        )

    return mapped


def checkpoint(fun: Function, *, static_argnums: Positions = ()) -> Function:
    """Make a function whose inner values reverse mode computes again, and does not keep.

    Every argument reaches `fun` as it is, so `static_argnums` changes nothing.
    """

    @wraps(fun)
    def checkpointed(*arguments: Any, **keywords: Any) -> Any:
        if not _core.derivative_depth():
            return fun(*arguments, **keywords)
        call = _Call(fun, arguments, keywords, (), False)
        outputs = _core.checkpoint(call.for_core())
        return unflatten(call.of_outputs, outputs)

    return checkpointed


def stop_gradient(x: Any) -> Any:
    """Give the same values, nested as they are, with a derivative of 0."""
    leaves, structure = flatten(x)
    return unflatten(
        structure, [_core.stop_gradient(leaf) if isinstance(leaf, Array) else leaf for leaf in leaves]
    )


class _Nesting(threading.local):
    depth = 0


class custom_vjp:
    """A function whose derivative is the rule that `defvjp` gives it."""

    def __init__(self, fun: Function, nondiff_argnums: Sequence[int] = ()) -> None:
        update_wrapper(self, fun)
        self._fun, self._nondiff_argnums = fun, tuple(nondiff_argnums)
        self._rule: tuple[Function, Function] | None = None
        self._in_fwd = _Nesting()

    def defvjp(self, fwd: Function, bwd: Function) -> None:
        """`fwd(*arguments)` gives the result and any residuals. `bwd(*nondiff, residuals, cotangent)` gives
        a tuple with a cotangent, or None, for each other argument; it must be linear in the cotangent."""
        self._rule = fwd, bwd

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        # fwd may call this function again, and each such call needs the rule for one order fewer.
        orders = _core.derivative_depth() - self._in_fwd.depth
        if not _core.derivative_depth() and any(
            map(_core.is_differentiated, flatten((arguments, keywords))[0])
        ):
            raise ValueError(
                "custom_vjp: the function must be called on the thread that takes the derivative"
            )
        if orders <= 0:
            return self._fun(*arguments, **keywords)
        if self._rule is None:
            raise TypeError(f"custom_vjp: {self._fun!r} has no rule yet; call its defvjp")
        if keywords or self._nondiff_argnums:
            bound = signature(self._fun).bind(*arguments, **keywords)
            bound.apply_defaults()
            if bound.kwargs:
                raise TypeError(f"custom_vjp: {', '.join(bound.kwargs)} cannot be passed by position")
            arguments = bound.args
        return self._with_rule(arguments, *self._rule)

    def _with_rule(self, arguments: tuple[Any, ...], fwd: Function, bwd: Function) -> Any:
        fixed = sorted(_positions(self._nondiff_argnums, len(arguments)))
        varied = [i for i in range(len(arguments)) if i not in fixed]
        leaves, structure = flatten(tuple(arguments[i] for i in varied))
        chosen = [i for i, x in enumerate(leaves) if isinstance(x, Array)]
        inputs = tuple(_core.copy(leaves[i]) for i in chosen)
        # For a first derivative fwd needs no history, and so may hand its arguments to NumPy.
        given = stop_gradient(leaves) if _core.derivative_depth() == 1 else leaves
        self._in_fwd.depth += 1
        try:
            both = fwd(*_with_replaced(arguments, varied, unflatten(structure, given)))
        finally:
            self._in_fwd.depth -= 1
        results, residuals = _pair(both, "custom_vjp: fwd gives a pair, of the result and the residuals")
        outputs, of_outputs = flatten(results)

        def rule(stand_ins: tuple[Array, ...], _: int) -> tuple[Any, ...]:
            cotangent = unflatten(of_outputs, stand_ins[len(inputs) + len(outputs) :])
            cotangents = bwd(*(arguments[i] for i in fixed), residuals, cotangent)
            if not isinstance(cotangents, tuple | list):
                raise TypeError("custom_vjp: bwd gives a tuple, with a cotangent or None for each argument")
            flat = leaves_like(structure, cotangents, "custom_vjp: bwd's result", spreads=True)
            return tuple(flat[i] for i in chosen)

        device = device_among(inputs) or device_among(outputs)
        return unflatten(of_outputs, _core.custom_vjp((rule, inputs, device), operands(outputs, device)))
