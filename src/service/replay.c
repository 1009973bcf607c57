/* Recording a step and replaying it. The step works on memory of its own, which inputs are copied into and
 * outputs out of, so that arrays stay values. */
#include "base/util.h"
#include "exec/evaluate.h"
#include "ops/build.h"
#include "ops/direct.h"

#include <kiln/replay.h>
#include <stdlib.h>

enum { MOST_ARRAYS = 4096 };

struct kn_recording {
    kn_device *device;
    tape *tape;
    node *cell; /* in which its launches report an index out of range, under this tag */
    int64_t tag;
    int input_count, output_count;
    node **inputs, **outputs, **copies; /* the last are working memory for kn_record */
    node *nodes[];
};

static void forget_faults(const node *n) {
    fault_set_release(n->buffer->faults);
    n->buffer->faults = NULL;
}

/* `arrays` has the inputs, and room for the outputs, which are left stored. `kept` gets references to them.
 */
static void run_step(call *c, const kn_recording *r, kn_step *step, void *context, kn_key key,
                     node *const *inputs, kn_array **arrays, node **kept) {
    if (c->status != KN_OK) return;
    kn_scope *scope = kn_scope_new();
    kn_array **outputs = memset(arrays + r->input_count, 0, (size_t)r->output_count * sizeof *arrays);
    for (int i = 0; i < r->input_count; i++) arrays[i] = array_new(scope, inputs[i]);
    if (kn_scope_status(scope) != KN_OK) call_check(c, FAIL_HOST_MEMORY());
    else call_check(c, step(scope, arrays, key, outputs, context));
    for (int i = 0; i < r->output_count && c->status == KN_OK; i++) {
        if (!outputs[i]) call_record_failure(c, KN_ERROR_VALUE, "the step did not set output %d", i);
        node *n = call_operand(c, outputs[i]);
        r->copies[i] = n ? converted_on(c, n, n->dtype, r->device) : NULL;
    }
    device_lock(r->device);
    /* The tape learns of a constant's failed checks only from a launch that reads it. */
    for (node **n = r->copies; n < r->copies + r->output_count && c->status == KN_OK; n++)
        if (*n && node_is_stored(*n) && !(*n)->buffer->taper) *n = detached(c, *n);
    if (c->status == KN_OK && r->output_count) call_check(c, evaluate(r->copies, r->output_count));
    device_unlock(r->device);
    for (int i = 0; kept && i < r->output_count && c->status == KN_OK; i++)
        kept[i] = node_retain(r->copies[i]);
    kn_scope_free(scope);
}

/* Memory for the inputs and the cell is allocated on the tape, but is filled from outside it. */
static void record(call *c, kn_recording *r, kn_step *step, void *context, node *const *examples,
                   kn_array **arrays) {
    const uint64_t key = hash_word(hash_word(1, (uint64_t)(clock_seconds() * 1e9)), (uintptr_t)r);
    device_lock(r->device);
    for (int i = 0; i < r->input_count && c->status == KN_OK; i++)
        if (!(r->inputs[i] = evaluate_copy(examples[i]))) call_check(c, error_status());
    r->tag = (int64_t)hash_word(key, 1);
    if (c->status == KN_OK &&
        !(r->cell = node_allocate(r->device, KN_INT64, &(shape){1, {sizeof(fault_cell) / sizeof(int64_t)}})))
        call_check(c, error_status());
    device_unlock(r->device);
    fault_set *check = NULL;
    if (!r->cell || c->status != KN_OK || !call_check(c, fault_set_of(r->cell->buffer, r->tag, &check)))
        return;
    if (call_check(c, tape_start(r->device, key, &r->tape))) {
        tape_share_check(r->tape, check);
        tape_note_new(r->cell->buffer);
        for (int i = 0; i < r->input_count; i++)
            forget_faults(r->inputs[i]), tape_note_new(r->inputs[i]->buffer);
        run_step(c, r, step, context, (kn_key){key, 0}, r->inputs, arrays, r->outputs);
        tape_stop(r->tape);
        if (c->status == KN_OK) call_check(c, tape_status(r->tape));
    }
    fault_set_release(check);
}

kn_status kn_record(kn_step *step, int input_count, kn_array *const *examples, int output_count,
                    const kn_record_options *options, kn_recording **recording) {
    BEGIN_CALL(NULL, "record");
    kn_record_options o;
    if (recording) *recording = NULL;
    if (!step || !recording || (input_count && !examples))
        call_record_failure(c, KN_ERROR_VALUE, "an argument is NULL");
    if (input_count < 0 || output_count < 0 || input_count > MOST_ARRAYS || output_count > MOST_ARRAYS)
        call_record_failure(c, KN_ERROR_VALUE, "a step has from 0 to %d inputs, and outputs", MOST_ARRAYS);
    if (!step || !recording || c->status != KN_OK || !call_options(c, options, &o, sizeof o))
        return call_end(c);

    const size_t count = (size_t)input_count + (size_t)output_count;
    kn_recording *r = calloc(1, sizeof *r + 2 * count * sizeof(node *));
    kn_array **arrays = malloc((count + 1) * sizeof *arrays);
    if (!r || !arrays) {
        free(r), free(arrays);
        call_check(c, FAIL_HOST_MEMORY());
        return call_end(c);
    }
    *r = (kn_recording){.device = o.device,
                        .input_count = input_count,
                        .output_count = output_count,
                        .inputs = r->nodes,
                        .outputs = r->nodes + input_count,
                        .copies = r->nodes + count};
    node **given = r->copies + output_count;
    for (int i = 0; examples && i < input_count && (given[i] = call_operand(c, examples[i])); i++) {
        if (!given[i]->device)
            call_record_failure(c, KN_ERROR_TYPE, "example %d is a weak scalar; give it a type, with kn_full",
                                i);
        if (!r->device) r->device = given[i]->device;
        converted_on(c, given[i], given[i]->dtype, r->device);
        given[i] = detached(c, given[i]); /* so that the step's writes reach no shared memory */
    }
    /* The first call compiles, analyses and evaluates whatever is done only once. */
    if (call_device(c, &r->device)) run_step(c, r, step, o.context, kn_key_from_seed(0), given, arrays, NULL);
    if (c->status == KN_OK) record(c, r, step, o.context, given, arrays);
    free(arrays);
    if (c->status == KN_OK) *recording = r;
    else kn_recording_free(r);
    return call_end(c);
}

void kn_recording_free(kn_recording *r) {
    if (!r) return;
    for (int i = 0; i < r->input_count + r->output_count; i++) node_release(r->nodes[i]);
    node_release(r->cell);
    tape_free(r->tape);
    free(r);
}

static node *fitted_input(call *c, const node *own, int position, kn_array *given) {
    node *n = call_operand(c, given);
    if (n && !n->device && dtype_kind_of(n->dtype) <= dtype_kind_of(own->dtype))
        return broadcast(c, converted_on(c, n, own->dtype, own->device), &own->shape);
    if (n && (n->dtype != own->dtype || !shape_equal(&n->shape, &own->shape)))
        return REFUSE(c, n->dtype != own->dtype ? KN_ERROR_TYPE : KN_ERROR_VALUE,
                      "input %d is %s of shape %s, but was recorded as %s of shape %s", position,
                      kn_dtype_name(n->dtype), SHAPE_TEXT(&n->shape), kn_dtype_name(own->dtype),
                      SHAPE_TEXT(&own->shape));
    return converted_on(c, n, own->dtype, own->device);
}

/* Gives the checks that this replay's outputs depend on: those of its inputs and constants, and a copy of its
 * own.
 */
static fault_set *play(call *c, kn_recording *r, node *const *inputs, uint64_t key) {
    fault_set *faults = fault_set_retain(tape_constant_faults(r->tape)), *own = NULL;
    for (int i = 0; i < r->input_count && c->status == KN_OK; i++) {
        forget_faults(r->inputs[i]);
        if (call_check(c, evaluate_into(r->inputs[i], inputs[i], OP_where)))
            call_check(c, fault_set_join(&faults, r->inputs[i]->buffer->faults));
    }
    const bool checks = tape_checks_indices(r->tape);
    node *zeros = checks ? filled(c, r->device, KN_INT64, &r->cell->shape, weak_int(c, 0)) : NULL;
    if (zeros) call_check(c, evaluate_into(r->cell, zeros, OP_where));
    if (c->status == KN_OK) call_check(c, tape_play(r->tape, key));
    const node *report = checks ? dense_copy(c, r->cell) : NULL;
    if (report && call_check(c, fault_set_of(report->buffer, r->tag, &own)))
        call_check(c, fault_set_join(&faults, own));
    fault_set_release(own);
    return faults;
}

static void copy_outputs(call *c, const kn_recording *r, fault_set *faults, node **copies) {
    for (int i = 0; i < r->output_count; i++) copies[i] = detached(c, r->outputs[i]);
    if (c->status != KN_OK || !r->output_count || !call_check(c, evaluate(copies, r->output_count))) return;
    for (int i = 0; i < r->output_count; i++)
        forget_faults(copies[i]), copies[i]->buffer->faults = fault_set_retain(faults);
}

kn_status kn_replay(kn_scope *scope, kn_recording *r, int input_count, kn_array *const *inputs, kn_key key,
                    int output_count, kn_array **outputs) {
    BEGIN_CALL(scope, "replay");
    node **nodes = NULL;
    if (!r || (input_count && !inputs) || (output_count && !outputs))
        call_record_failure(c, KN_ERROR_VALUE, "an argument is NULL");
    else if (input_count != r->input_count || output_count != r->output_count)
        call_record_failure(c, KN_ERROR_VALUE, "the step has %d inputs and %d outputs, not %d and %d",
                            r->input_count, r->output_count, input_count, output_count);
    else if (key.offset) call_record_failure(c, KN_ERROR_VALUE, "the key's offset is not 0");
    else if (!(nodes = calloc((size_t)input_count + (size_t)output_count + 1, sizeof *nodes)))
        call_check(c, FAIL_HOST_MEMORY());
    for (int i = 0; nodes && i < input_count; i++) nodes[i] = fitted_input(c, r->inputs[i], i, inputs[i]);
    if (nodes && c->status == KN_OK) {
        device_lock(r->device);
        fault_set *faults = play(c, r, nodes, key.bits);
        copy_outputs(c, r, faults, nodes + input_count);
        fault_set_release(faults);
        device_unlock(r->device);
    }
    for (int i = 0; outputs && i < output_count; i++)
        outputs[i] = call_extra_result(c, nodes ? nodes[input_count + i] : NULL);
    free(nodes);
    return call_end(c);
}
