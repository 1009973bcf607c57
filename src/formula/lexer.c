/* Splits a formula into tokens. Characters are classed here because ctype.h follows the locale. */
#include "formula/lexer.h"

#include "base/text.h"
#include "base/util.h"

/* The longer come first. Those that Python lacks are here so that an error can say what to write instead. */
static const char *const long_symbols[] = {"...", "**=", "//=", "<<=", ">>=", "**", "//", "<<",
                                           ">>",  "<=",  ">=",  "==",  "!=",  "+=", "-=", "*=",
                                           "/=",  "%=",  "&=",  "|=",  "^=",  "@=", "&&", "||"};
static const char *const reserved_words[] = {"and", "or", "not", "if", "else", "for", "in"};

static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

static const char *after_space(const char *at, bool in_brackets) {
    for (;;) {
        at += strspn(at, in_brackets ? " \t\r\n" : " \t");
        if (*at == '#') at += strcspn(at, "\r\n");
        else if (*at == '\\' && is_line_break(at[1])) at += at[1] == '\r' && at[2] == '\n' ? 3 : 2;
        else return at;
    }
}

static const char *end_of_number(const char *at) {
    const bool is_hexadecimal = at[0] == '0' && (at[1] == 'x' || at[1] == 'X');
    for (at++;; at++) {
        const bool is_exponent_sign =
            (*at == '+' || *at == '-') && (at[-1] == 'e' || at[-1] == 'E') && !is_hexadecimal;
        if (!is_digit(*at) && !is_letter(*at) && *at != '.' && !is_exponent_sign) return at;
    }
}

static const char *end_of_symbol(const char *at) {
    for (int i = 0; i < LENGTH(long_symbols); i++)
        if (*at == *long_symbols[i] && strncmp(at, long_symbols[i], strlen(long_symbols[i])) == 0)
            return at + strlen(long_symbols[i]);
    for (at++; (*at & 0xc0) == 0x80;) at++; /* the rest of a UTF-8 character */
    return at;
}

static token_kind scan(const char *at, const char **end) {
    *end = at;
    if (!*at) return TOKEN_END;
    *end = at + 1;
    if (*at == ';' || is_line_break(*at)) return TOKEN_SEPARATOR;
    if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        *end = end_of_number(at);
        return TOKEN_NUMBER;
    }
    if (is_letter(*at)) {
        while (is_letter(**end) || is_digit(**end)) ++*end;
        for (int i = 0; i < LENGTH(reserved_words); i++)
            if (span_is((span){at, (int)(*end - at)}, reserved_words[i])) return TOKEN_SYMBOL;
        return TOKEN_NAME;
    }
    const char *closing = *at == '"' || *at == '\'' ? strpbrk(at + 1, (char[]){*at, '\r', '\n', '\0'}) : NULL;
    const bool is_string = closing && *closing == *at;
    *end = is_string ? closing + 1 : end_of_symbol(at);
    return is_string ? TOKEN_STRING : TOKEN_SYMBOL;
}

void lexer_advance(lexer *tokens) {
    if (lexer_sees(tokens, "(") || lexer_sees(tokens, "[")) tokens->open_brackets++;
    if (lexer_sees(tokens, ")") || lexer_sees(tokens, "]")) tokens->open_brackets--;
    const char *at = after_space(tokens->text.chars + tokens->text.length, tokens->open_brackets > 0),
               *end = NULL;
    tokens->kind = scan(at, &end);
    tokens->text = (span){at, (int)(end - at)};
}

lexer lexer_start(const char *text) {
    lexer tokens = {.text = {text, 0}};
    lexer_advance(&tokens);
    return tokens;
}

bool lexer_take(lexer *tokens, const char *symbol) {
    if (!lexer_sees(tokens, symbol)) return false;
    lexer_advance(tokens);
    return true;
}
