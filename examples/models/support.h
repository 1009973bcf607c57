/* What the models' programs share. They end at the first failure. */
#ifndef MODELS_SUPPORT_H
#define MODELS_SUPPORT_H

#include <kiln/kiln.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline _Noreturn void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

static inline void check(kn_status status) {
    if (status != KN_OK) fail(kn_last_error());
}

static inline kn_array *checked(kn_array *x) {
    if (kn_array_status(x) != KN_OK) fail(kn_array_message(x));
    return x;
}

/* Valid until the next call. */
__attribute__((format(printf, 1, 2))) static inline const char *formatted(const char *format, ...) {
    static char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
    va_end(arguments);
    return text;
}

static inline bool has_tensor(const kn_archive *file, const char *name) {
    for (int i = 0; i < kn_archive_count(file); i++)
        if (!strcmp(kn_archive_name(file, i), name)) return true;
    return false;
}

/* 0 unless the whole text is a number, of at most a million. */
static inline int64_t count_from(const char *text) {
    char *end = NULL;
    const int64_t count = strtoll(text, &end, 10);
    return *end || count > 1000000 ? 0 : count;
}

#endif
