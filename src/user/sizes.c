/* The sizes in a body's KN_SHARED and KN_PRIVATE declarations. A GPU's compiler insists on constants, but C
 * makes an array of variable length, which is not counted in a stack frame and so could overflow the stack.
 */
#include "user/kernel.h"

#include <ctype.h>

static bool is_word(const char *at, size_t length, const char *word) {
    return strlen(word) == length && strncmp(at, word, length) == 0;
}

static bool varies_with_launch(const kernel_signature *s, const char *name, size_t length) {
    for (int i = 0; i < s->count; i++)
        if (is_word(name, length, s->parameters[i].name)) return true;
    return is_word(name, length - 1, "KN_BLOCK_") || is_word(name, length - 1, "KN_GRID_");
}

static bool is_defined_by(const char *opening, const char *helpers, const char *name, size_t length) {
    for (const char *at = helpers; (at = strstr(at, opening));) {
        at += strlen(opening);
        if (strspn(at, IDENTIFIER_CHARACTERS) == length && strncmp(at, name, length) == 0) return true;
    }
    return false;
}

/* Whether the word leaves the size a constant, or is the whole of it and at most 1,024. */
static bool is_bounded(const kn_kernel *k, const char *at, size_t length) {
    const bool is_alone =
        strchr("[ ", at[-1]) && strchr("[,", at[-1 - (at[-1] == ' ')]) && strchr("])", at[length]);
    return isdigit((unsigned char)*at) || is_defined_by("KN_CONSTANT(", k->helpers.chars, at, length) ||
           is_defined_by("#define ", k->helpers.chars, at, length) ||
           is_word(at, length, "KN_SHARED_LIMIT") || (is_alone && is_word(at, length, "KN_THREADS"));
}

static const char *past_comment(const char *at) {
    if (strncmp(at, "//", 2) == 0) return at + strcspn(at, "\n");
    const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
    return end ? end + 2 : at;
}

kn_status read_declared_sizes(kn_kernel *k) {
    enum { ELSEWHERE, IN_SHARED, IN_TYPE, IN_NAME, IN_COUNT } place = ELSEWHERE;
    int brackets = 0;
    bool follows_sizeof = false;
    for (const char *at = k->code.data; *(at = past_comment(at));) {
        const size_t length = strspn(at, IDENTIFIER_CHARACTERS);
        if (*at == ';') place = ELSEWHERE;
        else if (is_word(at, length, "KN_SHARED")) place = IN_SHARED, brackets = 0;
        else if (is_word(at, length, "KN_PRIVATE")) place = IN_TYPE;
        else if (*at == ',' && (place == IN_TYPE || place == IN_NAME)) place++;
        brackets += (*at == '[') - (*at == ']');
        if (length && (place == IN_COUNT || (place == IN_SHARED && brackets))) {
            if (!follows_sizeof && varies_with_launch(&k->signature, at, length))
                return FAIL(KN_ERROR_COMPILE,
                            "the size of KN_SHARED memory or of KN_PRIVATE slots must be a constant, but one "
                            "depends on %.*s; KN_DYNAMIC_SHARED takes a size from the launch",
                            (int)length, at);
            k->signature.has_variable_arrays |= !is_bounded(k, at, length);
        }
        if (length) follows_sizeof = is_word(at, length, "sizeof");
        at += length ? length : 1;
    }
    return KN_OK;
}
