"""Recording a step once, and replaying it with new inputs, scalars and random keys."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array, Device
from kiln._typing import DeviceLike, Operand
from kiln.random import Key


def _as_tuple(results: Any) -> tuple[Array, ...]:
    arrays = tuple(results) if isinstance(results, tuple | list) else (results,)
    if not all(isinstance(x, Array) for x in arrays):
        raise TypeError(f"record: a step returns an array or a tuple of arrays, not {type(results).__name__}")
    return arrays


def _takes_key(step: Callable[..., Any]) -> bool:
    try:
        return "key" in signature(step).parameters
    except ValueError:  # a built-in that does not say
        return False


def record(step: Callable[..., Any], /, *examples: Operand, device: DeviceLike = None) -> Callable[..., Any]:
    """Give a function that replays the kernels of `step(*examples)` on new inputs of those shapes and types.

    The step is called three times now and never again. It may not read a value that it computes, or write to
    an array from outside. If it has a parameter `key`, so has the result: a `kiln.random.Key`, which the
    step's draws should come from.
    """
    if device is None:
        device = next((x.device for x in examples if isinstance(x, Array)), None)
    home, takes_key = Device(device), _takes_key(step)
    arrays = tuple(x if isinstance(x, Array) else asarray(x, device=home) for x in examples)

    def call(inputs: tuple[Array, ...], bits: int) -> Any:
        return step(*inputs, key=Key(bits, 0, home)) if takes_key else step(*inputs)

    sample = call(tuple(map(_core.copy, arrays)), 0)
    count, is_single = len(_as_tuple(sample)), isinstance(sample, Array)
    del sample
    recording = _core.record(lambda inputs, bits: _as_tuple(call(inputs, bits)), arrays, count, home)

    def replay(*inputs: Operand, key: Key | None = None) -> Any:
        if takes_key != isinstance(key, Key):
            raise TypeError(f"replay: the step takes {'a kiln.random.Key as' if takes_key else 'no'} `key`")
        outputs = _core.replay(recording, inputs, (key.stream, key.offset) if key else (0, 0), count)
        return outputs[0] if is_single else outputs

    return replay
