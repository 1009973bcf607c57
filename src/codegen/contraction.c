/* Writes a contraction's consumer with the functions of any generated kernel, so that it rounds as one would.
 */
#include "codegen/contraction.h"

#include "codegen/dialect.h"
#include "codegen/writer.h"

extern const char kernel_text_contraction_words[], kernel_text_contraction[];

static void emit_side_load(const contraction_form *form, const step *s, int i, text *out) {
    text_add(out, "    const %1$s v%2$d = side%3$d[w.sides[%3$d].offset + batch * w.sides[%3$d].batch_stride",
             element_type(s->dtype), i, s->x);
    const int kinds[] = {form->sides[s->x].has_rows, form->sides[s->x].has_columns};
    for (int d = 0; d < 2; d++) {
        if (kinds[d]) text_add(out, " + %s", d ? "column" : "row");
        if (kinds[d] > 1) text_add(out, " * w.sides[%d].%s_stride", s->x, d ? "column" : "row");
    }
    text_add(out, "];\n");
}

static void emit_consumer(const contraction_form *form, const nest *n, int last, kernel_language language,
                          text *out) {
    const step *end = n->steps + n->step_count;
    text_add(out, "#define SIDE_PARAMETERS");
    for (const step *s = n->steps; s < end; s++)
        if (s->kind == STEP_LOAD)
            text_add(out, ", KN_GLOBAL const %s *__restrict side%d", element_type(s->dtype), s->x);
    text_add(out, "\n#define SIDE_ARGUMENTS");
    for (int i = 0; i < form->consumer.side_count; i++) text_add(out, ", side%d", i);
    text_add(out, "\nKN_FUNCTION float consumed(float sum, int64_t batch, int row, int column, const "
                  "contraction_words w SIDE_PARAMETERS) {\n");
    writer w = {.nest = n, .out = out, .language = language};
    for (int i = 0; i < n->step_count; i++) {
        if (n->steps[i].kind == STEP_OF_SUM) text_add(out, "    const float v%d = sum;\n", i);
        else if (n->steps[i].kind == STEP_LOAD) emit_side_load(form, &n->steps[i], i, out);
        else if (!step_is_index(&n->steps[i])) emit_step(&w, i);
    }
    text_add(out, "    return v%d;\n}\n", last);
}

static void emit_fold_macros(op fold, text *out) {
    const bool is_least = fold == OP_minimum || fold == OP_beats_min;
    text_add(out, "#define FOLD %s\n#define IDENTITY (%s)\n%s",
             fold == OP_add ? "KN_ADD"
             : is_least     ? "kn_min_f32"
                            : "kn_max_f32",
             fold == OP_add ? "0.0F"
             : is_least     ? "KN_INFINITY_F32"
                            : "-KN_INFINITY_F32",
             fold_finds_position(fold) ? "#define FINDS_POSITION\n" : "");
}

void emit_contraction(const contraction_form *form, const nest *lowered, int last, kernel_language language,
                      const device_facts *facts, text *out) {
    const consumer *c = &form->consumer;
    const int threads = contraction_threads((kn_dtype)form->tile);
    emit_dialect(language, facts->has_float64, out);
    text_add(out,
             "#define THREADS %d\n#define LANES 1\ntypedef int32_t index_t;\ntypedef uint32_t "
             "unsigned_index_t;\n%s",
             threads, kernel_text_contraction_words);
    emit_functions(lowered, out);
    emit_consumer(form, lowered, last, language, out);

    text_add(out, "#undef KN_INLINE\n#undef KN_SYNC\n#undef KN_UNROLL\n");
    const dialect_uses uses = {.threads = {threads, 1, 1},
                               .tiles = true,
                               .pipelines = true,
                               .products = true,
                               .whole_rows = c->folds,
                               .trusts_layouts = form->is_aligned};
    emit_portable_dialect(&uses, language, facts, out);
    text_add(out, "#define LEFT %s\n#define RIGHT %s\n#define FACTOR %s\n#define RESULT %s\n",
             dialect_type(form->left), dialect_type(form->right), dialect_type(form->tile),
             dialect_type(form->result));
    text_add(out, "#define A_IS_ALONG %d\n#define B_IS_ALONG %d\n#define A_FACTOR %s\n#define B_FACTOR %s\n",
             form->a_is_along, form->b_is_along, form->a_is_along ? "a_tile" : "KN_TRANSPOSED(a_tile)",
             form->b_is_along ? "KN_TRANSPOSED(b_tile)" : "b_tile");
    if (c->folds) emit_fold_macros((op)c->fold, out);
    text_add(out, "%s", kernel_text_contraction);
}
