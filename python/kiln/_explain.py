"""What an evaluation would run."""

from collections.abc import Iterable

from kiln import _core
from kiln._core import Array

_STAGES = ("graph", "tasks", "program", "nests")


def explain(*arrays: Array, stages: str | Iterable[str] = "tasks") -> str:
    """Describe what `eval` would run: each kernel, what it fuses, its bytes, and why each value is stored.

    `stages` names one or more of "graph", "tasks", "program" and "nests". Nothing is run or changed.
    """
    chosen = [stages] if isinstance(stages, str) else list(stages)
    if not chosen or any(stage not in _STAGES for stage in chosen):
        raise ValueError(f"explain: stages must be one or more of {', '.join(_STAGES)}, not {stages!r}")
    graph, tasks, program, nests = (stage in chosen for stage in _STAGES)
    return _core.explain(graph, tasks, program, nests, *arrays)
