/* Reading and writing text, whatever the locale. */
#ifndef KILN_BASE_TEXT_H
#define KILN_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* A growing string. Running out of memory sets `failed`, so a writer checks once, at the end. */
typedef struct text {
    char *chars; /* terminated; the owner frees it */
    size_t length, capacity;
    bool failed;
} text;

void text_add(text *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Such as "4000 bytes" or "16 MiB". */
void text_add_bytes(text *out, double count);

/* Some editors save one at the start of a file. */
const char *past_byte_order_mark(const char *written);

static inline bool is_digit(char c) { return (unsigned char)(c - '0') < 10; }

#endif
