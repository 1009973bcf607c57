/* Reads a formula by recursive descent, and builds its graph on the way. */
#ifndef KILN_FORMULA_PARSER_H
#define KILN_FORMULA_PARSER_H

#include "formula/value.h"

typedef struct parser {
    formula *f;
    lexer tokens;
    int nesting, open_expressions;
    frame *frame; /* of the innermost call */
} parser;

static inline value placed_in_text(value v, const char *at) {
    v.at = at, v.name = (span){0};
    return v;
}

static inline bool ends_statement(const lexer *t) {
    return t->kind == TOKEN_END || t->kind == TOKEN_SEPARATOR;
}

/* parser.c */
/* Fails the formula at the token at hand. */
value parser_expected(parser *p, const char *wanted);
/* Passes over the token at hand, and gives its place. */
const char *parser_pass(parser *p);
/* Each call is matched by a `p->nesting--`. */
bool parser_descend(parser *p, const char *at);
/* NULL if there is none. Those of enclosing functions are seen, but only the innermost's are set. */
value *parser_variable(parser *p, span name);
void parser_set_variable(parser *p, span name, value v);

/* suggest.c. Fails the formula at a name that is not a function's, or not a variable's. */
value parser_unknown(parser *p, span name, bool is_called);

/* primary.c */
/* An atom, with any subscripts, attributes and method calls after it. */
value parse_primary(parser *p);
/* From '[' to ']'. */
value parse_subscript(parser *p);

/* expression.c */
value parse_expression(parser *p);
/* An expression, or a tuple of several with commas between them. */
value parse_expressions(parser *p);
/* The function behind a binary operator, or NULL. */
const char *binary_operator_function(span symbol);

/* definition.c */
bool sees_lambda(parser *p);
bool sees_def(const lexer *t);
bool sees_return(const lexer *t);
value parse_lambda(parser *p);
value parse_def(parser *p);

/* statement.c. Gives the value of the last statement, or in a function that of its return. */
value parse_statements(parser *p);

#endif
