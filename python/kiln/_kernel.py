"""Kernels of your own, from text."""

import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from kiln import _core
from kiln._convert import asarray
from kiln._core import Array, Future
from kiln._options import check_option
from kiln._typing import DeviceLike, Integers, Operand

Language = Literal["portable", "cuda", "ptx", "cubin", "opencl"]  # in the order of kn_language
_NOT_FINITE = {"inf": "1.0f / 0.0f", "-inf": "-1.0f / 0.0f", "nan": "0.0f / 0.0f"}


def _number(value: Any) -> Any:
    """Give NumPy's scalars as Python's, and anything else as it is."""
    return value.item() if getattr(value, "shape", None) == () and not isinstance(value, Array) else value


def _definition(name: str, value: object) -> str:
    if not (name.isascii() and name.isidentifier()):
        raise ValueError(f"the name of a constant must be an identifier, not {name!r}")
    if isinstance(value, int):
        if not -(2**63) < value < 2**64:
            raise OverflowError(f"the constant {name} does not fit in 64 bits")
        return f"#define {name} ({value:d}{'U' * (value >= 2**63)})\n"
    if isinstance(value, float):
        return f"#define {name} ({_NOT_FINITE.get(str(value), value)})\n"
    if isinstance(value, str):
        return f"#define {name} {' '.join(value.splitlines())}\n"
    raise TypeError(f"the constant {name} must be an int, a float or a str, not {type(value).__name__}")


def _way(
    *,
    grid: Integers,
    block: Integers | None = None,
    shared_bytes: int = 0,
    constants: Mapping[str, int] | None = None,
) -> tuple[object, ...]:
    settings = (f"{name}={operator.index(value):d}" for name, value in (constants or {}).items())
    return grid, block, shared_bytes, ", ".join(settings)


def _dense_stand_in(output: Array) -> Array:
    """Give what a kernel writes for an output: a base that has just those elements in order, or a copy."""
    base = output.base
    if base is None:
        return output
    is_whole = output.size == base.size > 0 and output.dtype is base.dtype and _core.is_contiguous(output)
    return base if is_whole else _core.copy(output)


class Kernel:
    """A kernel in the portable dialect, or in a device's own language. It is compiled at its first launch.

    The signature is as in C: "KN_IN(float, x), KN_OUT(float, y), KN_VALUE(int64_t, n)". `helpers` stands
    before a portable body, and each of `constants` becomes a #define.
    """

    def __init__(
        self,
        name: str,
        signature: str,
        code: str | bytes,
        *,
        language: Language = "portable",
        helpers: str = "",
        constants: Mapping[str, int | float | str] | None = None,
    ) -> None:
        language_code = check_option("Kernel", "language", language, get_args(Language))
        if constants and language in ("ptx", "cubin"):
            raise ValueError(f"{language} takes no constants")
        code = code.encode() if isinstance(code, str) else bytes(memoryview(code))
        if language != "cubin" and b"\0" in code.rstrip(b"\0"):
            raise ValueError("the code holds a null character")
        if defined := "".join(_definition(key, _number(value)) for key, value in (constants or {}).items()):
            if language == "portable":
                helpers = f"{defined}#line 1\n{helpers}"
            else:
                code = f"{defined}#line 1\n".encode() + code.removeprefix(b"\xef\xbb\xbf")
        self._handle = _core.kernel_new(name, signature, code, language_code, helpers or None)
        self._parameters = re.findall(r"KN_([A-Z]+)\s*\([^,]*,\s*(\w+)", signature)
        self.name, self.signature = name, signature

    def __repr__(self) -> str:
        return f"<kiln.Kernel {self.name}({self.signature})>"

    def launch(self, *arguments: Operand, **options: Any) -> None:
        """Run the kernel and wait for it. The options are those of `launch_async`."""
        self.launch_async(*arguments, **options).wait()

    __call__ = launch

    def launch_async(
        self,
        *arguments: Operand,
        checked: bool = False,
        device: DeviceLike = None,
        candidates: Sequence[Mapping[str, Any]] = ({},),
        **options: Any,
    ) -> Future:
        """Start the kernel. A launch that is refused raises here, and later work sees the results.

        The options are `grid`, `block`, `shared_bytes`, and `constants`, which maps names of the kernel's
        constants to other integers. Each of `candidates` has some of those options. They are timed once, and
        the fastest is taken among those whose results have the bits of the first that works.
        """
        ways = tuple(_way(**{**options, **each}) for each in candidates)
        if len(arguments) != len(self._parameters):
            raise TypeError(f"{self.name}: it takes {len(self._parameters)} arguments, not {len(arguments)}")
        given: list[Any] = list(arguments)
        written: dict[int, Array] = {}
        for i, (role, name) in enumerate(self._parameters):
            if role == "VALUE":
                given[i] = _number(given[i])
            elif role != "IN":
                self._check_output(name, given[i], written)
                written[i] = given[i]
            elif device is not None and not isinstance(given[i], Array | int | float | complex):
                given[i] = asarray(given[i], device=device)

        def run() -> Future:
            stand_ins = {i: _dense_stand_in(x) for i, x in written.items()}
            operands = tuple(stand_ins.get(i, each) for i, each in enumerate(given))
            done = _core.kernel_launch(
                self._handle, operands, tuple(stand_ins.values()), ways, checked, device
            )
            copied = [i for i, x in written.items() if stand_ins[i] is not x and stand_ins[i] is not x.base]
            for i in copied:
                written[i][...] = stand_ins[i]
            if not copied:
                return done
            return _core.eval_async(*(x if x.base is None else x.base for x in written.values()))

        return _core.as_only_writer(tuple(written.values()), run)

    def _check_output(self, name: str, x: Any, earlier: dict[int, Array]) -> None:
        try:
            _core.check_writable(x)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{self.name}: parameter {name} is written, but {error}") from None
        if any(x is other or _core.overlap(x, other) for other in earlier.values()):
            raise ValueError(f"{self.name}: parameter {name} and an earlier one both write the same array")


def shared_limit(device: DeviceLike = None) -> int:
    """Give the most bytes of shared memory that a block may have, static and dynamic together."""
    return _core.shared_limit(device)
