/* The calling thread's tracers. */
#include "graph/tracer.h"

#include "base/list.h"

#include <stdlib.h>

static _Thread_local tracer *innermost;
static _Atomic uint64_t started, stopped;

const primitive argument_primitive = {
    .name = "argument", .fuses_as = CLASS_OPAQUE, .map = map_by_broadcasting};

node *node_argument(node *example, bool is_known) {
    const value_type type = type_of(example);
    node *n = node_of_type(&argument_primitive, &type, is_known, &example, sizeof(argument_attributes));
    if (!n) return NULL;
    n->taints |= READS_ARGUMENT | (is_known ? 0 : READS_UNKNOWN);
    *attributes_of_argument(n) = (argument_attributes){.epoch = tracer_epoch()};
    return n;
}

void tracer_start(tracer *t, trace_purpose purpose) {
    *t = (tracer){.outer = innermost, .purpose = purpose, .epoch = ++started};
    innermost = t;
}

void tracer_stop(tracer *t) {
    for (size_t i = 0; i < t->argument_count; i++) attributes_of_argument(t->arguments[i])->is_open = false;
    innermost = t->outer, stopped++;
}

void tracer_free(tracer *t) {
    while (t->argument_count) node_release(t->arguments[--t->argument_count]);
    free(t->arguments), free(t->keys.of);
}

node *tracer_argument(tracer *t, node *example, bool is_known) {
    if (RESERVE(t->arguments, t->argument_capacity, t->argument_count + 1) != KN_OK) return NULL;
    node *n = node_argument(example, is_known);
    if (!n) return NULL;
    attributes_of_argument(n)->is_differentiated = t->purpose == FOR_DERIVATIVES;
    attributes_of_argument(n)->is_open = true;
    return t->arguments[t->argument_count++] = n;
}

bool is_any_thread_tracing(void) {
    return atomic_load_explicit(&started, memory_order_relaxed) !=
           atomic_load_explicit(&stopped, memory_order_relaxed);
}

/* The counters spare the usual call a look at thread-local memory. */
static tracer *own_tracers(void) { return is_any_thread_tracing() ? innermost : NULL; }

int tracers_running(trace_purpose purposes) {
    int count = 0;
    for (const tracer *t = own_tracers(); t; t = t->outer) count += (t->purpose & purposes) != 0;
    return count;
}

uint64_t tracer_epoch(void) {
    const tracer *t = own_tracers();
    return t ? t->epoch : 0;
}

tracer *tracers_suspend(void) {
    tracer *t = innermost;
    innermost = NULL;
    return t;
}

void tracers_resume(tracer *t) { innermost = t; }

void tracers_note_key(uint64_t parent_bits, key_note child) {
    for (tracer *t = own_tracers(); t; t = t->outer)
        if (t->status == KN_OK) t->status = key_notes_extend(&t->keys, parent_bits, child);
}

void tracers_note_read(void) {
    for (tracer *t = own_tracers(); t; t = t->outer) t->has_read = true;
}

void tracers_note_write(uint64_t epoch_of_array) {
    for (tracer *t = own_tracers(); t && t->epoch > epoch_of_array; t = t->outer)
        t->has_written_outside = true;
}
