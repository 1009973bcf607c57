/* Numbers and named constants. */
#include "base/dtype.h"
#include "formula/value.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

static int base_of(const char *digits) {
    if (digits[0] != '0' || !digits[1]) return 10;
    return strchr("xX", digits[1]) ? 16 : strchr("oO", digits[1]) ? 8 : strchr("bB", digits[1]) ? 2 : 10;
}

static double read_real(formula *f, const char *digits, char **end) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return formula_check(f, FAIL_HOST_MEMORY());
    const double real = strtod_l(digits, end, plain);
    freelocale(plain);
    return real;
}

value value_of_number(formula *f, span text) {
    char *digits = formula_memory(f, (size_t)text.length + 1, 1);
    if (!digits) return (value){0};
    for (int i = 0, kept = 0; i < text.length; i++)
        if (text.chars[i] != '_') digits[kept++] = text.chars[i];
    const int base = base_of(digits);
    char *start = digits + (base == 10 ? 0 : 2), *end = start;
    kn_array *number = NULL;
    if (base == 10 && strpbrk(digits, ".eEjJ")) {
        const double real = read_real(f, start, &end);
        const bool is_imaginary = *end == 'j' || *end == 'J';
        end += is_imaginary;
        number = is_imaginary ? kn_complex(f->scope, 0, real) : kn_float(f->scope, real);
    } else {
        /* C would read 010 as 8, and 1,000 would quietly be a tuple. */
        if (base == 10 && digits[0] == '0' && digits[1])
            formula_fail(f, text.chars, KN_ERROR_VALUE,
                         "'%.*s' begins with 0; octal is written 0o17, and thousands 1_000", SPAN_TEXT(text));
        errno = 0;
        const uint64_t integer = strtoull(start, &end, base);
        if (errno == ERANGE)
            formula_fail(f, text.chars, KN_ERROR_OVERFLOW,
                         "%.*s does not fit in 64 bits; write it as a float", SPAN_TEXT(text));
        number = kn_uint(f->scope, integer);
    }
    if (end == start || *end)
        formula_fail(f, text.chars, KN_ERROR_VALUE, "'%.*s' is not a number", SPAN_TEXT(text));
    return formula_result(f, number);
}

kn_dtype dtype_named(span name) {
    for (kn_dtype t = KN_BOOL; dtype_is_valid(t); t++)
        if (span_is(name, kn_dtype_name(t))) return t;
    if (span_is(name, "int")) return KN_INT64;
    if (span_is(name, "float")) return KN_FLOAT64;
    return span_is(name, "complex") ? KN_COMPLEX128 : KN_DEFAULT_DTYPE;
}

bool value_of_constant(formula *f, span name, value *out) {
    if (span_is(name, "None") || span_is(name, "newaxis")) *out = (value){.kind = VALUE_NONE};
    else if (span_is(name, "True") || span_is(name, "true"))
        *out = formula_result(f, kn_bool(f->scope, true));
    else if (span_is(name, "False") || span_is(name, "false"))
        *out = formula_result(f, kn_bool(f->scope, false));
    else if (span_is(name, "pi")) *out = formula_result(f, kn_float(f->scope, M_PI));
    else if (span_is(name, "e")) *out = formula_result(f, kn_float(f->scope, M_E));
    else if (span_is(name, "inf")) *out = formula_result(f, kn_float(f->scope, INFINITY));
    else if (span_is(name, "nan")) *out = formula_result(f, kn_float(f->scope, NAN));
    else if (dtype_named(name)) *out = (value){.kind = VALUE_DTYPE, .dtype = dtype_named(name)};
    else return false;
    return true;
}

void visit_constant_names(name_visitor *visit, void *context) {
    static const char *const names[] = {"None", "newaxis", "True", "False", "pi", "inf", "nan", NULL};
    for (const char *const *name = names; *name; name++) visit(span_of(*name), context);
}
