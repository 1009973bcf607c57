/* The error for a name that is not known, with the known one that is nearest to it. */
#include "formula/function.h"
#include "formula/parser.h"

#include "base/dtype.h"
#include "base/util.h"

enum { LONGEST_NAME = 40 };

typedef struct search {
    span wanted, nearest;
    int64_t distance; /* that a name must be within */
} search;

static bool is_same_letter(char a, char b) {
    return a == b || ((a ^ b) == ' ' && (a | ' ') >= 'a' && (a | ' ') <= 'z');
}

/* How many letters must be added, dropped, changed or swapped with their neighbours. Case is ignored. */
static int64_t edit_distance(span a, span b) {
    uint8_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= a.length; i++) {
        for (int j = 0; j <= b.length; j++) {
            int64_t least = i + j;
            if (i && j)
                least = min_i64(min_i64(edits[i - 1][j], edits[i][j - 1]) + 1,
                                edits[i - 1][j - 1] + !is_same_letter(a.chars[i - 1], b.chars[j - 1]));
            if (i > 1 && j > 1 && a.chars[i - 1] == b.chars[j - 2] && a.chars[i - 2] == b.chars[j - 1])
                least = min_i64(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)least;
        }
    }
    return edits[a.length][b.length];
}

static void consider(span name, void *context) {
    search *s = context;
    if (name.length > LONGEST_NAME || s->wanted.length > LONGEST_NAME || span_equal(name, s->wanted)) return;
    const int64_t distance = edit_distance(s->wanted, name);
    if (distance <= s->distance) s->nearest = name, s->distance = distance - 1;
}

value parser_unknown(parser *p, span name, bool is_called) {
    if (p->f->status != KN_OK) return (value){0};
    search s = {name, .distance = min_i64(name.length / 3, 3)};
    for (const frame *in = p->frame; in; in = in->outer)
        for (const value *v = in->variables.items; v && v < in->variables.items + in->variables.count; v++)
            if (!is_called || v->kind == VALUE_FUNCTION) consider(v->name, &s);
    for (kn_dtype dtype = KN_BOOL; dtype_is_valid(dtype); dtype++)
        consider(span_of(kn_dtype_name(dtype)), &s);
    if (is_called) visit_function_names(consider, &s);
    else visit_constant_names(consider, &s);
    const bool has_advice = s.nearest.length;
    return formula_fail(p->f, name.chars, KN_ERROR_VALUE, "unknown %s '%.*s'%s%.*s%s",
                        is_called ? "function" : "name", SPAN_TEXT(name),
                        has_advice ? "; did you mean '" : "", s.nearest.length,
                        has_advice ? s.nearest.chars : "", has_advice ? "'?" : "");
}
