/* Doubles to and from decimal text, in bulk: quickly, exactly, and whatever the locale. */
#ifndef KILN_IO_DECIMAL_H
#define KILN_IO_DECIMAL_H

#include "base/text.h"

#include <fenv.h>
#include <kiln/base.h>
#include <string.h>

enum {
    DECIMAL_ROOM = 32,
    DECIMAL_PADDING = 8 /* text is read a word at a time, so this many zero bytes must follow it */
};

/* Comes before the others. It sets the default rounding mode, which new threads inherit, and gives the
 * environment that the caller must restore with fesetenv. */
fenv_t decimal_begin(void);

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

/* How many of the next 8 bytes are digits, before the first that is not; and their value. It has no branch to
 * mispredict. */
static inline int leading_digits(const char *at, uint64_t *value) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) word = __builtin_bswap64(word);
    word ^= UINT64_C(0x3030303030303030);
    const uint64_t others = (word | (word + UINT64_C(0x7676767676767676))) & UINT64_C(0x8080808080808080);
    const int count = others ? __builtin_ctzll(others) / 8 : 8;
    word = word << (32 - 4 * count) << (32 - 4 * count); /* zeros come in ahead of the digits */
    /* Neighbours join into numbers of two digits, then four, then eight. */
    word = (word * (10 << 8 | 1)) >> 8 & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * (100 << 16 | 1)) >> 16 & UINT64_C(0x0000ffff0000ffff);
    *value = (word * (UINT64_C(10000) << 32 | 1)) >> 32;
    return count;
}

#endif
