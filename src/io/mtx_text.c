/* Words of a Matrix Market file that are read off the fast path, or are wrong. */
#include "io/mtx_text.h"

#include <math.h>
#include <stdio.h>

const char *mtx_read_whole(const char *at, bool is_signed, mtx_number *out) {
    const bool is_negative = *at == '-';
    const char *first = at + (is_negative || *at == '+'), *end = first;
    uint64_t size = 0;
    for (; is_digit(*end); end++)
        if (__builtin_mul_overflow(size, 10, &size) || __builtin_add_overflow(size, *end - '0', &size))
            return NULL;
    if (end == first || !ends_word(*end)) {
        double real = 0;
        end = decimal_read(at, &real);
        if (!end || !ends_word(*end) || real != floor(real) || fabs(real) >= 0x1p53) return NULL;
        size = (uint64_t)fabs(real);
    }
    if (is_signed ? size > (uint64_t)INT64_MAX + is_negative : is_negative && size) return NULL;
    out->bits = is_negative ? 0 - size : size;
    return end;
}

kn_status mtx_expected(int64_t line, const char *what, const char *at, const char *end) {
    at = after_blanks(at);
    if (at == end || *at == '\n')
        return FAIL_AT_LINE(line, "expected %s, but the %s ends", what, at == end ? "file" : "line");
    char word[48] = "";
    const size_t length = strcspn(at, " \t\n");
    const char *advice = memmem(at, length, "\xc2\xa0", 2) ? "; replace the no-break spaces with plain ones"
                         : memchr(at, ',', length)
                             ? "; numbers take a decimal point, and only blanks part them"
                             : "";
    for (size_t used = 0; at < end && *at != '\n' && !is_blank(*at) && used < sizeof word - 5; at++)
        used += (size_t)sprintf(word + used, *at > ' ' && *at <= '~' ? "%c" : "\\x%02x", (unsigned char)*at);
    return FAIL_AT_LINE(line, "expected %s, found '%s'%s", what, word, advice);
}
