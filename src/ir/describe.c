/* A few words on what a kernel's nests do, for people who read a log or a trace. */
#include "ir/nest.h"

#include "base/util.h"

#include <stdio.h>

static const char *word_for(const nest *n, const step *s) {
    switch (s->kind) {
    case STEP_APPLY: return op_table[s->op].is_public ? op_table[s->op].name : NULL;
    case STEP_FOLD: return fold_name(n->steps[s->a].op);
    case STEP_SCAN: return "scan";
    case STEP_DRAW: return "random";
    case STEP_PICK: return "index";
    default: return NULL;
    }
}

void nest_describe(const nest *first, char description[NEST_DESCRIPTION_BYTES]) {
    enum { SHOWN = 6 };
    const char *words[SHOWN], *last = NULL;
    kn_dtype dtype = KN_DEFAULT_DTYPE;
    int count = 0;
    bool reads = false;
    for (const nest *n = first; n; n = nest_next(n)) {
        for (const step *s = n->steps; s < n->steps + n->step_count; s++) {
            reads |= s->kind == STEP_LOAD;
            if (s->kind == STEP_STORE) dtype = n->steps[s->b].dtype;
            const char *word = word_for(n, s);
            for (int i = 0; word && i < count; i++) word = word == words[i] ? NULL : word;
            if (word && count < SHOWN) words[count++] = word;
            else if (word) last = word;
        }
    }
    if (!count) words[count++] = reads ? "copy" : "fill";
    char list[SHOWN * 32], *end = list;
    for (int i = 0; i < count; i++) end = stpcpy(stpcpy(end, i ? ", " : ""), words[i]);
    snprintf(description, NEST_DESCRIPTION_BYTES, "%.60s%s%.16s: %.10s", list, last ? " ... " : "",
             last ? last : "", kn_dtype_name(dtype));
}
