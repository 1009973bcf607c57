"""Settings for the whole suite, which runs on the device that KILN_DEVICE names."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import kiln

os.environ["SCIPY_ARRAY_API"] = "1"  # SciPy reads it when it is imported
os.environ.setdefault("KILN_IMMEDIATE", "0")  # or small arrays would test no kernel
pytest.register_assert_rewrite("support")

# Elsewhere nearly every example compiles a kernel.
_EXAMPLES = int(os.environ.get("KILN_TEST_EXAMPLES", 150 if kiln.Device().name == "cpu" else 6))
settings.register_profile(
    "kiln",
    max_examples=_EXAMPLES,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("kiln")


@pytest.fixture(autouse=True, scope="session")
def _quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture(autouse=True, scope="session")
def _references_on_one_thread():
    """BLAS's threads spin, which makes small work far slower on a busy machine."""
    with threadpool_limits({"blas": 1, "openmp": 1}):
        yield


@pytest.fixture
def real_data():
    folder = os.environ.get("KILN_TEST_DATA")
    if not folder:
        pytest.skip("KILN_TEST_DATA does not name the folder of real data")
    return Path(folder)
