/* Replaying a recording: its program runs on the arrays that it is given, where they lie. */
#include "service/recording.h"

#include "exec/evaluate.h"
#include "exec/run.h"
#include "exec/unasked.h"
#include "exec/write.h"
#include "graph/layout.h"
#include "ops/assign.h"

#include <stdlib.h>

typedef struct replay {
    kn_recording *recording;
    kn_array *const *arguments;
    kn_array **written; /* the same, with NULL for those that stay as they are */
    node **inputs;      /* of the program; NULL for a constant */
    node **results;     /* as in a trace */
    buffer **buffers, **slots;
} replay;

static const recorded_result *new_value_of(const kn_recording *r, int input) {
    const recorded_result *result = &r->results[r->output_count + input];
    return result->slot >= 0 ? result : NULL;
}

static bool fits(const recorded_input *own, const kn_array *given) {
    if (!given->device || (own->is_weak && !given->shape.ndim))
        return dtype_kind_of(given->dtype) <= dtype_kind_of(own->dtype);
    return given->dtype == own->dtype && shape_equal(&given->shape, &own->shape);
}

/* A step would see its write through both names. */
static bool has_another_name(const replay *p, int input) {
    const kn_recording *r = p->recording;
    bool has = false;
    for (int i = 0; i < r->input_count; i++) has |= i != input && p->arguments[i] == p->arguments[input];
    for (int i = 0; i < r->program->input_count; i++) has |= r->sources[i].outside == p->arguments[input];
    return has;
}

static void check_argument(call *c, const replay *p, int input) {
    const recorded_input *own = &p->recording->inputs[input];
    kn_array *given = p->arguments[input];
    if (!given || given->status != KN_OK) {
        call_operand(c, given);
    } else if (!fits(own, given)) {
        call_record_failure(c, given->dtype != own->dtype ? KN_ERROR_TYPE : KN_ERROR_VALUE,
                            "input %d is %s of shape %s, but was recorded as %s of shape %s", input,
                            kn_dtype_name(given->dtype), SHAPE_TEXT(&given->shape), kn_dtype_name(own->dtype),
                            SHAPE_TEXT(&own->shape));
    } else if (given->device && given->device != p->recording->device) {
        converted_on(c, call_operand(c, given), given->dtype, p->recording->device);
    } else if (given->device && new_value_of(p->recording, input) && call_writable(c, given) &&
               has_another_name(p, input)) {
        call_record_failure(c, KN_ERROR_VALUE,
                            "the step writes to input %d, which it also reads under another name", input);
    }
}

static bool lies_plainly(const node *n) {
    return node_is_stored(n) && !n->layout.offset && layout_is_dense(&n->layout, &n->shape) &&
           buffer_is_aligned(n->buffer) && (n->dtype != KN_BOOL || !n->buffer->shares);
}

/* What shows shared memory stays as it is, so that the next replay reads that anew. */
static node *plainly_stored(call *c, node *n) {
    if (!n || lies_plainly(n)) return n;
    if (!(n->taints & READS_SHARED_MEMORY) && !node_is_view(n) && call_check(c, evaluate(&n, 1)) &&
        lies_plainly(n))
        return n;
    layout where;
    buffer *b = c->status == KN_OK ? node_locate(n, &where) : NULL;
    node *located = b ? call_hold(c, node_stored(b, n->dtype, &n->shape, &where)) : NULL;
    return c->status != KN_OK || (located && lies_plainly(located)) ? located
                                                                    : call_hold(c, evaluate_copy(n));
}

/* One that is written is overwritten: the handle's own memory, unless others can see that. */
static node *argument_in_memory(call *c, const replay *p, int input) {
    const recorded_input *own = &p->recording->inputs[input];
    kn_array *given = p->arguments[input];
    const bool is_written = new_value_of(p->recording, input);
    if (is_written && given->device && given->dtype == own->dtype && !writes_through(given))
        return with_own_memory(c, given, NULL);
    node *n =
        broadcast(c, converted_on(c, call_operand(c, given), own->dtype, p->recording->device), &own->shape);
    return is_written && n ? call_hold(c, evaluate_copy(n)) : plainly_stored(c, n);
}

static void gather_inputs(call *c, const replay *p) {
    const kn_recording *r = p->recording;
    for (int i = 0; i < r->pinned_count; i++)
        if (r->pinned[i].handle->node != r->pinned[i].value)
            call_record_failure(c, KN_ERROR_VALUE,
                                "the step read the value of an array from outside, which has changed since");
    /* The others take their references first, so that a write does not change what they read. */
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < r->program->input_count && c->status == KN_OK; i++) {
            const input_source *from = &r->sources[i];
            if (pass != (from->argument >= 0 && new_value_of(r, from->argument))) continue;
            if (from->outside) p->inputs[i] = plainly_stored(c, call_operand(c, from->outside));
            else if (from->argument >= 0) p->inputs[i] = argument_in_memory(c, p, from->argument);
            p->buffers[i] = p->inputs[i] ? p->inputs[i]->buffer : from->constant;
        }
    }
}

static void derive_keys(kn_recording *r, uint64_t bits) {
    key_notes_rederive(&r->keys, bits);
    for (const binding *use = r->key_uses; use < r->key_uses + r->key_use_count; use++)
        r->parameters[use->parameter] = (int64_t)r->keys.of[use->word].bits;
}

static void take_results(call *c, const replay *p, int tasks_run) {
    const kn_recording *r = p->recording;
    for (int i = 0; i < r->output_count + r->input_count && c->status == KN_OK; i++)
        if (r->results[i].slot >= 0)
            p->results[i] = call_hold(c, node_stored(p->slots[r->results[i].slot], r->results[i].dtype,
                                                     &r->results[i].shape, NULL));
    for (const donation *d = r->program->donations; d < r->program->donations + r->program->donation_count;
         d++)
        if (c->status != KN_OK && may_have_overwritten(d, tasks_run))
            node_resolve(p->inputs[d->slot], &lost_primitive);
    for (int i = 0; i < r->input_count && c->status == KN_OK; i++) {
        node **value = &p->results[r->output_count + i];
        kn_array *given = p->written[i];
        if (!given) continue;
        if (writes_through(given))
            call_check(c, evaluate_into(given->node, converted(c, *value, given->dtype), OP_where));
        else if ((*value = converted(c, *value, given->dtype))) array_replace_node(given, *value);
    }
}

static void play(call *c, const replay *p, uint64_t key) {
    kn_recording *r = p->recording;
    kn_device *device = r->device;
    for (int i = 0; i < r->input_count; i++)
        if (new_value_of(r, i) && p->arguments[i]->device) p->written[i] = p->arguments[i];
    begin_writes(device, r->input_count, p->written);
    gather_inputs(c, p);
    kn_status status =
        c->status == KN_OK ? program_load(device, r->program, false, &(bool){false}) : c->status;
    if (status == KN_OK &&
        (status = program_open_slots(device, r->program, p->buffers, p->slots)) == KN_ERROR_MEMORY)
        free_pinned_memory(device, true),
            status = program_open_slots(device, r->program, p->buffers, p->slots);
    if (call_check(c, status)) {
        int tasks_run = 0;
        derive_keys(r, key);
        call_check(c, program_run(device, r->program, p->slots, r->parameters, true, &tasks_run));
        take_results(c, p, tasks_run);
        program_close_slots(r->program, p->slots);
    }
    end_writes(device, r->input_count, p->written);
}

/* They share one allocation, which begins with the inputs. */
static bool allocate_lists(call *c, replay *p) {
    const kn_recording *r = p->recording;
    const size_t sources = (size_t)r->program->input_count,
                 results = (size_t)r->input_count + (size_t)r->output_count;
    if (!(p->inputs = calloc(2 * sources + 2 * results + (size_t)r->program->slot_count, sizeof(void *))))
        return REFUSE(c, KN_ERROR_MEMORY, "out of host memory");
    p->results = p->inputs + sources, p->written = (kn_array **)(p->results + results);
    p->buffers = (buffer **)(p->written + results), p->slots = p->buffers + sources;
    return true;
}

kn_status kn_replay(kn_scope *scope, kn_recording *r, int input_count, kn_array *const *inputs, kn_key key,
                    int output_count, kn_array **outputs) {
    BEGIN_CALL(scope, "replay");
    replay p = {.recording = r, .arguments = inputs};
    if (!r || (input_count && !inputs) || (output_count && !outputs)) {
        call_record_failure(c, KN_ERROR_VALUE, "an argument is NULL");
    } else if (input_count != r->input_count || output_count != r->output_count) {
        call_record_failure(c, KN_ERROR_VALUE, "the step has %d inputs and %d outputs, not %d and %d",
                            r->input_count, r->output_count, input_count, output_count);
    } else if (key.offset) {
        call_record_failure(c, KN_ERROR_VALUE, "the key's offset is not 0");
    } else if (call_check(c, recorder_allows("replay another"))) {
        for (int i = 0; i < input_count; i++) check_argument(c, &p, i);
        if (r->program && c->status == KN_OK && allocate_lists(c, &p)) play(c, &p, key.bits);
    }
    for (int i = 0; outputs && i < output_count; i++)
        outputs[i] = call_extra_result(c, p.results ? p.results[i] : NULL);
    free(p.inputs);
    return call_end(c);
}
