"""Loops whose step is built once, and not again at each turn."""

from collections.abc import Callable
from functools import lru_cache, partial
from operator import index
from types import CodeType, MethodType
from typing import Any

from kiln import _core
from kiln._core import Array, Device
from kiln._loans import Loan
from kiln._trees import Structure, device_among, flatten, is_operand, leaves_like, operands, paths, unflatten
from kiln.random import Key

Step = Callable[..., Any]


def _code_of(step: Any) -> tuple[CodeType | None, int]:
    """Give the step's code, and how many of its parameters are bound already. `inspect` takes too long."""
    bound = 0
    while isinstance(step, partial | MethodType):
        bound += len(step.args) if isinstance(step, partial) else 1
        step = step.func if isinstance(step, partial) else step.__func__
    return getattr(step, "__code__", None), bound


@lru_cache(maxsize=256)
def _names(code: CodeType | None, bound: int, states: Structure) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Give the names of the arguments that are states, and of the arrays in them."""
    parameters = code.co_varnames[bound : code.co_argcount] if code else ()
    names = tuple(parameters[i] if i < len(parameters) else str(i) for i in range(len(states[2])))
    return names, tuple(path for i, name in enumerate(names) for path in paths(states[2][i], name))


class _States:
    """The leading arguments of a step, as the flat list that C carries."""

    def __init__(self, step: Step, states: tuple[Any, ...]) -> None:
        self.leaves, self.structure = flatten(states)
        self._arguments, self.names = _names(*_code_of(step), self.structure)
        for name, leaf in zip(self.names, self.leaves, strict=True):
            if not is_operand(leaf):
                raise TypeError(f"state {name} is a {type(leaf).__name__}, not an array or a number")

    def leaves_of(self, new: tuple[Any, ...]) -> list[Any]:
        leaves, structure = flatten(new)
        if structure == self.structure:
            return leaves
        if len(new) != len(self._arguments):
            raise TypeError(f"the step gave {len(self._arguments)} states, and then {len(new)}")
        named = zip(self.structure[2], new, self._arguments, strict=True)
        return [leaf for old, each, name in named for leaf in leaves_like(old, each, f"the new state {name}")]


def _key_bits(key: Key | None) -> int:
    if key is not None and not isinstance(key, Key):
        raise TypeError(f"a loop's key is a kiln.random.Key, not a {type(key).__name__}")
    if key and key.offset:
        raise ValueError(f"a loop's key has the offset 0, not {key.offset}")
    return key.stream if key else 0


def _device_for(leaves: list[Any], key: Key | None) -> Device | None:
    return device_among(leaves) or (key.device if isinstance(key, Key) else None)


def _keyword(key: Key | None, bits: int, device: Device | None) -> dict[str, Key]:
    return {"key": Key(bits, 0, key.device or device)} if key else {}


def _is_one_state(results: Any, first: Any) -> bool:
    """Tell a tuple of new states from a new state that is itself a tuple."""
    if type(results) not in (tuple, list):
        return True
    if type(results) is not type(first):
        return False
    return bool(flatten(results)[1] == flatten(first)[1])


class _Loop:
    """The first turn is a plain call. It shows which arguments are states; the others stay in Python."""

    def __init__(self, step: Step, arguments: tuple[Any, ...], key: Key | None) -> None:
        self.step, self.arguments, self.key, self.bits = step, arguments, key, _key_bits(key)
        self.device = device_among(arguments) or _device_for(flatten(arguments)[0], key)
        self.loans = [Loan(argument, self.device) for argument in arguments]

    def copies(self) -> list[Any]:
        return [loan.copy for loan in self.loans]

    def run(self, takes_turn: bool, go_on: Callable[[Any], tuple[Array, ...]]) -> Any:
        """Without `takes_turn`, what the first call computes and writes is dropped."""
        leaves, states = self._begin(takes_turn), self.states
        lent = self._keep_others(len(states.structure[2]), takes_turn)
        try:
            last = go_on((self._take_turn, leaves, states.names, self.device, self.bits, takes_turn))
        finally:
            for loan in lent:
                loan.give_back()
        whole = unflatten(states.structure, last)
        return whole[0] if self.is_single else whole

    def skip(self) -> Any:
        """Take no turn. The step is still called, to see which arguments it would replace."""
        try:
            return self.run(False, lambda common: _core.loop(common, 0))
        except (ArithmeticError, LookupError):  # what the condition is there to prevent
            copies = [Loan(argument, self.device).copy for argument in self.arguments]
            return copies[0] if len(copies) == 1 else tuple(copies)

    def _begin(self, takes_turn: bool) -> tuple[Any, ...]:
        keyword = _keyword(self.key, self.key.fold_in(0).stream, self.device) if self.key else {}
        results, first = self.step(*self.copies(), **keyword), self.arguments[0] if self.arguments else None
        self.is_single = results is not None and _is_one_state(results, first)
        new = self._as_states(results)
        if len(new) > len(self.arguments):
            raise TypeError(f"the step gives {len(new)} states, but has only {len(self.arguments)} arguments")
        self.states = states = _States(self.step, self.arguments[: len(new)])
        stepped = tuple(states.leaves_of(new))
        self.device = device_among(stepped) or self.device
        leaves = operands(states.leaves, self.device)
        if not takes_turn:
            return leaves
        # C holds the first turn to the same rules as the others.
        return _core.loop((lambda *_: stepped, leaves, states.names, self.device, 0, 0), 1)

    def _keep_others(self, count: int, gives_back: bool) -> list[Loan]:
        """Go back to the caller's own arguments after the states. NumPy's arrays stay converted."""
        loans, self.loans = self.loans[count:], []
        self.others = list(self.arguments[count:])
        for i, loan in enumerate(loans):
            if loan.is_foreign:
                self.others[i] = loan.copy if gives_back else Loan(self.others[i], self.device).copy
            elif gives_back:
                loan.give_back()
        return [loan for loan in loans if loan.is_foreign and gives_back]

    def _as_states(self, results: Any) -> tuple[Any, ...]:
        return (results,) if self.is_single else () if results is None else tuple(results)

    def call(self, function: Step, leaves: tuple[Array, ...], **keyword: Key) -> Any:
        return function(*unflatten(self.states.structure, leaves), *self.others, **keyword)

    def _take_turn(self, leaves: tuple[Array, ...], bits: int) -> tuple[Any, ...]:
        results = self.call(self.step, leaves, **_keyword(self.key, bits, self.device))
        return tuple(self.states.leaves_of(self._as_states(results)))


def loop(step: Step, steps: int, /, *arguments: Any, key: Key | None = None) -> Any:
    """Call `step(*arguments)` so many times. Its results replace the leading arguments; give the last ones.

    The values are those of the plain loop, but the caller's states are not written to. After a few calls the
    step's work is repeated without calling it, so what it does must not change later on. With a key, turn i
    also gets `key=key.fold_in(i)`.
    """
    if (count := index(steps)) < 0:
        raise ValueError(f"loop: the number of steps is {count}")
    whole = _Loop(step, arguments, key)
    return whole.run(True, lambda common: _core.loop(common, count - 1)) if count else whole.skip()


def loop_while(condition: Step, step: Step, /, *arguments: Any, key: Key | None = None) -> Any:
    """Do as `loop` does, for as long as `condition(*arguments)` is true."""
    whole = _Loop(step, arguments, key)
    flag = condition(*whole.copies())
    is_known = not (isinstance(flag, Array) and _core.is_recording())  # not within vmap or a traced step
    if is_known and not flag:
        return whole.skip()

    def goes_on(leaves: tuple[Array, ...], _: int) -> tuple[Any, ...]:
        return (whole.call(condition, leaves),)

    return whole.run(is_known, lambda common: _core.loop_while(common, goes_on))


def scan(
    step: Step,
    state: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
    *,
    key: Key | None = None,
) -> tuple[Any, Any]:
    """Call `state, y = step(state, x)` for each row x of xs. Give the last state, and every y stacked.

    All three may be nested, or None. Without xs, `length` is the number of turns. With a key, the turn for
    row i also gets `key=key.fold_in(i)`.
    """
    states, (rows, of_rows) = _States(step, (state,)), flatten(xs)
    device = _device_for(states.leaves + rows, key)
    leaves = operands(states.leaves + rows, device)
    if length is None and not rows:
        raise ValueError("scan: there is nothing to scan over, so it needs a length")
    if length == 0 and any(len(x) for x in leaves[len(states.leaves) :]):
        raise ValueError("scan: the length is 0, but xs has rows")
    of_outputs: list[Structure] = []

    def take_turn(inputs: tuple[Array, ...], bits: int) -> tuple[Any, ...]:
        each = iter(inputs)
        results = step(
            *unflatten(states.structure, each), unflatten(of_rows, each), **_keyword(key, bits, device)
        )
        if not isinstance(results, tuple | list) or len(results) != 2:
            raise TypeError("scan: the step gives a pair: the new state, and an output or None")
        if not of_outputs:
            of_outputs.append(flatten(results[1])[1])
        return *states.leaves_of((results[0],)), *leaves_like(of_outputs[0], results[1], "the step's output")

    common = take_turn, leaves, states.names, device, _key_bits(key), 0
    last = iter(_core.scan(common, index(length or 0), reverse))
    return unflatten(states.structure, last)[0], unflatten(of_outputs[0], last)
