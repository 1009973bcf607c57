"""Tells the library where the wheels that Kiln depends on keep theirs, without loading any."""

import os
from glob import glob
from importlib.util import find_spec


def _file_in(package: str, pattern: str) -> str | None:
    spec = find_spec(package)
    if not (spec and spec.origin):
        return None
    folder = os.path.dirname(spec.origin)
    return next((os.path.join(folder, found) for found in glob(pattern, root_dir=folder)), None)


def _set_default(variable: str, value: str | None) -> None:
    """A second variable marks the value as Kiln's, so that a child with other wheels can replace it."""
    mark = f"{variable}_DEFAULT"
    if os.environ.pop(mark, None) == os.environ.get(variable):
        os.environ.pop(variable, None)
    if value and variable not in os.environ:
        os.environ[variable] = os.environ[mark] = value


def announce() -> None:
    """Set the variable that names each library's path, unless the user has. Workers inherit them."""
    _set_default("KILN_OPENBLAS", _file_in("scipy_openblas32", "lib/libscipy_openblas.so"))
    _set_default("KILN_FFTW", _file_in("pyfftw", "../pyfftw.libs/libfftw3-*.so*"))
    _set_default("KILN_FFTWF", _file_in("pyfftw", "../pyfftw.libs/libfftw3f-*.so*"))
    nvidia = find_spec("nvidia")
    folders = nvidia.submodule_search_locations if nvidia else None
    _set_default("KILN_CUDA_WHEELS", os.pathsep.join(folders or ()))
