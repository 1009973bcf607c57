"""The sparse matrix, with SciPy's spellings. SciPy is imported only by `to_scipy`."""

from collections.abc import Sequence
from numbers import Number
from operator import index
from typing import Any, Self

from kiln import _core, _dtypes
from kiln._assemble import concat
from kiln._convert import asarray, astype
from kiln._core import Array, Device, DType
from kiln._options import as_shape
from kiln._order import nonzero
from kiln._reduce import max as greatest
from kiln._reduce import sum as total
from kiln._typing import DeviceLike, DTypeLike, Operand, SparseHandle
from kiln._views import broadcast_to

SUM = 0


def _index_vector(x: Any, device: DeviceLike) -> Array:
    return asarray(x, dtype=_dtypes.int64 if isinstance(x, Sequence) and not x else None, device=device)


def build(
    form: str,
    first: Any,
    second: Any,
    data: Any,
    shape: Sequence[int] | None,
    device: DeviceLike,
    order: bool,
    dtype: DTypeLike = None,
) -> tuple[SparseHandle, tuple[Array, Array]]:
    """Take the C API's two index vectors. Without a shape, give the least one that holds the entries."""
    device = device or next((x.device for x in (data, first, second) if isinstance(x, Array)), None)
    first, second = _index_vector(first, device), _index_vector(second, device)
    if shape is None:
        if not first.size or not second.size:
            raise ValueError("a sparse matrix with no entries needs a shape")
        shape = (int(greatest(first)) + 1 if form == "coo" else first.size - 1, int(greatest(second)) + 1)
        shape = shape[::-1] if form == "csc" else shape
    shape, data = as_shape(shape), asarray(data, dtype, device=device)  # before duplicates are added up
    if len(shape) < 2 or (len(shape) > 2 and tuple(shape[:-2]) != data.shape[:-1]):
        raise ValueError(f"{tuple(shape)} is not the shape of a matrix with data of shape {data.shape}")
    return _core.sparse_from_indices(form, shape[-2:], first, second, data, order)


def _handle_of(x: Any, shape: Sequence[int] | None, dtype: DTypeLike, device: DeviceLike) -> SparseHandle:
    parts: tuple[str, Any, Any, Any]
    if isinstance(x, csr_array):
        x = x if dtype is None else x.astype(dtype)
        handle: SparseHandle = x._handle
        return handle if device is None else _core.sparse_to_device(handle, device)
    if hasattr(x, "tocoo"):
        shape = x.shape
        if x.format in ("csr", "csc"):
            parts = x.format, x.indptr, x.indices[: x.nnz], x.data[: x.nnz]
        else:
            x = x.tocoo()
            parts = "coo", x.row, x.col, x.data
    elif not isinstance(x, tuple):
        return _core.sparse_from_dense(asarray(x, dtype, device=device))
    elif len(x) == 3:
        parts = "csr", x[2], x[1], x[0]
    elif len(x) == 2 and not getattr(x[1], "ndim", hasattr(x[1], "__len__")):
        parts, shape = ("coo", [], [], 0.0), (index(x[0]), index(x[1]))
    elif len(x) == 2 and len(x[1]) == 2:
        parts = "coo", x[1][0], x[1][1], x[0]
    else:
        raise TypeError("csr_array: a tuple must be (data, (row, col)), (data, indices, indptr) or a shape")
    form, first, second, data = parts
    return build(form, first, second, data, shape, device, False, dtype)[0]


class csr_array:
    """A sparse matrix on one device, which never changes. Its data may have leading batch axes.

    It is made from any of SciPy's sparse matrices, a dense array, `(data, (row, col))`,
    `(data, indices, indptr)` or a shape. Entries are put in order, and duplicates are added up.
    """

    __slots__ = ("__weakref__", "_handle")
    __array_ufunc__ = None  # so that NumPy leaves `ndarray @ S` to this class
    format = "csr"

    def __init__(
        self,
        x: object,
        /,
        shape: Sequence[int] | None = None,
        dtype: DTypeLike = None,
        *,
        device: DeviceLike = None,
    ) -> None:
        self._handle = _handle_of(x, shape, dtype, device)
        if shape is not None and as_shape(shape) not in (self.shape, self.shape[-2:]):
            raise ValueError(f"csr_array: the matrix has shape {self.shape}, not {tuple(shape)}")

    @classmethod
    def _around(cls, handle: SparseHandle) -> Self:
        self = object.__new__(cls)
        self._handle = handle
        return self

    def _beside(self, x: Operand) -> Array:
        """Bring what is not a Kiln array to this matrix's device."""
        return x if isinstance(x, Array) else asarray(x, device=self.device)

    def _as_matrix(self, x: object) -> "csr_array | None":
        """Bring one of SciPy's matrices to this one's device. What is not sparse gives None."""
        if isinstance(x, csr_array):
            return x
        return csr_array(x, device=self.device) if hasattr(x, "tocoo") else None

    @property
    def data(self) -> Array:
        """The stored values, of shape (..., nnz). Like the indices they are read-only: see `with_data`."""
        return _core.make_read_only(_core.sparse_values(self._handle))

    @property
    def indices(self) -> Array:
        """Each entry's column."""
        return _core.make_read_only(_core.sparse_column_indices(self._handle))

    col = indices

    @property
    def row(self) -> Array:
        """Each entry's row."""
        return _core.make_read_only(_core.sparse_row_indices(self._handle))

    @property
    def indptr(self) -> Array:
        """Where each row's entries start, with their number last."""
        return _core.make_read_only(_core.sparse_row_starts(self._handle))

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.data.shape[:-1], *_core.sparse_sizes(self._handle)[:2])

    @property
    def ndim(self) -> int:
        return self.data.ndim + 1

    @property
    def nnz(self) -> int:
        """The number of stored entries of one matrix, zeros included."""
        return _core.sparse_sizes(self._handle)[2]

    @property
    def dtype(self) -> DType:
        return self.data.dtype

    @property
    def device(self) -> Device:
        return self.data.device

    def transpose(self) -> Self:
        """Swap rows and columns. The transposed pattern is worked out once."""
        return self._around(_core.sparse_transpose(self._handle))

    @property
    def T(self) -> Self:
        return self.transpose()

    mT = T

    def with_data(self, data: Operand, /) -> Self:
        """Give the same pattern with other values: a scalar, or an array of shape (..., nnz)."""
        return self._around(_core.sparse_with_values(self._handle, self._beside(data)))

    def astype(self, dtype: DTypeLike) -> Self:
        return self.with_data(astype(self.data, dtype, copy=False))

    def conj(self) -> Self:
        return self.with_data(_core.conj(self.data))

    def to_device(self, device: DeviceLike, /) -> Self:
        return self._around(_core.sparse_to_device(self._handle, device))

    def toarray(self) -> Array:
        """Give the dense form, as a Kiln array."""
        return _core.sparse_to_dense(self._handle)

    todense = toarray

    def to_scipy(self) -> Any:
        """Copy to a `scipy.sparse.csr_array`. SciPy has no 8- or 16-bit floats, so those become float32."""
        from scipy import sparse  # type: ignore[import-untyped, unused-ignore]

        if self.ndim > 2:
            raise ValueError(f"to_scipy: SciPy's CSR holds one matrix, not a batch of shape {self.shape}")
        data = astype(self.data, _dtypes.float32) if self.dtype in _dtypes.NARROW else self.data
        return sparse.csr_array(tuple(x.__array__() for x in (data, self.indices, self.indptr)), self.shape)

    def diagonal(self, k: int = 0) -> Array:
        """Give the elements (i, i + k)."""
        return _core.sparse_diagonal(self._handle, k)

    def sum(self, axis: int | None = None) -> Array:
        """Add up all elements, or those along one of the last two axes."""
        if axis is None:
            return total(self.data)
        if axis not in (-1, -2, self.ndim - 1, self.ndim - 2):
            raise ValueError(f"sum: axis {axis} is neither of the last two of shape {self.shape}")
        lines = self if axis in (-1, self.ndim - 1) else self.T
        return _core.sparse_reduce_rows(lines._handle, SUM)

    def __matmul__(self, other: Any) -> Any:
        if not isinstance(other, Array):
            if (right := self._as_matrix(other)) is not None:
                return self._around(_core.spgemm(self._handle, right._handle))
            other = self._beside(other)
        return _core.spmm(self._handle, other, other.ndim == 1)

    def __rmatmul__(self, other: Any) -> Any:
        if (left := self._as_matrix(other)) is not None:
            return left @ self
        x = self._beside(other)
        return self.T @ x if x.ndim < 2 else (self.T @ x.mT).mT

    def _at_entries(self, x: Operand) -> Operand:
        """Give a scalar as it is, or a dense array's elements at the stored positions."""
        if (isinstance(x, int | float | complex) and not isinstance(x, Array)) or not (
            x := self._beside(x)
        ).ndim:
            return x
        return broadcast_to(x, (*x.shape[:-2], *self.shape[-2:]))[..., self.row, self.col]

    def _times_matrix(self, other: "csr_array") -> Self:
        """Multiply the entries that both store, which are the duplicates when the two lists are joined."""
        if other.shape[-2:] != self.shape[-2:]:
            raise ValueError(f"multiply: sparse matrices have shapes {self.shape} and {other.shape}")
        row, col = concat((self.row, other.row)), concat((self.col, other.col))
        _, (order, inverse) = build("coo", row, col, False, self.shape[-2:], self.device, True)
        firsts = order[inverse[self.nnz :]]
        (theirs,) = nonzero(firsts < self.nnz)
        mine = firsts[theirs]
        return type(self)(
            (self.data[..., mine] * other.data[..., theirs], (self.row[mine], self.col[mine])),
            self.shape[-2:],
        )

    def __mul__(self, other: Any) -> Self:
        if (matrix := self._as_matrix(other)) is not None:
            return self._times_matrix(matrix)
        return self.with_data(self.data * self._at_entries(other))

    __rmul__ = multiply = __mul__

    def __truediv__(self, other: Operand) -> Self:
        if isinstance(other, csr_array):
            return NotImplemented
        return self.with_data(self.data / self._at_entries(other))

    def __neg__(self) -> Self:
        return self.with_data(-self.data)

    def __abs__(self) -> Self:
        return self.with_data(abs(self.data))

    def __add__(self, matrix: object) -> Self:
        if (other := self._as_matrix(matrix)) is None:
            return NotImplemented
        if other.shape != self.shape:
            raise ValueError(f"add: sparse matrices have shapes {self.shape} and {other.shape}")
        parts = zip((self.row, self.col, self.data), (other.row, other.col, other.data), strict=True)
        row, col, data = (concat(pair, axis=-1) for pair in parts)
        return type(self)((data, (row, col)), self.shape)

    __radd__ = __add__

    def __sub__(self, matrix: object) -> Self:
        if (other := self._as_matrix(matrix)) is None:
            return NotImplemented
        return self + -other.astype(_dtypes.result_type(self.dtype, other.dtype))

    def __rsub__(self, matrix: object) -> "csr_array":
        other = self._as_matrix(matrix)
        return NotImplemented if other is None else other - self

    def __eq__(self, other: object) -> bool:
        """Refuse: an elementwise answer would be dense, and an answer by identity would mislead."""
        if isinstance(other, csr_array | Number | list | tuple) or hasattr(other, "shape"):
            raise TypeError("sparse matrices are not compared; compare toarray(), or look at (a - b).data")
        return NotImplemented

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), ((self.data, self.indices, self.indptr), self.shape)

    def __repr__(self) -> str:
        contents = f"{self.dtype.name}, with {self.nnz} entries"
        return f"<csr_array of shape {self.shape}, {contents}, on {self.device.name}>"
