/* Reads a formula by recursive descent, and builds its graph on the way. */
#ifndef KILN_FORMULA_PARSER_H
#define KILN_FORMULA_PARSER_H

#include "formula/value.h"

typedef struct parser {
    formula *f;
    lexer tokens;
    int nesting;
    value_list variables; /* named, and retained */
} parser;

/* expression.c */
/* An expression, or a tuple of several with commas between them. */
value parse_expressions(parser *p);
/* From '[' to ']'. */
value parse_subscript(parser *p);
/* Fails the formula at the token at hand. */
value parser_expected(parser *p, const char *wanted);
/* The function behind a binary operator, or NULL. */
const char *binary_operator_function(span symbol);

/* statement.c */
/* NULL if there is none. */
value *parser_variable(parser *p, span name);
void parser_set_variable(parser *p, span name, value v);
/* The value of the last statement. */
value parse_statements(parser *p);

#endif
