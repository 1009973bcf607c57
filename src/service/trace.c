/* Tracing a step. Whatever differs between two traces, and does not come from their keys, is state that a
 * replay could not follow: a generator, a counter, a clock. */
#include "service/trace.h"

#include "base/util.h"
#include "ops/build.h"
#include "transform/callback.h"

#include <stdlib.h>

/* A result that is already in memory still has to be the program's. */
static node *as_result(call *c, node *n, kn_device *device) {
    n = n ? converted_on(c, n, n->dtype, device) : NULL;
    n = n && node_is_leaf(n) ? call_hold(c, node_copy(n)) : n;
    return n ? node_retain(n) : NULL;
}

static void call_step(call *c, const step_to_record *step, step_trace *t, uint64_t key, kn_array **arrays) {
    kn_scope *scope = kn_scope_new();
    kn_array **outputs = arrays + step->input_count;
    for (int i = 0; i < step->input_count && c->status == KN_OK; i++)
        if ((t->stand_ins[i] = node_stand_in(step->examples[i], step->device)))
            arrays[i] = array_new(scope, t->stand_ins[i]);
        else call_check(c, error_status());
    if (kn_scope_status(scope) != KN_OK) call_check(c, FAIL_HOST_MEMORY());
    if (c->status == KN_OK)
        call_check(c, step->function(scope, arrays, (kn_key){key, 0}, outputs, step->context));
    for (int i = 0; i < step->output_count && c->status == KN_OK; i++) {
        if (!outputs[i]) call_record_failure(c, KN_ERROR_VALUE, "the step did not set output %d", i);
        t->results[i] = as_result(c, call_operand(c, outputs[i]), step->device);
    }
    for (int i = 0; i < step->input_count && c->status == KN_OK; i++) {
        node *n = call_operand(c, arrays[i]);
        if (n != t->stand_ins[i]) t->results[step->output_count + i] = as_result(c, n, step->device);
    }
    kn_scope_free(scope);
}

void trace_step(call *outer, const step_to_record *step, step_trace *t) {
    const size_t count = (size_t)step->input_count + (size_t)step->output_count;
    const uint64_t key = unlikely_key();
    t->results = calloc(count + 1, sizeof(node *)), t->stand_ins = calloc(count + 1, sizeof(node *));
    t->result_places = calloc(count + 1, sizeof(int));
    kn_array **arrays = calloc(count + 1, sizeof(kn_array *));
    BEGIN_NESTED_CALL(c, outer);
    if (!t->results || !t->stand_ins || !t->result_places || !arrays) {
        call_check(c, FAIL_HOST_MEMORY());
    } else if (c->status == KN_OK && call_check(c, recorder_start(&t->recorder, key))) {
        call_step(c, step, t, key, arrays);
        const kn_status refusal = recorder_stop(&t->recorder);
        if (refusal != KN_OK) c->status = KN_OK, call_check(c, refusal);
    }
    free(arrays);
    outer->status = call_end(c);
}

static void find_sources(const step_to_record *step, step_trace *t) {
    const capture *captured = &t->capture;
    for (int i = 0; i < captured->input_count; i++)
        t->sources[i] =
            (input_source){-1, NULL, captured->inputs[i] ? buffer_retain(captured->inputs[i]) : NULL};
    for (int i = 0; i < step->input_count; i++)
        if (graph_has(&captured->graph, t->stand_ins[i]))
            t->sources[captured->facts[t->stand_ins[i]->place].input].argument = i;
    for (const outside_array *x = t->recorder.outside; x < t->recorder.outside + t->recorder.outside_count;
         x++)
        if (graph_has(&captured->graph, x->stand_in) && !node_is_stored(x->stand_in))
            t->sources[captured->facts[x->stand_in->place].input].outside = x->handle;
}

void capture_trace(call *c, const step_to_record *step, step_trace *t) {
    const int count = step->input_count + step->output_count;
    node **roots = c->status == KN_OK ? malloc((size_t)(count + 1) * sizeof(node *)) : NULL;
    if (!roots) {
        call_record_failure(c, KN_ERROR_MEMORY, "out of host memory");
        return;
    }
    int root_count = 0;
    for (int i = 0; i < count; i++)
        if (t->results[i]) roots[root_count++] = t->results[i];
    for (int i = 0; i < step->input_count; i++)
        t->stand_ins[i]->is_overwritable = t->results[step->output_count + i];
    if (call_check(c, capture_graph(&t->capture, (request){roots, root_count, RECORD}, &(holder_list){0})) &&
        !(t->sources = calloc((size_t)t->capture.input_count + 1, sizeof(input_source))))
        call_check(c, FAIL_HOST_MEMORY());
    if (t->sources) find_sources(step, t);
    for (int i = 0; i < count; i++) t->result_places[i] = t->results[i] ? t->results[i]->place : -1;
    free(roots);
}

void trace_free(const step_to_record *step, step_trace *t) {
    for (int i = 0; t->results && i < step->input_count + step->output_count; i++)
        node_release(t->results[i]);
    for (int i = 0; t->stand_ins && i < step->input_count; i++) node_release(t->stand_ins[i]);
    for (int i = 0; t->sources && i < t->capture.input_count; i++) buffer_release(t->sources[i].constant);
    free(t->results), free(t->stand_ins), free(t->sources), free(t->result_places);
    capture_free(&t->capture), recorder_free(&t->recorder);
    *t = (step_trace){0};
}

bool have_same_structure(const step_to_record *step, const step_trace *a, const step_trace *b) {
    const size_t results = (size_t)step->input_count + (size_t)step->output_count;
    bool is_same = a->capture.key_length == b->capture.key_length &&
                   a->recorder.keys.count == b->recorder.keys.count &&
                   memcmp(a->capture.key, b->capture.key, a->capture.key_length * sizeof(int64_t)) == 0 &&
                   memcmp(a->result_places, b->result_places, results * sizeof(int)) == 0;
    for (int i = 0; is_same && i < a->capture.input_count; i++)
        is_same = a->sources[i].argument == b->sources[i].argument &&
                  a->sources[i].outside == b->sources[i].outside;
    return is_same;
}

int key_in_parameter(const step_trace *a, const step_trace *b, int parameter) {
    const uint64_t first = (uint64_t)a->capture.parameters[parameter],
                   second = (uint64_t)b->capture.parameters[parameter];
    const key_notes *p = &a->recorder.keys, *q = &b->recorder.keys;
    const int which = first != second ? key_notes_find(q, second) : -1;
    return which >= 0 && p->of[which].bits == first && are_derived_alike(p, (size_t)which, q, (size_t)which)
               ? which
               : -1;
}

void require_same_values(call *c, const step_trace *a, const step_trace *b) {
    bool is_same = true;
    for (int i = 0; is_same && i < a->capture.parameter_count; i++)
        is_same = a->capture.parameters[i] == b->capture.parameters[i] || key_in_parameter(a, b, i) >= 0;
    for (int i = 0; is_same && i < a->capture.input_count; i++)
        is_same =
            !a->sources[i].constant || have_same_bytes(c, a->sources[i].constant, b->sources[i].constant);
    if (!is_same)
        call_record_failure(
            c, KN_ERROR_VALUE,
            "the step uses other numbers each time that it is called, as from a generator or a "
            "counter; make them inputs, or draw them from its key");
}
