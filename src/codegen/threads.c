/* Which rows and elements each thread of a GPU takes, and how it stores them. */
#include "codegen/writer.h"

/* Defines counter i from `at`, an expression of u, and `limit`, which the first `sure` elements are known to
 * be within. Whole packs are replaced by the last pack. */
static void define_counter(const writer *w, int i, const char *at, const char *limit, int sure) {
    text_add(w->out, "    index_t v%d[HELD]; flag_t live%d[HELD];\n", i, i);
    if (w->nest->packed == PACKS_FULL)
        text_add(w->out,
                 "    EACH_PACK(u) { const index_t at = %1$s; IN_PACK(v, u) live%3$d[v] = at < %2$s, "
                 "v%3$d[v] = LESSER(at, %2$s - 4) + v %% 4; }\n",
                 at, limit, i);
    else
        text_add(w->out,
                 "    EACH(u) { const index_t at = %1$s; live%3$d[u] = u < %4$d || at < %2$s; "
                 "v%3$d[u] = u < %4$d ? at : LESSER(at, %2$s - 1); }\n",
                 at, limit, i, sure);
}

/* A warp takes a patch of the tile, so that it uses whole sectors whichever way an array lies: 8 rows of 4
 * packs, or else 2 rows of 16 elements, four times over. */
static void emit_tiled_row(const writer *w, int i) {
    const bool packed = w->nest->packed;

    text_add(w->out,
             "    const index_t width = %1$s, height = rows / width, across = (width + %2$d - 1) / %2$d;\n"
             "    const index_t top = block / across * %2$d, left = block %% across * %2$d;\n",
             SLOT(w->nest->tile_width), GPU_TILE);
    define_counter(w, i,
                   packed ? "left + THREAD / 32 % 2 * 16 + THREAD % 4 * 4 + u"
                          : "left + THREAD / 32 % 2 * 16 + THREAD % 16",
                   "width", 0);
    text_add(w->out,
             "    EACH(u) { const index_t y = top + %2$s; live%1$d[u] &= y < height; "
             "v%1$d[u] += LESSER(y, height - 1) * width; }\n",
             i, packed ? "THREAD / 64 * 8 + THREAD / 4 % 8" : "THREAD / 64 * 8 + THREAD / 16 % 2 + u * 2");
}

void emit_row(writer *w, int i) {
    const nest *n = w->nest;
    w->row = i;
    text_add(w->out, "    const index_t rows = %s, block = (index_t)KN_BLOCK - %s;\n", SLOT(n->rows),
             SLOT(w->first_block));
    if (n->lanes > 1) {
        text_add(w->out,
                 "    const index_t row = %2$s;\n"
                 "    const bool live%1$d = row < rows;\n    const index_t v%1$d = LESSER(row, rows - 1);\n",
                 i, n->has_clusters ? "block / CLUSTER" : "block * (THREADS / TEAM) + ROW_IN_BLOCK");
    } else if (n->tiled_axis_count) {
        emit_tile(w, i);
    } else if (n->tile_width != SLOT_ZERO) {
        emit_tiled_row(w, i);
    } else if (n->held_apart != SLOT_ZERO) {
        text_add(w->out, "    const index_t apart = %s, thread = block * THREADS + THREAD;\n",
                 SLOT(n->held_apart));
        define_counter(w, i, "thread + (thread / apart * (HELD - 1) + u) * apart", "rows", 0);
    } else {
        define_counter(w, i,
                       n->packed ? "((block * (HELD / 4) + u / 4) * THREADS + THREAD) * 4 + u % 4"
                                 : "(block * HELD + u) * THREADS + THREAD",
                       "rows", 0);
    }
}

/* One trip of the cooperative loop from step i to `end`, after its opening brace. */
static void emit_trip(writer *w, int i, int end, int sure) {
    char at[80], limit[24];
    snprintf(limit, sizeof limit, "limit%d", i);
    snprintf(at, sizeof at, "base%d + LANE * PACK + (u / PACK * TEAM * PACK + u %% PACK)", i);
    define_counter(w, i, at, limit, sure);
    w->shared_loop = i;
    emit_steps(w, i + 1, end);
}

static void emit_cooperative_loop(writer *w, int i, int end) {
    const nest *n = w->nest;
    /* Given a zero that it can see, NVRTC keeps a 64-bit address for each element, in place of an offset. */
    if (n->resident && n->wide) text_add(w->out, "    index_t base%1$d = limit%1$d >> 62;\n", i);
    else text_add(w->out, "    index_t base%d = 0;\n", i);
    if (n->resident) {
        text_add(w->out, "    {\n");
        emit_trip(w, i, end, n->interleaves ? n->held - 1 : 0);
    } else if (n->interleaves &&
               !w->has_scan) { /* where a check for each element would cost as much as its load */
        text_add(w->out, "    for (; base%1$d + TEAM * HELD <= limit%1$d; base%1$d += TEAM * HELD) {\n", i);
        emit_trip(w, i, end, n->held);
        text_add(w->out, "    }\n    if (base%1$d + LANE < limit%1$d) {\n", i);
        emit_trip(w, i, end, 1);
    } else { /* a scan has barriers, so all of a block's rows must make the same number of trips */
        char limit[24];
        snprintf(limit, sizeof limit, "limit%d", i);
        text_add(w->out, "    for (; base%1$d < %2$s; base%1$d += TEAM * HELD) {\n", i,
                 w->has_scan ? SLOT(n->steps[i].x) : limit);
        emit_trip(w, i, end, 0);
    }
}

/* Trips past the end load the last one's elements again. */
static void emit_loop_with_loads_ahead(writer *w, int i, int end) {
    const step *steps = w->nest->steps;
    text_add(w->out, "    _Pragma(\"unroll 1\") for (index_t base = 0; base < limit%d; base += %d) {\n", i,
             steps[i].y);
    for (int j = i + 1; j < end; j++)
        if (steps[j].flags & STEP_AHEAD && steps[j].kind == STEP_LOAD)
            text_add(w->out, "    %s ahead%d[%d][HELD];\n", element_type(steps[j].dtype), j, steps[i].y);
    text_add(w->out,
             "    KN_UNROLL for (int trip = 0; trip < %2$d; trip++) {\n    const index_t v%1$d = LESSER(base "
             "+ trip, limit%1$d - 1);\n",
             i, steps[i].y);
    for (int j = i + 1; j < end; j++) {
        if (!(steps[j].flags & STEP_AHEAD)) continue;
        emit_step(w, j);
        if (steps[j].kind == STEP_LOAD) text_add(w->out, "    EACH(u) ahead%d[trip][u] = %s;\n", j, VALUE(j));
    }
    text_add(w->out,
             "    }\n    KN_UNROLL for (int trip = 0; trip < %2$d; trip++) {\n    const index_t v%1$d = base "
             "+ trip;\n    if (v%1$d >= limit%1$d) break;\n",
             i, steps[i].y);
    w->has_loaded_ahead = true;
    emit_steps(w, i + 1, end);
    w->has_loaded_ahead = false;
    text_add(w->out, "    }\n");
}

int emit_loop(writer *w, int i) {
    const step *steps = w->nest->steps, *s = &steps[i];
    int end = i;
    while (steps[end].kind != STEP_END || steps[end].a != i) end++;
    text_add(w->out, "    const index_t limit%d = KN_PER_THREAD(LESSER(%s, %s));\n", i, SLOT(s->x),
             s->a == NO_STEP ? SLOT(s->x) : value_phrase(w, s->a, "0").chars);
    if (s->flags & STEP_COOPERATIVE) {
        emit_cooperative_loop(w, i, end);
    } else if (s->y) {
        emit_loop_with_loads_ahead(w, i, end);
    } else {
        text_add(w->out,
                 "    _Pragma(\"unroll %2$d\") for (index_t v%1$d = 0; v%1$d < limit%1$d; v%1$d++) {\n", i,
                 end - i <= GPU_LONGEST_UNROLLED_LOOP ? 8 : 1);
        emit_steps(w, i + 1, end);
    }
    text_add(w->out, "    }\n");
    return end;
}

void emit_store(const writer *w, const step *s) {
    text *out = w->out;
    const bool has_lanes = w->nest->lanes > 1;
    const int counter = has_lanes ? w->shared_loop : w->row;
    text_add(out, "    ");
    if (has_lanes) text_add(out, "if (live%d%s) ", w->row, s->flags & STEP_VARIES ? "" : " && LANE == 0");
    if (s->flags & STEP_PACKED) {
        text_add(out,
                 "EACH_PACK(u) if (live%1$d[u + 3]) { pack_of_%2$s p; IN_PACK(v, u) p.at[v %% 4] = %3$s; ",
                 counter, kn_dtype_name(s->dtype), value_phrase(w, s->b, "v").chars);
        emit_pack(w, s);
        text_add(out, " = p; }");
        if (w->nest->packed == PACKS_RAGGED)
            text_add(out, " else IN_PACK(v, u) if (live%d[v]) b%d[%s + v %% 4] = %s;", counter, s->x,
                     VALUE(s->a), value_phrase(w, s->b, "v").chars);
        text_add(out, "\n");
        return;
    }
    if (s->flags & STEP_VARIES) text_add(out, "EACH(u) if (live%d[u]) ", counter);
    if (s->c != NO_STEP) text_add(out, "if (%s) ", VALUE(s->c));
    if (s->op != OP_where) {
        text_add(out, "KN_FOLD_IN_%s(b%d + %s, %s);\n", op_table[s->op].name, s->x, VALUE(s->a), VALUE(s->b));
        return;
    }
    if (w->nest->staged)
        text_add(out, "stage%d[SKEWED(%s - block * THREADS * %d)]", s->x, VALUE(s->a), w->nest->staged);
    else text_add(out, "b%d[%s]", s->x, VALUE(s->a));
    text_add(out, " = %s;\n", VALUE(s->b));
}

void emit_stages(const writer *w) {
    const nest *n = w->nest;
    uint32_t declared = 0;
    for (const step *s = n->steps; n->staged && s < n->steps + n->step_count; s++) {
        if (s->kind != STEP_STORE || declared >> s->x & 1) continue;
        declared |= 1U << s->x;
        text_add(w->out, "    KN_SHARED %s stage%d[%d];\n", element_type(s->dtype), s->x,
                 nest_stage_elements(n->threads, n->staged));
    }
}

void emit_unstaging(const writer *w) {
    const nest *n = w->nest;
    if (!n->staged) return;
    text_add(w->out,
             "    KN_SYNC();\n    KN_UNROLL for (int column = 0; column < %1$d; column++) {\n"
             "        const index_t own = column * THREADS + THREAD, at = block * THREADS * %1$d + own;\n",
             n->staged);
    for (int i = 0; i < n->output_count; i++)
        text_add(w->out, "        if (at < rows * %2$d) b%1$d[at] = stage%1$d[SKEWED(own)];\n", i, n->staged);
    text_add(w->out, "    }\n");
}
