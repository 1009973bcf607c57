"""How NumPy sees a Kiln array. NumPy is imported only when it is the caller."""

from typing import Any

from kiln import _core, _dtypes
from kiln._convert import astype
from kiln._core import Array
from kiln._dlpack import refuse_differentiated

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

# NumPy's functions that give views of what they are passed, but that first convert it.
_VIEWS_OF_A_COPY = {
    "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays", "einsum", "expand_dims", "fliplr", "flipud",
    "matrix_transpose", "ravel", "real_if_close", "rot90", "sliding_window_view",
}  # fmt: skip


def to_numpy(self: Array, /, dtype: Any = None, copy: bool | None = None) -> Any:
    """Copy to a NumPy array; bfloat16 and float8 become float32. On the CPU, `copy=False` shares memory."""
    import numpy

    refuse_differentiated(self)
    if copy is False:
        if self.device.name != "cpu" or self.dtype in _dtypes.BEYOND_NUMPY:
            raise ValueError(f"NumPy cannot use {self.dtype} on {self.device} without a copy")
        return numpy.asarray(numpy.from_dlpack(self), dtype=dtype, copy=False)
    x = astype(self, _dtypes.float32) if self.dtype in _dtypes.BEYOND_NUMPY else self
    host: Any = numpy.empty(x.shape, x.dtype.name)
    _core.read_into(x, host)
    return numpy.asarray(host, dtype=dtype)


def apply_ufunc(self: Array, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
    """Keep `ndarray + x` in Kiln, as `x + ndarray` is, and give any other ufunc NumPy arrays."""
    if method == "__call__" and not options and ufunc.__name__ in _OPERATORS:
        return getattr(_core, _OPERATORS[ufunc.__name__])(*inputs)
    if method == "__call__" and not options and ufunc.__name__ == "matmul":
        return _core.matmul(inputs[0], inputs[1], None, False)
    written = options.get("out", inputs[:1] if method == "at" else ())
    if any(isinstance(x, Array) for x in written):
        return NotImplemented

    def on_host(x: Any) -> Any:
        return to_numpy(x) if isinstance(x, Array) else x

    return getattr(ufunc, method)(*map(on_host, inputs), **{name: on_host(x) for name, x in options.items()})


def _read_only_copy(x: Any) -> Any:
    if not isinstance(x, Array) or _core.is_scalar(x):
        return x
    host = to_numpy(x)
    host.flags.writeable = False
    return host


def apply_function(self: Array, function: Any, types: Any, arguments: Any, options: Any, /) -> Any:
    """Leave the function to NumPy, but let no write to what looks like a view vanish in a copy."""
    import numpy

    others = tuple(kind for kind in types if kind is not Array)
    if function.__name__ in _VIEWS_OF_A_COPY:
        if options.get("writeable"):
            raise ValueError(f"numpy.{function.__name__} cannot give a view of a Kiln array to write to")
        arguments = tuple(map(_read_only_copy, arguments))
        options = {name: x if name == "out" else _read_only_copy(x) for name, x in options.items()}
    return numpy.empty(0).__array_function__(function, others, arguments, options)
