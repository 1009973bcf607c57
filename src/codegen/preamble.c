/* What stands before a kernel's entry point. */
#include "codegen/preamble.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

extern const char kernel_text_dialect_cuda[], kernel_text_dialect_opencl[], kernel_text_common[],
    kernel_text_overlap[], kernel_text_lanes[], kernel_text_clusters[], kernel_text_halves[],
    kernel_text_scalar[], kernel_text_complex[], kernel_text_normal[], kernel_text_public_philox[],
    kernel_text_philox[], kernel_text_samplers[], kernel_text_counts[], kernel_text_rarer_samplers[],
    kernel_text_special[], kernel_text_public_float8[], kernel_text_float8_names[],
    kernel_text_complex_opencl[];

/* Which functions a nest needs, by op or type and then by type. */
typedef struct needs {
    bool ops[OP_LIMIT][DTYPE_LIMIT], folds[OP_LIMIT][DTYPE_LIMIT], casts[DTYPE_LIMIT][DTYPE_LIMIT],
        packs[DTYPE_LIMIT];
    bool complex_maths, scalar_maths, half_maths, float8, normal, philox, samplers[DTYPE_LIMIT], counts,
        rarer_samplers, special;
} needs;

const char *element_type(kn_dtype dtype) {
    static const char *const types[DTYPE_LIMIT] = {
        "index_t", "uint8_t",  "int8_t",    "int16_t",    "int32_t",  "int64_t",
        "uint8_t", "uint16_t", "uint32_t",  "uint64_t",   "uint16_t", "uint16_t",
        "float",   "double",   "complex64", "complex128", "uint8_t",  "uint8_t"};
    return types[dtype];
}

kn_status fail_for_float64(void) {
    return FAIL(KN_ERROR_UNAVAILABLE, "this needs float64 arithmetic, which the device lacks");
}

void emit_dialect(kernel_language language, bool has_float64, text *out) {
    text_add(out, "#define KN_HAS_FLOAT64 %d\n%s%s%s", has_float64,
             language == LANGUAGE_CUDA ? kernel_text_dialect_cuda : kernel_text_dialect_opencl,
             kernel_text_common, kernel_text_overlap);
    if (language == LANGUAGE_OPENCL) text_add(out, "%s", kernel_text_complex_opencl);
}

void emit_element(kn_dtype dtype, text *out) {
    text_add(out, "typedef %s element_t;\n", element_type(dtype));
    if (dtype_is_half(dtype))
        text_add(out, "#define WIDENED float_from_%1$s\n#define NARROWED %1$s_from_float\n",
                 kn_dtype_name(dtype));
    else text_add(out, "#define WIDENED(x) (x)\n#define NARROWED(x) (x)\n");
}

void emit_from_words(kn_dtype dtype, const char *first, const char *second, text *out) {
    switch (dtype) {
    case KN_FLOAT32: text_add(out, "KN_FLOAT_FROM_BITS((uint32_t)%s)", first); break;
    case KN_FLOAT64: text_add(out, "KN_DOUBLE_FROM_BITS((int64_t)%s)", first); break;
    case KN_COMPLEX64: text_add(out, "complex64_from_bits(%s)", first); break;
    case KN_COMPLEX128: text_add(out, "complex128_from_bits(%s, %s)", first, second); break;
    default: text_add(out, "(%s)%s", element_type(dtype), first);
    }
}

void emit_op(op o, kn_dtype dtype, text *out) {
    const char *type = element_type(dtype), *result = element_type(op_result_type(o, dtype)),
               *form = op_form(o, dtype);
    const int arity = op_table[o].arity;
    text_add(out, "KN_FUNCTION %s %s_%s(%s a", result, op_table[o].name, kn_dtype_name(dtype),
             o == OP_where ? "uint8_t" : type);
    for (int i = 1; i < arity; i++) text_add(out, ", %s %c", type, 'a' + i);
    text_add(out, ") {\n    typedef %s T;\n", type);
    if (dtype_is_exact(dtype))
        text_add(out, "    typedef uint%d_t U;\n    const T BITS = %d;\n", dtype_bytes(dtype) == 8 ? 64 : 32,
                 8 * dtype_bytes(dtype));
    if (dtype_is_narrow(dtype))
        text_add(out, "    const T TOP_BITS = %#" PRIx64 ";\n", dtype_table[dtype].top_bits);
    if (dtype_is_complex(op_result_type(o, dtype))) text_add(out, "    %s pair;\n", result);
    if (op_table[o].rule == RULE_BITS) text_add(out, "    union { T from; %s to; } both;\n", result);
    text_add(out, "    return %s", form);
    if (op_is_from_library(o, dtype)) text_add(out, "%s", arity == 1 ? "(a)" : "(a, b)");
    text_add(out, ";\n}\n");
}

void emit_cast(kn_dtype from, kn_dtype to, text *out) {
    const char *type = element_type(to), *source = element_type(from), *part = element_type(dtype_part(to));
    text_add(out, "KN_FUNCTION %s %s_to_%s(%s a) { ", type, kn_dtype_name(from), kn_dtype_name(to), source);
    if (dtype_is_complex(to)) text_add(out, "%s pair; ", type);
    const bool may_make_tie = to == KN_BFLOAT16 && dtype_is_exact(from); /* see loops_cast.c */
    if (may_make_tie)
        text_add(out,
                 "const float nearest = (float)a; const %1$s tie = (KN_BITS_OF_FLOAT(nearest) & 0xffff) == "
                 "0x8000 ? (%1$s)nearest : a; ",
                 source);
    text_add(out, "return ");
    if (may_make_tie)
        text_add(out,
                 "bfloat16_from_float(nearest + fabs(nearest) * 0x1p-16f * (float)((a > tie) - (a < tie)))");
    else if (dtype_is_narrow(from)) text_add(out, "float_from_%s(a)", kn_dtype_name(from));
    else if (dtype_is_narrow(to))
        text_add(out, "%s_from_float(%s)", kn_dtype_name(to), from == KN_FLOAT64 ? "round_to_odd(a)" : "a");
    else if (to == KN_BOOL) text_add(out, "%s", dtype_is_complex(from) ? "a.re != 0 || a.im != 0" : "a != 0");
    else if (dtype_is_complex(from) && dtype_is_complex(to))
        text_add(out, "PAIR((%s)a.re, (%s)a.im)", part, part);
    else if (dtype_is_complex(from)) text_add(out, "a.re");
    else if (dtype_is_complex(to)) text_add(out, "PAIR((%s)a, 0)", part);
    else if (dtype_is_exact(from) || !dtype_is_exact(to)) text_add(out, "(%s)a", type);
    else { /* one past the highest, and the lowest, are exact as floats */
        const int bits = 8 * dtype_bytes(to) - dtype_is_signed(to);
        text_add(out,
                 "a >= 0x1p%df ? (%s)%#" PRIx64 "UL : a > %s0x%dp%df ? (%s)a : a == a ? (%s)%#" PRIx64
                 "UL : (%s)0",
                 bits, type, dtype_highest(to), dtype_is_signed(to) ? "-" : "", dtype_is_signed(to), bits,
                 type, type, (uint64_t)dtype_lowest(to), type);
    }
    text_add(out, "; }\n");
}

static void emit_fold(op fold, kn_dtype dtype, bool has_lanes, text *out) {
    char name[48], word[24];
    snprintf(name, sizeof name, "%s_%s", op_table[fold].name, kn_dtype_name(dtype));
    snprintf(word, sizeof word, "%#" PRIx64 "UL", fold_identity(fold, dtype).u64);
    text_add(out, "KN_FUNCTION %s identity_%s() { return ", element_type(dtype), name);
    emit_from_words(dtype, word, "0", out);
    text_add(out, "; }\n");
    if (fold_finds_position(fold)) {
        text_add(out, "typedef struct { %s value; index_t at; } running_%s;\n", element_type(dtype), name);
        text_add(out,
                 "KN_FUNCTION running_%1$s join_%1$s(running_%1$s a, running_%1$s b) {\n"
                 "    if (%1$s(b.value, a.value) || (!%1$s(a.value, b.value) && b.at < a.at)) a = b;\n    "
                 "return a;\n}\n",
                 name);
    } else {
        text_add(out, "typedef %1$s running_%2$s;\n#ifndef join_%2$s\n#define join_%2$s %2$s\n#endif\n",
                 element_type(dtype), name);
    }
    if (has_lanes)
        text_add(out,
                 "DEFINE_FOLD_LANES(fold_lanes_%1$s, running_%1$s, join_%1$s)\n"
                 "DEFINE_SCAN_LANES(scan_lanes_%1$s, running_%1$s, join_%1$s)\n",
                 name);
}

static void note_op(needs *wanted, op o, kn_dtype dtype) {
    const char *form = op_form(o, dtype);
    wanted->half_maths |= !form;
    if (!form) return;
    wanted->ops[o][dtype] = true;
    wanted->normal |= o == OP_normal_ratio;
    wanted->special |= strstr(form, "special_") != NULL;
    wanted->complex_maths |= strstr(form, "complex_") != NULL;
    wanted->scalar_maths |= strstr(form, "real_") || strstr(form, "integer_") || strstr(form, "narrow_");
}

static void note_draw(needs *wanted, sampler how, kn_dtype dtype) {
    wanted->philox = true;
    if (how >= SAMPLER_GAMMA) wanted->normal = wanted->samplers[dtype] = true;
    wanted->counts |= how >= SAMPLER_POISSON;
    wanted->rarer_samplers |= how >= SAMPLER_HYPERGEOMETRIC;
}

static void emit_samplers(const needs *wanted, text *out) {
    if (wanted->normal) text_add(out, "%s", kernel_text_normal);
    if (wanted->philox) text_add(out, "%s%s", kernel_text_public_philox, kernel_text_philox);
    for (kn_dtype dtype = KN_FLOAT32; dtype <= KN_FLOAT64; dtype++)
        if (wanted->samplers[dtype])
            text_add(out,
                     "#define SAMPLE %1$s\n#define OF_SAMPLE(name) name##_%1$s\n%2$s#undef SAMPLE\n#undef "
                     "OF_SAMPLE\n",
                     element_type(dtype), kernel_text_samplers);
    if (wanted->counts) text_add(out, "%s", kernel_text_counts);
    if (wanted->rarer_samplers) text_add(out, "%s", kernel_text_rarer_samplers);
}

static void note_steps(needs *wanted, const nest *n) {
    for (const step *s = n->steps; s < n->steps + n->step_count; s++) {
        if (s->kind == STEP_APPLY && s->op == OP_cast) wanted->casts[n->steps[s->a].dtype][s->dtype] = true;
        else if (s->kind == STEP_APPLY)
            note_op(wanted, s->op, n->steps[s->op == OP_where ? s->b : s->a].dtype);
        else if (s->kind == STEP_START)
            note_op(wanted, s->op, s->dtype), wanted->folds[s->op][s->dtype] = true;
        wanted->float8 |= dtype_is_float8(s->dtype);
        if (s->kind == STEP_DRAW) note_draw(wanted, s->op, s->dtype);
        else if (s->flags & (STEP_PACKED | STEP_ALIGNED)) wanted->packs[s->dtype] = true;
    }
}

void emit_functions(const nest *n, text *out) {
    needs wanted = {0};
    const bool spans_cluster = n->lanes > n->threads;
    for (const nest *part = n; part; part = nest_next(part)) note_steps(&wanted, part);
    text_add(out, "%s%s%s%s%s", kernel_text_lanes, spans_cluster ? kernel_text_clusters : "",
             wanted.half_maths ? kernel_text_halves : "", wanted.scalar_maths ? kernel_text_scalar : "",
             wanted.complex_maths ? kernel_text_complex : "");
    if (wanted.special) text_add(out, "%s", kernel_text_special);
    if (wanted.float8) text_add(out, "%s%s", kernel_text_float8_names, kernel_text_public_float8);
    emit_samplers(&wanted, out);
    for (kn_dtype dtype = KN_BOOL; dtype_is_valid(dtype); dtype++) {
        if (wanted.packs[dtype])
            text_add(out, "DEFINE_PACK(pack_of_%s, %s)\n", kn_dtype_name(dtype), element_type(dtype));
        for (kn_dtype to = KN_BOOL; dtype_is_valid(to); to++)
            if (wanted.casts[dtype][to]) emit_cast(dtype, to, out);
        for (op o = 0; o < OP_LIMIT; o++) {
            if (wanted.ops[o][dtype]) emit_op(o, dtype, out);
            if (wanted.folds[o][dtype]) emit_fold(o, dtype, n->lanes > 1, out);
        }
    }
}
