"""kiln.explain, and the names in KILN_LOG."""

import os
import subprocess
import sys

import numpy as np
import pytest

import kiln


def stored(*shape):
    x = kiln.asarray(np.ones(shape, np.float32), copy=True)
    kiln.eval(x)
    return x


def test_it_tells_of_the_tasks_and_changes_nothing():
    x = stored(1000)
    y, z = kiln.sqrt(x * 4), -x
    kiln.synchronize()
    before = kiln.stats()
    text = kiln.explain(y, z)
    assert text.startswith(f"{x.device}: 1 kernel, 8000 bytes of new memory\n1. kernel: multiply, sqrt")
    assert text.count("stores float32 (1000,), 4000 bytes: it was asked for") == 2
    assert kiln.explain(y, z) == text
    assert kiln.stats() == before
    kiln.eval(y, z)
    assert kiln.stats()["launches"] == before["launches"] + 1
    assert kiln.explain(y) == "array 1 is already stored\nnothing to run"
    assert np.all(np.asarray(y) == 2)


def test_stages_are_chosen_by_name():
    y = kiln.exp(stored(5))
    assert "= exp(%0)" in kiln.explain(y, stages="graph")
    assert "nest of" in kiln.explain(y, stages="nests")
    headings = [line for line in kiln.explain(y, stages=["program", "tasks"]).split("\n") if line[-1:] == ":"]
    assert headings == ["tasks:", "program:"]


def test_a_long_text_comes_whole():
    arrays = [stored(2)] * 3000
    assert kiln.explain(*arrays).endswith("array 3000 is already stored\nnothing to run")


def test_a_view_sees_a_pending_write_to_its_base():
    x = stored(100, 100)
    view = x[1:]
    assert "is a view, and shares" in kiln.explain(view)
    x[0] = kiln.exp(x[1])
    kiln.explain(view, x)
    assert np.allclose(np.asarray(x)[:2, 0], [np.e, 1])


def test_a_view_of_a_calls_result_is_not_copied():
    backwards = kiln.sort(stored(5000))[::-1]
    assert kiln.explain(backwards).startswith(f"{backwards.device}: 1 call, ")


def test_mistakes_are_refused():
    with pytest.raises(TypeError, match=r"explain\(\) takes Kiln arrays"):
        kiln.explain(np.ones(3))
    for stages in ("kernels", [], ["graph", 3]):
        with pytest.raises(ValueError, match="one or more of graph, tasks, program, nests"):
            kiln.explain(stored(1), stages=stages)
    with pytest.raises(ValueError, match="arrays are on cpu and isolated:cpu"):
        kiln.explain(kiln.ones(2, device="cpu"), kiln.ones(2, device="isolated:cpu"))


def test_the_log_names_what_all_of_a_kernels_nests_fuse():
    script = "import kiln as k; x = k.arange(99.0); k.eval(k.concat([k.exp(x), k.sqrt(x[:9])]))"
    environment = {**os.environ, "KILN_LOG": "1"}
    log = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, check=True)
    (launch,) = (line for line in log.stderr.decode().splitlines() if "] ran " in line)
    assert "exp, sqrt: float64]" in launch
