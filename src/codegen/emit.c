/* Writes loop nests as one kernel, for CUDA and OpenCL alike: its signature and its values. */
#include "codegen/emit.h"

#include "base/error.h"
#include "codegen/writer.h"

static phrase fold_phrase(const step *start) {
    phrase p;
    snprintf(p.chars, sizeof p.chars, "%s_%s", op_table[start->op].name, kn_dtype_name(start->dtype));
    return p;
}

#define FOLD(start) (fold_phrase(start).chars)

static const char *each(const step *s) {
    return !(s->flags & STEP_VARIES) ? "" : s->flags & STEP_PER_PACK ? "EACH_PACK(u) " : "EACH(u) ";
}

static bool has_barrier(const nest *n, const step *s) {
    return s->kind == STEP_SHIFT || (n->lanes > 1 && (s->kind == STEP_RESULT || s->kind == STEP_SCAN));
}

static const char *qualifier_of_array(const writer *w, int i) {
    const nest *n = w->nest;
    bool has_waited = false;
    for (const step *s = n->steps + i + 1; w->language == LANGUAGE_OPENCL && s < n->steps + n->step_count;
         s++) {
        if (has_waited && (s->a == i || s->b == i || s->c == i)) return "PAST_BARRIER ";
        has_waited |= has_barrier(n, s);
    }
    return "";
}

static void declare(const writer *w, int i, const char *type) {
    if (w->nest->steps[i].flags & STEP_VARIES)
        text_add(w->out, "    %s%s v%d[HELD]; ", qualifier_of_array(w, i), type, i);
    else text_add(w->out, "    %s v%d; ", type, i);
}

/* The caller adds the expression and ends the statement. */
static void begin_definition(const writer *w, int i) {
    const step *s = &w->nest->steps[i];
    declare(w, i, element_type(s->dtype));
    text_add(w->out, "%s%s = ", each(s), VALUE(i));
}

/* An index, for use as an int64_t. */
static phrase wide_phrase(const writer *w, const char *index) {
    phrase p;
    snprintf(p.chars, sizeof p.chars,
             w->language == LANGUAGE_OPENCL && !w->nest->wide ? "widened(%.48s)" : "%s", index);
    return p;
}

static void emit_quotient(const writer *w, const char *dividend, int slot) {
    text_add(w->out, "quotient(%s, w.at[%d], w.at[%d])", dividend, slot, slot + 1);
}

static void emit_digit(const writer *w, int i) {
    const step *s = &w->nest->steps[i];
    declare(w, i, "index_t");
    text_add(w->out, "%s{ const index_t q = ", each(s));
    if (s->x == SLOT_ONE) text_add(w->out, "%s", VALUE(s->a));
    else emit_quotient(w, VALUE(s->a), s->x);
    text_add(w->out, "; %s = ", VALUE(i));
    if (s->y == SLOT_ONE) text_add(w->out, "0");
    else text_add(w->out, "q");
    if (s->y >= 0) {
        text_add(w->out, " - %s * ", SLOT(s->y));
        emit_quotient(w, "q", s->y);
    }
    text_add(w->out, "; }\n");
}

static void emit_pick(const writer *w, int i) {
    const step *s = &w->nest->steps[i];
    if (s->op == BOUNDS_KNOWN) {
        begin_definition(w, i);
        text_add(w->out, "(index_t)%s;\n", VALUE(s->a));
        return;
    }
    declare(w, i, "index_t");
    text_add(w->out, "%s{ const int64_t extent = %s, wanted = %s; int64_t at = wanted;", each(s),
             wide_phrase(w, SLOT(s->x)).chars, VALUE(s->a));
    if (s->op == BOUNDS_CHECK)
        text_add(w->out,
                 " if (at < 0) at += extent; if (at < 0 || at >= extent) b%1$d[0] = w.at[%2$d], b%1$d[1] = "
                 "wanted, b%1$d[2] = extent;",
                 w->nest->fault_buffer, w->nest->word_count - 1);
    text_add(w->out, " %s = (index_t)(at < 0 ? 0 : LESSER(at, extent - 1)); }\n", VALUE(i));
}

void emit_pack(const writer *w, const step *access) {
    /* Mesa 22 crashes on a struct at an offset in bytes. */
    const bool counts_packs = w->language == LANGUAGE_OPENCL && dtype_bytes(access->dtype) == 1;
    text_add(
        w->out,
        counts_packs ? "((KN_GLOBAL %spack_of_%s *)b%d)[%s >> 2]" : "*(KN_GLOBAL %spack_of_%s *)(b%d + %s)",
        access->kind == STEP_LOAD ? "const " : "", kn_dtype_name(access->dtype), access->x, VALUE(access->a));
}

static void emit_load(const writer *w, int i) {
    const step *s = &w->nest->steps[i];
    if (s->flags & STEP_AHEAD && w->has_loaded_ahead) {
        begin_definition(w, i);
        text_add(w->out, "ahead%d[trip][%s];\n", i, s->flags & STEP_VARIES ? "u" : "0");
        return;
    }
    if (s->flags & STEP_PACKED) {
        declare(w, i, element_type(s->dtype));
        text_add(w->out, "EACH_PACK(u) { const pack_of_%s p = ", kn_dtype_name(s->dtype));
        emit_pack(w, s);
        text_add(w->out, "; IN_PACK(v, u) v%d[v] = p.at[v %% 4]; }\n", i);
        return;
    }
    begin_definition(w, i);
    if (s->flags & STEP_ALIGNED)
        text_add(w->out, "((KN_GLOBAL const pack_of_%s *)(b%d + %s))->at[0];\n", kn_dtype_name(s->dtype),
                 s->x, VALUE(s->a));
    else text_add(w->out, "b%d[%s];\n", s->x, VALUE(s->a));
}

/* Tries an op's quick form on all the held elements. The caller adds the exact form, for when one is unsure.
 */
static void begin_retry(const writer *w, int i) {
    const step *s = &w->nest->steps[i];
    declare(w, i, element_type(s->dtype));
    text_add(w->out, "bool sure%1$d = true; %2$s%3$s = quick_%4$s(&sure%1$d, %5$s", i, each(s), VALUE(i),
             op_table[s->op].name, VALUE(s->a));
    if (s->b != NO_STEP) text_add(w->out, ", %s", VALUE(s->b));
    text_add(w->out, ");\n    if (KN_UNLIKELY(!sure%d)) %s%s = exact_", i, each(s), VALUE(i));
}

void emit_application(const writer *w, const step *s) {
    const char *operands = kn_dtype_name(w->nest->steps[s->op == OP_where ? s->b : s->a].dtype);
    const bool widens = s->op == OP_cast && w->nest->steps[s->a].dtype == KN_INT32 &&
                        (s->dtype == KN_INT64 || s->dtype == KN_UINT64);
    if (widens && w->language == LANGUAGE_OPENCL) text_add(w->out, "widened(%s", VALUE(s->a));
    else if (s->op == OP_cast)
        text_add(w->out, "%s_to_%s(%s", operands, kn_dtype_name(s->dtype), VALUE(s->a));
    else text_add(w->out, "%s_%s(%s", op_table[s->op].name, operands, VALUE(s->a));
    if (s->b != NO_STEP) text_add(w->out, ", %s", VALUE(s->b));
    if (s->c != NO_STEP) text_add(w->out, ", %s", VALUE(s->c));
    text_add(w->out, ");\n");
}

static void emit_apply(const writer *w, int i) {
    const step *s = &w->nest->steps[i];
    if (w->language == LANGUAGE_CUDA && s->dtype == KN_FLOAT32 &&
        (s->op == OP_divide || s->op == OP_reciprocal || s->op == OP_sqrt))
        begin_retry(w, i);
    else begin_definition(w, i);
    emit_application(w, s);
}

static void emit_draw(const writer *w, int i) {
    const step *s = &w->nest->steps[i];
    const int per_block = 16 / dtype_bytes(s->dtype);
    const char *part = per_block == 4 ? "kn_philox_word" : "kn_philox_pair";
    char from[160];
    snprintf(from, sizeof from, "w.at[%d], (uint64_t)w.at[%d] + (unsigned_index_t)%s / %d, w.at[%d]", s->x,
             s->x + 1, VALUE(s->a), s->op == SAMPLER_BITS ? per_block : 1, s->x + 2);
    if (s->flags & STEP_PACKED) {
        declare(w, i, element_type(s->dtype));
        text_add(
            w->out,
            "EACH(u) if (u %% %1$d == 0) { const kn_philox_block p = kn_philox(%2$s); KN_UNROLL for (int v = "
            "0; v < %1$d; v++) v%3$d[u + v] = %4$s(p, v); }\n",
            per_block, from, i, part);
        return;
    }
    begin_definition(w, i);
    if (s->op == SAMPLER_BITS)
        text_add(w->out, "%s(kn_philox(%s), (int)%s & %d);\n", part, from, VALUE(s->a), per_block - 1);
    else if (s->op == SAMPLER_BELOW)
        text_add(w->out, "sample_below_%s(%s, %s, %s);\n", kn_dtype_name(s->dtype), from, VALUE(s->b),
                 VALUE(s->c));
    else
        text_add(w->out, "sample_%s_%s(draw_source_of(%s), %s, %s);\n", sampler_name(s->op),
                 element_type(s->dtype), from, VALUE(s->b), VALUE(s->c));
}

/* The one that held element u goes to. */
static phrase accumulator_phrase(const writer *w, int start) {
    phrase p = value_phrase(w, start, "u");
    if (w->nest->steps[start].flags & STEP_COOPERATIVE && lanes_in_thread(w->nest) > 1)
        snprintf(p.chars, sizeof p.chars, "v%d[u / PACK %% (LANES / THREADS)]", start);
    return p;
}

static void emit_start(const writer *w, int i) {
    const step *s = &w->nest->steps[i];
    char type[80];
    snprintf(type, sizeof type, "running_%s", FOLD(s));
    const phrase own = accumulator_phrase(w, i);
    const bool is_for_lanes = s->flags & STEP_COOPERATIVE && lanes_in_thread(w->nest) > 1;
    if (is_for_lanes) text_add(w->out, "    %s v%d[LANES / THREADS]; EACH(u) ", type, i);
    else declare(w, i, type), text_add(w->out, "%s", each(s));
    if (fold_finds_position(s->op)) text_add(w->out, "%1$s.at = 0, %1$s.value", own.chars);
    else text_add(w->out, "%s", own.chars);
    text_add(w->out, " = identity_%s();\n", FOLD(s));
}

/* A scan of which only the carry is kept. */
static void emit_running_total(const writer *w, const step *s) {
    text_add(w->out,
             "    EACH_PACK(u) {\n"
             "        running_%1$s total = identity_%1$s();\n"
             "        IN_PACK(v, u) if (live%2$d[v]) total = %1$s(total, %3$s);\n"
             "        scan_lanes_%1$s(total, &total, 0, &v%4$d, slots%4$d);\n    }\n",
             FOLD(&w->nest->steps[s->a]), s->c, value_phrase(w, s->b, "v").chars, s->a);
}

static void emit_fold(const writer *w, const step *s) {
    const step *start = &w->nest->steps[s->a];
    if (s->op == OP_scan_add && start->flags & STEP_COOPERATIVE) {
        emit_running_total(w, s);
        return;
    }
    if (start->flags & STEP_COOPERATIVE) text_add(w->out, "    EACH(u) if (live%d[u]) ", s->c);
    else text_add(w->out, "    %s", each(start));
    if (fold_finds_position(s->op))
        text_add(w->out, "{ if (%1$s(%2$s, %3$s.value)) %3$s.value = %2$s, %3$s.at = %4$s; }\n", FOLD(start),
                 VALUE(s->b), accumulator_phrase(w, s->a).chars, VALUE(s->c));
    else
        text_add(w->out, "%2$s = %4$s%1$s(%2$s, %3$s);\n", FOLD(start), accumulator_phrase(w, s->a).chars,
                 VALUE(s->b), start->flags & STEP_COOPERATIVE ? "join_" : "");
}

static void emit_result(writer *w, int i) {
    const step *s = &w->nest->steps[i], *start = &w->nest->steps[s->a];
    if (start->flags & STEP_COOPERATIVE && w->nest->has_clusters && !w->has_met_cluster)
        text_add(w->out, "    AWAIT_CLUSTER();\n"), w->has_met_cluster = true;
    begin_definition(w, i);
    if (start->flags & STEP_COOPERATIVE && s->op != OP_scan_add)
        text_add(w->out, "fold_lanes_%s(v%d, slots%d)", FOLD(start), s->a, s->a);
    else text_add(w->out, "%s", VALUE(s->a));
    text_add(w->out, "%s;\n", fold_finds_position(s->op) ? ".at" : "");
}

/* Each pack is scanned within its thread, and then the packs' totals across the lanes. */
static void emit_scan(writer *w, int i) {
    const step *s = &w->nest->steps[i], *start = &w->nest->steps[s->a];
    if (!(start->flags & STEP_COOPERATIVE)) {
        emit_fold(w, s);
        emit_result(w, i);
        return;
    }
    declare(w, i, element_type(s->dtype));
    text_add(w->out,
             "EACH_PACK(u) {\n"
             "        running_%1$s total = identity_%1$s();\n"
             "        IN_PACK(v, u) { if (live%2$d[v]) total = %1$s(total, %3$s); v%4$d[v] = total; }\n",
             FOLD(start), s->c, value_phrase(w, s->b, "v").chars, i);
    /* Only a sum of real floats gains from having each level joined to each element. */
    if (s->op != OP_multiply && dtype_kind_of(s->dtype) == KIND_REAL)
        text_add(w->out, "        scan_lanes_%1$s(total, v%2$d + u, PACK, &v%3$d, slots%3$d);\n    }\n",
                 FOLD(start), i, s->a);
    else if (w->language == LANGUAGE_OPENCL) /* Mesa 22 crashes if a lone struct is indexed */
        text_add(w->out,
                 "        running_%1$s before[1]; before[0] = identity_%1$s();\n"
                 "        scan_lanes_%1$s(total, before, 1, &v%3$d, slots%3$d);\n"
                 "        IN_PACK(v, u) v%2$d[v] = %1$s(before[0], v%2$d[v]);\n    }\n",
                 FOLD(start), i, s->a);
    else
        text_add(w->out,
                 "        running_%1$s before = identity_%1$s();\n"
                 "        scan_lanes_%1$s(total, &before, 1, &v%3$d, slots%3$d);\n"
                 "        IN_PACK(v, u) v%2$d[v] = %1$s(before, v%2$d[v]);\n    }\n",
                 FOLD(start), i, s->a);
}

static void emit_plain(const writer *w, int i) {
    const step *s = &w->nest->steps[i];
    char first[16], second[16];
    begin_definition(w, i);
    switch (s->kind) {
    case STEP_LITERAL: text_add(w->out, "%d", s->x); break;
    case STEP_OFFSET: text_add(w->out, "%s", SLOT(s->x)); break;
    case STEP_POSITION: text_add(w->out, "%s", wide_phrase(w, VALUE(s->a)).chars); break;
    case STEP_CLAMP:
        text_add(w->out, "%1$s < 0 ? 0 : LESSER(%1$s, %2$s - 1)", VALUE(s->a), SLOT(s->x));
        break;
    case STEP_WITHIN:
        text_add(w->out, "(unsigned_index_t)%s < (unsigned_index_t)%s", VALUE(s->a), SLOT(s->x));
        break;
    case STEP_SCALE:
        text_add(w->out, "%s * %s + %s", VALUE(s->a), SLOT(s->x), s->b == NO_STEP ? "0" : VALUE(s->b));
        break;
    default:
        snprintf(first, sizeof first, "w.at[%d]", s->x);
        snprintf(second, sizeof second, "w.at[%d]", s->x + 1);
        emit_from_words(s->dtype, first, second, w->out);
    }
    text_add(w->out, ";\n");
}

void emit_step(writer *w, int i) {
    const step *s = &w->nest->steps[i];
    switch (s->kind) {
    case STEP_ROW: emit_row(w, i); break;
    case STEP_CELL: emit_cell(w, i); break;
    case STEP_SHIFT: emit_shifts(w, i); break;
    case STEP_DIGIT: emit_digit(w, i); break;
    case STEP_PICK: emit_pick(w, i); break;
    case STEP_LOAD: emit_load(w, i); break;
    case STEP_STORE: emit_store(w, s); break;
    case STEP_APPLY: emit_apply(w, i); break;
    case STEP_DRAW: emit_draw(w, i); break;
    case STEP_START: emit_start(w, i); break;
    case STEP_FOLD: emit_fold(w, s); break;
    case STEP_RESULT: emit_result(w, i); break;
    case STEP_SCAN: emit_scan(w, i); break;
    default: emit_plain(w, i);
    }
}

void emit_steps(writer *w, int first, int end) {
    for (int i = first; i < end; i++) {
        if (w->nest->steps[i].kind == STEP_LOOP) i = emit_loop(w, i);
        else if (w->nest->steps[i].kind == STEP_APPLY) i = emit_stretch(w, i) - 1;
        else emit_step(w, i);
    }
}

static void emit_signature(const nest *n, text *out) {
    kn_dtype types[LAUNCH_MAX_BUFFERS];
    for (int i = 0; i < n->buffer_count; i++)
        types[i] = KN_UINT8; /* for one that only a dropped load named */
    for (const nest *part = n; part; part = nest_next(part))
        for (const step *s = part->steps; s < part->steps + part->step_count; s++)
            if (s->kind == STEP_LOAD || s->kind == STEP_STORE) types[s->x] = s->dtype;
    if (n->fault_buffer >= 0) types[n->fault_buffer] = KN_INT64;
    text_add(out, "typedef struct { int64_t at[%d]; } words;\n\n", n->word_count);
    if (n->filling) text_add(out, "KN_KERNEL_FILLING(THREADS, %d) ", n->filling);
    else text_add(out, "KN_KERNEL_OF(THREADS) ");
    text_add(out, "%s" KERNEL_ENTRY "(", n->has_clusters ? "IN_CLUSTERS " : "");
    for (int i = 0; i < n->buffer_count; i++)
        text_add(out,
                 i >= n->output_count && i != n->fault_buffer ? "KN_GLOBAL const %s *b%d, "
                                                              : "KN_GLOBAL %s *KN_RESTRICT b%d, ",
                 element_type(types[i]), i);
    text_add(out, "const words w) {\n");
}

static void emit_waiting(const nest *n, text *out) {
    for (const prefetch *p = n->prefetches; p < n->prefetches + n->prefetch_count; p++)
        text_add(out,
                 "    if (!THREAD && KN_BLOCK < w.at[%1$d]) KN_PREFETCH(b%2$d + w.at[%3$d] + KN_BLOCK * "
                 "w.at[%4$d], "
                 "w.at[%4$d] * sizeof *b%2$d);\n",
                 p->blocks, p->buffer, p->first, p->share);
    /* Threads hold several rows only in a large grid, and the test for a small one can cost registers. */
    text_add(out, "    %s();\n", n->lanes == 1 && n->held > 1 ? "KN_ONLY_AWAIT" : "KN_AWAIT_EARLIER");
}

static void emit_nest(writer *w) {
    const nest *n = w->nest;
    text_add(w->out, "#undef HELD\n#define HELD %d\n", n->held);
    for (int i = 0; i < n->step_count; i++) {
        w->has_scan |= step_scans(&n->steps[i]);
        if (n->steps[i].kind == STEP_START && (n->steps[i].flags & STEP_COOPERATIVE))
            text_add(w->out, "    DECLARE_SLOTS(running_%s, slots%d)\n", FOLD(&n->steps[i]), i);
    }
    if (n->has_clusters) text_add(w->out, "    ANNOUNCE_START();\n");
    emit_stages(w);
    emit_exchange_memory(w);
    emit_steps(w, 0, n->step_count);
    emit_unstaging(w);
}

static bool uses_float64(const nest *n) {
    for (const step *s = n->steps; s < n->steps + n->step_count; s++)
        if (dtype_part(s->dtype) == KN_FLOAT64) return true;
    const nest *next = nest_next(n);
    return next && uses_float64(next);
}

kn_status emit_kernel(const nest *first, kernel_language language, bool has_float64, text *out) {
    if (!has_float64 && uses_float64(first)) return fail_for_float64();
    emit_dialect(language, has_float64, out);
    text_add(out,
             "#define THREADS %d\n#define LANES %d\n#define CLUSTER %d\n#define PACK %d\ntypedef int%d_t "
             "index_t;\n",
             first->threads, first->lanes, first->has_clusters ? first->lanes / first->threads : 1,
             first->interleaves ? 1 : GPU_PACK, first->wide ? 64 : 32);
    text_add(out, "typedef uint%d_t unsigned_index_t;\n%s", first->wide ? 64 : 32,
             first->is_abreast ? "#define IS_ABREAST\n" : "");
    emit_functions(first, out);
    int first_block = SLOT_ZERO, number = 0;
    for (const nest *n = first; n; n = nest_next(n))
        emit_exact_functions(&(writer){.nest = n, .out = out, .number = number++});
    emit_signature(first, out);
    emit_waiting(first, out);
    number = 0;
    for (const nest *n = first; n; first_block = n->end_block, n = nest_next(n)) {
        if (n->is_followed) text_add(out, "  if ((index_t)KN_BLOCK < %s) {\n", SLOT(n->end_block));
        emit_nest(&(writer){.nest = n,
                            .out = out,
                            .language = language,
                            .shared_loop = NO_STEP,
                            .first_block = first_block,
                            .number = number++});
        if (n->is_followed) text_add(out, "    return;\n  }\n");
    }
    text_add(out, "}\n");
    return out->failed ? FAIL_HOST_MEMORY() : KN_OK;
}
