/* Binding a program's tasks to buffers and parameters, launching them, and passing on the checks that each
 * result depends on. */
#include "exec/run.h"

#include "backends/cpu/wavefront.h"
#include "base/util.h"
#include "runtime/batch.h"
#include "runtime/kernel.h"
#include "target/cpu/hot.h"
#include <stdlib.h>

kn_status program_open_slots(kn_device *device, const program *p, buffer *const *inputs, buffer **slots) {
    for (int i = 0; i < p->slot_count; i++) {
        if ((slots[i] = i < p->input_count ? buffer_retain(inputs[i]) : buffer_new(device, p->slot_bytes[i])))
            continue;
        while (i) buffer_release(slots[--i]);
        return error_status();
    }
    return KN_OK;
}

void program_close_slots(const program *p, buffer **slots) {
    for (int i = p->slot_count - 1; i >= 0; i--) buffer_release(slots[i]);
}

static launch launch_of(const task *t) {
    return (launch){.kernel = t->built,
                    .name = t->name,
                    .blocks = t->kernel.blocks,
                    .threads = t->kernel.threads,
                    .brief = t->kernel.brief,
                    .may_overlap = true,
                    .buffer_count = t->kernel.nest->buffer_count,
                    .word_count = t->kernel.word_count,
                    .words = t->kernel.words};
}

static void bind_words(task *t, const int64_t *parameters) {
    for (const binding *b = t->kernel.bindings; b < t->kernel.bindings + t->kernel.binding_count; b++)
        t->kernel.words[b->word] = parameters[b->parameter];
}

/* An output fails with what it depends on, and not with whatever else shares its kernel. */
static kn_status pass_on_faults(const task *t, buffer *const *slots, fault_set *own_check) {
    for (int i = 0; i < t->output_count; i++) {
        buffer *output = slots[t->slots[i]];
        if (t->fresh >> i & 1 && output->faults) fault_set_release(output->faults), output->faults = NULL;
        for (int j = t->output_count; j < t->buffer_count; j++) {
            fault_set *faults = slots[t->slots[j]]->faults;
            if (faults && (t->callee || t->inputs_of[i] >> j % 32 & 1))
                TRY(fault_set_join(&output->faults, faults));
        }
        if (own_check && t->checks_of[i]) TRY(fault_set_join(&output->faults, own_check));
    }
    return KN_OK;
}

static kn_status run_kernel(kn_device *device, task *t, buffer *const *slots, int *tasks_run) {
    buffer *buffers[LAUNCH_MAX_BUFFERS];
    for (int i = 0; i < t->buffer_count; i++) buffers[i] = slots[t->slots[i]];
    launch l = launch_of(t);
    TRY(warm_up(device, &t->kernel, slots[t->slots[0]]->memory.size, &t->warmth));
    if (t->warmth.replacement) l.kernel = t->warmth.replacement;
    buffer_set written = (1U << t->output_count) - 1;
    fault_set *own_check = NULL;
    if (t->kernel.nest->fault_buffer >= 0) {
        TRY(fault_set_new(device, &own_check, &buffers[t->buffer_count], &t->kernel.words[l.word_count - 1]));
        written |= (buffer_set)1 << t->buffer_count;
    }
    kn_status status = kernel_launch(device, l, buffers, written);
    if (status == KN_OK && (status = pass_on_faults(t, slots, own_check)) == KN_OK) ++*tasks_run;
    fault_set_release(own_check);
    return status;
}

static kn_status run_wavefront(kn_device *device, task *first, buffer *const *slots,
                               const int64_t *parameters, int *tasks_run) {
    const int count = first->wavefront->kernel_count;
    launch launches[MOST_WAVEFRONT_KERNELS];
    bytes(*memory)[LAUNCH_MAX_BUFFERS] = malloc((size_t)count * sizeof *memory);
    if (!memory) return FAIL_HOST_MEMORY();
    task *t = first;
    for (int i = 0; i < count; i++, t = t->next) {
        bind_words(t, parameters);
        launches[i] = launch_of(t), launches[i].buffers = memory[i];
        if (t->warmth.replacement) launches[i].kernel = t->warmth.replacement;
        for (int j = 0; j < t->buffer_count; j++)
            memory[i][j] = slots[t->slots[j]]->memory, device->uses_host_memory |= slots[t->slots[j]]->shares;
    }
    const int64_t words[] = {(int64_t)(intptr_t)first->wavefront, (int64_t)(intptr_t)launches};
    kn_status status = kernel_launch(
        device, (launch){.routine = &wavefront_routine, .word_count = LENGTH(words), .words = words}, NULL,
        0);
    free(memory);
    device->launches += (uint64_t)count - 1;
    t = first;
    for (int i = 0; i < count && status == KN_OK; i++, t = t->next) status = pass_on_faults(t, slots, NULL);
    *tasks_run = status == KN_OK ? *tasks_run + count : TASKS_UNKNOWN;
    return status;
}

/* A log or a trace tells of each kernel, and a trial times one alone. */
static bool is_ready_for_wavefront(kn_device *device, task *first, buffer *const *slots) {
    if (!first->wavefront || device->logs || trace_is_on()) return false;
    bool is_ready = true;
    task *t = first;
    for (int i = 0; i < first->wavefront->kernel_count; i++, t = t->next)
        is_ready &= warm_up(device, &t->kernel, slots[t->slots[0]]->memory.size, &t->warmth) == KN_OK &&
                    !is_on_trial(&t->warmth);
    return is_ready;
}

static kn_status run_call(kn_device *device, const task *t, buffer *const *slots, const int64_t *parameters) {
    tensor operands[MOST_CALL_OPERANDS];
    for (int i = 0; i < t->buffer_count; i++) {
        const call_operand_place *place = &t->operands[i];
        operands[i] = (tensor){slots[t->slots[i]], place->dtype, place->shape, place->layout};
        if (place->parameter >= 0) operands[i].layout.offset += parameters[place->parameter];
    }
    TRY(pass_on_faults(t, slots, NULL));
    const kn_status status = t->callee->run(device, t->kernel.words, operands + t->output_count, operands);
    return status == KN_OK ? status : FAIL(status, "%s: %s", t->callee->name, kn_last_error());
}

kn_status program_run(kn_device *device, program *p, buffer *const *slots, const int64_t *parameters,
                      bool is_batched, int *tasks_run) {
    if (is_batched && p->task_count >= SHORTEST_GRAPH) TRY(batching_begin(device, &p->batches));
    if (device_is_host(device) && p->plain_runs < 2 && ++p->plain_runs == 2)
        find_wavefronts(p, device->facts.processors);
    device->is_running_program = true;
    kn_status status = KN_OK;
    for (task *t = p->tasks; t && status == KN_OK; t = t->next) {
        if (is_ready_for_wavefront(device, t, slots)) {
            status = run_wavefront(device, t, slots, parameters, tasks_run);
            for (int left = t->wavefront->kernel_count; --left;) t = t->next;
            continue;
        }
        bind_words(t, parameters);
        status = t->callee ? run_call(device, t, slots, parameters) : run_kernel(device, t, slots, tasks_run);
        *tasks_run += t->callee && status == KN_OK;
    }
    device->is_running_program = false;
    const kn_status launched = batching_end();
    if (launched != KN_OK || (p->batches && status != KN_OK)) *tasks_run = TASKS_UNKNOWN;
    return launched == KN_OK ? status : launched;
}

bool count_run(program *p) {
    enum { RUNS_BEFORE_BATCHING = 4 }; /* about what making a graph of its launches costs */
    return p->runs++ >= RUNS_BEFORE_BATCHING && !trace_is_on(); /* in a trace, each kernel has a span */
}

void program_unload(kn_device *device, program *p) {
    batch_cache_free(device, p->batches), p->batches = NULL;
}
