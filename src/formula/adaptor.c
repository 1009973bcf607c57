/* Formulas where the loops and the transforms take a function. */
#include "formula/source.h"
#include "transform/allowance.h"
#include "transform/callback.h"

#include <kiln/kiln.h>

static int count_names(const char *list) {
    int count = 0;
    for (; list && list[strspn(list, " ")]; count++) next_name(NULL, &list, 0);
    return count;
}

static kn_status evaluate_text(kn_scope *scope, const kn_formula_function *function, bool is_condition,
                               kn_array *const *inputs, kn_key key, kn_array **outputs) {
    kn_formula_function own;
    BEGIN_CALL(NULL, "formula");
    if (!function) call_record_failure(c, KN_ERROR_VALUE, "the context is NULL, not a kn_formula_function");
    if (!call_options(c, function, &own, sizeof own)) return call_end(c);
    const int wanted = is_condition || !own.output_count ? 1 : own.output_count;
    kn_formula_result *results =
        call_list(c, wanted, outputs) ? CALL_ALLOCATE(c, wanted, kn_formula_result) : NULL;
    const source in = {is_condition ? own.condition : own.text, count_names(own.parameters),
                       .list = own.parameters, .operands = inputs,
                       .options =
                           KN_FORMULA_OPTIONS(.device = own.device, .key = is_condition ? NULL : &key)};
    int count = 0;
    if (results) c->status = formula_results(scope, in, wanted, results, &count);
    if (count < wanted) call_record_failure(c, KN_ERROR_VALUE, "it has %d results, not %d", count, wanted);
    for (int i = 0; results && i < count; i++) outputs[i] = results[i].array;
    return call_end(c);
}

kn_status kn_formula_step(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                          void *function) {
    return evaluate_text(scope, function, false, inputs, key, outputs);
}

kn_status kn_formula_condition(kn_scope *scope, kn_array *const *inputs, kn_key key, kn_array **outputs,
                               void *function) {
    return evaluate_text(scope, function, true, inputs, key, outputs);
}

/* The other operands do not cross, so a number among them may still be an axis. */
typedef struct differentiated {
    source in;
    kn_array **operands;
    int count, *positions; /* of those that are chosen */
} differentiated;

static kn_status evaluate_differentiated(kn_scope *scope, kn_array *const *inputs, kn_key key,
                                         kn_array **outputs, void *context) {
    (void)key;
    differentiated *d = context;
    for (int i = 0; i < d->count; i++) d->operands[d->positions[i]] = inputs[i];
    d->in.operands = d->operands;
    outputs[0] = formula_value(scope, d->in);
    return kn_array_status(outputs[0]) == KN_OK
               ? KN_OK
               : FAIL(kn_array_status(outputs[0]), "%s", kn_array_message(outputs[0]));
}

static int position_of(call *c, const differentiated *d, int chosen_before, span name) {
    const char *list = d->in.list;
    int position = 0;
    while (position < d->in.count && !span_equal(next_name(d->in.names, &list, position), name)) position++;
    if (position == d->in.count)
        call_record_failure(c, KN_ERROR_VALUE, "there is no operand '%.*s' to differentiate in",
                            SPAN_TEXT(name));
    for (int i = 0; i < chosen_before; i++)
        if (d->positions[i] == position)
            call_record_failure(c, KN_ERROR_VALUE, "the operand '%.*s' is chosen twice", SPAN_TEXT(name));
    return position;
}

/* A whole number is taken for a float. */
static kn_array *differentiable(call *c, kn_scope *scope, kn_array *x, span name) {
    const node *n = call_operand(c, x);
    if (!n || !dtype_is_exact(n->dtype)) return x;
    if (n->device)
        call_record_failure(c, KN_ERROR_TYPE, "the operand '%.*s' is %s, which has no derivative",
                            SPAN_TEXT(name), kn_dtype_name(n->dtype));
    return kn_multiply(scope, x, kn_float(scope, 1));
}

static kn_array *value_and_gradients(kn_scope *scope, source in, const char *chosen, kn_array **gradients) {
    BEGIN_CALL(scope, "formula");
    differentiated d = {in, .count = count_names(chosen)};
    kn_formula_options o = {0};
    if (!d.count) call_record_failure(c, KN_ERROR_VALUE, "no operand is named to differentiate in");
    if (call_list(c, d.count, gradients) && call_options(c, in.options, &o, sizeof o)) is_well_formed(c, in);
    kn_array **inputs = CALL_ALLOCATE(c, d.count, kn_array *), *result = NULL;
    d.positions = CALL_ALLOCATE(c, d.count, int), d.operands = CALL_ALLOCATE(c, in.count, kn_array *);
    kn_scope *own = kn_scope_new();
    kn_device *device = NULL;
    for (int i = 0; d.operands && i < in.count; i++)
        if ((d.operands[i] = in.operands[i]) && !device) device = kn_array_device(in.operands[i]);
    for (int i = 0; d.operands && i < d.count && c->status == KN_OK; i++) {
        const span name = next_name(NULL, &chosen, i);
        d.positions[i] = position_of(c, &d, i, name);
        if (c->status == KN_OK) inputs[i] = differentiable(c, own, in.operands[d.positions[i]], name);
    }
    if (c->status == KN_OK) {
        allowance turns; /* its loops run only once the formula has been traced */
        allowance_begin(&turns, most_turns(&o));
        result = kn_value_and_grad(scope, evaluate_differentiated, d.count, inputs, gradients,
                                   KN_CALLING(.context = &d, .device = device ? device : o.device));
        allowance_end(&turns);
    } else {
        give_results(c, d.count, NULL, gradients), result = call_extra_result(c, NULL);
    }
    kn_scope_free(own), call_end(c);
    return result;
}

kn_array *kn_formula_grad(kn_scope *scope, const char *text, int count, const char *const *names,
                          kn_array *const *operands, const char *with_respect_to, kn_array **gradients,
                          const kn_formula_options *options) {
    return value_and_gradients(scope, (source){text, count, names, NULL, operands, options}, with_respect_to,
                               gradients);
}

kn_array *kn_formula_grad_listed(kn_scope *scope, const char *text, int count, const char *names,
                                 kn_array *const *operands, const char *with_respect_to, kn_array **gradients,
                                 const kn_formula_options *options) {
    return value_and_gradients(scope, (source){text, count, NULL, names, operands, options}, with_respect_to,
                               gradients);
}
