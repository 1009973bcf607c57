"""Recording a step once, and replaying it with new inputs, scalars and random keys."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array, Device
from kiln._typing import DeviceLike, Operand
from kiln.random import Key

_NUMBERS = (bool, int, float, complex)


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
    """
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
        return tuple(x for x, i in zip(results, returned, strict=True) if i is None or x is not inputs[i])

    count = returned.count(None)
    given = tuple(x if type(x) in _NUMBERS else array for x, array in zip(examples, arrays, strict=True))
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
