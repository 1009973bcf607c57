/* Statements and assignments. */
#include "formula/function.h"
#include "formula/parser.h"
#include "graph/array.h"

/* The function behind an operator such as +=, or NULL. */
static const char *update_function(const lexer *t) {
    const span symbol = t->text;
    if (t->kind != TOKEN_SYMBOL || symbol.chars[symbol.length - 1] != '=' || binary_operator_function(symbol))
        return NULL;
    return binary_operator_function((span){symbol.chars, symbol.length - 1});
}

static bool is_assignment(lexer ahead) {
    for (; !ends_statement(&ahead); lexer_advance(&ahead))
        if (ahead.open_brackets == 0 && (lexer_sees(&ahead, "=") || update_function(&ahead))) return true;
    return false;
}

static span parse_target_name(parser *p) {
    const span name = p->tokens.text;
    if (p->tokens.kind != TOKEN_NAME) parser_expected(p, "a name to assign to");
    lexer_advance(&p->tokens);
    return name;
}

/* a, b = ..., from the first comma on. */
static value parse_unpacking(parser *p, span first) {
    value_list names = {0};
    value_list_add(p->f, &names, (value){.name = first});
    while (p->f->status == KN_OK && lexer_take(&p->tokens, ",") && !lexer_sees(&p->tokens, "="))
        value_list_add(p->f, &names, (value){.name = parse_target_name(p)});
    if (!lexer_take(&p->tokens, "=")) return parser_expected(p, "',' or '='");
    const value tuple = parse_expressions(p);
    if (!value_is_sequence(tuple)) return value_refused(p->f, tuple, "a tuple to unpack");
    if (tuple.count != names.count)
        return formula_fail(p->f, tuple.at, KN_ERROR_VALUE, "%d values cannot be unpacked into %d names",
                            tuple.count, names.count);
    /* The tuple is a variable too, under no name, so that its arrays outlast those that they replace. */
    parser_set_variable(p, span_of(""), tuple);
    for (int i = 0; i < names.count; i++) parser_set_variable(p, names.items[i].name, tuple.items[i]);
    return tuple;
}

/* A handle that anything else holds, the caller above all, must not see the write. */
static value assign_part(parser *p, span name, value whole, value index, value part) {
    formula *f = p->f;
    kn_array *x = as_array(f, whole), *written = as_operand(f, part);
    const subscripts chosen = as_subscripts(f, index);
    if (!x || f->status != KN_OK) return (value){0};
    if (x->references > 1 || !value_named(&p->frame->variables, name)) x = kn_copy(f->scope, x);
    formula_check(f, kn_assign(x, chosen.count, chosen.items, written));
    whole = formula_result(f, x);
    parser_set_variable(p, name, whole);
    return whole;
}

static value parse_assignment(parser *p) {
    formula *f = p->f;
    const span name = parse_target_name(p);
    if (lexer_sees(&p->tokens, ",")) return parse_unpacking(p, name);
    const bool is_partial = lexer_sees(&p->tokens, "[");
    const value index = is_partial ? parse_subscript(p) : (value){0};
    const char *at = p->tokens.text.chars, *update = update_function(&p->tokens);
    if (!update && !lexer_sees(&p->tokens, "="))
        return parser_expected(p, "'=' after a name and at most one subscript");
    lexer_advance(&p->tokens);

    const value *variable = parser_variable(p, name);
    if (!variable && (update || is_partial)) return parser_unknown(p, name, false);
    value old = variable ? *variable : (value){0}, assigned = parse_expressions(p);
    old.at = name.chars, old.name = (span){0};
    f->at = at;
    if (update)
        assigned = formula_binary(f, update, is_partial ? value_subscripted(f, old, index) : old, assigned);
    if (is_partial) return assign_part(p, name, old, index, assigned);
    parser_set_variable(p, name, assigned);
    return assigned;
}

static void skip_separators(parser *p) {
    while (p->tokens.kind == TOKEN_SEPARATOR) lexer_advance(&p->tokens);
}

value parse_statements(parser *p) {
    for (skip_separators(p);; kn_scope_clear(p->f->scope)) {
        const char *start = p->tokens.text.chars;
        const bool returns = p->frame->outer && sees_return(&p->tokens), defines = sees_def(&p->tokens);
        const bool assigns = defines || (!returns && is_assignment(p->tokens));
        if (returns) parser_pass(p);
        const value result = defines ? parse_def(p) : assigns ? parse_assignment(p) : parse_expressions(p);
        if (!ends_statement(&p->tokens)) parser_expected(p, "an operator or the end of the statement");
        skip_separators(p);
        if (p->f->status != KN_OK || returns || p->tokens.kind == TOKEN_END) return result;
        /* Otherwise "a \n + b" would quietly be +b. */
        if (!assigns)
            return formula_fail(
                p->f, start, KN_ERROR_VALUE,
                "this value is never used; assign it, or use parentheses to go on in the next line");
        parser_set_variable(p, span_of(""), (value){0});
    }
}
