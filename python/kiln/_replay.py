"""Recording a step once, and replaying it with new inputs, scalars and random keys."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array, Device
from kiln._trees import (
    NUMBERS,
    Structure,
    device_among,
    flatten,
    is_operand,
    leaves_like,
    operands,
    unflatten,
)
from kiln._typing import DeviceLike, Operand
from kiln.random import Key

MOST_RECORDINGS = 64  # of one decorated function


def _as_tuple(results: Any) -> tuple[Array, ...]:
    arrays = tuple(results) if isinstance(results, tuple | list) else (results,)
    for x in arrays:
        if not isinstance(x, Array):
            raise TypeError(f"record: a step returns an array or a tuple of arrays, not {type(x).__name__}")
    return arrays


def _takes_key(step: Callable[..., Any]) -> bool:
    try:
        return "key" in signature(step).parameters
    except ValueError:  # a built-in that does not say
        return False


def record(step: Callable[..., Any], /, *examples: Operand, device: DeviceLike = None) -> Callable[..., Any]:
    """Give a function that replays the kernels of `step(*examples)` on new inputs of those shapes and types.

    The step is called three or four times now and never again. It may not read a value that depends on its
    inputs, or write to an array from outside. If it has a parameter `key`, so has the result: a
    `kiln.random.Key`, which the step's draws must come from.

    With no examples it is a decorator, which records when it is called with new shapes or types. Then the
    arguments and results may be nested, and an argument that is no array or number is a constant.
    """
    return _recorded(step, examples, device) if examples else _recording_as_needed(step, device)


def _recorded(
    step: Callable[..., Any], examples: tuple[Operand, ...], device: DeviceLike
) -> Callable[..., Any]:
    if device is None:
        device = next((x.device for x in examples if isinstance(x, Array)), None)
    home, takes_key = Device(device), _takes_key(step)

    def call(inputs: tuple[Array, ...], bits: int) -> Any:
        return step(*inputs, key=Key(bits, 0, home)) if takes_key else step(*inputs)

    arrays = tuple(x if isinstance(x, Array) else asarray(x, device=home) for x in examples)
    copies = tuple(map(_core.copy, arrays))
    sample = call(copies, 0)
    is_single = isinstance(sample, Array)
    # An input that the step returns stays that very array, and so can be written in place again.
    returned = [
        next((i for i, x in enumerate(copies) if x is result and isinstance(examples[i], Array)), None)
        for result in _as_tuple(sample)
    ]
    del sample, copies

    def trace(inputs: tuple[Array, ...], bits: int) -> tuple[Array, ...]:
        results = _as_tuple(call(inputs, bits))
        if len(results) != len(returned):
            raise ValueError(f"record: the step gave {len(returned)} arrays, and then {len(results)}")
        outputs = tuple(x for x, i in zip(results, returned, strict=True) if i is None or x is not inputs[i])
        if len(outputs) != count:
            raise ValueError(f"record: the step gave {count} arrays, and then {len(outputs)}")
        return outputs

    count = returned.count(None)
    given = tuple(x if type(x) in NUMBERS else array for x, array in zip(examples, arrays, strict=True))
    recording = _core.record(trace, given, count, home)

    def replay(*inputs: Operand, key: Key | None = None) -> Any:
        if takes_key != isinstance(key, Key):
            raise TypeError(f"replay: the step takes {'a kiln.random.Key as' if takes_key else 'no'} `key`")
        if count < len(returned):
            inputs = tuple(asarray(x, device=home) if i in returned else x for i, x in enumerate(inputs))
        outputs = iter(_core.replay(recording, inputs, (key.stream, key.offset) if key else (0, 0), count))
        results = tuple(next(outputs) if i is None else inputs[i] for i in returned)
        return results[0] if is_single else results

    return replay


def _kind_of(leaf: Any) -> object:
    """Give what a recording depends on."""
    if isinstance(leaf, Array):
        return leaf.shape, leaf.dtype, leaf.device
    return type(leaf) if type(leaf) in NUMBERS else (type(leaf), leaf)


def _recording_as_needed(step: Callable[..., Any], device: DeviceLike) -> Callable[..., Any]:
    recordings: dict[object, tuple[Callable[..., Any], Structure]] = {}

    @wraps(step)
    def replay(*arguments: Any, **keywords: Any) -> Any:
        if _core.is_recording() or _core.derivative_depth():  # it becomes part of the enclosing function
            return step(*arguments, **keywords)
        leaves, structure = flatten((arguments, keywords))
        keys = [x for x in leaves if type(x) is Key]
        if len(keys) > 1:
            raise TypeError("record: a step takes one key; split it there for more")
        home = (
            Device(device)
            if device is not None
            else device_among(leaves) or (keys and keys[0].device) or None
        )
        leaves = [operands([x], home)[0] if not isinstance(x, Array) and is_operand(x) else x for x in leaves]
        inputs = tuple(x for x in leaves if is_operand(x))
        kinds = structure, Device(home), *(Key if type(x) is Key else _kind_of(x) for x in leaves)
        if (found := recordings.pop(kinds, None)) is None:
            found = _nested_recording(step, leaves, structure, inputs, home)
        recordings[kinds] = found  # the latest comes last
        if len(recordings) > MOST_RECORDINGS:
            recordings.pop(next(iter(recordings)), None)
        return unflatten(found[1], found[0](*inputs, key=keys[0] if keys else Key(0)))

    return replay


def _nested_recording(
    step: Callable[..., Any],
    leaves: list[Any],
    structure: Structure,
    inputs: tuple[Any, ...],
    home: DeviceLike,
) -> tuple[Callable[..., Any], Structure]:
    """Give a replay of the flattened step, and its results' structure."""
    of_results: list[Structure] = []

    def flat_step(*stand_ins: Array, key: Key) -> tuple[Array, ...]:
        each = iter(stand_ins)
        given = [next(each) if is_operand(x) else key if type(x) is Key else x for x in leaves]
        arguments, keywords = unflatten(structure, given)
        results = step(*arguments, **keywords)
        if not of_results:
            of_results.append(flatten(results)[1])
        return tuple(leaves_like(of_results[0], results, "record: the step's result"))

    return _recorded(flat_step, inputs, home), of_results[0]
