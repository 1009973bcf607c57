/* A formula as a public call gives it. */
#ifndef KILN_FORMULA_SOURCE_H
#define KILN_FORMULA_SOURCE_H

#include "formula/lexer.h"
#include "ops/call.h"

#include <kiln/formula.h>

typedef struct source {
    const char *text;
    int count;
    const char *const *names, *list;
    kn_array *const *operands;
    const kn_formula_options *options;
} source;

/* Names come from `names` or else from `list`, which moves on past each. */
span next_name(const char *const *names, const char **list, int position);
/* If not, the call fails. */
bool is_well_formed(call *c, source in);

static inline int64_t most_turns(const kn_formula_options *o) {
    return o->most_turns ? o->most_turns : KN_FORMULA_DEFAULT_TURNS;
}

/* As kn_formula and kn_formula_results. */
kn_array *formula_value(kn_scope *scope, source in);
kn_status formula_results(kn_scope *scope, source in, int room, kn_formula_result *results,
                          int *result_count);

#endif
