"""Lazy random arrays: NumPy's Generator, and the keys beneath it.

The streams are Philox4x32-10's, so a seed gives the same draws on every device, but not NumPy's.
"""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from operator import index
from typing import Any, Protocol, TypeAlias

from kiln import _core, _host
from kiln._core import Device
from kiln._random_state import RandomState, global_functions
from kiln._selections import Selections
from kiln._typing import DeviceLike

__all__ = ["Generator", "Key", "RandomState", "default_rng", "key"]

_WORD = 2**64
NUMPYS_SEEDS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64", "SeedSequence")


class _SeedSequence(Protocol):
    def generate_state(self, n_words: int, /) -> Any: ...


Seed: TypeAlias = "int | Iterable[Seed] | _SeedSequence | Key | None"


def _word(value: int, name: str) -> int:
    if not 0 <= index(value) < _WORD:
        raise ValueError(f"{name} is {value}, not from 0 to 2**64 - 1")
    return index(value)


@dataclass(frozen=True)
class Key(Selections):
    """A stream, and a place in it. It draws as a Generator does, but the same values every time.

    `key.skip(a).normal(size=b - a)` is `key.normal(size=n)[a:b]`. Two draws from one key are not independent.
    """

    stream: int
    offset: int = 0
    device: Device | None = None

    def __post_init__(self) -> None:
        _word(self.stream, "stream")
        _word(self.offset, "offset")

    def _take_key(self) -> tuple[int, int]:
        return index(self.stream), index(self.offset)

    def split(self, which: int) -> "Key":
        """Give child number `which`, independent of this key and of its other children."""
        return Key(_core.derive_key(index(self.stream), _word(which, "which"), False), 0, self.device)

    def fold_in(self, number: int) -> "Key":
        """Derive a key from a number such as a step or a rank, independent of every child."""
        return Key(_core.derive_key(index(self.stream), _word(number, "number"), True), 0, self.device)

    def skip(self, elements: int) -> "Key":
        """Give the same stream, so many elements further on."""
        return Key(self.stream, (index(self.offset) + _word(elements, "elements")) % _WORD, self.device)


def _stream_of(seed: Any) -> int:
    if hasattr(seed, "random_raw"):  # one of NumPy's bit generators, which serves only as a seed
        return int(seed.random_raw()) ^ int(seed.random_raw()) << 32 & _WORD - 1
    if hasattr(seed, "generate_state"):
        low, high = map(int, seed.generate_state(2))
        return low | high << 32
    if isinstance(seed, Iterable) and not isinstance(seed, str) and getattr(seed, "ndim", None) != 0:
        parts = [_stream_of(each) for each in seed]
        result = Key(0).split(len(parts))
    elif not hasattr(seed, "__index__"):
        raise TypeError(f"a seed is an integer or a sequence of them, not {seed!r}")
    elif (number := index(seed)) < 0:
        raise ValueError(f"a seed must not be negative, but this is {number}")
    else:
        parts = [(number >> shift) % _WORD for shift in range(64, number.bit_length(), 64)]
        result = Key(number % _WORD)
    for part in parts:
        result = result.fold_in(part)
    return result.stream


def key(seed: Seed = None, device: DeviceLike = None) -> Key:
    """Make a key from an integer, a sequence of them, NumPy's SeedSequence, or else the system's entropy.

    A seed below 2**64 gives the key that `kn_key_from_seed` gives in C.
    """
    place = None if device is None else Device(device)
    if isinstance(seed, Key):
        return Key(seed.stream, seed.offset, place or seed.device)
    return Key(secrets.randbits(64) if seed is None else _stream_of(seed), 0, place)


class Generator(Selections):
    """A source of independent draws: call number i uses `key(seed).split(i)`. Threads may share one."""

    def __init__(self, seed: Seed = None, device: DeviceLike = None) -> None:
        root = key(seed, device)
        self.device = root.device
        self._generator = _core.generator_new(root._take_key())

    def _take_key(self) -> tuple[int, int]:
        return _core.generator_next(self._generator), 0

    def next_key(self) -> Key:
        """Take the key that the next draw would have used."""
        return Key(*self._take_key(), self.device)

    def spawn(self, n_children: int) -> list["Generator"]:
        """Make independent generators on the same device. Each takes one key from this one."""
        if index(n_children) < 0:
            raise ValueError(f"spawn: n_children is {n_children}")
        return [Generator(self.next_key()) for _ in range(n_children)]

    @property
    def state(self) -> bytes:
        """The 24 bytes that `kn_generator_save` writes. Assign to it to go on from a saved state."""
        return _core.generator_save(self._generator)

    @state.setter
    def state(self, saved: bytes) -> None:
        self._generator = _core.generator_restore(saved)

    def __getstate__(self) -> tuple[bytes, Device | None]:
        return self.state, self.device

    def __setstate__(self, saved: tuple[bytes, Device | None]) -> None:
        self.state, self.device = saved

    def __repr__(self) -> str:
        return f"<kiln.random.Generator on {self.device or 'the default device'}>"


def default_rng(seed: "Seed | Generator" = None, device: DeviceLike = None) -> Generator:
    """Make a Generator from any seed that `key` takes. A Generator is returned as it is."""
    if not isinstance(seed, Generator):
        return Generator(seed, device)
    if device is not None and Device(device) is not Device(seed.device):
        raise ValueError(f"default_rng: the generator draws on {Device(seed.device)}, not on {device}")
    return seed


_GLOBAL = global_functions()
__all__ += _GLOBAL


def __getattr__(name: str) -> Any:
    """Give NumPy's global functions, such as `seed` and `rand`, whose names would hide `bytes` here."""
    if name in NUMPYS_SEEDS:
        return _host.numpy_function(f"random.{name}")
    if name not in _GLOBAL:
        raise AttributeError(f"module 'kiln.random' has no attribute {name!r}")
    return _GLOBAL[name]
