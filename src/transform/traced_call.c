/* Tracing one call of the user's function. */
#include "transform/traced_call.h"

#include "function/substitute.h"

bool traced_call_begin(call *c, traced_call *t, trace_purpose purpose, int count, kn_array *const *arguments,
                       const kn_function_options *options) {
    *t = (traced_call){0};
    if (call_options(c, options, &t->options, sizeof t->options) &&
        call_list(c, t->options.auxiliary_count, t->options.auxiliary))
        t->auxiliary_count = t->options.auxiliary_count;
    t->inputs = call_arguments(c, count, arguments, &t->options.device);
    if ((t->argument_of = CALL_ALLOCATE(c, count, int))) t->count = count;
    for (int i = 0; i < t->count; i++) t->argument_of[i] = -1;
    tracer_start(&t->tracer, purpose);
    return c->status == KN_OK;
}

void trace_input(call *c, traced_call *t, int input, node *example, bool is_known) {
    if (c->status != KN_OK) return;
    t->argument_of[input] = count_arguments(t);
    if (!(t->inputs[input] = tracer_argument(&t->tracer, example, is_known))) call_check(c, error_status());
}

void trace_differentiated_inputs(call *c, traced_call *t) {
    const bool *chosen = t->options.with_respect_to;
    for (int i = 0; i < t->count && c->status == KN_OK; i++) {
        const kn_dtype dtype = t->inputs[i]->dtype;
        if (chosen ? !chosen[i] : dtype_is_exact(dtype)) continue;
        if (dtype_is_exact(dtype))
            call_record_failure(c, KN_ERROR_TYPE,
                                "argument %d is %s, which has no derivative; make it a float", i,
                                kn_dtype_name(dtype));
        trace_input(c, t, i, t->inputs[i], true);
    }
}

bool call_function(call *c, traced_call *t, kn_step *function, int output_count) {
    const int auxiliary = t->options.auxiliary_count, room = output_count + auxiliary;
    const int least = !t->options.output_count ? room : auxiliary ? output_count : 0;
    if (!call_list(c, output_count, t) || !(t->outputs = CALL_ALLOCATE(c, room, node *))) return false;
    const callback f = {function, t->options.context, t->options.device, .least_outputs = least,
                        .most_outputs = room};
    const int set = call_back(c, &f, t->count, t->inputs, false, t->options.key, t->outputs);
    if (set < 0) return false;
    t->output_count = auxiliary ? output_count : set, t->auxiliary_count = set - t->output_count;
    if (t->options.output_count) *t->options.output_count = set;
    return true;
}

/* A caller that lets the function choose how many outputs it sets cannot know how many handles to release. */
kn_status traced_call_end(call *c, traced_call *t, int list_count, const result_list *given,
                          bool keeps_values) {
    tracer_stop(&t->tracer);
    const result_list auxiliary = {t->auxiliary_count, t->outputs ? t->outputs + t->output_count : NULL,
                                   t->options.auxiliary};
    size_t total = (size_t)auxiliary.count;
    for (int i = 0; i < list_count && c->status == KN_OK; i++) total += (size_t)given[i].count;
    node **all = CALL_ALLOCATE(c, total, node *), **next = all;
    for (int i = 0; all && i <= list_count; i++) {
        const result_list *list = i < list_count ? &given[i] : &auxiliary;
        for (int j = 0; list->nodes && j < list->count; j++) *next++ = list->nodes[j];
    }
    if (all) settle(c, (int)total, all, keeps_values);
    const bool gives_none = c->status != KN_OK && t->options.output_count;
    if (gives_none) *t->options.output_count = 0;
    for (int i = 0; i <= list_count && !gives_none; i++) {
        const result_list *list = i < list_count ? &given[i] : &auxiliary;
        give_results(c, list->count, all, list->handles);
        if (all) all += list->count;
    }
    tracer_free(&t->tracer);
    return call_end(c);
}
