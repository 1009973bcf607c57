/* A formula's loops. */
#include "formula/callback.h"
#include "transform/allowance.h"

/* A loop counts as one random call, whose key its turns fold their numbers into. */
static kn_loop_options begin_loop(formula_callback *c) {
    formula *f = c->f;
    c->is_step = true,
    c->refusal = "the step's results are not nested as its states, or its first results, are";
    const uint64_t draw_number = f->draws++;
    const kn_key key = f->key ? kn_key_split(*f->key, draw_number) : (kn_key){0};
    return (kn_loop_options){sizeof(kn_loop_options), c, f->device, {key.bits, 0}, .first_turn = 0};
}

/* False if the loop has failed. If it has not, a failure of the step on stand-ins is forgotten. */
static bool has_ended_well(formula *f, kn_status status) {
    if (status == KN_OK) f->status = KN_OK;
    return formula_check(f, status);
}

/* The results of one call, which are dropped, show which arguments are states. */
static void find_states(formula_callback *c) {
    formula *f = c->f;
    const int count = c->arguments.count;
    value *crossing = formula_memory(f, (size_t)count, sizeof *crossing);
    const array_list dropped = room_for_arrays(f, MOST_OUTPUTS);
    if (f->status != KN_OK) return;
    c->crossing = (value){.kind = VALUE_TUPLE, .count = count, .items = crossing};
    c->most_outputs = dropped.count;
    kn_scope *scope = kn_scope_new();
    call_formula_function(scope, NULL, (kn_key){0}, dropped.items, c);
    kn_scope_free(scope);
    const value first = count ? c->arguments.items[0] : (value){0};
    const bool is_one =
        c->results.kind != VALUE_TUPLE || (first.kind == VALUE_TUPLE && first.count == c->results.count &&
                                           c->results.count && c->results.items[0].kind != VALUE_TUPLE);
    const int states = is_one ? 1 : c->results.count;
    if (states > count)
        formula_fail(f, f->at, KN_ERROR_VALUE, "the step gives %d states, but has only %d arguments", states,
                     count);
    for (int i = 0; i < states && f->status == KN_OK; i++) crossing[i] = c->arguments.items[i];
    c->results = is_one ? first : tuple_of(f, f->status == KN_OK ? states : 0, crossing);
}

enum { COUNTED, CONDITIONAL };

static value run_loop(formula *f, const value *a) {
    const bool is_counted = f->called->variant == COUNTED;
    const int64_t steps = is_counted ? as_integer(f, a[1]) : 0;
    formula_callback c = {f, as_function(f, a[!is_counted]), as_function(f, a[0]), .arguments = a[2]};
    const kn_loop_options options = begin_loop(&c);
    if (formula_check(f, require_turns(steps))) find_states(&c);
    const array_list states = arrays_in(f, c.results), last = room_for_arrays(f, states.count);
    if (f->status != KN_OK) return (value){0};
    const kn_status status =
        is_counted ? kn_loop(f->scope, call_formula_function, steps, states.count, states.items, states.count,
                             last.items, &options)
                   : kn_loop_while(f->scope, call_formula_condition, call_formula_function, states.count,
                                   states.items, states.count, last.items, &options);
    return has_ended_well(f, status) ? rebuilt(f, c.results, last.items) : (value){0};
}

/* Holds the step to giving a pair that begins with a state like the old. */
static value call_scanning_step(formula *f, value self, int count, const value *arguments) {
    const value pair = value_call(f, self.items[0], count, arguments);
    if (pair.kind != VALUE_TUPLE || pair.count != 2)
        return formula_fail(f, f->at, KN_ERROR_TYPE,
                            "scan: the step gives a pair: the new state, and an output or None");
    arrays_like(f, arguments[0], pair.items[0], "scan: the new state is not nested as the old one is", false);
    return pair;
}

static value run_scan(formula *f, const value *a) {
    static const callable scanning = {call_scanning_step};
    const value step = as_function(f, a[0]);
    value arguments[] = {a[1], a[2]};
    arguments[0].name = arguments[1].name = (span){0};
    const value both = tuple_of(f, 2, arguments);
    const array_list inputs = arrays_in(f, both);
    const int states = arrays_in(f, a[1]).count;
    const array_list results = room_for_arrays(f, states + MOST_OUTPUTS);
    formula_callback c = {f, value_of_function(f, &scanning, 1, &step), .arguments = both, .crossing = both,
                          .most_outputs = results.count};
    kn_loop_options options = begin_loop(&c);
    options.steps = a[3].kind == VALUE_NONE ? 0 : as_integer(f, a[3]);
    options.reverse = as_flag(f, a[4]), options.output_count = &(int){0};
    if (a[3].kind == VALUE_NONE && inputs.count == states)
        formula_fail(f, f->at, KN_ERROR_VALUE, "scan: there is nothing to scan over, so it needs a length");
    if (inputs.count > states && kn_array_ndim(inputs.items[states]) > 0) {
        const int64_t rows = kn_array_shape(inputs.items[states])[0];
        if (rows && a[3].kind != VALUE_NONE && !options.steps)
            formula_fail(f, f->at, KN_ERROR_VALUE, "scan: the length is 0, but xs has rows");
        formula_check(f, require_turns(rows));
    }
    if (!formula_check(f, require_turns(options.steps))) return (value){0};
    const kn_status status = kn_scan(f->scope, call_formula_function, inputs.count, inputs.items, states,
                                     MOST_OUTPUTS, results.items, &options);
    return has_ended_well(f, status) ? rebuilt(f, c.results, results.items) : (value){0};
}

const function loop_functions[] = {{"loop", "step, steps, *arguments", run_loop, COUNTED},
                                   {"loop_while", "condition, step, *arguments", run_loop, CONDITIONAL},
                                   {"scan", "step, state, xs=None, length=None, reverse=False", run_scan, 0},
                                   {0}};
