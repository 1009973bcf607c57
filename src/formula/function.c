/* Calling a function by its name. */
#include "formula/function.h"

#include "base/util.h"

const function *const function_tables[] = {reduction_functions,
                                           view_functions,
                                           creation_functions,
                                           assembly_functions,
                                           ordering_functions,
                                           linalg_functions,
                                           product_functions,
                                           fft_functions,
                                           loop_functions,
                                           gradient_functions,
                                           numerical_functions,
                                           nn_functions,
                                           NULL};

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
    {"gammaln", "lgamma"},
    {"invert", "bitwise_invert"},
    {"left_shift", "bitwise_left_shift"},
    {"mod", "remainder"},
    {"power", "pow"},
    {"right_shift", "bitwise_right_shift"},
    {"transpose", "permute_dims"},
};

static value run_elementwise(formula *f, const value *a) {
    int arity = 0;
    kn_elementwise_name(f->called->variant, &arity);
    kn_array *operands[MOST_PARAMETERS];
    for (int i = 0; i < arity; i++) operands[i] = as_operand(f, a[i]);
    return formula_result(f, kn_elementwise(f->scope, f->called->variant, arity, operands));
}

static value run_round(formula *f, const value *a) {
    kn_array *x = as_operand(f, a[0]);
    return formula_result(f, kn_round_decimals(f->scope, x, as_integer(f, a[1])));
}

/* These take the place of the elementwise functions of their names. */
static const function refinements[] = {{"round", "x, decimals=0", run_round, 0}};

static value run_conversion(formula *f, const value *a) {
    return formula_result(f, as_array_of(f, a[0], (kn_dtype)f->called->variant));
}

bool find_function(span name, function *out) {
    static const char *const operand_names[] = {"", "x", "x1, x2", "condition, x1, x2"};
    for (int i = 0; i < LENGTH(refinements); i++)
        if (span_is(name, refinements[i].name)) return *out = refinements[i], true;
    const char *known = NULL;
    for (int position = 0, arity = 0; (known = kn_elementwise_name(position, &arity)); position++) {
        if (*known != *name.chars || !span_is(name, known)) continue;
        *out = (function){known, operand_names[arity], run_elementwise, position};
        return true;
    }
    for (int t = 0; function_tables[t]; t++)
        for (const function *row = function_tables[t]; row->name; row++)
            if (span_is(name, row->name)) return *out = *row, true;
    const kn_dtype dtype = dtype_named(name);
    if (dtype) return *out = (function){kn_dtype_name(dtype), "x", run_conversion, (int)dtype}, true;
    for (int i = 0; i < LENGTH(aliases); i++)
        if (span_is(name, aliases[i].alias)) return find_function(span_of(aliases[i].name), out);
    return find_random_function(name, out);
}

bool formula_has_function(span name) { return find_function(name, &(function){0}); }

void visit_function_names(name_visitor *visit, void *context) {
    for (int position = 0; kn_elementwise_name(position, NULL); position++)
        visit(span_of(kn_elementwise_name(position, NULL)), context);
    for (int t = 0; function_tables[t]; t++)
        for (const function *row = function_tables[t]; row->name; row++) visit(span_of(row->name), context);
    for (int i = 0; i < LENGTH(aliases); i++) visit(span_of(aliases[i].alias), context);
    visit_random_names(visit, context);
}

value formula_call(formula *f, span name, int count, const value *arguments) {
    function found;
    if (!find_function(name, &found))
        return formula_fail(f, f->at, KN_ERROR_VALUE, "unknown function '%.*s'", SPAN_TEXT(name));
    return formula_call_found(f, &found, count, arguments);
}

value formula_call_found(formula *f, const function *found, int count, const value *arguments) {
    value bound[MOST_PARAMETERS] = {{0}};
    const function *caller = f->called;
    f->called = found;
    bind_arguments(f, count, arguments, bound);
    const value result = f->status == KN_OK ? found->run(f, bound) : (value){0};
    f->called = caller;
    return result;
}

value value_of_function(formula *f, const callable *how, int count, const value *items) {
    value_list list = {0};
    for (int i = 0; i < count; i++) value_list_add(f, &list, items[i]);
    value v = value_of_items(f, VALUE_FUNCTION, f->at, list);
    v.callable = how;
    return v;
}

static value call_builtin(formula *f, value self, int count, const value *arguments) {
    const span name = self.items[0].string;
    if (find_random_function(name, &(function){0})) f->draw_number = f->draws++;
    return formula_call(f, name, count, arguments);
}

value value_of_builtin(formula *f, span name) {
    static const callable builtin = {call_builtin};
    return value_of_function(f, &builtin, 1, &(value){.kind = VALUE_STRING, .string = name});
}

value value_call(formula *f, value called, int count, const value *arguments) {
    enum { DEEPEST = 32 };
    if (++f->open_calls > DEEPEST)
        formula_fail(f, f->at, KN_ERROR_VALUE, "calls of functions are nested more than %d deep", DEEPEST);
    called = as_function(f, called);
    const value result = f->status == KN_OK ? called.callable->call(f, called, count, arguments) : (value){0};
    f->open_calls--;
    return f->status == KN_OK ? result : (value){0};
}

bool formula_takes_functions(span name) {
    const function *const takers[] = {loop_functions, gradient_functions};
    for (int t = 0; t < LENGTH(takers); t++)
        for (const function *row = takers[t]; row->name; row++)
            if (span_is(name, row->name)) return true;
    return false;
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
