/* Doubles to and from decimal text, in bulk: quickly, exactly, and whatever the locale. The caller's rounding
 * mode must be the default. */
#ifndef KILN_IO_DECIMAL_H
#define KILN_IO_DECIMAL_H

#include <kiln/base.h>

enum { DECIMAL_ROOM = 32 };

/* Must be called before the others. Cheap after the first time, and safe from any thread. */
void decimal_prepare(void);

/* Reads the nearest double, and gives the end of its text, or NULL if there is no number. It takes what C and
 * Fortran write: 12, -.5, 1.e3, 1D-3, inf, Infinity and NaN. */
const char *decimal_read(const char *at, double *out);

/* Both give the end of what they wrote, with no terminator. The first writes text that reads back as x. */
char *decimal_write(char *out, double x);
char *decimal_write_whole(char *out, uint64_t x);

/* The end of the word if the text begins with it, in either case; else NULL. The word is in lower case. */
static inline const char *after_word(const char *at, const char *word) {
    for (; *word; at++, word++)
        if ((*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at) != *word) return NULL;
    return at;
}

static inline bool is_digit(char c) { return (unsigned char)(c - '0') < 10; }

#endif
