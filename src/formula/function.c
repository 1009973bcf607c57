/* Finding a function by name, and matching arguments to its parameters. */
#include "formula/function.h"

#include "base/util.h"

#include <stdlib.h>

static const function *const tables[] = {reduction_functions, view_functions,     creation_functions,
                                         assembly_functions,  ordering_functions, linalg_functions,
                                         product_functions,   fft_functions};

/* NumPy's names, where they differ from the standard's. */
static const struct {
    const char *alias, *name;
} aliases[] = {
    {"absolute", "abs"},
    {"amax", "max"},
    {"amin", "min"},
    {"arccos", "acos"},
    {"arccosh", "acosh"},
    {"arcsin", "asin"},
    {"arcsinh", "asinh"},
    {"arctan", "atan"},
    {"arctan2", "atan2"},
    {"arctanh", "atanh"},
    {"array", "asarray"},
    {"concatenate", "concat"},
    {"conjugate", "conj"},
    {"flatten", "ravel"},
    {"invert", "bitwise_invert"},
    {"left_shift", "bitwise_left_shift"},
    {"mod", "remainder"},
    {"power", "pow"},
    {"right_shift", "bitwise_right_shift"},
    {"transpose", "permute_dims"},
    {"unique", "unique_values"},
};

static value run_elementwise(formula *f, const value *a) {
    int arity = 0;
    kn_elementwise_name(f->called->variant, &arity);
    kn_array *operands[MOST_PARAMETERS];
    for (int i = 0; i < arity; i++) operands[i] = as_operand(f, a[i]);
    return formula_result(f, kn_elementwise(f->scope, f->called->variant, arity, operands));
}

static value run_conversion(formula *f, const value *a) {
    return formula_result(f, as_array_of(f, a[0], (kn_dtype)f->called->variant));
}

static bool find_function(span name, function *out) {
    static const char *const operand_names[] = {"", "x", "x1, x2", "condition, x1, x2"};
    const char *known = NULL;
    for (int position = 0, arity = 0; (known = kn_elementwise_name(position, &arity)); position++) {
        if (*known != *name.chars || !span_is(name, known)) continue;
        *out = (function){known, operand_names[arity], run_elementwise, position};
        return true;
    }
    for (int t = 0; t < LENGTH(tables); t++)
        for (const function *row = tables[t]; row->name; row++)
            if (span_is(name, row->name)) return *out = *row, true;
    for (kn_dtype t = KN_BOOL; t <= KN_COMPLEX128; t++)
        if (span_is(name, kn_dtype_name(t)))
            return *out = (function){kn_dtype_name(t), "x", run_conversion, (int)t}, true;
    for (int i = 0; i < LENGTH(aliases); i++)
        if (span_is(name, aliases[i].alias)) return find_function(span_of(aliases[i].name), out);
    return find_random_function(name, out);
}

bool formula_has_function(span name) { return find_function(name, &(function){0}); }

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

static void bind(formula *f, int count, const value *arguments, value *bound) {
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

value formula_call(formula *f, span name, int count, const value *arguments) {
    function found;
    if (!find_function(name, &found))
        return formula_fail(f, f->at, KN_ERROR_VALUE, "unknown function '%.*s'", SPAN_TEXT(name));
    value bound[MOST_PARAMETERS] = {{0}};
    f->called = &found;
    bind(f, count, arguments, bound);
    const value result = f->status == KN_OK ? found.run(f, bound) : (value){0};
    f->called = NULL;
    return result;
}

value formula_attribute(formula *f, value v, span name) {
    static const char *const attributes[] = {"shape", "ndim", "size", "real", "imag"};
    for (int i = 0; i < LENGTH(attributes); i++)
        if (span_is(name, attributes[i])) return formula_call(f, name, 1, &v);
    if (span_is(name, "T")) return formula_call(f, span_of("permute_dims"), 1, &v);
    if (span_is(name, "mT")) return formula_call(f, span_of("matrix_transpose"), 1, &v);
    if (span_is(name, "dtype"))
        return (value){.kind = VALUE_DTYPE, .dtype = kn_array_dtype(as_operand(f, v))};
    return formula_fail(f, name.chars, KN_ERROR_VALUE, "unknown attribute '%.*s'%s", SPAN_TEXT(name),
                        formula_has_function(name) ? "; to call the function, add ()" : "");
}

kn_array *as_array_along(formula *f, value x, value axis, int64_t *along) {
    kn_array *array = as_array(f, x);
    *along = axis.kind == VALUE_NONE ? 0 : as_integer(f, axis);
    return formula_result(f, axis.kind == VALUE_NONE ? kn_reshape(f->scope, array, KN_INTS(-1)) : array)
        .array;
}
