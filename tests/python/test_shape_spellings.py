"""A shape, an extent or an axis may be an array, Kiln's or NumPy's, or one of NumPy's integers."""

import numpy as np
import pytest

import kiln
from support import assert_same

TWOS = {"kiln": kiln.asarray, "numpy": np.array, "int64": np.int64, "uint8": np.uint8}
PAIRS = {"kiln": kiln.asarray, "numpy": np.array, "mixed": lambda s: [np.uint8(s[0]), kiln.asarray(s[1])]}
ENTRIES = ([1.0, 2.0], ([0, 1], [1, 0]))


def square():
    return kiln.arange(4.0).reshape(2, 2)


TAKING_A_PAIR = {
    "csr_array": lambda s: kiln.sparse.csr_array(ENTRIES, shape=s).toarray(),
    "csr_array of dense": lambda s: kiln.sparse.csr_array(square(), shape=s).toarray(),
    "from_coo": lambda s: kiln.sparse.from_coo(*ENTRIES[1], ENTRIES[0], shape=s).toarray(),
    "from_csc": lambda s: kiln.sparse.from_csc([0, 1, 2], [1, 0], ENTRIES[0], shape=s).toarray(),
    "broadcast_shapes": lambda s: kiln.asarray(kiln.broadcast_shapes(s, (3, 1, 1))),
    "broadcast_to": lambda s: kiln.broadcast_to(square()[0], s),
    "ones": kiln.ones,
    "reshape": lambda s: kiln.arange(4).reshape(s),
    "tile": lambda s: kiln.tile(square(), s),
    "pad": lambda s: kiln.pad(square(), (s, s)),
    "draw": lambda s: kiln.random.key(1).random(s),
    "fftn": lambda s: kiln.fft.fftn(square(), s=s, axes=(0, 1)),
}
TAKING_ONE = {
    "csr_array": lambda n: kiln.sparse.csr_array((n, n)).toarray(),
    "broadcast_shapes": lambda n: kiln.asarray(kiln.broadcast_shapes(n, (3, 1))),
    "ones": kiln.ones,
    "eye": lambda n: kiln.eye(n, n),
    "tile": lambda n: kiln.tile(square(), n),
    "sum": lambda n: kiln.sum(square()[None], axis=n),
    "tensordot": lambda n: kiln.tensordot(square(), square(), axes=n),
    "draw": lambda n: kiln.random.key(1).random(n),
}


@pytest.mark.parametrize("name", TAKING_A_PAIR)
@pytest.mark.parametrize("spelling", PAIRS)
def test_a_shape(name, spelling):
    call = TAKING_A_PAIR[name]
    assert_same(call(PAIRS[spelling]((2, 2))), np.asarray(call((2, 2))))


@pytest.mark.parametrize("name", TAKING_ONE)
@pytest.mark.parametrize("spelling", TWOS)
def test_an_extent_or_an_axis(name, spelling):
    call = TAKING_ONE[name]
    assert_same(call(TWOS[spelling](2)), np.asarray(call(2)))


@pytest.mark.parametrize("name", TAKING_A_PAIR)
def test_a_shape_of_floats_is_refused(name):
    with pytest.raises(TypeError):
        TAKING_A_PAIR[name](np.array([2.5, 2.0]))
