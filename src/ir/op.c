/* The op table as data. */
#include "ir/op.h"

#include <math.h>
#include <string.h>

const op_facts op_table[OP_LIMIT] = {
#define OP(name, arity, rule, forms) {#name, arity, rule, true},
#define HIDDEN(name, arity, rule, forms) {#name, arity, rule, false},
#include "ir/op_table.h"
#undef OP
#undef HIDDEN
    {"cast", 1, RULE_SAME, false}};

typedef struct op_forms {
    const char *boolean, *signed_integer, *unsigned_integer, *narrow, *float32, *float64, *complex64,
        *complex128;
    bool from_library, is_listed;
} op_forms;

static const op_forms forms_of[OP_LIMIT] = {
#define BOOLEAN(value) .boolean = #value,
#define SIGNED(value) .signed_integer = #value,
#define UNSIGNED(value) .unsigned_integer = #value,
#define INTEGER(value) .signed_integer = #value, .unsigned_integer = #value,
#define NARROW(value) .narrow = #value,
#define REAL(value) .float32 = #value, .float64 = #value,
#define SINGLE(value) .float32 = #value,
#define DOUBLE(value) .float64 = #value,
#define MOSTLY_B(limit, single, wide) .float32 = #single, .float64 = #wide,
#define FLOAT64(value) .float64 = #value,
#define LIBRARY(name) .float32 = #name, .float64 = #name, .from_library = true,
#define COMPLEX(value) .complex64 = #value, .complex128 = #value,
#define COMPLEX128(value) .complex128 = #value,
#define OP(name, arity, rule, forms) {.is_listed = true, forms},
#define HIDDEN OP
#include "ir/op_table.h"
};

const char *op_form(op o, kn_dtype dtype) {
    const op_forms *forms = &forms_of[o];
    switch (dtype) {
    case KN_BOOL: return forms->boolean;
    case KN_FLOAT8_E4M3FN:
    case KN_FLOAT8_E5M2:
    case KN_FLOAT16:
    case KN_BFLOAT16: return forms->narrow;
    case KN_FLOAT32: return forms->float32;
    case KN_FLOAT64: return forms->float64;
    case KN_COMPLEX64: return forms->complex64;
    case KN_COMPLEX128: return forms->complex128;
    default: return dtype_is_signed(dtype) ? forms->signed_integer : forms->unsigned_integer;
    }
}

bool op_is_from_library(op o, kn_dtype dtype) {
    return forms_of[o].from_library && dtype_kind_of(dtype) == KIND_REAL;
}

kn_dtype op_working_type(op o, kn_dtype dtype) {
    while (dtype && !op_form(o, dtype)) dtype = dtype_widened(dtype);
    return dtype;
}

kn_dtype dtype_of_bits(kn_dtype dtype) { return KN_UINT8 + __builtin_ctz((unsigned)dtype_bytes(dtype)); }

static kn_dtype float_of_bits(kn_dtype bits, bool is_coarse) {
    if (bits == KN_UINT8) return is_coarse ? KN_FLOAT8_E5M2 : KN_FLOAT8_E4M3FN;
    if (bits == KN_UINT16) return is_coarse ? KN_BFLOAT16 : KN_FLOAT16;
    return bits == KN_UINT32 ? KN_FLOAT32 : KN_FLOAT64;
}

kn_dtype op_result_type(op o, kn_dtype operands) {
    switch (op_table[o].rule) {
    case RULE_TEST: return KN_BOOL;
    case RULE_PART: return dtype_part(operands);
    case RULE_JOIN: return kn_result_type(operands, KN_COMPLEX64);
    case RULE_BITS:
        return o == OP_to_bits ? dtype_of_bits(operands) : float_of_bits(operands, o == OP_from_coarse_bits);
    default: return operands;
    }
}

static bool is_series(op o) {
    return o == OP_digamma || o == OP_i0 || o == OP_j0 || o == OP_polygamma || o == OP_bessel_i ||
           o == OP_bessel_j;
}

int op_cost(op o, kn_dtype dtype) {
    if (o == OP_cast) return 1;
    if (is_series(o) || o == OP_lgamma) return 128;
    const bool is_call = forms_of[o].from_library || (!dtype_is_narrow(dtype) && !op_form(o, dtype));
    if (is_call || o == OP_floor_divide || o == OP_remainder || o == OP_logaddexp || o == OP_normal_centre)
        return 16;
    return o == OP_divide || o == OP_sqrt || o == OP_reciprocal ? 8 : 1;
}

/* Both complex types are computed in doubles. A power is too long for a kernel to have two. */
static int complex_code(op o) {
    switch (o) {
    case OP_pow: return 1024;
    case OP_divide:
    case OP_reciprocal:
    case OP_sqrt: return 256;
    case OP_log:
    case OP_log2:
    case OP_log10: return 384;
    default: return 768;
    }
}

/* A unit takes NVRTC about 0.15 ms, as tests/internal/test_nvrtc_programs.c measures. */
int op_code(op o, kn_dtype dtype) {
    const int cost = op_cost(o, dtype), width = dtype_bytes(dtype) == 8 ? 2 : 1;
    if (dtype_is_complex(dtype))
        return o == OP_sign ? 128 : o == OP_abs ? 48 : cost > 1 ? complex_code(o) : 4;
    if (cost == 1) return 1;
    if (dtype_is_exact(dtype)) return 2 * cost * width;
    if (is_series(o) || o == OP_lgamma) return 384;
    switch (o) {
    case OP_floor_divide: return 448;
    case OP_remainder:
    case OP_logaddexp: return 256;
    case OP_sin: /* these reduce a large argument exactly, by a long way round that is inlined */
    case OP_cos:
    case OP_tan:
    case OP_pow: return 128;
    case OP_divide:
    case OP_reciprocal:
    case OP_sqrt: return 20;
    case OP_exp:
    case OP_log: return 22 * width;
    case OP_normal_centre: return 16 * width;
    default: return 40 * width;
    }
}

kn_dtype cast_next_type(kn_dtype from, kn_dtype to) {
    if (dtype_is_narrow(from)) return KN_FLOAT32;
    if (dtype_is_complex(from)) return to == KN_BOOL || dtype_is_complex(to) ? to : dtype_part(from);
    /* An integer that float32 would round is beyond the range of every narrow float but bfloat16. */
    if (dtype_is_narrow(to) && dtype_is_exact(from))
        return to == KN_BFLOAT16 && dtype_bytes(from) >= 4 ? to : KN_FLOAT32;
    return to;
}

static scalar real_scalar(double value, kn_dtype dtype) {
    scalar out = {{0}};
    const float narrow = (float)value;
    if (dtype_part(dtype) == KN_FLOAT64) out.f64 = value;
    else memcpy(&out, &narrow, sizeof narrow);
    return out;
}

scalar fold_identity(op fold, kn_dtype dtype) {
    if (fold == OP_add || fold == OP_scan_add) return (scalar){{0}};
    const bool seeks_max = fold == OP_maximum || fold == OP_beats_max;
    if (!dtype_is_exact(dtype))
        return real_scalar(fold == OP_multiply ? 1 : seeks_max ? -INFINITY : INFINITY, dtype);
    if (fold == OP_multiply || dtype == KN_BOOL) return (scalar){{!seeks_max}};
    const uint64_t own_bits = UINT64_MAX >> (64 - 8 * dtype_bytes(dtype));
    return (scalar){{(int64_t)(seeks_max ? (uint64_t)dtype_lowest(dtype) & own_bits : dtype_highest(dtype))}};
}

const char *fold_name(op fold) {
    switch (fold) {
    case OP_add:
    case OP_scan_add: return "sum";
    case OP_multiply: return "prod";
    case OP_maximum: return "max";
    case OP_minimum: return "min";
    default: return fold == OP_beats_max ? "argmax" : "argmin";
    }
}
