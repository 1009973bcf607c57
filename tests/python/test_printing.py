"""Arrays print as NumPy's do."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiln
from support import arrays, shapes


@given(arrays(shape=shapes(max_dims=3, max_side=14), special=True), st.sampled_from([1, 0.37, 1e-6, 1e9]))
def test_str(a, scale):
    a = np.asarray(a * scale) if a.dtype.kind in "fc" else a
    assert str(kiln.asarray(a)) == str(a)


@pytest.mark.parametrize("shape", [(), (0,), (0, 3), (3,), (2, 3), (11,), (40,), (50, 50)])
def test_repr_adds_the_device_to_numpys(shape):
    a = np.arange(np.prod(shape), dtype="float32").reshape(shape) + 0.5
    text = repr(kiln.asarray(a))
    theirs = re.sub(r",\s+(shape|dtype)", r", \1", repr(np.asarray(a)))
    assert re.sub(r",\s+(shape|dtype)", r", \1", text) == f"{theirs[:-1]}, device='{kiln.Device()}')"
    assert max(map(len, text.splitlines())) <= 75


def test_a_huge_array_prints_without_being_computed():
    assert str(kiln.arange(10**12) % 10) == "[0 1 2 ... 7 8 9]"


def test_format():
    assert (
        f"{kiln.asarray(0.125):.2f} {kiln.arange(2)} {kiln.int8} {kiln.int8!r}" == "0.12 [0 1] int8 kiln.int8"
    )
