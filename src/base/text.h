/* A growing string. Running out of memory sets `failed`, so a writer checks once, at the end. */
#ifndef KILN_BASE_TEXT_H
#define KILN_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct text {
    char *chars; /* terminated; the owner frees it */
    size_t length, capacity;
    bool failed;
} text;

/* Some editors save one at the start of a file. */
const char *past_byte_order_mark(const char *written);

void text_add(text *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
