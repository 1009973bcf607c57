/* Writes single steps as vector code. */
#include "codegen/vector_writer.h"

#include "base/util.h"
#include "codegen/preamble.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct words {
    char chars[160];
} words;

#define PRINTED(...) (printed(__VA_ARGS__).chars)

__attribute__((format(printf, 1, 2))) static words printed(const char *format, ...) {
    words out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.chars, sizeof out.chars, format, arguments);
    va_end(arguments);
    return out;
}

static bool is_arbitrary(const vector_writer *w, int i) { return plan_at(w, i)->variation == ARBITRARY; }
static int copies_of(const vector_writer *w, int i) { return is_arbitrary(w, i) ? w->plan->copies : 1; }
static const char *type_at(const vector_writer *w, int i) { return kn_dtype_name(step_at(w, i)->dtype); }

static words name_of(const vector_writer *w, int i, int copy) {
    i = plan_at(w, i)->source;
    return is_arbitrary(w, i) ? printed("v%d_%d", i, copy) : printed("v%d", i);
}

/* An index in one lane, which is given as text. */
static words index_in(const vector_writer *w, int i, int copy, const char *lane) {
    i = plan_at(w, i)->source;
    if (plan_at(w, i)->variation == SAME) return printed("v%d", i);
    if (is_arbitrary(w, i)) return printed("v%d_%d[%s]", i, copy, lane);
    return printed("(v%d + %" PRId64 " * (at + %d + %s))", i, plan_at(w, i)->slope, copy * w->plan->width,
                   lane);
}

static words slot_text(const vector_writer *w, int slot) {
    return slot_varies(w->plan, slot) ? printed("words[%d]", slot)
                                      : printed("%" PRId64 "L", constant_of(w->plan, slot));
}

/* Each is valid until the end of the statement. */
#define NAME(i) (name_of(w, i, copy).chars)
#define INDEX(i, lane) (index_in(w, i, copy, lane).chars)
#define SLOT(slot) (slot_text(w, slot).chars)

/* The text for each lane, with its number in place of every '#', and commas between. */
static void write_lanes(const vector_writer *w, const char *pattern) {
    for (int lane = 0; lane < w->plan->width; lane++) {
        text_add(w->out, lane ? ", " : "{");
        for (const char *at = pattern; *at;) {
            const int length = (int)strcspn(at, "#");
            text_add(w->out, at[length] ? "%.*s%d" : "%.*s", length, at, lane);
            at += length + (at[length] != 0);
        }
    }
    text_add(w->out, "};\n");
}

/* An address is needed lane by lane, but a position that is computed with is better left a vector. */
static bool stays_vector(const vector_writer *w, int i) {
    if (step_at(w, i)->kind != STEP_PICK || !is_arbitrary(w, i)) return false;
    for (int j = i; j < w->plan->nest->step_count; j++)
        if (step_at(w, j)->kind == STEP_POSITION && step_at(w, j)->a == i) return true;
    return false;
}

static words index_expression(const vector_writer *w, int i, int copy) {
    const step *s = step_at(w, i);
    const bool is_per_lane = is_arbitrary(w, i);
    const words a = s->a == NO_STEP                       ? printed("0")
                    : is_per_lane && s->kind != STEP_PICK ? index_in(w, s->a, copy, "#")
                                                          : name_of(w, s->a, copy),
                b = s->b == NO_STEP ? printed("0")
                    : is_per_lane   ? index_in(w, s->b, copy, "#")
                                    : name_of(w, s->b, copy);
    const char *all = stays_vector(w, i) ? "all_" : "", *lane = *all ? "" : is_per_lane ? "[#]" : "[0]";
    switch (s->kind) {
    case STEP_ROW: return printed("row");
    case STEP_LITERAL: return printed("%d", s->x);
    case STEP_OFFSET: return slot_text(w, s->x);
    case STEP_SCALE: return printed("%s * %s + %s", a.chars, SLOT(s->x), b.chars);
    case STEP_DIGIT:
        return printed(constant_of(w->plan, s->y) ? "(uint64_t)%s / %" PRId64 " %% %s"
                                                  : "(uint64_t)%s / %" PRId64 "%.0s",
                       a.chars, max_i64(constant_of(w->plan, s->x), 1), SLOT(s->y));
    default:
        if (s->op != BOUNDS_CHECK) return printed("%sclamped(%s%s, %s)", all, a.chars, lane, SLOT(s->x));
        return printed("%schecked(%s%s, %s, b%d, words[%d])", all, a.chars, lane, SLOT(s->x),
                       w->plan->nest->fault_buffer, w->plan->nest->word_count - 1);
    }
}

static void write_index(const vector_writer *w, int i, int copy) {
    const words expression = index_expression(w, i, copy);
    if (!is_arbitrary(w, i)) text_add(w->out, "const index_t v%d = %s;\n", i, expression.chars);
    else if (stays_vector(w, i)) text_add(w->out, "const int64 %s = %s;\n", NAME(i), expression.chars);
    else text_add(w->out, "const index_t %s[] = ", NAME(i)), write_lanes(w, expression.chars);
}

/* In memory a bool is a byte. */
static kn_dtype stored_type(kn_dtype dtype) { return dtype == KN_BOOL ? KN_UINT8 : dtype; }

static words as_stored(kn_dtype dtype, const char *value) {
    return printed(dtype == KN_BOOL ? "bool_to_uint8(%s)" : "%s", value);
}

static words element_of(const vector_writer *w, const step *s, int copy, const char *lane) {
    return printed("((%s *)b%d)[%s]", element_type(s->dtype), s->x, INDEX(s->a, lane));
}

static words place_in_array(const vector_writer *w, int64_t home, kn_dtype dtype, int copy, bool varies) {
    return printed(varies ? "(%s *)(scratch + %" PRId64 ") + at + %d" : "(%s *)(scratch + %" PRId64 ")",
                   element_type(dtype), home, copy * w->plan->width);
}

static void write_from_array(const vector_writer *w, const char *name, int64_t home, kn_dtype dtype,
                             int copy) {
    text_add(w->out, dtype == KN_BOOL ? "%s %s = uint8_to_bool(AT(%s, %s));\n" : "%s %s = AT(%s, %s);\n",
             kn_dtype_name(dtype), name, kn_dtype_name(stored_type(dtype)),
             place_in_array(w, home, dtype, copy, true).chars);
}

static void write_to_array(const vector_writer *w, const char *name, int64_t home, kn_dtype dtype, int copy) {
    text_add(w->out, "STORE_NEW(%s, %s, %s, skip - %d);\n", kn_dtype_name(stored_type(dtype)),
             place_in_array(w, home, dtype, copy, true).chars, as_stored(dtype, name).chars,
             copy * w->plan->width);
}

static bool is_search(const step *s) {
    return (s->kind == STEP_START || s->kind == STEP_FOLD || s->kind == STEP_RESULT) &&
           fold_finds_position(s->op);
}

static kn_dtype position_type(const vector_writer *w, int start) {
    const int64_t turns = constant_of(w->plan, step_at(w, plan_at(w, start)->loop)->x);
    return dtype_bytes(step_at(w, start)->dtype) <= 4 && turns <= INT32_MAX - STRIP ? KN_INT32 : KN_INT64;
}

static void move_kept(const vector_writer *w, int i, int copy,
                      void (*move)(const vector_writer *, const char *, int64_t, kn_dtype, int)) {
    move(w, NAME(i), plan_at(w, i)->home, step_at(w, i)->dtype, copy);
    if (step_at(w, i)->kind == STEP_START && is_search(step_at(w, i)))
        move(w, PRINTED("%s_at", NAME(i)), plan_at(w, i)->positions_home, position_type(w, i), copy);
}

void provide(vector_writer *w, int i) {
    if (!is_arbitrary(w, i) || w->provided_in[i] == w->sweep) return;
    if (is_redone(w->plan, i)) write_step(w, i);
    else
        for (int copy = 0; copy < w->plan->copies; copy++) move_kept(w, i, copy, write_from_array);
    w->provided_in[i] = w->sweep;
}

static void write_load(const vector_writer *w, int i, int copy) {
    const step *s = step_at(w, i);
    const step_plan *address = plan_at(w, plan_at(w, s->a)->source);
    if (address->variation == SAME)
        text_add(w->out, "SPREAD(%s, %s);\n", type_at(w, i), element_of(w, s, copy, "0").chars);
    else if (address->variation == LINEAR && address->slope == 1)
        text_add(w->out, "AT(%s, &%s);\n", type_at(w, i), element_of(w, s, copy, "0").chars);
    else if (address->variation == ARBITRARY) write_lanes(w, element_of(w, s, copy, "#").chars);
    else write_lanes(w, PRINTED("(&%s)[%" PRId64 " * #]", element_of(w, s, copy, "0").chars, address->slope));
}

static void write_from_word(const vector_writer *w, kn_dtype dtype, const char *word) {
    if (dtype == KN_BOOL) text_add(w->out, "uint8_to_bool(FROM_BITS(uint8, uint8, %s));\n", word);
    else text_add(w->out, "FROM_BITS(%s, uint%d, %s);\n", kn_dtype_name(dtype), 8 * dtype_bytes(dtype), word);
}

static void write_value(const vector_writer *w, int i, int copy) {
    const step *s = step_at(w, i);
    text_add(w->out, "const %s %s = ", type_at(w, i), NAME(i));
    if (s->kind == STEP_SCALAR) {
        write_from_word(w, s->dtype, PRINTED("words[%d]", s->x));
    } else if (s->kind == STEP_POSITION && stays_vector(w, s->a)) {
        text_add(w->out, "%s;\n", NAME(s->a));
    } else if (s->kind == STEP_POSITION) {
        write_lanes(w, INDEX(s->a, "#"));
    } else if (s->kind == STEP_LOAD) {
        write_load(w, i, copy);
    } else {
        const char *operands = kn_dtype_name(operand_type(w->plan->nest, s));
        if (s->op == OP_cast) text_add(w->out, "%s_to_%s(%s", operands, type_at(w, i), NAME(s->a));
        else text_add(w->out, "%s_%s(%s", op_table[s->op].name, operands, NAME(s->a));
        if (s->b != NO_STEP) text_add(w->out, ", %s", NAME(s->b));
        if (s->c != NO_STEP) text_add(w->out, ", %s", NAME(s->c));
        text_add(w->out, ");\n");
    }
}

static void write_store(const vector_writer *w, int i, int copy) {
    const step *s = step_at(w, i);
    const kn_dtype dtype = stored_type(s->dtype);
    const char *type = kn_dtype_name(dtype);
    const step_plan *address = plan_at(w, plan_at(w, s->a)->source);
    const int before = copy * w->plan->width;
    text_add(w->out, "{ const %s x = %s; ", type, as_stored(s->dtype, NAME(s->b)).chars);
    const bool is_conditional = s->c != NO_STEP,
               is_whole = address->variation == LINEAR && address->slope == 1 && s->op == OP_where;
    if (is_whole && !(is_conditional && is_arbitrary(w, plan_at(w, s->c)->source))) {
        const words place = element_of(w, s, copy, "0");
        if (is_conditional) text_add(w->out, "if (%s[0]) ", NAME(s->c));
        if (w->plan->changes_what_it_reads)
            text_add(w->out, "STORE_NEW(%s, &%s, x, skip - %d); }\n", type, place.chars, before);
        else if (w->streams && fills_register(w->plan, dtype))
            text_add(w->out, "{ STREAM(%s, &%s, x); } }\n", type, place.chars);
        else text_add(w->out, "AT(%s, &%s) = x; }\n", type, place.chars);
        return;
    }
    /* Lanes that have been done may be done again, unless they fold or meet. */
    const bool may_repeat =
        s->op == OP_where && address->variation == LINEAR && !w->plan->changes_what_it_reads;
    for (int lane = 0; lane < (is_arbitrary(w, i) ? w->plan->width : 1); lane++) {
        const words place = element_of(w, s, copy, PRINTED("%d", lane));
        if (is_arbitrary(w, i) && !may_repeat) text_add(w->out, "if (!UNLIKELY(skip > %d)) ", before + lane);
        if (is_conditional) text_add(w->out, "if (%s[%d]) ", NAME(s->c), lane);
        if (s->op == OP_where) text_add(w->out, "%s = x[%d];\n", place.chars, lane);
        else
            text_add(w->out, "%1$s = one_%2$s_%3$s(%1$s, x[%4$d]);\n", place.chars, op_table[s->op].name,
                     type_at(w, i), lane);
    }
    text_add(w->out, "}\n");
}

/* Folds. A strip's accumulators take turns at the front: <name>_0 has the lanes of the next vector. */

static int count_accumulators(const vector_writer *w) { return STRIP / w->plan->width; }

static void write_start(const vector_writer *w, int i, const char *name) {
    const step *s = step_at(w, i);
    text_add(w->out, "%s %s = ", type_at(w, i), name);
    write_from_word(w, s->dtype, PRINTED("%#" PRIx64 "UL", fold_identity(s->op, s->dtype).u64));
    if (is_search(s)) text_add(w->out, "%s %s_at = {0};\n", kn_dtype_name(position_type(w, i)), name);
}

/* `wins` is an expression of type bool. */
static void write_takeover(const vector_writer *w, int start, const char *name, const char *wins,
                           const char *value, const char *position) {
    text_add(w->out,
             "{ const bool wins = %2$s; %1$s = where_%3$s(wins, %4$s, %1$s); %1$s_at = where_%5$s(wins, "
             "%6$s, %1$s_at); }\n",
             name, wins, type_at(w, start), value, kn_dtype_name(position_type(w, start)), position);
}

static void write_join(const vector_writer *w, int start, const char *name, const char *value,
                       const char *position) {
    const words join = printed("%s_%s", op_table[step_at(w, start)->op].name, type_at(w, start));
    if (is_search(step_at(w, start)))
        write_takeover(w, start, name, PRINTED("%s(%s, %s)", join.chars, value, name), value, position);
    else text_add(w->out, "%1$s = %2$s(%1$s, %3$s);\n", name, join.chars, value);
}

static void write_rotation(const vector_writer *w, int start) {
    const int last = count_accumulators(w) - 1;
    for (int part = 0; part <= is_search(step_at(w, start)); part++) {
        const char *suffix = part ? "_at" : "";
        text_add(w->out, "{ const __auto_type front = v%d_0%s; ", start, suffix);
        for (int j = 0; j < last; j++)
            text_add(w->out, "v%1$d_%2$d%4$s = v%1$d_%3$d%4$s; ", start, j, j + 1, suffix);
        text_add(w->out, "v%d_%d%s = front; }\n", start, last, suffix);
    }
}

void write_unrotation(const vector_writer *w, int start) {
    text_add(w->out, "for (size_t turn = (size_t)(count + W - 1) / W; turn %% %d; turn++) {\n",
             count_accumulators(w));
    write_rotation(w, start);
    text_add(w->out, "}\n");
}

/* The lanes past the end get the identity, which changes no accumulator: a sum that starts at 0 is never -0.
 */
static void write_fold_among_lanes(const vector_writer *w, const step *s) {
    const int copy = 0, start = s->a;
    const kn_dtype positions = position_type(w, start);
    const char *type = type_at(w, start);
    text_add(w->out, "{ %s x = %s;\nif (UNLIKELY(skip)) { ", type, NAME(s->b));
    write_start(w, start, "identity");
    text_add(w->out, "x = SELECT(%1$s, IS_NEW(%1$s, W - skip), identity, NEW_LANES(%1$s, x)); }\n", type);
    write_join(w, start, PRINTED("v%d_0", start), "x",
               PRINTED("(%s){LANE_NUMBERS} + (%s)(v%d + next)", kn_dtype_name(positions),
                       element_type(positions), s->c));
    write_rotation(w, start);
    text_add(w->out, "}\n");
}

static void write_join_of_parts(const vector_writer *w, int start, const char *name, const char *other) {
    const char *type = type_at(w, start), *beats = op_table[step_at(w, start)->op].name;
    if (!is_search(step_at(w, start))) {
        write_join(w, start, name, other, "");
        return;
    }
    text_add(w->out, "{ const bool is_earlier = less_%1$s(%2$s_at, %3$s_at) & ~%4$s_%5$s(%3$s, %2$s);\n",
             kn_dtype_name(position_type(w, start)), other, name, beats, type);
    write_takeover(w, start, name, PRINTED("is_earlier | %s_%s(%s, %s)", beats, type, other, name), other,
                   PRINTED("%s_at", other));
    text_add(w->out, "}\n");
}

/* By halves, as the interpreter does it. */
static void write_result_among_lanes(const vector_writer *w, int i) {
    const int start = step_at(w, i)->a;
    const bool searches = is_search(step_at(w, i));
    const words name = printed("v%d_0", start);
    for (int half = count_accumulators(w) / 2; half; half /= 2)
        for (int j = 0; j < half; j++)
            write_join_of_parts(w, start, PRINTED("v%d_%d", start, j), PRINTED("v%d_%d", start, j + half));
    for (int half = w->plan->width / 2; half; half /= 2) {
        text_add(w->out, "{ const %s other = ", type_at(w, start)),
            write_lanes(w, PRINTED("%s[# ^ %d]", name.chars, half));
        if (searches)
            text_add(w->out, "const %s other_at = ", kn_dtype_name(position_type(w, start))),
                write_lanes(w, PRINTED("%s_at[# ^ %d]", name.chars, half));
        write_join_of_parts(w, start, name.chars, "other");
        text_add(w->out, "}\n");
    }
    text_add(w->out, "const %1$s v%2$d = SPREAD(%1$s, %3$s%4$s[0]);\n", type_at(w, i), i, name.chars,
             searches ? "_at" : "");
}

static void write_serial_fold(const vector_writer *w, int i, int copy) {
    const step *s = step_at(w, i);
    const kn_dtype positions = position_type(w, s->a);
    write_join(w, s->a, NAME(s->a), NAME(s->b),
               PRINTED("SPREAD(%s, (%s)v%d)", kn_dtype_name(positions), element_type(positions), s->c));
    if (plan_at(w, s->a)->is_kept) move_kept(w, s->a, copy, write_to_array);
    if (s->kind == STEP_SCAN) text_add(w->out, "const %s %s = %s;\n", type_at(w, i), NAME(i), NAME(s->a));
}

static void write_copy(const vector_writer *w, int i, int copy) {
    const step *s = step_at(w, i);
    const bool folds = s->kind >= STEP_START && s->kind <= STEP_FOLD;
    if (step_is_index(s)) {
        write_index(w, i, copy);
    } else if (is_shuffled(w->plan, i)) {
        const words element = element_of(w, s, copy, "0");
        if (s->kind == STEP_LOAD) write_shuffled_load(w, i, copy, element.chars, NAME(i));
        else write_shuffled_store(w, i, copy, element.chars, NAME(s->b));
    } else if (s->kind == STEP_STORE) {
        write_store(w, i, copy);
    } else if (!folds) {
        write_value(w, i, copy);
    } else if (step_at(w, s->kind == STEP_START ? i : s->a)->flags & STEP_COOPERATIVE) {
        for (int j = 0; s->kind == STEP_START && j < count_accumulators(w); j++)
            write_start(w, i, PRINTED("v%d_%d", i, j));
        if (s->kind == STEP_FOLD) write_fold_among_lanes(w, s);
        if (s->kind == STEP_RESULT) write_result_among_lanes(w, i);
    } else if (s->kind == STEP_START) {
        write_start(w, i, NAME(i));
    } else if (s->kind == STEP_RESULT) {
        text_add(w->out, is_search(s) ? "const %s %s = CONVERT(int64, %s_at);\n" : "const %s %s = %s;\n",
                 type_at(w, i), NAME(i), NAME(s->a));
    } else {
        write_serial_fold(w, i, copy);
    }
}

/* The interpreter's loops take a strip of any value that is the same in all lanes. */
static void write_strip(const vector_writer *w, int i) {
    const kn_dtype dtype = step_at(w, i)->dtype;
    text_add(w->out, "for (int j = 0; j < %d; j += W) AT(%s, %s + j) = %s;\n", STRIP,
             kn_dtype_name(stored_type(dtype)), place_in_array(w, plan_at(w, i)->home, dtype, 0, false).chars,
             as_stored(dtype, PRINTED("v%d", i)).chars);
}

void write_assist(vector_writer *w, int i) {
    const step *s = step_at(w, i);
    const bool is_draw = s->kind == STEP_DRAW;
    int operands[3];
    const int count = operands_of(w->plan, i, operands);
    for (int j = is_draw; j < count; j++)
        if (!is_arbitrary(w, operands[j])) write_strip(w, operands[j]);
    text_add(w->out, "call->assist(call, %d, scratch + %" PRId64 ", (const operand[3]){", i,
             plan_at(w, i)->home);
    for (int j = is_draw; j < 3; j++) {
        const int from = j < count ? operands[j] : is_draw ? i : operands[0];
        text_add(w->out, "{scratch + %" PRId64 ", %d}, ", plan_at(w, from)->home,
                 from != i && is_arbitrary(w, from) ? STRIP : 0);
    }
    text_add(w->out, "}, %s, %" PRId64 ", %s);\n", is_draw ? PRINTED("v%d", operands[0]) : "0",
             is_draw ? plan_at(w, operands[0])->slope : 0, is_arbitrary(w, i) ? "count" : "1");
    if (is_arbitrary(w, i)) return;
    const kn_dtype stored = stored_type(s->dtype);
    text_add(w->out, "const %s v%d = %s(SPREAD(%s, *%s));\n", type_at(w, i), i,
             s->dtype == KN_BOOL ? "uint8_to_bool" : "", kn_dtype_name(stored),
             place_in_array(w, plan_at(w, i)->home, stored, 0, false).chars);
}

void write_step(vector_writer *w, int i) {
    const step_plan *own = plan_at(w, i);
    int operands[3];
    if (own->source != i) return;
    if (own->is_assisted) {
        write_assist(w, i);
        return;
    }
    for (int j = 0, count = operands_of(w->plan, i, operands); j < count; j++) provide(w, operands[j]);
    for (int copy = 0; copy < copies_of(w, i); copy++) {
        write_copy(w, i, copy);
        if (own->is_kept && is_arbitrary(w, i) &&
            (own->sweep == w->sweep || step_at(w, i)->kind == STEP_START))
            move_kept(w, i, copy, write_to_array);
    }
    w->provided_in[i] = w->sweep;
}
