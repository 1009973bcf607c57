"""Each program gets the kernels that its file in tests/corpus shows. KILN_TEST_REWRITE=1 writes the files."""

import difflib
import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import kiln
from corpus_programs import WITH_PRODUCTS, all_programs

CORPUS = Path(__file__).parents[1] / "corpus"
TARGETS = "cpu", "gpu"
PROGRAMS = all_programs()
# Their scatters and transforms run when they are called, which shows nothing and takes long to compile.
LEFT_OUT = {("gpu", "deposit"), ("gpu", "split_step")}
CASES = [(target, name) for target in TARGETS for name in PROGRAMS if (target, name) not in LEFT_OUT]
REWRITES = os.environ.get("KILN_TEST_REWRITE") == "1"


def stored_zeros(shape, device):
    """From the host, so that no kernel is compiled."""
    x = kiln.asarray(np.zeros(shape, np.float32), device=device, copy=True)
    kiln.eval(x)
    return x


@cache
def device_for(target):
    """The GPU's files are PoCL's, since a device's size chooses its tiles."""
    for device in kiln.__array_namespace_info__().devices():
        if device.name == "cpu" if target == "cpu" else "Portable Computing Language" in device.description:
            return device.name
    return pytest.skip("PoCL is not installed")


@cache
def has_blas(device):
    x = stored_zeros((512, 512), device)
    return "call: matmul" in kiln.explain(x @ x)


def explanation(program, device):
    inputs = [stored_zeros(shape, device) for shape in program.shapes]
    before = kiln.stats(device)["launches"]
    results = program.function(*inputs)
    early = kiln.stats(device)["launches"] - before
    text = kiln.explain(*results) if isinstance(results, tuple) else kiln.explain(results)
    text = text.replace(device, "opencl:0", 1) if device != "cpu" else text  # wherever PoCL comes
    return f"some work ran as the program was built\n{text}\n" if early else f"{text}\n"


@pytest.mark.parametrize(("target", "name"), CASES)
def test_a_program_keeps_its_kernels(target, name):
    device = device_for(target)
    if name in WITH_PRODUCTS and not has_blas(device):
        pytest.skip("without a BLAS, products are generated kernels")
    path, now = CORPUS / target / f"{name}.txt", explanation(PROGRAMS[name], device)
    if REWRITES:
        path.write_text(now)
    pinned = path.read_text() if path.exists() else ""
    if now != pinned:
        diff = difflib.unified_diff(pinned.splitlines(True), now.splitlines(True), str(path), "now")
        pytest.fail(f"{''.join(diff)}\nIf that is meant, run again with KILN_TEST_REWRITE=1.", pytrace=False)


def test_every_file_has_a_program():
    strays = [path for path in CORPUS.glob("*/*") if (path.parent.name, path.stem) not in CASES]
    assert not strays
