/* The user's function, called once under a tracer: what every derivative and vmap begin with. */
#ifndef KILN_TRANSFORM_TRACED_CALL_H
#define KILN_TRANSFORM_TRACED_CALL_H

#include "graph/tracer.h"
#include "transform/callback.h"

#include <kiln/gradient.h>

typedef struct traced_call {
    tracer tracer; /* its arguments stand for those of the inputs that are chosen */
    kn_function_options options;
    int count, output_count, auxiliary_count;
    node **inputs;
    int *argument_of; /* for each input, or -1 */
    node **outputs;   /* and then the auxiliary ones */
} traced_call;

/* Takes the options and the arguments, and starts the tracer. traced_call_end must follow in any case. */
bool traced_call_begin(call *c, traced_call *t, trace_purpose purpose, int count, kn_array *const *arguments,
                       const kn_function_options *options);
/* Has the function get an argument in the stead of an input: one like the example, and if `is_known` equal.
 */
void trace_input(call *c, traced_call *t, int input, node *example, bool is_known);
/* That for the inputs that the options ask for derivatives in. */
void trace_differentiated_inputs(call *c, traced_call *t);
bool call_function(call *c, traced_call *t, kn_step *function, int output_count);

/* Nodes, and where their handles go. */
typedef struct result_list {
    int count;
    node **nodes;
    kn_array **handles;
} result_list;

/* Stops the tracer, gives the results and the auxiliary outputs their handles, and ends the call. The lists
 * of nodes may be NULL if that has failed. With `keeps_values`, later uses of the traced graph share their
 * work. */
kn_status traced_call_end(call *c, traced_call *t, int list_count, const result_list *lists,
                          bool keeps_values);

static inline int count_arguments(const traced_call *t) { return (int)t->tracer.argument_count; }

#endif
