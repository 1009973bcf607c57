/* A kernel's nests as text, for people who work on the compiler. */
#include "ir/nest.h"

#include "base/util.h"

#include <inttypes.h>

static void print_slot(const char *before, int slot, const int64_t *words, text *out) {
    if (slot < 0) text_add(out, "%s%d", before, slot == SLOT_ONE);
    else if (words) text_add(out, "%sw%d{%" PRId64 "}", before, slot, words[slot]);
    else text_add(out, "%sw%d", before, slot);
}

static void print_operands(const char *name, const step *s, text *out) {
    const int16_t operands[] = {s->a, s->b, s->c};
    text_add(out, "%s(", name);
    for (int i = 0; i < LENGTH(operands) && operands[i] != NO_STEP; i++)
        text_add(out, "%sv%d", i ? ", " : "", operands[i]);
    text_add(out, ")");
}

static void print_index(const step *s, const int64_t *words, text *out) {
    static const char *const checks[] = {"known", "clamped", "skipped", "checked"};
    switch (s->kind) {
    case STEP_ROW: text_add(out, "row"); break;
    case STEP_LOOP:
        print_slot(s->flags & STEP_COOPERATIVE ? "lanes loop to " : "loop to ", s->x, words, out);
        if (s->a != NO_STEP) text_add(out, " or v%d", s->a);
        break;
    case STEP_LITERAL: text_add(out, "%d", s->x); break;
    case STEP_OFFSET: print_slot("", s->x, words, out); break;
    case STEP_SCALE:
        text_add(out, "v%d", s->a);
        if (s->x != SLOT_ONE) print_slot(" * ", s->x, words, out);
        if (s->b != NO_STEP) text_add(out, " + v%d", s->b);
        break;
    case STEP_DIGIT:
        text_add(out, "v%d", s->a);
        if (s->x != SLOT_ONE) print_slot(" / ", s->x, words, out);
        if (s->y != SLOT_ZERO) print_slot(" % ", s->y, words, out);
        break;
    case STEP_CELL: text_add(out, "cell along axis %d", s->x); break;
    case STEP_CLAMP:
    case STEP_PICK:
        print_operands(checks[s->kind == STEP_CLAMP ? BOUNDS_CLAMP : s->op], s, out);
        print_slot(" below ", s->x, words, out);
        break;
    default: print_operands("repeat", s, out);
    }
}

static void print_value(const nest *n, const step *s, const int64_t *words, text *out) {
    static const char *const names[] = {
        [STEP_POSITION] = "position", [STEP_REPEAT] = "repeat", [STEP_WITHIN] = "within",
        [STEP_SHIFT] = "shift",       [STEP_DRAW] = "draw",     [STEP_RESULT] = "result",
        [STEP_SCAN] = "scan"};
    if (s->kind == STEP_SCALAR) text_add(out, "w%d", s->x);
    else if (s->kind == STEP_LOAD) text_add(out, "b%d[v%d]", s->x, s->a);
    else if (s->kind == STEP_START) text_add(out, "accumulator for %s", op_table[s->op].name);
    else print_operands(s->kind == STEP_APPLY ? op_table[s->op].name : names[s->kind], s, out);
    if (s->kind == STEP_WITHIN) print_slot(" below ", s->x, words, out);
    for (int axis = 0; s->kind == STEP_SHIFT && axis < n->tiled_axis_count; axis++)
        text_add(out, "%s %d", axis ? "" : " by", shift_along(s->x, axis));
    text_add(out, ": %s", kn_dtype_name(s->dtype));
}

static void print_effect(const step *s, text *out) {
    if (s->kind == STEP_FOLD) {
        text_add(out, "v%d takes v%d", s->a, s->b);
        return;
    }
    text_add(out, "b%d[v%d] %s v%d", s->x, s->a, s->op == OP_where ? "=" : op_table[s->op].name, s->b);
    if (s->c != NO_STEP) text_add(out, " if v%d", s->c);
}

void nest_print(const nest *n, const int64_t *words, text *out) {
    for (; n; n = nest_next(n)) {
        print_slot("  nest of ", n->rows, words, out);
        text_add(out, " rows, %d lane%s\n", n->lanes, n->lanes > 1 ? "s" : "");
        for (const tiled_axis *a = n->tiled_axes; a < n->tiled_axes + n->tiled_axis_count; a++) {
            print_slot("  axis of ", a->extent, words, out);
            text_add(out, " cells, in tiles of %d threads * %d with halos of %d and %d\n", a->threads,
                     a->patch, a->halo_before, a->halo_after);
        }
        for (int i = 0, depth = 2; i < n->step_count; i++) {
            const step *s = &n->steps[i];
            depth -= s->kind == STEP_END;
            if (s->kind == STEP_END) continue;
            text_add(out, "%*s", 2 * depth, "");
            if (s->kind < STEP_FOLD) text_add(out, "v%d = ", i);
            if (step_is_index(s)) print_index(s, words, out);
            else if (s->kind < STEP_FOLD) print_value(n, s, words, out);
            else print_effect(s, out);
            text_add(out, "\n");
            depth += s->kind == STEP_LOOP;
        }
    }
}
