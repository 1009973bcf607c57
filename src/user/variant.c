/* A portable kernel with some of its constants chosen at launch. It is a kernel from text in its own right.
 */
#include "user/kernel.h"

#include <errno.h>
#include <stdlib.h>

enum { MOST_VARIANTS = 64 };

/* The text that gives the constant its value, in a KN_CONSTANT or a #define. */
static bool find_value(const char *helpers, word name, word *value) {
    for (word w = first_word(helpers); w.length; w = word_after(w)) {
        const bool is_macro = *w.at == '#' && word_is(first_word(w.at + 1), "define");
        if (!is_macro && !word_is(w, "KN_CONSTANT")) continue;
        const word named = word_after(is_macro ? first_word(w.at + 1) : word_after(w));
        if (named.length != name.length || strncmp(named.at, name.at, name.length) != 0) continue;
        word last = is_macro ? named : word_after(named);
        value->at = last.at + last.length;
        for (int depth = 1; !is_macro && depth && (last = word_after(last)).length;)
            depth += (*last.at == '(') - (*last.at == ')');
        value->length =
            (size_t)((is_macro ? w.at + w.length - (w.at[w.length - 1] == '\n') : last.at) - value->at);
        return true;
    }
    return false;
}

/* Reads "NAME=value" and any comma, and rewrites the helpers. Only a number gets into them. */
static kn_status apply_setting(word *next, text *helpers) {
    const word name = *next, sign = word_after(name);
    char *end = NULL;
    errno = 0;
    const long long number = *sign.at == '=' ? strtoll(sign.at + 1, &end, 10) : 0;
    if (end) *next = first_word(end);
    if (!word_is_name(name) || !end || end == sign.at + 1 || errno || number != (int)number ||
        !strchr(",", *next->at))
        return FAIL(KN_ERROR_VALUE, "the constants have \"%.40s\" where NAME=integer belongs", name.at);
    *next = word_after(*next);
    word value;
    if (!find_value(helpers->chars, name, &value))
        return FAIL(KN_ERROR_VALUE, "it uses no KN_CONSTANT named %.*s", (int)name.length, name.at);
    text changed = {0};
    text_add(&changed, "%.*s (%lld)%s", (int)(value.at - helpers->chars), helpers->chars, number,
             value.at + value.length);
    free(helpers->chars), *helpers = changed;
    return changed.failed ? FAIL_HOST_MEMORY() : KN_OK;
}

static kn_status make_variant(const kn_kernel *k, const char *constants, kn_kernel **variant) {
    if (k->language != KN_PORTABLE)
        return FAIL(KN_ERROR_VALUE, "only a portable kernel takes constants at launch");
    text helpers = {0};
    text_add(&helpers, "%s", k->helpers.chars);
    kn_status status = helpers.failed ? FAIL_HOST_MEMORY() : KN_OK;
    for (word next = first_word(constants); status == KN_OK && next.length;)
        status = apply_setting(&next, &helpers);
    if (status == KN_OK) status = kernel_with_helpers(k, helpers.chars, variant);
    free(helpers.chars);
    return status;
}

kn_status kernel_variant(kn_kernel *k, const char *constants, kn_kernel **variant) {
    const size_t length = strlen(constants);
    spin_lock(&k->locked);
    if ((*variant = cache_find(&k->variants, constants, length))) attachment_retain(&(*variant)->lifetime);
    spin_unlock(&k->locked);
    if (*variant) return KN_OK;
    TRY(make_variant(k, constants, variant));
    spin_lock(&k->locked);
    if (!cache_find(&k->variants, constants, length) &&
        cache_add(&k->variants, constants, length, *variant) == KN_OK)
        attachment_retain(&(*variant)->lifetime);
    kn_kernel *oldest = k->variants.count > MOST_VARIANTS ? cache_evict(&k->variants) : NULL;
    spin_unlock(&k->locked);
    kn_kernel_free(oldest);
    return KN_OK;
}
