/* The public entry points: checking the operands, and handing the results over. */
#include "base/text.h"
#include "formula/convert.h"
#include "formula/parser.h"
#include "formula/source.h"
#include "transform/allowance.h"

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

span next_name(const char *const *names, const char **list, int position) {
    if (names) return span_of(names[position] ? names[position] : "");
    const char *start = *list + strspn(*list, " "), *end = start + strcspn(start, ",");
    *list = end + (*end == ',');
    while (end > start && end[-1] == ' ') end--;
    return (span){start, (int)(end - start)};
}

bool is_well_formed(call *c, source in) {
    if (!in.text) call_record_failure(c, KN_ERROR_VALUE, "the text is NULL");
    else if (in.count < 0 || (in.count && (!in.operands || (!in.names && !in.list))))
        call_record_failure(c, KN_ERROR_VALUE, "a list of %d operands is not valid", in.count);
    else if (strnlen(in.text, KN_FORMULA_MAX_LENGTH + 1) > KN_FORMULA_MAX_LENGTH)
        call_record_failure(c, KN_ERROR_VALUE, "the text is longer than %d bytes", KN_FORMULA_MAX_LENGTH);
    else return true;
    return false;
}

/* Gives the last statement's value. The parser starts with only a zeroed formula and frame, and is to be
 * closed. */
static value parse_source(call *c, parser *p, source in) {
    kn_formula_options o;
    if (!call_options(c, in.options, &o, sizeof o) || !is_well_formed(c, in)) return (value){0};

    const char *text = past_byte_order_mark(in.text);
    formula *f = p->f;
    *f = (formula){.text = text, .at = text, .scope = kn_scope_new(), .key = o.key};
    p->tokens = lexer_start(text);
    for (int i = 0; i < in.count && c->status == KN_OK; i++) {
        bind_operand(c, p, next_name(in.names, &in.list, i), in.operands[i]);
        if (!f->device) f->device = kn_array_device(in.operands[i]);
    }
    if (in.list && in.list[strspn(in.list, " ")])
        call_record_failure(c, KN_ERROR_VALUE, "there are more names than the %d operands", in.count);
    if (!f->device) f->device = o.device;
    allowance turns;
    allowance_begin(&turns, most_turns(&o));
    const value last = c->status == KN_OK ? parse_statements(p) : (value){0};
    allowance_end(&turns);
    return last;
}

static void close_parser(parser *p) {
    frame_close(p->frame);
    kn_scope_free(p->f->scope);
    formula_free_memory(p->f);
}

/* The call holds the node, or takes on the formula's failure. */
static node *node_of_result(call *c, formula *f, value v) {
    kn_array *x = c->status == KN_OK ? as_operand(f, v) : NULL;
    if (f->status != KN_OK) call_record_failure(c, f->status, "%s", f->message);
    return call_operand(c, x);
}

kn_array *formula_value(kn_scope *scope, source in) {
    BEGIN_CALL(scope, "formula");
    parser p = {.f = &(formula){0}, .frame = &(frame){.outer = NULL}};
    kn_array *result = call_result(c, node_of_result(c, p.f, parse_source(c, &p, in)));
    close_parser(&p);
    return result;
}

kn_array *kn_formula(kn_scope *scope, const char *text, int count, const char *const *names,
                     kn_array *const *operands, const kn_formula_options *options) {
    return formula_value(scope, (source){text, count, names, NULL, operands, options});
}

kn_array *kn_formula_listed(kn_scope *scope, const char *text, int count, const char *names,
                            kn_array *const *operands, const kn_formula_options *options) {
    return formula_value(scope, (source){text, count, NULL, names, operands, options});
}

static bool is_tuple_of_arrays(value v) {
    for (int i = 0; v.kind == VALUE_TUPLE && i < v.count; i++)
        if (v.items[i].kind == VALUE_ARRAY && !value_is_number(v.items[i])) return true;
    return false;
}

/* Of several variables that hold it, the one that the text spells there. */
static span name_of_result(const parser *p, value v) {
    span found = {0};
    for (int i = 0; v.kind == VALUE_ARRAY && i < p->frame->variables.count; i++) {
        const value *variable = &p->frame->variables.items[i];
        if (variable->kind == VALUE_ARRAY && variable->array == v.array &&
            (!found.length || (v.at && span_equal(variable->name, lexer_start(v.at).text))))
            found = variable->name;
    }
    return found;
}

/* Every item is converted before the first handle is made, so a mistake in the text leaves none behind. */
static int hand_over(call *c, const parser *p, const value *items, int count, kn_formula_result *results) {
    for (int i = 0; i < count; i++) node_of_result(c, p->f, items[i]);
    int made = 0;
    for (; made < count && c->status == KN_OK; made++) {
        const span name = name_of_result(p, items[made]);
        kn_array *x = call_extra_result(c, c->held[made]);
        results[made] = (kn_formula_result){x, name.length ? name.chars : NULL, (size_t)name.length};
        if (x->status != KN_OK) call_operand(c, x);
    }
    while (c->status != KN_OK && !c->scope && made) kn_release(results[--made].array);
    return c->status == KN_OK ? count : 0;
}

kn_status formula_results(kn_scope *scope, source in, int room, kn_formula_result *results,
                          int *result_count) {
    BEGIN_CALL(scope, "formula");
    parser p = {.f = &(formula){0}, .frame = &(frame){.outer = NULL}};
    const value last = parse_source(c, &p, in);
    const bool is_tuple = p.f->status == KN_OK && is_tuple_of_arrays(last);
    const int wanted = is_tuple ? last.count : 1;
    if (p.f->status == KN_OK && wanted > room)
        call_record_failure(c, KN_ERROR_VALUE, "there is room for %d results, and it has %d", room, wanted);
    *result_count = hand_over(c, &p, is_tuple ? last.items : &last, wanted, results);
    close_parser(&p);
    return call_end(c);
}

kn_status kn_formula_results(kn_scope *scope, const char *text, int count, const char *const *names,
                             kn_array *const *operands, const kn_formula_options *options, int room,
                             kn_formula_result *results, int *result_count) {
    if (result_count) *result_count = 0;
    if (!results || !result_count) return FAIL(KN_ERROR_VALUE, "formula: the destination is NULL");
    return formula_results(scope, (source){text, count, names, NULL, operands, options}, room, results,
                           result_count);
}
