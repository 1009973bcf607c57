/* Calls from the loops and the transforms back into a formula. */
#include "formula/callback.h"

#include "transform/allowance.h"

static int count_arrays(value v) {
    int count = v.kind != VALUE_TUPLE && v.kind != VALUE_NONE;
    for (int i = 0; v.kind == VALUE_TUPLE && i < v.count; i++) count += count_arrays(v.items[i]);
    return count;
}

array_list room_for_arrays(formula *f, int count) {
    kn_array **items = formula_memory(f, (size_t)count, sizeof(kn_array *));
    return (array_list){items ? count : 0, items};
}

static bool collect(formula *f, value like, value v, bool allows_none, kn_array ***next) {
    if (v.kind == VALUE_NONE && (allows_none || like.kind == VALUE_NONE))
        return *next += count_arrays(like), true;
    if (like.kind == VALUE_NONE || v.kind == VALUE_NONE ||
        (like.kind == VALUE_TUPLE) != (v.kind == VALUE_TUPLE))
        return false;
    if (like.kind != VALUE_TUPLE) return *(*next)++ = as_operand(f, v), true;
    bool is_alike = v.count == like.count;
    for (int i = 0; is_alike && i < v.count; i++)
        is_alike = collect(f, like.items[i], v.items[i], allows_none, next);
    return is_alike;
}

array_list arrays_like(formula *f, value like, value v, const char *what, bool allows_none) {
    const array_list arrays = room_for_arrays(f, count_arrays(like));
    kn_array **next = arrays.items;
    if (next && !collect(f, like, v, allows_none, &next)) formula_fail(f, f->at, KN_ERROR_TYPE, "%s", what);
    return f->status == KN_OK ? arrays : (array_list){0};
}

array_list arrays_in(formula *f, value v) { return arrays_like(f, v, v, "", false); }

value nested_like(formula *f, value like, kn_array *const **next) {
    if (f->status != KN_OK || like.kind == VALUE_NONE) return (value){0};
    if (like.kind != VALUE_TUPLE) {
        kn_array *x = *(*next)++;
        return x ? formula_result(f, x) : (value){0};
    }
    value_list items = {0};
    for (int i = 0; i < like.count; i++) value_list_add(f, &items, nested_like(f, like.items[i], next));
    return value_of_items(f, VALUE_TUPLE, f->at, items);
}

value tuple_of(formula *f, int count, const value *items) {
    value_list list = {0};
    for (int i = 0; i < count; i++) value_list_add(f, &list, items[i]);
    return value_of_items(f, VALUE_TUPLE, f->at, list);
}

static value called_on(const formula_callback *c, value function_value, kn_array *const *inputs) {
    value_list arguments = {0};
    for (int i = 0; i < c->arguments.count; i++) {
        const value crossing = c->crossing.items[i], given = c->arguments.items[i];
        value argument = crossing.kind == VALUE_NONE ? given : nested_like(c->f, crossing, &inputs);
        argument.name = given.name;
        value_list_add(c->f, &arguments, argument);
    }
    return value_call(c->f, function_value, arguments.count, arguments.items);
}

static void give_outputs(formula_callback *c, value results, kn_array **outputs) {
    if (!c->has_results && c->f->status == KN_OK) c->results = results, c->has_results = true;
    const array_list arrays = arrays_like(c->f, c->results, results, c->refusal, false);
    if (arrays.count > c->most_outputs)
        formula_fail(c->f, c->f->at, KN_ERROR_VALUE, "the function may give at most %d arrays",
                     c->most_outputs);
    for (int i = 0; i < arrays.count && c->f->status == KN_OK; i++) outputs[i] = arrays.items[i];
}

/* A step that has failed on stand-ins is tried again, so a call begins with no failure. What one of a loop's
 * many calls takes of the formula's memory and limits is given back, and it counts as a turn instead. */
static kn_status call_in_scope(formula_callback *c, bool is_condition, kn_scope *scope,
                               kn_array *const *inputs, kn_key key, kn_array **outputs) {
    formula *f = c->f;
    const formula_mark mark = formula_mark_now(f);
    const bool had_results = c->has_results;
    kn_scope *outer_scope = f->scope;
    const kn_key *outer_key = f->key;
    const uint64_t draws = f->draws;
    f->status = KN_OK, f->scope = scope;
    if (c->is_step) {
        key.offset = outer_key ? outer_key->offset : 0;
        f->key = outer_key && !is_condition ? &key : NULL, f->draws = 0;
        formula_check(f, spend_turns(1));
    }
    if (is_condition) outputs[0] = as_operand(f, called_on(c, c->condition, inputs));
    else give_outputs(c, called_on(c, c->function, inputs), outputs);
    f->scope = outer_scope, f->key = outer_key;
    if (c->is_step) f->draws = draws;
    if (c->is_step && had_results) formula_go_back(f, mark);
    return f->status;
}

kn_status call_formula_function(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                void *context) {
    return call_in_scope(context, false, scope, inputs, key, outputs);
}

kn_status call_formula_condition(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                                 void *context) {
    return call_in_scope(context, true, scope, inputs, key, outputs);
}
