/* Recording a step: tracing it until two traces agree, and compiling the second. */
#include "service/recording.h"

#include "exec/evaluate.h"
#include "exec/run.h"
#include "graph/tracer.h"
#include "ops/build.h"

#include <stdlib.h>
#include <string.h>

/* The first call may set up what later ones only use. */
enum { MOST_ARRAYS = 4096, MOST_TRACES = 3 };

static void *copy_of(call *c, const void *items, size_t count, size_t size) {
    void *copy = c->status == KN_OK ? calloc(count + 1, size) : NULL;
    if (!copy) call_record_failure(c, KN_ERROR_MEMORY, "out of host memory");
    return copy && items && count ? memcpy(copy, items, count * size) : copy;
}

static void keep_results(call *c, kn_recording *r, const step_trace *t) {
    const int count = r->input_count + r->output_count;
    if (!(r->results = copy_of(c, NULL, (size_t)count, sizeof *r->results))) return;
    for (int i = 0; i < count; i++) {
        r->results[i].slot = -1;
        for (int j = 0; t->results[i] && j < r->program->result_count; j++)
            if (r->program->results[j].place == t->result_places[i])
                r->results[i] = (recorded_result){r->program->results[j].slot, t->results[i]->dtype,
                                                  t->results[i]->shape};
    }
}

static void keep_inputs(call *c, kn_recording *r, const step_trace *t) {
    const capture *captured = &t->capture;
    r->sources = copy_of(c, t->sources, (size_t)captured->input_count, sizeof *r->sources);
    for (int i = 0; r->sources && i < captured->input_count; i++) {
        kn_retain(r->sources[i].outside);
        if (r->sources[i].constant) buffer_retain(r->sources[i].constant);
    }
    r->pinned = copy_of(c, NULL, t->recorder.outside_count, sizeof *r->pinned);
    for (const outside_array *x = t->recorder.outside;
         r->pinned && x < t->recorder.outside + t->recorder.outside_count; x++)
        if (node_is_stored(x->stand_in))
            r->pinned[r->pinned_count++] = (pinned_array){kn_retain(x->handle), node_retain(x->value)};
    r->attachments = copy_of(c, NULL, (size_t)captured->graph.count, sizeof(attachment *));
    for (int i = 0; r->attachments && i < captured->graph.count; i++) {
        const node *n = captured->graph.nodes[i];
        if (n->primitive == &call_primitive && attributes_of_call(n)->attachment)
            r->attachments[r->attachment_count++] = attachment_retain(attributes_of_call(n)->attachment);
    }
}

static void keep_parameters(call *c, kn_recording *r, const step_trace *first, const step_trace *t) {
    const int count = t->capture.parameter_count;
    r->parameters = copy_of(c, t->capture.parameters, (size_t)count, sizeof(int64_t));
    r->keys.count = t->recorder.keys.count;
    r->keys.of = copy_of(c, t->recorder.keys.of, r->keys.count, sizeof(key_note));
    r->key_uses = copy_of(c, NULL, (size_t)count, sizeof *r->key_uses);
    for (int i = 0; r->key_uses && i < count; i++) {
        const int key = key_in_parameter(first, t, i);
        if (key >= 0) r->key_uses[r->key_use_count++] = (binding){key, i};
    }
}

/* The program assumes only what held in both traces. Needs the lock that the second was captured under. */
static void compile_trace(call *c, kn_recording *r, const step_trace *first, const step_trace *t) {
    assumptions seen = {0};
    if (t->capture.graph.count && call_check(c, assumptions_new(first->capture.parameters,
                                                                first->capture.parameter_count, NULL, &seen)))
        call_check(c, compile_capture(r->device, &t->capture, &seen, (reports){0}, &r->program));
    free(seen.of);
    if (c->status != KN_OK) return;
    r->device->plans_made++;
    keep_results(c, r, t), keep_inputs(c, r, t), keep_parameters(c, r, first, t);
    for (bool is_ready = !r->program;
         !is_ready && call_check(c, program_load(r->device, r->program, true, &is_ready));) {
    }
}

static void record(call *c, kn_recording *r, const step_to_record *step) {
    step_trace traces[2] = {0};
    bool do_agree = false;
    for (int i = 0; i < MOST_TRACES && !do_agree && c->status == KN_OK; i++) {
        step_trace *t = &traces[i % 2], *earlier = &traces[1 - i % 2];
        trace_free(step, t);
        trace_step(c, step, t);
        device_lock(r->device);
        capture_trace(c, step, t);
        do_agree = i && c->status == KN_OK && have_same_structure(step, earlier, t);
        if (do_agree) compile_trace(c, r, earlier, t);
        device_unlock(r->device);
        if (do_agree && c->status == KN_OK) require_same_values(c, earlier, t);
    }
    if (!do_agree)
        call_record_failure(c, KN_ERROR_VALUE,
                            "the step does other work, or reads other arrays, each time that it is called");
    /* Freeing may run a deleter, which may fail in its own way. */
    char message[ERROR_MESSAGE_BYTES];
    strcpy(message, kn_last_error());
    trace_free(step, &traces[0]), trace_free(step, &traces[1]);
    if (c->status != KN_OK) error_record(c->status, "%s", message);
}

static void take_examples(call *c, kn_recording *r, kn_array *const *examples, node **nodes) {
    for (int i = 0; i < r->input_count && (nodes[i] = call_operand(c, examples[i])); i++) {
        r->inputs[i] = (recorded_input){nodes[i]->dtype, nodes[i]->shape, !nodes[i]->device};
        if (!r->device) r->device = nodes[i]->device;
        if (nodes[i]->device) converted_on(c, nodes[i], nodes[i]->dtype, r->device);
    }
}

kn_status kn_record(kn_step *function, int input_count, kn_array *const *examples, int output_count,
                    const kn_record_options *options, kn_recording **recording) {
    BEGIN_CALL(NULL, "record");
    kn_record_options o;
    if (recording) *recording = NULL;
    if (!function || !recording || (input_count && !examples))
        call_record_failure(c, KN_ERROR_VALUE, "an argument is NULL");
    if (input_count < 0 || output_count < 0 || input_count > MOST_ARRAYS || output_count > MOST_ARRAYS)
        call_record_failure(c, KN_ERROR_VALUE, "a step has from 0 to %d inputs, and outputs", MOST_ARRAYS);
    if (is_tracing())
        call_record_failure(c, KN_ERROR_VALUE, "a function that is being traced cannot record a step");
    if (!recording || c->status != KN_OK || !call_options(c, options, &o, sizeof o)) return call_end(c);

    kn_recording *r = copy_of(c, NULL, 0, sizeof *r);
    if (!r) return call_end(c);
    *r = (kn_recording){.device = o.device, .input_count = input_count, .output_count = output_count};
    r->inputs = copy_of(c, NULL, (size_t)input_count, sizeof *r->inputs);
    node **nodes = copy_of(c, NULL, (size_t)input_count, sizeof(node *));
    if (nodes && examples) take_examples(c, r, examples, nodes);
    if (call_device(c, &r->device))
        record(c, r, &(step_to_record){function, o.context, r->device, input_count, output_count, nodes});
    free(nodes);
    if (c->status == KN_OK) *recording = r;
    else kn_recording_free(r);
    return call_end(c);
}

bool kn_recording_writes(const kn_recording *r, int input) {
    return r && input >= 0 && input < r->input_count && r->results[r->output_count + input].slot >= 0;
}

void kn_recording_free(kn_recording *r) {
    if (!r) return;
    for (int i = 0; r->sources && r->program && i < r->program->input_count; i++)
        kn_release(r->sources[i].outside), buffer_release(r->sources[i].constant);
    for (int i = 0; i < r->pinned_count; i++)
        node_release(r->pinned[i].value), kn_release(r->pinned[i].handle);
    for (int i = 0; i < r->attachment_count; i++) attachment_release(r->attachments[i]);
    if (r->program) {
        device_lock(r->device);
        program_unload(r->device, r->program);
        device_unlock(r->device);
    }
    program_free(r->program);
    free(r->inputs), free(r->results), free(r->sources), free(r->parameters), free(r->keys.of),
        free(r->key_uses);
    free(r->pinned), free(r->attachments), free(r);
}
