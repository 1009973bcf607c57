/* What every rule of the grammar uses: tokens, the nesting, and variables. */
#include "formula/parser.h"

#include "base/util.h"

static const struct {
    const char *symbol, *advice;
} hints[] = {{"&&", "write 'and'"},
             {"||", "write 'or'"},
             {"!", "write 'not'"},
             {"if", "write where(condition, a, b)"},
             {"?", "write where(condition, a, b)"},
             {"for", "write loop(step, steps, state), with a lambda or a def as the step"},
             {"in", "write isin(a, b)"},
             {"=", "'==' compares"},
             {"'", "the string is not closed"},
             {"\"", "the string is not closed"}};

value parser_expected(parser *p, const char *wanted) {
    const span found = p->tokens.text;
    if (p->tokens.kind == TOKEN_END || is_line_break(*found.chars))
        return formula_fail(p->f, found.chars, KN_ERROR_VALUE, "expected %s, but the %s ends", wanted,
                            found.length ? "line" : "formula");
    const unsigned char first = (unsigned char)*found.chars;
    if (first < ' ' || first == 0x7f)
        return formula_fail(p->f, found.chars, KN_ERROR_VALUE,
                            "expected %s, found the control character 0x%02x", wanted, first);
    /* No-break spaces, long dashes and curly quotes come with text that is copied from a page. */
    const char *advice = first > 0x7f ? "it is not ASCII, so type it again" : "";
    for (int i = 0; i < LENGTH(hints); i++)
        if (span_is(found, hints[i].symbol)) advice = hints[i].advice;
    return formula_fail(p->f, found.chars, KN_ERROR_VALUE, "expected %s, found '%.*s'%s%s", wanted,
                        SPAN_TEXT(found), *advice ? "; " : "", advice);
}

const char *parser_pass(parser *p) {
    const char *at = p->tokens.text.chars;
    lexer_advance(&p->tokens);
    return at;
}

bool parser_descend(parser *p, const char *at) {
    if (++p->nesting > KN_FORMULA_MAX_NESTING)
        formula_fail(p->f, at, KN_ERROR_VALUE, "the nesting is deeper than %d levels",
                     KN_FORMULA_MAX_NESTING);
    return p->f->status == KN_OK;
}

value *parser_variable(parser *p, span name) {
    value *found = NULL;
    for (const frame *in = p->frame; in && !found; in = in->outer) found = value_named(&in->variables, name);
    return found;
}

void parser_set_variable(parser *p, span name, value v) {
    value_list *own = &p->frame->variables;
    if (!value_named(own, name)) value_list_add(p->f, own, (value){.name = name});
    value *variable = value_named(own, name);
    if (!variable || !formula_handle_items(p->f, (size_t)value_weight(v))) return;
    value_retain(v);
    value_release(*variable);
    *variable = v;
    variable->name = name;
}
