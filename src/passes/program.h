/* A program: a list of tasks over slots of memory and parameters. It serves every graph with its key. */
#ifndef KILN_PASSES_PROGRAM_H
#define KILN_PASSES_PROGRAM_H

#include "lower/kernel.h"
#include "passes/assume.h"
#include "primitives/call.h"
#include "target/cpu/hot.h"

/* Where a call's operand lies in its slot. Its offset has a parameter added, unless that is -1. */
typedef struct call_operand_place {
    kn_dtype dtype;
    shape shape;
    layout layout;
    int parameter;
} call_operand_place;

/* One launch of a generated kernel, or one call. */
typedef struct task {
    struct task *next;
    int buffer_count, output_count; /* the outputs come first */
    int slots[LAUNCH_MAX_BUFFERS];  /* until memory is assigned, storages */
    uint32_t fresh;                 /* the outputs whose slots hold nothing yet */
    kernel kernel;                  /* a call has only the words */

    const callee *callee;
    call_operand_place *operands;

    /* What each output of a kernel depends on, as in a value. */
    uint32_t inputs_of[NEST_MAX_OUTPUTS], checks_of[NEST_MAX_OUTPUTS];
    char name[NEST_DESCRIPTION_BYTES];

    /* For exec/ to fill in. */
    backend_kernel *built;
    warmth warmth;
    struct wavefront *wavefront; /* of this and the next few tasks; or NULL */
} task;

/* A value that outlives the run: that of the captured node at a place, or of a call's several, one. */
typedef struct program_result {
    int place, slot;
    int tasks_before; /* how many must have run */
} program_result;

/* An input that a task overwrites. */
typedef struct donation {
    int slot, task;
} donation;

static inline bool may_have_overwritten(const donation *d, int tasks_run) {
    return tasks_run < 0 || d->task < tasks_run;
}

typedef struct program {
    task *tasks;
    int task_count;
    int input_count, slot_count; /* the first slots are the inputs */
    size_t *slot_bytes;
    program_result *results;
    int result_count;
    donation *donations;
    int donation_count;

    int64_t *discarded; /* for each captured node, how many of its elements are computed and thrown away */
    int patience;       /* after advancing: how much deeper the graph may grow before the next look */
    bool is_irregular;  /* it is part of a loop whose turns differ, so the next part may need other kernels */
    assumptions assumed;
    size_t host_bytes;

    uint64_t generation; /* of the device's kernels, when its own were built; plus one */
    uint64_t runs;
    int plain_runs; /* before its wavefronts were looked for */
    struct batch_cache *batches;
} program;

/* wavefronts.c, for the host's CPU. It costs about as much as a run, and if memory is short it finds fewer.
 */
void find_wavefronts(program *p, int threads);

void tasks_free(task *first);
/* Its batches must have been freed. */
void program_free(program *p);

/* Its slots and tasks, with the nests of the kernels if they are wanted. */
void program_print(const program *p, bool with_nests, text *out);
/* Checks each nest, and that no task reads a slot that holds nothing, or writes an input that it may not. */
kn_status program_verify(const program *p);

#endif
