/* The words and marks of a portable kernel's text. */
#ifndef KILN_USER_WORDS_H
#define KILN_USER_WORDS_H

#include <stdbool.h>
#include <string.h>

#define IDENTIFIER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* A name, a number, a literal in quotes, a whole directive, "->", or one other character. At the end it is
 * empty. */
typedef struct word {
    const char *at;
    size_t length;
} word;

/* Passes over space and comments. */
word word_after(word earlier);

static inline word first_word(const char *written) { return word_after((word){written, 0}); }
static inline bool word_is(word w, const char *spelling) {
    return strlen(spelling) == w.length && strncmp(w.at, spelling, w.length) == 0;
}
bool word_is_name(word w);
/* The list has a space before and after each of its words. */
bool word_is_among(word w, const char *list);

#endif
