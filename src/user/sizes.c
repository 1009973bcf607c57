/* The sizes in a body's KN_SHARED and KN_PRIVATE declarations. A GPU's compiler insists on constants, but C
 * makes an array of variable length, which is not counted in a stack frame and so could overflow the stack.
 */
#include "user/kernel.h"

#include <ctype.h>

static bool varies_with_launch(const kernel_signature *s, word name) {
    for (int i = 0; i < s->count; i++)
        if (word_is(name, s->parameters[i].name)) return true;
    return word_is_among((word){name.at, name.length - 1}, " KN_BLOCK_ KN_GRID_ ");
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
           word_is((word){at, length}, "KN_SHARED_LIMIT") ||
           (is_alone && word_is((word){at, length}, "KN_THREADS"));
}

kn_status read_declared_sizes(kn_kernel *k) {
    enum { ELSEWHERE, IN_SHARED, IN_TYPE, IN_NAME, IN_COUNT } place = ELSEWHERE;
    int brackets = 0;
    bool follows_sizeof = false;
    for (word w = first_word(k->code.data); w.length; w = word_after(w)) {
        const char *at = w.at;
        if (*at == '#') w.length = 1; /* a macro may declare them too */
        const size_t length = strspn(at, IDENTIFIER_CHARACTERS);
        if (*at == ';') place = ELSEWHERE;
        else if (word_is(w, "KN_SHARED")) place = IN_SHARED, brackets = 0;
        else if (word_is(w, "KN_PRIVATE")) place = IN_TYPE;
        else if (*at == ',' && (place == IN_TYPE || place == IN_NAME)) place++;
        brackets += (*at == '[') - (*at == ']');
        if (length && (place == IN_COUNT || (place == IN_SHARED && brackets))) {
            if (!follows_sizeof && varies_with_launch(&k->signature, w))
                return FAIL(KN_ERROR_COMPILE,
                            "the size of KN_SHARED memory or of KN_PRIVATE slots must be a constant, but one "
                            "depends on %.*s; KN_DYNAMIC_SHARED takes a size from the launch",
                            (int)length, at);
            k->signature.has_variable_arrays |= !is_bounded(k, at, length);
        }
        if (length) follows_sizeof = word_is(w, "sizeof");
    }
    return KN_OK;
}
