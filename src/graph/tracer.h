/* While a thread traces a function, to differentiate it, vectorise it or repeat it, the function builds its
 * graph on *arguments*. What depends on one is never evaluated, and so keeps its history; function/ makes
 * ordinary nodes of it when a value is wanted. Tracers nest. */
#ifndef KILN_GRAPH_TRACER_H
#define KILN_GRAPH_TRACER_H

#include "graph/key_notes.h"
#include "graph/node.h"

typedef enum trace_purpose {
    FOR_DERIVATIVES = 1,
    FOR_BATCH = 2,
    FOR_BODY = 4, /* its graph will be applied to other values */
    FOR_ANYTHING = 7
} trace_purpose;

typedef struct tracer {
    struct tracer *outer;
    trace_purpose purpose;
    uint64_t epoch;   /* later tracers have greater ones, and none has 0 */
    node **arguments; /* references */
    size_t argument_count, argument_capacity;
    key_notes keys;
    kn_status status; /* of noting keys */
    /* The graph may depend on an argument's value; an array that is older than the tracer has been written.
     */
    bool has_read, has_written_outside;
} tracer;

/* An argument with an input is that value, under another name. One without stands for any value. */
extern const primitive argument_primitive;

typedef struct argument_attributes {
    uint64_t epoch;
    bool is_differentiated;
    atomic_bool is_open; /* its tracer is running */
} argument_attributes;

static inline argument_attributes *attributes_of_argument(const node *n) { return node_extra(n); }

/* One that belongs to no tracer. It has the example's type and facts, and if `is_known` its value. */
node *node_argument(node *example, bool is_known);

/* Starts one on the calling thread. It must be stopped, and then freed. */
void tracer_start(tracer *t, trace_purpose purpose);
void tracer_stop(tracer *t);
void tracer_free(tracer *t);
/* Adds an argument, which the tracer holds. NULL with the failure recorded. */
node *tracer_argument(tracer *t, node *example, bool is_known);

/* How many of the calling thread's tracers have one of these purposes. */
int tracers_running(trace_purpose purposes);
static inline bool is_tracing(void) { return tracers_running(FOR_ANYTHING); }
bool is_any_thread_tracing(void);
/* That of the innermost, or 0. */
uint64_t tracer_epoch(void);
/* Hides the thread's tracers, until they are resumed. */
tracer *tracers_suspend(void);
void tracers_resume(tracer *innermost);

/* Each tells all of the thread's tracers. */
void tracers_note_key(uint64_t parent_bits, key_note child);
void tracers_note_read(void);
void tracers_note_write(uint64_t epoch_of_array);

#endif
