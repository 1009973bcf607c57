"""On a CUDA GPU, arrays pass to and from PyTorch and CuPy with the same data pointer and no race."""

import numpy as np
import pytest

import kiln
from support import ALL, small_numbers
from test_dlpack import NAME, tensor_in

# Enough work that a consumer that did not wait for it would read unfinished memory.
SIZE, STEPS = 1 << 26, 100


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        if not self.module.cuda.is_available():
            pytest.skip("PyTorch has no CUDA")

    def upload(self, a):
        return self.module.from_numpy(a).cuda()

    def download(self, tensor):
        return tensor.cpu().numpy()

    def pointer(self, tensor):
        return tensor.data_ptr()

    def stream(self, is_default):
        cuda = self.module.cuda
        return cuda.stream(cuda.default_stream() if is_default else cuda.Stream())


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")

    def upload(self, a):
        return self.module.asarray(a)

    def download(self, array):
        return array.get()

    def pointer(self, array):
        return array.data.ptr

    def stream(self, is_default):
        cuda = self.module.cuda
        return cuda.Stream.null if is_default else cuda.Stream(non_blocking=True)


@pytest.fixture(scope="module")
def gpu():
    try:
        return kiln.Device("cuda:0")
    except OSError as error:
        pytest.skip(f"there is no CUDA GPU: {error}")


@pytest.fixture(params=[Torch, CuPy])
def peer(request, gpu):
    return request.param()


def pointer(x):
    capsule = x.__dlpack__(stream=-1, max_version=(1, 0))
    tensor = tensor_in(capsule, NAME).contents
    return tensor.data + tensor.byte_offset


@pytest.mark.parametrize("dtype", ALL)
def test_every_type_keeps_its_pointer_in_both_directions(peer, gpu, dtype):
    a = small_numbers(np.random.default_rng(0), (5, 8), dtype)
    theirs = peer.upload(a)
    imported = kiln.from_dlpack(theirs)
    assert (imported.device, pointer(imported)) == (gpu, peer.pointer(theirs))
    np.testing.assert_array_equal(np.asarray(imported), a, strict=True)

    ours = kiln.asarray(a, device=gpu)
    exported = peer.module.from_dlpack(ours)
    assert peer.pointer(exported) == pointer(ours)
    np.testing.assert_array_equal(peer.download(exported), a, strict=True)


def test_bfloat16(gpu):
    torch = Torch().module
    theirs = torch.from_dlpack(kiln.arange(4, dtype=kiln.bfloat16, device=gpu))
    assert (theirs.dtype, theirs.tolist()) == (torch.bfloat16, [0, 1, 2, 3])
    assert kiln.from_dlpack(theirs * 2).tolist() == [0, 2, 4, 6]


def test_writes_to_views_show_on_the_other_side(peer, gpu):
    x = kiln.zeros((3, 4), device=gpu)
    view = peer.module.from_dlpack(x[1:, ::2].T)
    assert peer.pointer(view) == pointer(x) + 4 * 8
    view[1] = 5
    assert peer.download(view).tolist() == [[0, 0], [5, 5]]  # which also waits for the write
    assert x.tolist() == [[0, 0, 0, 0], [0, 0, 5, 0], [0, 0, 5, 0]]

    theirs = peer.upload(np.zeros((2, 3)))
    kiln.from_dlpack(theirs.T[1:])[0] = 7
    kiln.synchronize()
    assert peer.download(theirs).tolist() == [[0, 7, 0], [0, 7, 0]]


@pytest.mark.parametrize("is_default", [True, False])
def test_the_consumers_stream_waits_for_kiln(peer, gpu, is_default):
    with peer.stream(is_default):
        for start in range(3):  # only the first round has compiles to hide a race behind
            x = kiln.full(SIZE, start, dtype=kiln.float32, device=gpu)
            for _ in range(STEPS):
                x = x + 1
                kiln.eval(x)
            theirs = peer.module.from_dlpack(x)
            assert float(theirs.min()) == float(theirs.max()) == start + STEPS


@pytest.mark.parametrize("is_default", [True, False])
def test_kiln_waits_for_the_producers_stream(peer, is_default):
    with peer.stream(is_default):
        theirs = peer.upload(np.zeros(SIZE, "float32"))
        for rounds in range(1, 4):
            for _ in range(STEPS):
                theirs += 1
            x = kiln.from_dlpack(theirs)
            assert float(kiln.min(x)) == float(kiln.max(x)) == rounds * STEPS


def test_the_producer_cannot_reuse_memory_that_kiln_is_still_reading(peer, gpu):
    for _ in range(3):
        theirs = peer.upload(np.ones(SIZE, "float32"))
        x, total = kiln.from_dlpack(theirs), kiln.zeros(SIZE, dtype=kiln.float32, device=gpu)
        for _ in range(STEPS):
            total = total + x
            kiln.eval(total)
        like = theirs * 0
        del theirs, x
        overwriters = [like - 1 for _ in range(4)]
        assert float(kiln.min(total)) == STEPS
        assert float(overwriters[0].max()) == -1


def test_stream_arguments(gpu):
    x = kiln.ones(3, device=gpu)
    assert x.__dlpack_device__() == (2, 0)
    for stream in (None, -1, 1, 2, gpu.stream):
        assert kiln.from_dlpack(x.__dlpack__(stream=stream)).tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="not a stream"):
        x.__dlpack__(stream=0)
    with pytest.raises(BufferError, match="copy"):
        x.__dlpack__(dl_device=(1, 0), copy=False)
