/* Names, sizes and NumPy's promotion rules. */
#include "base/dtype.h"

#include <string.h>

static const char *const names[DTYPE_LIMIT] = {
    "unknown", "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",
    "uint32",  "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};

const char *kn_dtype_name(kn_dtype dtype) { return names[dtype_is_valid(dtype) ? dtype : 0]; }

kn_dtype kn_dtype_from_name(const char *name) {
    for (kn_dtype t = KN_BOOL; name && t <= KN_COMPLEX128; t++)
        if (strcmp(name, names[t]) == 0) return t;
    return KN_DEFAULT_DTYPE;
}

size_t kn_dtype_size(kn_dtype dtype) { return dtype_is_valid(dtype) ? (size_t)dtype_bytes(dtype) : 0; }

kn_dtype dtype_part(kn_dtype t) {
    return t == KN_COMPLEX64 ? KN_FLOAT32 : t == KN_COMPLEX128 ? KN_FLOAT64 : t;
}

kn_dtype dtype_as_float(kn_dtype t) {
    if (!dtype_is_exact(t)) return t;
    return dtype_bytes(t) == 1 ? KN_FLOAT16 : dtype_bytes(t) == 2 ? KN_FLOAT32 : KN_FLOAT64;
}

kn_dtype dtype_widened(kn_dtype t) {
    if (dtype_is_half(t)) return KN_FLOAT32;
    return t == KN_FLOAT32 ? KN_FLOAT64 : t == KN_COMPLEX64 ? KN_COMPLEX128 : KN_DEFAULT_DTYPE;
}

static kn_dtype later(kn_dtype a, kn_dtype b) { return a > b ? a : b; }

kn_dtype kn_result_type(kn_dtype a, kn_dtype b) {
    if (!dtype_is_valid(a) || !dtype_is_valid(b)) return KN_DEFAULT_DTYPE;
    const kn_dtype high = later(a, b), low = a == high ? b : a;
    if (low == high || low == KN_BOOL) return high;
    if (dtype_is_exact(high)) {
        if (dtype_is_signed(low) == dtype_is_signed(high)) return high;
        return high == KN_UINT64 ? KN_FLOAT64 : later(low, KN_INT16 + (high - KN_UINT8));
    }
    if (low == KN_FLOAT16 && high == KN_BFLOAT16) return KN_FLOAT32; /* neither holds the other */
    const kn_dtype part = later(dtype_as_float(dtype_part(low)), dtype_part(high));
    if (!dtype_is_complex(high)) return part;
    return part == KN_FLOAT64 ? KN_COMPLEX128 : KN_COMPLEX64;
}

kn_dtype dtype_with_weak(kn_dtype strong, kn_dtype weak) {
    if (dtype_kind_of(weak) <= dtype_kind_of(strong)) return strong;
    return dtype_kind_of(strong) == KIND_REAL ? kn_result_type(strong, KN_COMPLEX64) : weak;
}

int64_t dtype_lowest(kn_dtype t) { return dtype_is_signed(t) ? -(int64_t)dtype_highest(t) - 1 : 0; }

uint64_t dtype_highest(kn_dtype t) { return UINT64_MAX >> (64 - 8 * dtype_bytes(t) + dtype_is_signed(t)); }
