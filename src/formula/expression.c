/* Expressions, with Python's operators and precedence. */
#include "base/util.h"
#include "formula/function.h"
#include "formula/parser.h"

typedef enum precedence {
    OR,
    AND,
    NOT,
    COMPARISON,
    BIT_OR,
    BIT_XOR,
    BIT_AND,
    SHIFT,
    SUM,
    PRODUCT,
    SIGN,
    POWER
} precedence;

typedef struct operator_row {
    const char *symbol, *function;
    precedence precedence;
} operator_row;

static const operator_row prefix_operators[] = {{"-", "negative", SIGN},
                                                {"+", "positive", SIGN},
                                                {"~", "bitwise_invert", SIGN},
                                                {"not", "logical_not", NOT},
                                                {0}};

static const operator_row binary_operators[] = {{"+", "add", SUM},
                                                {"-", "subtract", SUM},
                                                {"*", "multiply", PRODUCT},
                                                {"/", "divide", PRODUCT},
                                                {"//", "floor_divide", PRODUCT},
                                                {"%", "remainder", PRODUCT},
                                                {"@", "matmul", PRODUCT},
                                                {"**", "pow", POWER},
                                                {"<<", "bitwise_left_shift", SHIFT},
                                                {">>", "bitwise_right_shift", SHIFT},
                                                {"&", "bitwise_and", BIT_AND},
                                                {"^", "bitwise_xor", BIT_XOR},
                                                {"|", "bitwise_or", BIT_OR},
                                                {"<", "less", COMPARISON},
                                                {"<=", "less_equal", COMPARISON},
                                                {">", "greater", COMPARISON},
                                                {">=", "greater_equal", COMPARISON},
                                                {"==", "equal", COMPARISON},
                                                {"!=", "not_equal", COMPARISON},
                                                {"and", "logical_and", AND},
                                                {"or", "logical_or", OR},
                                                {0}};

static const struct {
    const char *symbol, *advice;
} hints[] = {{"&&", "write 'and'"},
             {"||", "write 'or'"},
             {"!", "write 'not'"},
             {"if", "write where(condition, a, b)"},
             {"?", "write where(condition, a, b)"},
             {"in", "write isin(a, b)"},
             {"=", "'==' compares"},
             {"'", "the string is not closed"},
             {"\"", "the string is not closed"}};

static const operator_row *find_operator(const operator_row *table, span symbol) {
    while (table->symbol && !span_is(symbol, table->symbol)) table++;
    return table->symbol ? table : NULL;
}

const char *binary_operator_function(span symbol) {
    const operator_row *found = find_operator(binary_operators, symbol);
    return found ? found->function : NULL;
}

/* The token at hand, if it is an operator of the table that binds at least this tightly. */
static const operator_row *operator_at_hand(const parser *p, const operator_row *table, precedence least) {
    const operator_row *found = p->f->status == KN_OK ? find_operator(table, p->tokens.text) : NULL;
    return found && found->precedence >= least ? found : NULL;
}

value parser_expected(parser *p, const char *wanted) {
    const span found = p->tokens.text;
    if (p->tokens.kind == TOKEN_END || is_line_break(*found.chars))
        return formula_fail(p->f, found.chars, KN_ERROR_VALUE, "expected %s, but the %s ends", wanted,
                            found.length ? "line" : "formula");
    const char *advice = "";
    for (int i = 0; i < LENGTH(hints); i++)
        if (span_is(found, hints[i].symbol)) advice = hints[i].advice;
    return formula_fail(p->f, found.chars, KN_ERROR_VALUE, "expected %s, found '%.*s'%s%s", wanted,
                        SPAN_TEXT(found), *advice ? "; " : "", advice);
}

/* Passes over the token at hand, and gives its place. */
static const char *pass(parser *p) {
    const char *at = p->tokens.text.chars;
    lexer_advance(&p->tokens);
    return at;
}

/* Each call is matched by a `p->nesting--`. */
static bool descend(parser *p, const char *at) {
    if (++p->nesting > KN_FORMULA_MAX_NESTING)
        formula_fail(p->f, at, KN_ERROR_VALUE, "the nesting is deeper than %d levels",
                     KN_FORMULA_MAX_NESTING);
    return p->f->status == KN_OK;
}

static value placed_in_text(value v, const char *at) {
    v.at = at, v.name = (span){0};
    return v;
}

static value parse_operators(parser *p, precedence least);
static value parse_expression(parser *p) { return parse_operators(p, OR); }

/* From the opening bracket at hand to the closing one. Tells whether there was a comma. */
static bool parse_items(parser *p, const char *closing, value (*parse_item)(parser *), value_list *items) {
    bool has_comma = false;
    descend(p, pass(p));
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

/* From '(' on. In a method call, `self` is the first argument. */
static value parse_call(parser *p, span name, const value *self) {
    /* Counted before the arguments, so that nested draws are numbered in the order of the text. */
    const uint64_t draw_number = p->f->draws;
    p->f->draws += find_random_function(name, &(function){0});
    value_list arguments = {0};
    if (self) value_list_add(p->f, &arguments, *self);
    parse_items(p, ")", parse_argument, &arguments);
    for (int i = 1; i < arguments.count; i++)
        if (arguments.items[i - 1].name.length && !arguments.items[i].name.length)
            formula_fail(p->f, arguments.items[i].at, KN_ERROR_VALUE,
                         "a positional argument follows a keyword");
    p->f->at = name.chars, p->f->draw_number = draw_number;
    return formula_call(p->f, name, arguments.count, arguments.items);
}

static value value_of_name(parser *p, span name) {
    const value *variable = parser_variable(p, name);
    value constant;
    if (variable) return *variable;
    if (value_of_constant(p->f, name, &constant)) return constant;
    const char *advice = formula_has_function(name) ? "; to call the function, add its arguments in ()"
                         : lexer_sees(&p->tokens, ".") && span_is(name, "np") ? "; functions take no prefix"
                                                                              : "";
    return formula_fail(p->f, name.chars, KN_ERROR_VALUE, "unknown name '%.*s'%s", SPAN_TEXT(name), advice);
}

static value parse_atom(parser *p) {
    const span text = p->tokens.text;
    const token_kind kind = p->tokens.kind;
    p->f->at = text.chars;
    if (lexer_sees(&p->tokens, "(")) return parse_group(p, ")", parse_expression);
    if (lexer_sees(&p->tokens, "[")) {
        value_list items = {0};
        parse_items(p, "]", parse_expression, &items);
        return value_of_items(p->f, VALUE_LIST, text.chars, items);
    }
    if (lexer_take(&p->tokens, "...")) return (value){.kind = VALUE_ELLIPSIS};
    if (kind != TOKEN_NAME && kind != TOKEN_NUMBER && kind != TOKEN_STRING)
        return parser_expected(p, "a value");
    pass(p);
    if (kind == TOKEN_NUMBER) return value_of_number(p->f, text);
    if (kind == TOKEN_STRING)
        return (value){.kind = VALUE_STRING, .string = {text.chars + 1, text.length - 2}};
    return lexer_sees(&p->tokens, "(") ? parse_call(p, text, NULL) : value_of_name(p, text);
}

static value parse_member(parser *p, value v) {
    const span name = p->tokens.text;
    if (p->tokens.kind != TOKEN_NAME) return parser_expected(p, "a name");
    p->f->at = pass(p);
    return lexer_sees(&p->tokens, "(") ? parse_call(p, name, &v) : formula_attribute(p->f, v, name);
}

/* An atom, with any subscripts, attributes and method calls after it. */
static value parse_primary(parser *p) {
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
        } else {
            return v;
        }
    }
    return (value){0};
}

static value parse_nested(parser *p, const char *at, precedence least) {
    const value v = descend(p, at) ? parse_operators(p, least) : (value){0};
    p->nesting--;
    return v;
}

static value parse_prefixed(parser *p, precedence least) {
    const operator_row *prefix = operator_at_hand(p, prefix_operators, least);
    if (!prefix) return parse_primary(p);
    const char *at = pass(p);
    const value operand = parse_nested(p, at, prefix->precedence);
    p->f->at = at;
    return formula_unary(p->f, prefix->function, operand);
}

static value apply_at(parser *p, const char *at, const char *function_name, value a, value b) {
    p->f->at = at;
    return placed_in_text(formula_binary(p->f, function_name, a, b), a.at);
}

static value parse_after(parser *p, value left, precedence least);

/* a < b < c is a < b and b < c. By that rule x > 0 & y > 0 would quietly be x > (0 & y) > 0. */
static value parse_comparisons(parser *p, value left) {
    value all = {0};
    for (const operator_row *row = operator_at_hand(p, binary_operators, COMPARISON); row;) {
        const char *at = pass(p);
        value right = parse_operators(p, SHIFT);
        const span bitwise = operator_at_hand(p, binary_operators, BIT_OR) ? p->tokens.text : (span){0};
        right = parse_after(p, right, BIT_OR);
        const value holds = apply_at(p, at, row->function, left, right);
        all = all.kind == VALUE_NONE ? holds : apply_at(p, at, "logical_and", all, holds);
        left = right;
        row = operator_at_hand(p, binary_operators, COMPARISON);
        if (row && bitwise.length)
            return formula_fail(p->f, bitwise.chars, KN_ERROR_VALUE,
                                "'%.*s' binds more tightly than a comparison; add parentheses",
                                SPAN_TEXT(bitwise));
    }
    return all;
}

static value parse_after(parser *p, value left, precedence least) {
    for (const operator_row *row; (row = operator_at_hand(p, binary_operators, least));) {
        if (row->precedence == COMPARISON) {
            left = parse_comparisons(p, left);
            continue;
        }
        const char *at = pass(p);
        const value right =
            row->precedence == POWER ? parse_nested(p, at, SIGN) : parse_operators(p, row->precedence + 1);
        left = apply_at(p, at, row->function, left, right);
    }
    return left;
}

static value parse_operators(parser *p, precedence least) {
    return parse_after(p, parse_prefixed(p, least), least);
}

value parse_expressions(parser *p) {
    const value first = parse_expression(p);
    if (!lexer_sees(&p->tokens, ",")) return first;
    value_list items = {0};
    value_list_add(p->f, &items, first);
    while (p->f->status == KN_OK && lexer_take(&p->tokens, ","))
        value_list_add(p->f, &items, parse_expression(p));
    return value_of_items(p->f, VALUE_TUPLE, first.at, items);
}
