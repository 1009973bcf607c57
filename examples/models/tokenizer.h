/* Byte-level byte-pair encoding, for a vocabulary that is numbered in the order of its merges, as GPT-2's is.
 * Every byte beyond ASCII counts as a letter. */
#ifndef TOKENIZER_H
#define TOKENIZER_H

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct token {
    const char *bytes;
    size_t length;
    int64_t id;
} token;

typedef struct tokenizer {
    int64_t count;
    token *by_id, *sorted;
} tokenizer;

static inline void *resized_or_exit(void *memory, size_t size) {
    memory = realloc(memory, size + 1);
    if (!memory) fputs("out of memory\n", stderr), exit(EXIT_FAILURE);
    return memory;
}

/* A vocabulary spells the bytes that are not printable as the characters from U+0100 on. */
static inline int byte_of_character(int code) {
    if (code < 256) return code;
    return code <= 288 ? code - 256 : code <= 322 ? code - 289 + 127 : 173;
}

static inline void add_token(tokenizer *t, const char *spelling) {
    char *bytes = resized_or_exit(NULL, strlen(spelling));
    size_t length = 0;
    for (const unsigned char *p = (const unsigned char *)spelling; *p; p++) {
        const bool is_pair = (*p & 0xe0) == 0xc0 && p[1];
        bytes[length++] = (char)byte_of_character(is_pair ? (p[0] & 31) << 6 | (p[1] & 63) : *p);
        p += is_pair;
    }
    if (t->count % 4096 == 0) t->by_id = resized_or_exit(t->by_id, (size_t)(t->count + 4096) * sizeof(token));
    t->by_id[t->count] = (token){bytes, length, t->count};
    t->count++;
}

static inline int compare_tokens(const void *first, const void *second) {
    const token *a = first, *b = second;
    return a->length != b->length ? (a->length < b->length ? -1 : 1) : memcmp(a->bytes, b->bytes, a->length);
}

/* Follows the last add_token. */
static inline void index_tokens(tokenizer *t) {
    t->sorted = resized_or_exit(NULL, (size_t)t->count * sizeof(token));
    for (int64_t i = 0; i < t->count; i++) t->sorted[i] = t->by_id[i];
    qsort(t->sorted, (size_t)t->count, sizeof(token), compare_tokens);
}

static inline void free_tokenizer(tokenizer *t) {
    for (int64_t i = 0; i < t->count; i++) free((void *)t->by_id[i].bytes);
    free(t->by_id), free(t->sorted);
}

/* INT64_MAX if there is none. */
static inline int64_t find_token(const tokenizer *t, const char *bytes, size_t length) {
    const token *found =
        bsearch(&(token){bytes, length, 0}, t->sorted, (size_t)t->count, sizeof(token), compare_tokens);
    return found ? found->id : INT64_MAX;
}

static inline int class_of(char character) {
    const unsigned char c = (unsigned char)character;
    return !c ? 0 : isspace(c) ? ' ' : isdigit(c) ? '0' : isalpha(c) || c > 127 ? 'a' : '.';
}

/* No token crosses the end of a word: a contraction, or a run of one class with the space before it. */
static inline size_t word_length(const char *text) {
    static const char *const contractions[] = {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"};
    for (size_t i = 0; i < sizeof contractions / sizeof *contractions; i++)
        if (!strncmp(text, contractions[i], strlen(contractions[i]))) return strlen(contractions[i]);
    size_t end = text[0] == ' ' && text[1];
    const int kind = class_of(text[end]);
    while (class_of(text[end]) == kind) end++;
    return end - (kind == ' ' && text[end] && end > 1);
}

/* Fills `ids`, which has room for one for each byte, and gives their number; -1 if a byte has no token. */
static inline int64_t encode(const tokenizer *t, const char *text, int64_t *ids) {
    int64_t count = 0;
    while (*text) {
        int64_t *lengths = ids + count, pieces = (int64_t)word_length(text);
        for (int64_t i = 0; i < pieces; i++) lengths[i] = 1;
        for (;; pieces--) {
            int64_t best = INT64_MAX, place = 0;
            for (int64_t i = 0, at = 0; i + 1 < pieces; at += lengths[i++]) {
                const int64_t id = find_token(t, text + at, (size_t)(lengths[i] + lengths[i + 1]));
                if (id < best) best = id, place = i;
            }
            if (best == INT64_MAX) break;
            lengths[place + 1] += lengths[place];
            memmove(lengths + place, lengths + place + 1, (size_t)(pieces - place - 1) * sizeof *lengths);
        }
        for (int64_t i = 0; i < pieces; i++, count++) {
            const size_t length = (size_t)lengths[i];
            if ((ids[count] = find_token(t, text, length)) == INT64_MAX) return -1;
            text += length;
        }
    }
    return count;
}

#endif
