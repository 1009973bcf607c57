/* One call of a step on stand-ins, and what two such calls tell about it. */
#ifndef KILN_SERVICE_TRACE_H
#define KILN_SERVICE_TRACE_H

#include "graph/recorder.h"
#include "ops/call.h"
#include "passes/capture.h"

#include <kiln/replay.h>

typedef struct step_to_record {
    kn_step *function;
    void *context;
    kn_device *device;
    int input_count, output_count;
    node **examples;
} step_to_record;

/* Where one of a program's inputs comes from at each replay. */
typedef struct input_source {
    int argument;      /* of the replay, or -1 */
    kn_array *outside; /* or else this array's present value */
    buffer *constant;  /* or else this */
} input_source;

typedef struct step_trace {
    recorder recorder;
    /* The outputs, and then for each input its new value, or NULL if the step has not written to it. */
    node **results;
    node **stand_ins; /* of the inputs */
    capture capture;
    input_source *sources; /* the constants are references */
    int *result_places;    /* in the capture; -1 for NULL */
} step_trace;

/* Calls the step, with a key that nothing else is likely to equal. The trace starts zeroed. */
void trace_step(call *c, const step_to_record *step, step_trace *t);
/* Captures what it built. Needs the device's lock. */
void capture_trace(call *c, const step_to_record *step, step_trace *t);
void trace_free(const step_to_record *step, step_trace *t);

/* Whether two captured traces are one program, on inputs from the same places. */
bool have_same_structure(const step_to_record *step, const step_trace *a, const step_trace *b);
/* Which derived key a parameter is in both, or -1. */
int key_in_parameter(const step_trace *a, const step_trace *b, int parameter);
/* Refuses a step whose two traces differ in any number or constant array, other than by their keys. */
void require_same_values(call *c, const step_trace *a, const step_trace *b);

#endif
