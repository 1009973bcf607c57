"""The package in its surroundings: other wheels, other Pythons, and a GPU that cannot be used."""

import os
import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest

import kiln
from support import run_python

ROOT = Path(__file__).parents[2]


def test_libraries_names_the_files_that_are_loaded():
    found = kiln.libraries()
    mapped = Path("/proc/self/maps").read_text()
    for name, version in (("blas", "OpenBLAS 0."), ("lapack", "3."), ("fftw", "fftw-3"), ("fftwf", "fftw-3")):
        assert found[name].version.startswith(version)
        assert os.path.realpath(found[name].path) in mapped
    compiler = subprocess.run(["cc", "-dumpversion"], capture_output=True, text=True, check=True)
    assert compiler.stdout.strip() in found["cc"].version
    for each in found.values():
        assert each.problem if each.path is None else os.path.isfile(each.path) and each.problem is None


def test_a_missing_library_says_why(monkeypatch):
    monkeypatch.setenv("KILN_CC", "/no/cc")
    path, version, problem = kiln.libraries()["cc"]
    assert (path, version) == (None, None)
    assert "cannot run the C compiler /no/cc" in problem


def test_a_named_library_that_is_passed_over_is_reported(monkeypatch):
    monkeypatch.setenv("KILN_OPENBLAS", "/no/blas")
    printed = run_python("import kiln; print(kiln.libraries()['blas'].problem)")
    assert re.search("(KILN_OPENBLAS is passed over: cannot load|Tried) /no/blas", printed)


def test_each_of_pips_nvidia_folders_is_announced(tmp_path, monkeypatch):
    folders = [tmp_path / site / "nvidia" for site in "ab"]
    for folder in folders:
        folder.mkdir(parents=True)
        monkeypatch.setenv("PYTHONPATH", str(folder.parent), prepend=os.pathsep)
    program = "import os, kiln; print(os.environ['KILN_CUDA_WHEELS'])"
    monkeypatch.delenv("KILN_CUDA_WHEELS", raising=False)
    assert run_python(program).startswith(f"{folders[1]}:{folders[0]}")
    monkeypatch.setenv("KILN_CUDA_WHEELS", "/chosen")
    assert run_python(program) == "/chosen"


@pytest.mark.parametrize("variable", ["KILN_CUDA_WHEELS", "KILN_OPENBLAS", "KILN_FFTW", "KILN_FFTWF"])
def test_a_child_replaces_its_parents_wheels_but_not_the_users_choice(monkeypatch, variable):
    program = f"import os, kiln; print(os.environ.get('{variable}'))"
    monkeypatch.delenv(variable, raising=False)
    own = run_python(program)
    assert run_python(program.replace(variable, f"{variable}_DEFAULT")) == own
    monkeypatch.setenv(f"{variable}_DEFAULT", "/parents")
    for inherited, expected in (("/parents", own), ("/chosen", "/chosen")):
        monkeypatch.setenv(variable, inherited)
        assert run_python(program) == expected


def install_failing_driver(folder, monkeypatch, result):
    functions = set(re.findall(r"X\((cu\w+),", (ROOT / "src/backends/cuda/driver.h").read_text()))
    driver = "".join(f"int {name}(void) {{ return {result}; }}\n" for name in functions)
    build = ["cc", "-shared", "-fPIC", "-o", folder / "libcuda.so.1", "-x", "c", "-"]
    subprocess.run(build, input=driver, text=True, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder), prepend=os.pathsep)


@pytest.mark.parametrize("draw", ["standard_normal(9)", "uniform(0, 2, 9)", "choice(9, 2, replace=False)"])
def test_a_draw_warns_of_an_unusable_gpu(tmp_path, monkeypatch, draw):
    install_failing_driver(tmp_path, monkeypatch, 803)
    monkeypatch.setenv("KILN_DEVICE", "")
    run_python(f"""
        import kiln, pytest
        kiln.random.default_rng(1).normal(kiln.zeros(2, device="cpu"))
        assert "libcuda" not in open("/proc/self/maps").read()
        with pytest.warns(RuntimeWarning, match="cannot use the GPU"):
            kiln.random.default_rng(1).{draw}
    """)


@pytest.mark.parametrize(
    ("result", "device", "count"),
    [(803, "", 1), (803, "cpu", 0), (100, "", 0)],
    ids=["broken driver", "cpu chosen", "no gpu"],
)
@pytest.mark.parametrize("isolated", [False, True])
def test_an_unusable_gpu_warns_once(tmp_path, monkeypatch, result, device, count, isolated):
    install_failing_driver(tmp_path, monkeypatch, result)
    monkeypatch.setenv("KILN_DEVICE", device)
    printed = run_python(f"""
        import pathlib, warnings
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", "(?!The global interpreter lock)")
            import kiln
            for _ in range(2):
                x = kiln.arange(4, device=kiln.Device(isolated=True) if {isolated} else None)
                assert int(x.sum()) == 6 and x.device.name.endswith("cpu")
            assert not {isolated} or "libcuda" not in pathlib.Path("/proc/self/maps").read_text()
            assert len(caught) == {count}
            assert kiln.ones(1).device.name == kiln.Device().name == "cpu"
        for each in caught:
            print(each.category.__name__, each.message)
    """)
    assert len(printed.splitlines()) == count
    assert len(re.findall("RuntimeWarning .*cannot use the GPU.*starting CUDA.*803", printed)) == count


def test_none_and_notimplemented_keep_their_references():
    """Python 3.11 counts them, and runs wheels that were built with the headers of one that does not."""
    x, foreign = kiln.ones(2), object()

    def references_after_calls():
        for _ in range(1000):
            x.__add__(foreign), x.dtype.__lt__(foreign), kiln.asarray([[]], device="cpu")
        return sys.getrefcount(None), sys.getrefcount(NotImplemented)

    assert references_after_calls() == pytest.approx(references_after_calls(), abs=300)


def test_what_kiln_opens_is_bounded_and_its_licence_stated():
    package = distribution("kilnarray")
    needed = [line for line in package.requires if not re.search("extra == .(test|lint)", line)]
    assert {"cuda12", "cuda13"} <= set(package.metadata.get_all("Provides-Extra"))
    assert [line for line in needed if "<" not in line or ">=" not in line] == []
    for text in (package.read_text("licenses/NOTICE"), package.read_text("METADATA")):
        assert re.search(r"FFTW[^.]*GPL", text)
