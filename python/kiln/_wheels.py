"""Tells the library where the wheels that Kiln depends on keep theirs, without loading any."""

import os
from glob import glob
from importlib.util import find_spec


def _point_at(variable: str, package: str, library: str) -> None:
    spec = find_spec(package)
    if spec and spec.origin:
        folder = os.path.dirname(spec.origin)
        for found in glob(library, root_dir=folder):
            os.environ.setdefault(variable, os.path.join(folder, found))


def announce() -> None:
    """Set the variable that names each library's path, unless the user has."""
    _point_at("KILN_OPENBLAS", "scipy_openblas32", "lib/libscipy_openblas.so")
    _point_at("KILN_FFTW", "pyfftw", "../pyfftw.libs/libfftw3-*.so*")
    _point_at("KILN_FFTWF", "pyfftw", "../pyfftw.libs/libfftw3f-*.so*")
    if (nvidia := find_spec("nvidia")) and (folders := nvidia.submodule_search_locations):
        os.environ.setdefault("KILN_CUDA_WHEELS", os.pathsep.join(folders))
