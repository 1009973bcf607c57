/* Cuts a portable kernel's text into words, as far as the checks of it need. */
#include "user/words.h"

#include "base/text.h"

static const char *past_gaps(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\n\f\v\\");
        const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
        if (end) at = end + 2;
        else if (strncmp(at, "//", 2) == 0) at += strcspn(at, "\n");
        else return at;
    }
}

/* Up to the first `closer` that no backslash escapes. */
static const char *past(const char *at, char closer) {
    while (*at && *at != closer) at += *at != '\\' || !at[1] ? 1 : at[1] == '\r' && at[2] ? 3 : 2;
    return at + (*at != 0);
}

word word_after(word earlier) {
    const char *at = past_gaps(earlier.at + earlier.length), *end = at;
    if (*at == '"' || *at == '\'') end = past(at + 1, *at);
    else if (*at == '#') end = past(at, '\n');
    else if (is_digit(*at)) end += strspn(at, IDENTIFIER_CHARACTERS ".");
    else end += strspn(at, IDENTIFIER_CHARACTERS);
    if (end == at) end += strncmp(at, "->", 2) == 0 ? 2 : *at != 0;
    return (word){at, (size_t)(end - at)};
}

bool word_is_name(word w) { return w.length && !is_digit(*w.at) && strchr(IDENTIFIER_CHARACTERS, *w.at); }

bool word_is_among(word w, const char *list) {
    for (const char *at = list + 1; *at; at += strcspn(at, " ") + 1)
        if (strncmp(at, w.at, w.length) == 0 && at[w.length] == ' ') return true;
    return false;
}
