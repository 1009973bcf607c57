"""The manual's samples run, its NumPy table is true, its links lead somewhere, and its reference is whole."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import kiln
from support import MPI_SETTINGS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PACKAGE = Path(kiln.__file__).parent.resolve()
C_FLAGS = [f"-I{ROOT}/include", f"-L{PACKAGE}", "-lkiln", "-lm", "-Xlinker", f"-rpath={PACKAGE}"]
WARNINGS = ["-Wall", "-Wno-unused", "-Werror"]
BLOCK = re.compile(r"^```(\w*)(?: needs=(\S+))?\n(.*?)^```$", re.M | re.S)
DEFINITION = re.compile(r"#include|static |KN_KERNEL\(|KN_CONSTANT\(")


def samples():
    for page in PAGES:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            line = text.count("\n", 0, block.start()) + 1
            if block[1] != "text":
                yield pytest.param(*block.groups(), id=f"{page.name}:{line}")


def run(*command, code=None):
    done = subprocess.run(command, input=code, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A folder with the files that the samples read, and the kiln command."""
    folder = tmp_path_factory.mktemp("manual")
    x = np.cov(np.random.default_rng(1).random((64, 200))).astype("float32")
    for name in "points", "digits":
        np.save(folder / name, x)
    np.savez(folder / "model", weights=x)
    scipy.io.mmwrite(folder / "cora.mtx", scipy.sparse.coo_array(x * (x > 0.01)))
    run("gzip", "--keep", folder / "cora.mtx")
    sources = [source for source in ROOT.glob("cli/*.c") if source.name != "worker.c"]
    run(need("cc"), "-D_GNU_SOURCE", *sources, *C_FLAGS, "-o", folder / "kiln")
    return folder


@pytest.fixture
def _among_files(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    monkeypatch.setenv("PATH", f"{files}:{Path(sys.executable).parent}", prepend=os.pathsep)
    monkeypatch.delenv("KILN_IMMEDIATE")
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE.parent))
    for name, value in (MPI_SETTINGS | {"KILN_DEVICE": kiln.Device().name}).items():
        monkeypatch.setenv(name, value)


def whole_program(code):
    if "int main(" in code:
        return code
    parts = code.split("\n\n")
    frame = (ROOT / "tests/manual/fragment.c.in").read_text()
    frame = frame.replace("/* DEFINITIONS */", "\n".join(filter(DEFINITION.match, parts)))
    return frame.replace("/* STATEMENTS */", "\n".join(part for part in parts if not DEFINITION.match(part)))


def run_c(code):
    compiler = "cc"
    if "MPI_" in code:  # as the only rank
        compiler, code = "mpicc", f"#include <kiln/mpi.h>\n\nMPI_Init(NULL, NULL);\n{code}MPI_Finalize();"
    run(need(compiler), "-xc", "-", *WARNINGS, *C_FLAGS, "-o", "sample", code=whole_program(code))
    return run("./sample", "points.npy")


def run_cuda(code):
    Path("sample.cu").write_text(whole_program(code).replace("kiln/kernel.h", "kiln/kiln.h"))
    run(need("nvcc"), "-w", "sample.cu", *C_FLAGS, "-o", "sample")
    if not kiln.Device().name.startswith("cuda"):
        pytest.skip("it compiles, but needs a CUDA GPU to run")
    return run("./sample")


def run_python(code):
    given = "from mpi4py import MPI\n" if "MPI." in code else ""
    return run(sys.executable, "-c", given + (ROOT / "tests/manual/fragment.py").read_text() + code)


def run_shell(code):
    return run("bash", "-euo", "pipefail", "-c", code)


RUNNERS = {"c": run_c, "cuda": run_cuda, "python": run_python, "sh": run_shell}


@pytest.mark.usefixtures("_among_files")
@pytest.mark.parametrize(("language", "needs", "code"), list(samples()))
def test_sample(language, needs, code):
    assert language in RUNNERS, "a block of code names its language, or else `text`"
    if needs:
        if language == "sh":
            run("bash", "-n", code=code)
        targets = re.findall(r"^([\w -]+):", (ROOT / "Makefile").read_text(), re.M)
        assert set(re.findall(r"\bmake ([a-z-]+)", code)) <= set(" ".join(targets).split())
        pytest.skip(f"it needs: {needs}")
    printed = RUNNERS[language](code)
    for promised in re.findall(r"(?:#|/\*) prints (.*?)(?: \*/)?$", code, re.M):
        assert promised in printed


@pytest.mark.usefixtures("_among_files")
def test_numpy_table():
    rows = re.findall(r"^\| `(.*)` \| `(.*)` \| `(kn_.*)` \|$", (ROOT / "docs/numpy.md").read_text(), re.M)
    assert len(rows) > 20
    a, b = np.random.default_rng(2).normal(size=(2, 4, 4)) * 3
    given = {"a": a, "b": b, "v": b[0], "i": np.array([2, 0, 2, 3])}
    for name, x in given.items():
        np.save(name, x)

    def is_write(text):
        return text.startswith(("a[0] =", "kn_assign"))

    def in_python(text, convert, names):
        names = names | {name: convert(x) for name, x in given.items()}
        exec(f"{text}; result = a" if is_write(text) else f"result = {text}", names)
        return np.asarray(names["result"])

    loads = "".join(f'kn_array *{name} = kn_load_npy(s, NULL, "{name}.npy");' for name in given)
    program = ""
    for at, (_, formula, call) in enumerate(rows):
        text = formula.replace('"', "'")
        program += f'{{ {loads} kn_save_npy("formula{at}.npy", KN_FORMULA(s, "{text}", a, b, v, i));\n'
        program += f'kn_save_npy("c{at}.npy", ({call}{", a" * is_write(call)})); }}\n'
    run_c(program)
    for at, (idiom, formula, _) in enumerate(rows):
        expected = in_python(idiom, np.array, {"np": np})
        python = in_python(formula, kiln.asarray, vars(kiln.linalg) | vars(kiln.fft) | vars(kiln))
        for result in python, np.load(f"formula{at}.npy"), np.load(f"c{at}.npy"):
            np.testing.assert_allclose(result, expected, rtol=1e-10, strict=True, err_msg=idiom)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([\w./]*)#?([\w-]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_every_public_function_has_a_comment_and_is_in_the_reference():
    reference = run(sys.executable, ROOT / "docs/reference.py")
    for header in ROOT.glob("include/kiln/*.h"):
        text = header.read_text()
        for found in re.finditer(r"^(?:KN_API|static inline) [^(]*?(\w+)\(", text, re.M):
            before = text[: found.start()]
            assert before.endswith("*/\n"), f"{found[1]} has no comment"
            assert f'id="{found[1]}"' in reference or "/* Under the macros */" in before
