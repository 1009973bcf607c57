/* A generated kernel: one or more nests that one launch runs, and the arguments that they share. */
#ifndef KILN_LOWER_KERNEL_H
#define KILN_LOWER_KERNEL_H

#include "lower/lower.h"

/* A word that takes its value from one of the program's parameters at each run. */
typedef struct binding {
    int word, parameter;
} binding;

typedef struct kernel {
    nest *nest; /* while it is being built, the latest; afterwards, the first */
    int64_t blocks;
    int threads;
    bool brief;
    double work; /* on the CPU, in steps; of a stencil, its cost, or infinity if no tile will do */
    int word_count, binding_count;
    int64_t words[LAUNCH_MAX_WORDS];
    binding bindings[LAUNCH_MAX_WORDS];
} kernel;

/* The slot of a number, or SLOT_ZERO with the count past its limit if there is no room. */
int16_t kernel_add_word(kernel *k, int64_t number);

/* The steps of a nest before they are put in order, and the loops that they lie in. It starts zeroed. */
typedef struct sequencer sequencer;
size_t sequencer_bytes(void);

/* Writes the lowered values, in order, to `k->nest`, which has room for NEST_MAX_STEPS, and adds their words
 * to the kernel's. `resident` is as in a nest. False if they do not fit. */
bool sequence(sequencer *s, const lowering *l, int resident, kernel *k);

#endif
