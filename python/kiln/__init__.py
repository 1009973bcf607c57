"""Lazy arrays, fused into kernels for CPU, CUDA and OpenCL, in the Array API standard's namespace."""

from math import e, inf, nan, pi

from kiln import _core, _methods, _spellings, _wheels, distributed, fft, linalg, nn, random, sparse
from kiln import _numpy_methods as _numpy_methods
from kiln import _threadpoolctl as _threadpoolctl
from kiln._assemble import clip, concat, pad, repeat, roll, scatter, stack, take, take_along_axis, tile
from kiln._convert import asarray, astype, bitcast
from kiln._core import (
    Array,
    Device,
    DeviceLostError,
    DType,
    Future,
    StaleError,
    abs,
    acos,
    acosh,
    add,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    bitwise_and,
    bitwise_invert,
    bitwise_left_shift,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    ceil,
    conj,
    copysign,
    cos,
    cosh,
    digamma,
    divide,
    equal,
    erf,
    erfc,
    erfinv,
    eval,
    eval_async,
    exp,
    expit,
    expm1,
    floor,
    floor_divide,
    greater,
    greater_equal,
    hypot,
    i0,
    isfinite,
    isinf,
    isnan,
    j0,
    less,
    less_equal,
    lgamma,
    log,
    log1p,
    log2,
    log10,
    logaddexp,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    multiply,
    ndtr,
    ndtri,
    negative,
    nextafter,
    not_equal,
    positive,
    pow,
    reciprocal,
    remainder,
    sign,
    signbit,
    sin,
    sinh,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
    trunc,
)
from kiln._create import (
    arange,
    empty,
    empty_like,
    eye,
    full,
    full_like,
    linspace,
    meshgrid,
    ones,
    ones_like,
    tril,
    triu,
    zeros,
    zeros_like,
)
from kiln._dlpack import from_dlpack
from kiln._dtypes import (
    bfloat16,
    bool,
    can_cast,
    complex64,
    complex128,
    finfo,
    float8_e4m3fn,
    float8_e5m2,
    float16,
    float32,
    float64,
    iinfo,
    int8,
    int16,
    int32,
    int64,
    isdtype,
    result_type,
    uint8,
    uint16,
    uint32,
    uint64,
)
from kiln._explain import explain
from kiln._files import load, save
from kiln._gaps import (
    nanargmax,
    nanargmin,
    nancumprod,
    nancumsum,
    nanmax,
    nanmean,
    nanmedian,
    nanmin,
    nanpercentile,
    nanprod,
    nanquantile,
    nanstd,
    nansum,
    nanvar,
)
from kiln._gradients import (
    checkpoint,
    custom_vjp,
    grad,
    hessian,
    jacobian,
    jvp,
    stop_gradient,
    value_and_grad,
    vjp,
    vmap,
)
from kiln._histogram import bincount, histogram, histogram2d, histogramdd
from kiln._idioms import (
    allclose,
    array,
    array_equal,
    array_split,
    column_stack,
    copy,
    cumprod,
    cumsum,
    diag,
    diagonal,
    dot,
    hstack,
    identity,
    isclose,
    median,
    outer,
    percentile,
    round,
    split,
    trace,
    unique,
    vstack,
    where,
)
from kiln._kernel import Kernel, shared_limit
from kiln._loops import loop, loop_while, scan
from kiln._order import (
    argpartition,
    argsort,
    digitize,
    isin,
    lexsort,
    nonzero,
    partition,
    searchsorted,
    sort,
    top_k,
    unique_all,
    unique_counts,
    unique_inverse,
    unique_values,
)
from kiln._polynomials import polyfit, polyval
from kiln._products import diagonal_matrix, einsum, kron, matmul, tensordot, vecdot
from kiln._quantized import Quantized, quantize
from kiln._queues import Queue, download_async, pinned_empty, upload_async
from kiln._reduce import (
    all,
    any,
    argmax,
    argmin,
    count_nonzero,
    cumulative_max,
    cumulative_min,
    cumulative_prod,
    cumulative_sum,
    diff,
    logsumexp,
    max,
    mean,
    min,
    prod,
    quantile,
    softmax,
    std,
    sum,
    var,
)
from kiln._replay import record
from kiln._runtime import (
    __array_namespace_info__,
    get_num_threads,
    libraries,
    reset_peak,
    set_memory_limit,
    set_num_threads,
    stats,
    synchronize,
    tracing,
    trim_memory,
)
from kiln._sampled import convolve, correlate, gradient, interp, sliding_window_view, trapezoid
from kiln._statistics import average, corrcoef, cov
from kiln._views import (
    broadcast_arrays,
    broadcast_shapes,
    broadcast_to,
    expand_dims,
    flip,
    imag,
    matrix_transpose,
    moveaxis,
    permute_dims,
    ravel,
    real,
    reshape,
    squeeze,
    swapaxes,
    transpose,
    unstack,
)
from kiln.linalg import cross

__version__ = _core.version
_wheels.announce()

__array_api_version__ = _methods.API_VERSIONS[-1]
newaxis = None

# NumPy's spellings. These replace some of the functions above by those that take its parameters too.
globals().update(_spellings.NAMES)
absolute = abs
amax = max
amin = min
arccos = acos
arccosh = acosh
arcsin = asin
arcsinh = asinh
arctan = atan
arctan2 = atan2
arctanh = atanh
bool_ = bool
concatenate = concat
conjugate = conj
gammaln = lgamma
invert = bitwise_invert
left_shift = bitwise_left_shift
mod = remainder
ndarray = _core.ndarray
power = pow
right_shift = bitwise_right_shift

# A function that is new in C's table needs no line here, though type checkers see only those above.
globals().update({name: getattr(_core, name) for name in _core.elementwise_names if name not in globals()})

__all__ = [
    "Array", "DType", "Device", "DeviceLostError", "Future", "Kernel", "Quantized", "Queue", "StaleError",
    "__array_namespace_info__", "abs", "absolute", "acos", "acosh", "add", "all", "allclose", "amax", "amin",
    "any", "arange", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "argmax",
    "argmin", "argpartition", "argsort", "array", "array_equal", "array_split", "asarray", "asin", "asinh",
    "astype", "atan", "atan2", "atanh", "average", "bfloat16", "bincount", "bitcast", "bitwise_and",
    "bitwise_invert", "bitwise_left_shift", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "bool",
    "bool_", "broadcast_arrays", "broadcast_shapes", "broadcast_to", "can_cast", "ceil", "checkpoint", "clip",
    "column_stack", "complex64", "complex128", "concat", "concatenate", "conj", "conjugate", "convolve",
    "copy", "copysign", "corrcoef", "correlate", "cos", "cosh", "count_nonzero", "cov", "cross", "cumprod",
    "cumsum", "cumulative_max", "cumulative_min", "cumulative_prod", "cumulative_sum", "custom_vjp", "diag",
    "diagonal", "diagonal_matrix", "diff", "digamma", "digitize", "distributed", "divide", "dot",
    "download_async", "e", "einsum", "empty", "empty_like", "equal", "erf", "erfc", "erfinv", "eval",
    "eval_async", "exp", "expand_dims", "expit", "explain", "expm1", "eye", "fft", "finfo", "flip",
    "float8_e4m3fn", "float8_e5m2", "float16", "float32", "float64", "floor", "floor_divide", "from_dlpack",
    "full", "full_like", "gammaln", "get_num_threads", "grad", "gradient", "greater", "greater_equal",
    "hessian", "histogram",
    "histogram2d", "histogramdd", "hstack", "hypot", "i0", "identity", "iinfo", "imag", "inf", "int8",
    "int16", "int32", "int64", "interp", "invert", "isclose", "isdtype", "isfinite", "isin", "isinf", "isnan",
    "j0", "jacobian", "jvp", "kron", "left_shift", "less", "less_equal", "lexsort", "lgamma", "libraries",
    "linalg", "linspace", "load", "log", "log1p", "log2", "log10", "logaddexp", "logical_and", "logical_not",
    "logical_or", "logical_xor", "logsumexp", "loop", "loop_while", "matmul", "matrix_transpose", "max",
    "maximum", "mean", "median", "meshgrid", "min", "minimum", "mod", "moveaxis", "multiply", "nan",
    "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmedian", "nanmin",
    "nanpercentile", "nanprod", "nanquantile", "nanstd", "nansum", "nanvar", "ndarray", "ndtr", "ndtri",
    "negative", "newaxis", "nextafter", "nn", "nonzero", "not_equal", "ones", "ones_like", "outer", "pad",
    "partition", "percentile", "permute_dims", "pi", "pinned_empty", "polyfit", "polyval", "positive", "pow",
    "power", "prod", "quantile", "quantize", "random", "ravel", "real", "reciprocal", "record", "remainder",
    "repeat", "reset_peak", "reshape", "result_type", "right_shift", "roll", "round", "save", "scan",
    "scatter", "searchsorted", "set_memory_limit", "set_num_threads", "shared_limit", "sign", "signbit",
    "sin", "sinh",
    "sliding_window_view", "softmax", "sort", "sparse", "split", "sqrt", "square", "squeeze", "stack",
    "stats", "std", "stop_gradient", "subtract", "sum", "swapaxes", "synchronize", "take", "take_along_axis",
    "tan", "tanh", "tensordot", "tile", "top_k", "trace", "tracing", "transpose", "trapezoid", "tril",
    "trim_memory", "triu", "trunc", "uint8", "uint16", "uint32", "uint64", "unique", "unique_all",
    "unique_counts", "unique_inverse", "unique_values", "unstack", "upload_async", "value_and_grad", "var",
    "vecdot", "vjp", "vmap", "vstack", "where", "zeros", "zeros_like",
]  # fmt: skip
__all__ += [name for name in _spellings.NAMES if name not in __all__]
__getattr__ = _spellings.explain_absence
