/* Ops and casts on vectors. Most forms of the op table hold for them as they are, since a comparison gives a
 * mask, with which a choice is made. */
#include "codegen/vector_plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool holds_for_vectors(op o, kn_dtype dtype) {
    const bool is_real = dtype_kind_of(dtype) == KIND_REAL;
    switch (o) {
    case OP_add:
    case OP_multiply:
    case OP_maximum:
    case OP_minimum:
    case OP_equal:
    case OP_not_equal:
    case OP_abs:
    case OP_bitwise_and:
    case OP_bitwise_or:
    case OP_bitwise_xor:
    case OP_logical_and:
    case OP_logical_or:
    case OP_logical_xor:
    case OP_ceil:
    case OP_floor:
    case OP_round:
    case OP_trunc:
    case OP_real:
    case OP_conj:
    case OP_positive:
    case OP_where: return true;
    case OP_subtract:
    case OP_negative:
    case OP_square:
    case OP_bitwise_invert:
    case OP_greater:
    case OP_greater_equal:
    case OP_less:
    case OP_less_equal: return dtype != KN_BOOL;
    case OP_divide:
    case OP_reciprocal:
    case OP_sqrt:
    case OP_copysign:
    case OP_isfinite:
    case OP_isinf:
    case OP_isnan:
    case OP_scaled_square: return is_real;
    default: return false;
    }
}

/* Where the table's form takes true for 1. */
static const char *form_for_masks(op o, kn_dtype dtype) {
    const bool is_real = dtype_kind_of(dtype) == KIND_REAL;
    if (dtype == KN_BOOL) return o == OP_logical_not || o == OP_bitwise_invert ? "~a" : NULL;
    if (o == OP_beats_max) return is_real ? "~(a <= b) & (b == b)" : "a > b";
    if (o == OP_beats_min) return is_real ? "~(a >= b) & (b == b)" : "a < b";
    if (o == OP_sign && is_real)
        return "a != a ? a : (T)((U)((a > 0) | (a < 0)) & (U)copysign((T){0} + 1, a))";
    return o == OP_absorbing_multiply ? "(T)((U)((a != 0) & (b != 0)) & (U)(a * b))" : NULL;
}

static bool is_polynomial(const vector_plan *p, op o, kn_dtype dtype) {
    return dtype == KN_FLOAT32 && fills_register(p, dtype) &&
           (o == OP_exp || o == OP_tanh || o == OP_log || o == OP_sin || o == OP_cos);
}

bool has_vector_form(const vector_plan *p, const step *s) {
    const kn_dtype dtype = operand_type(p->nest, s);
    if (s->op == OP_where) return true;
    if (s->op == OP_cast && dtype == KN_BFLOAT16) return true;
    if (dtype_is_narrow(dtype) || dtype_is_narrow(s->dtype))
        return s->op == OP_cast && dtype == KN_FLOAT32 && s->dtype == KN_BFLOAT16;
    return s->op == OP_cast || holds_for_vectors(s->op, dtype) || form_for_masks(s->op, dtype) ||
           is_polynomial(p, s->op, dtype);
}

/* Compilers halve or double a lane well, and often do more than that one lane at a time. */
void emit_resized(const char *vector, int from_bytes, int to_bytes, text *out) {
    if (from_bytes == to_bytes) {
        text_add(out, "(int%d)(%s)", 8 * to_bytes, vector);
        return;
    }
    text_add(out, "CONVERT(int%d, ", 8 * to_bytes);
    emit_resized(vector, from_bytes, to_bytes < from_bytes ? 2 * to_bytes : from_bytes, out);
    text_add(out, ")");
}

static int lane_bytes(const vector_plan *p, kn_dtype dtype) {
    return dtype == KN_BOOL ? mask_bytes(p) : dtype_bytes(dtype);
}

void emit_vector_op(const vector_plan *p, op o, kn_dtype dtype, text *out) {
    if (is_polynomial(p, o, dtype)) return;
    const char *type = kn_dtype_name(dtype), *form = form_for_masks(o, dtype);
    const kn_dtype result = op_result_type(o, dtype);
    const int bytes = lane_bytes(p, dtype);
    text_add(out, "KN_FUNCTION %s %s_%s(%s a", kn_dtype_name(result), op_table[o].name, type,
             o == OP_where ? "bool" : type);
    for (int i = 1; i < op_table[o].arity; i++) text_add(out, ", %s %c", type, 'a' + i);
    text_add(out, ") {\n    typedef %1$s T;\n    typedef uint%2$d U;\n    typedef int%2$d T_mask;\n    ",
             type, 8 * bytes);
    if (!form) form = op_form(o, dtype);
    const char *question = strstr(form, " ? "), *colon = strstr(form, " : ");
    if (o == OP_where) {
        text_add(out, "const T_mask mask = "), emit_resized("a", mask_bytes(p), bytes, out);
        text_add(out, ";\n    return SELECT(T, mask, b, c)");
    } else if (question && colon) {
        text_add(out, "const T_mask mask = %.*s;\n    return SELECT(T, mask, %.*s, %s)",
                 (int)(question - form), form, (int)(colon - question - 3), question + 3, colon + 3);
    } else if (result == KN_BOOL) {
        text_add(out, "return "), emit_resized(form, bytes, mask_bytes(p), out);
    } else {
        text_add(out, "return (T)(%s)", form);
    }
    text_add(out, ";\n}\n");
}

/* One past the highest integer, and the lowest, are exact as floats. NaN gives 0. */
static void emit_saturation(kn_dtype from, kn_dtype to, text *out) {
    const char *type = kn_dtype_name(to);
    const int bits = 8 * dtype_bytes(to) - dtype_is_signed(to);
    text_add(out,
             "const %1$s_mask high = a >= 0x1p%2$df, low = a <= %3$s0x%4$dp%2$df, inside = ~high & ~low & (a "
             "== a);\n    ",
             kn_dtype_name(from), bits, dtype_is_signed(to) ? "-" : "", dtype_is_signed(to));
    text_add(out, "return CONVERT(%1$s, (%2$s)(inside & (%2$s_mask)a)) | (%1$s)(", type, kn_dtype_name(from));
    emit_resized("high", dtype_bytes(from), dtype_bytes(to), out);
    text_add(out, " & (int%d_t)%#" PRIx64 "UL) | (%s)(", 8 * dtype_bytes(to), dtype_highest(to), type);
    emit_resized("low", dtype_bytes(from), dtype_bytes(to), out);
    text_add(out, " & (int%d_t)%#" PRIx64 "UL)", 8 * dtype_bytes(to), (uint64_t)dtype_lowest(to));
}

void emit_vector_cast(const vector_plan *p, kn_dtype from, kn_dtype to, text *out) {
    const char *type = kn_dtype_name(to);
    text_add(out, "KN_FUNCTION %1$s %2$s_to_%1$s(%2$s a) {\n    ", type, kn_dtype_name(from));
    if (!dtype_is_exact(from) && dtype_kind_of(to) == KIND_INTEGER) {
        if (to == KN_INT64 &&
            p->request->register_bytes == 32) /* AVX2 converts only to 32 bits as a vector */
            text_add(out, "if (!has_negative(CONVERT(int64, ~((a < 0x1p31f) & (a > -0x1p31f)))))\n"
                          "        return CONVERT(int64, CONVERT(int32, a));\n    ");
        emit_saturation(from, to, out);
    } else if (to == KN_BOOL) {
        text_add(out, "return "), emit_resized("a != 0", dtype_bytes(from), mask_bytes(p), out);
    } else if (from == KN_BOOL) {
        text_add(out, "return (%s)(", type), emit_resized("a", mask_bytes(p), dtype_bytes(to), out);
        text_add(out, " & (%1$s_mask)((%1$s){0} + 1))", type);
    } else if (from == KN_BFLOAT16) {
        text_add(out, "return (float32)(CONVERT(uint32, a) << 16)");
    } else if (to == KN_BFLOAT16) {
        text_add(out, "const uint32 bits = (uint32)a;\n    "
                      "return CONVERT(bfloat16, SELECT(uint32, a != a, bits | 0x400000, bits + 0x7fff + "
                      "(bits >> 16 & 1)) >> 16)");
    } else if (dtype_is_exact(to) && dtype_bytes(to) < dtype_bytes(from)) {
        text_add(out, "return (%s)", type), emit_resized("a", dtype_bytes(from), dtype_bytes(to), out);
    } else {
        text_add(out, "return CONVERT(%s, %s)", type,
                 dtype_bytes(from) < 4 && !dtype_is_exact(to) ? "CONVERT(int32, a)" : "a");
    }
    text_add(out, ";\n}\n");
}
