/* The words and lines of a Matrix Market file, whose text is followed by zeros. */
#ifndef KILN_IO_MTX_TEXT_H
#define KILN_IO_MTX_TEXT_H

#include "base/error.h"
#include "io/decimal.h"
#include "io/mtx.h"

#include <inttypes.h>
#include <string.h>

#define FAIL_AT_LINE(line, ...)                  \
    (error_record(KN_ERROR_FORMAT, __VA_ARGS__), \
     FAIL(KN_ERROR_FORMAT, "line %" PRId64 ": %s", line, kn_last_error()))

static inline bool is_blank(char c) {
    return (unsigned char)c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\f');
}
static inline bool ends_word(char c) { return (unsigned char)c <= ' ' || c == '%'; }

static inline const char *after_blanks(const char *at) {
    while (is_blank(*at)) at++;
    return at;
}

/* Whether nothing but blanks or a comment is left on the line. */
static inline bool line_is_over(const char *at, const char *end) {
    at = after_blanks(at);
    return *at == '\n' || *at == '%' || at == end;
}

static inline const char *next_line(const char *at, const char *end) {
    const char *newline = *at == '\n' ? at : memchr(at, '\n', (size_t)(end - at));
    return newline ? newline + 1 : end;
}

/* Reads a word that is a whole number, which may be written as a real one, and gives its end; else NULL. */
const char *mtx_read_whole(const char *at, bool is_signed, mtx_number *out);

/* Fails with a message that quotes the next word. */
kn_status mtx_expected(int64_t line, const char *what, const char *at, const char *end);

/* From the start of a file, up to any point after its banner. */
kn_status mtx_check_banner(const char *text, const char *end);

/* Moves *at to the line after the sizes. */
kn_status mtx_read_header(const char **at, const char *end, mtx_header *h);

#endif
