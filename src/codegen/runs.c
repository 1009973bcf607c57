/* Writes each run as a loop over strips. Step i's value is v<i>; if it comes from outside the run, the
 * interpreter's result for it says where it is. A deep run takes a second strip alongside, as w<i>. */
#include "codegen/runs.h"

#include "backends/cpu/runs.h"
#include "base/util.h"
#include "codegen/preamble.h"

#include <string.h>

extern const char kernel_text_dialect_runs[];

/* A processor cannot look past a chain of this many steps to start on the next vector. */
enum { DEEP_RUN = 24 };

/* An accumulator is changed where it lies, and a loop's counter is the position of a search's element. */
static bool is_read_by(const step *s, int value) {
    return s->b == value || (s->kind == STEP_APPLY && (s->a == value || s->c == value));
}

static bool is_input(const nest *n, int value, int first, int last) {
    bool is_read = false;
    for (int i = first; i <= last; i++) is_read |= is_read_by(&n->steps[i], value);
    return is_read;
}

static const char *type_of(const nest *n, int i) { return element_type(n->steps[i].dtype); }
static size_t result_at(int i, size_t field) { return (size_t)i * sizeof(result) + field; }

static void write_pointers(const nest *n, const program *p, int first, int last, text *out) {
    for (int i = 0; i < first; i++) {
        if (!is_input(n, i, first, last)) continue;
        const size_t place = result_at(i, offsetof(result, value));
        if (n->steps[i].flags & STEP_VARIES)
            text_add(out, "    VARYING(%s, %d, %zu)\n", type_of(n, i), i, place);
        else text_add(out, "    UNIFORM(%s, %d, %zu)\n", type_of(n, i), i, place);
    }
    for (int i = first; i <= last; i++) {
        const step *s = &n->steps[i];
        if (s->kind == STEP_FOLD)
            text_add(out, "    RUNNING(%s, %d, %u, %u, %zu)\n", type_of(n, s->a), i,
                     p->instructions[s->a].home, p->instructions[s->a].second_home,
                     result_at(s->c, offsetof(result, index.base)));
        else if (p->instructions[i].home)
            text_add(out, "    KEPT(%s, %d, %u, %zu)\n", type_of(n, i), i, p->instructions[i].home,
                     result_at(i, offsetof(result, value)));
    }
}

/* Not one that folds, since a last strip that has no partner is taken twice. */
static bool is_deep(const nest *n, int first, int last) {
    int16_t depths[NEST_MAX_STEPS] = {0};
    bool deep = false;
    for (int i = first; i <= last; i++) {
        const step *s = &n->steps[i];
        if (s->kind == STEP_FOLD) return false;
        const int16_t operands[] = {s->a, s->b, s->c};
        for (int j = 0; j < LENGTH(operands); j++)
            if (operands[j] >= first) depths[i] = (int16_t)max_i64(depths[i], depths[operands[j]] + 1);
        deep |= depths[i] >= DEEP_RUN;
    }
    return deep;
}

static void write_step(const nest *n, const program *p, int i, char strip, text *out) {
    const step *s = &n->steps[i];
    const char *operands = kn_dtype_name(p->instructions[i].operand_dtype),
               *name = s->op == OP_cast ? "" : op_table[s->op].name;
    if (s->kind == STEP_FOLD) {
        text_add(out, "        %s(%s_%s, %d, v%d)\n", fold_finds_position(s->op) ? "SEARCH" : "FOLD", name,
                 operands, i, s->b);
        return;
    }
    text_add(out, "        const %s %c%d = ", type_of(n, i), strip, i);
    if (s->op == OP_cast) text_add(out, "%s_to_%s(%c%d", operands, kn_dtype_name(s->dtype), strip, s->a);
    else text_add(out, "%s_%s(%c%d", name, operands, strip, s->a);
    if (s->b != NO_STEP) text_add(out, ", %c%d", strip, s->b);
    if (s->c != NO_STEP) text_add(out, ", %c%d", strip, s->c);
    text_add(out, ");\n");
    if (p->instructions[i].home) text_add(out, "        KEEP(%c, %d)\n", strip, i);
}

static void write_run(const nest *n, const program *p, int first, text *out) {
    const int last = end_of_run(n, first);
    text_add(out, "\nvoid " RUN_NAME "(char *scratch, size_t count) {\n", first);
    write_pointers(n, p, first, last, out);
    const char *strips = is_deep(n, first, last) ? "vw" : "v";
    text_add(out, "    %s {\n", strips[1] ? "EACH_PAIR" : "EACH_ELEMENT");
    for (int i = 0; i <= last; i++)
        for (const char *strip = strips; *strip; strip++)
            if (i >= first) write_step(n, p, i, *strip, out);
            else if (n->steps[i].flags & STEP_VARIES && is_input(n, i, first, last))
                text_add(out, "        READ(%s, %c, %d)\n", type_of(n, i), *strip, i);
    text_add(out, "    }\n}\n");
}

static void write_op(op o, kn_dtype dtype, text *out) {
    const char *form = op_form(o, dtype), *choice = strstr(form, " ? a : b"), *type = element_type(dtype);
    if (o != OP_where && !choice) {
        emit_op(o, dtype, out);
        return;
    }
    text_add(out, "DEFINE_CHOICE(%s_%s, %s, uint%d_t, ", op_table[o].name, kn_dtype_name(dtype), type,
             8 * dtype_bytes(dtype));
    if (o == OP_where) text_add(out, "(uint8_t a, %1$s b, %1$s c), a, b, c)\n", type);
    else text_add(out, "(%s a, %s b), %.*s, a, b)\n", type, type, (int)(choice - form), form);
}

/* gcc would turn a bool's conversion into a branch too. */
static void write_cast(kn_dtype from, kn_dtype to, text *out) {
    if (from != KN_BOOL) emit_cast(from, to, out);
    else
        text_add(out, "DEFINE_CHOICE(bool_to_%s, %s, uint%d_t, (uint8_t a), a, 1, 0)\n", kn_dtype_name(to),
                 element_type(to), 8 * dtype_bytes(to));
}

void emit_runs(const nest *n, const program *p, text *out) {
    text_add(out, "#define STRIP %d\n%s", STRIP, kernel_text_dialect_runs);
    bool has_op[OP_LIMIT][DTYPE_LIMIT] = {0}, has_cast[DTYPE_LIMIT][DTYPE_LIMIT] = {0};
    for (const instruction *in = p->instructions; in < p->instructions + p->count; in++) {
        const step *s = &in->step;
        if (!(s->flags & STEP_COMPILED)) continue;
        bool *has =
            s->op == OP_cast ? &has_cast[in->operand_dtype][s->dtype] : &has_op[s->op][in->operand_dtype];
        if (!*has && s->op == OP_cast) write_cast(in->operand_dtype, s->dtype, out);
        else if (!*has) write_op(s->op, in->operand_dtype, out);
        *has = true;
    }
    for (int i = 1; i < n->step_count; i++)
        if (starts_run(n, i)) write_run(n, p, i, out);
}
