"""How NumPy sees a Kiln array. NumPy is imported only when it is the caller."""

from typing import Any

from kiln import _core, _dtypes
from kiln._convert import astype
from kiln._core import Array

# The ufuncs through which NumPy's operators reach a Kiln array on their right, by Kiln's names for them.
_SAME_NAMES = (
    "add subtract multiply divide floor_divide remainder bitwise_and bitwise_or bitwise_xor "
    "less less_equal greater greater_equal equal not_equal"
)
_OPERATORS = {name: name for name in _SAME_NAMES.split()} | {
    "power": "pow",
    "left_shift": "bitwise_left_shift",
    "right_shift": "bitwise_right_shift",
}


def to_numpy(self: Array, /, dtype: Any = None, copy: bool | None = None) -> Any:
    """Copy the elements to a NumPy array; bfloat16 becomes float32. On the CPU, `copy=False` shares them."""
    import numpy

    if copy is False:
        if self.device.name != "cpu" or self.dtype is _dtypes.bfloat16:
            raise ValueError(f"NumPy cannot use {self.dtype} on {self.device} without a copy")
        return numpy.asarray(numpy.from_dlpack(self), dtype=dtype, copy=False)
    x = astype(self, _dtypes.float32) if self.dtype is _dtypes.bfloat16 else self
    host: Any = numpy.empty(x.shape, x.dtype.name)
    _core.read_into(x, host)
    return numpy.asarray(host, dtype=dtype)


def apply_ufunc(self: Array, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
    """Keep `ndarray + x` in Kiln, as `x + ndarray` is, and give any other ufunc NumPy arrays."""
    if method == "__call__" and not options and ufunc.__name__ in _OPERATORS:
        return getattr(_core, _OPERATORS[ufunc.__name__])(*inputs)
    if method == "__call__" and not options and ufunc.__name__ == "matmul":
        return _core.matmul(inputs[0], inputs[1], False)
    written = options.get("out", inputs[:1] if method == "at" else ())
    if any(isinstance(x, Array) for x in written):
        return NotImplemented

    def on_host(x: Any) -> Any:
        return to_numpy(x) if isinstance(x, Array) else x

    return getattr(ufunc, method)(*map(on_host, inputs), **{name: on_host(x) for name, x in options.items()})
