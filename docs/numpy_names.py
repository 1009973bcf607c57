"""Prints numpy-names.md: which of NumPy's names Kiln has."""

from collections import defaultdict
from typing import Any

import numpy

import kiln
from kiln import _host, _spellings

INTRODUCTION = """\
# NumPy's names

`docs/numpy_names.py` writes this table, from NumPy {version}.
[Python](python.md#numpys-spellings) says how the functions behave,
and [Coming from NumPy](numpy.md#differences-that-surprise) where they differ.

| in | status | names |
|---|---|---|"""
HERE, ON_THE_HOST, ABSENT = "there", "there, through NumPy on the host", "absent"


def status(ours: Any, name: str) -> str:
    if ours is kiln and name in (*_host.FUNCTIONS, "nditer", "vectorize"):
        return ON_THE_HOST
    if name in {kiln: _spellings.NUMPYS_OWN, kiln.random: kiln.random.NUMPYS_SEEDS}.get(ours, ()):
        return "there, as NumPy's own"
    if ours is kiln and name == "record":  # Kiln's is another thing
        return ABSENT
    if hasattr(ours, name):
        return HERE
    return f"{ABSENT}: {_spellings.REASONS[name]}" if ours is kiln and name in _spellings.REASONS else ABSENT


def main() -> None:
    print(INTRODUCTION.format(version=".".join(numpy.__version__.split(".")[:2])))
    for place, ours, names in (
        ("kiln", kiln, numpy.__all__),
        ("kiln.linalg", kiln.linalg, numpy.linalg.__all__),
        ("kiln.fft", kiln.fft, numpy.fft.__all__),
        ("kiln.random", kiln.random, numpy.random.__all__),
        ("kiln.Array", kiln.Array, dir(numpy.ndarray)),
    ):
        rows = defaultdict(list)
        for name in sorted(set(names)):
            if not name.startswith("_"):
                rows[status(ours, name)].append(f"`{name}`")
        for row in sorted(rows, key=lambda row: (row.startswith(ABSENT), row)):
            print(f"| `{place}` | {row} | {', '.join(rows[row])} |")


if __name__ == "__main__":
    main()
