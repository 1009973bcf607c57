/* Products of the chain rule, without their tests for zero.
 *
 * An absorbing product differs from a plain one only where that is NaN, and arithmetic passes NaN on. So a
 * stretch of steps takes plain products, looks for NaN where their results leave the arithmetic, and only if
 * it finds one calls a function that does the stretch exactly. Its folds and stores come after that. */
#include "codegen/writer.h"

#include <string.h>

enum { FEWEST_PRODUCTS = 3 }; /* that repay the branch */

enum step_roles {
    IS_DOUBTFUL = 1, /* it depends on such a product, so it is right if it is not NaN, once the checks pass */
    IS_CHECKED = 2,
    IS_RESULT = 4, /* of the function */
    IS_REDONE = 8,
    IS_ARGUMENT = 16
};

typedef struct stretch {
    int first, end, products;
    uint8_t roles[NEST_MAX_STEPS];
} stretch;

static bool is_for_each_element(const step *s) {
    return s->kind == STEP_APPLY && (s->flags & (STEP_VARIES | STEP_PER_PACK)) == STEP_VARIES;
}

static bool is_wide_real(const step *s) { return s->dtype == KN_FLOAT32 || s->dtype == KN_FLOAT64; }
static bool is_product(const step *s) {
    return is_for_each_element(s) && s->op == OP_absorbing_multiply && is_wide_real(s);
}
static bool is_effect(const step *s) { return s->kind == STEP_FOLD || s->kind == STEP_STORE; }

static bool passes_nan_on(const step *s) {
    return s->kind == STEP_APPLY && is_wide_real(s) &&
           (s->op == OP_add || s->op == OP_subtract || s->op == OP_multiply || s->op == OP_negative ||
            s->op == OP_absorbing_multiply || s->op == OP_where || s->op == OP_cast);
}

static unsigned roles_of_operands(const stretch *t, const step *s) {
    return (s->a == NO_STEP ? 0 : t->roles[s->a]) | (s->b == NO_STEP ? 0 : t->roles[s->b]) |
           (s->c == NO_STEP ? 0 : t->roles[s->c]);
}

static void mark_operands(stretch *t, const step *s, unsigned having, unsigned roles) {
    const int16_t operands[] = {s->a, s->b, s->c};
    for (int i = 0; i < 3; i++)
        if (operands[i] != NO_STEP && (t->roles[operands[i]] & having) == having)
            t->roles[operands[i]] |= roles;
}

static bool ends_stretch(const stretch *t, const step *s) {
    if (s->kind == STEP_LOOP || s->kind == STEP_END || s->kind == STEP_RESULT || s->kind == STEP_SHIFT ||
        step_scans(s))
        return true;
    return s->kind != STEP_APPLY && !is_effect(s) && roles_of_operands(t, s) & IS_DOUBTFUL;
}

/* It has at least its first step. */
static void find_stretch(const nest *n, int first, stretch *t) {
    memset(t->roles, 0, (size_t)n->step_count);
    t->first = t->end = first, t->products = 0;
    for (; t->end < n->step_count && !ends_stretch(t, &n->steps[t->end]); t->end++) {
        const step *s = &n->steps[t->end];
        t->products += is_product(s);
        if (is_product(s) || (s->kind == STEP_APPLY && roles_of_operands(t, s) & IS_DOUBTFUL))
            t->roles[t->end] = IS_DOUBTFUL;
    }
    for (int i = n->step_count - 1; t->products >= FEWEST_PRODUCTS && i >= first; i--) {
        const step *s = &n->steps[i];
        if (i >= t->end || is_effect(s)) mark_operands(t, s, IS_DOUBTFUL, IS_CHECKED | IS_RESULT | IS_REDONE);
        else if (!passes_nan_on(s)) mark_operands(t, s, IS_DOUBTFUL, IS_CHECKED);
        if (i >= t->end || !(t->roles[i] & IS_REDONE)) continue;
        if (is_for_each_element(s)) mark_operands(t, s, 0, IS_REDONE);
        else t->roles[i] |= IS_ARGUMENT;
    }
    for (int i = 0; i < first; i++) t->roles[i] |= t->roles[i] & IS_REDONE ? IS_ARGUMENT : 0;
}

/* With commas between them. */
static void emit_arguments(const writer *w, const stretch *t, bool has_types) {
    for (int i = 0, count = 0; i < t->end; i++)
        if (t->roles[i] & IS_ARGUMENT)
            text_add(w->out, "%s%s %s", count++ ? "," : "",
                     has_types ? element_type(w->nest->steps[i].dtype) : "", VALUE(i));
}

static void emit_exact_function(const writer *w, const stretch *t) {
    const step *steps = w->nest->steps;
    text_add(w->out, "typedef struct {");
    for (int i = t->first; i < t->end; i++)
        if (t->roles[i] & IS_RESULT) text_add(w->out, " %s v%d;", element_type(steps[i].dtype), i);
    text_add(w->out, " } exact%1$d_%2$d;\nKN_RARELY_CALLED exact%1$d_%2$d redo%1$d_%2$d(", w->number,
             t->first);
    emit_arguments(w, t, true);
    text_add(w->out, ") {\n    exact%d_%d out;\n", w->number, t->first);
    for (int i = t->first; i < t->end; i++) {
        if ((t->roles[i] & (IS_REDONE | IS_ARGUMENT)) != IS_REDONE) continue;
        text_add(w->out, "    const %s v%d = ", element_type(steps[i].dtype), i);
        emit_application(w, &steps[i]);
        if (t->roles[i] & IS_RESULT) text_add(w->out, "    out.v%1$d = v%1$d;\n", i);
    }
    text_add(w->out, "    return out;\n}\n");
}

void emit_exact_functions(const writer *whole) {
    writer w = *whole;
    w.is_for_one_element = true;
    stretch t;
    for (int i = 0; i < w.nest->step_count; i++) {
        if (w.nest->steps[i].kind != STEP_APPLY) continue;
        find_stretch(w.nest, i, &t);
        if (t.products >= FEWEST_PRODUCTS) emit_exact_function(&w, &t);
        i = t.end - 1;
    }
}

/* Adding 0 gives a product with zero the sign that the exact form does. */
static void emit_hopefully(writer *w, const stretch *t) {
    text_add(w->out, "    bool is_exact%d = true;\n", t->first);
    for (int i = t->first; i < t->end; i++) {
        const step *s = &w->nest->steps[i];
        if (is_product(s))
            text_add(w->out, "    %1$s v%2$d[HELD]; EACH(u) v%2$d[u] = fma(%3$s, %4$s, (%1$s)0);\n",
                     element_type(s->dtype), i, VALUE(s->a), VALUE(s->b));
        else if (!is_effect(s)) emit_step(w, i);
        if (t->roles[i] & IS_CHECKED && is_wide_real(s))
            text_add(w->out, "    EACH(u) is_exact%1$d &= v%2$d[u] == v%2$d[u];\n", t->first, i);
    }
    text_add(w->out,
             "    if (KN_UNLIKELY(!is_exact%2$d)) EACH(u) { const exact%1$d_%2$d out = redo%1$d_%2$d(",
             w->number, t->first);
    emit_arguments(w, t, false);
    text_add(w->out, ");");
    for (int i = t->first; i < t->end; i++)
        if (t->roles[i] & IS_RESULT) text_add(w->out, " v%1$d[u] = out.v%1$d;", i);
    text_add(w->out, " }\n");
    for (int i = t->first; i < t->end; i++)
        if (is_effect(&w->nest->steps[i])) emit_step(w, i);
}

int emit_stretch(writer *w, int first) {
    stretch t;
    find_stretch(w->nest, first, &t);
    if (t.products >= FEWEST_PRODUCTS) emit_hopefully(w, &t);
    else
        for (int i = first; i < t.end; i++) emit_step(w, i);
    return t.end;
}
