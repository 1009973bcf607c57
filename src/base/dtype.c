/* Names, sizes and NumPy's promotion rules. */
#include "base/dtype.h"

#include <float.h>
#include <string.h>

const dtype_traits dtype_table[DTYPE_LIMIT] = {[KN_DEFAULT_DTYPE] = {.name = "unknown"},
                                               [KN_BOOL] = {.name = "bool"},
                                               [KN_INT8] = {.name = "int8"},
                                               [KN_INT16] = {.name = "int16"},
                                               [KN_INT32] = {.name = "int32"},
                                               [KN_INT64] = {.name = "int64"},
                                               [KN_UINT8] = {.name = "uint8"},
                                               [KN_UINT16] = {.name = "uint16"},
                                               [KN_UINT32] = {.name = "uint32"},
                                               [KN_UINT64] = {.name = "uint64"},
                                               [KN_FLOAT16] = {"float16", 11, 65504, 0x7c00},
                                               [KN_BFLOAT16] = {"bfloat16", 8, 0x1.fep127, 0x7f80},
                                               [KN_FLOAT32] = {"float32", 24, FLT_MAX, 0x7f800000},
                                               [KN_FLOAT64] = {"float64", 53, DBL_MAX, 0x7ff0000000000000},
                                               [KN_COMPLEX64] = {.name = "complex64"},
                                               [KN_COMPLEX128] = {.name = "complex128"},
                                               [KN_FLOAT8_E4M3FN] = {"float8_e4m3fn", 4, 448, 0x7e},
                                               [KN_FLOAT8_E5M2] = {"float8_e5m2", 3, 57344, 0x7c}};

const char *kn_dtype_name(kn_dtype dtype) { return dtype_table[dtype_is_valid(dtype) ? dtype : 0].name; }

kn_dtype kn_dtype_from_name(const char *name) {
    for (kn_dtype t = KN_BOOL; name && dtype_is_valid(t); t++)
        if (strcmp(name, dtype_table[t].name) == 0) return t;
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
    if (dtype_is_narrow(t)) return KN_FLOAT32;
    return t == KN_FLOAT32 ? KN_FLOAT64 : t == KN_COMPLEX64 ? KN_COMPLEX128 : KN_DEFAULT_DTYPE;
}

static kn_dtype later(kn_dtype a, kn_dtype b) { return a > b ? a : b; }

kn_dtype kn_result_type(kn_dtype a, kn_dtype b) {
    if (!dtype_is_valid(a) || !dtype_is_valid(b)) return KN_DEFAULT_DTYPE;
    const kn_dtype high = later(a, b), low = a == high ? b : a;
    if (low == high || low == KN_BOOL) return high;
    /* Both 16-bit floats hold every 8-bit one, and no 8-bit float holds another type of number. */
    if (dtype_is_float8(high))
        return low == KN_BFLOAT16 ? low : kn_result_type(dtype_is_float8(low) ? KN_FLOAT16 : low, KN_FLOAT16);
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
