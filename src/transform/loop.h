/* A loop: an operation that holds its body. Its operands are the first states, the arrays of which each step
 * gets a row, and what the body has captured. Its results are the last states, and the steps' other outputs,
 * stacked. */
#ifndef KILN_TRANSFORM_LOOP_H
#define KILN_TRANSFORM_LOOP_H

#include "function/function.h"
#include "ops/build.h"

/* So many steps share a program, and so may share a kernel or a pass over memory. */
enum { STEPS_IN_PROGRAM = 8 };

/* Its attributes. */
typedef struct loop_plan {
    int64_t steps;
    int64_t first; /* the step for row i has the key that folds in first + i */
    uint64_t key;
    int32_t state_count, row_count, output_count;
    int32_t is_reversed;
    int32_t has_condition; /* it goes on while its last state, a bool, is true; and has no rows or outputs */
    int32_t is_segment;    /* reverse mode keeps what it starts from, and computes the rest again */
} loop_plan;

static inline const loop_plan *plan_of(const application *a) { return a->attributes; }
static inline const function *body_of(const application *a) { return (const function *)a->attachment; }

/* loop.c. `operands` has the states and the rows. It runs now, unless it is being traced. */
bool looped(call *c, loop_plan plan, const closure *body, node *const *operands, node **results);
/* Traces a body that suits those operands; and both at once. */
bool traced_loop_body(call *c, kn_device *device, const loop_plan *plan, node *const *operands,
                      body_builder *build, const void *context, closure *out);
bool looped_over(call *c, kn_device *device, loop_plan plan, node *const *operands, body_builder *build,
                 const void *context, node **results);
node *row_of(call *c, node *rows, int64_t which);

/* loop_run.c. The operands are ordinary nodes, or a recording's. Gives the number of steps taken. */
int64_t run_loop(call *c, const loop_plan *plan, const function *body, node *const *operands, node **results);
/* False, with the call failed, if the program's check says so. */
bool may_go_on(call *c);

/* loop_rules.c */
void loop_forward(call *c, const application *a, node *const *tangents, node **of_results);
void loop_backward(call *c, const application *a, node *const *cotangents, const bool *is_wanted,
                   node **of_operands);
void loop_batch(call *c, const application *a, node *const *batched, int64_t size, node **results);

#endif
