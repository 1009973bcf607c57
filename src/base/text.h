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

void text_add(text *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
