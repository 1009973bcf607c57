/* Running one program many times, each time on the results of the last. */
#ifndef KILN_EXEC_REPEAT_H
#define KILN_EXEC_REPEAT_H

#include "graph/recorder.h"

typedef struct repetition {
    int count;
    node *const *stand_ins, *const *results; /* a recorded graph; each result is its stand-in's next value */
    node **values;                           /* references, which are replaced */
    const key_notes *keys;                   /* as they were recorded */
    uint64_t key;                            /* what the first of those stands for */
    int64_t stride; /* each run adds this to the numbers that are folded into that key */
    int64_t runs;   /* so far */
} repetition;

/* Queues runs until there have been `most`, or some milliseconds have passed. It takes the device's lock. */
kn_status repeat_program(repetition *r, int64_t most);

#endif
