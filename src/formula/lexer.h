/* Splits a formula into tokens. A lexer is plain data, so a copy of it looks ahead. */
#ifndef KILN_FORMULA_LEXER_H
#define KILN_FORMULA_LEXER_H

#include <stdbool.h>
#include <string.h>

typedef struct span {
    const char *chars;
    int length;
} span;

/* The arguments of a "%.*s". A name is cut short, lest it crowd out the rest of a message. */
#define SPAN_TEXT(s) ((s).length < 80 ? (s).length : 80), (s).chars

static inline span span_of(const char *chars) { return (span){chars, (int)strlen(chars)}; }
static inline bool span_equal(span a, span b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.chars, b.chars, (size_t)a.length) == 0);
}
static inline bool span_is(span a, const char *word) { return span_equal(a, span_of(word)); }

static inline bool is_line_break(char c) { return c == '\n' || c == '\r'; }

typedef enum token_kind {
    TOKEN_END,
    TOKEN_SEPARATOR, /* a semicolon, or a line break outside brackets */
    TOKEN_NAME,
    TOKEN_NUMBER, /* begins as a number does; it may yet be malformed */
    TOKEN_STRING, /* with its quotes */
    TOKEN_SYMBOL  /* an operator, a reserved word, punctuation, or any other character */
} token_kind;

typedef struct lexer {
    token_kind kind; /* these two describe the token at hand */
    span text;
    int open_brackets; /* before it */
} lexer;

lexer lexer_start(const char *text);
void lexer_advance(lexer *tokens);

static inline bool lexer_sees(const lexer *tokens, const char *symbol) {
    return tokens->kind == TOKEN_SYMBOL && span_is(tokens->text, symbol);
}

/* Passes over the symbol, if it is the token at hand. */
bool lexer_take(lexer *tokens, const char *symbol);

#endif
