/* Matching a call's arguments to its function's parameters. */
#include "formula/function.h"

#include <stdlib.h>

typedef struct parameter {
    span name, other_name;
    bool is_keyword_only, gathers, has_default;
    lexer fallback; /* at the default */
} parameter;

static int read_parameters(const char *text, parameter *out) {
    int count = 0;
    bool after_star = false;
    for (lexer t = lexer_start(text); t.kind != TOKEN_END && count < MOST_PARAMETERS; lexer_take(&t, ",")) {
        const bool is_starred = lexer_take(&t, "*");
        after_star |= is_starred;
        if (t.kind != TOKEN_NAME) continue;
        parameter *p = &out[count++];
        *p = (parameter){.name = t.text, .is_keyword_only = after_star && !is_starred, .gathers = is_starred};
        lexer_advance(&t);
        if (lexer_take(&t, "|")) p->other_name = t.text, lexer_advance(&t);
        p->has_default = lexer_take(&t, "=");
        p->fallback = t;
        while (t.kind != TOKEN_END && !lexer_sees(&t, ",")) lexer_advance(&t);
    }
    return count;
}

static value default_of(formula *f, const parameter *p) {
    const span text = p->fallback.text;
    value v = {.kind = VALUE_STRING, .string = {text.chars + 1, text.length - 2}};
    if (p->fallback.kind == TOKEN_NAME) value_of_constant(f, text, &v);
    else if (p->fallback.kind != TOKEN_STRING)
        v = formula_result(f, kn_int(f->scope, strtoll(text.chars, NULL, 10)));
    v.at = f->at;
    return v;
}

static void refuse_call(formula *f, const char *at, const char *problem, span name) {
    formula_fail(f, at, KN_ERROR_VALUE, "%s(%s): %s%s%.*s%s", f->called->name, f->called->parameters, problem,
                 name.length ? " '" : "", SPAN_TEXT(name), name.length ? "'" : "");
}

void bind_arguments(formula *f, int count, const value *arguments, value *bound) {
    parameter parameters[MOST_PARAMETERS];
    const int wanted = read_parameters(f->called->parameters, parameters);
    bool is_given[MOST_PARAMETERS] = {false};
    value_list gathered = {0};
    for (int i = 0, next = 0; i < count && f->status == KN_OK; i++) {
        const span keyword = arguments[i].name;
        int p = keyword.length ? 0 : next;
        while (keyword.length && p < wanted && !span_equal(keyword, parameters[p].name) &&
               !span_equal(keyword, parameters[p].other_name))
            p++;
        if (keyword.length && (p == wanted || parameters[p].gathers))
            refuse_call(f, keyword.chars, "there is no parameter", keyword);
        else if (p == wanted || (!keyword.length && parameters[p].is_keyword_only))
            refuse_call(f, arguments[i].at, "too many positional arguments", span_of(""));
        else if (parameters[p].gathers) value_list_add(f, &gathered, arguments[i]);
        else if (is_given[p]) refuse_call(f, keyword.chars, "two values for", keyword);
        else bound[p] = arguments[i], is_given[p] = true, next += !keyword.length;
    }
    for (int p = 0; p < wanted && f->status == KN_OK; p++) {
        if (parameters[p].gathers) bound[p] = value_of_items(f, VALUE_TUPLE, f->at, gathered);
        else if (!is_given[p] && parameters[p].has_default) bound[p] = default_of(f, &parameters[p]);
        else if (!is_given[p]) refuse_call(f, f->at, "no value for", parameters[p].name);
        bound[p].name = parameters[p].name;
    }
}
