/* Expressions, with Python's operators and precedence. */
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

static value parse_operators(parser *p, precedence least);
value parse_expression(parser *p) { return parse_operators(p, OR); }

static value parse_nested(parser *p, const char *at, precedence least) {
    const value v = parser_descend(p, at) ? parse_operators(p, least) : (value){0};
    p->nesting--;
    return v;
}

static value parse_prefixed(parser *p, precedence least) {
    const operator_row *prefix = operator_at_hand(p, prefix_operators, least);
    if (!prefix) return parse_primary(p);
    const char *at = parser_pass(p);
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
        const char *at = parser_pass(p);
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
        const char *at = parser_pass(p);
        const value right =
            row->precedence == POWER ? parse_nested(p, at, SIGN) : parse_operators(p, row->precedence + 1);
        left = apply_at(p, at, row->function, left, right);
    }
    return left;
}

/* Each bracket could hold an operator of every precedence, and each of those takes a frame of the stack. */
static value parse_operators(parser *p, precedence least) {
    enum { MOST_OPEN = 3 * KN_FORMULA_MAX_NESTING };
    if (p->open_expressions > MOST_OPEN)
        return formula_fail(p->f, p->tokens.text.chars, KN_ERROR_VALUE,
                            "more than %d brackets and operators wait for this operand", MOST_OPEN);
    p->open_expressions++;
    const value v = parse_after(p, parse_prefixed(p, least), least);
    p->open_expressions--;
    return v;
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
