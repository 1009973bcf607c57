/* From a formula's values to the arguments of Kiln's functions. */
#include "formula/convert.h"

#include "base/dtype.h"
#include "base/shape.h"
#include "formula/function.h"
#include "graph/array.h"

static void describe(value v, char *out, size_t size) {
    static const char *const kinds[] = {
        [VALUE_NONE] = "None",          [VALUE_DTYPE] = "a dtype", [VALUE_ELLIPSIS] = "'...'",
        [VALUE_SLICE] = "a slice",      [VALUE_TUPLE] = "a tuple", [VALUE_LIST] = "a list",
        [VALUE_FUNCTION] = "a function"};
    static const char *const numbers[] = {"a bool", "an integer", "a float", "a complex number"};
    if (v.kind == VALUE_STRING) snprintf(out, size, "the string '%.*s'", SPAN_TEXT(v.string));
    else if (v.kind != VALUE_ARRAY) snprintf(out, size, "%s", kinds[v.kind]);
    else if (value_is_number(v)) snprintf(out, size, "%s", numbers[dtype_kind_of(v.array->dtype)]);
    else
        snprintf(out, size, "an array of %s and shape %s", kn_dtype_name(v.array->dtype),
                 SHAPE_TEXT(&v.array->shape));
}

value value_refused(formula *f, value v, const char *wanted) {
    if (f->status != KN_OK) return (value){0};
    char found[ERROR_MESSAGE_BYTES / 2];
    describe(v, found, sizeof found);
    if (!f->called || !v.name.length)
        return formula_fail(f, v.at, KN_ERROR_TYPE, "expected %s, not %s", wanted, found);
    return formula_fail(f, v.at, KN_ERROR_TYPE, "%s: %.*s must be %s, not %s", f->called->name,
                        SPAN_TEXT(v.name), wanted, found);
}

/* An item answers to its sequence's parameter. */
static value item_of(value v, int position) {
    value item = v.items[position];
    item.name = v.name;
    return item;
}

kn_array *as_operand(formula *f, value v) {
    if (f->status != KN_OK) return NULL;
    if (v.kind == VALUE_ARRAY) return v.array;
    /* Stacking the results of top_k, say, would hide the mistake of not having picked one. */
    for (int i = 0; v.kind == VALUE_TUPLE && i < v.count; i++)
        if (v.items[i].kind == VALUE_ARRAY && !value_is_number(v.items[i]))
            formula_fail(f, v.at, KN_ERROR_TYPE,
                         "expected one array, not a tuple of arrays; pick one, as with [0], or stack them");
    return value_is_sequence(v) ? array_of_sequence(f, v, KN_DEFAULT_DTYPE)
                                : value_refused(f, v, "an array or a number").array;
}

kn_array *as_optional_operand(formula *f, value v) { return v.kind == VALUE_NONE ? NULL : as_operand(f, v); }

kn_array *as_array(formula *f, value v) {
    kn_array *x = as_operand(f, v);
    return x && value_is_number(v) ? formula_result(f, kn_to_device(f->scope, x, f->device)).array : x;
}

kn_array *as_array_of(formula *f, value v, kn_dtype dtype) {
    if (value_is_sequence(v)) return array_of_sequence(f, v, dtype);
    if (value_is_number(v))
        return formula_result(f, kn_full(f->scope, f->device, dtype, 0, NULL, v.array)).array;
    return formula_result(f, kn_astype(f->scope, as_operand(f, v), dtype)).array;
}

kn_array *as_array_along(formula *f, value x, value axis, int64_t *along) {
    kn_array *array = as_array(f, x);
    *along = axis.kind == VALUE_NONE ? 0 : as_integer(f, axis);
    return formula_result(f, axis.kind == VALUE_NONE ? kn_reshape(f->scope, array, KN_INTS(-1)) : array)
        .array;
}

kn_array **as_arrays(formula *f, value v) {
    if (!value_is_sequence(v)) value_refused(f, v, "a list or tuple of arrays");
    kn_array **arrays = formula_memory(f, (size_t)v.count, sizeof(kn_array *));
    for (int i = 0; arrays && i < v.count; i++) arrays[i] = as_array(f, item_of(v, i));
    return f->status == KN_OK ? arrays : NULL;
}

static bool is_scalar_up_to(value v, dtype_kind kind) {
    return v.kind == VALUE_ARRAY && v.array->shape.ndim == 0 && dtype_kind_of(v.array->dtype) <= kind;
}

int64_t as_integer(formula *f, value v) {
    int64_t integer = 0;
    if (!value_is_integer(v)) value_refused(f, v, "an integer");
    else if (f->status == KN_OK) formula_check(f, kn_item_i64(v.array, &integer));
    return integer;
}

double as_real(formula *f, value v) {
    double real = 0;
    if (!is_scalar_up_to(v, KIND_REAL)) value_refused(f, v, "a real number");
    else if (kn_array_is_differentiated(v.array))
        value_refused(f, v, "a number that is not being differentiated");
    else if (f->status == KN_OK) formula_check(f, kn_item_f64(v.array, &real));
    return real;
}

bool as_flag(formula *f, value v) {
    if (!is_scalar_up_to(v, KIND_INTEGER)) value_refused(f, v, "True or False");
    return as_real(f, v) != 0;
}

integers as_integers(formula *f, value v) {
    const bool is_many = value_is_sequence(v);
    if (!is_many && !value_is_integer(v)) value_refused(f, v, "an integer or a tuple of integers");
    integers out = {is_many ? v.count : 1, NULL};
    out.items = formula_memory(f, (size_t)out.count, sizeof *out.items);
    if (!out.items) return (integers){0};
    for (int i = 0; i < out.count; i++) out.items[i] = as_integer(f, is_many ? item_of(v, i) : v);
    return out;
}

integers as_axes(formula *f, value v) { return v.kind == VALUE_NONE ? (integers){0} : as_integers(f, v); }

kn_dtype as_dtype(formula *f, value v) {
    if (v.kind == VALUE_NONE) return KN_DEFAULT_DTYPE;
    value named = v;
    if (v.kind == VALUE_STRING) value_of_constant(f, v.string, &named);
    if (named.kind == VALUE_DTYPE) return named.dtype;
    value_refused(f, v, "a dtype, such as float32");
    return KN_DEFAULT_DTYPE;
}

int as_choice(formula *f, value v, const char *choices) {
    int position = 0;
    for (lexer t = lexer_start(choices); v.kind == VALUE_STRING && t.kind != TOKEN_END; lexer_advance(&t)) {
        if (t.kind != TOKEN_STRING) continue;
        if (span_equal(v.string, (span){t.text.chars + 1, t.text.length - 2})) return position;
        position++;
    }
    value_refused(f, v, choices);
    return 0;
}

value as_function(formula *f, value v) {
    return v.kind == VALUE_FUNCTION ? v : value_refused(f, v, "a function, such as lambda x: 2 * x");
}
