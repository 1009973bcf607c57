/* The operands of operators: atoms and brackets, with their subscripts, attributes and calls. */
#include "formula/function.h"
#include "formula/parser.h"

/* From the opening bracket at hand to the closing one. Tells whether there was a comma. */
static bool parse_items(parser *p, const char *closing, value (*parse_item)(parser *), value_list *items) {
    bool has_comma = false;
    parser_descend(p, parser_pass(p));
    while (p->f->status == KN_OK && !lexer_take(&p->tokens, closing)) {
        value_list_add(p->f, items, parse_item(p));
        if (lexer_take(&p->tokens, ",")) has_comma = true;
        else if (!lexer_sees(&p->tokens, closing))
            parser_expected(p, *closing == ')' ? "',' or ')'" : "',' or ']'");
    }
    p->nesting--;
    return has_comma;
}

/* One item without a comma is itself, and anything else a tuple. */
static value parse_group(parser *p, const char *closing, value (*parse_item)(parser *)) {
    const char *at = p->tokens.text.chars;
    value_list items = {0};
    const bool has_comma = parse_items(p, closing, parse_item, &items);
    return items.count == 1 && !has_comma ? items.items[0] : value_of_items(p->f, VALUE_TUPLE, at, items);
}

static value parse_slice_part(parser *p) {
    const bool is_left_out =
        lexer_sees(&p->tokens, ":") || lexer_sees(&p->tokens, ",") || lexer_sees(&p->tokens, "]");
    return is_left_out ? (value){.at = p->tokens.text.chars} : parse_expression(p);
}

static value parse_index(parser *p) {
    const char *at = p->tokens.text.chars;
    const value start = lexer_sees(&p->tokens, ":") ? (value){.at = at} : parse_expression(p);
    if (!lexer_sees(&p->tokens, ":")) return start;
    value_list parts = {0};
    value_list_add(p->f, &parts, start);
    for (int i = 0; i < 2; i++)
        value_list_add(p->f, &parts, lexer_take(&p->tokens, ":") ? parse_slice_part(p) : (value){.at = at});
    return value_of_items(p->f, VALUE_SLICE, at, parts);
}

value parse_subscript(parser *p) {
    lexer ahead = p->tokens;
    lexer_advance(&ahead);
    if (lexer_sees(&ahead, "]"))
        return formula_fail(p->f, ahead.text.chars, KN_ERROR_VALUE, "the subscript is empty");
    return parse_group(p, "]", parse_index);
}

static value parse_argument(parser *p) {
    lexer ahead = p->tokens;
    lexer_advance(&ahead);
    if (p->tokens.kind != TOKEN_NAME || !lexer_take(&ahead, "=")) return parse_expression(p);
    const span keyword = p->tokens.text;
    p->tokens = ahead;
    value argument = parse_expression(p);
    argument.name = keyword;
    return argument;
}

/* Where a function is wanted, one of the formula's own may be named without being called. */
static value parse_function_argument(parser *p) {
    const span name = p->tokens.text;
    lexer ahead = p->tokens;
    lexer_advance(&ahead);
    if (p->tokens.kind != TOKEN_NAME || !(lexer_sees(&ahead, ",") || lexer_sees(&ahead, ")")) ||
        parser_variable(p, name) || dtype_named(name) || !formula_has_function(name))
        return parse_argument(p);
    p->f->at = parser_pass(p);
    return value_of_builtin(p->f, name);
}

/* From '(' on. In a method call, `self` is the first argument. */
static value_list parse_arguments(parser *p, const value *self, bool takes_functions) {
    value_list arguments = {0};
    if (self) value_list_add(p->f, &arguments, *self);
    parse_items(p, ")", takes_functions ? parse_function_argument : parse_argument, &arguments);
    for (int i = 1; i < arguments.count; i++)
        if (arguments.items[i - 1].name.length && !arguments.items[i].name.length)
            formula_fail(p->f, arguments.items[i].at, KN_ERROR_VALUE,
                         "a positional argument follows a keyword");
    return arguments;
}

static value parse_call(parser *p, span name, const value *self) {
    /* Counted before the arguments, so that nested draws are numbered in the order of the text. */
    const uint64_t draw_number = p->f->draws;
    p->f->draws += find_random_function(name, &(function){0});
    const value_list arguments = parse_arguments(p, self, formula_takes_functions(name));
    p->f->at = name.chars, p->f->draw_number = draw_number;
    function found;
    return find_function(name, &found) ? formula_call_found(p->f, &found, arguments.count, arguments.items)
                                       : parser_unknown(p, name, true);
}

static value value_of_name(parser *p, span name) {
    const value *variable = parser_variable(p, name);
    value constant;
    if (variable) return *variable;
    if (value_of_constant(p->f, name, &constant)) return constant;
    const char *advice = formula_has_function(name) ? "; to call the function, add its arguments in ()"
                         : lexer_sees(&p->tokens, ".") && span_is(name, "np") ? "; functions take no prefix"
                                                                              : "";
    if (!*advice) return parser_unknown(p, name, false);
    return formula_fail(p->f, name.chars, KN_ERROR_VALUE, "unknown name '%.*s'%s", SPAN_TEXT(name), advice);
}

static value parse_atom(parser *p) {
    const span text = p->tokens.text;
    const token_kind kind = p->tokens.kind;
    p->f->at = text.chars;
    if (sees_lambda(p)) return parse_lambda(p);
    if (lexer_sees(&p->tokens, "(")) return parse_group(p, ")", parse_expression);
    if (lexer_sees(&p->tokens, "[")) {
        value_list items = {0};
        parse_items(p, "]", parse_expression, &items);
        return value_of_items(p->f, VALUE_LIST, text.chars, items);
    }
    if (lexer_take(&p->tokens, "...")) return (value){.kind = VALUE_ELLIPSIS};
    if (kind != TOKEN_NAME && kind != TOKEN_NUMBER && kind != TOKEN_STRING)
        return parser_expected(p, "a value");
    parser_pass(p);
    if (kind == TOKEN_NUMBER) return value_of_number(p->f, text);
    if (kind == TOKEN_STRING)
        return (value){.kind = VALUE_STRING, .string = {text.chars + 1, text.length - 2}};
    if (!lexer_sees(&p->tokens, "(")) return value_of_name(p, text);
    const value *variable = parser_variable(p, text);
    return variable && variable->kind == VALUE_FUNCTION ? *variable : parse_call(p, text, NULL);
}

static value parse_member(parser *p, value v) {
    const span name = p->tokens.text;
    if (p->tokens.kind != TOKEN_NAME) return parser_expected(p, "a name");
    p->f->at = parser_pass(p);
    return lexer_sees(&p->tokens, "(") ? parse_call(p, name, &v) : formula_attribute(p->f, v, name);
}

value parse_primary(parser *p) {
    const char *start = p->tokens.text.chars;
    value v = parse_atom(p);
    while (p->f->status == KN_OK) {
        const char *at = p->tokens.text.chars;
        v = placed_in_text(v, start);
        if (lexer_take(&p->tokens, ".")) {
            v = parse_member(p, v);
        } else if (lexer_sees(&p->tokens, "[")) {
            const value index = parse_subscript(p);
            p->f->at = at;
            v = value_subscripted(p->f, v, index);
        } else if (v.kind == VALUE_FUNCTION && lexer_sees(&p->tokens, "(")) {
            const value_list arguments = parse_arguments(p, NULL, true);
            p->f->at = start;
            v = value_call(p->f, v, arguments.count, arguments.items);
        } else {
            return v;
        }
    }
    return (value){0};
}
