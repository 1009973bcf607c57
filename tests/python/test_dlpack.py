"""DLPack in both directions, with NumPy and with tensors that are built here."""

import ctypes
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import kiln
from support import arrays, assert_same, run_python, settled_live_bytes

lends_memory = pytest.mark.skipif(kiln.Device().isolated, reason="an isolated device lends no memory")
Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
READ_ONLY, IS_COPIED = 1, 2


class Tensor(ctypes.Structure):
    """DLManagedTensorVersioned."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", Deleter),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


NAME = b"dltensor_versioned"
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
tensor_in = ctypes.PYFUNCTYPE(ctypes.POINTER(Tensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Producer:
    """Lends four of six int64s, after a byte offset, and notes each thread that deletes the tensor."""

    def __init__(self, major=1):
        self.data, self.deleted_on = np.arange(6), []
        deleter = Deleter(lambda _: self.deleted_on.append(threading.current_thread()))
        self.tensor = Tensor(
            major=major,
            deleter=deleter,
            data=self.data.ctypes.data,
            device_type=1,
            ndim=1,
            bits=64,
            lanes=1,
            shape=(ctypes.c_int64 * 1)(4),
            byte_offset=16,
        )

    def __dlpack__(self, **_):
        return new_capsule(ctypes.addressof(self.tensor), NAME, None)

    def __dlpack_device__(self):
        return 1, 0


class Legacy:
    """A producer from before DLPack 1.0."""

    def __init__(self, array):
        self.array, self.__dlpack_device__ = array, array.__dlpack_device__

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


def test_negative_strides():
    a = np.arange(6).reshape(2, 3)
    assert kiln.from_dlpack(a[:, ::-1]).tolist() == [[2, 1, 0], [5, 4, 3]]
    assert np.from_dlpack(kiln.asarray(a, device="cpu")[:, ::-1]).tolist() == [[2, 1, 0], [5, 4, 3]]


def test_a_byte_offset_and_release_on_another_thread():
    producer = Producer()
    seen = []

    def use():  # a free-threaded Python frees an object on the thread that made it
        x = kiln.from_dlpack(producer)
        seen.extend([x.tolist(), list(producer.deleted_on)])

    thread = threading.Thread(target=use)
    thread.start()
    thread.join()
    assert seen == [[2, 3, 4, 5], []]
    assert producer.deleted_on == [thread]


def test_another_major_version_is_deleted_and_refused():
    producer = Producer(major=2)
    with pytest.raises(ValueError, match="version 2"):
        kiln.from_dlpack(producer, copy=False)
    assert len(producer.deleted_on) == 1


class Foreign:
    """An array on a device that Kiln cannot use, which moves to the host if it is asked to."""

    def __init__(self, device):
        self.device = device

    def __dlpack__(self, *, dl_device=None, copy=None, **options):
        if dl_device != (1, 0) or copy is False:
            raise BufferError("that takes a copy")
        return np.arange(3).__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device


@pytest.mark.parametrize("foreign", [(10, 0), (2, 999)], ids=["rocm", "absent cuda"])
def test_a_foreign_device_is_asked_for_a_copy_on_the_host(foreign):
    for convert in (kiln.from_dlpack, kiln.asarray):
        for device in (kiln.Device("cpu"), kiln.Device()):
            x = convert(Foreign(foreign), device=device)
            x[0] = 7
            assert (x.device, x.tolist()) == (device, [7, 1, 2])
    with pytest.raises(BufferError, match="takes a copy"):
        kiln.from_dlpack(Foreign(foreign), device="cpu", copy=False)
    with pytest.raises((BufferError, OSError), match=r"type 10|cuda:999"):
        kiln.from_dlpack(Foreign(foreign))


@pytest.mark.parametrize("stride", [8, 9])
def test_misaligned_data_is_copied_unless_that_is_forbidden(stride):
    a = np.ndarray(3, np.float64, bytearray(32), offset=1, strides=stride)
    a[:] = 1, 2, 3
    copied, unasked = kiln.from_dlpack(a, copy=True), kiln.from_dlpack(a)
    copied[0] = 7
    assert (copied.tolist(), unasked.tolist(), a.tolist()) == ([7, 2, 3], [1, 2, 3], [1, 2, 3])
    with pytest.raises(ValueError, match="read-only"):
        unasked[0] = 7
    with pytest.raises((ValueError, BufferError), match=r"aligned|strides"):
        kiln.from_dlpack(a, copy=False)


@pytest.mark.parametrize("dtype", ["int16", "float64", "complex128"])
@pytest.mark.parametrize("adapt", [Legacy, np.ndarray.__dlpack__])
def test_misaligned_data_is_copied_where_the_producer_cannot_be_asked(adapt, dtype):
    a = np.ndarray((3, 4), dtype, bytearray(200), offset=1)
    a.flat = range(12)
    for part in (a, a[::-1, 1::2], a.T[::-2], a[1, 1, ...]):
        copied, unasked = kiln.from_dlpack(adapt(part), copy=True), kiln.from_dlpack(adapt(part))
        assert copied.tolist() == unasked.tolist() == part.tolist()
        assert (copied.flags.writeable, unasked.flags.writeable) == (True, False)
        with pytest.raises(ValueError, match="aligned"):
            kiln.from_dlpack(adapt(part), copy=False)


@given(arrays(), st.sampled_from([lambda x: x, Legacy]), st.data())
def test_imports_share_memory(a, adapt, data):
    part = a[data.draw(hnp.basic_indices(a.shape))]
    part = np.asarray(part).T
    x = kiln.from_dlpack(adapt(part))
    assert_same(x, part)
    x[...] = 1
    assert (part == 1).all()
    part[...] = 0
    assert_same(x, part)


@given(arrays(), st.data())
def test_exported_views_alias_their_base(a, data):
    key = data.draw(hnp.basic_indices(a.shape).filter(lambda key: isinstance(a[key], np.ndarray)))
    x = kiln.asarray(a, device="cpu")
    earlier, built = x[key], x * x
    lent = np.from_dlpack(earlier.T).T
    np.testing.assert_array_equal(lent, a[key], strict=True)
    assert_same(built, a * a)
    lent[...] = a[key] = 1
    assert_same(x, a)
    assert_same(earlier, a[key])
    x[...] = 0
    assert not lent.any()


def test_lending_does_not_reach_copies_or_earlier_expressions():
    x = kiln.asarray(np.ones(3), device="cpu")
    copy, built = kiln.asarray(x, copy=True), x * 2
    np.from_dlpack(x)[:] = 9
    assert (x.tolist(), copy.tolist(), built.tolist()) == ([9] * 3, [1] * 3, [2] * 3)


@lends_memory
def test_kilns_own_arrays_on_any_device():
    x = kiln.arange(6)
    for shared in (kiln.from_dlpack(x[1::2]), kiln.from_dlpack(Legacy(x[1::2]))):
        assert shared.device is x.device
        shared += 10
    kiln.from_dlpack(x, copy=True)[0] = 99
    assert x.tolist() == np.from_dlpack(x, device="cpu").tolist() == [0, 21, 2, 23, 4, 25]
    assert kiln.from_dlpack(np.arange(2), device=x.device).device is x.device


def test_the_read_only_flag():
    a = np.arange(3)
    a.flags.writeable = False
    x = kiln.from_dlpack(a)
    for target in (x, x[1:], x[None].T):
        with pytest.raises(ValueError, match="read-only"):
            target[0] = 1
        assert not np.from_dlpack(target).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        x.__dlpack__()


@pytest.mark.parametrize(("copy", "flags"), [(None, 0), (False, 0), (True, IS_COPIED)])
@lends_memory
def test_the_copied_flag(copy, flags):
    capsule = kiln.ones(3).__dlpack__(max_version=(1, 0), copy=copy)
    assert tensor_in(capsule, NAME).contents.flags == flags


@lends_memory
def test_a_capsule_is_used_once():
    capsule = kiln.ones(3).__dlpack__()
    assert kiln.from_dlpack(capsule).tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="unused"):
        kiln.from_dlpack(capsule)


def test_the_cpu_has_no_streams():
    with pytest.raises(ValueError, match="stream"):
        kiln.ones(3, device="cpu").__dlpack__(stream=1)


@pytest.mark.parametrize("max_version", [None, (1, 0)])
@lends_memory
def test_an_unused_capsule_frees_its_memory(max_version):
    live = settled_live_bytes()
    capsule = kiln.ones(100_000)[1:].__dlpack__(max_version=max_version)
    assert kiln.stats()["live_bytes"] >= live + 800_000
    del capsule
    assert kiln.stats()["live_bytes"] <= live


@pytest.mark.parametrize("share", [kiln.from_dlpack, lambda a: kiln.asarray(a, copy=False)])
def test_the_producer_lives_as_long_as_a_view_needs_it(share):
    a = np.ones(3)
    references = sys.getrefcount(a)
    tail = share(a)[1:]
    doubled = tail * 2
    assert sys.getrefcount(a) > references
    del tail
    assert doubled.tolist() == [2, 2]
    assert sys.getrefcount(a) == references


def test_a_frozen_producer_lives_as_long_as_an_expression_needs_it():
    a = np.ones(3)
    references = sys.getrefcount(a)
    doubled = kiln.from_dlpack(a, frozen=True) * 2
    assert sys.getrefcount(a) > references
    assert doubled.tolist() == [2, 2, 2]
    assert sys.getrefcount(a) == references


def test_exit_with_memory_on_loan_and_work_pending():
    printed = run_python("""
        import atexit
        held = []
        atexit.register(held.clear)
        import kiln, numpy
        held.append(kiln.from_dlpack(numpy.ones(10**6)))
        lent = numpy.from_dlpack(kiln.asarray(numpy.ones(10**6), copy=False))
        pending = kiln.sin(held[0])
        kiln.eval(pending)
        print("done")
    """)
    assert printed == "done"
