/* Reading and writing text. */
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void text_add_bytes(text *out, double count) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; count >= 10240 && unit + 1 < sizeof units / sizeof *units; unit++) count /= 1024;
    text_add(out, "%.0f %s", count, count == 1 ? "byte" : units[unit]);
}

const char *past_byte_order_mark(const char *written) {
    return written + (strncmp(written, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
}

void text_add(text *out, const char *format, ...) {
    while (!out->failed) {
        const size_t room = out->capacity - out->length;
        va_list arguments;
        va_start(arguments, format);
        const size_t added =
            (size_t)vsnprintf(room ? out->chars + out->length : NULL, room, format, arguments);
        va_end(arguments);
        if (added < room) {
            out->length += added;
            return;
        }
        const size_t capacity = 2 * (out->length + added) + 256;
        char *grown = realloc(out->chars, capacity);
        out->failed = !grown;
        if (grown) *out = (text){.chars = grown, .length = out->length, .capacity = capacity};
    }
}
