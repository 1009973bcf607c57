/* What the parts of the CPU's emitter share.
 *
 * Step i becomes v<i> if it is the same in all lanes or linear, and otherwise v<i>_<u> for each copy u: a
 * vector, or for an index an array. In a sweep, `at` is the first copy's place in the block. */
#ifndef KILN_CODEGEN_VECTOR_WRITER_H
#define KILN_CODEGEN_VECTOR_WRITER_H

#include "codegen/vector_plan.h"

typedef struct vector_writer {
    const vector_plan *plan;
    text *out;
    int sweep;                       /* being written, or 0 */
    bool streams;                    /* its stores may bypass the caches */
    int provided_in[NEST_MAX_STEPS]; /* the latest sweep to have defined each step's variables */
} vector_writer;

/* vector_steps.c. Any step but a loop's own two, and one that is assisted in a whole block. */
void write_step(vector_writer *w, int i);
/* Sees that a step's variables are defined here: from its array, or by doing it again. */
void provide(vector_writer *w, int i);
/* Calls the interpreter's loop, for the block or for one value. */
void write_assist(vector_writer *w, int i);
/* Puts a fold's lanes back in their order, after a sweep. */
void write_unrotation(const vector_writer *w, int start);

/* vector_columns.c. `element` is what the first lane accesses. */
void write_shuffled_load(const vector_writer *w, int i, int copy, const char *element, const char *name);
void write_shuffled_store(const vector_writer *w, int i, int copy, const char *element, const char *value);

static inline const step *step_at(const vector_writer *w, int i) { return &w->plan->nest->steps[i]; }
static inline const step_plan *plan_at(const vector_writer *w, int i) { return &w->plan->steps[i]; }

#endif
