/* The public entry points: checking the operands, and handing the result over. */
#include "base/text.h"
#include "formula/convert.h"
#include "formula/parser.h"
#include "ops/call.h"

#include <stdlib.h>

static bool is_identifier(span name) {
    const lexer first = lexer_start(name.chars);
    return first.kind == TOKEN_NAME && span_equal(first.text, name);
}

static void bind_operand(call *c, parser *p, span name, kn_array *operand) {
    if (!is_identifier(name))
        call_record_failure(c, KN_ERROR_VALUE,
                            "the operand '%.*s' is not a plain identifier; put it in a variable first",
                            SPAN_TEXT(name));
    else if (parser_variable(p, name))
        call_record_failure(c, KN_ERROR_VALUE, "the operand '%.*s' is given twice", SPAN_TEXT(name));
    else if (!operand) call_record_failure(c, KN_ERROR_VALUE, "the operand '%.*s' is NULL", SPAN_TEXT(name));
    else if (operand->status != KN_OK) call_operand(c, operand);
    else parser_set_variable(p, name, (value){.kind = VALUE_ARRAY, .array = operand});
}

/* Names come from `names` or else from `list`, which moves on past each. */
static span next_name(const char *const *names, const char **list, int position) {
    if (names) return span_of(names[position] ? names[position] : "");
    const char *start = *list + strspn(*list, " "), *end = start + strcspn(start, ",");
    *list = end + (*end == ',');
    while (end > start && end[-1] == ' ') end--;
    return (span){start, (int)(end - start)};
}

static kn_array *run(kn_scope *scope, const char *text, int count, const char *const *names, const char *list,
                     kn_array *const *operands, const kn_formula_options *options) {
    BEGIN_CALL(scope, "formula");
    kn_formula_options o;
    call_options(c, options, &o, sizeof o);
    if (!text) return call_result(c, REFUSE(c, KN_ERROR_VALUE, "the text is NULL"));
    if (count < 0 || (count && (!operands || (!names && !list))))
        return call_result(c, REFUSE(c, KN_ERROR_VALUE, "a list of %d operands is not valid", count));
    if (strnlen(text, KN_FORMULA_MAX_LENGTH + 1) > KN_FORMULA_MAX_LENGTH)
        return call_result(
            c, REFUSE(c, KN_ERROR_VALUE, "the text is longer than %d bytes", KN_FORMULA_MAX_LENGTH));

    text = past_byte_order_mark(text);
    formula f = {.text = text, .at = text, .scope = kn_scope_new(), .key = o.key};
    parser p = {.f = &f, .tokens = lexer_start(text)};
    for (int i = 0; i < count && c->status == KN_OK; i++) {
        bind_operand(c, &p, next_name(names, &list, i), operands[i]);
        if (!f.device) f.device = kn_array_device(operands[i]);
    }
    if (list && list[strspn(list, " ")])
        call_record_failure(c, KN_ERROR_VALUE, "there are more names than the %d operands", count);
    if (!f.device) f.device = o.device;

    kn_array *last = c->status == KN_OK ? as_operand(&f, parse_statements(&p)) : NULL;
    if (f.status != KN_OK) call_record_failure(c, f.status, "%s", f.message);
    kn_array *result = call_result(c, call_operand(c, last));
    for (int i = 0; i < p.variables.count; i++) value_release(p.variables.items[i]);
    kn_scope_free(f.scope);
    formula_free_memory(&f);
    return result;
}

kn_array *kn_formula(kn_scope *scope, const char *text, int count, const char *const *names,
                     kn_array *const *operands, const kn_formula_options *options) {
    return run(scope, text, count, names, NULL, operands, options);
}

kn_array *kn_formula_listed(kn_scope *scope, const char *text, int count, const char *names,
                            kn_array *const *operands, const kn_formula_options *options) {
    return run(scope, text, count, NULL, names, operands, options);
}
